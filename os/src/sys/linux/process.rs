//! Processes as `/proc` and the wait status tell of them.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{collections::BTreeSet, fs, os::unix::process::ExitStatusExt};

/// The signal that ended a process, on a system that has signals.
pub fn ending_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Ends this process with no exit handlers, which would tear a driver down beneath other threads. Nothing is flushed.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: the call takes no pointer.
    unsafe { libc::_exit(status) }
}

pub fn is_administrator() -> bool {
    rustix::process::geteuid().is_root()
}

fn libraries(process: &Path) -> Option<BTreeSet<PathBuf>> {
    let maps = fs::read_to_string(process.join("maps")).ok()?;
    let paths = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    Some(paths.filter(|path| path.contains(".so")).map(PathBuf::from).collect())
}

/// The shared libraries that this process has loaded.
pub fn own_libraries() -> Option<BTreeSet<PathBuf>> {
    libraries(Path::new("/proc/self"))
}

/// Each process that runs this executable and can be looked into: its id, and the shared libraries that it has loaded.
pub fn instances_of(executable: &Path) -> impl Iterator<Item = (u32, BTreeSet<PathBuf>)> {
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        (fs::read_link(entry.path().join("exe")).ok()? == executable).then(|| Some((id, libraries(&entry.path())?)))?
    })
}
