//! Remembers the calls that change bindings and have worked on this driver.
//!
//! What later calls reach is worked out as if such a call succeeds. So it is deferred only once it is known to.

use glreel_gl_api::{Cmd, Meaning, Pass};
use glreel_state_model::{ContextId, Model, ObjectId};
use glreel_stream::Call;
use rustc_hash::FxHashSet;

/// A program that keeps making objects would fill the memory.
const MAX_PROVEN: usize = 1 << 16;

/// A call, with the objects that its names stood for.
#[derive(PartialEq, Eq, Hash)]
pub struct BindingCall {
    context: ContextId,
    cmd: Cmd,
    slots: [u64; 7],
    objects: [Option<ObjectId>; 2],
}

impl BindingCall {
    /// `None` for a call that has more than can be compared.
    pub fn of(model: &Model, context: ContextId, call: &Call) -> Option<Self> {
        let (mut slots, mut objects, mut named) = ([0; 7], [None; 2], 0);
        for (at, param) in call.cmd.info().params.iter().enumerate() {
            *slots.get_mut(at)? = match param.pass {
                Pass::Value => call.arg(at),
                // GL takes any offset into a vertex buffer.
                Pass::Vertices => 0,
                _ => return None,
            };
            if let Meaning::Name(class) = param.meaning
                && slots[at] != 0
            {
                *objects.get_mut(named)? = Some(model.find(context, class, slots[at])?.id());
                named += 1;
            }
        }
        Some(Self { context, cmd: call.cmd, slots, objects })
    }
}

#[derive(Default)]
pub struct Proven(FxHashSet<BindingCall>);

impl Proven {
    pub fn has(&self, call: &BindingCall) -> bool {
        self.0.contains(call)
    }

    pub fn add(&mut self, call: BindingCall) {
        if self.0.len() >= MAX_PROVEN {
            self.0.clear();
        }
        self.0.insert(call);
    }
}
