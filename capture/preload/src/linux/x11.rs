//! Asks the X server about a drawable. Through XCB, because an Xlib error would end the program.

use std::ptr::null_mut;

mod bridge {
    real_functions! {
        |name| crate::linux::real::from_library(c"libX11-xcb.so.1", name);
        fn XGetXCBConnection(display: u64) -> u64;
    }
}

mod xlib {
    real_functions! {
        |name| crate::linux::real::from_library(c"libX11.so.6", name);
        fn XAddExtension(display: u64) -> *const i32;
        fn XESetCloseDisplay(display: u64, extension: i32, procedure: extern "C" fn(u64, u64) -> i32) -> u64;
    }
}

mod xcb {
    real_functions! {
        |name| crate::linux::real::from_library(c"libxcb.so.1", name);
        fn xcb_get_geometry(connection: u64, drawable: u32) -> u32;
        fn xcb_get_window_attributes(connection: u64, window: u32) -> u32;
        fn xcb_wait_for_reply(connection: u64, request: u32, error: *mut *mut u8) -> *mut [u8; 32];
    }
}

/// The first 32 bytes of the reply to a request about a drawable.
fn ask(display: u64, drawable: u64, request: unsafe fn(u64, u32) -> u32) -> Option<[u8; 32]> {
    let mut error = null_mut();
    // SAFETY: the display is one that the program is using, and a reply has at least 32 bytes and is ours to free.
    unsafe {
        let connection = Some(bridge::XGetXCBConnection(display)).filter(|&connection| connection != 0)?;
        let reply = xcb::xcb_wait_for_reply(connection, request(connection, drawable as u32), &mut error);
        let bytes = reply.as_ref().copied();
        libc::free(reply.cast());
        libc::free(error.cast());
        bytes
    }
}

pub fn size(display: u64, drawable: u64) -> Option<[u32; 2]> {
    let reply = ask(display, drawable, xcb::xcb_get_geometry)?;
    Some([16, 18].map(|at| u16::from_ne_bytes([reply[at], reply[at + 1]]).into()))
}

pub fn visual(display: u64, window: u64) -> Option<u32> {
    Some(u32::from_ne_bytes(*ask(display, window, xcb::xcb_get_window_attributes)?[8..].first_chunk()?))
}

/// Has Xlib call a function as it closes a connection, by whatever route the program reaches `XCloseDisplay`.
pub fn on_close(display: u64, procedure: extern "C" fn(u64, u64) -> i32) {
    // SAFETY: the display is open, and an `XExtCodes` starts with the extension's number.
    unsafe {
        if let Some(&extension) = xlib::XAddExtension(display).as_ref() {
            xlib::XESetCloseDisplay(display, extension, procedure);
        }
    }
}
