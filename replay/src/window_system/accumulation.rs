//! The accumulation buffer, which pbuffers lack: GL 4.6 compatibility, section 17.4.5. It has 16 signed bits a
//! channel and truncates, as Mesa's does.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};

use super::{DRAW, READ, WindowSystem};

const ONE: f32 = i16::MAX as f32;

fn floats(pname: u32) -> [f32; 4] {
    let mut values = [0.0; 4];
    // SAFETY: callers name state of four values.
    unsafe { GL.glGetFloatv(pname, values.as_mut_ptr()) };
    values
}

fn to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(value: f32) -> f32 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

/// Mesa accumulates linear colour on any 8-bit window, as if it were sRGB, even with `GL_FRAMEBUFFER_SRGB` off.
fn is_srgb(system: &WindowSystem) -> bool {
    let extensions = system.current.as_ref().map(|context| &context.state.captured_caps.extensions);
    extensions.is_some_and(|extensions| extensions.contains("GL_MESA_window_pos"))
        && system.bound_surface(DRAW).is_some_and(|surface| surface.format.red == 8)
}

/// Whether the current context draws to a surface that was captured with an accumulation buffer.
pub fn is_in_use(system: &WindowSystem) -> bool {
    system.bound_surface(DRAW).is_some_and(|surface| surface.format.accumulation > 0)
        && GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) == 0
}

/// Changes each value within the scissor box, given its pixel's position and its channel.
fn update(system: &mut WindowSystem, mut change: impl FnMut(&mut i16, usize, usize)) {
    let Some(surface) = system.draw_surface_mut() else { return };
    let [width, height] = surface.size().map(i64::from);
    let [x, y, box_width, box_height] = match GL.is_enabled(GL_SCISSOR_TEST) {
        true => GL.integers(GL_SCISSOR_BOX).map(i64::from),
        false => [0, 0, width, height],
    };
    surface.accumulation.resize((width * height) as usize, [0; 4]);
    for row in y.max(0)..(y + box_height).min(height) {
        for pixel in (x.max(0)..(x + box_width).min(width)).map(|column| (row * width + column) as usize) {
            surface.accumulation[pixel]
                .iter_mut()
                .enumerate()
                .for_each(|(channel, value)| change(value, pixel, channel));
        }
    }
}

pub fn clear(system: &mut WindowSystem) {
    let color = floats(GL_ACCUM_CLEAR_VALUE);
    update(system, |value, _, channel| *value = (((65535.0 * color[channel]) as i32 - 1) / 2) as i16);
}

fn read_colors(system: &WindowSystem, role: usize) -> Vec<u8> {
    system.bound_surface(DRAW).and_then(|surface| system.read_surface(surface, system.sides[role])).unwrap_or_default()
}

/// Does the work of `glAccum`.
pub fn accumulate(system: &mut WindowSystem, operation: u32, factor: f32) {
    let whole = |value: f32| value as i32 as i16;
    match operation {
        GL_ADD => update(system, |value, _, _| *value = value.wrapping_add(whole(factor * ONE))),
        GL_MULT => update(system, |value, _, _| *value = whole(f32::from(*value) * factor)),
        GL_ACCUM | GL_LOAD => {
            let (colors, srgb) = (read_colors(system, READ), is_srgb(system));
            update(system, |value, pixel, channel| {
                let color = f32::from(colors.get(pixel * 4 + channel).copied().unwrap_or(0)) * (1.0 / 255.0);
                let color = if srgb && channel < 3 { to_linear(color) } else { color };
                *value = if operation == GL_LOAD { 0i16 } else { *value }.wrapping_add(whole(color * (factor * ONE)));
            });
        }
        _ => return_accumulation(system, factor),
    }
}

fn return_accumulation(system: &mut WindowSystem, factor: f32) {
    let (mut colors, mask, srgb) = (read_colors(system, DRAW), floats(GL_COLOR_WRITEMASK), is_srgb(system));
    update(system, |value, pixel, channel| {
        if let Some(color) = colors.get_mut(pixel * 4 + channel).filter(|_| mask[channel] != 0.0) {
            let value = (f32::from(*value) * (factor / ONE)).clamp(0.0, 1.0);
            *color = (if srgb && channel < 3 { to_srgb(value) } else { value } * 255.0).round_ties_even() as u8;
        }
    });
    let Some(pbuffer) =
        system.bound_surface(DRAW).map(|surface| surface.pbuffer(system.sides[DRAW])).filter(|_| !colors.is_empty())
    else {
        return;
    };
    let [width, height] = pbuffer.size.map(|side| side as i32);
    system.in_private_context([Some(pbuffer); 2], || {
        GL.call(Cmd::glWindowPos2i, &[0, 0]);
        // SAFETY: `colors` was read from a surface of this size, and the private context's unpack state is the default.
        unsafe { GL.glDrawPixels(width, height, GL_RGBA, GL_UNSIGNED_BYTE, colors.as_ptr()) };
    });
}
