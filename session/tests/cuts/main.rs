//! Cuts traces at every call, and checks each cut's pictures, contents and state against the full replay.

mod depths;
mod images;
mod lists;
mod long_counts;
mod objects;
mod programs;
mod queries;
mod settings;

use glreel_replay::{Options, Replayer};
use glreel_session::cut::{Cut, Evidence, Request};
use glreel_stream::compose::Composer;
use glreel_stream::{CallNumber, FrameNumber, FrameSet, Process, ProcessInfo, ProcessWriter, Reel, script};

fn options() -> Options {
    let mut options = Options::default();
    (options.device, options.skip_checkpoints) = (Some("llvmpipe".to_owned()), true);
    options
}

struct Made {
    process: Process,
    cut: Cut,
    differences: Vec<String>,
}

fn cut(process: &Process, frames: &FrameSet, from_call: Option<CallNumber>, keep_all: bool) -> Made {
    let info = ProcessInfo { frame_end: Some(process.frame_end().to_string()), ..ProcessInfo::default() };
    let mut out = Composer::new(ProcessWriter::new(tempfile::tempfile().unwrap(), Default::default(), info).unwrap());
    let cut =
        Cut::write(process, &Request { frames, from_call, keep_all, options: options() }, &mut out, &drop).unwrap();
    let reel = Reel::from_file(out.into_sink().finish(Default::default()).unwrap()).unwrap();
    let process = reel.processes()[0].clone();
    let differences = cut.differences(&process, &Evidence::gather(&process, options()).unwrap()).unwrap();
    Made { process, cut, differences }
}

/// The frame and call of each call, and the last picture, from a replay that no snapshot has looked into.
fn plain_replay(process: &Process) -> (Vec<(FrameNumber, CallNumber)>, Option<Vec<u8>>) {
    let (mut replayer, mut records) = (Replayer::new(process, options()).unwrap(), process.records());
    let (mut places, mut picture) = (Vec::new(), None);
    while let Some(record) = records.next_record().unwrap() {
        replayer.apply(&record).unwrap();
        let place = record.place();
        places.extend(record.function().filter(|_| !place.set_up).map(|_| (place.frame, place.call)));
        picture = if place.ends_frame { replayer.picture().ok().map(|picture| picture.rgb) } else { picture };
    }
    assert!(replayer.diagnostics().is_empty(), "{:#?}", replayer.diagnostics());
    (places, picture)
}

#[track_caller]
fn check_from(trace: &str, wanted: impl Fn(&[(FrameNumber, CallNumber)]) -> Vec<(FrameNumber, CallNumber)>) {
    let has_context = trace.lines().any(|line| line.trim().starts_with("context 1"));
    let opening = if has_context { "" } else { "context 1\nwindow 1 8x8\ncurrent 1 on 1\n" };
    let process = script::process(&format!("{opening}{trace}\nswap 1"));
    let (places, picture) = plain_replay(&process);
    for (frame, call) in wanted(&places) {
        let frames = FrameSet::of(std::slice::from_ref(&(frame.0..process.frames()))).unwrap();
        let made = cut(&process, &frames, Some(call), false);
        assert!(made.differences.is_empty(), "cut at call {call}: {:#?}", made.differences);
        assert!(made.cut.shortfalls.is_empty(), "cut at call {call}: {:#?}", made.cut.shortfalls);
        assert!(plain_replay(&made.process).1 == picture, "cut at call {call}: another picture");
        // Every cut could be cut again, but that doubles the time.
        if call.0 % 4 == 0 || places.last() == Some(&(frame, call)) {
            let again = cut(&made.process, &frames, None, false);
            assert!(again.differences.is_empty(), "cut twice at call {call}: {:#?}", again.differences);
        }
    }
}

/// Cuts before every call. The trace ends with a swap of surface 1, and unless it makes context 1 itself, it starts
/// with that current on a window of 8x8.
#[track_caller]
fn check(trace: &str) {
    check_from(trace, <[_]>::to_vec);
}

/// Cuts only the last frame.
#[track_caller]
fn check_frame(trace: &str) {
    check_from(trace, |places| {
        places.iter().copied().find(|place| Some(place.0) == places.last().map(|last| last.0)).into_iter().collect()
    });
}
