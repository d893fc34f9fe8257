//! The manager's API. Its pages are tested in a browser, by `cargo xtask e2e`.

mod access;
mod chat;
mod editing;
mod failures;
mod logins;
mod masks;
mod opening;
mod removal;
mod tool_changes;
mod trying;
mod warnings;

use reqwest::Method;
use toolbay_testkit::soon;

use crate::*;

/// A gateway, with an admin key for it.
struct Managed {
    home: Home,
    gateway: Serving,
    key: String,
}

/// The data of a response's events.
struct Events {
    response: reqwest::Response,
    unread: String,
}

impl Managed {
    async fn start(home: Home) -> Self {
        Self { gateway: home.serve().await, key: home.key(&["boss", "--admin"]).await, home }
    }

    fn request(&self, method: Method, path: &str, body: Value) -> reqwest::RequestBuilder {
        self.gateway.http_as(&self.key, &format!("/api/{path}")).http(method).body(body.to_string())
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> (u16, Value) {
        let response = soon("the API", self.request(method, path, body).send()).await.unwrap();
        (response.status().as_u16(), serde_json::from_str(&response.text().await.unwrap()).unwrap_or_default())
    }

    async fn get(&self, path: &str) -> Value {
        let (status, body) = self.send(Method::GET, path, Value::Null).await;
        assert_eq!(status, 200, "{body}");
        body
    }

    async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        self.send(Method::POST, path, body).await
    }

    async fn patch(&self, path: &str, body: Value) -> u16 {
        self.send(Method::PATCH, path, body).await.0
    }

    async fn delete(&self, path: &str) -> u16 {
        self.send(Method::DELETE, path, Value::Null).await.0
    }

    async fn events(&self, path: &str, body: Value) -> Events {
        let (client, request) = self.request(Method::POST, path, body).build_split();
        let mut request = request.unwrap();
        request.headers_mut().insert("accept", "text/event-stream".parse().unwrap());
        Events { response: soon("a stream", client.execute(request)).await.unwrap(), unread: String::new() }
    }

    fn config_text(&self) -> String {
        std::fs::read_to_string(self.home.path().join("config.json")).unwrap()
    }

    fn parse_config(&self) -> Value {
        serde_json::from_str(&self.config_text()).unwrap()
    }
}

impl Events {
    async fn find(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            while let Some(end) = self.unread.find('\n') {
                let line: String = self.unread.drain(..=end).collect();
                let data = line.strip_prefix("data: ").map(|data| serde_json::from_str(data).unwrap());
                if let Some(data) = data.filter(&is_wanted) {
                    return data;
                }
            }
            let chunk = soon("an event", self.response.chunk()).await.unwrap().expect("the stream has ended");
            self.unread += &String::from_utf8_lossy(&chunk);
        }
    }
}
