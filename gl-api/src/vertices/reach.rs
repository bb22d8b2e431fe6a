//! Works out the vertices and instances that a draw reaches.

use std::{borrow::Cow, ops::Range};

use crate::caps::{Caps, NEVER};
use crate::{Args, Cmd, Pass, Scalar, Traits, buffers, dispatch::Gl, enums::*};

/// The vertices and instances that a draw reads.
#[derive(Debug, Default)]
pub struct Reach {
    /// The lowest and the highest vertex.
    vertices: Option<(i64, i64)>,
    /// The base instance and the number of instances of each draw that is not empty.
    instances: Vec<(u32, u32)>,
}

/// The indices of one draw in the element buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Indices {
    offset: u64,
    count: u32,
    size: u64,
    restart: Option<u32>,
}

/// The lowest and the highest of some indices, if any of them names a vertex.
pub type Bounds = Option<(i64, i64)>;

/// Reads a draw's parameters and indices out of the buffers that are bound. Each answer is `None` if it cannot.
pub trait BoundBuffers {
    /// A range of the buffer that is bound to a target.
    fn read(&mut self, target: u32, range: Range<u64>) -> Option<Vec<u8>>;

    /// The bounds of some indices in the element buffer.
    fn index_bounds(&mut self, indices: Indices) -> Option<Bounds> {
        Some(indices.bounds(&self.read(GL_ELEMENT_ARRAY_BUFFER, indices.range())?))
    }
}

impl BoundBuffers for (&Gl, &Caps) {
    fn read(&mut self, target: u32, range: Range<u64>) -> Option<Vec<u8>> {
        buffers::read(self.0, self.1, target, range.start, range.end - range.start)
    }
}

impl Indices {
    /// Their bytes in the element buffer.
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(u64::from(self.count) * self.size)
    }

    /// Their bounds, given the bytes of their range.
    pub fn bounds(&self, bytes: &[u8]) -> Bounds {
        [index_bounds::<1>, index_bounds::<2>, index_bounds::<4>][self.size as usize / 2](bytes, self.restart)
    }
}

/// One draw of a call that may hold several.
#[derive(Clone, Copy)]
pub struct SubDraw {
    pub count: u32,
    /// The first vertex or, with indices, their address or offset.
    pub first: u64,
    pub base_vertex: i32,
    pub instances: u32,
    pub base_instance: u32,
}

impl SubDraw {
    /// The draws of a call, or `None` if the count is the GPU's, or a buffer cannot be read.
    ///
    /// # Safety
    /// The call's pointers are readable to the extent that GL reads them.
    pub unsafe fn all(gl: &Gl, bound: &mut impl BoundBuffers, args: Args) -> Option<Vec<Self>> {
        // SAFETY: passed on from the caller.
        match args.named("indirect") {
            Some(at) => unsafe { indirect_draws(gl, bound, args, at) },
            None => unsafe { direct_draws(args) },
        }
    }

    /// So many bytes of its indices, where no element buffer is bound.
    ///
    /// # Safety
    /// As for [`Self::all`], and the draw has so many.
    pub unsafe fn client_indices<'a>(&self, len: u64) -> &'a [u8] {
        // SAFETY: passed on from the caller.
        unsafe { client_memory(self.first, len) }
    }
}

/// The size of one index of a draw, if it has indices of a valid type.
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
    let multi = args.cmd.is(Traits::MULTI_DRAW);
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

/// # Safety
/// The address is null, or so many bytes can be read there while the slice is in use.
unsafe fn client_memory<'a>(address: u64, len: u64) -> &'a [u8] {
    // SAFETY: passed on from the caller.
    if address == 0 { &[] } else { unsafe { std::slice::from_raw_parts(address as *const u8, len as usize) } }
}

unsafe fn indirect_draws(gl: &Gl, bound: &mut impl BoundBuffers, args: Args, at: u64) -> Option<Vec<SubDraw>> {
    let ((size, stride), len) = (indirect_layout(args), indirect_bytes(args));
    let bytes = match buffers::bound(gl, GL_DRAW_INDIRECT_BUFFER) {
        // SAFETY: passed on from the caller.
        0 => Cow::Borrowed(unsafe { client_memory(at, len) }),
        _ => Cow::Owned(bound.read(GL_DRAW_INDIRECT_BUFFER, at..at.saturating_add(len))?),
    };
    let mut limit = usize::MAX;
    if args.cmd.position("maxdrawcount").is_some() {
        let at: u64 = args.named("drawcount")?;
        let count = bound.read(GL_PARAMETER_BUFFER, at..at.saturating_add(4))?;
        limit = Scalar::U32.elements(&count).next()? as usize;
    }
    let draws = bytes.windows(size as usize).step_by(stride as usize).take(limit).map(|bytes| {
        let word = |at: usize| Scalar::U32.elements(bytes).nth(at).unwrap_or(0) as u32;
        let (first, base_vertex, base_instance) = match index_size(args) {
            Some(size) => (u64::from(word(2)) * size, word(3) as i32, word(4)),
            None => (word(2).into(), 0, word(3)),
        };
        SubDraw { count: word(0), first, base_vertex, instances: word(1), base_instance }
    });
    Some(draws.collect())
}

