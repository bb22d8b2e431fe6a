//! Guards the system calls that only we make, for which a sandbox could kill the program.
//!
//! The collector tells whether the sandbox that a process has when it connects allows them. A later sandbox is seen as
//! the program enters it, and ends their use before it takes effect.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use crate::sync::wait_until;

static IS_ALLOWED: AtomicBool = AtomicBool::new(false);
/// Whether the program has entered a sandbox since, or has prepared to.
static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);
/// How many threads are within [`if_allowed`].
static USERS: AtomicU32 = AtomicU32::new(0);

/// Takes the answer of the collector, which comes before this process makes any unusual call.
pub fn connected(is_allowed: bool) {
    // After a fork, the count may hold threads that are gone.
    USERS.store(0, SeqCst);
    IS_ALLOWED.store(is_allowed, SeqCst);
}

/// Makes system calls that a GL program would not make by itself, unless a sandbox may kill for them.
pub fn if_allowed<T>(work: impl FnOnce() -> T) -> Option<T> {
    USERS.fetch_add(1, SeqCst);
    let result = (IS_ALLOWED.load(SeqCst) && !IS_FORBIDDEN.load(SeqCst)).then(work);
    USERS.fetch_sub(1, SeqCst);
    result
}

pub fn forbid() {
    IS_FORBIDDEN.store(true, SeqCst);
}

/// Waits for the calls that other threads began before [`forbid`].
pub fn wait_for_users() {
    wait_until(|| USERS.load(SeqCst) == 0);
}
