//! Reads one of the two captures, and keeps a window of its entries.

use std::path::PathBuf;

use anyhow::{Context, Result};
use glreel_gl_api::{Class, Traits};
use glreel_state_model::Model;
use glreel_stream::{FrameNumber, FrameSet, MemoryKind, Place, Pointer, Process, Record, Records, event::Event};

use super::entry::{Argument, Entry, Source, Value};
use super::names::{Names, Namespace};
use super::{arguments::CallReader, client_arrays::ClientArrays, events, polls::Polls};
use crate::Capture;

/// A longer frame is compared a window at a time, which bounds both the memory and the worst case of the alignment.
const WINDOW_CALLS: usize = 1 << 16;
const WINDOW_BYTES: u64 = 256 << 20;

/// A frame, or the set-up before it. Equal sections of the two sides meet, and the order is that of reading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Section {
    is_from_origin: bool,
    frame: u64,
    is_frame: bool,
}

impl Section {
    pub fn is_set_up(self) -> bool {
        !self.is_frame
    }
}

pub struct Side {
    path: PathBuf,
    process: Process,
    records: Records,
    chosen: Option<FrameSet>,
    /// The frame that meets the other side's origin.
    origin: u64,
    reader: EntryReader,
    window: Vec<Entry>,
    /// The entry that follows the window.
    next: Option<Entry>,
    is_finished: bool,
    was_in_set_up: bool,
    has_restarted: bool,
}

impl Side {
    pub fn new(capture: &Capture, frames: Option<&FrameSet>, compares_errors: bool) -> Result<Self> {
        let (path, file) = (capture.path().to_owned(), || capture.path().display().to_string());
        let process = capture.process().with_context(file)?.clone();
        let chosen = frames.map(|frames| frames.resolve(&process.frame_numbers())).transpose().with_context(file)?;
        let (records, reader) = (process.records(), EntryReader { compares_errors, ..EntryReader::default() });
        let (origin, window, next, is_finished, was_in_set_up, has_restarted) = Default::default();
        Ok(Self {
            path,
            process,
            records,
            chosen,
            origin,
            reader,
            window,
            next,
            is_finished,
            was_in_set_up,
            has_restarted,
        })
    }

    /// The whole frames that are compared, if there are any.
    pub fn frames(&self) -> Option<FrameSet> {
        self.chosen.clone().or_else(|| FrameSet::of(&self.process.frame_numbers()))
    }

    pub fn count_from_first_frame(&mut self) {
        self.origin = self.frames().map_or(0, |frames| frames.first().0);
    }

    /// What [`position`](Self::position) counts up to. The index does not say how many calls a range of frames holds.
    pub fn total(&self) -> u64 {
        self.chosen.as_ref().map_or(self.process.calls(), |frames| frames.last().0.saturating_add(1))
    }

    pub fn position(&self) -> u64 {
        let place = self.records.place();
        let calls = || crate::stop::count_before(&self.process.call_numbers(), place.call.0);
        if self.chosen.is_some() { place.frame.0 } else { calls() }
    }

    fn section_of(&self, place: Place) -> Section {
        let from_origin = place.frame.0.checked_sub(self.origin);
        let frame = from_origin.unwrap_or(place.frame.0);
        Section { is_from_origin: from_origin.is_some(), frame, is_frame: !place.set_up }
    }

    /// This side's number for the frame of a section.
    pub fn frame_of(&self, section: Section) -> FrameNumber {
        FrameNumber(section.frame.saturating_add(if section.is_from_origin { self.origin } else { 0 }))
    }

    fn first_place(&self) -> Option<Place> {
        self.window.first().or(self.next.as_ref()).map(|entry| entry.place)
    }

    /// The section of the first entry that is not yet consumed.
    pub fn section(&mut self) -> Result<Option<Section>> {
        self.read_next()?;
        Ok(self.first_place().map(|place| self.section_of(place)))
    }

    /// Whether that section is among those to report on.
    pub fn is_compared(&self) -> bool {
        self.first_place()
            .is_some_and(|it| !it.set_up && self.chosen.as_ref().is_none_or(|frames| frames.contains(it.frame)))
    }

