//! `glreel capture`: runs a program and records its OpenGL calls.

mod chosen;
mod delivery;

use std::num::NonZeroU32;
use std::{ffi::OsString, path::PathBuf, process::ExitStatus};

use anyhow::{Context, Result, bail};
use glreel_capture::{Capture, Captured, Error, Key, Options, Running};
use glreel_os::{files::followed, files::whole};
use glreel_session::text::counted;
use glreel_session::warnings::{self, Warning};
use glreel_stream::{FrameEnd, FrameSet, Process, Reel};

use crate::{outcome::Outcome, print};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("choice").multiple(true), group = clap::ArgGroup::new("triggers").multiple(true))]
pub struct Args {
    /// The capture to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keeps just these frames, verified against the program's pixels, and stops recording after the last of them:
    /// N, A-B, last, or a list with commas
    #[arg(long, value_name = "R", group = "choice", conflicts_with_all = ["triggers", "on_error"])]
    frames: Option<FrameSet>,
    /// Keeps just the next whole frame after each trigger, in a file of its own: a key in the program's window, Enter in the terminal,
    /// `glreel trigger`, or a debug marker that says "glreel trigger"
    #[arg(long, groups = ["choice", "triggers"])]
    trigger: bool,
    /// The key for that: F1 to F24, Pause, ScrollLock or Insert
    #[arg(long, value_name = "KEY", default_value = "F12", requires = "triggers")]
    trigger_key: Key,
    /// How many frames each trigger keeps
    #[arg(long, value_name = "N", default_value = "1", requires = "triggers")]
    trigger_frames: NonZeroU32,
    /// Keeps just the frame in which the first GL error happens
    #[arg(long, group = "choice")]
    on_error: bool,
    /// Takes triggers too, and keeps the N frames before each of them, before that error, and before a crash or a kill
    #[arg(long, value_name = "N", groups = ["choice", "triggers"])]
    last: Option<NonZeroU32>,
    /// What ends those frames: any of swap, read-pixels, finish and flush, with commas
    /// [default: swap; with no swaps, read-pixels,finish; with none of those, flush]
    #[arg(long, value_name = "LIST", requires = "choice")]
    frame_end: Option<FrameEnd>,
    /// Stores a digest of every frame and readback, and not only of a sample of the frames; slower
    #[arg(long)]
    digests: bool,
    /// Stores no sample of digests, and so reads no frame back
    #[arg(long, conflicts_with_all = ["digests", "choice"])]
    no_digests: bool,
    /// Checks the real bindings before each call from the start, and not only once a bind is seen to escape; slower
    #[arg(long)]
    reconcile: bool,
    /// On Windows: does not start the program, but puts an opengl32.dll beside it, and records it when you start it
    #[arg(long)]
    drop_in: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

fn require_gl(captured: &Captured) -> Result<()> {
    let Some(cause) = &captured.empty else { return Ok(()) };
    let failure = captured.status.filter(|status| !status.success());
    let ending = failure.map(|status| format!(" (it ended with {status})")).unwrap_or_default();
    bail!("no OpenGL calls were recorded{ending}: {cause}")
}

fn tell_warnings(process: &Process) {
    let worth_telling = |warning: &Warning| !matches!(warning, Warning::LegacyCalls { .. });
    for warning in warnings::gather(process).into_iter().filter(worth_telling) {
        print::note(format_args!("warning: {warning}"));
    }
}

fn tell_drop_in(capture: &Capture) {
    if capture.drop_in {
        print::note(format_args!("start {} now; Ctrl-C ends the wait", capture.program.display()));
    }
}

/// As a shell gives it.
fn exit_status(status: ExitStatus) -> Outcome {
    Outcome::Status(glreel_os::process::shell_status(status).unwrap_or(2))
}

/// Runs `finish` as soon as recording has stopped, and waits for the program. `finish` tells whether all is well.
fn conclude(
    running: Running,
    captured: Result<Captured, Error>,
    finish: impl FnOnce() -> Result<bool>,
) -> Result<Outcome> {
    let finish = || {
        require_gl(&captured?)?;
        finish()
    };
    let (status, is_well) = if running.has_ended() {
        (running.wait(), finish()?)
    } else {
        print::note("recording has stopped, and the program runs on");
        // Everything is told now, and not when the program ends.
        let finished = finish().inspect_err(|error| print::note(format_args!("{error:#}")));
        let status = running.wait();
        let Ok(is_well) = finished else { return Ok(Outcome::Status(2)) };
        (status, is_well)
    };
    Ok(if is_well || !status.success() { exit_status(status) } else { Outcome::Finding })
}

pub fn run(args: &Args) -> Result<Outcome> {
    // It lasts until the counts are told, so that they are this capture's.
    let claim = whole::claim_capture(&followed(&args.output))?;
    let options =
        Options { digests: args.digests, samples: !args.no_digests, reconcile: args.reconcile, ..Options::default() };
    let (program, arguments) = (args.command[0].clone(), args.command[1..].to_vec());
    let capture = Capture {
        output: args.output.clone(),
        program,
        arguments,
        options,
        drop_in: args.drop_in,
        key: Some(args.trigger_key),
    };
    if args.frames.is_some() || args.trigger || args.on_error || args.last.is_some() {
        return chosen::run(args, capture, &claim);
    }
    let mut running = capture.start()?;
    tell_drop_in(&capture);
    let captured = running.record();
    conclude(running, captured, || tell_written(args).map(|()| true))
}

fn tell_written(args: &Args) -> Result<()> {
    let file = args.output.display();
    let reel = Reel::open(&args.output).with_context(|| file.to_string())?;
    reel.processes().iter().for_each(tell_warnings);
    if let Some(process) = reel.main_process().map(|number| &reel.processes()[number]) {
        let among = if reel.processes().len() > 1 {
            format!(" in the busiest of {} processes", reel.processes().len())
        } else {
            String::new()
        };
        print::note(format_args!(
            "wrote {file}: {} and {}{among}",
            counted(process.frames(), "frame"),
            counted(process.calls(), "call")
        ));
    }
    Ok(())
}
