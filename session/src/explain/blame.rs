//! Remembers which call made each state what it is.

use glreel_gl_api::{Class, Cmd, Family, Traits, enums::*};
use glreel_state_model::{Context, ContextId, Model, ObjectId, Point};
use glreel_stream::{Call, CallNumber, Record, event::Event};
use rustc_hash::FxHashMap;

use crate::names;

/// The settings that a cause can name.
#[rustfmt::skip]
const WATCHED: [u32; 30] = [
    GL_RASTERIZER_DISCARD, GL_VIEWPORT, GL_CULL_FACE, GL_CULL_FACE_MODE, GL_FRONT_FACE, GL_SCISSOR_TEST, GL_SCISSOR_BOX,
    GL_SAMPLE_ALPHA_TO_COVERAGE, GL_ALPHA_TEST, GL_ALPHA_TEST_FUNC, GL_ALPHA_TEST_REF, GL_STENCIL_TEST, GL_STENCIL_FUNC,
    GL_STENCIL_REF, GL_STENCIL_VALUE_MASK, GL_DEPTH_TEST, GL_DEPTH_FUNC, GL_DEPTH_CLEAR_VALUE, GL_BLEND, GL_BLEND_SRC_RGB,
    GL_BLEND_DST_RGB, GL_COLOR_WRITEMASK, GL_CLIP_DISTANCE0, GL_CLIP_DISTANCE1, GL_CLIP_DISTANCE2, GL_CLIP_DISTANCE3,
    GL_CLIP_DISTANCE4, GL_CLIP_DISTANCE5, GL_CLIP_DISTANCE6, GL_CLIP_DISTANCE7,
];

/// A value, and the call that changed it to that.
type Setting = (Option<[f64; 4]>, Option<CallNumber>);

/// What a call can do to an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Deed {
    Bound,
    Filtered,
    Sized,
    /// Its depth was cleared. The window's framebuffer has no object.
    Cleared,
}

#[derive(Default)]
pub struct Blame {
    settings: FxHashMap<ContextId, Vec<Setting>>,
    deeds: FxHashMap<(Option<ObjectId>, Deed), Option<CallNumber>>,
}

fn present(context: &Context) -> Vec<Setting> {
    WATCHED.map(|pname| (context.setting(pname, 0), None)).into()
}

/// Such as " since call 12", or nothing where no call is to blame.
pub fn since(call: Option<CallNumber>) -> String {
    call.map(|call| format!(" since call {call}")).unwrap_or_default()
}

impl Blame {
    fn follow_objects(&mut self, call: &Call, context: &Context, model: &Model, number: Option<CallNumber>) {
        let named = || names::of(call).filter_map(|it| model.find(context.id(), it.class, it.name)).map(|it| it.id());
        let subject = || {
            let bound = call.args().named("target").and_then(|target| match call.cmd.bound_subject()? {
                Class::Texture => context.bound(Point::Texture { unit: context.active_unit(), target }),
                _ => context
                    .bound(Point::Buffer { target })
                    .or(model.container(context, Point::VertexArray)?.bound(Point::Buffer { target })),
            });
            named().next().or(bound)
        };
        let cmd = call.cmd.canonical();
        if cmd.is(Traits::BINDS) {
            self.deeds.extend(named().map(|object| ((Some(object), Deed::Bound), number)));
        } else if cmd == Cmd::glClear && call.arg::<u32>(0) & GL_DEPTH_BUFFER_BIT != 0
            || cmd.family() == Family::Clear && matches!(call.args().named("buffer"), Some(GL_DEPTH | GL_DEPTH_STENCIL))
        {
            self.deeds.insert((context.bound(Point::DrawFramebuffer), Deed::Cleared), number);
        } else if cmd.is(Traits::GIVES_STORAGE) || matches!(cmd, Cmd::glBufferData | Cmd::glNamedBufferData) {
            self.deeds.extend(subject().map(|object| ((Some(object), Deed::Sized), number)));
        } else if cmd.is(Traits::SETS_STATE) && call.args().named("pname") == Some(GL_TEXTURE_MIN_FILTER) {
            self.deeds.extend(subject().map(|object| ((Some(object), Deed::Filtered), number)));
        }
    }

    /// Takes each record after the model has.
    pub fn follow(&mut self, record: &Record, model: &Model) {
        let place = record.place();
        let Some(context) = model.current_context(place.thread) else { return };
        let number = (!place.set_up).then_some(place.call);
        match record {
            Record::Call(call)
                if call.cmd.calls_lists() || !call.cmd.is(Traits::IN_BEGIN | Traits::DRAW | Traits::QUERY) =>
            {
                if matches!(call.cmd.family(), Family::Uniform | Family::Transform) || call.had_no_effect() {
                    return;
                }
                self.follow_objects(call, context, model, number);
                if call.cmd.is(Traits::BINDS) {
                    return;
                }
                let settings = self.settings.entry(context.id()).or_insert_with(|| present(context));
                for (setting, pname) in settings.iter_mut().zip(WATCHED) {
                    let value = context.setting(pname, 0);
                    if setting.0 != value {
                        *setting = (value, number);
                    }
                }
            }
            Record::Event(record) => match record.event {
                Event::Snapshot { .. } => *self = Self::default(),
                _ => drop(self.settings.entry(context.id()).or_insert_with(|| present(context))),
            },
            _ => {}
        }
    }

    /// The latest call that changed any of some settings.
    pub fn setting(&self, context: &Context, pnames: &[u32]) -> Option<CallNumber> {
        let settings = WATCHED.iter().zip(self.settings.get(&context.id())?);
        settings.filter(|(pname, _)| pnames.contains(pname)).filter_map(|(_, setting)| setting.1).max()
    }

    pub fn deed(&self, object: Option<ObjectId>, deed: Deed) -> Option<CallNumber> {
        *self.deeds.get(&(object, deed))?
    }
}
