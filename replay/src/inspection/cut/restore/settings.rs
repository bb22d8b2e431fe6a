//! The state of a context that is not a binding. The model writes what it has, and this adds what only the driver or
//! the calls themselves can tell.

mod journal;
mod listed;
mod live;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, Traits};
use glreel_state_model::restore::{Readings, SettingsWriter};
use glreel_state_model::{Context, ContextId, Model, ObjectId};
use glreel_stream::compose::Arg;
use glreel_stream::event::Event;
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, Record, emit};
use rustc_hash::FxHashMap;

use self::journal::Journal;
use self::listed::Listed;
use super::Restorer;
use crate::Replayer;
use crate::inspection::cut::snapshot::Snapshot;

/// What a context had at one moment, beyond what the model tells.
#[derive(Default)]
struct Moment {
    readings: Readings,
    stipple: Option<live::Stipple>,
    journal: Journal,
}

#[derive(Default)]
struct Notes {
    journal: Journal,
    /// By level of the attribute stack, as no query reaches what is saved there.
    pushed: Vec<Moment>,
    matrices: Readings,
    /// The calls that opened the debug groups that are open.
    groups: Vec<OwnedCall>,
}

#[derive(Default)]
pub struct Settings {
    contexts: FxHashMap<ContextId, Notes>,
    listed: Listed,
}

impl Moment {
    /// Reads the groups of an attribute mask from the current context.
    fn read(context: &Context, mask: u32, caps: &Caps, journal: &Journal) -> Self {
        let has_stipple = mask & GL_POLYGON_STIPPLE_BIT != 0 && Readings::needs_stipple(context);
        Self {
            readings: Readings::read(context, mask, caps, &mut live::ask),
            stipple: has_stipple.then(|| live::stipple(caps)),
            journal: journal.with_live_switches(),
        }
    }

    /// Comes before any pixel-store state is set.
    fn write(&self, earlier: &Journal, snapshot: &mut Snapshot) {
        self.stipple.iter().for_each(|pattern| emit!(snapshot.out, glPolygonStipple(&pattern[..])));
        self.journal.write(earlier, snapshot);
    }
}

fn is_followed(call: &Call) -> bool {
    matches!(
        call.cmd.canonical(),
        Cmd::glPushAttrib
            | Cmd::glPopAttrib
            | Cmd::glPushMatrix
            | Cmd::glMatrixPushEXT
            | Cmd::glPushDebugGroup
            | Cmd::glPopDebugGroup
            | Cmd::glNewList
            | Cmd::glDeleteLists
    ) || listed::calls_lists(call.cmd)
}

impl Settings {
    fn call(&mut self, call: &Call, replayer: &Replayer, context: &Context) {
        let Some(state) = replayer.windows.context(context.id()).map(|live| &live.state) else { return };
        if let Some(list) = context.open_list().filter(|_| !call.cmd.is(Traits::NEVER_LISTED)) {
            if !is_followed(call) || listed::calls_lists(call.cmd) {
                self.listed.add(context, list, call);
            }
            if state.primitives.only_compiles() {
                return;
            }
        }
        let (notes, depth) = (self.contexts.entry(context.id()).or_default(), context.attribute_depth());
        let mut take = |call: &Call| notes.journal.add(call, context.active_unit(), depth);
        // The first call after a change of thread finds another context current.
        let in_context = |work: &mut dyn FnMut()| {
            replayer.windows.context(context.id()).and_then(|live| replayer.windows.enter(live, work));
        };
        match call.cmd.canonical() {
            Cmd::glCallList | Cmd::glCallLists => self.listed.run(context, call, &mut take),
            _ if state.primitives.inside => {}
            Cmd::glNewList => self.listed.forget(context, call.arg(0), 1),
            Cmd::glDeleteLists => self.listed.forget(context, call.arg(0), call.arg(1)),
            Cmd::glPushAttrib => in_context(&mut || {
                notes.pushed.resize_with(depth, Moment::default);
                notes.pushed.push(Moment::read(context, call.arg(0), &state.caps, &notes.journal));
            }),
            Cmd::glPopAttrib => notes.journal.popped(depth.saturating_sub(1)),
            Cmd::glPushMatrix | Cmd::glMatrixPushEXT => {
                in_context(&mut || notes.matrices.read_matrices(context, Some(call), &mut live::ask));
            }
            Cmd::glPushDebugGroup => notes.groups.push(OwnedCall::new(call)),
            Cmd::glPopDebugGroup => drop(notes.groups.pop()),
            _ => take(call),
        }
    }
}

impl Restorer for Settings {
    fn before(&mut self, record: &Record, replayer: &mut Replayer, model: &Model) {
        match record {
            Record::Call(call) if (is_followed(call) || journal::takes(call)) && !call.had_no_effect() => {
                model
                    .current_context(call.place.thread)
                    .into_iter()
                    .for_each(|context| self.call(call, replayer, context));
            }
            Record::Event(record) => match record.event {
                Event::Snapshot { .. } => *self = Self::default(),
                Event::ContextDestroyed { .. } => {
                    self.contexts.retain(|&id, _| model.context(id).is_some_and(Context::is_alive));
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn needs_of_context(&self, context: &Context, model: &Model) -> Vec<ObjectId> {
        context.stacked_objects(model)
    }

    fn set(&self, context: &Context, snapshot: &mut Snapshot) {
        let (untouched, model) = (Notes::default(), snapshot.model);
        let notes = self.contexts.get(&context.id()).unwrap_or(&untouched);
        let (mut matrices, mut maps, windows) = (notes.matrices.clone(), Vec::new(), &snapshot.replayer.windows);
        // One that has never been current has nothing to read, and must not be made so.
        let present = windows.context(context.id()).filter(|_| context.was_ever_current()).and_then(|live| {
            windows.enter(live, || {
                let caps = &live.state.caps;
                matrices.read_matrices(context, None, &mut live::ask);
                maps.extend(Readings::needed_pixel_maps(context).map(|map| (map, live::pixel_map(caps, map))));
                Moment::read(context, GL_ALL_ATTRIB_BITS, caps, &notes.journal)
            })
        });
        let what = format!("some settings of context {}", context.id().0);
        if present.is_none() && context.was_ever_current() {
            snapshot.fall_short(what, "the driver could not be asked for them");
        }
        let present = present.unwrap_or_default();
        let names: FxHashMap<_, _> =
            context.stacked_objects(model).into_iter().map(|id| (id, snapshot.name(id))).collect();
        let name = |id| names.get(&id).copied().unwrap_or_else(|| model.object(id).map_or(0, |object| object.name()));

        let (mut writer, mut written) = (SettingsWriter::new(context, snapshot.caps()), &untouched.journal);
        for level in 0..context.attribute_depth() {
            let moment = notes.pushed.get(level).filter(|_| !context.was_pushed_by_list(level));
            moment
                .into_iter()
                .for_each(|moment| moment.write(std::mem::replace(&mut written, &moment.journal), snapshot));
            writer.push_server(snapshot.out, model, &name, level, moment.map(|moment| &moment.readings));
        }
        for (map, entries) in maps {
            emit!(snapshot.out, glPixelMapfv(map, entries.len(), Arg::array(entries)));
        }
        present.write(written, snapshot);
        writer.push_client(snapshot.out, model, &name);
        writer.finish(snapshot.out, &present.readings, &matrices);
        notes.groups.iter().for_each(|call| snapshot.out.copy_call(&call.as_call(), &[]));
        writer.shortfalls.into_iter().for_each(|(what, reason)| snapshot.fall_short(what, reason));
    }
}
