//! The only module that speaks EGL: devices, contexts, pbuffers and images.
//!
//! glutin finds and opens the device. The rest goes through its raw table, as glutin makes no context without a
//! configuration, which one context needs in order to draw to surfaces of several formats, and ignores sRGB.

mod pbuffers;
mod survey;

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::OnceLock;

use glreel_gl_api::Cmd;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::dispatch::Gl;
use glreel_gl_api::enums::*;
use glreel_stream::event::{ContextRequest, ImageSource, Profile, SurfaceFormat};
use glutin::api::egl::device::Device;
use glutin::display::{AsRawDisplay, RawDisplay};
use glutin_egl_sys::egl::{self, Egl};

use crate::Error;
pub use survey::{DeviceReport, survey_devices};

static EGL: OnceLock<&'static glutin::api::egl::Egl> = OnceLock::new();

/// libglvnd's functions serve every context, on any device.
pub static GL: Gl = Gl::new(|cmd: Cmd| match (EGL.get(), CString::new(cmd.name())) {
    // SAFETY: the name is terminated.
    (Some(egl), Ok(name)) => unsafe { egl.GetProcAddress(name.as_ptr()) as *mut c_void },
    _ => null_mut(),
});

type Handle = *const c_void;

#[derive(Clone, Copy)]
struct Connection {
    egl: &'static Egl,
    display: Handle,
}

pub struct Display {
    connection: Connection,
    configs: Vec<(Handle, SurfaceFormat)>,
    /// The renderer and version.
    pub driver: String,
    /// A context of our own that shares with none, for work on surfaces.
    pub helper: Rc<LiveContext>,
    pub helper_caps: Caps,
    _opened: glutin::api::egl::display::Display,
}

pub struct LiveContext(Connection, Handle);

pub struct Pbuffer {
    connection: Connection,
    handle: Handle,
    pub size: [u32; 2],
}

pub struct LiveImage(Connection, Handle);

fn attributes(pairs: &[(u32, u32)]) -> Vec<i32> {
    pairs.iter().flat_map(|&(key, value)| [key as i32, value as i32]).chain([egl::NONE as i32]).collect()
}

fn is_software(device: &Device) -> bool {
    device.extensions().contains("EGL_MESA_device_software")
}

fn devices() -> Result<Vec<Device>, Error> {
    let devices: Vec<_> = Device::query_devices().map_err(|error| Error::NoDriver(error.to_string()))?.collect();
    if devices.is_empty() { Err(Error::NoDriver("EGL lists no device".to_owned())) } else { Ok(devices) }
}

impl Connection {
    fn context(self, request: &ContextRequest, share: Option<&LiveContext>) -> Option<LiveContext> {
        let mut pairs = vec![(egl::CONTEXT_MAJOR_VERSION, request.major), (egl::CONTEXT_MINOR_VERSION, request.minor)];
        if request.profile != Profile::Es {
            let profile = if request.profile == Profile::Core { 1 } else { 2 };
            pairs.push((egl::CONTEXT_OPENGL_PROFILE_MASK, profile));
            pairs.extend(request.forward_compatible.then_some((egl::CONTEXT_OPENGL_FORWARD_COMPATIBLE, 1)));
        }
        pairs.extend(request.robust.then_some((egl::CONTEXT_OPENGL_ROBUST_ACCESS, 1)));
        let api = if request.profile == Profile::Es { egl::OPENGL_ES_API } else { egl::OPENGL_API };
        // SAFETY: the display is initialised, and the attribute list is terminated.
        let handle = unsafe {
            // After a failed bind, a context of the earlier API would be made without complaint.
            if self.egl.BindAPI(api) == 0 {
                return None;
            }
            self.egl.CreateContext(
                self.display,
                null(),
                share.map_or(null(), |share| share.1),
                attributes(&pairs).as_ptr(),
            )
        };
        (!handle.is_null()).then(|| LiveContext(self, handle))
    }

    /// The most capable context to be had, for our own work.
    fn own_context(self, share: Option<&LiveContext>) -> Option<LiveContext> {
        let choices = [(Profile::Compatibility, 3, 2), (Profile::Core, 3, 2), (Profile::Es, 3, 0), (Profile::Es, 2, 0)];
        choices.into_iter().find_map(|(profile, major, minor)| {
            self.context(&ContextRequest { profile, major, minor, ..Default::default() }, share)
        })
    }

    fn make_current(self, context: Option<&LiveContext>, surfaces: [Option<&Pbuffer>; 2]) -> bool {
        let [draw, read] = surfaces.map(|surface| surface.map_or(null(), |surface| surface.handle));
        // SAFETY: each handle is null or alive.
        unsafe { self.egl.MakeCurrent(self.display, draw, read, context.map_or(null(), |context| context.1)) != 0 }
    }
}

