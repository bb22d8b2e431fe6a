//! Makes the context that a capture asks for, or the nearest stand-in that the driver has.

use std::cell::OnceCell;
use std::rc::Rc;

use glreel_gl_api::Cmd;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_stream::Process;
use glreel_stream::event::{ContextId, ContextRequest, Driver, Event, Profile};
use rustc_hash::FxHashMap;

use super::{Shortfall, Windows, check_alive};
use crate::Error;
use crate::context::{Context, State};
use crate::egl::{GL, LiveContext, versions};
use crate::execute::Route;

/// A program makes only a few kinds of request.
const MAX_KINDS: usize = 64;

/// A driver may give a later version than it is asked for, or another profile, and the program then relies on that.
#[derive(Default)]
pub struct Granted {
    /// Each request, and the one that asks for what the captured driver made of it.
    kinds: Vec<(ContextRequest, ContextRequest)>,
    /// The last context to be made current, which is taken for the program's main one.
    main: Option<(ContextId, ContextRequest)>,
    /// The `GL_VERSION` that it has in the replay.
    version: OnceCell<String>,
}

fn as_described(request: ContextRequest, driver: &Driver) -> ContextRequest {
    let Caps { es, version, .. } = Caps::from_version(&driver.version);
    let profile = match request.profile {
        _ if es != (request.profile == Profile::Es) || version < 10 * request.major.min(9) => return request,
        _ if driver.version.contains("Core Profile") => Profile::Core,
        _ if driver.version.contains("Compatibility Profile") => Profile::Compatibility,
        asked => asked,
    };
    ContextRequest { profile, major: version / 10, minor: version % 10, ..request }
}

impl Granted {
    pub fn of(process: &Process) -> Self {
        let (mut granted, mut requests) = (Self::default(), FxHashMap::default());
        for landmark in process.landmarks() {
            match &landmark.event {
                Event::ContextCreated { context, request, .. } => drop(requests.insert(*context, *request)),
                Event::ContextDescribed { context, driver } => {
                    let Some(&request) = requests.get(context) else { continue };
                    granted.main = Some((*context, request));
                    if granted.kinds.len() < MAX_KINDS && granted.kinds.iter().all(|kind| kind.0 != request) {
                        granted.kinds.push((request, as_described(request, driver)));
                    }
                }
                _ => {}
            }
        }
        granted
    }

    fn get(&self, request: ContextRequest) -> ContextRequest {
        self.kinds.iter().find(|kind| kind.0 == request).map_or(request, |kind| kind.1)
    }

    /// With a context current for the first time.
    pub fn note_version(&self, context: ContextId) {
        if self.main.is_some_and(|main| main.0 == context) {
            self.version.get_or_init(|| GL.string(Cmd::glGetString, &[GL_VERSION]));
        }
    }
}

/// Makes a GLES or old desktop context take the calls of the core one in which a cut draws its contents.
pub fn pass_for_desktop(state: &mut State) {
    // A context that has no vertex arrays needs none.
    for cmd in [Cmd::glGenVertexArrays, Cmd::glBindVertexArray, Cmd::glDeleteVertexArrays] {
        state.routes[cmd.index()] = state.caps.spelling(cmd).is_none().then_some(Route::Ignored);
    }
    if !state.caps.es {
        return;
    }
    // A GLES surface has one colour buffer.
    state.routes[Cmd::glDrawBuffer.index()] = Some(Route::Ignored);
    if state.caps.has("GL_EXT_sRGB_write_control") {
        GL.call(Cmd::glDisable, &[GL_FRAMEBUFFER_SRGB]);
    }
}

fn flags(request: &ContextRequest) -> impl Iterator<Item = &'static str> {
    let flags = [(request.forward_compatible, "forward-compatible"), (request.robust, "robust")];
    flags.into_iter().filter_map(|(is_set, name)| is_set.then_some(name))
}

fn describe(request: &ContextRequest) -> String {
    let (api, profile) = match request.profile {
        Profile::Es => (" ES", ""),
        Profile::Core => ("", " core"),
        Profile::Compatibility => ("", ""),
    };
    let flags = flags(request).collect::<Vec<_>>().join(", ");
    let article = if flags.is_empty() { "an".to_owned() } else { format!("a {flags}") };
    format!("{article} OpenGL{api} {}.{}{profile} context", request.major, request.minor)
}

