//! The calls that set the arrays of a vertex array object.

use glreel_gl_api::{Class, enums::*};
use glreel_stream::Call;

use super::{bindings::multi_bind, textures};
use crate::current::{Current, last, name, names_subject};
use crate::vertex_array::{initial_format, is_capability};
use crate::{Array, Binding, Numbers, ObjectId, Point, binding::is_possible, object::State};

/// The vertex array that a call names, or else the bound one, with the position of the next parameter.
#[inline]
fn subject(gl: &mut Current, call: &Call) -> (ObjectId, usize) {
    match names_subject(call, Class::VertexArray) {
        true => (gl.obtain_or_default(Class::VertexArray, name(call, 0)), 1),
        false => (gl.container(Point::VertexArray), 0),
    }
}

/// As [`subject`], with the buffer of a pointer call. A call that names its vertex array names the buffer next.
#[inline]
fn subject_and_buffer(gl: &mut Current, call: &Call) -> (ObjectId, Option<ObjectId>, usize) {
    match subject(gl, call) {
        (id, 0) => (id, gl.context.bound(Point::Buffer { target: GL_ARRAY_BUFFER }), 0),
        (id, _) => (id, gl.obtain(Class::Buffer, name(call, 1)), 2),
    }
}

#[inline]
fn edit(gl: &mut Current, id: ObjectId, point: Point, change: impl FnOnce(&mut Array)) {
    if let State::VertexArray(arrays) = &mut gl.store[id].state
        && is_possible(point)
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

pub fn activate_client_unit(gl: &mut Current, call: &Call) {
    gl.context.client_active_unit = textures::unit(call.arg(0)).unwrap_or(gl.context.client_active_unit);
}

/// Changes the generic attribute or vertex buffer that a call picks. `change` is also given the position of its index.
#[inline]
pub fn edit_generic(gl: &mut Current, call: &Call, change: impl FnOnce(&mut Array, usize)) {
    let (id, at) = subject(gl, call);
    edit(gl, id, generic(call, at), |array| change(array, at));
}

/// The direct forms can pick a set of texture coordinates, by an index or by `GL_TEXTUREn` in place of the array.
pub fn enable_fixed(gl: &mut Current, call: &Call, enabled: bool) {
    let (id, at) = subject(gl, call);
    let unit = if last(call) > at { Some(call.arg(at + 1)) } else { textures::unit(call.arg(at)).filter(|&n| n < 32) };
    let point = unit.map_or(fixed(gl, call.arg(at)), |unit| Point::FixedArray { array: GL_TEXTURE_COORD_ARRAY, unit });
    // `GL_NV_primitive_restart` is switched by these calls too, but is no array.
    if call.arg::<u32>(at) != GL_PRIMITIVE_RESTART_NV {
        edit(gl, id, point, |array| array.enabled = enabled);
    }
}

pub fn enable_as_capability(gl: &mut Current, array: u32, enabled: bool) {
    if is_capability(array) {
        let id = gl.container(Point::VertexArray);
        edit(gl, id, fixed(gl, array), |array| array.enabled = enabled);
    }
}

/// Sets the format and the vertex buffer of one index, and joins the two (GL 4.6 §10.3.2).
pub fn pointer(gl: &mut Current, call: &Call, numbers: Numbers) {
    let (id, buffer, at) = subject_and_buffer(gl, call);
    gl.store.attach(id, generic(call, at), Binding::whole(buffer));
    edit(gl, id, generic(call, at), |array| {
        (array.size, array.kind, array.numbers) = format(call, at + 1, numbers);
        (array.relative_offset, array.source) = (0, call.arg(at));
        (array.stride, array.offset) = (call.arg(last(call) - 1), call.arg(last(call)));
        (array.pointer_stride, array.was_pointed) = (array.stride, true);
        array.step = array.pointer_step();
    });
}

pub fn fixed_pointer(gl: &mut Current, call: &Call, array: u32) {
    let (id, buffer, at) = subject_and_buffer(gl, call);
    set_fixed(gl, call, id, buffer, fixed(gl, array), at);
}

pub fn unit_pointer(gl: &mut Current, call: &Call) {
    let (id, buffer, at) = subject_and_buffer(gl, call);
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
    let ((id, buffer, _), mut offset) = (subject_and_buffer(gl, call), call.arg::<u64>(2));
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

pub fn attribute_format(gl: &mut Current, call: &Call, numbers: Numbers) {
    edit_generic(gl, call, |array, at| {
        (array.size, array.kind, array.numbers) = format(call, at + 1, numbers);
        array.relative_offset = call.arg(last(call));
    });
}

/// The call also points the attribute back at the vertex buffer of its own index (GL 4.6 §10.3.2).
pub fn attribute_divisor(gl: &mut Current, call: &Call) {
    edit_generic(gl, call, |array, at| (array.source, array.divisor) = (call.arg(at), call.arg(at + 1)));
}

fn set_buffer(gl: &mut Current, id: ObjectId, index: u32, buffer: Option<ObjectId>, (offset, stride): (u64, u64)) {
    let point = Point::VertexBuffer { index };
    gl.store.attach(id, point, Binding::whole(buffer));
    edit(gl, id, point, |array| (array.offset, array.stride, array.step) = (offset, stride as u32, stride as u32));
}

pub fn bind_buffer(gl: &mut Current, call: &Call) {
    let (id, at) = subject(gl, call);
    let buffer = gl.obtain(Class::Buffer, name(call, at + 1));
    set_buffer(gl, id, call.arg(at), buffer, (call.arg(at + 2), call.arg(at + 3)));
}

pub fn bind_buffers(gl: &mut Current, call: &Call) {
    let (id, at) = subject(gl, call);
    // With no array of buffers, offsets go back to 0 and strides to 16 (GL 4.6 §10.3.1).
    multi_bind(gl, call, at, Class::Buffer, &mut |gl, index, buffer, layout| {
        set_buffer(gl, id, index, buffer, layout.unwrap_or((0, 16)));
    });
}
