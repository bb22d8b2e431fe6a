//! Asks the driver which vertex arrays are enabled, and where they lie.

use std::ops::Range;

use super::Reach;
use crate::{Args, Cmd, caps::Caps, dispatch::Gl, enums::*, len};

/// The state names of a fixed-function array. A size or type below 0x100 is the array's only one.
struct FixedArray {
    enable: u32,
    size: u32,
    kind: u32,
    stride: u32,
    pointer: u32,
    buffer: u32,
}

const fn fixed(enable: u32, size: u32, kind: u32, stride: u32, pointer: u32, buffer: u32) -> FixedArray {
    FixedArray { enable, size, kind, stride, pointer, buffer }
}

#[rustfmt::skip]
const FIXED_ARRAYS: [FixedArray; 9] = [
    fixed(GL_VERTEX_ARRAY, GL_VERTEX_ARRAY_SIZE, GL_VERTEX_ARRAY_TYPE, GL_VERTEX_ARRAY_STRIDE,
        GL_VERTEX_ARRAY_POINTER, GL_VERTEX_ARRAY_BUFFER_BINDING),
    fixed(GL_NORMAL_ARRAY, 3, GL_NORMAL_ARRAY_TYPE, GL_NORMAL_ARRAY_STRIDE,
        GL_NORMAL_ARRAY_POINTER, GL_NORMAL_ARRAY_BUFFER_BINDING),
    fixed(GL_COLOR_ARRAY, GL_COLOR_ARRAY_SIZE, GL_COLOR_ARRAY_TYPE, GL_COLOR_ARRAY_STRIDE,
        GL_COLOR_ARRAY_POINTER, GL_COLOR_ARRAY_BUFFER_BINDING),
    fixed(GL_SECONDARY_COLOR_ARRAY, GL_SECONDARY_COLOR_ARRAY_SIZE, GL_SECONDARY_COLOR_ARRAY_TYPE,
        GL_SECONDARY_COLOR_ARRAY_STRIDE, GL_SECONDARY_COLOR_ARRAY_POINTER, GL_SECONDARY_COLOR_ARRAY_BUFFER_BINDING),
    fixed(GL_FOG_COORD_ARRAY, 1, GL_FOG_COORD_ARRAY_TYPE, GL_FOG_COORD_ARRAY_STRIDE,
        GL_FOG_COORD_ARRAY_POINTER, GL_FOG_COORD_ARRAY_BUFFER_BINDING),
    fixed(GL_INDEX_ARRAY, 1, GL_INDEX_ARRAY_TYPE, GL_INDEX_ARRAY_STRIDE,
        GL_INDEX_ARRAY_POINTER, GL_INDEX_ARRAY_BUFFER_BINDING),
    fixed(GL_EDGE_FLAG_ARRAY, 1, 0, GL_EDGE_FLAG_ARRAY_STRIDE,
        GL_EDGE_FLAG_ARRAY_POINTER, GL_EDGE_FLAG_ARRAY_BUFFER_BINDING),
    fixed(GL_POINT_SIZE_ARRAY_OES, 1, GL_POINT_SIZE_ARRAY_TYPE_OES, GL_POINT_SIZE_ARRAY_STRIDE_OES,
        GL_POINT_SIZE_ARRAY_POINTER_OES, GL_POINT_SIZE_ARRAY_BUFFER_BINDING_OES),
    fixed(GL_TEXTURE_COORD_ARRAY, GL_TEXTURE_COORD_ARRAY_SIZE, GL_TEXTURE_COORD_ARRAY_TYPE,
        GL_TEXTURE_COORD_ARRAY_STRIDE, GL_TEXTURE_COORD_ARRAY_POINTER, GL_TEXTURE_COORD_ARRAY_BUFFER_BINDING),
];

/// The `pname`s of a fixed-function array's size, type, stride and buffer; 0 where it has no choice.
pub fn fixed_array_pnames(array: u32) -> [u32; 4] {
    let pnames = |it: &FixedArray| [if it.size < 0x100 { 0 } else { it.size }, it.kind, it.stride, it.buffer];
    FIXED_ARRAYS.iter().find(|it| it.enable == array).map_or([0; 4], pnames)
}

/// Bits 0 to 7 of an [`ArraySet`] follow `FIXED_ARRAYS`. Then come the texture units, then the generic attributes.
const FIRST_UNIT: u32 = 8;
const FIRST_GENERIC: u32 = 32;

/// Some of a context's vertex arrays.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ArraySet(u64);

/// An enabled array in client memory.
#[derive(Clone, Copy, Debug)]
pub struct ClientArray {
    address: u64,
    stride: u64,
    element: u64,
    divisor: u64,
}

/// Where a draw would read an array from.
pub enum ArrayState {
    Disabled,
    InBuffer,
    /// Its address may be null, or what was once an offset.
    Client(ClientArray),
}

impl ArraySet {
    /// The array of `glVertexPointer`.
    pub const POSITIONS: Self = Self(1);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn generic(index: u32) -> Self {
        Self(1u64.checked_shl(FIRST_GENERIC.saturating_add(index)).unwrap_or(0))
    }

