//! A number of bytes that can be reserved in FIFO order, of which one user or one client gets only a share.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore},
    task::coop::unconstrained,
};

/// Bytes per semaphore permit, since one acquisition takes at most `u32::MAX` permits.
const PERMIT_BYTES: usize = 1024;

pub struct Pool {
    total: Limit,
    user_shares: Shares,
    client_shares: Shares,
    released: Arc<Notify>,
}

/// Whose shares a reservation counts against, besides the total.
#[derive(Clone, Copy, Default)]
pub struct Owner<'a> {
    pub user: Option<&'a str>,
    pub client: Option<&'a str>,
}

/// Returns its bytes to the pool when dropped.
pub struct Reservation {
    _permits: Vec<OwnedSemaphorePermit>,
    released: Arc<Notify>,
}

#[derive(Clone)]
struct Limit {
    semaphore: Arc<Semaphore>,
    capacity: u32,
}

/// One limit per name, which exists only while something is reserved or waiting under that name.
struct Shares {
    capacity: u32,
    semaphores: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Pool {
    pub fn new(bytes: usize, released: &Arc<Notify>) -> Self {
        let create_shares = |bytes| Shares { capacity: count_permits(bytes), semaphores: Mutex::default() };
        let capacity = count_permits(bytes);
        Self {
            total: Limit { semaphore: Arc::new(Semaphore::new(capacity as usize)), capacity },
            user_shares: create_shares(bytes / 4 * 3),
            client_shares: create_shares(bytes / 2),
            released: released.clone(),
        }
    }

    /// A size above a limit takes all of that limit, so an oversized message proceeds alone instead of never.
    pub async fn reserve(&self, bytes: usize, owner: Owner<'_>) -> Reservation {
        let mut permits = Vec::new();
        for Limit { semaphore, capacity } in self.get_limits(owner).into_iter().flatten() {
            // The semaphores are never closed, which is the only error.
            permits.extend(semaphore.acquire_many_owned(count_permits(bytes).min(capacity)).await.ok());
        }
        Reservation { _permits: permits, released: self.released.clone() }
    }

    /// Like [`Self::reserve`], without waiting.
    pub fn reserve_now(&self, bytes: usize, owner: Owner<'_>) -> Option<Reservation> {
        unconstrained(self.reserve(bytes, owner)).now_or_never()
    }

    /// Unlike [`Self::reserve_now`], refuses a size above a limit.
    pub fn try_reserve(&self, bytes: usize, owner: Owner<'_>) -> Option<Reservation> {
        let acquire = |limit: Limit| limit.semaphore.try_acquire_many_owned(count_permits(bytes)).ok();
        let permits = self.get_limits(owner).into_iter().flatten().map(acquire).collect::<Option<_>>()?;
        Some(Reservation { _permits: permits, released: self.released.clone() })
    }

    /// The narrowest comes first, so that a client over its share waits without blocking the queue of the others.
    fn get_limits(&self, owner: Owner<'_>) -> [Option<Limit>; 3] {
        [
            owner.client.map(|client| self.client_shares.get_limit(client)),
            owner.user.map(|user| self.user_shares.get_limit(user)),
            Some(self.total.clone()),
        ]
    }
}

impl Shares {
    fn get_limit(&self, name: &str) -> Limit {
        let mut semaphores = self.semaphores.lock();
        let semaphore = semaphores.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            if semaphores.len() == semaphores.capacity() {
                semaphores.retain(|_, semaphore| semaphore.strong_count() > 0);
            }
            let semaphore = Arc::new(Semaphore::new(self.capacity as usize));
            semaphores.insert(name.into(), Arc::downgrade(&semaphore));
            semaphore
        });
        Limit { semaphore, capacity: self.capacity }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.released.notify_one();
    }
}

fn count_permits(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(PERMIT_BYTES).clamp(1, Semaphore::MAX_PERMITS)).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {

    use super::*;

    const MIB: usize = 1 << 20;

    fn create_owner<'a>(user: &'a str, client: &'a str) -> Owner<'a> {
        Owner { user: Some(user), client: Some(client) }
    }

    #[test]
    fn a_client_gets_half_of_a_pool_and_a_user_three_quarters() {
        let pool = Pool::new(8 * MIB, &Arc::default());
        let mut reservations = Vec::new();
        let mut fill = |owner| {
            let count_before = reservations.len();
            reservations.extend(std::iter::from_fn(|| pool.try_reserve(MIB, owner)));
            reservations.len() - count_before
        };
        assert_eq!(fill(create_owner("ann", "first")), 4);
        assert_eq!(fill(create_owner("ann", "second")), 2);
        assert_eq!(fill(create_owner("bob", "third")), 2);
        assert_eq!(fill(create_owner("eve", "fourth")), 0);
    }

    #[test]
    fn an_oversized_reservation_waits_until_it_is_alone() {
        let pool = Pool::new(8 * MIB, &Arc::default());
        let small = pool.try_reserve(1, Owner::default());
        assert!(pool.reserve_now(100 * MIB, Owner::default()).is_none());

        drop(small);
        let oversized = pool.reserve_now(100 * MIB, Owner::default()).unwrap();
        assert!(pool.try_reserve(1, Owner::default()).is_none());

        drop(oversized);
        assert!(pool.try_reserve(8 * MIB + 1, Owner::default()).is_none());
        assert!(pool.try_reserve(8 * MIB, Owner::default()).is_some());
    }
}
