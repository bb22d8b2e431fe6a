//! Thread-local storage that costs a hook no call.
//!
//! In a library, `thread_local!` calls `__tls_get_addr` at each use, or with MinGW `TlsGetValue`, which clears the last
//! error. The ABIs have a direct way too, which stable Rust offers only through assembly.

/// Declares a function that gives the calling thread's own value of a type. The value starts as zeros, which must be
/// valid for the type, and is never dropped. The type must not be `Sync`, so that the reference stays on its thread.
macro_rules! zeroed_thread_local {
    ($visibility:vis fn $name:ident() -> $type:ty, in $symbol:literal) => {
        #[cfg(all(target_os = "linux", not(target_arch = "x86")))]
        std::arch::global_asm!(
            ".pushsection .tbss,\"awT\",%nobits",
            ".balign {align}",
            concat!(".globl ", $symbol),
            concat!(".hidden ", $symbol),
            concat!($symbol, ": .zero {size}"),
            ".popsection",
            align = const align_of::<$type>(),
            size = const size_of::<$type>(),
        );

        #[inline(always)]
        $visibility fn $name() -> &'static $type {
            let value: *const $type;
            // SAFETY: this is the ABI's way to a thread's own copy, which lives as long as the thread.
            unsafe {
                $crate::platform::tls::address!(value: $type, $symbol);
                &*value
            }
        }
    };
}

/// The library is loaded at start-up, so it may use the initial-exec model.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
macro_rules! address {
    ($value:ident: $type:ty, $symbol:literal) => {
        std::arch::asm!(
            "mov {0}, qword ptr fs:[0]",
            concat!("add {0}, qword ptr [rip + ", $symbol, "@GOTTPOFF]"),
            out(reg) $value,
            options(pure, nomem, nostack),
        )
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! address {
    ($value:ident: $type:ty, $symbol:literal) => {
        std::arch::asm!(
            concat!("adrp {0}, :gottprel:", $symbol),
            concat!("ldr {0}, [{0}, :gottprel_lo12:", $symbol, "]"),
            "mrs {1}, tpidr_el0",
            "add {0}, {0}, {1}",
            out(reg) $value,
            out(reg) _,
            options(pure, nomem, nostack),
        )
    };
}

/// Position-independent code needs a call here in any case, to find itself.
#[cfg(all(target_os = "linux", target_arch = "x86"))]
macro_rules! address {
    ($value:ident: $type:ty, $symbol:literal) => {
        thread_local!(static VALUE: std::mem::MaybeUninit<$type> = const { std::mem::MaybeUninit::zeroed() });
        $value = VALUE.with(std::mem::MaybeUninit::as_ptr);
    };
}

/// This is the way that the PE format's specification gives, in "The .tls Section". The offset is worked out here, since
/// GNU's linker spoils a section-relative one in a library that has to be moved.
#[cfg(windows)]
macro_rules! address {
    ($value:ident: $type:ty, $symbol:literal) => {
        unsafe extern "C" {
            static _tls_index: u32;
            /// The first field of the TLS directory is where the template starts.
            static _tls_used: usize;
        }
        #[unsafe(link_section = ".tls$")]
        static mut TEMPLATE: std::mem::MaybeUninit<$type> = std::mem::MaybeUninit::zeroed();
        let blocks: *const *const $type;
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, qword ptr gs:[0x58]", out(reg) blocks, options(pure, readonly, nostack));
        #[cfg(target_arch = "x86")]
        std::arch::asm!("mov {}, dword ptr fs:[0x2C]", out(reg) blocks, options(pure, readonly, nostack));
        $value = (*blocks.add(_tls_index as usize)).byte_add(&raw const TEMPLATE as usize - _tls_used);
    };
}

pub(crate) use {address, zeroed_thread_local};
