//! The back end for EGL.
//!
//! This uses EGL's raw table. glutin opens no display without a window or an enumerated device, and makes no
//! context without a configuration, which one context needs in order to draw to surfaces of several formats.

mod configs;
mod devices;
mod library;
mod shader_cache;

use std::ptr::null;

use glreel_gl_api::{dispatch::Gl, enums::*};
use glreel_stream::event::{ContextRequest, ImageSource, Profile, SurfaceFormat};
use glutin_egl_sys::egl::{self, Egl};

use super::formats;
pub use devices::{DeviceHandle, fallback_devices, listed_devices};
use library::Handle;
pub use shader_cache::shader_cache_variable;

/// What messages call the platform's interface.
pub const API: &str = "EGL";
/// What to tell a user who has no driver.
pub const INSTALL_ADVICE: &str = "install Mesa's (libegl1, libegl-mesa0 and libgl1-mesa-dri) or your GPU vendor's";

/// An open device.
pub struct Display {
    egl: &'static Egl,
    handle: Handle,
    /// The configuration of every context. It is null wherever EGL allows that.
    context_config: Handle,
    /// The configuration of each of `formats`.
    configs: Vec<Handle>,
    formats: Vec<SurfaceFormat>,
}

/// An EGL object of ours, which is destroyed when it is dropped.
struct Owned {
    egl: &'static Egl,
    display: Handle,
    handle: Handle,
    destroy: unsafe fn(&Egl, Handle, Handle) -> u32,
}

