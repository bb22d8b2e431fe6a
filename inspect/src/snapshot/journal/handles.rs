//! Bindless handles, and what a context keeps of them: which are resident, and its 64-bit current attributes.
//! Programs and buffers have their captured values, which a replay translates as it does any others.

use std::collections::BTreeMap;

use glreel_gl_api::{Cmd, Meaning, Scalar, Traits};
use glreel_state_model::{Context, ContextId, Model, ObjectId, ShareGroupId, budget::of_tree};
use glreel_stream::{Call, owned::OwnedCall};

pub struct Handle {
    pub made_by: OwnedCall,
    /// The texture, and the sampler if there is one. They are the first arguments of the call.
    pub objects: Vec<ObjectId>,
    /// The call that made the handle resident in each context.
    residency: BTreeMap<ContextId, OwnedCall>,
}

#[derive(Default)]
pub struct Handles {
    handles: BTreeMap<(ShareGroupId, u64), Handle>,
    /// The number of handles at which those of dead objects are next dropped.
    sweep_at: usize,
    /// The call that set each attribute to 64-bit integers, which the model does not keep.
    attributes: BTreeMap<(ContextId, u32), OwnedCall>,
}

impl Handle {
    /// A handle lasts as long as its objects do.
    fn is_alive(&self, model: &Model) -> bool {
        self.objects.iter().all(|&id| model.object(id).is_some())
    }
}

impl Handles {
    pub fn bytes(&self) -> usize {
        let calls = self.handles.values().flat_map(|handle| handle.residency.values().chain([&handle.made_by]));
        of_tree(&self.handles) + super::bytes_of(calls.chain(self.attributes.values()))
    }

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

    fn set_attribute(&mut self, call: &Call, model: &Model) -> Option<()> {
        let params = call.cmd.info().params;
        let is_wide = matches!(params.last()?.scalar, Scalar::U64 | Scalar::I64);
        if (is_wide || !self.attributes.is_empty()) && params.len() > 1 && params[0].name == "index" {
            let context = model.current_context(call.place.thread).filter(|context| !context.only_compiles())?;
            let key = (context.id(), call.arg(0));
            self.attributes.remove(&key);
            self.attributes.extend(is_wide.then(|| (key, OwnedCall::new(call))));
        }
        Some(())
    }

    pub fn after(&mut self, call: &Call, model: &Model) -> Option<()> {
        let context = || model.current_context(call.place.thread);
        if call.cmd.is(Traits::MAKES_HANDLE) && call.result != 0 {
            self.add(call, context()?, model)?;
        } else if call.cmd.is(Traits::SETS_RESIDENCY) {
            let context = context()?;
            let residency = &mut self.handles.get_mut(&(context.share_group(), call.arg(0)))?.residency;
            residency.remove(&context.id());
            if matches!(call.cmd.canonical(), Cmd::glMakeTextureHandleResidentARB | Cmd::glMakeImageHandleResidentARB) {
                residency.insert(context.id(), OwnedCall::new(call));
            }
        } else if call.cmd.is(Traits::IN_BEGIN) {
            self.set_attribute(call, model)?;
        }
        Some(())
    }

    pub fn of_group(&self, group: ShareGroupId, model: &Model) -> impl Iterator<Item = &Handle> {
        let handles = self.handles.range((group, 0)..=(group, u64::MAX)).map(|(_, handle)| handle);
        handles.filter(|handle| handle.is_alive(model))
    }

    /// The calls that give a context its resident handles and its 64-bit attributes.
    pub fn calls_of(&self, context: &Context, model: &Model) -> impl Iterator<Item = &OwnedCall> {
        let id = context.id();
        let resident = self.of_group(context.share_group(), model).filter_map(move |handle| handle.residency.get(&id));
        resident.chain(self.attributes.range((id, 0)..=(id, u32::MAX)).map(|(_, call)| call))
    }
}
