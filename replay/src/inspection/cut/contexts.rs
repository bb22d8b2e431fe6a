//! Creates a snapshot's surfaces and contexts, and at its end gives each thread the context that it had.

use glreel_state_model::{Context, Model};
use glreel_stream::Record;
use glreel_stream::event::*;
use rustc_hash::FxHashMap;

use super::snapshot::Snapshot;

/// The format of the surface that each context last drew to, which the model forgets at a release.
#[derive(Default)]
pub struct Contexts(FxHashMap<ContextId, SurfaceFormat>);

/// All that are alive in the share groups that are kept, in order of creation.
fn kept<'a>(snapshot: &Snapshot<'a>) -> Vec<&'a Context> {
    let is_kept = |context: &&Context| context.is_alive() && snapshot.usage.groups.contains(&context.share_group());
    snapshot.model.contexts().filter(is_kept).collect()
}

impl Contexts {
    /// After the model has taken the record.
    pub fn follow(&mut self, record: &Record, model: &Model) {
        let Record::Event(record) = record else { return };
        match record.event {
            Event::MakeCurrent { context: Some(context), draw: Some(draw), .. } => {
                self.0
                    .extend(model.surfaces().find(|&(id, _)| id == draw).map(|(_, surface)| (context, surface.format)));
            }
            Event::ContextDestroyed { context } => drop(self.0.remove(&context)),
            Event::Snapshot { .. } => self.0.clear(),
            _ => {}
        }
    }

    pub fn create(&self, snapshot: &mut Snapshot) {
        let (model, usage) = (snapshot.model, snapshot.usage);
        let contexts = kept(snapshot);
        let founder = |context: &Context| {
            contexts.iter().find(|other| other.share_group() == context.share_group()).map(|other| other.id())
        };
        let founders = contexts.iter().filter(|context| founder(context) == Some(context.id()));
        let share_groups = founders.map(|context| context.share_group().0).collect();
        snapshot.out.event(&Event::Snapshot { share_groups, next_share_group: model.next_share_group().0 });
        if snapshot.replayer.windows.keeps_front {
            snapshot.out.event(&Event::FrontBufferUsed);
        }
        for (surface, made) in model.surfaces().filter(|(id, _)| usage.surfaces.contains(id)) {
            let glreel_state_model::Surface { kind, width, height, format, .. } = *made;
            snapshot.out.event(&Event::SurfaceCreated { surface, kind, width, height, format });
        }
        for context in &contexts {
            let share = founder(context).filter(|&founder| founder != context.id());
            snapshot.out.event(&Event::ContextCreated { context: context.id(), share, request: context.request() });
        }
        for context in contexts.into_iter().filter(|context| usage.contexts.contains(&context.id())) {
            let mut surfaces = [context.draw_surface(), context.read_surface()];
            // A context's first surface sets its viewport and buffers, which must not happen within the frames.
            if let Some(&format) = self.0.get(&context.id()).filter(|_| surfaces[0].is_none()) {
                let (surface, kind) = (SurfaceId(FIRST_OWN + snapshot.surfaces.len() as u32), SurfaceKind::Pbuffer);
                snapshot.out.event(&Event::SurfaceCreated { surface, kind, width: 1, height: 1, format });
                surfaces = [Some(surface); 2];
            }
            snapshot.surfaces.insert(context.id(), surfaces);
            snapshot.enter(context);
        }
    }
}

pub fn hand_over(snapshot: &mut Snapshot) {
    snapshot.leave();
    let (model, usage, contexts) = (snapshot.model, snapshot.usage, kept(snapshot));
    for context in contexts.iter().filter(|context| usage.contexts.contains(&context.id())) {
        if let Some(thread) = context.thread() {
            snapshot.out.thread(thread);
            let (draw, read) = (context.draw_surface(), context.read_surface());
            snapshot.out.event(&Event::MakeCurrent { context: Some(context.id()), draw, read });
        }
        if let Some([Some(surface), _]) =
            snapshot.surfaces.get(&context.id()).copied().filter(|own| own[0].is_some_and(SurfaceId::is_own))
        {
            snapshot.out.event(&Event::SurfaceDestroyed { surface });
        }
    }
    // One that the frames never use is left alive, as it may be all that holds its share group.
    for context in contexts.iter().filter(|context| context.is_deleted() && usage.contexts.contains(&context.id())) {
        snapshot.out.event(&Event::ContextDestroyed { context: context.id() });
    }
    for (surface, _) in model.surfaces().filter(|(id, surface)| surface.deleted && usage.surfaces.contains(id)) {
        snapshot.out.event(&Event::SurfaceDestroyed { surface });
    }
}
