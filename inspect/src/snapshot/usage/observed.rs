//! Which results of earlier work the frames of a cut can see. The others need not be produced again.

use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Model, ObjectId};
use glreel_stream::event::{DigestKind, Event};
use glreel_stream::{Call, Record};
use rustc_hash::FxHashSet;

use crate::lookup::{bound_feedback, count_used_by, find};

#[derive(Default)]
pub struct Observed {
    /// The queries whose results GL itself uses, and the transform feedbacks that are drawn.
    pub counts: FxHashSet<ObjectId>,
    /// The hashes of program binaries.
    pub binaries: FxHashSet<u64>,
    /// The objects that the frames have set counting afresh.
    restarted: FxHashSet<ObjectId>,
}

impl Observed {
    /// Takes a record that the model is about to take.
    pub fn follow(&mut self, record: &Record, model: &Model) {
        match (record, model.current_context(record.place().thread)) {
            (Record::Call(call), Some(context)) if !call.had_no_effect() => self.call(call, context, model),
            (Record::Event(record), _) => {
                if let Event::Digest { of: DigestKind::ProgramBinary, hash } = record.event {
                    self.binaries.insert(hash);
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, context: &Context, model: &Model) {
        let query = |at| find(model, context, Class::Query, call.arg(at));
        let restarted = match call.cmd.canonical() {
            Cmd::glQueryCounter => query(0),
            Cmd::glBeginQuery => query(1),
            Cmd::glBeginQueryIndexed => query(2),
            Cmd::glBeginTransformFeedback => bound_feedback(model, context),
            _ => None,
        };
        self.restarted.extend(restarted.filter(|_| context.open_list().is_none()));
        let used = count_used_by(call).and_then(|(class, name)| find(model, context, class, name));
        self.counts.extend(used.filter(|id| !self.restarted.contains(id)));
    }
}
