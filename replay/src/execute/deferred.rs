//! Translates a call now, for the driver to get later and on any thread.
//!
//! That suits only a call that needs no answer from the driver before it, and of which nothing but its error is kept.

use glreel_gl_api::{Args, Cmd, Len, MAX_PARAMS, Meaning, Pass, Traits, buffers, caps::Caps, dispatch::GL, enums::*};
use glreel_gl_api::{Scalar, Slot, pixels::Direction, pixels::Extent, primitives::Primitives};
use glreel_inspect::Side;
use glreel_stream::event::{ContextId, SurfaceId};
use glreel_stream::{Call, Place, Pointer};

use super::{Executor, Raised, arguments, failures, waits, window_buffers};
use crate::context::{Context, Route, lists::Phase};
use crate::window_system::surfaces;
use crate::{diagnostics::Diagnostics, names::Captured, picture::FrameTarget, skip::Skip};

/// Copying more than this would cost about as much as the call.
const MAX_DATA: usize = 256 << 10;

/// A call with its live arguments, which owns the data that they point at.
pub struct DeferredCall {
    pub place: Place,
    /// The command as it was recorded. There is none for the window system.
    pub recorded: Option<Cmd>,
    cmd: Cmd,
    slots: [u64; MAX_PARAMS],
    data: Vec<Vec<u64>>,
    /// The position of an offset, and the target at which it needs a buffer.
    offset: Option<(usize, u32)>,
    /// The shape of the pixels in `data`, which are tight.
    pixels: Option<Extent>,
    takes_error: bool,
    can_repeat: bool,
}

/// What went wrong with a deferred call.
pub struct Failure {
    place: Place,
    cause: Cause,
}

enum Cause {
    Skipped(Cmd, Skip),
    Raised(Raised),
}

/// Whether a call is a query that replay does nothing about.
pub fn is_ignored(executor: &Executor, call: &Call) -> bool {
    call.cmd.is(Traits::QUERY) && !waits::may_show_wait(call.cmd) && !expects_result(executor)
}

/// Whether the records before this call have said what it should give.
fn expects_result(executor: &Executor) -> bool {
    executor.link.is_some() || executor.digests.expected.is_some()
}

/// Whether [`super::steps`] would do no more for a call than [`DeferredCall`] does.
fn has_only_simple_steps(context: &Context, call: &Call) -> bool {
    let has = |is_wanted: fn(Pass) -> bool| call.cmd.info().params.iter().any(|param| is_wanted(param.pass));
    let suits = match call.cmd.canonical() {
        Cmd::glFinish | Cmd::glFlush | Cmd::glEnd | Cmd::glBlitFramebuffer => true,
        Cmd::glClear => !window_buffers::uses_accumulation(call),
        Cmd::glBufferData | Cmd::glNamedBufferData => {
            context.group.borrow().maps.is_empty() && !buffers::pins_memory(call.args())
        }
        Cmd::glInterleavedArrays => false,
        cmd if cmd == Cmd::glBegin || cmd.is(Traits::DRAW) => context.state.arrays.suspects().is_empty(),
        cmd if cmd.is(Traits::MAY_WRITE_IMAGE) => has(|pass| matches!(pass, Pass::Unpack(_))),
        _ => has(|pass| pass == Pass::Vertices),
    };
    suits && arguments::indexed_range(call.cmd).is_none()
}

impl DeferredCall {
    /// A call of our own, whose error is not asked for.
    pub fn own(place: Place, recorded: Option<Cmd>, cmd: Cmd) -> Self {
        let (slots, data, offset, pixels, takes_error, can_repeat) = Default::default();
        Self { place, recorded, cmd, slots, data, offset, pixels, takes_error, can_repeat }
    }

    /// Translates a call that succeeded in the capture, and follows it as if it had succeeded here. `None`, with nothing
    /// changed, if it cannot be deferred.
    pub fn of_call(executor: &mut Executor, call: &Call, has_array_buffer: impl Fn() -> bool) -> Option<Self> {
        let is_watched = expects_result(executor) || call.place.ends_frame;
        let context = executor.system.current.as_deref_mut().filter(|_| !is_watched)?;
        let is_misplaced = context.state.primitives.inside && !call.cmd.is(Traits::IN_BEGIN);
        if context.state.lists.phase != Phase::Executing || is_misplaced {
            return None;
        }
        let mut deferred = Self::own(call.place, Some(call.cmd), call.cmd);
        match (*context.state.routes.get(call.cmd.index())?)? {
            Route::Plain(cmd, change, _) if !change.is_some_and(|change| change.asks_driver(call.args())) => {
                deferred.cmd = cmd;
                deferred.translate_plain(context, call)?;
                if let Some(change) = change {
                    let succeeded = context.state.primitives.allows_asking();
                    context.state.arrays.follow(change, Args { cmd, slots: &deferred.slots }, succeeded);
                }
            }
            Route::Stepped(cmd) if has_only_simple_steps(context, call) => {
                deferred.cmd = cmd;
                deferred.translate_stepped(context, call, executor.zeroes_storage)?;
                if deferred.offset.is_some_and(|(_, target)| target == GL_ARRAY_BUFFER) {
                    has_array_buffer().then_some(())?;
                    context.state.arrays.points(call.args(), true);
                }
                if Primitives::follows(call.cmd) {
                    context.follow_primitives(call.args(), &[]);
                }
            }
            _ => return None,
        }
        deferred.takes_error = context.state.primitives.allows_asking();
        deferred.can_repeat = failures::can_repeat(context, call.cmd);
        Some(deferred)
    }

