//! Outlives the signals that end the program, so that its file is finished, and passes on those meant for it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use glreel_os::signals::{ENDING, has_disposition};
use rustix::process::Signal;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

/// A signal to the whole process group has reached the program too, and a second one makes many quit uncleanly. The
/// two cases look alike, so the program is first given this long to end.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Signals {
    received: SignalsInfo<WithRawSiginfo>,
    due: Vec<(Instant, Signal)>,
    pub interrupted: bool,
}

/// One that is ignored, as under `nohup`, must stay so for the program to inherit that.
fn is_ignored(signal: i32) -> bool {
    has_disposition(signal, libc::SIG_IGN)
}

/// Lets the signals end this process again, as dropping [`Signals`] only leaves them without effect.
pub fn release() {
    for signal in ENDING.into_iter().filter(|&signal| !is_ignored(signal)) {
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::new(AtomicBool::new(true)));
    }
}

impl Signals {
    pub fn install() -> io::Result<Self> {
        let wanted = ENDING.into_iter().filter(|&signal| !is_ignored(signal));
        Ok(Self { received: SignalsInfo::new(wanted)?, due: Vec::new(), interrupted: false })
    }

    /// The next signal to send to the program.
    pub fn next_to_pass_on(&mut self) -> Option<Signal> {
        for info in self.received.pending() {
            self.interrupted = true;
            // The terminal signals its whole foreground group.
            let signal = Signal::from_named_raw(info.si_signo).filter(|_| info.si_code != libc::SI_KERNEL);
            self.due.extend(signal.map(|signal| (Instant::now() + PATIENCE, signal)));
        }
        let at = self.due.iter().position(|&(when, _)| when <= Instant::now())?;
        Some(self.due.remove(at).1)
    }
}
