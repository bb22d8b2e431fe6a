//! Vertex array objects, with their formats and buffers.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_state_model::{Array, Context, Object, Owner, Point, restore};
use glreel_stream::compose::Arg;
use glreel_stream::emit;

use super::Restorer;
use crate::inspection::cut::snapshot::Snapshot;

pub struct VertexArrays;

/// Into the vertex array that is bound.
fn fill(snapshot: &mut Snapshot, object: &Object) {
    let (arrays, takes_client_arrays) = (object.arrays(), object.name() == 0);
    let mut buffers: Vec<_> =
        object.bindings().map(|(point, binding)| (point, snapshot.name(binding.object))).collect();
    // An array keeps its offset when its buffer is deleted, and only that can bring it about again.
    let is_orphan =
        |(point, array): &&(Point, Array)| !takes_client_arrays && array.offset != 0 && object.bound(*point).is_none();
    let orphans: Vec<_> = arrays.iter().filter(is_orphan).map(|&(point, _)| point).collect();
    let spare = (!orphans.is_empty()).then(|| snapshot.spare_name());
    if let Some(spare) = spare {
        emit!(snapshot.out, glGenBuffers(1, Arg::array([spare])));
        buffers.extend(orphans.into_iter().map(|point| (point, spare.into())));
    }
    let buffer = |point| buffers.iter().find(|bound| bound.0 == point).map_or(0, |bound| bound.1);
    restore::arrays(snapshot.out, &arrays, buffer, takes_client_arrays);
    if let elements @ 1.. = buffer(Point::Buffer { target: GL_ELEMENT_ARRAY_BUFFER }) {
        emit!(snapshot.out, glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, elements));
    }
    if let Some(spare) = spare {
        emit!(snapshot.out, glDeleteBuffers(1, Arg::array([spare])));
    }
}

/// While no other is bound.
pub fn fill_default(context: &Context, snapshot: &mut Snapshot) {
    let mut own = snapshot.model.objects(Owner::Context(context.id()));
    if let Some(default) = own.find(|object| (object.class(), object.name()) == (Class::VertexArray, 0)) {
        fill(snapshot, default);
    }
}

impl Restorer for VertexArrays {
    fn create(&self, snapshot: &mut Snapshot) {
        for object in snapshot.objects(Class::VertexArray).into_iter().filter(|object| object.name() != 0) {
            let name = snapshot.name(object.id()) as u32;
            snapshot.enter_owner(object);
            emit!(snapshot.out, glGenVertexArrays(1, Arg::array([name])));
            if object.is_created() {
                emit!(snapshot.out, glBindVertexArray(name));
                fill(snapshot, object);
                emit!(snapshot.out, glBindVertexArray(0));
            }
        }
    }
}
