//! Turns each call of a trace into records. Every call keeps its number, even one that a replay has no use for.

use glreel_gl_api::{Cmd, Traits};
use glreel_stream::{CallNumber, event::Event};

use crate::trace::{Call, Function, Trace};
use crate::translator::{Translator, USE_OWN_CAPTURE};
use crate::window_system::{self, contexts};
use crate::{Error, gl};

const CALLS_PER_PROGRESS: u64 = 1 << 10;

const OTHER_APIS: [(&str, &[&str]); 4] = [
    ("Direct3D", &["Direct3D", "IDirect3D", "D3D", "ID3D", "CreateDXGI", "IDXGI", "DXVA"]),
    ("DirectDraw", &["DirectDraw", "IDirectDraw"]),
    ("Direct2D", &["D2D1", "ID2D1", "DWrite", "IDWrite"]),
    ("macOS's CGL", &["CGL"]),
];

/// What a function's calls become.
#[derive(Clone, Copy)]
enum Route {
    Gl(gl::Route),
    /// apitrace's record of a write to a mapped buffer.
    Memcpy,
    Unknown,
    /// Any function that is not GL's, and the one of GL's that ends a frame.
    WindowSystem,
}

impl Route {
    fn of(function: &Function) -> Result<Self, Error> {
        let name = function.name.as_str();
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if let Some(&(api, _)) = OTHER_APIS.iter().find(|(_, prefixes)| starts_with(prefixes)) {
            return Err(Error::OtherApi { api, function: name.to_owned() });
        }
        let cmd = Cmd::by_name(name).filter(|cmd| cmd.info().params.len() == function.params);
        Ok(match cmd {
            _ if name == "glFrameTerminatorGREMEDY" => Self::WindowSystem,
            Some(cmd) => Self::Gl(gl::Route::of(cmd)),
            _ if name == "memcpy" => Self::Memcpy,
            _ if starts_with(&["glX", "glAddSwapHintRectWIN"]) || !name.starts_with("gl") => Self::WindowSystem,
            _ => Self::Unknown,
        })
    }
}

pub fn run(translator: &mut Translator, trace: &mut Trace, progress: &dyn Fn()) -> Result<(), Error> {
    let mut routes = Vec::new();
    while let Some((call, functions)) = trace.next_call() {
        for function in &functions[routes.len()..] {
            routes.push(Route::of(function)?);
            translator.lookahead.renders |= Cmd::by_name(&function.name).is_some_and(|cmd| cmd.is(Traits::RENDER));
        }
        translate(translator, call, routes[call.function], &functions[call.function].name);
        if call.number.is_multiple_of(CALLS_PER_PROGRESS) {
            progress();
        }
    }
    Ok(())
}

#[inline(always)]
fn translate(translator: &mut Translator, call: &Call, route: Route, function: &str) {
    translator.windows.select_thread(call.thread);
    if let Some(out) = &mut translator.out {
        out.go_to(call.thread, CallNumber(call.number));
    }
    let event = match route {
        Route::Gl(route) if !call.has_returned && route.needs_outputs() => None,
        Route::Gl(route) if gl::translate(translator, call, route) => return,
        Route::Gl(_) => None,
        Route::WindowSystem => window_system::translate(translator, call, function),
        Route::Memcpy => {
            gl::write_to_map(translator, call);
            None
        }
        Route::Unknown => translator.gap(function, "this release does not know the command", "upgrade glreel"),
    };
    if matches!(event, Some(Event::Swap { .. })) && !translator.lookahead.renders {
        let reason = "nothing in the trace draws, so apitrace may have missed the program's calls, as with GLES on GLX";
        translator.gap(function, reason, USE_OWN_CAPTURE);
    }
    if let Some(out) = &mut translator.out {
        out.window_system_call(Some(function), event.as_ref().unwrap_or(&Event::Other));
    }
    if let Some(Event::MakeCurrent { .. }) = event {
        contexts::describe_current(translator);
    }
}
