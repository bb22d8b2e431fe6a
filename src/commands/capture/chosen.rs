//! `capture --frames` and its like: records everything beside the output, and cuts the wanted frames out of that.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glreel_capture::{Capture, Captured, Choice, Demand};
use glreel_os::{files::Claim, files::whole::Pending};
use glreel_replay::Options;
use glreel_session::{cutting::WriteCut, worker::Setup};
use glreel_stream::{FrameNumber, FrameSet, Place, Process, Record, Reel, wire};

use super::{Args, conclude, tell_warnings};
use crate::{input::Traces, outcome::Outcome, print};

/// The wanted frames that the process has, and whether that is all of them.
fn among(wanted: &[(FrameNumber, FrameNumber)], process: &Process) -> (Option<FrameSet>, bool) {
    let count = process.frames();
    let number = |frame: FrameNumber| if frame.0 == u64::MAX { count.saturating_sub(1) } else { frame.0 };
    let ranges = Vec::from_iter(wanted.iter().map(|&(first, last)| number(first)..(number(last) + 1).min(count)));
    (FrameSet::of(&ranges), wanted.iter().all(|&(first, last)| number(first).max(number(last)) < count))
}

/// The process whose frames are wanted, and the first and last of each run of them.
fn choose(args: &Args, captured: &Captured, reel: &Reel) -> Result<(usize, Vec<(FrameNumber, FrameNumber)>)> {
    let main = reel.main_process().context("the capture holds no OpenGL calls")?;
    if let Some(frames) = &args.frames {
        return Ok((captured.completed.unwrap_or(main), frames.runs()));
    }
    let has_failed = |&number: &usize| args.on_error && reel.processes()[number].failed_calls() > 0;
    let triggered = captured.triggered.get_key_value(&main).or(captured.triggered.last_key_value());
    let failing = || captured.completed.into_iter().chain([main]).chain(0..reel.processes().len()).find(has_failed);
    let number = triggered.map(|(&number, _)| number).or_else(failing).unwrap_or(main);
    let process = reel.processes()[number].clone();
    let process = args.frame_end.into_iter().fold(process, Process::with_frame_end);
    let (before, per_trigger) = (args.last.map_or(0, |last| last.get().into()), u64::from(args.trigger_frames.get()));
    let run = |first: u64, count: u64| (FrameNumber(first.saturating_sub(before)), FrameNumber(first + count - 1));
    let mut runs = Vec::from_iter(triggered.into_iter().flat_map(|it| it.1).map(|first| run(first.0, per_trigger)));
    runs.extend(args.on_error.then(|| first_error(&process)).transpose()?.flatten().map(|frame| run(frame.0, 1)));
    if before > 0 && process.frames() > 0 && captured.status.is_some_and(|status| !status.success()) {
        runs.push(run(process.frames(), 0));
    }
    let missed = [
        (args.trigger || before > 0, "no trigger came"),
        (args.on_error, "no call raised a GL error"),
        (before > 0, "the program did not fail"),
    ];
    let missed = Vec::from_iter(missed.iter().filter(|cause| cause.0).map(|cause| cause.1));
    ensure!(!runs.is_empty(), "no frame was chosen, as {}", missed.join(", and "));
    Ok((number, runs))
}

/// Tells of the first call that raised a GL error, and gives its frame.
fn first_error(process: &Process) -> Result<Option<FrameNumber>> {
    let mut records = process.records().skip_bulk_data();
    while process.failed_calls() > 0
        && let Some(record) = records.next_record()?
    {
        if let Record::Call(call) = record
            && call.error != 0
            && call.error != wire::NO_CONTEXT
        {
            let Place { call: number, frame, .. } = call.place;
            print::note(format_args!("the first GL error is in call {number} ({}, frame {frame})", call.cmd.name()));
            return Ok(Some(frame));
        }
    }
    Ok(None)
}

