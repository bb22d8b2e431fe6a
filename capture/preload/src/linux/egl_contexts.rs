//! Makes contexts for a snapshot through EGL.

use glreel_stream::event::{ContextRequest, Profile};

use crate::context::native::{NativeContext, sharing_attributes};
use crate::hooks::window_system::attribute;

pub const EGL_NONE: u32 = 0x3038;
pub const EGL_OPENGL_ES_API: u32 = 0x30A0;
const EGL_OPENGL_API: u32 = 0x30A2;
const EGL_CONTEXT_OPENGL_NO_ERROR: u32 = 0x31B3;
const EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY: u32 = 0x31BD;
/// The same in an extension that only GLES has.
const EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT: u32 = 0x3138;

real_functions! {
    super::real::find_real;
    fn eglQueryAPI() -> u32;
    fn eglBindAPI(api: u32) -> u32;
    fn eglCreateContext(display: usize, config: usize, share: usize, attributes: *const u32) -> usize;
    fn eglDestroyContext(display: usize, context: usize) -> u32;
    fn eglMakeCurrent(display: usize, draw: usize, read: usize, context: usize) -> u32;
}

pub struct EglContext {
    display: usize,
    context: usize,
    config: usize,
    attributes: Vec<u32>,
}

impl EglContext {
    pub fn new(display: usize, context: usize, config: usize, list: *const i32) -> Self {
        let keys = [
            EGL_CONTEXT_OPENGL_NO_ERROR,
            EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
            EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
        ];
        Self { display, context, config, attributes: sharing_attributes(&keys, |key| attribute(list, EGL_NONE, key)) }
    }
}

impl NativeContext for EglContext {
    fn handle(&self) -> usize {
        self.context
    }

    fn create(&self, request: &ContextRequest, shares: bool) -> Option<usize> {
        let is_gles = request.profile == Profile::Es;
        let mut list = [&request.egl_attributes()[..], &self.attributes, &[EGL_NONE]].concat();
        for key in list.iter_mut().step_by(2) {
            if *key == EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT && !is_gles {
                *key = EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY;
            }
        }
        // SAFETY: EGL checks its handles, and the list is terminated. The last call also leaves no error.
        unsafe {
            let (api, share) = (eglQueryAPI(), if shares { self.context } else { 0 });
            let has_api = eglBindAPI(if is_gles { EGL_OPENGL_ES_API } else { EGL_OPENGL_API }) != 0;
            let created = if has_api { eglCreateContext(self.display, self.config, share, list.as_ptr()) } else { 0 };
            eglBindAPI(api);
            Some(created).filter(|&created| created != 0)
        }
    }

    fn destroy(&self, created: usize) {
        // SAFETY: EGL checks its handles.
        unsafe { eglDestroyContext(self.display, created) };
    }

    fn make_current(&self, context: usize, [draw, read]: [usize; 2]) -> bool {
        // SAFETY: EGL checks its handles.
        unsafe { eglMakeCurrent(self.display, draw, read, context) != 0 }
    }
}
