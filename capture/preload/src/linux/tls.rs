//! Thread-local storage that costs a hook no call.
//!
//! In a library, `thread_local!` calls `__tls_get_addr` at each use. This library is loaded at start-up, so it may use
//! the initial-exec model, which stable Rust offers only through assembly.

/// Declares a function that gives the calling thread's own value of a type. The value starts as zeros, which must be
/// valid for the type, and is never dropped. The type must not be `Sync`, so that the reference stays on its thread.
macro_rules! zeroed_thread_local {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident() -> $type:ty, in $symbol:literal) => {
        std::arch::global_asm!(
            ".pushsection .tbss,\"awT\",@nobits",
            ".balign {align}",
            concat!(".globl ", $symbol),
            concat!(".hidden ", $symbol),
            concat!($symbol, ": .zero {size}"),
            ".popsection",
            align = const align_of::<$type>(),
            size = const size_of::<$type>(),
        );

        $(#[$attribute])*
        #[inline(always)]
        $visibility fn $name() -> &'static $type {
            let value: *const $type;
            // SAFETY: this is the ABI's way to a thread's own copy, which lives as long as the thread.
            unsafe {
                std::arch::asm!(
                    "mov {0}, qword ptr fs:[0]",
                    concat!("add {0}, qword ptr [rip + ", $symbol, "@GOTTPOFF]"),
                    out(reg) value,
                    options(pure, nomem, nostack),
                );
                &*value
            }
        }
    };
}

pub(crate) use zeroed_thread_local;
