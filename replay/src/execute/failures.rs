//! Learns why a call failed, by making it with debug output on. So a call that succeeds costs nothing.
//!
//! A call that failed in the capture is normally skipped. Another driver might accept it and draw something else, so it
//! is made only where it can change nothing, or is bound to fail again.

use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Cmd, Family, Len, Meaning, Param, Pass, Scalar, TextLen, Traits, dispatch::GL, enums::*};
use glreel_gl_api::{caps::Caps, frame::selects_color_buffer, len, primitives::Primitives};
use glreel_stream::{Call, Pointer};

use super::live_call::LiveCall;
use crate::{context::Context, debug_output, skip::Skip};

/// No more than this is allocated in place of data that was not recorded.
const MAX_STAND_IN: u64 = 256 << 20;

/// More than any driver writes in answer to one `pname`.
const ANSWER_BYTES: u64 = 64 << 10;

/// What can come of making a call that failed in the capture.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    /// It only asks, or is a draw that is made with no vertices.
    Harmless,
    /// It would have an effect, if the driver did not refuse it.
    BoundToFail,
}

fn can_listen(context: &Context, cmd: Cmd) -> bool {
    debug_output::is_supported(&context.state.caps) && can_repeat(context, cmd)
}

/// A display list, or a `glEnd`, reports an error of some other call.
pub fn can_repeat(context: &Context, cmd: Cmd) -> bool {
    context.state.takes_own_calls() && !Primitives::follows(cmd)
}

/// Repeats a call that has just raised an error here, and so has changed nothing that it would not change again.
pub fn message_of(context: &Context, cmd: Cmd, error: u32, repeat: impl FnOnce()) -> Option<String> {
    can_repeat(context, cmd).then(|| repeat_for_message(&context.state.caps, cmd, error, repeat))?
}

/// The same, for a call of which [`can_repeat`] is known to hold.
pub fn repeat_for_message(caps: &Caps, cmd: Cmd, error: u32, repeat: impl FnOnce()) -> Option<String> {
    if !debug_output::is_supported(caps) || is_exhaustion(error) {
        return None;
    }
    let ((), message) = debug_output::listen(caps, cmd, repeat);
    message.filter(|_| GL.error() == error)
}

/// Such an error depends on the moment, and not on the call.
fn is_exhaustion(error: u32) -> bool {
    matches!(error, GL_OUT_OF_MEMORY | GL_CONTEXT_LOST)
}

/// The position of the argument that, when it is 0, makes a draw empty.
pub fn draw_size(cmd: Cmd) -> Option<usize> {
    let is_value = |&at: &usize| cmd.info().params[at].pass == Pass::Value;
    let sizes = ["count", "maxdrawcount", "drawcount", "primcount", "instancecount", "num_groups_x"];
    let mut positions = sizes.into_iter().filter_map(|name| cmd.position(name));
    positions.find(is_value).filter(|_| cmd.is(Traits::DRAW | Traits::DISPATCH))
}

/// A pbuffer stands in for the window, and may allow what the window did not.
fn may_involve_window(context: &Context, cmd: Cmd) -> bool {
    let has_objects = || {
        context.state.caps.read_framebuffer()
            && GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) != 0
            && (!cmd.is(Traits::READS_FRAMEBUFFER) || GL.integer(GL_READ_FRAMEBUFFER_BINDING) != 0)
    };
    (cmd.is(Traits::RENDER | Traits::READS_FRAMEBUFFER) || selects_color_buffer(cmd))
        && (cmd.is(Traits::DIRECT) || !has_objects())
}

/// `None` for a call that has to stay skipped.
pub fn plan(context: &Context, call: &Call, is_captured_driver: bool) -> Option<Repeat> {
    let cmd = call.cmd;
    let pins_memory = call.args().named("target") == Some(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD);
    if !can_listen(context, cmd) || is_exhaustion(call.error) || pins_memory {
        None
    } else if cmd.is(Traits::QUERY) {
        let is_sized = |param: &Param| {
            matches!(param.pass, Pass::Value | Pass::Text(_) | Pass::Out(Len::Fixed(_) | Len::Pname(_)))
        };
        cmd.info().params.iter().all(is_sized).then_some(Repeat::Harmless)
    } else if cmd.is(Traits::DRAW | Traits::DISPATCH) {
        draw_size(cmd).map(|_| Repeat::Harmless)
    } else {
        let is_alike = is_captured_driver && context.stands_in_for.is_none();
        (is_alike && !may_involve_window(context, cmd)).then_some(Repeat::BoundToFail)
    }
}

/// A pointer in place of one that a failed call did not record. There is none where the data may be what was wrong,
/// since the call would then succeed with other data.
pub fn stand_in(prepared: &mut LiveCall, call: &Call, at: usize, context: &Context) -> Result<u64, Skip> {
    let (args, caps, param) = (call.args(), &context.state.caps, &call.cmd.info().params[at]);
    let is_empty_draw = draw_size(call.cmd).is_some();
    let size = match param.pass {
        Pass::Out(Len::Fixed(_) | Len::Pname(_)) => Some(ANSWER_BYTES),
        Pass::Text(TextLen::Terminated) if call.cmd.is(Traits::QUERY) => Some(1),
        _ if is_empty_draw => return Ok(0),
        _ if call.pointer(at) != Pointer::Omitted => None,
        // GL refuses a negative count before it looks at the array.
        Pass::In(Len::Arg(count, _)) | Pass::Out(Len::Arg(count, _)) if args.at::<i64>(count) < 0 => Some(ANSWER_BYTES),
        Pass::In(len) if !is_checked(call, param) => len::bytes(len, param, args, |_| None),
        Pass::Unpack(image) if Direction::Unpack.buffer(&GL, caps) == 0 => {
            if call.cmd.is(Traits::GIVES_STORAGE) {
                return Ok(0);
            }
            prepared.store = Some(Store::query(&GL, caps, Direction::Unpack));
            Extent::of(image, param, args, None).and_then(|extent| extent.tight_bytes())
        }
        _ => None,
    };
    prepared.allocate(&[], size.filter(|&size| size <= MAX_STAND_IN).ok_or(Skip::Quietly)?.max(1))
}

/// Whether GL may have refused the call for the values in this array.
fn is_checked(call: &Call, param: &Param) -> bool {
    match call.cmd.family() {
        // A sampler's unit has a limit.
        Family::Uniform => param.scalar == Scalar::I32 && call.error == GL_INVALID_VALUE,
        _ => (param.scalar, param.meaning, param.name) != (Scalar::Byte, Meaning::Number, "data"),
    }
}
