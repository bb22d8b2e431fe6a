//! Lists the pixel formats that a pbuffer can have.

use glreel_stream::event::SurfaceFormat;

use super::wgl;
use super::window::Driver;

/// The number of each, and its buffers. `srgb` says that it can encode.
pub fn for_pbuffers(driver: &Driver) -> (Vec<i32>, Vec<SurfaceFormat>) {
    // A driver refuses a whole list for one key that it does not know.
    let ask = |number: i32, key: u32| {
        let mut value = 0;
        // SAFETY: there is room for the one answer.
        let is_known =
            unsafe { driver.wgl.GetPixelFormatAttribivARB(driver.device, number, 0, 1, &(key as i32), &mut value) };
        if is_known == 0 { 0 } else { value as u32 }
    };
    let describe = |number| {
        let get = |key| ask(number, key);
        let is_usable =
            get(wgl::DRAW_TO_PBUFFER_ARB) != 0 && get(wgl::SUPPORT_OPENGL_ARB) != 0 && get(wgl::STEREO_ARB) == 0;
        let kind = Some(get(wgl::PIXEL_TYPE_ARB)).filter(|&kind| is_usable && kind != wgl::TYPE_COLORINDEX_ARB)?;
        let format = SurfaceFormat {
            red: get(wgl::RED_BITS_ARB),
            green: get(wgl::GREEN_BITS_ARB),
            blue: get(wgl::BLUE_BITS_ARB),
            alpha: get(wgl::ALPHA_BITS_ARB),
            depth: get(wgl::DEPTH_BITS_ARB),
            stencil: get(wgl::STENCIL_BITS_ARB),
            accumulation: get(wgl::ACCUM_RED_BITS_ARB),
            samples: get(wgl::SAMPLES_ARB),
            float: kind != wgl::TYPE_RGBA_ARB,
            srgb: get(wgl::FRAMEBUFFER_SRGB_CAPABLE_ARB) != 0,
            double_buffered: get(wgl::DOUBLE_BUFFER_ARB) != 0,
        };
        Some((number, format))
    };
    let mut formats = Vec::from_iter((1..=ask(1, wgl::NUMBER_PIXEL_FORMATS_ARB) as i32).filter_map(describe));
    // Programs select `GL_BACK`, which is an error with one buffer.
    if formats.iter().any(|(_, format)| format.double_buffered) {
        formats.retain(|(_, format)| format.double_buffered);
    }
    // A replay keeps the accumulation buffer itself.
    formats.sort_by_key(|(_, format)| (format.srgb, format.accumulation));
    formats.into_iter().unzip()
}
