//! Reads the body of a POST, within the limits on its size, on how long it may stall, and on buffer space.

use std::{
    future::poll_fn,
    io, mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::Poll,
    time::Duration,
};

use bytes::{Bytes, BytesMut};
use futures_util::FutureExt;
use http::{StatusCode, header, request::Parts};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use tokio::time::error::Elapsed;
use toolbay_wire::{Fault, Invalid, Packet, Received};

use super::{HttpServer, STALL_TIME, response::Refusal, sse};
use crate::{
    Caller,
    budget::{
        ChunkSource, Owner, Reservation, SMALL_REQUEST_BYTES, Sender, SpillFile, UNRESERVED_REQUEST_BYTES,
        UNRESERVED_STREAM_BYTES,
    },
    deadline::timeout,
    downstream::{running::Upload, session::Session},
    headers,
};

/// How long the rest of an oversized body is read and thrown away.
const DISCARD_TIME: Duration = Duration::from_secs(5);
/// How long a request waits for buffer space, unread. `reqwest` drops a connection that accepts no data for 30 s.
const ADMISSION_TIMEOUT: Duration = Duration::from_secs(20);
/// How much of each end of a body stays in memory, to find the id of a request that is refused.
const ENVELOPE_BYTES: usize = 1024;

pub struct Posted {
    pub body: Bytes,
    reservation: Option<Reservation>,
    upload: Option<Upload>,
}

/// The source of a body that needs buffer space.
struct Uploader<'a> {
    server: &'a HttpServer,
    caller: &'a Caller,
    session: Option<Arc<Session>>,
    /// The session, or the key where there is none.
    client: String,
}

impl Posted {
    /// The reservation then lasts until the last large value is dropped. The [`Upload`] must outlive the packet.
    pub fn parse(self) -> (Packet<Received>, Option<Upload>) {
        let mut packet = Packet::parse(&self.body);
        if let Some(reservation) = self.reservation {
            packet.attach_guard(Arc::new(reservation));
        }
        (packet, self.upload)
    }
}

impl HttpServer {
    /// Sets `has_grown` if the body was large.
    pub(super) async fn read_posted(
        &self,
        caller: &Caller,
        head: &Parts,
        mut body: Incoming,
        has_grown: &AtomicBool,
    ) -> Result<Posted, Refusal> {
        // A web page can send other types to any address without asking first.
        if !headers::text(&head.headers, &header::CONTENT_TYPE)
            .is_some_and(|value| headers::is_media_type(value, "application/json"))
        {
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send `Content-Type: application/json`"));
        }
        let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        match declared {
            Some(size) if size > self.gateway.limits().max_request_bytes() => Err(self.refuse_oversized(body)),
            Some(size) if size <= UNRESERVED_REQUEST_BYTES => {
                Ok(Posted { body: read_exactly(&mut body, size).await?, reservation: None, upload: None })
            }
            _ => {
                let posted = Box::pin(self.read_large(caller, head, body, declared)).await;
                let is_small = posted.as_ref().is_ok_and(|posted| posted.body.len() <= SMALL_REQUEST_BYTES);
                has_grown.store(!is_small, Ordering::Relaxed);
                posted
            }
        }
    }

    async fn read_large(
        &self,
        caller: &Caller,
        head: &Parts,
        body: Incoming,
        declared: Option<usize>,
    ) -> Result<Posted, Refusal> {
        let session_id =
            headers::text(&head.headers, &headers::SESSION_ID).or_else(|| sse::session_id(head.uri.query()));
        let session = session_id.and_then(|id| self.sessions.get(id, caller).ok());
        let client = format!("{} {}", caller.key_id, session_id.filter(|_| session.is_some()).unwrap_or_default());
        let upload = session.as_deref().map(Session::begin_upload);
        let uploader = Uploader { server: self, caller, session, client };
        let (body, reservation) = match declared {
            Some(size) => uploader.admit_and_read(body, size).await?,
            None => uploader.read_and_admit(body).await?,
        };
        Ok(Posted { body, reservation, upload })
    }

    fn refuse_oversized(&self, mut body: Incoming) -> Refusal {
        // Closing on unread bytes would reset the connection, and the client would never see the refusal.
        tokio::spawn(timeout(DISCARD_TIME, async move { while let Some(Ok(_)) = body.frame().await {} }));
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, self.gateway.limits().describe_oversized_request())
    }
}

