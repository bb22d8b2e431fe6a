//! The latest call for each piece of context state that the model does not keep.

use std::rc::Rc;
use std::sync::LazyLock;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, Meaning, Param, Pass, Scalar, Traits};
use glreel_state_model::restore::{follows, lacks};
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, Pointer, emit};

use crate::execute::handles;
use crate::inspection::cut::snapshot::Snapshot;

/// A command with one of these in its name acts, or changes an object, and so sets no state of the context.
const NOT_SETTERS: &[&str] = &[
    "Barrier",
    "Begin",
    "Buffer",
    "ClearTex",
    "Debug",
    "End",
    "Evaluate",
    "Finish",
    "Flush",
    "FragmentOp",
    "FragmentShader",
    "Framebuffer",
    "Invalidate",
    "Label",
    "Marker",
    "Name",
    "PassT",
    "Program",
    "Query",
    "Rect",
    "Reset",
    "Resolve",
    "SampleMap",
    "Shader",
    "Storage",
    "Terminator",
    "Commitment",
    "Uniform",
    "Wait",
];
/// They have such a word, and are setters all the same.
const SETTERS: [Cmd; 4] =
    [Cmd::glSelectBuffer, Cmd::glFeedbackBuffer, Cmd::glFeedbackBufferxOES, Cmd::glWindowRectanglesEXT];
/// The parameters that tell which piece of state a call sets.
const KEYS: &[&str] = &[
    "array", "buf", "cap", "coord", "face", "first", "index", "light", "map", "pname", "portion", "stage", "target",
    "texunit", "variable", "viewport",
];
/// A command with one of these in its name sets what no attribute group has.
const NEVER_POPPED: &[&str] = &["glMap", "Buffer", "glLockArrays", "Table", "Filter", "PixelStore"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    None,
    Setter,
    /// The model follows it, but not for every argument.
    Partly,
}

fn role_of(cmd: Cmd) -> Role {
    let (info, name) = (cmd.info(), cmd.canonical().name());
    let is_own = |param: &Param| {
        matches!(param.pass, Pass::Value | Pass::In(_) | Pass::Unpack(_) | Pass::Retained(_))
            && matches!(param.meaning, Meaning::Number | Meaning::Boolean | Meaning::Enum(_) | Meaning::Bits(_))
    };
    let only_sets = (info.traits - Traits::LEGACY - Traits::NEVER_LISTED - Traits::READS_BUFFERS).is_empty()
        && info.result.scalar == Scalar::Void
        && info.params.iter().all(is_own)
        && !handles::sets_residency(cmd)
        && (SETTERS.contains(&cmd) || !NOT_SETTERS.iter().any(|word| name.contains(word)));
    match (only_sets, follows(cmd)) {
        (false, _) => Role::None,
        (true, false) => Role::Setter,
        (true, true) => Role::Partly,
    }
}

/// Whether a call belongs in a journal.
#[inline]
pub fn takes(call: &Call) -> bool {
    static ROLES: LazyLock<Box<[Role]>> = LazyLock::new(|| Cmd::all().map(role_of).collect());
    match ROLES[call.cmd.index()] {
        Role::None => false,
        Role::Setter => true,
        Role::Partly => lacks(call),
    }
}

fn is_switch(cmd: Cmd) -> bool {
    matches!(cmd, Cmd::glEnable | Cmd::glDisable)
}

#[derive(Clone)]
struct Entry {
    call: Rc<OwnedCall>,
    /// The active texture unit, if the call may depend on it.
    unit: u32,
    /// Of the attribute stack, when the call was made.
    depth: usize,
    /// Whether a pop may have undone it.
    is_doubtful: bool,
    /// What the driver has said of a switch.
    is_on: Option<bool>,
}

/// Oldest first, as two commands may set one value.
#[derive(Clone, Default)]
pub struct Journal(Vec<Entry>);

fn sets_the_same(one: &Call, other: &Call) -> bool {
    let mut keys = (0..).zip(one.cmd.info().params).filter(|(_, param)| KEYS.contains(&param.name));
    (one.cmd.canonical() == other.cmd.canonical() || is_switch(one.cmd) && is_switch(other.cmd))
        && keys.all(|(at, _)| one.arg::<u64>(at) == other.arg::<u64>(at))
}

impl Journal {
    pub fn add(&mut self, call: &Call, active_unit: u32, depth: usize) {
        // Each of the pair fails unless the other came before it.
        if call.cmd == Cmd::glUnlockArraysEXT {
            return self.0.retain(|entry| entry.call.as_call().cmd != Cmd::glLockArraysEXT);
        }
        let unit = if is_switch(call.cmd) || call.cmd.name().starts_with("glTex") { active_unit } else { 0 };
        self.0.retain(|entry| entry.unit != unit || !sets_the_same(call, &entry.call.as_call()));
        self.0.push(Entry { call: Rc::new(OwnedCall::new(call)), unit, depth, is_doubtful: false, is_on: None });
    }

    /// The attribute stack is down to this depth.
    pub fn popped(&mut self, depth: usize) {
        for entry in self.0.iter_mut().filter(|entry| entry.depth > depth) {
            let name = entry.call.as_call().cmd.name();
            entry.is_doubtful = !NEVER_POPPED.iter().any(|word| name.contains(word));
        }
    }

    /// A copy in which the switches are as the current context has them, whatever was popped. One that the driver
    /// does not know came from a display list, and failed there.
    pub fn with_live_switches(&self) -> Self {
        let read = |entry: &Entry| {
            let call = entry.call.as_call();
            let is_on =
                if is_switch(call.cmd) { Some(super::live::is_enabled(call.arg(0), entry.unit)?) } else { None };
            Some(Entry { is_on, ..entry.clone() })
        };
        Self(self.0.iter().filter_map(read).collect())
    }

    /// Writes what an `earlier` state of it, which has been written, does not have.
    pub fn write(&self, earlier: &Self, snapshot: &mut Snapshot) {
        let is_written =
            |entry: &Entry| earlier.0.iter().any(|old| Rc::ptr_eq(&old.call, &entry.call) && old.is_on == entry.is_on);
        for entry in self.0.iter().filter(|entry| !is_written(entry)) {
            let call = entry.call.as_call();
            let what = || format!("the state that {} set", call.cmd.name());
            let mut params = call.cmd.info().params.iter().enumerate();
            let reads_buffer = params.any(|(at, param)| {
                matches!(param.pass, Pass::Unpack(_)) && !matches!(call.pointer(at), Pointer::Data(_))
            });
            if reads_buffer || call.cmd.name().starts_with("glCopy") {
                snapshot.fall_short(what(), "it came from a buffer whose contents at that time are gone");
                continue;
            } else if call.cmd == Cmd::glMatrixMode {
                let what = format!("the {} matrix stack", label(call.arg(0)));
                snapshot.fall_short(what, "glreel does not follow that stack");
                continue;
            } else if entry.is_doubtful && entry.is_on.is_none() {
                snapshot.fall_short(what(), "glreel does not know whether glPopAttrib undid it");
            }
            (entry.unit != 0).then(|| emit!(snapshot.out, glActiveTexture(GL_TEXTURE0 + entry.unit)));
            match entry.is_on {
                Some(true) => emit!(snapshot.out, glEnable(call.arg::<u32>(0))),
                Some(false) => emit!(snapshot.out, glDisable(call.arg::<u32>(0))),
                None => snapshot.out.copy_call(&call, &[]),
            }
            (entry.unit != 0).then(|| emit!(snapshot.out, glActiveTexture(GL_TEXTURE0)));
        }
    }
}