/// A context, and its dispatch table.
pub struct LiveContext(Owned, &'static Gl);

pub struct LivePbuffer(Owned);

/// An image that contexts of different share groups can use.
pub struct LiveImage(Owned);

/// What any thread needs to make a context current on its pbuffers. It keeps none of them alive.
pub struct Handles {
    egl: &'static Egl,
    display: Handle,
    context: Handle,
    pbuffers: [Handle; 2],
    functions: &'static Gl,
}

// SAFETY: EGL's functions and handles are the same on every thread of a process.
unsafe impl Send for Handles {}

fn attributes(pairs: &[(u32, u32)]) -> Vec<i32> {
    pairs.iter().flat_map(|&(key, value)| [key as i32, value as i32]).chain([egl::NONE as i32]).collect()
}

impl Display {
    pub fn open(device: DeviceHandle) -> Result<Self, String> {
        let egl = library::load()?;
        let handle = device.initialize(egl)?;
        let (configs, formats) = configs::for_pbuffers(egl, handle);
        let is_configless = ["EGL_KHR_no_config_context", "EGL_MESA_configless_context"]
            .iter()
            .any(|name| library::has(egl, handle, name));
        let usual = formats::nearest(&formats, &formats::usual()).first().map(|&at| configs[at]);
        Ok(Self { egl, handle, context_config: usual.filter(|_| !is_configless).unwrap_or(null()), configs, formats })
    }

    fn own(&self, handle: Handle, destroy: unsafe fn(&Egl, Handle, Handle) -> u32) -> Option<Owned> {
        (!handle.is_null()).then(|| Owned { egl: self.egl, display: self.handle, handle, destroy })
    }

    /// The formats that a pbuffer can have. Among equal ones, the most useful comes first.
    pub fn formats(&self) -> &[SurfaceFormat] {
        &self.formats
    }

    /// A context of EGL's can draw to any format.
    pub fn expect(&self, _format: &SurfaceFormat) {}

    /// Makes a pbuffer of the format at this position in [`Self::formats`].
    pub fn pbuffer(&self, format: usize, [width, height]: [u32; 2], srgb: bool) -> Option<LivePbuffer> {
        let pairs = [(egl::WIDTH, width), (egl::HEIGHT, height), (egl::GL_COLORSPACE, egl::GL_COLORSPACE_SRGB)];
        let list = attributes(&pairs[..2 + usize::from(srgb)]);
        // SAFETY: the configuration is this display's, and the attribute list is terminated.
        let handle = unsafe { self.egl.CreatePbufferSurface(self.handle, self.configs[format], list.as_ptr()) };
        self.own(handle, Egl::DestroySurface).map(LivePbuffer)
    }

    /// Makes exactly the context that is asked for, or none.
    pub fn context(&self, request: &ContextRequest, share: Option<&LiveContext>) -> Option<LiveContext> {
        let mut pairs = vec![(egl::CONTEXT_MAJOR_VERSION, request.major), (egl::CONTEXT_MINOR_VERSION, request.minor)];
        if request.profile != Profile::Es {
            let profile = if request.profile == Profile::Core { 1 } else { 2 };
            pairs.push((egl::CONTEXT_OPENGL_PROFILE_MASK, profile));
            pairs.extend(request.forward_compatible.then_some((egl::CONTEXT_OPENGL_FORWARD_COMPATIBLE, 1)));
        }
        pairs.extend(request.robust.then_some((egl::CONTEXT_OPENGL_ROBUST_ACCESS, 1)));
        let api = if request.profile == Profile::Es { egl::OPENGL_ES_API } else { egl::OPENGL_API };
        let share = share.map_or(null(), |share| share.0.handle);
        // SAFETY: the display is initialised, and the attribute list is terminated.
        let handle = unsafe {
            // After a failed bind, a context of the earlier API would be made without complaint.
            if self.egl.BindAPI(api) == 0 {
                return None;
            }
            self.egl.CreateContext(self.handle, self.context_config, share, attributes(&pairs).as_ptr())
        };
        self.own(handle, Egl::DestroyContext).map(|owned| LiveContext(owned, &library::FUNCTIONS))
    }

    /// Makes a context, or none, current on pbuffers to draw to and to read from, and selects its dispatch table. False
    /// if the driver refuses.
    pub fn make_current(&self, context: Option<&LiveContext>, pbuffers: Option<[&LivePbuffer; 2]>) -> bool {
        // SAFETY: the context and the pbuffers are borrowed.
        unsafe { self.handles_of(context, pbuffers).bind() }
    }

    fn handles_of(&self, context: Option<&LiveContext>, pbuffers: Option<[&LivePbuffer; 2]>) -> Handles {
        Handles {
            egl: self.egl,
            display: self.handle,
            context: context.map_or(null(), |live| live.0.handle),
            pbuffers: pbuffers.map_or([null(); 2], |pbuffers| pbuffers.map(|pbuffer| pbuffer.0.handle)),
            functions: &library::FUNCTIONS,
        }
    }

    /// The handles of a context that has been current. `None` if the platform has no context without a surface.
    pub fn handles(&self, context: &LiveContext, pbuffers: Option<[&LivePbuffer; 2]>) -> Option<Handles> {
        Some(self.handles_of(Some(context), pbuffers))
    }

    /// A new pbuffer of one pixel that a context can be current on.
    pub fn placeholder_for(&self, _context: &LiveContext) -> Option<LivePbuffer> {
        self.pbuffer(*formats::nearest(&self.formats, &formats::usual()).first()?, [1, 1], false)
    }

    /// Makes an image of the texture or renderbuffer with this live name.
    pub fn image(&self, context: &LiveContext, source: &ImageSource, name: u32) -> Option<LiveImage> {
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
        let create = || unsafe {
            self.egl.CreateImage(self.handle, context.0.handle, target, name as usize as _, list.as_ptr())
        };
        self.own(self.egl.CreateImage.is_loaded().then(create)?, Egl::DestroyImage).map(LiveImage)
    }
}

impl LiveContext {
    pub fn functions(&self) -> &'static Gl {
        self.1
    }

    /// It makes no difference to EGL.
    pub fn keeps_no_state(&self) {}
}

impl Handles {
    /// # Safety
    /// Each handle is null or alive.
    unsafe fn bind(&self) -> bool {
        let [draw, read] = self.pbuffers;
        // SAFETY: passed on from the caller.
        let is_made = unsafe { self.egl.MakeCurrent(self.display, draw, read, self.context) } != 0;
        if is_made && !self.context.is_null() {
            self.functions.select();
        }
        is_made
    }

    /// Runs `work` with the context current on this thread, and then releases it. `None` if the driver refuses.
    ///
    /// # Safety
    /// The display, the context and the pbuffers stay alive meanwhile.
    pub unsafe fn while_current<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        // SAFETY: passed on from the caller.
        unsafe {
            // A thread releases the context of its own API. That starts as GLES, unless the driver has none.
            self.egl.BindAPI(egl::OPENGL_API);
            let result = self.bind().then(work)?;
            self.egl.MakeCurrent(self.display, null(), null(), null());
            Some(result)
        }
    }
}

impl LiveImage {
    /// The argument that names the image in a GL call.
    pub fn address(&self) -> u64 {
        self.0.handle as u64
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and EGL defers the end of an object that is still current.
        unsafe { (self.destroy)(self.egl, self.display, self.handle) };
    }
}
