//! What a program's file tells: which executable really runs, what it links to, and whether it can be preloaded into.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use glreel_os::{files::path_from_bytes, program::gains_privileges};
use object::elf::{DT_NEEDED, FileHeader64, PT_INTERP};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{FileKind, LittleEndian, ReadCache};

use super::cause::Cause;

/// A script runs as its interpreter.
pub fn interpreter(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start)?;
    let words = start.strip_prefix(b"#!").map(|line| line.split(u8::is_ascii_whitespace));
    Ok(words.and_then(|mut words| words.find(|word| !word.is_empty())).map(path_from_bytes))
}

pub fn executable(program: &Path) -> io::Result<PathBuf> {
    let path = which::which(program).map_err(|_| io::Error::new(io::ErrorKind::NotFound, "no such program"))?;
    // A program that cannot be read is no script.
    interpreter(&path).unwrap_or(None).unwrap_or(path).canonicalize()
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
    let is_loader = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ld-"));
    if !is_loader && !segments.iter().any(|segment| segment.p_type(LittleEndian) == PT_INTERP) {
        return Err(Cause::Static(path.into()));
    }
    let needed = || {
        let sections = header.sections(LittleEndian, &file).ok()?;
        let (entries, strings) = sections.dynamic(LittleEndian, &file).ok()??;
        let strings = sections.strings(LittleEndian, &file, strings).ok()?;
        let names = entries.iter().filter(|entry| entry.tag32(LittleEndian) == Some(DT_NEEDED));
        let names = names.filter_map(|entry| strings.get(entry.val32(LittleEndian)?).ok());
        Some(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    };
    Ok(needed().unwrap_or_default())
}
