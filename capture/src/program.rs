//! The process that glreel started, and the orphans that it leaves.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, PidfdFlags, WaitOptions, getpid, pidfd_open, set_child_subreaper, wait};

pub struct Program {
    pid: Pid,
    ended: Option<OwnedFd>,
    pub status: Option<ExitStatus>,
}

impl Program {
    /// Only the main thread can do this, as it is the one that orphans are given to.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        // Orphans become our children, which is how we know that a launcher left something running.
        set_child_subreaper(Some(getpid()))?;
        let pid = Pid::from_child(&command.spawn()?);
        Ok(Self { pid, ended: pidfd_open(pid, PidfdFlags::empty()).ok(), status: None })
    }

    pub fn if_running(&self) -> Option<Pid> {
        self.status.is_none().then_some(self.pid)
    }

    /// While it runs, something that becomes readable when it ends.
    pub fn ending(&self) -> Option<BorrowedFd<'_>> {
        self.if_running().and(self.ended.as_ref()).map(AsFd::as_fd)
    }

    /// Reaps every child of this thread that has ended. False once there are none left.
    pub fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG | WaitOptions::from_bits_retain(libc::__WNOTHREAD as u32)) {
                Ok(Some((pid, ended))) if pid == self.pid => self.status = Some(ExitStatus::from_raw(ended.as_raw())),
                Ok(Some(_)) => {}
                result => return result.is_ok(),
            }
        }
    }
}
