//! Why a capture is, or would be, empty.

pub mod binary;
mod cause;

use std::{collections::BTreeSet, io, path::Path};

use glreel_link::journal::{self, DIRECT3D_LIBRARIES, GL_LIBRARIES, Kind, OSMESA_LIBRARIES, VULKAN_LIBRARIES};
use glreel_os::{files::is_same_file, program::DROP_IN};

use binary::{executable, inspect, interpreter};
pub use cause::Cause;

fn is_gl(library: &str) -> bool {
    GL_LIBRARIES.iter().any(|start| library.starts_with(start))
}

/// The cause that a process's libraries give, if it made no GL call.
fn by_libraries(libraries: &[String]) -> Cause {
    let has = |starts: &[&str]| libraries.iter().any(|library| starts.iter().any(|start| library.starts_with(start)));
    match libraries.iter().find(|library| is_gl(library)) {
        // Mesa loads Vulkan for Zink when its other drivers fail, and toolkits load both.
        Some(library) if has(&VULKAN_LIBRARIES) => Cause::VulkanOrNoContext(library.clone()),
        _ if has(&VULKAN_LIBRARIES) => Cause::Vulkan,
        Some(library) if has(&DIRECT3D_LIBRARIES) => Cause::Direct3DOrNoContext(library.clone()),
        _ if has(&DIRECT3D_LIBRARIES) => Cause::Direct3D,
        _ if has(&OSMESA_LIBRARIES) => Cause::OsMesa,
        Some(library) => Cause::NoContext(library.clone()),
        None => Cause::NoGl,
    }
}

/// A process that glreel did not start, which runs this executable and has a graphics library loaded.
fn running_instance(program: &Path) -> Option<Cause> {
    let (pid, _) = glreel_os::process::instances_of(program).find(|(_, libraries)| {
        let names = || libraries.iter().filter_map(|library| library.file_name()?.to_str());
        let is_ours = |name: &str| name.trim_start_matches("lib").starts_with("glreel");
        names().any(|name| is_gl(name) || name.eq_ignore_ascii_case("opengl32.dll")) && !names().any(is_ours)
    })?;
    Some(Cause::RunningInstance { program: program.into(), pid })
}

fn clears_environment(script: &Path) -> bool {
    let clearing = ["env -i", "env - ", "env --ignore-environment", "exec -c ", "unset LD_PRELOAD", "-u LD_PRELOAD"];
    let text = std::fs::read(script).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let mut commands = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    commands.any(|line| clearing.iter().any(|words| line.contains(words)))
}

/// What can be told about a program without running it.
#[derive(Debug)]
pub struct Prediction {
    /// What stands in the way of a capture.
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
    let other_api =
        Some(by_libraries(&libraries)).filter(|cause| matches!(cause, Cause::Vulkan | Cause::OsMesa | Cause::Direct3D));
    let gl_libraries: Vec<_> = libraries.into_iter().filter(|library| is_gl(library)).collect();
    let script = which::which(program).ok().filter(|file| interpreter(file).is_ok_and(|found| found.is_some()));
    let obstacle = (other_api.filter(|_| gl_libraries.is_empty()))
        .or_else(|| script.filter(|script| clears_environment(script)).map(Cause::ClearsEnvironment))
        .or_else(|| running_instance(&path));
    Ok(Prediction { obstacle, gl_libraries })
}

/// Why a program could not be started. One whose loader is absent is said not to exist, which misleads.
pub fn explain_failed_start(program: &Path, error: io::Error) -> io::Error {
    match executable(program).map(|path| inspect(&path)) {
        Ok(Err(cause @ Cause::NoLoader { .. })) => io::Error::other(cause),
        _ => error,
    }
}

/// The most likely cause, from what the program and its children did.
pub fn explain(program: &Path, journal: &[u8]) -> Cause {
    let entries: Vec<_> = [(Kind::Ran, program.to_owned())].into_iter().chain(journal::entries(journal)).collect();
    let paths = |wanted: Kind| entries.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, path)| path.as_path());
    // Launchers and GL libraries run static tools such as ldconfig, which say nothing about the real program.
    let is_tool = |path: &Path| path != program && (path.starts_with("/usr/sbin") || path.starts_with("/sbin"));
    // The last that ran is the likeliest to be the real program, and one that loaded GL ends the search.
    let mut seen = BTreeSet::new();
    let candidates: Vec<_> = (entries.iter().rev().take_while(|(kind, _)| *kind != Kind::Loaded))
        .filter(|(kind, path)| matches!(kind, Kind::Ran | Kind::RanWithoutLibrary) && !is_tool(path))
        .filter(|&entry| seen.insert(entry))
        .filter_map(|(kind, path)| Some((*kind, path, executable(path).ok()?)))
        .collect();
    let kept_out = || candidates.iter().find_map(|(.., executable)| inspect(executable).err());
    let cleared = || candidates.iter().find(|(kind, ..)| *kind == Kind::RanWithoutLibrary);
    let started: BTreeSet<_> = paths(Kind::Started).collect();
    // Where the library is injected, nothing else keeps it out of a program that ran.
    let has_started = |executable: &Path| started.iter().any(|path| is_same_file(path, executable));
    let blocked = candidates.iter().find(|(.., executable)| DROP_IN.is_some() && !has_started(executable));
    let libraries: Vec<_> = paths(Kind::Loaded).map(|library| library.to_string_lossy().into_owned()).collect();
    (paths(Kind::Unreachable).next().map(|path| Cause::Sandboxed(path.into())))
        .or_else(kept_out)
        .or_else(|| cleared().map(|(_, path, _)| Cause::EnvironmentCleared(path.into())))
        .or_else(|| blocked.map(|(.., executable)| Cause::InjectionBlocked(executable.clone())))
        .or_else(|| started.iter().copied().find_map(running_instance))
        .unwrap_or_else(|| by_libraries(&libraries))
}
