//! What the frames of a cut touch, found by running a copy of the model through them.

mod clears;
pub mod observed;

use std::collections::BTreeSet;

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits};
use glreel_state_model::{Context, ContextId, Model, Object, ObjectId, Owner, ShareGroupId};
use glreel_stream::event::{Event, SurfaceId};
use glreel_stream::{Call, MemoryKind, Process, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Error;
use super::marks::{Reader, Stretch};
use super::restore::Restorer;
use crate::Aspect;
use clears::Clears;

/// Once closed, it lists only what exists at the snapshot.
#[derive(Default)]
pub struct Usage {
    pub objects: FxHashSet<ObjectId>,
    /// Those whose state is restored. The others of their share groups are only created.
    pub contexts: BTreeSet<ContextId>,
    pub groups: BTreeSet<ShareGroupId>,
    pub surfaces: BTreeSet<SurfaceId>,
    /// The back buffers that the frames clear whole before anything can see them.
    pub cleared: Vec<(SurfaceId, Aspect)>,
    pub observed: observed::Observed,
}

impl Usage {
    pub(super) fn of(process: &Process, stretch: &Stretch, at_snapshot: &Model, keep_all: bool) -> Result<Self, Error> {
        let (mut usage, mut clears, mut model) = (Self::default(), Clears::new(process), at_snapshot.clone());
        let mut reader = Reader::skimming_from(process, stretch.snapshot)?;
        model.take_called_lists().count();
        while reader.next_mark().frame <= stretch.last_frame {
            let record = reader.next()?;
            usage.follow(&record, &model);
            usage.observed.follow(&record, &model);
            clears.follow(&record, &model);
            model.apply(&record);
        }
        if keep_all {
            return Ok(Self {
                objects: at_snapshot.all_objects().map(Object::id).collect(),
                contexts: at_snapshot.contexts().map(Context::id).collect(),
                surfaces: at_snapshot.surfaces().map(|(id, _)| id).collect(),
                observed: usage.observed,
                ..Self::default()
            });
        }
        usage.objects.extend(model.take_called_lists());
        usage.cleared = clears.cleared;
        Ok(usage)
    }

    fn name(&mut self, model: &Model, context: ContextId, class: Class, name: u64) {
        // `GL_ARB_shader_objects` has one type for both.
        let either = || matches!(class, Class::Shader | Class::Program).then_some([Class::Shader, Class::Program]);
        let found = either().unwrap_or([class; 2]).into_iter().find_map(|class| model.find(context, class, name));
        self.objects.extend(found.map(Object::id));
    }

    /// Deleting an object needs nothing of it. But the name of a shader that is left out may still lead to the one
    /// that the set-up made for a link, and so to whatever the driver has since given that name.
    fn call(&mut self, call: &Call, context: ContextId, model: &Model) {
        let needs_names =
            !call.cmd.is(Traits::DELETES) || matches!(call.cmd, Cmd::glDeleteShader | Cmd::glDeleteObjectARB);
        for (at, param) in call.cmd.info().params.iter().enumerate().filter(|_| needs_names) {
            let class = match (param.meaning, param.pass) {
                (_, Pass::Out(_)) => continue,
                (Meaning::Name(class), _) => class,
                (Meaning::NameOf(kind), _) => Class::of_kind(call.arg(kind.into())),
                _ => continue,
            };
            call.elements(at).for_each(|name| self.name(model, context, class, name));
        }
    }

    /// Before the model takes the record.
    fn follow(&mut self, record: &Record, model: &Model) {
        let current = model.current_context(record.place().thread).map(Context::id);
        match (record, current) {
            (Record::Call(call), Some(context)) => {
                self.contexts.insert(context);
                self.call(call, context, model);
            }
            (Record::Memory(memory), Some(context)) => {
                self.contexts.insert(context);
                if let MemoryKind::Buffer(name) = memory.kind {
                    self.name(model, context, Class::Buffer, name.into());
                }
            }
            (Record::Event(record), _) => self.event(&record.event, current, model),
            _ => {}
        }
    }

    fn event(&mut self, event: &Event, current: Option<ContextId>, model: &Model) {
        match *event {
            Event::MakeCurrent { context, draw, read } => {
                self.contexts.extend(context);
                self.surfaces.extend([draw, read].into_iter().flatten());
            }
            Event::Swap { surface, .. } | Event::SurfaceBound { surface, .. } => {
                self.contexts.extend(current);
                self.surfaces.insert(surface);
            }
            Event::ContextCreated { share: Some(share), .. } => {
                self.groups.extend(model.context(share).map(Context::share_group))
            }
            Event::ImageCreated { source: Some(source), .. } => {
                self.contexts.insert(source.context);
                self.name(model, source.context, Class::of_kind(source.target), source.name.into());
            }
            _ => {}
        }
    }

    /// Adds all that the contexts and objects refer to, and drops what the frames make themselves.
    pub(super) fn close(&mut self, model: &Model, restorers: &[Box<dyn Restorer>]) {
        let contexts: Vec<_> =
            self.contexts.iter().filter_map(|&id| model.context(id)).filter(|context| context.is_alive()).collect();
        self.groups.extend(contexts.iter().map(|context| context.share_group()));
        let contexts: Vec<_> = contexts.into_iter().filter(|context| context.was_ever_current()).collect();
        self.contexts = contexts.iter().map(|context| context.id()).collect();
        let mut pending: Vec<_> = self.objects.drain().collect();
        for context in contexts {
            self.surfaces.extend([context.draw_surface(), context.read_surface()].into_iter().flatten());
            pending.extend(context.bindings().map(|(_, binding)| binding.object));
            pending.extend(
                model.objects(Owner::Context(context.id())).filter(|object| object.name() == 0).map(Object::id),
            );
            pending.extend(restorers.iter().flat_map(|restorer| restorer.needs_of_context(context, model)));
        }
        // Calls name paths by arrays of offsets, in many encodings.
        let is_path = |object: &&Object| {
            object.class() == Class::Path && self.groups.iter().any(|&group| object.owner() == Owner::ShareGroup(group))
        };
        pending.extend(model.all_objects().filter(is_path).map(Object::id));
        while let Some(id) = pending.pop() {
            let Some(object) = model.object(id).filter(|_| self.objects.insert(id)) else { continue };
            self.groups.extend(group_of(model, object));
            pending.extend(object.bindings().map(|(_, binding)| binding.object));
            pending.extend(restorers.iter().flat_map(|restorer| restorer.needs_of_object(object, model)));
        }
        self.groups.retain(|&id| model.share_groups().any(|group| group.id() == id && group.is_alive()));
        self.surfaces.retain(|&id| model.surfaces().any(|(other, _)| other == id));
    }
}

/// `None` for an EGL image.
pub fn group_of(model: &Model, object: &Object) -> Option<ShareGroupId> {
    match object.owner() {
        Owner::ShareGroup(group) => Some(group),
        Owner::Context(context) => model.context(context).map(Context::share_group),
        _ => None,
    }
}

/// The part of a full replay that a cut is compared with. By default, all of it.
#[derive(Clone, Default)]
pub struct Scope {
    objects_left_out: FxHashSet<ObjectId>,
    contexts_left_out: FxHashSet<ContextId>,
    surfaces_left_out: FxHashSet<u64>,
    pub renamed: FxHashMap<ObjectId, u32>,
}

impl Scope {
    pub fn new(model: &Model, usage: &Usage, renamed: FxHashMap<ObjectId, u32>) -> Self {
        let contexts = model
            .contexts()
            .filter(|context| context.was_ever_current() || !usage.groups.contains(&context.share_group()));
        Self {
            objects_left_out: model.all_objects().map(Object::id).filter(|id| !usage.objects.contains(id)).collect(),
            contexts_left_out: contexts.map(Context::id).filter(|id| !usage.contexts.contains(id)).collect(),
            surfaces_left_out: model
                .surfaces()
                .filter(|(id, _)| !usage.surfaces.contains(id))
                .map(|(id, _)| id.0.into())
                .collect(),
            renamed,
        }
    }

    pub fn has_context(&self, id: ContextId) -> bool {
        !self.contexts_left_out.contains(&id)
    }

    pub fn has_surface(&self, id: u64) -> bool {
        !self.surfaces_left_out.contains(&id)
    }

    /// What an object is called in the cut and in the full replay alike; `None` if it was left out.
    pub fn title(&self, object: &Object) -> Option<String> {
        let name = self.renamed.get(&object.id()).map_or(object.name(), |&spare| spare.into());
        let owner = match object.owner() {
            Owner::ShareGroup(group) => format!(" of share group {}", group.0),
            Owner::Context(context) => format!(" of context {}", context.0),
            _ => String::new(),
        };
        let target =
            object.target().filter(|_| name == 0).map(|target| format!(" ({})", glreel_gl_api::enums::label(target)));
        let (deleted, noun) = (if object.is_deleted() { "deleted " } else { "" }, object.class().noun());
        (!self.objects_left_out.contains(&object.id()))
            .then(|| format!("{deleted}{noun} {name}{}{owner}", target.unwrap_or_default()))
    }
}
