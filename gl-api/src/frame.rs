//! Reads a framebuffer's picture within a program's own context, leaving its state as it was.

use crate::Cmd;
use crate::caps::Caps;
use crate::dispatch::Gl;
use crate::enums::*;
use crate::pixels::{Direction, bits_per_pixel, while_plain};

/// The pixel-transfer state of the compatibility profile, with the values that leave colours alone.
const NEUTRAL_TRANSFER: [(u32, f32); 9] = [
    (GL_MAP_COLOR, 0.0),
    (GL_RED_SCALE, 1.0),
    (GL_GREEN_SCALE, 1.0),
    (GL_BLUE_SCALE, 1.0),
    (GL_ALPHA_SCALE, 1.0),
    (GL_RED_BIAS, 0.0),
    (GL_GREEN_BIAS, 0.0),
    (GL_BLUE_BIAS, 0.0),
    (GL_ALPHA_BIAS, 0.0),
];

/// Its last argument is a colour buffer, or an array of them.
pub const fn selects_color_buffer(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glDrawBuffer
            | Cmd::glDrawBuffers
            | Cmd::glReadBuffer
            | Cmd::glNamedFramebufferDrawBuffer
            | Cmd::glNamedFramebufferDrawBuffers
            | Cmd::glNamedFramebufferReadBuffer
            | Cmd::glFramebufferDrawBufferEXT
            | Cmd::glFramebufferDrawBuffersEXT
            | Cmd::glFramebufferReadBufferEXT
    )
}

pub fn is_front(buffer: u32) -> bool {
    matches!(buffer, GL_FRONT_LEFT | GL_FRONT | GL_LEFT | GL_FRONT_AND_BACK)
}

/// Runs `work` with a framebuffer bound for reading.
pub fn while_reading_from<T>(gl: &Gl, caps: &Caps, framebuffer: u32, work: impl FnOnce() -> T) -> T {
    let (target, binding) = match caps.read_framebuffer() {
        true => (GL_READ_FRAMEBUFFER, GL_READ_FRAMEBUFFER_BINDING),
        false => (GL_FRAMEBUFFER, GL_FRAMEBUFFER_BINDING),
    };
    let previous = if caps.framebuffers() { gl.integer(binding) as u32 } else { framebuffer };
    let Some(bind) = caps.spelling(Cmd::glBindFramebuffer).filter(|_| previous != framebuffer) else { return work() };
    gl.call(bind, &[target, framebuffer]);
    let result = work();
    gl.call(bind, &[target, previous]);
    result
}

/// Runs `work` with a colour buffer of the read framebuffer selected, where the context has that choice.
pub fn while_reading_buffer<T>(gl: &Gl, caps: &Caps, buffer: u32, work: impl FnOnce() -> T) -> T {
    let previous = if caps.since(10, 30, &[]) { gl.integer(GL_READ_BUFFER) as u32 } else { buffer };
    if previous == buffer {
        return work();
    }
    gl.call(Cmd::glReadBuffer, &[buffer]);
    let result = work();
    gl.call(Cmd::glReadBuffer, &[previous]);
    result
}

/// Whether a display list is being compiled, which would swallow any change of state.
pub fn is_compiling(gl: &Gl, caps: &Caps) -> bool {
    !caps.es && caps.fixed_function && gl.integer(GL_LIST_INDEX) != 0
}

/// The four bytes of each pixel of the selected read buffer, bottom row first.
pub fn read_rgba(gl: &Gl, caps: &Caps, width: u32, height: u32) -> Vec<u8> {
    read(gl, caps, [width, height], GL_RGBA, GL_UNSIGNED_BYTE)
}

/// The tight pixels of the read framebuffer, bottom row first.
pub fn read(gl: &Gl, caps: &Caps, [width, height]: [u32; 2], format: u32, kind: u32) -> Vec<u8> {
    let row = width as usize * bits_per_pixel(format, kind).expect("a valid format and type") as usize / 8;
    let invert = [
        ("GL_MESA_pack_invert", GL_PACK_INVERT_MESA),
        ("GL_ANGLE_pack_reverse_row_order", GL_PACK_REVERSE_ROW_ORDER_ANGLE),
    ];
    let inverted = invert.iter().any(|&(extension, pname)| caps.has(extension) && gl.integer(pname) != 0);
    let transfer = NEUTRAL_TRANSFER.iter().filter(|_| caps.fixed_function && !caps.es);
    let transfer: Vec<_> = transfer
        .map(|&(pname, neutral)| (pname, neutral, gl.get::<f32>(Cmd::glGetFloatv, &[pname])))
        .filter(|&(_, neutral, value)| value != neutral)
        .collect();
    let set_aside = |aside: bool| {
        for &(pname, neutral, value) in &transfer {
            gl.call(Cmd::glPixelTransferf, &[pname, if aside { neutral } else { value }.to_bits()]);
        }
    };
    let mut pixels = vec![0; row * height as usize];
    set_aside(true);
    while_plain(gl, caps, Direction::Pack, || {
        // SAFETY: packing is tight, no buffer is bound, and `pixels` has room for them all.
        unsafe { gl.glReadPixels(0, 0, width as i32, height as i32, format, kind, pixels.as_mut_ptr()) }
    });
    set_aside(false);
    if inverted { pixels.rchunks_exact(row.max(1)).collect::<Vec<_>>().concat() } else { pixels }
}

pub fn without_alpha(rgba: &[u8]) -> Vec<u8> {
    let rgb: Vec<_> = rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    rgb.into_flattened()
}
