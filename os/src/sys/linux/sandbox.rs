//! Sandboxes as seccomp filters.
//!
//! A seccomp filter cannot be read, but the program inherits ours. So a child of ours tries the calls.

use std::io;

use rustix::process::{Pid, Resource, Rlimit, WaitOptions, setrlimit, waitpid};

use super::pages::{Trackable, Tracker};
use super::threads::{barrier, enable_barriers};

/// Gives the error of tracking pages, or 0. This runs after a fork, and so does not allocate.
fn try_calls() -> i32 {
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    enable_barriers();
    barrier();
    let Ok(page) = Trackable::new(1) else { return libc::ENOMEM };
    let pages = page.start()..page.start() + super::memory::page_size();
    super::memory::prefer_large_pages(pages.clone());
    super::memory::prepare_to_write(pages.clone());
    match Tracker::new() {
        Ok(tracker) if tracker.track(&pages) && tracker.scan(&pages, &mut drop) => 0,
        Ok(_) => libc::EOPNOTSUPP,
        Err(error) => error.raw_os_error().unwrap_or(libc::EOPNOTSUPP),
    }
}

/// `None` if the calls are not safe to make. Otherwise, whether the kernel can track written pages.
fn probe() -> Option<io::Result<()>> {
    // SAFETY: the child only makes system calls, and then exits.
    let child = match unsafe { libc::fork() } {
        0 => unsafe { libc::_exit(try_calls()) },
        child => Pid::from_raw(child.max(0))?,
    };
    let (_, status) = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty())).ok()??;
    status.exit_status().map(|error| if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) })
}

/// Whether this process could track written pages, or why not.
pub fn check_page_tracking() -> io::Result<()> {
    probe().unwrap_or_else(|| Err(io::Error::other("a seccomp filter kills a process that asks")))
}

/// What a child of this process has shown about the calls.
pub struct UnusualCalls {
    are_survived: bool,
}

impl UnusualCalls {
    pub fn probe() -> Self {
        Self { are_survived: probe().is_some() }
    }

    /// Whether a descendant survives the calls, which is known only while it has added no sandbox of its own.
    pub fn are_safe_for(&self, process_id: u32) -> bool {
        let filters = |process: &str| {
            let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
            let lines = status.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"Seccomp"));
            Some(lines.collect::<Vec<_>>().concat())
        };
        self.are_survived && filters(&process_id.to_string()).is_some_and(|theirs| Some(theirs) == filters("self"))
    }
}
