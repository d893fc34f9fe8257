//! A bounded queue of outgoing bytes, for one stream. Whatever gathers in it goes out in one write.

use std::{collections::VecDeque, io, pin::pin, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    sync::Notify,
};
use toolbay_wire::{Frame, Framing, Message, Packet};

use crate::budget::{Account, Output, UNRESERVED_STREAM_BYTES};

/// How far a client may fall behind before it starts to miss notifications.
const CLIENT_BUDGET: usize = 8 << 20;

#[derive(Clone)]
pub struct Outbox(Arc<Shared>);

struct Shared {
    framing: Framing,
    budget: usize,
    /// Absent where the bytes are accounted for elsewhere, as a request's are, or where there is no gateway.
    account: Option<Account>,
    queue: Mutex<Queue>,
    filled: Notify,
    drained: Notify,
}

#[derive(Default)]
struct Queue {
    /// What precedes `frame`. It is empty unless a message has been spilled.
    backlog: VecDeque<Output>,
    backlog_bytes: usize,
    frame: Frame,
    closed: bool,
}

impl Queue {
    fn len(&self) -> usize {
        self.backlog_bytes + self.frame.len()
    }

    fn push(&mut self, output: Output) {
        match output {
            Output::Memory(frame) => self.frame.append(frame),
            spilled => {
                self.backlog_bytes += self.frame.len() + spilled.len();
                if !self.frame.is_empty() {
                    self.backlog.push_back(Output::Memory(std::mem::take(&mut self.frame)));
                }
                self.backlog.push_back(spilled);
            }
        }
    }

    fn pop(&mut self) -> Option<Output> {
        let earlier = self.backlog.pop_front().inspect(|output| self.backlog_bytes -= output.len());
        earlier.or_else(|| (!self.frame.is_empty()).then(|| Output::Memory(std::mem::take(&mut self.frame))))
    }
}

impl Outbox {
    pub fn for_client(framing: Framing, account: Option<Account>) -> Self {
        Self::new(framing, CLIENT_BUDGET, account)
    }

    /// For a request whose client takes nothing but the answer. Its closing still tells that the client has gone.
    pub fn mute(account: Option<Account>) -> Self {
        Self::new(Framing::Bare, 0, account)
    }

    pub fn is_mute(&self) -> bool {
        self.0.budget == 0
    }

    /// A message of any size is taken while fewer than `budget` bytes wait.
    pub fn new(framing: Framing, budget: usize, account: Option<Account>) -> Self {
        Self(Arc::new(Shared {
            framing,
            budget,
            account,
            queue: Mutex::default(),
            filled: Notify::new(),
            drained: Notify::new(),
        }))
    }

    pub fn len(&self) -> usize {
        self.0.queue.lock().len()
    }

    pub fn account(&self) -> Option<&Account> {
        self.0.account.as_ref()
    }

    /// Queues a message unless the outbox is full or closed, and says whether it did. Never waits.
    pub fn offer(&self, message: &Message) -> bool {
        match self.get_account_for(message.payload_size()) {
            Some(account) => self.append_stored(self.0.budget, account, &message.clone().into()),
            None => self.append(self.0.budget, |queue| message.write(&mut queue.frame, self.0.framing)),
        }
    }

    /// Queues an answer, full or not: an answer is never dropped, and whoever admits requests waits for [`Self::room`].
    pub fn deliver(&self, packet: &Packet) {
        match self.get_account_for(packet.payload_size()) {
            Some(account) => self.append_stored(usize::MAX, account, packet),
            None => self.append(usize::MAX, |queue| packet.write(&mut queue.frame, self.0.framing)),
        };
    }

    /// Like [`Self::deliver`], for a line that is written already.
    pub fn pass(&self, line: &Bytes) {
        self.append(usize::MAX, |queue| {
            queue.frame.share(line);
            queue.frame.copy(b"\n");
        });
    }

    /// Takes nothing more. What waits is still handed out.
    pub fn close(&self) {
        self.0.queue.lock().closed = true;
        self.0.filled.notify_waiters();
        self.0.drained.notify_waiters();
    }

    pub async fn room(&self) {
        self.until(&self.0.drained, |queue| (queue.closed || queue.len() < self.0.budget).then_some(())).await;
    }

    pub async fn closed(&self) {
        self.until(&self.0.drained, |queue| queue.closed.then_some(())).await;
    }

    pub async fn has_content(&self) {
        self.until(&self.0.filled, |queue| (queue.len() > 0).then_some(())).await;
    }

    /// Everything that waits up to the next spilled message, as soon as something does; `None` once closed and empty.
    pub async fn take(&self) -> Option<Output> {
        let take = |queue: &mut Queue| {
            let was_full = queue.len() >= self.0.budget;
            match queue.pop() {
                Some(output) => Some(Some((output, was_full))),
                None => queue.closed.then_some(None),
            }
        };
        let (output, was_full) = self.until(&self.0.filled, take).await?;
        if was_full {
            self.0.drained.notify_waiters();
        }
        Some(output)
    }

    /// Writes the outbox to a stream until it is closed and empty.
    pub async fn pour_into(&self, mut stream: impl AsyncWrite + Unpin) -> io::Result<()> {
        while let Some(mut output) = self.take().await {
            while let Some(mut frame) = output.next_frame().await? {
                stream.write_all_buf(&mut frame).await?;
            }
            stream.flush().await?;
        }
        Ok(())
    }

    /// Returns `None` while the queue, with `size` more bytes, needs no reservation.
    fn get_account_for(&self, size: usize) -> Option<&Account> {
        self.account().filter(|_| self.len() + size > UNRESERVED_STREAM_BYTES)
    }

    #[cold]
    fn append_stored(&self, budget: usize, account: &Account, packet: &Packet) -> bool {
        let mut is_stored = false;
        self.append(budget, |queue| {
            is_stored = account.store(packet, self.0.framing).map(|output| queue.push(output)).is_some();
        });
        is_stored
    }

    fn append(&self, budget: usize, write: impl FnOnce(&mut Queue)) -> bool {
        let mut queue = self.0.queue.lock();
        if queue.closed || queue.len() >= budget {
            return false;
        }
        let was_empty = queue.len() == 0;
        write(&mut queue);
        drop(queue);
        if was_empty {
            self.0.filled.notify_waiters();
        }
        true
    }

    async fn until<T>(&self, change: &Notify, check: impl Fn(&mut Queue) -> Option<T>) -> T {
        loop {
            let changed = pin!(change.notified());
            if let Some(found) = check(&mut self.0.queue.lock()) {
                return found;
            }
            changed.await;
        }
    }
}

#[cfg(test)]
mod tests {
    use toolbay_wire::{Json, Method, Object};

    use super::*;

    #[tokio::test]
    async fn a_full_outbox_drops_notifications_but_never_answers() {
        let outbox = Outbox::new(Framing::Lines, 10, None);
        let notification = Message::notification(Method::Log, Object::new());
        assert!(outbox.offer(&notification));
        assert!(!outbox.offer(&notification));
        outbox.deliver(&Message::response(Json::from(1), Ok(Object::new())).into());
        outbox.close();

        let mut written = Vec::new();
        outbox.pour_into(&mut written).await.unwrap();
        let lines =
            [r#"{"jsonrpc":"2.0","method":"notifications/message"}"#, r#"{"jsonrpc":"2.0","id":1,"result":{}}"#];
        assert_eq!(String::from_utf8(written).unwrap().lines().collect::<Vec<_>>(), lines);
    }
}
