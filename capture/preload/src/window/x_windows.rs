//! Follows the life of X windows. GLX takes a plain one with no call to announce it, none says when it is gone, and its
//! number may come up again.

use std::collections::VecDeque;

use glreel_stream::event::SurfaceFormat;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Handle::{self, Glx};
use super::drawing::Geometry;
use super::{destroying, made_current, x11};
use crate::guard::{lock, shielded};
use crate::process::{self, Process};
use crate::thread;

/// With each new window, so many earlier ones are asked after. Then no more are kept than twice those that live.
const CHECKED_PER_WINDOW: usize = 3;

#[derive(Default)]
pub struct XWindows {
    /// By open connection.
    displays: FxHashMap<u64, Display>,
    /// The visual of each plain window.
    visuals: FxHashMap<u64, u32>,
}

#[derive(Default)]
struct Display {
    /// The contexts and surfaces that were made or used through it.
    handles: FxHashSet<u64>,
    /// Each window's handle and X number, the least recently checked first.
    windows: VecDeque<(u64, u64)>,
}

impl XWindows {
    pub fn forget(&mut self, handle: Handle) {
        if let Glx(handle) = handle {
            self.visuals.remove(&handle);
            self.displays.values_mut().for_each(|display| _ = display.handles.remove(&handle));
        }
    }
}

/// Xlib calls this as it closes a connection, which frees all that belongs to it.
extern "C" fn closing(display: u64, _: u64) -> i32 {
    let close = || {
        let process = process::current()?;
        let mut registry = lock(&process.windows);
        let mut gone = registry.x_windows.displays.remove(&display)?.handles;
        gone.retain(|&handle| match registry.surfaces.get(&Glx(handle)).map(|it| lock(&it.geometry)).as_deref_mut() {
            Some(Geometry::X11 { displays, .. }) => {
                displays.retain(|&other| other != display);
                displays.is_empty()
            }
            _ => true,
        });
        let current = thread::this().context().map(|shared| shared.id);
        let loses_current =
            gone.iter().any(|&handle| registry.context(Glx(handle)).is_some_and(|it| Some(it.id) == current));
        drop(registry);
        if loses_current {
            made_current(None, None, Glx(0), Glx(0));
        }
        destroying(None, |handle| matches!(handle, Glx(handle) if gone.contains(&handle)));
        Some(())
    };
    shielded(|| thread::this().while_busy(close));
    0
}

/// Notes that a context or surface was made or used through a connection.
pub fn used(process: &Process, display: u64, handle: u64) {
    let mut registry = lock(&process.windows);
    if let Some(surface) = registry.surfaces.get(&Glx(handle))
        && let Geometry::X11 { displays, .. } = &mut *lock(&surface.geometry)
    {
        displays.retain(|&other| other != display);
        displays.push(display);
    }
    let is_new = !registry.x_windows.displays.contains_key(&display);
    registry.x_windows.displays.entry(display).or_default().handles.insert(handle);
    drop(registry);
    if is_new {
        x11::on_close(display, closing);
    }
}

/// After a window's surface was made. Forgets some of the earlier ones whose X windows are gone.
pub fn window_made(process: &Process, display: u64, handle: u64, window: u64) {
    let mut registry = lock(&process.windows);
    let Some(Display { handles, windows }) = registry.x_windows.displays.get_mut(&display) else { return };
    let oldest = windows.drain(..CHECKED_PER_WINDOW.min(windows.len()));
    let oldest = Vec::from_iter(oldest.filter(|(other, _)| handles.contains(other) && *other != handle));
    drop(registry);
    let (alive, gone): (Vec<_>, _) = oldest.into_iter().partition(|&(_, window)| x11::size(display, window).is_some());
    gone.into_iter().for_each(|(gone, _)| destroying(None, |other| other == Glx(gone)));
    if let Some(display) = lock(&process.windows).x_windows.displays.get_mut(&display) {
        display.windows.extend(alive.into_iter().chain([(handle, window)]));
    }
}

/// Whether a drawable has a surface that a context of this format can go on using. A plain window that has changed its
/// visual is a new one with an old number, and the old one's surface is destroyed.
pub fn is_known(process: &Process, display: u64, drawable: u64, format: Option<SurfaceFormat>) -> bool {
    let registry = lock(&process.windows);
    let Some(surface) = registry.surfaces.get(&Glx(drawable)) else { return false };
    let visual = registry.x_windows.visuals.get(&drawable).copied().filter(|_| format != Some(surface.format));
    drop(registry);
    let is_new = visual.is_some_and(|visual| x11::visual(display, drawable) != Some(visual));
    if is_new {
        destroying(None, |other| other == Glx(drawable));
    }
    !is_new
}

pub fn adopted(process: &Process, window: u64, visual: u32) {
    lock(&process.windows).x_windows.visuals.insert(window, visual);
}
