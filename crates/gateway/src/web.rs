//! The HTTP client for every request that leaves toolbay.

use std::{error::Error, io, net::IpAddr, time::Duration};

use bytes::{Bytes, BytesMut};
use futures_util::future::BoxFuture;
use reqwest::{Client, Response, StatusCode, Url, redirect};
use tokio::{sync::OnceCell, task::spawn_blocking};

use crate::budget::{ChunkSource, Intake};

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Shorter than the five seconds after which Node and uvicorn close an idle connection, perhaps under a request.
const IDLE_TIME: Duration = Duration::from_secs(4);
const MAX_REDIRECTS: usize = 5;

/// Hosts share clients, since each loads the system's certificates. One on this machine needs neither those, unless
/// it is `https`, nor a proxy.
pub fn client_for(url: &Url) -> BoxFuture<'static, Result<Client, String>> {
    static CLIENTS: [OnceCell<Result<Client, String>>; 4] = [const { OnceCell::const_new() }; 4];
    let is_local = is_loopback(url.host_str().unwrap_or_default());
    let is_plain = url.scheme() == "http";
    let build = move || {
        let mut builder = Client::builder()
            .user_agent(concat!("toolbay/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIME)
            .pool_idle_timeout(IDLE_TIME)
            .referer(false)
            .redirect(redirect::Policy::custom(follow_within_origin));
        if is_local {
            builder = builder.no_proxy();
        }
        if is_local && is_plain {
            builder = builder.tls_certs_only([]);
        }
        builder.build().map_err(|error| format!("could not be reached: {}", cause_of(error)))
    };
    let build_off_thread = move || async move { spawn_blocking(build).await.map_err(|error| error.to_string())? };
    let client = &CLIENTS[usize::from(is_local) * 2 + usize::from(is_plain)];
    Box::pin(async move { client.get_or_init(build_off_thread).await.clone() })
}

pub async fn read_whole(response: Response, max_bytes: usize) -> Result<Bytes, String> {
    let body = read_within(response, max_bytes, Intake::default()).await.map_err(|error| error.to_string())?;
    body.ok_or_else(|| format!("its answer is over the limit of {max_bytes} bytes"))
}

/// Nothing if the body is over the limit. One that comes in one piece is not copied.
pub(crate) async fn read_within(
    mut response: Response,
    max_bytes: usize,
    mut intake: Intake,
) -> io::Result<Option<Bytes>> {
    let declared = response.content_length().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    if declared > Some(max_bytes) {
        return Ok(None);
    }
    let mut body = BytesMut::new();
    while let Some(chunk) = intake.read_chunk(declared.unwrap_or(body.len()), &mut response).await? {
        if declared == Some(chunk.len()) {
            return Ok(Some(chunk));
        }
        if body.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        body.reserve(declared.unwrap_or(0).saturating_sub(body.len()));
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body.freeze()))
}

impl ChunkSource for Response {
    async fn read_chunk(&mut self, _size_hint: usize) -> io::Result<Option<Bytes>> {
        self.chunk().await.map_err(|error| io::Error::other(cause_of(error)))
    }
}

/// Nothing unless it is an `http` or `https` URL.
pub fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn follow_within_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    if may_follow_redirect(attempt.status(), attempt.url(), attempt.previous()) {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// A server's headers hold its secrets, so they go to no other origin; and only 307 and 308 keep a POST a POST.
pub(crate) fn may_follow_redirect(status: StatusCode, target: &Url, previous: &[Url]) -> bool {
    let stays = previous.first().is_some_and(|first| first.origin() == target.origin());
    let keeps_method = matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    stays && keeps_method && previous.len() <= MAX_REDIRECTS
}

/// The deepest cause, which is the telling one. The URL is left out, as it may hold a token.
pub fn cause_of(error: reqwest::Error) -> String {
    let error = error.without_url();
    let deepest = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    deepest.map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {

    use http_body_util::StreamBody;
    use hyper::body::Frame;

    use super::*;

    fn of_undeclared_length(pieces: &'static [&'static str]) -> Response {
        let frames = pieces.iter().map(|&piece| io::Result::Ok(Frame::data(Bytes::from(piece))));
        let frames = futures_util::stream::iter(frames.collect::<Vec<_>>());
        http::Response::new(reqwest::Body::wrap(StreamBody::new(frames))).into()
    }

    #[tokio::test]
    async fn a_body_that_ends_in_an_empty_piece_as_over_http_2_is_read_whole() {
        assert_eq!(read_whole(of_undeclared_length(&["{", "}", ""]), 2).await, Ok("{}".into()));
    }

    #[tokio::test]
    async fn a_body_over_the_limit_is_refused_whether_or_not_its_length_is_declared() {
        for response in [of_undeclared_length(&["{", " }"]), http::Response::new("{ }").into()] {
            assert_eq!(read_whole(response, 2).await, Err("its answer is over the limit of 2 bytes".into()));
        }
    }
}
