//! Reads images and buffers back. The state model says what exists, and the driver gives the contents.
//!
//! Reading happens in a context of our own in each share group, so the program's state stays as it is. That context is
//! desktop GL, which can read most, unless the group is GLES and the driver keeps the two apart.

mod buffer;
mod depth_samples;
mod drawables;
mod external;
mod fetch;
mod gles;
mod holders;
mod image;
mod inventory;
mod layout;
mod pixels;
mod renderbuffer;
mod scratch;
mod texels;
mod texture;

use glreel_gl_api::Cmd;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::{self, GL_VERSION};

pub use image::{Aspect, Identity, ObjectKind, StoredImage};
pub use inventory::Inventory;
pub use pixels::{Channels, Element, Number, Pixels};
pub(crate) use {image::aspects, texels::Blocks, texels::Texels};

use crate::Replayer;
use crate::context::Context;
use crate::egl::GL;
use crate::names::Live;
use holders::Handle;
use image::Source;

/// Fails if the driver has raised an error since it was last asked.
fn check(step: &str) -> Result<(), String> {
    match GL.error() {
        0 => Ok(()),
        error => Err(format!("the driver refuses to {step} ({})", enums::label(error))),
    }
}

/// A difference means that a call which gave the image its storage did not replay.
fn check_size(expected: [Option<u32>; 2], [width, height]: [u32; 2]) -> Result<[u32; 2], String> {
    if [Some(width), Some(height)] == expected {
        Ok([width, height])
    } else {
        Err(format!("the replay has {width}x{height} pixels for it, which is not the size that the program gave it"))
    }
}

/// Mesa has one set of default textures for a whole share group.
fn check_shown(texture: Live) -> Result<(), String> {
    if texture == Live::NONE && !GL.string(Cmd::glGetString, &[GL_VERSION]).contains("Mesa") {
        return Err("it is a context's default texture, which this driver shows to no other context".to_owned());
    }
    Ok(())
}

/// The API and version of the current context.
fn context_version() -> Caps {
    Caps::from_version(&GL.string(Cmd::glGetString, &[GL_VERSION]))
}

fn in_own_context<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    if let Caps { es: true, version: ..31, .. } = context_version() {
        return Err("reading needs desktop OpenGL or GLES 3.1, and the driver shares neither with it".to_owned());
    }
    GL.error();
    let result = read();
    // An error that is left would be taken for that of the next thing done in this context.
    GL.error();
    result
}

/// The driver may have given more samples than the program asked for.
fn sample_count(live: Live, image: &StoredImage) -> u32 {
    let (target, texture) = (image.gl_target, image.object.kind == ObjectKind::Texture);
    let bind = if texture { Cmd::glBindTexture } else { Cmd::glBindRenderbuffer };
    GL.call(bind, &[target, live.name()]);
    let count = match texture {
        true => GL.get(Cmd::glGetTexLevelParameteriv, &[target, 0, enums::GL_TEXTURE_SAMPLES]),
        false => GL.get(Cmd::glGetRenderbufferParameteriv, &[target, enums::GL_RENDERBUFFER_SAMPLES]),
    };
    GL.call(bind, &[target, 0]);
    count
}

#[doc(hidden)]
impl Replayer {
    /// Runs `read` in our own context of an object's share group.
    fn inspect<T>(&self, handle: Handle, read: impl FnOnce(&Context, Live) -> Result<T, String>) -> Result<T, String> {
        let context = self.windows.context(handle.context).ok_or("the replay has no context in its group")?;
        let live = handle.live(context)?;
        let read = self.windows.inspect(context, || in_own_context(|| read(context, live)));
        read.ok_or("the driver makes no further context in its share group")?
    }

    /// Whether the latest record left a primitive open. GL cannot be asked to finish its drawing then.
    pub fn is_between_begin_and_end(&self) -> bool {
        self.windows.current.as_ref().is_some_and(|context| context.state.primitives.inside)
    }

    /// An image for each sample. One with a single sample stays as it is.
    pub fn each_sample(&self, image: StoredImage) -> Vec<StoredImage> {
        let count = match image.source {
            Ok(Source::Object(handle, _)) if image.samples > 0 => {
                self.inspect(handle, |_, live| Ok(sample_count(live, &image))).unwrap_or(0)
            }
            Ok(Source::Surface(id, side)) if image.samples > 0 => {
                self.inspect_drawable(id, side, || Ok(GL.integer(enums::GL_SAMPLES) as u32)).unwrap_or(0)
            }
            _ => 0,
        };
        if count == 0 {
            return vec![image];
        }
        (0..count).map(|sample| StoredImage { sample: Some(sample), samples: count, ..image.clone() }).collect()
    }

    /// The contents of an image, or why they cannot be had. No record may have been replayed since it was listed.
    pub fn read_image(&self, image: &StoredImage) -> Result<Pixels, String> {
        let (handle, buffer) = match image.source.clone()? {
            Source::Object(handle, _) if image.gl_target == enums::GL_TEXTURE_EXTERNAL_OES => {
                return self.read_external(handle, image);
            }
            Source::Object(handle, buffer) => (handle, buffer),
            Source::Surface(id, side) => return self.inspect_drawable(id, side, || renderbuffer::read_bound(image)),
        };
        self.inspect(handle, |context, live| match (image.object.kind, buffer) {
            (ObjectKind::Renderbuffer, _) => renderbuffer::read(live, image),
            (_, Some(buffer)) => {
                check_shown(live).and_then(|()| buffer::while_unmapped(context, buffer, || texture::read(live, image)))
            }
            (_, None) => check_shown(live).and_then(|()| texture::read(live, image)),
        })
    }
}
