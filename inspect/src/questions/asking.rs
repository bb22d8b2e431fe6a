//! One question, while the context that is to answer it is current.

use glreel_gl_api::Cmd;
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::{self, GL_NO_ERROR};
use glreel_state_model::Model;

use crate::{Asked, LiveContexts, LiveName};

pub struct Asking<'a> {
    pub live: &'a dyn LiveContexts,
    pub model: &'a Model,
    /// Whether the private context answers, and not the program's.
    pub is_private: bool,
    pub asked: Asked<'a>,
}

/// Fails if the driver has raised an error since it was last asked.
pub fn check(step: &str) -> Result<(), String> {
    match GL.error() {
        GL_NO_ERROR => Ok(()),
        error => Err(format!("the driver refuses {step} ({})", enums::label(error))),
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
