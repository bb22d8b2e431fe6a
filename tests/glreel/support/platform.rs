//! The platform that fixtures are built for and captured on. Each `make test-…` names one, and the glreel for it. Replays
//! and cuts still run here, so each of those tests also shows that a file travels.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use super::command::{GLREEL, guarded};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Own,
    Linux32,
    Arm,
    Windows,
    Windows32,
}

impl Platform {
    pub fn chosen() -> Self {
        match std::env::var("GLREEL_TEST_PLATFORM").as_deref() {
            Err(_) => Self::Own,
            Ok("linux32") => Self::Linux32,
            Ok("arm") => Self::Arm,
            Ok("windows") => Self::Windows,
            Ok("windows32") => Self::Windows32,
            Ok(other) => panic!("no platform is called {other}"),
        }
    }

    pub fn is_windows(self) -> bool {
        matches!(self, Self::Windows | Self::Windows32)
    }

    /// How the names of its C tools start.
    pub fn triplet(self) -> Option<&'static str> {
        match self {
            Self::Own => None,
            Self::Linux32 => Some("i686-linux-gnu"),
            Self::Arm => Some("aarch64-linux-gnu"),
            Self::Windows => Some("x86_64-w64-mingw32"),
            Self::Windows32 => Some("i686-w64-mingw32"),
        }
    }

    /// What a captured program of this platform is started through.
    pub fn emulator(self) -> Option<&'static str> {
        (self == Self::Arm).then_some("qemu-aarch64")
    }

    /// Runs one of its programs.
    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        let Some(runner) = self.emulator().or(self.is_windows().then_some("wine")) else { return guarded(program) };
        let mut command = guarded(runner);
        // `scripts/with-wine` has started this server, which Wine needs even to replay.
        command.envs(std::env::var_os("DISPLAY").filter(|_| self.is_windows()).map(|display| ("DISPLAY", display)));
        command.arg(program);
        command
    }

    /// The glreel that is built for it, if that is not the one under test.
    pub fn own_glreel(self) -> Option<PathBuf> {
        let binary = || std::env::var_os("GLREEL_TEST_BINARY").expect("GLREEL_TEST_BINARY names the platform's glreel");
        (!matches!(self, Self::Own | Self::Linux32)).then(|| binary().into())
    }

    pub fn glreel(self, subcommand: &str) -> Command {
        let mut command = self.command(self.own_glreel().unwrap_or(GLREEL.into()));
        command.arg(subcommand);
        command
    }
}
