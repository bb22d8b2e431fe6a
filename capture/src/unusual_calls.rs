//! Finds out whether the system calls that only the capture library makes would kill a process.
//!
//! A seccomp filter cannot be read, but the program inherits ours. So a child of ours tries the calls.

use std::io;

use glreel_link::pages::Tracker;
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, setrlimit, waitpid};
use rustix::thread::{MembarrierCommand, membarrier};

/// The error of tracking pages, or 0. It does not allocate, as it runs after a fork.
fn try_them() -> i32 {
    #[repr(align(4096))]
    struct Page(#[allow(dead_code, reason = "only the kernel looks at it")] [u8; 4096]);
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = membarrier(MembarrierCommand::RegisterPrivateExpedited);
    let _ = membarrier(MembarrierCommand::PrivateExpedited);
    let page = std::hint::black_box(Page([0; _]));
    let pages = &raw const page as u64..&raw const page as u64 + size_of::<Page>() as u64;
    match Tracker::new() {
        Ok(tracker) if tracker.track(&pages) && tracker.scan(&pages, &mut drop) => 0,
        Ok(_) => libc::EOPNOTSUPP,
        Err(error) => error.raw_os_error().unwrap_or(libc::EOPNOTSUPP),
    }
}

/// `None` if the calls are not safe to make. Otherwise, whether the kernel can track written pages.
pub fn probe() -> Option<io::Result<()>> {
    // SAFETY: the child only makes system calls, and then exits.
    let child = match unsafe { libc::fork() } {
        0 => unsafe { libc::_exit(try_them()) },
        child => Pid::from_raw(child.max(0))?,
    };
    let (_, status) = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty())).ok()??;
    status.exit_status().map(|error| if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) })
}

/// Whether a process has no seccomp filter but those that it inherited from us.
pub fn has_only_our_filters(process: Pid) -> bool {
    let filters = |process: &str| {
        let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
        let lines = status.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"Seccomp"));
        Some(lines.collect::<Vec<_>>().concat())
    };
    filters(&process.as_raw_pid().to_string()).is_some_and(|theirs| Some(theirs) == filters("self"))
}
