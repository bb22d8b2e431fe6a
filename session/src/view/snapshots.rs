//! Gives each frame its source: a cut of just that frame, which a thread of its own makes.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::{cell::Cell, fs::File};
use std::{collections::VecDeque, sync::Arc, sync::OnceLock, thread, time::Duration, time::Instant};

use anyhow::{Context, Result};
use glreel_replay::Options;
use glreel_stream::{FrameNumber, Process, Reel, rewrite::Rewriter};

use super::{messages::Update, target::Shared, target::Target};
use crate::checkpoints::Cache;
use crate::cut::{self, Cut, Evidence};

/// How many snapshots are kept, and how many bytes of temporary files they may take.
const KEPT: (usize, u64) = (64, 1 << 30);
/// How often the window is told how far the replay has come.
const STATUS_TIME: Duration = Duration::from_millis(50);

enum Origin {
    Whole,
    /// A new cut, with its file and the cache that is to have it once it is verified.
    Cut(Box<Cut>, File, Option<Cache>),
    Cached,
}

/// The records from which one frame is replayed: a snapshot of that frame, or else the whole capture.
pub struct FrameSource {
    pub frame: FrameNumber,
    pub process: Process,
    /// The size of the snapshot's temporary file.
    pub bytes: u64,
    origin: Origin,
    /// Why the whole capture is replayed although a snapshot would be quicker.
    pub fallback: Option<String>,
    /// How the snapshot differs from the full replay, once the two have been compared.
    differences: OnceLock<Vec<String>>,
}

impl FrameSource {
    pub fn whole(frame: FrameNumber, process: &Process, fallback: Option<String>) -> Self {
        Self {
            frame,
            process: process.clone(),
            bytes: 0,
            origin: Origin::Whole,
            fallback,
            differences: OnceLock::new(),
        }
    }

    pub fn describe(&self) -> &'static str {
        match self.origin {
            Origin::Whole => "Replayed from the start",
            _ if self.is_unverified() => "Replayed from a snapshot, not yet verified,",
            _ => "Replayed from a verified snapshot",
        }
    }

    /// What is known to be wrong with the snapshot.
    pub fn fault(&self) -> Option<String> {
        let Origin::Cut(cut, ..) = &self.origin else { return None };
        let shortfall = cut.shortfalls.first();
        let shortfall = shortfall.map(|lack| format!("a snapshot lacks {}: {}", lack.what, lack.reason));
        shortfall.or_else(|| Some(format!("its snapshot is not exact: {}", self.differences.get()?.first()?)))
    }

    fn is_unverified(&self) -> bool {
        matches!(self.origin, Origin::Cut(..)) && self.differences.get().is_none()
    }

    /// Replays the snapshot on this thread, and compares it with the full replay.
    pub fn verify(&self, options: Options) {
        let Origin::Cut(cut, file, cache) = &self.origin else { return };
        let evidence = Evidence::gather(&self.process, options);
        let found = evidence.and_then(|evidence| cut.differences(&self.process, &evidence));
        let differences = found.unwrap_or_else(|error| vec![error.to_string()]);
        if let Some(cache) = cache.as_ref().filter(|_| differences.is_empty() && cut.shortfalls.is_empty()) {
            // A cache that cannot be written costs only time.
            let _ = cache.keep_cut(self.frame, file);
        }
        self.differences.get_or_init(|| differences);
    }
}

/// Holds a replay of the whole capture, which goes on from one frame to a later one.
struct Cutter {
    shared: Arc<Shared>,
    /// The device is opened for the first cut.
    cutter: Option<cut::Cutter>,
}

