//! What is kept per context and per share group. The driver is asked for all the rest, which so cannot go stale.

pub mod binding_points;
pub mod maps;
pub mod native;
pub mod notes;
pub mod surface;

use std::cell::{Cell, UnsafeCell};
use std::sync::{Arc, Mutex};
use std::{ptr::null, sync::atomic::AtomicBool, sync::atomic::Ordering::*, sync::atomic::compiler_fence};

use glreel_gl_api::primitives::{Primitives, UnbalancedLists};
use glreel_gl_api::vertices::{ArraySet, ClientArray};
use glreel_gl_api::{bindings::Tracker, caps::Caps, dispatch::Gl};
use glreel_stream::encode::Encoder;
use glreel_stream::event::ContextId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::mode::{self, Mode};
use crate::platform::GL_CALLS_ARE_SLOW;
use crate::thread::{self, Thread};
use crate::{debug_callback::DebugCallback, platform::tls::zeroed_thread_local, process::Process};
use binding_points::BindingPoints;
use maps::{ContextMaps, Maps};
use native::NativeContext;
use notes::Notes;
use surface::CurrentSurfaces;

#[derive(Default)]
pub struct ShareGroup {
    pub maps: Mutex<Maps>,
    pub lists: Mutex<UnbalancedLists>,
    /// Whether any display list holds a call that changes a binding.
    pub lists_bind: AtomicBool,
    pub lists_select_front: AtomicBool,
    /// The textures whose contents come from outside GL, by name.
    pub external: Mutex<FxHashMap<u32, ExternalTexture>>,
    pub has_external: AtomicBool,
    pub has_made_names: AtomicBool,
}

/// Level 0 of a texture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LevelShape {
    pub target: u32,
    pub size: [u32; 2],
    pub internal_format: u32,
    pub has_alpha: bool,
}

/// A texture whose contents come from outside GL.
#[derive(Clone, Copy)]
pub struct ExternalTexture {
    pub shape: LevelShape,
    /// The hash of the contents that were last recorded.
    pub hash: u64,
}

/// The bindings that the recorded calls made, and how far they have been compared with the driver's.
#[derive(Default)]
pub struct Bindings {
    pub recorded: Tracker,
    pub points: Option<BindingPoints>,
    /// How many points have been compared.
    pub compared: u32,
    pub swaps: u32,
    /// How many calls could have been sampled.
    pub samples: u32,
    pub reports: u32,
}

/// What a context is doing, for the thread that stops all others. Only the first is kept up in a capture of the whole run.
#[derive(Default)]
pub struct Activity {
    pub is_in_call: AtomicBool,
    /// Whether it has a primitive or a display list open, and so cannot be stopped.
    pub is_open: AtomicBool,
    pub is_parked: AtomicBool,
    pub has_unflushed_work: AtomicBool,
}

impl Activity {
    /// Whoever stops the threads waits for this store to show, before it takes a context to be idle.
    #[inline(always)]
    pub fn begin_call(&self) -> Mode {
        self.is_in_call.store(true, Relaxed);
        compiler_fence(SeqCst);
        mode::get()
    }

    #[inline(always)]
    pub fn end_call(&self) {
        self.is_in_call.store(false, Release);
    }
}

/// The part of a context that any thread may see.
pub struct ContextEntry {
    pub id: ContextId,
    /// `wglShareLists` changes it. The context takes it up when it is next made current.
    pub group: Mutex<Arc<ShareGroup>>,
    pub gl: &'static Gl,
    pub native: Box<dyn NativeContext>,
    pub activity: Activity,
    context: UnsafeCell<Context>,
}

// SAFETY: the window system makes a context current on one thread at a time, and only that thread reaches `context`.
unsafe impl Sync for ContextEntry {}

pub struct Context {
    pub id: ContextId,
    pub process: &'static Process,
    /// Its dispatch table, which `GL` stands for too while the context is current. This is the faster way to it.
    pub gl: &'static Gl,
    pub group: Arc<ShareGroup>,
    /// Empty until the context is first made current.
    pub caps: Arc<Caps>,
    pub is_mesa: bool,
    pub surfaces: CurrentSurfaces,
    /// The error that the program's next `glGetError` gets, as we take each from the driver.
    pub pending_error: u32,
    /// Whether `pending_error` is the latest error, and not an earlier one that the program has yet to take.
    pub is_error_new: bool,
    /// How many calls have been left out while waiting, and whether the driver may hold an error of theirs.
    pub skipped: u64,
    pub is_unchecked: bool,
    /// Whether the open display list has a `glArrayElement` whose vertices the collector is yet to read.
    pub has_listed_elements: bool,
    /// Whether the driver tells of each error unasked.
    pub listens_for_errors: bool,
    pub debug_callback: Option<DebugCallback>,
    pub primitives: Primitives,
    /// Whether the bindings are compared before every call. Each hook looks at this.
    pub checks_bindings: bool,
    pub bindings: Bindings,
    pub client_arrays: ArraySet,
    /// The client arrays that were enabled at the latest draw or `glBegin`.
    pub enabled_arrays: Vec<ClientArray>,
    pub maps: ContextMaps,
    /// The external textures that were read since the latest flush.
    pub fresh_external: FxHashSet<u32>,
    pub notes: Notes,
    pub call: Encoder,
    pub scratch: Vec<u8>,
}

