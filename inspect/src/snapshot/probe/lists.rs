//! Reads what GL copies into a display list as a call is compiled: vertices, indices, and pixels in a buffer.

use std::ops::RangeInclusive;

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Class, Pass, Scalar, buffers, dispatch::GL, enums::*, vertices};
use glreel_state_model::{Context, restore::Feed};
use glreel_stream::{Call, Pointer};

use crate::Inspector;

/// Reads from the context that is compiling a list. Each method gives `None` for what cannot be read.
#[derive(Clone, Copy)]
pub struct ListInputs<'a> {
    pub inspector: Inspector<'a>,
    pub context: &'a Context,
}

/// The lowest and the highest vertex that is drawn, if any is.
pub type Vertices = Option<RangeInclusive<i64>>;

pub fn including(range: Vertices, vertex: i64) -> Vertices {
    Some(range.map_or(vertex..=vertex, |range| vertex.min(*range.start())..=vertex.max(*range.end())))
}

/// One value for a plain draw, and one for each draw of a multi-draw.
fn each(call: &Call, name: &str) -> impl Iterator<Item = i64> + use<> {
    let values: Vec<_> = call.cmd.position(name).into_iter().flat_map(|at| call.elements(at)).collect();
    values.into_iter().map(|value| (value as i32).into())
}

/// The vertices that a draw reaches. `indices` are those of all the call's draws, in order.
pub fn reached(call: &Call, mut indices: &[u8], restart: Option<u32>) -> Vertices {
    let Some(size) = vertices::index_size(call.args()) else {
        let draws = each(call, "first").zip(each(call, "count")).filter(|&(_, count)| count > 0);
        return draws.flat_map(|(first, count)| [first, first + count - 1]).fold(None, including);
    };
    let scalar = [Scalar::U8, Scalar::U16, Scalar::U32][size.ilog2() as usize];
    let mut range = None;
    for (count, base) in each(call, "count").zip(each(call, "basevertex").chain(std::iter::repeat(0))) {
        let own = indices.split_off(..(count.max(0) as u64 * size) as usize).unwrap_or_default();
        let named = scalar.elements(own).filter(|&index| Some(index) != restart.map(u64::from));
        range = named.map(|index| index as i64 + base).fold(range, including);
    }
    range
}

fn bound_buffer(caps: &Caps, target: u32, offset: u64, len: u64) -> Option<Vec<u8>> {
    let bytes = buffers::read(&GL, caps, target, offset, len);
    bytes.filter(|bytes| GL.error() == GL_NO_ERROR && bytes.len() as u64 == len)
}

impl ListInputs<'_> {
    fn ask<T>(&self, read: impl FnOnce(&Caps) -> Option<T>) -> Option<T> {
        self.inspector.live.in_program(self.context.id(), read)?
    }

    /// The index that restarts a primitive in a draw, if it has indices and restarting is on.
    pub fn restart_index(&self, call: &Call) -> Option<Option<u32>> {
        let Some(size) = vertices::index_size(call.args()) else { return Some(None) };
        self.inspector.live.in_program(self.context.id(), |caps| {
            if caps.since(43, NEVER, &["GL_ARB_ES3_compatibility"]) && GL.is_enabled(GL_PRIMITIVE_RESTART_FIXED_INDEX) {
                return Some(u32::MAX >> (32 - 8 * size));
            }
            let is_on = caps.since(31, NEVER, &[]) && GL.is_enabled(GL_PRIMITIVE_RESTART);
            is_on.then(|| GL.integer(GL_PRIMITIVE_RESTART_INDEX) as u32)
        })
    }

    /// The indices of the argument at a position, wherever they are.
    pub fn indices(&self, call: &Call, at: usize) -> Option<Vec<u8>> {
        let offsets: Vec<_> = match call.pointer(at) {
            Pointer::Data(bytes) => return Some(bytes.to_vec()),
            Pointer::Address(offset) => vec![offset],
            Pointer::Offsets(offsets) => Scalar::U64.elements(offsets).collect(),
            _ => return None,
        };
        let size = vertices::index_size(call.args())?;
        self.ask(|caps| {
            let read = |(offset, count): (u64, i64)| {
                bound_buffer(caps, GL_ELEMENT_ARRAY_BUFFER, offset, count.max(0) as u64 * size)
            };
            Some(offsets.into_iter().zip(each(call, "count")).map(read).collect::<Option<Vec<_>>>()?.concat())
        })
    }

    /// Some elements of an array, side by side.
    pub fn elements(&self, feed: &Feed, first: u64, count: u64) -> Option<Vec<u8>> {
        let (start, len) = (first.checked_mul(feed.step)?, (count - 1).checked_mul(feed.step)? + feed.element_size);
        let gather = |bytes: &[u8]| {
            let element = |at: u64| &bytes[(at * feed.step) as usize..][..feed.element_size as usize];
            (0..count).flat_map(element).copied().collect()
        };
        let Inspector { live, model } = self.inspector;
        let Some(id) = feed.buffer else { return live.client_memory(feed.offset, start, len).map(gather) };
        let buffer = model.object(id).filter(|buffer| !buffer.is_deleted())?;
        let name = live.live_name(self.context.id(), Class::Buffer, buffer.name())?;
        let read = |caps: &Caps| bound_buffer(caps, GL_ARRAY_BUFFER, feed.offset.saturating_add(start), len);
        self.ask(|caps| buffers::while_bound(&GL, GL_ARRAY_BUFFER, name.name(), || read(caps))).as_deref().map(gather)
    }

    /// The pixels of the argument at a position, from the unpack buffer and packed tightly.
    pub fn pixels(&self, call: &Call, at: usize) -> Option<Vec<u8>> {
        let param = &call.cmd.info().params[at];
        let Pass::Unpack(image) = param.pass else { return None };
        self.ask(|caps| {
            let store = Store::query(&GL, caps, Direction::Unpack);
            let layout = Extent::of(image, param, call.args(), None)?.layout(&store);
            let (first_bit, row_bytes) = (layout.first_bit, layout.row_bytes);
            let row = |offset: u64| {
                bound_buffer(caps, GL_PIXEL_UNPACK_BUFFER, offset.saturating_add(call.arg(at)), row_bytes)
            };
            let rows = layout.row_offsets().map(row).collect::<Option<Vec<_>>>();
            rows.filter(|_| first_bit == 0).map(|rows| rows.concat())
        })
    }
}
