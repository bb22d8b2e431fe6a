//! Follows a running process with the model and the journal, and writes snapshots of it.

use glreel_gl_api::{Class, Cmd, caps::Caps, dispatch::GL, enums::*};
use glreel_inspect::snapshot::{self, Habits, Journal, Shortfall, Usage, under_way};
use glreel_inspect::{Inspector, Side, WhichContext, lookup};
use glreel_link::pause::Stopped;
use glreel_state_model::{Context, ContextId, Model, ObjectId, OverBudget, restore};
use glreel_stream::Record;
use glreel_stream::event::{Event, Profile, SurfaceId, SurfaceKind};

use super::program_contexts::{Access, Notes, ProgramContexts};
use super::stand_ins::{self, Holders};
use super::take::Take;

/// A program may give the same few causes under any number of names.
const MAX_NOTICES: usize = 256;

#[derive(Default)]
pub struct Mirror {
    pub model: Model,
    journal: Journal,
    notes: Notes,
    pub uses_counts: bool,
    accumulates: bool,
    /// Whether the latest swap showed only a part of its window.
    shows_parts: bool,
    pub lists_accumulate: bool,
    /// What has gone wrong so far, of which a snapshot's state may be the result.
    notices: Vec<Event>,
    holders: Holders,
    /// Whether calls that set uniforms have been left out since the model's were last read.
    pub lacks_uniforms: bool,
}

impl Mirror {
    /// `access` is there for a call that the program has paused after.
    #[inline(always)]
    pub fn follow(&mut self, record: &Record, access: Option<&Access>) -> Result<(), OverBudget> {
        match record {
            Record::Call(call) if self.journal.ignores(call) => self.model.apply(record),
            _ => self.follow_closely(record, access),
        }
    }

    fn follow_closely(&mut self, record: &Record, access: Option<&Access>) -> Result<(), OverBudget> {
        let Self { model, journal, notes, .. } = self;
        journal.before(record, Inspector::new(&ProgramContexts { model, notes, access }, model));
        model.apply(record)?;
        journal.after(record, Inspector::new(&ProgramContexts { model, notes, access }, model))?;
        match record {
            Record::Call(call) => {
                self.uses_counts = self.uses_counts || lookup::count_used_by(call).is_some();
                if call.cmd == Cmd::glAccum {
                    self.accumulates = true;
                    self.lists_accumulate |=
                        self.model.current_context(call.place.thread).is_some_and(|it| it.open_list().is_some());
                }
            }
            Record::Event(record) => self.note(&record.event),
            _ => {}
        }
        Ok(())
    }

    fn note(&mut self, event: &Event) {
        let Self { model, notes, notices, .. } = self;
        match *event {
            Event::ContextDescribed { context, .. } => {
                notes.caps.extend(model.context(context).map(|it| (context, it.caps())))
            }
            Event::ContextDestroyed { .. } => {
                notes.caps.retain(|&id, _| model.context(id).is_some_and(Context::is_alive))
            }
            Event::MakeCurrent { context: Some(context), draw, read } => {
                notes.drawn_by.extend([read, draw].into_iter().flatten().map(|surface| (surface, context)));
            }
            Event::SurfaceDestroyed { surface } => drop(notes.drawn_by.remove(&surface)),
            Event::Swap { region, .. } => self.shows_parts = region.is_some_and(|region| region != [0; 4]),
            Event::FrontBufferUsed => notes.uses_front = true,
            Event::Gap { .. } if notices.len() < MAX_NOTICES => notices.push(event.clone()),
            _ => {}
        }
    }

    pub fn context_of(&self, thread: u32) -> Option<ContextId> {
        self.model.current_context(thread).map(Context::id)
    }

    /// Notes a buffer that a thread is about to delete. Gives an array that holds nothing of use.
    pub fn hold(&mut self, thread: u32, buffer: u32, array: u32) -> Option<(ContextId, u32)> {
        let context = self.context_of(thread)?;
        match self.model.find(context, Class::Buffer, buffer.into()) {
            Some(object) => self.holders.insert(object.id(), (context, array)),
            None => Some((context, array)),
        }
    }

    /// The arrays whose buffers are gone by now.
    pub fn take_idle_holders(&mut self) -> impl Iterator<Item = (ContextId, u32)> {
        self.holders.extract_if(|&id, _| self.model.object(id).is_none()).map(|(_, holder)| holder)
    }

