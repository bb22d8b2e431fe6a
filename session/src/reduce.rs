//! Shrinks a capture for as long as a test still holds. `docs/edit.md` describes the steps.

mod groups;
pub mod judge;
mod statements;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{io, ops::Range};

use anyhow::{Context, Result, ensure};
use glreel_os::files::{Claim, Scratch, whole::Pending};
use glreel_stream::{FrameNumber, FrameSet, Process, Record, owned::OwnedRecord, rewrite::Rewriter};
use serde::Serialize;

use crate::console::{Progress, note};
use crate::{Capture, OpenOptions, cutting::WriteCut, shaders::Source, text::counted, worker::Setup};
use groups::Groups;
use judge::Judge;

/// The frames that the test needs may have no more records than this, as all are held in memory.
const MAX_RECORDS: usize = 5_000_000;

#[derive(Serialize)]
pub struct Report {
    /// These count the calls of a cut's set-up too.
    pub calls_before: u64,
    pub calls: u64,
    pub bytes: u64,
    pub tests: u64,
}

/// The records that are left, each with any other text that it gives as a source.
#[derive(Default)]
struct Candidate {
    records: Vec<OwnedRecord>,
    texts: rustc_hash::FxHashMap<usize, Vec<u8>>,
    is_dropped: Vec<bool>,
}

struct Reducer<'a> {
    input: &'a Capture,
    output: &'a Claim,
    judge: Judge,
    /// Where the test finds each candidate.
    path: PathBuf,
    best: Candidate,
}

fn all_calls(process: &Process) -> u64 {
    process.calls() + process.set_up_calls()
}

