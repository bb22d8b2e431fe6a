//! Takes a session to the start of a frame by way of checkpoints. It is then as if it had replayed every record.

use anyhow::{Result, ensure};
use glreel_state_model::{Model, Object, ObjectId};
use glreel_stream::{FrameNumber, Record, Records};

use super::Session;
use crate::checkpoints::{Cache, Pass, SIZE_VARIABLE};
use crate::console::{Progress, note};
use crate::{Stop, stop::count_before};

/// Only a replay that begins anew can leave checkpoints. That is worth it for a way so many times as long as the one so far.
const WORTH_BEGINNING_ANEW: u64 = 4;

/// Whoever has to know of the records that the driver skips.
pub trait Skimmer {
    /// Takes a record once the model has.
    fn skim(&mut self, session: &Session, record: &Record) -> Result<()>;

    fn is_wanted(&self) -> bool;
}

/// The object of `to` that is the same as one of `from`, unless several could be.
fn counterpart(id: ObjectId, from: &Model, to: &Model) -> Option<ObjectId> {
    let key = |it: &Object| (it.owner(), it.class(), it.name(), it.is_deleted());
    let wanted = key(from.object(id)?);
    let mut alike = to.all_objects().filter(|other| key(other) == wanted);
    alike.next().filter(|_| alike.next().is_none()).map(Object::id)
}

impl Session {
    fn cache_toward(&self, frame: FrameNumber) -> Result<Option<Cache>> {
        // A checkpoint needs a frame before it and a frame of its own.
        match count_before(&self.process.frame_numbers(), frame.0) {
            0 | 1 => Ok(None),
            _ => Cache::open(&self.process, &self.replayer, &self.options),
        }
    }

    /// Gets as near to a stop as checkpoints help, and never past the start of its frame.
    pub(crate) fn approach(&mut self, stop: &Stop) -> Result<()> {
        let (Some(frame), here) = (stop.frame(&self.process), self.place.frame) else { return Ok(()) };
        let can_go_on = self.replayed > 0 && stop.is_beyond(self.place);
        if can_go_on && frame.0 <= here.0 + 1 {
            return Ok(());
        }
        let Some(cache) = self.cache_toward(frame)? else { return Ok(()) };
        let [done, whole] = [here, frame].map(|frame| count_before(&self.process.frame_numbers(), frame.0) + 1);
        if !can_go_on || cache.has_shortcut(here, frame) || whole > done * WORTH_BEGINNING_ANEW {
            self.skip_to(frame, &cache, None)?;
        }
        Ok(())
    }

    /// Begins anew, and gives the records for the caller to [apply](Self::apply). Some or all of the frames before `frame`
    /// are not among them, and go to `skimmer` instead.
    pub(crate) fn start_toward(&mut self, frame: FrameNumber, skimmer: &mut dyn Skimmer) -> Result<Records> {
        match self.cache_toward(frame)? {
            Some(cache) => self.skip_to(frame, &cache, Some(skimmer))?,
            None if self.replayed > 0 => self.rewind()?,
            None => {}
        }
        self.take_records()
    }

    fn travel(&mut self, frame: FrameNumber, cache: Option<&Cache>, is_wanted: &dyn Fn() -> bool) -> Result<Pass> {
        self.rewind()?;
        let held = self.process.frame_numbers();
        let progress = Progress::new("replaying", count_before(&held, frame.0));
        let mut pass = Pass::toward(frame, &self.process, &mut self.replayer, cache)?;
        let go_on = |frame: FrameNumber| (progress.set(count_before(&held, frame.0)), is_wanted()).1;
        ensure!(pass.travel(&mut self.replayer, frame, &go_on)?, "the frame is no longer wanted");
        Ok(pass)
    }

    /// Gives the model the records that a pass has gone past. It is the capture's own model then, with every call number.
    fn skim(&mut self, pass: &Pass, mut skimmer: Option<&mut dyn Skimmer>) -> Result<()> {
        let (mut records, mut failures) = (self.process.records().skip_bulk_data(), pass.failures.iter().peekable());
        while let Some(record) = records.next_record()? {
            self.model.apply(&record)?;
            let place = record.place();
            if let Some(skimmer) = &mut skimmer {
                let is_call = matches!(record, Record::Call(_)) && !place.set_up;
                let failure = failures.next_if(|failure| is_call && failure.0 == place.call);
                (self.place, self.skipped_message) = (place, Some(failure.map(|failure| failure.1.clone())));
                skimmer.skim(self, &record)?;
            }
            if place.ends_frame && place.frame >= pass.place.frame {
                break;
            }
        }
        self.skipped_message = None;
        Ok(())
    }

    /// Where anything goes wrong on the way, it leaves the session at the start, so that an ordinary replay can tell what.
    fn skip_to(&mut self, frame: FrameNumber, cache: &Cache, skimmer: Option<&mut dyn Skimmer>) -> Result<()> {
        let is_wanted = || skimmer.as_ref().is_none_or(|skimmer| skimmer.is_wanted());
        let mut pass = match self.travel(frame, Some(cache), &is_wanted) {
            Ok(pass) if skimmer.is_none() || pass.has_every_failure() => pass,
            Err(error) if matches!(error.downcast_ref(), Some(crate::cut::Error::Setting(_))) => return Err(error),
            _ => return self.rewind(),
        };
        if skimmer.is_some() || self.tracks_state && pass.resumed_at.is_some() {
            self.skim(&pass, skimmer)?;
            let model = std::mem::take(&mut self.model);
            if pass.resumed_at.is_some() && !self.replayer.change_model(|id| counterpart(id, &pass.model, &model)) {
                pass = self.travel(frame, None, &|| true)?;
            }
            pass.model = model;
        }
        if let Some(frame) = pass.resumed_at.filter(|&frame| self.told_checkpoint.replace(frame) != Some(frame)) {
            note(format_args!(
                "note: went on from a checkpoint at frame {frame}; {SIZE_VARIABLE}=0 replays every frame"
            ));
        }
        self.model = if self.tracks_state { pass.model } else { Model::new() };
        (self.source, self.replayed, self.place) = (pass.source, pass.replayed, pass.place);
        self.records = Some(pass.reader.into_records());
        Ok(())
    }
}
