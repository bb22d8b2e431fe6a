//! `replay --loop`: cuts the frames out, and replays the cut again and again. Its set-up restores the starting state.

use std::time::{Duration, Instant};

use anyhow::Result;
use glreel_replay::{Options, Picture};
use glreel_stream::{FrameNumber, FrameSet, wire};

use super::folder::Folder;
use super::report::{Difference, Loop, Report};
use crate::console::Progress;
use crate::{Capture, Session, cutting};

/// Waits for the driver at both ends, so that work is charged to the calls that asked for it.
#[derive(Default)]
struct Stopwatch {
    total: Duration,
    started: Option<Instant>,
}

impl Stopwatch {
    fn run_if(&mut self, running: bool, session: &mut Session) {
        if running != self.started.is_some() {
            session.finish();
            self.total += self.started.map_or(Duration::ZERO, |started| started.elapsed());
            self.started = running.then(Instant::now);
        }
    }
}

type Shown = Result<Picture, &'static str>;

/// Gives the time and the number of calls. With `show`, it reads the picture of each frame.
fn pass(
    frames: &FrameSet,
    session: &mut Session,
    mut show: Option<impl FnMut(FrameNumber, Shown) -> Result<()>>,
) -> Result<(Duration, u64)> {
    let (mut records, mut stopwatch, mut calls) = (session.process().records(), Stopwatch::default(), 0);
    while let Some(record) = records.next_record()? {
        let place = record.place();
        let is_chosen = !place.set_up && frames.contains(place.frame);
        stopwatch.run_if(is_chosen, session);
        session.apply(&record)?;
        calls += u64::from(is_chosen && record.function().is_some());
        if let Some(show) = show.as_mut().filter(|_| is_chosen && place.ends_frame) {
            stopwatch.run_if(false, session);
            show(place.frame, session.replayer_mut().picture())?;
        }
    }
    stopwatch.run_if(false, session);
    Ok((stopwatch.total, calls))
}

fn median(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

pub fn replay(
    capture: &Capture,
    frames: &FrameSet,
    folder: Option<&Folder>,
    options: &Options,
    passes: u32,
) -> Result<Report> {
    let (mut for_cut, mut timed) = (options.clone(), options.clone());
    (for_cut.verify, timed.skip_digests) = (false, true);
    let (cut, start) = cutting::temporary(capture, frames, for_cut)?;
    start.tell();

    let (mut session, mut report) = (Session::for_pictures(&cut, timed)?, Report::default());
    let (compared, progress) = (folder.is_some() || options.verify, Progress::new("looping", passes.into()));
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
            if let Some((picture, folder)) = report.keep(frame, shown).zip(folder) {
                folder.write(frame, &picture)?;
                report.written += 1;
            }
            Ok(())
        };
        let (time, calls) = pass(frames, &mut session, compared.then_some(show))?;
        report.calls = calls;
        milliseconds.push(time.as_secs_f64() * 1000.0);
        progress.set(number as u64 + 1);
    }
    let mut sorted = milliseconds.clone();
    sorted.sort_by(f64::total_cmp);
    let (median_milliseconds, fastest_milliseconds, start_is_exact) = (median(&sorted), sorted[0], start.is_exact());
    Ok(Report {
        frames: frames.runs().iter().map(|(first, last)| last.0 - first.0 + 1).sum(),
        verified: Some(session.replayer().verified()).filter(|&count| count > 0),
        looped: Some(Loop {
            milliseconds,
            median_milliseconds,
            fastest_milliseconds,
            start_is_exact,
            compared,
            differences,
        }),
        ..report.with_findings_of(session.replayer())
    })
}