impl Uploader<'_> {
    async fn admit_and_read(&self, mut body: Incoming, size: usize) -> Result<(Bytes, Option<Reservation>), Refusal> {
        let fault = match self.admit(size).await {
            Ok(reservation) => return Ok((read_exactly(&mut body, size).await?, Some(reservation))),
            Err(fault) => fault,
        };
        // Many clients read no response before they have sent the whole body. Its two ends hold the request's id.
        let start = body.read_chunk(0).await?.unwrap_or_default();
        let mut last_chunks = [Bytes::new(), start.clone()];
        while let Some(chunk) = body.read_chunk(0).await? {
            last_chunks = [mem::take(&mut last_chunks[1]), chunk];
        }
        Err(self.refuse_unsent(&start, &last_chunks.concat().into(), fault))
    }

    /// A body of unknown length is admitted once it is complete. Until then, all but its last bytes are in a spill file.
    async fn read_and_admit(&self, mut body: Incoming) -> Result<(Bytes, Option<Reservation>), Refusal> {
        let budget = &self.server.gateway.context.budget;
        let max_size = self.server.gateway.limits().max_request_bytes();
        let mut file: Option<SpillFile> = None;
        let mut start = None;
        let mut end = BytesMut::new();
        let mut size = 0;
        let mut spill_error = None;
        while let Some(chunk) = body.read_chunk(0).await? {
            size += chunk.len();
            if size > max_size {
                return Err(self.server.refuse_oversized(body));
            }
            end.extend_from_slice(&chunk);
            if end.len() > UNRESERVED_STREAM_BYTES {
                let spilled = end.split_to(end.len() - ENVELOPE_BYTES).freeze();
                start.get_or_insert_with(|| Bytes::copy_from_slice(&spilled[..ENVELOPE_BYTES]));
                if spill_error.is_none() {
                    spill_error = budget.spill_upload(&mut file, spilled, &self.caller.user).await.err();
                }
            }
        }
        // A copy frees the buffer, which the request may now wait with.
        let end = Bytes::copy_from_slice(&mem::take(&mut end));
        if size <= UNRESERVED_REQUEST_BYTES {
            return Ok((end, None));
        }
        let admitted = match spill_error {
            None => self.admit(size).await,
            Some(error) => Err(Fault::internal(format!(
                "the request was not sent: a body without Content-Length is buffered in a spill file \
                 (limits.bufferBytes, limits.spillBytes), which failed: {error}"
            ))),
        };
        let reservation = admitted.map_err(|fault| self.refuse_unsent(start.as_ref().unwrap_or(&end), &end, fault))?;
        let mut whole = BytesMut::with_capacity(size);
        while let Some(file) = &mut file
            && let Some(chunk) = file.read_chunk().await?
        {
            whole.extend_from_slice(&chunk);
        }
        whole.extend_from_slice(&end);
        Ok((whole.freeze(), Some(reservation)))
    }

    async fn admit(&self, size: usize) -> Result<Reservation, Fault> {
        let owner = Owner { user: Some(&self.caller.user), client: Some(&self.client) };
        let has_open_question = self.session.as_ref().is_some_and(|session| session.backchannel.has_open_question());
        self.server
            .gateway
            .context
            .budget
            .admit_request(size, Sender { owner, has_open_question }, ADMISSION_TIMEOUT)
            .await
    }

    fn refuse_unsent(&self, start: &Bytes, end: &Bytes, fault: Fault) -> Refusal {
        let invalid = Invalid::salvage(start, end, fault);
        if let Some(session) = &self.session {
            session.backchannel.answered_badly(&invalid);
        }
        let id = invalid.id_to_answer();
        Refusal::over_limit(invalid.fault).answering(&id)
    }
}

/// A body that comes in one chunk is not copied.
async fn read_exactly(body: &mut Incoming, size: usize) -> io::Result<Bytes> {
    let mut whole = BytesMut::new();
    while let Some(chunk) = body.read_chunk(0).await? {
        if chunk.len() == size && body.is_end_stream() {
            return Ok(chunk);
        }
        whole.reserve(size.saturating_sub(whole.len()));
        whole.extend_from_slice(&chunk);
    }
    Ok(whole.freeze())
}

impl ChunkSource for Incoming {
    async fn read_chunk(&mut self, _size_hint: usize) -> io::Result<Option<Bytes>> {
        let frame = unless_stalled(self.frame()).await?.transpose().map_err(io::Error::other)?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }
}

/// For an error in reading a body.
impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut => Self::new(StatusCode::REQUEST_TIMEOUT, "the body stopped coming"),
            _ => Self::new(StatusCode::BAD_REQUEST, format!("a broken body: {error}")),
        }
    }
}

/// hyper hands over a body that came with its head only at the second poll, for which a timer would be set in vain.
async fn unless_stalled<T>(mut next: impl Future<Output = T> + Unpin) -> Result<T, Elapsed> {
    let mut is_first = true;
    let without_timer = poll_fn(|context| match next.poll_unpin(context) {
        Poll::Pending if mem::take(&mut is_first) => {
            context.waker().wake_by_ref();
            Poll::Pending
        }
        outcome => Poll::Ready(outcome),
    });
    match without_timer.await {
        Poll::Ready(value) => Ok(value),
        Poll::Pending => timeout(STALL_TIME, next).await,
    }
}
