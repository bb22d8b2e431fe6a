//! Works out the ranges of buffers that a call can read or write, from its arguments and the driver's bindings.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use glreel_gl_api::bindings::Tracker;
use glreel_gl_api::buffers::{self, MapRole};
use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Args, Cmd, Family, Pass, Traits};
use glreel_gl_api::{caps::Caps, dispatch::GL, enums::*};
use rustc_hash::FxHashSet;

use crate::context::maps::attachments::Attached;
use crate::{context::Context, context::binding_points::INDEXED_TARGETS, context::maps::Maps};

pub const WHOLE: Range<u64> = 0..u64::MAX;

/// The buffers that a call can read and write, each with a range of offsets.
#[derive(Default)]
pub struct BufferAccess {
    pub reads: Vec<(u32, Range<u64>)>,
    pub writes: Vec<(u32, Range<u64>)>,
}

pub const fn runs_shaders(cmd: Cmd) -> bool {
    cmd.is(Traits::RENDER.union(Traits::DRAW).union(Traits::DISPATCH))
}

const fn last_pass(cmd: Cmd) -> Option<Pass> {
    match cmd.info().params.last() {
        Some(param) => Some(param.pass),
        None => None,
    }
}

/// Whether a call can read or write the contents of any buffer.
pub const fn uses_buffers(cmd: Cmd) -> bool {
    runs_shaders(cmd)
        || cmd.is(Traits::READS_BUFFERS.union(Traits::UNRECORDED))
        || matches!(last_pass(cmd), Some(Pass::Pack(_) | Pass::Unpack(_) | Pass::QueryResult))
}

/// Whether a call can tell the program, now or through a fence, that the context's earlier work is done.
pub const fn synchronises(cmd: Cmd) -> bool {
    matches!(last_pass(cmd), Some(Pass::Pack(_) | Pass::QueryResult))
        || matches!(MapRole::of(cmd), Some(MapRole::Map))
        || matches!(
            cmd.canonical(),
            Cmd::glFenceSync
                | Cmd::glSetFenceNV
                | Cmd::glSetFenceAPPLE
                | Cmd::glFinishObjectAPPLE
                | Cmd::glGetBufferSubData
                | Cmd::glGetNamedBufferSubData
        )
}

/// Whether a call's answer goes to a buffer, so that the program learns nothing from it.
pub fn answers_into_buffer(caps: &Caps, cmd: Cmd) -> bool {
    match last_pass(cmd) {
        Some(Pass::Pack(_)) => Direction::Pack.buffer(&GL, caps) != 0,
        Some(Pass::QueryResult) => buffers::query_buffer(&GL, caps) != 0,
        _ => false,
    }
}

/// A size of 0 stands for all the rest. Some drivers answer in 32 bits, so a large range is not trusted.
fn bound_range(start: u64, size: u64) -> Range<u64> {
    match (i32::try_from(start), i32::try_from(size)) {
        (Ok(_), Ok(1..)) => start..start + size,
        _ => WHOLE,
    }
}

/// The buffers of a set that have a shadow, found through the smaller of the two.
fn shadowed(maps: &Maps, set: &FxHashSet<u32>) -> Vec<(u32, Range<u64>)> {
    let whole = |&buffer: &u32| (buffer, WHOLE);
    match set.len() < maps.shadows.len() {
        true => set.iter().filter(|buffer| maps.shadows.contains_key(buffer)).map(whole).collect(),
        false => maps.shadows.keys().filter(|buffer| set.contains(buffer)).map(whole).collect(),
    }
}

/// The ranges of the buffer textures on the units that are in use. `None` where the context cannot be asked.
fn sampled_buffers(context: &Context) -> Option<Vec<(u32, Range<u64>)>> {
    let can_ask = context.caps.since(43, 32, &[]) && !context.primitives.is_compiling();
    if !can_ask || context.group.lists_bind.load(Relaxed) {
        return None;
    }
    let active = GL.integer(GL_ACTIVE_TEXTURE) as u32;
    let sampled = (0..context.bindings.recorded.units_in_use().clamp(1, Tracker::MAX_UNITS)).filter_map(|unit| {
        GL.call(Cmd::glActiveTexture, &[GL_TEXTURE0 + unit]);
        let get = |pname| GL.get::<u32>(Cmd::glGetTexLevelParameteriv, &[GL_TEXTURE_BUFFER, 0, pname]);
        let buffer = Some(get(GL_TEXTURE_BUFFER_DATA_STORE_BINDING)).filter(|&buffer| buffer != 0)?;
        Some((buffer, bound_range(get(GL_TEXTURE_BUFFER_OFFSET).into(), get(GL_TEXTURE_BUFFER_SIZE).into())))
    });
    let sampled = sampled.collect();
    GL.call(Cmd::glActiveTexture, &[active]);
    Some(sampled)
}

