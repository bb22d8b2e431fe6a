//! Sees the program install a seccomp filter, and ends our [`unusual_calls`] before the filter takes effect.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};

use super::interpose::redirected_hook;
use super::{connection, dl, journal, real};
use crate::platform::redirect::SavedCall;
use crate::{guard::shielded, process, thread, unusual_calls};

/// `is_installing` is false for the step that must come before an unprivileged program's filter.
fn confining(is_installing: bool) {
    static HAS_INSTALLED: AtomicBool = AtomicBool::new(false);
    if is_installing && !HAS_INSTALLED.swap(true, SeqCst) && journal::is_first_process() && real::stop_searching() {
        // Connecting takes several calls that the program may be about to forbid.
        connection::connected();
    }
    let Some(process) = process::current() else { return unusual_calls::forbid() };
    process.output.stop_favouring(thread::this(), unusual_calls::forbid);
    unusual_calls::wait_for_users();
}

static REAL_PRCTL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static REAL_SYSCALL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

fn follow_prctl(option: usize) {
    if let option @ (libc::PR_SET_SECCOMP | libc::PR_SET_NO_NEW_PRIVS) = option as i32 {
        shielded(|| confining(option == libc::PR_SET_SECCOMP));
    }
}

extern "C" fn choose_prctl(call: &mut SavedCall) -> *mut c_void {
    follow_prctl(call.arguments[0]);
    dl::original(&REAL_PRCTL, c"prctl")
}

extern "C" fn choose_syscall(call: &mut SavedCall) -> *mut c_void {
    let [number, first, ..] = call.arguments;
    match number as libc::c_long {
        libc::SYS_prctl => follow_prctl(first),
        libc::SYS_seccomp if first as u32 <= libc::SECCOMP_SET_MODE_FILTER => drop(shielded(|| confining(true))),
        _ => {}
    }
    dl::original(&REAL_SYSCALL, c"syscall")
}

/// Finds them at start-up, as a look-up is not safe in a signal handler, or in the child of a threaded program.
pub fn find_real_functions() {
    dl::original(&REAL_PRCTL, c"prctl");
    dl::original(&REAL_SYSCALL, c"syscall");
}

redirected_hook!(prctl => choose_prctl);
redirected_hook!(syscall => choose_syscall);
