//! Reads textures and renderbuffers back. The state model says what exists, and the driver gives the contents.
//!
//! Reading happens in a context of our own in each share group. So the program's state stays as it is, and the objects
//! of a GLES capture are read with desktop GL, which can read more.

mod inventory;
mod pixels;
mod renderbuffer;
mod texture;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::{self, GL_VERSION};
use glreel_gl_api::{Class, Cmd};

pub use inventory::{Aspect, Identity, Inventory, ObjectKind, StoredImage};
pub use pixels::{Channels, Pixels};

use crate::Replayer;
use crate::egl::GL;
use crate::names::Captured;

/// Fails if the driver has raised an error since it was last asked.
fn check(step: &str) -> Result<(), String> {
    match GL.error() {
        0 => Ok(()),
        error => Err(format!("the driver refuses to {step} ({})", enums::label(error))),
    }
}

/// A difference means that a call which gave the image its storage did not replay.
fn check_size(image: &StoredImage, [width, height]: [u32; 2]) -> Result<[u32; 2], String> {
    if (Some(width), Some(height)) == (image.width, image.height) {
        Ok([width, height])
    } else {
        Err(format!("the replay has {width}x{height} pixels for it, which is not the size that the program gave it"))
    }
}

#[doc(hidden)]
impl Replayer {
    /// The contents of an image, or why they cannot be had. Its model must have had the same records as this replayer.
    pub fn read_image(&self, image: &StoredImage) -> Result<Pixels, String> {
        let context = self.windows.context(image.reader.clone()?).ok_or("the replay has no context in its group")?;
        let (class, read): (_, fn(_, _) -> _) = match image.object.kind {
            ObjectKind::Texture => (Class::Texture, texture::read),
            ObjectKind::Renderbuffer => (Class::Renderbuffer, renderbuffer::read),
        };
        let live = context.find(class, Captured(image.object.name)).ok_or("the call that made it did not replay")?;
        let work = || {
            if Caps::from_version(&GL.string(Cmd::glGetString, &[GL_VERSION])).es {
                return Err("reading needs desktop OpenGL 3.2, which this driver lacks".to_owned());
            }
            GL.error();
            read(live, image)
        };
        self.windows.inspect(context, work).ok_or("the driver makes no further context in its share group")?
    }
}
