//! Display lists and the paths of `GL_NV_path_rendering`, which are kept as the calls that the program made them with.

use glreel_gl_api::{Class, Cmd, Family, Meaning, Pass, Traits, enums::*, textures};
use glreel_state_model::restore::{Feed, feeds};
use glreel_state_model::{ContextId, Model, Object, ObjectId, Point, budget::Budget};
use glreel_stream::{Call, Pointer, owned::OwnedCall};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{by_object::ByObject, bytes_of};
use crate::snapshot::probe::lists::{ListInputs, Vertices, including, reached};
use crate::{Inspector, lookup};

#[derive(Default)]
pub struct Lists {
    /// The name and contents of the list that each context is compiling.
    pub open: FxHashMap<ContextId, (u32, ListContents)>,
    pub complete: ByObject<ListContents>,
}

impl Lists {
    pub fn bytes(&mut self, model: &Model) -> usize {
        let open = self.open.values().map(|(_, contents)| contents.bytes).sum::<usize>();
        open + self.complete.bytes(model, |contents| contents.bytes)
    }

    pub fn after(&mut self, call: &Call, inspector: Inspector, budget: &mut Budget) {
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
                contents.change(budget, |contents| contents.end_primitive(inputs));
                contents.items.shrink_to_fit();
                if let Some(list) = model.find(context.id(), Class::DisplayList, name.into()) {
                    self.complete.insert(list.id(), contents, model);
                }
            }
            _ if !call.cmd.is(Traits::NEVER_LISTED | Traits::QUERY) => {
                if let Some((_, contents)) = self.open.get_mut(&context.id()) {
                    contents.change(budget, |contents| contents.add(call, inputs));
                }
            }
            _ => {}
        }
    }

    /// The objects that the calls of a list name, in any context of its share group.
    pub fn needs(&self, list: &Object, model: &Model) -> Vec<ObjectId> {
        let Some(contents) = self.complete.get(list.id()) else { return Vec::new() };
        let group = lookup::group_of(model, list).and_then(|id| model.share_group(id));
        let find = |(class, name)| group?.contexts().find_map(|context| model.find(context, class, name));
        let names: FxHashSet<_> =
            contents.calls().flat_map(lookup::names_in).map(|(_, class, name)| (class, name)).collect();
        names.into_iter().filter_map(find).map(Object::id).collect()
    }
}

pub enum Item {
    Call(OwnedCall),
    CopyingCall(Box<CopyingCall>),
    /// The arrays of the draws that follow, each with its elements from this one on.
    Arrays(u64, Vec<(Feed, Vec<u8>)>),
}

impl Item {
    fn bytes(&self) -> usize {
        match self {
            Self::Call(call) => call.bytes(),
            Self::CopyingCall(copying) => {
                size_of::<CopyingCall>() + copying.call.bytes() + copying.data.as_ref().map_or(0, |data| data.1.len())
            }
            Self::Arrays(_, arrays) => arrays.iter().map(|array| size_of_val(array) + array.1.len()).sum(),
        }
    }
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
    /// What the items take.
    bytes: usize,
}

impl ListContents {
    /// Charges for the items that a change adds. A small call can copy a large array.
    fn change(&mut self, budget: &mut Budget, change: impl FnOnce(&mut Self)) {
        let before = self.bytes;
        change(self);
        budget.charge(self.bytes - before);
    }

    fn insert(&mut self, at: usize, item: Item) {
        self.bytes += item.bytes();
        self.items.insert(at, item);
    }

    fn add(&mut self, call: &Call, inputs: ListInputs) {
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
        self.insert(self.items.len(), Item::Call(OwnedCall::new(call)));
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
        let copying = CopyingCall { call: OwnedCall::new(call), data, reversals };
        self.insert(self.items.len(), Item::CopyingCall(Box::new(copying)));
    }

    /// A list may end with its primitive still open.
    fn end_primitive(&mut self, inputs: ListInputs) {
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
        self.insert(before, Item::Arrays(first, kept));
    }

    fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.items.iter().filter_map(|item| match item {
            Item::Call(call) => Some(call.as_call()),
            Item::CopyingCall(copying) => Some(copying.call.as_call()),
            Item::Arrays(..) => None,
        })
    }
}

/// A path that is edited more often is given up, so that memory does not follow the length of the run.
const MAX_CALLS: usize = 256;

/// The calls that define each path, unless it came from a font, from other paths or from too many edits.
#[derive(Default)]
pub struct Paths(pub ByObject<Vec<OwnedCall>>);

fn changes_path(cmd: Cmd) -> bool {
    cmd.info().params.first().is_some_and(|param| param.meaning == Meaning::Name(Class::Path))
        && !cmd.is(Traits::QUERY | Traits::RENDER)
}

impl Paths {
    pub fn bytes(&mut self, model: &Model) -> usize {
        self.0.bytes(model, |calls| bytes_of(calls))
    }

    pub fn after(&mut self, call: &Call, model: &Model, budget: &mut Budget) -> Option<()> {
        (changes_path(call.cmd) && call.error == 0).then_some(())?;
        let context = model.current_context(call.place.thread).filter(|context| !context.only_compiles())?;
        let id = |at| model.find(context.id(), Class::Path, call.arg::<u32>(at).into()).map(|path| path.id());
        let path = id(0)?;
        let earlier = self.0.remove(path);
        let calls = match call.cmd {
            Cmd::glPathCommandsNV | Cmd::glPathStringNV => Some(vec![OwnedCall::new(call)]),
            Cmd::glCopyPathNV => {
                id(1).and_then(|source| self.0.get(source).cloned()).inspect(|calls| budget.charge(bytes_of(calls)))
            }
            Cmd::glInterpolatePathsNV | Cmd::glTransformPathNV | Cmd::glWeightPathsNV => None,
            // These leave a path that exists as it is.
            _ if call.cmd.family() == Family::PathGlyphs => earlier,
            _ => earlier
                .filter(|calls| calls.len() < MAX_CALLS)
                .map(|calls| [calls, vec![OwnedCall::new(call)]].concat()),
        };
        calls.map(|calls| self.0.insert(path, calls, model))
    }
}
