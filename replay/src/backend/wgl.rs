//! The back end for WGL. It makes one window, which is never shown, to reach the driver; all surfaces are pbuffers.
//!
//! This uses glutin's raw tables, since glutin itself makes no pbuffer on WGL.
//!
//! A WGL context belongs to one pixel format, and a capture does not tell which surfaces a context will draw to. So a
//! context that has no state yet is made again, in the same share group, for the format of its first surface.

mod library;
mod pixel_formats;
mod window;

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::OsString;
use std::ptr::null;
use std::rc::Rc;

use glreel_gl_api::dispatch::Gl;
use glreel_stream::event::{ContextRequest, ImageSource, Profile, SurfaceFormat};
use glutin_wgl_sys::wgl_extra as wgl;

use super::formats;
use library::Handle;
use window::Driver;

/// What messages call the platform's interface.
pub const API: &str = "WGL";
/// What to tell a user who has no driver.
pub const INSTALL_ADVICE: &str = "install your GPU vendor's driver or, in a virtual machine or a remote session, put \
                                  Mesa's opengl32.dll and its libraries beside glreel.exe";

/// Windows chooses the GPU for each program, as its graphics settings say.
#[derive(Clone, Copy)]
pub struct DeviceHandle;

pub fn listed_devices() -> Result<Vec<DeviceHandle>, String> {
    library::load().map(|_| fallback_devices())
}

pub fn fallback_devices() -> Vec<DeviceHandle> {
    vec![DeviceHandle]
}

impl DeviceHandle {
    pub fn is_known_software(self) -> bool {
        false
    }
}

/// Windows's drivers keep their own shader caches apart.
pub fn shader_cache_variable() -> Option<(&'static str, OsString)> {
    None
}

/// An open device.
pub struct Display {
    /// For each of `formats`, its number, and a pbuffer to make contexts on and to be current on with no surface.
    pixel_formats: Vec<(i32, OnceCell<Option<LivePbuffer>>)>,
    formats: Vec<SurfaceFormat>,
    /// The position of the format that a new context has at first.
    expected: Cell<usize>,
    driver: Rc<Driver>,
}

pub struct LivePbuffer {
    handle: Handle,
    device: Handle,
    format: usize,
    driver: Rc<Driver>,
}

/// A context of WGL's, and the position of its format.
struct Native(Handle, usize, Rc<Driver>);

pub struct LiveContext {
    request: ContextRequest,
    /// The one that was current last comes last.
    natives: RefCell<Vec<Native>>,
    has_state: Cell<bool>,
    keeps_no_state: Cell<bool>,
    functions: &'static Gl,
}

/// What any thread needs to make a context current on its pbuffers. It keeps none of them alive.
pub struct Handles {
    driver: *const Driver,
    context: Handle,
    /// The device contexts to draw to and to read from.
    devices: [Handle; 2],
    has_own_format: bool,
    functions: &'static Gl,
}

// SAFETY: a context and a pbuffer's device context may be used by any one thread at a time, and of the driver only its
// functions are read.
unsafe impl Send for Handles {}

/// WGL has no images that share groups have in common.
pub enum LiveImage {}

impl Display {
    pub fn open(_: DeviceHandle) -> Result<Self, String> {
        let driver = Rc::new(Driver::open()?);
        let (numbers, formats) = pixel_formats::for_pbuffers(&driver);
        let usual =
            formats::nearest(&formats, &formats::usual()).first().copied().ok_or("it has no format for pbuffers")?;
        let pixel_formats = numbers.into_iter().map(|number| (number, OnceCell::new())).collect();
        Ok(Self { pixel_formats, formats, expected: Cell::new(usual), driver })
    }

    /// The formats that a pbuffer can have. Among equal ones, the most useful comes first.
    pub fn formats(&self) -> &[SurfaceFormat] {
        &self.formats
    }

