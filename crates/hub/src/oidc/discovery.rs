//! Asks the provider what it is, and with which keys it signs.

use std::{sync::Arc, time::Duration};

use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, jwk::Jwk};
use reqwest::{StatusCode, Url};
use serde_json::{Value, json};
use toolbay_config::is_trustworthy;
use toolbay_gateway::web;
use toolbay_store::KeyDigest;

const REQUEST_TIME: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

pub struct SigningKey {
    pub key: DecodingKey,
    /// Of the key itself, since a provider may give a new one the old one's id.
    pub fingerprint: KeyDigest,
    jwk: Jwk,
}

impl SigningKey {
    /// Nothing for a key that is not for signatures, is a shared secret, or is of an unknown kind.
    fn read(written: &Value) -> Option<Arc<Self>> {
        let jwk: Jwk = serde_json::from_value(written.clone()).ok()?;
        let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        let verifies = written["key_ops"].as_array().is_none_or(|operations| operations.contains(&"verify".into()));
        let signs = verifies && written.get("use").is_none_or(|purpose| purpose == "sig");
        let fingerprint = KeyDigest::of(&json!([written["n"], written["x"]]).to_string());
        signs.then(|| Arc::new(Self { key, fingerprint, jwk }))
    }

    pub fn is_named_by(&self, header: &Header) -> bool {
        header.kid.is_none() || header.kid == self.jwk.common.key_id
    }

    pub fn is_for(&self, header: &Header) -> bool {
        let is_meant = self.jwk.common.key_algorithm.is_none_or(|own| own == header.alg.into());
        is_meant && self.key.family() == header.alg.family()
    }
}

/// The provider's metadata, from where OpenID Connect has it, or else RFC 8414.
pub async fn discover(issuer: &str) -> Result<Value, String> {
    let mut url = Url::parse(issuer).map_err(|error| error.to_string())?;
    let path = url.path().trim_end_matches('/').to_owned();
    for place in
        [format!("{path}/.well-known/openid-configuration"), format!("/.well-known/oauth-authorization-server{path}")]
    {
        url.set_path(&place);
        match get(&url).await? {
            Some(metadata) if metadata["issuer"] == issuer => return Ok(metadata),
            Some(metadata) => {
                return Err(format!("{url} names the issuer {:.200}, not {issuer:?}", metadata["issuer"].to_string()));
            }
            None => {}
        }
    }
    Err(format!("{issuer} has no /.well-known/openid-configuration"))
}

pub async fn fetch_keys(metadata: &Value) -> Result<Vec<Arc<SigningKey>>, String> {
    let url = metadata["jwks_uri"].as_str().and_then(|url| Url::parse(url).ok()).filter(is_trustworthy);
    let url = url.ok_or("the provider's metadata has no https address as its `jwks_uri`")?;
    let set = get(&url).await?.unwrap_or_default();
    let keys = set["keys"].as_array().ok_or_else(|| format!("{url} has no list of keys"))?;
    Ok(keys.iter().filter_map(SigningKey::read).collect())
}

/// Nothing if there is no such document.
async fn get(url: &Url) -> Result<Option<Value>, String> {
    let fetching = async {
        let request = web::client_for(url).await?.get(url.clone()).header("accept", "application/json");
        let response = request.timeout(REQUEST_TIME).send().await.map_err(web::cause_of)?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Ok(None),
            status => return Err(format!("it answered {status}")),
        }
        let body = web::read_whole(response, MAX_BYTES).await?;
        serde_json::from_slice(&body).map(Some).map_err(|_| "its answer is not JSON".to_owned())
    };
    fetching.await.map_err(|cause: String| format!("{url} could not be read: {cause}"))
}
