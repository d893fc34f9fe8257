//! The encoder gives the reference's vectors, and says what is wrong with a model that it cannot run.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    super::{Embedder, Source},
    cosine, http,
    reference::{run, sum},
    tiny_model::{self, WINDOW},
};

/// The tiny model, with these keys set in these files.
fn model(changes: &[(&str, Value)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("model").tempdir().unwrap();
    tiny_model::write(folder.path()).unwrap();
    for (name, change) in changes {
        let path = folder.path().join(name);
        let mut json = fs::read(&path).map_or(change.clone(), |bytes| serde_json::from_slice(&bytes).unwrap());
        change.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
        fs::write(path, json.to_string()).unwrap();
    }
    folder
}

async fn open(folder: &Path) -> Result<Embedder, String> {
    Embedder::open(&Source::Folder(folder.into()), http, &|_, _| panic!("nothing to download")).await
}

#[track_caller]
fn assert_same(vector: &[f32], expected: &[f32]) {
    assert!(cosine(vector, expected) > 0.9995, "{}", cosine(vector, expected));
    assert!((vector.iter().map(|value| value * value).sum::<f32>() - 1.0).abs() < 1e-4);
}

#[tokio::test]
async fn passages_of_every_length_match_the_reference_in_order() {
    let folder = model(&[]);
    let embedder = open(folder.path()).await.unwrap();
    let letters = "thequickbrownfoxjumpsoveralazydog".repeat(2);
    let texts = [66, 0, 1, 2, 3, 4, 5, 14, 30, 31].map(|length| letters[..length].to_owned());
    for (text, vector) in texts.iter().zip(embedder.passages(texts.to_vec()).await.unwrap()) {
        assert_same(&vector, &sum(&run(text)));
    }
    assert!(embedder.passages(Vec::new()).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_long_text_is_the_mean_of_equal_windows() {
    let folder = model(&[("sentence_bert_config.json", json!({ "max_seq_length": 8 }))]);
    let embedder = open(folder.path()).await.unwrap();
    assert_same(&embedder.query("disk full").await.unwrap(), &sum(&[run("disk"), run("full")].concat()));
    let huge = embedder.passages(vec!["server ".repeat(100_000)]).await.unwrap();
    assert!(cosine(&huge[0], &sum(&run("server"))) > 0.9);
}

#[tokio::test]
async fn pooling_and_prompts_are_as_the_model_declares() {
    let folder = model(&[
        ("1_Pooling/config.json", json!({ "pooling_mode_mean_tokens": false, "pooling_mode_cls_token": true })),
        ("config_sentence_transformers.json", json!({ "prompts": { "query": "find ", "document": "text " } })),
    ]);
    let embedder = open(folder.path()).await.unwrap();
    assert_same(&embedder.query("disk").await.unwrap(), &run("find disk")[0]);
    assert_same(&embedder.passages(vec!["disk".into()]).await.unwrap()[0], &run("text disk")[0]);
}

#[tokio::test]
async fn an_e5_gets_the_prompts_that_it_does_not_declare() {
    let (plain, e5) = (model(&[]), model(&[("config.json", json!({ "_name_or_path": "intfloat/e5-small" }))]));
    let (plain, e5) = (open(plain.path()).await.unwrap(), open(e5.path()).await.unwrap());
    assert_eq!(e5.query("disk").await, plain.query("query: disk").await);
}

#[tokio::test]
async fn the_identity_changes_with_the_files_and_only_then() {
    let folder = model(&[]);
    let identity = async || open(folder.path()).await.unwrap().identity().to_owned();
    let first = identity().await;
    assert_eq!(identity().await, first);
    fs::write(folder.path().join("1_Pooling/config.json"), r#"{"pooling_mode": "cls"}"#).unwrap();
    let second = identity().await;
    let weights = fs::File::options().write(true).open(folder.path().join("model.safetensors")).unwrap();
    weights.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(second != first && identity().await != second);
}

#[tokio::test]
async fn a_model_that_cannot_run_says_why() {
    let cases = [
        ("config.json", json!({ "model_type": "mpnet" }), "`mpnet`"),
        ("config.json", json!({ "hidden_act": "relu" }), "`relu`"),
        ("config.json", json!({ "num_attention_heads": 0 }), "multiples"),
        ("config.json", json!({ "hidden_size": 1_u64 << 40 }), "shape"),
        ("config.json", json!({ "hidden_size": 1_u64 << 40, "num_hidden_layers": 0 }), "shape"),
        ("config.json", json!({ "num_hidden_layers": u64::MAX }), "no tensor encoder.layer.2"),
        ("config.json", json!({ "max_position_embeddings": WINDOW + 1 }), "shape"),
        ("sentence_bert_config.json", json!({ "max_seq_length": 2 }), "too small"),
        ("1_Pooling/config.json", json!({ "pooling_mode_max_tokens": true }), "max_tokens"),
        ("modules.json", json!([{ "type": "sentence_transformers.models.Dense" }]), "`Dense`"),
        ("tokenizer.json", json!({ "pre_tokenizer": { "type": "ByteLevel" } }), "WordPiece"),
    ];
    for (name, change, expected) in cases {
        let error = open(model(&[(name, change)]).path()).await.err().unwrap();
        assert!(error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn a_cut_or_wrong_file_is_named() {
    for (name, bytes) in tiny_model::files() {
        let pointer = b"version https://git-lfs.github.com/spec/v1";
        for damaged in [&bytes[..0], &bytes[..bytes.len() / 2], &bytes[..bytes.len() - 1], pointer] {
            let folder = model(&[]);
            fs::write(folder.path().join(name), damaged).unwrap();
            assert!(open(folder.path()).await.err().unwrap().contains(name));
        }
    }
}

#[tokio::test]
async fn a_token_beyond_the_weights_fails_only_its_text() {
    let folder = model(&[("tokenizer.json", json!({ "added_tokens": [{ "id": 9999, "content": "<new>" }] }))]);
    let embedder = open(folder.path()).await.unwrap();
    assert!(embedder.query("<new>").await.unwrap_err().contains("does not fit"));
    assert!(embedder.query("old").await.is_ok());
}

#[tokio::test]
async fn queries_pass_waiting_passages_and_dropped_passages_are_not_run() {
    let folder = model(&[]);
    let embedder = open(folder.path()).await.unwrap();
    // Far more than could be done before the test is given up.
    tokio::select! {
        biased;
        _ = embedder.passages(vec!["word ".repeat(100); 100_000]) => panic!("the query waited"),
        vector = embedder.query("word") => assert!(vector.is_ok()),
    }
    assert!(embedder.passages(vec!["word".into()]).await.is_ok());
}
