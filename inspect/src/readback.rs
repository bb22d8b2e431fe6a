//! Reads images and buffers back, in a context of our own in each share group, so the program's state stays as it is.

pub mod access;
mod buffer;
mod depth_samples;
mod fetch;
mod gles;
mod level;
mod renderbuffer;
mod scratch;
pub mod shaders;
pub mod texels;
mod texture;
mod transfer;

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_pixels::{Aspect, Image};

use crate::{Inspector, LiveName, ObjectKind, StoredImage, image::Location};
use access::{check_shown, while_bound, with_object, with_surface};
use texels::Texels;

/// The driver may have given more samples than the program asked for.
fn sample_count(name: LiveName, image: &StoredImage) -> u32 {
    let (bind, getter, asked): (_, _, &[u32]) = match image.object.kind {
        ObjectKind::Texture => (Cmd::glBindTexture, Cmd::glGetTexLevelParameteriv, &[0, GL_TEXTURE_SAMPLES]),
        _ => (Cmd::glBindRenderbuffer, Cmd::glGetRenderbufferParameteriv, &[GL_RENDERBUFFER_SAMPLES]),
    };
    while_bound(bind, image.gl_target, name, || GL.get(getter, &[&[image.gl_target], asked].concat()))
}

impl Inspector<'_> {
    /// An image for each sample. An image with a single sample stays as it is.
    pub fn each_sample(&self, image: StoredImage) -> Vec<StoredImage> {
        let count = match image.location {
            Ok(_) if image.samples == 0 => Ok(0),
            Ok(Location::Object(object, _)) => with_object(self.live, object, |name| Ok(sample_count(name, &image))),
            Ok(Location::Surface(id, side)) => {
                with_surface(self.live, (id, side), || Ok(GL.integer(GL_SAMPLES) as u32))
            }
            Err(_) => Ok(0),
        };
        let Ok(count @ 1..) = count else { return vec![image] };
        (0..count).map(|sample| StoredImage { sample: Some(sample), samples: count, ..image.clone() }).collect()
    }

    /// The contents of an image. No record may have been executed since the image was listed.
    pub fn read_image(&self, image: &StoredImage) -> Result<Image, String> {
        let (live, target) = (self.live, image.gl_target);
        match image.location.clone()? {
            Location::Surface(id, side) => with_surface(live, (id, side), || renderbuffer::read_surface(image)),
            Location::Object(object, _) if target == GL_TEXTURE_EXTERNAL_OES => fetch::external(live, object, image),
            Location::Object(object, _) if image.object.kind == ObjectKind::Renderbuffer => {
                with_object(live, object, |name| {
                    while_bound(Cmd::glBindRenderbuffer, GL_RENDERBUFFER, name, || {
                        renderbuffer::read(name.name(), image)
                    })
                })
            }
            Location::Object(object, buffer) => with_object(live, object, |name| {
                check_shown(name)?;
                let read = || while_bound(Cmd::glBindTexture, target, name, || texture::read(name.name(), image));
                buffer.map_or_else(read, |buffer| buffer::while_unmapped(live, buffer, read))
            }),
        }
    }

    /// Reads the aspects of one layer that has one sample, in the form in which an upload gives them back unchanged.
    pub(crate) fn read_texels(&self, aspects: &[StoredImage]) -> Result<Texels, String> {
        if let [image] = aspects
            && (image.aspect, image.object.kind) == (Aspect::Color, ObjectKind::Texture)
            && image.gl_target != GL_TEXTURE_EXTERNAL_OES
        {
            return texels::with_layer(self.live, image, |layer| Texels::of_color(&layer, image.internal_format));
        }
        Texels::join(aspects.iter().map(|image| self.read_image(image)).collect::<Result<_, _>>()?)
    }
}
