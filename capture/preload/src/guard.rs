//! Keeps our own work from showing in the program.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use glreel_os::threads::SavedError;

use crate::process;

/// Runs our own work, leaving `errno` alone. A panic becomes a gap in the capture, and `None`.
pub fn shielded<T>(work: impl FnOnce() -> T) -> Option<T> {
    let _errno = SavedError::save();
    catch_unwind(AssertUnwindSafe(work)).map_err(report).ok()
}

#[cold]
fn report(panic: Box<dyn Any + Send>) {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let reason = format!("the capture library failed: {}", message.unwrap_or("a panic"));
    process::gap("glreel", &reason, "please report this as a bug in glreel");
}