impl ContextEntry {
    pub fn new(
        process: &'static Process,
        gl: &'static Gl,
        id: ContextId,
        group: Arc<ShareGroup>,
        native: Box<dyn NativeContext>,
    ) -> Self {
        let context = Context {
            id,
            process,
            gl,
            group: group.clone(),
            caps: Arc::default(),
            is_mesa: false,
            surfaces: CurrentSurfaces::default(),
            pending_error: 0,
            is_error_new: false,
            skipped: 0,
            is_unchecked: false,
            has_listed_elements: false,
            listens_for_errors: false,
            debug_callback: None,
            primitives: Primitives::default(),
            checks_bindings: true,
            bindings: Bindings::default(),
            client_arrays: ArraySet::default(),
            enabled_arrays: Vec::new(),
            maps: ContextMaps::default(),
            fresh_external: FxHashSet::default(),
            notes: Notes::new(&process.output),
            call: Encoder::default(),
            scratch: Vec::new(),
        };
        Self {
            id,
            group: Mutex::new(group),
            gl,
            native,
            activity: Activity::default(),
            context: UnsafeCell::new(context),
        }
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
        let is_unheard = GL_CALLS_ARE_SLOW && self.listens_for_errors && !thread::this().has_heard_error.replace(false);
        let error = self.gl.error();
        if is_unheard && error != 0 {
            self.missed_error();
        }
        if error != 0 {
            self.is_error_new = self.pending_error == 0;
            self.pending_error = if self.is_error_new { error } else { self.pending_error };
        }
        error
    }

    /// [`Self::take_error`], but only if there can be one.
    #[inline(always)]
    pub fn take_heard_error(&mut self, thread: &Thread) -> u32 {
        if GL_CALLS_ARE_SLOW && self.listens_for_errors && !thread.has_heard_error.get() {
            0
        } else {
            self.take_error()
        }
    }

    /// Whether calls that leave only contents are left out. A display list needs them all.
    #[inline(always)]
    pub fn skips(&self, mode: Mode) -> bool {
        mode.contains(Mode::WAITING) && !self.primitives.is_compiling()
    }

    /// Counts a call that was left out, with no question about its error.
    #[inline(always)]
    pub fn skip(&mut self) {
        (self.skipped, self.is_unchecked) = (self.skipped + 1, true);
    }

    /// Takes any error of the calls that were left out, so that it is not blamed on the next.
    #[inline(always)]
    pub fn catch_up(&mut self, thread: &Thread) {
        if self.is_unchecked && self.primitives.allows_asking() {
            self.is_unchecked = false;
            self.take_heard_error(thread);
        }
    }

    /// Whether calls of our own would be refused, or go into a display list.
    pub fn is_open(&self) -> bool {
        self.primitives.inside || self.primitives.is_compiling()
    }

    #[cold]
    fn missed_error(&self) {
        let reason = "the driver raised an error with no debug message, so the error may be given to a later call";
        self.process.gap("glGetError", reason, "mend the program's GL errors, or have it make a debug context");
    }

    /// Makes GL calls of our own, whose errors and messages the program must not see. Not between `glBegin`
    /// and `glEnd`.
    pub fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.take_error();
        let was_quiet = thread::this().is_quiet.replace(true);
        let result = work(self);
        self.gl.error();
        thread::this().is_quiet.set(was_quiet);
        result
    }
}

// The pointer is null, or holds a count of the `Arc`.
zeroed_thread_local!(fn current_pointer() -> Cell<*const ContextEntry>, in "glreel_context");

/// The context that is current on this thread. The reference must not be used after [`set_current`].
#[inline(always)]
pub fn current<'a>() -> Option<&'a ContextEntry> {
    // SAFETY: the thread's own count keeps the entry alive until `set_current`.
    unsafe { current_pointer().get().as_ref() }
}

/// The current context, for a window system's hook, which keeps the thread busy.
pub fn current_mut<'a>() -> Option<&'a mut Context> {
    // SAFETY: the context is this thread's, and each hook holds one such reference at a time.
    current().map(|entry| unsafe { entry.get() })
}

/// Also selects the context's dispatch table.
pub fn set_current(entry: Option<Arc<ContextEntry>>) {
    entry.iter().for_each(|entry| entry.gl.select());
    let previous = current_pointer().replace(entry.map_or(null(), Arc::into_raw));
    if !previous.is_null() {
        // SAFETY: the pointer came from `into_raw` above.
        drop(unsafe { Arc::from_raw(previous) });
    }
}

/// In a forked child, the parent's contexts are not ours to record or to free.
pub fn forget_after_fork() {
    current_pointer().set(null());
}
