//! Counts frames in a capture of chosen ones, to pause where the collector has asked, and decides which get a digest.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use glreel_gl_api::Cmd;
use glreel_link::mailbox::NEVER;
use glreel_link::pause::Notice;
use glreel_stream::FrameEnd;

use crate::mode::{self, Mode};
use crate::{process::Process, sync::lock, thread};

/// Within so many frames of a pause, threads end their frames in turn, so that none runs past it.
const NEAR: u64 = 64;

/// Takes the digest of a picture of this size, if the user wants one of this frame, or if a sample is due.
pub fn take_digest<T>(process: &Process, [width, height]: [u32; 2], take: impl FnOnce() -> Option<T>) -> Option<T> {
    if wants_digests(process) {
        return take();
    }
    (process.settings.options.samples && lock(&process.sampling).is_due()).then_some(())?;
    let (began, digest) = (Instant::now(), take());
    lock(&process.sampling).taken(u64::from(width) * u64::from(height), began.elapsed());
    digest
}

/// Whether the process has swapped, or has a window that it can swap.
pub fn has_swaps(process: &Process) -> bool {
    process.has_swapped.load(Relaxed) || process.expects_swaps.load(Relaxed)
}

/// Whether the user wants digests of all that the frame under way shows and reads back.
pub fn wants_digests(process: &Process) -> bool {
    process.settings.options.digests && !mode::is_waiting() || mode::get().contains(Mode::DIGESTS)
}

pub const fn may_end_frame(cmd: Cmd) -> bool {
    FrameEnd::READ_PIXELS.or(FrameEnd::FINISH).or(FrameEnd::FLUSH).is_at(cmd)
}

/// Other threads may be about to end `under_way` more frames.
pub fn is_near_pause(process: &Process, under_way: u64) -> bool {
    process.output.mailbox().next_pause().saturating_sub(lock(&process.frames).frame() + under_way) < NEAR
}

/// The pause itself comes once the hook holds no lock.
fn recorded(process: &Process, is_at: impl Fn(FrameEnd) -> bool) {
    if mode::get().is_empty() {
        return;
    }
    let (mut frames, next_pause) = (lock(&process.frames), process.output.mailbox().next_pause());
    let Some(ended) = frames.count(is_at) else { return };
    thread::this().ends_frames.set(true);
    if frames.frame() >= next_pause || ended.is_renumbered && next_pause != NEVER {
        thread::this().is_pause_due.set(true);
    }
    process.output.stop_if_closed();
}

/// Takes note of a call that has raised an error, before that call is counted.
#[cold]
pub fn failed(process: &Process) {
    if mode::remove(Mode::AWAITS_ERROR) {
        mode::add(Mode::DIGESTS);
        process.output.mailbox().pause_before(0);
    }
}

/// Takes the text of a marker or debug message, by which a program can be its own trigger.
pub fn marked(process: &Process, text: &[u8]) {
    if text == glreel_link::MARKER.as_bytes() && !mode::get().is_empty() {
        process.notice(Notice::Marker);
        process.output.mailbox().pause_before(0);
    }
}

/// Counts a swap that was recorded.
pub fn swapped(process: &Process) {
    recorded(process, |end| end.includes(FrameEnd::SWAP));
}

/// Counts a call that was recorded, whether or not it succeeded.
pub fn called(process: &Process, cmd: Cmd) {
    if may_end_frame(cmd) {
        recorded(process, |end| end.is_at(cmd));
    }
}
