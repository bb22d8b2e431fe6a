//! What a replay that goes on from a snapshot needs beyond the set-up, to be like one that has run from the start.

use std::collections::BTreeSet;
use std::rc::Rc;

use glreel_state_model::ObjectId;
use glreel_stream::event::Profile;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Note, Replayer};

/// All that a replay has found so far.
#[derive(Serialize, Deserialize)]
pub struct Findings {
    /// Each comes with whether it is inherited.
    diagnostics: Vec<(Diagnostic, bool)>,
    notes: Vec<Note>,
    digests_compared: u64,
    is_same_driver: Option<bool>,
    missing_extensions: BTreeSet<String>,
    emulates_gles: bool,
}

impl Replayer {
    /// What [`Self::restore_findings`] takes.
    pub fn findings(&self) -> Findings {
        let (digests, system) = (&self.executor.digests, &self.executor.system);
        Findings {
            diagnostics: self.diagnostics().iter().map(|found| (found.clone(), found.is_inherited)).collect(),
            notes: self.notes().to_vec(),
            digests_compared: digests.compared,
            is_same_driver: digests.is_same_driver,
            missing_extensions: system.missing_extensions.clone(),
            emulates_gles: system.emulates_gles,
        }
    }

    /// Replaces the findings with those that another replay had at the same call.
    pub fn restore_findings(&mut self, findings: Findings) {
        let (executor, all) = (&mut self.executor, findings.diagnostics.into_iter());
        executor
            .diagnostics
            .replace_all(all.map(|(found, is_inherited)| Diagnostic { is_inherited, ..found }).collect());
        executor.notes.all = findings.notes;
        (executor.digests.compared, executor.digests.is_same_driver) =
            (findings.digests_compared, findings.is_same_driver);
        (executor.system.missing_extensions, executor.system.emulates_gles) =
            (findings.missing_extensions, findings.emulates_gles);
    }

    /// Whether desktop GL was chosen to stand in for a GLES 1 context.
    pub fn replaces_gles1(&self) -> bool {
        let requests = &self.executor.system.requests;
        requests.desktop_for_gles1 && requests.all().any(|it| it.profile == Profile::Es && it.major < 2)
    }

    /// An address in each part of client memory that is mirrored. An empty write there has another replay mirror it too.
    pub fn client_windows(&self) -> Vec<u64> {
        self.executor.client_memory.windows().collect()
    }

    /// Lets [`Self::apply_holding`] go on with another model. It fails if `translate` lacks an object that is held.
    pub fn change_model(&mut self, translate: impl Fn(ObjectId) -> Option<ObjectId>) -> bool {
        let mut groups = Vec::from_iter(self.executor.system.all_contexts().map(|context| &context.group));
        groups.sort_by_key(|group| Rc::as_ptr(group));
        groups.dedup_by_key(|group| Rc::as_ptr(group));
        groups.into_iter().all(|group| {
            let held = &mut group.borrow_mut().held;
            let moved = held.iter().map(|(&id, &holder)| Some((translate(id)?, holder))).collect::<Option<_>>();
            moved.map(|moved| *held = moved).is_some()
        })
    }
}
