//! What is kept per context and per share group. The driver is asked for all the rest, which so cannot go stale.

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use glreel_gl_api::caps::Caps;
use glreel_gl_api::primitives::{Primitives, UnbalancedLists};
use glreel_gl_api::vertices::{ArraySet, ClientArray};
use glreel_stream::encode::Encoder;
use glreel_stream::event::{ContextId, SurfaceFormat};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bindings::Bindings;
use crate::gl::debug_output::Callback;
use crate::gl::external::External;
use crate::loader::GL;
use crate::maps::{ContextMaps, Maps};
use crate::process::Process;
use crate::thread;
use crate::window::Drawing;

#[derive(Default)]
pub struct Group {
    pub maps: Mutex<Maps>,
    pub lists: Mutex<UnbalancedLists>,
    /// Whether any display list holds a call that changes a binding.
    pub lists_bind: AtomicBool,
    pub lists_select_front: AtomicBool,
    /// The textures whose contents come from outside GL, by name.
    pub external: Mutex<FxHashMap<u32, External>>,
    pub has_external: AtomicBool,
}

/// The part of a context that any thread may see.
pub struct Shared {
    pub id: ContextId,
    pub group: Arc<Group>,
    /// Of its GLX configuration, which a bare X window takes on.
    pub format: Option<SurfaceFormat>,
    context: UnsafeCell<Context>,
}

// SAFETY: the window system makes a context current on one thread at a time, and only that thread reaches `context`.
unsafe impl Sync for Shared {}

pub struct Context {
    pub id: ContextId,
    pub process: &'static Process,
    pub group: Arc<Group>,
    /// Known from the first time that it is current.
    pub caps: Arc<Caps>,
    pub is_mesa: bool,
    pub drawing: Drawing,
    /// The error that the program's next `glGetError` gets, as we take each from the driver.
    pub pending_error: u32,
    /// Whether that is the latest error, and not one that it had to leave in place.
    pub is_error_new: bool,
    pub debug_callback: Option<Callback>,
    pub primitives: Primitives,
    /// Whether the bindings are compared before every call. Each hook looks at this.
    pub checks_bindings: bool,
    pub bindings: Bindings,
    pub client_arrays: ArraySet,
    /// As of the latest draw or `glBegin`.
    pub enabled_arrays: Vec<ClientArray>,
    pub maps: ContextMaps,
    /// The external textures that were read since the latest flush.
    pub fresh_external: FxHashSet<u32>,
    /// The records that go just before the call.
    pub notes: Encoder,
    pub call: Encoder,
    pub scratch: Vec<u8>,
}

impl Shared {
    pub fn new(process: &'static Process, id: ContextId, group: Arc<Group>, format: Option<SurfaceFormat>) -> Self {
        let context = Context {
            id,
            process,
            group: group.clone(),
            caps: Arc::default(),
            is_mesa: false,
            drawing: Drawing::default(),
            pending_error: 0,
            is_error_new: false,
            debug_callback: None,
            primitives: Primitives::default(),
            checks_bindings: true,
            bindings: Bindings::default(),
            client_arrays: ArraySet::default(),
            enabled_arrays: Vec::new(),
            maps: ContextMaps::default(),
            fresh_external: FxHashSet::default(),
            notes: Encoder::default(),
            call: Encoder::default(),
            scratch: Vec::new(),
        };
        Self { id, group, format, context: UnsafeCell::new(context) }
    }

    /// # Safety
    /// The context is current on this thread, which is busy, and holds no other reference from here.
    #[allow(clippy::mut_from_ref)]
    #[inline(always)]
    pub unsafe fn get(&self) -> &mut Context {
        // SAFETY: passed on to the caller.
        unsafe { &mut *self.context.get() }
    }
}

impl Context {
    /// Takes the driver's error, keeping the first for the program as the driver would have.
    #[inline(always)]
    pub fn take_error(&mut self) -> u32 {
        let error = GL.error();
        if error != 0 {
            self.is_error_new = self.pending_error == 0;
            self.pending_error = if self.is_error_new { error } else { self.pending_error };
        }
        error
    }

    /// Makes GL calls of our own, whose errors and messages the program must not see. Not between `glBegin`
    /// and `glEnd`.
    pub fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.take_error();
        let was_quiet = thread::this().is_quiet.replace(true);
        let result = work(self);
        GL.error();
        thread::this().is_quiet.set(was_quiet);
        result
    }

    /// Records the notes by themselves.
    pub fn publish_notes(&mut self) {
        if !self.notes.bytes().is_empty() {
            self.process.output.append_here(self.notes.bytes());
            self.notes.clear();
        }
    }
}
