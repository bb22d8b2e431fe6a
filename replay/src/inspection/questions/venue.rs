//! Chooses the context that answers a question, and makes it current.

use glreel_gl_api::Class;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::GL_TEXTURE_EXTERNAL_OES;
use glreel_state_model::fact::{Argument, Question, Subject};
use glreel_state_model::{ContextId, Model, Object, Owner};

use crate::Replayer;
use crate::context::Context;
use crate::egl::GL;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Venue {
    /// The replayed context itself.
    Own(ContextId),
    /// Our own context in its share group, where a bind displaces nothing of the program's.
    Private(ContextId),
}

/// Whether the name of an object still leads to it. A shader or program keeps its own to the end.
pub(super) fn has_name(object: &Object) -> bool {
    !object.is_deleted() || matches!(object.class(), Class::Shader | Class::Program)
}

impl Venue {
    pub(super) fn of(model: &Model, subject: Subject, question: &Question) -> Result<Self, &'static str> {
        let object = match subject {
            Subject::Context(id) => return Ok(Self::Own(id)),
            Subject::Object(id) => model.object(id).ok_or("the object is gone")?,
        };
        if !object.is_created() && !question.getter.name().starts_with("glIs") {
            return Err("only its name exists, and asking could create it");
        }
        let holder = || {
            let holds = |context: &&glreel_state_model::Context| {
                context.is_alive() && context.bindings().any(|(_, binding)| binding.object == object.id())
            };
            model.contexts().find(holds).map(|context| Self::Own(context.id()))
        };
        if !has_name(object) {
            return holder()
                .filter(|_| !question.arguments.contains(&Argument::Subject))
                .ok_or("it is deleted, so no name leads to it");
        }
        let group = match object.owner() {
            Owner::Context(id) => return Ok(Self::Own(id)),
            Owner::ShareGroup(id) => model.share_groups().find(|group| group.id() == id),
            _ => None,
        };
        let member = group.and_then(|group| group.contexts().next()).ok_or("no context is left that has it")?;
        // Desktop GL, which our own context is, has no external textures.
        let external = object.target() == Some(GL_TEXTURE_EXTERNAL_OES);
        Ok(if external { holder().unwrap_or(Self::Own(member)) } else { Self::Private(member) })
    }

    pub(super) fn context(self) -> ContextId {
        let (Self::Own(id) | Self::Private(id)) = self;
        id
    }
}

impl Replayer {
    /// Runs `work` at a venue, with what the context that is then current can do.
    pub(super) fn visit<T>(
        &self,
        model: &Model,
        venue: Venue,
        work: impl FnOnce(&Context, &Caps) -> T,
    ) -> Result<T, &'static str> {
        let (windows, id) = (&self.windows, venue.context());
        let (context, modelled) = windows.context(id).zip(model.context(id)).ok_or("its context did not replay")?;
        let result = match venue {
            Venue::Private(_) => windows.inspect(context, || work(context, &Caps::query(&GL))),
            _ if context.state.primitives.inside => return Err("its context is between glBegin and glEnd"),
            // The first make-current sets the viewport and the draw buffer, so a new context like it answers instead.
            _ if context.state.routes.is_empty() => windows
                .display
                .context(&modelled.request(), None)
                .and_then(|twin| windows.detour(&twin, [None; 2], || work(context, &Caps::query(&GL)))),
            _ => windows.enter(context, || work(context, &context.state.caps)),
        };
        result.ok_or("the driver has no context to ask in")
    }
}
