//! Finds the records that the options of `calls` ask for.

use std::io;

use glreel_gl_api::Cmd;
use glreel_session::console::Progress;
use glreel_session::stop::count_before;
use glreel_stream::{Error, FrameNumber, FrameSet, Process, Record};
use wildmatch::WildMatch;

use super::Args;

pub struct Selection<'a> {
    process: &'a Process,
    frames: Option<FrameSet>,
    globs: Vec<WildMatch>,
    /// By command, so that no glob is matched for each call.
    commands: Vec<bool>,
    between_calls: bool,
    set_up: bool,
    show_progress: bool,
    pub found: u64,
    /// Why reading ended early.
    pub stopped_by: Option<Error>,
}

impl<'a> Selection<'a> {
    pub fn new(process: &'a Process, args: &Args, show_progress: bool) -> anyhow::Result<Self> {
        let frames = args.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?;
        let globs: Vec<_> = args.functions.iter().map(|glob| WildMatch::new(glob)).collect();
        let commands = Cmd::all().map(|cmd| matches(&globs, cmd.name())).collect();
        let between_calls = args.verbose && globs.is_empty();
        let (set_up, found, stopped_by) = (args.set_up, 0, None);
        Ok(Self { process, frames, globs, commands, between_calls, set_up, show_progress, found, stopped_by })
    }

    fn includes(&self, record: &Record) -> bool {
        let place = record.place();
        let wanted = match record {
            _ if place.set_up && !self.set_up => false,
            Record::Event(event) if place.set_up && event.function.is_none() => self.globs.is_empty(),
            Record::Call(call) => self.commands[call.cmd.index()],
            other => other.function().map_or(self.between_calls, |function| matches(&self.globs, function)),
        };
        wanted && self.frames.as_ref().is_none_or(|frames| frames.contains(place.frame))
    }

    /// Fails only if `visit` does.
    pub fn for_each(&mut self, mut visit: impl FnMut(&Record) -> io::Result<()>) -> io::Result<()> {
        let whole = (FrameNumber(0), FrameNumber(u64::MAX));
        let (first, last) = self.frames.as_ref().map_or(whole, |frames| (frames.first(), frames.last()));
        let mut records = self.process.records().skip_bulk_data().starting_near(first);
        // The index does not say how many calls a range of frames holds.
        let total = if self.frames.is_some() { last.0 - first.0 + 1 } else { self.process.calls() };
        let calls = self.process.call_numbers();
        let progress = self.show_progress.then(|| Progress::new("listing", total));
        while records.place().frame <= last {
            let record = match records.next_record() {
                Ok(Some(record)) => record,
                end => {
                    self.stopped_by = end.err();
                    break;
                }
            };
            if let Some(progress) = &progress {
                let place = record.place();
                progress.set(match self.frames {
                    Some(_) => place.frame.0.saturating_sub(first.0),
                    None => count_before(&calls, place.call.0),
                });
            }
            if self.includes(&record) {
                self.found += 1;
                visit(&record)?;
            }
        }
        Ok(())
    }
}

fn matches(globs: &[WildMatch], function: &str) -> bool {
    globs.is_empty() || globs.iter().any(|glob| glob.matches(function))
}
