//! Chooses the context that answers a question, and makes it current.

use glreel_gl_api::{Cmd, Family, caps::Caps, dispatch::GL, enums::GL_TEXTURE_EXTERNAL_OES};
use glreel_state_model::fact::{Argument, Question, Subject};
use glreel_state_model::{Context, ContextId, Model, Owner};

use crate::{Asked, Inspector, LiveContexts, LiveName, WhichContext, lookup};

pub const NAMELESS: &str = "it is deleted, so no name leads to it";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AnsweringContext {
    /// The program's context whose names apply.
    pub id: ContextId,
    /// Whether the private context of its share group answers, where a bind displaces nothing of the program's.
    pub is_private: bool,
}

impl AnsweringContext {
    pub fn of(model: &Model, subject: Subject, question: &Question) -> Result<Self, &'static str> {
        let programs = |id| Self { id, is_private: false };
        let object = match subject {
            Subject::Context(id) => return Ok(programs(id)),
            Subject::Object(id) => model.object(id).ok_or("the object is gone")?,
        };
        if !object.is_created() && question.getter.family() != Family::Is {
            return Err("only its name exists, and asking could create it");
        }
        let holds = |context: &&Context| {
            context.is_alive() && context.bindings().any(|(_, binding)| binding.object == object.id())
        };
        let holder = || model.contexts().find(holds).map(Context::id);
        if !lookup::has_name(object) {
            return holder().filter(|_| !question.arguments.contains(&Argument::Subject)).map(programs).ok_or(NAMELESS);
        }
        let id = lookup::context_of(model, object).ok_or("no context is left that has it")?;
        Ok(match (object.owner(), object.target()) {
            (Owner::Context(_), _) => programs(id),
            // Desktop GL, which the private context is, has no external textures.
            (_, Some(GL_TEXTURE_EXTERNAL_OES)) => programs(holder().unwrap_or(id)),
            _ => Self { id, is_private: true },
        })
    }

    /// Runs `work` in this context, and tells it what the context can do.
    pub fn run(self, Inspector { live, model }: Inspector, work: impl FnOnce(&Caps)) -> Result<(), &'static str> {
        let (status, context) =
            live.context(self.id).zip(model.context(self.id)).ok_or("its context did not replay")?;
        let (which, caps) = match status.caps {
            _ if self.is_private => (WhichContext::Private(self.id), None),
            _ if status.is_between_begin_and_end => return Err("its context is between glBegin and glEnd"),
            // The first make-current sets the viewport and the draw buffer, so a new context like it answers instead.
            None => (WhichContext::Temporary { request: context.request(), share: None }, None),
            caps => (WhichContext::Program(self.id), caps),
        };
        let result = live.in_context(which, || match caps {
            Some(caps) => work(caps),
            None => work(&Caps::query(&GL)),
        });
        result.ok_or("the driver has no context to ask in")
    }
}

/// One question, while the context that is to answer it is current.
pub struct Asking<'a> {
    pub live: &'a dyn LiveContexts,
    pub model: &'a Model,
    /// Whether the private context answers, and not the program's.
    pub is_private: bool,
    pub asked: Asked<'a>,
    /// The calls that put the selectors and bindings back, which are made on drop.
    pub undo: Vec<(Cmd, Vec<u32>)>,
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.undo.iter().rev().for_each(|(setter, arguments)| _ = GL.call(*setter, arguments));
    }
}

impl Asking<'_> {
    pub fn spelling(&self, cmd: Cmd) -> Result<Cmd, String> {
        self.asked.caps.spelling(cmd).ok_or_else(|| format!("the replayed context lacks {}", cmd.name()))
    }

    pub fn live_subject(&self) -> Result<LiveName, &'static str> {
        let object = self.asked.object.ok_or("its question names a subject that is no object")?;
        let name = self.live.live_name(self.asked.context, object.class(), object.name());
        name.ok_or("the call that made it did not replay")
    }
}
