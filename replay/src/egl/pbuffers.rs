//! Makes the pbuffer whose format is nearest to a captured surface's.

use std::ptr::null;

use glreel_stream::event::SurfaceFormat;
use glutin_egl_sys::egl;

use super::{Connection, Display, Handle, Pbuffer, attributes};

impl Connection {
    pub(super) fn pbuffer_configs(self) -> Vec<(Handle, SurfaceFormat)> {
        let (mut handles, mut count) = (vec![null(); 4096], 0);
        // SAFETY: the length is the array's.
        unsafe { self.egl.GetConfigs(self.display, handles.as_mut_ptr(), handles.len() as i32, &mut count) };
        let describe = |config: Handle| {
            let get = |attribute: u32| {
                let mut value = 0;
                // SAFETY: the configuration is this display's.
                unsafe { self.egl.GetConfigAttrib(self.display, config, attribute as i32, &mut value) };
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
        configs.into_iter().map(|(_, config)| config).collect()
    }

    pub(super) fn pbuffer(self, config: Handle, size: [u32; 2], srgb: bool, color: u32) -> Option<Pbuffer> {
        let pairs = [(egl::WIDTH, size[0]), (egl::HEIGHT, size[1]), (egl::GL_COLORSPACE, egl::GL_COLORSPACE_SRGB)];
        let list = attributes(&pairs[..2 + usize::from(srgb)]);
        // SAFETY: the configuration is this display's, and the attribute list is terminated.
        let handle = unsafe { self.egl.CreatePbufferSurface(self.display, config, list.as_ptr()) };
        (!handle.is_null()).then(|| Pbuffer { connection: self, handle, size, color })
    }
}

/// How badly one format stands in for another; 0 if it is the same. Too few bits are worse than too many.
fn distance(wanted: &SurfaceFormat, offered: &SurfaceFormat) -> u64 {
    let sizes = |format: &SurfaceFormat| {
        [
            format.red,
            format.green,
            format.blue,
            format.alpha,
            format.depth,
            format.stencil,
            format.samples,
            u32::from(format.float) * 64,
        ]
    };
    let miss =
        |(wanted, offered): (u32, u32)| u64::from(wanted.abs_diff(offered)) * if offered < wanted { 16 } else { 1 };
    sizes(wanted).into_iter().zip(sizes(offered)).map(miss).sum()
}

type Config = (Handle, SurfaceFormat);

pub(super) fn nearest<'a>(configs: &'a [Config], wanted: &SurfaceFormat) -> Option<&'a Config> {
    configs.iter().min_by_key(|(_, offered)| distance(wanted, offered))
}

impl Display {
    /// A pbuffer of the nearest format, and that format if it is not the one wanted.
    pub fn pbuffer(&self, wanted: &SurfaceFormat, size: [u32; 2]) -> Option<(Pbuffer, Option<SurfaceFormat>)> {
        let least = distance(wanted, &nearest(&self.configs, wanted)?.1);
        let size = size.map(|side| side.max(1));
        // Only some configurations of a format may have an sRGB form.
        let create = |srgb: bool| {
            let mut configs = self.configs.iter().filter(|(_, offered)| distance(wanted, offered) == least);
            configs.find_map(|&(config, format)| {
                Some((
                    self.connection.pbuffer(config, size, srgb, self.pbuffer_color)?,
                    SurfaceFormat { srgb, ..format },
                ))
            })
        };
        let (pbuffer, format) = create(wanted.srgb).or_else(|| create(false))?;
        Some((pbuffer, (least != 0 || format.srgb != wanted.srgb).then_some(format)))
    }
}
