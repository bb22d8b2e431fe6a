//! What a program's file tells: which executable really runs, what it links to, and whether it can be preloaded into.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::elf::{DT_NEEDED, FileHeader64, PT_INTERP};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{FileKind, LittleEndian, ReadCache};
use rustix::fs::{StatVfsMountFlags, statvfs};

use super::Cause;

/// A script runs as its interpreter.
pub fn interpreter(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start)?;
    let words = start.strip_prefix(b"#!").map(|line| line.split(u8::is_ascii_whitespace));
    Ok(words.and_then(|mut words| words.find(|word| !word.is_empty())).map(|word| OsStr::from_bytes(word).into()))
}

pub fn executable(program: &Path) -> io::Result<PathBuf> {
    let path = which::which(program).map_err(|_| io::Error::new(io::ErrorKind::NotFound, "no such program"))?;
    // A program that cannot be read is no script.
    interpreter(&path).unwrap_or(None).unwrap_or(path).canonicalize()
}

fn gains_privileges(path: &Path) -> bool {
    let (user, group) = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
    // The kernel grants nothing in these two cases, and the loader then preloads as usual.
    if statvfs(path).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOSUID))
        // SAFETY: it only reads a flag of this process.
        || unsafe { libc::prctl(libc::PR_GET_NO_NEW_PRIVS, 0u64, 0u64, 0u64, 0u64) } == 1
    {
        return false;
    }
    // Without the group's execute bit, the setgid bit only marks a file for mandatory locking.
    const SETGID: u32 = libc::S_ISGID | libc::S_IXGRP;
    let changes_identity = |file: std::fs::Metadata| {
        file.mode() & libc::S_ISUID != 0 && file.uid() != user || file.mode() & SETGID == SETGID && file.gid() != group
    };
    path.metadata().is_ok_and(changes_identity)
        || user != 0 && rustix::fs::getxattr(path, "security.capability", &mut [0u8; 64]).is_ok()
}

/// The libraries that an executable names, or what keeps ours out of it.
pub fn inspect(path: &Path) -> Result<Vec<String>, Cause> {
    if gains_privileges(path) {
        return Err(Cause::Setuid(path.into()));
    }
    let Ok(file) = File::open(path).map(ReadCache::new) else { return Ok(Vec::new()) };
    if FileKind::parse(&file) == Ok(FileKind::Elf32) {
        return Err(Cause::ThirtyTwoBit(path.into()));
    }
    let Ok(header) = FileHeader64::<LittleEndian>::parse(&file) else { return Ok(Vec::new()) };
    let segments = header.program_headers(LittleEndian, &file).unwrap_or_default();
    let is_loader = path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"ld-"));
    if !is_loader && !segments.iter().any(|segment| segment.p_type(LittleEndian) == PT_INTERP) {
        return Err(Cause::Static(path.into()));
    }
    let needed = || {
        let sections = header.sections(LittleEndian, &file).ok()?;
        let (entries, strings) = sections.dynamic(LittleEndian, &file).ok()??;
        let strings = sections.strings(LittleEndian, &file, strings).ok()?;
        let names = entries.iter().filter(|entry| entry.tag32(LittleEndian) == Some(DT_NEEDED));
        Some(
            names
                .filter_map(|entry| {
                    Some(String::from_utf8_lossy(strings.get(entry.val32(LittleEndian)?).ok()?).into_owned())
                })
                .collect(),
        )
    };
    Ok(needed().unwrap_or_default())
}
