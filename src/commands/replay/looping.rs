//! `replay --loop`: cuts the frames out, and replays the cut again and again. Its set-up restores the starting state.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glreel_replay::{Picture, Replayer};
use glreel_stream::{FrameNumber, FrameSet, Process, Reel, wire};
use serde::Serialize;

use super::{Args, Folder, NoPicture, Report};
use crate::cutting;
use crate::progress::Progress;

#[derive(Serialize)]
pub struct Loop {
    /// Of each pass, with neither its set-up nor the reading of its pictures.
    milliseconds: Vec<f64>,
    median_milliseconds: f64,
    fastest_milliseconds: f64,
    /// Whether the set-up restores all that the frames use.
    start_is_exact: bool,
    /// Whether the pictures of each pass were compared with those of the first.
    compared: bool,
    /// Passes count from 0.
    differences: Vec<Difference>,
}

#[derive(Serialize)]
struct Difference {
    pass: usize,
    frame: FrameNumber,
}

impl Loop {
    pub fn is_fine(&self) -> bool {
        self.start_is_exact && self.differences.is_empty()
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { median_milliseconds: median, fastest_milliseconds: fastest, .. } = self;
        let passes = self.milliseconds.len();
        let plural = if passes == 1 { "" } else { "es" };
        writeln!(
            out,
            "Made {passes} pass{plural}: median {median:.3} ms, fastest {fastest:.3} ms, without the set-up"
        )?;
        match self.differences.first() {
            Some(Difference { pass, frame }) => {
                writeln!(out, "Pass {pass} differs from pass 0, first in frame {frame}")
            }
            None if self.compared && passes > 1 => writeln!(out, "Every pass drew the same pictures"),
            None => Ok(()),
        }
    }
}

/// Waits for the driver at both ends, so that work is charged to the calls that asked for it.
#[derive(Default)]
struct Stopwatch {
    total: Duration,
    started: Option<Instant>,
}

impl Stopwatch {
    fn run_if(&mut self, running: bool, replayer: &mut Replayer) {
        if running != self.started.is_some() {
            replayer.finish();
            self.total += self.started.map_or(Duration::ZERO, |started| started.elapsed());
            self.started = running.then(Instant::now);
        }
    }
}

type Shown = Result<Picture, &'static str>;

/// Gives the time and the number of calls. With `show`, it reads the picture of each frame.
fn pass(
    cut: &Process,
    frames: &FrameSet,
    replayer: &mut Replayer,
    mut show: Option<impl FnMut(FrameNumber, Shown) -> Result<()>>,
) -> Result<(Duration, u64)> {
    let (mut records, mut stopwatch, mut calls) = (cut.records(), Stopwatch::default(), 0);
    while let Some(record) = records.next_record()? {
        let place = record.place();
        let is_chosen = !place.set_up && frames.contains(place.frame);
        stopwatch.run_if(is_chosen, replayer);
        replayer.apply(&record)?;
        calls += u64::from(is_chosen && record.function().is_some());
        if let Some(show) = show.as_mut().filter(|_| is_chosen && place.ends_frame) {
            stopwatch.run_if(false, replayer);
            show(place.frame, replayer.picture())?;
        }
    }
    stopwatch.run_if(false, replayer);
    Ok((stopwatch.total, calls))
}

fn median(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

pub fn replay(args: &Args, reel: &Reel, process: &Process, passes: u32) -> Result<Report> {
    let held = process.frame_numbers();
    let frames = match &args.frames {
        Some(frames) => frames.resolve(&held)?,
        None => FrameSet::of(&held).context("the capture has no whole frame")?,
    };
    let folder = Folder::open(args, process, Some(&frames))?;
    let mut options = args.device.options();
    let (cut, start) = cutting::temporary(reel, process, &frames, options.clone())?;
    start.tell();

    (options.verify, options.skip_digests) = (args.verify, true);
    let (mut replayer, mut report) = (Replayer::new(&cut, options)?, Report::default());
    let (compared, progress) = (args.out.is_some() || args.verify, Progress::new("looping", passes.into()));
    let (mut milliseconds, mut differences, mut first_digests) = (Vec::new(), Vec::new(), Vec::new());
    for number in 0..passes as usize {
        let mut position = 0;
        let show = |frame, shown: Shown| {
            let digest = shown.as_ref().ok().map(|picture| wire::digest(&picture.rgb));
            position += 1;
            if number > 0 {
                differences
                    .extend((first_digests[position - 1] != digest).then_some(Difference { pass: number, frame }));
                return Ok(());
            }
            first_digests.push(digest);
            match (shown, &folder) {
                (Ok(picture), Some(folder)) => {
                    folder.write(frame, &picture)?;
                    report.written += 1;
                }
                (Ok(_), None) => {}
                (Err(reason), _) => report.frames_without_picture.push(NoPicture { frame, reason }),
            }
            Ok(())
        };
        let (time, calls) = pass(&cut, &frames, &mut replayer, compared.then_some(show))?;
        report.calls = calls;
        milliseconds.push(time.as_secs_f64() * 1000.0);
        progress.set(number as u64 + 1);
    }
    let mut sorted = milliseconds.clone();
    sorted.sort_by(f64::total_cmp);
    let (median_milliseconds, fastest_milliseconds, start_is_exact) = (median(&sorted), sorted[0], start.is_exact());
    Ok(Report {
        frames: frames.runs().iter().map(|(first, last)| last.0 - first.0 + 1).sum(),
        verified: Some(replayer.verified()).filter(|&count| count > 0),
        looped: Some(Loop {
            milliseconds,
            median_milliseconds,
            fastest_milliseconds,
            start_is_exact,
            compared,
            differences,
        }),
        ..report.with_findings_of(&replayer)
    })
}
