//! Writes a snapshot, with a module for each class of object or kind of state.

mod bindings;
mod buffers;
mod contexts;
mod framebuffers;
mod images;
mod lifetimes;
mod lists;
mod programs;
mod queries;
mod settings;
mod vertex_arrays;

use glreel_state_model::{Context, ObjectId};
use glreel_stream::{compose::Composer, event::Event};
use rustc_hash::FxHashMap;

use super::writer::{Shortfall, Writer, repeat};
use super::{journal::Journal, usage::Usage};
use crate::Inspector;

/// How a snapshot differs from the state that it was taken of.
pub struct Written {
    pub shortfalls: Vec<Shortfall>,
    /// The shortfalls that matter only to frames that use a count.
    pub uncounted: Vec<Shortfall>,
    /// The names that deleted objects have in the set-up, where their own are another object's by now.
    pub renamed: FxHashMap<ObjectId, u32>,
}

/// Makes every object, after those that it refers to. The program's contexts are left in their initial state.
fn create_objects(journal: &Journal, writer: &mut Writer) {
    buffers::create(writer);
    images::create(&journal.images, &journal.handles, writer);
    programs::create(journal, writer);
    queries::create(&journal.queries, writer);
    framebuffers::create(writer);
    vertex_arrays::create(writer);
    lists::create_paths(&journal.paths, writer);
    lists::create(&journal.lists, writer);
}

/// Sets the state of a context that the frames use, once every object exists.
fn set_context(journal: &Journal, context: &Context, writer: &mut Writer) {
    writer.enter(context);
    buffers::open_maps(context, writer);
    settings::set(&journal.settings, context, writer);
    framebuffers::select(writer, context.default_framebuffer());
    vertex_arrays::fill_default(context, writer);
    bindings::set(context, writer);
    journal.handles.calls_of(context, writer.model).for_each(|call| repeat(writer.out, call, &[]));
    programs::set(journal, context, writer);
    queries::resume(journal, context, writer);
}

/// Writes the set-up that gives what is used its present state. No context may have a primitive or a display list open.
/// The `notices` are events that whoever replays the set-up has to know of, such as gaps in the capture.
pub fn write(inspector: Inspector, journal: &Journal, usage: &Usage, notices: &[Event], out: &mut Composer) -> Written {
    let mut writer = Writer::new(inspector, usage, out);
    lifetimes::rename_deleted(&mut writer);
    contexts::create(&journal.surface_formats, &mut writer);
    notices.iter().for_each(|event| writer.out.event(event));
    create_objects(journal, &mut writer);
    lifetimes::label(&mut writer);
    writer.used_contexts().into_iter().for_each(|context| set_context(journal, context, &mut writer));
    lifetimes::delete(&mut writer);
    contexts::restore_current(&mut writer);
    Written { shortfalls: writer.shortfalls, uncounted: writer.uncounted, renamed: writer.renamed }
}
