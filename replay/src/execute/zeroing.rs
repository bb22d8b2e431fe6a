//! Zeroes storage that is allocated with no data, so that two replays agree even where a program reads it unwritten.
//! llvmpipe does this itself. Zeroing is done in the program's own context, which has to wait for nothing.

mod clear;
mod texture;

use glreel_gl_api::{
    Args, Class, Cmd, Traits, buffers::MapRole, caps::Caps, dispatch::GL, enums::*, pixels::Direction,
};

use super::live_call::{LiveCall, zeros};
use crate::{framebuffers::spelled, window_system::WindowSystem};
use texture::NewTexture;

/// Whether a command makes an image that it need not fill. Buffers are followed anyway, for their mappings.
pub fn allocates(cmd: Cmd) -> bool {
    cmd.is(Traits::GIVES_STORAGE) && !cmd.is(Traits::COPIES) && cmd.position("width").is_some()
}

/// Gives zeros to a call that would allocate a buffer with no data. A clear after the call could land on
/// what the program goes on to write through an unsynchronised mapping.
pub fn supply_data(prepared: &mut LiveCall) {
    let is_allocation = MapRole::of(prepared.cmd) == Some(MapRole::Respecify);
    if let Some(at) = is_allocation.then(|| prepared.cmd.position("data")).flatten()
        && prepared.slots[at] == 0
        && let Some(zeros) = prepared.args().named("size").and_then(zeros)
    {
        prepared.slots[at] = zeros;
    }
}

fn zero_renderbuffer(caps: &Caps, name: u32) {
    let attach = |target, point| {
        GL.call(spelled(caps, Cmd::glFramebufferRenderbuffer), &[target, point, GL_RENDERBUFFER, name]);
    };
    clear::each_aspect(caps, attach);
}

/// Zeroes the image that a call with these live arguments has allocated, unless the call gave data.
pub fn zero(system: &WindowSystem, args: Args) -> Option<()> {
    let context = system.current.as_ref()?;
    let (caps, primitives) = (&context.state.caps, &context.state.primitives);
    let data = args.any::<u64>(&["pixels", "data", "bits"]);
    let has_data = data.is_some_and(|data| data != 0 || Direction::Unpack.buffer(&GL, caps) != 0);
    let is_only_listed = primitives.only_compiles() && !args.cmd.is(Traits::NEVER_LISTED);
    if has_data || is_only_listed {
        return None;
    }
    let work: &dyn Fn(&Caps) = match args.cmd.bound_subject() == Some(Class::Renderbuffer) {
        false => {
            let texture = NewTexture::of(args)?;
            &move |caps| texture.zero(caps)
        }
        true => {
            let name = args.named("renderbuffer").unwrap_or_else(|| GL.integer(GL_RENDERBUFFER_BINDING) as u32);
            &move |caps| zero_renderbuffer(caps, name)
        }
    };
    // Some ways are tried that the driver refuses, and their errors are not the program's.
    let quietly = |caps: &Caps| {
        work(caps);
        GL.error();
    };
    // A display list would take the calls.
    if primitives.is_compiling() {
        return system.in_share_group(context, || quietly(&Caps::query(&GL)));
    }
    quietly(caps);
    Some(())
}
