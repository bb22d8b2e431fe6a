//! Gives each frame a source to replay it from: a cut of just that frame, which a thread of its own makes.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glreel_session::cut::{Cut, Evidence, Rolling};
use glreel_stream::{FrameNumber, Process, Reel};
use glreel_viewer::{Update, Updates};

use super::engine::{Capture, Wishes};
use glreel_session::cutting;

/// How many snapshots are kept, and how many bytes of temporary files they may take.
const KEPT: (usize, u64) = (64, 1 << 30);
/// The most frames before a wanted one that are cut on the way to it.
const MOST_EXTRA: u64 = 8;

/// What a frame is replayed from.
pub struct Source {
    pub frame: FrameNumber,
    pub process: Process,
    basis: Basis,
}

enum Basis {
    Snapshot {
        cut: Box<Cut>,
        bytes: u64,
        differences: OnceLock<Vec<String>>,
    },
    /// The capture itself, with what is wrong with the snapshot if there was one.
    Whole(Option<String>),
}

impl Source {
    pub fn describe(&self) -> &'static str {
        match &self.basis {
            Basis::Snapshot { differences, .. } if differences.get().is_some() => "Replayed from a verified snapshot",
            Basis::Snapshot { .. } => "Replayed from a snapshot, not yet verified,",
            Basis::Whole(_) => "Replayed from the start",
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        match &self.basis {
            Basis::Snapshot { .. } => Vec::new(),
            Basis::Whole(fault) => {
                Vec::from_iter(fault.iter().map(|fault| format!("each step back replays from the start, as {fault}")))
            }
        }
    }

    fn fault(&self) -> Option<String> {
        let Basis::Snapshot { cut, differences, .. } = &self.basis else { return None };
        let shortfall = cut.shortfalls.first().map(|it| format!("a snapshot lacks {}: {}", it.what, it.reason));
        shortfall.or_else(|| Some(format!("its snapshot is not exact: {}", differences.get()?.first()?)))
    }

    fn bytes(&self) -> u64 {
        if let Basis::Snapshot { bytes, .. } = self.basis { bytes } else { 0 }
    }
}

/// It has a replay of the whole capture, which goes on from one frame to a later one.
struct Cutter {
    capture: Capture,
    rolling: Rolling,
    wishes: Arc<Wishes>,
    updates: Updates,
    /// The frame that it has reached, and how long the replay took to get there.
    travelled: (FrameNumber, Duration),
    /// How long the last snapshot took.
    cost: Duration,
}

impl Cutter {
    /// `None` if `wanted` is no longer wanted.
    fn cut(&mut self, frame: FrameNumber, wanted: FrameNumber) -> Result<Option<Source>> {
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        let mut out = cutting::composer(file, &self.capture.info, &self.capture.process)?;
        let (started, reached) = (Instant::now(), std::cell::Cell::new((FrameNumber(u64::MAX), Instant::now())));
        let cut = self.rolling.write(frame, &mut out, &|at| {
            if reached.get().0 != at {
                reached.set((at, Instant::now()));
                self.updates.send(Update::Status(format!("Replaying frame {at}, on the way to {wanted}")));
            }
            self.wishes.is_for(wanted)
        })?;
        let Some(cut) = cut.map(Box::new) else { return Ok(None) };
        let before = if frame > self.travelled.0 { self.travelled.1 } else { Duration::ZERO };
        (self.travelled, self.cost) = ((frame, before + (reached.get().1 - started)), reached.get().1.elapsed());
        let file = out.into_sink().finish(Default::default())?;
        let basis = Basis::Snapshot { cut, bytes: file.metadata()?.len(), differences: OnceLock::new() };
        let process = Reel::from_file(file)?.processes().first().cloned().context("it is empty")?;
        Ok(Some(Source { frame, process, basis }))
    }

    /// Going back takes a replay from the start, and whoever goes back one frame often goes back more. So the frames
    /// just before are cut too, as far as that at most doubles the wait.
    fn frames_to_cut(&self, wanted: FrameNumber) -> impl Iterator<Item = FrameNumber> + use<> {
        let (reached, travel) = self.travelled;
        let affordable = travel.div_duration_f64(self.cost) * wanted.0 as f64 / reached.0 as f64;
        let extra = if wanted < reached { (affordable as u64).min(MOST_EXTRA) } else { 0 };
        let stretch = self.capture.process.frame_numbers().into_iter().find(|frames| frames.contains(&wanted.0));
        let first =
            stretch.map_or(wanted.0, |frames| wanted.0.saturating_sub(extra).max(frames.start + 1).min(wanted.0));
        (first..=wanted.0).map(FrameNumber)
    }

