//! Stands in for functions of the C library.

use std::ffi::c_void;

use crate::platform::redirect::SavedCall;

impl SavedCall {
    /// The target that makes the call return this value.
    pub fn answer(&mut self, value: *mut c_void) -> *mut c_void {
        extern "C" fn identity(value: *mut c_void) -> *mut c_void {
            value
        }
        self.arguments[0] = value as usize;
        identity as *mut c_void
    }
}

/// Exports a function of the C library's name, which jumps to whatever `$choose` returns.
macro_rules! redirected_hook {
    ($name:ident => $choose:path) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            $crate::platform::redirect::redirect!($choose)
        }
    };
}

pub(crate) use redirected_hook;
