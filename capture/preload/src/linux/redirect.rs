//! Hooks that end in a jump. The target sees the program's own arguments and return address, which `RTLD_NEXT` and
//! `RUNPATH` depend on, and its signature need not be known.

use std::ffi::c_void;

/// The stack of a redirected call.
#[repr(C)]
pub struct SavedCall {
    pub arguments: [u64; 6],
    vector_count: u64,
    vectors: [[u64; 2]; 8],
    pub caller: *const c_void,
}

impl SavedCall {
    /// The target that makes the call return this value.
    pub fn answer(&mut self, value: *mut c_void) -> *mut c_void {
        extern "C" fn identity(value: *mut c_void) -> *mut c_void {
            value
        }
        self.arguments[0] = value as u64;
        identity as *mut c_void
    }
}

/// The body of a naked function that jumps to whatever `$choose`, an `extern "C" fn(&mut SavedCall)`, returns.
macro_rules! redirect {
    ($choose:path) => {
        std::arch::naked_asm!(
            "sub rsp, 184",
            "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx; mov [rsp + 24], rcx",
            "mov [rsp + 32], r8; mov [rsp + 40], r9; mov [rsp + 48], rax",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups [rsp + 56 + 16 * \\n], xmm\\n; .endr",
            "mov rdi, rsp",
            "call {choose}",
            "mov r11, rax",
            "mov rdi, [rsp]; mov rsi, [rsp + 8]; mov rdx, [rsp + 16]; mov rcx, [rsp + 24]",
            "mov r8, [rsp + 32]; mov r9, [rsp + 40]; mov rax, [rsp + 48]",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups xmm\\n, [rsp + 56 + 16 * \\n]; .endr",
            "add rsp, 184",
            "jmp r11",
            choose = sym $choose,
        )
    };
}

/// Exports a function of the C library's name, with [`redirect`] as its body.
macro_rules! redirected_hook {
    ($name:ident => $choose:path) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            $crate::linux::redirect::redirect!($choose)
        }
    };
}

pub(crate) use {redirect, redirected_hook};
