//! What a snapshot restores: a module for each class of object or kind of state, behind one interface.

mod bindings;
mod buffers;
mod framebuffers;
mod handles;
mod images;
mod lists;
mod programs;
mod queries;
mod settings;
mod vertex_arrays;

use glreel_state_model::{Context, Model, Object, ObjectId};
use glreel_stream::Record;

use super::snapshot::Snapshot;
use crate::Replayer;
pub use images::is_generic;

pub trait Restorer {
    /// Sees every record of the capture, before the replayer and the model take it, to keep what neither of them does.
    /// Most records are of no interest, and have to cost next to nothing. A snapshot event makes it start afresh.
    fn before(&mut self, _record: &Record, _replayer: &mut Replayer, _model: &Model) {}

    /// The same, once both have taken it.
    fn after(&mut self, _record: &Record, _replayer: &mut Replayer, _model: &Model) {}

    /// What has to be kept with an object, beyond what it has attached.
    fn needs_of_object(&self, _object: &Object, _model: &Model) -> Vec<ObjectId> {
        Vec::new()
    }

    /// What has to be kept with a context that the frames use, beyond what it has bound and its default objects.
    fn needs_of_context(&self, _context: &Context, _model: &Model) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Makes its objects, with their state and contents. It leaves the program's contexts in their initial state.
    fn create(&self, _snapshot: &mut Snapshot) {}

    /// Sets its part of a context that the frames use, which has been entered. Every object exists by now.
    fn set(&self, _context: &Context, _snapshot: &mut Snapshot) {}
}

/// In the order in which they write. An object comes after those that it refers to.
pub fn all() -> Vec<Box<dyn Restorer>> {
    let (programs, counters) = (programs::Programs::default(), queries::Counters::default());
    let (in_use, in_flight) = (programs.in_use(), counters.in_flight());
    let handles = handles::Handles::default();
    let in_contexts = handles.in_contexts();
    vec![
        Box::new(buffers::Buffers),
        Box::new(images::Images::default()),
        Box::new(handles),
        Box::new(programs),
        Box::new(counters),
        Box::new(framebuffers::Framebuffers),
        Box::new(vertex_arrays::VertexArrays),
        Box::new(lists::Lists::default()),
        Box::new(settings::Settings::default()),
        Box::new(bindings::Bindings),
        Box::new(in_contexts),
        Box::new(in_use),
        Box::new(in_flight),
    ]
}
