//! Runs programs in an environment that does not depend on the desktop or GPU of whoever runs the tests.

use std::process::{Command, ExitStatus};
use std::{ffi::OsStr, os::unix::process::ExitStatusExt};

pub const GLREEL: &str = env!("CARGO_BIN_EXE_glreel");

/// Hides the user's display, and picks Mesa's software driver, which is the only one that Xvfb's GLX has.
pub fn isolate(command: &mut Command) -> &mut Command {
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("FIXTURE_TRUTH");
    // Whether a replay leaves a checkpoint depends on its speed, so only the tests of checkpoints have any.
    command.env("LIBGL_ALWAYS_SOFTWARE", "1").env("GLREEL_CACHE_MIB", "0")
}

/// An isolated command that is killed with its children if it hangs, so that a deadlock fails one test.
pub fn guarded(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    isolate(&mut command).args(["--kill-after=5", "120"]).arg(program);
    command
}

pub fn glreel(subcommand: &str) -> Command {
    let mut command = guarded(GLREEL);
    command.arg(subcommand);
    command
}

pub struct Finished {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Finished {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    Finished {
        command: format!("{command:?}"),
        status: output.status,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Finished {
    /// Requires an ordinary exit with this status.
    #[track_caller]
    pub fn expect_status(self, expected: i32) -> Self {
        let actual = self.status.code();
        self.expect(actual, expected)
    }

    /// Requires the status that a shell would report, where death by a signal is 128 plus its number.
    #[track_caller]
    pub fn expect_shell_status(self, expected: i32) -> Self {
        let actual = self.status.code().or(self.status.signal().map(|signal| 128 + signal));
        self.expect(actual, expected)
    }

    #[track_caller]
    fn expect(self, actual: Option<i32>, expected: i32) -> Self {
        let Self { command, status, stderr, .. } = &self;
        assert!(actual == Some(expected), "expected status {expected}, got {status}\n{command}\n{stderr}");
        self
    }
}
