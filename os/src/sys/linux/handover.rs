//! The handover as a descriptor that travels over a Unix socket.

use std::fs::{self, Permissions};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::{os::unix::ffi::OsStrExt, os::unix::fs::PermissionsExt};
use std::{path::Path, time::Duration};

use rustix::{io::retry_on_intr, net::*};

use super::shared_memory::SharedMemory;

const SOCKET: &str = "socket";
const MAX_PATH: usize = 4096;
/// How long a sender has between connecting and sending.
const TIME_TO_SEND: Duration = Duration::from_secs(5);

/// Sends memory, with the path of the sender's executable. Waits until the listener has dropped the [`Offer`], or has
/// died; only the memory's contents can tell which.
pub fn send(folder: &Path, memory: SharedMemory, executable: &Path) -> io::Result<()> {
    let (mut space, files) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [memory.0.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&files));
    // A descriptor needs at least one byte to travel with.
    let message = [IoSlice::new(b"\n"), IoSlice::new(executable.as_os_str().as_bytes())];
    let connection = socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    connect(&connection, &SocketAddrUnix::new(folder.join(SOCKET))?)?;
    sendmsg(&connection, &message, &mut control, SendFlags::NOSIGNAL)?;
    let _ = retry_on_intr(|| rustix::io::read(&connection, &mut [0]));
    Ok(())
}

/// What a process has sent. That process waits until this is dropped.
pub struct Offer {
    pub memory: SharedMemory,
    pub executable: String,
    pub process_id: u32,
    _connection: UnixStream,
}

/// Takes offers from the user's own processes. Once this is dropped, senders are refused.
pub struct Listener(pub(super) UnixListener);

impl Listener {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind(folder.join(SOCKET))?;
        fs::set_permissions(folder.join(SOCKET), Permissions::from_mode(0o600))?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    /// The next offer, if a sender is waiting.
    pub fn accept(&self) -> io::Result<Option<Offer>> {
        while let Ok((connection, _)) = self.0.accept() {
            connection.set_read_timeout(Some(TIME_TO_SEND))?;
            if let Some((file, executable)) = receive(&connection) {
                let process_id = sockopt::socket_peercred(&connection)?.pid.as_raw_pid() as u32;
                let memory = SharedMemory::received(file)?;
                return Ok(Some(Offer { memory, executable, process_id, _connection: connection }));
            }
        }
        Ok(None)
    }
}

/// `None` from a process that died first.
fn receive(connection: &UnixStream) -> Option<(OwnedFd, String)> {
    let (mut space, mut path) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [0; MAX_PATH]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received =
        retry_on_intr(|| recvmsg(connection, &mut [IoSliceMut::new(&mut path)], &mut control, RecvFlags::CMSG_CLOEXEC));
    let executable = String::from_utf8_lossy(path.get(1..received.ok()?.bytes)?).into_owned();
    let RecvAncillaryMessage::ScmRights(mut files) = control.drain().next()? else { return None };
    Some((files.next()?, executable))
}