/// How a context of the right profile is less than the program asked for.
fn shortfall(request: &ContextRequest, made: &ContextRequest) -> Shortfall {
    let dropped: Vec<_> = flags(request).filter(|flag| flags(made).all(|kept| kept != *flag)).collect();
    if (made.major, made.minor) < (request.major, request.minor) {
        Some(format!("the driver cannot create {}, so its best one is used", describe(request)))
    } else if !dropped.is_empty() {
        let (wanted, dropped) = (describe(request), dropped.join(" or "));
        Some(format!("the driver cannot create {wanted}, so one without the {dropped} flag is used"))
    } else {
        None
    }
}

impl Windows {
    /// What to ask for in place of a request, best first.
    fn choices(&self, request: ContextRequest) -> impl Iterator<Item = ContextRequest> {
        let granted = self.granted.get(request);
        // Any version that the driver has is better than none, and each call that it lacks is then reported.
        let least = if granted.profile == Profile::Core { 32 } else { 0 };
        let is_gles1 = granted.profile == Profile::Es && request.major < 2;
        let earlier = versions(granted.profile, least)
            .filter(move |other| !is_gles1 && (other.major, other.minor) < (granted.major, granted.minor));
        let first = is_gles1.then_some(ContextRequest { major: 1, minor: 0, ..request });
        let with_flags = move |other| ContextRequest {
            robust: request.robust,
            forward_compatible: request.forward_compatible,
            ..other
        };
        let plain = |other| ContextRequest { robust: false, forward_compatible: false, ..other };
        let all: Vec<_> = [granted].into_iter().chain(earlier).chain(first).collect();
        let enough = all.iter().filter(|other| (other.major, other.minor) >= (request.major, request.minor));
        let mut choices: Vec<_> =
            enough.map(|&other| with_flags(other)).chain(all.iter().copied().map(plain)).collect();
        if self.core_only && granted.profile == Profile::Compatibility {
            choices.clear();
        }
        let stand_ins = match granted.profile {
            Profile::Compatibility => Some(versions(Profile::Core, 32)),
            // Some builds of Mesa have no GLES, and desktop GL takes its calls and shaders.
            Profile::Es => Some(versions(Profile::Compatibility, 43)),
            Profile::Core => None,
        };
        choices.into_iter().chain(stand_ins.into_iter().flatten())
    }

    fn nearest_context(
        &self,
        choices: impl IntoIterator<Item = ContextRequest>,
        share: Option<&LiveContext>,
    ) -> Option<(ContextRequest, LiveContext)> {
        choices.into_iter().find_map(|choice| Some((choice, self.display.context(&choice, share)?)))
    }

    pub(super) fn create_context(
        &mut self,
        id: ContextId,
        share: Option<ContextId>,
        request: ContextRequest,
    ) -> Result<Shortfall, Error> {
        check_alive(self.contexts.len() + usize::from(self.current.is_some()), "contexts")?;
        let share = share.and_then(|share| self.context(share));
        let shared = share.map(|share| &*share.live);
        // A cut draws in a desktop context of its own. The driver may have none so recent, or none that GLES shares.
        let is_painter = id.is_own() && (request.profile, request.major, request.minor) == (Profile::Core, 3, 2);
        let painters =
            || versions(Profile::Core, 32).chain(versions(Profile::Compatibility, 0)).chain(versions(Profile::Es, 30));
        let (wanted, nearest) = match is_painter {
            true => (Profile::Core, self.nearest_context(painters(), shared)),
            false => (self.granted.get(request).profile, self.nearest_context(self.choices(request), shared)),
        };
        let Some((made, live)) = nearest else {
            let is_sharing_refused = shared.is_some() && self.nearest_context(self.choices(request), None).is_some();
            let sharing = if is_sharing_refused { " that shares with one of another kind" } else { "" };
            return Err(self.unsupported(describe(&request) + sharing));
        };
        let group = share.map(|share| share.group.clone()).unwrap_or_default();
        let stands_in_for = Some(wanted).filter(|&wanted| wanted != made.profile);
        self.emulates_gles |= stands_in_for == Some(Profile::Es);
        let context =
            Context { id, live: Rc::new(live), group, destroyed: false, stands_in_for, state: State::default() };
        self.contexts.insert(id, Box::new(context));
        Ok(shortfall(&request, &made).filter(|_| stands_in_for.is_none() && !is_painter))
    }

    /// The renderer, and the version of the program's main context.
    pub fn driver(&self) -> String {
        let ask = |(_, request)| {
            let (_, twin) = self.nearest_context(self.choices(request), None)?;
            self.detour(&twin, [None; 2], || GL.string(Cmd::glGetString, &[GL_VERSION]))
        };
        match self.granted.version.get().cloned().or_else(|| self.granted.main.and_then(ask)) {
            Some(version) => format!("{}, {}", self.display.renderer, self.granted.version.get_or_init(|| version)),
            None => self.display.driver.clone(),
        }
    }
}
