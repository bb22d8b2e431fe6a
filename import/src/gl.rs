//! Translates GL calls, and follows the little state that their data depends on.

mod answers;
mod arguments;
mod bindings;
mod links;
mod maps;

use glreel_gl_api::bindings::Point;
use glreel_gl_api::buffers::MapRole;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Args, Cmd, MAX_PARAMS, Pass, Scalar, Traits, frame};
use glreel_stream::event::{ContextId, Event};
use glreel_stream::{CallNumber, MemoryKind, wire};
use rustc_hash::FxHashMap;

use crate::trace::Call;
use crate::translator::{Translator, USE_OWN_CAPTURE};
use arguments::Arguments;
use bindings::Bindings;
pub use links::Link;
use maps::Maps;

/// What the translation keeps of one context.
#[derive(Default)]
pub struct State {
    bindings: Bindings,
    /// The far corner of the latest viewport.
    pub viewport: Option<[u32; 2]>,
    /// How many calls there have been since `glGetError`, and the number of the last.
    unchecked: (u32, u64),
    /// Where the next client array goes. apitrace repeats them all before each draw.
    next_array: u64,
    has_arrays_in_buffers: bool,
    /// Whether the latest call gave a texture an EGL image that a replay can share.
    has_shared_image: bool,
}

/// What it keeps for all contexts.
#[derive(Default)]
pub struct Shared {
    maps: Maps,
    /// The call that last linked each program of each share group.
    links: FxHashMap<(ContextId, u32), u64>,
    uses_front_buffer: bool,
    scratch: Vec<u8>,
}

/// What to do besides writing the call.
type Step = fn(&mut Translator, &Call, Args);

#[derive(Clone, Copy)]
pub struct Route {
    cmd: Cmd,
    step: Option<Step>,
}

impl Route {
    pub fn of(cmd: Cmd) -> Self {
        let own: Option<Step> = match cmd.canonical() {
            _ if MapRole::of(cmd).is_some() => Some(maps::follow),
            _ if frame::selects_color_buffer(cmd) => Some(select_color_buffer),
            _ if cmd.is(Traits::DRAW) => Some(|translator, _, _| state(translator).next_array = 0),
            _ if cmd.info().params.iter().any(|param| param.pass == Pass::Vertices) => Some(point_array),
            Cmd::glBindVertexBuffer | Cmd::glVertexArrayVertexBuffer => Some(point_array),
            Cmd::glViewport | Cmd::glViewportIndexedf | Cmd::glViewportIndexedfv | Cmd::glViewportArrayv => {
                Some(set_viewport)
            }
            Cmd::glBlitFramebuffer => Some(blit),
            _ => None,
        };
        Self { cmd, step: own.or(bindings::step(cmd)).or(links::step(cmd)).or(answers::step(cmd)) }
    }

    /// Any other call is whole once it has begun, even if the program then crashed in it.
    pub fn needs_outputs(self) -> bool {
        self.cmd.is(Traits::CREATES | Traits::QUERY) || self.cmd.info().result.scalar != Scalar::Void
    }
}

/// Steps are taken only where a context is current.
fn state<'a>(translator: &'a mut Translator) -> &'a mut State {
    &mut translator.windows.context().expect("a context is current").gl
}

fn point_array(translator: &mut Translator, _: &Call, args: Args) {
    let state = state(translator);
    state.has_arrays_in_buffers |= state.bindings.buffer(GL_ARRAY_BUFFER) != 0 || args.cmd.position("buffer").is_some();
}

fn select_color_buffer(translator: &mut Translator, call: &Call, args: Args) {
    let buffers = call.arg(args.slots.len() - 1);
    let is_front = buffers.integers().chain([buffers.integer()]).any(|buffer| frame::is_front(buffer as u32));
    if is_front {
        translator.note_front_buffer();
    }
}

impl Translator<'_> {
    pub fn note_front_buffer(&mut self) {
        if !std::mem::replace(&mut self.gl.uses_front_buffer, true) {
            self.note(&Event::FrontBufferUsed);
        }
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
        state(translator).viewport = Some(corner);
        reach(translator, corner);
    }
}

/// Some programs draw off screen and blit, and never set a viewport on the window.
fn blit(translator: &mut Translator, _: &Call, args: Args) {
    let side = |first: usize| args.at::<i32>(first).max(args.at(first + 2)).max(0) as u32;
    reach(translator, [side(4), side(5)]);
}

fn reach(translator: &mut Translator, corner: [u32; 2]) {
    if state(translator).bindings.bound(Point::DrawFramebuffer) == 0 {
        translator.fit_window(corner);
    }
}

impl Translator<'_> {
    /// False if the call is not written, as a replay must not make it.
    #[inline(always)]
    pub(crate) fn gl_call(&mut self, call: &Call, Route { cmd, step }: Route) -> bool {
        let (is_surveying, mut error) = (self.is_surveying(), wire::NO_CONTEXT);
        if let Some(context) = self.windows.context() {
            let state = &mut context.gl;
            if !call.is_fake && cmd != Cmd::glGetError {
                state.unchecked = (state.unchecked.0.saturating_add(1), call.number);
            }
            if is_surveying && step.is_none() {
                return true;
            }
            // apitrace follows an EGL image with a copy of it, which would end the sharing.
            if std::mem::take(&mut state.has_shared_image) && call.is_fake && cmd == Cmd::glTexImage2D {
                return false;
            }
            if cmd.canonical() == Cmd::glArrayElement && !state.has_arrays_in_buffers {
                self.gap(cmd.name(), "apitrace does not record the client arrays that it reads", USE_OWN_CAPTURE);
                return false;
            }
            error = self.hindsight.errors.get(&call.number).copied().unwrap_or(0);
        }
        let mut slots = [0; MAX_PARAMS];
        let args = arguments::slots(cmd, call, &mut slots);
        if let Some(step) = step.filter(|_| error == 0) {
            step(self, call, args);
        }
        self.write_call(call, args, error)
    }

    #[inline(always)]
    fn write_call(&mut self, call: &Call, args: Args, error: u32) -> bool {
        let Some(out) = &mut self.out else { return true };
        let state = self.windows.context().map(|context| &mut context.gl).filter(|_| error != wire::NO_CONTEXT);
        let mut arguments = Arguments::new(call, args, state, &mut self.gl.scratch);
        let fits = out.write_call(|encoder, blocks| arguments.encode(encoder, blocks, error));
        // A replay mirrors client memory from the first pointer into it.
        if let Some((address, bytes)) = arguments.client_array {
            out.memory(MemoryKind::Client, address, bytes);
        }
        let too_large = (!fits).then_some("its data is larger than the format allows");
        if let Some(reason) = too_large.or(arguments.lack).filter(|_| error == 0 && !args.cmd.is(Traits::QUERY)) {
            out.go_to(call.thread, CallNumber(call.number));
            self.gap(args.cmd.name(), reason, USE_OWN_CAPTURE);
        }
        fits
    }
}
