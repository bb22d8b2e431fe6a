//! Makes contexts for a snapshot through GLX.

use glreel_stream::event::{ContextRequest, SurfaceFormat};

use super::x11::ignoring_errors;
use crate::context::native::{ARB_SHARING_KEYS, NativeContext, sharing_attributes};
use crate::hooks::window_system::attribute;

const GLX_VISUAL_ID: i32 = 0x800B;
const GLX_SCREEN: u32 = 0x800C;
const GLX_RGBA_TYPE: i32 = 0x8014;

real_functions! {
    super::real::find_real;
    fn glXGetFBConfigs(display: usize, screen: i32, count: *mut i32) -> *mut usize;
    fn glXGetFBConfigAttrib(display: usize, config: usize, attribute: i32, value: *mut u32) -> i32;
    fn glXCreateContextAttribsARB(display: usize, config: usize, share: usize, direct: i32, attributes: *const u32) -> usize;
    fn glXCreateNewContext(display: usize, config: usize, kind: i32, share: usize, direct: i32) -> usize;
    fn glXDestroyContext(display: usize, context: usize) -> ();
    fn glXMakeContextCurrent(display: usize, draw: usize, read: usize, context: usize) -> i32;
}

#[derive(Clone, Copy)]
pub enum Config {
    /// The address of an `XVisualInfo`.
    Visual(usize),
    Framebuffer(usize),
}

pub struct GlxContext {
    display: usize,
    context: usize,
    /// A framebuffer configuration, or else the id and the screen of a visual, whose description the program may free.
    config: Result<usize, (u32, i32)>,
    format: Option<SurfaceFormat>,
    attributes: Vec<u32>,
}

impl GlxContext {
    pub fn new(
        display: usize,
        context: usize,
        config: Config,
        format: Option<SurfaceFormat>,
        list: *const i32,
    ) -> Self {
        let config = match config {
            Config::Framebuffer(config) => Ok(config),
            // SAFETY: GLX has accepted it, and the id and the screen follow a pointer.
            Config::Visual(info) => unsafe {
                Err((*(info as *const usize).add(1) as u32, *(info as *const usize).add(2).cast::<i32>()))
            },
        };
        let keys = [&ARB_SHARING_KEYS[..], &[GLX_SCREEN]].concat();
        Self { display, context, config, format, attributes: sharing_attributes(&keys, |key| attribute(list, 0, key)) }
    }

    fn config_of_visual(&self, visual: u32, screen: i32) -> Option<usize> {
        let (mut count, mut id) = (0, 0);
        // SAFETY: the display is open, and the array has `count` elements and is ours to free.
        unsafe {
            let all = Some(glXGetFBConfigs(self.display, screen, &mut count)).filter(|all| !all.is_null())?;
            let mut configs = (0..count.max(0) as usize).map(|at| *all.add(at));
            let found =
                configs.find(|&it| glXGetFBConfigAttrib(self.display, it, GLX_VISUAL_ID, &mut id) == 0 && id == visual);
            libc::free(all.cast());
            found
        }
    }
}

impl NativeContext for GlxContext {
    fn handle(&self) -> usize {
        self.context
    }

    fn format(&self) -> Option<SurfaceFormat> {
        self.format
    }

    fn create(&self, request: &ContextRequest, shares: bool) -> Option<usize> {
        let config = self.config.map_or_else(|(visual, screen)| self.config_of_visual(visual, screen), Some)?;
        let (display, share) = (self.display, if shares { self.context } else { 0 });
        let list = [&request.arb_attributes()[..], &self.attributes, &[0]].concat();
        // SAFETY: the program's context is alive, and so are its display and configuration. The list is terminated.
        let created = ignoring_errors(display, || unsafe {
            match request.major {
                1 if config != 0 && self.attributes.is_empty() => {
                    glXCreateNewContext(display, config, GLX_RGBA_TYPE, share, 1)
                }
                _ => glXCreateContextAttribsARB(display, config, share, 1, list.as_ptr()),
            }
        });
        Some(created).filter(|&created| created != 0)
    }

    fn destroy(&self, created: usize) {
        // SAFETY: `create` made it.
        ignoring_errors(self.display, || unsafe { glXDestroyContext(self.display, created) });
    }

    fn make_current(&self, context: usize, [draw, read]: [usize; 2]) -> bool {
        // SAFETY: the context is alive, and the server checks the drawables.
        ignoring_errors(self.display, || unsafe { glXMakeContextCurrent(self.display, draw, read, context) != 0 })
    }
}
