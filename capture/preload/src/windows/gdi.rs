//! The functions of GDI and of the window manager that the hooks call. Any process that has opengl32 has them.

use windows_sys::Win32::Foundation::{RECT, SIZE};
use windows_sys::Win32::Graphics::Gdi::{GLYPHMETRICS, MAT2, TEXTMETRICW};
use windows_sys::Win32::Graphics::OpenGL::PIXELFORMATDESCRIPTOR;

use super::real::from_library;

real_functions! {
    |name| from_library(c"user32.dll", name);
    fn WindowFromDC(device: usize) -> usize;
    fn GetClientRect(window: usize, area: *mut RECT) -> i32;
    fn IsWindow(window: usize) -> i32;
}

real_functions! {
    |name| from_library(c"gdi32.dll", name);
    fn GetPixelFormat(device: usize) -> i32;
    fn DescribePixelFormat(device: usize, format: i32, len: u32, description: *mut PIXELFORMATDESCRIPTOR) -> i32;
    fn GetCurrentObject(device: usize, kind: i32) -> usize;
    fn GetObjectW(object: usize, len: i32, description: *mut u8) -> i32;
    fn GetGlyphOutlineA(device: usize, character: u32, form: u32, metrics: *mut GLYPHMETRICS, len: u32, bits: *mut u8, matrix: *const MAT2) -> i32;
    fn GetGlyphOutlineW(device: usize, character: u32, form: u32, metrics: *mut GLYPHMETRICS, len: u32, bits: *mut u8, matrix: *const MAT2) -> i32;
    fn GetTextMetricsW(device: usize, metrics: *mut TEXTMETRICW) -> i32;
    fn GetTextExtentPoint32A(device: usize, text: *const u16, len: i32, size: *mut SIZE) -> i32;
    fn GetTextExtentPoint32W(device: usize, text: *const u16, len: i32, size: *mut SIZE) -> i32;
    fn TextOutA(device: usize, x: i32, y: i32, text: *const u16, len: i32) -> i32;
    fn TextOutW(device: usize, x: i32, y: i32, text: *const u16, len: i32) -> i32;
    fn CreateCompatibleDC(device: usize) -> usize;
    fn CreateBitmap(width: i32, height: i32, planes: u32, depth: u32, bits: *const u8) -> usize;
    fn GetBitmapBits(bitmap: usize, len: i32, bits: *mut u8) -> i32;
    fn SelectObject(device: usize, object: usize) -> usize;
    fn SetTextColor(device: usize, color: u32) -> u32;
    fn SetBkColor(device: usize, color: u32) -> u32;
    fn DeleteObject(object: usize) -> i32;
    fn DeleteDC(device: usize) -> i32;
}
