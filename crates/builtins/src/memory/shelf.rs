//! The two places in which variables can be kept, behind the same few operations.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use tokio::{
    runtime::Handle,
    time::{Instant, sleep},
};
use toolbay_store::{Error, Store};

use super::file::JsonFile;
use crate::blocking::blocking;

const RESTART_TIME: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub enum Shelf {
    Database(Store),
    File(JsonFile),
}

impl Shelf {
    pub async fn save(&self, user: &str, key: &str, value: String) -> Result<(), String> {
        match self {
            Self::Database(store) => through_a_restart(|| store.save_variable(user, key, &value)).await,
            Self::File(file) => file.set(key.into(), Some(value)).await.map(drop),
        }
    }

    /// Says whether there was such a key.
    pub async fn delete(&self, user: &str, key: &str) -> Result<bool, String> {
        match self {
            Self::Database(store) => {
                // A second try would not know whether there had been such a key.
                through_a_restart(|| store.is_reachable()).await?;
                store.delete_variable(user, key).await.map_err(failed)
            }
            Self::File(file) => file.set(key.into(), None).await,
        }
    }

    /// One value, or none, for each key.
    pub async fn get(&self, user: &str, keys: &[impl AsRef<str>]) -> Result<Vec<Option<String>>, String> {
        match self {
            Self::Database(store) => {
                let keys: Vec<_> = keys.iter().map(AsRef::as_ref).collect();
                through_a_restart(|| try_join_all(keys.iter().map(|key| store.variable(user, key)))).await
            }
            Self::File(file) => file.get(keys.iter().map(|key| key.as_ref().into()).collect()).await,
        }
    }

    /// As [`Store::scan_variables`], but `visit` runs on a blocking thread, since it may see every value of the user.
    /// Returns `state` as `visit` left it.
    pub async fn scan<State: Send + 'static>(
        self: &Arc<Self>,
        user: &str,
        first: &str,
        clues: Vec<String>,
        mut state: State,
        mut visit: impl FnMut(&mut State, String, String) -> ControlFlow<()> + Send + 'static,
    ) -> Result<State, String> {
        let (shelf, user, first) = (self.clone(), user.to_owned(), first.to_owned());
        let runtime = Handle::current();
        blocking(move |abandoned| {
            let mut visit = |key, value| visit(&mut state, key, value);
            let scanning = async {
                match &*shelf {
                    Self::Database(store) => {
                        through_a_restart(|| store.is_reachable()).await?;
                        store.scan_variables(&user, &first, &clues, visit).await.map_err(failed)
                    }
                    Self::File(file) => {
                        let _visited =
                            file.from(first).await?.into_iter().try_for_each(|(key, value)| visit(key, value));
                        Ok(())
                    }
                }
            };
            runtime.block_on(abandoned.run_until_cancelled(scanning)).ok_or("The call was cancelled.")??;
            Ok(state)
        })
        .await
    }
}

/// For work that may be done twice. If a try may have been saved, the error says so, whatever became of later ones.
async fn through_a_restart<T, Work>(work: impl Fn() -> Work) -> Result<T, String>
where
    Work: Future<Output = Result<T, Error>>,
{
    let (deadline, mut doubt) = (Instant::now() + RESTART_TIME, None);
    loop {
        match work().await {
            Ok(value) => return Ok(value),
            Err(error) if !error.is_outage() || Instant::now() > deadline => {
                return Err(failed(doubt.unwrap_or(error)));
            }
            Err(error @ Error::UnknownOutcome(_)) => doubt = Some(error),
            Err(_) => {}
        }
        sleep(RETRY_PAUSE).await;
    }
}

fn failed(error: Error) -> String {
    format!("The memory's database failed: {error}")
}
