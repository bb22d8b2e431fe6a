//! Why a capture is, or would be, empty.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use glreel_link::journal::{self, Kind};
use object::elf::{DT_NEEDED, FileHeader64, PT_INTERP};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{FileKind, LittleEndian, ReadCache};

use crate::Capture;

/// Each message names the cause, and then the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    #[error("{0:?} is a 32-bit program, and glreel's library is 64-bit: capture a 64-bit build")]
    ThirtyTwoBit(PathBuf),
    #[error("{0:?} is a static program, so no library can be preloaded into it: capture a dynamically linked build")]
    Static(PathBuf),
    #[error(
        "{0:?} is setuid, setgid or has file capabilities, so the loader ignores LD_PRELOAD: capture a plain copy of it"
    )]
    Setuid(PathBuf),
    #[error(
        "a launcher cleared the environment before it ran {0:?}, which dropped LD_PRELOAD: capture that program directly"
    )]
    EnvironmentCleared(PathBuf),
    #[error(
        "{0:?} is a launcher that clears the environment, which drops LD_PRELOAD: capture the program that it runs"
    )]
    ClearsEnvironment(PathBuf),
    #[error("{0:?} could not reach glreel from its sandbox: turn the sandbox off, or run glreel inside it")]
    Sandboxed(PathBuf),
    #[error(
        "{program:?} may have handed over to a running instance, process {pid}: close that, or ask for a new instance"
    )]
    RunningInstance { program: PathBuf, pid: u32 },
    #[error(
        "the program uses Vulkan, not OpenGL: choose its OpenGL renderer, or use a Vulkan tool such as GFXReconstruct"
    )]
    Vulkan,
    #[error("the program renders through OSMesa, which is neither GLX nor EGL: choose its EGL or GLX back end")]
    OsMesa,
    #[error(
        "the program loaded GL ({0}) but made no context, or no call in one: check its own messages, and that it has a display"
    )]
    NoContext(String),
    #[error(
        "the program loaded no GL library at all: check that it is the one that draws, and that its OpenGL renderer is on"
    )]
    NoGl,
}

/// A script runs as its interpreter.
fn interpreter(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start)?;
    let words = start.strip_prefix(b"#!").map(|line| line.split(u8::is_ascii_whitespace));
    Ok(words.and_then(|mut words| words.find(|word| !word.is_empty())).map(|word| OsStr::from_bytes(word).into()))
}

fn executable(program: &Path) -> io::Result<PathBuf> {
    let path = which::which(program).map_err(|_| io::Error::new(io::ErrorKind::NotFound, "no such program"))?;
    // A program that cannot be read is no script.
    interpreter(&path).unwrap_or(None).unwrap_or(path).canonicalize()
}

fn gains_privileges(path: &Path) -> bool {
    let (user, group) = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
    let changes_identity = |file: std::fs::Metadata| {
        file.mode() & libc::S_ISUID != 0 && file.uid() != user
            || file.mode() & libc::S_ISGID != 0 && file.gid() != group
    };
    path.metadata().is_ok_and(changes_identity)
        || user != 0 && rustix::fs::getxattr(path, "security.capability", &mut [0u8; 64]).is_ok()
}

