//! The calls in display lists that set state which the model does not keep.

use glreel_gl_api::Cmd;
use glreel_gl_api::primitives::list_offsets;
use glreel_state_model::{Context, ShareGroupId};
use glreel_stream::Call;
use glreel_stream::owned::OwnedCall;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Listed {
    lists: FxHashMap<(ShareGroupId, u32), Vec<OwnedCall>>,
    /// Whether any list has such a call. Until then, none has to be followed.
    has_setters: bool,
}

pub fn calls_lists(cmd: Cmd) -> bool {
    matches!(cmd, Cmd::glCallList | Cmd::glCallLists)
}

impl Listed {
    pub fn add(&mut self, context: &Context, list: u32, call: &Call) {
        self.has_setters |= !calls_lists(call.cmd);
        self.lists.entry((context.share_group(), list)).or_default().push(OwnedCall::new(call));
    }

    pub fn forget(&mut self, context: &Context, first: u32, count: u32) {
        let group = context.share_group();
        match count {
            1 => drop(self.lists.remove(&(group, first))),
            _ => self.lists.retain(|key, _| key.0 != group || key.1.wrapping_sub(first) >= count),
        }
    }

    /// Gives the setters that a call of lists runs.
    pub fn run(&self, context: &Context, call: &Call, take: &mut dyn FnMut(&Call)) {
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
