//! What a context can do, so that a driver is only asked questions that raise no error.
//! This module serves only glreel itself.

use rustc_hash::FxHashSet;

use crate::{Cmd, dispatch::Gl, enums::*};

/// A version that is never reached, for a feature that one API lacks.
pub const NEVER: u32 = u32::MAX;

/// The API, version and extensions of a context.
#[derive(Clone, Debug, Default)]
pub struct Caps {
    pub es: bool,
    /// Ten times the major version plus the minor one.
    pub version: u32,
    /// Whether fixed-function state exists: a compatibility profile, or GLES 1.
    pub fixed_function: bool,
    /// Each name starts with `GL_`.
    pub extensions: FxHashSet<String>,
}

impl Caps {
    pub fn query(gl: &Gl) -> Self {
        let mut caps = Self::from_version(&gl.string(Cmd::glGetString, &[GL_VERSION]));
        caps.extensions = if caps.version >= 30 {
            (0..gl.integer(GL_NUM_EXTENSIONS) as u32)
                .map(|at| gl.string(Cmd::glGetStringi, &[GL_EXTENSIONS, at]))
                .collect()
        } else {
            gl.string(Cmd::glGetString, &[GL_EXTENSIONS]).split_whitespace().map(str::to_owned).collect()
        };
        caps.fixed_function = match (caps.es, caps.version) {
            (true, version) => version < 20,
            (false, ..30) => true,
            (false, 30) => gl.integer(GL_CONTEXT_FLAGS) as u32 & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT == 0,
            (false, 31) => caps.has("GL_ARB_compatibility"),
            (false, _) => gl.integer(GL_CONTEXT_PROFILE_MASK) as u32 & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT != 0,
        };
        caps
    }

    /// The API and version in a `GL_VERSION` string.
    pub fn from_version(text: &str) -> Self {
        let mut digits = text.chars().filter_map(|character| character.to_digit(10));
        let version = digits.next().unwrap_or(0) * 10 + digits.next().unwrap_or(0);
        Self { es: text.starts_with("OpenGL ES"), version, ..Self::default() }
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }

    /// Whether the context has reached this GL or GLES version, or has one of the extensions.
    pub fn since(&self, gl: u32, es: u32, extensions: &[&str]) -> bool {
        self.version >= if self.es { es } else { gl } || extensions.iter().any(|extension| self.has(extension))
    }

    /// Whether the context advertises a version or extension, as the registry names them.
    pub fn provides(&self, provider: &str) -> bool {
        let version = || Self::from_version(provider).version;
        if provider.starts_with("GL_VERSION_ES_CM_") {
            self.es && self.version < 20
        } else if provider.starts_with("GL_ES_VERSION_") {
            self.es && self.version >= version()
        } else if provider.starts_with("GL_VERSION_") {
            !self.es && self.version >= version()
        } else {
            self.has(provider)
        }
    }

    /// Whether the context advertises a command under this very name.
    pub fn supports(&self, cmd: Cmd) -> bool {
        cmd.info().providers().any(|provider| self.provides(provider))
    }

    /// The command itself if the context has it, or else an alias that it has.
    pub fn spelling(&self, cmd: Cmd) -> Option<Cmd> {
        if self.supports(cmd) { Some(cmd) } else { cmd.aliases().find(|&alias| self.supports(alias)) }
    }

    pub fn pixel_buffers(&self) -> bool {
        self.since(21, 30, &["GL_ARB_pixel_buffer_object", "GL_NV_pixel_buffer_object"])
    }

    pub fn framebuffers(&self) -> bool {
        self.since(30, 20, &["GL_ARB_framebuffer_object", "GL_EXT_framebuffer_object", "GL_OES_framebuffer_object"])
    }

    /// Whether the framebuffer to read from is bound apart from the one to draw to.
    pub fn read_framebuffer(&self) -> bool {
        self.since(30, 30, &["GL_ARB_framebuffer_object", "GL_EXT_framebuffer_blit"])
    }

    pub fn shaders(&self) -> bool {
        self.since(20, 20, &[])
    }

    /// Whether the context has `glGetProgramInterfaceiv` and its relatives.
    pub fn program_interfaces(&self) -> bool {
        self.since(43, 31, &["GL_ARB_program_interface_query"])
    }
}