/// The libraries that an executable names, or what keeps ours out of it.
fn inspect(path: &Path) -> Result<Vec<String>, Cause> {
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

fn is_gl(library: &str) -> bool {
    ["libGL.", "libGLX.", "libGLES", "libOpenGL.", "libEGL."].iter().any(|start| library.starts_with(start))
}

/// The cause that a process's libraries give, if it made no GL call.
fn by_libraries(libraries: &[String]) -> Cause {
    let has = |start| libraries.iter().any(|library| library.starts_with(start));
    match libraries.iter().find(|library| is_gl(library)) {
        _ if has("libvulkan.") => Cause::Vulkan,
        _ if has("libOSMesa") => Cause::OsMesa,
        Some(library) => Cause::NoContext(library.clone()),
        None => Cause::NoGl,
    }
}

/// A process that glreel did not start, which runs this executable and has a graphics library loaded.
fn running_instance(program: &Path) -> Option<Cause> {
    let pids =
        std::fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
    let pid = pids.into_iter().find(|pid| {
        let maps = || std::fs::read_to_string(format!("/proc/{pid}/maps")).unwrap_or_default();
        let uses_gl = |maps: String| {
            !maps.contains(glreel_link::LIBRARY) && maps.lines().filter_map(|line| line.rsplit('/').next()).any(is_gl)
        };
        std::fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|executable| executable == program) && uses_gl(maps())
    })?;
    Some(Cause::RunningInstance { program: program.into(), pid })
}

/// What can be told about a program without running it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// What stands in the way of capturing it.
    pub obstacle: Option<Cause>,
    /// The GL libraries that the executable itself is linked to.
    pub gl_libraries: Vec<String>,
}

pub fn predict(program: &Path) -> io::Result<Prediction> {
    let path = executable(program)?;
    let libraries = match inspect(&path) {
        Ok(libraries) => libraries,
        Err(cause) => return Ok(Prediction { obstacle: Some(cause), gl_libraries: Vec::new() }),
    };
    let other_api = Some(by_libraries(&libraries)).filter(|cause| matches!(cause, Cause::Vulkan | Cause::OsMesa));
    let gl_libraries: Vec<_> = libraries.into_iter().filter(|library| is_gl(library)).collect();
    let clearing = ["env -i", "env --ignore-environment", "unset LD_PRELOAD", "-u LD_PRELOAD"];
    let script = which::which(program).ok().filter(|file| interpreter(file).is_ok_and(|found| found.is_some()));
    let clears = |script: &PathBuf| {
        std::fs::read_to_string(script).is_ok_and(|text| clearing.iter().any(|words| text.contains(words)))
    };
    let obstacle = (other_api.filter(|_| gl_libraries.is_empty()))
        .or_else(|| script.filter(clears).map(Cause::ClearsEnvironment))
        .or_else(|| running_instance(&path));
    Ok(Prediction { obstacle, gl_libraries })
}

/// The most likely cause, from what the program and its children did.
pub fn explain(capture: &Capture, journal: &[u8]) -> Cause {
    let entries: Vec<_> =
        [(Kind::Ran, Path::new(&capture.program))].into_iter().chain(journal::entries(journal)).collect();
    let paths = |wanted: Kind| entries.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, path)| *path);
    let programs = |kind| {
        let mut seen = std::collections::BTreeSet::new();
        // The last that ran is the likeliest to be the real program, and not a launcher's tool.
        paths(kind).rev().filter(move |path| seen.insert(*path)).filter_map(|path| executable(path).ok())
    };
    let libraries: Vec<_> = paths(Kind::Loaded).map(|library| library.to_string_lossy().into_owned()).collect();
    let loaded = Some(by_libraries(&libraries)).filter(|cause| *cause != Cause::NoGl);
    // Launchers and GL libraries run static tools such as ldconfig, which say nothing about the real program.
    let is_tool = |path: &PathBuf| path.starts_with("/usr/sbin") || path.starts_with("/sbin");
    let kept_out = || {
        programs(Kind::Ran)
            .chain(programs(Kind::RanWithoutLibrary))
            .filter(|path| !is_tool(path))
            .find_map(|path| inspect(&path).err())
    };
    (paths(Kind::Unreachable).next().map(|path| Cause::Sandboxed(path.into())))
        .or_else(kept_out)
        .or_else(|| programs(Kind::RanWithoutLibrary).find(|path| !is_tool(path)).map(Cause::EnvironmentCleared))
        .or_else(|| programs(Kind::Started).find_map(|path| running_instance(&path)))
        .or(loaded)
        .unwrap_or(Cause::NoGl)
}
