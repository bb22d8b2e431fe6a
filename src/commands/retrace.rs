//! `glreel retrace`: stands in for apitrace's `glretrace` and `eglretrace`, under the runners that call those.

mod call_set;

use std::ffi::OsString;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use glreel_replay::{Picture, Replayer};
use glreel_stream::{CallNumber, FrameEnd, Process, Record};

use crate::device::Device;
use crate::inert::Inert;
use crate::input::{Input, Traces};
use crate::outcome::Outcome;
use crate::player::{Manner, Player};
use crate::{caveats, png, print, whole_file};
use call_set::CallSet;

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
    #[command(flatten)]
    manner: Manner,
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
    let name = words.first().and_then(|first| Path::new(first).file_name());
    let start: &[&str] = match name.and_then(|name| name.to_str()) {
        Some("glretrace") => &["glreel", "retrace"],
        Some("eglretrace") => &["glreel", "retrace", "--one-sample"],
        _ => return words,
    };
    words.splice(..1, start.iter().map(OsString::from));
    words
}

struct Snapshots<'a> {
    args: &'a Args,
    calls: CallSet,
    /// Like apitrace's count, this includes those with no picture.
    taken: u64,
    written: u64,
}

impl<'a> Snapshots<'a> {
    fn new(args: &'a Args) -> Option<Self> {
        let calls = CallSet::union(&args.snapshot).or(args.snapshot_prefix.as_ref().map(|_| CallSet::frames()))?;
        Some(Self { args, calls, taken: 0, written: 0 })
    }

    fn write(&mut self, number: u64, Picture { width, height, rgb, .. }: Picture) -> Result<()> {
        let mut name = self.args.snapshot_prefix.clone().unwrap_or_default();
        name.push(format!("{number:010}.png"));
        let path = Path::new(&name);
        if let Some(folder) = path.parent() {
            whole_file::create_folder(folder)?;
        }
        png::write_rgb(path, &self.args.trace, &rgb, [width, height])?;
        self.written += 1;
        print::results(|out| writeln!(out, "Wrote {}", Inert(path.display())))
    }

    /// Ends the replay at the last call of the set.
    fn after(&mut self, replayer: &mut Replayer, record: &Record) -> Result<ControlFlow<()>> {
        if !self.calls.contains(record) {
            return Ok(ControlFlow::Continue(()));
        }
        let CallNumber(call) = record.place().call;
        match self.args.manner.picture(replayer, record) {
            Ok(picture) => self.write(if self.args.call_nos { call } else { self.taken }, picture)?,
            Err(reason) => print::note(format_args!("warning: call {call} has no picture: {reason}")),
        }
        self.taken += 1;
        Ok(if call >= self.calls.last() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}

fn retrace(args: &Args, process: &Process) -> Result<Outcome> {
    let mut options = args.device.options();
    options.skip_digests = true;
    let (mut player, mut snapshots) = (Player::new(process, options)?, Snapshots::new(args));
    print::note(format_args!("note: replaying on {}", player.replayer.driver()));
    let mut after = |replayer: &mut Replayer, record: &Record| match &mut snapshots {
        Some(snapshots) => snapshots.after(replayer, record),
        None => Ok(ControlFlow::Continue(())),
    };
    let loops = args.loops.map_or(0, |loops| u64::try_from(loops).unwrap_or(u64::MAX));
    if player.play(&mut after)?.is_continue() && loops > 0 {
        if !player.ends_with_swap() {
            print::note(
                "warning: the trace does not end with a swap, so as in apitrace --loop repeats only the calls after \
                 its last one; `glreel replay --frames last --loop N` repeats a whole frame",
            );
        }
        player.repeat_last_frame(loops, &mut after)?;
    }
    let (seconds, frames) = (player.finish().as_secs_f64(), player.frames);
    caveats::tell_diagnostics(process, player.replayer.diagnostics());
    let rate = frames as f64 / seconds;
    print::results(|out| writeln!(out, "Rendered {frames} frames in {seconds:.6} secs, average of {rate:.4} fps"))?;
    // The runners take any other status for a crash, and judge by the pictures, so a diagnostic is no finding here.
    let has_nothing = snapshots.is_some_and(|snapshots| snapshots.written == 0);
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
    let mut input = Input::new(&args.trace, None, Some(FrameEnd::SWAP));
    input.traces = Traces { like_apitrace: true, samples_like_glretrace: !args.one_sample };
    input.read(|opened| retrace(args, opened.process()?))
}
