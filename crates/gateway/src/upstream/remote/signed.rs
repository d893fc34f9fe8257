//! Sends a request with the server's OAuth token, and again with a new one if that is refused.

use http::{StatusCode, header};
use reqwest::{RequestBuilder, Response};

use super::{HttpRequest, Remote};
use crate::{Token, Tokens, upstream::Failure};

/// The first may only catch up with another process, whose token can be as dead as ours.
const RENEWALS: usize = 2;

impl Remote {
    /// With the token at hand, for a request that is not worth a renewal.
    pub(super) fn signed(&self, request: RequestBuilder) -> RequestBuilder {
        match self.tokens.as_ref().and_then(|tokens| tokens.current()) {
            Some(token) => request.header(header::AUTHORIZATION, token.header),
            None => request,
        }
    }

    pub(super) async fn send(&self, request: HttpRequest) -> Result<Response, Failure> {
        let Some(tokens) = self.tokens.as_deref() else { return request.send().await };
        let token = tokens.current();
        let is_signed_in = token.is_some();
        let response = match token {
            Some(token) => Box::pin(send_with(tokens, token, request)).await?,
            None => request.send().await?,
        };
        let status = response.status();
        if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Ok(response);
        }
        match tokens.refused(status, &challenge_of(&response)).await {
            Some(cause) if is_signed_in && status == StatusCode::UNAUTHORIZED => Err(Failure::LoginOver(cause)),
            // Other requests may be open to us all the same.
            Some(cause) => Err(Failure::Broken(cause)),
            None => Ok(response),
        }
    }
}

async fn send_with(tokens: &dyn Tokens, token: Token, request: HttpRequest) -> Result<Response, Failure> {
    let mut token = match token.is_due {
        // If that fails, the old one may have a little time left.
        true => tokens.renew(&token.header).await.ok().flatten().unwrap_or(token.header),
        false => token.header,
    };
    let mut renewals = 0..RENEWALS;
    loop {
        let response = request.clone_with_token(&token)?.send().await?;
        if response.status() != StatusCode::UNAUTHORIZED || renewals.next().is_none() {
            return Ok(response);
        }
        let not_renewed = |cause| Failure::Broken(format!("could not have its login renewed: {cause}"));
        match tokens.renew(&token).await.map_err(not_renewed)? {
            Some(renewed) => token = renewed,
            None => return Ok(response),
        }
    }
}

fn challenge_of(response: &Response) -> String {
    let values = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
    values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect::<Vec<_>>().join(", ")
}
