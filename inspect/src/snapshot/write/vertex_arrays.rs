//! Vertex array objects, with their formats and buffers.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::{Array, Context, Object, Point, restore};
use glreel_stream::{compose::Arg, emit};

use crate::{lookup, snapshot::writer::Writer};

/// Writes an object's state into the vertex array that is bound.
fn fill(writer: &mut Writer, object: &Object) {
    let (arrays, takes_client_arrays) = (object.arrays(), object.name() == 0);
    let mut buffers: Vec<_> = object.bindings().map(|(point, binding)| (point, writer.name(binding.object))).collect();
    // An array keeps its offset when its buffer is deleted, and only that can bring it about again.
    let is_orphan =
        |(point, array): &&(Point, Array)| !takes_client_arrays && array.offset != 0 && object.bound(*point).is_none();
    let orphans: Vec<_> = arrays.iter().filter(is_orphan).map(|&(point, _)| point).collect();
    let spare = (!orphans.is_empty()).then(|| writer.spare_name());
    if let Some(spare) = spare {
        emit!(writer.out, glGenBuffers(1, Arg::array([spare])));
        buffers.extend(orphans.into_iter().map(|point| (point, spare.into())));
    }
    let buffer = |point| buffers.iter().find(|bound| bound.0 == point).map_or(0, |bound| bound.1);
    restore::arrays(writer.out, &arrays, buffer, takes_client_arrays);
    if let elements @ 1.. = buffer(Point::Buffer { target: GL_ELEMENT_ARRAY_BUFFER }) {
        emit!(writer.out, glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, elements));
    }
    if let Some(spare) = spare {
        emit!(writer.out, glDeleteBuffers(1, Arg::array([spare])));
    }
}

/// Fills the default vertex array, while no other is bound.
pub fn fill_default(context: &Context, writer: &mut Writer) {
    let default = lookup::find(writer.model, context, Class::VertexArray, 0);
    if let Some(default) = default.and_then(|id| writer.model.object(id)) {
        fill(writer, default);
    }
}

pub fn create(writer: &mut Writer) {
    for object in writer.objects(Class::VertexArray).into_iter().filter(|object| object.name() != 0) {
        let name = writer.generate(object, Cmd::glGenVertexArrays);
        if object.is_created() {
            emit!(writer.out, glBindVertexArray(name));
            fill(writer, object);
            emit!(writer.out, glBindVertexArray(0));
        }
    }
}