    pub fn generic_index(self) -> Option<u32> {
        Some(self.0 >> FIRST_GENERIC).filter(|&generic| generic != 0).map(u64::trailing_zeros)
    }

    /// The texture coordinates of a unit such as `GL_TEXTURE0`.
    fn coordinates(unit: u32) -> Self {
        let bit = FIRST_UNIT.saturating_add(unit.wrapping_sub(GL_TEXTURE0));
        Self(if bit < FIRST_GENERIC { 1 << bit } else { 0 })
    }

    /// The array that `glEnableClientState` takes this for, if any.
    #[inline]
    pub fn of_capability(gl: &Gl, capability: u32) -> Self {
        match FIXED_ARRAYS.iter().position(|array| array.enable == capability) {
            Some(at) if at < FIRST_UNIT as usize => Self(1 << at),
            Some(_) => Self::coordinates(gl.integer(GL_CLIENT_ACTIVE_TEXTURE) as u32),
            None => Self(0),
        }
    }

    /// The texture coordinates of every unit of a compatibility context.
    pub fn all_coordinates(gl: &Gl) -> Self {
        let units = (0..gl.integer(GL_MAX_TEXTURE_COORDS) as u32).map(|unit| Self::coordinates(GL_TEXTURE0 + unit));
        units.fold(Self(0), Self::with)
    }

    /// Every array of a context that has shaders.
    pub fn all(gl: &Gl, caps: &Caps) -> Self {
        // The point sizes are GLES 1's alone.
        let fixed = if caps.fixed_function { Self(0x7F).with(Self::all_coordinates(gl)) } else { Self(0) };
        (0..gl.integer(GL_MAX_VERTEX_ATTRIBS) as u32).map(Self::generic).fold(fixed, Self::with)
    }

    /// Adds the arrays that a pointer call sets.
    pub fn add(&mut self, gl: &Gl, args: Args) {
        let active_unit = || Self::of_capability(gl, GL_TEXTURE_COORD_ARRAY).0;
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
            Cmd::glMultiTexCoordPointerEXT => Self::coordinates(args.at(0u8)).0,
            Cmd::glInterleavedArrays => 0b111 | active_unit(),
            _ => Self::generic(args.at(0u8)).0,
        };
    }

    /// Visits the bit of each array, with its fixed-function state if it has any, and its texture unit selected.
    fn each(self, gl: &Gl, mut visit: impl FnMut(u32, Option<&FixedArray>)) {
        let mut active_unit = None;
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        for bit in rests.take_while(|&rest| rest != 0).map(u64::trailing_zeros) {
            if (FIRST_UNIT..FIRST_GENERIC).contains(&bit) {
                active_unit.get_or_insert_with(|| gl.integer(GL_CLIENT_ACTIVE_TEXTURE) as u32);
                gl.call(Cmd::glClientActiveTexture, &[GL_TEXTURE0 + bit - FIRST_UNIT]);
            }
            visit(bit, (bit < FIRST_GENERIC).then(|| &FIXED_ARRAYS[bit.min(FIRST_UNIT) as usize]));
        }
        if let Some(unit) = active_unit {
            gl.call(Cmd::glClientActiveTexture, &[unit]);
        }
    }

    /// Gives each array of the set, with its state in the bound vertex array.
    pub fn survey(self, gl: &Gl, caps: &Caps, mut found: impl FnMut(Self, ArrayState)) {
        self.each(gl, |bit, fixed| {
            let index = bit.wrapping_sub(FIRST_GENERIC);
            let layout = || fixed.map_or_else(|| pointer_layout(gl, caps, index), |array| array.layout(gl));
            let state = match fixed.map_or_else(|| generic_buffer(gl, index), |array| array.buffer(gl)) {
                None => ArrayState::Disabled,
                Some(0) => ArrayState::Client(layout()),
                Some(_) => ArrayState::InBuffer,
            };
            found(Self(1 << bit), state);
        });
    }

    /// Replaces `arrays` with those of the set that are enabled and in client memory now.
    pub fn query(self, gl: &Gl, caps: &Caps, arrays: &mut Vec<ClientArray>) {
        arrays.clear();
        self.survey(gl, caps, |_, state| match state {
            ArrayState::Client(array) if array.address != 0 => arrays.push(array),
            _ => {}
        });
    }

    /// The enabled arrays of the set that lie in a wanted buffer, each with that buffer and an offset as its address.
    pub fn in_buffers(self, gl: &Gl, caps: &Caps, is_wanted: impl Fn(u32) -> bool) -> Vec<(u32, ClientArray)> {
        let mut arrays = Vec::new();
        self.each(gl, |bit, fixed| {
            let index = bit.wrapping_sub(FIRST_GENERIC);
            let buffer = fixed.map_or_else(|| generic_buffer(gl, index), |array| array.buffer(gl));
            arrays.extend(buffer.filter(|&buffer| is_wanted(buffer)).map(|buffer| match fixed {
                Some(array) => (buffer, array.layout(gl)),
                None if caps.since(43, 31, &["GL_ARB_vertex_attrib_binding"]) => (buffer, binding_layout(gl, index)),
                None => (buffer, pointer_layout(gl, caps, index)),
            }));
        });
        arrays
    }

    pub fn set_enabled(self, gl: &Gl, enabled: bool) {
        self.each(gl, |bit, fixed| {
            match (fixed, enabled) {
                (Some(array), true) => gl.call(Cmd::glEnableClientState, &[array.enable]),
                (Some(array), false) => gl.call(Cmd::glDisableClientState, &[array.enable]),
                (None, true) => gl.call(Cmd::glEnableVertexAttribArray, &[bit - FIRST_GENERIC]),
                (None, false) => gl.call(Cmd::glDisableVertexAttribArray, &[bit - FIRST_GENERIC]),
            };
        });
    }
}

