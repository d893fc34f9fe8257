//! OAuth's requests, on toolbay's own client: with its proxy rules and its name, within limits, and to safe addresses.

use std::time::Duration;

use rmcp::transport::auth::{OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest};
use toolbay_gateway::web;

use super::Target;

/// Well within the turn that a refresh has.
pub const REQUEST_TIME: Duration = Duration::from_secs(20);
const MAX_BYTES: usize = 1 << 20;

impl Target {
    pub async fn fetch(&self, request: http::Request<Vec<u8>>) -> Result<http::Response<Vec<u8>>, String> {
        let url = self.endpoint(&request.uri().to_string())?;
        let origin = url.origin().ascii_serialization();
        if !OAuthAddressPolicy::new(&self.url).allows_url(&url) {
            return Err(format!("{origin} is a local address, and the server's own is not"));
        }
        let (head, body) = request.into_parts();
        let request = web::client_for(&url).await?.request(head.method, url).headers(head.headers).body(body);
        let answer = async {
            let answer = request.timeout(REQUEST_TIME).send().await.map_err(web::cause_of)?;
            let mut response = http::Response::new(Vec::new());
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            *response.body_mut() = web::read_whole(answer, MAX_BYTES).await?.into();
            Ok(response)
        };
        answer.await.map_err(|cause: String| format!("{origin} could not be reached: {cause}"))
    }
}

impl OAuthHttpClient for Target {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move { Ok(self.fetch(request.request).await?) })
    }
}
