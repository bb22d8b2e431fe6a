//! Begins the recording of a process, and begins another in each child that it forks.

use std::sync::Once;

use crate::context;
use crate::process::{self, Process};

extern "C" fn after_fork() {
    process::forget_after_fork();
    context::forget_after_fork();
}

/// [`process::connected`], with forks watched from then on.
pub fn connected() -> Option<&'static Process> {
    static WATCH_FORKS: Once = Once::new();
    // SAFETY: the handler is a plain function of this library, which is never unloaded.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(after_fork)) });
    process::connected()
}
