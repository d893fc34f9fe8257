//! The client's side of PostgreSQL's password authentication, with SCRAM channel binding.

use std::io;

use bytes::BytesMut;
use postgres_protocol::{
    authentication::{
        md5_hash,
        sasl::{self, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256},
    },
    message::frontend,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    task::spawn_blocking,
};

const MAX_FRAME_BYTES: usize = 64 << 10;
// The codes of the Authentication messages.
const OK: u32 = 0;
const CLEARTEXT_PASSWORD: u32 = 3;
const MD5_PASSWORD: u32 = 5;
const SASL: u32 = 10;
const SASL_CONTINUE: u32 = 11;
const SASL_FINAL: u32 = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum ChannelBinding {
    Disable,
    Prefer,
    Require,
}

pub struct Credentials {
    pub user: String,
    pub password: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum AuthenticationError {
    /// The whole message.
    #[error("the server rejected the connection")]
    ErrorResponse(Vec<u8>),
    #[error(
        "`channel_binding=require`, but the server does not authenticate with SCRAM-SHA-256-PLUS\n\
         hint: use the method scram-sha-256 in pg_hba.conf, and a certificate signed with RSA or ECDSA"
    )]
    NoChannelBinding,
    #[error("the server asks for an unsupported authentication method (code {0})")]
    UnsupportedMethod(u32),
    #[error("the server sent an unexpected message during authentication")]
    UnexpectedMessage,
    #[error("SCRAM authentication failed: {0}")]
    Scram(io::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, AuthenticationError>;

/// Returns after AuthenticationOk. With `ChannelBinding::Require`, nothing derived from the password is sent unbound.
pub async fn authenticate(
    server: &mut (impl AsyncRead + AsyncWrite + Unpin),
    Credentials { user, password }: &Credentials,
    channel_binding: ChannelBinding,
    certificate_hash: Option<Vec<u8>>,
) -> Result<()> {
    let (code, data) = read_request(server).await?;
    let offers_binding =
        code == SASL && data.split(|byte| *byte == 0).any(|name| name == SCRAM_SHA_256_PLUS.as_bytes());
    let (mechanism, binding) = match certificate_hash.filter(|_| channel_binding != ChannelBinding::Disable) {
        Some(hash) if offers_binding => (SCRAM_SHA_256_PLUS, sasl::ChannelBinding::tls_server_end_point(hash)),
        _ if channel_binding == ChannelBinding::Require => return Err(AuthenticationError::NoChannelBinding),
        Some(_) => (SCRAM_SHA_256, sasl::ChannelBinding::unrequested()),
        None => (SCRAM_SHA_256, sasl::ChannelBinding::unsupported()),
    };
    match code {
        OK => return Ok(()),
        CLEARTEXT_PASSWORD => send_message(server, |buffer| frontend::password_message(password, buffer)).await?,
        MD5_PASSWORD => {
            let salt = data.try_into().map_err(|_| AuthenticationError::UnexpectedMessage)?;
            let hash = md5_hash(user.as_bytes(), password, salt);
            send_message(server, |buffer| frontend::password_message(hash.as_bytes(), buffer)).await?;
        }
        SASL => run_scram(server, mechanism, ScramSha256::new(password, binding)).await?,
        code => return Err(AuthenticationError::UnsupportedMethod(code)),
    }
    expect_request(server, OK).await.map(drop)
}

async fn run_scram(
    server: &mut (impl AsyncRead + AsyncWrite + Unpin),
    mechanism: &str,
    mut scram: ScramSha256,
) -> Result<()> {
    send_message(server, |buffer| frontend::sasl_initial_response(mechanism, scram.message(), buffer)).await?;
    let challenge = expect_request(server, SASL_CONTINUE).await?;
    // The key derivation takes thousands of iterations.
    let deriving = spawn_blocking(move || scram.update(&challenge).map(|()| scram));
    let mut scram = deriving.await.map_err(io::Error::from)?.map_err(AuthenticationError::Scram)?;
    send_message(server, |buffer| frontend::sasl_response(scram.message(), buffer)).await?;
    scram.finish(&expect_request(server, SASL_FINAL).await?).map_err(AuthenticationError::Scram)
}

async fn send_message(
    server: &mut (impl AsyncWrite + Unpin),
    encode: impl FnOnce(&mut BytesMut) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = BytesMut::new();
    encode(&mut buffer)?;
    server.write_all(&buffer).await?;
    server.flush().await
}

async fn expect_request(server: &mut (impl AsyncRead + Unpin), expected_code: u32) -> Result<Vec<u8>> {
    let (code, data) = read_request(server).await?;
    if code == expected_code { Ok(data) } else { Err(AuthenticationError::UnexpectedMessage) }
}

/// Returns the code and the data of the next Authentication message.
async fn read_request(server: &mut (impl AsyncRead + Unpin)) -> Result<(u32, Vec<u8>)> {
    loop {
        let (tag, frame) = (server.read_u8().await?, read_frame(server).await?);
        match (tag, frame.get(4..).and_then(<[u8]>::split_first_chunk)) {
            (b'R', Some((code, data))) => return Ok((u32::from_be_bytes(*code), data.into())),
            (b'E', _) => return Err(AuthenticationError::ErrorResponse([&[tag], &frame[..]].concat())),
            // A NoticeResponse can come at any time.
            (b'N', _) => {}
            _ => return Err(AuthenticationError::UnexpectedMessage),
        }
    }
}

/// Reads a message without its tag. The result includes the four bytes of the length.
pub async fn read_frame(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?;
    if !(4..=MAX_FRAME_BYTES).contains(&(length as usize)) {
        return Err(io::Error::other(format!("invalid message length {length} during authentication")));
    }
    let mut frame = length.to_be_bytes().to_vec();
    frame.resize(length as usize, 0);
    stream.read_exact(&mut frame[4..]).await?;
    Ok(frame)
}
