//! Checks a database's URL, and connects to it. No message quotes a part that could be the password.

use std::{collections::HashMap, fs::File, io, path::PathBuf, time::Duration};

use futures_util::{FutureExt, future::try_join};
use percent_encoding::percent_decode_str;
use sqlx::{ConnectOptions, any::AnyConnectOptions, postgres::PgConnectOptions};
use tokio::task::spawn_blocking;

use super::{
    authentication::Credentials,
    parameters::{Encryption, INTERPRETED, Parameters},
    tunnel::{Destination, Tunnel},
};
use crate::{Error, Result};

/// The driver would pass over any other, and a mistyped `sslmode` would then mean no check of the server.
#[rustfmt::skip]
const PARAMETERS: [&str; 14] = [
    "sslmode", "sslrootcert", "sslcert", "sslkey", "channel_binding", "connect_timeout",
    "host", "hostaddr", "port", "dbname", "user", "password", "application_name", "options",
];
const FILES: [&str; 3] = ["sslrootcert", "sslcert", "sslkey"];
/// The driver either lacks these, or gets its own value.
const HIDDEN_FROM_DRIVER: [&str; 4] = ["sslmode", "sslrootcert", "channel_binding", "connect_timeout"];

pub struct Address {
    pub connect_timeout: Duration,
    driver_options: AnyConnectOptions,
    /// Present if TLS is required.
    destination: Option<Destination>,
}

impl Address {
    /// It blocks, since it checks the certificate files.
    pub fn parse(text: &str) -> Result<Self> {
        let mut driver_options = parse_url(text)?;
        let url = &mut driver_options.database_url;
        let pairs: Vec<_> = url.query_pairs().into_owned().collect();
        let from_environment =
            INTERPRETED.iter().filter_map(|(name, variable)| Some(((*name).into(), std::env::var(variable).ok()?)));
        let mut values: HashMap<_, _> = from_environment.chain(pairs.iter().cloned()).collect();
        values.retain(|_, value| !value.is_empty());
        let parameters = Parameters(values);
        check_files(&parameters)?;

        url.query_pairs_mut()
            .clear()
            .extend_pairs(pairs.iter().filter(|(name, _)| !HIDDEN_FROM_DRIVER.contains(&&**name)));
        let resolved = PgConnectOptions::from_url(url)?;
        let is_socket = resolved.get_socket().is_some() || resolved.get_host().starts_with('/');
        let host = resolved.get_host().trim_matches(['[', ']']);
        let encryption = parameters.get_encryption((!is_socket).then_some(host), find_default_root_file())?;
        let driver_mode = if matches!(encryption, Encryption::Opportunistic) { "prefer" } else { "disable" };
        url.query_pairs_mut().append_pair("sslmode", driver_mode);
        let destination = match encryption {
            Encryption::Required(tls) => {
                let tcp_host = parameters.get("hostaddr").unwrap_or(host).into();
                Some(Destination { host: host.into(), tcp_host, port: resolved.get_port(), tls })
            }
            _ => None,
        };
        Ok(Self { connect_timeout: parameters.get_connect_timeout()?, driver_options, destination })
    }

    /// `connect_driver` opens the driver's connection with the options that it is given.
    pub async fn connect<T, F>(&self, connect_driver: impl FnOnce(AnyConnectOptions) -> F) -> sqlx::Result<T>
    where
        T: Send + 'static,
        F: Future<Output = sqlx::Result<T>> + Send + 'static,
    {
        let mut options = self.driver_options.clone();
        let Some(destination) = &self.destination else { return start_off_thread(connect_driver(options)).await };
        let own_options = options.clone();
        let credentials = spawn_blocking(move || read_credentials(&own_options)).await.map_err(io::Error::from)??;
        let tunnel = Tunnel::open(destination).await?;
        options.database_url.query_pairs_mut().extend_pairs(tunnel.get_driver_parameters()?);
        let ((), connection) = try_join(tunnel.start(&credentials), start_off_thread(connect_driver(options))).await?;
        Ok(connection)
    }
}

/// The driver parses the URL in its first poll, which reads `.pgpass` and the user database, and looks for a socket.
async fn start_off_thread<T: Send + 'static>(
    connecting: impl Future<Output = sqlx::Result<T>> + Send + 'static,
) -> sqlx::Result<T> {
    let mut connecting = Box::pin(connecting);
    let first_poll = spawn_blocking(move || (connecting.as_mut().now_or_never(), connecting));
    match first_poll.await.map_err(io::Error::from)? {
        (Some(result), _) => result,
        (None, connecting) => connecting.await,
    }
}

/// From the URL, the environment or `.pgpass`, as the driver finds them.
fn read_credentials(options: &AnyConnectOptions) -> sqlx::Result<Credentials> {
    let resolved = PgConnectOptions::from_url(&options.database_url)?;
    let user = resolved.get_username().to_owned();
    // The password has no getter, and `to_url_lossy` panics on a user or host that is not valid in a URL.
    let url = resolved.username("user").host("host").to_url_lossy();
    Ok(Credentials { user, password: percent_decode_str(url.password().unwrap_or_default()).collect() })
}

fn find_default_root_file() -> Option<PathBuf> {
    let directory = match cfg!(windows) {
        true => PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql"),
        false => std::env::home_dir()?.join(".postgresql"),
    };
    Some(directory.join("root.crt")).filter(|file| file.exists())
}

/// The driver's own error would name no file.
fn check_files(parameters: &Parameters) -> Result<()> {
    for name in FILES {
        let Some(file) = parameters.get(name).filter(|file| (name, *file) != ("sslrootcert", "system")) else {
            continue;
        };
        if file.trim_start().starts_with("-----BEGIN") {
            return Err(Error::Refused(format!("its `{name}` must be the path of a file, not PEM text")));
        }
        File::open(file).map_err(|error| Error::Refused(format!("its `{name}` {file:?} cannot be read: {error}")))?;
    }
    Ok(())
}

fn parse_url(text: &str) -> Result<AnyConnectOptions> {
    let refused = |cause: &str| {
        Error::Refused(format!(
            "its URL {cause}\nhint: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in the \
             password as %40 %2F %3F %23 %25"
        ))
    };
    let address = text.trim_start_matches('\u{feff}').trim().parse::<AnyConnectOptions>();
    let mut address = address.map_err(|error| {
        refused(&format!("cannot be read ({})", std::error::Error::source(&error).unwrap_or(&error)))
    })?;
    let url = &mut address.database_url;
    if !matches!(url.scheme(), "postgres" | "postgresql") || !url.has_authority() {
        return Err(refused("does not begin with postgres://"));
    }
    if url.fragment().is_some() || url.path().contains('@') || url.query().is_some_and(|query| query.contains('@')) {
        return Err(refused("has a # or a misplaced @"));
    }
    if let Some(place) = url.query_pairs().position(|(name, _)| !PARAMETERS.contains(&&*name)) {
        let known = PARAMETERS.join(", ");
        return Err(Error::Refused(format!("parameter {} of its URL is not one of {known}", place + 1)));
    }
    if url.query_pairs().all(|(name, _)| name != "application_name") {
        url.query_pairs_mut().append_pair("application_name", "toolbay");
    }
    Ok(address)
}
