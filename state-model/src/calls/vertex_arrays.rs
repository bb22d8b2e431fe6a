//! The state of a vertex array object: generic attributes, vertex buffers and the fixed-function arrays.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::{multi_bind, textures};
use crate::binding::MAX_INDEX;
use crate::current::{Current, name};
use crate::object::State;
use crate::{Binding, ObjectId, Point};

/// Generic attribute n and vertex buffer n are both at [`Point::VertexBuffer`] n.
pub(crate) type Arrays = FxHashMap<Point, Array>;

/// One attribute's format, and the layout of the vertex buffer with the same index (GL 4.6 §10.3.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array {
    pub enabled: bool,
    pub size: u32,
    /// `GL_FLOAT` and the like.
    pub kind: u32,
    pub numbers: Numbers,
    pub relative_offset: u32,
    /// The vertex buffer that a generic attribute reads.
    pub source: u32,
    /// With no buffer, a client address.
    pub offset: u64,
    /// As given, so 0 from a pointer call means tightly packed.
    pub stride: u32,
    pub divisor: u32,
    /// That of a generic attribute's last pointer call.
    pub(crate) pointer_stride: u32,
    /// The bytes from one vertex to the next in a vertex buffer.
    pub step: u32,
    /// Whether a generic attribute has had a pointer call.
    pub(crate) was_pointed: bool,
}

/// How a generic attribute's values reach the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    Float,
    Normalized,
    Integer,
    Double,
}

impl Array {
    /// The step that a pointer call with the present format would set.
    pub(crate) fn pointer_step(&self) -> u32 {
        if self.pointer_stride == 0 { packed_size(self.size, self.kind) } else { self.pointer_stride }
    }

    pub(crate) fn initial(point: Point) -> Self {
        let (source, (size, kind)) = match point {
            Point::FixedArray { array, .. } => (0, initial_format(array)),
            Point::VertexBuffer { index } => (index, (4, GL_FLOAT)),
            _ => (0, (4, GL_FLOAT)),
        };
        let numbers = Numbers::Float;
        Self {
            enabled: false,
            size,
            kind,
            numbers,
            relative_offset: 0,
            source,
            offset: 0,
            stride: 0,
            divisor: 0,
            pointer_stride: 0,
            step: 16,
            was_pointed: false,
        }
    }
}

fn initial_format(array: u32) -> (u32, u32) {
    match array {
        GL_NORMAL_ARRAY | GL_SECONDARY_COLOR_ARRAY => (3, GL_FLOAT),
        GL_FOG_COORD_ARRAY | GL_INDEX_ARRAY | GL_POINT_SIZE_ARRAY_OES => (1, GL_FLOAT),
        GL_EDGE_FLAG_ARRAY => (1, GL_UNSIGNED_BYTE),
        _ => (4, GL_FLOAT),
    }
}

pub(crate) fn packed_size(size: u32, kind: u32) -> u32 {
    let components = size.min(4);
    match kind {
        GL_INT_2_10_10_10_REV | GL_UNSIGNED_INT_2_10_10_10_REV | GL_UNSIGNED_INT_10F_11F_11F_REV => 4,
        GL_BYTE | GL_UNSIGNED_BYTE => components,
        GL_SHORT | GL_UNSIGNED_SHORT | GL_HALF_FLOAT | GL_HALF_FLOAT_OES => 2 * components,
        GL_DOUBLE | GL_UNSIGNED_INT64_ARB => 8 * components,
        _ => 4 * components,
    }
}

/// Which vertex array a command acts on.
#[derive(Clone, Copy, PartialEq)]
pub enum Of {
    Bound,
    /// The first parameter names it. In a pointer call, the second then names the buffer.
    Named,
}

impl Of {
    /// With the position of the next parameter.
    #[inline]
    fn subject(self, gl: &mut Current, call: &Call) -> (ObjectId, usize) {
        match self {
            Self::Bound => (gl.container(Point::VertexArray), 0),
            Self::Named => (gl.obtain_or_default(Class::VertexArray, name(call, 0)), 1),
        }
    }

    /// For a pointer call: with the buffer, and the position of the next parameter.
    #[inline]
    fn subject_and_buffer(self, gl: &mut Current, call: &Call) -> (ObjectId, Option<ObjectId>, usize) {
        let (id, _) = self.subject(gl, call);
        match self {
            Self::Bound => (id, gl.context.bound(Point::Buffer { target: GL_ARRAY_BUFFER }), 0),
            Self::Named => (id, gl.obtain(Class::Buffer, name(call, 1)), 2),
        }
    }
}

#[inline]
fn edit(gl: &mut Current, id: ObjectId, point: Point, change: impl FnOnce(&mut Array)) {
    if let State::VertexArray(arrays) = &mut gl.store[id].state
        && !matches!(point, Point::VertexBuffer { index: MAX_INDEX.. } | Point::FixedArray { unit: MAX_INDEX.., .. })
    {
        change(arrays.entry(point).or_insert_with(|| Array::initial(point)));
    }
}

