//! Calls as lines, under a heading for each frame that has any to show.

use std::io::{self, Write};

use glreel_session::calls::Selection;
use glreel_session::text::Inert;
use glreel_stream::{Error, Record};

pub fn write(out: &mut impl Write, selection: &Selection, verbose: bool) -> io::Result<Result<u64, Error>> {
    let whole_frames = selection.process.frame_numbers();
    let (mut heading, mut threaded) = (None, false);
    selection.for_each(&mut |record| {
        let place = record.place();
        if heading.replace((place.frame, place.set_up)) != Some((place.frame, place.set_up)) {
            let ended = place.set_up || whole_frames.iter().any(|frames| frames.contains(&place.frame.0));
            let (set_up, unended) =
                (if place.set_up { "set-up for " } else { "" }, if ended { "" } else { " (never ended)" });
            writeln!(out, "// {set_up}frame {}{unended}", place.frame)?;
        }
        if place.set_up {
            out.write_all(b"set-up ")?;
        } else if matches!(record, Record::Call(_)) || record.function().is_some() {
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
