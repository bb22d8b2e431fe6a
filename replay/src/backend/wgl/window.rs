//! Reaches the driver, which gives its extensions only to a context on a window.

use std::ffi::CStr;
use std::io;
use std::ptr::{null, null_mut};

use glreel_gl_api::dispatch::Gl;
use glreel_gl_api::{Cmd, enums::GL_RENDERER};
use glutin_wgl_sys::wgl_extra::Wgl;
use windows_sys::Win32::Graphics::Gdi::GetDC;
use windows_sys::Win32::Graphics::OpenGL::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    CreateWindowExW, DestroyWindow, WS_CLIPCHILDREN, WS_CLIPSIBLINGS, WS_POPUP,
};
use windows_sys::w;

use super::library::{self, Handle};

const NEEDED: [&str; 4] =
    ["WGL_ARB_create_context", "WGL_ARB_make_current_read", "WGL_ARB_pbuffer", "WGL_ARB_pixel_format"];

/// A process has one driver for all of its pbuffer formats, as only Microsoft's own fallback stands beside it.
static FUNCTIONS: Gl = Gl::new(|cmd| library::function(cmd.name()).cast_mut());

struct Window(Handle);

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: the window is this thread's, and its device context goes with it.
        unsafe { DestroyWindow(self.0.cast_mut()) };
    }
}

pub struct Driver {
    pub wgl: Wgl,
    /// `wglMakeContextCurrentARB`, which glutin's table lacks.
    pub make_current_to_read: unsafe extern "system" fn(Handle, Handle, Handle) -> i32,
    /// The window's device context.
    pub device: Handle,
    pub has_gles: bool,
    pub functions: &'static Gl,
    _window: Window,
}

/// Why a driver cannot replay, from what its first context says.
fn shortfall(renderer: &str, extensions: &[&str]) -> Option<String> {
    if renderer == "GDI Generic" {
        return Some("Windows offers only Microsoft's fallback, OpenGL 1.1 (GDI Generic)".to_owned());
    }
    NEEDED.iter().find(|needed| !extensions.contains(needed)).map(|missing| format!("{renderer} lacks {missing}"))
}

impl Driver {
    pub fn open() -> Result<Self, String> {
        // GDI calls whichever opengl32 is loaded by now.
        library::load()?;
        let failure = |what: &str| format!("{what} ({})", io::Error::last_os_error());
        let wanted = PIXELFORMATDESCRIPTOR {
            nSize: size_of::<PIXELFORMATDESCRIPTOR>() as u16,
            nVersion: 1,
            dwFlags: PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER,
            cColorBits: 24,
            ..Default::default()
        };
        let (core, style) = (Wgl::load_with(library::exported), WS_POPUP | WS_CLIPCHILDREN | WS_CLIPSIBLINGS);
        // SAFETY: each function checks the handles that the one before gave, and WGL's string is null or terminated.
        unsafe {
            let handle =
                CreateWindowExW(0, w!("STATIC"), null(), style, 0, 0, 1, 1, null_mut(), null_mut(), null_mut(), null());
            let window = (!handle.is_null()).then(|| Window(handle)).ok_or_else(|| failure("no window can be made"))?;
            let device = GetDC(handle);
            if SetPixelFormat(device, ChoosePixelFormat(device, &wanted), &wanted) == 0 {
                return Err(failure("the desktop has no pixel format for OpenGL"));
            }
            let first = core.CreateContext(device.cast_const());
            if first.is_null() || core.MakeCurrent(device.cast_const(), first) == 0 {
                return Err(failure("the driver makes no context"));
            }
            let (wgl, renderer) =
                (Wgl::load_with(library::function), FUNCTIONS.string(Cmd::glGetString, &[GL_RENDERER]));
            let listed = if wgl.GetExtensionsStringARB.is_loaded() {
                wgl.GetExtensionsStringARB(device.cast_const())
            } else {
                null()
            };
            let listed =
                if listed.is_null() { String::new() } else { CStr::from_ptr(listed).to_string_lossy().into_owned() };
            let make_current_to_read = library::function("wglMakeContextCurrentARB");
            core.DeleteContext(first);
            let extensions = Vec::from_iter(listed.split(' '));
            let has_gles = extensions.iter().any(|name| name.starts_with("WGL_EXT_create_context_es"));
            shortfall(&renderer, &extensions).map_or(Ok(()), Err)?;
            let make_current_to_read = std::mem::transmute::<Handle, Option<_>>(make_current_to_read);
            let make_current_to_read = make_current_to_read.ok_or("the driver lacks wglMakeContextCurrentARB")?;
            Ok(Self { wgl, make_current_to_read, device, has_gles, functions: &FUNCTIONS, _window: window })
        }
    }
}
