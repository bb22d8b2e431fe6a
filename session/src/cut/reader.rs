//! Reads records, and tells exactly where it is among them.

use glreel_stream::{FrameNumber, Place, Process, Record, Records};

use super::error::Error;

/// The place just before a record. Call numbers will not do, as those of a set-up are all the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub frame: FrameNumber,
    /// The number of the record within its frame.
    record: u64,
}

pub struct Reader {
    records: Records,
    next: Mark,
}

impl Reader {
    pub fn new(records: Records) -> Self {
        Self { next: Mark { frame: records.place().frame, record: 0 }, records }
    }

    /// A reader that stands at `mark`, and skips bulk data.
    pub fn skimming_from(process: &Process, mark: Mark) -> Result<Self, Error> {
        let mut reader = Self::new(process.records().skip_bulk_data().starting_near(mark.frame));
        while reader.next < mark {
            reader.next()?;
        }
        Ok(reader)
    }

    /// Before the first record of a later segment of a cut, this still names the frame that was left out.
    pub fn next_mark(&self) -> Mark {
        self.next
    }

    /// The place of the next call.
    pub fn next_place(&self) -> Place {
        self.records.place()
    }

    pub fn into_records(self) -> Records {
        self.records
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Record<'_>, Error> {
        let record = self.records.next_record()?.ok_or(Error::EndsEarly)?;
        let place = record.place();
        let before = if place.frame == self.next.frame { self.next.record } else { 0 };
        self.next = match place.ends_frame {
            true => Mark { frame: FrameNumber(place.frame.0 + 1), record: 0 },
            false => Mark { frame: place.frame, record: before + 1 },
        };
        Ok(record)
    }
}
