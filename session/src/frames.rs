//! Replays frames, and writes their pictures.

mod folder;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use glreel_replay::{Diagnostic, Note, Options, Picture, Replayer};
use glreel_stream::{FrameNumber, FrameSet, wire};
use serde::{Deserialize, Serialize};

use crate::worker::{Host, OsPath, Request};
use crate::{Capture, Session, Stop, console::Progress, console::note, cutting, encoders, stop::count_before};
use folder::Folder;
pub use folder::framebuffer_frame;

#[derive(Serialize, Deserialize)]
pub struct Replay {
    /// The frames to write, after the last of which the replay stops.
    pub frames: Option<FrameSet>,
    pub out: Option<OsPath>,
    /// How often to loop over the frames.
    pub passes: Option<u32>,
    pub options: Options,
}

/// What a replay did. The field names are the keys of its JSON.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub driver: String,
    pub frames: u64,
    pub calls: u64,
    pub written: u64,
    pub verified: Option<u64>,
    /// The extensions that the captured driver had, and this one lacks.
    pub missing_extensions: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The program's own failures, which a faithful replay has too.
    pub notes: Vec<Note>,
    pub frames_without_picture: Vec<NoPicture>,
    /// Why reading stopped early.
    pub damage: Option<String>,
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    pub looped: Option<Loop>,
}

#[derive(Serialize, Deserialize)]
pub struct NoPicture {
    pub frame: FrameNumber,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
pub struct Loop {
    /// The time of each pass, with neither its set-up nor the reading of its pictures.
    pub milliseconds: Vec<f64>,
    pub median_milliseconds: f64,
    pub fastest_milliseconds: f64,
    /// Whether the set-up restores all that the frames use.
    pub start_is_exact: bool,
    /// Whether the pictures of each pass were compared with those of the first.
    pub compared: bool,
    pub differences: Vec<Difference>,
}

#[derive(Serialize, Deserialize)]
pub struct Difference {
    /// Passes count from 0.
    pub pass: usize,
    pub frame: FrameNumber,
}

impl Report {
    /// Gives a frame's picture, or else notes why it has none.
    fn keep(&mut self, frame: FrameNumber, picture: Result<Picture, &str>) -> Option<Picture> {
        picture.map_err(|reason| self.frames_without_picture.push(NoPicture { frame, reason: reason.to_owned() })).ok()
    }

    fn with_findings_of(self, replayer: &Replayer) -> Self {
        let (driver, missing_extensions) = (replayer.driver(), replayer.missing_extensions());
        let (diagnostics, notes) = (replayer.diagnostics().to_vec(), replayer.notes().to_vec());
        Self { driver, missing_extensions, diagnostics, notes, ..self }
    }

    pub fn is_fine(&self) -> bool {
        let loops_well =
            self.looped.as_ref().is_none_or(|looped| looped.start_is_exact && looped.differences.is_empty());
        loops_well && self.damage.is_none() && self.diagnostics.is_empty() && self.frames_without_picture.is_empty()
    }
}

impl Request for Replay {
    type Event = ();
    /// With whether the capture has digests, but from another driver.
    type Answer = (Report, bool);

    fn serve(self, host: &mut Host) -> Result<Self::Answer> {
        let capture = &host.capture()?;
        let (process, Self { options, .. }) = (capture.process()?, &self);
        let held = process.frame_numbers();
        let frames = self.frames.as_ref().map(|frames| frames.resolve(&held)).transpose()?;
        let open =
            |frames: Option<&FrameSet>| self.out.as_ref().map(|out| Folder::open(out, capture, frames)).transpose();
        let replayed = if let Some(passes) = self.passes {
            let frames = frames.or(FrameSet::of(&held)).context("the capture has no whole frame")?;
            (replay_looped(capture, &frames, open(Some(&frames))?.as_ref(), options, passes)?, false)
        } else {
            let has_digests = process.digests() > 0;
            ensure!(!options.verify || has_digests, "nothing to verify against: capture again with --digests");
            replay(capture, frames.as_ref(), open(frames.as_ref())?.as_ref(), options.clone())?
        };
        let verified = replayed.0.verified;
        ensure!(verified != Some(0), "nothing to verify against: the frames that were replayed have no digests");
        Ok(replayed)
    }
}

fn replay(
    capture: &Capture,
    frames: Option<&FrameSet>,
    folder: Option<&Folder>,
    mut options: Options,
) -> Result<(Report, bool)> {
    let (process, must_verify) = (capture.process()?, options.verify);
    let is_offscreen = folder.is_some() && glreel_replay::draws_only_offscreen(process);
    if is_offscreen {
        note("note: the window is never drawn to, so the framebuffer that was is written as framebuffer-N.png");
    }
    (options.offscreen, options.explain_failures) = (is_offscreen, true);
    let (mut session, mut report) = (Session::for_pictures(process, options)?, Report::default());
    let last = frames.map_or(FrameNumber(u64::MAX - 1), FrameSet::last);
    let held = process.frame_numbers();
    let progress = Progress::new("replaying", count_before(&held, last.0 + 1));
    let (mut runs, mut end_of_run) = (frames.into_iter().flat_map(FrameSet::runs), None);
    encoders::with(|encoders| {
        loop {
            if end_of_run.is_none_or(|end| report.frames > 0 && session.place().frame >= end)
                && let Some((first, last)) = runs.next()
            {
                end_of_run = Some(last);
                session.approach(&Stop::EndOf(first))?;
            }
            let frame = match session.next_frame() {
                Ok(Some(frame)) => frame,
                Ok(None) => return Ok(()),
                Err(error) => {
                    report.damage = Some(error.downcast::<glreel_stream::Error>()?.to_string());
                    return Ok(());
                }
            };
            report.frames = count_before(&held, frame.0 + 1);
            progress.set(report.frames);
            if let Some(folder) = folder.filter(|_| frames.is_none_or(|frames| frames.contains(frame))) {
                let replayer = session.replayer_mut();
                if let Some(picture) = is_offscreen.then(|| report.keep(frame, replayer.offscreen_picture())).flatten()
                {
                    encoders.run(picture.rgb.len(), move || folder.write_framebuffer(frame, &picture))?;
                }
                if let Some(picture) = report.keep(frame, replayer.picture()) {
                    encoders.run(picture.rgb.len(), move || folder.write(frame, &picture))?;
                    report.written += 1;
                }
            }
            if frame == last {
                return Ok(());
            }
        }
    })?;
    session.finish();
    let replayer = session.replayer();
    report.calls = count_before(&process.call_numbers(), session.next_call().0);
    report.verified = Some(replayer.verified()).filter(|&count| count > 0 || must_verify);
    Ok((report.with_findings_of(replayer), process.digests() > 0 && !replayer.is_on_captured_driver()))
}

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

/// `replay --loop`: cuts the frames out, and replays the cut again and again. Its set-up restores the starting state.
fn replay_looped(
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
    let median = sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]);
    let (median_milliseconds, fastest_milliseconds, start_is_exact) = (median, sorted[0], start.is_exact());
    let looped =
        Loop { milliseconds, median_milliseconds, fastest_milliseconds, start_is_exact, compared, differences };
    report.frames = frames.runs().iter().map(|(first, last)| last.0 - first.0 + 1).sum();
    report.verified = Some(session.replayer().verified()).filter(|&count| count > 0);
    Ok(Report { looped: Some(looped), ..report.with_findings_of(session.replayer()) })
}
