//! How large each part of a file may be. Writers stay within these, and readers refuse what passes them.

use glreel_gl_api::{Cmd, Pass, Scalar};

/// A size, and what to say of a file that passes it.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names say it all")]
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
    /// A chunk's summary. Parsed JSON can take 32 times the memory of its text.
    SUMMARY: "a chunk's summary", 8 MiB;
    /// The index is compressed, so a tiny file can make a reader parse this much. A larger index is rebuilt instead.
    INDEX: "the index", 8 MiB;
    /// The contents of a chunk, packed or not.
    PAYLOAD: "a chunk", 64 MiB;
    /// A chunk of blocks. A reader may decompress a whole one for each block that it needs.
    BLOCKS_PAYLOAD: "a chunk of blocks", 2 MiB;
    /// One record, without its blocks.
    RECORD: "a record", 4 MiB;
    /// The pixels or buffer contents behind one pointer.
    BULK_DATA: "the data of a call", 8 GiB;
    /// Any other data behind one pointer. Unlike bulk data, readers copy this and step through it.
    TEXT_OR_ARRAY: "a call's text or array", 64 MiB;
}

/// Checks a summary, an index or an event. While JSON is parsed, an array of two bytes can take three hundred.
pub fn check_brackets(json: &[u8]) -> Result<(), &'static str> {
    const MOST: usize = 500_000;
    if json.len() > MOST && json.iter().filter(|byte| matches!(byte, b'[' | b'{')).count() > MOST {
        return Err("some JSON has more opening brackets than the limit of 500,000");
    }
    Ok(())
}

impl Limit {
    /// Fails with the refusal if a size passes the limit.
    pub fn check(self, bytes: u64) -> Result<(), &'static str> {
        if bytes <= self.bytes { Ok(()) } else { Err(self.refusal) }
    }

    /// The limit for each pointer of a command.
    pub fn of_data(cmd: Cmd) -> Self {
        let has_bulk = cmd.info().params.iter().any(|param| match param.pass {
            Pass::Unpack(_) | Pass::Pack(_) => true,
            Pass::Value | Pass::Text(_) | Pass::Texts(_) => false,
            _ => param.scalar == Scalar::Byte,
        });
        if has_bulk && cmd.canonical() != Cmd::glCallLists { BULK_DATA } else { TEXT_OR_ARRAY }
    }
}