    /// Takes the uniforms of some programs from the driver.
    pub fn read_uniforms(&mut self, programs: Vec<ObjectId>, home: Option<ContextId>, access: &Access) {
        // The values are read against a model that stays as it is meanwhile.
        let mut values = Vec::new();
        let live = ProgramContexts { model: &self.model, notes: &self.notes, access: Some(access) };
        for object in programs.iter().filter_map(|&id| self.model.object(id)) {
            let Some(context) = lookup::context_of(&self.model, object).and_then(|id| self.model.context(id)) else {
                continue;
            };
            let is_near = |home: &ContextId| {
                self.model.context(*home).is_some_and(|it| it.share_group() == context.share_group())
            };
            let which = home.filter(is_near).map_or(WhichContext::Private(context.id()), WhichContext::Program);
            let read = |getter, location: i32, room: &mut [u64; 16]| {
                // SAFETY: there is room for one element of any type.
                unsafe { GL.invoke(getter, &[object.name(), location as u64, room.as_mut_ptr() as u64]) };
            };
            let is_gles = context.request().profile == Profile::Es;
            let read = || Some(restore::UniformReading::of(object, is_gles, read)).filter(|_| GL.error() == 0);
            values.extend(Inspector::new(&live, &self.model).live.in_context(which, read).flatten());
        }
        values.into_iter().for_each(|reading| reading.store(&mut self.model));
    }

    /// The surfaces whose contents are not worth restoring, or cannot be.
    fn blank_surfaces(&self, inspector: Inspector) -> Vec<SurfaceId> {
        let is_desktop = || !Caps::from_version(&GL.string(Cmd::glGetString, &[GL_VERSION])).es;
        // Nearly every WGL program leaves behind the window of the context through which it loaded its functions.
        let is_in_use = |id: SurfaceId, context: &Context| {
            context.is_alive() || self.model.surfaces().any(|it| it.0 == id && it.1.kind != SurfaceKind::Window)
        };
        // A set-up draws to a surface with desktop GL, and would not replay on a driver that has none.
        let is_blank = |&id: &SurfaceId| {
            !self.notes.drawn_by.get(&id).and_then(|&it| self.model.context(it)).is_some_and(|it| is_in_use(id, it))
                || inspector.live.in_context(WhichContext::Unshared(Some((id, Side::Back))), is_desktop) == Some(false)
        };
        self.model.surfaces().map(|(id, _)| id).filter(is_blank).collect()
    }

    /// What the snapshot cannot see from where it stands.
    fn unseen(&self, stopped: &Stopped) -> Vec<Shortfall> {
        let unflushed = stopped.unflushed.iter().map(|context| Shortfall {
            what: format!("the latest work of context {}", context.0),
            reason: "its thread never flushed it, and made no call during the pause".to_owned(),
        });
        let mut drivers = self.model.contexts().filter_map(Context::driver);
        let hides_front =
            self.shows_parts && drivers.any(|it| it.renderer.starts_with("llvmpipe") || it.renderer == "softpipe");
        let front = hides_front.then(|| Shortfall {
            what: "the parts of the window that earlier frames showed".to_owned(),
            reason: "Mesa's software drivers do not keep them in the front buffer".to_owned(),
        });
        unflushed.chain(front).chain(under_way::interrupted(&self.model)).collect()
    }

    /// Writes the set-up of a take, while every thread of the program is stopped.
    pub fn write_snapshot(&mut self, take: &mut Take, home: Option<ContextId>, stopped: &Stopped, access: &Access) {
        let mut shortfalls = self.unseen(stopped);
        if self.lacks_uniforms {
            let programs = self.model.all_objects().filter(|object| object.class() == Class::Program);
            self.read_uniforms(programs.map(|program| program.id()).collect(), home, access);
        }
        let (model, journal) = (&self.model, &self.journal);
        let live = ProgramContexts { model, notes: &self.notes, access: Some(access) };
        let inspector = Inspector::new(&live, model);
        // A context that was given up has been flushed, but its work may not be done.
        for context in model.contexts().filter(|context| context.is_alive() && context.thread().is_none()) {
            inspector.live.in_program(context.id(), |_| GL.call(Cmd::glFinish, &[]));
        }
        let copies = stand_ins::create(inspector, &self.holders);
        access.stand_ins.replace(copies.clone());
        let habits = Habits { uses_front: self.notes.uses_front, uses_counts: self.uses_counts };
        let (usage, lacks_counts) = Usage::for_any_frames(model, journal, &habits, &self.blank_surfaces(inspector));
        let written = snapshot::write(inspector, journal, &usage, &self.notices, &mut take.out);
        for (object, copy) in copies.into_iter().filter_map(|(id, copy)| Some((model.object(id)?, copy))) {
            stand_ins::delete(inspector, object, copy);
        }
        take.lacks_accumulation = self.accumulates;
        take.uncounted = written.uncounted;
        if lacks_counts || under_way::active_queries(model).next().is_some() {
            let reason = "they counted before the snapshot, and start again from nothing".to_owned();
            take.uncounted.push(Shortfall { what: "the results of some queries".to_owned(), reason });
        }
        shortfalls.extend(written.shortfalls);
        take.fall_short(shortfalls);
    }
}
