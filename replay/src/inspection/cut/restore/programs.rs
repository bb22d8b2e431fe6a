//! Shaders, programs and pipelines, and what a context keeps of the programs that it uses.

mod assembly;
mod fragment_shaders;
mod journal;
mod linker;
mod pipelines;
pub mod subroutines;
pub mod uniforms;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use glreel_gl_api::Class;
use glreel_state_model::{Context, Model, Object, ObjectId, Point, ShareGroupId};
use glreel_stream::Record;
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::event::Event;
use glreel_stream::owned::OwnedCall;

use super::Restorer;
use crate::Replayer;
use crate::inspection::cut::snapshot::Snapshot;
use assembly::Assembly;
use fragment_shaders::FragmentShaders;
use journal::Journal;
use linker::Linker;

#[derive(Default)]
struct Journals {
    linked: Journal,
    assembly: Assembly,
    fragment_shaders: FragmentShaders,
}

#[derive(Default)]
pub struct Programs(Rc<RefCell<Journals>>);

pub struct InUse(Rc<RefCell<Journals>>);

impl Programs {
    pub fn in_use(&self) -> InUse {
        InUse(self.0.clone())
    }
}

/// Writes one of the program's calls as the set-up's own, with some other arguments.
fn repeat(out: &mut Composer, call: &OwnedCall, replaced: &[(usize, Arg)]) {
    let mut call = call.as_call();
    call.injected = true;
    out.copy_call(&call, replaced);
}

/// In the order in which they are set.
fn used_contexts<'a>(snapshot: &Snapshot<'a>) -> Vec<&'a Context> {
    snapshot.usage.contexts.iter().filter_map(|&id| snapshot.model.context(id)).collect()
}

/// The last context to be set that has a program in use, other than through a pipeline.
fn last_user<'a>(snapshot: &Snapshot<'a>, program: ObjectId) -> Option<&'a Context> {
    let uses = |context: &&Context| context.bindings().any(|(_, binding)| binding.object == program);
    used_contexts(snapshot).into_iter().rfind(uses)
}

fn of_group<'a>(snapshot: &Snapshot<'a>, class: Class, group: ShareGroupId) -> Vec<&'a Object> {
    snapshot.objects(class).into_iter().filter(|object| snapshot.group_of(object) == Some(group)).collect()
}

/// A program whose last link failed runs its earlier executable wherever it was in use already (GL 4.6 §7.3).
fn is_in_use(snapshot: &Snapshot, program: ObjectId) -> bool {
    let has_it = |pipeline: &&Object| pipeline.bindings().any(|(_, binding)| binding.object == program);
    last_user(snapshot, program).is_some() || snapshot.objects(Class::Pipeline).iter().any(has_it)
}

fn create_group(journal: &Journal, group: ShareGroupId, snapshot: &mut Snapshot) {
    let (programs, shaders) = (of_group(snapshot, Class::Program, group), of_group(snapshot, Class::Shader, group));
    let mut linker = Linker::new(journal, group);
    let mut starts: Vec<_> = programs
        .iter()
        .map(|&object| {
            let program = journal.program(object);
            let earlier = program.earlier.as_ref().filter(|_| is_in_use(snapshot, object.id()));
            (object, earlier.map(|(link, _)| link).or(program.link.as_ref()), earlier.map(|(_, values)| values))
        })
        .collect();
    // A shader's name may be a program's by now. In the order of the links, each name is free when it is needed.
    starts.sort_by_key(|(_, link, _)| link.map_or(u64::MAX, |link| link.order));
    for &(object, link, earlier_values) in &starts {
        snapshot.enter_group(group);
        linker.create(snapshot, object, link.map(|link| &**link));
        match earlier_values {
            Some(values) => uniforms::restore(snapshot, object, values),
            None => {
                let values = uniforms::read(snapshot.replayer, snapshot.model, object, link.map(|link| &**link));
                uniforms::restore(snapshot, object, &values);
            }
        }
    }
    of_group(snapshot, Class::Pipeline, group).into_iter().for_each(|object| pipelines::create(snapshot, object));
    if programs.is_empty() && shaders.is_empty() && journal.includes(group).is_empty() {
        return;
    }
    snapshot.enter_group(group);
    for &(object, link, earlier_values) in &starts {
        let applied = link.map(|link| &link.options);
        match earlier_values {
            None => linker.prepare_next_link(snapshot, object, applied),
            Some(_) if last_user(snapshot, object.id()).is_none() => linker.fail_again(snapshot, object),
            Some(_) => {}
        }
    }
    linker.leave_only(snapshot, &shaders);
    programs.iter().for_each(|program| linker::set_attached(snapshot, program, true));
}

