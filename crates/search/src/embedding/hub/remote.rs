//! Asks the hub about files and downloads them, following it to wherever they are kept.

use std::time::Duration;

use reqwest::{Method, Response, StatusCode, Url, header};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::timeout;

use super::{
    super::{Http, cause_of},
    blob::Writer,
    is_plain_name,
};

const MAX_REDIRECTS: usize = 8;
const MAX_RESUMES: usize = 8;

pub struct Remote {
    pub http: Http,
    pub token: Option<SecretString>,
    /// The variable that `token` is read from.
    pub token_variable: &'static str,
    /// How long a silence may last. A whole download has no deadline, as a slow one is still worth having.
    pub stall_time: Duration,
}

/// What the hub says of a file.
#[derive(Clone)]
pub struct Listing {
    pub name: &'static str,
    pub commit: String,
    pub etag: String,
    pub size: Option<u64>,
    url: Url,
}

impl Listing {
    /// Large files have it as their tag; small ones have git's shorter hash.
    pub fn sha256(&self) -> Option<&str> {
        (self.etag.len() == 64 && self.etag.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(&self.etag)
    }
}

impl Remote {
    /// `None` if there is no such file.
    pub async fn list(&self, url: Url, name: &'static str) -> Result<Option<Listing>, String> {
        let responses = self.request(Method::HEAD, &url, 0).await?;
        let first = |name| responses.iter().find_map(|response| text_of(response, name));
        let Some(last) = responses.last().filter(|last| last.status() != StatusCode::NOT_FOUND) else {
            return Ok(None);
        };
        if !last.status().is_success() && !last.status().is_redirection() {
            return Err(refusal(last, self.token_variable));
        }
        let etag = first("x-linked-etag").or_else(|| text_of(last, "etag"));
        let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"'));
        let length = text_of(last, "content-length").filter(|_| last.status().is_success());
        let size = first("x-linked-size").or(length).and_then(|size| size.parse().ok()).filter(|&size| size > 0);
        match (first("x-repo-commit"), etag) {
            // Both become file names.
            (Some(commit), Some(etag)) if is_plain_name(commit) && is_plain_name(etag) => {
                Ok(Some(Listing { name, commit: commit.to_owned(), etag: etag.to_owned(), size, url }))
            }
            _ => Err(format!("{} does not answer as a Hugging Face hub does", host_of(&url))),
        }
    }

    /// Resumes after a cut or a stall, as long as each attempt gets further.
    pub async fn download(
        &self,
        listing: &Listing,
        writer: &Writer,
        report: &(dyn Fn(u64) + Sync),
    ) -> Result<(), String> {
        let (mut done, mut cause) = (0, String::new());
        for _ in 0..=MAX_RESUMES {
            let from = done;
            let Some(mut response) = self.request(Method::GET, &listing.url, from).await?.pop() else { break };
            if from == 0 && response.status() != StatusCode::OK {
                return Err(refusal(&response, self.token_variable));
            }
            let range = text_of(&response, "content-range");
            if from > 0 && !range.is_some_and(|range| range.starts_with(&format!("bytes {from}-"))) {
                break;
            }
            cause = loop {
                match timeout(self.stall_time, response.chunk()).await {
                    Ok(Ok(Some(chunk))) => {
                        done += chunk.len() as u64;
                        if !writer.write(chunk).await {
                            return Ok(());
                        }
                        report(done);
                    }
                    Ok(Ok(None)) => return Ok(()),
                    Ok(Err(error)) => break format!("the download was cut: {}", cause_of(error)),
                    Err(_) => break self.silence(response.url()),
                }
            };
            if done == from {
                break;
            }
        }
        Err(cause)
    }

    /// Every response on the way. The token goes to the origin of `start` alone.
    async fn request(&self, method: Method, start: &Url, from: u64) -> Result<Vec<Response>, String> {
        let (mut url, mut responses) = (start.clone(), Vec::new());
        while responses.len() <= MAX_REDIRECTS {
            let client = (self.http)(&url).await.map_err(|cause| format!("{} {cause}", host_of(&url)))?;
            // Compression would hide the size.
            let mut request = client.request(method.clone(), url.clone()).header(header::ACCEPT_ENCODING, "identity");
            if let Some(token) = self.token.as_ref().filter(|_| url.origin() == start.origin()) {
                request = request.bearer_auth(token.expose_secret());
            }
            if from > 0 {
                request = request.header(header::RANGE, format!("bytes={from}-"));
            }
            let response = timeout(self.stall_time, request.send()).await.map_err(|_| self.silence(&url))?;
            let response =
                response.map_err(|error| format!("{} could not be reached: {}", host_of(&url), cause_of(error)))?;
            // The hub describes a large file in its redirect, to a store that may refuse a HEAD.
            let is_described = method == Method::HEAD && response.headers().contains_key("x-linked-size");
            let location =
                text_of(&response, "location").filter(|_| response.status().is_redirection() && !is_described);
            let next = location.and_then(|location| response.url().join(location).ok());
            responses.push(response);
            match next {
                Some(next) => url = next,
                None => return Ok(responses),
            }
        }
        Err(format!("{} redirects without end", host_of(start)))
    }

    fn silence(&self, url: &Url) -> String {
        format!("{} sent nothing for {} s", host_of(url), self.stall_time.as_secs())
    }
}

fn refusal(response: &Response, token_variable: &str) -> String {
    let advice = match response.status() {
        // The hub answers so for a name that it does not know, too.
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            format!("; check the model's name, and {token_variable} if it is private")
        }
        _ => String::new(),
    };
    format!("{} answered {}{advice}", host_of(response.url()), response.status())
}

fn text_of<'a>(response: &'a Response, header: &str) -> Option<&'a str> {
    response.headers().get(header)?.to_str().ok()
}

/// The rest of a URL may hold a password or a signature.
fn host_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}
