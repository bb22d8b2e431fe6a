//! A fixture with its arguments and needs, which can run alone or under `glreel capture`.

use std::{ffi::OsString, path::PathBuf, process::Command};

use tempfile::TempDir;

use super::command::{Finished, guarded, run};
use super::{Capture, Driver, Platform, build, new_folder, weston::Weston, xvfb::Xvfb};

pub struct Program {
    path: PathBuf,
    arguments: Vec<OsString>,
    variables: Vec<(&'static str, OsString)>,
    server: Option<Xvfb>,
    compositor: Option<Weston>,
    status: i32,
    pub(super) can_be_cut: bool,
    has_marker: bool,
}

impl Program {
    fn at(path: PathBuf) -> Self {
        Self {
            path,
            arguments: Vec::new(),
            variables: Vec::new(),
            server: None,
            compositor: None,
            status: 0,
            can_be_cut: true,
            has_marker: true,
        }
    }

    /// A program from `fixtures/c/Makefile`.
    pub fn c(name: &str) -> Self {
        Self::at(build::c_fixture(name))
    }

    /// A `SCENE` from `fixtures/c/scenes`.
    pub fn scene(name: &str) -> Self {
        Self::c("scenes").args([name])
    }

    /// A binary from `fixtures/src/bin`.
    pub fn rust(name: &str) -> Self {
        Self::at(build::rust_fixture(name)).without_marker()
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets a variable for the program, and for `glreel capture` when that runs it.
    pub fn env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn on(mut self, driver: &Driver) -> Self {
        self.variables.extend(driver.0.iter().cloned());
        self
    }

    /// Gives the program an X server of its own. Replays never see it.
    pub fn windowed(self) -> Self {
        Self { server: (!Platform::chosen().is_windows()).then(Xvfb::start), ..self }
    }

    /// Gives the program a Wayland compositor of its own.
    pub fn on_wayland(self) -> Self {
        Self { compositor: Some(Weston::start()), ..self }
    }

    /// The status that a shell would report, if it is not 0.
    pub fn ends_with(self, status: i32) -> Self {
        Self { status, ..self }
    }

    /// Leaves out the cuts, for a program whose pictures depend on driver state that no GL call reads or sets, or whose
    /// calls another test cuts already.
    pub fn never_cut(self) -> Self {
        Self { can_be_cut: false, ..self }
    }

    /// For a program that has no markers, or saves a frame only after its end. A frame is then chosen by its number.
    pub fn without_marker(self) -> Self {
        Self { has_marker: false, ..self }
    }

    /// Runs with no capture, and returns the folder of truth that the program wrote.
    pub fn run_natively(&self) -> (TempDir, Finished) {
        let truth = new_folder();
        let finished = self.run(Platform::chosen().command(&self.path).env("FIXTURE_TRUTH", truth.path()));
        (truth, finished.expect_shell_status(self.status))
    }

    /// Captures, and requires `glreel` to exit with the program's status. No truth is asked for, because the
    /// fixture's own readback would be recorded and could hide a missing wait in the replay.
    pub fn capture(&self) -> (Capture, Finished) {
        self.capture_with(&[])
    }

    pub fn capture_with(&self, options: &[&str]) -> (Capture, Finished) {
        self.capture_by(Platform::chosen().glreel("capture"), options)
    }

    /// Keeps one frame. A program that triggers it also gives the truth that it wrote meanwhile.
    pub fn capture_frame(&self, frame: usize) -> (Capture, TempDir, Finished) {
        let (mut command, truth) = (Platform::chosen().glreel("capture"), new_folder());
        if self.has_marker {
            command.env("FIXTURE_TRIGGER", frame.to_string()).env("FIXTURE_TRUTH", truth.path());
        }
        let option = if self.has_marker { "--trigger".to_owned() } else { format!("--frames={frame}") };
        let (capture, finished) = self.capture_by(command, &[&option]);
        (capture, truth, finished)
    }

    fn capture_by(&self, command: Command, options: &[&str]) -> (Capture, Finished) {
        let capture = Capture::empty();
        let finished = self.run_capture(command, &capture, options);
        (capture, finished.expect_status(self.status))
    }

    /// Leaves the exit status to the caller.
    pub fn capture_into(&self, capture: &Capture, options: &[&str]) -> Finished {
        self.run_capture(Platform::chosen().glreel("capture"), capture, options)
    }

    fn run_capture(&self, mut command: Command, capture: &Capture, options: &[&str]) -> Finished {
        command.args(options).arg("-o").arg(capture.path()).arg("--").args(Platform::chosen().emulator());
        self.run(command.arg(&self.path))
    }

    /// Records with apitrace, into a file named as a capture: no command goes by the name.
    pub fn trace(&self) -> Capture {
        let (trace, api) = (Capture::empty(), if self.server.is_some() { "gl" } else { "egl" });
        let mut apitrace = guarded("apitrace");
        apitrace.args(["trace", "--api", api, "-o"]).arg(trace.path()).arg(&self.path);
        self.run(&mut apitrace).expect_shell_status(self.status);
        trace
    }

    fn run(&self, command: &mut Command) -> Finished {
        let display = self.server.iter().map(|server| ("DISPLAY", &server.display));
        command.envs(self.compositor.iter().map(|compositor| ("WAYLAND_DISPLAY", compositor.socket())));
        run(command.args(&self.arguments).envs(self.variables.iter().cloned()).envs(display))
    }
}
