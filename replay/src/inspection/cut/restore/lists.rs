//! Display lists, which no query reads back, and so are kept as the program compiles them.

mod contents;
mod inputs;
mod paths;

use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{ContextId, Model, Object, ObjectId, Owner};
use glreel_stream::event::Event;
use glreel_stream::{Call, Record, emit, wire};
use rustc_hash::{FxHashMap, FxHashSet};

use self::contents::Contents;
use self::inputs::Inputs;
use self::paths::Paths;
use super::Restorer;
use crate::Replayer;
use crate::inspection::cut::snapshot::{Snapshot, describe};

#[derive(Default)]
pub struct Lists {
    /// With the name of each.
    open: FxHashMap<ContextId, (u32, Contents)>,
    complete: FxHashMap<ObjectId, Contents>,
    /// How many deletions there have been since those that are gone were dropped.
    deletions: usize,
    paths: Paths,
}

/// The object that a name means in the share group of a list.
fn find<'a>(list: &Object, model: &'a Model, (class, name): (Class, u64)) -> Option<&'a Object> {
    let group = model.share_groups().find(|group| list.owner() == Owner::ShareGroup(group.id()))?;
    group.contexts().find_map(|context| model.find(context, class, name))
}

impl Lists {
    fn call(&mut self, call: &Call, replayer: &Replayer, model: &Model) {
        let (Some(context), Some(live)) = (model.current_context(call.place.thread), &replayer.windows.current) else {
            return;
        };
        let inputs = Inputs { replayer, model, caps: &live.state.caps };
        match (call.cmd, context.open_list()) {
            (Cmd::glNewList, Some(name)) => drop(self.open.entry(context.id()).or_insert((name, Contents::default()))),
            (Cmd::glEndList, None) => {
                let Some((name, mut contents)) = self.open.remove(&context.id()) else { return };
                contents.end_primitive(context, &inputs);
                let list = model.find(context.id(), Class::DisplayList, name.into());
                self.complete.extend(list.map(|list| (list.id(), contents)));
            }
            (Cmd::glDeleteLists, _) => {
                // A sweep at each deletion would take quadratic time.
                self.deletions = self.deletions.saturating_add(call.arg::<u32>(1) as usize);
                if self.deletions > self.complete.len() / 4 {
                    self.deletions = 0;
                    self.complete.retain(|&id, _| model.object(id).is_some());
                }
            }
            _ if !call.cmd.is(Traits::NEVER_LISTED | Traits::QUERY) => {
                self.open.get_mut(&context.id()).into_iter().for_each(|open| open.1.add(call, context, &inputs));
            }
            _ => {}
        }
        if paths::changes_path(call.cmd) && call.error == 0 && !live.state.primitives.only_compiles() {
            self.paths.follow(call, context, model);
        }
    }
}

impl Restorer for Lists {
    fn after(&mut self, record: &Record, replayer: &mut Replayer, model: &Model) {
        match record {
            Record::Call(call) if call.error != wire::NO_CONTEXT => {
                let opens_or_deletes = matches!(call.cmd, Cmd::glNewList | Cmd::glDeleteLists);
                if !self.open.is_empty() || opens_or_deletes || paths::changes_path(call.cmd) {
                    self.call(call, replayer, model);
                }
            }
            Record::Event(record) => match record.event {
                Event::Snapshot { .. } => *self = Self::default(),
                Event::ContextDestroyed { .. } => {
                    self.open.retain(|&id, _| model.context(id).is_some_and(|context| context.is_alive()));
                    self.complete.retain(|&id, _| model.object(id).is_some());
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn needs_of_object(&self, object: &Object, model: &Model) -> Vec<ObjectId> {
        let names: FxHashSet<_> = self.complete.get(&object.id()).into_iter().flat_map(Contents::names).collect();
        names.into_iter().filter_map(|name| find(object, model, name)).map(Object::id).collect()
    }

    fn create(&self, snapshot: &mut Snapshot) {
        self.paths.create(snapshot);
        for list in snapshot.objects(Class::DisplayList) {
            snapshot.enter_owner(list);
            let name = snapshot.name(list.id());
            let Some(contents) = self.complete.get(&list.id()) else {
                emit!(snapshot.out, glGenLists(1) = name);
                continue;
            };
            contents.write(snapshot.out, name);
            if contents.lacks_data {
                snapshot.fall_short(describe(list), "some vertices or pixels that it copied could not be read");
            }
        }
    }
}
