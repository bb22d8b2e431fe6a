//! Finds the vertices, indices and parameters that a draw reads from shadowed buffers. A large ring then costs no more
//! to compare than the draw's own part of it.

use std::ops::Range;

use glreel_gl_api::vertices::{self, ArraySet, BoundBuffers, Bounds, Indices, Reach};
use glreel_gl_api::{Args, Cmd, Pass, Traits, buffers};
use glreel_gl_api::{dispatch::GL, enums::*};

use super::access::{BufferAccess, WHOLE};
use crate::{context::Context, context::maps::Maps, context::maps::shadow::SMALL, memory};

/// Past so many draws from one element buffer, their bounds are forgotten.
const MAX_KEPT: usize = 1 << 16;

/// Reads out of the shadows, and flushes each range first.
struct ShadowReader<'a> {
    context: &'a mut Context,
    maps: &'a mut Maps,
}

impl ShadowReader<'_> {
    fn shadowed(&mut self, buffer: u32, range: Range<u64>) -> Option<&[u8]> {
        (!self.maps.may_be_written_by_gpu(buffer)).then_some(())?;
        self.maps.flush(&mut self.context.notes, buffer, range.clone());
        self.maps.shadows.get(&buffer)?.contents(range)
    }
}

impl BoundBuffers for ShadowReader<'_> {
    /// The parameters in other buffers are mostly the GPU's own work, which is not worth waiting for.
    fn read(&mut self, target: u32, range: Range<u64>) -> Option<Vec<u8>> {
        self.shadowed(buffers::bound(&GL, target), range).map(<[u8]>::to_vec)
    }

    fn index_bounds(&mut self, indices: Indices) -> Option<Bounds> {
        let buffer = buffers::bound(&GL, GL_ELEMENT_ARRAY_BUFFER);
        if self.maps.shadows.contains_key(&buffer) {
            return self.shadowed(buffer, indices.range()).map(|bytes| indices.bounds(bytes));
        }
        (!self.maps.attached.lets_shaders_write(buffer)).then_some(())?;
        let kept = self.maps.index_bounds.0.entry(buffer).or_default();
        if let Some(&bounds) = kept.get(&indices) {
            return Some(bounds);
        }
        // The read fails if the buffer is mapped, or if the indices lie outside it.
        let bounds = (&*GL, &*self.context.caps).index_bounds(indices).filter(|_| GL.error() == 0)?;
        if kept.len() == MAX_KEPT {
            kept.clear();
        }
        kept.insert(indices, bounds);
        Some(bounds)
    }
}

/// Whether the draw's pointers are all offsets, or lead to memory that can be read. GL has yet to accept them.
fn has_sound_pointers(args: Args) -> bool {
    let draws = vertices::draw_count(args);
    let has_elements = || buffers::bound(&GL, GL_ELEMENT_ARRAY_BUFFER) != 0;
    let is_readable = |address, len| memory::readable(address, len) == len;
    args.cmd.info().params.iter().zip(args.slots).all(|(param, &slot)| match param.pass {
        Pass::Value => true,
        Pass::Indices if has_elements() => true,
        Pass::Indices => is_readable(slot, args.named::<u32>("count").map_or(0, u64::from) * index_size(args)),
        Pass::IndexLists => has_elements() && is_readable(slot, draws * 8),
        Pass::Indirect => buffers::bound(&GL, GL_DRAW_INDIRECT_BUFFER) != 0,
        _ => is_readable(slot, draws * param.scalar.size() as u64),
    })
}

fn index_size(args: Args) -> u64 {
    vertices::index_size(args).unwrap_or(0)
}

/// The bound buffers, beside those of the vertex arrays, that a call takes indices or parameters from.
fn parameter_targets(cmd: Cmd) -> impl Iterator<Item = u32> {
    let indirect = if cmd.is(Traits::DISPATCH) { GL_DISPATCH_INDIRECT_BUFFER } else { GL_DRAW_INDIRECT_BUFFER };
    let has = |param| cmd.position(param).is_some();
    [
        (cmd.is(Traits::DRAW) && has("type")).then_some(GL_ELEMENT_ARRAY_BUFFER),
        has("indirect").then_some(indirect),
        has("maxdrawcount").then_some(GL_PARAMETER_BUFFER),
    ]
    .into_iter()
    .flatten()
}

pub fn add_reads(access: &mut BufferAccess, context: &mut Context, maps: &mut Maps, args: Args) {
    // A `glArrayElement` may follow a `glBegin`, and nothing can be asked by then.
    let arrays = match args.cmd.is(Traits::DRAW) || args.cmd == Cmd::glBegin {
        true => *context.maps.arrays.get_or_insert_with(|| ArraySet::all(&GL, &context.caps)),
        false => ArraySet::default(),
    };
    let arrays = arrays.in_buffers(&GL, &context.caps, |buffer| maps.shadows.contains_key(&buffer));
    let others = Vec::from_iter(parameter_targets(args.cmd).map(|target| buffers::bound(&GL, target)));
    let all = || arrays.iter().map(|array| array.0).chain(others.iter().copied());
    let ends = || all().filter_map(|buffer| Some(maps.shadows.get(&buffer)?.mapping));
    // Some drivers tell only the low 31 bits of an array's offset.
    let is_worth_narrowing = ends().any(|mapping| mapping.len > SMALL)
        && ends().all(|mapping| mapping.offset + mapping.len <= i32::MAX as u64);
    let reach = (is_worth_narrowing && args.cmd.is(Traits::DRAW) && has_sound_pointers(args)).then(|| {
        let caps = context.caps.clone();
        // SAFETY: the pointers were just checked.
        unsafe { Reach::reading(&GL, &caps, args, &mut ShadowReader { context, maps }) }
    });
    match reach.flatten() {
        Some(reach) => {
            access.reads.extend(arrays.iter().filter_map(|(name, array)| Some((*name, array.span(&reach)?))))
        }
        None => access.reads.extend(all().map(|buffer| (buffer, WHOLE))),
    }
}
