//! Text for people. What comes from a capture is kept inert, since a terminal would obey its escape sequences.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

/// How many characters a listing shows of a call, whose plain arguments should all fit.
const SHORT_CALL: usize = 300;

/// Displays a value with its control characters escaped, newlines included.
pub struct Inert<T>(pub T);

/// Controls, and the characters that break a line or reorder the text around them.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl<T: Display> Display for Inert<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.to_string().split_inclusive(is_active).try_for_each(|piece| {
            let (plain, active) = piece.split_at(piece.trim_end_matches(is_active).len());
            out.write_str(plain).and_then(|()| active.escape_default().fmt(out))
        })
    }
}

/// Inert text, which is cut short at the limit.
pub struct Shortened<'a> {
    pub text: &'a str,
    pub limit: Option<usize>,
}

impl<'a> Shortened<'a> {
    pub fn call(text: &'a str, whole: bool) -> Self {
        Self { text, limit: (!whole).then_some(SHORT_CALL) }
    }
}

impl Display for Shortened<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.limit.and_then(|limit| self.text.char_indices().nth(limit)) {
            Some((end, _)) => write!(out, "{}… ({} bytes)", Inert(&self.text[..end]), self.text.len()),
            None => Inert(self.text).fmt(out),
        }
    }
}

/// A spreadsheet takes a cell that starts with one of these signs for a formula, unless an apostrophe comes first.
pub fn text_cell(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { "'" } else { "" }, Inert(text))
}

/// Such as "1 call" or "2 calls", for a noun whose plural adds an s.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What follows the first of `count` things in a message.
pub fn and_more(count: usize) -> String {
    if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() }
}

/// Makes JSON inert. `serde_json` escapes only what is below a space, and all else that is active is within a string.
pub fn inert_json(json: String) -> String {
    let needs_escape = |character: char| character > '~' && is_active(character);
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let escape = |piece: &str| match piece.chars().next_back().filter(|&last| needs_escape(last)) {
        Some(last) => format!("{}\\u{:04x}", piece.trim_end_matches(last), u32::from(last)),
        None => piece.to_owned(),
    };
    json.split_inclusive(needs_escape).map(escape).collect()
}

/// A whole report as inert, indented JSON.
pub fn json(report: &impl Serialize) -> serde_json::Result<String> {
    Ok(inert_json(serde_json::to_string_pretty(report)?) + "\n")
}

/// The name that a variant has in JSON.
pub fn word(variant: &impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}