impl Display {
    fn on(device: &Device) -> Result<Self, Error> {
        // SAFETY: no native display is given.
        let opened = unsafe { glutin::api::egl::display::Display::with_device(device, None) };
        let opened = opened.map_err(|error| Error::NoDriver(format!("the device does not open ({error})")))?;
        #[allow(irrefutable_let_patterns, reason = "glutin has more variants when another crate turns on GLX")]
        let RawDisplay::Egl(display) = opened.raw_display() else { unreachable!("an EGL display") };
        let connection = Connection { egl: EGL.get_or_init(|| opened.egl()), display };
        let helper = connection.own_context(None).filter(|helper| connection.make_current(Some(helper), [None; 2]));
        let helper =
            Rc::new(helper.ok_or_else(|| Error::NoDriver("the device makes no context without a surface".to_owned()))?);
        let driver = [GL_RENDERER, GL_VERSION].map(|name| GL.string(Cmd::glGetString, &[name])).join(", ");
        Ok(Self {
            connection,
            configs: connection.pbuffer_configs(),
            driver,
            helper,
            helper_caps: Caps::query(&GL),
            _opened: opened,
        })
    }

    /// Leaves the helper context current.
    pub fn open(wanted: Option<&str>, prefer_software: bool) -> Result<Self, Error> {
        let mut devices = devices()?;
        if let Some(wanted) = wanted {
            let named = |display: &Self| display.driver.to_lowercase().contains(&wanted.to_lowercase());
            let found = match wanted.parse::<usize>() {
                Ok(number) => devices.get(number).map(Self::on).transpose()?,
                Err(_) => devices.iter().filter_map(|device| Self::on(device).ok()).find(named),
            };
            return found.ok_or_else(|| Error::NoSuchDevice(wanted.to_owned()));
        }
        devices.sort_by_key(|device| is_software(device) != prefer_software);
        let first = Self::on(&devices[0]);
        first.or_else(|error| devices[1..].iter().find_map(|device| Self::on(device).ok()).ok_or(error))
    }

    pub fn context(&self, request: &ContextRequest, share: Option<&LiveContext>) -> Option<LiveContext> {
        self.connection.context(request, share)
    }

    pub fn own_context(&self, share: &LiveContext) -> Option<LiveContext> {
        self.connection.own_context(Some(share))
    }

    pub fn make_current(&self, context: Option<&LiveContext>, surfaces: [Option<&Pbuffer>; 2]) -> bool {
        self.connection.make_current(context, surfaces)
    }

    /// An image of the texture or renderbuffer with this live name.
    pub fn image(&self, context: &LiveContext, source: &ImageSource, name: u32) -> Option<LiveImage> {
        let Connection { egl, display } = self.connection;
        let mut pairs = vec![
            (egl::IMAGE_PRESERVED, 1),
            (egl::GL_TEXTURE_LEVEL, source.level),
            (egl::GL_TEXTURE_ZOFFSET, source.layer),
        ];
        let (target, used) = match source.target {
            GL_RENDERBUFFER => (egl::GL_RENDERBUFFER, 1),
            GL_TEXTURE_2D => (egl::GL_TEXTURE_2D, 2),
            GL_TEXTURE_3D => (egl::GL_TEXTURE_3D, 3),
            face @ GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z => {
                (egl::GL_TEXTURE_CUBE_MAP_POSITIVE_X + face - GL_TEXTURE_CUBE_MAP_POSITIVE_X, 2)
            }
            _ => return None,
        };
        pairs.truncate(used);
        let list: Vec<_> = attributes(&pairs).into_iter().map(|value| value as isize).collect();
        // SAFETY: for these targets the buffer is a name and not a pointer, and the attribute list is terminated.
        let handle = egl
            .CreateImage
            .is_loaded()
            .then(|| unsafe { egl.CreateImage(display, context.1, target, name as usize as _, list.as_ptr()) });
        handle.filter(|handle| !handle.is_null()).map(|handle| LiveImage(self.connection, handle))
    }
}

impl LiveImage {
    pub fn address(&self) -> u64 {
        self.1 as u64
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.make_current(None, [None; 2]);
    }
}

// SAFETY, for each of these: the handle is ours, and EGL defers the end of one that is still current.
impl Drop for LiveContext {
    fn drop(&mut self) {
        unsafe { self.0.egl.DestroyContext(self.0.display, self.1) };
    }
}

impl Drop for Pbuffer {
    fn drop(&mut self) {
        unsafe { self.connection.egl.DestroySurface(self.connection.display, self.handle) };
    }
}

impl Drop for LiveImage {
    fn drop(&mut self) {
        unsafe { self.0.egl.DestroyImage(self.0.display, self.1) };
    }
}