impl Reducer<'_> {
    /// Tests the file that `write` makes, and makes it the output if the test holds. So Ctrl-C loses nothing.
    fn attempt(&mut self, write: impl FnOnce(&Self, File) -> Result<()>) -> Result<bool> {
        // A test that was killed may still have the earlier file open.
        let _ = fs::remove_file(&self.path);
        let file = File::options().read(true).write(true).create_new(true).open(&self.path);
        let cannot_write = || format!("cannot write {}", self.path.display());
        file.map_err(Into::into).and_then(|file| write(self, file)).with_context(cannot_write)?;
        let holds = self.judge.holds(&self.path)?;
        if holds {
            Pending::new(self.output, self.input.path())?
                .write(|out| Ok(io::copy(&mut File::open(&self.path)?, out).map(drop)?))?;
        }
        Ok(holds)
    }

    fn rewriter(&self, file: File) -> Result<Rewriter<File>> {
        let mut info = self.input.reel().info().clone();
        info.edits.push("reduced".to_owned());
        Ok(Rewriter::new(file, &info, self.input.process()?)?)
    }

    /// Writes the calls up to the end of a frame, with no digests of what the program showed.
    fn write_start(&self, process: &Process, last: Option<u64>, file: File) -> Result<()> {
        let (mut records, mut out) = (process.records(), self.rewriter(file)?);
        while let Some(record) = records.next_record()?.filter(|it| last.is_none_or(|last| it.place().frame.0 <= last))
        {
            if !matches!(&record, Record::Event(record) if record.event.is_comparable_digest()) {
                out.copy(&record)?;
            }
        }
        Ok(out.finish(self.input.reel().ending()).map(drop)?)
    }

    fn attempt_cut(&mut self, frame: u64) -> Result<bool> {
        let (file, frames) = (tempfile::tempfile()?, FrameSet::one(FrameNumber(frame)));
        let cut = WriteCut::new(&frames, self.judge.options(), &self.path);
        if cut.run(&Setup::quiet("cut"), self.input, &file).is_err() {
            return Ok(false);
        }
        let cut = Capture::of_file(self.input.path(), file, None)?;
        self.attempt(|this, file| this.write_start(cut.process()?, None, file))
    }

    /// Finds the first frame by which the test holds, and cuts that out if it is enough.
    fn drop_frames(&mut self) -> Result<()> {
        let process = self.input.process()?;
        let frames = Vec::from_iter(process.frame_numbers().into_iter().flatten());
        let (mut fails, mut holds, progress) = (0, frames.len(), Progress::new("dropping frames", frames.len() as u64));
        // The last frame is the usual one to be wrong, and to cut it out takes only one replay.
        if holds < 2 || self.attempt_cut(frames[holds - 1])? {
            return Ok(());
        }
        while fails < holds {
            let middle = (fails + holds) / 2;
            match self.attempt(|this, file| this.write_start(process, Some(frames[middle]), file))? {
                true => holds = middle,
                false => fails = middle + 1,
            }
            progress.set((frames.len() + fails - holds) as u64);
        }
        frames.get(holds).filter(|_| holds > 0).map_or(Ok(()), |&frame| self.attempt_cut(frame).map(drop))
    }

    fn load_output(&mut self) -> Result<()> {
        let capture = Capture::open(self.output.path(), OpenOptions::default())?;
        let (mut reader, mut records) = (capture.process()?.records(), Vec::new());
        while let Some(record) = reader.next_record()? {
            ensure!(records.len() < MAX_RECORDS, "the test needs more than {MAX_RECORDS} calls, which is the limit");
            records.push(OwnedRecord::new(&record));
        }
        self.best = Candidate { is_dropped: vec![false; records.len()], records, ..Candidate::default() };
        Ok(())
    }

    fn attempt_best(&mut self) -> Result<bool> {
        self.attempt(|this, file| {
            let (mut out, Candidate { records, texts, is_dropped }) = (this.rewriter(file)?, &this.best);
            for (at, record) in records.iter().enumerate().filter(|&(at, _)| !is_dropped[at]) {
                match record.as_call().zip(texts.get(&at)) {
                    Some((call, text)) => out.at(call.place)?.copy_call(&call, &Source::arguments(&call, text)),
                    None => out.copy(&record.as_record())?,
                }
            }
            Ok(out.finish(this.input.reel().ending()).map(drop)?)
        })
    }

    /// Tries to do without some of `count` things: all, then halves, and so on down to single ones. It goes from the
    /// end, as what comes later depends on what comes before.
    fn shrink(
        &mut self,
        label: &'static str,
        count: usize,
        without: &mut dyn FnMut(&mut Self, Range<usize>) -> Result<bool>,
    ) -> Result<bool> {
        let (mut parts, mut has_shrunk, progress) =
            (Vec::from_iter((count > 0).then_some(0..count)), false, Progress::new(label, count as u64));
        while let Some(part) = parts.pop() {
            progress.set((count - part.end) as u64);
            if without(self, part.clone())? {
                has_shrunk = true;
            } else if part.len() > 1 {
                let middle = part.start + part.len() / 2;
                parts.extend([part.start..middle, middle..part.end]);
            }
        }
        Ok(has_shrunk)
    }

    fn drop_groups(&mut self, label: &'static str, mut groups: Vec<Vec<usize>>) -> Result<bool> {
        groups.retain(|group| group.iter().any(|&at| !self.best.is_dropped[at]));
        self.shrink(label, groups.len(), &mut |this, part| {
            let dropped =
                Vec::from_iter(groups[part].iter().flatten().copied().filter(|&at| !this.best.is_dropped[at]));
            dropped.iter().for_each(|&at| this.best.is_dropped[at] = true);
            let holds = dropped.is_empty() || this.attempt_best()?;
            dropped.iter().for_each(|&at| this.best.is_dropped[at] = holds);
            Ok(holds)
        })
    }

    fn drop_calls(&mut self) -> Result<()> {
        let groups = |this: &Self| Groups::of(&this.best.records, &this.best.is_dropped);
        self.drop_groups("dropping queries", groups(self)?.queries)?;
        self.drop_groups("dropping draws", groups(self)?.draws)?;
        self.drop_groups("dropping objects", groups(self)?.objects)?;
        self.drop_groups("dropping state", groups(self)?.spans)?;
        while self.drop_groups("dropping objects", groups(self)?.objects)?
            | self.drop_groups("dropping calls", groups(self)?.calls)?
        {}
        Ok(())
    }

    fn drop_statements(&mut self) -> Result<bool> {
        let mut has_shrunk = false;
        // A fragment shader usually comes last, and has to let go of its inputs first.
        for (at, mut text) in Groups::of(&self.best.records, &self.best.is_dropped)?.sources.into_iter().rev() {
            let mut depths = statements::by_depth(&text);
            // Once the statements are gone, so can be what they used.
            depths.extend(depths.first().cloned());
            for statements in depths {
                let statements =
                    Vec::from_iter(statements.into_iter().filter(|it| text[it.clone()].iter().any(|&byte| byte != 0)));
                has_shrunk |= self.shrink("dropping shader code", statements.len(), &mut |this, part| {
                    let mut shorter = text.clone();
                    statements[part].iter().for_each(|statement| shorter[statement.clone()].fill(0));
                    let before = this.best.texts.insert(at, statements::without_gaps(&shorter));
                    let holds = this.attempt_best()?;
                    match (holds, before) {
                        (true, _) => text = shorter,
                        (false, Some(before)) => drop(this.best.texts.insert(at, before)),
                        (false, None) => drop(this.best.texts.remove(&at)),
                    }
                    Ok(holds)
                })?;
            }
        }
        Ok(has_shrunk)
    }

    fn tell(&self, step: &str) -> Result<Report> {
        let capture = Capture::open(self.output.path(), OpenOptions::default())?;
        let (calls, bytes, tests) =
            (all_calls(capture.process()?), capture.reel().file().metadata()?.len(), self.judge.tests);
        note(format_args!("{step}: {}, after {}", counted(calls, "call"), counted(tests, "test")));
        Ok(Report { calls_before: all_calls(self.input.process()?), calls, bytes, tests })
    }
}

/// The output always holds the smallest capture so far for which the test has held.
pub fn run(input: &Capture, output: &Claim, judge: Judge, shown: &Path) -> Result<Report> {
    glreel_os::files::whole::check_not_input(output.path(), input.path())?;
    let scratch = Scratch::new_in(&std::env::temp_dir()).context("cannot make a temporary folder")?;
    let mut reducer =
        Reducer { input, output, judge, path: scratch.path().join("candidate.reel"), best: Candidate::default() };
    reducer.attempt(|this, file| this.write_start(input.process()?, None, file))?;
    note(format_args!("the test holds; {} has the best result so far, so Ctrl-C loses nothing", shown.display()));
    reducer.drop_frames()?;
    reducer.tell("without the other frames")?;
    reducer.load_output()?;
    reducer.drop_calls()?;
    reducer.tell("without the needless calls")?;
    reducer.judge.keeps_picture = true;
    if reducer.drop_statements()? {
        reducer.judge.keeps_picture = false;
        reducer.drop_calls()?;
    }
    reducer.tell("without the needless shader code")
}
