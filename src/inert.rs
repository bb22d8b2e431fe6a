//! Keeps text from a capture inert in a terminal, which would obey its escape sequences.

use std::fmt::{self, Display, Formatter};

/// Displays a value with its control characters escaped, newlines included.
pub struct Inert<T>(pub T);

/// Controls, and the characters that break a line or reorder the text around them.
pub fn is_active(character: char) -> bool {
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
