//! Makes contexts of our own through WGL.

use glreel_stream::event::ContextRequest;

use super::surfaces::pixel_format;
use crate::context::native::{ARB_SHARING_KEYS, NativeContext, sharing_attributes};
use crate::{context::surface::Surface, hooks::window_system::attribute};
use calls::*;

pub mod calls {
    real_functions! {
        crate::windows::real::find_real;
        fn wglGetCurrentContext() -> usize;
        fn wglGetCurrentDC() -> usize;
        fn wglGetCurrentReadDCARB() -> usize;
        fn wglCreateContext(device: usize) -> usize;
        fn wglCreateContextAttribsARB(device: usize, share: usize, attributes: *const u32) -> usize;
        fn wglDeleteContext(context: usize) -> i32;
        fn wglShareLists(from: usize, to: usize) -> i32;
        fn wglMakeCurrent(device: usize, context: usize) -> i32;
        fn wglMakeContextCurrentARB(draw: usize, read: usize, context: usize) -> i32;
    }
}

pub struct WglContext {
    device: usize,
    format: i32,
    context: usize,
    attributes: Vec<u32>,
}

impl WglContext {
    pub fn new(device: usize, context: usize, list: *const i32) -> Self {
        let attributes = sharing_attributes(&ARB_SHARING_KEYS, |key| attribute(list, 0, key));
        Self { device, format: pixel_format(device), context, attributes }
    }
}

impl NativeContext for WglContext {
    fn handle(&self) -> usize {
        self.context
    }

    fn create(&self, request: &ContextRequest, shares: bool) -> Option<usize> {
        let list = [&request.arb_attributes()[..], &self.attributes, &[0]].concat();
        // SAFETY: Windows checks the handles, and the list is terminated.
        unsafe {
            // The program may have given back the device context that it made its context with.
            let device = Some(self.device).filter(|&it| pixel_format(it) == self.format).unwrap_or(wglGetCurrentDC());
            let created = match request.major {
                1 => wglCreateContext(device),
                _ => wglCreateContextAttribsARB(device, if shares { self.context } else { 0 }, list.as_ptr()),
            };
            if created != 0 && request.major == 1 && shares && wglShareLists(self.context, created) == 0 {
                wglDeleteContext(created);
                return None;
            }
            Some(created).filter(|&created| created != 0)
        }
    }

    fn destroy(&self, created: usize) {
        // SAFETY: Windows checks the handle.
        unsafe { wglDeleteContext(created) };
    }

    fn make_current(&self, context: usize, [draw, read]: [usize; 2]) -> bool {
        // SAFETY: Windows checks the handles. The second function can be found only while a context is current.
        unsafe {
            let draw = if draw == 0 && context != 0 { self.device } else { draw };
            wglMakeCurrent(draw, context) != 0
                && (read == 0 || read == draw || wglMakeContextCurrentARB(draw, read, context) != 0)
        }
    }

    fn is_usable(&self, _: &Surface, device: usize) -> bool {
        pixel_format(device) != 0
    }
}
