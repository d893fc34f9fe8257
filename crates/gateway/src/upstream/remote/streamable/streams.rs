//! Reads the event streams of Streamable HTTP, a request's or the standing one, and resumes them where they broke off.

use std::{sync::Arc, time::Duration};

use http::{HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Response};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, timeout},
};
use toolbay_wire::Era;

use super::{COURTESY_TIME, SESSION_LOST, Session};
use crate::{
    backoff::Backoff,
    upstream::{
        Failure, Link,
        remote::{Events, failure, is_event_stream, read_body},
    },
};

const DEFAULT_RETRY: Duration = Duration::from_millis(500);
const LEAST_RETRY: Duration = Duration::from_millis(50);

/// Where an event stream broke off.
#[derive(Default)]
struct Bookmark {
    last_id: Option<HeaderValue>,
    retry: Option<Duration>,
}

impl Session {
    /// Reads a request's stream up to its answer. A handshake server may close it early, to be resumed by GET.
    pub(super) async fn follow_answer(&self, link: &Arc<Link>, mut response: Response, id: u64) -> Result<(), Failure> {
        let mut bookmark = Bookmark::default();
        loop {
            let mut events = Events::new(response, &link.instance().context);
            let end = loop {
                match events.next_message().await {
                    Ok(Some(text)) => link.receive(&text, Some(id)),
                    Ok(None) => break Failure::Interrupted("closed the stream before it answered".into()),
                    Err(failure) => break failure,
                }
                if !link.awaits(id) {
                    // Reading to the end lets the connection be used again.
                    let _left_open = timeout(COURTESY_TIME, events.pour_into(link, Some(id))).await;
                    return Ok(());
                }
            };
            bookmark.update(&events);
            if bookmark.last_id.is_none() || link.era() == Era::Stateless || !matches!(end, Failure::Interrupted(_)) {
                return Err(end);
            }
            sleep(bookmark.retry.unwrap_or(DEFAULT_RETRY).max(LEAST_RETRY)).await;
            let resumed = self.send_on(link, self.get_events(link, &bookmark).into()).await;
            response = resumed.ok().filter(is_event_stream).ok_or(end)?;
        }
    }

    pub(super) async fn keep_standing_stream(&self, link: &Arc<Link>, tried: oneshot::Sender<()>) {
        let (mut bookmark, mut backoff, mut tried) = (Bookmark::default(), Backoff::default(), Some(tried));
        let mut has_been_open = false;
        loop {
            let request = self.get_events(link, &bookmark);
            // A server that has no such stream may refuse it in any way, which says nothing of the login.
            let response = match has_been_open {
                true => self.send_on(link, request.into()).await,
                false => self.remote.signed(request).send().await.map_err(failure),
            };
            let since = Instant::now();
            drop(tried.take());
            match response {
                Ok(response) if is_event_stream(&response) => {
                    if std::mem::replace(&mut has_been_open, true) {
                        link.instance().renew_lists();
                    }
                    bookmark.update(&read_standing_stream(link, response).await);
                }
                Ok(response) if response.status().is_server_error() => {}
                // The server offers no such stream.
                Ok(_) if !has_been_open => return,
                Ok(response) => {
                    let status = response.status();
                    let body = read_body(response, &link.instance().context).await.unwrap_or_default();
                    if self.is_lost(link, status, &body) {
                        return link.retire(SESSION_LOST);
                    }
                    bookmark.last_id = None;
                }
                Err(failure) if failure.needs_login() => return,
                Err(_) => {}
            }
            sleep(backoff.after(since).max(bookmark.retry.unwrap_or_default())).await;
        }
    }

    fn get_events(&self, link: &Link, bookmark: &Bookmark) -> RequestBuilder {
        let mut headers = self.headers(link);
        headers.extend(bookmark.last_id.clone().map(|id| (HeaderName::from_static("last-event-id"), id)));
        self.remote.get_events(headers)
    }
}

impl Bookmark {
    fn update(&mut self, events: &Events) {
        let last_id = events.decoder.last_id().and_then(|id| HeaderValue::from_bytes(id).ok());
        self.last_id = last_id.or(self.last_id.take());
        self.retry = events.decoder.retry().or(self.retry);
    }
}

async fn read_standing_stream(link: &Arc<Link>, response: Response) -> Events {
    let mut events = Events::new(response, &link.instance().context);
    link.set_hears_announcements(true);
    let _broken = events.pour_into(link, None).await;
    link.set_hears_announcements(false);
    events
}
