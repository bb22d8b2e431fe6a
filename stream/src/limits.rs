//! How large each part of a file may be. Writers stay within these, and readers refuse what passes them.

use glreel_gl_api::{Cmd, Pass, Scalar};

/// A size, and what to say of a file that passes it.
#[derive(Clone, Copy)]
pub struct Limit {
    pub bytes: u64,
    pub refusal: &'static str,
}

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident: $what:literal, $number:literal $unit:ident;)*) => {$(
        $(#[$doc])*
        pub const $name: Limit = Limit {
            bytes: $number * unit::$unit,
            refusal: concat!($what, " is larger than the limit of ", $number, " ", stringify!($unit)),
        };
    )*};
}

#[allow(non_upper_case_globals)]
mod unit {
    pub const MiB: u64 = 1 << 20;
    pub const GiB: u64 = 1 << 30;
}

limits! {
    /// Parsed JSON can take 32 times the memory of its text.
    SUMMARY: "a chunk's summary", 8 MiB;
    /// It is compressed, so this is what a tiny file can make a reader parse. A larger one is rebuilt from the chunks.
    INDEX: "the index", 8 MiB;
    PAYLOAD: "a chunk", 64 MiB;
    /// A reader may decompress a whole one for each block that it needs.
    BLOCKS_PAYLOAD: "a chunk of blocks", 2 MiB;
    RECORD: "a record", 4 MiB;
    /// Behind one pointer.
    BULK_DATA: "the data of a call", 8 GiB;
    /// Behind one pointer. Unlike bulk data, readers copy it and step through it.
    TEXT_OR_ARRAY: "a call's text or array", 64 MiB;
}

/// For a summary, an index or an event. While it is parsed, an array of two bytes can take three hundred.
pub fn check_brackets(json: &[u8]) -> Result<(), &'static str> {
    const MOST: usize = 500_000;
    if json.len() > MOST && json.iter().filter(|byte| matches!(byte, b'[' | b'{')).count() > MOST {
        return Err("some JSON has more opening brackets than the limit of 500,000");
    }
    Ok(())
}

impl Limit {
    /// Fails with the refusal.
    pub fn check(self, bytes: u64) -> Result<(), &'static str> {
        if bytes <= self.bytes { Ok(()) } else { Err(self.refusal) }
    }

    /// For each pointer of a command.
    pub fn of_data(cmd: Cmd) -> Self {
        let has_bulk = cmd.info().params.iter().any(|param| match param.pass {
            Pass::Unpack(_) | Pass::Pack(_) => true,
            Pass::Value | Pass::Text(_) | Pass::Texts(_) => false,
            _ => param.scalar == Scalar::Byte,
        });
        if has_bulk && cmd.canonical() != Cmd::glCallLists { BULK_DATA } else { TEXT_OR_ARRAY }
    }
}
