//! The state of a context that is no binding, where only the driver or the calls themselves can tell it.

use std::{collections::BTreeMap, rc::Rc, sync::LazyLock};

use glreel_gl_api::{Cmd, Traits, caps::Caps, enums::*, primitives::MAX_NESTING, primitives::list_offsets};
use glreel_state_model::budget::{Budget, Holding, Scale, of_tree, of_vec};
use glreel_state_model::restore::{Readings, follows, lacks};
use glreel_state_model::{Context, ContextId, Model, ShareGroup, ShareGroupId};
use glreel_stream::{Call, owned::OwnedCall};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bytes_of;
use crate::{Inspector, LiveContexts, snapshot::probe, snapshot::probe::Stipple};

/// What a context had at one moment, beyond what the model tells.
#[derive(Default)]
pub struct SavedSettings {
    pub readings: Readings,
    pub stipple: Option<Stipple>,
    pub unmodelled: Unmodelled,
}

#[derive(Default)]
pub struct ContextSettings {
    pub unmodelled: Unmodelled,
    /// What was saved at each level of the attribute stack, which no query reaches.
    pub pushed: Vec<SavedSettings>,
    pub matrices: Readings,
    /// The calls that opened the debug groups that are open.
    pub groups: Vec<OwnedCall>,
}

#[derive(Default)]
pub struct Settings {
    pub contexts: FxHashMap<ContextId, ContextSettings>,
    listed: Listed,
}

impl SavedSettings {
    /// The calls are shared with the context's own, and so are left out.
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.readings.bytes() + of_vec(&self.unmodelled.0)
    }
}

impl ContextSettings {
    fn bytes(&self) -> usize {
        let calls = self.unmodelled.0.iter().map(|entry| &*entry.call).chain(&self.groups);
        bytes_of(calls) + self.matrices.bytes() + self.pushed.iter().map(SavedSettings::bytes).sum::<usize>()
    }

    /// Reads the groups of an attribute mask from the current context.
    pub fn read(&self, context: &Context, mask: u32, caps: &Caps) -> SavedSettings {
        let has_stipple = mask & GL_POLYGON_STIPPLE_BIT != 0 && Readings::needs_stipple(context);
        SavedSettings {
            readings: Readings::read(context, mask, caps, &mut probe::ask),
            stipple: has_stipple.then(|| probe::stipple(caps)),
            unmodelled: self.unmodelled.with_live_switches(),
        }
    }

    /// What the calls alone tell, for where no driver can be asked.
    pub fn unread(&self) -> SavedSettings {
        SavedSettings { unmodelled: self.unmodelled.clone(), ..SavedSettings::default() }
    }
}

fn is_followed(call: &Call) -> bool {
    matches!(
        call.cmd.canonical(),
        Cmd::glPushAttrib
            | Cmd::glPopAttrib
            | Cmd::glPushMatrix
            | Cmd::glMatrixPushEXT
            | Cmd::glPushDebugGroup
            | Cmd::glPopDebugGroup
            | Cmd::glNewList
            | Cmd::glDeleteLists
    ) || call.cmd.calls_lists()
}

impl Settings {
    pub fn weigh(&mut self, model: &Model, scale: &mut Scale) {
        let lists = &mut self.listed.lists;
        lists.retain(|&(group, _), _| model.share_group(group).is_some_and(ShareGroup::is_alive));
        scale.add(Holding::DisplayLists, of_tree(lists) + bytes_of(lists.values().flatten()));
        scale.add(Holding::Contexts, self.contexts.values().map(ContextSettings::bytes).sum());
    }

    pub fn before(&mut self, call: &Call, inspector: Inspector, budget: &mut Budget) {
        if (is_followed(call) || is_unmodelled(call))
            && !call.had_no_effect()
            && let Some(context) = inspector.model.current_context(call.place.thread)
        {
            self.call(call, context, inspector.live, budget);
        }
    }

    fn call(&mut self, call: &Call, context: &Context, live: &dyn LiveContexts, budget: &mut Budget) {
        if let Some(list) = context.open_list().filter(|_| !call.cmd.is(Traits::NEVER_LISTED)) {
            if !is_followed(call) || call.cmd.calls_lists() {
                self.listed.add(context, list, call);
            }
            if context.only_compiles() {
                return;
            }
        }
        let (notes, depth) = (self.contexts.entry(context.id()).or_default(), context.attribute_depth());
        let mut take = |call: &Call| notes.unmodelled.add(call, context.active_unit(), depth);
        match call.cmd.canonical() {
            Cmd::glCallList | Cmd::glCallLists if !self.listed.has_setters => {}
            Cmd::glCallList | Cmd::glCallLists => self.listed.run(context, call, &mut FxHashSet::default(), &mut take),
            _ if context.is_between_begin_and_end() => {}
            Cmd::glNewList => self.listed.forget(context, call.arg(0), 1),
            Cmd::glDeleteLists => self.listed.forget(context, call.arg(0), call.arg(1)),
            Cmd::glPushAttrib => {
                let saved = live.in_program(context.id(), |caps| notes.read(context, call.arg(0), caps));
                let saved = saved.unwrap_or_else(|| notes.unread());
                budget.charge(saved.bytes());
                notes.pushed.resize_with(depth, SavedSettings::default);
                notes.pushed.push(saved);
            }
            Cmd::glPopAttrib => notes.unmodelled.popped(depth.saturating_sub(1)),
            Cmd::glPushMatrix | Cmd::glMatrixPushEXT => {
                live.in_program(context.id(), |_| notes.matrices.read_matrices(context, Some(call), &mut probe::ask));
            }
            Cmd::glPushDebugGroup => notes.groups.push(OwnedCall::new(call)),
            Cmd::glPopDebugGroup => drop(notes.groups.pop()),
            _ => take(call),
        }
    }
}

