//! Makes a cut, verifies it in a fresh process, and writes it whole.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};
use glreel_replay::{Diagnostic, Kind, Options};
use glreel_stream::event::Event;
use glreel_stream::{CallNumber, FrameSet, Process, Reel, rewrite::Rewriter};
use serde::{Deserialize, Serialize};

use crate::cut::{self, Cut, Error, Evidence, Shortfall};
use crate::worker::{Crash, Host, OsPath, Request, Setup};
use crate::{Capture, console::Progress, console::note};

/// How many differences are told. The JSON report has them all.
const DIFFERENCES_TOLD: usize = 20;

/// This request writes to the file that comes with it. A cut that differs is written too, and says so to whatever reads it.
#[derive(Serialize, Deserialize)]
pub struct WriteCut {
    pub frames: FrameSet,
    pub from_call: Option<CallNumber>,
    pub keep_all: bool,
    pub options: Options,
    /// Where the file is, for errors.
    pub place: OsPath,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub driver: String,
    pub bytes: u64,
    pub objects_kept: usize,
    pub objects_left_out: usize,
    /// Each way in which the cut's replay differs from the full one.
    pub differences: Vec<String>,
    pub not_restored: Vec<Shortfall>,
    /// The diagnostics of the full replay.
    pub diagnostics: Vec<Diagnostic>,
}

impl Request for WriteCut {
    type Event = ();
    type Answer = Report;

    fn serve(self, host: &mut Host) -> Result<Report> {
        self.write(&host.capture()?, host.file.as_ref().context("no file came with the request")?)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GatherEvidence(Options);

impl Request for GatherEvidence {
    type Event = ();
    type Answer = Evidence;

    fn serve(self, host: &mut Host) -> Result<Evidence> {
        Ok(Evidence::gather(host.capture()?.process()?, self.0)?)
    }
}

/// Replays a cut in a worker of its own, so that nothing can reach it from the full replay.
fn differences(cut: &Cut, written: &Capture, options: &Options) -> Result<Vec<String>> {
    let error = match Setup::quiet("cut-evidence").start(Some(written))?.ask(&GatherEvidence(options.clone())) {
        Ok(evidence) => return Ok(cut.differences(written.process()?, &evidence)?),
        Err(error) => error,
    };
    let last_words = error.downcast_ref::<Crash>().filter(|crash| crash.diagnosis.is_none());
    let last_words = last_words.and_then(|crash| crash.log.last()).map(|words| format!(" ({words})"));
    Ok(vec![format!("its replay failed: {error}{}", last_words.unwrap_or_default())])
}

/// Writes the frames of several cuts, which are in order, as one. A `verdict` says how they differ from the program's.
pub fn join(cuts: &[Capture], verdict: Option<&str>, file: File) -> Result<()> {
    let (first, last) = cuts.first().zip(cuts.last()).context("there is nothing to join")?;
    let (mut out, mut verdict) = (Rewriter::new(file, first.reel().info(), first.process()?)?, verdict);
    for cut in cuts {
        let mut records = cut.process()?.records();
        while let Some(record) = records.next_record()? {
            if let Some(reason) = verdict.take_if(|_| !record.place().set_up) {
                let (function, advice) =
                    ("glreel capture".to_owned(), "capture the whole run, and cut the frames out of that");
                out.at(record.place())?.event(&Event::Gap {
                    function,
                    reason: reason.to_owned(),
                    advice: advice.to_owned(),
                });
            }
            out.copy(&record)?;
        }
    }
    Ok(out.finish(last.reel().ending()).map(drop)?)
}

impl WriteCut {
    pub fn new(frames: &FrameSet, options: Options, place: &Path) -> Self {
        Self { frames: frames.clone(), from_call: None, keep_all: false, options, place: place.into() }
    }

    /// Has a worker write the cut.
    pub fn run(&self, setup: &Setup, capture: &Capture, file: &File) -> Result<Report> {
        let mut worker = setup.start(Some(capture))?;
        worker.send(self, Some(file));
        worker.answer::<Self>(&mut Ok)
    }

    fn write(&self, capture: &Capture, file: &File) -> Result<Report> {
        let (reel, process, Self { frames, from_call, keep_all, .. }) = (capture.reel(), capture.process()?, self);
        ensure!(process.frames() > 0, "the capture has no whole frame");
        let cannot_write = || format!("cannot write the cut to {}", self.place.display());
        let mut out =
            Rewriter::new(file.try_clone()?, reel.info(), process).with_context(cannot_write)?.into_composer();
        let request =
            cut::Request { frames, from_call: *from_call, keep_all: *keep_all, options: self.options.clone() };
        let progress = Progress::new("cutting", frames.last().0 + 1);
        let cut = Cut::write(process, &request, &mut out, &|frame| progress.set(frame.0));
        drop(progress);
        let cut = match cut {
            Err(Error::Write(error)) => Err(error).with_context(cannot_write)?,
            cut => cut?,
        };
        out.sink().writer().and_then(|(writer, _)| writer.flush()).with_context(cannot_write)?;
        let written = Capture::of_file(&self.place, file.try_clone()?, None)?;
        let differences = differences(&cut, &written, &self.options)?;
        if let Some(first) = differences.first() {
            let (reason, advice) = (format!("this cut differs from the full capture: {first}"), "use the full capture");
            out.event(&Event::Gap { function: "glreel cut".to_owned(), reason, advice: advice.to_owned() });
        }
        let bytes =
            out.into_sink().finish(reel.ending().unwrap_or_default()).with_context(cannot_write)?.metadata()?.len();
        let Cut { driver, shortfalls: not_restored, diagnostics, objects_kept, objects_left_out, .. } = cut;
        Ok(Report { driver, bytes, objects_kept, objects_left_out, differences, not_restored, diagnostics })
    }
}

/// Within a worker, this cuts the frames into a file that has no name, so that an interrupted command leaves nothing behind.
pub fn temporary(capture: &Capture, frames: &FrameSet, options: Options) -> Result<(Process, Report)> {
    let folder = std::env::temp_dir();
    let file = tempfile::tempfile().with_context(|| format!("cannot write the cut to {}", folder.display()))?;
    let report = WriteCut::new(frames, options, &folder).write(capture, &file)?;
    Ok((Reel::from_file(file)?.processes().first().cloned().context("the cut is empty")?, report))
}

impl Report {
    /// Whether the cut equals the full replay, and that equals the program wherever it was verified.
    pub fn is_exact(&self) -> bool {
        self.differences.is_empty() && self.diagnostics.iter().all(|diagnostic| diagnostic.kind != Kind::Differs)
    }

    pub fn tell(&self) {
        self.diagnostics.iter().for_each(|diagnostic| note(format_args!("warning: {diagnostic}")));
        for Shortfall { what, reason } in &self.not_restored {
            note(format_args!("warning: not restored: {what}: {reason}"));
        }
        for difference in self.differences.iter().take(DIFFERENCES_TOLD) {
            note(format_args!("the cut differs: {difference}"));
        }
        if let more @ 1.. = self.differences.len().saturating_sub(DIFFERENCES_TOLD) {
            note(format_args!("the cut differs in {more} more ways, which `cut --json` lists"));
        }
    }
}
