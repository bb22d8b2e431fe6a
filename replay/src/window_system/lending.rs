//! Lets the replayed context differ from the driver's for a while, so that other threads can have contexts current.

use glreel_inspect::Side;

use super::{Binding, DRAW, WindowSystem};
use crate::backend::{Handles, LivePbuffer};
use crate::{device::Pbuffer, error::Error};

impl WindowSystem {
    /// What the selected thread has current.
    pub fn bound(&self) -> Option<Binding> {
        self.bound
    }

    /// What will be current once a thread is selected.
    pub fn binding_of(&self, thread: u32) -> Option<Binding> {
        self.threads.get(&thread).copied().filter(|_| thread != self.thread).or(self.bound)
    }

    /// Whether some captured thread other than this one has a context current.
    pub fn has_other_thread(&self, thread: u32) -> bool {
        self.threads.keys().any(|&other| other != thread)
    }

    /// Whether a context or surface will be freed when it is released.
    pub fn has_destroyed(&self) -> bool {
        self.contexts.values().chain(&self.current).any(|context| context.destroyed)
            || self.surfaces.values().any(|surface| surface.destroyed)
    }

    /// Whether a context still has to be given the state that comes with its first surface.
    pub fn awaits_initial_state(&self, binding: Binding) -> bool {
        binding.surfaces[DRAW].is_some() && self.context(binding.context).is_some_and(|it| !it.state.has_drawn)
    }

    /// Finishes what this thread has asked of the driver, so that other contexts can see it.
    pub fn leave(&self) {
        self.wait();
        self.is_left.set(true);
    }

    /// Whether this thread has made no call in the replayed context since it was finished.
    pub fn is_left(&self) -> bool {
        self.is_left.get()
    }

    /// Like [`Self::select_thread`], but with no call to the driver. A context that changes must have been left.
    pub fn select_thread_unbound(&mut self, thread: u32) {
        let binding = self.binding_of(thread);
        self.thread = thread;
        if binding != self.bound {
            self.replace_current(binding);
        }
    }

    /// Makes the replayed context current again, if it was left. No other thread may have it.
    pub fn come_back(&self) -> Result<(), Error> {
        self.is_left.set(self.is_left.get() && !self.rebind());
        if self.is_left.get() { Err(self.refusal()) } else { Ok(()) }
    }

    fn pbuffers_of(&self, binding: Binding) -> [Option<&Pbuffer>; 2] {
        binding.surfaces.map(|id| Some(self.surfaces.get(&id?)?.pbuffer(Side::Back)))
    }

    /// Leaves the replayed context, and makes another current on this thread.
    pub fn visit(&self, binding: Binding) -> Result<(), Error> {
        self.leave();
        let live = self.context(binding.context).map(|context| &*context.live);
        if self.device.make_current(live, self.pbuffers_of(binding)) { Ok(()) } else { Err(self.refusal()) }
    }

    /// Releases whichever context this thread still has from before it left the replayed one.
    pub fn end_visit(&self) {
        if self.is_left() {
            self.device.make_current(None, [None; 2]);
        }
    }

    /// The ways in which another thread can make a context current, best first. A pbuffer is current on only one thread
    /// at a time, so a context with no surface gets a `placeholder` of its own.
    pub fn handles_of(&self, binding: Binding, placeholder: &mut Option<LivePbuffer>) -> Vec<Handles> {
        let (Some(context), display) = (self.context(binding.context), &self.device.display) else { return Vec::new() };
        if let [Some(draw), Some(read)] = self.pbuffers_of(binding) {
            return Vec::from_iter(display.handles(&context.live, Some([&draw.live, &read.live])));
        }
        if placeholder.is_none() {
            *placeholder = display.placeholder_for(&context.live);
        }
        let choices = [None].into_iter().chain(placeholder.as_ref().map(|pbuffer| Some([pbuffer; 2])));
        choices.filter_map(|pbuffers| display.handles(&context.live, pbuffers)).collect()
    }
}
