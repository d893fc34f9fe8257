//! The clients that want to hear of changes: every handshake session, and every `subscriptions/listen` stream.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::sync::SetOnce;
use toolbay_wire::{Json, Method, Object, meta};

use crate::{call::Recipient, catalog::Kind, client::Client, context::next_serial};

pub struct Listener {
    recipient: Recipient,
    /// The id of the `subscriptions/listen` request, which tags all that is sent for it.
    subscription: Option<Json>,
    kinds: Vec<Kind>,
    acknowledged: SetOnce<()>,
}

impl Listener {
    pub fn for_session(client: &Arc<Client>) -> Self {
        let (recipient, acknowledged) = (Recipient::outside_calls(client), SetOnce::new_with(Some(())));
        Self { recipient, subscription: None, kinds: Kind::ALL.to_vec(), acknowledged }
    }

    /// A listener that stays silent until [`Self::acknowledge`].
    pub fn for_stream(recipient: Recipient, subscription: Json, kinds: Vec<Kind>) -> Self {
        Self { recipient, subscription: Some(subscription), kinds, acknowledged: SetOnce::new() }
    }

    pub fn client(&self) -> &Arc<Client> {
        &self.recipient.client
    }

    pub fn acknowledge(&self, granted: Object) {
        self.send(Method::Acknowledged, Object::new().with("notifications", granted));
        let _already = self.acknowledged.set(());
    }

    pub fn notify(&self, method: Method, params: Object) {
        if self.acknowledged.initialized() {
            self.send(method, params);
        }
    }

    fn send(&self, method: Method, mut params: Object) {
        meta::edit(&mut params, |meta| match &self.subscription {
            Some(id) => meta.set(meta::SUBSCRIPTION_ID, id.clone()),
            None => drop(meta.remove(meta::SUBSCRIPTION_ID)),
        });
        self.recipient.notify(method, params);
    }
}

type Table = Mutex<HashMap<u64, Arc<Listener>>>;

#[derive(Default)]
pub struct Listeners(Arc<Table>);

/// Keeps a listener registered until it is dropped.
pub struct Registration {
    pub listener: Arc<Listener>,
    table: Weak<Table>,
    serial: u64,
}

impl Listeners {
    pub fn register(&self, listener: Listener) -> Registration {
        let (serial, listener) = (next_serial(), Arc::new(listener));
        self.0.lock().insert(serial, listener.clone());
        Registration { listener, table: Arc::downgrade(&self.0), serial }
    }

    /// Tells the clients that are `concerned` that a list has changed.
    pub fn announce(&self, kind: Kind, concerned: impl Fn(&Client) -> bool) {
        for listener in self.0.lock().values() {
            if listener.kinds.contains(&kind) && concerned(listener.client()) {
                listener.notify(kind.change_notification(), Object::new());
            }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(table) = self.table.upgrade() {
            table.lock().remove(&self.serial);
        }
    }
}
