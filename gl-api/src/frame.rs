//! Reads a framebuffer's picture within a program's own context, leaving its state as it was.

use crate::pixels::{Direction, bits_per_pixel, while_plain};
use crate::{Cmd, caps::Caps, dispatch::Gl, enums::*};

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

/// The stages that `GL_ARB_imaging` adds to a transfer. The last two would also keep a trace of it.
const IMAGING_STAGES: [u32; 7] = [
    GL_COLOR_TABLE,
    GL_CONVOLUTION_2D,
    GL_SEPARABLE_2D,
    GL_POST_CONVOLUTION_COLOR_TABLE,
    GL_POST_COLOR_MATRIX_COLOR_TABLE,
    GL_HISTOGRAM,
    GL_MINMAX,
];

/// Some calls, each with its arguments.
type Calls = Vec<(Cmd, Vec<u32>)>;

/// The calls that make the context's pixel transfers leave colours alone, and the calls that undo those.
pub fn neutral_transfer(gl: &Gl, caps: &Caps) -> [Calls; 2] {
    let [mut neutral, mut undo] = [Calls::new(), Calls::new()];
    if !caps.fixed_function || caps.es {
        return [neutral, undo];
    }
    for (pname, wanted) in NEUTRAL_TRANSFER {
        let value = gl.get::<f32>(Cmd::glGetFloatv, &[pname]);
        if value != wanted {
            neutral.push((Cmd::glPixelTransferf, vec![pname, wanted.to_bits()]));
            undo.push((Cmd::glPixelTransferf, vec![pname, value.to_bits()]));
        }
    }
    for stage in IMAGING_STAGES.into_iter().filter(|&stage| caps.has("GL_ARB_imaging") && gl.is_enabled(stage)) {
        neutral.push((Cmd::glDisable, vec![stage]));
        undo.push((Cmd::glEnable, vec![stage]));
    }
    [neutral, undo]
}

/// Runs a transfer of our own in a program's context, under none of its pixel-store or pixel-transfer state.
pub fn while_unconverted<T>(gl: &Gl, caps: &Caps, direction: Direction, transfer: impl FnOnce() -> T) -> T {
    let [neutral, undo] = neutral_transfer(gl, caps);
    let make = |calls: Calls| calls.into_iter().for_each(|(cmd, args)| _ = gl.call(cmd, &args));
    make(neutral);
    let result = while_plain(gl, caps, direction, transfer);
    make(undo);
    result
}

/// Whether a command's last argument is a colour buffer to draw to or read from, or an array of them.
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

/// Whether a colour buffer enum includes the front left buffer.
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
    gl.while_set(bind, Some(target), [framebuffer, previous], work)
}

/// Runs `work` with a colour buffer of the read framebuffer selected, where the context has that choice.
pub fn while_reading_buffer<T>(gl: &Gl, caps: &Caps, buffer: u32, work: impl FnOnce() -> T) -> T {
    let previous = if caps.since(10, 30, &[]) { gl.integer(GL_READ_BUFFER) as u32 } else { buffer };
    if previous == buffer { work() } else { gl.while_set(Cmd::glReadBuffer, None, [buffer, previous], work) }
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
    let mut pixels = vec![0; row * height as usize];
    while_unconverted(gl, caps, Direction::Pack, || {
        // SAFETY: packing is tight, no buffer is bound, and `pixels` has room for them all.
        unsafe { gl.glReadPixels(0, 0, width as i32, height as i32, format, kind, pixels.as_mut_ptr()) }
    });
    if inverted { pixels.rchunks_exact(row.max(1)).collect::<Vec<_>>().concat() } else { pixels }
}

/// Turns four bytes a pixel into three.
pub fn without_alpha(rgba: &[u8]) -> Vec<u8> {
    let rgb: Vec<_> = rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    rgb.into_flattened()
}

/// The part of a picture of three bytes a pixel that lies within a region: x, y, width and height.
pub fn crop(rgb: Vec<u8>, [width, height]: [u32; 2], region: Option<[i32; 4]>) -> Vec<u8> {
    let Some([x, y, region_width, region_height]) = region else { return rgb };
    let within = |start: i32, len: i32, side: u32| {
        let clamped = |at: i32| (at.max(0) as usize).min(side as usize);
        clamped(start)..clamped(start.saturating_add(len.max(0)))
    };
    let (columns, rows) = (within(x, region_width, width), within(y, region_height, height));
    rows.flat_map(|row| &rgb[3 * row * width as usize..][3 * columns.start..3 * columns.end]).copied().collect()
}
