//! Calls as lines, under a heading for each frame that has any to show.

use std::io::{Result, Write};

use glreel_stream::Record;

use super::selection::Selection;
use crate::inert::Inert;

pub fn write(out: &mut impl Write, selection: &mut Selection, whole_frames: u64, verbose: bool) -> Result<()> {
    let (mut frame, mut threaded) = (None, false);
    selection.for_each(|record| {
        let place = record.place();
        if frame.replace(place.frame) != Some(place.frame) {
            let unended = if place.frame.0 < whole_frames { "" } else { " (never ended)" };
            writeln!(out, "// frame {}{unended}", place.frame)?;
        }
        if matches!(record, Record::Call(_)) || record.function().is_some() {
            write!(out, "{} ", place.call)?;
        }
        // The index does not count threads, so they are shown from the first line that is not thread 0's.
        threaded |= place.thread != 0;
        if threaded {
            write!(out, "[t{}] ", place.thread)?;
        }
        match (record, verbose) {
            (Record::Event(event), true) => writeln!(out, "{}", Inert(format_args!("{event:#}"))),
            (Record::Event(event), false) => writeln!(out, "{}", Inert(event)),
            (_, true) => writeln!(out, "{record:#}"),
            (_, false) => writeln!(out, "{record}"),
        }
    })
}