fn generic(call: &Call, position: usize) -> Point {
    Point::VertexBuffer { index: call.arg(position) }
}

fn fixed(gl: &Current, array: u32) -> Point {
    Point::FixedArray { array, unit: if array == GL_TEXTURE_COORD_ARRAY { gl.context.client_active_unit } else { 0 } }
}

/// Only the floating-point commands have a `normalized` parameter, which follows the type.
fn format(call: &Call, size_at: usize, numbers: Numbers) -> (u32, u32, Numbers) {
    let normalized = numbers == Numbers::Float && call.arg::<u8>(size_at + 2) != 0;
    (call.arg(size_at), call.arg(size_at + 1), if normalized { Numbers::Normalized } else { numbers })
}

fn last(call: &Call) -> usize {
    call.cmd.info().params.len() - 1
}

pub fn activate_client_unit(gl: &mut Current, call: &Call) {
    gl.context.client_active_unit = textures::unit(call.arg(0)).unwrap_or(gl.context.client_active_unit);
}

pub fn enable(gl: &mut Current, call: &Call, of: Of, enabled: bool) {
    let (id, at) = of.subject(gl, call);
    edit(gl, id, generic(call, at), |array| array.enabled = enabled);
}

/// The direct forms can pick a set of texture coordinates, by an index or by `GL_TEXTUREn` in place of the array.
pub fn enable_fixed(gl: &mut Current, call: &Call, of: Of, enabled: bool) {
    let (id, at) = of.subject(gl, call);
    let unit = if last(call) > at { Some(call.arg(at + 1)) } else { textures::unit(call.arg(at)).filter(|&n| n < 32) };
    let point = unit.map_or(fixed(gl, call.arg(at)), |unit| Point::FixedArray { array: GL_TEXTURE_COORD_ARRAY, unit });
    // `GL_NV_primitive_restart` is switched by these calls too, but is no array.
    if call.arg::<u32>(at) != GL_PRIMITIVE_RESTART_NV {
        edit(gl, id, point, |array| array.enabled = enabled);
    }
}

/// Drivers let `glEnable` and `glDisable` switch these arrays too, as `GL_EXT_vertex_array` did.
pub fn enable_as_capability(gl: &mut Current, array: u32, enabled: bool) {
    if matches!(array, GL_VERTEX_ARRAY..=GL_EDGE_FLAG_ARRAY | GL_FOG_COORD_ARRAY | GL_SECONDARY_COLOR_ARRAY) {
        let id = gl.container(Point::VertexArray);
        edit(gl, id, fixed(gl, array), |array| array.enabled = enabled);
    }
}

/// Sets the format and the vertex buffer of one index, and joins the two (GL 4.6 §10.3.2).
pub fn pointer(gl: &mut Current, call: &Call, of: Of, numbers: Numbers) {
    let (id, buffer, at) = of.subject_and_buffer(gl, call);
    gl.store.attach(id, generic(call, at), Binding::whole(buffer));
    edit(gl, id, generic(call, at), |array| {
        (array.size, array.kind, array.numbers) = format(call, at + 1, numbers);
        (array.relative_offset, array.source) = (0, call.arg(at));
        (array.stride, array.offset) = (call.arg(last(call) - 1), call.arg(last(call)));
        (array.pointer_stride, array.was_pointed) = (array.stride, true);
        array.step = array.pointer_step();
    });
}

pub fn fixed_pointer(gl: &mut Current, call: &Call, of: Of, array: u32) {
    let (id, buffer, at) = of.subject_and_buffer(gl, call);
    set_fixed(gl, call, id, buffer, fixed(gl, array), at);
}

pub fn unit_pointer(gl: &mut Current, call: &Call, of: Of) {
    let (id, buffer, at) = of.subject_and_buffer(gl, call);
    if let Some(unit) = textures::unit(call.arg(at)) {
        set_fixed(gl, call, id, buffer, Point::FixedArray { array: GL_TEXTURE_COORD_ARRAY, unit }, at + 1);
    }
}

/// From position `at` stand the size and the type, for the arrays that have a choice of them, and then the stride.
fn set_fixed(gl: &mut Current, call: &Call, id: ObjectId, buffer: Option<ObjectId>, point: Point, at: usize) {
    let Point::FixedArray { array, .. } = point else { return };
    let (size, kind) = initial_format(array);
    let layout = match array {
        GL_EDGE_FLAG_ARRAY => (size, kind, call.arg(at)),
        GL_NORMAL_ARRAY | GL_FOG_COORD_ARRAY | GL_INDEX_ARRAY | GL_POINT_SIZE_ARRAY_OES => {
            (size, call.arg(at), call.arg(at + 1))
        }
        _ => (call.arg(at), call.arg(at + 1), call.arg(at + 2)),
    };
    gl.store.attach(id, point, Binding::whole(buffer));
    edit(gl, id, point, |array| {
        ((array.size, array.kind, array.stride), array.offset) = (layout, call.arg(last(call)))
    });
}

