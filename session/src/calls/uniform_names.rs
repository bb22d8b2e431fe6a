//! Tells a listing what a `glUniform` at location -1 was meant for.

use glreel_state_model::Model;
use glreel_stream::{Call, Process, Record, Records};

use crate::missing_uniforms::{self, MissingUniforms};

/// It reads the capture for itself, and only as far as it is asked, since a listing may skip the lookups.
pub struct UniformNames<'a> {
    process: &'a Process,
    records: Option<Records>,
    model: Model,
    missing: MissingUniforms,
}

impl<'a> UniformNames<'a> {
    pub fn new(process: &'a Process) -> Self {
        Self { process, records: None, model: Model::new(), missing: MissingUniforms::default() }
    }

    /// The names that a call may have been meant for. Calls must be asked about in their order.
    pub fn of(&mut self, asked: &Call) -> Vec<String> {
        if asked.place.set_up || !missing_uniforms::is_ignored(asked) {
            return Vec::new();
        }
        let records = self.records.get_or_insert_with(|| self.process.records().skip_bulk_data());
        // The listing itself tells of a file that cannot be read.
        while let Ok(Some(record)) = records.next_record() {
            if let Record::Call(call) = &record {
                self.missing.follow(&self.model, call);
            }
            // The names are only a hint, so the listing goes on without them.
            if self.model.apply(&record).is_err() {
                return Vec::new();
            }
            if matches!(&record, Record::Call(call) if !call.place.set_up && call.place.call >= asked.place.call) {
                break;
            }
        }
        let lookups = self.missing.meant_by(&self.model, asked).map_or(&[][..], |(_, lookups)| lookups);
        lookups.iter().map(|lookup| lookup.name.clone()).collect()
    }
}
