//! The calls that give the bound vertex array its formats, buffers and switches, and that take them away again.
//! A display list also has to keep the vertices of its draws, which [`feeds`] finds.

use glreel_gl_api::enums::*;
use glreel_stream::{compose::Composer, emit};

use crate::{Array, Context, Model, Numbers, ObjectId, Point, vertex_array::packed_size};

fn fixed(out: &mut Composer, kind_of_array: u32, unit: u32, array: &Array) {
    let Array { size, kind, stride, offset, .. } = *array;
    let client_unit =
        |out: &mut Composer, unit_now| (unit != 0).then(|| emit!(out, glClientActiveTexture(GL_TEXTURE0 + unit_now)));
    client_unit(out, unit);
    match kind_of_array {
        GL_VERTEX_ARRAY => emit!(out, glVertexPointer(size, kind, stride, offset)),
        GL_NORMAL_ARRAY => emit!(out, glNormalPointer(kind, stride, offset)),
        GL_COLOR_ARRAY => emit!(out, glColorPointer(size, kind, stride, offset)),
        GL_INDEX_ARRAY => emit!(out, glIndexPointer(kind, stride, offset)),
        GL_TEXTURE_COORD_ARRAY => emit!(out, glTexCoordPointer(size, kind, stride, offset)),
        GL_EDGE_FLAG_ARRAY => emit!(out, glEdgeFlagPointer(stride, offset)),
        GL_FOG_COORD_ARRAY => emit!(out, glFogCoordPointer(kind, stride, offset)),
        GL_SECONDARY_COLOR_ARRAY => emit!(out, glSecondaryColorPointer(size, kind, stride, offset)),
        GL_POINT_SIZE_ARRAY_OES => emit!(out, glPointSizePointerOES(kind, stride, offset)),
        _ => {}
    }
    if array.enabled {
        emit!(out, glEnableClientState(kind_of_array));
    }
    client_unit(out, 0);
}

/// A pointer call comes first, as only that takes a client array, and only that sets the stride that a query gives.
fn generic(out: &mut Composer, index: u32, array: &Array, buffer: u64, is_pointed: bool) {
    let Array { size, kind, numbers, relative_offset, offset, pointer_stride, .. } = *array;
    let (normalized, initial) = (numbers == Numbers::Normalized, Array::initial(Point::VertexBuffer { index }));
    match numbers {
        _ if !is_pointed => {}
        Numbers::Integer => emit!(out, glVertexAttribIPointer(index, size, kind, pointer_stride, offset)),
        Numbers::Double => emit!(out, glVertexAttribLPointer(index, size, kind, pointer_stride, offset)),
        _ => emit!(out, glVertexAttribPointer(index, size, kind, normalized, pointer_stride, offset)),
    }
    let has_format = is_pointed || (size, kind, numbers) == (initial.size, initial.kind, initial.numbers);
    match numbers {
        _ if has_format && relative_offset == 0 => {}
        Numbers::Integer => emit!(out, glVertexAttribIFormat(index, size, kind, relative_offset)),
        Numbers::Double => emit!(out, glVertexAttribLFormat(index, size, kind, relative_offset)),
        _ => emit!(out, glVertexAttribFormat(index, size, kind, normalized, relative_offset)),
    }
    let layout = if is_pointed { (pointer_stride, array.pointer_step()) } else { (initial.stride, initial.step) };
    if layout != (array.stride, array.step) && (buffer != 0 || offset == 0) {
        emit!(out, glBindVertexBuffer(index, buffer, offset, array.step));
    }
    if array.divisor != 0 {
        emit!(out, glVertexAttribDivisor(index, array.divisor));
    }
    if array.source != index {
        emit!(out, glVertexAttribBinding(index, array.source));
    }
    if array.enabled {
        emit!(out, glEnableVertexAttribArray(index));
    } else if !is_pointed {
        // The model lists only the attributes that a call has touched.
        emit!(out, glDisableVertexAttribArray(index));
    }
}