unsafe fn direct_draws(args: Args) -> Option<Vec<SubDraw>> {
    let params = args.cmd.info().params;
    // An argument is one value for a plain draw, and an array of them for a multi-draw.
    let value = |name: &str, draw: u64| {
        let at = args.cmd.position(name)?;
        if !params[at].is_pointer() || params[at].pass == Pass::Indices {
            return Some(args.slots[at]);
        }
        let size = params[at].scalar.size();
        let array = (args.slots[at] != 0).then(|| (args.slots[at] as *const u8).wrapping_add(draw as usize * size))?;
        // SAFETY: the caller vouches for an element per draw.
        params[at].scalar.elements(unsafe { std::slice::from_raw_parts(array, size) }).next()
    };
    let multi = args.cmd.is(Traits::MULTI_DRAW);
    let instances = args.any::<i32>(&["instancecount", "primcount"]).filter(|_| !multi).unwrap_or(1).max(0) as u32;
    let draw = |draw| {
        Some(SubDraw {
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
pub fn restart_index(gl: &Gl, caps: &Caps, index_size: u64) -> Option<u32> {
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

fn index_bounds<const SIZE: usize>(bytes: &[u8], restart: Option<u32>) -> Bounds {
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
    /// The reach of a draw, or `None` if that cannot be known: the count is the GPU's, or a buffer cannot be read.
    /// The range that `glDrawRangeElements` states is not trusted, as programs get it wrong and drivers cope.
    ///
    /// # Safety
    /// The call's pointers are readable to the extent that GL reads them.
    pub unsafe fn of(gl: &Gl, caps: &Caps, args: Args) -> Option<Self> {
        // SAFETY: passed on from the caller.
        unsafe { Self::reading(gl, caps, args, &mut (gl, caps)) }
    }

    /// [`Self::of`], for a caller that has a better way to a buffer's contents than asking the driver.
    ///
    /// # Safety
    /// As for [`Self::of`].
    pub unsafe fn reading(gl: &Gl, caps: &Caps, args: Args, bound: &mut impl BoundBuffers) -> Option<Self> {
        if args.cmd.canonical() == Cmd::glArrayElement {
            let vertex = args.at::<i32>(0u8).into();
            return Some(Self { vertices: Some((vertex, vertex)), instances: vec![(0, 1)] });
        }
        // SAFETY: passed on from the caller.
        let draws = unsafe { SubDraw::all(gl, bound, args) }?;
        let size = index_size(args);
        let restart = size.and_then(|size| restart_index(gl, caps, size));
        let has_element_buffer = size.is_some() && buffers::bound(gl, GL_ELEMENT_ARRAY_BUFFER) != 0;
        let mut reach = Self::default();
        for draw in draws.iter().filter(|draw| draw.count > 0 && draw.instances > 0) {
            let bounds = match size {
                None => Some((draw.first as i64, draw.first as i64 + i64::from(draw.count) - 1)),
                Some(size) => {
                    let indices = Indices { offset: draw.first, count: draw.count, size, restart };
                    if has_element_buffer {
                        bound.index_bounds(indices)?
                    } else {
                        // SAFETY: passed on from the caller.
                        indices.bounds(unsafe { draw.client_indices(u64::from(draw.count) * size) })
                    }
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

    /// The lowest and the highest vertex, with any base vertex added.
    pub fn vertices(&self) -> Option<(i64, i64)> {
        self.vertices
    }

    /// The first and last element read from an array with this divisor. The base instance is added after dividing.
    pub fn elements(&self, divisor: u64) -> Option<(i64, i64)> {
        if divisor == 0 {
            return self.vertices;
        }
        let last = |&(base, count): &(u32, u32)| i64::from(base) + (u64::from(count - 1) / divisor) as i64;
        Some((self.instances.iter().map(|&(base, _)| base.into()).min()?, self.instances.iter().map(last).max()?))
    }
}
