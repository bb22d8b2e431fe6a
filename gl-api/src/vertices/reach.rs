//! Works out the vertices and instances that a draw reaches.

use std::borrow::Cow;

use crate::caps::{Caps, NEVER};
use crate::dispatch::Gl;
use crate::enums::*;
use crate::{Args, Cmd, Scalar, buffers};

#[derive(Debug, Default)]
pub struct Reach {
    /// The lowest and the highest.
    vertices: Option<(i64, i64)>,
    /// The base instance and the number of instances of each draw that is not empty.
    instances: Vec<(u32, u32)>,
}

/// One draw of a call that may hold several.
#[derive(Clone, Copy)]
struct Draw {
    count: u32,
    /// The first vertex or, with indices, their address or offset.
    first: u64,
    base_vertex: i32,
    instances: u32,
    base_instance: u32,
}

pub fn index_size(args: Args) -> Option<u64> {
    match args.named("type")? {
        GL_UNSIGNED_BYTE => Some(1),
        GL_UNSIGNED_SHORT => Some(2),
        GL_UNSIGNED_INT => Some(4),
        _ => None,
    }
}

/// How many draws a multi-draw holds; 1 for any other.
pub fn draw_count(args: Args) -> u64 {
    let multi = args.cmd.name().starts_with("glMulti");
    args.any::<i32>(&["maxdrawcount", "drawcount", "primcount"])
        .filter(|_| multi)
        .map_or(1, |count| count.max(0) as u64)
}

/// The size of each index list of a multi-draw, given its `count` array.
pub fn index_counts<'a>(counts: &'a [u8], args: Args) -> Option<impl Iterator<Item = u64> + use<'a>> {
    let size = index_size(args)?;
    Some(Scalar::I32.elements(counts).map(move |count| (count as i64).max(0) as u64 * size))
}

/// The size of one set of indirect parameters, and the distance between two.
fn indirect_layout(args: Args) -> (u64, u64) {
    let size = if args.cmd.position("type").is_some() { 20 } else { 16 };
    (size, args.named::<i32>("stride").filter(|&stride| stride > 0).map_or(size, |stride| stride as u64))
}

/// How much of its parameter array an indirect draw reads.
pub fn indirect_bytes(args: Args) -> u64 {
    let (size, stride) = indirect_layout(args);
    draw_count(args).checked_sub(1).map_or(0, |others| others * stride + size)
}

/// Reads from the buffer bound to `target`, or from client memory if there is none.
unsafe fn fetch<'a>(gl: &Gl, caps: &Caps, target: u32, at: u64, len: u64) -> Option<Cow<'a, [u8]>> {
    if buffers::bound(gl, target) != 0 {
        return buffers::read(gl, caps, target, at, len).map(Cow::Owned);
    }
    // SAFETY: passed on from the caller.
    Some(Cow::Borrowed(if at == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(at as *const u8, len as usize) }
    }))
}

unsafe fn indirect_draws(gl: &Gl, caps: &Caps, args: Args, at: u64) -> Option<Vec<Draw>> {
    let (size, stride) = indirect_layout(args);
    // SAFETY: passed on from the caller.
    let bytes = unsafe { fetch(gl, caps, GL_DRAW_INDIRECT_BUFFER, at, indirect_bytes(args)) }?;
    let mut limit = usize::MAX;
    if args.cmd.position("maxdrawcount").is_some() {
        let count = buffers::read(gl, caps, GL_PARAMETER_BUFFER, args.named("drawcount")?, 4)?;
        limit = Scalar::U32.elements(&count).next()? as usize;
    }
    let draws = bytes.windows(size as usize).step_by(stride as usize).take(limit).map(|bytes| {
        let word = |at: usize| Scalar::U32.elements(bytes).nth(at).unwrap_or(0) as u32;
        let (first, base_vertex, base_instance) = match index_size(args) {
            Some(size) => (u64::from(word(2)) * size, word(3) as i32, word(4)),
            None => (word(2).into(), 0, word(3)),
        };
        Draw { count: word(0), first, base_vertex, instances: word(1), base_instance }
    });
    Some(draws.collect())
}

unsafe fn direct_draws(args: Args) -> Option<Vec<Draw>> {
    let params = args.cmd.info().params;
    // An argument is one value for a plain draw, and an array of them for a multi-draw.
    let value = |name: &str, draw: u64| {
        let at = args.cmd.position(name)?;
        if !params[at].is_pointer() || params[at].pass == crate::Pass::Indices {
            return Some(args.slots[at]);
        }
        let size = params[at].scalar.size();
        let array = (args.slots[at] != 0).then(|| (args.slots[at] as *const u8).wrapping_add(draw as usize * size))?;
        // SAFETY: the caller vouches for an element per draw.
        params[at].scalar.elements(unsafe { std::slice::from_raw_parts(array, size) }).next()
    };
    let multi = args.cmd.name().starts_with("glMulti");
    let instances = args.any::<i32>(&["instancecount", "primcount"]).filter(|_| !multi).unwrap_or(1).max(0) as u32;
    let draw = |draw| {
        Some(Draw {
            count: (value("count", draw)? as i32).max(0) as u32,
            first: value("indices", draw).or_else(|| value("first", draw)).or_else(|| value("start", draw))?,
            base_vertex: value("basevertex", draw).unwrap_or(0) as i32,
            instances,
            base_instance: args.named("baseinstance").unwrap_or(0),
        })
    };
    (0..draw_count(args)).map(draw).collect()
}

