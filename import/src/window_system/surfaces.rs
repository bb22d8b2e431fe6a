//! A trace does not record the size of a window, so that is inferred from viewports and from what the program asked.

use glreel_stream::event::{Event, SurfaceFormat, SurfaceId, SurfaceKind};

use crate::config::{ConfigId, Field};
use crate::trace::Call;
use crate::translator::{Translator, USE_OWN_CAPTURE};
use crate::windows::{Context, Surface};

/// The size that apitrace's replayer starts each window at. It never shrinks one.
const UNKNOWN_SIDE: u32 = 32;
/// A viewport that reaches further says nothing of its window.
const MAX_SIDE: u32 = 16384;

/// What the call that creates a surface says of it.
#[derive(Clone, Copy)]
pub struct SurfaceRequest {
    pub kind: SurfaceKind,
    pub config: Option<ConfigId>,
    /// The size of a pbuffer.
    pub size: Option<[u32; 2]>,
    pub display: u64,
    pub texture_alpha: Option<bool>,
    /// EGL chooses these for each surface, and not by its configuration.
    pub srgb: Option<bool>,
    pub double_buffered: Option<bool>,
}

impl SurfaceRequest {
    pub fn new(kind: SurfaceKind, config: Option<ConfigId>) -> Self {
        Self { kind, config, size: None, display: 0, texture_alpha: None, srgb: None, double_buffered: None }
    }
}

pub fn create(translator: &mut Translator, handle: u64, request: SurfaceRequest) -> Option<Event> {
    let SurfaceRequest { kind, display, texture_alpha, .. } = request;
    let surface = (handle != 0).then_some(SurfaceId(translator.windows.surfaces.len() as u32 + 1))?;
    let size = request.size.or(translator.lookahead.first_sizes.get(&surface).copied()).unwrap_or([UNKNOWN_SIDE; 2]);
    let (size @ [width, height], is_measured) = (size.map(|side| side.max(1)), request.size.is_some());
    let format = translator.lookahead.configs.format(surface, request.config, translator.options.like_apitrace);
    let like_glretrace = translator.options.like_apitrace && translator.options.samples_like_glretrace;
    let format = SurfaceFormat {
        samples: if like_glretrace { samples_of_glretrace(translator, &request) } else { format.samples },
        srgb: request.srgb.unwrap_or(format.srgb),
        double_buffered: request.double_buffered.unwrap_or(format.double_buffered),
        ..format
    };
    translator.windows.surfaces.push(Surface { kind, size, is_measured, display, texture_alpha });
    translator.windows.surface_handles.insert(handle, surface);
    Some(Event::SurfaceCreated { surface, kind, width, height, format })
}

/// A new window has its own pixel format, or else the configuration of the context.
pub fn surface_or_window(translator: &mut Translator, handle: u64, config: Option<ConfigId>) -> Option<SurfaceId> {
    if !translator.windows.surface_handles.contains_key(&handle) {
        let config = translator.windows.pixel_formats.get(&handle).copied().or(config);
        let created = create(translator, handle, SurfaceRequest::new(SurfaceKind::Window, config))?;
        translator.note(&created);
    }
    translator.windows.surface_handles.get(&handle).copied()
}

/// Gives a surface a second handle, as the X window behind a GLX one.
pub fn alias(translator: &mut Translator, handle: u64, alias: u64) {
    if let Some(&id) = translator.windows.surface_handles.get(&handle).filter(|_| alias != 0) {
        translator.windows.surface_handles.insert(alias, id);
    }
}

pub fn destroy(translator: &mut Translator, handle: u64) -> Option<Event> {
    let surface = translator.windows.surface_handles.remove(&handle)?;
    translator.windows.surface_handles.retain(|_, other| *other != surface);
    Some(Event::SurfaceDestroyed { surface })
}

fn resize(translator: &mut Translator, id: SurfaceId, size: [u32; 2]) {
    let surface = translator.windows.surface(id);
    let is_first = !std::mem::replace(&mut surface.is_measured, true);
    if std::mem::replace(&mut surface.size, size) != size {
        translator.note(&Event::SurfaceResized { surface: id, width: size[0], height: size[1] });
    }
    if is_first {
        translator.lookahead.first_sizes.insert(id, size);
    }
}

