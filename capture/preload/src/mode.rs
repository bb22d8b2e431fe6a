//! How much is recorded at present. While a capture waits for a frame, the collector needs only the structure of the
//! program's state, since a snapshot reads all contents from the driver.

use std::sync::atomic::{AtomicU8, Ordering::*};

use glreel_gl_api::buffers::MapRole;
use glreel_gl_api::{Args, Cmd, Family, Meaning, Param, Pass, Scalar, Traits, enums::*};
pub use glreel_link::pause::Mode;

/// Every hook looks at this, so it is not behind a pointer.
static MODE: AtomicU8 = AtomicU8::new(0);

#[inline(always)]
pub fn get() -> Mode {
    Mode::from_bits_retain(MODE.load(Acquire))
}

pub fn set(mode: Mode) {
    MODE.store(mode.bits(), SeqCst);
}

pub fn add(mode: Mode) {
    MODE.fetch_or(mode.bits(), SeqCst);
}

/// Tells whether it was set.
pub fn remove(mode: Mode) -> bool {
    MODE.fetch_and(!mode.bits(), SeqCst) & mode.bits() != 0
}

#[inline(always)]
pub fn is_waiting() -> bool {
    get().contains(Mode::WAITING)
}

const fn takes_only_numbers(cmd: Cmd) -> bool {
    let (params, mut at) = (cmd.info().params, 0);
    while at < params.len() && matches!(params[at].meaning, Meaning::Number) {
        at += 1;
    }
    at == params.len()
}

/// Whether a command changes nothing but contents, and so is left out while waiting.
pub const fn leaves_only_contents(cmd: Cmd) -> bool {
    let is_wide = matches!(cmd.info().params.last(), Some(Param { scalar: Scalar::U64, .. }));
    let takes_name = matches!(cmd.info().params, [_, Param { meaning: Meaning::Name(_), .. }, ..]);
    match cmd.family() {
        // A bindless handle cannot be read back.
        Family::Uniform => !is_wide,
        Family::Clear | Family::Blit | Family::Rect => true,
        // The collector has to know that a program draws what it has fed back.
        _ if cmd.is(Traits::DRAW) => !takes_name,
        // With direct state access, even a question may create an object.
        _ if cmd.is(Traits::QUERY) => !cmd.is(Traits::DIRECT) && !matches!(cmd.canonical(), Cmd::glGetProgramBinary),
        // These are the vertices of immediate mode.
        Family::Other if cmd.is(Traits::IN_BEGIN) => {
            cmd.info().params.len() > cmd.calls_lists() as usize && takes_only_numbers(cmd)
        }
        _ => cmd.is(Traits::DISPATCH),
    }
}

/// Whether an argument is what goes into an image or a buffer, from where a snapshot can read it.
pub fn is_contents(args: Args, param: &Param) -> bool {
    let cmd = args.cmd.canonical();
    match param.pass {
        // A driver keeps only the decoded texels of these.
        _ if cmd == Cmd::glCompressedTexImage2D => {
            !(GL_PALETTE4_RGB8_OES..=GL_PALETTE8_RGB5_A1_OES).contains(&args.at::<u32>(2u8))
        }
        Pass::Unpack(_) => cmd.is(Traits::RENDER) || cmd.position("level").is_some(),
        Pass::In(_) => {
            MapRole::of(cmd) == Some(MapRole::Respecify)
                || matches!(cmd, Cmd::glBufferSubData | Cmd::glNamedBufferSubData)
        }
        _ => false,
    }
}
