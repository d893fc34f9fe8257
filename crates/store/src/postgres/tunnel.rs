//! Carries one of the driver's connections over toolbay's own TLS. sqlx accepts no socket or TLS configuration, trusts
//! the system's roots in addition to `sslrootcert`, and has no channel binding.
//!
//! The driver connects to a loopback port and proves itself with a single-use token. The tunnel authenticates to the
//! server, and then copies bytes.

use std::{io, net::Ipv4Addr, sync::Arc};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy, split},
    net::{TcpListener, TcpStream},
    task::spawn_blocking,
};
use tokio_rustls::{TlsConnector, client::TlsStream, rustls::pki_types::ServerName};

use super::{
    authentication::{AuthenticationError, ChannelBinding, Credentials, authenticate, read_frame},
    tls::{TlsSettings, compute_certificate_hash},
};
use crate::random_hex;

/// The length 8, and the request code 80877103.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
const AUTHENTICATION_OK: &[u8] = b"R\0\0\0\x08\0\0\0\0";
const AUTHENTICATION_CLEARTEXT_PASSWORD: &[u8] = b"R\0\0\0\x08\0\0\0\x03";
const INVALID_HOST: &str = "TLS is required, and needs a `host` that is a valid DNS name or IP address";
const NO_TLS: &str = "the server does not offer TLS, which is required\n\
                      hint: turn on TLS in PostgreSQL, or on a trusted network use `sslmode=disable` in the URL";

pub struct Destination {
    /// The name that the certificate must have.
    pub host: String,
    /// `hostaddr`, or else `host`.
    pub tcp_host: String,
    pub port: u16,
    pub tls: TlsSettings,
}

pub struct Tunnel {
    server: TlsStream<TcpStream>,
    channel_binding: ChannelBinding,
    listener: TcpListener,
    token: String,
}

impl Tunnel {
    /// Completes the TLS handshake with the server. It reads the certificate files each time, so they can be renewed.
    pub async fn open(destination: &Destination) -> sqlx::Result<Self> {
        let settings = destination.tls.clone();
        let config = spawn_blocking(move || settings.build_config()).await.map_err(io::Error::from)??;
        let server_name = ServerName::try_from(destination.host.clone());
        let server_name = server_name.map_err(|_| sqlx::Error::Tls(INVALID_HOST.into()))?;
        let mut stream = TcpStream::connect((&*destination.tcp_host, destination.port)).await?;
        stream.set_nodelay(true)?;
        stream.write_all(&SSL_REQUEST).await?;
        if stream.read_u8().await? != b'S' {
            return Err(sqlx::Error::Tls(NO_TLS.into()));
        }
        let handshake = TlsConnector::from(Arc::new(config)).connect(server_name, stream).await;
        let server = handshake.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => sqlx::Error::Tls(destination.tls.describe_failure(&error).into()),
            _ => error.into(),
        })?;
        Ok(Self {
            server,
            channel_binding: destination.tls.channel_binding,
            listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
            token: random_hex::<32>().map_err(io::Error::other)?,
        })
    }

    /// Returns the URL parameters that direct the driver to this tunnel.
    pub fn get_driver_parameters(&self) -> io::Result<[(&'static str, String); 3]> {
        let address = self.listener.local_addr()?;
        let [ip, port] = [address.ip().to_string(), address.port().to_string()];
        Ok([("hostaddr", ip), ("port", port), ("password", self.token.clone())])
    }

    /// Returns once the driver has the result of the authentication. The copying ends when either side closes.
    pub async fn start(mut self, credentials: &Credentials) -> sqlx::Result<()> {
        let (mut driver, startup_message) = self.accept_driver().await?;
        self.server.write_all(&startup_message).await?;
        self.server.flush().await?;
        let certificate = self.server.get_ref().1.peer_certificates().and_then(<[_]>::first);
        let certificate_hash = certificate.and_then(|certificate| compute_certificate_hash(certificate));
        match authenticate(&mut self.server, credentials, self.channel_binding, certificate_hash).await {
            Ok(()) => driver.write_all(AUTHENTICATION_OK).await?,
            // The driver turns it into a typed error.
            Err(AuthenticationError::ErrorResponse(message)) => return Ok(driver.write_all(&message).await?),
            Err(AuthenticationError::Io(error)) => return Err(error.into()),
            Err(error) => return Err(sqlx::Error::Tls(error.into())),
        }
        let ((mut from_server, mut to_server), (mut from_driver, mut to_driver)) =
            (split(self.server), driver.into_split());
        tokio::spawn(async move {
            tokio::select! {
                _ = copy(&mut from_server, &mut to_driver) => {}
                _ = copy(&mut from_driver, &mut to_server) => {}
            }
        });
        Ok(())
    }

    /// Returns the driver's connection and its StartupMessage. Any local process can connect to the port.
    async fn accept_driver(&self) -> io::Result<(TcpStream, Vec<u8>)> {
        let (mut driver, _) = self.listener.accept().await?;
        driver.set_nodelay(true)?;
        let startup_message = read_frame(&mut driver).await?;
        driver.write_all(AUTHENTICATION_CLEARTEXT_PASSWORD).await?;
        let (_tag, password_frame) = (driver.read_u8().await?, read_frame(&mut driver).await?);
        match password_frame.get(4..).and_then(|body| body.strip_suffix(b"\0")) == Some(self.token.as_bytes()) {
            true => Ok((driver, startup_message)),
            false => Err(io::Error::other("another local process connected to the port of the TLS tunnel")),
        }
    }
}
