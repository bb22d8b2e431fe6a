//! Decides, once per context and command, how its calls are replayed.

use glreel_gl_api::{Class, Cmd, Len, Meaning, Pass, Traits, buffers::MapRole, primitives::Primitives};
use glreel_stream::{FrameEnd, event::Profile};

use super::{arguments, binaries, gles, handles, lists, programs, waits, zeroing};
use crate::context::{Context, Route, State};
use crate::skip::Skip;
use crate::{context::arrays::ArrayChange, context::lists::Phase, diagnostics::Kind, names::keeps_its_number};

fn is_ignored(cmd: Cmd) -> bool {
    let info = cmd.info();
    let own_numbers = |meaning| matches!(meaning, Meaning::Name(class) if keeps_its_number(class));
    cmd.is(Traits::QUERY)
        || cmd.is(Traits::CREATES) && info.params.iter().chain([&info.result]).any(|param| own_numbers(param.meaning))
        || matches!(cmd.canonical(), Cmd::glDebugMessageCallback | Cmd::glDebugMessageCallbackAMD)
}

const ANY_FRAME_END: FrameEnd = FrameEnd::READ_PIXELS.or(FrameEnd::FINISH).or(FrameEnd::FLUSH);

/// Whether something has to be done before or after a call of this command.
fn has_steps(cmd: Cmd) -> bool {
    cmd.is(Traits::RENDER | Traits::DRAW | Traits::CREATES | Traits::DELETES | Traits::READS_FRAMEBUFFER)
        || ANY_FRAME_END.is_at(cmd)
        || Primitives::follows(cmd)
        || MapRole::of(cmd).is_some()
        || programs::has_steps(cmd)
        || programs::compiles(cmd)
        || binaries::has_steps(cmd)
        || waits::has_steps(cmd)
        || zeroing::allocates(cmd)
        || glreel_gl_api::frame::selects_color_buffer(cmd)
        || checks_framebuffer(cmd)
}

pub fn checks_framebuffer(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glCheckFramebufferStatus | Cmd::glCheckNamedFramebufferStatus)
}

fn is_plain(cmd: Cmd) -> bool {
    let plain = |param: &glreel_gl_api::Param| match (param.pass, param.meaning) {
        (_, Meaning::NameOf(_) | Meaning::Name(Class::EglImage)) => false,
        (_, Meaning::UniformBlock | Meaning::StorageBlock | Meaning::Subroutine) => false,
        (Pass::In(Len::Fixed(_) | Len::Arg(..)), meaning) => !matches!(meaning, Meaning::Name(_)),
        (pass, _) => pass == Pass::Value,
    };
    cmd.info().params.iter().all(plain) && !has_steps(cmd) && arguments::indexed_range(cmd).is_none()
}

/// `makes_handles` tells whether the capture makes any bindless handle.
pub fn choose(cmd: Cmd, context: &Context, makes_handles: bool) -> Route {
    let State { caps, captured_caps, .. } = &context.state;
    // A driver that took a command without advertising it will take it again. Markers may be a tool's own.
    let is_described = captured_caps.version != 0 && !captured_caps.extensions.is_empty();
    let unadvertised = || is_described && captured_caps.spelling(cmd).is_none() && !cmd.is(Traits::ANNOTATION);
    if let Some(other) = gles::with_doubles(cmd).filter(|_| context.stands_in_for == Some(Profile::Es)) {
        return Route::Stepped(other);
    }
    match caps.spelling(cmd).or_else(|| unadvertised().then_some(cmd)) {
        _ if is_ignored(cmd) => Route::Ignored,
        _ if cmd.is(Traits::UNRECORDED) => Route::Unrecorded,
        _ if cmd.is(Traits::LEGACY) && context.stands_in_for == Some(Profile::Compatibility) => Route::Legacy,
        // A binary is replayed by linking from source, so the driver need not have the command.
        None if cmd.canonical() == Cmd::glProgramBinary => Route::Stepped(cmd),
        // Labels and markers are for a debugger's eyes, so a driver that lacks them loses nothing.
        None if cmd.is(Traits::ANNOTATION) => Route::Ignored,
        None => Route::Unsupported,
        Some(spelling) if makes_handles && handles::has_steps(cmd) => Route::Stepped(spelling),
        Some(spelling) if is_plain(cmd) => {
            let until = if lists::may_hold(cmd) { Phase::Compiling } else { Phase::BetweenPieces };
            Route::Plain(spelling, ArrayChange::of(cmd), until)
        }
        Some(spelling) => Route::Stepped(spelling),
    }
}

/// The command to call in place of `cmd`, or why there is none.
pub fn command(route: Route, cmd: Cmd, state: &State) -> Result<Cmd, Skip> {
    let skipped = |kind, why: &str| Err(Skip::because(kind, why));
    match route {
        Route::Plain(cmd, ..) | Route::Stepped(cmd) => Ok(cmd),
        Route::Ignored => Err(Skip::Quietly),
        Route::Unrecorded => skipped(Kind::Unrecorded, "glreel cannot record what it does"),
        Route::Legacy => skipped(Kind::Legacy, "it is unsupported in the core profile"),
        Route::Unsupported => {
            let had: Vec<_> =
                cmd.info().providers().filter(|provider| state.captured_caps.provides(provider)).collect();
            let providers = if had.is_empty() { cmd.info().providers().collect() } else { had };
            skipped(Kind::Unsupported, &format!("the driver lacks {}", providers.join(" and ")))
        }
    }
}