/// Makes the current window large enough to hold this corner.
pub fn fit_window(translator: &mut Translator, corner: [u32; 2]) {
    let Some(id) = translator.windows.thread.1.draw else { return };
    let least = [if translator.options.like_apitrace { UNKNOWN_SIDE } else { 1 }; 2];
    let surface = translator.windows.surface(id);
    if surface.kind != SurfaceKind::Pbuffer && corner.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        let least = if surface.is_measured { surface.size } else { least };
        resize(translator, id, [0, 1].map(|axis| least[axis].max(corner[axis])));
    }
}

/// Follows a call that takes a display, a surface and an attribute, and tells a width or a height for those of `keys`.
pub fn measure(translator: &mut Translator, call: &Call, keys: [u32; 2]) -> Option<()> {
    let axis = keys.iter().position(|&key| key == call.integer(2) as u32)?;
    let side = Some(call.output(3)? as u32).filter(|side| (1..=MAX_SIDE).contains(side))?;
    let id = *translator.windows.surface_handles.get(&call.integer(1)).filter(|_| !translator.options.like_apitrace)?;
    let mut size = translator.windows.surface(id).size;
    size[axis] = side;
    // Until a viewport or a swap, the other side may still be to come.
    if translator.windows.surface(id).is_measured {
        resize(translator, id, size);
    } else if translator.is_first_pass() {
        translator.windows.surface(id).size = size;
    }
    Some(())
}

/// A device context that was never current stands for the window that is.
pub fn swap(translator: &mut Translator, handle: u64) -> Option<Event> {
    let current = translator.windows.thread.1.draw;
    let surface = translator.windows.surface_handles.get(&handle).copied().or(current)?;
    if !translator.windows.surface(surface).is_measured && current == Some(surface) && !translator.options.like_apitrace
    {
        let told = Some(translator.windows.surface(surface).size).filter(|&size| size != [UNKNOWN_SIDE; 2]);
        let viewport = translator.windows.context().and_then(|context| context.gl.viewport);
        told.or(viewport).into_iter().for_each(|corner| fit_window(translator, corner));
    }
    Some(Event::Swap { surface, region: None })
}

/// Translates a call that takes a display, a surface and a rectangle to show. apitrace shows the whole surface.
pub fn swap_part(translator: &mut Translator, call: &Call) -> Option<Event> {
    let Event::Swap { surface, .. } = swap(translator, call.integer(1))? else { return None };
    let region = (!translator.options.like_apitrace).then(|| [2, 3, 4, 5].map(|at| call.integer(at) as i32));
    if region.is_some() {
        translator.note_front_buffer();
    }
    Some(Event::Swap { surface, region })
}

pub fn bind_pbuffer(translator: &mut Translator, function: &str, handle: u64) -> Option<Event> {
    let surface = translator.windows.surface_handles.get(&handle).copied();
    match surface.and_then(|id| translator.windows.surface(id).texture_alpha.zip(surface)) {
        Some((alpha, surface)) => Some(Event::SurfaceBound { surface, alpha }),
        None => translator.gap(function, "only a pbuffer that is bound to a 2D texture is replayed", USE_OWN_CAPTURE),
    }
}

/// glretrace learns samples only from a configuration that has a handle or a number. It keeps the visual of the
/// first context of each version and profile for all the others, and for their surfaces.
fn samples_of_glretrace(translator: &Translator, request: &SurfaceRequest) -> u32 {
    let contexts = &translator.windows.contexts;
    let kind = |context: &Context| (context.request.profile, context.request.major, context.request.minor);
    let first = contexts.last().and_then(|last| contexts.iter().find(|context| kind(context) == kind(last)));
    let is_egl = request.srgb.is_some();
    let config = match (request.config, first) {
        // glretrace gives an EGL context no samples, and a pbuffer of GLX or WGL has no context to take them from.
        (_, Some(_)) if is_egl => None,
        _ if !is_egl && request.kind == SurfaceKind::Pbuffer => None,
        (Some(ConfigId::PixelFormat(_)), _) | (_, None) => request.config,
        (_, Some(first)) => first.config,
    };
    let config = config.filter(|config| !matches!(config, ConfigId::Visual(_)));
    config.map_or(0, |config| translator.lookahead.configs.samples_of_glretrace(config, is_egl))
}

/// GL told a field of the current surface. An answer that no surface could give is what a failed call left.
pub fn learn_field(translator: &mut Translator, field: Field, value: u32) {
    let least = if matches!(field, Field::Red | Field::Green | Field::Blue) { 4 } else { 0 };
    if let Some(surface) = translator.windows.thread.1.draw.filter(|_| (least..=32).contains(&value)) {
        translator.lookahead.configs.learn(ConfigId::Surface(surface), [(field, value)]);
    }
}
