//! A GL function that is newer than our table cannot be recorded, but its use can be reported.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use crate::platform::redirect::{SavedCall, redirect};
use crate::{guard::shielded, process};

/// A name, and the address of the real function.
static WATCHED: [OnceLock<(String, usize)>; 256] = [const { OnceLock::new() }; 256];

fn report(name: &str, reason: &str) {
    process::gap(name, reason, "upgrade glreel, or hide the extension from the program");
}

extern "C" fn called<const ROW: usize, const COLUMN: usize>(_: &mut SavedCall) -> *mut c_void {
    let (name, function) = WATCHED[ROW * 16 + COLUMN].wait();
    shielded(|| report(name, "it is newer than glreel's table of commands, so its calls are not recorded"));
    *function as *mut c_void
}

#[unsafe(naked)]
unsafe extern "C" fn thunk<const ROW: usize, const COLUMN: usize>() {
    redirect!(called::<ROW, COLUMN>)
}

macro_rules! thunks {
    ($all:tt) => { thunks!(@rows $all $all) };
    (@rows [$($row:literal)*] $all:tt) => { [$(thunks!(@row $row $all)),*] };
    (@row $row:literal [$($column:literal)*]) => { [$(thunk::<$row, $column>),*] };
}

static THUNKS: [[unsafe extern "C" fn(); 16]; 16] = thunks!([0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);

/// What to give the program for a function that has no hook.
pub fn watch(name: &CStr, function: *mut c_void) -> *mut c_void {
    let name = name.to_string_lossy();
    if !name.starts_with("gl") || name.starts_with("glX") {
        return function;
    }
    match WATCHED.iter().position(|slot| slot.get_or_init(|| (name.to_string(), function as usize)).0 == name) {
        Some(at) => THUNKS[at / 16][at % 16] as *mut c_void,
        None => {
            report("GetProcAddress", "the program looked up too many unknown functions to tell which of them it calls");
            function
        }
    }
}
