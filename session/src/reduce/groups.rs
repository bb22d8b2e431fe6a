//! The sets of records that are worth dropping together.

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits};
use glreel_inspect::lookup::find_either;
use glreel_state_model::{Model, ObjectId, OverBudget};
use glreel_stream::event::{ContextId, Event};
use glreel_stream::{Call, MemoryKind, Record, owned::OwnedRecord};
use rustc_hash::FxHashMap;

use crate::{names, shaders::Source};

/// Each group has the positions of its records.
#[derive(Default)]
pub struct Groups {
    /// Each call with the events that describe it, and each other record that can go.
    pub calls: Vec<Vec<usize>>,
    /// The same, but with each primitive and each display list in one piece.
    pub spans: Vec<Vec<usize>>,
    /// One group of all that only asks or annotates.
    pub queries: Vec<Vec<usize>>,
    /// In order, so that a run of them is a pass.
    pub draws: Vec<Vec<usize>>,
    /// All that is about one object, or done in one context.
    pub objects: Vec<Vec<usize>>,
    pub sources: Vec<(usize, Vec<u8>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Object(ObjectId),
    Context(ContextId),
}

/// The objects that a call is about. One that makes or deletes several is about none alone.
fn objects_of(model: &Model, call: &Call) -> Vec<ObjectId> {
    let Some(context) = model.current_context(call.place.thread) else { return Vec::new() };
    let info = call.cmd.info();
    let mut named = Vec::from_iter(names::of(call).map(|named| (named.class, named.name)));
    for (at, param) in info.params.iter().enumerate() {
        if let (Meaning::Name(class), Pass::Out(_)) = (param.meaning, param.pass) {
            named.extend(call.elements(at).map(|name| (class, name)));
        }
    }
    if let Meaning::Name(class) = info.result.meaning {
        named.push((class, call.result));
    }
    if named.len() > 1 && call.cmd.is(Traits::CREATES | Traits::DELETES) {
        return Vec::new();
    }
    let found = named.into_iter().filter_map(|(class, name)| find_either(model, context.id(), class, name));
    // What is linked into a program goes with it.
    let shaders = names::subject(model, call, Class::Program).filter(|_| call.cmd.canonical() == Cmd::glLinkProgram);
    let shaders = shaders.into_iter().flat_map(|program| program.bindings()).map(|(_, shader)| shader.object);
    found.map(|object| object.id()).chain(names::bound_subject(model, context, call)).chain(shaders).collect()
}

impl Groups {
    pub fn of(records: &[OwnedRecord], is_dropped: &[bool]) -> Result<Self, OverBudget> {
        let (mut groups, mut model, mut owned) =
            (Self::default(), Model::new(), FxHashMap::<Owner, Vec<usize>>::default());
        let (mut queries, mut described, mut open) = (Vec::new(), Vec::new(), FxHashMap::<u32, Vec<usize>>::default());
        let last_frame_end = records.iter().rposition(|record| record.as_record().place().ends_frame);
        for (at, record) in records.iter().map(OwnedRecord::as_record).enumerate().filter(|&(at, _)| !is_dropped[at]) {
            let thread = record.place().thread;
            let mut objects = if let Record::Call(call) = &record { objects_of(&model, call) } else { Vec::new() };
            model.apply(&record)?;
            let (context, mut is_draw) = (model.current_context(thread), false);
            let mut own_context = context.map(|context| context.id());
            match &record {
                _ if Some(at) == last_frame_end => continue,
                Record::Call(call) => {
                    objects.extend(objects_of(&model, call));
                    groups.sources.extend(Source::of(&model, call).map(|source| (at, source.text)));
                    queries.extend(call.cmd.is(Traits::QUERY | Traits::ANNOTATION).then_some(at));
                    is_draw = call.cmd.is(Traits::RENDER | Traits::DISPATCH) || call.cmd == Cmd::glEnd;
                }
                Record::Memory(memory) => {
                    if let (MemoryKind::Buffer(name), Some(context)) = (memory.kind, context) {
                        objects.extend(model.find(context.id(), Class::Buffer, name.into()).map(|buffer| buffer.id()));
                    }
                }
                Record::Event(record) => match record.event {
                    Event::Snapshot { .. } => continue,
                    Event::Linked { .. } | Event::Digest { .. } => {
                        described.push(at);
                        continue;
                    }
                    // A description chooses the driver, so it goes only with its context.
                    Event::ContextDescribed { context, .. } => {
                        owned.entry(Owner::Context(context)).or_default().push(at);
                        continue;
                    }
                    Event::ContextCreated { context, .. } | Event::ContextDestroyed { context } => {
                        own_context = Some(context)
                    }
                    Event::MakeCurrent { .. } => {}
                    _ => own_context = None,
                },
                _ => {}
            }
            let mut own = if matches!(record, Record::Call(_)) { std::mem::take(&mut described) } else { Vec::new() };
            own.push(at);
            for owner in objects.into_iter().map(Owner::Object).chain(own_context.map(Owner::Context)) {
                owned.entry(owner).or_default().extend(&own);
            }
            let span = open.entry(thread).or_default();
            span.extend(&own);
            groups.calls.push(own);
            if !context.is_some_and(|context| context.is_between_begin_and_end() || context.open_list().is_some()) {
                groups.draws.extend(is_draw.then(|| span.clone()));
                groups.spans.push(std::mem::take(span));
            }
        }
        groups.queries.push(queries);
        groups.objects = owned.into_values().collect();
        groups.objects.sort_unstable();
        Ok(groups)
    }
}
