//! What the frames after a snapshot touch, and so what the snapshot has to keep.

use std::collections::BTreeSet;

use glreel_gl_api::{Class, Cmd, Meaning, Traits, enums::*};
use glreel_pixels::Aspect;
use glreel_state_model::{Context, ContextId, Model, Object, ObjectId, OverBudget, Owner, Point};
use glreel_state_model::{ShareGroup, ShareGroupId, fact::Item};
use glreel_stream::event::{DigestKind, Event, SurfaceId};
use glreel_stream::{Call, MemoryKind, Record};
use rustc_hash::FxHashSet;

use super::journal::Journal;
use crate::lookup::{self, bound_feedback, count_used_by, find, group_of};

/// What a snapshot keeps. It lists only what exists at the snapshot, and all that this refers to.
#[derive(Default)]
pub struct Usage {
    pub objects: FxHashSet<ObjectId>,
    /// The contexts whose state is restored. The others of their share groups are only created.
    pub contexts: BTreeSet<ContextId>,
    pub groups: BTreeSet<ShareGroupId>,
    pub surfaces: BTreeSet<SurfaceId>,
    /// The back buffers that the frames clear whole before anything can see them.
    pub(super) cleared: Vec<(SurfaceId, Aspect)>,
    /// The surfaces whose contents the frames can have seen so far.
    seen_surfaces: FxHashSet<SurfaceId>,
    /// The queries whose earlier results GL itself uses, and the transform feedbacks that are drawn. The others need not
    /// be counted again.
    pub(super) counts: FxHashSet<ObjectId>,
    /// The objects that the frames have set counting afresh.
    restarted: FxHashSet<ObjectId>,
    /// The hashes of the program binaries that the frames see.
    pub(super) binaries: FxHashSet<u64>,
    pub(super) uses_front: bool,
}

/// What a program has done so far, which is all that tells what frames that are yet to be drawn will need.
#[derive(Default)]
pub struct Habits {
    pub uses_front: bool,
    /// Whether it has ever handed the GPU what a query or transform feedback has counted.
    pub uses_counts: bool,
}

/// Counting a query again takes a draw, so only this many are kept for a program that has never used a count.
const FEW_QUERIES: usize = 64;

/// Finds a [`Usage`] by running a copy of the model through the records that follow a snapshot.
pub struct UsageScan {
    usage: Usage,
    model: Model,
}

impl UsageScan {
    /// `uses_front` tells whether the program draws to or reads from a front buffer at any time.
    pub fn new(at_snapshot: &Model, uses_front: bool) -> Self {
        let mut model = at_snapshot.clone();
        model.take_called_lists().count();
        Self { usage: Usage { uses_front, ..Usage::default() }, model }
    }

    /// Takes the next record, whose bulk data may be skipped.
    pub fn follow(&mut self, record: &Record) -> Result<(), OverBudget> {
        self.usage.follow(record, &self.model);
        self.model.apply(record)
    }

    /// Keeps what the records have touched, or with `keep_all`, everything.
    pub fn finish(mut self, at_snapshot: &Model, journal: &Journal, keep_all: bool) -> Usage {
        if keep_all {
            let Usage { counts, binaries, uses_front, .. } = self.usage;
            return Usage { counts, binaries, uses_front, ..Usage::everything(at_snapshot, journal) };
        }
        self.usage.objects.extend(self.model.take_called_lists());
        self.usage.add_references(at_snapshot, journal);
        self.usage
    }
}

impl Usage {
    /// Keeps all that the model has, for frames that depend on no count and load no program binary.
    pub fn everything(model: &Model, journal: &Journal) -> Self {
        let mut usage = Self {
            objects: model.all_objects().map(Object::id).collect(),
            contexts: model.contexts().map(Context::id).collect(),
            surfaces: model.surfaces().map(|(id, _)| id).collect(),
            ..Self::default()
        };
        usage.add_references(model, journal);
        usage
    }

    /// Keeps all that frames which are yet to be drawn may need, but for the contents of the `blank` surfaces. It also
    /// tells whether it has left out what some queries have counted.
    pub fn for_any_frames(model: &Model, journal: &Journal, habits: &Habits, blank: &[SurfaceId]) -> (Self, bool) {
        let counts = |object: &&Object| !matches!(object.target(), None | Some(GL_TIME_ELAPSED | GL_TIMESTAMP));
        let of_class = |class| model.all_objects().filter(move |object| object.class() == class);
        let queries = Vec::from_iter(of_class(Class::Query).filter(counts));
        let keeps_queries = habits.uses_counts || queries.len() <= FEW_QUERIES;
        let feedbacks =
            of_class(Class::TransformFeedback).filter(|it| journal.queries.feedbacks.get(it.id()).is_some());
        let usage = Self {
            counts: feedbacks.chain(queries.into_iter().filter(|_| keeps_queries)).map(Object::id).collect(),
            binaries: journal.programs.binaries().map(|(hash, _)| hash).collect(),
            cleared: blank.iter().flat_map(|&surface| ASPECTS.map(|(aspect, ..)| (surface, aspect))).collect(),
            uses_front: habits.uses_front,
            ..Self::everything(model, journal)
        };
        (usage, !keeps_queries)
    }

    fn name(&mut self, model: &Model, context: ContextId, class: Class, name: u64) {
        self.objects.extend(lookup::find_either(model, context, class, name).map(Object::id));
    }

