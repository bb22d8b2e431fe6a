//! Takes the serving thread to other contexts, the program's or our own, and back to the one that it had.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use glreel_gl_api::dispatch::GL;
use glreel_link::pause::Target;
use glreel_stream::event::{ContextId, ContextRequest, SurfaceId};

use crate::context::{self, ContextEntry};
use crate::process::{PerProcess, Process};
use crate::record::window::registry;
use crate::{sync::lock, thread};

/// The contexts that this pause has created, each with the program's that it is like. None outlives the pause, as it
/// would keep a share group alive.
static OWN: PerProcess<Mutex<Vec<OwnContext>>> = PerProcess::new();
type OwnContext = (Arc<ContextEntry>, usize);

/// A context that the program has not destroyed, and whose handle is so still good.
fn find(process: &'static Process, id: ContextId) -> Option<Arc<ContextEntry>> {
    registry::of(process).contexts.values().find(|entry| entry.id == id).cloned()
}

pub fn create(process: &'static Process, like: ContextId, shares: bool, request: &ContextRequest) -> Option<u32> {
    let like = find(process, like)?;
    let created = like.native.create(request, shares)?;
    let mut own = lock(OWN.get(process));
    own.push((like, created));
    Some(own.len() as u32 - 1)
}

pub fn destroy_all(process: &'static Process) {
    lock(OWN.get(process)).drain(..).for_each(|(like, created)| like.native.destroy(created));
}

/// A handle for a surface, if the program has not let go of that. By default it is the latest that the program used.
fn usable(process: &'static Process, like: &ContextEntry, id: SurfaceId, handle: Option<usize>) -> Option<usize> {
    let surface = registry::of(process).surfaces.values().find(|surface| surface.id == id).cloned()?;
    let handle = handle.unwrap_or_else(|| surface.current_as.load(Relaxed));
    (handle != 0 && like.native.is_usable(&surface, handle)).then_some(handle)
}

/// The handles of the surfaces that a context has or last had, unless one of them is gone.
///
/// # Safety
/// No other thread is using the context.
unsafe fn surfaces_of(process: &'static Process, entry: &ContextEntry) -> Option<[usize; 2]> {
    // SAFETY: passed on from the caller.
    let surfaces = unsafe { &entry.get().surfaces };
    let ids = [surfaces.draw.as_ref().map(|surface| surface.id), surfaces.read];
    let is_usable =
        |at: usize| ids[at].is_none_or(|id| usable(process, entry, id, Some(surfaces.handles[at])).is_some());
    (is_usable(0) && (ids[0] == ids[1] || is_usable(1))).then_some(surfaces.handles)
}

/// While this lives, the thread's GL calls are ours, and the program sees none of their errors or messages.
pub struct Visit {
    process: &'static Process,
    was_quiet: bool,
    /// The surfaces to come back to. It is `None` inside if there would be no way back.
    way_back: Option<Option<[usize; 2]>>,
    /// The context, or the one that it is like, unless the thread is in its own.
    away: Option<Arc<ContextEntry>>,
}

impl Visit {
    pub fn begin(process: &'static Process) -> Self {
        if let Some(context) = context::current_mut().filter(|context| context.primitives.allows_asking()) {
            context.take_error();
        }
        Self { process, was_quiet: thread::this().is_quiet.replace(true), way_back: None, away: None }
    }

    /// A context or surface that was destroyed while current would be gone once it is released.
    fn way_back(&mut self) -> Option<[usize; 2]> {
        *self.way_back.get_or_insert_with(|| match context::current() {
            // SAFETY: it is this thread's.
            Some(home) => find(self.process, home.id).and_then(|_| unsafe { surfaces_of(self.process, home) }),
            None => Some([0; 2]),
        })
    }

    /// Leaves no error of ours behind.
    fn release(entry: &ContextEntry) {
        GL.error();
        entry.native.make_current(0, [0; 2]);
    }

    fn go_home(&mut self) {
        let Some(away) = self.away.take() else { return };
        Self::release(&away);
        if let Some((home, surfaces)) = context::current().zip(self.way_back()) {
            home.gl.select();
            if !home.native.make_current(home.native.handle(), surfaces) {
                let reason = "the driver did not give the program its context back after a snapshot";
                self.process.gap("glreel", reason, "capture the whole run, and cut the frame out of that");
            }
        }
    }

    /// The context, and each pair of surfaces on which to try it.
    fn resolve(&self, target: Target) -> Option<(Arc<ContextEntry>, usize, Vec<[usize; 2]>)> {
        let process = self.process;
        // SAFETY: the collector asks only for a context that no running thread has.
        let latest = |entry: &ContextEntry| unsafe { surfaces_of(process, entry) };
        Some(match target {
            Target::Program(id) => {
                let entry = find(process, id)?;
                let (handle, choices) = (entry.native.handle(), latest(&entry).into_iter().chain([[0; 2]]).collect());
                (entry, handle, choices)
            }
            Target::Own { number, surface } => {
                let (like, handle) = lock(OWN.get(process)).get(number as usize).cloned()?;
                let choices = match surface {
                    Some(id) => vec![[usable(process, &like, id, None)?; 2]],
                    // WGL and old drivers want some surface, which these contexts never touch.
                    None => [[0; 2]].into_iter().chain(self.way_back.flatten()).chain(latest(&like)).collect(),
                };
                (like, handle, choices)
            }
        })
    }

    pub fn enter(&mut self, target: Target) -> bool {
        let home = context::current();
        if home.is_some_and(|home| target == Target::Program(home.id)) {
            self.go_home();
            return true;
        }
        let Some((entry, handle, choices)) = self.way_back().and_then(|_| self.resolve(target)) else { return false };
        self.away.as_deref().or(home).into_iter().for_each(Self::release);
        let is_current = choices.into_iter().any(|surfaces| entry.native.make_current(handle, surfaces));
        entry.gl.select();
        self.away = Some(entry);
        if !is_current {
            self.go_home();
        }
        is_current
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.go_home();
        if context::current_mut().is_some_and(|context| context.primitives.allows_asking()) {
            GL.error();
        }
        thread::this().is_quiet.set(self.was_quiet);
    }
}