    fn serve(mut self, requests: Receiver<FrameNumber>, answers: Sender<Vec<Source>>) {
        for wanted in requests {
            let sources = self.frames_to_cut(wanted).map_while(|frame| {
                self.cut(frame, wanted).unwrap_or_else(|error| {
                    Some(whole(&self.capture, frame, Some(format!("no snapshot can be made: {error:#}"))))
                })
            });
            let _ = answers.send(sources.collect());
        }
    }
}

fn whole(capture: &Capture, frame: FrameNumber, fault: Option<String>) -> Source {
    Source { frame, process: capture.process.clone(), basis: Basis::Whole(fault) }
}

pub struct Snapshots {
    capture: Capture,
    requests: Sender<FrameNumber>,
    answers: Receiver<Vec<Source>>,
    /// The one used last comes last.
    kept: VecDeque<Arc<Source>>,
    verifying: Option<Arc<Source>>,
}

impl Snapshots {
    pub fn new(capture: Capture, wishes: Arc<Wishes>, updates: Updates) -> Self {
        let ((requests, to_cut), (made, answers), own) = (channel(), channel(), capture.clone());
        thread::spawn(move || {
            let (rolling, (travelled, cost)) =
                (Rolling::new(own.process.clone(), own.options.clone()), Default::default());
            Cutter { capture: own, rolling, wishes, updates, travelled, cost }.serve(to_cut, made);
        });
        Self { capture, requests, answers, kept: VecDeque::new(), verifying: None }
    }

    fn make(&mut self, frame: FrameNumber) {
        let held = self.capture.process.frame_numbers();
        let sources = if held.first().is_none_or(|frames| frames.start == frame.0) {
            vec![whole(&self.capture, frame, None)]
        } else if !held.iter().any(|frames| frames.contains(&frame.0)) {
            vec![whole(&self.capture, frame, Some("this frame never ended".to_owned()))]
        } else {
            let answer = self.requests.send(frame).ok().and_then(|()| self.answers.recv().ok());
            answer.unwrap_or_else(|| vec![whole(&self.capture, frame, Some("making snapshots has failed".to_owned()))])
        };
        self.kept.retain(|old| sources.iter().all(|new| new.frame != old.frame));
        self.kept.extend(sources.into_iter().map(Arc::new));
        while self.kept.len() > KEPT.0
            || (self.kept.len() > 1 && self.kept.iter().map(|it| it.bytes()).sum::<u64>() > KEPT.1)
        {
            self.kept.pop_front();
        }
    }

    /// `None` if the frame was no longer wanted before it was reached.
    pub fn source(&mut self, frame: FrameNumber) -> Option<Arc<Source>> {
        if self.has_news() {
            self.verifying = None;
        }
        if self.kept.iter().all(|source| source.frame != frame) {
            self.make(frame);
        }
        let source = self.kept.remove(self.kept.iter().position(|source| source.frame == frame)?)?;
        let source = source.fault().map_or(source, |fault| Arc::new(whole(&self.capture, frame, Some(fault))));
        self.kept.push_back(source.clone());
        Some(source)
    }

    /// Whether a verdict has come since a source was last asked for.
    pub fn has_news(&self) -> bool {
        let is_judged =
            |basis: &Basis| matches!(basis, Basis::Snapshot { differences, .. } if differences.get().is_some());
        self.verifying.as_ref().is_some_and(|source| is_judged(&source.basis))
    }

    /// Compares a snapshot with the full replay, unless another is being compared. It then wakes this thread.
    pub fn verify(&mut self, source: &Arc<Source>) {
        if self.verifying.is_some()
            || !matches!(&source.basis, Basis::Snapshot { differences, .. } if differences.get().is_none())
        {
            return;
        }
        let (own, options, engine) = (source.clone(), self.capture.options.clone(), thread::current());
        thread::spawn(move || {
            let Basis::Snapshot { cut, differences, .. } = &own.basis else { return };
            let found = Evidence::gather(&own.process, options).and_then(|it| cut.differences(&own.process, &it));
            differences.get_or_init(|| found.unwrap_or_else(|error| vec![error.to_string()]));
            engine.unpark();
        });
        self.verifying = Some(source.clone());
    }
}
