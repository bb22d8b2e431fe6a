//! Decides which calls a display list holds back, and opens and closes the driver's lists around them.

use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::Direction;
use glreel_gl_api::{Class, Cmd, Traits, frame, textures};
use glreel_stream::Call;
use glreel_stream::owned::OwnedCall;

use super::{
    FIRST_PIECE, Forecast, OpenList, Part, Phase, calls_lists, has_linked_number, has_pixels, translated_names,
};
use crate::context::Context;
use crate::egl::GL;
use crate::execute::steps::current;
use crate::execute::{Route, Skip, handles, window_buffers};
use crate::{Kind, Replayer};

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

/// Whether a call that follows a held one is cheaper to hold as well than to begin a piece for.
fn is_simple_state(cmd: Cmd, route: Route) -> bool {
    matches!(route, Route::Plain(..))
        && !cmd.is(Traits::IN_BEGIN)
        && cmd.info().providers().next() == Some("GL_VERSION_1_0")
}

impl Context {
    /// Ends the driver's list, if it has one open.
    fn end_piece(&mut self) {
        let lists = &mut self.state.lists;
        let Some(open) = lists.open.as_mut().filter(|_| lists.phase == Phase::Compiling) else { return };
        GL.call(Cmd::glEndList, &[]);
        open.parts.push(Part::Piece { list: open.piece.0, renders: open.piece.1 });
        lists.phase = Phase::BetweenPieces;
    }

    /// Before a call goes to the driver while the program has a list open.
    pub(in crate::execute) fn continue_list(&mut self, cmd: Cmd) {
        let lists = &mut self.state.lists;
        let Some(open) = lists.open.as_mut().filter(|_| !cmd.is(Traits::NEVER_LISTED)) else { return };
        if lists.phase == Phase::BetweenPieces {
            open.piece = (self.group.borrow_mut().split_lists.new_piece_name(), false);
            GL.call(Cmd::glNewList, &[open.piece.0, open.mode]);
            lists.phase = Phase::Compiling;
        }
        open.piece.1 |= cmd.is(Traits::RENDER);
    }

    /// A list cannot end within a primitive that it executes, and drivers are slow on one that is split.
    pub(in crate::execute) fn can_split_list(&self) -> bool {
        self.state.lists.open.as_ref().is_some_and(|open| open.can_split)
            && !self.state.primitives.is_within_primitive()
    }

    /// For `glEndList`. True if the driver has no list to end.
    fn close_list(&mut self) -> bool {
        let lists = &mut self.state.lists;
        let has_ended = std::mem::take(&mut lists.phase) == Phase::BetweenPieces;
        let Some(OpenList { name, mut parts, piece: (list, renders), .. }) = lists.open.take() else { return false };
        let split = &mut self.group.borrow_mut().split_lists;
        split.remove(name);
        if !parts.is_empty() {
            parts.extend((!has_ended).then_some(Part::Piece { list, renders }));
            split.parts.insert(name, parts.into());
        }
        has_ended
    }
}

impl Replayer {
    /// After a `glNewList` that succeeded.
    pub(in crate::execute) fn open_list(&mut self, name: u32, mode: u32) -> Result<(), Skip> {
        let Context { state, group, .. } = current(&mut self.windows)?;
        let split = &group.borrow().split_lists;
        let can_split = !split.called_by_driver.contains(&name);
        state.lists.open = Some(OpenList { name, mode, parts: Vec::new(), piece: (name, false), can_split });
        state.lists.phase = Phase::Compiling;
        let has_pieces = |parts: &[Part]| parts.iter().any(|part| matches!(part, Part::Held { .. }));
        let reason = if name.wrapping_sub(FIRST_PIECE) < 1 << 24 {
            "its name is one of those that replay keeps for lists of its own"
        } else if !can_split && split.parts.get(&name).is_some_and(|parts| has_pieces(parts)) {
            "another list calls this one within a primitive, and will not follow its new contents"
        } else {
            return Ok(());
        };
        Err(Skip::Because(Kind::Unsupported, reason.to_owned()))
    }

    /// Runs `work` as if the program had no list open, where [`Context::can_split_list`].
    pub(in crate::execute) fn outside_list<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, Skip> {
        let context = current(&mut self.windows)?;
        context.end_piece();
        let state = &mut context.state;
        let (open, compiling) = (state.lists.open.take(), state.primitives.replace_open_list(None));
        state.lists.phase = Phase::Executing;
        let result = work(self);
        let state = &mut current(&mut self.windows)?.state;
        state.primitives.replace_open_list(compiling);
        (state.lists.open, state.lists.phase) = (open, Phase::BetweenPieces);
        Ok(result)
    }

    /// Whether what a call means can only be known once its list runs. Most lists bind textures, so those are left to
    /// the forecast.
    fn is_always_late(&self, call: &Call) -> bool {
        translated_names(*call).any(|(class, _)| class != Class::Texture)
            || has_linked_number(call.cmd)
            || self.commands_used.makes_handles && handles::may_be_in_arguments(call.cmd)
            || super::may_hold(call.cmd) && is_unlisted_by_mesa(call.cmd)
            || self.needs_window_buffers(call)
    }

