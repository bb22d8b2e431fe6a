//! Results go to stdout and notes to stderr. Unlike `println!`, neither panics when its reader has gone.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use anyhow::{Context, Result};

use crate::inert::Inert;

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

/// Such as "1 call" or "2 calls", for a noun whose plural adds an s.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
