//! An OpenAI-compatible endpoint is asked as providers expect, and its failures are explained.

use serde_json::{Value, json};

use super::{
    super::{Embedder, Source},
    http,
    server::{Reply, Request, serve},
};

async fn open(url: &str) -> Embedder {
    let source = Source::Endpoint { url: url.parse().unwrap(), model: Some("small".into()), key: Some("sk-42".into()) };
    Embedder::open(&source, http, &|_, _| {}).await.unwrap()
}

/// A text's vector is its length and 1. They are listed backwards.
fn by_length(request: &Request) -> Reply {
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    assert_eq!((request.path.as_str(), &body["model"]), ("/v1/embeddings", &json!("small")));
    assert_eq!(request.headers["authorization"], "Bearer sk-42");
    let texts = body["input"].as_array().unwrap().iter().enumerate().rev();
    let data = texts.map(|(index, text)| json!({ "index": index, "embedding": [text.as_str().unwrap().len(), 1] }));
    Reply::new(200, json!({ "data": data.collect::<Value>() }).to_string())
}

#[tokio::test]
async fn vectors_come_in_order_and_of_length_one_across_batches() {
    for path in ["/v1", "/v1/", "/v1/embeddings"] {
        let server = serve(by_length).await;
        let texts = (1..=25).map(|length| "a".repeat(length)).collect();
        let vectors = open(&format!("{}{path}", server.url)).await.passages(texts).await.unwrap();
        assert_eq!((vectors.len(), server.requests.lock().len()), (25, 3));
        for (vector, length) in vectors.iter().zip(1..) {
            assert_eq!((vector[0] / vector[1]).round() as i32, length);
            assert!((vector[0].hypot(vector[1]) - 1.0).abs() < 1e-5);
        }
    }
}

#[tokio::test]
async fn a_busy_endpoint_is_asked_again() {
    let mut refusals = vec![429, 503];
    let refuse = |status| Reply::new(status, "").with("retry-after", 0);
    let server = serve(move |request| refusals.pop().map_or_else(|| by_length(request), refuse)).await;
    assert!(open(&format!("{}/v1", server.url)).await.passages(vec![String::new()]).await.is_ok());
}

#[tokio::test]
async fn failures_are_explained_without_the_key() {
    let cases = [
        (401, r#"{"error": {"message": "sk-42 is wrong"}}"#, "401 Unauthorized: [key] is wrong", 1),
        (500, "<html>", "500", 2),
        (200, r#"{"error": "no such model"}"#, "sent no embeddings: no such model", 1),
        (200, r#"{"data": []}"#, "0 vectors for 1", 1),
        (200, r#"{"data": [{"embedding": [0, 0]}]}"#, "empty vector", 1),
    ];
    for (status, body, expected, requests) in cases {
        let server = serve(move |_| Reply::new(status, body).with("retry-after", 0)).await;
        let embedder = open(&format!("{}/sk-42/v1?key=sk-42", server.url)).await;
        let error = embedder.query("disk").await.unwrap_err();
        assert!(
            error.contains(expected) && !error.contains("sk-42") && !embedder.identity().contains("sk-42"),
            "{error}"
        );
        assert_eq!(server.requests.lock().len(), requests);
    }
}
