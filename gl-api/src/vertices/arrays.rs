//! Asks the driver about the vertex arrays that lie in client memory.

use std::ops::Range;

use super::Reach;
use crate::caps::Caps;
use crate::dispatch::Gl;
use crate::enums::*;
use crate::{Args, Cmd, len};

/// The state names of a fixed-function array. A size or type below 0x100 is the array's only one.
struct Conventional {
    enable: u32,
    size: u32,
    kind: u32,
    stride: u32,
    pointer: u32,
    buffer: u32,
}

const fn conventional(enable: u32, size: u32, kind: u32, stride: u32, pointer: u32, buffer: u32) -> Conventional {
    Conventional { enable, size, kind, stride, pointer, buffer }
}

#[rustfmt::skip]
const CONVENTIONAL: [Conventional; 9] = [
    conventional(GL_VERTEX_ARRAY, GL_VERTEX_ARRAY_SIZE, GL_VERTEX_ARRAY_TYPE, GL_VERTEX_ARRAY_STRIDE,
        GL_VERTEX_ARRAY_POINTER, GL_VERTEX_ARRAY_BUFFER_BINDING),
    conventional(GL_NORMAL_ARRAY, 3, GL_NORMAL_ARRAY_TYPE, GL_NORMAL_ARRAY_STRIDE,
        GL_NORMAL_ARRAY_POINTER, GL_NORMAL_ARRAY_BUFFER_BINDING),
    conventional(GL_COLOR_ARRAY, GL_COLOR_ARRAY_SIZE, GL_COLOR_ARRAY_TYPE, GL_COLOR_ARRAY_STRIDE,
        GL_COLOR_ARRAY_POINTER, GL_COLOR_ARRAY_BUFFER_BINDING),
    conventional(GL_SECONDARY_COLOR_ARRAY, GL_SECONDARY_COLOR_ARRAY_SIZE, GL_SECONDARY_COLOR_ARRAY_TYPE,
        GL_SECONDARY_COLOR_ARRAY_STRIDE, GL_SECONDARY_COLOR_ARRAY_POINTER, GL_SECONDARY_COLOR_ARRAY_BUFFER_BINDING),
    conventional(GL_FOG_COORD_ARRAY, 1, GL_FOG_COORD_ARRAY_TYPE, GL_FOG_COORD_ARRAY_STRIDE,
        GL_FOG_COORD_ARRAY_POINTER, GL_FOG_COORD_ARRAY_BUFFER_BINDING),
    conventional(GL_INDEX_ARRAY, 1, GL_INDEX_ARRAY_TYPE, GL_INDEX_ARRAY_STRIDE,
        GL_INDEX_ARRAY_POINTER, GL_INDEX_ARRAY_BUFFER_BINDING),
    conventional(GL_EDGE_FLAG_ARRAY, 1, 0, GL_EDGE_FLAG_ARRAY_STRIDE,
        GL_EDGE_FLAG_ARRAY_POINTER, GL_EDGE_FLAG_ARRAY_BUFFER_BINDING),
    conventional(GL_POINT_SIZE_ARRAY_OES, 1, GL_POINT_SIZE_ARRAY_TYPE_OES, GL_POINT_SIZE_ARRAY_STRIDE_OES,
        GL_POINT_SIZE_ARRAY_POINTER_OES, GL_POINT_SIZE_ARRAY_BUFFER_BINDING_OES),
    conventional(GL_TEXTURE_COORD_ARRAY, GL_TEXTURE_COORD_ARRAY_SIZE, GL_TEXTURE_COORD_ARRAY_TYPE,
        GL_TEXTURE_COORD_ARRAY_STRIDE, GL_TEXTURE_COORD_ARRAY_POINTER, GL_TEXTURE_COORD_ARRAY_BUFFER_BINDING),
];

/// Bits 0 to 7 of an [`ArraySet`] follow `CONVENTIONAL`. Then come the texture units, then the generic attributes.
const FIRST_UNIT: u32 = 8;
const FIRST_GENERIC: u32 = 32;

/// The arrays of a context that were ever pointed at client memory. Only these are asked about.
#[derive(Clone, Copy, Default)]
pub struct ArraySet(u64);

/// An enabled array in client memory.
#[derive(Clone, Copy, Debug)]
pub struct ClientArray {
    address: u64,
    stride: u64,
    element: u64,
    divisor: u64,
}

impl ArraySet {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Adds the arrays that a pointer call sets.
    pub fn add(&mut self, gl: &Gl, args: Args) {
        let bit = |first: u32, index: u32| 1u64.checked_shl(first.saturating_add(index)).unwrap_or(0);
        let unit = |unit: u32| bit(FIRST_UNIT, unit.wrapping_sub(GL_TEXTURE0)) & u64::from(u32::MAX);
        let active_unit = || unit(gl.integer(GL_CLIENT_ACTIVE_TEXTURE) as u32);
        self.0 |= match args.cmd.canonical() {
            Cmd::glVertexPointer | Cmd::glVertexPointerEXT => 1,
            Cmd::glNormalPointer | Cmd::glNormalPointerEXT => 1 << 1,
            Cmd::glColorPointer | Cmd::glColorPointerEXT => 1 << 2,
            Cmd::glSecondaryColorPointer => 1 << 3,
            Cmd::glFogCoordPointer => 1 << 4,
            Cmd::glIndexPointer | Cmd::glIndexPointerEXT => 1 << 5,
            Cmd::glEdgeFlagPointer | Cmd::glEdgeFlagPointerEXT => 1 << 6,
            Cmd::glPointSizePointerOES => 1 << 7,
            Cmd::glTexCoordPointer | Cmd::glTexCoordPointerEXT => active_unit(),
            Cmd::glMultiTexCoordPointerEXT => unit(args.at(0u8)),
            Cmd::glInterleavedArrays => 0b111 | active_unit(),
            _ => bit(FIRST_GENERIC, args.at(0u8)),
        };
    }

