//! The HTTP+SSE transport of 2024-11-05: one standing event stream down, and a POST for each message up.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, StatusCode};
use reqwest::Url;
use tokio::task::JoinHandle;
use toolbay_wire::{Message, mirror::MirroredParam};

use super::{Events, HttpRequest, Remote, is_event_stream, read_body, request_id, unexpected};
use crate::{
    deadline::timeout,
    upstream::{Failure, Instance, Link, link::Transport},
};

const ENDPOINT_TIME: Duration = Duration::from_secs(15);

struct Poster {
    remote: Arc<Remote>,
    endpoint: Url,
}

pub async fn connect(instance: &Arc<Instance>, remote: &Remote) -> Result<Arc<Link>, String> {
    let opened = timeout(ENDPOINT_TIME, open_stream(instance, remote)).await;
    let opened = opened.map_err(|_| format!("named no endpoint within {} s", ENDPOINT_TIME.as_secs()))?;
    let (mut events, endpoint) = opened.map_err(|failure| failure.to_string())?;
    let link = Link::new(instance, Poster { remote: Arc::new(remote.clone()), endpoint });
    let reader = link.clone();
    instance.context.tasks.spawn(async move {
        tokio::select! {
            end = events.pour_into(&reader, None) => reader.close(end.map_or_else(|failure| failure.to_string(), |()| "closed its event stream".into())),
            _ = reader.ended() => {}
        }
    });
    Ok(link)
}

async fn open_stream(instance: &Instance, remote: &Remote) -> Result<(Events, Url), Failure> {
    let response = remote.send(remote.get_events(HeaderMap::new()).into()).await?;
    if !is_event_stream(&response) {
        return Err(unexpected(instance, response.status(), &read_body(response, &instance.context).await?));
    }
    let base = response.url().clone();
    let mut events = Events::new(response, &instance.context);
    while let Some(event) = events.next().await? {
        if event.name == "endpoint" {
            // The server's headers go with every POST, so they must stay with the origin that they were meant for.
            let endpoint = base.join(String::from_utf8_lossy(&event.data).trim()).ok();
            let endpoint = endpoint.filter(|endpoint| endpoint.origin() == base.origin());
            return Ok((
                events,
                endpoint.ok_or_else(|| Failure::Broken("named an endpoint at another origin".into()))?,
            ));
        }
    }
    Err(Failure::Broken("closed its event stream before naming an endpoint".into()))
}

impl Transport for Poster {
    fn send(&self, link: &Arc<Link>, message: Message, _: &[MirroredParam]) -> Result<Option<JoinHandle<()>>, Failure> {
        let (remote, link, id) = (self.remote.clone(), link.clone(), request_id(&message));
        let request = self.remote.post(&self.endpoint, HeaderMap::new(), &message);
        Ok(Some(tokio::spawn(async move {
            let Err(failure) = post(&remote, &link, request).await else {
                return id.into_iter().for_each(|id| link.accept(id));
            };
            if let Some(id) = id {
                link.fail(id, failure.clone());
            }
            match failure {
                Failure::NotSent(cause) => link.close(cause),
                Failure::LoginOver(cause) if link.is_in_service() => link.close(cause),
                _ => {}
            }
        })))
    }
}

async fn post(remote: &Remote, link: &Link, request: HttpRequest) -> Result<(), Failure> {
    let response = remote.send(request).await?;
    let (status, body) = (response.status(), read_body(response, &link.instance().context).await?);
    match status {
        StatusCode::NOT_FOUND => Err(Failure::NotSent("no longer knows our session".into())),
        _ if status.is_success() => Ok(()),
        _ => Err(unexpected(link.instance(), status, &body)),
    }
}
