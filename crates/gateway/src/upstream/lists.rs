//! Fetches an instance's lists whenever they are wanted, and tells clients of changes.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures_util::future::{OptionFuture, join, join_all};
use tokio::time::{Instant, sleep, timeout};
use toolbay_wire::{Code, Era, Json, Object};

use super::{Failure, Instance, Link, review::Noting, status::is_about_login};
use crate::{
    backoff::Backoff,
    catalog::{Kind, Listing},
    deadline,
};

const FETCH_TIME: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 10_000;
/// How many announcements in a row may turn out to change nothing before each is followed by a pause.
const IDLE_ANNOUNCEMENTS: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Fetched {
    items: Vec<Json>,
    ttl: Option<Duration>,
}

/// Each list has a keeper of its own, so that one the server never answers holds up no other.
pub async fn keep_fresh(instance: &Arc<Instance>, link: &Arc<Link>) -> ! {
    let keepers = Kind::ALL.map(|kind| Keeper { instance, link, kind, idle_announcements: 0 }.run());
    join(listen_for_changes(instance, link), join_all(keepers)).await;
    std::future::pending().await
}

struct Keeper<'a> {
    instance: &'a Arc<Instance>,
    link: &'a Arc<Link>,
    kind: Kind,
    idle_announcements: u32,
}