impl FixedArray {
    /// `None` if the array is disabled.
    fn buffer(&self, gl: &Gl) -> Option<u32> {
        gl.is_enabled(self.enable).then(|| gl.integer(self.buffer) as u32)
    }

    fn layout(&self, gl: &Gl) -> ClientArray {
        let size = if self.size < 0x100 { self.size } else { gl.integer(self.size) as u32 };
        let kind = if self.kind == 0 { GL_UNSIGNED_BYTE } else { gl.integer(self.kind) as u32 };
        let address = gl.get(Cmd::glGetPointerv, &[self.pointer]);
        ClientArray::new(address, size, kind, gl.integer(self.stride) as u32, 0)
    }
}

/// `None` if the array is disabled.
fn generic_buffer(gl: &Gl, index: u32) -> Option<u32> {
    let get = |pname| gl.get::<u32>(Cmd::glGetVertexAttribiv, &[index, pname]);
    (get(GL_VERTEX_ATTRIB_ARRAY_ENABLED) != 0).then(|| get(GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING))
}

/// A generic array as its pointer call left it.
fn pointer_layout(gl: &Gl, caps: &Caps, index: u32) -> ClientArray {
    let get = |pname| gl.get::<u32>(Cmd::glGetVertexAttribiv, &[index, pname]);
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

/// A generic array as its format and its vertex buffer binding describe it.
fn binding_layout(gl: &Gl, index: u32) -> ClientArray {
    let get = |pname| gl.get::<u32>(Cmd::glGetVertexAttribiv, &[index, pname]);
    let binding = get(GL_VERTEX_ATTRIB_BINDING);
    let of_binding = |pname| gl.get::<u64>(Cmd::glGetInteger64i_v, &[pname, binding]);
    let address = of_binding(GL_VERTEX_BINDING_OFFSET).wrapping_add(get(GL_VERTEX_ATTRIB_RELATIVE_OFFSET).into());
    let element = element_size(get(GL_VERTEX_ATTRIB_ARRAY_SIZE), get(GL_VERTEX_ATTRIB_ARRAY_TYPE));
    let [stride, divisor] = [GL_VERTEX_BINDING_STRIDE, GL_VERTEX_BINDING_DIVISOR].map(of_binding);
    ClientArray { address, stride, element, divisor }
}

fn element_size(size: u32, kind: u32) -> u64 {
    let components = if size == GL_BGRA { 4 } else { u64::from(size) };
    // The types with no size of their own pack a whole vertex into four bytes.
    len::type_size(kind).map_or(4, |each| each * components)
}

impl ClientArray {
    fn new(address: u64, size: u32, kind: u32, stride: u32, divisor: u32) -> Self {
        let element = element_size(size, kind);
        let stride = if stride == 0 { element } else { stride.into() };
        Self { address, stride, element, divisor: divisor.into() }
    }

    /// Whether a generic array still has the binding that its pointer call gave it, as only then does this describe
    /// it. Needs GL 4.3 or GLES 3.1. Mesa tells only the low half of an offset.
    pub fn matches_binding(&self, gl: &Gl, index: u32) -> bool {
        let get = |pname| gl.get::<u32>(Cmd::glGetVertexAttribiv, &[index, pname]);
        let of_binding = |pname| gl.get::<u32>(Cmd::glGetInteger64i_v, &[pname, index]);
        [GL_VERTEX_ATTRIB_BINDING, GL_VERTEX_ATTRIB_RELATIVE_OFFSET].map(get) == [index, 0]
            && [GL_VERTEX_BINDING_OFFSET, GL_VERTEX_BINDING_STRIDE].map(of_binding)
                == [self.address as u32, self.stride as u32]
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn stride(&self) -> u64 {
        self.stride
    }

    /// The addresses from the first byte that a draw reads to the last.
    pub fn span(&self, reach: &Reach) -> Option<Range<u64>> {
        let (first, last) = reach.elements(self.divisor)?;
        let at = |element: i64| self.address.saturating_add_signed(element.saturating_mul(self.stride as i64));
        Some(at(first)..at(last).saturating_add(self.element))
    }
}
