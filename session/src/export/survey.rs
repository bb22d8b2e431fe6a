//! Reads ahead for what the first statements depend on: labels, which follow the making of their objects, and what
//! display lists hold.

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits};
use glreel_inspect::lookup::names_in;
use glreel_state_model::{Context, Model, OverBudget};
use glreel_stream::event::{Driver, Event};
use glreel_stream::{Call, Process, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Key, created_names, keeps_its_number};
use super::{c_text, programs::is_linker_number, window_buffers::needs_runtime};
use crate::console::Progress;

#[derive(Default)]
pub struct Survey {
    /// The driver of the context that the program made current last. Earlier ones are often only probes.
    pub driver: Driver,
    pub uses_front_buffer: bool,
    /// The words of each first label, by the object and the record that made it, if one did.
    pub labels: FxHashMap<(Key, Option<u64>), String>,
    /// Whether a display list sets a uniform, of whichever program is in use when it runs.
    pub lists_set_uniforms: bool,
    /// Whether any display list is known to have a call that is held back, so that the lists which call it have one too.
    pub splits_lists: bool,
    /// The names that a display list holds, and that pass to a new object afterwards.
    pub reused_after_listing: FxHashSet<Key>,
}

#[derive(Default)]
struct Lifetimes {
    made_at: FxHashMap<Key, u64>,
    listed: FxHashSet<Key>,
    deleted_after_listing: FxHashSet<Key>,
}

/// Whether a call goes into an open display list.
pub fn is_listed(context: &Context, cmd: Cmd) -> bool {
    context.open_list().is_some() && !cmd.is(Traits::NEVER_LISTED)
}

impl Survey {
    pub fn of(process: &Process) -> Result<Self, OverBudget> {
        let (mut survey, mut lifetimes, mut model) = (Self::default(), Lifetimes::default(), Model::new());
        for landmark in process.landmarks() {
            match &landmark.event {
                Event::ContextDescribed { driver, .. } => survey.driver = driver.clone(),
                Event::FrontBufferUsed => survey.uses_front_buffer = true,
                _ => {}
            }
        }
        let progress = Progress::new("reading", process.calls() + process.set_up_calls());
        let (mut records, mut number) = (process.records().skip_bulk_data(), 0);
        // The export itself meets any damage again, and reports it.
        while let Ok(Some(record)) = records.next_record() {
            match (&record, model.current_context(record.place().thread)) {
                (Record::Call(call), Some(context)) if !call.had_no_effect() && !call.cmd.is(Traits::QUERY) => {
                    survey.follow(&mut lifetimes, context, call, number)
                }
                (Record::Event(record), _) if matches!(record.event, Event::Snapshot { .. }) => {
                    lifetimes = Lifetimes::default()
                }
                _ => {}
            }
            model.apply(&record)?;
            number += 1;
            progress.set(number.min(process.calls()));
        }
        survey.splits_lists |= survey.lists_set_uniforms || !survey.reused_after_listing.is_empty();
        Ok(survey)
    }

    fn follow(&mut self, lifetimes: &mut Lifetimes, context: &Context, call: &Call, record: u64) {
        let (params, is_listed) = (call.cmd.info().params, is_listed(context, call.cmd));
        self.lists_set_uniforms |= is_listed && params.iter().any(|param| is_linker_number(param.meaning));
        self.splits_lists |= is_listed && needs_runtime(call, self.uses_front_buffer);
        for (class, name) in created_names(call) {
            let key = Key::new(context, class, name);
            lifetimes.made_at.insert(key, record);
            self.reused_after_listing.extend(lifetimes.deleted_after_listing.get(&key));
        }
        let is_label = |param: &glreel_gl_api::Param| param.name == "label" && matches!(param.pass, Pass::Text(_));
        let label = params.iter().position(is_label).map(|at| call.text(at));
        for (at, class, name) in names_in(*call).filter(|&(_, class, name)| name != 0 && !keeps_its_number(class)) {
            let key = Key::new(context, class, name);
            if call.cmd.is(Traits::DELETES) {
                lifetimes.made_at.remove(&key);
                lifetimes.deleted_after_listing.extend(lifetimes.listed.get(&key));
            } else if key.class != Class::Program {
                self.reused_after_listing.extend(lifetimes.deleted_after_listing.get(&key));
            }
            self.splits_lists |= is_listed && class.belongs_to_context();
            lifetimes.listed.extend(is_listed.then_some(key));
            let words = label.filter(|_| matches!(params[at].meaning, Meaning::NameOf(_) | Meaning::Name(Class::Sync)));
            if let Some(words) = words.map(|label| c_text::words(&String::from_utf8_lossy(label)))
                && !words.is_empty()
            {
                self.labels.entry((key, lifetimes.made_at.get(&key).copied())).or_insert(words);
            }
        }
    }
}
