//! The state of a context that is no binding, where only the driver or the calls themselves can tell it.

pub mod unmodelled;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::primitives::list_offsets;
use glreel_gl_api::{Cmd, Traits};
use glreel_state_model::restore::Readings;
use glreel_state_model::{Context, ContextId, Model, ShareGroupId};
use glreel_stream::Call;
use glreel_stream::owned::OwnedCall;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::snapshot::probe::settings::{self as probe, Stipple};
use crate::{Inspector, LiveContexts};
use unmodelled::Unmodelled;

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

impl ContextSettings {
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
    ) || calls_lists(call.cmd)
}

impl Settings {
    pub fn before(&mut self, call: &Call, inspector: Inspector) {
        if (is_followed(call) || unmodelled::takes(call))
            && !call.had_no_effect()
            && let Some(context) = inspector.model.current_context(call.place.thread)
        {
            self.call(call, context, inspector.live);
        }
    }

    fn call(&mut self, call: &Call, context: &Context, live: &dyn LiveContexts) {
        if let Some(list) = context.open_list().filter(|_| !call.cmd.is(Traits::NEVER_LISTED)) {
            if !is_followed(call) || calls_lists(call.cmd) {
                self.listed.add(context, list, call);
            }
            if context.only_compiles() {
                return;
            }
        }
        let (notes, depth) = (self.contexts.entry(context.id()).or_default(), context.attribute_depth());
        let mut take = |call: &Call| notes.unmodelled.add(call, context.active_unit(), depth);
        match call.cmd.canonical() {
            Cmd::glCallList | Cmd::glCallLists => self.listed.run(context, call, &mut take),
            _ if context.is_between_begin_and_end() => {}
            Cmd::glNewList => self.listed.forget(context, call.arg(0), 1),
            Cmd::glDeleteLists => self.listed.forget(context, call.arg(0), call.arg(1)),
            Cmd::glPushAttrib => {
                let saved = live.in_program(context.id(), |caps| notes.read(context, call.arg(0), caps));
                notes.pushed.resize_with(depth, SavedSettings::default);
                notes.pushed.push(saved.unwrap_or_else(|| notes.unread()));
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

    /// Drops what went with a context that has been destroyed.
    pub fn drop_dead(&mut self, model: &Model) {
        self.contexts.retain(|&id, _| model.context(id).is_some_and(Context::is_alive));
    }
}

/// The calls in display lists that set state which the model does not keep.
#[derive(Default)]
struct Listed {
    lists: FxHashMap<(ShareGroupId, u32), Vec<OwnedCall>>,
    /// Whether any list has such a call. Until then, none has to be followed.
    has_setters: bool,
}

fn calls_lists(cmd: Cmd) -> bool {
    matches!(cmd, Cmd::glCallList | Cmd::glCallLists)
}

impl Listed {
    fn add(&mut self, context: &Context, list: u32, call: &Call) {
        self.has_setters |= !calls_lists(call.cmd);
        self.lists.entry((context.share_group(), list)).or_default().push(OwnedCall::new(call));
    }

    fn forget(&mut self, context: &Context, first: u32, count: u32) {
        let group = context.share_group();
        match count {
            1 => drop(self.lists.remove(&(group, first))),
            _ => self.lists.retain(|key, _| key.0 != group || key.1.wrapping_sub(first) >= count),
        }
    }

    /// Gives the setters that a call of lists runs.
    fn run(&self, context: &Context, call: &Call, take: &mut dyn FnMut(&Call)) {
        if self.has_setters {
            self.run_within(context, call, &mut FxHashSet::default(), take);
        }
    }

    /// A list that is running is not entered again, which would only repeat it.
    fn run_within(&self, context: &Context, call: &Call, running: &mut FxHashSet<u32>, take: &mut dyn FnMut(&Call)) {
        let names: Vec<u32> = match call.cmd {
            Cmd::glCallList => vec![call.arg(0)],
            Cmd::glCallLists => {
                list_offsets(call.arg(1), call.data(2)).map(|offset| context.list_base().wrapping_add(offset)).collect()
            }
            _ => return take(call),
        };
        for name in names {
            if let Some(calls) = self.lists.get(&(context.share_group(), name)).filter(|_| running.insert(name)) {
                calls.iter().for_each(|call| self.run_within(context, &call.as_call(), running, take));
                running.remove(&name);
            }
        }
    }
}
