//! A progress bar on stderr, shown only at a terminal and only once the work has proved slow.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError::Timeout, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// Drop it before printing, which erases the bar.
pub struct Progress {
    position: Arc<AtomicU64>,
    /// Its own thread draws, so the work never reads a clock, and one slow call does not hold the bar back.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// `label` says what is being done, such as "replaying".
    pub fn new(label: &'static str, total: u64) -> Self {
        let position = Arc::<AtomicU64>::default();
        let start = || {
            let ((stop, stopped), position) = (channel(), position.clone());
            let thread = thread::Builder::new().spawn(move || paint(label, total, &position, &stopped));
            Some((stop, thread.ok()?))
        };
        Self { painter: io::stderr().is_terminal().then(start).flatten(), position }
    }

    /// Costs one store.
    #[inline]
    pub fn set(&self, position: u64) {
        self.position.store(position, Relaxed);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn paint(label: &'static str, total: u64, position: &AtomicU64, stopped: &Receiver<()>) {
    if stopped.recv_timeout(DELAY) != Err(Timeout) {
        return;
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left").expect("a valid template");
    let bar = ProgressBar::new(total).with_style(style).with_message(label).with_position(position.load(Relaxed));
    bar.reset_eta();
    bar.tick();
    while stopped.recv_timeout(REDRAW) == Err(Timeout) {
        bar.set_position(position.load(Relaxed));
    }
    bar.finish_and_clear();
}
