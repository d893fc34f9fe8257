//! The company's sign-in: toolbay as a resource server.

mod apart;
mod discovery;
mod lifetime;
mod rotation;
mod tokens;

use reqwest::{Method, Response};
use toolbay_testkit::{IdentityProvider, SigningKey, eventually, seconds_from_now, soon};

use crate::*;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

struct Company {
    provider: IdentityProvider,
    home: Home,
    gateway: Serving,
    config: Value,
}

impl Company {
    /// The config's `oidc` needs only what differs from the default profile for everyone, which by default names every server.
    async fn start(config: Value) -> Self {
        Self::with(IdentityProvider::start().await, config).await
    }

    async fn with(provider: IdentityProvider, mut config: Value) -> Self {
        let mut oidc = provider.settings(json!([{ "everyone": true, "profiles": "default" }]));
        config["oidc"].as_object().into_iter().flatten().for_each(|(key, value)| oidc[key] = value.clone());
        config["oidc"] = oidc;
        if let Some(servers) = config["mcpServers"].as_object()
            && config["profiles"]["default"]["servers"].is_null()
        {
            config["profiles"]["default"]["servers"] = servers.keys().cloned().collect();
        }
        let (home, gateway) = serve_config(config.clone()).await;
        Self { provider, home, gateway, config }
    }

    fn save_config(&self) {
        std::fs::write(self.home.path().join("config.json"), self.config.to_string()).unwrap();
    }

    fn token(&self, user: &str) -> String {
        self.provider.token(user, json!({}))
    }

    async fn client(&self, token: &str, revision: &str) -> Client {
        self.gateway.http_as(token, "/mcp").open(revision).await
    }

    /// The standing stream of a new session.
    async fn stream(&self, token: &str) -> Response {
        self.client(token, HANDSHAKE).await.http(Method::GET).send().await.unwrap().error_for_status().unwrap()
    }

    async fn hello(&self, token: &str, path: &str) -> Response {
        soon("an answer", self.gateway.http_as(token, path).http(Method::POST).body(HELLO).send()).await.unwrap()
    }

    async fn status(&self, token: &str) -> u16 {
        self.hello(token, "/mcp").await.status().as_u16()
    }

    async fn until_status(&self, token: &str, status: u16) {
        eventually(&format!("the status {status}"), async || self.status(token).await == status).await;
    }

    async fn api(&self, token: &str, path: &str, body: Option<Value>) -> (u16, Value) {
        self.gateway.http_as(token, &format!("/api/{path}")).api(body).await
    }
}

async fn ping(client: &Client) -> u16 {
    client.http(Method::POST).body(PING).send().await.unwrap().status().as_u16()
}

fn challenge(response: &Response) -> &str {
    response.headers()["www-authenticate"].to_str().unwrap()
}
