//! A child of this executable, with a socket as its stdin.

use std::fs::{File, read_link};
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage};
use rustix::net::{SendFlags, recvmsg, sendmsg};
use rustix::process::{Signal, set_parent_process_death_signal};

use crate::child::{Child, Launch};

/// Carries messages between a child and its parent. A message is some bytes, and perhaps an open file.
pub struct Channel(UnixStream);

impl Channel {
    /// In a child, this gives the channel to the parent, and makes the child end when the parent does.
    pub fn to_parent() -> io::Result<Self> {
        let channel = Self(io::stdin().as_fd().try_clone_to_owned()?.into());
        // Unlike SIGKILL, SIGTERM lets a file that is being replaced get its name.
        // SAFETY: the default action needs no handler.
        unsafe { libc::signal(libc::SIGTERM, libc::SIG_DFL) };
        set_parent_process_death_signal(Some(Signal::TERM))?;
        // The kernel sends no signal for a parent that has died already.
        match channel.poll(PollFlags::HUP, Some(Duration::ZERO)) {
            true => Err(io::ErrorKind::BrokenPipe.into()),
            false => Ok(channel),
        }
    }

    fn poll(&self, events: PollFlags, timeout: Option<Duration>) -> bool {
        let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
        retry_on_intr(|| poll(&mut [PollFd::new(&self.0, events)], timeout.as_ref())) != Ok(0)
    }

    /// Tells whether a message, or the end of the channel, came in time.
    pub fn wait(&self, timeout: Option<Duration>) -> bool {
        self.poll(PollFlags::IN, timeout)
    }

    /// Only one thread may send at a time.
    pub fn send(&self, bytes: &[u8], file: Option<&File>) -> io::Result<()> {
        let (len, files) = ((bytes.len() as u64).to_le_bytes(), Vec::from_iter(file.map(File::as_fd)));
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&files));
        retry_on_intr(|| sendmsg(&self.0, &[IoSlice::new(&len)], &mut control, SendFlags::NOSIGNAL))?;
        (&self.0).write_all(bytes)
    }

    /// Fails once the other end has closed.
    pub fn receive(&self) -> io::Result<(Vec<u8>, Option<File>)> {
        let (mut len, mut space) = ([0; 8], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::CMSG_CLOEXEC;
        let read = retry_on_intr(|| recvmsg(&self.0, &mut [IoSliceMut::new(&mut len)], &mut control, flags))?.bytes;
        (&self.0).read_exact(&mut len[read..])?;
        let file = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next().map(File::from),
            _ => None,
        });
        let mut bytes = vec![0; u64::from_le_bytes(len) as usize];
        (&self.0).read_exact(&mut bytes).map(|()| (bytes, file))
    }

    /// Tells the other end that no more will be sent.
    pub fn close(&self) {
        let _ = self.0.shutdown(std::net::Shutdown::Write);
    }
}

/// The child itself asks the kernel to end it with its parent.
pub type Tie = ();

pub fn own_command() -> io::Result<Command> {
    // These paths still lead to the running binary after a build has replaced its file.
    let (own, running) = ("/proc/self/exe", "/proc/thread-self/exe");
    let mut command = Command::new(running);
    match (read_link(own), read_link(running)) {
        // An emulator such as qemu answers for the first path only, and the kernel may not run our binary without it.
        (Ok(own), Ok(emulator)) if own != emulator => command.arg(own),
        _ => command.arg0("glreel"),
    };
    Ok(command)
}

pub fn spawn(mut command: Command, launch: &Launch, log: Option<File>) -> io::Result<(Child, Channel)> {
    let (ours, theirs) = UnixStream::pair()?;
    if launch.is_detached {
        command.process_group(0);
    }
    Ok((Child { process: command.stdin(OwnedFd::from(theirs)).spawn()?, log, tie: () }, Channel(ours)))
}

pub fn was_interrupted(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGINT | libc::SIGTERM | libc::SIGHUP | libc::SIGQUIT))
}
