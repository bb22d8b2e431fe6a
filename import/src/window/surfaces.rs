//! A trace does not record the size of a window, so that is inferred from viewports and from what the program asked.

use glreel_stream::event::{Event, SurfaceFormat, SurfaceId, SurfaceKind};

use super::ConfigId;
use crate::trace::Call;
use crate::translator::{Translator, USE_OWN_CAPTURE};

/// The size that apitrace's replayer starts each window at. It never shrinks one.
const UNKNOWN_SIDE: u32 = 32;
/// A viewport that reaches further says nothing of its window.
const MAX_SIDE: u32 = 16384;

pub struct Surface {
    kind: SurfaceKind,
    size: [u32; 2],
    /// Whether anything in the trace has told its size yet.
    is_measured: bool,
    /// In EGL, which destroys surfaces by display.
    pub display: u64,
    /// Whether a pbuffer can be bound to a 2D texture, and if so with its alpha.
    texture_alpha: Option<bool>,
}

/// What the call that creates a surface says of it.
#[derive(Clone, Copy)]
pub struct Request {
    pub kind: SurfaceKind,
    pub config: Option<ConfigId>,
    /// Of a pbuffer.
    pub size: Option<[u32; 2]>,
    pub display: u64,
    pub texture_alpha: Option<bool>,
    /// EGL chooses these for each surface, and not by its configuration.
    pub srgb: Option<bool>,
    pub double_buffered: Option<bool>,
}

impl Request {
    pub fn new(kind: SurfaceKind, config: Option<ConfigId>) -> Self {
        Self { kind, config, size: None, display: 0, texture_alpha: None, srgb: None, double_buffered: None }
    }
}

impl Translator<'_> {
    fn surface(&mut self, id: SurfaceId) -> &mut Surface {
        &mut self.windows.surfaces[id.0 as usize - 1]
    }

    pub(super) fn create_surface(&mut self, handle: u64, request: Request) -> Option<Event> {
        let Request { kind, display, texture_alpha, .. } = request;
        let surface = (handle != 0).then_some(SurfaceId(self.windows.surfaces.len() as u32 + 1))?;
        let size = request.size.or(self.hindsight.first_sizes.get(&surface).copied()).unwrap_or([UNKNOWN_SIDE; 2]);
        let (size @ [width, height], format) = (size.map(|side| side.max(1)), self.format(surface, request.config));
        let like_glretrace = self.options.like_apitrace && self.options.samples_like_glretrace;
        let format = SurfaceFormat {
            samples: if like_glretrace { self.samples_of_glretrace(&request) } else { format.samples },
            srgb: request.srgb.unwrap_or(format.srgb),
            double_buffered: request.double_buffered.unwrap_or(format.double_buffered),
            ..format
        };
        self.windows.surfaces.push(Surface { kind, size, is_measured: request.size.is_some(), display, texture_alpha });
        self.windows.surface_handles.insert(handle, surface);
        Some(Event::SurfaceCreated { surface, kind, width, height, format })
    }

    /// A new window has its own pixel format, or else the configuration of the context.
    pub(super) fn surface_or_window(&mut self, handle: u64, config: Option<ConfigId>) -> Option<SurfaceId> {
        if !self.windows.surface_handles.contains_key(&handle) {
            let config = self.windows.pixel_formats.get(&handle).copied().or(config);
            let created = self.create_surface(handle, Request::new(SurfaceKind::Window, config))?;
            self.note(&created);
        }
        self.windows.surface_handles.get(&handle).copied()
    }

    /// Gives a surface a second handle, as the X window behind a GLX one.
    pub(super) fn alias_surface(&mut self, handle: u64, alias: u64) {
        if let Some(&id) = self.windows.surface_handles.get(&handle).filter(|_| alias != 0) {
            self.windows.surface_handles.insert(alias, id);
        }
    }

    pub(super) fn destroy_surface(&mut self, handle: u64) -> Option<Event> {
        let surface = self.windows.surface_handles.remove(&handle)?;
        self.windows.surface_handles.retain(|_, other| *other != surface);
        Some(Event::SurfaceDestroyed { surface })
    }

    fn resize(&mut self, id: SurfaceId, size: [u32; 2]) {
        let surface = self.surface(id);
        let is_first = !std::mem::replace(&mut surface.is_measured, true);
        if std::mem::replace(&mut surface.size, size) != size {
            self.note(&Event::SurfaceResized { surface: id, width: size[0], height: size[1] });
        }
        if is_first {
            self.hindsight.first_sizes.insert(id, size);
        }
    }

    /// Makes the current window large enough to hold this corner.
    pub(crate) fn fit_window(&mut self, corner: [u32; 2]) {
        let Some(id) = self.windows.thread.1.draw else { return };
        let least = [if self.options.like_apitrace { UNKNOWN_SIDE } else { 1 }; 2];
        let surface = self.surface(id);
        if surface.kind != SurfaceKind::Pbuffer && corner.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            let least = if surface.is_measured { surface.size } else { least };
            self.resize(id, [0, 1].map(|axis| least[axis].max(corner[axis])));
        }
    }

    /// The window system told the program a width, for axis 0, or a height.
    pub(super) fn measure(&mut self, handle: u64, axis: usize, side: u32) {
        let id = self.windows.surface_handles.get(&handle).copied().filter(|_| !self.options.like_apitrace);
        if let Some(id) = id.filter(|_| (1..=MAX_SIDE).contains(&side)) {
            let mut size = self.surface(id).size;
            size[axis] = side;
            // Until a viewport or a swap, the other side may still be to come.
            if self.surface(id).is_measured {
                self.resize(id, size);
            } else if self.is_surveying() {
                self.surface(id).size = size;
            }
        }
    }

    /// A device context that was never current stands for the window that is.
    pub(super) fn swap(&mut self, handle: u64) -> Option<Event> {
        let current = self.windows.thread.1.draw;
        let surface = self.windows.surface_handles.get(&handle).copied().or(current)?;
        if !self.surface(surface).is_measured && current == Some(surface) && !self.options.like_apitrace {
            let told = Some(self.surface(surface).size).filter(|&size| size != [UNKNOWN_SIDE; 2]);
            let viewport = self.windows.context().and_then(|context| context.gl.viewport);
            told.or(viewport).into_iter().for_each(|corner| self.fit_window(corner));
        }
        Some(Event::Swap { surface, region: None })
    }

    /// For a call whose arguments are a display, a surface, and the rectangle to show. apitrace shows all of it.
    pub(super) fn swap_part(&mut self, call: &Call) -> Option<Event> {
        let Event::Swap { surface, .. } = self.swap(call.integer(1))? else { return None };
        let region = (!self.options.like_apitrace).then(|| [2, 3, 4, 5].map(|at| call.integer(at) as i32));
        if region.is_some() {
            self.note_front_buffer();
        }
        Some(Event::Swap { surface, region })
    }

    pub(super) fn bind_pbuffer(&mut self, function: &str, handle: u64) -> Option<Event> {
        let surface = self.windows.surface_handles.get(&handle).copied();
        match surface.and_then(|id| self.surface(id).texture_alpha.zip(surface)) {
            Some((alpha, surface)) => Some(Event::SurfaceBound { surface, alpha }),
            None => self.gap(function, "only a pbuffer that is bound to a 2D texture is replayed", USE_OWN_CAPTURE),
        }
    }
}
