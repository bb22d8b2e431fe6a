//! Gives the driver the environment variables that it reads as it starts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{collections::BTreeSet, env, ffi::OsStr, sync::OnceLock};

use glreel_stream::event::DriverSettings;

use crate::backend;

static MAY_SET_VARIABLES: AtomicBool = AtomicBool::new(false);

/// Lets the first replayer of this process set the capture's driver settings, and the folder of the shader cache, as
/// environment variables. Drivers take them in no other way. Without this, a setting that is not in force is a
/// diagnostic.
///
/// # Safety
/// While that replayer is being made, no other thread may read or change the environment except through [`std::env`].
pub unsafe fn allow_environment_changes() {
    MAY_SET_VARIABLES.store(true, Relaxed);
}

/// Gives the variables that were set, which leaves out those that the user had set.
fn set_variables(settings: &DriverSettings) -> BTreeSet<String> {
    let mut applied = BTreeSet::new();
    if !MAY_SET_VARIABLES.load(Relaxed) {
        return applied;
    }
    // SAFETY: `allow_environment_changes` was promised that this is safe, and no driver has started a thread yet.
    let set = |name: &str, value: &OsStr| unsafe { env::set_var(name, value) };
    for (name, value) in &settings.0 {
        if DriverSettings::is_allowed(name, value) && env::var_os(name).is_none() {
            set(name, value.as_ref());
            applied.insert(name.clone());
        }
    }
    if let Some((name, value)) = backend::shader_cache_variable() {
        set(name, &value);
    }
    applied
}

/// Comes before any use of the back end. Only the first settings are applied, since a driver reads them once.
///
/// Gives each way in which the driver's settings are neither these nor the user's, with the next step.
pub fn apply(settings: &DriverSettings) -> Vec<(String, &'static str)> {
    static APPLIED: OnceLock<BTreeSet<String>> = OnceLock::new();
    const APART: &str = "replay each capture in a process of its own, or set the variable for both";
    let (applied, mut unmet) = (APPLIED.get_or_init(|| set_variables(settings)), Vec::new());
    for (name, value) in &settings.0 {
        let missing = || format!("the capture was made with {name}={value}, which is not in force");
        match env::var_os(name) {
            _ if !DriverSettings::is_allowed(name, value) => unmet.push((
                format!("the file asks for a value of {name:.80} that glreel does not apply"),
                "if you trust the file, set the variable that `glreel info` shows",
            )),
            Some(actual) if actual == **value || !applied.contains(name) => {}
            None if !MAY_SET_VARIABLES.load(Relaxed) => unmet.push((missing(), "set it before the replay starts")),
            _ => unmet.push((missing(), APART)),
        }
    }
    let others = applied.iter().filter(|name| !settings.0.contains_key(*name));
    unmet.extend(
        others.map(|name| (format!("{name} is in force for another capture, and was not for this one"), APART)),
    );
    unmet
}