    /// Follows the swap of a whole surface that has no front buffer, unless its picture has to be compared.
    pub fn of_swap(executor: &mut Executor, place: Place, surface: SurfaceId) -> Option<Self> {
        let cmd = surfaces::swap_command(&executor.system).filter(|_| !expects_result(executor))?;
        executor.shown = FrameTarget::Surface(surface, Side::Back);
        Some(Self::own(place, None, cmd))
    }

    /// The address of a copy of some bytes, unless they are too many.
    fn copy(&mut self, bytes: &[u8]) -> Option<u64> {
        let mut copy = (bytes.len() <= MAX_DATA).then(|| vec![0u64; bytes.len().div_ceil(8)])?;
        // SAFETY: the copy is at least as long.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), copy.as_mut_ptr().cast(), bytes.len()) };
        let address = copy.as_ptr().to_slot();
        self.data.push(copy);
        Some(address)
    }

    fn translate_plain(&mut self, context: &Context, call: &Call) -> Option<()> {
        arguments::translate_plain(call, context, &mut self.slots).then_some(())?;
        for (at, _) in call.cmd.info().params.iter().enumerate().filter(|(_, param)| param.is_pointer()) {
            self.slots[at] = self.copy(call.data(at))?;
        }
        Some(())
    }

    /// Whatever [`arguments::translate`] would refuse or make up for is left to it.
    fn translate_stepped(&mut self, context: &Context, call: &Call, zeroes_storage: bool) -> Option<()> {
        for (at, param) in call.cmd.info().params.iter().enumerate() {
            if !param.is_pointer() {
                self.slots[at] = match param.meaning {
                    Meaning::Name(class) => context.find(class, Captured(call.arg(at)))?.slot(),
                    _ => call.arg(at),
                };
                continue;
            }
            self.slots[at] = match (param.pass, call.pointer(at)) {
                (Pass::Indices | Pass::Vertices, Pointer::Address(offset)) => {
                    let target = if param.pass == Pass::Indices { GL_ELEMENT_ARRAY_BUFFER } else { GL_ARRAY_BUFFER };
                    self.offset = Some((at, target));
                    offset
                }
                (Pass::In(Len::Arg(size, 1)), Pointer::Data(bytes)) if param.scalar == Scalar::Byte => {
                    self.copy(bytes).filter(|_| call.arg::<u64>(size.into()) <= bytes.len() as u64)?
                }
                (Pass::In(_), Pointer::Address(0)) if param.name == "data" && !zeroes_storage => 0,
                (Pass::Unpack(image), Pointer::Data(bytes)) => {
                    let extent = self.pixels.insert(Extent::of(image, param, call.args(), None)?);
                    (extent.tight_bytes()? <= bytes.len() as u64).then(|| self.copy(bytes))??
                }
                _ => return None,
            };
        }
        Some(())
    }

    /// The memory that the call holds on to.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.data.iter().map(|data| 8 * data.len()).sum::<usize>()
    }

    pub fn finishes(&self) -> bool {
        self.cmd == Cmd::glFinish
    }

    /// Makes the call in its context, which has these capabilities and is current.
    pub fn invoke(&self, caps: &Caps) -> Option<Failure> {
        let (place, recorded) = (self.place, self.recorded.unwrap_or(self.cmd));
        if let Some((at, target)) = self.offset
            && let Err(skip) = arguments::offset_into(buffers::bound(&GL, target), self.slots[at])
        {
            return Some(Failure { place, cause: Cause::Skipped(recorded, skip) });
        }
        // SAFETY: each pointer is to `data`, which is as long as the command reads, or is an offset into a bound buffer.
        // Every array that a draw reads is in a buffer.
        let invoke = || _ = unsafe { GL.invoke(self.cmd, &self.slots) };
        let store =
            self.pixels.as_ref().and_then(|extent| arguments::store_to_set_aside(caps, extent, Direction::Unpack));
        let invoke = || store.map_or_else(invoke, |store| store.while_tight(&GL, invoke));
        invoke();
        let error = self.takes_error.then(|| GL.error()).filter(|&error| error != 0)?;
        let message = self.can_repeat.then(|| failures::repeat_for_message(caps, recorded, error, invoke)).flatten();
        Some(Failure { place, cause: Cause::Raised(Raised { cmd: recorded, error, message }) })
    }
}

impl Failure {
    /// Adds the diagnostic that the call would have given in its turn, and gives the driver's message.
    pub fn report(&self, executor: &Executor, context: ContextId, diagnostics: &mut Diagnostics) -> Option<String> {
        diagnostics.place = self.place;
        match &self.cause {
            Cause::Skipped(cmd, skip) => {
                skip.clone().report(diagnostics, cmd.name());
                None
            }
            Cause::Raised(raised) => {
                raised.report(diagnostics, &executor.system.context(context)?.state, executor.has_errors);
                raised.message.clone()
            }
        }
    }
}
