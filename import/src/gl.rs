//! Translates GL calls, and follows the little state that their data depends on.

mod answers;
mod arguments;
mod bindings;

use glreel_gl_api::{Args, Cmd, MAX_PARAMS, Pass, Scalar, Traits, bindings::Point, enums::*, frame};
use glreel_stream::{CallNumber, MemoryKind, wire};

use crate::translator::{Step, Translator, USE_OWN_CAPTURE};
use crate::{trace::Call, window_system::surfaces};
use arguments::Arguments;

pub use bindings::write_to_map;

#[derive(Clone, Copy)]
pub struct Route {
    cmd: Cmd,
    step: Option<Step>,
}

impl Route {
    pub fn of(cmd: Cmd) -> Self {
        let own: Option<Step> = match cmd.canonical() {
            _ if frame::selects_color_buffer(cmd) => Some(select_color_buffer),
            _ if cmd.is(Traits::DRAW) => Some(|translator, _, _| translator.state().next_array = 0),
            _ if cmd.info().params.iter().any(|param| param.pass == Pass::Vertices) => Some(point_array),
            Cmd::glBindVertexBuffer | Cmd::glVertexArrayVertexBuffer => Some(point_array),
            Cmd::glViewport | Cmd::glViewportIndexedf | Cmd::glViewportIndexedfv | Cmd::glViewportArrayv => {
                Some(set_viewport)
            }
            Cmd::glBlitFramebuffer => Some(blit),
            _ => None,
        };
        Self { cmd, step: own.or(bindings::step(cmd)).or(answers::step(cmd)) }
    }

    /// Any other call is whole once it has begun, even if the program then crashed in it.
    pub fn needs_outputs(self) -> bool {
        self.cmd.is(Traits::CREATES | Traits::QUERY) || self.cmd.info().result.scalar != Scalar::Void
    }
}

fn point_array(translator: &mut Translator, _: &Call, args: Args) {
    let state = translator.state();
    state.has_arrays_in_buffers |= state.bindings.buffer(GL_ARRAY_BUFFER) != 0 || args.cmd.position("buffer").is_some();
}

fn select_color_buffer(translator: &mut Translator, call: &Call, args: Args) {
    let buffers = call.arg(args.slots.len() - 1);
    let is_front = buffers.integers().chain([buffers.integer()]).any(|buffer| frame::is_front(buffer as u32));
    if is_front {
        translator.note_front_buffer();
    }
}

fn set_viewport(translator: &mut Translator, call: &Call, args: Args) {
    let numbers: Vec<_> = match args.cmd.canonical() {
        Cmd::glViewport => (0..4).map(|at| call.arg(at).real()).collect(),
        _ if args.slots[0] != 0 => return,
        Cmd::glViewportIndexedf => (1..5).map(|at| call.arg(at).real()).collect(),
        _ => call.arg(args.slots.len() - 1).items().take(4).map(|number| number.real()).collect(),
    };
    if let [x, y, width, height] = numbers[..] {
        let corner = [(x + width) as u32, (y + height) as u32];
        translator.state().viewport = Some(corner);
        reach(translator, corner);
    }
}

/// Some programs draw off screen and blit, and never set a viewport on the window.
fn blit(translator: &mut Translator, _: &Call, args: Args) {
    let side = |first: usize| args.at::<i32>(first).max(args.at(first + 2)).max(0) as u32;
    reach(translator, [side(4), side(5)]);
}

fn reach(translator: &mut Translator, corner: [u32; 2]) {
    if translator.state().bindings.bound(Point::DrawFramebuffer) == 0 {
        surfaces::fit_window(translator, corner);
    }
}

/// Returns false if the call is not written, as a replay must not make it.
#[inline(always)]
pub fn translate(translator: &mut Translator, call: &Call, Route { cmd, step }: Route) -> bool {
    let (is_first_pass, mut error) = (translator.is_first_pass(), wire::NO_CONTEXT);
    if let Some(context) = translator.windows.context() {
        let state = &mut context.gl;
        if !call.is_fake && cmd != Cmd::glGetError {
            state.unchecked = (state.unchecked.0.saturating_add(1), call.number);
        }
        if is_first_pass && step.is_none() {
            return true;
        }
        // apitrace follows an EGL image with a copy of it, which would end the sharing.
        if std::mem::take(&mut state.has_shared_image) && call.is_fake && cmd == Cmd::glTexImage2D {
            return false;
        }
        if cmd.canonical() == Cmd::glArrayElement && !state.has_arrays_in_buffers {
            translator.gap(cmd.name(), "apitrace does not record the client arrays that it reads", USE_OWN_CAPTURE);
            return false;
        }
        error = translator.lookahead.errors.get(&call.number).copied().unwrap_or(0);
    }
    let mut slots = [0; MAX_PARAMS];
    let args = arguments::slots(cmd, call, &mut slots);
    if let Some(step) = step.filter(|_| error == 0) {
        step(translator, call, args);
    }
    write_call(translator, call, args, error)
}

#[inline(always)]
fn write_call(translator: &mut Translator, call: &Call, args: Args, error: u32) -> bool {
    let Some(out) = &mut translator.out else { return true };
    let state = translator.windows.context().map(|context| &mut context.gl).filter(|_| error != wire::NO_CONTEXT);
    let mut arguments =
        Arguments { call, args, state, scratch: &mut translator.scratch, client_array: None, lack: None };
    let fits = out.write_call(|encoder, blocks| arguments.encode(encoder, blocks, error));
    // A replay mirrors client memory from the first pointer into it.
    if let Some((address, bytes)) = arguments.client_array {
        out.memory(MemoryKind::Client, address, bytes);
    }
    let too_large = (!fits).then_some("its data is larger than the format allows");
    if let Some(reason) = too_large.or(arguments.lack).filter(|_| error == 0 && !args.cmd.is(Traits::QUERY)) {
        out.go_to(call.thread, CallNumber(call.number));
        translator.gap(args.cmd.name(), reason, USE_OWN_CAPTURE);
    }
    fits
}
