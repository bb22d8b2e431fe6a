//! Parses the details of a call: its arguments, result, backtrace and flags.

use std::io;

use rustc_hash::FxHashMap;

use super::call::{Call, Node};
use super::limits;
use super::source::{Result, Source, Stop, damaged};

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
        limits::DEFINITIONS.check(self.0.len() as u64 + 1)?;
        Ok(*self.0.entry(id).or_insert(define(source)?))
    }
}

#[derive(Default)]
pub struct Values {
    pub version: u32,
    pub skips_blobs: bool,
    /// How many values and bytes the other open calls have.
    pub held: (u64, u64),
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
    let count = source.count(limits::ITEMS)?;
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

impl Values {
    /// Reads a string or a blob, and gives the start and length of what is kept of it.
    fn data(&self, source: &mut Source, call: &mut Call, is_skipped: bool) -> Result<(usize, usize)> {
        let (start, len) = (call.bytes.len(), source.count(limits::DATA)?);
        call.data_len += len;
        limits::DATA.check(self.held.1 + call.data_len)?;
        source.pieces(len, |piece| {
            let piece = if is_skipped { &[] } else { piece };
            call.bytes.try_reserve(piece.len()).map_err(|_| {
                let reason = format!("there is not enough memory for the {} MiB of one call's data", len >> 20);
                Stop::Failed(io::Error::new(io::ErrorKind::OutOfMemory, reason))
            })?;
            call.bytes.extend_from_slice(piece);
            Ok(())
        })?;
        Ok((start, call.bytes.len() - start))
    }

    /// A value is given its place only once it is whole, as a call is still used if the trace ends within its return.
    #[inline]
    pub fn details(&mut self, source: &mut Source, call: &mut Call) -> Result<()> {
        loop {
            match source.byte()? {
                0 => return Ok(()),
                1 => {
                    let position = source.integer()? as usize;
                    if position >= call.args.len() {
                        return damaged("a call has more arguments than its function");
                    }
                    let node = call.nodes.len();
                    self.value(source, call, 0)?;
                    call.args[position] = node;
                }
                2 => {
                    let node = call.nodes.len();
                    self.value(source, call, 0)?;
                    call.result = node;
                }
                3 => call.thread = source.integer()? as u32,
                4 => {
                    (0..source.count(limits::ITEMS)?).try_for_each(|_| self.frames.get(source, skip_frame).map(drop))?
                }
                5 => call.is_fake = source.integer()? & 1 != 0,
                _ => return damaged("a call has an unknown part"),
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, source: &mut Source, call: &mut Call, depth: usize) -> Result<()> {
        limits::VALUES.check(self.held.0 + call.nodes.len() as u64)?;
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
        limits::DEPTH.check(depth as u64 + 1)?;
        let node = match tag {
            7 => self.data(source, call, false).map(|(start, len)| Node::Text { start, len })?,
            8 => self.data(source, call, self.skips_blobs).map(|(start, len)| Node::Blob { start, len })?,
            // Before format 3, each value of an enum had an id of its own.
            9 => Node::Integer(self.enums.get(source, |source| source.skip_string().and_then(|()| signed(source)))?),
            10 => {
                self.masks.get(source, |source| skip_names(source, |source| source.integer()))?;
                Node::Integer(source.integer()?)
            }
            11 | 12 => {
                let members = |source: &mut Source| source.skip_string().and_then(|()| skip_names(source, |_| Ok(0)));
                let count =
                    if tag == 11 { source.count(limits::VALUES)? } else { self.structures.get(source, members)? };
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
            15 => (0..source.count(limits::ITEMS)?)
                .try_for_each(|_| source.integer().map(drop))
                .map(|()| Node::Missing)?,
            _ => return damaged("a value has an unknown type"),
        };
        call.nodes.push(node);
        Ok(())
    }
}
