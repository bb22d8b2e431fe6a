//! Reads images and buffers back, in a context of our own in each share group, so the program's state stays as it is.

mod access;
mod blit;
mod buffer;
mod depth_samples;
mod fetch;
mod gles;
mod level;
mod renderbuffer;
mod scratch;
mod shaders;
pub mod texels;
mod texture;
mod transfer;

use glreel_gl_api::Cmd;
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_pixels::{Aspect, Image};

use crate::image::Location;
use crate::{LiveContexts, LiveName, ObjectKind, StoredImage};
use access::{check_shown, with_object, with_surface};
pub use buffer::read_buffer;
use texels::Texels;

/// The driver may have given more samples than the program asked for.
fn sample_count(name: LiveName, image: &StoredImage) -> u32 {
    let (target, texture) = (image.gl_target, image.object.kind == ObjectKind::Texture);
    let bind = if texture { Cmd::glBindTexture } else { Cmd::glBindRenderbuffer };
    GL.call(bind, &[target, name.name()]);
    let count = match texture {
        true => GL.get(Cmd::glGetTexLevelParameteriv, &[target, 0, GL_TEXTURE_SAMPLES]),
        false => GL.get(Cmd::glGetRenderbufferParameteriv, &[target, GL_RENDERBUFFER_SAMPLES]),
    };
    GL.call(bind, &[target, 0]);
    count
}

pub fn each_sample(live: &dyn LiveContexts, image: StoredImage) -> Vec<StoredImage> {
    let count = match image.location {
        Ok(Location::Object(object, _)) if image.samples > 0 => {
            with_object(live, object, |name| Ok(sample_count(name, &image))).unwrap_or(0)
        }
        Ok(Location::Surface(id, side)) if image.samples > 0 => {
            with_surface(live, (id, side), || Ok(GL.integer(GL_SAMPLES) as u32)).unwrap_or(0)
        }
        _ => 0,
    };
    if count == 0 {
        return vec![image];
    }
    (0..count).map(|sample| StoredImage { sample: Some(sample), samples: count, ..image.clone() }).collect()
}

pub fn read_image(live: &dyn LiveContexts, image: &StoredImage) -> Result<Image, String> {
    let (object, buffer) = match image.location.clone()? {
        Location::Object(object, _) if image.gl_target == GL_TEXTURE_EXTERNAL_OES => {
            return fetch::external(live, object, image);
        }
        Location::Object(object, buffer) => (object, buffer),
        Location::Surface(id, side) => return with_surface(live, (id, side), || renderbuffer::read_bound(image)),
    };
    with_object(live, object, |name| {
        if image.object.kind == ObjectKind::Renderbuffer {
            return renderbuffer::read(name, image);
        }
        check_shown(name)?;
        match buffer {
            Some(buffer) => buffer::while_unmapped(live, buffer, || texture::read(name, image)),
            None => texture::read(name, image),
        }
    })
}

/// Reads the aspects of one layer that has one sample, in the form in which an upload gives them back unchanged.
pub fn read_texels(live: &dyn LiveContexts, aspects: &[StoredImage]) -> Result<Texels, String> {
    match aspects {
        [image]
            if (image.aspect, image.object.kind) == (Aspect::Color, ObjectKind::Texture)
                && image.gl_target != GL_TEXTURE_EXTERNAL_OES =>
        {
            texels::read_color(live, image)
        }
        _ => Texels::join(aspects.iter().map(|image| read_image(live, image)).collect::<Result<_, _>>()?),
    }
}