    /// Tells which format a context is likely to draw to, if it is first current with no surface.
    pub fn expect(&self, format: &SurfaceFormat) {
        let nearest = formats::nearest(&self.formats, format);
        let suitable = nearest.iter().find(|&&at| self.formats[at].srgb || !format.srgb).or(nearest.first());
        suitable.into_iter().for_each(|&at| self.expected.set(at));
    }

    /// Makes a pbuffer of the format at this position in [`Self::formats`].
    pub fn pbuffer(&self, format: usize, [width, height]: [u32; 2], srgb: bool) -> Option<LivePbuffer> {
        (self.formats[format].srgb || !srgb).then_some(())?;
        let (driver, number) = (self.driver.clone(), self.pixel_formats[format].0);
        // SAFETY: the format is this driver's, and the attribute list is terminated.
        unsafe {
            let handle = driver.wgl.CreatePbufferARB(driver.device, number, width as i32, height as i32, &0);
            (!handle.is_null()).then(|| LivePbuffer {
                handle,
                device: driver.wgl.GetPbufferDCARB(handle),
                format,
                driver,
            })
        }
    }

    fn placeholder(&self, format: usize) -> Option<&LivePbuffer> {
        self.pixel_formats[format].1.get_or_init(|| self.pbuffer(format, [1, 1], false)).as_ref()
    }

    fn native(&self, request: &ContextRequest, format: usize, share: Option<&LiveContext>) -> Option<Native> {
        let profile = match request.profile {
            Profile::Core => wgl::CONTEXT_CORE_PROFILE_BIT_ARB,
            Profile::Compatibility => wgl::CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB,
            Profile::Es => wgl::CONTEXT_ES2_PROFILE_BIT_EXT,
        };
        let is_forward = request.forward_compatible && request.profile != Profile::Es;
        let flags = (u32::from(is_forward) * wgl::CONTEXT_FORWARD_COMPATIBLE_BIT_ARB)
            | (u32::from(request.robust) * wgl::CONTEXT_ROBUST_ACCESS_BIT_ARB);
        let pairs = [
            [wgl::CONTEXT_MAJOR_VERSION_ARB, request.major],
            [wgl::CONTEXT_MINOR_VERSION_ARB, request.minor],
            [wgl::CONTEXT_PROFILE_MASK_ARB, profile],
            [wgl::CONTEXT_FLAGS_ARB, flags],
            [0; 2],
        ];
        let (device, share) = (self.placeholder(format)?.device, share.map_or(null(), LiveContext::handle));
        // SAFETY: each handle is null or alive, and the attribute list is terminated.
        let handle = unsafe { self.driver.wgl.CreateContextAttribsARB(device, share, pairs.as_ptr().cast()) };
        (!handle.is_null()).then(|| Native(handle, format, self.driver.clone()))
    }

    /// Makes exactly the context that is asked for, or none.
    pub fn context(&self, request: &ContextRequest, share: Option<&LiveContext>) -> Option<LiveContext> {
        (request.profile != Profile::Es || self.driver.has_gles).then_some(())?;
        let natives = RefCell::new(vec![self.native(request, self.expected.get(), share)?]);
        let (has_state, keeps_no_state) = Default::default();
        Some(LiveContext { request: *request, natives, has_state, keeps_no_state, functions: self.driver.functions })
    }

    /// Puts a native context of this format last, where the context's state allows that.
    fn suit(&self, context: &LiveContext, format: usize) {
        let known = context.natives.borrow().iter().position(|native| native.1 == format);
        let native = match known {
            _ if context.has_state.get() => None,
            Some(at) => Some(context.natives.borrow_mut().remove(at)),
            None => self.native(&context.request, format, Some(context)),
        };
        context.natives.borrow_mut().extend(native);
    }