/// GL 2.1 §2.8, table 2.5.
pub fn interleaved(gl: &mut Current, call: &Call) {
    const F: u32 = GL_FLOAT;
    let (coordinates, color, color_type, normal, vertex) = match call.arg(0) {
        GL_V2F => (0, 0, F, 0, 2),
        GL_V3F => (0, 0, F, 0, 3),
        GL_C4UB_V2F => (0, 4, GL_UNSIGNED_BYTE, 0, 2),
        GL_C4UB_V3F => (0, 4, GL_UNSIGNED_BYTE, 0, 3),
        GL_C3F_V3F => (0, 3, F, 0, 3),
        GL_N3F_V3F => (0, 0, F, 3, 3),
        GL_C4F_N3F_V3F => (0, 4, F, 3, 3),
        GL_T2F_V3F => (2, 0, F, 0, 3),
        GL_T4F_V4F => (4, 0, F, 0, 4),
        GL_T2F_C4UB_V3F => (2, 4, GL_UNSIGNED_BYTE, 0, 3),
        GL_T2F_C3F_V3F => (2, 3, F, 0, 3),
        GL_T2F_N3F_V3F => (2, 0, F, 3, 3),
        GL_T2F_C4F_N3F_V3F => (2, 4, F, 3, 3),
        GL_T4F_C4F_N3F_V4F => (4, 4, F, 3, 4),
        _ => return,
    };
    let arrays = [
        (GL_TEXTURE_COORD_ARRAY, coordinates, F),
        (GL_COLOR_ARRAY, color, color_type),
        (GL_NORMAL_ARRAY, normal, F),
        (GL_VERTEX_ARRAY, vertex, F),
        (GL_EDGE_FLAG_ARRAY, 0, F),
        (GL_INDEX_ARRAY, 0, F),
        (GL_SECONDARY_COLOR_ARRAY, 0, F),
        (GL_FOG_COORD_ARRAY, 0, F),
    ];
    let bytes = |size: u32, kind| if kind == F { 4 * size } else { size };
    let packed = arrays.iter().map(|&(_, size, kind)| bytes(size, kind)).sum();
    let stride = Some(call.arg(1)).filter(|&stride| stride != 0).unwrap_or(packed);
    let ((id, buffer, _), mut offset) = (Of::Bound.subject_and_buffer(gl, call), call.arg::<u64>(2));
    for (array, size, kind) in arrays {
        let point = fixed(gl, array);
        if size == 0 {
            edit(gl, id, point, |array| array.enabled = false);
            continue;
        }
        gl.store.attach(id, point, Binding::whole(buffer));
        edit(gl, id, point, |array| *array = Array { enabled: true, size, kind, stride, offset, ..*array });
        offset = offset.wrapping_add(bytes(size, kind).into());
    }
}

pub fn attribute_format(gl: &mut Current, call: &Call, of: Of, numbers: Numbers) {
    let (id, at) = of.subject(gl, call);
    edit(gl, id, generic(call, at), |array| {
        (array.size, array.kind, array.numbers) = format(call, at + 1, numbers);
        array.relative_offset = call.arg(last(call));
    });
}

pub fn attribute_source(gl: &mut Current, call: &Call, of: Of) {
    let (id, at) = of.subject(gl, call);
    edit(gl, id, generic(call, at), |array| array.source = call.arg(at + 1));
}

/// Also points the attribute back at the vertex buffer of its own index (GL 4.6 §10.3.2).
pub fn attribute_divisor(gl: &mut Current, call: &Call, of: Of) {
    let (id, at) = of.subject(gl, call);
    edit(gl, id, generic(call, at), |array| (array.source, array.divisor) = (call.arg(at), call.arg(at + 1)));
}

pub fn buffer_divisor(gl: &mut Current, call: &Call, of: Of) {
    let (id, at) = of.subject(gl, call);
    edit(gl, id, generic(call, at), |array| array.divisor = call.arg(at + 1));
}

fn set_buffer(gl: &mut Current, id: ObjectId, index: u32, buffer: Option<ObjectId>, (offset, stride): (u64, u64)) {
    let point = Point::VertexBuffer { index };
    gl.store.attach(id, point, Binding::whole(buffer));
    edit(gl, id, point, |array| (array.offset, array.stride, array.step) = (offset, stride as u32, stride as u32));
}

pub fn bind_buffer(gl: &mut Current, call: &Call, of: Of) {
    let (id, at) = of.subject(gl, call);
    let buffer = gl.obtain(Class::Buffer, name(call, at + 1));
    set_buffer(gl, id, call.arg(at), buffer, (call.arg(at + 2), call.arg(at + 3)));
}

pub fn bind_buffers(gl: &mut Current, call: &Call, of: Of) {
    let (id, at) = of.subject(gl, call);
    // With no array of buffers, offsets go back to 0 and strides to 16 (GL 4.6 §10.3.1).
    multi_bind::each(gl, call, at, Class::Buffer, &mut |gl, index, buffer, layout| {
        set_buffer(gl, id, index, buffer, layout.unwrap_or((0, 16)));
    });
}
