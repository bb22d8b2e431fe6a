//! Zeroes storage that is allocated with no data, so that two replays agree even where a program reads it unwritten.
//! llvmpipe does this itself. It is done in the program's own context, which has to wait for nothing.

mod clear;
mod texture;

use std::cell::RefCell;

use glreel_gl_api::buffers::MapRole;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::Direction;
use glreel_gl_api::{Args, Cmd};

use super::pointers::Prepared;
use crate::egl::GL;
use crate::inspection::state::spelled;
use crate::limits;
use crate::windows::Windows;
use texture::NewTexture;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Texture,
    Renderbuffer,
}

fn storage(cmd: Cmd) -> Option<Storage> {
    use Cmd as C;
    match cmd.canonical() {
        C::glRenderbufferStorage
        | C::glRenderbufferStorageMultisample
        | C::glRenderbufferStorageMultisampleAdvancedAMD
        | C::glRenderbufferStorageMultisampleCoverageNV
        | C::glNamedRenderbufferStorage
        | C::glNamedRenderbufferStorageMultisample
        | C::glNamedRenderbufferStorageMultisampleAdvancedAMD
        | C::glNamedRenderbufferStorageMultisampleCoverageEXT => Some(Storage::Renderbuffer),
        cmd => texture::ALLOCATORS.contains(&cmd).then_some(Storage::Texture),
    }
}

/// Whether it makes an image. Buffers are followed anyway, for their mappings.
pub fn allocates(cmd: Cmd) -> bool {
    storage(cmd).is_some()
}

thread_local! {
    /// They are never written, so that their pages take no memory.
    static ZEROS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The address of so many zeros. It is good until the next call on this thread.
fn zeros(len: u64) -> Option<u64> {
    ZEROS.with_borrow_mut(|zeros| {
        if (zeros.len() as u64) < len {
            *zeros = limits::zeroed(len.checked_next_power_of_two()?).or_else(|_| limits::zeroed(len)).ok()?;
        }
        Some(zeros.as_ptr() as u64)
    })
}

/// Just before a call, gives zeros to one that would allocate a buffer with no data. A clear after it could land on
/// what the program goes on to write through an unsynchronised mapping.
pub fn supply_data(windows: &Windows, prepared: &mut Prepared) {
    let is_allocation = windows.zeroes_storage && MapRole::of(prepared.cmd) == Some(MapRole::Respecify);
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

/// After an allocation that succeeded, with these live arguments.
pub fn zero(windows: &Windows, args: Args) -> Option<()> {
    let (context, storage) = (windows.current.as_ref()?, storage(args.cmd)?);
    let (caps, primitives) = (&context.state.caps, &context.state.primitives);
    let data = args.any::<u64>(&["pixels", "data", "bits"]);
    let has_data = data.is_some_and(|data| data != 0 || Direction::Unpack.buffer(&GL, caps) != 0);
    let is_only_listed = primitives.only_compiles() && !args.cmd.is(glreel_gl_api::Traits::NEVER_LISTED);
    if has_data || is_only_listed {
        return None;
    }
    let work: &dyn Fn(&Caps) = match storage {
        Storage::Texture => {
            let texture = NewTexture::of(args)?;
            &move |caps| texture.zero(caps)
        }
        Storage::Renderbuffer => {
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
        return windows.inspect(context, || quietly(&Caps::query(&GL)));
    }
    quietly(caps);
    Some(())
}
