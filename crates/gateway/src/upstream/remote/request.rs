//! An HTTP request that can be sent more than once, without a copy of a large body.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use bytes::{Buf, Bytes};
use http::{HeaderValue, header};
use hyper::body::SizeHint;
use reqwest::{RequestBuilder, Response};
use toolbay_wire::Frame;

use super::failure;
use crate::{budget::UNRESERVED_REQUEST_BYTES, upstream::Failure, web};

pub struct HttpRequest {
    builder: RequestBuilder,
    /// `reqwest` can repeat only a contiguous body, and that copy would be outside the memory budget.
    large_body: Option<Frame>,
}

struct FrameBody(Frame);

impl HttpRequest {
    pub fn with_body(builder: RequestBuilder, body: Frame) -> Self {
        if body.len() > UNRESERVED_REQUEST_BYTES {
            return Self { builder, large_body: Some(body) };
        }
        builder.body(body.into_bytes()).into()
    }

    /// The body is shared, not copied.
    pub fn clone_with_token(&self, token: &HeaderValue) -> Result<Self, Failure> {
        let builder = self.builder.try_clone().ok_or_else(describe_invalid_request)?;
        Ok(Self { builder: builder.header(header::AUTHORIZATION, token), large_body: self.large_body.clone() })
    }

    pub async fn send(self) -> Result<Response, Failure> {
        match self.large_body {
            Some(body) => Box::pin(send_streamed(self.builder, body)).await,
            None => self.builder.send().await.map_err(failure),
        }
    }
}

impl From<RequestBuilder> for HttpRequest {
    fn from(builder: RequestBuilder) -> Self {
        Self { builder, large_body: None }
    }
}

/// Follows redirects itself, which `reqwest` does not do for a streamed body.
async fn send_streamed(builder: RequestBuilder, body: Frame) -> Result<Response, Failure> {
    let (client, template) = builder.build_split();
    let mut template = template.map_err(failure)?;
    let mut previous_urls = Vec::new();
    loop {
        let mut request = template.try_clone().ok_or_else(describe_invalid_request)?;
        *request.body_mut() = Some(reqwest::Body::wrap(FrameBody(body.clone())));
        let response = client.execute(request).await.map_err(failure)?;
        previous_urls.push(template.url().clone());
        let location = response.headers().get(header::LOCATION).and_then(|location| location.to_str().ok());
        match location.and_then(|location| template.url().join(location).ok()) {
            Some(target) if web::may_follow_redirect(response.status(), &target, &previous_urls) => {
                *template.url_mut() = target;
            }
            _ => return Ok(response),
        }
    }
}

fn describe_invalid_request() -> Failure {
    Failure::Broken("cannot be sent this request".into())
}

impl hyper::body::Body for FrameBody {
    type Data = Bytes;
    type Error = !;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<hyper::body::Frame<Bytes>, !>>> {
        Poll::Ready(self.0.pop_piece().map(|piece| Ok(hyper::body::Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.remaining() as u64)
    }
}
