//! A progress bar on stderr, shown only at a terminal and only once the work has proved slow.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::{io, io::IsTerminal, sync::Arc, sync::atomic::AtomicU64, sync::atomic::Ordering::Relaxed, time::Duration};
use std::{sync::mpsc::RecvTimeoutError::Timeout, thread, thread::JoinHandle};

use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// Its own thread draws, so the work never reads a clock, and one slow call does not hold the bar back.
struct Bar(Option<(Sender<()>, JoinHandle<()>)>);

/// Dropping what it gives erases the bar.
pub fn show(label: &'static str, position: Arc<AtomicU64>, total: u64) -> Option<Box<dyn Send + Sync>> {
    let (stop, stopped) = io::stderr().is_terminal().then(channel)?;
    let thread = thread::Builder::new().spawn(move || paint(label, total, &position, &stopped));
    Some(Box::new(Bar(Some((stop, thread.ok()?)))))
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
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
