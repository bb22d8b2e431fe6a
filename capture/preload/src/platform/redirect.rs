//! Hooks that end in a jump. The target sees the program's own arguments and return address, which `RTLD_NEXT` and
//! `RUNPATH` depend on, and its signature need not be known.
//!
//! `redirect!` is the body of a naked function that jumps to whatever an `extern "C" fn(&mut SavedCall)` returns.

use std::ffi::c_void;

/// The stack of a redirected call.
#[repr(C)]
pub struct SavedCall {
    #[cfg(target_arch = "x86")]
    pub caller: *const c_void,
    pub arguments: [usize; 6],
    /// The other registers that may hold arguments.
    #[cfg(not(target_arch = "x86"))]
    others: [u64; if cfg!(target_arch = "aarch64") { 21 } else { 17 }],
    #[cfg(not(target_arch = "x86"))]
    pub caller: *const c_void,
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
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

/// The callee has the 32 bytes below the saved call.
#[cfg(all(windows, target_arch = "x86_64"))]
macro_rules! redirect {
    ($choose:path) => {
        std::arch::naked_asm!(
            "sub rsp, 216",
            "mov [rsp + 32], rcx; mov [rsp + 40], rdx; mov [rsp + 48], r8; mov [rsp + 56], r9",
            ".irp n, 0, 1, 2, 3; movups [rsp + 80 + 16 * \\n], xmm\\n; .endr",
            "lea rcx, [rsp + 32]",
            "call {choose}",
            "mov rcx, [rsp + 32]; mov rdx, [rsp + 40]; mov r8, [rsp + 48]; mov r9, [rsp + 56]",
            ".irp n, 0, 1, 2, 3; movups xmm\\n, [rsp + 80 + 16 * \\n]; .endr",
            "add rsp, 216",
            "jmp rax",
            choose = sym $choose,
        )
    };
}

/// The arguments are on the stack already, which an old program aligns to only four bytes.
#[cfg(target_arch = "x86")]
macro_rules! redirect {
    ($choose:path) => {
        std::arch::naked_asm!(
            "mov eax, esp",
            "and esp, -16; sub esp, 16",
            "mov [esp], eax; mov [esp + 4], eax",
            "call {choose}",
            "mov esp, [esp + 4]",
            "jmp eax",
            choose = sym $choose,
        )
    };
}

/// A jump through x16 may land on a function that guards its entry.
#[cfg(target_arch = "aarch64")]
macro_rules! redirect {
    ($choose:path) => {
        std::arch::naked_asm!(
            "sub sp, sp, 224",
            "stp x0, x1, [sp]; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]; stp x6, x7, [sp, 48]",
            "stp q0, q1, [sp, 64]; stp q2, q3, [sp, 96]; stp q4, q5, [sp, 128]; stp q6, q7, [sp, 160]",
            "stp x8, x30, [sp, 208]",
            "mov x0, sp",
            "bl {choose}",
            "mov x16, x0",
            "ldp x0, x1, [sp]; ldp x2, x3, [sp, 16]; ldp x4, x5, [sp, 32]; ldp x6, x7, [sp, 48]",
            "ldp q0, q1, [sp, 64]; ldp q2, q3, [sp, 96]; ldp q4, q5, [sp, 128]; ldp q6, q7, [sp, 160]",
            "ldp x8, x30, [sp, 208]",
            "add sp, sp, 224",
            "br x16",
            choose = sym $choose,
        )
    };
}

pub(crate) use redirect;
