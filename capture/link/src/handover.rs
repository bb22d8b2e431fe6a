//! Hands a ring to the collector over its socket. The program keeps no descriptor, so closing them all is harmless.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::net::*;

const MAX_NAME: usize = 4096;

fn connect_to(socket: &Path, flags: SocketFlags) -> rustix::io::Result<OwnedFd> {
    let connection = socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC | flags, None)?;
    connect(&connection, &SocketAddrUnix::new(socket)?)?;
    Ok(connection)
}

/// Sends a ring, with the path of the sender's executable.
pub fn send_ring(socket: &Path, ring: OwnedFd, executable: &[u8]) -> io::Result<()> {
    let (mut space, rings) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [ring.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&rings));
    // A descriptor needs at least one byte to travel with.
    let message = [IoSlice::new(b"\n"), IoSlice::new(executable)];
    sendmsg(connect_to(socket, SocketFlags::empty())?, &message, &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// The ring and the executable's path, or `None` from a process that only checked on the collector.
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

/// Whether the collector has died. One that is only stopped or slow still takes connections.
pub fn collector_is_gone(socket: &Path) -> bool {
    connect_to(socket, SocketFlags::NONBLOCK).is_err_and(|error| error == rustix::io::Errno::CONNREFUSED)
}
