//! `glreel replay`: replays a capture with no display, and writes its frames.

mod folder;
mod looping;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use glreel_replay::{Diagnostic, Kind, Replayer};
use glreel_stream::{FrameNumber, FrameSet, Process};
use serde::Serialize;

use crate::device::Device;
use crate::inert::Inert;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::point::count_before;
use crate::print::{self, counted};
use crate::progress::Progress;
use crate::{caveats, json, workers};
use folder::Folder;
pub use folder::framebuffer_frame;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The frames to write, after the last of which the replay stops: N, A-B, last, or a list with commas
    #[arg(long, value_name = "R")]
    frames: Option<FrameSet>,
    /// Writes each frame to DIR/frame-000000.png, in place of all the frames of an earlier replay
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Compares with the digests of what the program got even on another driver, and fails if there are none
    #[arg(long)]
    verify: bool,
    /// Replays the frames N times, each from the same starting state, and times them. With --out or --verify, it also
    /// compares the pictures of each pass with those of the first
    #[arg(long = "loop", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    passes: Option<u32>,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    driver: String,
    frames: u64,
    calls: u64,
    written: u64,
    verified: Option<u64>,
    /// Whether the capture has digests, but from another driver.
    #[serde(skip)]
    is_on_other_driver: bool,
    /// Of the captured driver's.
    missing_extensions: Vec<String>,
    diagnostics: Vec<Diagnostic>,
    frames_without_picture: Vec<NoPicture>,
    /// Why reading stopped early.
    damage: Option<String>,
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    looped: Option<looping::Loop>,
}

impl Report {
    fn with_findings_of(self, replayer: &Replayer) -> Self {
        let (driver, missing_extensions) = (replayer.driver(), replayer.missing_extensions());
        Self { driver, missing_extensions, diagnostics: replayer.diagnostics().to_vec(), ..self }
    }
}

#[derive(Serialize)]
struct NoPicture {
    frame: FrameNumber,
    reason: &'static str,
}

fn replay(args: &Args, process: &Process) -> Result<Report> {
    let frames = args.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?;
    ensure!(!args.verify || process.digests() > 0, "nothing to verify against: capture again with --digests");
    let folder = Folder::open(args, process, frames.as_ref())?;
    let mut options = args.device.options();
    let is_offscreen = folder.is_some() && glreel_replay::draws_only_offscreen(process);
    (options.verify, options.offscreen) = (args.verify, is_offscreen);
    if is_offscreen {
        print::note("note: the window is never drawn to, so the framebuffer that was is written as framebuffer-N.png");
    }
    let mut records = process.records().started();
    let (mut replayer, mut report) = (Replayer::new(process, options)?, Report::default());
    let last = frames.as_ref().map(FrameSet::last);
    let progress = Progress::new(
        "replaying",
        last.map_or(process.frames(), |last| count_before(&process.frame_numbers(), last.0 + 1)),
    );
    workers::with(|workers| {
        loop {
            let record = match records.next_record() {
                Ok(Some(record)) => record,
                Ok(None) => return Ok(()),
                Err(error) => {
                    report.damage = Some(error.to_string());
                    return Ok(());
                }
            };
            replayer.apply(&record)?;
            let place = record.place();
            if !place.ends_frame {
                continue;
            }
            report.frames += 1;
            progress.set(report.frames);
            if let Some(folder) =
                folder.as_ref().filter(|_| frames.as_ref().is_none_or(|frames| frames.contains(place.frame)))
            {
                match is_offscreen.then(|| replayer.offscreen_picture()) {
                    Some(Ok(picture)) => {
                        workers.run(picture.rgb.len(), move || folder.write_framebuffer(place.frame, &picture))?
                    }
                    Some(Err(reason)) => report.frames_without_picture.push(NoPicture { frame: place.frame, reason }),
                    None => {}
                }
                match replayer.picture() {
                    Ok(picture) => {
                        workers.run(picture.rgb.len(), move || folder.write(place.frame, &picture))?;
                        report.written += 1;
                    }
                    Err(reason) => report.frames_without_picture.push(NoPicture { frame: place.frame, reason }),
                }
            }
            if Some(place.frame) == last {
                return Ok(());
            }
        }
    })?;
    replayer.finish();
    Ok(Report {
        calls: count_before(&process.call_numbers(), records.place().call.0),
        verified: Some(replayer.verified()).filter(|&count| count > 0 || args.verify),
        is_on_other_driver: process.digests() > 0 && !replayer.is_on_captured_driver(),
        ..report.with_findings_of(&replayer)
    })
}

fn tell(args: &Args, process: &Process, report: &Report) -> Result<()> {
    caveats::tell_diagnostics(process, &report.diagnostics);
    if let [NoPicture { frame, reason }, others @ ..] = &report.frames_without_picture[..] {
        let others = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
        print::note(format_args!("warning: frame {frame}{others} has no picture: {reason}; try another --frame-end"));
    }
    if let Some(damage) = &report.damage {
        print::note(format_args!(
            "{}: warning: {damage}; only what comes before was replayed",
            args.input.file.display()
        ));
    }
    if args.json {
        return json::print(report);
    }
    print::results(|out| {
        writeln!(
            out,
            "Replayed {} and {} on {}",
            counted(report.frames, "frame"),
            counted(report.calls, "call"),
            Inert(&report.driver)
        )?;
        if let Some(folder) = &args.out {
            writeln!(out, "Wrote {} to {}", counted(report.written, "picture"), Inert(folder.display()))?;
        }
        report.looped.iter().try_for_each(|looped| looped.write(out))?;
        match (report.verified, report.diagnostics.iter().find(|diagnostic| diagnostic.kind == Kind::Differs)) {
            (_, Some(first)) => writeln!(
                out,
                "Differs from the capture, first in frame {} at call {} ({})",
                first.frame,
                first.first_call,
                Inert(&first.function)
            ),
            (Some(count), None) => writeln!(out, "Verified {} against the capture", counted(count, "digest")),
            (None, None) if report.is_on_other_driver => {
                writeln!(
                    out,
                    "Not verified, as the capture is from another driver or profile; --verify compares all the same"
                )
            }
            (None, None) => Ok(()),
        }
    })
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|opened| {
        let report = match args.passes {
            Some(passes) => looping::replay(args, &opened.reel, opened.process()?, passes)?,
            None => replay(args, opened.process()?)?,
        };
        ensure!(report.verified != Some(0), "nothing to verify against: the frames that were replayed have no digests");
        tell(args, opened.process()?, &report)?;
        let damaged = report.damage.is_some() || !opened.is_whole();
        let doubtful = !report.diagnostics.is_empty() || report.looped.is_some_and(|looped| !looped.is_fine());
        Ok(Outcome::finding_if(damaged || doubtful || !report.frames_without_picture.is_empty()))
    })
}
