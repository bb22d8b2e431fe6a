//! A child of this executable, with a socket as its stdin.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{os::unix::fs::FileExt, os::unix::net::UnixStream};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage};
use rustix::net::{SendFlags, recvmsg, sendmsg};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::files::in_memory;
use crate::child::Launch;

/// How much of the end of a child's log is read.
const LOG_BYTES: u64 = 2000;
/// A Ctrl-C reaches a child and its parent in turn, and the parent gets this long to die of it too.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);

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

/// Dropping it kills the process.
pub struct Child {
    process: std::process::Child,
    log: Option<File>,
}

impl Launch {
    /// The calling thread has to last as long as the child.
    pub fn start(&self) -> io::Result<(Child, Channel)> {
        let ((ours, theirs), log) = (UnixStream::pair()?, self.keeps_log.then(|| in_memory("glreel-log")).transpose()?);
        // This path still leads to the running binary after a build has replaced its file.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("glreel").args(&self.arguments).envs(self.environment.clone()).stdin(OwnedFd::from(theirs));
        // Mesa prints some warnings to stdout, where they would spoil a report.
        match &log {
            Some(log) => command.stdout(log.try_clone()?).stderr(log.try_clone()?),
            None => command.stdout(io::stderr()),
        };
        if self.is_detached {
            command.process_group(0);
        }
        Ok((Child { process: command.spawn()?, log }, Channel(ours)))
    }
}

impl Child {
    /// Waits for a child that has closed its channel.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.process.wait()?;
        if matches!(status.signal(), Some(libc::SIGINT | libc::SIGTERM | libc::SIGHUP | libc::SIGQUIT)) {
            std::thread::sleep(SIGNAL_DELAY);
        }
        Ok(status)
    }

    /// The last lines that it printed, if they are kept.
    pub fn log(&self) -> Vec<String> {
        let Some(log) = &self.log else { return Vec::new() };
        let (len, mut bytes) = (log.metadata().map_or(0, |log| log.len()), [0; LOG_BYTES as usize]);
        let read = log.read_at(&mut bytes, len.saturating_sub(LOG_BYTES)).unwrap_or(0);
        String::from_utf8_lossy(&bytes[..read]).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
