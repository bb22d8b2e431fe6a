//! Leads the calls that choose or touch a window's front and accumulation buffers to the runtime's stand-ins.

use glreel_gl_api::{Cmd, Traits, enums::*, frame, primitives::Primitives};
use glreel_inspect::lookup::named_framebuffer;
use glreel_state_model::Point;
use glreel_stream::{Call, event::Profile};

use super::{Exporter, problems::Skip, survey::is_listed};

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

impl Exporter<'_> {
    pub(super) fn window_buffers(&mut self, call: &Call, arguments: &mut [String]) -> Result<Around, Skip> {
        let (cmd, context, mut around) = (call.cmd, self.context()?, Around::default());
        let selects = frame::selects_color_buffer(cmd);
        let touches = cmd.is(Traits::RENDER | Traits::READS_FRAMEBUFFER);
        let Some(format) = context.draw_surface().filter(|_| selects || touches).and_then(|id| self.windows.format(id))
        else {
            return Ok(around);
        };
        let (is_listed, is_desktop) = (is_listed(context, cmd), context.request().profile != Profile::Es);
        let is_busy = context.is_between_begin_and_end() || context.open_list().is_some();
        let executes_listed = is_listed && !context.only_compiles();
        let named = named_framebuffer(call);
        let to_window = named.map_or(context.bound(Point::DrawFramebuffer).is_none(), |name| name == 0);
        let has_front = self.survey.uses_front_buffer && format.double_buffered && is_desktop;
        let clears_accumulation = cmd == Cmd::glClear && call.arg::<u32>(0) & GL_ACCUM_BUFFER_BIT != 0;
        let accumulates = format.accumulation > 0 && to_window && (cmd == Cmd::glAccum || clears_accumulation);
        let clears_color = call.args().named("drawbuffer") == Some(0u32) && call.args().named("buffer") == Some(GL_COLOR);
        let clears_window = clears_color && to_window && format.double_buffered && is_desktop;

        if is_listed && (accumulates || clears_window || has_front && (selects || executes_listed)) {
            self.report(cmd.name(), "in a display list, it cannot reach the stand-in for the window's own buffer");
        }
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
        if accumulates && clears_accumulation {
            self.source.line("clear_accumulation();");
        } else if accumulates {
            around.instead = Some("accumulate");
        }
        Ok(around)
    }
}