/// The calls in display lists that set state which the model does not keep.
#[derive(Default)]
struct Listed {
    lists: BTreeMap<(ShareGroupId, u32), Vec<OwnedCall>>,
    /// Whether any list has such a call. Until then, none has to be followed.
    has_setters: bool,
}

impl Listed {
    fn add(&mut self, context: &Context, list: u32, call: &Call) {
        self.has_setters |= !call.cmd.calls_lists();
        self.lists.entry((context.share_group(), list)).or_default().push(OwnedCall::new(call));
    }

    fn forget(&mut self, context: &Context, first: u32, count: u32) {
        let group = context.share_group();
        let onwards = self.lists.range((group, first)..).map(|(&key, _)| key);
        for key in Vec::from_iter(onwards.take_while(|key| key.0 == group && key.1 - first < count)) {
            self.lists.remove(&key);
        }
    }

    /// Gives the setters that a call of lists runs. A list that is running is not entered again, which would only repeat it.
    fn run(&self, context: &Context, call: &Call, running: &mut FxHashSet<u32>, take: &mut dyn FnMut(&Call)) {
        let names: Vec<u32> = match call.cmd {
            Cmd::glCallList => vec![call.arg(0)],
            Cmd::glCallLists => {
                list_offsets(call.arg(1), call.data(2)).map(|offset| context.list_base().wrapping_add(offset)).collect()
            }
            _ => return take(call),
        };
        if running.len() >= MAX_NESTING as usize {
            return;
        }
        for name in names {
            if let Some(calls) = self.lists.get(&(context.share_group(), name)).filter(|_| running.insert(name)) {
                calls.iter().for_each(|call| self.run(context, &call.as_call(), running, take));
                running.remove(&name);
            }
        }
    }
}

/// The parameters that tell which piece of state a call sets.
const KEYS: &[&str] = &[
    "array", "buf", "cap", "coord", "face", "first", "index", "light", "map", "pname", "portion", "stage", "target",
    "texunit", "variable", "viewport",
];

/// Whether a call sets state that the model does not keep.
#[inline]
fn is_unmodelled(call: &Call) -> bool {
    static FOLLOWED: LazyLock<Box<[bool]>> = LazyLock::new(|| Cmd::all().map(follows).collect());
    // The model follows some commands, but not for every argument.
    call.cmd.is(Traits::SETS_STATE) && (!FOLLOWED[call.cmd.index()] || lacks(call))
}

fn is_switch(cmd: Cmd) -> bool {
    matches!(cmd, Cmd::glEnable | Cmd::glDisable)
}

#[derive(Clone)]
pub struct Entry {
    pub call: Rc<OwnedCall>,
    /// The active texture unit, if the call may depend on it.
    pub unit: u32,
    /// The depth of the attribute stack when the call was made.
    depth: usize,
    /// Whether a pop may have undone it.
    pub is_doubtful: bool,
    /// What the driver has said of a switch.
    pub is_on: Option<bool>,
}

/// The latest call for each piece of state that the model does not keep. The oldest comes first, as two commands may
/// set one value.
#[derive(Clone, Default)]
pub struct Unmodelled(Vec<Entry>);

fn sets_the_same(one: &Call, other: &Call) -> bool {
    let mut keys = (0..).zip(one.cmd.info().params).filter(|(_, param)| KEYS.contains(&param.name));
    (one.cmd.canonical() == other.cmd.canonical() || is_switch(one.cmd) && is_switch(other.cmd))
        && keys.all(|(at, _)| one.arg::<u64>(at) == other.arg::<u64>(at))
}

impl Unmodelled {
    pub fn add(&mut self, call: &Call, active_unit: u32, depth: usize) {
        // Each of the pair fails unless the other came before it.
        if call.cmd == Cmd::glUnlockArraysEXT {
            return self.0.retain(|entry| entry.call.as_call().cmd != Cmd::glLockArraysEXT);
        }
        let unit = if is_switch(call.cmd) || call.cmd.is(Traits::PER_TEXTURE_UNIT) { active_unit } else { 0 };
        self.0.retain(|entry| entry.unit != unit || !sets_the_same(call, &entry.call.as_call()));
        self.0.push(Entry { call: Rc::new(OwnedCall::new(call)), unit, depth, is_doubtful: false, is_on: None });
    }

    /// The attribute stack is down to this depth.
    pub fn popped(&mut self, depth: usize) {
        for entry in self.0.iter_mut().filter(|entry| entry.depth > depth) {
            entry.is_doubtful = !entry.call.as_call().cmd.is(Traits::NEVER_POPPED);
        }
    }

    /// A copy in which the switches are as the current context has them, whatever was popped. One that the driver
    /// does not know came from a display list, and failed there.
    pub fn with_live_switches(&self) -> Self {
        let read = |entry: &Entry| {
            let call = entry.call.as_call();
            let is_on = if is_switch(call.cmd) { Some(probe::is_enabled(call.arg(0), entry.unit)?) } else { None };
            Some(Entry { is_on, ..entry.clone() })
        };
        Self(self.0.iter().filter_map(read).collect())
    }

    /// The entries that an `earlier` state of this does not have.
    pub fn since(&self, earlier: &Self) -> impl Iterator<Item = &Entry> {
        let is_same = |entry: &Entry, old: &Entry| Rc::ptr_eq(&old.call, &entry.call) && old.is_on == entry.is_on;
        self.0.iter().filter(move |entry| !earlier.0.iter().any(|old| is_same(entry, old)))
    }
}
