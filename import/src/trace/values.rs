//! Parses the details of a call: its arguments, result, backtrace and flags.

use std::io;

use rustc_hash::FxHashMap;

use super::call::{Call, Node};
use super::reader::{MAX_DATA, MAX_DEFINITIONS, MAX_DEPTH, MAX_ITEMS, MAX_VALUES, Reader, Result, Stop, damaged};

/// What each id stands for. A definition follows the first use of its id.
#[derive(Default)]
pub struct Definitions(FxHashMap<u64, u64>);

impl Definitions {
    #[inline(always)]
    pub fn get(&mut self, reader: &mut Reader, define: impl FnOnce(&mut Reader) -> Result<u64>) -> Result<u64> {
        let id = reader.integer()?;
        if let Some(&known) = self.0.get(&id) {
            return Ok(known);
        }
        MAX_DEFINITIONS.check(self.0.len() as u64 + 1)?;
        Ok(*self.0.entry(id).or_insert(define(reader)?))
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
fn signed(reader: &mut Reader) -> Result<u64> {
    match reader.byte()? {
        3 => Ok(reader.integer()?.wrapping_neg()),
        4 => reader.integer(),
        _ => damaged("an enum's value is no integer"),
    }
}

/// Skips a counted list of names, each followed by whatever `after` reads, and gives the count.
#[cold]
pub fn skip_names(reader: &mut Reader, after: fn(&mut Reader) -> Result<u64>) -> Result<u64> {
    let count = reader.count(MAX_ITEMS)?;
    (0..count).try_for_each(|_| reader.skip_string().and_then(|()| after(reader)).map(drop))?;
    Ok(count)
}

#[cold]
fn skip_frame(reader: &mut Reader) -> Result<u64> {
    loop {
        match reader.byte()? {
            0 => return Ok(0),
            1..=3 => reader.skip_string()?,
            4 | 5 => drop(reader.integer()?),
            _ => return damaged("a backtrace has an unknown part"),
        }
    }
}

impl Values {
    /// Reads a string or a blob, and gives the start and length of what is kept of it.
    fn data(&self, reader: &mut Reader, call: &mut Call, is_skipped: bool) -> Result<(usize, usize)> {
        let (start, len) = (call.bytes.len(), reader.count(MAX_DATA)?);
        call.data_len += len;
        MAX_DATA.check(self.held.1 + call.data_len)?;
        reader.pieces(len, |piece| {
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
    pub fn details(&mut self, reader: &mut Reader, call: &mut Call) -> Result<()> {
        loop {
            match reader.byte()? {
                0 => return Ok(()),
                1 => {
                    let position = reader.integer()? as usize;
                    if position >= call.args.len() {
                        return damaged("a call has more arguments than its function");
                    }
                    let node = call.nodes.len();
                    self.value(reader, call, 0)?;
                    call.args[position] = node;
                }
                2 => {
                    let node = call.nodes.len();
                    self.value(reader, call, 0)?;
                    call.result = node;
                }
                3 => call.thread = reader.integer()? as u32,
                4 => (0..reader.count(MAX_ITEMS)?).try_for_each(|_| self.frames.get(reader, skip_frame).map(drop))?,
                5 => call.is_fake = reader.integer()? & 1 != 0,
                _ => return damaged("a call has an unknown part"),
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, reader: &mut Reader, call: &mut Call, depth: usize) -> Result<()> {
        MAX_VALUES.check(self.held.0 + call.nodes.len() as u64)?;
        let node = match reader.byte()? {
            0 => Node::Null,
            truth @ (1 | 2) => Node::Integer((truth - 1).into()),
            3 => Node::Integer(reader.integer()?.wrapping_neg()),
            4 => Node::Integer(reader.integer()?),
            5 => Node::F32(f32::from_le_bytes(reader.array()?)),
            6 => Node::F64(f64::from_le_bytes(reader.array()?)),
            9 if self.version >= 3 => {
                self.enums.get(reader, |reader| skip_names(reader, signed))?;
                Node::Integer(signed(reader)?)
            }
            13 => Node::Pointer(reader.integer()?),
            tag => return self.larger_value(tag, reader, call, depth),
        };
        call.nodes.push(node);
        Ok(())
    }

    #[inline(never)]
    fn larger_value(&mut self, tag: u8, reader: &mut Reader, call: &mut Call, depth: usize) -> Result<()> {
        MAX_DEPTH.check(depth as u64 + 1)?;
        let node = match tag {
            7 => self.data(reader, call, false).map(|(start, len)| Node::Text { start, len })?,
            8 => self.data(reader, call, self.skips_blobs).map(|(start, len)| Node::Blob { start, len })?,
            // Before format 3, each value of an enum had an id of its own.
            9 => Node::Integer(self.enums.get(reader, |reader| reader.skip_string().and_then(|()| signed(reader)))?),
            10 => {
                self.masks.get(reader, |reader| skip_names(reader, |reader| reader.integer()))?;
                Node::Integer(reader.integer()?)
            }
            11 | 12 => {
                let members = |reader: &mut Reader| reader.skip_string().and_then(|()| skip_names(reader, |_| Ok(0)));
                let count = if tag == 11 { reader.count(MAX_VALUES)? } else { self.structures.get(reader, members)? };
                let list = call.nodes.len();
                call.nodes.push(Node::Missing);
                (0..count).try_for_each(|_| self.value(reader, call, depth + 1))?;
                call.nodes[list] = Node::List { end: call.nodes.len() };
                return Ok(());
            }
            // A form for people to read, and then the real value.
            14 => {
                let readable = call.nodes.len();
                self.value(reader, call, depth + 1)?;
                call.nodes.truncate(readable);
                return self.value(reader, call, depth + 1);
            }
            // No function that matters takes a wide string.
            15 => (0..reader.count(MAX_ITEMS)?).try_for_each(|_| reader.integer().map(drop)).map(|()| Node::Missing)?,
            _ => return damaged("a value has an unknown type"),
        };
        call.nodes.push(node);
        Ok(())
    }
}
