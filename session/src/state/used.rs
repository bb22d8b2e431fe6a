//! Narrows the state to what one draw uses.

use anyhow::{Context, Result};
use glreel_state_model::{ContextId, Model, ObjectId, fact::Subject};
use glreel_stream::{Place, Process, Record};

use crate::description::snapshot::Snapshot;
use crate::reach::{Draw, drop_unsampled};

pub struct Used {
    context: ContextId,
    objects: Vec<ObjectId>,
}

impl Used {
    /// `model` stands just before or after the call at `place`.
    pub fn at(process: &Process, place: Place, model: &Model) -> Result<Self> {
        let (mut records, context) =
            (process.records().skip_bulk_data().starting_near(place.frame), model.current_context(place.thread));
        let draw = loop {
            match records.next_record()? {
                Some(record) if record.place().call < place.call || record.place().set_up => {}
                Some(record) if record.function().is_none() => {}
                Some(Record::Call(mut call)) => {
                    // A draw that failed is the one that most needs a look.
                    call.error = 0;
                    break context.and_then(|context| Some((Draw::of(&call, context)?, context)));
                }
                _ => break None,
            }
        };
        let (draw, context) = draw.with_context(|| {
            format!("--used needs a draw, and call {} is none; give one with --call N or --break 'glDraw*'", place.call)
        })?;
        let mut reached = draw.reach(model, context);
        let facts = model.facts_where(|subject| reached.iter().any(|it| subject == Subject::Object(it.object.id())));
        drop_unsampled(&mut reached, &facts);
        Ok(Self { context: context.id(), objects: reached.iter().map(|reached| reached.object.id()).collect() })
    }

    pub fn narrow(&self, snapshot: &mut Snapshot) {
        snapshot.narrow(self.context, &self.objects);
    }

    pub fn includes(&self, subject: Subject) -> bool {
        match subject {
            Subject::Context(context) => context == self.context,
            Subject::Object(object) => self.objects.contains(&object),
        }
    }
}
