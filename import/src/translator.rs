//! Turns each call of a trace into records. Every call keeps its number, even one that a replay has no use for.

use glreel_gl_api::{Cmd, Traits};
use glreel_stream::CallNumber;
use glreel_stream::compose::{Composer, Sink};
use glreel_stream::event::Event;
use rustc_hash::FxHashSet;

use crate::hindsight::Hindsight;
use crate::trace::{Call, Function, Trace};
use crate::window::Windows;
use crate::{Error, Options, gl, window};

const CALLS_PER_PROGRESS: u64 = 1 << 10;

const OTHER_APIS: [(&str, &[&str]); 4] = [
    ("Direct3D", &["Direct3D", "IDirect3D", "D3D", "ID3D", "CreateDXGI", "IDXGI", "DXVA"]),
    ("DirectDraw", &["DirectDraw", "IDirectDraw"]),
    ("Direct2D", &["D2D1", "ID2D1", "DWrite", "IDWrite"]),
    ("macOS's CGL", &["CGL"]),
];

pub const USE_OWN_CAPTURE: &str = "capture the program with glreel";

/// What a function's calls become.
#[derive(Clone, Copy)]
enum Route {
    Gl(gl::Route),
    WindowSystem(window::Handler),
    /// apitrace's record of a write to a mapped buffer.
    Memcpy,
    Unknown,
    Other,
}

impl Route {
    fn of(function: &Function) -> Result<Self, Error> {
        let name = function.name.as_str();
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if let Some(&(api, _)) = OTHER_APIS.iter().find(|(_, prefixes)| starts_with(prefixes)) {
            return Err(Error::OtherApi { api, function: name.to_owned() });
        }
        let cmd = Cmd::by_name(name).filter(|cmd| cmd.info().params.len() == function.params);
        Ok(match (window::handler(name), cmd) {
            (Some(handler), _) => Self::WindowSystem(handler),
            (_, Some(cmd)) => Self::Gl(gl::Route::of(cmd)),
            _ if name == "memcpy" => Self::Memcpy,
            _ if starts_with(&["glX", "glAddSwapHintRectWIN"]) || !name.starts_with("gl") => Self::Other,
            _ => Self::Unknown,
        })
    }
}

pub struct Translator<'a> {
    pub hindsight: &'a mut Hindsight,
    /// Absent in the first reading.
    pub out: Option<&'a mut Composer<dyn Sink + 'a>>,
    pub options: Options,
    pub windows: Windows,
    pub gl: gl::Shared,
    /// By function and reason. A gap is listed in the index, so each is told once.
    gaps: FxHashSet<(String, &'static str)>,
}

impl<'a> Translator<'a> {
    pub fn new(hindsight: &'a mut Hindsight, out: Option<&'a mut Composer<dyn Sink + 'a>>, options: Options) -> Self {
        let (windows, gl, gaps) = Default::default();
        Self { hindsight, out, options, windows, gl, gaps }
    }

    pub fn run(&mut self, trace: &mut Trace, progress: &dyn Fn()) -> Result<(), Error> {
        let mut routes = Vec::new();
        while let Some((call, functions)) = trace.next_call() {
            for function in &functions[routes.len()..] {
                routes.push(Route::of(function)?);
                self.hindsight.renders |= Cmd::by_name(&function.name).is_some_and(|cmd| cmd.is(Traits::RENDER));
            }
            self.translate(call, routes[call.function], &functions[call.function].name);
            if call.number.is_multiple_of(CALLS_PER_PROGRESS) {
                progress();
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn translate(&mut self, call: &Call, route: Route, function: &str) {
        self.windows.select_thread(call.thread);
        if let Some(out) = &mut self.out {
            out.go_to(call.thread, CallNumber(call.number));
        }
        let event = match route {
            Route::Gl(route) if !call.has_returned && route.needs_outputs() => None,
            Route::Gl(route) if self.gl_call(call, route) => return,
            Route::Gl(_) | Route::Other => None,
            Route::WindowSystem(handler) => handler(self, call, function),
            Route::Memcpy => {
                self.write_to_map(call);
                None
            }
            Route::Unknown => self.gap(function, "this release does not know the command", "upgrade glreel"),
        };
        if matches!(event, Some(Event::Swap { .. })) && !self.hindsight.renders {
            let reason =
                "nothing in the trace draws, so apitrace may have missed the program's calls, as with GLES on GLX";
            self.gap(function, reason, USE_OWN_CAPTURE);
        }
        if let Some(out) = &mut self.out {
            out.window_system_call(Some(function), event.as_ref().unwrap_or(&Event::Other));
        }
        if let Some(Event::MakeCurrent { .. }) = event {
            self.describe_current();
        }
    }

    pub fn is_surveying(&self) -> bool {
        self.out.is_none()
    }

    /// An event that is no call of the trace.
    pub fn note(&mut self, event: &Event) {
        if let Some(out) = &mut self.out {
            out.event(event);
        }
    }

    /// Notes something that a replay will lack. It gives no event for the call itself.
    #[cold]
    pub fn gap(&mut self, function: &str, reason: &'static str, advice: &str) -> Option<Event> {
        if self.gaps.insert((function.to_owned(), reason)) {
            self.note(&Event::Gap { function: function.into(), reason: reason.into(), advice: advice.into() });
        }
        None
    }
}
