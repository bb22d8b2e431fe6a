//! Catches the signals of a crash.
//!
//! All that the handler reaches is safe in a signal handler: it takes no lock, and allocates nothing.

use std::ffi::{c_int, c_void};
use std::{sync::OnceLock, sync::atomic::AtomicBool, sync::atomic::Ordering::Relaxed};

use crate::crash::{Cause, Crash, RAN_OUT_OF_MEMORY};

/// The next steps after [`Cause::Stack`] and [`Cause::Memory`].
pub const STACK_ADVICE: &str = "raise `ulimit -s`, or try another --device";
pub const MEMORY_ADVICE: &str = "free some, or raise `ulimit -v`";

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGABRT, "SIGABRT"),
];

/// A fault this near to the stack pointer is at the stack's end.
const STACK_REACH: usize = 64 << 10;

static HANDLER: OnceLock<fn(Crash)> = OnceLock::new();
static HAS_CRASHED: AtomicBool = AtomicBool::new(false);

/// Calls `handler` on the first thread that crashes, and then lets the process die as it would have. The handler must
/// take no lock and allocate nothing. Only the first call of this function counts.
pub fn on_crash(handler: fn(Crash)) {
    HANDLER.get_or_init(|| handler);
    // SAFETY: all zeros is a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        SIGNALS.iter().for_each(|&(signal, _)| _ = libc::sigaction(signal, &action, std::ptr::null_mut()));
    }
}

/// For a handler: writes to stderr, and ends the process at once.
pub fn exit(message: &[&str], status: i32) -> ! {
    // SAFETY: a signal handler may call both, and the length is the text's own.
    unsafe {
        message.iter().for_each(|piece| _ = libc::write(libc::STDERR_FILENO, piece.as_ptr().cast(), piece.len()));
        libc::_exit(status)
    }
}

/// The instruction and stack pointers of the interrupted code.
fn registers(context: &libc::ucontext_t) -> [usize; 2] {
    let machine = &context.uc_mcontext;
    #[cfg(target_arch = "x86_64")]
    return [libc::REG_RIP, libc::REG_RSP].map(|register| machine.gregs[register as usize] as usize);
    #[cfg(target_arch = "aarch64")]
    return [machine.pc as usize, machine.sp as usize];
}

fn is_own_code(address: usize) -> bool {
    // The linker defines these around the executable's code.
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    (&raw const __executable_start as usize..&raw const etext as usize).contains(&address)
}

/// `None` for a signal that another process sent.
fn cause(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) -> Option<Cause> {
    let ([instruction, stack], is_fault) = (registers(context), info.si_code > 0);
    // SAFETY: a signal that was sent has a sender, and a fault has an address.
    Some(match signal {
        _ if !is_fault && unsafe { info.si_pid() } as u32 != std::process::id() => return None,
        libc::SIGSEGV if is_fault && (unsafe { info.si_addr() } as usize).abs_diff(stack) < STACK_REACH => Cause::Stack,
        libc::SIGABRT if RAN_OUT_OF_MEMORY.get() => Cause::Memory,
        _ if is_own_code(instruction) || std::thread::panicking() => Cause::Executable,
        _ => Cause::Library,
    })
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both, as `SA_SIGINFO` was given.
    let (info, context) = unsafe { (&*info, &*context.cast()) };
    let at = SIGNALS.iter().position(|known| known.0 == signal).unwrap_or(0);
    let cause = cause(signal, info, context);
    if let Some((cause, handler)) = cause.zip(HANDLER.get()) {
        // A driver's threads tend to crash together. The first ends the process for all.
        if HAS_CRASHED.swap(true, Relaxed) {
            loop {
                // SAFETY: it takes no arguments.
                unsafe { libc::pause() };
            }
        }
        handler(Crash { cause, fault: SIGNALS[at].1 });
    }
    // SAFETY: a handler may call each of these.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