/// Tells whether the cut is exact. One that is not never takes the place of an earlier file.
fn write_cut(args: &Args, output: &Claim, full: &glreel_session::Capture, frames: &FrameSet) -> Result<bool> {
    let pending = Pending::new(output, full.path())?;
    let (mut options, mut setup) = (Options::default(), Setup::new("cut"));
    // Ctrl-C is for the program, and glreel outlives it.
    (options.verify, setup.launch.is_detached) = (true, true);
    let report = WriteCut::new(frames, options, &args.output).run(&setup, full, &pending.file()?)?;
    report.tell();
    let written = if report.is_exact() || !output.path().exists() {
        pending.keep()?;
        args.output.clone()
    } else {
        let beside = Claim::free_beside(output.path(), "cut");
        pending.keep_as(beside.path())?;
        beside.path().to_owned()
    };
    let has_digests = Reel::open(&written)?.processes().iter().any(|process| process.digests() > 0);
    let verdict = match (report.is_exact(), has_digests) {
        (true, true) => "verified against the program's own pixels",
        (true, false) => "verified against a full replay only, as the program neither showed nor read back any pixels",
        (false, _) => "which may not be what the program drew",
    };
    print::note(format_args!("wrote {}: {}, {verdict}", written.display(), frames.in_words()));
    Ok(report.is_exact())
}

/// Tells whether the user now has exactly what was asked for.
fn deliver(args: &Args, output: &Claim, captured: &Captured, full: &Path) -> Result<bool> {
    let (number, wanted) = choose(args, captured, &Reel::open(full)?)?;
    let full = glreel_session::Capture::open(full, Traces::default().open_options(Some(number), args.frame_end))?;
    let process = full.process()?;
    tell_warnings(process);
    let (frames, has_all) = among(&wanted, process);
    let drawn = FrameSet::of(&process.frame_numbers()).map_or("no whole frame".to_owned(), |all| all.in_words());
    let frames = frames.with_context(|| format!("the program ended before any wanted frame, having drawn {drawn}"))?;
    if !has_all {
        print::note(format_args!("warning: the program ended before the last wanted frame, having drawn {drawn}"));
    }
    Ok(write_cut(args, output, &full, &frames).context("the cut failed")? && has_all)
}

fn record(args: &Args, output: &Claim, capture: &Capture) -> Result<Outcome> {
    let (mut running, full) = (super::start(capture)?, &capture.output);
    if capture.options.demand().is_some_and(|demand| demand.per_trigger > 0) {
        let key = running.watches_key().then(|| format!("press {} in the program's window, ", args.trigger_key));
        let enter = io::stdin().is_terminal().then(|| "press Enter here, ".to_owned());
        let ways = String::from_iter([key, enter].into_iter().flatten());
        let or = if ways.is_empty() { "" } else { "or " };
        print::note(format_args!("to keep a frame, {ways}{or}run: glreel trigger {}", std::process::id()));
    }
    let captured = running.record(|frame| print::note(format_args!("keeping frame {frame}")));
    conclude(running, captured, |captured| {
        let kept = format!("the full capture is in {}", full.display());
        let is_exact = deliver(args, output, captured, full).map_err(|error| anyhow::anyhow!("{error:#}; {kept}"))?;
        match is_exact {
            true => fs::remove_file(full).with_context(|| format!("cannot remove {}", full.display()))?,
            false => print::note(kept),
        }
        Ok(is_exact)
    })
}

pub fn run(args: &Args, mut capture: Capture, output: &Claim) -> Result<Outcome> {
    capture.check_output()?;
    let full = Claim::free_beside(&args.output, "full");
    capture.output = full.path().to_owned();
    let per_trigger = if args.trigger || args.last.is_some() { args.trigger_frames.get() } else { 0 };
    let on_demand = Choice::OnDemand(Demand { per_trigger, on_error: args.on_error });
    capture.options.choice = Some(args.frames.clone().map_or(on_demand, Choice::Frames));
    // Any frame may prove to be among the last.
    capture.options.digests |= args.last.is_some();
    capture.options.frame_end = args.frame_end;
    record(args, output, &capture)
}
