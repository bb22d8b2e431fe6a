//! Makes Ctrl-C and its like wait for a few system calls that belong together, on whichever thread those are.

use std::sync::{Once, RwLock};

use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::signals::{ENDING, has_disposition};

static UNDER_WAY: RwLock<()> = RwLock::new(());

/// Takes over the signals that would have ended the process at once, and no others.
fn watch() {
    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    // The thread installs the handlers itself, so that there are none if it cannot start.
    let _ = std::thread::Builder::new().spawn(move || {
        let signals = Signals::new(ENDING.into_iter().filter(|&signal| has_disposition(signal, libc::SIG_DFL)));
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

pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(watch);
    let _under_way = UNDER_WAY.read();
    work()
}
