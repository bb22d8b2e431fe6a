//! The WGL hooks. Device contexts, contexts and pbuffers are all passed on as plain numbers.
//!
//! Every function of opengl32 has one, even with nothing to record, so that the library can take its place.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;

use glreel_stream::event::{ContextRequest, Event, SurfaceKind};

use super::surfaces::{self, surface_of};
use super::wgl_contexts::{WglContext, calls};
use super::{fonts, imports, outlines, real};
use crate::record::window::frame_end::swapping;
use crate::record::window::{self, flushing, made_current, registry};
use crate::{context, process};
use crate::{context::surface::Handle, hooks::unknown, hooks::window_system::attribute};

const WGL_SWAP_MAIN_PLANE: u32 = 1;

/// `WGLSWAP`.
#[repr(C)]
pub struct Swap {
    device: usize,
    planes: u32,
}

fn handle_of(context: usize) -> Handle {
    Handle { display: None, value: context }
}

fn created(function: &str, context: usize, device: usize, share: usize, attributes: *const i32) {
    let Some(process) = (context != 0).then(process::connected).flatten() else { return };
    let request = ContextRequest::of_arb(|key| attribute(attributes, 0, key));
    let table = real::table_for(surfaces::pixel_format(device));
    window::context_created(
        process,
        table,
        function,
        handle_of(context),
        handle_of(share),
        request,
        Box::new(WglContext::new(device, context, attributes)),
    );
}

fn release(function: Option<&str>) {
    made_current(function, None, [(handle_of(0), 0); 2]);
}

fn make_current(function: &str, succeeded: i32, [draw, read]: [usize; 2], context: usize) {
    let Some(process) = process::current() else { return };
    if succeeded != 0 && context != 0 {
        let surface = |device| (if device == 0 { handle_of(0) } else { surfaces::adopt(process, device) }, device);
        made_current(Some(function), Some(handle_of(context)), [draw, read].map(surface));
    // SAFETY: it has no preconditions.
    } else if succeeded != 0 || context::current().is_some() && unsafe { calls::wglGetCurrentContext() } == 0 {
        // A call that fails may release the context too.
        release(Some(function));
    }
}

/// Deleting the current context releases it.
fn deleting(function: &str, context: usize) {
    // SAFETY: it has no preconditions.
    if context != 0 && unsafe { calls::wglGetCurrentContext() } == context {
        flushing();
        release(None);
    }
    window::destroying(Some(function), &|handle| handle == handle_of(context));
}

fn swap(function: &str, device: usize, planes: u32) {
    if planes & WGL_SWAP_MAIN_PLANE != 0 {
        swapping(function, surface_of(device), None);
    }
}

fn swap_each(function: &str, count: u32, swaps: *const Swap) {
    // SAFETY: the real function is about to read as many.
    let each = (0..count as usize).map_while(|at| unsafe { swaps.as_ref().map(|_| &*swaps.add(at)) });
    each.for_each(|one| swap(function, one.device, one.planes));
}

fn pbuffer_bound(function: &str, pbuffer: usize) {
    let Some(process) = process::current() else { return };
    let surface = registry::of(process).surfaces.get(&surfaces::handle_of(SurfaceKind::Pbuffer, pbuffer)).cloned();
    if let Some(surface) = surface {
        let alpha = surfaces::has_alpha_as_texture(pbuffer);
        process.event(Some(function), &Event::SurfaceBound { surface: surface.id, alpha });
    }
}

/// What `wglGetProcAddress` gives the program, when the real one gave `function`.
fn substitute(name: *const c_char, function: Function) -> Function {
    if !real::is_function(function) {
        return function;
    }
    // SAFETY: the real function found something by this name, so the name is a string.
    let name = unsafe { CStr::from_ptr(name) };
    real::handed_out(name, function);
    name.to_str().ok().and_then(imports::gl_hook).unwrap_or_else(|| unknown::watch(name, function))
}

fn direct3d_shared(function: &str, object: usize) {
    if object != 0 {
        let reason =
            "it shares an object with Direct3D (WGL_NV_DX_interop), and what Direct3D puts in that is not recorded";
        process::gap(function, reason, "turn the program's Direct3D interop off, so that it uploads with GL");
    }
}

fn not_replayed(function: &str, succeeded: i32, advice: &str) {
    if succeeded != 0 {
        process::gap(function, "what it copies is not replayed", advice);
    }
}

type Function = *mut c_void;

