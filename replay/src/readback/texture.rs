//! Reads a level of a 2D texture. `glGetTexImage` needs it to be neither complete nor renderable.

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;

use super::pixels::Layout;
use super::{Aspect, Channels, Pixels, StoredImage, check, check_size};
use crate::egl::GL;
use crate::names::Live;

/// The queries for the size and type of each colour channel.
const CHANNELS: [(u32, u32); 6] = [
    (GL_TEXTURE_RED_SIZE, GL_TEXTURE_RED_TYPE),
    (GL_TEXTURE_GREEN_SIZE, GL_TEXTURE_GREEN_TYPE),
    (GL_TEXTURE_BLUE_SIZE, GL_TEXTURE_BLUE_TYPE),
    (GL_TEXTURE_ALPHA_SIZE, GL_TEXTURE_ALPHA_TYPE),
    (GL_TEXTURE_LUMINANCE_SIZE, GL_TEXTURE_LUMINANCE_TYPE),
    (GL_TEXTURE_INTENSITY_SIZE, GL_TEXTURE_INTENSITY_TYPE),
];

fn color_layout(get: impl Fn(u32) -> u32) -> Layout {
    let sizes @ [.., alpha, luminance, intensity] = CHANNELS.map(|(size, _)| get(size));
    // A core profile refuses the questions on luminance and intensity.
    GL.error();
    let channels = match (luminance + intensity > 0, alpha > 0) {
        (true, false) => Channels::Luminance,
        (true, true) => Channels::LuminanceAlpha,
        (false, false) => Channels::Rgb,
        (false, true) => Channels::Rgba,
    };
    let (bits, (_, kind)) = sizes.into_iter().zip(CHANNELS).max().expect("there are channels");
    Layout { channels, bits, component_type: if bits > 0 { get(kind) } else { GL_NONE } }
}

fn read_bound(image: &StoredImage) -> Result<Pixels, String> {
    check("bind it")?;
    let get = |pname| GL.get::<u32>(Cmd::glGetTexLevelParameteriv, &[GL_TEXTURE_2D, image.level, pname]);
    let size = check_size(image, [GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT].map(get))?;
    let layout = match image.aspect {
        Aspect::Color => color_layout(get),
        Aspect::Depth => Layout::depth_or_stencil(get(GL_TEXTURE_DEPTH_SIZE)),
        Aspect::Stencil => Layout::depth_or_stencil(get(GL_TEXTURE_STENCIL_SIZE)),
    };
    layout.read(image.aspect, size, |format, kind, room| {
        // SAFETY: there is room for the size that the driver gave, and this context has no pack buffer.
        unsafe { GL.glGetTexImage(GL_TEXTURE_2D, image.level as i32, format, kind, room.cast()) }
    })
}

pub fn read(texture: Live, image: &StoredImage) -> Result<Pixels, String> {
    GL.call(Cmd::glBindTexture, &[GL_TEXTURE_2D, texture.name()]);
    let pixels = read_bound(image);
    // A binding here would keep it alive after the program deletes it.
    GL.call(Cmd::glBindTexture, &[GL_TEXTURE_2D, 0]);
    pixels
}
