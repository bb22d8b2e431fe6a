//! `glreel view`: the replay behind the window, which `glreel-viewer` draws. `docs/view.md` gives the design.

mod engine;
mod history;
mod lister;
mod picture;
mod resources;
mod snapshots;
mod state;
mod stepper;

use std::ops::Range;

use anyhow::{Result, ensure};
use glreel_stream::{FrameNumber, Process};
use glreel_viewer::{Outline, Wish};

use crate::device::Device;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::point::Point;
use engine::{Capture, Remote};
use glreel_session::Stop;
use glreel_session::text::Inert;

#[derive(clap::Args)]
#[command(after_help = "With no point given, it opens at the end of the last frame.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    point: Point,
    #[command(flatten)]
    device: Device,
}

/// With the frame that never ended, if calls follow the last one that did. A crash leaves such a frame.
fn frames_with_calls(process: &Process) -> Result<Vec<Range<u64>>> {
    let mut frames = process.frame_numbers();
    let near = FrameNumber(frames.last().map_or(0, |frames| frames.end));
    let mut records = process.records().skip_bulk_data().starting_near(near);
    while let Some(record) = records.next_record()? {
        let frame = record.place().frame;
        if frame >= near && lister::is_row(&record, frame) {
            frames.push(frame.0..frame.0 + 1);
            break;
        }
    }
    ensure!(!frames.is_empty(), "the capture holds no OpenGL calls");
    Ok(frames)
}

fn outline(args: &Args, process: &Process) -> Result<Outline> {
    let frames = frames_with_calls(process)?;
    let (frame, call) = match args.point.resolve(process)?.or_else(|| Stop::last_frame(process).ok()) {
        Some(Stop::EndOf(frame)) => (frame, None),
        Some(stop) => stop.read(process, &mut |_| {}).map(|reached| (reached.place.frame, Some(reached.place.call)))?,
        None => (FrameNumber(frames[0].start), None),
    };
    let file = Inert(args.input.file.file_name().unwrap_or_default().display()).to_string();
    Ok(Outline { file, frames, start: Wish { frame, call, ..Wish::default() } })
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let process = capture.process()?.clone();
        let outline = outline(args, &process)?;
        // SAFETY: no driver has run yet.
        unsafe { glreel_replay::allow_environment_changes() };
        glreel_replay::load_driver(&process)?;
        let damage = capture.damage();
        let capture = Capture { info: capture.reel().info().clone(), process, options: args.device.options(), damage };
        glreel_viewer::run(outline, |updates| Box::new(Remote::start(capture, args.input.file.clone(), updates)))
    })?;
    // Other threads may be inside the driver, which `exit` would tear down beneath them.
    // SAFETY: it takes no pointer. No output is buffered, and the temporary files have no names.
    unsafe { libc::_exit(0) }
}