    /// Replaces `arrays` with those of the set that are enabled and in client memory now.
    pub fn query(self, gl: &Gl, caps: &Caps, arrays: &mut Vec<ClientArray>) {
        arrays.clear();
        let mut active_unit = None;
        for bit in (0..u64::BITS).filter(|bit| self.0 >> bit & 1 != 0) {
            arrays.extend(match bit {
                ..FIRST_UNIT => CONVENTIONAL[bit as usize].query(gl),
                FIRST_UNIT..FIRST_GENERIC => {
                    active_unit.get_or_insert_with(|| gl.integer(GL_CLIENT_ACTIVE_TEXTURE) as u32);
                    gl.call(Cmd::glClientActiveTexture, &[GL_TEXTURE0 + bit - FIRST_UNIT]);
                    CONVENTIONAL[FIRST_UNIT as usize].query(gl)
                }
                _ => generic(gl, caps, bit - FIRST_GENERIC),
            });
        }
        if let Some(unit) = active_unit {
            gl.call(Cmd::glClientActiveTexture, &[unit]);
        }
    }
}

impl Conventional {
    fn query(&self, gl: &Gl) -> Option<ClientArray> {
        if !gl.is_enabled(self.enable) || gl.integer(self.buffer) != 0 {
            return None;
        }
        let size = if self.size < 0x100 { self.size } else { gl.integer(self.size) as u32 };
        let kind = if self.kind == 0 { GL_UNSIGNED_BYTE } else { gl.integer(self.kind) as u32 };
        ClientArray::new(gl.get(Cmd::glGetPointerv, &[self.pointer]), size, kind, gl.integer(self.stride) as u32, 0)
    }
}

fn generic(gl: &Gl, caps: &Caps, index: u32) -> Option<ClientArray> {
    let get = |pname| gl.get::<u32>(Cmd::glGetVertexAttribiv, &[index, pname]);
    if get(GL_VERTEX_ATTRIB_ARRAY_ENABLED) == 0 || get(GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING) != 0 {
        return None;
    }
    let divisors =
        caps.since(33, 30, &["GL_ARB_instanced_arrays", "GL_EXT_instanced_arrays", "GL_NV_instanced_arrays"]);
    ClientArray::new(
        gl.get(Cmd::glGetVertexAttribPointerv, &[index, GL_VERTEX_ATTRIB_ARRAY_POINTER]),
        get(GL_VERTEX_ATTRIB_ARRAY_SIZE),
        get(GL_VERTEX_ATTRIB_ARRAY_TYPE),
        get(GL_VERTEX_ATTRIB_ARRAY_STRIDE),
        if divisors { get(GL_VERTEX_ATTRIB_ARRAY_DIVISOR) } else { 0 },
    )
}

/// The enabled generic arrays in the wanted buffers, each with an offset as its address. Needs GL 4.3 or GLES 3.1.
pub fn arrays_in_buffers(gl: &Gl, is_wanted: impl Fn(u32) -> bool) -> impl Iterator<Item = (u32, ClientArray)> {
    (0..gl.integer(GL_MAX_VERTEX_ATTRIBS) as u32).filter_map(move |index| {
        let get = |pname| gl.get::<u32>(Cmd::glGetVertexAttribiv, &[index, pname]);
        let binding = (get(GL_VERTEX_ATTRIB_ARRAY_ENABLED) != 0).then(|| get(GL_VERTEX_ATTRIB_BINDING))?;
        let of_binding = |pname| gl.get::<u64>(Cmd::glGetInteger64i_v, &[pname, binding]);
        let buffer = Some(of_binding(GL_VERTEX_BINDING_BUFFER) as u32).filter(|&buffer| is_wanted(buffer))?;
        let address = of_binding(GL_VERTEX_BINDING_OFFSET) + u64::from(get(GL_VERTEX_ATTRIB_RELATIVE_OFFSET));
        let element = element_size(get(GL_VERTEX_ATTRIB_ARRAY_SIZE), get(GL_VERTEX_ATTRIB_ARRAY_TYPE));
        let [stride, divisor] = [GL_VERTEX_BINDING_STRIDE, GL_VERTEX_BINDING_DIVISOR].map(of_binding);
        Some((buffer, ClientArray { address, stride, element, divisor }))
    })
}

fn element_size(size: u32, kind: u32) -> u64 {
    let components = if size == GL_BGRA { 4 } else { u64::from(size) };
    // The types with no size of their own pack a whole vertex into four bytes.
    len::type_size(kind).map_or(4, |each| each * components)
}

impl ClientArray {
    fn new(address: u64, size: u32, kind: u32, stride: u32, divisor: u32) -> Option<Self> {
        let element = element_size(size, kind);
        let stride = if stride == 0 { element } else { stride.into() };
        (address != 0).then_some(Self { address, stride, element, divisor: divisor.into() })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// The addresses from the first byte that a draw reads to the last.
    pub fn span(&self, reach: &Reach) -> Option<Range<u64>> {
        let (first, last) = reach.elements(self.divisor)?;
        let at = |element: i64| self.address.saturating_add_signed(element.saturating_mul(self.stride as i64));
        Some(at(first)..at(last).saturating_add(self.element))
    }
}