hooks! {
    fn [wglGetProcAddress](name: *const c_char) -> Function { replace: |found| substitute(name, found), }

    fn [wglCreateContext](device: usize) -> usize {
        after: |function, context| created(function, context, device, 0, null()),
    }
    fn [wglCreateLayerContext](device: usize, plane: i32) -> usize {
        after: |function, context| {
            created(function, context, device, 0, null());
            if context != 0 && plane != 0 {
                process::gap(function, "an overlay plane is replayed as if it were the main one", "turn overlays off");
            }
        },
    }
    fn [wglCreateContextAttribsARB](device: usize, share: usize, attributes: *const i32) -> usize {
        after: |function, context| created(function, context, device, share, attributes),
    }
    fn [wglShareLists](share: usize, context: usize) -> i32 {
        after: |function, succeeded| if succeeded != 0 { window::lists_shared(function, handle_of(context), handle_of(share)) },
    }
    fn [wglDeleteContext](context: usize) -> i32 { before: |function| deleting(function, context), }
    fn [wglMakeCurrent](device: usize, context: usize) -> i32 {
        before: |_| flushing(),
        after: |function, succeeded| make_current(function, succeeded, [device; 2], context),
    }
    fn [wglMakeContextCurrentARB, wglMakeContextCurrentEXT](draw: usize, read: usize, context: usize) -> i32 {
        before: |_| flushing(),
        after: |function, succeeded| make_current(function, succeeded, [draw, read], context),
    }

    fn [SwapBuffers, wglSwapBuffers](device: usize) -> i32 { before: |function| swap(function, device, WGL_SWAP_MAIN_PLANE), }
    fn [wglSwapLayerBuffers](device: usize, planes: u32) -> i32 { before: |function| swap(function, device, planes), }
    fn [wglSwapMultipleBuffers](count: u32, swaps: *const Swap) -> u32 {
        before: |function| swap_each(function, count, swaps),
    }
    fn [wglSwapBuffersMscOML](device: usize, target: i64, divisor: i64, remainder: i64) -> i64 {
        before: |function| swap(function, device, WGL_SWAP_MAIN_PLANE),
    }
    fn [wglSwapLayerBuffersMscOML](device: usize, planes: u32, target: i64, divisor: i64, remainder: i64) -> i64 {
        before: |function| swap(function, device, planes),
    }

    fn [wglGetPbufferDCARB, wglGetPbufferDCEXT](pbuffer: usize) -> usize {
        after: |_, device| surfaces::pbuffer_has_device(pbuffer, device),
    }
    fn [wglDestroyPbufferARB, wglDestroyPbufferEXT](pbuffer: usize) -> i32 {
        before: |function| surfaces::destroying_pbuffer(function, pbuffer),
    }
    fn [wglBindTexImageARB](pbuffer: usize, buffer: i32) -> i32 {
        after: |function, succeeded| if succeeded != 0 { pbuffer_bound(function, pbuffer) },
    }

    fn [wglUseFontBitmapsA, wglUseFontBitmapsW](device: usize, first: u32, count: u32, base: u32) -> i32 {
        after: |function, succeeded| if succeeded != 0 { fonts::record_lists(function, device, first, count, base) },
    }
    fn [wglUseFontOutlinesA, wglUseFontOutlinesW]
        (device: usize, first: u32, count: u32, base: u32, deviation: f32, depth: f32, form: i32, metrics: usize) -> i32 {
        after: |function, succeeded| if succeeded != 0 { outlines::record_lists(function, base, count, form) },
    }

    fn [wglCopyContext](from: usize, to: usize, mask: u32) -> i32 {
        after: |function, succeeded| not_replayed(function, succeeded, "set the state with GL calls"),
    }
    fn [wglRestoreBufferRegionARB](region: usize, x: i32, y: i32, width: i32, height: i32, from_x: i32, from_y: i32) -> i32 {
        after: |function, succeeded| not_replayed(function, succeeded, "keep the pixels in a framebuffer object"),
    }
    fn [wglCopyImageSubDataNV](
        from: usize, from_name: u32, from_target: u32, from_level: i32, from_x: i32, from_y: i32, from_z: i32,
        to: usize, to_name: u32, to_target: u32, to_level: i32, to_x: i32, to_y: i32, to_z: i32,
        width: i32, height: i32, depth: i32
    ) -> i32 {
        after: |function, succeeded| not_replayed(function, succeeded, "copy with glCopyImageSubData"),
    }
    fn [wglDXRegisterObjectNV](device: usize, object: usize, name: u32, kind: u32, access: u32) -> usize {
        after: direct3d_shared,
    }

    fn [wglGetCurrentContext, wglGetCurrentDC]() -> usize {}
    fn [wglGetDefaultProcAddress](name: usize) -> usize {}
    fn [wglGetPixelFormat](device: usize) -> i32 {}
    fn [wglChoosePixelFormat](device: usize, description: usize) -> i32 {}
    fn [wglSetPixelFormat](device: usize, format: i32, description: usize) -> i32 {}
    fn [wglRealizeLayerPalette](device: usize, plane: i32, realizes: i32) -> i32 {}
    fn [wglDescribePixelFormat](device: usize, format: i32, len: u32, description: usize) -> i32 {}
    fn [wglDescribeLayerPlane](device: usize, format: i32, plane: i32, len: u32, description: usize) -> i32 {}
    fn [wglGetLayerPaletteEntries, wglSetLayerPaletteEntries]
        (device: usize, plane: i32, first: i32, count: i32, entries: usize) -> i32 {}
}
