//! `glreel replay`: replays a capture with no display, and writes its frames.

use std::{io, io::Write, path::PathBuf};

use anyhow::Result;
use glreel_replay::Kind;
use glreel_session::frames::{Difference, Loop, NoPicture, Replay, Report};
use glreel_session::text::{Inert, and_more, counted};
use glreel_session::{warnings, worker};
use glreel_stream::FrameSet;

use crate::{input::Device, input::Input, outcome::Outcome, print};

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

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let (out, mut options) = (args.out.as_ref().map(Into::into), args.device.options());
        options.verify = args.verify;
        let replay = Replay { frames: args.frames.clone(), out, passes: args.passes, options };
        let (report, is_on_other_driver) = worker::ask("replay", capture, &replay)?;
        warnings::tell_notes(&report.notes);
        warnings::tell_diagnostics(capture.process()?, &report.diagnostics);
        if let missing @ [NoPicture { frame, reason }, ..] = &report.frames_without_picture[..] {
            let more = and_more(missing.len());
            print::note(format_args!("warning: frame {frame}{more} has no picture: {reason}; try another --frame-end"));
        }
        if let Some(damage) = &report.damage {
            let file = capture.path().display();
            print::note(format_args!("{file}: warning: {damage}; only what comes before was replayed"));
        }
        print::report(&report, args.json, |out| write(out, args, &report, is_on_other_driver))?;
        Ok(Outcome::finding_if(!report.is_fine() || capture.damage().is_some()))
    })
}

fn write(out: &mut impl Write, args: &Args, report: &Report, is_on_other_driver: bool) -> io::Result<()> {
    let (frames, calls) = (counted(report.frames, "frame"), counted(report.calls, "call"));
    writeln!(out, "Replayed {frames} and {calls} on {}", Inert(&report.driver))?;
    if let Some(folder) = &args.out {
        writeln!(out, "Wrote {} to {}", counted(report.written, "picture"), Inert(folder.display()))?;
    }
    report.looped.iter().try_for_each(|looped| write_loop(out, looped))?;
    match (report.verified, report.diagnostics.iter().find(|diagnostic| diagnostic.kind == Kind::Differs)) {
        (_, Some(first)) => {
            let (frame, call, function) = (first.frame, first.first_call, Inert(&first.function));
            writeln!(out, "Differs from the capture, first in frame {frame} at call {call} ({function})")
        }
        (Some(count), None) => writeln!(out, "Verified {} against the capture", counted(count, "digest")),
        (None, None) if is_on_other_driver => writeln!(
            out,
            "Not verified, as the capture is from another driver or profile; --verify compares all the same"
        ),
        (None, None) => Ok(()),
    }
}

fn write_loop(out: &mut impl Write, looped: &Loop) -> io::Result<()> {
    let (median, fastest, passes) =
        (looped.median_milliseconds, looped.fastest_milliseconds, looped.milliseconds.len());
    let plural = if passes == 1 { "" } else { "es" };
    writeln!(out, "Made {passes} pass{plural}: median {median:.3} ms, fastest {fastest:.3} ms, without the set-up")?;
    match looped.differences.first() {
        Some(Difference { pass, frame }) => writeln!(out, "Pass {pass} differs from pass 0, first in frame {frame}"),
        None if looped.compared && passes > 1 => writeln!(out, "Every pass drew the same pictures"),
        None => Ok(()),
    }
}
