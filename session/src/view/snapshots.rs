//! Gives each frame its checkpoint: a cut of just that frame, which a thread of its own makes.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::{collections::VecDeque, sync::Arc, sync::OnceLock, thread, time::Duration, time::Instant};

use anyhow::{Context, Result};
use glreel_replay::Options;
use glreel_stream::{FrameNumber, Process, Reel, rewrite::Rewriter};

use super::{messages::Update, target::Shared, target::Target};
use crate::cut::{Cut, Evidence, Rolling};

/// How many snapshots are kept, and how many bytes of temporary files they may take.
const KEPT: (usize, u64) = (64, 1 << 30);
/// The most frames before a wanted one that are cut on the way to it.
const MOST_EXTRA: u64 = 8;

/// The records from which one frame is replayed: a snapshot of that frame, or else the whole capture.
pub struct Checkpoint {
    pub frame: FrameNumber,
    pub process: Process,
    /// The size of the snapshot's temporary file.
    pub bytes: u64,
    /// `None` for the whole capture.
    cut: Option<Cut>,
    /// Why the whole capture is replayed although a snapshot would be quicker.
    pub fallback: Option<String>,
    /// How the snapshot differs from the full replay, once the two have been compared.
    differences: OnceLock<Vec<String>>,
}

impl Checkpoint {
    pub fn whole(frame: FrameNumber, process: &Process, fallback: Option<String>) -> Self {
        Self { frame, process: process.clone(), bytes: 0, cut: None, fallback, differences: OnceLock::new() }
    }

    pub fn describe(&self) -> &'static str {
        match self.cut {
            Some(_) if self.is_unverified() => "Replayed from a snapshot, not yet verified,",
            Some(_) => "Replayed from a verified snapshot",
            None => "Replayed from the start",
        }
    }

    /// What is known to be wrong with the snapshot.
    pub fn fault(&self) -> Option<String> {
        let shortfall = self.cut.as_ref()?.shortfalls.first();
        let shortfall = shortfall.map(|lack| format!("a snapshot lacks {}: {}", lack.what, lack.reason));
        shortfall.or_else(|| Some(format!("its snapshot is not exact: {}", self.differences.get()?.first()?)))
    }

    fn is_unverified(&self) -> bool {
        self.cut.is_some() && self.differences.get().is_none()
    }

    /// Replays the snapshot on this thread, and compares it with the full replay.
    pub fn verify(&self, options: Options) {
        let Some(cut) = &self.cut else { return };
        let evidence = Evidence::gather(&self.process, options);
        let found = evidence.and_then(|evidence| cut.differences(&self.process, &evidence));
        self.differences.get_or_init(|| found.unwrap_or_else(|error| vec![error.to_string()]));
    }
}

/// Holds a replay of the whole capture, which goes on from one frame to a later one.
struct Cutter {
    shared: Arc<Shared>,
    rolling: Rolling,
    /// The frame that the replay has reached, and how long it took to get there.
    travelled: (FrameNumber, Duration),
    /// How long the last snapshot took.
    cost: Duration,
}

impl Cutter {
    /// `None` if `wanted` is no longer the selected frame.
    fn cut(&mut self, frame: FrameNumber, wanted: FrameNumber) -> Result<Option<Checkpoint>> {
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        let mut out = Rewriter::new(file, self.shared.capture.reel().info(), &self.shared.process)?.into_composer();
        let (started, reached) = (Instant::now(), std::cell::Cell::new((FrameNumber(u64::MAX), Instant::now())));
        let cut = self.rolling.write(frame, &mut out, &|at| {
            if reached.get().0 != at {
                reached.set((at, Instant::now()));
                self.shared.send(Update::Status(format!("Replaying frame {at}, on the way to {wanted}")));
            }
            self.shared.is_selected(wanted)
        })?;
        let Some(cut) = cut else { return Ok(None) };
        let before = if frame > self.travelled.0 { self.travelled.1 } else { Duration::ZERO };
        (self.travelled, self.cost) = ((frame, before + (reached.get().1 - started)), reached.get().1.elapsed());
        let file = out.into_sink().finish(Default::default())?;
        let bytes = file.metadata()?.len();
        let process = Reel::from_file(file)?.processes().first().cloned().context("it is empty")?;
        Ok(Some(Checkpoint { cut: Some(cut), bytes, ..Checkpoint::whole(frame, &process, None) }))
    }

