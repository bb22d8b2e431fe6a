//! Parses the details of a call: its arguments, result, backtrace and flags.

use glreel_stream::wire::MAX_DATA;
use rustc_hash::FxHashMap;

use super::call::{Call, Node};
use super::source::{Result, Source, Stop, damaged};

const MAX_DEPTH: usize = 32;
/// In one call. apitrace stores long data as blobs, but for arrays of uniforms and names.
const MAX_VALUES: usize = 8 << 20;
/// Of each kind.
const MAX_DEFINITIONS: usize = 1 << 20;

/// What each id stands for. A definition follows the first use of its id.
#[derive(Default)]
pub struct Definitions(FxHashMap<u64, u64>);

impl Definitions {
    #[inline(always)]
    pub fn get(&mut self, source: &mut Source, define: impl FnOnce(&mut Source) -> Result<u64>) -> Result<u64> {
        let id = source.integer()?;
        if let Some(&known) = self.0.get(&id) {
            return Ok(known);
        }
        if self.0.len() == MAX_DEFINITIONS {
            return damaged("it has more than a million signatures");
        }
        Ok(*self.0.entry(id).or_insert(define(source)?))
    }
}

#[derive(Default)]
pub struct Values {
    pub version: u32,
    pub skips_blobs: bool,
    enums: Definitions,
    masks: Definitions,
    structures: Definitions,
    frames: Definitions,
}

#[inline(always)]
fn signed(source: &mut Source) -> Result<u64> {
    match source.byte()? {
        3 => Ok(source.integer()?.wrapping_neg()),
        4 => source.integer(),
        _ => damaged("an enum's value is no integer"),
    }
}

/// Skips a counted list of names, each followed by whatever `after` reads, and gives the count.
#[cold]
pub fn skip_names(source: &mut Source, after: fn(&mut Source) -> Result<u64>) -> Result<u64> {
    let count = source.integer()?;
    (0..count).try_for_each(|_| source.skip_string().and_then(|()| after(source)).map(drop))?;
    Ok(count)
}

#[cold]
fn skip_frame(source: &mut Source) -> Result<u64> {
    loop {
        match source.byte()? {
            0 => return Ok(0),
            1..=3 => source.skip_string()?,
            4 | 5 => drop(source.integer()?),
            _ => return damaged("a backtrace has an unknown part"),
        }
    }
}

/// Keeps a string or a blob, and gives its start and length.
fn keep(source: &mut Source, bytes: &mut Vec<u8>) -> Result<(usize, usize)> {
    let (start, len) = (bytes.len(), source.integer()?);
    if len > MAX_DATA.saturating_sub(start as u64) {
        return damaged("a call has more than 8 GiB of data");
    }
    source.pieces(len, |piece| {
        bytes.try_reserve(piece.len()).map_err(|error| Stop::Failed(error.into()))?;
        bytes.extend_from_slice(piece);
        Ok(())
    })?;
    Ok((start, len as usize))
}

impl Values {
    #[inline]
    pub fn details(&mut self, source: &mut Source, call: &mut Call) -> Result<()> {
        loop {
            match source.byte()? {
                0 => return Ok(()),
                1 => {
                    let position = source.integer()? as usize;
                    let Some(arg) = call.args.get_mut(position) else {
                        return damaged("a call has more arguments than its function");
                    };
                    *arg = call.nodes.len();
                    self.value(source, call, 0)?;
                }
                2 => {
                    call.result = call.nodes.len();
                    self.value(source, call, 0)?;
                }
                3 => call.thread = source.integer()? as u32,
                4 => (0..source.integer()?).try_for_each(|_| self.frames.get(source, skip_frame).map(drop))?,
                5 => call.is_fake = source.integer()? & 1 != 0,
                _ => return damaged("a call has an unknown part"),
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, source: &mut Source, call: &mut Call, depth: usize) -> Result<()> {
        if call.nodes.len() == MAX_VALUES {
            return damaged("a call has more than 8 million values");
        }
        let node = match source.byte()? {
            0 => Node::Null,
            truth @ (1 | 2) => Node::Integer((truth - 1).into()),
            3 => Node::Integer(source.integer()?.wrapping_neg()),
            4 => Node::Integer(source.integer()?),
            5 => Node::F32(f32::from_le_bytes(source.array()?)),
            6 => Node::F64(f64::from_le_bytes(source.array()?)),
            9 if self.version >= 3 => {
                self.enums.get(source, |source| skip_names(source, signed))?;
                Node::Integer(signed(source)?)
            }
            13 => Node::Pointer(source.integer()?),
            tag => return self.larger_value(tag, source, call, depth),
        };
        call.nodes.push(node);
        Ok(())
    }

    #[inline(never)]
    fn larger_value(&mut self, tag: u8, source: &mut Source, call: &mut Call, depth: usize) -> Result<()> {
        if depth == MAX_DEPTH {
            return damaged("values are nested more than 32 deep");
        }
        let node = match tag {
            7 => keep(source, &mut call.bytes).map(|(start, len)| Node::Text { start, len })?,
            8 if self.skips_blobs => source.skip_string().map(|()| Node::Blob { start: 0, len: 0 })?,
            8 => keep(source, &mut call.bytes).map(|(start, len)| Node::Blob { start, len })?,
            // Before format 3, each value of an enum had an id of its own.
            9 => Node::Integer(self.enums.get(source, |source| source.skip_string().and_then(|()| signed(source)))?),
            10 => {
                self.masks.get(source, |source| skip_names(source, |source| source.integer()))?;
                Node::Integer(source.integer()?)
            }
            11 | 12 => {
                let members = |source: &mut Source| source.skip_string().and_then(|()| skip_names(source, |_| Ok(0)));
                let count = if tag == 11 { source.integer()? } else { self.structures.get(source, members)? };
                let list = call.nodes.len();
                call.nodes.push(Node::Missing);
                (0..count).try_for_each(|_| self.value(source, call, depth + 1))?;
                call.nodes[list] = Node::List { end: call.nodes.len() };
                return Ok(());
            }
            // A form for people to read, and then the real value.
            14 => {
                let readable = call.nodes.len();
                self.value(source, call, depth + 1)?;
                call.nodes.truncate(readable);
                return self.value(source, call, depth + 1);
            }
            // No function that matters takes a wide string.
            15 => (0..source.integer()?).try_for_each(|_| source.integer().map(drop)).map(|()| Node::Missing)?,
            _ => return damaged("a value has an unknown type"),
        };
        call.nodes.push(node);
        Ok(())
    }
}
