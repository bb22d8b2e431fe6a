//! Tells which surface a device context stands for. A window has any number of them, and no call announces its life or
//! need have set its pixel format where we saw it. So a surface is recorded as it is first made current.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use glreel_stream::event::{SurfaceFormat, SurfaceKind};
use windows_sys::Win32::Foundation::RECT;
use windows_sys::Win32::Graphics::Gdi::{BITMAP, OBJ_BITMAP};
use windows_sys::Win32::Graphics::OpenGL::{PFD_DOUBLEBUFFER, PIXELFORMATDESCRIPTOR};

use super::gdi;
use crate::context::surface::{Drawable, Handle};
use crate::process::Process;
use crate::record::window::{self, registry};
use crate::sync::lock;

const WGL_PIXEL_TYPE: i32 = 0x2013;
const WGL_TYPE_RGBA_FLOAT: u32 = 0x21A0;
const WGL_SAMPLES: i32 = 0x2042;
const WGL_FRAMEBUFFER_SRGB_CAPABLE: i32 = 0x20A9;
const WGL_PBUFFER_WIDTH: i32 = 0x2034;
const WGL_PBUFFER_HEIGHT: i32 = 0x2035;
const WGL_TEXTURE_FORMAT: i32 = 0x2072;
const WGL_TEXTURE_RGBA: u32 = 0x2076;

/// With each new window, so many earlier ones are asked after. Then no more are kept than twice those that live.
const CHECKED_PER_WINDOW: usize = 3;

/// Each pbuffer by its device contexts.
static PBUFFERS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
/// The least recently checked comes first.
static WINDOWS: Mutex<VecDeque<usize>> = Mutex::new(VecDeque::new());

real_functions! {
    super::real::find_real;
    fn wglGetPixelFormatAttribivARB(device: usize, format: i32, plane: i32, count: u32, keys: *const i32, values: *mut u32) -> i32;
    fn wglGetPixelFormat(device: usize) -> i32;
    fn wglDescribePixelFormat(device: usize, format: i32, len: u32, description: *mut PIXELFORMATDESCRIPTOR) -> i32;
    fn wglQueryPbufferARB(pbuffer: usize, key: i32, value: *mut u32) -> i32;
}

/// Each kind of object has numbers of its own.
pub fn handle_of(kind: SurfaceKind, value: usize) -> Handle {
    Handle { display: Some(kind as usize), value }
}

struct Window(usize);

impl Drawable for Window {
    /// A minimised window has no area, and keeps its buffers.
    fn measure(&self) -> Option<[u32; 2]> {
        let mut area = RECT::default();
        // SAFETY: Windows checks the window.
        unsafe { gdi::GetClientRect(self.0, &mut area) };
        (area.right > 0 && area.bottom > 0).then_some([area.right as u32, area.bottom as u32])
    }
}

fn ask_pbuffer(pbuffer: usize, key: i32) -> u32 {
    let mut value = 0;
    // SAFETY: the driver has accepted the pbuffer.
    unsafe { wglQueryPbufferARB(pbuffer, key, &mut value) };
    value
}

pub fn has_alpha_as_texture(pbuffer: usize) -> bool {
    ask_pbuffer(pbuffer, WGL_TEXTURE_FORMAT) == WGL_TEXTURE_RGBA
}

pub fn pbuffer_has_device(pbuffer: usize, device: usize) {
    lock(&PBUFFERS).insert(device, pbuffer);
}

pub fn destroying_pbuffer(function: &str, pbuffer: usize) {
    lock(&PBUFFERS).retain(|_, other| *other != pbuffer);
    window::destroying(Some(function), &|handle| handle == handle_of(SurfaceKind::Pbuffer, pbuffer));
}

fn behind(device: usize) -> (SurfaceKind, usize) {
    let pbuffer = lock(&PBUFFERS).get(&device).copied();
    // SAFETY: Windows checks the device context.
    match (pbuffer, unsafe { gdi::WindowFromDC(device) }) {
        (Some(pbuffer), _) => (SurfaceKind::Pbuffer, pbuffer),
        (None, 0) => (SurfaceKind::Pixmap, unsafe { gdi::GetCurrentObject(device, OBJ_BITMAP) }),
        (None, window) => (SurfaceKind::Window, window),
    }
}

