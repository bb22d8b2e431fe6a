//! What is kept per context and per share group. The driver is asked for all the rest, which so cannot go stale.

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use glreel_gl_api::caps::Caps;
use glreel_gl_api::primitives::{Primitives, UnbalancedLists};
use glreel_gl_api::vertices::{ArraySet, ClientArray};
use glreel_stream::encode::Encoder;
use glreel_stream::event::{ContextId, SurfaceFormat};

use crate::bindings::Bindings;
use crate::loader::GL;
use crate::maps::Maps;
use crate::process::Process;
use crate::window::Drawing;

#[derive(Default)]
pub struct Group {
    pub maps: Mutex<Maps>,
    pub lists: Mutex<UnbalancedLists>,
    /// Whether any display list holds a call that changes a binding.
    pub lists_bind: AtomicBool,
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
    pub process: &'static Process,
    pub group: Arc<Group>,
    /// Known from the first time that it is current.
    pub caps: Caps,
    pub drawing: Drawing,
    /// The error that the program's next `glGetError` gets, as we take each from the driver.
    pub pending_error: u32,
    pub primitives: Primitives,
    /// A copy of the setting, which every call looks at.
    pub reconciles: bool,
    pub bindings: Bindings,
    pub client_arrays: ArraySet,
    /// As of the latest draw or `glBegin`.
    pub enabled_arrays: Vec<ClientArray>,
    /// The buffer bound for `GL_AMD_pinned_memory`, which no query gives.
    pub pinned_buffer: u32,
    /// The records that go just before the call.
    pub notes: Encoder,
    pub call: Encoder,
    pub scratch: Vec<u8>,
}

impl Shared {
    pub fn new(process: &'static Process, id: ContextId, group: Arc<Group>, format: Option<SurfaceFormat>) -> Self {
        let (caps, drawing, primitives, client_arrays, enabled_arrays, notes, call, scratch) = Default::default();
        let context = Context {
            process,
            group: group.clone(),
            caps,
            drawing,
            pending_error: 0,
            pinned_buffer: 0,
            primitives,
            reconciles: process.settings.reconcile,
            bindings: Bindings::default(),
            client_arrays,
            enabled_arrays,
            notes,
            call,
            scratch,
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
        if self.pending_error == 0 {
            self.pending_error = error;
        }
        error
    }

    /// Makes GL calls of our own, whose errors the program must not see. Not between `glBegin` and `glEnd`.
    pub fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.take_error();
        let result = work(self);
        GL.error();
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
