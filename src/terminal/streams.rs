//! Our own standard streams, as the transport of `toolbay stdio`.
//!
//! Tokio's portable ones hand every read and write to another thread. The pipes and sockets that clients give us on
//! Unix can be polled directly, which spares each call those hand-overs.

use tokio::io::{AsyncRead, AsyncWrite};

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub fn open() -> (Input, Output, Restore) {
    let (input, output, restore) = polled();
    (
        input.unwrap_or_else(|| Box::new(tokio::io::stdin())),
        output.unwrap_or_else(|| Box::new(tokio::io::stdout())),
        restore,
    )
}

/// Whether a pipe or a file on stdin has something waiting. On Windows this cannot be told.
pub fn has_unread_input() -> bool {
    #[cfg(unix)]
    return !rustix::termios::isatty(std::io::stdin())
        && rustix::io::ioctl_fionread(std::io::stdin()).is_ok_and(|bytes| bytes > 0);
    #[cfg(windows)]
    false
}

#[cfg(unix)]
pub use unix::Restore;
#[cfg(unix)]
use unix::polled;

#[cfg(windows)]
pub struct Restore;

#[cfg(windows)]
fn polled() -> (Option<Input>, Option<Output>, Restore) {
    (None, None, Restore)
}

#[cfg(unix)]
mod unix {
    use std::{
        io::{stdin, stdout},
        os::fd::{AsFd, BorrowedFd, OwnedFd},
    };

    use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
    use tokio::net::{UnixStream, unix::pipe};

    use super::{Input, Output};

    /// Puts the streams back into blocking mode, for whoever shares them after us.
    pub struct Restore([Option<OFlags>; 2]);

    pub fn polled() -> (Option<Input>, Option<Output>, Restore) {
        let restore = Restore([fcntl_getfl(stdin()).ok(), fcntl_getfl(stdout()).ok()]);
        let pipe_in = |fd| Some(Box::new(pipe::Receiver::from_owned_fd(fd).ok()?) as Input);
        let pipe_out = |fd| Some(Box::new(pipe::Sender::from_owned_fd(fd).ok()?) as Output);
        let input = poll(stdin().as_fd(), |socket| Box::new(socket) as Input, pipe_in);
        (input, poll(stdout().as_fd(), |socket| Box::new(socket) as Output, pipe_out), restore)
    }

    /// Node gives its children sockets, and others pipes. Anything else, such as a file, cannot be polled.
    fn poll<T>(stream: BorrowedFd<'_>, as_socket: fn(UnixStream) -> T, as_pipe: fn(OwnedFd) -> Option<T>) -> Option<T> {
        let copy = stream.try_clone_to_owned().ok()?;
        if FileType::from_raw_mode(fstat(stream).ok()?.st_mode) != FileType::Socket {
            return as_pipe(copy);
        }
        let socket = std::os::unix::net::UnixStream::from(copy);
        socket.set_nonblocking(true).and_then(|()| UnixStream::from_std(socket)).ok().map(as_socket)
    }

    impl Drop for Restore {
        fn drop(&mut self) {
            for (stream, flags) in [stdin().as_fd(), stdout().as_fd()].into_iter().zip(self.0) {
                let _closed = flags.map(|flags| fcntl_setfl(stream, flags));
            }
        }
    }
}
