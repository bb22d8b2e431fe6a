//! Creating and destroying contexts and making them current, which GLX, EGL and WGL have in common.

use glreel_stream::event::{ContextId, ContextRequest, Event};

use super::surfaces;
use crate::translator::{Translator, USE_OWN_CAPTURE};
use crate::{config::ConfigId, trace::Call, windows::Context};

/// Translates a call that returns the context, and whose first argument is a display.
pub fn create(
    translator: &mut Translator,
    call: &Call,
    share: u64,
    request: ContextRequest,
    config: Option<ConfigId>,
) -> Option<Event> {
    let (handle, windows) = (Some(call.result().integer()).filter(|&handle| handle != 0)?, &mut translator.windows);
    let (id, share) = (ContextId(windows.contexts.len() as u32 + 1), windows.context_by_handle(share));
    let mut group = share.map_or(id, |share| share.group);
    while let Some(&joined) = translator.lookahead.joined_groups.get(&group) {
        group = joined;
    }
    // A context that `wglShareLists` will join to others shares with them from the start.
    let members = windows.context_handles.values().map(|&position| &windows.contexts[position]);
    let member = || members.filter(|other| other.group == group).map(|other| other.id).min();
    let share =
        share.map(|share| share.id).or_else(|| (!translator.lookahead.joined_groups.is_empty()).then(member)?);
    let (display, (is_described, extensions, extensions_listed, gl)) = (call.integer(0), Default::default());
    windows.context_handles.insert(handle, windows.contexts.len());
    let context = Context { id, group, request, config, display, is_described, extensions, extensions_listed, gl };
    windows.contexts.push(context);
    Some(Event::ContextCreated { context: id, share, request })
}

pub fn destroy(translator: &mut Translator, handle: u64) -> Option<Event> {
    let position = translator.windows.context_handles.remove(&handle)?;
    Some(Event::ContextDestroyed { context: translator.windows.contexts[position].id })
}

/// Takes handles. A surface that no call created is a plain window.
pub fn make_current(translator: &mut Translator, function: &str, context: u64, surfaces: [u64; 2]) -> Option<Event> {
    let position = translator.windows.context_handles.get(&context).copied();
    if position.is_none() && context != 0 {
        translator.gap(function, "it names a context that no call in the trace created", USE_OWN_CAPTURE);
    }
    let (context, config) =
        position.map(|at| &translator.windows.contexts[at]).map(|found| (found.id, found.config)).unzip();
    let [draw, read] = surfaces.map(|handle| surfaces::surface_or_window(translator, handle, config?));
    (translator.windows.thread.1.context, translator.windows.thread.1.draw) = (position, draw);
    Some(Event::MakeCurrent { context, draw, read })
}

/// Describes the driver of a context that has just been made current for the first time.
pub fn describe_current(translator: &mut Translator) {
    if let Some(context) = translator.windows.context()
        && !std::mem::replace(&mut context.is_described, true)
    {
        let (context, driver) = (context.id, translator.lookahead.driver(context.request).clone());
        translator.note(&Event::ContextDescribed { context, driver });
    }
}
