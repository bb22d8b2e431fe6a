//! Triggers as Enter in the terminal, or SIGUSR1.

use std::io::{self, IsTerminal};

use signal_hook::iterator::Signals;

use super::program::is_readable;

/// The user's requests for a frame.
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
