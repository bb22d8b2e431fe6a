//! Follows the debug groups and markers by which a program names the parts of its frames.

use glreel_gl_api::{Cmd, enums::GL_DEBUG_TYPE_MARKER};
use glreel_stream::{Call, Record, event::Event};
use rustc_hash::FxHashMap;

use crate::{Context, ContextId, Model, budget::block};

/// Far above any driver's limit. It bounds what a program that never pops can cost.
const MAX_DEPTH: usize = 1024;
/// How much of a name is kept, in bytes. It is the most that Mesa takes.
const MAX_NAME: usize = 4096;
/// What the open groups of all contexts may take. A group past this is only counted, like one past [`MAX_DEPTH`].
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Default)]
struct Stack {
    open: Vec<String>,
    /// How many groups are open beyond the limits.
    excess: u64,
    marker: Option<String>,
}

/// The open groups of each context. Calls that a display list makes are not followed.
#[derive(Clone, Default)]
pub struct DebugGroups {
    stacks: FxHashMap<ContextId, Stack>,
    /// What the open groups take.
    bytes: usize,
    /// The number of stacks at which those of dead contexts are next dropped.
    sweep_at: usize,
}

enum Action<'a> {
    Push(&'a [u8]),
    Pop,
    Mark(&'a [u8]),
}

fn action<'a>(call: &Call<'a>) -> Option<Action<'a>> {
    Some(match call.cmd.canonical() {
        Cmd::glPushDebugGroup => Action::Push(call.text(3)),
        Cmd::glPushGroupMarkerEXT => Action::Push(call.text(1)),
        Cmd::glPopDebugGroup | Cmd::glPopGroupMarkerEXT => Action::Pop,
        Cmd::glInsertEventMarkerEXT | Cmd::glStringMarkerGREMEDY => Action::Mark(call.text(1)),
        Cmd::glDebugMessageInsert if call.arg::<u32>(1) == GL_DEBUG_TYPE_MARKER => Action::Mark(call.text(5)),
        _ => return None,
    })
}

fn bytes_of(name: &str) -> usize {
    size_of::<String>() + block::<u8>(name.len())
}

impl Stack {
    fn take(&mut self, action: Action, bytes: &mut usize) {
        let text = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_NAME)]).into_owned();
        self.marker = None;
        match action {
            Action::Push(name) if self.open.len() < MAX_DEPTH && self.excess == 0 && *bytes < MAX_BYTES => {
                let name = text(name);
                *bytes += bytes_of(&name);
                self.open.push(name);
            }
            Action::Push(_) => self.excess += 1,
            Action::Pop if self.excess > 0 => self.excess -= 1,
            Action::Pop => *bytes -= self.open.pop().as_deref().map_or(0, bytes_of),
            Action::Mark(name) => self.marker = Some(text(name)),
        }
    }
}

impl DebugGroups {
    /// Takes each record that the model takes, just before or just after it.
    pub fn apply(&mut self, record: &Record, model: &Model) {
        match record {
            Record::Call(call) if !call.had_no_effect() => {
                if let Some(action) = action(call)
                    && let Some(context) = model.current_context(call.place.thread)
                {
                    self.stacks.entry(context.id()).or_default().take(action, &mut self.bytes);
                    if self.stacks.len() > self.sweep_at {
                        self.drop_dead(model);
                    }
                }
            }
            // A cut's set-up opens its groups afresh.
            Record::Event(record) if matches!(record.event, Event::Snapshot { .. }) => *self = Self::default(),
            _ => {}
        }
    }

    fn drop_dead(&mut self, model: &Model) {
        for (_, stack) in self.stacks.extract_if(|&id, _| !model.context(id).is_some_and(Context::is_alive)) {
            self.bytes -= stack.open.iter().map(|name| bytes_of(name)).sum::<usize>();
        }
        self.sweep_at = 2 * self.stacks.len();
    }

    /// The names of the open groups of a context, outermost first.
    pub fn open(&self, context: ContextId) -> &[String] {
        self.stacks.get(&context).map_or(&[], |stack| &stack.open)
    }

    /// The latest marker since a group was opened or closed.
    pub fn marker(&self, context: ContextId) -> Option<&str> {
        self.stacks.get(&context)?.marker.as_deref()
    }
}
