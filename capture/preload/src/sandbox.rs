//! Keeps a seccomp filter from killing the program for a system call that only we make.
//!
//! The collector tells whether the filters that a process has when it connects allow our unusual calls. A later filter
//! is seen as the program installs it, and ends their use before it takes effect.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::SeqCst};

use crate::guard::shielded;
use crate::loader::redirect::{Frame, redirect};
use crate::loader::{self, dl, journal};
use crate::{process, thread};

static IS_ALLOWED: AtomicBool = AtomicBool::new(false);
/// Whether the program has installed a filter, or has prepared to.
static HAS_NEW_FILTER: AtomicBool = AtomicBool::new(false);
static HAS_INSTALLED: AtomicBool = AtomicBool::new(false);
/// How many threads are within [`if_allowed`].
static USERS: AtomicU32 = AtomicU32::new(0);

/// Once the collector has answered, and before this process makes any unusual call.
pub fn connected(is_allowed: bool) {
    // After a fork, the count may hold threads that are gone.
    USERS.store(0, SeqCst);
    IS_ALLOWED.store(is_allowed, SeqCst);
}

/// Makes system calls that a GL program would not make by itself, unless a filter may kill for them.
pub fn if_allowed<T>(work: impl FnOnce() -> T) -> Option<T> {
    USERS.fetch_add(1, SeqCst);
    let result = (IS_ALLOWED.load(SeqCst) && !HAS_NEW_FILTER.load(SeqCst)).then(work);
    USERS.fetch_sub(1, SeqCst);
    result
}

/// `is_installing` is false for the step that must come before an unprivileged program's filter.
fn confining(is_installing: bool) {
    if is_installing && !HAS_INSTALLED.swap(true, SeqCst) && journal::is_first_process() && loader::stop_searching() {
        // Connecting takes several calls that the program may be about to forbid.
        process::connected();
    }
    let Some(process) = process::current() else { return HAS_NEW_FILTER.store(true, SeqCst) };
    process.output.stop_favouring(thread::this(), || HAS_NEW_FILTER.store(true, SeqCst));
    crate::output::wait_until(|| USERS.load(SeqCst) == 0);
}

static REAL_PRCTL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static REAL_SYSCALL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

fn follow_prctl(option: u64) {
    if let option @ (libc::PR_SET_SECCOMP | libc::PR_SET_NO_NEW_PRIVS) = option as i32 {
        shielded(|| confining(option == libc::PR_SET_SECCOMP));
    }
}

extern "C" fn choose_prctl(frame: &mut Frame) -> *mut c_void {
    follow_prctl(frame.arguments[0]);
    dl::original(&REAL_PRCTL, c"prctl")
}

extern "C" fn choose_syscall(frame: &mut Frame) -> *mut c_void {
    let [number, first, ..] = frame.arguments;
    match number as i64 {
        libc::SYS_prctl => follow_prctl(first),
        libc::SYS_seccomp if first as u32 <= libc::SECCOMP_SET_MODE_FILTER => drop(shielded(|| confining(true))),
        _ => {}
    }
    dl::original(&REAL_SYSCALL, c"syscall")
}

/// Ahead of need, as a look-up is not safe in a signal handler, or in the child of a threaded program.
pub fn find_real_functions() {
    dl::original(&REAL_PRCTL, c"prctl");
    dl::original(&REAL_SYSCALL, c"syscall");
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn prctl() {
    redirect!(choose_prctl)
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn syscall() {
    redirect!(choose_syscall)
}
