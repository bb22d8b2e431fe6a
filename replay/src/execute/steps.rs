//! The calls that need something done before or after them.

use glreel_gl_api::buffers::MapRole;
use glreel_gl_api::enums::*;
use glreel_gl_api::primitives::Primitives;
use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits};
use glreel_stream::event::{DigestKind, Profile};
use glreel_stream::{Call, FrameEnd, wire};

use super::handles::{self, ClientHandles};
use super::lists::{Phase, calls_lists};
use super::pointers::Prepared;
use super::window_buffers::reads_framebuffer;
use super::{Route, Skip, arrays, gles, is_void, malformed, maps, programs, recipes, waits, zeroing};
use crate::context::Context;
use crate::egl::GL;
use crate::names::{Captured, Live};
use crate::{Kind, Replayer};

const ANY_FRAME_END: FrameEnd = FrameEnd::READ_PIXELS.or(FrameEnd::FINISH).or(FrameEnd::FLUSH);

pub fn has_steps(cmd: Cmd) -> bool {
    cmd.is(Traits::RENDER | Traits::DRAW | Traits::CREATES | Traits::DELETES)
        || ANY_FRAME_END.is_at(cmd)
        || Primitives::follows(cmd)
        || MapRole::of(cmd).is_some()
        || reads_framebuffer(cmd)
        || programs::has_steps(cmd)
        || recipes::has_steps(cmd)
        || waits::has_steps(cmd)
        || zeroing::allocates(cmd)
        || glreel_gl_api::frame::selects_color_buffer(cmd)
        || checks_framebuffer(cmd)
}

fn checks_framebuffer(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glCheckFramebufferStatus | Cmd::glCheckNamedFramebufferStatus)
}

/// The current context of a call that has one.
pub fn current(windows: &mut crate::windows::Windows) -> Result<&mut Context, Skip> {
    windows.current.as_deref_mut().ok_or_else(|| malformed("no context is current"))
}

impl Replayer {
    pub(super) fn run(&mut self, call: &Call) -> Result<(), Skip> {
        if call.error == wire::NO_CONTEXT {
            return Ok(());
        }
        let context = current(&mut self.windows)?;
        if is_void(call, context) {
            return Ok(());
        }
        let route = match context.state.routes[call.cmd.index()] {
            Some(route) => route,
            None => Route::of(call.cmd, context, &self.commands_used),
        };
        context.state.routes[call.cmd.index()] = Some(route);
        if call.cmd.is(Traits::QUERY) {
            return self.answered(call);
        }
        let mut prepared = Prepared::new(route.command(call.cmd, &context.state)?, call);
        if context.state.primitives.inside && !call.cmd.is(Traits::IN_BEGIN) && call.error == 0 {
            // The capture recorded it as a success, so its glBegin had failed.
            context.state.primitives.inside = false;
            GL.error();
        }
        if call.cmd.canonical() == Cmd::glProgramBinary {
            return self.load_binary(call);
        }
        if context.state.lists.phase != Phase::Executing && self.hold_back(call, route)? {
            return Ok(());
        }
        if calls_lists(call.cmd) && !current(&mut self.windows)?.calls_whole_lists(call) {
            return self.run_lists(call);
        }
        self.translate(call, &mut prepared)?;
        let context = current(&mut self.windows)?;
        maps::before(context, call, &mut prepared)?;
        let hidden = arrays::check(&mut context.state, &mut self.client_memory, &mut prepared)?;
        let client_handles = self.prepare_to_execute(call, &prepared)?;
        current(&mut self.windows)?.continue_list(call.cmd);
        zeroing::supply_data(&self.windows, &mut prepared);
        let result = self.invoke(call, &prepared)?;
        client_handles.put_back(&mut self.client_memory);
        drop(hidden);
        // A name that may be gone must not be used again, whatever the error was about.
        if self.outcome(call, &prepared, route)? == 0 || call.cmd.is(Traits::PARTIAL | Traits::DELETES) {
            self.after(call, &mut prepared, result)?;
        }
        Ok(())
    }

