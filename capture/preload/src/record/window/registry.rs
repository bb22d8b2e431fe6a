//! The contexts, surfaces and images of the process, by the handles that the program has for them.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use glreel_stream::event::Event;
use rustc_hash::FxHashMap;

use crate::context::ContextEntry;
use crate::context::surface::{Handle, Surface};
use crate::process::{PerProcess, Process};
use crate::sync::lock;

pub fn of(process: &'static Process) -> MutexGuard<'static, Registry> {
    static REGISTRY: PerProcess<Mutex<Registry>> = PerProcess::new();
    lock(REGISTRY.get(process))
}

#[derive(Default)]
pub struct Registry {
    pub contexts: FxHashMap<Handle, Arc<ContextEntry>>,
    pub surfaces: FxHashMap<Handle, Arc<Surface>>,
    /// A context that is destroyed while current can still be made current, on another surface.
    pub destroyed: FxHashMap<Handle, Weak<ContextEntry>>,
    pub contexts_made: u32,
    pub surfaces_made: u32,
    /// Each EGL image, and whether its memory comes from outside GL.
    pub images: FxHashMap<u64, bool>,
}

impl Registry {
    pub fn context(&self, handle: Handle) -> Option<Arc<ContextEntry>> {
        self.contexts.get(&handle).cloned().or_else(|| self.destroyed.get(&handle)?.upgrade())
    }

    /// Every context, with those that live on only because they are current.
    pub fn all_contexts(&self) -> Vec<Arc<ContextEntry>> {
        self.contexts.values().cloned().chain(self.destroyed.values().filter_map(Weak::upgrade)).collect()
    }

    pub fn is_foreign_image(&self, image: u64) -> bool {
        self.images.get(&image) == Some(&true)
    }
}

/// Notes an EGL image that is about to be used. One that no hook saw being made, as with `eglCreateDRMImageMESA`, is from outside GL.
pub fn note_image(process: &'static Process, image: u64) {
    of(process).images.entry(image).or_insert_with(|| {
        process.event(None, &Event::ImageCreated { image, source: None });
        true
    });
}
