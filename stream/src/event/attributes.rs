//! What the attribute lists of GLX, WGL and EGL ask for. Each `get` gives the value of a key in the list.

use glreel_gl_api::enums::*;

use super::{ContextId, ContextRequest, ImageSource, Profile, SurfaceKind};

const ARB_CONTEXT_MAJOR_VERSION: u32 = 0x2091;
const ARB_CONTEXT_MINOR_VERSION: u32 = 0x2092;
const ARB_CONTEXT_FLAGS: u32 = 0x2094;
const ARB_CONTEXT_PROFILE_MASK: u32 = 0x9126;
const ARB_ES_PROFILE: u32 = 4;
const EGL_CONTEXT_MAJOR_VERSION: u32 = 0x3098;
const EGL_CONTEXT_MINOR_VERSION: u32 = 0x30FB;
const EGL_CONTEXT_FLAGS: u32 = 0x30FC;
const EGL_CONTEXT_OPENGL_PROFILE_MASK: u32 = 0x30FD;
const EGL_CONTEXT_OPENGL_DEBUG: u32 = 0x31B0;
const EGL_CONTEXT_OPENGL_FORWARD_COMPATIBLE: u32 = 0x31B1;
const EGL_CONTEXT_OPENGL_ROBUST_ACCESS: u32 = 0x31B2;
const EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT: u32 = 0x30BF;
const EGL_GL_TEXTURE_2D: u32 = 0x30B1;
const EGL_GL_TEXTURE_3D: u32 = 0x30B2;
const EGL_GL_TEXTURE_CUBE_MAP_POSITIVE_X: u32 = 0x30B3;
const EGL_GL_RENDERBUFFER: u32 = 0x30B9;
const EGL_GL_TEXTURE_LEVEL: u32 = 0x30BC;
const EGL_GL_TEXTURE_ZOFFSET: u32 = 0x30BD;

impl ContextRequest {
    /// The version, flags and profile mask, which all three window systems spell alike.
    fn of(values: [Option<u32>; 4], is_gles: bool) -> Self {
        let [major, minor, flags, mask] = values;
        let (major, minor, flags) = (major.unwrap_or(1), minor.unwrap_or(0), flags.unwrap_or(0));
        let profile = match mask {
            _ if is_gles => Profile::Es,
            None | Some(1) if (major, minor) >= (3, 2) => Profile::Core,
            _ => Profile::Compatibility,
        };
        Self {
            profile,
            major,
            minor,
            debug: flags & 1 != 0,
            forward_compatible: flags & 2 != 0,
            robust: flags & 4 != 0,
        }
    }

    /// Reads the attributes of `GLX_ARB_create_context` and `WGL_ARB_create_context`.
    pub fn of_arb(get: impl Fn(u32) -> Option<u32>) -> Self {
        let keys = [ARB_CONTEXT_MAJOR_VERSION, ARB_CONTEXT_MINOR_VERSION, ARB_CONTEXT_FLAGS, ARB_CONTEXT_PROFILE_MASK];
        Self::of(keys.map(&get), get(ARB_CONTEXT_PROFILE_MASK) == Some(ARB_ES_PROFILE))
    }

    /// The attributes that ask `GLX_ARB_create_context` or `WGL_ARB_create_context` for this version and profile.
    pub fn arb_attributes(&self) -> Vec<u32> {
        let mut list = vec![ARB_CONTEXT_MAJOR_VERSION, self.major, ARB_CONTEXT_MINOR_VERSION, self.minor];
        let mask = if self.profile == Profile::Es { Some(ARB_ES_PROFILE) } else { self.profile_bit() };
        list.extend(mask.into_iter().flat_map(|mask| [ARB_CONTEXT_PROFILE_MASK, mask]));
        list
    }

    /// The attributes that ask EGL for this version and profile, once the API is bound.
    pub fn egl_attributes(&self) -> Vec<u32> {
        let mut list = vec![EGL_CONTEXT_MAJOR_VERSION, self.major];
        list.extend([EGL_CONTEXT_MINOR_VERSION, self.minor].into_iter().filter(|_| self.minor > 0));
        list.extend(self.profile_bit().into_iter().flat_map(|mask| [EGL_CONTEXT_OPENGL_PROFILE_MASK, mask]));
        list
    }

    /// Only desktop GL 3.2 and later have profiles.
    fn profile_bit(&self) -> Option<u32> {
        let has_profiles = self.profile != Profile::Es && (self.major, self.minor) >= (3, 2);
        has_profiles.then_some(if self.profile == Profile::Core { 1 } else { 2 })
    }

    /// Reads the attributes of `eglCreateContext`.
    pub fn of_egl(get: impl Fn(u32) -> Option<u32>, is_gles: bool) -> Self {
        let keys =
            [EGL_CONTEXT_MAJOR_VERSION, EGL_CONTEXT_MINOR_VERSION, EGL_CONTEXT_FLAGS, EGL_CONTEXT_OPENGL_PROFILE_MASK];
        let flagged = Self::of(keys.map(&get), is_gles);
        let is_on = |key, otherwise| get(key).map_or(otherwise, |value| value != 0);
        Self {
            debug: is_on(EGL_CONTEXT_OPENGL_DEBUG, flagged.debug),
            forward_compatible: is_on(EGL_CONTEXT_OPENGL_FORWARD_COMPATIBLE, flagged.forward_compatible),
            robust: is_on(
                EGL_CONTEXT_OPENGL_ROBUST_ACCESS,
                is_on(EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT, flagged.robust),
            ),
            ..flagged
        }
    }
}

impl SurfaceKind {
    /// What an `eglCreate*Surface` makes.
    pub fn of_egl(function: &str) -> Self {
        match function {
            _ if function.contains("Window") || function.contains("StreamProducer") => Self::Window,
            _ if function.contains("Pixmap") => Self::Pixmap,
            _ => Self::Pbuffer,
        }
    }
}

impl ImageSource {
    /// Reads the arguments of `eglCreateImage`. `None` for a target outside GL.
    pub fn of_egl(context: ContextId, target: u32, name: u32, get: impl Fn(u32) -> Option<u32>) -> Option<Self> {
        let target = match target {
            EGL_GL_TEXTURE_2D => GL_TEXTURE_2D,
            EGL_GL_TEXTURE_3D => GL_TEXTURE_3D,
            EGL_GL_TEXTURE_CUBE_MAP_POSITIVE_X..EGL_GL_RENDERBUFFER => {
                target - EGL_GL_TEXTURE_CUBE_MAP_POSITIVE_X + GL_TEXTURE_CUBE_MAP_POSITIVE_X
            }
            EGL_GL_RENDERBUFFER => GL_RENDERBUFFER,
            _ => return None,
        };
        let [level, layer] = [EGL_GL_TEXTURE_LEVEL, EGL_GL_TEXTURE_ZOFFSET].map(|key| get(key).unwrap_or(0));
        Some(Self { context, target, name, level, layer })
    }
}
