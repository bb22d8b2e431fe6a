//! The contexts and surfaces of a trace, and which are current on each thread.

use glreel_stream::event::{ContextId, ContextRequest, SurfaceId, SurfaceKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{bindings::Bindings, config::ConfigId};

/// What the translation keeps of the GL calls of one context.
#[derive(Default)]
pub struct GlState {
    pub bindings: Bindings,
    /// The far corner of the latest viewport.
    pub viewport: Option<[u32; 2]>,
    /// How many calls there have been since `glGetError`, and the number of the last.
    pub unchecked: (u32, u64),
    /// Where the next client array goes. apitrace repeats them all before each draw.
    pub next_array: u64,
    pub has_arrays_in_buffers: bool,
    /// Whether the latest call gave a texture an EGL image that a replay can share.
    pub has_shared_image: bool,
}

pub struct Surface {
    pub kind: SurfaceKind,
    pub size: [u32; 2],
    /// Whether anything in the trace has told its size yet.
    pub is_measured: bool,
    /// The display, since EGL destroys surfaces by display.
    pub display: u64,
    /// Whether a pbuffer can be bound to a 2D texture, and if so with its alpha.
    pub texture_alpha: Option<bool>,
}

pub struct Context {
    pub id: ContextId,
    /// The share group, which is named by its first context.
    pub group: ContextId,
    pub request: ContextRequest,
    pub config: Option<ConfigId>,
    /// The display, since EGL destroys contexts by display.
    pub display: u64,
    pub is_described: bool,
    /// The listing of extensions that is under way, and the index of its last.
    pub extensions: String,
    pub extensions_listed: u64,
    pub gl: GlState,
}

#[derive(Clone, Copy, Default)]
pub struct Thread {
    /// A position in `contexts`.
    pub context: Option<usize>,
    pub draw: Option<SurfaceId>,
    /// Whether `eglBindAPI` has chosen desktop GL.
    pub binds_desktop_gl: bool,
}

#[derive(Default)]
pub struct Windows {
    pub contexts: Vec<Context>,
    /// Positions in `contexts`, by the handles of those that are not destroyed.
    pub context_handles: FxHashMap<u64, usize>,
    pub surfaces: Vec<Surface>,
    pub surface_handles: FxHashMap<u64, SurfaceId>,
    /// By the handle of a Windows device context.
    pub pixel_formats: FxHashMap<u64, ConfigId>,
    /// The EGL images that have a GL object as their source.
    pub shared_images: FxHashSet<u64>,
    /// The thread of the present call, with its number. That thread is not in `threads` meanwhile.
    pub thread: (u32, Thread),
    pub threads: FxHashMap<u32, Thread>,
}

impl Windows {
    #[inline(always)]
    pub fn select_thread(&mut self, number: u32) {
        if number != self.thread.0 {
            let next = (number, self.threads.remove(&number).unwrap_or_default());
            self.threads.extend([std::mem::replace(&mut self.thread, next)]);
        }
    }

    #[inline(always)]
    pub fn context(&mut self) -> Option<&mut Context> {
        self.contexts.get_mut(self.thread.1.context?)
    }

    /// The current share group, or none that exists.
    pub fn group(&self) -> ContextId {
        self.thread.1.context.map_or(ContextId(0), |position| self.contexts[position].group)
    }

    pub fn context_by_handle(&self, handle: u64) -> Option<&Context> {
        Some(&self.contexts[*self.context_handles.get(&handle)?])
    }

    pub fn surface(&mut self, id: SurfaceId) -> &mut Surface {
        &mut self.surfaces[id.0 as usize - 1]
    }
}
