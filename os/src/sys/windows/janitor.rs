//! Removes a temporary file or folder even if this process is killed.

use std::process::{Child, Command, Stdio};
use std::{os::windows::process::CommandExt, path::Path};

use windows_sys::{Win32::System::SystemInformation::GetSystemDirectoryW, Win32::System::Threading::DETACHED_PROCESS};

use super::process::path_from;

/// The input ends only if we have died. The path comes in a variable, so that none of its characters is taken as syntax.
const SCRIPT: &str = r#"/d /v:off /s /c "set /p line= & del /f /q "%GLREEL_LITTER%" & rd /s /q "%GLREEL_LITTER%"""#;

/// A command interpreter that waits, away from the console. When this is dropped, it ends with nothing removed.
pub struct Janitor(Option<Child>);

impl Janitor {
    /// `path` is about to be created. Where no interpreter can run, only the tidying is lost.
    pub fn watch(path: &Path) -> Self {
        // SAFETY: the length is the buffer's.
        let start = path_from(|buffer, len| unsafe { GetSystemDirectoryW(buffer, len) }).and_then(|system| {
            let mut command = Command::new(system.join("cmd.exe"));
            command.raw_arg(SCRIPT).env("GLREEL_LITTER", std::path::absolute(path)?).current_dir(system);
            command
                .creation_flags(DETACHED_PROCESS)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
        });
        Self(start.ok())
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // Its input stays open until it is gone.
        if let Some(mut shell) = self.0.take() {
            let _lifeline = shell.stdin.take();
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}
