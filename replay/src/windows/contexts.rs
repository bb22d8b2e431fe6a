//! Makes the context that a capture asks for, or the nearest stand-in that the driver has.

use std::rc::Rc;

use glreel_stream::event::{ContextId, ContextRequest, Profile};

use super::{Shortfall, Windows, check_alive};
use crate::Error;
use crate::context::{Context, State};

impl Windows {
    pub(super) fn create_context(
        &mut self,
        id: ContextId,
        share: Option<ContextId>,
        request: ContextRequest,
    ) -> Result<Shortfall, Error> {
        check_alive(self.contexts.len() + usize::from(self.current.is_some()), "contexts")?;
        let share = share.and_then(|share| self.context(share));
        let create = |request: &ContextRequest| self.display.context(request, share.map(|share| &*share.live));
        // Any version that the driver has is better than none, and each call that it lacks is then reported.
        let (major, minor) = match request.profile {
            Profile::Es => (request.major.min(2), 0),
            Profile::Core => (3, 2),
            Profile::Compatibility => (1, 0),
        };
        let modest = ContextRequest { major, minor, robust: false, forward_compatible: false, ..request };
        let core = ContextRequest { profile: Profile::Core, major: 3, minor: 2, ..modest };
        let legacy = request.profile == Profile::Compatibility;
        // Some builds of Mesa have no GLES, and desktop GL takes its calls and shaders.
        let desktop = ContextRequest { profile: Profile::Compatibility, major: 4, minor: 3, ..modest };
        let stand_in = if legacy { Some(core) } else { (request.profile == Profile::Es).then_some(desktop) };
        let choices = [request, modest].into_iter().filter(|_| !(legacy && self.core_only)).chain(stand_in);
        let described = format!(
            "an OpenGL{} {}.{} context",
            if request.profile == Profile::Es { " ES" } else { "" },
            request.major,
            request.minor
        );
        let Some((made, live)) = choices.into_iter().find_map(|choice| Some((choice, create(&choice)?))) else {
            return Err(self.unsupported(described));
        };
        let group = share.map(|share| share.group.clone()).unwrap_or_default();
        let stands_in_for = Some(request.profile).filter(|&wanted| wanted != made.profile);
        self.emulates_gles |= stands_in_for == Some(Profile::Es);
        let context =
            Context { id, live: Rc::new(live), group, destroyed: false, stands_in_for, state: State::default() };
        self.contexts.insert(id, Box::new(context));
        Ok((made != request && stands_in_for.is_none())
            .then(|| format!("the driver cannot create {described} as asked, so its best one is used")))
    }
}
