//! Leads the calls that touch a window's front or accumulation buffer to its stand-in, as a pbuffer has neither.

use glreel_gl_api::enums::*;
use glreel_gl_api::primitives::Primitives;
use glreel_gl_api::{Cmd, Traits};
use glreel_stream::Call;

use super::Skip;
use super::pointers::Prepared;
use crate::windows::Side;
use crate::{Kind, Replayer};

pub fn reads_framebuffer(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glReadPixels
            | Cmd::glReadnPixels
            | Cmd::glCopyPixels
            | Cmd::glBlitFramebuffer
            | Cmd::glBlitNamedFramebuffer
            | Cmd::glCopyColorTable
            | Cmd::glCopyColorSubTable
            | Cmd::glCopyConvolutionFilter1D
            | Cmd::glCopyConvolutionFilter2D
            | Cmd::glCopyTexImage1D
            | Cmd::glCopyTexImage2D
            | Cmd::glCopyTexSubImage1D
            | Cmd::glCopyTexSubImage2D
            | Cmd::glCopyTexSubImage3D
            | Cmd::glCopyTextureSubImage1D
            | Cmd::glCopyTextureSubImage2D
            | Cmd::glCopyTextureSubImage3D
            | Cmd::glCopyTextureImage1DEXT
            | Cmd::glCopyTextureImage2DEXT
            | Cmd::glCopyTextureSubImage1DEXT
            | Cmd::glCopyTextureSubImage2DEXT
            | Cmd::glCopyTextureSubImage3DEXT
            | Cmd::glCopyMultiTexImage1DEXT
            | Cmd::glCopyMultiTexImage2DEXT
            | Cmd::glCopyMultiTexSubImage1DEXT
            | Cmd::glCopyMultiTexSubImage2DEXT
            | Cmd::glCopyMultiTexSubImage3DEXT
    )
}

/// The commands that [`crate::windows::while_clearable`] has to see as they execute.
pub fn clears_one_buffer(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glClearBufferfv | Cmd::glClearBufferiv | Cmd::glClearBufferuiv)
}

pub fn uses_accumulation(call: &Call) -> bool {
    call.cmd == Cmd::glAccum || call.cmd == Cmd::glClear && call.arg::<u32>(0) & GL_ACCUM_BUFFER_BIT != 0
}

impl Replayer {
    /// Before a call that renders or reads, and that the driver is going to execute. `Skip::Quietly` if it is done.
    pub(super) fn prepare_window_buffers(&mut self, call: &Call, prepared: &Prepared) -> Result<(), Skip> {
        let accumulates = uses_accumulation(call) && self.windows.accumulates();
        let draws_to_both = self.windows.keeps_front && self.choose_sides(call, prepared);
        if accumulates && call.cmd == Cmd::glAccum {
            let (operation, factor) = (call.arg(0), call.arg(1));
            if draws_to_both && operation == GL_RETURN {
                self.windows.also_draw_to_front(|windows| windows.accumulate(operation, factor));
            }
            self.windows.accumulate(operation, factor);
            return Err(Skip::Quietly);
        }
        if accumulates {
            self.windows.clear_accumulation();
        }
        if draws_to_both && (Primitives::follows(call.cmd) || call.cmd == Cmd::glBitmap) {
            self.windows.leave_front_behind();
        } else if draws_to_both {
            self.windows.also_draw_to_front(|_| _ = prepared.invoke());
        }
        Ok(())
    }

    /// True if the call draws to both sides, of which the back is then current.
    fn choose_sides(&mut self, call: &Call, prepared: &Prepared) -> bool {
        let (renders, reads) = (call.cmd.is(Traits::RENDER), reads_framebuffer(call.cmd));
        let named: Option<u32> = prepared.args().any(&["drawFramebuffer", "framebuffer"]);
        let both = self.windows.follow_selected_buffers(named != Some(0)) && renders && named.unwrap_or(0) == 0;
        if (reads || !both && self.windows.side(0) == Side::Front) && self.windows.catch_up_front() {
            let reason =
                "primitives were drawn to the front and back buffers at once, and the front is taken to equal the back";
            let advice = "check the picture with --verify";
            self.diagnostics.add(self.place, Kind::Unsupported, call.cmd.name(), reason, advice);
        }
        if reads {
            self.windows.share_depth_with_read_side();
        }
        both
    }
}
