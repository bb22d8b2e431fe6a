//! Creates a snapshot's surfaces and contexts, and at its end gives each thread the context that it had.

use glreel_state_model::Context;
use glreel_stream::event::*;
use rustc_hash::FxHashMap;

use crate::snapshot::writer::Writer;

/// The contexts that are alive in the share groups that are kept, in order of creation.
fn kept<'a>(writer: &Writer<'a>) -> Vec<&'a Context> {
    let is_kept = |context: &&Context| context.is_alive() && writer.usage.groups.contains(&context.share_group());
    writer.model.contexts().filter(is_kept).collect()
}

/// `surface_formats` are those that each context last drew to.
pub fn create(surface_formats: &FxHashMap<ContextId, SurfaceFormat>, writer: &mut Writer) {
    let (model, usage) = (writer.model, writer.usage);
    let contexts = kept(writer);
    let founder = |context: &Context| {
        contexts.iter().find(|other| other.share_group() == context.share_group()).map(|other| other.id())
    };
    let founders = contexts.iter().filter(|context| founder(context) == Some(context.id()));
    let share_groups = founders.map(|context| context.share_group().0).collect();
    writer.out.event(&Event::Snapshot { share_groups, next_share_group: model.next_share_group().0 });
    if usage.uses_front {
        writer.out.event(&Event::FrontBufferUsed);
    }
    for (surface, made) in model.surfaces().filter(|(id, _)| usage.surfaces.contains(id)) {
        let glreel_state_model::Surface { kind, width, height, format, .. } = *made;
        writer.out.event(&Event::SurfaceCreated { surface, kind, width, height, format });
    }
    for context in &contexts {
        let share = founder(context).filter(|&founder| founder != context.id());
        writer.out.event(&Event::ContextCreated { context: context.id(), share, request: context.request() });
    }
    for context in contexts.into_iter().filter(|context| usage.contexts.contains(&context.id())) {
        let mut surfaces = [context.draw_surface(), context.read_surface()];
        // A context's first surface sets its viewport and buffers, which must not happen within the frames.
        if let Some(&format) = surface_formats.get(&context.id()).filter(|_| surfaces[0].is_none()) {
            let (surface, kind) = (SurfaceId(FIRST_OWN + writer.surfaces.len() as u32), SurfaceKind::Pbuffer);
            writer.out.event(&Event::SurfaceCreated { surface, kind, width: 1, height: 1, format });
            surfaces = [Some(surface); 2];
        }
        writer.surfaces.insert(context.id(), surfaces);
        writer.enter(context);
    }
}

pub fn restore_current(writer: &mut Writer) {
    writer.leave();
    let (model, usage, contexts) = (writer.model, writer.usage, kept(writer));
    for context in contexts.iter().filter(|context| usage.contexts.contains(&context.id())) {
        if let Some(thread) = context.thread() {
            writer.out.thread(thread);
            let (draw, read) = (context.draw_surface(), context.read_surface());
            writer.out.event(&Event::MakeCurrent { context: Some(context.id()), draw, read });
        }
        if let Some(surface) = writer.surfaces.get(&context.id()).and_then(|own| own[0]).filter(|it| it.is_own()) {
            writer.out.event(&Event::SurfaceDestroyed { surface });
        }
    }
    // One that the frames never use is left alive, as it may be all that holds its share group.
    for context in contexts.iter().filter(|context| context.is_deleted() && usage.contexts.contains(&context.id())) {
        writer.out.event(&Event::ContextDestroyed { context: context.id() });
    }
    for (surface, _) in model.surfaces().filter(|(id, surface)| surface.deleted && usage.surfaces.contains(id)) {
        writer.out.event(&Event::SurfaceDestroyed { surface });
    }
}
