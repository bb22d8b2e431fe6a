//! Names the folder of the checkpoints that suit a replay: those of the same records, made in the same way by the same driver.

use std::{collections::BTreeMap, env, fs, path::PathBuf, sync::OnceLock};

use glreel_replay::{Options, Replayer};
use glreel_stream::{Process, wire};

/// The words that drivers begin their variables with. Any one of those may change what is drawn.
#[rustfmt::skip]
const PREFIXES: [&str; 31] = [
    "ACO", "AMD", "ANGLE", "ASAHI", "D3D12", "DRAW", "DRI", "EGL", "ETNA", "FD", "GALLIUM", "GALLIVM", "INTEL", "IR3", "LD",
    "LIBGL", "LP", "MESA", "NIR", "NOUVEAU", "PAN", "R600", "RADEON", "RADV", "SOFTPIPE", "ST", "TGSI", "V3D", "VK", "ZINK",
    "__",
];

/// Mesa's driconf options are variables in lower case.
fn may_reach_driver(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        || name.contains("DEBUG")
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The files of glreel, of the driver and of its settings, as they are once the first device is open.
fn files() -> Option<&'static str> {
    static STAMPS: OnceLock<Option<String>> = OnceLock::new();
    let list = || {
        let mut files = glreel_os::process::own_libraries()?;
        files.extend([env::current_exe().ok()?, PathBuf::from("/etc/drirc")]);
        files.extend(env::home_dir().map(|home| home.join(".drirc")));
        let stamp = |path| fs::metadata(path).map(|file| (file.len(), file.modified().ok())).ok();
        Some(format!("{:?}", Vec::from_iter(files.iter().map(|path| (path, stamp(path))))))
    };
    STAMPS.get_or_init(list).as_deref()
}

/// `None` if the file or the driver cannot be told from others.
pub fn of(process: &Process, replayer: &Replayer, options: &Options) -> Option<String> {
    let variables = BTreeMap::from_iter(env::vars_os().filter(|(name, _)| may_reach_driver(&name.to_string_lossy())));
    let ways = [options.core, options.explain_failures, options.always_zero_storage, replayer.replaces_gles1()];
    let driver = format!("{} {:?} {ways:?} {variables:?} {}", replayer.device(), options.device, files()?);
    Some(format!("{:016x}-{:016x}", process.fingerprint().ok()?, wire::digest(driver.as_bytes())))
}
