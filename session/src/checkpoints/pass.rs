//! A replay with the model and the journal that snapshots need. It starts from the nearest checkpoint, and leaves new ones.

use std::cell::OnceCell;
use std::time::Instant;

use glreel_inspect::Inspector;
use glreel_inspect::snapshot::Journal;
use glreel_replay::Replayer;
use glreel_state_model::Model;
use glreel_stream::{CallNumber, FrameNumber, Place, Process, Record};

use super::cache::{Cache, Kind};
use super::checkpoint::{self, Checkpoint, Draft};
use super::{client_arrays::ClientArrays, pace::Pace};
use crate::cut::{Error, Reader};

/// The driver's messages are kept for so many failed calls.
const MAX_FAILURES: usize = 20_000;
/// A seek gives up on checkpoints once so many have been refuted.
const MAX_TRIES: usize = 3;

pub struct Pass {
    /// The whole capture.
    pub process: Process,
    /// What is replayed: the whole capture, or else a checkpoint's set-up and the rest.
    pub source: Process,
    /// The frame of that checkpoint.
    pub resumed_at: Option<FrameNumber>,
    pub reader: Reader,
    /// How many records of the source have been replayed, and the last of them.
    pub replayed: u64,
    pub place: Place,
    /// After a checkpoint, this has the same state as the whole capture's model, but other ids for its objects.
    pub model: Model,
    pub journal: Journal,
    /// The driver's message for each call so far that has failed.
    pub failures: Vec<(CallNumber, String)>,
    pub(super) client_arrays: ClientArrays,
    cache: Option<(Cache, Pace)>,
    uses_counts: OnceCell<bool>,
}

impl Cache {
    /// Whether a replay that has reached one frame gets to another sooner from a checkpoint. To start from one takes less
    /// time than the gap between two.
    pub fn has_shortcut(&self, from: FrameNumber, to: FrameNumber) -> bool {
        self.frames(&[Kind::Untried, Kind::Verified]).iter().filter(|it| (from..to).contains(&it.0)).count() > 1
    }

    /// The records from the latest checkpoint before a frame, with that checkpoint's frame. They are fit only for a model,
    /// as their contents may be yet to be verified.
    pub fn records_toward(&self, process: &Process, frame: FrameNumber) -> Option<(FrameNumber, Process)> {
        Checkpoint::before(self, process, frame).map(|checkpoint| (checkpoint.frame, checkpoint.resumed))
    }
}

impl Pass {
    fn of(process: &Process, source: &Process) -> Self {
        Self {
            process: process.clone(),
            source: source.clone(),
            resumed_at: None,
            reader: Reader::new(source.records()),
            replayed: 0,
            place: Place::default(),
            model: Model::new(),
            journal: Journal::default(),
            failures: Vec::new(),
            client_arrays: ClientArrays::default(),
            cache: None,
            uses_counts: OnceCell::new(),
        }
    }

    /// Begins anew, as near as the cache allows to the start of a frame.
    pub fn toward(
        frame: FrameNumber,
        process: &Process,
        replayer: &mut Replayer,
        cache: Option<&Cache>,
    ) -> Result<Self, Error> {
        replayer.rewind()?;
        let Some(cache) = cache else { return Ok(Self::of(process, process)) };
        let mut pace = Pace::new(process.frames(), cache.limit).map_err(Error::Setting)?;
        for checkpoint in (0..MAX_TRIES).map_while(|_| Checkpoint::before(cache, process, frame)) {
            let (mut pass, at) = (Self::of(process, &checkpoint.resumed), checkpoint.frame);
            if let Some(cost) = checkpoint.resume(&mut pass, replayer, cache) {
                pace.begin_gap(at, cost);
                return Ok(Self { resumed_at: Some(at), cache: Some((cache.clone(), pace)), ..pass });
            }
            replayer.rewind()?;
        }
        Ok(Self { cache: Some((cache.clone(), pace)), ..Self::of(process, process) })
    }

    pub(super) fn uses_counts(&self) -> bool {
        *self.uses_counts.get_or_init(|| checkpoint::uses_counts(&self.process))
    }

    /// Whether [`Self::failures`] lacks none.
    pub fn has_every_failure(&self) -> bool {
        self.failures.len() < MAX_FAILURES
    }

    /// Replays the next record, and returns it.
    #[inline(always)]
    pub fn step(&mut self, replayer: &mut Replayer) -> Result<Record<'_>, Error> {
        let Self { reader, model, journal, failures, .. } = self;
        let record = reader.next()?;
        (self.place, self.replayed) = (record.place(), self.replayed + 1);
        if matches!(&record, Record::Call(call) if journal.ignores(call)) {
            replayer.apply_holding(&record, model)?;
        } else {
            journal.before(&record, Inspector::new(replayer, model));
            replayer.apply_holding(&record, model)?;
            journal.after(&record, Inspector::new(replayer, model))?;
            self.client_arrays.follow(&record);
        }
        if let Some(message) = replayer.driver_message().filter(|_| !self.place.set_up && failures.len() < MAX_FAILURES)
        {
            failures.push((self.place.call, message.to_owned()));
        }
        Ok(record)
    }

    pub(super) fn replay_frame(&mut self, replayer: &mut Replayer) -> Result<(), Error> {
        while !self.step(replayer)?.place().ends_frame {}
        Ok(())
    }

    /// A checkpoint that cannot be made costs only time, so that is no error.
    fn replay_with_checkpoint(&mut self, replayer: &mut Replayer, cache: &Cache, pace: &mut Pace) -> Result<(), Error> {
        let (began, frame) = (Instant::now(), self.reader.next_mark().frame);
        let (draft, time) = (Draft::write(self, replayer, cache), began.elapsed());
        self.replay_frame(replayer)?;
        match draft.and_then(|draft| draft.keep(self, replayer, cache)) {
            Ok(cost) => pace.begin_gap(frame, cost),
            Err(_) => pace.back_off(frame, time),
        }
        Ok(())
    }

    /// Replays the frames before this one. False if `go_on`, which is told each frame as it begins, gave up on the way.
    pub fn travel(
        &mut self,
        replayer: &mut Replayer,
        to: FrameNumber,
        go_on: &dyn Fn(FrameNumber) -> bool,
    ) -> Result<bool, Error> {
        let (from, mut cache) = (self.reader.next_mark().frame, self.cache.take());
        let refuted = cache.iter().flat_map(|(cache, _)| cache.frames(&[Kind::Refuted]));
        let refuted = Vec::from_iter(refuted.map(|it| it.0));
        let stretches = self.process.frame_numbers().into_iter();
        let frames =
            stretches.flat_map(|all| (all.start.max(from.0)..all.end.min(to.0)).map(move |it| (all.start, it)));
        for (first, frame) in frames.map(|(first, frame)| (FrameNumber(first), FrameNumber(frame))) {
            if !go_on(frame) {
                self.cache = cache;
                return Ok(false);
            }
            let is_at_edge = frame > first && self.place.ends_frame;
            let Some((cache, pace)) = cache.as_mut().filter(|_| is_at_edge) else {
                self.replay_frame(replayer)?;
                continue;
            };
            if refuted.binary_search(&frame).is_ok() {
                pace.back_off(frame, Default::default());
            } else if pace.is_due(frame, Inspector::new(replayer, &self.model)) {
                self.replay_with_checkpoint(replayer, cache, pace)?;
                continue;
            }
            self.replay_frame(replayer)?;
        }
        self.cache = cache;
        Ok(true)
    }
}