/// The part of a pixel buffer that a transfer spans, from the offset that is its last argument.
fn pixel_range(caps: &Caps, args: Args, direction: Direction) -> Option<Range<u64>> {
    let (param, &start) = args.cmd.info().params.last().zip(args.slots.last())?;
    let (Pass::Pack(image) | Pass::Unpack(image)) = param.pass else { return None };
    // A separable filter has two images.
    args.cmd.position("row").is_none().then_some(())?;
    let layout = Extent::of(image, param, args, Some(&GL))?.layout(&Store::query(&GL, caps, direction));
    let reach = |count: u64, stride: u64| count.saturating_sub(1).checked_mul(stride);
    let parts = [reach(layout.images, layout.image_stride)?, reach(layout.rows, layout.row_stride)?, layout.row_bytes];
    let start = start.checked_add(layout.start)?;
    // A bitmap's row may start within a byte, and so reach into one more.
    Some(start..parts.into_iter().try_fold(start.checked_add(1)?, u64::checked_add)?)
}

impl BufferAccess {
    /// Adds what a call copies into or out of a buffer by itself.
    pub fn add_transfer(&mut self, caps: &Caps, maps: &Maps, args: Args) {
        let range = |offset: &str, size: &str| {
            let range = |(start, size): (u64, u64)| start..start.saturating_add(size);
            args.named(offset).zip(args.named(size)).map_or(WHOLE, range)
        };
        let pixels = |direction: Direction| {
            let buffer = direction.buffer(&GL, caps);
            let range = maps.shadows.contains_key(&buffer).then(|| pixel_range(caps, args, direction)).flatten();
            (buffer, range.unwrap_or(WHOLE))
        };
        let result = |offset: u64| offset..offset.saturating_add(8);
        match (args.cmd.canonical(), last_pass(args.cmd)) {
            (_, Some(Pass::Unpack(_))) => self.reads.push(pixels(Direction::Unpack)),
            (_, Some(Pass::Pack(_))) => self.writes.push(pixels(Direction::Pack)),
            (_, Some(Pass::QueryResult)) => self.writes.push((buffers::query_buffer(&GL, caps), result(args.at(2u8)))),
            (Cmd::glCopyBufferSubData | Cmd::glCopyNamedBufferSubData | Cmd::glNamedCopyBufferSubDataEXT, _) => {
                let by_target = args.cmd.canonical() == Cmd::glCopyBufferSubData;
                let buffer = |at: u8| if by_target { buffers::bound(&GL, args.at(at)) } else { args.at(at) };
                self.reads.push((buffer(0), range("readOffset", "size")));
                self.writes.push((buffer(1), range("writeOffset", "size")));
            }
            (Cmd::glGetBufferSubData | Cmd::glGetNamedBufferSubData, _) => {
                self.reads.push((buffers::subject(&GL, args), range("offset", "size")))
            }
            (
                Cmd::glBufferSubData
                | Cmd::glNamedBufferSubData
                | Cmd::glClearBufferData
                | Cmd::glClearBufferSubData
                | Cmd::glClearNamedBufferData
                | Cmd::glClearNamedBufferSubData,
                _,
            ) => self.writes.push((buffers::subject(&GL, args), range("offset", "size"))),
            _ if args.cmd.family() == Family::GetQueryBufferObject => {
                self.writes.push((args.at(1u8), result(args.at(3u8))))
            }
            _ if MapRole::of(args.cmd) == Some(MapRole::Flush) => {
                let buffer = buffers::subject(&GL, args);
                let start = maps.shadows.get(&buffer).map_or(0, |shadow| shadow.mapping.offset);
                let Range { start: first, end } = range("offset", "length");
                self.reads.push((buffer, start.saturating_add(first)..start.saturating_add(end)));
            }
            _ => {}
        }
    }

    /// Adds what is bound for shaders, whether or not the current ones use it.
    pub fn add_shader_buffers(&mut self, context: &Context, maps: &Maps) {
        for (row, &count) in INDEXED_TARGETS.iter().zip(&context.maps.indexed.0) {
            for index in 0..count {
                let buffer = GL.get::<u32>(Cmd::glGetIntegeri_v, &[row.binding, index]);
                if maps.shadows.contains_key(&buffer) {
                    let [start, size] = row.range(index);
                    let list = if row.target == GL_UNIFORM_BUFFER { &mut self.reads } else { &mut self.writes };
                    list.push((buffer, bound_range(start, size)));
                }
            }
        }
        let Attached { to_textures, resident, has_images_or_handles, .. } = &maps.attached;
        self.writes.extend(shadowed(maps, resident));
        if *has_images_or_handles {
            self.writes.extend(shadowed(maps, to_textures));
        } else if !to_textures.is_empty() {
            self.reads.extend(sampled_buffers(context).unwrap_or_else(|| shadowed(maps, to_textures)));
        }
    }
}
