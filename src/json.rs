//! JSON for `--json`, as inert in a terminal as the text reports are.

use std::io::{self, Write};

use serde::Serialize;

use crate::{inert, print};

/// Prints a whole report on stdout.
pub fn print(report: &impl Serialize) -> anyhow::Result<()> {
    let text = serde_json::to_string_pretty(report)? + "\n";
    print::results(|out| write_inert(out, &text))
}

/// Writes one value with no line break, as a part of a streamed document.
pub fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_inert(out, &serde_json::to_string(value)?)
}

/// `serde_json` escapes only what is below a space. Anything else that is active can only be within a string.
fn write_inert(out: &mut impl Write, json: &str) -> io::Result<()> {
    let mut written = 0;
    for (at, character) in json.char_indices().filter(|&(_, next)| next > '~' && inert::is_active(next)) {
        write!(out, "{}\\u{:04x}", &json[written..at], u32::from(character))?;
        written = at + character.len_utf8();
    }
    out.write_all(&json.as_bytes()[written..])
}
