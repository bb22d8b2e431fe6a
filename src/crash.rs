//! Turns a crash during a replay into an error that names the call, and a failed allocation anywhere into an error.
//!
//! All that the handler reaches is safe in a signal handler: it takes no lock, and allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use glreel_replay::Whereabouts;

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGABRT, "SIGABRT"),
];

/// A fault this near to the stack pointer is at the stack's end.
const STACK_REACH: usize = 64 << 10;

/// The actions that ours replaced, in the order of [`SIGNALS`].
static PREVIOUS: OnceLock<[libc::sigaction; 5]> = OnceLock::new();
static DIES_BY_SIGNAL: AtomicBool = AtomicBool::new(false);
static IS_TOLD: AtomicBool = AtomicBool::new(false);

thread_local! {
    static RAN_OUT_OF_MEMORY: Cell<bool> = const { Cell::new(false) };
}

/// Rust answers a failed allocation with the same signal as a driver does a failed assertion. This tells them apart.
struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

#[inline(always)]
fn watch(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        RAN_OUT_OF_MEMORY.set(true);
    }
    memory
}

// SAFETY: each method passes its caller's promises on to the system's allocator.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        watch(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        watch(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        watch(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

#[derive(Clone, Copy)]
enum Cause {
    Driver,
    Glreel,
    /// Either may have filled it.
    Stack,
    Memory,
}

/// From here on, a crash while a replayer lives, or a failed allocation, ends the process with one line and status 2.
pub fn report() {
    // SAFETY: all zeros is a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
    PREVIOUS.get_or_init(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        SIGNALS.map(|(signal, _)| {
            let mut previous = std::mem::zeroed();
            libc::sigaction(signal, &action, &mut previous);
            previous
        })
    });
}

/// For a process whose parent tells a crash from an error by how it ends. The line is still written.
pub fn die_by_signal() {
    DIES_BY_SIGNAL.store(true, Relaxed);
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
        _ if is_own_code(instruction) || std::thread::panicking() => Cause::Glreel,
        _ => Cause::Driver,
    })
}

fn is_replaying() -> bool {
    Whereabouts::all().next().is_some()
}

fn describe(out: &mut impl Write, cause: Cause, signal: &str) -> io::Result<()> {
    match cause {
        Cause::Driver => write!(out, "glreel: the driver crashed with {signal}"),
        Cause::Glreel => write!(out, "glreel: glreel itself crashed with {signal}"),
        Cause::Stack => write!(out, "glreel: the stack overflowed"),
        Cause::Memory => write!(out, "glreel: memory ran out"),
    }?;
    if let Some(here) = Whereabouts::here() {
        write!(out, " {here}")?;
    } else if is_replaying() {
        // A driver's threads lag behind the calls, and do not tell which replay they work for.
        write!(out, " on another thread, with the replay")?;
        for (at, replay) in Whereabouts::all().enumerate() {
            write!(out, "{} {replay}", if at == 0 { "" } else { " and another" })?;
        }
    }
    let advice = match cause {
        Cause::Driver => "`glreel calls` shows the call; try another --device, or report it to the driver's makers",
        Cause::Glreel => "report it as a bug in glreel, with the capture",
        Cause::Stack => "raise `ulimit -s`, or try another --device",
        Cause::Memory => "free some, or raise `ulimit -v`",
    };
    writeln!(out, "; {advice}")
}

fn tell(cause: Cause, signal: &str) {
    // A driver's threads tend to crash together. The first ends the process for all.
    if IS_TOLD.swap(true, Relaxed) {
        loop {
            // SAFETY: it takes no arguments.
            unsafe { libc::pause() };
        }
    }
    let mut line = io::Cursor::new([0; 768]);
    // A line that does not fit is still worth its start.
    let _ = describe(&mut line, cause, signal);
    // SAFETY: the position is within the array.
    unsafe { libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize) };
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both, as `SA_SIGINFO` was given.
    let (info, context) = unsafe { (&*info, &*context.cast()) };
    let at = SIGNALS.iter().position(|known| known.0 == signal).unwrap_or(0);
    let cause = cause(signal, info, context).filter(|cause| matches!(cause, Cause::Memory) || is_replaying());
    if let Some(cause) = cause {
        tell(cause, SIGNALS[at].1);
    }
    // SAFETY: a handler may call each of these, and the action is one that the kernel gave.
    unsafe {
        match (cause, PREVIOUS.get()) {
            (Some(_), _) if !DIES_BY_SIGNAL.load(Relaxed) => libc::_exit(2),
            // The fault comes again on return, and Rust's own handler reports a stack overflow.
            (None, Some(previous)) if info.si_code > 0 => libc::sigaction(signal, &previous[at], std::ptr::null_mut()),
            _ => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal)
            }
        };
    }
}