pub fn surface_of(device: usize) -> Handle {
    let (kind, value) = behind(device);
    handle_of(kind, value)
}

/// GDI asks the system's library, which knows nothing of a format that was set through another, as Qt's software one is.
pub fn pixel_format(device: usize) -> i32 {
    // SAFETY: both check the device context.
    unsafe {
        Some(wglGetPixelFormat(device)).filter(|&number| number != 0).unwrap_or_else(|| gdi::GetPixelFormat(device))
    }
}

/// Needs a current context, through which the driver tells what GDI's description leaves out.
fn format(device: usize) -> SurfaceFormat {
    let mut description = PIXELFORMATDESCRIPTOR::default();
    // SAFETY: the size is the struct's, and each question has room for its one answer.
    unsafe {
        let (number, len) = (pixel_format(device), size_of_val(&description) as u32);
        if wglDescribePixelFormat(device, number, len, &mut description) == 0 {
            gdi::DescribePixelFormat(device, number, len, &mut description);
        }
        // A driver refuses a whole list for one key that it does not know.
        let ask = |key: i32| {
            let mut value = 0;
            (wglGetPixelFormatAttribivARB(device, number, 0, 1, &key, &mut value) != 0).then_some(value)
        };
        let or_described = |key, described: u8| ask(key).unwrap_or(described.into());
        let PIXELFORMATDESCRIPTOR { cRedBits, cGreenBits, cBlueBits, cAlphaBits, cDepthBits, cStencilBits, .. } =
            description;
        let described =
            [cRedBits, cGreenBits, cBlueBits, cAlphaBits, cDepthBits, cStencilBits, description.cAccumRedBits];
        // These are the keys of `WGL_ARB_pixel_format` for the same sizes. GDI knows no format that is only for pbuffers.
        let keys = [0x2015, 0x2017, 0x2019, 0x201B, 0x2022, 0x2023, 0x201E];
        let [red, green, blue, alpha, depth, stencil, accumulation] =
            std::array::from_fn(|at| or_described(keys[at], described[at]));
        SurfaceFormat {
            red,
            green,
            blue,
            alpha,
            depth,
            stencil,
            accumulation,
            samples: ask(WGL_SAMPLES).unwrap_or(0),
            float: ask(WGL_PIXEL_TYPE) == Some(WGL_TYPE_RGBA_FLOAT),
            srgb: ask(WGL_FRAMEBUFFER_SRGB_CAPABLE).is_some_and(|is_capable| is_capable != 0),
            double_buffered: description.dwFlags & PFD_DOUBLEBUFFER != 0,
        }
    }
}

fn forget_closed_windows(new: usize) {
    let mut windows = lock(&WINDOWS);
    let count = CHECKED_PER_WINDOW.min(windows.len());
    // SAFETY: Windows checks the window.
    let (alive, gone): (Vec<_>, Vec<_>) = windows.drain(..count).partition(|&it| unsafe { gdi::IsWindow(it) } != 0);
    windows.extend(alive.into_iter().chain([new]));
    drop(windows);
    window::destroying(None, &|handle| gone.iter().any(|&window| handle == handle_of(SurfaceKind::Window, window)));
}

/// The surface of a device context that has just been made current, which is recorded now if it is new.
pub fn adopt(process: &'static Process, device: usize) -> Handle {
    let (kind, value) = behind(device);
    let handle = handle_of(kind, value);
    if registry::of(process).surfaces.contains_key(&handle) {
        return handle;
    }
    let drawable: Arc<dyn Drawable> = match kind {
        SurfaceKind::Window => {
            forget_closed_windows(value);
            Arc::new(Window(value))
        }
        SurfaceKind::Pbuffer => Arc::new([WGL_PBUFFER_WIDTH, WGL_PBUFFER_HEIGHT].map(|side| ask_pbuffer(value, side))),
        SurfaceKind::Pixmap => {
            let mut bitmap = BITMAP::default();
            // SAFETY: the size is the struct's.
            unsafe { gdi::GetObjectW(value, size_of_val(&bitmap) as i32, (&raw mut bitmap).cast()) };
            Arc::new([bitmap.bmWidth, bitmap.bmHeight].map(|side| side.unsigned_abs().max(1)))
        }
    };
    window::surface_created(process, None, handle, kind, format(device), drawable);
    handle
}
