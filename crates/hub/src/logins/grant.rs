//! What a sign-in leaves behind: tokens, and all that it takes to renew or revoke them.
//!
//! `rmcp` could refresh too, but only by discovering the server anew, or with a `resource` that it has normalized.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, StatusCode, header};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_store::{StoredLogin, Vault, login_purpose, now};
use url::form_urlencoded;

use super::Target;

/// A token is renewed this long before it expires, or a tenth of its life if that is less.
const MARGIN_MILLIS: i64 = 60_000;

/// It is stored as JSON, sealed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub issuer: String,
    pub token_endpoint: String,
    pub revocation_endpoint: Option<String>,
    pub resource: String,
    /// Those that were asked for.
    pub scopes: Vec<String>,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub has_secret_in_body: bool,
    pub access_token: String,
    pub refresh_token: Option<String>,
    pub due_at: Option<i64>,
}

impl Grant {
    pub async fn open(target: &Target, stored: &StoredLogin, vault: &Vault) -> Result<Self, String> {
        let (vault, purpose, sealed) =
            (vault.clone(), login_purpose(target.key(), &stored.issuer), stored.sealed.clone());
        let opened = use_vault(move || vault.open(&purpose, &sealed)).await.map_err(|error| error.to_string());
        let grant = opened.and_then(|text| serde_json::from_slice(&text).map_err(|_| "it is damaged".into()));
        grant.map_err(|cause| {
            let command = &target.logout_command;
            format!("has a login that cannot be read: {cause}. Put the key back, or drop the login with `{command}`")
        })
    }

    pub async fn seal(&self, target: &Target, vault: &Vault) -> toolbay_store::Result<String> {
        let (vault, purpose, text) =
            (vault.clone(), login_purpose(target.key(), &self.issuer), json!(self).to_string());
        use_vault(move || vault.seal(&purpose, text.as_bytes())).await
    }

    pub fn header(&self) -> Option<HeaderValue> {
        let mut header = HeaderValue::try_from(format!("Bearer {}", self.access_token)).ok()?;
        header.set_sensitive(true);
        Some(header)
    }

    pub fn is_due(&self) -> bool {
        self.refresh_token.is_some() && self.due_at.is_some_and(|due_at| due_at <= now())
    }

    /// Takes the answer of a token endpoint. One without a refresh token leaves the old one in force.
    pub fn take_tokens(&mut self, answer: &Value) -> Result<(), String> {
        let text = |key: &str| answer[key].as_str().filter(|text| !text.is_empty()).map(String::from);
        self.refresh_token = text("refresh_token").or(self.refresh_token.take());
        let token = text("access_token").filter(|token| HeaderValue::try_from(token).is_ok());
        self.access_token = token.ok_or("the authorization server gave no usable token")?;
        let seconds = answer["expires_in"].as_f64().or_else(|| text("expires_in")?.parse().ok());
        let millis = seconds.filter(|&seconds| seconds > 0.0).map(|seconds| (seconds * 1000.0) as i64);
        self.due_at = millis.map(|millis| now().saturating_add(millis - MARGIN_MILLIS.min(millis / 10)));
        Ok(())
    }

    /// Says whether it has a new token. If not, it takes a new login; an error may pass.
    pub async fn refresh(&mut self, target: &Target) -> Result<bool, String> {
        let Some(token) = &self.refresh_token else { return Ok(false) };
        let form = [("grant_type", "refresh_token"), ("refresh_token", token), ("resource", &self.resource)];
        let (status, answer) = self.post(target, &self.token_endpoint, &form).await?;
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        match answer["error"].as_str().filter(|_| !may_pass) {
            None if status.is_success() => self.take_tokens(&answer).map(|()| true),
            None | Some("server_error" | "temporarily_unavailable") => Err(unwelcome(status)),
            Some(error) => {
                // Any other refusal may be mended in the config, and so costs no token.
                self.refresh_token.take_if(|_| error == "invalid_grant");
                tracing::warn!("{} refused to renew a login: {error:.100}", self.issuer);
                Ok(false)
            }
        }
    }

    pub async fn revoke(&self, target: &Target) -> Result<(), String> {
        let Some(endpoint) = &self.revocation_endpoint else { return Ok(()) };
        let token = self.refresh_token.as_ref().unwrap_or(&self.access_token);
        let (status, _) = self.post(target, endpoint, &[("token", token)]).await?;
        status.is_success().ok_or_else(|| unwelcome(status))
    }

    /// A body that is not JSON comes as null.
    async fn post(
        &self,
        target: &Target,
        endpoint: &str,
        form: &[(&str, &str)],
    ) -> Result<(StatusCode, Value), String> {
        let mut request = http::Request::post(endpoint)
            .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(header::ACCEPT, "application/json");
        let mut form = form.to_vec();
        match self.secret(target) {
            Some(secret) if !self.has_secret_in_body => {
                let pair = [&*self.client_id, secret].map(|part| form_urlencoded::byte_serialize(part.as_bytes()));
                let pair = BASE64_STANDARD.encode(pair.map(String::from_iter).join(":"));
                request = request.header(header::AUTHORIZATION, format!("Basic {pair}"));
            }
            secret => {
                form.push(("client_id", &self.client_id));
                form.extend(secret.map(|secret| ("client_secret", secret)));
            }
        }
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let response = target.fetch(request.body(body.into()).map_err(|error| error.to_string())?).await?;
        Ok((response.status(), serde_json::from_slice(response.body()).unwrap_or_default()))
    }

    /// The config may have a newer one for the same client.
    fn secret<'a>(&'a self, target: &'a Target) -> Option<&'a str> {
        let is_same = target.oauth.client_id.as_ref() == Some(&self.client_id) && target.trusts(&self.issuer);
        target.oauth.client_secret.as_deref().filter(|_| is_same).or(self.client_secret.as_deref())
    }
}

/// The vault reads its key file at each use.
async fn use_vault<T: Send + 'static>(
    operation: impl FnOnce() -> toolbay_store::Result<T> + Send + 'static,
) -> toolbay_store::Result<T> {
    toolbay_builtins::blocking(move |_| Ok(operation())).await.map_err(std::io::Error::other)?
}

fn unwelcome(status: StatusCode) -> String {
    format!("the authorization server answered HTTP {status}")
}
