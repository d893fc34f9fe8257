//! Ties a guard to the large values of a message, and detaches the small ones from the buffer that they came in.

use bytes::Bytes;

use crate::{Guard, Json};

/// The most that is copied out of one message.
const MAX_COPIED_BYTES: usize = 8 << 10;

/// Without this, an id or a name that outlives a payload would keep the payload's whole buffer alive.
pub(crate) struct Rebinder {
    guard: Guard,
    copied_bytes: usize,
}

struct GuardedBytes {
    bytes: Bytes,
    _guard: Guard,
}

impl Rebinder {
    pub fn new(guard: Guard) -> Self {
        Self { guard, copied_bytes: 0 }
    }

    pub fn rebind_value(&mut self, value: &mut Json) {
        self.rebind_bytes(&mut value.0);
    }

    pub(super) fn rebind_bytes(&mut self, bytes: &mut Bytes) {
        *bytes = if self.copied_bytes + bytes.len() <= MAX_COPIED_BYTES {
            self.copied_bytes += bytes.len();
            Bytes::copy_from_slice(bytes)
        } else {
            Bytes::from_owner(GuardedBytes { bytes: bytes.clone(), _guard: self.guard.clone() })
        };
    }
}

impl AsRef<[u8]> for GuardedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::{Message, Packet};

    #[test]
    fn the_guard_and_the_buffer_are_released_with_the_large_value_alone() {
        let arguments = "x".repeat(100_000);
        let text =
            format!(r#"{{"jsonrpc":"2.0","id":7,"method":"m","params":{{"arguments":"{arguments}","name":"n"}}}}"#);
        let buffer = bytes::Bytes::from(text);
        let guard = Arc::new(());
        let mut packet = Packet::parse(&buffer);
        packet.attach_guard(guard.clone());
        assert_eq!(packet, Packet::parse(&buffer));
        assert_eq!(Arc::strong_count(&guard), 2);

        let Packet::One(Ok(Message::Request(request))) = &mut packet else { panic!("not a request") };
        request.params.remove("arguments");
        assert_eq!(Arc::strong_count(&guard), 1);
        assert!(buffer.is_unique());
    }
}