impl Keeper<'_> {
    async fn run(mut self) {
        let (mut state, mut backoff, index) = (self.instance.state.subscribe(), Backoff::default(), self.kind as usize);
        while state.wait_for(|state| !state.lists[index].is_current()).await.is_ok() {
            let (asked, mut fetched) = self.fetch_settled().await;
            let noting = self.review(&mut fetched).await;
            let has_failed = fetched.as_ref().is_err_and(|cause| !is_about_login(cause));
            self.publish(asked, fetched);
            OptionFuture::from(noting).await;
            if self.idle_announcements >= IDLE_ANNOUNCEMENTS {
                sleep(PAUSE).await;
            }
            let wanted = state.wait_for(|state| !state.lists[index].is_current());
            if has_failed && timeout(PAUSE + backoff.after(Instant::now()), wanted).await.is_err() {
                self.instance.state.send_modify(|state| state.lists[index].retry());
            }
        }
    }

    /// Fetches again if a change is announced meanwhile, as by servers that register tools right after their start.
    async fn fetch_settled(&self) -> (u64, Result<Fetched, String>) {
        let asked = || self.instance.state.borrow().lists[self.kind as usize].asked();
        let mut retries = 0..2;
        loop {
            let before = asked();
            let fetched = deadline::timeout(FETCH_TIME, self.fetch()).await;
            let fetched = fetched.unwrap_or_else(|_| Err(format!("gave no answer in {} s", FETCH_TIME.as_secs())));
            if asked() == before || fetched.is_err() || retries.next().is_none() {
                return (before, fetched);
            }
        }
    }

    async fn fetch(&self) -> Result<Fetched, String> {
        let (kind, mut fetched) = (self.kind, Fetched::default());
        let is_declared = self.instance.offer().declares(&[kind.capability()]);
        // Tools are asked for regardless: some servers forget to declare them.
        if !is_declared && kind != Kind::Tools {
            return Ok(fetched);
        }
        let (mut params, mut cursors, mut seen, mut bytes) = (Object::new(), HashSet::new(), HashSet::new(), 0);
        loop {
            // An empty cursor is a valid one, but some servers mean "no more" by it, and then refuse it or start over.
            let may_be_over = !is_declared || params.text("cursor").is_some_and(|cursor| cursor.is_empty());
            let page = match self.link.ask(kind.list_method(), params.clone()).outcome().await {
                Ok(page) => page,
                Err(Failure::Refused(fault)) if may_be_over || fault.code() == Code::METHOD_NOT_FOUND => break,
                Err(failure) => return Err((self.instance.settings.conceal)(&failure.to_string())),
            };
            let ttl = page.get("ttlMs").and_then(Json::as_number::<f64>).map(|ttl| Duration::from_millis(ttl as u64));
            fetched.ttl = fetched.ttl.into_iter().chain(ttl).min();
            fetched.items.extend(page.items(kind.list_key()).into_iter().filter(|item| seen.insert(item.clone())));
            bytes += page.iter().map(|(_, value)| value.bytes().len()).sum::<usize>();
            match page.get("nextCursor").filter(|cursor| cursor.is_string()) {
                Some(cursor) if cursors.insert(cursor.clone()) => params.set("cursor", cursor.clone()),
                _ => break,
            }
            if cursors.len() >= MAX_PAGES || bytes > self.instance.context.limits().message_bytes {
                self.warn(&format!("is cut after {} pages and {bytes} bytes", cursors.len()));
                break;
            }
        }
        Ok(fetched)
    }

    /// Tools that have to be checked, and cannot be, count as a failed fetch.
    async fn review(&self, fetched: &mut Result<Fetched, String>) -> Option<Noting> {
        let tools = &fetched.as_ref().ok().filter(|_| self.kind == Kind::Tools)?.items;
        self.instance.review_tools(tools).await.map_err(|cause| *fetched = Err(cause)).ok()?
    }

    /// After a failure the old list stays.
    fn publish(&mut self, asked: u64, fetched: Result<Fetched, String>) {
        let (instance, kind) = (self.instance, self.kind);
        let outcome = fetched.as_ref().map(|fetched| fetched.ttl).map_err(String::clone);
        if let Err(cause) = &outcome
            && instance.state.borrow().lists[kind as usize].failure.is_none()
        {
            self.warn(&format!("failed: the server {cause}"));
        }
        let has_changed = fetched.is_ok_and(|fetched| self.replace_items(fetched.items));
        let mut arrival = None;
        instance.state.send_modify(|state| arrival = Some(state.lists[kind as usize].arrive(asked, outcome)));
        let Some(arrival) = arrival else { return };
        instance.remember_offer();
        if has_changed && !arrival.was_awaited {
            instance.invalidate_catalog_probe(kind);
        }
        let is_idle = arrival.was_announced && !has_changed;
        self.idle_announcements = if is_idle { self.idle_announcements + 1 } else { 0 };
        // Clients were served the list of a lazy server, or of a copy, before it ever started.
        let nobody_has_the_old = arrival.was_awaited && !instance.settings.lazy && instance.tenant.is_none();
        if (has_changed && !nobody_has_the_old) || (is_idle && kind != Kind::Templates) {
            instance.context.listeners.announce(kind, |client| {
                let server = client.profile.server(&instance.settings.name);
                server.is_some_and(|server| Arc::ptr_eq(&server.listed_for(client), instance))
                    && client.lists(kind, &instance.settings.name)
            });
        }
    }

    fn replace_items(&self, items: Vec<Json>) -> bool {
        self.instance.revise_offer(|offer| {
            let mirrors_headers = offer.mirrors_headers(self.instance.settings.is_remote());
            let left_out = |cause| self.warn(&format!("has an item left out: {cause}"));
            let listing = |items| Listing::new(self.kind, items, mirrors_headers, left_out);
            (offer.list(self.kind).items != items).then(|| offer.with_list(self.kind, listing(items)))
        })
    }

    fn warn(&self, what: &str) {
        tracing::warn!("{} of server `{}` {what}", self.kind.list_method(), self.instance.settings.name);
        self.instance.note(format_args!("{} {what}", self.kind.list_method()));
    }
}

/// A stateless server announces changes only to those who ask.
async fn listen_for_changes(instance: &Instance, link: &Arc<Link>) {
    let offer = instance.offer();
    let announced = Kind::ALL.into_iter().filter(|kind| offer.declares(&[kind.capability(), "listChanged"]));
    let filter = announced.fold(Object::new(), |filter, kind| filter.with(kind.listen_flag(), Json::TRUE));
    if link.era() != Era::Stateless || filter.is_empty() {
        return;
    }
    let mut backoff = Backoff::default();
    loop {
        let listening = link.listen(filter.clone()).await;
        let since = Instant::now();
        if listening.as_ref().is_err_and(Failure::needs_login) {
            return;
        }
        if let Ok((mut stream, _)) = listening {
            link.set_hears_announcements(true);
            instance.renew_lists();
            let _ended = stream.outcome().await;
            link.set_hears_announcements(false);
        }
        sleep(backoff.after(since)).await;
    }
}
