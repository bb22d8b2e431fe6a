//! Bindless handles, and what a context keeps of them: which are resident, and its 64-bit current attributes.
//! Programs and buffers have their captured values, which a replay translates as it does any others.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use glreel_gl_api::{Cmd, Meaning, Traits};
use glreel_state_model::{Context, ContextId, Model, ObjectId, ShareGroupId};
use glreel_stream::event::Event;
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, Record};

use super::Restorer;
use crate::Replayer;
use crate::execute::handles;
use crate::inspection::cut::snapshot::Snapshot;

struct Handle {
    made_by: OwnedCall,
    /// The texture, and the sampler if it has one. They are the first arguments.
    objects: Vec<ObjectId>,
    /// The call that made it resident in each context.
    residency: BTreeMap<ContextId, OwnedCall>,
}

#[derive(Default)]
struct Journal {
    handles: BTreeMap<(ShareGroupId, u64), Handle>,
    /// The number of handles at which those of dead objects are next dropped.
    sweep_at: usize,
    /// By index. The model has no values of 64-bit integers.
    attributes: BTreeMap<(ContextId, u32), OwnedCall>,
}

#[derive(Default)]
pub struct Handles(Rc<RefCell<Journal>>);

pub struct InContexts(Rc<RefCell<Journal>>);

impl Handles {
    pub fn in_contexts(&self) -> InContexts {
        InContexts(self.0.clone())
    }
}

fn sets_attribute(cmd: Cmd) -> bool {
    cmd.is(Traits::IN_BEGIN) && cmd.position("index") == Some(0) && cmd.info().params.len() > 1
}

fn as_set_up(call: &OwnedCall) -> Call<'_> {
    let mut call = call.as_call();
    call.injected = true;
    call
}

impl Handle {
    /// It lasts as long as its objects do.
    fn is_alive(&self, model: &Model) -> bool {
        self.objects.iter().all(|&id| model.object(id).is_some())
    }
}

impl Journal {
    fn add(&mut self, call: &Call, context: &Context, model: &Model) -> Option<()> {
        let names = call.cmd.info().params.iter().zip(call.args().slots).filter_map(|(param, &name)| {
            let Meaning::Name(class) = param.meaning else { return None };
            Some(model.find(context.id(), class, name).map(|object| object.id()))
        });
        let (objects, key) = (names.collect::<Option<Vec<_>>>()?, (context.share_group(), call.result));
        if self.handles.get(&key).is_none_or(|known| known.objects != objects) {
            self.handles.insert(key, Handle { made_by: OwnedCall::new(call), objects, residency: BTreeMap::new() });
        }
        if self.handles.len() > self.sweep_at {
            self.handles.retain(|_, handle| handle.is_alive(model));
            self.sweep_at = 2 * self.handles.len();
        }
        Some(())
    }

    fn follow(&mut self, call: &Call, model: &Model, only_compiles: bool) -> Option<()> {
        let context = || model.current_context(call.place.thread);
        if handles::makes(call.cmd) && call.result != 0 {
            self.add(call, context()?, model)?;
        } else if handles::sets_residency(call.cmd) {
            let residency = &mut self.handles.get_mut(&(context()?.share_group(), call.arg(0)))?.residency;
            residency.remove(&context()?.id());
            residency.extend(handles::makes_resident(call.cmd).then_some((context()?.id(), OwnedCall::new(call))));
        } else if sets_attribute(call.cmd) && !only_compiles {
            let (key, is_wide) = ((context()?.id(), call.arg(0)), call.cmd.info().params.last()?.scalar.size() == 8);
            self.attributes.remove(&key);
            self.attributes
                .extend((is_wide && handles::sets_wide_values(call.cmd)).then(|| (key, OwnedCall::new(call))));
        }
        Some(())
    }

    fn of_group(&self, group: ShareGroupId, model: &Model) -> Vec<&Handle> {
        let handles = self.handles.range((group, 0)..=(group, u64::MAX)).map(|(_, handle)| handle);
        handles.filter(|handle| handle.is_alive(model)).collect()
    }
}

impl Restorer for Handles {
    fn after(&mut self, record: &Record, replayer: &mut Replayer, model: &Model) {
        match record {
            Record::Call(call) if replayer.commands_used.makes_handles && !call.had_no_effect() => {
                let current = replayer.windows.current.as_ref();
                let only_compiles = current.is_some_and(|context| context.state.primitives.only_compiles());
                self.0.borrow_mut().follow(call, model, only_compiles);
            }
            Record::Event(record) if matches!(record.event, Event::Snapshot { .. }) => drop(self.0.take()),
            _ => {}
        }
    }

    /// No call shows which handles a shader reads, so all are kept.
    fn needs_of_context(&self, context: &Context, model: &Model) -> Vec<ObjectId> {
        let journal = self.0.borrow();
        journal.of_group(context.share_group(), model).iter().flat_map(|handle| &handle.objects).copied().collect()
    }

    /// A handle freezes the state of its texture and sampler, so it comes after all of that.
    fn create(&self, snapshot: &mut Snapshot) {
        let (journal, usage) = (self.0.borrow(), snapshot.usage);
        for &group in &usage.groups {
            let is_kept = |handle: &&Handle| handle.objects.iter().all(|id| usage.objects.contains(id));
            for handle in journal.of_group(group, snapshot.model).into_iter().filter(is_kept) {
                snapshot.enter_group(group);
                let names: Vec<_> = handle.objects.iter().map(|&id| snapshot.name(id).into()).enumerate().collect();
                snapshot.out.copy_call(&as_set_up(&handle.made_by), &names);
            }
        }
    }
}

impl Restorer for InContexts {
    fn set(&self, context: &Context, snapshot: &mut Snapshot) {
        let (journal, id) = (self.0.borrow(), context.id());
        let handles = journal.of_group(context.share_group(), snapshot.model);
        let attributes = journal.attributes.range((id, 0)..=(id, u32::MAX)).map(|(_, call)| call);
        for call in handles.into_iter().filter_map(|handle| handle.residency.get(&id)).chain(attributes) {
            snapshot.out.copy_call(&as_set_up(call), &[]);
        }
    }
}
