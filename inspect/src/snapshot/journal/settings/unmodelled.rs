//! The latest call for each piece of context state that the model does not keep.

use std::rc::Rc;
use std::sync::LazyLock;

use glreel_gl_api::{Cmd, Traits};
use glreel_state_model::restore::{follows, lacks};
use glreel_stream::Call;
use glreel_stream::owned::OwnedCall;

use crate::snapshot::probe;

/// The parameters that tell which piece of state a call sets.
const KEYS: &[&str] = &[
    "array", "buf", "cap", "coord", "face", "first", "index", "light", "map", "pname", "portion", "stage", "target",
    "texunit", "variable", "viewport",
];
/// Whether a call sets state that the model does not keep.
#[inline]
pub fn takes(call: &Call) -> bool {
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

/// The calls, oldest first, as two commands may set one value.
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
            let is_on =
                if is_switch(call.cmd) { Some(probe::settings::is_enabled(call.arg(0), entry.unit)?) } else { None };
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
