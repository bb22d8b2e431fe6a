//! The pictures of a program that swaps a window which it never draws to. They are in a framebuffer object.

use glreel_gl_api::{Class, Cmd, Traits, dispatch::GL, enums::*};
use glreel_inspect::lookup::named_framebuffer;
use glreel_pixels::Picture;
use glreel_state_model::{Model, Point};
use glreel_stream::{Call, FrameEnd, Process, Record, event::ContextId};

use crate::{framebuffers::while_drawing_to, names::Captured, picture::of_framebuffer, window_system::WindowSystem};

/// Whether frames end at swaps, and all that is drawn goes to framebuffer objects. This reads the calls up to the first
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
        if model.apply(&record).is_err() {
            return false;
        }
    }
    draws
}

#[derive(Default)]
pub struct Offscreen {
    /// The live framebuffer that was last drawn to, until it has been read.
    drawn: Option<(ContextId, u32)>,
    picture: Option<Result<Picture, &'static str>>,
}

impl Offscreen {
    /// Sees each call before it is made.
    pub fn follow(&mut self, system: &WindowSystem, call: &Call) {
        let Some(context) = system.current.as_ref().filter(|_| !call.place.set_up) else { return };
        let primitives = &context.state.primitives;
        if primitives.inside || primitives.only_compiles() || call.had_no_effect() {
            return;
        }
        if call.cmd.is(Traits::RENDER) {
            let live = |name: u32| context.find(Class::Framebuffer, Captured(name.into()));
            let named = named_framebuffer(call).and_then(live).map(|live| live.name());
            let framebuffer = named.unwrap_or_else(|| GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32);
            self.drawn = Some((context.id, framebuffer)).filter(|_| framebuffer != 0);
        } else if may_take_image_away(call.cmd) {
            self.read(system);
        }
    }

    fn read(&mut self, system: &WindowSystem) {
        let Some((id, framebuffer)) = self.drawn.take() else { return };
        let read = system.context(id).and_then(|context| {
            let caps = &context.state.caps;
            caps.spelling(Cmd::glBindFramebuffer).filter(|_| !context.state.primitives.is_compiling())?;
            system.in_context(context, || {
                let picture = while_drawing_to(caps, framebuffer, || of_framebuffer(caps, framebuffer, true));
                GL.error();
                picture
            })
        });
        self.picture = Some(read.unwrap_or(Err("the framebuffer that was drawn to cannot be read any more")));
    }

    /// The picture in the framebuffer object that was last drawn to, if any was.
    pub fn picture(&mut self, system: &WindowSystem) -> Option<Result<Picture, &'static str>> {
        self.read(system);
        self.picture.clone()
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