    /// Going back takes a replay from the start, and whoever goes back one frame often goes back more. So the frames
    /// just before are cut too, as far as that at most doubles the wait.
    fn frames_to_cut(&self, wanted: FrameNumber) -> impl Iterator<Item = FrameNumber> + use<> {
        let (reached, travel) = self.travelled;
        let affordable = travel.div_duration_f64(self.cost) * wanted.0 as f64 / reached.0 as f64;
        let extra = if wanted < reached { (affordable as u64).min(MOST_EXTRA) } else { 0 };
        let stretch = self.shared.process.frame_numbers().into_iter().find(|frames| frames.contains(&wanted.0));
        let first =
            stretch.map_or(wanted.0, |frames| wanted.0.saturating_sub(extra).max(frames.start + 1).min(wanted.0));
        (first..=wanted.0).map(FrameNumber)
    }

    fn serve(mut self, requests: Receiver<FrameNumber>, answers: Sender<Vec<Checkpoint>>) {
        for wanted in requests {
            let checkpoints = self.frames_to_cut(wanted).map_while(|frame| {
                self.cut(frame, wanted).unwrap_or_else(|error| {
                    let reason = format!("no snapshot can be made: {error:#}");
                    Some(Checkpoint::whole(frame, &self.shared.process, Some(reason)))
                })
            });
            let _ = answers.send(checkpoints.collect());
        }
    }
}

pub struct Snapshots {
    shared: Arc<Shared>,
    requests: Sender<FrameNumber>,
    answers: Receiver<Vec<Checkpoint>>,
    /// The checkpoint that was used last comes last.
    kept: VecDeque<Arc<Checkpoint>>,
    verifying: Option<Arc<Checkpoint>>,
}

impl Snapshots {
    pub fn new(shared: Arc<Shared>) -> Self {
        let ((requests, to_cut), (made, answers), own) = (channel(), channel(), shared.clone());
        thread::spawn(move || {
            let rolling = Rolling::new(own.process.clone(), own.options.clone());
            Cutter { shared: own, rolling, travelled: Default::default(), cost: Duration::ZERO }.serve(to_cut, made);
        });
        Self { shared, requests, answers, kept: VecDeque::new(), verifying: None }
    }

    fn make(&mut self, &Target { frame, crash, .. }: &Target) {
        let held = self.shared.process.frame_numbers();
        let whole = |reason: Option<&str>| vec![Checkpoint::whole(frame, &self.shared.process, reason.map(Into::into))];
        let made = if held.first().is_none_or(|frames| frames.start == frame.0) {
            whole(None)
        } else if !held.iter().any(|frames| frames.contains(&frame.0)) {
            whole(Some("this frame never ended"))
        } else if let Some(call) = crash {
            // A cut replays its frame to the end.
            whole(Some(&format!("a snapshot would have to get past the crash at call {call}")))
        } else {
            let answer = self.requests.send(frame).ok().and_then(|()| self.answers.recv().ok());
            answer.unwrap_or_else(|| whole(Some("making snapshots has failed")))
        };
        self.kept.retain(|old| made.iter().all(|new| new.frame != old.frame));
        self.kept.extend(made.into_iter().map(Arc::new));
        while self.kept.len() > KEPT.0
            || (self.kept.len() > 1 && self.kept.iter().map(|kept| kept.bytes).sum::<u64>() > KEPT.1)
        {
            self.kept.pop_front();
        }
    }

    /// `None` if another frame was selected before the target's was reached.
    pub fn checkpoint(&mut self, target: &Target) -> Option<Arc<Checkpoint>> {
        self.verifying.take_if(|checkpoint| !checkpoint.is_unverified());
        if self.kept.iter().all(|kept| kept.frame != target.frame) {
            self.make(target);
        }
        let found = self.kept.remove(self.kept.iter().position(|kept| kept.frame == target.frame)?)?;
        let whole = |fault| Arc::new(Checkpoint::whole(target.frame, &self.shared.process, Some(fault)));
        self.kept.push_back(found.fault().map_or(found, whole));
        self.kept.back().cloned()
    }

    /// Whether a snapshot has been verified since a checkpoint was last asked for.
    pub fn has_new_verdict(&self) -> bool {
        self.verifying.as_ref().is_some_and(|checkpoint| !checkpoint.is_unverified())
    }

    /// Verifies a snapshot on another thread, which then wakes this one. Only one is verified at a time.
    pub fn verify(&mut self, checkpoint: &Arc<Checkpoint>) {
        if self.verifying.is_none() && checkpoint.is_unverified() {
            let (own, options, engine) = (checkpoint.clone(), self.shared.options.clone(), thread::current());
            thread::spawn(move || {
                own.verify(options);
                engine.unpark();
            });
            self.verifying = Some(checkpoint.clone());
        }
    }
}
