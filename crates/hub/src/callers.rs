//! Checks keys from memory, and follows the change feed to drop those that are revoked. While the feed is
//! silent a revocation could be missed, so memory is then trusted only for a time.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use futures_util::future::{BoxFuture, join};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout};
use toolbay_gateway::{Caller, Callers, Denial};
use toolbay_store::{FEED_INTERVAL, Key, KeyDigest, Stamp, Store, Topic, now};

use crate::{LOCAL_USER, live::Live};

const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct KeyHolders {
    store: Store,
    known: Mutex<HashMap<KeyDigest, Holder>>,
    trusted_until: Mutex<Instant>,
    needs_a_look: Notify,
}

struct Holder {
    key: Key,
    caller: Arc<Caller>,
    /// The feed's stamp from before the key was read, so that no revocation can slip in between.
    checked_at: Stamp,
}

impl KeyHolders {
    pub fn start(store: Store, live: Arc<Live>) -> Arc<Self> {
        let (known, needs_a_look) = Default::default();
        let holders = Arc::new(Self { store, known, trusted_until: Instant::now().into(), needs_a_look });
        let own = holders.clone();
        tokio::spawn(async move {
            let following = own.store.follow(Topic::Keys, None, || own.drop_invalid(&live));
            live.closing.run_until_cancelled(join(following, own.keep_time(&live))).await
        });
        holders
    }

    /// Whether the database was heard from within `limits.outageSeconds`, and its file is still in place.
    pub fn is_in_touch(&self) -> bool {
        Instant::now() <= *self.trusted_until.lock() && self.store.get_file_change().is_none()
    }

    pub async fn ensure_in_touch(&self) -> Result<(), Denial> {
        if self.is_in_touch() { Ok(()) } else { self.store.is_reachable().await.map_err(unavailable) }
    }

    /// Must precede the creation of `profiles`: a cached key may have lost one of these names by its deletion, which
    /// the change feed has yet to report. If the database cannot tell, the key is dropped.
    pub async fn revalidate_keys_of(&self, profiles: &[&String]) {
        let names_one = |holder: &Holder| holder.key.profiles.iter().any(|name| profiles.contains(&name));
        if self.known.lock().values().any(names_one) {
            let valid = self.store.get_unrevoked_keys().await.unwrap_or_default();
            self.known.lock().retain(|digest, holder| !names_one(holder) || valid.get(digest) == Some(&holder.key));
        }
    }

    /// Keys expire and trust runs out, of which the feed says nothing.
    async fn keep_time(&self, live: &Live) {
        loop {
            let expiry = self.known.lock().values().filter_map(|holder| holder.key.expires_at).min();
            let left = expiry.map_or(Duration::MAX, |time| Duration::from_millis(time.abs_diff(now().min(time))));
            let pause = left.min(live.config().limits.outage / 4).clamp(FEED_INTERVAL, LONGEST_PAUSE);
            let _due = timeout(pause, self.needs_a_look.notified()).await;
            let _tried_again_by_the_follower = self.drop_invalid(live).await;
        }
    }

    async fn drop_invalid(&self, live: &Live) -> toolbay_store::Result<()> {
        let (heard_until, stamp) = (self.store.heard_until(), self.store.stamp(Topic::Keys));
        self.known.lock().retain(|_, holder| holder.key.is_valid());
        let outdated = |(digest, holder): (&KeyDigest, &Holder)| (holder.checked_at != stamp).then_some(*digest);
        let outdated: Vec<_> = self.known.lock().iter().filter_map(outdated).collect();
        if !outdated.is_empty() {
            let valid = self.store.get_unrevoked_keys().await?;
            let mut known = self.known.lock();
            for digest in outdated {
                match known.get_mut(&digest).filter(|holder| valid.get(&digest) == Some(&holder.key)) {
                    Some(holder) => holder.checked_at = stamp,
                    None => drop(known.remove(&digest)),
                }
            }
        }
        *self.trusted_until.lock() = heard_until.checked_add(live.config().limits.outage).unwrap_or(heard_until);
        Ok(())
    }

    async fn check(&self, digest: KeyDigest) -> toolbay_store::Result<Option<Arc<Caller>>> {
        let checked_at = self.store.stamp(Topic::Keys);
        let key = self.store.valid_key(digest).await?;
        let mut known = self.known.lock();
        let Some(key) = key else {
            known.remove(&digest);
            return Ok(None);
        };
        // The follower may have dealt with a revocation while this key was being read.
        if key.expires_at.is_some() || checked_at != self.store.stamp(Topic::Keys) {
            self.needs_a_look.notify_one();
        }
        if known.get(&digest).is_some_and(|holder| holder.key != key) {
            known.remove(&digest);
        }
        let holder =
            known.entry(digest).or_insert_with(|| Holder { caller: Arc::new(caller_of(&key)), key, checked_at });
        holder.checked_at = checked_at;
        Ok(Some(holder.caller.clone()))
    }
}

fn unavailable(error: impl ToString) -> Denial {
    Denial::Unavailable(error.to_string())
}

fn caller_of(key: &Key) -> Caller {
    let is_owner = key.user == LOCAL_USER;
    Caller {
        key_id: key.id.clone(),
        name: if is_owner { format!("key {}", key.name) } else { format!("{}, with key {}", key.user, key.name) },
        user: key.user.clone(),
        is_owner,
        is_admin: key.is_admin,
        may_read_config: key.may_read_config,
        is_delegate: false,
        profiles: key.profiles.clone(),
        revoked: Default::default(),
        lease: None,
        allowance: crate::keys::allowance(key.limits),
    }
}

impl Callers for KeyHolders {
    fn known(&self, key: &str) -> Option<Arc<Caller>> {
        if !self.is_in_touch() {
            return None;
        }
        let known = self.known.lock();
        known.get(&KeyDigest::of(key)).filter(|holder| holder.key.is_valid()).map(|holder| holder.caller.clone())
    }

    fn look_up<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Arc<Caller>>, Denial>> {
        Box::pin(async move { self.check(KeyDigest::of(key)).await.map_err(unavailable) })
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.caller.revoked.cancel();
    }
}
