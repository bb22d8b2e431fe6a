//! The signals that end a process, and the one that triggers a frame.

use std::io::{self, IsTerminal};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once, RwLock};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Signals, SignalsInfo};
use signal_hook::low_level::emulate_default_handler;

use super::program::is_readable;

/// A signal to the whole process group has reached the program too, and a second one makes many programs quit
/// uncleanly. That looks just like a signal to us alone, so the program is first given this long to end.
const PATIENCE: Duration = Duration::from_millis(500);

/// The ending signals whose present handler passes a test.
fn ending_signals(is_wanted: fn(libc::sighandler_t) -> bool) -> impl Iterator<Item = i32> {
    // SAFETY: the call only reads the disposition, into a struct for which zeros are valid.
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT].into_iter().filter(move |&signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && is_wanted(action.sa_sigaction)
    })
}

/// A signal that is ignored, as under `nohup`, must stay so for the program to inherit that.
fn is_not_ignored(handler: libc::sighandler_t) -> bool {
    handler != libc::SIG_IGN
}

/// A request to end.
#[derive(Clone, Copy)]
pub struct Interrupt(pub(super) Signal);

/// Keeps requests to end from ending this process, so that it can pass them on to a program and finish its own work.
pub struct Interrupts {
    received: SignalsInfo<WithRawSiginfo>,
    due: Vec<(Instant, Interrupt)>,
    any_seen: bool,
}

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        Ok(Self { received: SignalsInfo::new(ending_signals(is_not_ignored))?, due: Vec::new(), any_seen: false })
    }

    /// The next request that the program has not had by itself.
    pub fn next_to_pass_on(&mut self) -> Option<Interrupt> {
        for info in self.received.pending() {
            self.any_seen = true;
            // The terminal signals its whole foreground group.
            let signal = Signal::from_named_raw(info.si_signo).filter(|_| info.si_code != libc::SI_KERNEL);
            self.due.extend(signal.map(|signal| (Instant::now() + PATIENCE, Interrupt(signal))));
        }
        let at = self.due.iter().position(|&(when, _)| when <= Instant::now())?;
        Some(self.due.remove(at).1)
    }

    /// Whether [`Self::next_to_pass_on`] has seen any request, even one that it kept back.
    pub fn any_seen(&self) -> bool {
        self.any_seen
    }

    /// Lets such requests end this process again. Dropping `self` would only leave them without effect.
    pub fn release(self) {
        for signal in ending_signals(is_not_ignored) {
            let _ = signal_hook::flag::register_conditional_default(signal, Arc::new(AtomicBool::new(true)));
        }
    }
}

/// Makes Ctrl-C and its like wait for a few system calls that belong together, on whichever thread those are.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(watch);
    let _under_way = UNDER_WAY.read();
    work()
}

static UNDER_WAY: RwLock<()> = RwLock::new(());

/// Takes over the signals that would have ended the process at once, and no others.
fn watch() {
    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    // The thread installs the handlers itself, so that there are none if it cannot start.
    let _ = std::thread::Builder::new().spawn(move || {
        let signals = Signals::new(ending_signals(|handler| handler == libc::SIG_DFL));
        drop(ready);
        if let Ok(mut signals) = signals
            && let Some(signal) = signals.forever().next()
        {
            let _none_under_way = UNDER_WAY.write();
            let _ = emulate_default_handler(signal);
        }
    });
    let _ = is_ready.recv();
}

/// The user's requests for a frame: here, Enter in the terminal, or SIGUSR1.
pub struct Triggers {
    signals: Signals,
    has_terminal: bool,
}

/// A background job that read its terminal would be stopped.
fn is_in_foreground() -> bool {
    // SAFETY: these calls only ask for numbers.
    unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() }
}

impl Triggers {
    pub fn install() -> io::Result<Self> {
        Ok(Self { signals: Signals::new([libc::SIGUSR1])?, has_terminal: io::stdin().is_terminal() })
    }

    pub fn reads_terminal(&self) -> bool {
        self.has_terminal
    }

    fn enter_was_pressed(&self) -> bool {
        let (stdin, mut typed) = (io::stdin(), [0; 256]);
        self.has_terminal
            && is_readable(&stdin)
            && is_in_foreground()
            && rustix::io::read(&stdin, &mut typed).is_ok_and(|len| typed[..len].contains(&b'\n'))
    }

    /// Whether the user has asked since this was last called.
    pub fn fired(&mut self) -> bool {
        (self.signals.pending().count() > 0) | self.enter_was_pressed()
    }
}