impl Cutter {
    /// `None` if the frame is no longer the selected one.
    fn cut(&mut self, frame: FrameNumber) -> Result<Option<FrameSource>> {
        let Shared { capture, process, options, .. } = &*self.shared;
        let cutter = match &mut self.cutter {
            Some(cutter) => cutter,
            none => none.insert(cut::Cutter::new(process, options.clone())?),
        };
        let cache = cutter.cache().cloned();
        if let Some(cut) = cache.as_ref().and_then(|cache| cache.cut(frame)) {
            return Ok(Some(FrameSource { origin: Origin::Cached, ..FrameSource::whole(frame, &cut, None) }));
        }
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        let mut out = Rewriter::new(file, capture.reel().info(), process)?.into_composer();
        let told = Cell::new(None::<Instant>);
        let cut = cutter.write(frame, &mut out, &|at| {
            if told.get().is_none_or(|told| told.elapsed() > STATUS_TIME) {
                told.set(Some(Instant::now()));
                self.shared.send(Update::Status(format!("Replaying frame {at}, on the way to {frame}")));
            }
            self.shared.is_selected(frame)
        })?;
        let Some(cut) = cut else { return Ok(None) };
        let file = out.into_sink().finish(Default::default())?;
        let bytes = file.metadata()?.len();
        let process = Reel::from_file(file.try_clone()?)?.processes().first().cloned().context("it is empty")?;
        let origin = Origin::Cut(Box::new(cut), file, cache);
        Ok(Some(FrameSource { origin, bytes, ..FrameSource::whole(frame, &process, None) }))
    }

    fn serve(mut self, requests: Receiver<FrameNumber>, answers: Sender<Option<FrameSource>>) {
        for frame in requests {
            let _ = answers.send(self.cut(frame).unwrap_or_else(|error| {
                let reason = format!("no snapshot can be made: {error:#}");
                Some(FrameSource::whole(frame, &self.shared.process, Some(reason)))
            }));
        }
    }
}

pub struct Snapshots {
    shared: Arc<Shared>,
    requests: Sender<FrameNumber>,
    answers: Receiver<Option<FrameSource>>,
    /// The source that was used last comes last.
    kept: VecDeque<Arc<FrameSource>>,
    verifying: Option<Arc<FrameSource>>,
}

impl Snapshots {
    pub fn new(shared: Arc<Shared>) -> Self {
        let ((requests, to_cut), (made, answers), own) = (channel(), channel(), shared.clone());
        thread::spawn(move || Cutter { shared: own, cutter: None }.serve(to_cut, made));
        Self { shared, requests, answers, kept: VecDeque::new(), verifying: None }
    }

    fn make(&mut self, &Target { frame, crash, .. }: &Target) {
        let held = self.shared.process.frame_numbers();
        let whole =
            |reason: Option<&str>| Some(FrameSource::whole(frame, &self.shared.process, reason.map(Into::into)));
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
        self.kept.extend(made.map(Arc::new));
        while self.kept.len() > KEPT.0
            || (self.kept.len() > 1 && self.kept.iter().map(|kept| kept.bytes).sum::<u64>() > KEPT.1)
        {
            self.kept.pop_front();
        }
    }

    /// `None` if another frame was selected before the target's was reached.
    pub fn source(&mut self, target: &Target) -> Option<Arc<FrameSource>> {
        self.verifying.take_if(|source| !source.is_unverified());
        if self.kept.iter().all(|kept| kept.frame != target.frame) {
            self.make(target);
        }
        let found = self.kept.remove(self.kept.iter().position(|kept| kept.frame == target.frame)?)?;
        let whole = |fault| Arc::new(FrameSource::whole(target.frame, &self.shared.process, Some(fault)));
        self.kept.push_back(found.fault().map_or(found, whole));
        self.kept.back().cloned()
    }

    /// Whether a snapshot has been verified since a source was last asked for.
    pub fn has_new_verdict(&self) -> bool {
        self.verifying.as_ref().is_some_and(|source| !source.is_unverified())
    }

    /// Verifies a snapshot on another thread, which then wakes this one. Only one is verified at a time.
    pub fn verify(&mut self, source: &Arc<FrameSource>) {
        if self.verifying.is_none() && source.is_unverified() {
            let (own, options, engine) = (source.clone(), self.shared.options.clone(), thread::current());
            thread::spawn(move || {
                own.verify(options);
                engine.unpark();
            });
            self.verifying = Some(source.clone());
        }
    }
}
