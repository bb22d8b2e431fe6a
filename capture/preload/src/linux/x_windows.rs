//! Follows the life of X windows. GLX takes a plain one with no call to announce it, none says when it is gone, and its
//! number may come up again.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use glreel_stream::event::SurfaceFormat;
use rustc_hash::{FxHashMap, FxHashSet};

use super::x11;
use crate::context::surface::{Drawable, Handle};
use crate::guard::shielded;
use crate::process::{self, PerProcess, Process};
use crate::record::window::{self, registry};
use crate::{context, sync::lock, thread};

/// With each new window, so many earlier ones are asked after. Then no more are kept than twice those that live.
const CHECKED_PER_WINDOW: usize = 3;

#[derive(Default)]
struct XWindows {
    /// By open connection.
    displays: FxHashMap<usize, Display>,
    /// The visual of each plain window.
    visuals: FxHashMap<usize, u32>,
    /// By the handle of their surface.
    drawables: FxHashMap<usize, Arc<XDrawable>>,
}

#[derive(Default)]
struct Display {
    /// The contexts and surfaces that were made or used through it.
    handles: FxHashSet<usize>,
    /// Each window's handle and X number, the least recently checked first.
    windows: VecDeque<(usize, usize)>,
}

/// An X window or pixmap.
pub struct XDrawable {
    /// Each open connection that the program has used it through, the latest last.
    displays: Mutex<Vec<usize>>,
    id: usize,
}

impl Drawable for XDrawable {
    fn measure(&self) -> Option<[u32; 2]> {
        // The lock is not held across the round trip, as the thread that has the connection may want it.
        let display = *lock(&self.displays).last()?;
        x11::size(display, self.id)
    }

    fn native_handle(&self) -> Option<Handle> {
        Some(handle_of(self.id))
    }
}

/// A GLX context or drawable may be used through any connection.
pub fn handle_of(value: usize) -> Handle {
    Handle { display: None, value }
}

fn x_windows(process: &'static Process) -> MutexGuard<'static, XWindows> {
    static X_WINDOWS: PerProcess<Mutex<XWindows>> = PerProcess::new();
    lock(X_WINDOWS.get(process))
}

/// The drawable for the new surface `handle`.
pub fn new_drawable(process: &'static Process, display: usize, handle: usize, id: usize) -> Arc<XDrawable> {
    let drawable = Arc::new(XDrawable { displays: Mutex::new(vec![display]), id });
    x_windows(process).drawables.insert(handle, drawable.clone());
    drawable
}

/// [`window::destroying`] for GLX contexts and surfaces.
pub fn destroying(function: Option<&str>, handles: &[usize]) {
    let Some(mut known) = process::current().map(x_windows) else { return };
    for handle in handles {
        known.visuals.remove(handle);
        known.drawables.remove(handle);
        known.displays.values_mut().for_each(|display| _ = display.handles.remove(handle));
    }
    drop(known);
    window::destroying(function, &|handle| handle.display.is_none() && handles.contains(&handle.value));
}

/// Xlib calls this as it closes a connection, which frees all that belongs to the connection.
extern "C" fn closing(display: usize, _: usize) -> i32 {
    let close = || {
        let process = process::current()?;
        let mut known = x_windows(process);
        let mut gone = Vec::from_iter(known.displays.remove(&display)?.handles);
        gone.retain(|handle| {
            known.drawables.get(handle).is_none_or(|drawable| {
                let mut displays = lock(&drawable.displays);
                displays.retain(|&other| other != display);
                displays.is_empty()
            })
        });
        drop(known);
        let current = context::current().map(|entry| entry.id);
        let is_current =
            |&handle| registry::of(process).context(handle_of(handle)).is_some_and(|it| Some(it.id) == current);
        if gone.iter().any(is_current) {
            window::made_current(None, None, [(handle_of(0), 0); 2]);
        }
        destroying(None, &gone);
        Some(())
    };
    shielded(|| thread::this().while_busy(close));
    0
}

/// Notes that a context or surface was made or used through a connection.
pub fn used(process: &'static Process, display: usize, handle: usize) {
    let mut known = x_windows(process);
    if let Some(mut displays) = known.drawables.get(&handle).map(|drawable| lock(&drawable.displays)) {
        displays.retain(|&other| other != display);
        displays.push(display);
    }
    let is_new = !known.displays.contains_key(&display);
    known.displays.entry(display).or_default().handles.insert(handle);
    drop(known);
    if is_new {
        x11::on_close(display, closing);
    }
}

/// Notes a window's new surface, and forgets some of the earlier ones whose X windows are gone.
pub fn window_made(process: &'static Process, display: usize, handle: usize, window: usize) {
    let mut known = x_windows(process);
    let Some(Display { handles, windows }) = known.displays.get_mut(&display) else { return };
    let oldest = windows.drain(..CHECKED_PER_WINDOW.min(windows.len()));
    let oldest = Vec::from_iter(oldest.filter(|(other, _)| handles.contains(other) && *other != handle));
    drop(known);
    let (alive, gone): (Vec<_>, _) = oldest.into_iter().partition(|&(_, window)| x11::size(display, window).is_some());
    gone.into_iter().for_each(|(gone, _)| destroying(None, &[gone]));
    if let Some(display) = x_windows(process).displays.get_mut(&display) {
        display.windows.extend(alive.into_iter().chain([(handle, window)]));
    }
}

/// Whether a drawable has a surface that a context of this format can go on using. A plain window that has changed its
/// visual is a new one with an old number, and the old one's surface is destroyed.
pub fn is_known(process: &'static Process, display: usize, drawable: usize, format: Option<SurfaceFormat>) -> bool {
    let Some(own_format) = registry::of(process).surfaces.get(&handle_of(drawable)).map(|it| it.format) else {
        return false;
    };
    let visual = x_windows(process).visuals.get(&drawable).copied().filter(|_| format != Some(own_format));
    let is_new = visual.is_some_and(|visual| x11::visual(display, drawable) != Some(visual));
    if is_new {
        destroying(None, &[drawable]);
    }
    !is_new
}

pub fn adopted(process: &'static Process, window: usize, visual: u32) {
    x_windows(process).visuals.insert(window, visual);
}
