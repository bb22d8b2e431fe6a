//! Decides what to ask the driver for in place of a captured request for a context, and words what falls short.

use glreel_gl_api::caps::Caps;
use glreel_stream::Process;
use glreel_stream::event::{ContextId, ContextRequest, Driver, Event, Profile};
use rustc_hash::FxHashMap;

use glreel_inspect::own_contexts::versions;

/// A program makes only a few kinds of request.
const MAX_KINDS: usize = 64;

/// A driver may give a later version than it is asked for, or another profile, and the program then relies on that.
#[derive(Default)]
pub struct Requests {
    /// Each request, and the one that asks for what the captured driver made of it.
    kinds: Vec<(ContextRequest, ContextRequest)>,
    /// The last context to be made current, which is taken for the program's main one.
    pub main: Option<(ContextId, ContextRequest)>,
    /// Whether core-profile contexts are to stand in for compatibility ones.
    core_only: bool,
    pub desktop_for_gles1: bool,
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

impl Requests {
    pub fn of(process: &Process, core_only: bool) -> Self {
        let (mut known, mut requests) = (Self { core_only, ..Self::default() }, FxHashMap::default());
        for landmark in process.landmarks() {
            match &landmark.event {
                Event::ContextCreated { context, request, .. } => drop(requests.insert(*context, *request)),
                Event::ContextDescribed { context, driver } => {
                    let Some(&request) = requests.get(context) else { continue };
                    known.main = Some((*context, request));
                    if known.kinds.len() < MAX_KINDS && known.kinds.iter().all(|kind| kind.0 != request) {
                        known.kinds.push((request, as_described(request, driver)));
                    }
                }
                _ => {}
            }
        }
        known
    }

    /// Each kind of request of a context that the program used.
    pub fn all(&self) -> impl Iterator<Item = ContextRequest> {
        self.kinds.iter().map(|kind| kind.0)
    }

    /// The request for what the captured driver made of this one.
    pub fn granted(&self, request: ContextRequest) -> ContextRequest {
        self.kinds.iter().find(|kind| kind.0 == request).map_or(request, |kind| kind.1)
    }

    /// What to ask for in place of a request, best first.
    pub fn choices(&self, request: ContextRequest) -> impl Iterator<Item = ContextRequest> {
        let granted = self.granted(request);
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
        if self.core_only && granted.profile == Profile::Compatibility || self.desktop_for_gles1 && is_gles1 {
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
}

fn flags(request: &ContextRequest) -> impl Iterator<Item = &'static str> {
    let flags = [(request.forward_compatible, "forward-compatible"), (request.robust, "robust")];
    flags.into_iter().filter_map(|(is_set, name)| is_set.then_some(name))
}

pub fn describe(request: &ContextRequest) -> String {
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
pub fn shortfall(request: &ContextRequest, made: &ContextRequest) -> Option<String> {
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
