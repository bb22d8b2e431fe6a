//! An open device, with a context of our own. This is the same on every platform, above its [`crate::backend`].

pub mod choice;
pub mod settings;
pub mod survey;

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};
use glreel_inspect::own_contexts;
use glreel_stream::event::SurfaceFormat;

use crate::backend::{DeviceHandle, Display, LiveContext, LivePbuffer, formats};
use crate::error::Error;

pub struct Device {
    /// The renderer and version.
    pub driver: String,
    pub renderer: String,
    pub vendor: String,
    /// A context of our own that shares with none, for work on surfaces.
    pub private_context: LiveContext,
    pub private_caps: Caps,
    /// The colour buffer that the driver selects in a pbuffer: `GL_BACK`, or in Mesa's desktop GL `GL_FRONT`.
    pub pbuffer_color: u32,
    /// A pbuffer for any context that cannot be current with no surface.
    placeholder: Option<LivePbuffer>,
    pub display: Display,
}

pub struct Pbuffer {
    pub live: LivePbuffer,
    pub size: [u32; 2],
    /// The colour buffer that holds the picture.
    pub color: u32,
}

pub fn is_software(renderer: &str) -> bool {
    renderer.starts_with("llvmpipe") || renderer.starts_with("softpipe")
}

pub fn most_capable_context(display: &Display, share: Option<&LiveContext>) -> Option<LiveContext> {
    own_contexts::most_capable().find_map(|request| display.context(&request, share))
}

impl Device {
    /// Leaves the private context current.
    fn open(handle: DeviceHandle) -> Result<Self, Error> {
        let display = Display::open(handle).map_err(Error::NoDriver)?;
        let usual = formats::nearest(display.formats(), &formats::usual());
        let placeholder = usual.first().and_then(|&format| display.pbuffer(format, [1, 1], false));
        // A context that is first current with no surface keeps GL_NONE as its draw and read buffer.
        let private_context = most_capable_context(&display, None)
            .inspect(LiveContext::keeps_no_state)
            .filter(|context| display.make_current(Some(context), placeholder.as_ref().map(|pbuffer| [pbuffer; 2])))
            .ok_or_else(|| Error::NoDriver("the device makes no OpenGL context".to_owned()))?;
        let [vendor, renderer, version] =
            [GL_VENDOR, GL_RENDERER, GL_VERSION].map(|name| GL.string(Cmd::glGetString, &[name]));
        let private_caps = Caps::query(&GL);
        let is_front = !private_caps.es && matches!(GL.integer(GL_DRAW_BUFFER) as u32, GL_FRONT | GL_FRONT_LEFT);
        let (driver, pbuffer_color) = (format!("{renderer}, {version}"), if is_front { GL_FRONT } else { GL_BACK });
        Ok(Self { driver, renderer, vendor, private_context, private_caps, pbuffer_color, placeholder, display })
    }

    /// Makes a context, or none, current. The pbuffers to draw to and read from count only if there are both.
    pub fn make_current(&self, context: Option<&LiveContext>, [draw, read]: [Option<&Pbuffer>; 2]) -> bool {
        let Some((draw, read)) = draw.zip(read) else {
            // Before OpenGL 3.0, a driver need not allow a context with no surface.
            let placeholder = self.placeholder.as_ref().filter(|_| context.is_some());
            return self.display.make_current(context, None)
                || placeholder.is_some_and(|pbuffer| self.display.make_current(context, Some([pbuffer; 2])));
        };
        let is_current = self.display.make_current(context, Some([&draw.live, &read.live]));
        let is_private = context.is_some_and(|context| std::ptr::eq(context, &self.private_context));
        if is_current && is_private && !self.private_caps.es {
            GL.call(Cmd::glDrawBuffer, &[draw.color]);
            GL.call(Cmd::glReadBuffer, &[read.color]);
        }
        is_current
    }

    /// Makes a pbuffer of the nearest format, and gives that format too if it is not the one wanted.
    pub fn pbuffer(&self, wanted: &SurfaceFormat, size: [u32; 2]) -> Option<(Pbuffer, Option<SurfaceFormat>)> {
        let (offered, size) = (self.display.formats(), size.map(|side| side.max(1)));
        let nearest = formats::nearest(offered, wanted);
        // Only some configurations of a format may have an sRGB form.
        let create = |srgb: bool| {
            let create =
                |&at: &usize| Some((self.display.pbuffer(at, size, srgb)?, SurfaceFormat { srgb, ..offered[at] }));
            nearest.iter().find_map(create)
        };
        let (live, format) = create(wanted.srgb).or_else(|| create(false))?;
        let is_other = formats::distance(wanted, &format) != 0 || format.srgb != wanted.srgb;
        Some((Pbuffer { live, size, color: self.pbuffer_color }, is_other.then_some(format)))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.display.make_current(None, None);
    }
}