    /// Deleting an object needs nothing of it. But the name of a shader that is left out may still lead to the one
    /// that the set-up made for a link, and so to whatever the driver has since given that name.
    fn call(&mut self, call: &Call, context: ContextId, model: &Model) {
        if !call.cmd.is(Traits::DELETES) || matches!(call.cmd, Cmd::glDeleteShader | Cmd::glDeleteObjectARB) {
            lookup::names_in(*call).for_each(|(_, class, name)| self.name(model, context, class, name));
        }
    }

    fn follow_counts(&mut self, call: &Call, context: &Context, model: &Model) {
        let query = |at| find(model, context, Class::Query, call.arg(at));
        let restarted = match call.cmd.canonical() {
            _ if call.had_no_effect() => return,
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

    /// Takes a record that the model is about to take.
    fn follow(&mut self, record: &Record, model: &Model) {
        let current = model.current_context(record.place().thread);
        match (record, current) {
            (Record::Call(call), Some(context)) => {
                self.contexts.insert(context.id());
                self.call(call, context.id(), model);
                self.follow_counts(call, context, model);
                self.follow_surfaces(call, context);
            }
            (Record::Memory(memory), Some(context)) => {
                self.contexts.insert(context.id());
                if let MemoryKind::Buffer(name) = memory.kind {
                    self.name(model, context.id(), Class::Buffer, name.into());
                }
            }
            (Record::Event(record), _) => self.event(&record.event, current.map(Context::id), model),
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
                self.seen_surfaces.insert(surface);
            }
            Event::Digest { of: DigestKind::ProgramBinary, hash } => _ = self.binaries.insert(hash),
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
    fn add_references(&mut self, model: &Model, journal: &Journal) {
        let contexts: Vec<_> =
            self.contexts.iter().filter_map(|&id| model.context(id)).filter(|context| context.is_alive()).collect();
        self.groups.extend(contexts.iter().map(|context| context.share_group()));
        let contexts: Vec<_> = contexts.into_iter().filter(|context| context.was_ever_current()).collect();
        self.contexts = contexts.iter().map(|context| context.id()).collect();
        let mut pending: Vec<_> = self.objects.drain().collect();
        for context in contexts {
            self.surfaces.extend([context.draw_surface(), context.read_surface()].into_iter().flatten());
            pending.extend(context.bindings().map(|(_, binding)| binding.object));
            pending.extend(model.default_objects(context).map(Object::id));
            pending.extend(journal.needs_of_context(context, model));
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
            pending.extend(journal.needs_of_object(object, model));
        }
        self.groups.retain(|&id| model.share_group(id).is_some_and(ShareGroup::is_alive));
        self.surfaces.retain(|&id| model.surface(id).is_some());
    }
}

/// Each aspect with its bit, and the write mask that can keep a clear from reaching all of that aspect.
const ASPECTS: [(Aspect, u32, u32); 3] = [
    (Aspect::Color, GL_COLOR_BUFFER_BIT, GL_COLOR_WRITEMASK),
    (Aspect::Depth, GL_DEPTH_BUFFER_BIT, GL_DEPTH_WRITEMASK),
    (Aspect::Stencil, GL_STENCIL_BUFFER_BIT, GL_STENCIL_WRITEMASK),
];
/// The settings that can do the same to any aspect.
const LIMITS: [u32; 3] = [GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD, GL_RENDER_MODE];

/// Finds the buffers of surfaces that are cleared whole before anything can see them. Most frames start so, and the
/// picture of the frame before would otherwise be most of their cut.
impl Usage {
    fn clear(&mut self, surface: SurfaceId, mask: u32, context: &Context) {
        let settings = context.settings_facts();
        let changed = || settings.iter().filter(|fact| !fact.is_initial && fact.key.item == Item::Whole);
        let is_changed = |pname| changed().any(|fact| fact.key.pname() == Some(pname));
        if LIMITS.into_iter().any(is_changed) || context.bound(Point::ConditionalRender).is_some() {
            return;
        }
        let draw_buffers = context.default_framebuffer().draw_buffers.as_ref();
        let draws_nowhere = draw_buffers.is_some_and(|buffers| buffers.first().is_none_or(|&buffer| buffer == GL_NONE));
        for (aspect, bit, write_mask) in ASPECTS {
            let misses_back = aspect == Aspect::Color && (self.uses_front || draws_nowhere);
            if mask & bit != 0 && !misses_back && !is_changed(write_mask) && !self.cleared.contains(&(surface, aspect))
            {
                self.cleared.push((surface, aspect));
            }
        }
    }

    fn follow_surfaces(&mut self, call: &Call, context: &Context) {
        let [draw, read] = [context.draw_surface(), context.read_surface()];
        if [draw, read].into_iter().flatten().all(|surface| self.seen_surfaces.contains(&surface)) {
            return;
        }
        let [draws_to_surface, reads_surface] =
            [Point::DrawFramebuffer, Point::ReadFramebuffer].map(|point| context.bound(point).is_none());
        let names_framebuffer =
            || call.cmd.info().params.iter().any(|param| param.meaning == Meaning::Name(Class::Framebuffer));
        if call.cmd == Cmd::glClear {
            let runs = draws_to_surface
                && call.error == 0
                && context.open_list().is_none()
                && !context.is_between_begin_and_end();
            if let Some(surface) = draw.filter(|surface| runs && !self.seen_surfaces.contains(surface)) {
                self.clear(surface, call.arg(0), context);
            }
        } else if call.place.ends_frame
            || call.cmd.is(Traits::READS_FRAMEBUFFER) && reads_surface
            || call.cmd.is(Traits::RENDER) && (draws_to_surface || names_framebuffer())
        {
            self.seen_surfaces.extend([draw, read].into_iter().flatten());
        }
    }
}
