//! Gets into the context that reads an object or a surface, and checks what the driver does there.

use glreel_gl_api::enums::{self, GL_VERSION};
use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL};
use glreel_stream::event::SurfaceId;

use crate::{LiveContexts, LiveName, Side, WhichContext, image::ObjectRef};

/// Fails if the driver has raised an error since it was last asked. `step` is a command, or such as "to read it".
pub fn check(step: &str) -> Result<(), String> {
    match GL.error() {
        0 => Ok(()),
        error => Err(format!("the driver refuses {step} ({})", enums::label(error))),
    }
}

/// A difference means that a call which gave the image its storage did not replay.
pub fn check_size(expected: [Option<u32>; 2], [width, height]: [u32; 2]) -> Result<[u32; 2], String> {
    if [Some(width), Some(height)] == expected {
        Ok([width, height])
    } else {
        Err(format!("the replay has {width}x{height} pixels for it, which is not the size that the program gave it"))
    }
}

/// Mesa has one set of default textures for a whole share group.
pub fn check_shown(texture: LiveName) -> Result<(), String> {
    if texture == LiveName::NONE && !GL.string(Cmd::glGetString, &[GL_VERSION]).contains("Mesa") {
        return Err("it is a context's default texture, which this driver shows to no other context".to_owned());
    }
    Ok(())
}

/// The API and version of the current context.
pub fn context_version() -> Caps {
    Caps::from_version(&GL.string(Cmd::glGetString, &[GL_VERSION]))
}

pub fn in_own_context<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    if let Caps { es: true, version: ..31, .. } = context_version() {
        return Err("reading needs desktop OpenGL or GLES 3.1, and the driver shares neither with it".to_owned());
    }
    GL.error();
    let result = read();
    // An error that is left would be taken for that of the next thing done in this context.
    GL.error();
    result
}

/// Runs `read` on an object's live name, in the private context of its share group.
pub fn with_object<T>(
    live: &dyn LiveContexts,
    object: ObjectRef,
    read: impl FnOnce(LiveName) -> Result<T, String>,
) -> Result<T, String> {
    live.context(object.context).ok_or("the driver has no context in its group")?;
    let name = object.live_name(live)?;
    let read = live.in_context(WhichContext::Private(object.context), || in_own_context(|| read(name)));
    read.ok_or("the driver makes no further context in its share group")?
}

/// Runs `read` in a context of our own, which draws to and reads from one side of a surface.
pub fn with_surface<T>(
    live: &dyn LiveContexts,
    surface: (SurfaceId, Side),
    read: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    live.surface(surface.0).ok_or("the surface is gone")?;
    let read = live.in_context(WhichContext::Unshared(Some(surface)), || in_own_context(read));
    read.ok_or("the driver lets no other context read the surface")?
}

/// Runs `work` with an object bound. A binding that stayed would keep the object alive after the program deletes it.
pub fn while_bound<T>(bind: Cmd, target: u32, name: LiveName, work: impl FnOnce() -> T) -> T {
    GL.while_set(bind, Some(target), [name.name(), 0], work)
}
