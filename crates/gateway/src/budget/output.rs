//! Keeps a message until its client has read it: in memory if there is buffer space, otherwise in a spill file.

use std::{
    collections::HashMap,
    fmt::Display,
    io,
    sync::{Arc, Weak},
};

use futures_util::{Stream, stream::try_unfold};
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use toolbay_wire::{Fault, Frame, Framing, Message, Packet};

use super::{
    Budget, Owner, Reservation, UNRESERVED_STREAM_BYTES,
    spill::{MIN_FILE_BYTES, SpillFile},
};
use crate::Caller;

/// The budget as one user's output draws on it.
#[derive(Clone)]
pub struct Account {
    pub budget: Arc<Budget>,
    pub caller: Arc<Caller>,
}

/// Whole messages for one client.
pub enum Output {
    Memory(Frame),
    Spilling(Box<PendingSpill>),
    File(SpillFile),
}

pub struct PendingSpill {
    length: usize,
    write: JoinHandle<io::Result<SpillFile>>,
    /// Replaces the messages if the write fails.
    fallback: Frame,
}

/// The reservations of payloads by address and length: a cached list that goes to many clients exists only once.
#[derive(Default)]
pub struct SharedPayloads(Mutex<HashMap<(usize, usize), Weak<Reservation>>>);

impl Account {
    /// Returns `None` if there is no space for a message that is not a response. A response always yields output.
    pub fn store(&self, packet: &Packet, framing: Framing) -> Option<Output> {
        let mut frame = packet.to_frame(framing);
        if let Some(reservation) = self.reserve_frame(&frame) {
            frame.attach_guard(reservation);
            return Some(Output::Memory(frame));
        }
        let length = frame.len();
        let build_error = |cause: &str| discard_results(packet, cause).map(|errors| errors.to_frame(framing));
        if length <= UNRESERVED_STREAM_BYTES {
            let is_response = !matches!(packet, Packet::One(Message::Notification(_) | Message::Request(_)));
            return is_response.then_some(Output::Memory(frame));
        }
        let spill_files = &self.budget.get_pools().spill_files;
        let Some(reservation) = spill_files.try_reserve(length.max(MIN_FILE_BYTES), self.get_owner()) else {
            return build_error("the spill files are at their limit (limits.spillBytes)").map(Output::Memory);
        };
        let fallback = build_error("a spill file could not be written (see toolbay's log)").unwrap_or_default();
        let write = self.budget.spill_directory.create_file(frame, reservation);
        Some(Output::Spilling(Box::new(PendingSpill { length, write, fallback })))
    }

    /// For a result that cannot be spilled, and so may take a whole share.
    pub fn reserve_now(&self, bytes: usize) -> Option<Reservation> {
        self.budget.get_pools().unread_output.reserve_now(bytes, self.get_owner())
    }

    fn try_reserve(&self, bytes: usize) -> Option<Reservation> {
        self.budget.get_pools().unread_output.try_reserve(bytes, self.get_owner())
    }

    fn reserve_frame(&self, frame: &Frame) -> Option<Arc<Reservation>> {
        let payload = frame.find_largest_piece().filter(|piece| piece.len() > UNRESERVED_STREAM_BYTES);
        let Some(payload) = payload.filter(|payload| frame.len() - payload.len() <= UNRESERVED_STREAM_BYTES) else {
            return self.try_reserve(frame.len()).map(Arc::new);
        };
        let key = (payload.as_ptr().addr(), payload.len());
        let mut shared = self.budget.shared_payloads.0.lock();
        if let Some(reservation) = shared.get(&key).and_then(Weak::upgrade) {
            return Some(reservation);
        }
        let reservation = Arc::new(self.try_reserve(frame.len())?);
        if shared.len() == shared.capacity() {
            shared.retain(|_, reservation| reservation.strong_count() > 0);
        }
        shared.insert(key, Arc::downgrade(&reservation));
        Some(reservation)
    }

    fn get_owner(&self) -> Owner<'_> {
        Owner { user: Some(&self.caller.user), client: None }
    }
}

/// Replaces each response with an error that says that its call ran. Returns `None` if there is no response.
pub fn discard_results(packet: &Packet, cause: impl Display) -> Option<Packet> {
    let replace = |message: &Message| {
        let Message::Response(response) = message else { return None };
        let fault = Fault::internal(format!(
            "the call ran, but its result of {} bytes was discarded: unread results fill the buffer space \
             (limits.bufferBytes), and {cause}",
            message.payload_size()
        ));
        Some(Message::response(response.id.clone(), Err(fault)))
    };
    match packet {
        Packet::One(message) => replace(message).map(Packet::One),
        Packet::Batch(messages) => Some(Packet::Batch(messages.iter().filter_map(replace).collect())),
    }
}

impl Output {
    pub fn len(&self) -> usize {
        match self {
            Self::Memory(frame) => frame.len(),
            Self::Spilling(pending) => pending.length,
            Self::File(file) => file.len(),
        }
    }

    /// A frame from a file may end inside a message, so nothing else may be written until this returns `None`.
    pub async fn next_frame(&mut self) -> io::Result<Option<Frame>> {
        loop {
            *self = match self {
                Self::Memory(frame) => return Ok((!frame.is_empty()).then(|| std::mem::take(frame))),
                Self::File(file) => return Ok(file.read_chunk().await?.map(Frame::from)),
                Self::Spilling(pending) => match (&mut pending.write).await? {
                    Ok(file) => Self::File(file),
                    Err(error) => {
                        tracing::warn!("could not write a spill file of {} bytes: {error}", pending.length);
                        Self::Memory(std::mem::take(&mut pending.fallback))
                    }
                },
            };
        }
    }

    pub fn into_frames(self) -> impl Stream<Item = io::Result<Frame>> + Send {
        try_unfold(self, |mut output| async move { Ok(output.next_frame().await?.map(|frame| (frame, output))) })
    }
}