/// A program that did not link cannot be put to use, so its failure has to come after that.
fn fail_in_use(journal: &Journal, context: &Context, snapshot: &mut Snapshot) {
    let group = context.share_group();
    let bound: BTreeSet<_> = context
        .bindings()
        .filter(|(point, _)| matches!(point, Point::Program | Point::Stage { .. } | Point::ActiveProgram))
        .filter_map(|(_, binding)| snapshot.model.object(binding.object).map(Object::name))
        .collect();
    for object in bound.into_iter().filter_map(|name| snapshot.model.find(context.id(), Class::Program, name)) {
        let is_last = last_user(snapshot, object.id()).is_some_and(|last| last.id() == context.id());
        if is_last && journal.program(object).earlier.is_some() {
            let shaders = of_group(snapshot, Class::Shader, group);
            let mut linker = Linker::resume(journal, group, &of_group(snapshot, Class::Program, group), &shaders);
            linker::set_attached(snapshot, object, false);
            linker.fail_again(snapshot, object);
            linker.leave_only(snapshot, &shaders);
            linker::set_attached(snapshot, object, true);
        }
    }
}

impl Restorer for Programs {
    fn before(&mut self, record: &Record, replayer: &mut Replayer, model: &Model) {
        match record {
            Record::Event(record) if matches!(record.event, Event::Snapshot { .. }) => drop(self.0.take()),
            Record::Event(record) => self.0.borrow_mut().linked.note(&record.event),
            Record::Call(call) => self.0.borrow_mut().linked.before(call, replayer, model),
            _ => {}
        }
    }

    fn after(&mut self, record: &Record, _: &mut Replayer, model: &Model) {
        if let Record::Call(call) = record
            && !call.had_no_effect()
        {
            let Journals { linked, assembly, fragment_shaders } = &mut *self.0.borrow_mut();
            linked.after(call, model);
            assembly.after(call);
            fragment_shaders.after(call, model);
        }
    }

    fn create(&self, snapshot: &mut Snapshot) {
        let Journals { linked, assembly, fragment_shaders } = &*self.0.borrow();
        let groups = &snapshot.usage.groups;
        for (hash, link) in linked.binaries().filter(|(hash, _)| snapshot.usage.observed.binaries.contains(hash)) {
            if let Some(&group) = groups.get(&link.group).or(groups.first()) {
                snapshot.enter_group(group);
                let mut linker = Linker::new(linked, group);
                linker.take_binary(snapshot, hash, link);
                linker.clean_up(snapshot);
            }
        }
        groups.iter().for_each(|&group| create_group(linked, group, snapshot));
        assembly.create(snapshot);
        fragment_shaders.create(snapshot);
    }
}

impl Restorer for InUse {
    fn set(&self, context: &Context, snapshot: &mut Snapshot) {
        let Journals { linked, assembly, fragment_shaders } = &*self.0.borrow();
        assembly.set(context, snapshot);
        fragment_shaders.set(context, snapshot);
        if linked.selects_subroutines {
            subroutines::restore(linked, context, snapshot);
        }
        fail_in_use(linked, context, snapshot);
    }
}
