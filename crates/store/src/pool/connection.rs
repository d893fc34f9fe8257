//! A connection on loan. Every query passes through here, which gives it its deadline.

use std::{
    fmt,
    time::{Duration, Instant},
};

use futures_util::{
    FutureExt, StreamExt, TryFutureExt, TryStreamExt,
    future::{BoxFuture, ready},
    stream::{self, BoxStream},
};
use sqlx::{
    Any, AnyConnection, Either, Execute, Executor, SqlStr,
    any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo},
};
use tokio::{runtime::Handle, sync::OwnedSemaphorePermit};

use super::{Pool, within};
use crate::Topic;

type Steps<'e> = BoxStream<'e, sqlx::Result<Either<AnyQueryResult, AnyRow>>>;

/// It is used again only if all that was begun on it has ended well. Otherwise it is closed, which rolls that back.
pub struct Connection {
    /// Is taken only as this is dropped.
    loan: Option<(AnyConnection, OwnedSemaphorePermit)>,
    pub(super) pool: Pool,
    pub(super) patience: Option<Duration>,
    is_in_statement: bool,
    pub(super) is_in_transaction: bool,
    /// The versions that topics will have once the transaction is committed.
    pub announced: Vec<(Topic, i64)>,
}

impl Connection {
    pub(super) fn new(raw: AnyConnection, pool: Pool, place: OwnedSemaphorePermit) -> Self {
        let (loan, patience) = (Some((raw, place)), pool.0.settings.patience);
        Self { loan, pool, patience, is_in_statement: false, is_in_transaction: false, announced: Vec::new() }
    }

    pub fn is_postgres(&self) -> bool {
        self.pool.is_postgres()
    }

    /// Fails if the SQLite file is no longer the one at its path.
    pub async fn verify_file(&mut self) -> crate::Result<()> {
        let Some(guard) = self.pool.0.target.get_guard() else { return Ok(()) };
        guard.verify(true).await.map_err(crate::Error::FileChanged)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some((raw, place)) = self.loan.take() else { return };
        if !self.is_in_statement && !self.is_in_transaction && self.pool.get_file_change().is_none() {
            self.pool.0.idle.lock().push((raw, Instant::now()));
        } else if let Ok(runtime) = Handle::try_current() {
            let pool = self.pool.clone();
            runtime.spawn(async move {
                pool.0.target.disconnect(raw).await;
                drop(place);
            });
        }
    }
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(self, query: E) -> Steps<'e>
    where
        'c: 'e,
    {
        let Some((raw, _)) = &mut self.loan else { return stream::iter([Err(sqlx::Error::PoolClosed)]).boxed() };
        self.is_in_statement = true;
        with_deadlines(raw.fetch_many(query), self.patience, &mut self.is_in_statement)
    }

    fn fetch_optional<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(
        self,
        query: E,
    ) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'c: 'e,
    {
        first_row(self.fetch_many(query))
    }

    fn prepare_with<'e>(self, _: SqlStr, _: &'e [AnyTypeInfo]) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'c: 'e,
    {
        unprepared()
    }
}

impl<'c> Executor<'c> for &'c Pool {
    type Database = Any;

    /// Reads all rows before it gives the first. To have them as they come, acquire a connection.
    fn fetch_many<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(self, query: E) -> Steps<'e>
    where
        'c: 'e,
    {
        let all = async move {
            let mut connection = self.acquire().boxed().await?;
            let steps: Vec<_> = connection.fetch_many(query).try_collect().await?;
            Ok(stream::iter(steps).map(Ok))
        };
        all.try_flatten_stream().boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(
        self,
        query: E,
    ) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'c: 'e,
    {
        first_row(self.fetch_many(query))
    }

    fn prepare_with<'e>(self, _: SqlStr, _: &'e [AnyTypeInfo]) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'c: 'e,
    {
        unprepared()
    }
}

fn with_deadlines<'e>(steps: Steps<'e>, patience: Option<Duration>, is_under_way: &'e mut bool) -> Steps<'e> {
    let timed = stream::try_unfold((steps, is_under_way), move |(mut steps, is_under_way)| async move {
        let step = within(patience, steps.try_next()).await?;
        *is_under_way = step.is_some();
        Ok(step.map(|step| (step, (steps, is_under_way))))
    });
    timed.boxed()
}

/// Reads on to the end, since a statement may yet fail after its first row.
fn first_row(steps: Steps<'_>) -> BoxFuture<'_, sqlx::Result<Option<AnyRow>>> {
    steps.try_fold(None, |first: Option<AnyRow>, step| ready(Ok(first.or(step.right())))).boxed()
}

fn unprepared<'e>() -> BoxFuture<'e, sqlx::Result<AnyStatement>> {
    ready(Err(sqlx::Error::InvalidArgument("statements are prepared as they are run".into()))).boxed()
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connection")
    }
}

/// Leaves out the address, which may hold a password.
impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pool")
    }
}
