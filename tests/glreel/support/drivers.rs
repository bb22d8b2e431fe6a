//! The drivers that tests replay on, besides the system's llvmpipe.

use std::{ffi::OsString, path::Path, process::Command};

use super::{Platform, c_fixture_for};

/// The variables that choose a driver. The default is the system's own.
#[derive(Clone, Default)]
pub struct Driver(pub Vec<(&'static str, OsString)>);

impl Driver {
    /// The system's driver behind `fixtures/c/strict_egl`.
    pub fn strict() -> Self {
        Self::default().with("LD_LIBRARY_PATH", c_fixture_for(Platform::Own, "strict/libEGL.so.1").parent().unwrap())
    }

    pub fn softpipe() -> Self {
        Self::default().with("GALLIUM_DRIVER", "softpipe")
    }

    /// The one that `scripts/install-new-mesa` has installed.
    pub fn new_mesa() -> Self {
        let vendor = std::env::var_os("GLREEL_TEST_NEW_MESA").expect("run these tests with `make test-new-mesa`");
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-mesa-cache");
        // The fixtures must not share a shader cache with the system's Mesa either.
        Self::default().with("__EGL_VENDOR_LIBRARY_FILENAMES", vendor).with("MESA_SHADER_CACHE_DIR", cache)
    }

    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.0.push((name, value.into()));
        self
    }

    pub fn glreel(&self, subcommand: &str) -> Command {
        let mut command = super::glreel(subcommand);
        command.envs(self.0.iter().cloned());
        command
    }
}
