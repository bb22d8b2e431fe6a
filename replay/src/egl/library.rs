//! Loads EGL, and gives the driver the environment that it reads as it starts.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glreel_stream::event::DriverSettings;
use glutin_egl_sys::egl::{self, Egl};

use super::{Handle, shader_cache};
use crate::Error;

static MAY_SET_VARIABLES: AtomicBool = AtomicBool::new(false);
static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();

/// Lets the first replayer of this process set the capture's driver settings, and the folder of the shader cache, as
/// environment variables. Drivers take them in no other way. Without this, a setting that is not in force is a
/// diagnostic.
///
/// # Safety
/// While that replayer is being made, no other thread may read or change the environment except through [`std::env`].
pub unsafe fn allow_environment_changes() {
    MAY_SET_VARIABLES.store(true, Relaxed);
}

pub struct Library {
    pub egl: Egl,
    /// The variables that were set from a capture, and not by the user.
    applied: BTreeSet<String>,
}

// SAFETY: the table holds only the addresses of EGL's functions, which any thread may call.
unsafe impl Send for Library {}
// SAFETY: the same.
unsafe impl Sync for Library {}

/// It is never unloaded, as a driver's threads outlive its displays.
fn open() -> Result<Egl, libloading::Error> {
    // SAFETY: this is the system's EGL, whose eglGetProcAddress has this signature.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new("libEGL.so.1")?));
        let look_up = library.get::<extern "C" fn(*const c_char) -> *const c_void>(b"eglGetProcAddress")?;
        Ok(Egl::load_with(|name| match library.get::<*const c_void>(name.as_bytes()) {
            Ok(function) => *function,
            Err(_) => CString::new(name).map_or(null(), |name| look_up(name.as_ptr())),
        }))
    }
}

/// Whether a string of EGL's, which may be null, lists an extension.
///
/// # Safety
/// `extensions` is null or terminated.
pub unsafe fn lists(extensions: *const c_char, extension: &str) -> bool {
    // SAFETY: the caller vouches for it.
    let text = (!extensions.is_null()).then(|| unsafe { CStr::from_ptr(extensions) }.to_string_lossy());
    text.is_some_and(|text| text.split(' ').any(|listed| listed == extension))
}

impl Library {
    fn start(settings: &DriverSettings) -> Result<Self, String> {
        let may_set = MAY_SET_VARIABLES.load(Relaxed);
        // SAFETY: `allow_environment_changes` was promised that this is safe, and no driver has started a thread yet.
        let set = |name: &str, value: &std::ffi::OsStr| unsafe { env::set_var(name, value) };
        let mut applied = BTreeSet::new();
        for (name, value) in &settings.0 {
            if may_set && DriverSettings::is_allowed(name, value) && env::var_os(name).is_none() {
                set(name, value.as_ref());
                applied.insert(name.clone());
            }
        }
        let library = Self { egl: open().map_err(|error| error.to_string())?, applied };
        // This question makes libglvnd load the drivers, whose files choose the cache.
        library.has(null(), "");
        if let Some((name, value)) = may_set.then(shader_cache::variable).flatten() {
            set(name, &value);
        }
        Ok(library)
    }

    /// Only the settings of the first call are applied, since a driver reads them once.
    pub fn load(settings: &DriverSettings) -> Result<&'static Self, Error> {
        LIBRARY.get_or_init(|| Self::start(settings)).as_ref().map_err(|reason| Error::NoDriver(reason.clone()))
    }

    pub fn loaded() -> Option<&'static Self> {
        LIBRARY.get()?.as_ref().ok()
    }

    /// Whether an initialised display has an extension or, given null, EGL itself.
    pub fn has(&self, display: Handle, extension: &str) -> bool {
        // SAFETY: EGL checks the display, and returns null or a terminated string.
        unsafe { lists(self.egl.QueryString(display, egl::EXTENSIONS as i32), extension) }
    }

    /// Each way in which the driver's settings are neither a capture's nor the user's, with the next step.
    pub fn unmet(&self, settings: &DriverSettings) -> Vec<(String, &'static str)> {
        const APART: &str = "replay each capture in a process of its own, or set the variable for both";
        let mut unmet = Vec::new();
        for (name, value) in &settings.0 {
            let missing = || format!("the capture was made with {name}={value}, which is not in force");
            match env::var_os(name) {
                _ if !DriverSettings::is_allowed(name, value) => unmet.push((
                    format!("the file asks for a value of {name:.80} that glreel does not apply"),
                    "if you trust the file, set the variable that `glreel info` shows",
                )),
                Some(actual) if actual == **value || !self.applied.contains(name) => {}
                None if !MAY_SET_VARIABLES.load(Relaxed) => unmet.push((missing(), "set it before the replay starts")),
                _ => unmet.push((missing(), APART)),
            }
        }
        let others = self.applied.iter().filter(|name| !settings.0.contains_key(*name));
        unmet.extend(
            others.map(|name| (format!("{name} is in force for another capture, and was not for this one"), APART)),
        );
        unmet
    }
}