    /// Turns the recorded arguments into live ones.
    fn translate(&mut self, call: &Call, prepared: &mut Prepared) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        prepared.fill(call, context, &mut self.client_memory)?;
        programs::translate_numbers(context, call, prepared)?;
        if context.stands_in_for == Some(Profile::Es) {
            gles::adapt(call, prepared)?;
        } else if context.stands_in_for == Some(Profile::Core) {
            gles::adapt_painter(&context.state.caps, call, prepared)?;
        }
        if self.commands_used.makes_handles {
            handles::translate_arguments(context, call, prepared)?;
            handles::before_call(context, prepared.args());
        }
        super::color_buffers::respell(&self.windows, call, prepared)?;
        let params = call.cmd.info().params;
        if let Some(at) = params.iter().position(|param| param.meaning == Meaning::Name(Class::EglImage)) {
            prepared.slots[at] = self.live_image(call, call.arg(at))?;
        }
        Ok(())
    }

    /// Makes the call, and makes up for the ways in which a pbuffer is not the captured surface.
    fn invoke(&self, call: &Call, prepared: &Prepared) -> Result<u64, Skip> {
        if waits::has_steps(call.cmd) {
            return waits::invoke(call, prepared);
        }
        let surface = call.cmd.is(Traits::RENDER).then(|| self.windows.bound_surface(0)).flatten();
        let Some((Context { state, stands_in_for, .. }, surface)) = self.windows.current.as_deref().zip(surface) else {
            return Ok(prepared.invoke());
        };
        let _linear = (*stands_in_for == Some(Profile::Es) && !surface.format.srgb).then(gles::LinearWindow::enter);
        let may_clear = !call.cmd.is(Traits::DRAW) && !state.primitives.is_compiling();
        Ok(match surface.format.double_buffered && may_clear {
            true => crate::windows::while_clearable(&state.caps, prepared.args(), || prepared.invoke()),
            false => prepared.invoke(),
        })
    }

    /// A query is not made, but its answer may show that the program waited, or took a binary.
    fn answered(&mut self, call: &Call) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        if let Some((DigestKind::ProgramBinary, hash)) = self.notes.digest
            && call.cmd.canonical() == Cmd::glGetProgramBinary
        {
            self.recipes.binary_taken(context, Captured(call.arg(0)), hash);
        }
        waits::answered(context, call)
    }

    /// Before a call that may render, read a framebuffer or dispatch, unless it only goes into a display list.
    pub(super) fn prepare_to_execute(&mut self, call: &Call, prepared: &Prepared) -> Result<ClientHandles, Skip> {
        let (keeps_front, context) = (self.windows.keeps_front, current(&mut self.windows)?);
        let (primitives, runs_shaders) = (&context.state.primitives, call.cmd.is(Traits::RENDER | Traits::DISPATCH));
        let executes = !primitives.inside && (!primitives.only_compiles() || call.cmd.is(Traits::NEVER_LISTED));
        if !executes || !runs_shaders && !reads_framebuffer(call.cmd) {
            return Ok(ClientHandles::default());
        }
        let reads_handles = runs_shaders && context.group.borrow().handles.any_moved();
        if (keeps_front || reads_handles) && context.can_split_list() {
            return self.outside_list(|replayer| replayer.prepare_to_execute(call, prepared))?;
        }
        let in_client_memory = match reads_handles {
            true => handles::translate_inputs(context, &mut self.client_memory, prepared)?,
            false => ClientHandles::default(),
        };
        self.prepare_window_buffers(call, prepared).map(|()| in_client_memory)
    }

    /// Capture follows an image from outside GL with an upload of its contents, where it can read them.
    fn live_image(&self, call: &Call, image: u64) -> Result<u64, Skip> {
        match self.windows.image(image) {
            Some(Some(live)) => Ok(live),
            Some(None) if call.cmd == Cmd::glEGLImageTargetTexture2DOES => Err(Skip::Quietly),
            _ => Err(Skip::because(Kind::Unrecorded, "its EGL image comes from outside GL")),
        }
    }

    /// The error that the call raised, which is reported if it is new.
    fn outcome(&mut self, call: &Call, prepared: &Prepared, route: Route) -> Result<u32, Skip> {
        let context = current(&mut self.windows)?;
        if Primitives::follows(call.cmd) {
            context.follow_primitives(prepared.args(), if call.cmd == Cmd::glCallLists { call.data(2) } else { &[] });
        }
        let state = &mut context.state;
        let error = if state.primitives.allows_asking() { GL.error() } else { 0 };
        match (route, call.cmd.canonical()) {
            (Route::Plain(_, Some(change), _), _) => {
                state.arrays.follow(change, prepared.args(), error == 0 && state.primitives.allows_asking())
            }
            (_, Cmd::glBindVertexBuffers | Cmd::glVertexArrayVertexBuffers) => {
                state.arrays.binds_buffers(prepared.args(), unbinds_any(call))
            }
            (_, Cmd::glCallList | Cmd::glCallLists) => state.arrays.list_called(),
            _ => {}
        }
        if error != 0 && call.error == 0 {
            self.report_error(call, error);
        }
        Ok(error)
    }

    fn after(&mut self, call: &Call, prepared: &mut Prepared, result: u64) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        if call.cmd.is(Traits::CREATES | Traits::DELETES) {
            follow_names(context, call, prepared, result);
        }
        let mapped = maps::after(context, prepared, result);
        self.recipes.follow(context, call, prepared, result);
        match call.cmd {
            Cmd::glNewList => self.open_list(call.arg(0), call.arg(1))?,
            Cmd::glDeleteLists => context.group.borrow_mut().split_lists.delete(call.arg(0), call.arg(1)),
            _ if self.commands_used.makes_handles => handles::follow(context, call, result),
            _ => {}
        }
        if programs::has_steps(call.cmd) {
            self.follow_program(call, prepared, result)?;
        }
        if self.windows.zeroes_storage && zeroing::allocates(call.cmd) {
            zeroing::zero(&self.windows, prepared.args());
        }
        if checks_framebuffer(call.cmd) && call.result as u32 == GL_FRAMEBUFFER_COMPLETE && result != call.result {
            let reason = format!("it gives {}, where the captured framebuffer was complete", label(result as u32));
            return Err(Skip::Because(Kind::IncompleteFramebuffer, reason));
        }
        // SAFETY: the buffer has just been mapped, and a digest is only taken of a mapping that can be read.
        let mapped = mapped
            .map(|mapping| unsafe { std::slice::from_raw_parts(mapping.address as *const u8, mapping.len as usize) });
        self.verify(call.cmd.name(), |_| Some(wire::digest(mapped.unwrap_or(prepared.output()))));
        Ok(())
    }
}

/// Whether a call that binds several vertex buffers may leave a binding with none.
fn unbinds_any(call: &Call) -> bool {
    call.cmd.position("buffers").is_none_or(|at| call.data(at).is_empty() || call.elements(at).any(|name| name == 0))
}

fn follow_names(context: &mut Context, call: &Call, prepared: &Prepared, result: u64) {
    let info = call.cmd.info();
    if let Meaning::Name(class) = info.result.meaning
        && call.result != 0
    {
        context.remember(class, Captured(call.result), Live::from_driver(result));
    }
    for (at, param) in info.params.iter().enumerate() {
        match (param.meaning, param.pass) {
            (Meaning::Name(class), Pass::Out(_)) => {
                for (name, live) in call.elements(at).zip(param.scalar.elements(prepared.output())) {
                    context.remember(class, Captured(name), Live::from_driver(live));
                }
            }
            (Meaning::Name(class), _) if call.cmd.is(Traits::DELETES) => {
                call.elements(at).for_each(|name| context.forget(class, Captured(name)))
            }
            _ => {}
        }
    }
}
