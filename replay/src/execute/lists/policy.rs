//! Tells which calls can only be replayed once their display list runs, from what the whole capture does.

use std::cell::OnceCell;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::{Class, Cmd, Traits, frame};
use glreel_stream::{Call, Process};

use super::forecast::Forecast;
use super::{has_linked_number, may_hold, translated_names};
use crate::execute::{handles, window_buffers};

/// Mesa executes the commands of these at once, though the specification has them compiled.
const UNLISTED_BY_MESA: [&str; 5] = [
    "GL_ARB_direct_state_access",
    "GL_ARB_multi_bind",
    "GL_ARB_shader_image_load_store",
    "GL_EXT_shader_image_load_store",
    "GL_ARB_clear_texture",
];

fn is_unlisted_by_mesa(cmd: Cmd) -> bool {
    cmd.info().providers().any(|provider| UNLISTED_BY_MESA.contains(&provider))
}

/// Whether the captured driver executed a command at once, where the specification has it compiled.
pub fn is_unlisted(cmd: Cmd, captured_caps: &Caps) -> bool {
    (may_hold(cmd) && is_unlisted_by_mesa(cmd) || cmd.is(Traits::SETS_RESIDENCY))
        && captured_caps.has("GL_MESA_window_pos")
}

pub struct ListPolicy {
    process: Process,
    keeps_front: bool,
    accumulates: bool,
    makes_handles: bool,
    /// Whether there is any call that a display list may have to be split at, other than the call of another list.
    may_split_lists: bool,
    /// The lists are read ahead only when the forecast is first needed.
    forecast: OnceCell<Forecast>,
}

impl ListPolicy {
    /// `used` are the commands that the process calls.
    pub fn new(process: &Process, used: &[Cmd], keeps_front: bool, makes_handles: bool) -> Self {
        let (accumulates, forecast) = (used.contains(&Cmd::glAccum), OnceCell::new());
        let may_split_lists = accumulates || makes_handles || used.iter().copied().any(may_hold);
        Self { process: process.clone(), keeps_front, accumulates, makes_handles, may_split_lists, forecast }
    }

    /// Whether what a call means can only be known once its list runs. Most lists bind textures, so those are left to
    /// the forecast.
    fn is_always_late(&self, call: &Call) -> bool {
        translated_names(*call).any(|(class, _)| class != Class::Texture)
            || has_linked_number(call.cmd)
            || self.makes_handles && handles::may_be_in_arguments(call.cmd)
            || may_hold(call.cmd) && is_unlisted_by_mesa(call.cmd)
            || self.needs_window_buffers(call)
    }

    fn forecast(&self) -> &Forecast {
        self.forecast.get_or_init(|| Forecast::of(&self.process, &|call| self.is_always_late(call)))
    }

    pub fn is_late(&self, call: &Call) -> bool {
        self.is_always_late(call) || translated_names(*call).any(|(_, name)| self.forecast().remakes(name.0))
    }

    pub fn may_call_split_list(&self, call: &Call) -> bool {
        // With a front buffer or handles, a list that executes as it is compiled is split at each draw.
        let splits_at_draws = self.keeps_front || self.makes_handles;
        self.may_split_lists && (splits_at_draws || self.forecast().calls_split_list(call))
    }

    pub fn needs_window_buffers(&self, call: &Call) -> bool {
        let chooses_side = frame::selects_color_buffer(call.cmd)
            || matches!(call.cmd, Cmd::glPopAttrib | Cmd::glClear)
            || call.cmd.is(Traits::READS_FRAMEBUFFER);
        self.keeps_front && chooses_side
            || self.accumulates && window_buffers::uses_accumulation(call)
            || window_buffers::clears_one_buffer(call.cmd)
    }
}
