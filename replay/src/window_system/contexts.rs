//! Makes the context that a capture asks for, or the nearest stand-in that the driver has.

use std::rc::Rc;

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_stream::event::{ContextId, ContextRequest, Profile};

use super::requests::{describe, shortfall};
use super::{Shortfall, WindowSystem, check_alive};
use crate::context::{Context, Group};
use crate::error::Error;
use crate::{backend::LiveContext, context::handles::Handles};
use glreel_inspect::own_contexts::versions;

/// Makes the first of these contexts that the driver can.
fn first_of(
    system: &WindowSystem,
    mut choices: impl Iterator<Item = ContextRequest>,
    share: Option<&LiveContext>,
) -> Option<(ContextRequest, LiveContext)> {
    choices.find_map(|choice| Some((choice, system.device.display.context(&choice, share)?)))
}

pub fn create(
    system: &mut WindowSystem,
    id: ContextId,
    share: Option<ContextId>,
    request: ContextRequest,
) -> Result<Shortfall, Error> {
    check_alive(system.contexts.len() + usize::from(system.current.is_some()), "contexts")?;
    let share = share.and_then(|share| system.context(share));
    let shared = share.map(|share| &*share.live);
    let nearest = |shared| first_of(system, system.requests.choices(request), shared);
    // A cut draws in a desktop context of its own. The driver may have none so recent, or none that GLES shares.
    let is_of_cut = id.is_own() && (request.profile, request.major, request.minor) == (Profile::Core, 3, 2);
    let any = versions(Profile::Core, 32).chain(versions(Profile::Compatibility, 0)).chain(versions(Profile::Es, 30));
    let (wanted, made) = match is_of_cut {
        true => (Profile::Core, first_of(system, any, shared)),
        false => (system.requests.granted(request).profile, nearest(shared)),
    };
    let Some((made, live)) = made else {
        let is_sharing_refused = shared.is_some() && nearest(None).is_some();
        let sharing = if is_sharing_refused { " that shares with one of another kind" } else { "" };
        return Err(system.unsupported(describe(&request) + sharing));
    };
    let stands_in_for = Some(wanted).filter(|&wanted| wanted != made.profile);
    let new_group = || Rc::new(Group { handles: Handles::new(system.makes_handles), ..Group::default() }.into());
    let group = share.map_or_else(new_group, |share| share.group.clone());
    system.contexts.insert(id, Box::new(Context::new(id, live, group, stands_in_for)));
    system.emulates_gles |= stands_in_for == Some(Profile::Es);
    Ok(shortfall(&request, &made).filter(|_| stands_in_for.is_none() && !is_of_cut))
}

/// The renderer, the version of the program's main context, and whether desktop GL stands in for GLES.
pub fn describe_driver(system: &WindowSystem) -> String {
    let ask = |(_, request)| {
        let (_, twin) = first_of(system, system.requests.choices(request), None)?;
        system.with_context(&twin, [None; 2], || GL.string(Cmd::glGetString, &[GL_VERSION]))
    };
    let driver = match system.main_version.get().cloned().or_else(|| system.requests.main.and_then(ask)) {
        Some(version) => format!("{}, {}", system.device.renderer, system.main_version.get_or_init(|| version)),
        None => system.device.driver.clone(),
    };
    driver + if system.emulates_gles { ", with desktop GL standing in for the GLES that it lacks" } else { "" }
}
