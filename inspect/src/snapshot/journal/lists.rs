//! Display lists, which no query reads back, and so are kept as the program compiles them.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Pass, Traits, textures};
use glreel_state_model::restore::{Feed, feeds};
use glreel_state_model::{ContextId, Model, Object, ObjectId, Point};
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, Pointer};
use rustc_hash::{FxHashMap, FxHashSet};

use super::by_object::ByObject;
use crate::snapshot::probe::lists::{ListInputs, Vertices, including, reached};
use crate::{Inspector, lookup};

#[derive(Default)]
pub struct Lists {
    /// The name and contents of the list that each context is compiling.
    open: FxHashMap<ContextId, (u32, ListContents)>,
    complete: ByObject<ListContents>,
}

impl Lists {
    pub fn get(&self, list: ObjectId) -> Option<&ListContents> {
        self.complete.get(list)
    }

    pub fn after(&mut self, call: &Call, inspector: Inspector) {
        if self.open.is_empty() && call.cmd != Cmd::glNewList {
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
                if let Some(list) = list {
                    self.complete.insert(list.id(), contents, model);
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
    }

    /// The objects that the calls of a list name, in any context of its share group.
    pub fn needs(&self, list: &Object, model: &Model) -> Vec<ObjectId> {
        let Some(contents) = self.get(list.id()) else { return Vec::new() };
        let group = lookup::group_of(model, list).and_then(|id| lookup::share_group(model, id));
        let find = |(class, name)| group?.contexts().find_map(|context| model.find(context, class, name));
        contents.names().collect::<FxHashSet<_>>().into_iter().filter_map(find).map(Object::id).collect()
    }
}

pub enum Item {
    Call(OwnedCall),
    CopyingCall(Box<CopyingCall>),
    /// The arrays of the draws that follow, each with its elements from this one on.
    Arrays(u64, Vec<(Feed, Vec<u8>)>),
}

/// A call that takes more than its arguments as it is compiled.
pub struct CopyingCall {
    pub call: OwnedCall,
    /// What the argument at a position led to in a buffer.
    pub data: Option<(usize, Vec<u8>)>,
    /// The pixel-store state that is on, and still applies to tight pixels.
    pub reversals: Vec<u32>,
}

/// What one display list holds, gathered while the program compiles it.
#[derive(Default)]
pub struct ListContents {
    pub items: Vec<Item>,
    /// Where the open primitive begins, and the elements that it has named. Until it ends, no buffer can be read.
    primitive: Option<(usize, Vertices)>,
    pub restart_index: Option<u32>,
    pub lacks_data: bool,
}

impl ListContents {
    pub fn add(&mut self, call: &Call, inputs: ListInputs) {
        let position = |wanted: fn(Pass) -> bool| call.cmd.info().params.iter().position(|param| wanted(param.pass));
        match call.cmd.canonical() {
            Cmd::glBegin => self.primitive = Some((self.items.len(), None)),
            Cmd::glEnd => self.end_primitive(inputs),
            Cmd::glArrayElement => match (&mut self.primitive, call.arg::<i32>(0).into()) {
                (Some((_, range)), element) => *range = including(range.take(), element),
                (None, element) => self.keep_arrays(self.items.len(), Some(element..=element), inputs),
            },
            _ if call.error != 0 || self.primitive.is_some() => {}
            // GL runs these at once.
            _ if call.cmd.is(Traits::DRAW) && position(|pass| pass == Pass::Indirect).is_some() => return,
            _ if call.cmd.is(Traits::DRAW) => {
                let at = position(|pass| matches!(pass, Pass::Indices | Pass::IndexLists));
                let data = at.and_then(|at| Some((at, inputs.indices(call, at)?)));
                let restart = inputs.restart_index(call);
                self.lacks_data |= at.is_some() && data.is_none() || restart.is_none();
                let restart = restart.flatten();
                self.restart_index = restart.or(self.restart_index);
                let range = reached(call, data.as_ref().map_or(&[], |data| &data.1), restart);
                self.keep_arrays(self.items.len(), range, inputs);
                return self.add_copying(call, data, Vec::new());
            }
            _ => {
                if let Some(at) = position(|pass| matches!(pass, Pass::Unpack(_))) {
                    return self.add_upload(call, at, inputs);
                }
            }
        }
        self.items.push(Item::Call(OwnedCall::new(call)));
    }

    fn add_upload(&mut self, call: &Call, at: usize, inputs: ListInputs) {
        if call.args().named("target").is_some_and(textures::is_proxy) {
            return;
        }
        let is_in_buffer = matches!(call.pointer(at), Pointer::Address(_))
            && inputs.context.bound(Point::Buffer { target: GL_PIXEL_UNPACK_BUFFER }).is_some();
        let reversals =
            [GL_UNPACK_SWAP_BYTES, GL_UNPACK_LSB_FIRST].into_iter().filter(|&pname| inputs.context.is_enabled(pname));
        match is_in_buffer.then(|| inputs.pixels(call, at)) {
            Some(None) => self.lacks_data = true,
            pixels => self.add_copying(call, pixels.flatten().map(|pixels| (at, pixels)), reversals.collect()),
        }
    }

    fn add_copying(&mut self, call: &Call, data: Option<(usize, Vec<u8>)>, reversals: Vec<u32>) {
        self.items.push(Item::CopyingCall(Box::new(CopyingCall { call: OwnedCall::new(call), data, reversals })));
    }

    /// A list may end with its primitive still open.
    pub fn end_primitive(&mut self, inputs: ListInputs) {
        if let Some((start, range)) = self.primitive.take() {
            self.keep_arrays(start, range, inputs);
        }
    }

    fn keep_arrays(&mut self, before: usize, range: Vertices, inputs: ListInputs) {
        let Some(range) = range else { return };
        let (first, count) = (*range.start() as u64, range.end().abs_diff(*range.start()) + 1);
        let mut kept = Vec::new();
        for feed in feeds(inputs.context, inputs.inspector.model) {
            match inputs.elements(&feed, first, count) {
                Some(elements) => kept.push((feed, elements)),
                None => self.lacks_data = true,
            }
        }
        self.items.insert(before, Item::Arrays(first, kept));
    }

    fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.items.iter().filter_map(|item| match item {
            Item::Call(call) => Some(call.as_call()),
            Item::CopyingCall(copying) => Some(copying.call.as_call()),
            Item::Arrays(..) => None,
        })
    }

    /// The class and name of each object that the list's calls take.
    pub fn names(&self) -> impl Iterator<Item = (Class, u64)> {
        self.calls().flat_map(lookup::names_in)
    }
}