    /// Whether the captured driver executed a command at once, where the specification has it compiled.
    fn is_unlisted(&self, cmd: Cmd, context: &Context) -> bool {
        (super::may_hold(cmd) && is_unlisted_by_mesa(cmd) || handles::sets_residency(cmd))
            && context.state.captured_caps.has("GL_MESA_window_pos")
    }

    fn forecast(&self) -> &Forecast {
        self.commands_used.lists(|call| self.is_always_late(call))
    }

    fn is_late(&self, call: &Call) -> bool {
        self.is_always_late(call) || translated_names(*call).any(|(_, name)| self.forecast().remakes(name.0))
    }

    fn may_call_split_list(&self, call: &Call) -> bool {
        // With these, a list that executes as it is compiled is split at each draw.
        let splits_at_draws = self.windows.keeps_front || self.commands_used.makes_handles;
        self.commands_used.may_split_lists && (splits_at_draws || self.forecast().calls_split_list(call))
    }

    fn needs_window_buffers(&self, call: &Call) -> bool {
        let chooses_side = frame::selects_color_buffer(call.cmd)
            || matches!(call.cmd, Cmd::glPopAttrib | Cmd::glClear)
            || window_buffers::reads_framebuffer(call.cmd);
        self.windows.keeps_front && chooses_side
            || self.commands_used.accumulates && window_buffers::uses_accumulation(call)
            || window_buffers::clears_one_buffer(call.cmd)
    }

    /// Sees each call that is made while the program has a list open. True if the driver is not to have it now.
    pub(in crate::execute) fn hold_back(&mut self, call: &Call, route: Route) -> Result<bool, Skip> {
        let context = current(&mut self.windows)?;
        if call.cmd == Cmd::glEndList && context.close_list() {
            context.follow_primitives(call.args(), &[]);
            return Ok(true);
        }
        if call.cmd == Cmd::glNewList {
            // That is an error, which a driver between two pieces would not see.
            return Ok(context.state.lists.phase == Phase::BetweenPieces);
        }
        let executes = !context.state.primitives.only_compiles();
        let is_proxy = || has_pixels(call.cmd) && call.args().named("target").is_some_and(textures::is_proxy);
        if call.cmd.is(Traits::NEVER_LISTED) || call.error != 0 && !executes || is_proxy() {
            return Ok(false);
        }
        let Some(context) = self.windows.current.as_deref() else { return Ok(false) };
        let state = &context.state;
        // GL copies pixels out of a buffer as it compiles, so only the driver can keep those.
        let can_hold =
            context.can_split_list() && !(has_pixels(call.cmd) && Direction::Unpack.buffer(&GL, &state.caps) != 0);
        if calls_lists(call.cmd) {
            let may_split = self.may_call_split_list(call);
            let called = || context.called_lists(call);
            // Ending the first piece would replace the earlier list of its name, which is the one to run.
            let is_replaced = |list| executes && state.lists.open.as_ref().is_some_and(|open| open.name == list);
            let is_unbalanced = |list| context.group.borrow().lists.contains(list);
            if !may_split || !can_hold || called().any(|list| is_replaced(list) || is_unbalanced(list)) {
                let called: Vec<_> = may_split.then(called).into_iter().flatten().collect();
                context.group.borrow_mut().split_lists.called_by_driver.extend(called);
                return Ok(false);
            }
        } else if self.is_unlisted(call.cmd, context) {
            if can_hold {
                self.outside_list(|replayer| replayer.call(call))?;
            }
            return Ok(can_hold);
        } else if !(state.lists.phase == Phase::BetweenPieces && is_simple_state(call.cmd, route) || self.is_late(call))
        {
            return Ok(false);
        } else if !can_hold {
            return self.translate_early(call).map(|()| false);
        }
        let swaps_bytes = has_pixels(call.cmd).then(|| GL.integer(GL_UNPACK_SWAP_BYTES) != 0);
        if executes {
            self.outside_list(|replayer| replayer.call(call))?;
        }
        let context = current(&mut self.windows)?;
        context.end_piece();
        let held = Part::Held { call: OwnedCall::new(call), swaps_bytes };
        context.state.lists.open.iter_mut().zip([held]).for_each(|(open, held)| open.parts.push(held));
        Ok(true)
    }

    /// For a call that should be held and cannot be. Its list reports it once a name has come to mean another object.
    fn translate_early(&mut self, call: &Call) -> Result<(), Skip> {
        let loses_window_buffers = self.needs_window_buffers(call);
        let context = current(&mut self.windows)?;
        if context.state.primitives.is_within_primitive() {
            return Ok(());
        }
        let names: Vec<_> = translated_names(*call)
            .map(|(class, name)| Part::Translated(class, name, context.translate(class, name.0).ok()))
            .collect();
        context.state.lists.open.iter_mut().zip([names]).for_each(|(open, names)| open.parts.extend(names));
        if loses_window_buffers || has_linked_number(call.cmd) && context.group.borrow().programs.any_moved() {
            let reason = "another list calls its list within a primitive, so the call is left to the driver as it is";
            self.report(Kind::Unsupported, call.cmd.name(), reason);
        }
        Ok(())
    }
}
