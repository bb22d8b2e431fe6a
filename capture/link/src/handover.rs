//! Hands a ring to the collector over its socket. The program keeps no descriptor, so closing them all is harmless.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::net::*;

const MAX_NAME: usize = 4096;

/// Sends a ring, with the path of the sender's executable, and waits until the collector has taken it or has died.
pub fn send_ring(socket: &Path, ring: OwnedFd, executable: &[u8]) -> io::Result<()> {
    let (mut space, rings) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [ring.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&rings));
    // A descriptor needs at least one byte to travel with.
    let message = [IoSlice::new(b"\n"), IoSlice::new(executable)];
    let connection = socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    connect(&connection, &SocketAddrUnix::new(socket)?)?;
    sendmsg(&connection, &message, &mut control, SendFlags::NOSIGNAL)?;
    // Either way the connection is closed, and the ring then tells which it was.
    let _ = rustix::io::retry_on_intr(|| rustix::io::read(&connection, &mut [0]));
    Ok(())
}

/// The ring and the executable's path, or `None` from a process that died first. The sender waits for as long as the
/// connection is open.
pub fn receive_ring(connection: impl AsFd) -> Option<(OwnedFd, String)> {
    let (mut space, mut name) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [0; MAX_NAME]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        recvmsg(&connection, &mut [IoSliceMut::new(&mut name)], &mut control, RecvFlags::CMSG_CLOEXEC)
    });
    let executable = String::from_utf8_lossy(name.get(1..received.ok()?.bytes)?).into_owned();
    let RecvAncillaryMessage::ScmRights(mut rings) = control.drain().next()? else { return None };
    Some((rings.next()?, executable))
}
