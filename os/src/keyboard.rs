//! Sees one key being pressed in other processes' windows, and leaves the press to them.

use std::str::FromStr;

pub use crate::sys::keyboard::Keyboard;

/// A key that programs seldom use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// From 1 to 24.
    Function(u8),
    Pause,
    ScrollLock,
    Insert,
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.to_lowercase().replace(['-', '_', ' '], "");
        match (name.as_str(), name.strip_prefix('f').and_then(|number| number.parse().ok())) {
            (_, Some(number @ 1..=24)) => Ok(Self::Function(number)),
            ("pause", _) => Ok(Self::Pause),
            ("scrolllock", _) => Ok(Self::ScrollLock),
            ("insert", _) => Ok(Self::Insert),
            _ => Err("it is F1 to F24, Pause, ScrollLock or Insert"),
        }
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Function(number) => write!(out, "F{number}"),
            named => write!(out, "{named:?}"),
        }
    }
}

#[test]
fn a_key_is_named_as_users_type_it() {
    let named = ["f12", "Scroll_Lock", "scroll lock", "F0", "F25", "A"].map(|text| text.parse::<Key>().ok());
    assert_eq!(named, [Some(Key::Function(12)), Some(Key::ScrollLock), Some(Key::ScrollLock), None, None, None]);
}
