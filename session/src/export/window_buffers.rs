//! Leads the calls that choose or touch a window's front and accumulation buffers to the runtime's stand-ins.

use glreel_gl_api::{Cmd, Family, Traits, enums::*, frame, primitives::Primitives};
use glreel_inspect::lookup::named_framebuffer;
use glreel_state_model::Point;
use glreel_stream::{Call, event::Profile};

use super::{Exporter, problems::Skip};

/// How the statement of a call changes.
#[derive(Default)]
pub struct Around {
    /// A macro that repeats the statement.
    pub prefix: &'static str,
    /// The runtime has a `begin_` and an `end_` function of this name, which go around the call.
    pub within: Option<&'static str>,
    /// A function of the runtime that takes the place of the command.
    pub instead: Option<&'static str>,
}

fn uses_accumulation(call: &Call) -> bool {
    call.cmd == Cmd::glAccum || call.cmd == Cmd::glClear && call.arg::<u32>(0) & GL_ACCUM_BUFFER_BIT != 0
}

fn clears_first_color(call: &Call) -> bool {
    call.args().named("drawbuffer") == Some(0u32) && call.args().named("buffer") == Some(GL_COLOR)
}

/// Whether the runtime has to see a call as it executes, so that a display list cannot have it.
pub fn needs_runtime(call: &Call, uses_front_buffer: bool) -> bool {
    let may_select = frame::selects_color_buffer(call.cmd) || call.cmd == Cmd::glPopAttrib;
    uses_accumulation(call)
        || call.cmd.family() == Family::Clear && clears_first_color(call)
        || uses_front_buffer && may_select
}

impl Exporter<'_> {
    pub(super) fn window_buffers(&mut self, call: &Call, arguments: &mut [String]) -> Result<Around, Skip> {
        let (cmd, context, mut around) = (call.cmd, self.context()?, Around::default());
        let selects = frame::selects_color_buffer(cmd);
        let touches = cmd.is(Traits::RENDER | Traits::READS_FRAMEBUFFER);
        let Some(format) = context.draw_surface().filter(|_| selects || touches).and_then(|id| self.windows.format(id))
        else {
            return Ok(around);
        };
        let (is_busy, is_desktop) = (self.is_busy(context), context.request().profile != Profile::Es);
        let named = named_framebuffer(call);
        let to_window = named.map_or(context.bound(Point::DrawFramebuffer).is_none(), |name| name == 0);
        let has_front = self.survey.uses_front_buffer && format.double_buffered && is_desktop;
        let accumulates = format.accumulation > 0 && to_window && uses_accumulation(call);
        let clears_window = clears_first_color(call) && to_window && format.double_buffered && is_desktop;

        if let Some(last) = arguments.last_mut().filter(|_| selects && !format.double_buffered)
            && !cmd.info().params.iter().any(|param| param.is_pointer())
            && call.args().slots.last().is_some_and(|&buffer| frame::is_front(buffer as u32))
        {
            *last = format!("window_buffer({last})");
        }
        if is_busy || !touches {
            return Ok(around);
        }
        let is_return = cmd != Cmd::glAccum || call.arg::<u32>(0) == GL_RETURN;
        match named {
            _ if !has_front => {}
            _ if Primitives::follows(cmd) || cmd == Cmd::glBitmap => self.runtime("select_sides_for_primitive();"),
            Some(0) if cmd.is(Traits::RENDER) => around.prefix = "ON_WINDOW_SIDES ",
            None if cmd.is(Traits::RENDER) && is_return => around.prefix = "ON_SELECTED_SIDES ",
            _ => self.runtime("select_sides();"),
        }
        self.tell_if_busy();
        around.within = clears_window.then_some("window_clear");
        if accumulates && cmd == Cmd::glClear {
            self.source.line("clear_accumulation();");
        } else if accumulates {
            around.instead = Some("accumulate");
        }
        Ok(around)
    }
}