    fn read_next(&mut self) -> Result<()> {
        while self.next.is_none() && !self.is_finished {
            if self.chosen.as_ref().is_some_and(|frames| self.records.place().frame > frames.last()) {
                break;
            }
            match self.records.next_record().with_context(|| self.path.display().to_string())? {
                Some(record) => {
                    self.next = self.reader.read(&record).with_context(|| self.path.display().to_string())?
                }
                None => self.is_finished = true,
            }
        }
        Ok(())
    }

    /// Adds entries of a section to the window, and tells whether more of them follow.
    pub fn fill(&mut self, section: Section) -> Result<bool> {
        let mut bytes: u64 = self.window.iter().map(|entry| entry.size).sum();
        loop {
            self.read_next()?;
            let Some(place) = self.next.as_ref().map(|entry| entry.place) else { return Ok(false) };
            if self.section_of(place) != section {
                return Ok(false);
            }
            if self.window.len() >= WINDOW_CALLS || bytes >= WINDOW_BYTES {
                return Ok(true);
            }
            self.has_restarted |= !std::mem::replace(&mut self.was_in_set_up, place.set_up) && place.set_up;
            bytes += self.next.as_ref().map_or(0, |entry| entry.size);
            self.window.extend(self.next.take());
        }
    }

    /// Whether a set-up has begun since this was last asked. It makes every object anew.
    pub fn take_restart(&mut self) -> bool {
        std::mem::take(&mut self.has_restarted)
    }

    pub fn window(&self) -> &[Entry] {
        &self.window
    }

    pub fn consume(&mut self, entries: usize) {
        self.window.drain(..entries.min(self.window.len()));
    }
}

/// Follows every record, and makes an entry of each that is compared.
#[derive(Default)]
struct EntryReader {
    model: Model,
    names: Names,
    client_arrays: ClientArrays,
    polls: Polls,
    /// A trace lacks most errors.
    compares_errors: bool,
}

impl EntryReader {
    fn read(&mut self, record: &Record) -> Result<Option<Entry>> {
        let entry = self.entry(record);
        self.model.apply(record)?;
        Ok(entry.filter(|entry| !matches!(record, Record::Call(call) if self.polls.is_repeat(call, entry))))
    }

    fn entry(&mut self, record: &Record) -> Option<Entry> {
        let Self { model, names, client_arrays, .. } = self;
        let thread = record.place().thread;
        let context = model.current_context(thread);
        let (mut arguments, subject, creates) = match record {
            Record::Call(call) => {
                let (mut arguments, subject) = CallReader { call, model, context, names }.read();
                if let Some(context) = context {
                    client_arrays.follow(call, model, context, names, &arguments);
                    if call.cmd.is(Traits::DRAW) {
                        arguments.extend(client_arrays.of_draw(call, model, context, names));
                    }
                }
                if self.compares_errors && call.error != 0 {
                    arguments.push(Argument::new("error", Source::Error, Value::Number(call.error.into())));
                }
                (arguments, subject, call.cmd.is(Traits::CREATES))
            }
            Record::Event(record) => {
                if let Event::Linked { program, resources, .. } = &record.event {
                    let program = names.id(context, Namespace::Objects(Class::Program), (*program).into(), false);
                    names.link(program, resources);
                }
                if !events::is_compared(record) {
                    return None;
                }
                (events::arguments(&record.event, model, names), None, events::creates(&record.event))
            }
            Record::Memory(memory) => {
                let Pointer::Data(bytes) = memory.data else { return None };
                let MemoryKind::Buffer(name) = memory.kind else {
                    client_arrays.write(memory.at, bytes);
                    return None;
                };
                let buffer = names.id(context, Namespace::Objects(Class::Buffer), name.into(), false);
                client_arrays.write_buffer(buffer, memory.at, bytes);
                let arguments = vec![
                    Argument::new("buffer", Source::Value, Value::Object(buffer)),
                    Argument::new("offset", Source::Value, Value::Number(memory.at)),
                    Argument::new("data", Source::Memory, Value::data(bytes)),
                ];
                (arguments, None, false)
            }
            _ => (Vec::new(), None, false),
        };
        let thread = names.id(None, Namespace::Threads, thread.into(), false);
        arguments.push(Argument::new("thread", Source::Value, Value::Object(thread)));
        Some(Entry::new(record, arguments, subject, creates))
    }
}
