//! What can go wrong, and whether it is an outage, which passes.

use std::{io, path::PathBuf, time::Duration};

use sqlx::{postgres::PgDatabaseError, sqlite::SqliteError};

use crate::FileChange;

/// PostgreSQL's codes for a broken connection, and for a server that stops, has crashed or is starting.
const OUTAGE_CODES: [&str; 2] = ["08", "57P"];
const TOO_MANY_CONNECTIONS: &str = "53300";
/// `SQLITE_FULL`, and `SQLITE_IOERR_SHMSIZE`: on a full disk, opening a database fails with that "disk I/O error".
const DISK_FULL_CODES: [&str; 2] = ["13", "4874"];
/// `SQLITE_CORRUPT` and `SQLITE_NOTADB`. An extended result code has its primary code in the low byte.
const CORRUPTION_CODES: [u8; 2] = [11, 26];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it was written by a newer toolbay (format {found}; this one reads up to {known}): upgrade toolbay")]
    TooNew { found: i64, known: i64 },
    #[error("key {0} has a damaged list of profiles")]
    DamagedKey(String),
    #[error("the key in {place} cannot be used: {cause}")]
    SealingKey { place: String, cause: String },
    #[error("the system gave no random bytes: {0}")]
    Random(getrandom::Error),
    #[error("the database cannot be reached: {0}")]
    Unreachable(String),
    #[error("it is unknown whether the change was saved, since the database was lost before it said: {0}")]
    UnknownOutcome(String),
    #[error("the disk is full, or lets no file grow")]
    DiskFull,
    #[error(transparent)]
    FileChanged(FileChange),
    #[error("the database is damaged: {0}\nhint: stop toolbay, and run `toolbay db repair`")]
    Corrupt(String),
    #[error(
        "`toolbay db move` has moved this home to PostgreSQL, and TOOLBAY_DATABASE_URL is not set\n\
         hint: set TOOLBAY_DATABASE_URL and TOOLBAY_SECRET_KEY, also in each client that starts toolbay. To use the \
         local files as they were before the move, revoked keys included, delete {}",
        marker_file.display()
    )]
    MovedToPostgres { marker_file: PathBuf },
    #[error("it has been moved into this database already")]
    AlreadyMoved,
    /// Something for a person to mend.
    #[error("{0}")]
    Refused(String),
    #[error("{}", describe(.0))]
    Database(sqlx::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

// Not `#[from]`: the library's message already holds its cause, which a chain of sources would say twice.
impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let is_stopping = |error: &PgDatabaseError| OUTAGE_CODES.iter().any(|start| error.code().starts_with(start));
        if let sqlx::Error::Configuration(cause) = &error
            && let Some(change) = cause.downcast_ref()
        {
            Self::FileChanged(*change)
        } else if let Some(message) = get_corruption_message(&error) {
            Self::Corrupt(message.into())
        } else if matches!(error, sqlx::Error::Io(_)) || of_postgres(&error).is_some_and(is_stopping) {
            Self::Unreachable(describe(&error))
        } else if error
            .as_database_error()
            .and_then(|error| error.code())
            .is_some_and(|code| DISK_FULL_CODES.contains(&&*code))
        {
            Self::DiskFull
        } else {
            Self::Database(error)
        }
    }
}

impl Error {
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::UnknownOutcome(_))
    }

    /// For a statement that commits, once it has been sent.
    pub(crate) fn of_commit(error: sqlx::Error) -> Self {
        match error.into() {
            Self::Unreachable(cause) => Self::UnknownOutcome(cause),
            other => other,
        }
    }

    /// What PostgreSQL has said, if it is that.
    pub(crate) fn answer(&self) -> Option<&PgDatabaseError> {
        if let Self::Database(error) = self { of_postgres(error) } else { None }
    }
}

pub fn silent_for(time: Duration) -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {} s", time.as_secs())).into()
}

pub fn is_overcrowded(error: &sqlx::Error) -> bool {
    of_postgres(error).is_some_and(|error| error.code() == TOO_MANY_CONNECTIONS)
}

fn get_corruption_message(error: &sqlx::Error) -> Option<&str> {
    let error = error.as_database_error().filter(|error| error.try_downcast_ref::<SqliteError>().is_some())?;
    let [primary_code, ..] = error.code()?.parse::<u32>().ok()?.to_le_bytes();
    CORRUPTION_CODES.contains(&primary_code).then(|| error.message())
}

fn of_postgres(error: &sqlx::Error) -> Option<&PgDatabaseError> {
    error.as_database_error()?.try_downcast_ref()
}

fn describe(error: &sqlx::Error) -> String {
    match (error, of_postgres(error)) {
        (_, Some(answer)) => answer.message().into(),
        (sqlx::Error::Io(error), _) if error.kind() == io::ErrorKind::UnexpectedEof => "the connection ended".into(),
        (sqlx::Error::Io(error), _) => error.to_string(),
        (sqlx::Error::Tls(cause), _) => cause.to_string(),
        _ => error.to_string(),
    }
}
