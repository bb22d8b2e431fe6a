//! The only module that speaks EGL: devices, contexts, pbuffers and images.
//!
//! It goes through EGL's raw table. glutin opens no display without a window or an enumerated device, and makes no
//! context without a configuration, which one context needs in order to draw to surfaces of several formats.

mod devices;
mod library;
mod pbuffers;
mod shader_cache;
mod survey;

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;

use glreel_gl_api::Cmd;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::dispatch::Gl;
use glreel_gl_api::enums::*;
use glreel_stream::event::{ContextRequest, ImageSource, Profile, SurfaceFormat};
use glutin_egl_sys::egl::{self, Egl};

use crate::Error;
use devices::Device;
pub use devices::is_software;
pub use library::{Library, allow_environment_changes};
pub use survey::{DeviceReport, survey_devices};

/// libglvnd's functions serve every context, on any device.
pub static GL: Gl = Gl::new(|cmd: Cmd| match (Library::loaded(), CString::new(cmd.name())) {
    // SAFETY: the name is terminated.
    (Some(library), Ok(name)) => unsafe { library.egl.GetProcAddress(name.as_ptr()) as *mut c_void },
    _ => null_mut(),
});

type Handle = *const c_void;

#[derive(Clone, Copy)]
struct Connection {
    egl: &'static Egl,
    display: Handle,
    /// Of every context. It is null wherever EGL allows that.
    config: Handle,
}

pub struct Display {
    connection: Connection,
    configs: Vec<(Handle, SurfaceFormat)>,
    /// The renderer and version.
    pub driver: String,
    pub renderer: String,
    pub vendor: String,
    /// A context of our own that shares with none, for work on surfaces.
    pub helper: Rc<LiveContext>,
    pub helper_caps: Caps,
    /// The colour buffer that the driver selects in a pbuffer: `GL_BACK`, or in Mesa's desktop GL `GL_FRONT`.
    pub pbuffer_color: u32,
    /// For a context that cannot be current with no surface.
    placeholder: Option<Pbuffer>,
}

pub struct LiveContext(Connection, Handle);

pub struct Pbuffer {
    connection: Connection,
    handle: Handle,
    pub size: [u32; 2],
    /// The colour buffer that holds its picture.
    pub color: u32,
}

pub struct LiveImage(Connection, Handle);

fn attributes(pairs: &[(u32, u32)]) -> Vec<i32> {
    pairs.iter().flat_map(|&(key, value)| [key as i32, value as i32]).chain([egl::NONE as i32]).collect()
}

/// Requests for a profile, from its latest version down to `least`. A driver may give no more than it is asked for.
pub fn versions(profile: Profile, least: u32) -> impl Iterator<Item = ContextRequest> {
    let all: &[u32] = match profile {
        Profile::Es => &[32, 31, 30, 20],
        _ => &[46, 45, 44, 43, 42, 41, 40, 33, 32, 31, 30, 21, 10],
    };
    let request =
        move |version| ContextRequest { profile, major: version / 10, minor: version % 10, ..Default::default() };
    all.iter().copied().filter(move |&version| version >= least).map(request)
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
                self.config,
                share.map_or(null(), |share| share.1),
                attributes(&pairs).as_ptr(),
            )
        };
        (!handle.is_null()).then(|| LiveContext(self, handle))
    }

    /// The most capable context to be had, for our own work. EGL lets only contexts of one API share, but where a
    /// driver does not insist, desktop GL can read more of a GLES context's objects than GLES can.
    fn own_context(self, share: Option<&LiveContext>) -> Option<LiveContext> {
        let recent = versions(Profile::Compatibility, 32).chain(versions(Profile::Core, 32));
        let old = versions(Profile::Compatibility, 0).filter(|request| (request.major, request.minor) < (3, 2));
        recent.chain(old).chain(versions(Profile::Es, 0)).find_map(|request| self.context(&request, share))
    }

    fn make_current(self, context: Option<&LiveContext>, surfaces: [Option<&Pbuffer>; 2]) -> bool {
        GL.select();
        let [draw, read] = surfaces.map(|surface| surface.map_or(null(), |surface| surface.handle));
        // SAFETY: each handle is null or alive.
        unsafe { self.egl.MakeCurrent(self.display, draw, read, context.map_or(null(), |context| context.1)) != 0 }
    }
}

impl Display {
    /// Leaves the helper context current.
    fn on(library: &'static Library, device: Device) -> Result<Self, Error> {
        let display = device.initialize(library)?;
        let mut connection = Connection { egl: &library.egl, display, config: null() };
        let configs = connection.pbuffer_configs();
        let usual = SurfaceFormat { red: 8, green: 8, blue: 8, alpha: 8, depth: 24, stencil: 8, ..Default::default() };
        let config = pbuffers::nearest(&configs, &usual).map(|&(config, _)| config);
        if !["EGL_KHR_no_config_context", "EGL_MESA_configless_context"].iter().any(|name| library.has(display, name)) {
            connection.config = config.unwrap_or(null());
        }
        // A context that is first current with no surface keeps GL_NONE as its draw and read buffer.
        let placeholder = config.and_then(|config| connection.pbuffer(config, [1, 1], false, GL_NONE));
        let helper = connection.own_context(None);
        let helper = helper.filter(|helper| connection.make_current(Some(helper), [placeholder.as_ref(); 2]));
        let helper = Rc::new(helper.ok_or_else(|| Error::NoDriver("the device makes no OpenGL context".to_owned()))?);
        let [vendor, renderer, version] =
            [GL_VENDOR, GL_RENDERER, GL_VERSION].map(|name| GL.string(Cmd::glGetString, &[name]));
        let helper_caps = Caps::query(&GL);
        let is_front = !helper_caps.es && matches!(GL.integer(GL_DRAW_BUFFER) as u32, GL_FRONT | GL_FRONT_LEFT);
        let (driver, pbuffer_color) = (format!("{renderer}, {version}"), if is_front { GL_FRONT } else { GL_BACK });
        Ok(Self { connection, configs, driver, renderer, vendor, helper, helper_caps, pbuffer_color, placeholder })
    }

    pub fn context(&self, request: &ContextRequest, share: Option<&LiveContext>) -> Option<LiveContext> {
        self.connection.context(request, share)
    }

    pub fn own_context(&self, share: &LiveContext) -> Option<LiveContext> {
        self.connection.own_context(Some(share))
    }

    pub fn make_current(&self, context: Option<&LiveContext>, surfaces: [Option<&Pbuffer>; 2]) -> bool {
        let is_surfaceless = context.is_some() && surfaces[0].is_none();
        // Before OpenGL 3.0, EGL need not allow that.
        let is_current = self.connection.make_current(context, surfaces)
            || is_surfaceless && self.connection.make_current(context, [self.placeholder.as_ref(); 2]);
        if let (Some(context), [Some(draw), Some(read)]) = (context, surfaces)
            && is_current
            && context.1 == self.helper.1
            && !self.helper_caps.es
        {
            GL.call(Cmd::glDrawBuffer, &[draw.color]);
            GL.call(Cmd::glReadBuffer, &[read.color]);
        }
        is_current
    }

    /// An image of the texture or renderbuffer with this live name.
    pub fn image(&self, context: &LiveContext, source: &ImageSource, name: u32) -> Option<LiveImage> {
        let Connection { egl, display, .. } = self.connection;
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

impl Pbuffer {
    /// For one that is only drawn to and read while `GL_FRONT` is selected.
    pub fn into_front(mut self) -> Self {
        self.color = GL_FRONT;
        self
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
