//! Decodes records as they come from the capture library, with no file between.

use glreel_gl_api::Cmd;
use rustc_hash::FxHashMap;

use super::Error;
use super::decode::{Arguments, BlockSource, Cursor, Plan};
use crate::event::Framed;
use crate::wire::{self, Raw};
use crate::{CallNumber, EventRecord, FrameEnd, Place, Record};

/// Blocks that are each used once, by a record that follows soon.
#[derive(Default)]
struct LooseBlocks {
    waiting: FxHashMap<u32, Vec<u8>>,
    next: u32,
    used: Vec<u8>,
}

impl BlockSource for LooseBlocks {
    fn get(&mut self, number: u32) -> Result<Option<&[u8]>, Error> {
        Ok(self.waiting.remove(&number).map(|block| {
            self.used = block;
            &self.used[..]
        }))
    }
}

/// What [`LiveRecords`] makes of some bytes. This serves only glreel itself.
pub enum LiveRecord<'a> {
    /// Its place tells the thread and the call, and nothing of frames.
    Record(Record<'a>),
    /// What a thread gave to [`crate::encode::Encoder::notice`].
    Notice(u32, &'a [u8]),
    /// A block, or a change of thread.
    Nothing,
}

/// The reader of a library of this same release, which stores no block twice. This serves only glreel itself.
pub struct LiveRecords {
    plans: Vec<Plan>,
    place: Place,
    arguments: Arguments<LooseBlocks>,
    event: Option<EventRecord>,
}

impl Default for LiveRecords {
    fn default() -> Self {
        let plans = Cmd::all().map(|cmd| Plan::new(cmd, FrameEnd::SWAP)).collect();
        Self { plans, place: Place::default(), arguments: Arguments::new(LooseBlocks::default()), event: None }
    }
}

impl LiveRecords {
    /// The number that the next call will have.
    pub fn next_call(&self) -> CallNumber {
        self.place.call
    }

    /// Counts calls that the library left out.
    pub fn skip_calls(&mut self, count: u64) {
        self.place.call.0 = self.place.call.0.wrapping_add(count);
    }

    /// `None` if the record is malformed.
    #[inline(always)]
    pub fn decode<'a>(&'a mut self, raw: &Raw<'a>) -> Option<LiveRecord<'a>> {
        let (place, mut cursor) = (self.place, Cursor { bytes: raw.body, at: 0 });
        let record = match raw.opcode() {
            opcode @ wire::FIRST_COMMAND.. => {
                let plan = self.plans.get(usize::from(opcode - wire::FIRST_COMMAND))?;
                let error = self.arguments.decode(raw.header, plan, &mut cursor)?;
                self.place.call.0 += 1;
                Record::Call(self.arguments.call(raw.header, plan, error, place, raw.body))
            }
            opcode @ (wire::CLIENT_MEMORY | wire::BUFFER_MEMORY) => {
                let target = self.arguments.decode_memory(opcode, &mut cursor)?;
                Record::Memory(self.arguments.memory(target, place, raw.body))
            }
            wire::EVENT => {
                let Framed { function, event } = Framed::parse(raw.body).ok()?;
                self.place.call.0 += u64::from(function.is_some());
                Record::Event(self.event.insert(EventRecord { place, function, event }))
            }
            wire::THREAD => {
                self.place.thread = cursor.word()?;
                return Some(LiveRecord::Nothing);
            }
            wire::BLOCK => {
                let (len, blocks) = (cursor.word()? as usize, &mut self.arguments.blocks);
                blocks.waiting.insert(blocks.next, raw.body[4..].get(..len)?.to_vec());
                blocks.next = blocks.next.wrapping_add(1);
                return Some(LiveRecord::Nothing);
            }
            wire::NOTICE => return Some(LiveRecord::Notice(place.thread, raw.body)),
            _ => return None,
        };
        Some(LiveRecord::Record(record))
    }
}
