//! Writes one checkpoint, and verifies it as a cut is verified: by its state, and by all that its first frame gives.

use std::io::{Read, Write};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use glreel_gl_api::{Class, Cmd, Meaning};
use glreel_inspect::snapshot::{self, Habits, Usage};
use glreel_inspect::{Inspector, lookup};
use glreel_replay::{Findings, Replayer};
use glreel_state_model::Model;
use glreel_stream::{
    CallNumber, CaptureInfo, FrameNumber, Process, Record, Reel, event::Event, rewrite::Rewriter, wire,
};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::cache::{Cache, Kind};
use super::{pace, pace::Cost, pass::Pass};
use crate::cut::{Evidence, ModelState, Scope};
use crate::worker::AtCheckpoint;

/// What the replay from the start had, at the end of the checkpoint's frame.
#[derive(Serialize, Deserialize)]
pub struct Expected {
    /// The fingerprint of the set-up that this goes with.
    set_up: u64,
    evidence: Evidence,
    findings: Findings,
    failures: Vec<(CallNumber, String)>,
    cost: Cost,
}

/// A set-up whose frame is yet to be replayed.
pub struct Draft {
    file: NamedTempFile,
    frame: FrameNumber,
    fingerprint: u64,
    scope: Scope,
    cost: Cost,
}

/// Whether any call hands the GPU what a query or a transform feedback has counted.
pub fn uses_counts(process: &Process) -> bool {
    let may_use = |cmd: Cmd| {
        let names = |class| cmd.info().params.iter().any(|param| param.meaning == Meaning::Name(class));
        [Class::Query, Class::TransformFeedback].into_iter().any(names)
    };
    process.by_chunk().filter(|part| part.command_counts().into_keys().filter_map(Cmd::by_name).any(may_use)).any(
        |part| {
            let mut records = part.records().skip_bulk_data();
            loop {
                match records.next_record() {
                    Ok(Some(Record::Call(call))) if lookup::count_used_by(&call).is_some() => break true,
                    Ok(Some(_)) => {}
                    end => break end.is_err(),
                }
            }
        },
    )
}

impl Draft {
    /// Takes the snapshot, at the start of a frame. It fails if the snapshot is known to lack anything.
    pub fn write(pass: &Pass, replayer: &Replayer, cache: &Cache) -> Result<Self> {
        let (began, _at_checkpoint, next) = (Instant::now(), AtCheckpoint::enter(), pass.reader.next_place());
        let (file, process) = (cache.draft()?, &pass.process);
        let mut out = Rewriter::new(file.reopen()?, &CaptureInfo::default(), process)?.into_composer();
        let (writer, number) = out.sink().writer()?;
        writer.begin_set_up(number, next.call, next.frame)?;
        let uses_front = process.landmarks().any(|landmark| landmark.event == Event::FrontBufferUsed);
        let habits = Habits { uses_front, uses_counts: pass.uses_counts() };
        let (usage, _) = Usage::for_any_frames(&pass.model, &pass.journal, &habits, &[]);
        let written = snapshot::write(Inspector::new(replayer, &pass.model), &pass.journal, &usage, &[], &mut out);
        let lack = written.shortfalls.iter().chain(written.uncounted.iter().filter(|_| habits.uses_counts)).next();
        ensure!(lack.is_none(), "the snapshot lacks {}", lack.map_or("", |lack| &lack.what));
        pass.client_arrays.write(replayer, &mut out);
        let whole = out.into_sink().finish(Default::default())?;
        let bytes = whole.metadata()?.len();
        ensure!(bytes <= cache.limit / 2, "the snapshot is too large for the cache");

        let reel = Reel::from_file(whole)?;
        let set_up = reel.processes().first().context("the snapshot is empty")?;
        let (mut records, mut model) = (set_up.records().skip_bulk_data(), Model::new());
        while let Some(record) = records.next_record()? {
            model.apply(&record)?;
        }
        let (scope, mut differences) = (Scope::new(&pass.model, &usage, written.renamed), Vec::new());
        ModelState::of(&pass.model, &scope).compare(&model, "in the snapshot", &mut differences);
        ensure!(differences.is_empty(), "{}", differences.join("; "));
        let contents = pace::contents(Inspector::new(replayer, &pass.model));
        let (fingerprint, cost) = (set_up.fingerprint()?, Cost { time: began.elapsed(), bytes, contents });
        Ok(Self { file, frame: next.frame, fingerprint, scope, cost })
    }

