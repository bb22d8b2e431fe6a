//! Finds the records that a listing asks for.

mod data;
mod uniform_names;
mod values;

use std::io;

use glreel_gl_api::Cmd;
use glreel_stream::{Error, FrameNumber, FrameSet, Process, Record};
use wildmatch::WildMatch;

use crate::{console::Progress, stop::count_before};
pub use data::with_data;
pub use uniform_names::UniformNames;
pub use values::{argument_value, result_value};

pub struct Selection<'a> {
    pub process: &'a Process,
    pub frames: Option<FrameSet>,
    /// Globs of the functions to list. With none, all are listed.
    pub functions: Vec<WildMatch>,
    /// Whether to list the records that are no calls too, unless functions are chosen.
    pub between_calls: bool,
    /// Whether to read bulk data, and not only its size.
    pub reads_data: bool,
    pub set_up: bool,
    pub shows_progress: bool,
}

impl Selection<'_> {
    fn matches(&self, function: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|glob| glob.matches(function))
    }

    /// `commands` tells which commands match, so that no glob is tried for each call.
    fn includes(&self, record: &Record, commands: &[bool]) -> bool {
        let place = record.place();
        let wanted = match record {
            _ if place.set_up && !self.set_up => false,
            Record::Event(event) if place.set_up && event.function.is_none() => self.functions.is_empty(),
            Record::Call(call) => commands[call.cmd.index()],
            other => other
                .function()
                .map_or(self.between_calls && self.functions.is_empty(), |function| self.matches(function)),
        };
        wanted && self.frames.as_ref().is_none_or(|frames| frames.contains(place.frame))
    }

    /// It fails only if `visit` does. The inner result is how many records it found, or why reading ended early.
    pub fn for_each(&self, visit: &mut dyn FnMut(&Record) -> io::Result<()>) -> io::Result<Result<u64, Error>> {
        let (commands, mut found) = (Vec::from_iter(Cmd::all().map(|cmd| self.matches(cmd.name()))), 0);
        let whole = (FrameNumber(0), FrameNumber(u64::MAX));
        let (first, last) = self.frames.as_ref().map_or(whole, |frames| (frames.first(), frames.last()));
        let records = self.process.records();
        let mut records = if self.reads_data { records } else { records.skip_bulk_data() }.starting_near(first);
        // The index does not say how many calls a range of frames holds.
        let total = if self.frames.is_some() { last.0 - first.0 + 1 } else { self.process.calls() };
        let calls = self.process.call_numbers();
        let progress = self.shows_progress.then(|| Progress::new("listing", total));
        while records.place().frame <= last {
            let record = match records.next_record() {
                Ok(Some(record)) => record,
                end => return Ok(end.map(|_| found)),
            };
            if let Some(progress) = &progress {
                let place = record.place();
                progress.set(match self.frames {
                    Some(_) => place.frame.0.saturating_sub(first.0),
                    None => count_before(&calls, place.call.0),
                });
            }
            if self.includes(&record, &commands) {
                found += 1;
                visit(&record)?;
            }
        }
        Ok(Ok(found))
    }
}
