//! Makes a cut, verifies it in a fresh process, and writes it whole.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glreel_replay::{Diagnostic, Kind, Options};
use glreel_session::cut::{Cut, Error, Evidence, Request, Shortfall};
use glreel_stream::compose::Composer;
use glreel_stream::event::Event;
use glreel_stream::{CallNumber, CaptureInfo, FrameSet, Process, ProcessInfo, ProcessWriter, Reel};
use serde::Serialize;

use crate::progress::Progress;
use crate::{print, subprocess};

/// The JSON report has them all.
const DIFFERENCES_TOLD: usize = 20;

pub struct Job<'a> {
    pub reel: &'a Reel,
    pub process: &'a Process,
    /// Resolved against the process.
    pub frames: &'a FrameSet,
    pub from_call: Option<u64>,
    pub keep_all: bool,
    pub options: Options,
}

#[derive(Serialize)]
pub struct Report {
    pub driver: String,
    pub bytes: u64,
    pub objects_kept: usize,
    pub objects_left_out: usize,
    /// Between the cut's replay and the full one.
    pub differences: Vec<String>,
    pub not_restored: Vec<Shortfall>,
    /// Of the full replay.
    pub diagnostics: Vec<Diagnostic>,
}

/// Replays a cut in a process of its own, so that nothing can reach it from the full replay.
fn evidence(cut: File, options: &Options) -> Result<Result<Evidence, String>> {
    let mut command = subprocess::command("cut-evidence");
    command.args(options.device.iter().flat_map(|device| ["--device", device]));
    command.args(options.core.then_some("--core")).args(options.verify.then_some("--verify"));
    let output = command.stdin(cut).output().context("cannot start the cut's replay")?;
    if output.status.success() {
        return Ok(Ok(serde_json::from_slice(&output.stdout)?));
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    Ok(Err(format!(
        "its replay ended with {}: {}",
        output.status,
        errors.lines().last().unwrap_or("it gave no reason")
    )))
}

/// Begins the file of a cut.
pub fn composer(file: File, capture: &CaptureInfo, process: &Process) -> Result<Composer<ProcessWriter<File>>> {
    let mut capture = CaptureInfo { glreel: env!("CARGO_PKG_VERSION").to_owned(), ..capture.clone() };
    capture.imported.iter_mut().for_each(|imported| imported.cut_short = None);
    let (pid, executable) = (process.pid(), process.executable().to_owned());
    let process = ProcessInfo { pid, executable, frame_end: Some(process.frame_end().to_string()) };
    Ok(Composer::new(ProcessWriter::new(file, capture, process)?))
}

impl Job<'_> {
    /// A cut that differs is written too, and says so to whatever reads it. `place` is where `file` is, for errors.
    pub fn run(&self, file: &File, place: &Path) -> Result<Report> {
        ensure!(self.process.frames() > 0, "the capture has no whole frame");
        let cannot_write = || format!("cannot write the cut to {}", place.display());
        let mut out = composer(file.try_clone()?, self.reel.info(), self.process).with_context(cannot_write)?;
        let Self { frames, keep_all, .. } = *self;
        let request =
            Request { frames, from_call: self.from_call.map(CallNumber), keep_all, options: self.options.clone() };
        let progress = Progress::new("cutting", frames.last().0 + 1);
        let cut = Cut::write(self.process, &request, &mut out, &|frame| progress.set(frame.0));
        drop(progress);
        let cut = match cut {
            Err(Error::Write(error)) => Err(error).with_context(cannot_write)?,
            cut => cut?,
        };
        out.sink().writer().and_then(|(writer, _)| writer.flush()).with_context(cannot_write)?;
        let differences = match evidence(file.try_clone()?, &self.options)? {
            Ok(evidence) => cut.differences(&Reel::from_file(file.try_clone()?)?.processes()[0], &evidence)?,
            Err(failure) => vec![failure],
        };
        if let Some(first) = differences.first() {
            let (reason, advice) = (format!("this cut differs from the full capture: {first}"), "use the full capture");
            out.event(&Event::Gap { function: "glreel cut".to_owned(), reason, advice: advice.to_owned() });
        }
        let bytes = out
            .into_sink()
            .finish(self.reel.ending().unwrap_or_default())
            .with_context(cannot_write)?
            .metadata()?
            .len();
        let Cut { driver, shortfalls: not_restored, diagnostics, objects_kept, objects_left_out, .. } = cut;
        Ok(Report { driver, bytes, objects_kept, objects_left_out, differences, not_restored, diagnostics })
    }
}

/// Cuts the frames into a file that has no name, so that an interrupted command leaves nothing behind.
pub fn temporary(reel: &Reel, process: &Process, frames: &FrameSet, options: Options) -> Result<(Process, Report)> {
    let folder = std::env::temp_dir();
    let file = tempfile::tempfile().with_context(|| format!("cannot write the cut to {}", folder.display()))?;
    let report = Job { reel, process, frames, from_call: None, keep_all: false, options }.run(&file, &folder)?;
    Ok((Reel::from_file(file)?.processes().first().cloned().context("the cut is empty")?, report))
}

impl Report {
    /// Whether the cut equals the full replay, and that equals the program wherever it was verified.
    pub fn is_exact(&self) -> bool {
        self.differences.is_empty() && self.diagnostics.iter().all(|diagnostic| diagnostic.kind != Kind::Differs)
    }

    pub fn tell(&self) {
        self.diagnostics.iter().for_each(|diagnostic| print::note(format_args!("warning: {diagnostic}")));
        for Shortfall { what, reason } in &self.not_restored {
            print::note(format_args!("warning: not restored: {what}: {reason}"));
        }
        for difference in self.differences.iter().take(DIFFERENCES_TOLD) {
            print::note(format_args!("the cut differs: {difference}"));
        }
        if let more @ 1.. = self.differences.len().saturating_sub(DIFFERENCES_TOLD) {
            print::note(format_args!("the cut differs in {more} more ways, which `cut --json` lists"));
        }
    }
}