/// Writes the calls that set `arrays` in the bound vertex array.
///
/// The vertex array has to be in its initial state, with client unit 0 active and no array buffer bound, and those two
/// are left so. `buffer` names the buffer at a point, or gives 0. The element buffer is the caller's to bind.
pub fn arrays(out: &mut Composer, arrays: &[(Point, Array)], buffer: impl Fn(Point) -> u64, takes_client_arrays: bool) {
    let mut bound = 0;
    for (point, array) in arrays {
        let (buffer, mut array) = (buffer(*point), *array);
        if buffer == 0 && !takes_client_arrays {
            array.offset = 0;
        }
        if std::mem::replace(&mut bound, buffer) != buffer {
            emit!(out, glBindBuffer(GL_ARRAY_BUFFER, buffer));
        }
        match *point {
            Point::FixedArray { array: kind, unit } => fixed(out, kind, unit, &array),
            Point::VertexBuffer { index } => generic(out, index, &array, buffer, array.was_pointed || buffer != 0),
            _ => {}
        }
    }
    if bound != 0 {
        emit!(out, glBindBuffer(GL_ARRAY_BUFFER, 0));
    }
}

/// Undoes [`arrays`], under the same conditions.
pub fn reset_arrays(out: &mut Composer, arrays: &[(Point, Array)]) {
    for &(point, array) in arrays {
        self::arrays(out, &[(point, Array { was_pointed: true, ..Array::initial(point) })], |_| 0, true);
        match point {
            Point::VertexBuffer { index } => {
                array.enabled.then(|| emit!(out, glDisableVertexAttribArray(index)));
                (array.divisor != 0).then(|| emit!(out, glVertexAttribDivisor(index, 0)));
            }
            Point::FixedArray { array: kind, unit } if array.enabled => {
                (unit != 0).then(|| emit!(out, glClientActiveTexture(GL_TEXTURE0 + unit)));
                emit!(out, glDisableClientState(kind));
                (unit != 0).then(|| emit!(out, glClientActiveTexture(GL_TEXTURE0)));
            }
            _ => {}
        }
    }
}

pub struct Feed {
    /// A client array has no buffer.
    pub buffer: Option<ObjectId>,
    /// The offset of element 0. With no buffer, a client address.
    pub offset: u64,
    /// The bytes from one element to the next.
    pub step: u64,
    /// The bytes of one element.
    pub element_size: u64,
    point: Point,
    format: Array,
}

impl Feed {
    /// An array of the same format whose elements lie side by side in client memory.
    pub fn packed_at(&self, address: u64) -> (Point, Array) {
        let Array { size, kind, numbers, .. } = self.format;
        let initial = Array::initial(self.point);
        let array = Array { enabled: true, size, kind, numbers, offset: address, was_pointed: true, ..initial };
        (self.point, Array { step: array.pointer_step(), ..array })
    }
}

/// The enabled arrays of a context's bound vertex array.
pub fn feeds(context: &Context, model: &Model) -> Vec<Feed> {
    let Some(object) = model.container(context, Point::VertexArray) else { return Vec::new() };
    let arrays = object.arrays();
    let feed = |&(point, format): &(Point, Array)| {
        let element_size = packed_size(format.size, format.kind);
        let (source, offset, step) = match point {
            Point::VertexBuffer { .. } => {
                let source = Point::VertexBuffer { index: format.source };
                let layout =
                    arrays.iter().find(|other| other.0 == source).map_or(Array::initial(source), |other| other.1);
                (source, layout.offset.saturating_add(format.relative_offset.into()), layout.step)
            }
            _ => (point, format.offset, if format.stride == 0 { element_size } else { format.stride }),
        };
        let (step, element_size) = (step.into(), element_size.into());
        Feed { buffer: object.bound(source), offset, step, element_size, point, format }
    };
    arrays.iter().filter(|(_, array)| array.enabled).map(feed).collect()
}