    /// Takes down what the frame has given, and puts the checkpoint in the cache.
    pub fn keep(self, pass: &Pass, replayer: &mut Replayer, cache: &Cache) -> Result<Cost> {
        let (began, _at_checkpoint, mut evidence) = (Instant::now(), AtCheckpoint::enter(), Evidence::default());
        evidence.add_picture(replayer, self.frame);
        evidence.add_contents(replayer, &pass.model, &self.scope, self.frame);
        let (findings, failures) = (replayer.findings(), pass.failures.clone());
        let cost = Cost { time: self.cost.time + began.elapsed(), ..self.cost };
        let bytes = rmp_serde::to_vec(&Expected { set_up: self.fingerprint, evidence, findings, failures, cost })?;
        let mut expected = cache.draft()?;
        expected.write_all(&[&wire::digest(&bytes).to_le_bytes(), &bytes[..]].concat())?;
        cache.remove(self.frame, Kind::Verified);
        cache.keep(self.file, self.frame, Kind::SetUp)?;
        cache.keep(expected, self.frame, Kind::Untried)?;
        cache.trim();
        Ok(cost)
    }
}

/// A checkpoint in the cache, whose files are whole.
pub struct Checkpoint {
    pub frame: FrameNumber,
    /// Its set-up, followed by the rest of the capture.
    pub resumed: Process,
    is_verified: bool,
    expected: Expected,
}

impl Checkpoint {
    fn open(cache: &Cache, process: &Process, frame: FrameNumber, kind: Kind) -> Option<Self> {
        let mut bytes = Vec::new();
        cache.read(frame, kind).ok()?.read_to_end(&mut bytes).ok()?;
        let (hash, bytes) = bytes.split_first_chunk()?;
        let expected: Expected =
            rmp_serde::from_slice(bytes).ok().filter(|_| wire::digest(bytes).to_le_bytes() == *hash)?;
        let set_up =
            cache.read_capture(frame, Kind::SetUp).filter(|it| it.fingerprint().ok() == Some(expected.set_up))?;
        Some(Self { frame, resumed: process.resumed(&set_up).ok()??, is_verified: kind == Kind::Verified, expected })
    }

    /// The latest one whose frame comes before this one.
    pub fn before(cache: &Cache, process: &Process, wanted: FrameNumber) -> Option<Self> {
        let earlier = cache.frames(&[Kind::Untried, Kind::Verified]).into_iter().rev().filter(|it| it.0 < wanted);
        earlier.into_iter().find_map(|(frame, kind)| {
            let opened = Self::open(cache, process, frame, kind);
            opened.is_none().then(|| cache.remove(frame, kind));
            opened
        })
    }

    /// Replays the set-up and its frame. `None` if they do not give what the replay from the start gave.
    pub fn resume(self, pass: &mut Pass, replayer: &mut Replayer, cache: &Cache) -> Option<Cost> {
        let (_at_checkpoint, Self { frame, is_verified, expected, .. }) = (AtCheckpoint::enter(), self);
        // It stays refuted if the driver crashes on it.
        if !is_verified {
            cache.rename(frame, Kind::Untried, Kind::Refuted);
        }
        let mut evidence = Evidence::default();
        let has_replayed = pass.replay_frame(replayer).is_ok();
        evidence.add_diagnostics(replayer);
        if has_replayed && !is_verified {
            evidence.add_picture(replayer, frame);
            evidence.add_contents(replayer, &pass.model, &Scope::default(), frame);
        }
        replayer.restore_findings(expected.findings);
        let wanted = if is_verified { Evidence::default() } else { expected.evidence };
        if !has_replayed || !evidence.differences(&wanted, replayer.diagnostics()).is_empty() {
            cache.rename(frame, Kind::Verified, Kind::Refuted);
            cache.remove(frame, Kind::SetUp);
            return None;
        }
        cache.rename(frame, Kind::Refuted, Kind::Verified);
        pass.failures = expected.failures;
        Some(expected.cost)
    }
}
