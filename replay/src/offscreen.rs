//! The pictures of a program that swaps a window which it never draws to. They are in a framebuffer object.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, Traits};
use glreel_state_model::{Model, Point};
use glreel_stream::event::ContextId;
use glreel_stream::{Call, FrameEnd, Process, Record};

use crate::egl::GL;
use crate::names::Captured;
use crate::picture::read_framebuffer;
use crate::{Picture, Replayer};

/// Whether frames end at swaps, and all that is drawn goes to framebuffer objects. It reads the calls up to the first
/// that draws to a window.
pub fn draws_only_offscreen(process: &Process) -> bool {
    let (mut model, mut records, mut draws) = (Model::new(), process.records().skip_bulk_data(), false);
    while let Ok(Some(record)) = records.next_record()
        && process.frame_end() == FrameEnd::SWAP
    {
        if let Record::Call(call) = &record
            && let Some(context) = model.current_context(call.place.thread)
            && call.cmd.is(Traits::RENDER)
            && !call.had_no_effect()
            && !context.only_compiles()
        {
            if named_framebuffer(call).map_or(context.bound(Point::DrawFramebuffer).is_none(), |name| name == 0) {
                return false;
            }
            draws |= !call.place.set_up;
        }
        model.apply(&record);
    }
    draws
}

fn named_framebuffer(call: &Call) -> Option<u32> {
    call.args().any(&["drawFramebuffer", "framebuffer"])
}

#[derive(Default)]
pub struct Offscreen {
    /// The live framebuffer that was last drawn to, until it has been read.
    drawn: Option<(ContextId, u32)>,
    picture: Option<Result<Picture, &'static str>>,
}

impl Replayer {
    /// Before a call, where [`crate::Options::offscreen`] is set.
    pub(crate) fn follow_offscreen(&mut self, call: &Call) {
        let Some(context) = self.windows.current.as_ref().filter(|_| !call.place.set_up) else { return };
        let primitives = &context.state.primitives;
        if primitives.inside || primitives.only_compiles() || call.had_no_effect() {
            return;
        }
        if call.cmd.is(Traits::RENDER) {
            let live = |name: u32| context.find(glreel_gl_api::Class::Framebuffer, Captured(name.into()));
            let named = named_framebuffer(call).and_then(live).map(|live| live.name());
            let framebuffer = named.unwrap_or_else(|| GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32);
            self.offscreen.drawn = Some((context.id, framebuffer)).filter(|_| framebuffer != 0);
        } else if may_take_image_away(call.cmd) {
            self.read_offscreen();
        }
    }

    fn read_offscreen(&mut self) {
        let Some((id, framebuffer)) = self.offscreen.drawn.take() else { return };
        let read = self.windows.context(id).and_then(|context| {
            let caps = &context.state.caps;
            let target = if caps.read_framebuffer() { GL_DRAW_FRAMEBUFFER } else { GL_FRAMEBUFFER };
            let bind = caps.spelling(Cmd::glBindFramebuffer).filter(|_| !context.state.primitives.is_compiling())?;
            self.windows.enter(context, || {
                let previous = GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32;
                GL.call(bind, &[target, framebuffer]);
                let picture = read_framebuffer(caps, framebuffer, true);
                GL.call(bind, &[target, previous]);
                GL.error();
                picture
            })
        });
        self.offscreen.picture = Some(read.unwrap_or(Err("the framebuffer that was drawn to cannot be read any more")));
    }

    /// With [`crate::Options::offscreen`], the picture in the framebuffer object that was last drawn to. Until there is
    /// one, and without that option, it is [`Self::picture`].
    pub fn offscreen_picture(&mut self) -> Result<Picture, &'static str> {
        self.read_offscreen();
        self.offscreen.picture.clone().unwrap_or_else(|| self.picture())
    }
}

fn may_take_image_away(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glDeleteFramebuffers
            | Cmd::glDeleteTextures
            | Cmd::glDeleteRenderbuffers
            | Cmd::glFramebufferTexture
            | Cmd::glFramebufferTexture2D
            | Cmd::glFramebufferTextureLayer
            | Cmd::glFramebufferRenderbuffer
            | Cmd::glNamedFramebufferTexture
            | Cmd::glNamedFramebufferTextureLayer
            | Cmd::glNamedFramebufferRenderbuffer
    )
}
