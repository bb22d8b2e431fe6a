//! Results go to stdout and notes to stderr. Unlike `println!`, neither panics when its reader has gone.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use anyhow::{Context, Result};
use glreel_session::text::{self, Inert};
use serde::Serialize;

pub type Stdout = BufWriter<StdoutLock<'static>>;

/// Lends out a buffered stdout. A closed pipe, as after `| head`, ends the writing and is no error.
pub fn results(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

/// Writes `glreel: TEXT` to stderr, always as one inert line.
pub fn note(text: impl Display) {
    // One write, so that another process's output cannot split the line. A failure has nowhere to be told.
    let _ = io::stderr().write_all(format!("glreel: {}\n", Inert(text)).as_bytes());
}

/// Prints a report as JSON, or else as the text that `write` gives.
pub fn report(report: &impl Serialize, as_json: bool, write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Result<()> {
    if as_json { text(&text::json(report)?) } else { results(write) }
}

pub fn text(text: &str) -> Result<()> {
    results(|out| out.write_all(text.as_bytes()))
}

/// Writes one value with no line break, as a part of a streamed document.
pub fn json_value(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    out.write_all(text::inert_json(serde_json::to_string(value)?).as_bytes())
}
