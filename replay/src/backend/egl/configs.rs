//! Lists the EGL configurations that a pbuffer can have.

use std::ptr::null;

use glreel_stream::event::SurfaceFormat;
use glutin_egl_sys::egl::{self, Egl};

use super::library::Handle;

/// The configurations of an initialised display, and the format of each.
pub fn for_pbuffers(egl: &Egl, display: Handle) -> (Vec<Handle>, Vec<SurfaceFormat>) {
    let (mut handles, mut count) = (vec![null(); 4096], 0);
    // SAFETY: the length is the array's.
    unsafe { egl.GetConfigs(display, handles.as_mut_ptr(), handles.len() as i32, &mut count) };
    let describe = |config: Handle| {
        let get = |attribute: u32| {
            let mut value = 0;
            // SAFETY: the configuration is this display's.
            unsafe { egl.GetConfigAttrib(display, config, attribute as i32, &mut value) };
            value as u32
        };
        let format = SurfaceFormat {
            red: get(egl::RED_SIZE),
            green: get(egl::GREEN_SIZE),
            blue: get(egl::BLUE_SIZE),
            alpha: get(egl::ALPHA_SIZE),
            depth: get(egl::DEPTH_SIZE),
            stencil: get(egl::STENCIL_SIZE),
            samples: get(egl::SAMPLES),
            float: get(egl::COLOR_COMPONENT_TYPE_EXT) == egl::COLOR_COMPONENT_TYPE_FLOAT_EXT,
            ..SurfaceFormat::default()
        };
        let apis = get(egl::RENDERABLE_TYPE) & (egl::OPENGL_BIT | egl::OPENGL_ES_BIT | egl::OPENGL_ES2_BIT);
        (get(egl::SURFACE_TYPE) & egl::PBUFFER_BIT != 0 && apis != 0).then_some((apis, (config, format)))
    };
    let mut configs: Vec<_> = handles.into_iter().take(count as usize).filter_map(describe).collect();
    // Of equal formats, the one that most kinds of context can draw to comes first.
    configs.sort_by_key(|(apis, _)| apis.count_zeros());
    configs.into_iter().map(|(_, config)| config).unzip()
}
