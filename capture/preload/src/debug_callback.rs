//! The program's debug callback, and a message that waits for it.

use std::ffi::{CString, c_char};

type Proc = unsafe extern "system-unwind" fn(u32, u32, u32, u32, i32, *const c_char, usize);
type AmdProc = unsafe extern "system-unwind" fn(u32, u32, u32, i32, *const c_char, usize);

/// What the program registered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DebugCallback {
    pub function: usize,
    pub parameter: usize,
    pub is_amd: bool,
}

pub struct DebugMessage {
    pub callback: &'static DebugCallback,
    /// The source, type, id and severity. `GL_AMD_debug_output` has an id, a category and a severity.
    pub numbers: [u32; 4],
    pub len: i32,
    pub text: CString,
}

impl DebugCallback {
    /// # Safety
    /// The text is terminated.
    pub unsafe fn call(&self, [first, second, third, fourth]: [u32; 4], len: i32, text: *const c_char) {
        // SAFETY: the program gave a function of this signature.
        unsafe {
            if self.is_amd {
                std::mem::transmute::<usize, AmdProc>(self.function)(first, second, third, len, text, self.parameter);
            } else {
                let function = std::mem::transmute::<usize, Proc>(self.function);
                function(first, second, third, fourth, len, text, self.parameter);
            }
        }
    }
}