/// The index that starts a new primitive instead of naming a vertex.
fn restart_index(gl: &Gl, caps: &Caps, index_size: u64) -> Option<u32> {
    if caps.since(43, 30, &["GL_ARB_ES3_compatibility"]) && gl.is_enabled(GL_PRIMITIVE_RESTART_FIXED_INDEX) {
        Some(u32::MAX >> (32 - 8 * index_size))
    } else if caps.since(31, NEVER, &[]) && gl.is_enabled(GL_PRIMITIVE_RESTART) {
        Some(gl.integer(GL_PRIMITIVE_RESTART_INDEX) as u32)
    } else if caps.fixed_function && caps.has("GL_NV_primitive_restart") && gl.is_enabled(GL_PRIMITIVE_RESTART_NV) {
        Some(gl.integer(GL_PRIMITIVE_RESTART_INDEX_NV) as u32)
    } else {
        None
    }
}

fn index_bounds<const SIZE: usize>(bytes: &[u8], restart: Option<u32>) -> Option<(i64, i64)> {
    let (mut lowest, mut highest) = (u32::MAX, 0);
    for chunk in bytes.as_chunks::<SIZE>().0 {
        let mut wide = [0; 4];
        wide[..SIZE].copy_from_slice(chunk);
        let index = u32::from_le_bytes(wide);
        if Some(index) != restart {
            (lowest, highest) = (lowest.min(index), highest.max(index));
        }
    }
    (lowest <= highest).then_some((lowest.into(), highest.into()))
}

impl Reach {
    /// Of a draw command, or `None` if that cannot be known: the count is the GPU's, or a buffer cannot be read.
    /// The range that `glDrawRangeElements` states is not trusted, as programs get it wrong and drivers cope.
    ///
    /// # Safety
    /// The call's pointers are readable to the extent that GL reads them.
    pub unsafe fn of(gl: &Gl, caps: &Caps, args: Args) -> Option<Self> {
        if args.cmd.canonical() == Cmd::glArrayElement {
            let vertex = args.at::<i32>(0u8).into();
            return Some(Self { vertices: Some((vertex, vertex)), instances: vec![(0, 1)] });
        }
        // SAFETY: passed on from the caller.
        let draws = match args.named("indirect") {
            Some(at) => unsafe { indirect_draws(gl, caps, args, at) },
            None => unsafe { direct_draws(args) },
        }?;
        let size = index_size(args);
        let restart = size.and_then(|size| restart_index(gl, caps, size));
        let mut reach = Self::default();
        for draw in draws.iter().filter(|draw| draw.count > 0 && draw.instances > 0) {
            let bounds = match size {
                None => Some((draw.first as i64, draw.first as i64 + i64::from(draw.count) - 1)),
                Some(size) => {
                    let len = u64::from(draw.count) * size;
                    // SAFETY: passed on from the caller.
                    let indices = unsafe { fetch(gl, caps, GL_ELEMENT_ARRAY_BUFFER, draw.first, len) }?;
                    [index_bounds::<1>, index_bounds::<2>, index_bounds::<4>][size as usize / 2](&indices, restart)
                }
            };
            let Some((lowest, highest)) = bounds else { continue };
            let (lowest, highest) = (lowest + i64::from(draw.base_vertex), highest + i64::from(draw.base_vertex));
            let (so_far_lowest, so_far_highest) = reach.vertices.unwrap_or((lowest, highest));
            reach.vertices = Some((lowest.min(so_far_lowest), highest.max(so_far_highest)));
            reach.instances.push((draw.base_instance, draw.instances));
        }
        Some(reach)
    }

    /// The lowest and the highest, with any base vertex added.
    pub fn vertices(&self) -> Option<(i64, i64)> {
        self.vertices
    }

    /// The first and last element read from an array with this divisor. The base instance is added after dividing.
    pub(super) fn elements(&self, divisor: u64) -> Option<(i64, i64)> {
        if divisor == 0 {
            return self.vertices;
        }
        let last = |&(base, count): &(u32, u32)| i64::from(base) + (u64::from(count - 1) / divisor) as i64;
        Some((self.instances.iter().map(|&(base, _)| base.into()).min()?, self.instances.iter().map(last).max()?))
    }
}
