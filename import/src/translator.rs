//! The state of a translation, which the handler of each call is given.

use glreel_gl_api::Args;
use glreel_stream::compose::{Composer, Sink};
use glreel_stream::event::{ContextId, Event};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::windows::{GlState, Windows};
use crate::{bindings::Maps, lookahead::Lookahead, trace::Call};

pub const USE_OWN_CAPTURE: &str = "capture the program with glreel";

/// What to do for a GL call besides writing it. A step is taken only where a context is current.
pub type Step = fn(&mut Translator, &Call, Args);

pub struct Translator<'a> {
    pub lookahead: &'a mut Lookahead,
    /// Absent in the first pass.
    pub out: Option<&'a mut Composer<dyn Sink + 'a>>,
    pub options: Options,
    pub windows: Windows,
    pub maps: Maps,
    /// The call that last linked each program of each share group.
    pub links: FxHashMap<(ContextId, u32), u64>,
    pub scratch: Vec<u8>,
    uses_front_buffer: bool,
    /// By function and reason. A gap is listed in the index, so each is told once.
    gaps: FxHashSet<(String, &'static str)>,
}

impl<'a> Translator<'a> {
    pub fn new(lookahead: &'a mut Lookahead, out: Option<&'a mut Composer<dyn Sink + 'a>>, options: Options) -> Self {
        let (windows, maps, links, scratch, uses_front_buffer, gaps) = Default::default();
        Self { lookahead, out, options, windows, maps, links, scratch, uses_front_buffer, gaps }
    }

    pub fn is_first_pass(&self) -> bool {
        self.out.is_none()
    }

    /// Writes an event that is no call of the trace.
    pub fn note(&mut self, event: &Event) {
        if let Some(out) = &mut self.out {
            out.event(event);
        }
    }

    pub fn note_front_buffer(&mut self) {
        if !std::mem::replace(&mut self.uses_front_buffer, true) {
            self.note(&Event::FrontBufferUsed);
        }
    }

    /// The GL state of the current context, for a [`Step`].
    pub fn state(&mut self) -> &mut GlState {
        &mut self.windows.context().expect("a context is current").gl
    }

    /// Notes something that a replay will lack. The result is for a window-system call, which then has no event.
    #[cold]
    pub fn gap(&mut self, function: &str, reason: &'static str, advice: &str) -> Option<Event> {
        if self.gaps.insert((function.to_owned(), reason)) {
            self.note(&Event::Gap { function: function.into(), reason: reason.into(), advice: advice.into() });
        }
        None
    }
}

/// How to read a trace. Start from `Options::default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Gives windows the sizes and the format that apitrace's replayer would, even where the trace tells better, so
    /// that checksums which it made still hold.
    pub like_apitrace: bool,
    /// With `like_apitrace`, keeps the samples that `glretrace` would. `eglretrace` gives every window one.
    pub samples_like_glretrace: bool,
}
