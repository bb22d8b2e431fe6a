//! Display lists, which no query reads back, and so are kept as the program compiles them.

pub mod contents;

use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{ContextId, Model, Object, ObjectId};
use glreel_stream::Call;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::snapshot::probe::lists::ListInputs;
use crate::{Inspector, lookup};
use contents::ListContents;

#[derive(Default)]
pub struct Lists {
    /// The name and contents of the list that each context is compiling.
    open: FxHashMap<ContextId, (u32, ListContents)>,
    complete: FxHashMap<ObjectId, ListContents>,
    /// How many deletions there have been since those that are gone were dropped.
    deletions: usize,
}

impl Lists {
    pub fn get(&self, list: ObjectId) -> Option<&ListContents> {
        self.complete.get(&list)
    }

    pub fn after(&mut self, call: &Call, inspector: Inspector) {
        if self.open.is_empty() && !matches!(call.cmd, Cmd::glNewList | Cmd::glDeleteLists) {
            return;
        }
        let model = inspector.model;
        let Some(context) = model.current_context(call.place.thread) else { return };
        let inputs = ListInputs { inspector, context };
        match (call.cmd, context.open_list()) {
            (Cmd::glNewList, Some(name)) => {
                self.open.entry(context.id()).or_insert((name, ListContents::default()));
            }
            (Cmd::glEndList, None) => {
                let Some((name, mut contents)) = self.open.remove(&context.id()) else { return };
                contents.end_primitive(inputs);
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
                self.open.get_mut(&context.id()).into_iter().for_each(|open| open.1.add(call, inputs));
            }
            _ => {}
        }
    }

    /// Drops what went with a context that has been destroyed.
    pub fn drop_dead(&mut self, model: &Model) {
        self.open.retain(|&id, _| model.context(id).is_some_and(|context| context.is_alive()));
        self.complete.retain(|&id, _| model.object(id).is_some());
    }

    /// The objects that the calls of a list name, in any context of its share group.
    pub fn needs(&self, list: &Object, model: &Model) -> Vec<ObjectId> {
        let Some(contents) = self.get(list.id()) else { return Vec::new() };
        let group = lookup::group_of(model, list).and_then(|id| lookup::share_group(model, id));
        let find = |(class, name)| group?.contexts().find_map(|context| model.find(context, class, name));
        contents.names().collect::<FxHashSet<_>>().into_iter().filter_map(find).map(Object::id).collect()
    }
}
