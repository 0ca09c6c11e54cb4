//! Messages between the supervisor, which stays outside, and the first process inside.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, SocketFlags, SocketType, recvmsg, sendmsg, socketpair,
};

pub(super) enum Message {
    /// Inward: the ids are mapped.
    Begin,
    /// Inward: pass this signal to the command.
    Signal(u8),
    /// Outward: a socket that listens on the inner loopback, for the proxy or for the outer port of the same number.
    Listener { socket: OwnedFd, is_proxy: bool },
    /// Outward: a line for the user.
    Note(String),
    /// Outward: confinement could not be set up or kept up.
    Failed(String),
}

pub(super) struct Channel(OwnedFd);

impl Channel {
    pub(super) fn pair() -> io::Result<(Self, Self)> {
        let (one, other) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        Ok((Self(one), Self(other)))
    }

    pub(super) fn send(&self, message: &Message) -> io::Result<()> {
        let (kind, body, socket): (u8, &[u8], _) = match message {
            Message::Begin => (b'b', &[], None),
            Message::Signal(number) => (b's', std::slice::from_ref(number), None),
            Message::Listener { socket, is_proxy } => {
                (if *is_proxy { b'p' } else { b'l' }, &[], Some([socket.as_fd()]))
            }
            Message::Note(text) => (b'n', text.as_bytes(), None),
            Message::Failed(text) => (b'f', text.as_bytes(), None),
        };
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if let Some(socket) = &socket {
            control.push(SendAncillaryMessage::ScmRights(socket));
        }
        sendmsg(&self.0, &[IoSlice::new(&[kind]), IoSlice::new(body)], &mut control, SendFlags::NOSIGNAL)?;
        Ok(())
    }

    /// Waits for a message. There is none once the other end is closed.
    pub(super) fn receive(&self) -> Option<Message> {
        let (mut bytes, mut space) = ([0; 8192], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let read = || recvmsg(&self.0, &mut [IoSliceMut::new(&mut bytes)], &mut control, RecvFlags::CMSG_CLOEXEC);
        let length = rustix::io::retry_on_intr(read).ok()?.bytes;
        let socket = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut sockets) => sockets.next(),
            _ => None,
        });
        Some(match bytes.get(..length)? {
            [b'b'] => Message::Begin,
            [b's', number] => Message::Signal(*number),
            [kind @ (b'p' | b'l')] => Message::Listener { socket: socket?, is_proxy: *kind == b'p' },
            [b'n', text @ ..] => Message::Note(String::from_utf8_lossy(text).into_owned()),
            [b'f', text @ ..] => Message::Failed(String::from_utf8_lossy(text).into_owned()),
            _ => return None,
        })
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
