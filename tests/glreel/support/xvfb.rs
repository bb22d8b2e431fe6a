//! A private X server that cannot outlive its test.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};

pub struct Xvfb {
    process: Child,
    pub display: String,
}

impl Xvfb {
    pub fn start() -> Self {
        Self::with(["-screen", "0", "640x480x24"])
    }

    pub fn with(options: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"]).args(options);
        super::command::isolate(&mut command).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        // `drop` does not run if the test is killed.
        // SAFETY: the closure makes one system call and allocates nothing, which is sound after a fork.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
        let mut process = command.spawn().expect("cannot start Xvfb; `make test` installs it");

        // The server writes its display number once it accepts clients.
        let mut number = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        let server = Self { process, display: format!(":{}", number.trim()) };
        assert!(!number.is_empty(), "Xvfb ended before it opened a display");
        server
    }
}

impl Drop for Xvfb {
    fn drop(&mut self) {
        // SIGKILL would leave its socket behind. Errors mean only that it has gone already.
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        let _ = self.process.wait();
    }
}
