//! Removes a temporary file or folder even if this process is killed.

use std::io::{self, PipeWriter, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::thread::{self, JoinHandle};
use std::{os::unix::process::CommandExt, path::Path};

/// The input ends with no line only if we have died. `rm` runs twice, as a child of ours may write while it dies with us.
const SCRIPT: &str = r#"trap '' HUP INT TERM; read -r _ || rm -rf -- "$1" 2>/dev/null || rm -rf -- "$1""#;

/// A shell that waits in a process group of its own. When this is dropped, the shell ends with nothing removed.
pub struct Janitor(Option<(PipeWriter, JoinHandle<()>)>);

impl Janitor {
    /// `path` has a random name, and is about to be created. Where no shell can run, only the tidying is lost.
    pub fn watch(path: &Path) -> Self {
        let start = || {
            let ((input, lifeline), (started, has_started)) = (io::pipe()?, channel::<()>());
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", SCRIPT, "glreel-janitor"]).arg(path).env_remove("LD_PRELOAD");
            shell.process_group(0).stdin(input).stdout(Stdio::null());
            // As the child of another thread, the shell does not count among the program's processes.
            let parent = thread::Builder::new().spawn(move || {
                let child = shell.spawn();
                drop(started);
                let _ = child.and_then(|mut child| child.wait());
            })?;
            let _ = has_started.recv();
            io::Result::Ok((lifeline, parent))
        };
        Self(start().ok())
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Some((mut lifeline, parent)) = self.0.take() {
            let _ = lifeline.write_all(b"\n");
            let _ = parent.join();
        }
    }
}
