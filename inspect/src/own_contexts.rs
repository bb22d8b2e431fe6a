//! Which contexts to ask a driver for, in order to read from them.

use glreel_stream::event::{ContextRequest, Profile};

/// Requests for a profile, from its latest version down to `least`. A driver may give no more than it is asked for.
pub fn versions(profile: Profile, least: u32) -> impl Iterator<Item = ContextRequest> {
    let all: &[u32] = match profile {
        Profile::Es => &[32, 31, 30, 20],
        _ => &[46, 45, 44, 43, 42, 41, 40, 33, 32, 31, 30, 21, 10],
    };
    let request =
        move |version| ContextRequest { profile, major: version / 10, minor: version % 10, ..Default::default() };
    all.iter().copied().filter(move |&version| version >= least).map(request)
}

/// Requests for a context of our own, the most capable first. EGL lets only contexts of one API share, but where a
/// driver does not insist, desktop GL can read more of a GLES context's objects than GLES can.
pub fn most_capable() -> impl Iterator<Item = ContextRequest> {
    let recent = versions(Profile::Compatibility, 32).chain(versions(Profile::Core, 32));
    let old = versions(Profile::Compatibility, 0).filter(|request| (request.major, request.minor) < (3, 2));
    recent.chain(old).chain(versions(Profile::Es, 0))
}
