//! The captured program, by way of `LD_PRELOAD`, a subreaper and `pidfd`s.

use std::io::Write;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, io, time::Duration};
use std::{os::unix::ffi::OsStrExt, os::unix::fs::MetadataExt, os::unix::process::ExitStatusExt};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Access, StatVfsMountFlags, access, getxattr, statvfs};
use rustix::process::*;

use super::outputs::{create_private, create_private_folder};
use super::{handover::Listener, signals::Interrupt};
use crate::process::Width;

/// No library is looked for beside a program.
pub const DROP_IN: Option<&str> = None;
const LIBRARY: &str = "libglreel.so";

pub(super) fn is_readable(file: &impl AsFd) -> bool {
    poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}

/// Any process of the user's, whether or not it is our child.
pub struct Process {
    pid: Pid,
    /// Becomes readable when the process ends. Absent under an old kernel, or if the process had ended already.
    pidfd: Option<OwnedFd>,
}

impl Process {
    pub fn open(id: u32) -> io::Result<Self> {
        let pid = Pid::from_raw(id as i32).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Self { pid, pidfd: pidfd_open(pid, PidfdFlags::empty()).ok() })
    }

    pub fn has_ended(&self) -> bool {
        self.pidfd.as_ref().map_or_else(|| test_kill_process(self.pid).is_err(), is_readable)
    }

    pub fn interrupt(&self, interrupt: Interrupt) {
        let _ = kill_process(self.pid, interrupt.0);
    }
}

/// The process that we started, and the orphans that it leaves.
pub struct Program {
    process: Process,
    status: Option<ExitStatus>,
}

impl Program {
    /// Starts the command with the folder's library loaded into it and into its children. Only the main thread can do
    /// this.
    pub fn start(command: &mut Command, folder: &Path) -> io::Result<Self> {
        // The user's own libraries come first: a sanitizer insists on that, and what an overlay draws is then recorded.
        let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(if preload.is_empty() { "" } else { ":" });
        // Each process's loader puts its own processor's name here, so one variable serves both widths.
        preload.push(folder.join("$PLATFORM").join(LIBRARY));
        // Orphans become children of the main thread, which is how we know that a launcher left something running.
        // An emulator may refuse this, and we then wait only for those that use GL by the time that the program ends.
        let _ = set_child_subreaper(Some(getpid()));
        let process = Process::open(command.env("LD_PRELOAD", preload).spawn()?.id())?;
        Ok(Self { process, status: None })
    }

    /// How the program ended, as of the latest [`Self::reap`].
    pub fn status(&self) -> Option<ExitStatus> {
        self.status
    }

    pub fn if_running(&self) -> Option<&Process> {
        self.status.is_none().then_some(&self.process)
    }

    /// Whether a process has come of the program. Orphans are ours, so each of those descends from us.
    pub fn has_process(&self, id: u32) -> bool {
        let parent = |id: &u32| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
            status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
        };
        std::iter::successors(parent(&id), parent).any(|ancestor| ancestor == std::process::id())
    }

    /// Takes note of what has ended, and tells whether the program or any of its orphans still runs.
    pub fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG | WaitOptions::from_bits_retain(libc::__WNOTHREAD as u32)) {
                Ok(Some((pid, end))) if pid == self.process.pid => {
                    self.status = Some(ExitStatus::from_raw(end.as_raw()))
                }
                Ok(Some(_)) => {}
                result => return result.is_ok(),
            }
        }
    }

    /// Sleeps for at most `time`. The program's end, or a sender at `listener`, cuts the sleep short.
    pub fn sleep(&self, listener: Option<&Listener>, time: Duration) {
        let pidfd = self.if_running().and_then(|process| process.pidfd.as_ref());
        let wakers = [listener.map(|listener| listener.0.as_fd()), pidfd.map(AsFd::as_fd)].into_iter().flatten();
        let mut wakers = Vec::from_iter(wakers.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)));
        let _ = poll(&mut wakers, Some(&time.try_into().unwrap_or_default()));
    }
}

/// A temporary folder that can hold a folder with the library and a [`Listener`] in it.
pub fn library_folder() -> io::Result<PathBuf> {
    // `LD_PRELOAD` splits at spaces and colons, a socket's path holds 107 bytes, and a library must be executable.
    let is_suitable = |folder: &PathBuf| {
        let text = folder.as_os_str().as_bytes();
        folder.is_absolute()
            && text.len() < 80
            && !text.iter().any(|byte| b" :$".contains(byte))
            && access(folder, Access::WRITE_OK).is_ok()
            && statvfs(folder).is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::NOEXEC))
    };
    let folders = [Some(env::temp_dir()), env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from), Some("/tmp".into())];
    let advice = "no temporary folder can hold a library: set TMPDIR to a short path that is not mounted noexec";
    folders.into_iter().flatten().find(is_suitable).ok_or_else(|| io::Error::other(advice))
}

/// Writes the library for a width where [`Program::start`] looks for it.
pub fn place_library(folder: &Path, width: Width, library: &[u8]) -> io::Result<()> {
    // These are the names that glibc has for the processors.
    let platforms: &[&str] = match (env::consts::ARCH, width) {
        ("aarch64", _) => &["aarch64"],
        (_, Width::Bits64) => &["x86_64", "haswell", "xeon_phi"],
        (_, Width::Bits32) => &["i686", "i586"],
    };
    let mut places = Vec::from_iter(platforms.iter().map(|platform| folder.join(platform)));
    places.iter().try_for_each(|place| create_private_folder(place))?;
    // A script that passes the variable through a shell loses `$PLATFORM`, and then gets the library of our own width.
    places.extend((width == Width::OWN).then(|| folder.to_owned()));
    let first = places[0].join(LIBRARY);
    create_private(&first)?.write_all(library)?;
    places[1..].iter().try_for_each(|place| fs::hard_link(&first, place.join(LIBRARY)))
}

/// A program's name in the form in which the user's shell would find it.
pub fn locate(program: &Path) -> PathBuf {
    program.to_owned()
}

/// Whether this executable would run with more rights than the user has, which keeps our library out of it.
pub fn gains_privileges(path: &Path) -> bool {
    let (user, group) = (getuid().as_raw(), getgid().as_raw());
    // The kernel grants nothing in these two cases, and the loader then preloads as usual.
    if statvfs(path).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOSUID))
        || rustix::thread::no_new_privs() == Ok(true)
    {
        return false;
    }
    // Without the group's execute bit, the setgid bit only marks a file for mandatory locking.
    const SETGID: u32 = libc::S_ISGID | libc::S_IXGRP;
    let changes_identity = |file: fs::Metadata| {
        file.mode() & libc::S_ISUID != 0 && file.uid() != user || file.mode() & SETGID == SETGID && file.gid() != group
    };
    path.metadata().is_ok_and(changes_identity)
        || user != 0 && getxattr(path, "security.capability", &mut [0u8; 64]).is_ok()
}