    /// Makes a context, or none, current on pbuffers to draw to and to read from, and selects its dispatch table. False
    /// if the driver refuses, as it may where a context that has state moves to a surface of another format.
    pub fn make_current(&self, context: Option<&LiveContext>, pbuffers: Option<[&LivePbuffer; 2]>) -> bool {
        // SAFETY: it only releases.
        let Some(context) = context else { return unsafe { self.driver.wgl.MakeCurrent(null(), null()) } != 0 };
        let Some([draw, read]) = pbuffers.or_else(|| Some([self.placeholder(context.format())?; 2])) else {
            return false;
        };
        self.suit(context, draw.format);
        // SAFETY: the context and the pbuffers are borrowed.
        let is_current = self.handles(context, Some([draw, read])).is_some_and(|handles| unsafe { handles.bind() });
        if is_current && !context.keeps_no_state.get() && !context.has_state.replace(true) && pbuffers.is_none() {
            // With no surface these are empty, which is how a replay knows to give them its first surface's size.
            context.functions.call(glreel_gl_api::Cmd::glViewport, &[0; 4]);
            context.functions.call(glreel_gl_api::Cmd::glScissor, &[0; 4]);
        }
        is_current
    }

    /// The handles of a context that has been current. `None` if the platform has no context without a surface.
    pub fn handles(&self, context: &LiveContext, pbuffers: Option<[&LivePbuffer; 2]>) -> Option<Handles> {
        pbuffers.map(|[draw, read]| Handles {
            driver: Rc::as_ptr(&self.driver),
            context: context.handle(),
            devices: [draw.device, read.device],
            has_own_format: draw.format == context.format(),
            functions: context.functions,
        })
    }

    /// A new pbuffer of one pixel that a context can be current on.
    pub fn placeholder_for(&self, context: &LiveContext) -> Option<LivePbuffer> {
        self.pbuffer(context.format(), [1, 1], false)
    }

    pub fn image(&self, _context: &LiveContext, _source: &ImageSource, _name: u32) -> Option<LiveImage> {
        None
    }
}

impl LiveContext {
    fn handle(&self) -> Handle {
        self.natives.borrow().last().map_or(null(), |native| native.0)
    }

    fn format(&self) -> usize {
        self.natives.borrow().last().map_or(0, |native| native.1)
    }

    pub fn functions(&self) -> &'static Gl {
        self.functions
    }

    /// Says that no state has to last from one use of the context to the next, so it can draw to any format.
    pub fn keeps_no_state(&self) {
        self.keeps_no_state.set(true);
    }
}

impl Handles {
    /// # Safety
    /// The driver and each handle are alive.
    unsafe fn bind(&self) -> bool {
        let [draw, read] = self.devices;
        // SAFETY: passed on from the caller.
        let is_current = unsafe {
            match draw == read && self.has_own_format {
                true => (*self.driver).wgl.MakeCurrent(draw, self.context),
                false => ((*self.driver).make_current_to_read)(draw, read, self.context),
            }
        } != 0;
        if is_current {
            self.functions.select();
        }
        is_current
    }

    /// Runs `work` with the context current on this thread, and then releases it. `None` if the driver refuses.
    ///
    /// # Safety
    /// The display, the context and the pbuffers stay alive meanwhile.
    pub unsafe fn while_current<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        // SAFETY: passed on from the caller.
        unsafe {
            let result = self.bind().then(work)?;
            (*self.driver).wgl.MakeCurrent(null(), null());
            Some(result)
        }
    }
}

impl LiveImage {
    pub fn address(&self) -> u64 {
        match *self {}
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and WGL releases it if it is current.
        unsafe { self.2.wgl.DeleteContext(self.0) };
    }
}

impl Drop for LivePbuffer {
    fn drop(&mut self) {
        // SAFETY: both are ours, and WGL defers the end of a pbuffer that is still current.
        unsafe {
            self.driver.wgl.ReleasePbufferDCARB(self.handle, self.device);
            self.driver.wgl.DestroyPbufferARB(self.handle);
        }
    }
}
