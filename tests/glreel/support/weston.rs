//! A private Wayland compositor that cannot outlive its test.

use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{os::unix::net::UnixStream, os::unix::process::CommandExt, path::PathBuf};

use rustix::process::{Signal, set_parent_process_death_signal};
use tempfile::TempDir;

const SOCKET: &str = "wayland-test";

pub struct Weston {
    process: Child,
    runtime: TempDir,
}

impl Weston {
    pub fn start() -> Self {
        let runtime = super::new_folder();
        let mut command = Command::new("weston");
        // Unlike the desktop shell, this one starts no clients of its own.
        command.args(["--backend=headless-backend.so", "--shell=kiosk-shell.so", "--no-config"]);
        command.arg(format!("--socket={SOCKET}")).env("XDG_RUNTIME_DIR", runtime.path());
        super::command::isolate(&mut command).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // `drop` does not run if the test is killed.
        // SAFETY: the closure makes one system call and allocates nothing, which is sound after a fork.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let process = command.spawn().expect("cannot start weston; `make test` installs it");

        let mut compositor = Self { process, runtime };
        while UnixStream::connect(compositor.socket()).is_err() {
            assert!(compositor.process.try_wait().unwrap().is_none(), "weston ended before it opened its socket");
            std::thread::sleep(Duration::from_millis(10));
        }
        compositor
    }

    pub fn socket(&self) -> PathBuf {
        self.runtime.path().join(SOCKET)
    }
}

impl Drop for Weston {
    fn drop(&mut self) {
        // Errors mean only that it has gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
