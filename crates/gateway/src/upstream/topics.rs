//! Subscriptions to single resources and tasks. The server sees one for each topic, however many clients follow it,
//! and it is made again after a restart or an edit.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::{
    sync::SetOnce,
    time::{Instant, sleep},
};
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_wire::{Era, Fault, Json, Method, Notification, Object};

use super::{Exchange, Failure, Instance, Link};
use crate::{backoff::Backoff, context::next_serial, listeners::Listener};

/// By the server's own URI or id.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    Resource(String),
    Task(String),
}

#[derive(Default)]
pub struct Topics(Mutex<HashMap<Topic, Followed>>);

struct Followed {
    /// Each with the name under which it knows the topic.
    followers: HashMap<u64, (Arc<Listener>, String)>,
    first_outcome: Arc<SetOnce<Result<(), Fault>>>,
    _stop_keeper: DropGuard,
}

/// Follows a topic until it is dropped.
pub struct Following {
    topics: Arc<Topics>,
    topic: Topic,
    serial: u64,
}

impl Instance {
    pub async fn follow(
        self: &Arc<Self>,
        topic: Topic,
        listener: Arc<Listener>,
        known_as: String,
    ) -> Result<Following, Fault> {
        let link = self.connect_for(&listener.client().caller).await?;
        link.record_user(&listener.client().caller.user);
        let following = Following { topics: self.topics.clone(), topic: topic.clone(), serial: next_serial() };
        let first_outcome = {
            let mut topics = self.topics.0.lock();
            let followed = topics.entry(topic.clone()).or_insert_with(|| {
                let (first_outcome, stop) = (Arc::new(SetOnce::new()), CancellationToken::new());
                tokio::spawn(keep(link, topic, first_outcome.clone(), stop.clone()));
                Followed { followers: HashMap::new(), first_outcome, _stop_keeper: stop.drop_guard() }
            });
            followed.followers.insert(following.serial, (listener, known_as));
            followed.first_outcome.clone()
        };
        first_outcome.wait().await.clone().map(|()| following)
    }
}

impl Topics {
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    /// Passes a resource's or a task's update to each of its followers that can still reach the server, once.
    pub fn publish(&self, server: &str, Notification { method, params }: &Notification) {
        let key = if *method == Method::ResourceUpdated { "uri" } else { "taskId" };
        let Some(subject) = params.text(key) else { return };
        let mut told: Vec<&Arc<Listener>> = Vec::new();
        let topics = self.0.lock();
        for (topic, followed) in topics.iter() {
            let Some(suffix) = topic.covers(method, &subject) else { continue };
            for (listener, known_as) in followed.followers.values() {
                // An edit of the scope may have given the follower another instance.
                let client = listener.client();
                let is_in_reach = client
                    .profile
                    .server(server)
                    .is_some_and(|server| std::ptr::eq(&*server.listed_for(client).topics, self));
                if is_in_reach && !told.iter().any(|other| Arc::ptr_eq(other, listener)) {
                    listener.notify(method.clone(), params.clone().with(key, &*format!("{known_as}{suffix}")));
                    told.push(listener);
                }
            }
        }
    }
}

impl Topic {
    /// What `subject` adds to this topic, if it falls under it: an update may name a part of the resource followed.
    fn covers<'a>(&self, method: &Method, subject: &'a str) -> Option<&'a str> {
        match (self, method) {
            (Self::Task(id), Method::TaskUpdated) => (id == subject).then_some(""),
            (Self::Resource(uri), Method::ResourceUpdated) => subject
                .strip_prefix(uri)
                .filter(|rest| rest.is_empty() || uri.ends_with('/') || rest.starts_with(['/', '?', '#'])),
            _ => None,
        }
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        let mut topics = self.topics.0.lock();
        let Some(followed) = topics.get_mut(&self.topic) else { return };
        followed.followers.remove(&self.serial);
        if followed.followers.is_empty() {
            topics.remove(&self.topic);
        }
    }
}

async fn keep(link: Arc<Link>, topic: Topic, first_outcome: Arc<SetOnce<Result<(), Fault>>>, stop: CancellationToken) {
    let mut instance = link.instance().clone();
    stop.run_until_cancelled(stay_subscribed(link, &mut instance, &topic, &first_outcome)).await;
    let instance = instance.latest();
    let followed_anew = instance.topics.0.lock().contains_key(&topic);
    if let (Topic::Resource(uri), Some(link), false) = (&topic, instance.live_link(), followed_anew)
        && link.era() == Era::Handshake
    {
        let _nobody_cares = link.ask(Method::Unsubscribe, Object::new().with("uri", &**uri)).outcome().await;
    }
}

/// Advances `instance` with each edit: a reference to a replaced one would retain the catalogs of all its successors.
async fn stay_subscribed(
    mut link: Arc<Link>,
    instance: &mut Arc<Instance>,
    topic: &Topic,
    first_outcome: &SetOnce<Result<(), Fault>>,
) {
    let mut backoff = Backoff::default();
    let mut subscribed = subscribe(&link, topic).await;
    if matches!(subscribed, Err(Failure::NotSent(_)))
        && let Ok(next) = instance.link().await
    {
        link = next;
        subscribed = subscribe(&link, topic).await;
    }
    let _set_only_here =
        first_outcome.set(subscribed.as_ref().map(drop).map_err(|failure| link.fault(failure.clone())));
    loop {
        let since = Instant::now();
        match subscribed {
            Ok(Some(mut stream)) => drop(stream.outcome().await),
            Ok(None) => drop(link.ended().await),
            Err(_) => {}
        }
        if link.is_open() {
            sleep(backoff.after(since)).await;
        }
        drop(link);
        link = next_link(instance).await;
        subscribed = subscribe(&link, topic).await;
    }
}

async fn next_link(instance: &mut Arc<Instance>) -> Arc<Link> {
    loop {
        *instance = instance.latest();
        instance.start();
        let mut state = instance.state.subscribe();
        if let Some(link) = state.borrow_and_update().live_link() {
            return link.clone();
        }
        tokio::select! {
            _ = state.changed() => {}
            _ = instance.successor.wait() => {}
        }
    }
}

/// A stateless server's subscription lasts as long as the stream that this returns.
async fn subscribe(link: &Arc<Link>, topic: &Topic) -> Result<Option<Exchange>, Failure> {
    let (key, subject) = match topic {
        Topic::Resource(uri) => ("resourceSubscriptions", Json::from(&**uri)),
        Topic::Task(id) => ("taskIds", Json::from(&**id)),
    };
    if link.era() == Era::Handshake {
        link.ask(Method::Subscribe, Object::new().with("uri", subject)).outcome().await?;
        return Ok(None);
    }
    let (stream, granted) = link.listen(Object::new().with(key, Json::array([subject]))).await?;
    if granted.items(key).is_empty() {
        Err(Failure::Broken("sends no updates for this".into()))
    } else {
        Ok(Some(stream))
    }
}
