//! `glreel retrace`: stands in for apitrace's `glretrace` and `eglretrace`, under the runners that call those.

use std::{ffi::OsString, io::Write, path::Path, path::PathBuf};

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use glreel_session::retrace::{CallSet, Retrace, Timing};
use glreel_session::{Capture, capture, text::Inert, worker::Setup};
use glreel_stream::FrameEnd;

use crate::{input::Device, input::Traces, outcome::Outcome, print};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// A .trace of apitrace, or a .reel
    trace: PathBuf,
    /// The calls to take pictures at, such as 30, 10-90/5, 100-/draw, frame, * or @FILE [default: frame]
    #[arg(long, short = 'S', value_name = "CALLSET", allow_negative_numbers = true)]
    snapshot: Vec<CallSet>,
    /// Writes each picture to PREFIX0000000000.png
    #[arg(long, short = 's', value_name = "PREFIX")]
    snapshot_prefix: Option<OsString>,
    /// Whether pictures are named by their calls, or else counted from 0
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_value = "true",
        default_missing_value = "true", value_parser = BoolishValueParser::new(), action = clap::ArgAction::Set)]
    call_nos: bool,
    /// Replays the last frame N more times, restoring nothing; with no N, or a negative one, until it is killed
    #[arg(long = "loop", value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "-1")]
    loops: Option<i64>,
    /// Gives every window one sample, as eglretrace does; the default under that name
    #[arg(long)]
    one_sample: bool,
    /// At a swap, takes the picture from the window even while a framebuffer object is bound
    #[arg(long)]
    snapshot_force_backbuffer: bool,
    /// Changes nothing: there is never a window
    #[arg(long)]
    headless: bool,
    /// Changes nothing: every replay is timed, and warnings come after it
    #[arg(long, short)]
    benchmark: bool,
    /// Changes nothing: one thread replays all
    #[arg(long)]
    singlethread: bool,
    #[command(flatten)]
    device: Device,
    // The runners pass these to time a trace, so they get a fuller refusal than other options.
    #[arg(long, hide = true)]
    pgpu: bool,
    #[arg(long, hide = true)]
    pframes: Option<String>,
}

/// The command line, with `retrace` put in if the binary was called by the name of apitrace's replayer.
pub fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    let name = words.first().and_then(|first| Path::new(first).file_stem());
    let start: &[&str] = match name.and_then(|name| name.to_str()) {
        Some("glretrace") => &["glreel", "retrace"],
        Some("eglretrace") => &["glreel", "retrace", "--one-sample"],
        _ => return words,
    };
    words.splice(..1, start.iter().map(OsString::from));
    words
}

fn retrace(args: &Args, capture: &Capture) -> Result<Outcome> {
    let request = Retrace {
        snapshots: CallSet::union(&args.snapshot).or(args.snapshot_prefix.as_ref().map(|_| CallSet::frames())),
        prefix: args.snapshot_prefix.as_ref().map(Into::into).unwrap_or_default(),
        call_numbers: args.call_nos,
        force_back_buffer: args.snapshot_force_backbuffer,
        loops: args.loops.map_or(0, |loops| u64::try_from(loops).unwrap_or(u64::MAX)),
        options: args.device.options(),
    };
    let (mut worker, mut has_nothing) = (Setup::new("retrace").start(Some(capture))?, request.snapshots.is_some());
    worker.send(&request, None);
    let Timing { frames, seconds } = worker.answer::<Retrace>(&mut |path| {
        has_nothing = false;
        print::results(|out| writeln!(out, "Wrote {}", Inert(path.display())))
    })?;
    let rate = frames as f64 / seconds;
    print::results(|out| writeln!(out, "Rendered {frames} frames in {seconds:.6} secs, average of {rate:.4} fps"))?;
    // The runners take any other status for a crash, and judge by the pictures, so a diagnostic is no finding here.
    if has_nothing {
        print::note("warning: no picture was written; `glreel calls` shows which calls --snapshot can name");
    }
    Ok(Outcome::finding_if(has_nothing))
}

pub fn run(args: &Args) -> Result<Outcome> {
    for (is_given, option) in [(args.pgpu, "--pgpu"), (args.pframes.is_some(), "--pframes")] {
        ensure!(
            !is_given,
            "{option} is not supported; `glreel profile` times each draw, and --benchmark gives a frame rate"
        );
    }
    let to_stdout = args.snapshot_prefix.as_ref().is_some_and(|prefix| prefix == "-");
    ensure!(!to_stdout, "--snapshot-prefix=- is not supported, as pictures go only to files; give a path");
    let mut options = Traces { like_apitrace: true }.open_options(None, Some(FrameEnd::SWAP));
    options.import.samples_like_glretrace = !args.one_sample;
    capture::read(&args.trace, options, |capture| retrace(args, capture))
}
