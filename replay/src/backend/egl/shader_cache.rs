//! Gives each build of Mesa a shader cache that only replays use. Mesa can crash on what another build has cached.
//!
//! Replays that run at once share a folder, as any two programs on one Mesa do.

use std::{env, ffi::OsString, fs, path::PathBuf};

use glreel_stream::{event::DriverSettings, wire};

use super::library;

const VARIABLE: &str = "MESA_SHADER_CACHE_DIR";
const SWITCH: &str = "MESA_SHADER_CACHE_DISABLE";
const FOLDER: &str = "glreel-shaders";

/// The folder of all the caches.
fn root() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let base =
        folder(VARIABLE).or_else(|| folder("XDG_CACHE_HOME")).or_else(|| Some(env::home_dir()?.join(".cache")))?;
    // A process that a replay starts inherits that replay's folder.
    Some(base.parent().filter(|parent| parent.ends_with(FOLDER)).map_or_else(|| base.join(FOLDER), PathBuf::from))
}

/// A number that changes with the driver's files, and with the settings that change what it compiles.
fn build() -> Option<u64> {
    let mut files = glreel_os::process::own_libraries()?;
    // Before version 24.2, Mesa loads most of itself later, from here if it is set.
    for folder in env::split_paths(&env::var_os("LIBGL_DRIVERS_PATH").unwrap_or_default()) {
        files.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    }
    let stamp = |path: &PathBuf| fs::metadata(path).map(|file| (file.len(), file.modified().ok())).ok();
    let stamps: Vec<_> = files.iter().map(|path| (path, stamp(path))).collect();
    Some(wire::digest(format!("{stamps:?} {:?}", DriverSettings::from_environment()).as_bytes()))
}

/// Loads the drivers, and gives the variable to set before a display is initialised.
pub fn shader_cache_variable() -> Option<(&'static str, OsString)> {
    // This question makes libglvnd load the drivers, whose files choose the cache.
    library::has(library::load().ok()?, std::ptr::null(), "");
    if env::var(SWITCH).is_ok_and(|value| value == "true" || value == "1") {
        return None;
    }
    let folder = root().zip(build()).map(|(root, build)| root.join(format!("{build:016x}")));
    Some(match folder.filter(|folder| fs::create_dir_all(folder).is_ok()) {
        Some(folder) => (VARIABLE, folder.into()),
        None => (SWITCH, "true".into()),
    })
}
