//! Asks the X server about a drawable. Through XCB, because an Xlib error would end the program.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

mod bridge {
    real_functions! {
        |name| crate::linux::real::from_library(c"libX11-xcb.so.1", name);
        fn XGetXCBConnection(display: usize) -> usize;
    }
}

mod xlib {
    real_functions! {
        |name| crate::linux::real::from_library(c"libX11.so.6", name);
        fn XSetErrorHandler(handler: usize) -> usize;
        fn XNextRequest(display: usize) -> usize;
        fn XSync(display: usize, discards: i32) -> i32;
        fn XAddExtension(display: usize) -> *const i32;
        fn XESetCloseDisplay(display: usize, extension: i32, procedure: extern "C" fn(usize, usize) -> i32) -> usize;
    }
}

/// What a request returns. On 32-bit x86 a struct comes back in another way than its one field would.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cookie(u32);

impl glreel_gl_api::Slot for Cookie {
    fn to_slot(self) -> u64 {
        self.0.into()
    }

    fn from_slot(slot: u64) -> Self {
        Self(slot as u32)
    }
}

mod xcb {
    use super::Cookie;

    real_functions! {
        |name| crate::linux::real::from_library(c"libxcb.so.1", name);
        fn xcb_get_geometry(connection: usize, drawable: u32) -> Cookie;
        fn xcb_get_window_attributes(connection: usize, window: u32) -> Cookie;
        fn xcb_wait_for_reply(connection: usize, request: u32, error: *mut *mut u8) -> *mut [u8; 32];
    }
}

/// The first 32 bytes of the reply to a request about a drawable.
fn ask(display: usize, drawable: usize, request: unsafe fn(usize, u32) -> Cookie) -> Option<[u8; 32]> {
    let mut error = null_mut();
    // SAFETY: the display is one that the program is using, and a reply has at least 32 bytes and is ours to free.
    unsafe {
        let connection = Some(bridge::XGetXCBConnection(display)).filter(|&connection| connection != 0)?;
        let reply = xcb::xcb_wait_for_reply(connection, request(connection, drawable as u32).0, &mut error);
        let bytes = reply.as_ref().copied();
        libc::free(reply.cast());
        libc::free(error.cast());
        bytes
    }
}

pub fn size(display: usize, drawable: usize) -> Option<[u32; 2]> {
    let reply = ask(display, drawable, xcb::xcb_get_geometry)?;
    Some([16, 18].map(|at| u16::from_ne_bytes([reply[at], reply[at + 1]]).into()))
}

pub fn visual(display: usize, window: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*ask(display, window, xcb::xcb_get_window_attributes)?[8..].first_chunk()?))
}

/// Has Xlib call a function as it closes a connection, by whatever route the program reaches `XCloseDisplay`.
pub fn on_close(display: usize, procedure: extern "C" fn(usize, usize) -> i32) {
    // SAFETY: the display is open, and an `XExtCodes` starts with the extension's number.
    unsafe {
        if let Some(&extension) = xlib::XAddExtension(display).as_ref() {
            xlib::XESetCloseDisplay(display, extension, procedure);
        }
    }
}

/// The start of an `XErrorEvent`.
#[repr(C)]
struct ErrorEvent {
    kind: i32,
    display: usize,
    resource: usize,
    serial: usize,
}

/// Runs GLX calls of our own that may fail, which by default ends the program. Its own errors still reach its handler.
/// Only the thread that serves a pause does this.
pub fn ignoring_errors<T>(display: usize, work: impl FnOnce() -> T) -> T {
    static DISPLAY: AtomicUsize = AtomicUsize::new(0);
    static FIRST_REQUEST: AtomicUsize = AtomicUsize::new(0);
    static EARLIER: AtomicUsize = AtomicUsize::new(0);
    type Handler = unsafe extern "C-unwind" fn(usize, &ErrorEvent) -> i32;
    unsafe extern "C-unwind" fn handle(display: usize, error: &ErrorEvent) -> i32 {
        // Mesa gives an error of its own the number of the request before.
        let is_ours = display == DISPLAY.load(SeqCst) && error.serial + 1 >= FIRST_REQUEST.load(SeqCst);
        // SAFETY: Xlib gave us this handler.
        let earlier = unsafe { std::mem::transmute::<usize, Option<Handler>>(EARLIER.load(SeqCst)) };
        // SAFETY: it is called as Xlib would have called it.
        earlier.filter(|_| !is_ours).map_or(0, |earlier| unsafe { earlier(display, error) })
    }
    // SAFETY: the display is one that the program is using, and the handler has the signature that Xlib wants.
    unsafe {
        xlib::XSync(display, 0);
        DISPLAY.store(display, SeqCst);
        FIRST_REQUEST.store(xlib::XNextRequest(display), SeqCst);
        EARLIER.store(xlib::XSetErrorHandler(handle as Handler as usize), SeqCst);
        let result = work();
        xlib::XSync(display, 0);
        xlib::XSetErrorHandler(EARLIER.load(SeqCst));
        result
    }
}
