//! Finds the ways into EGL that need no window.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use glutin_egl_sys::egl::{self, Egl};

use super::library::{self, Handle, has, lists};

const EGL_PLATFORM_SURFACELESS_MESA: u32 = 0x31DD;
const MAX_DEVICES: usize = 64;

/// A device that is not yet open.
#[derive(Clone, Copy)]
pub enum DeviceHandle {
    Enumerated { handle: Handle, software: bool },
    Surfaceless,
    DefaultDisplay,
}

/// The devices that the platform lists, or why its library does not load.
pub fn listed_devices() -> Result<Vec<DeviceHandle>, String> {
    let (egl, mut handles, mut count) = (library::load()?, [null(); MAX_DEVICES], 0);
    let offered = ["EGL_EXT_device_base", "EGL_EXT_device_enumeration"].iter().any(|name| has(egl, null(), name));
    if offered && egl.QueryDevicesEXT.is_loaded() && egl.QueryDeviceStringEXT.is_loaded() {
        // SAFETY: the length is the array's.
        unsafe { egl.QueryDevicesEXT(MAX_DEVICES as i32, handles.as_mut_ptr(), &mut count) };
    }
    // SAFETY: the device is one that EGL listed, and it returns null or a terminated string.
    let is_software =
        |handle| unsafe { lists(egl.QueryDeviceStringEXT(handle, egl::EXTENSIONS as i32), "EGL_MESA_device_software") };
    let device = |handle| DeviceHandle::Enumerated { handle, software: is_software(handle) };
    Ok(handles.into_iter().take(count as usize).map(device).collect())
}

/// The ways to get a display where no device is listed or none opens. There is at least one.
pub fn fallback_devices() -> Vec<DeviceHandle> {
    let is_surfaceless = library::load().is_ok_and(|egl| has(egl, null(), "EGL_MESA_platform_surfaceless"));
    is_surfaceless.then_some(DeviceHandle::Surfaceless).into_iter().chain([DeviceHandle::DefaultDisplay]).collect()
}

impl DeviceHandle {
    /// Whether the platform says so, without the device being opened.
    pub fn is_known_software(self) -> bool {
        matches!(self, Self::Enumerated { software: true, .. })
    }

    /// Gives the initialised display. That is never terminated, as every replayer of the process has the same one.
    pub(super) fn initialize(self, egl: &Egl) -> Result<Handle, String> {
        // SAFETY: the native display is a listed device or null, as its platform asks, and there are no attributes.
        let on_platform = |platform, native: Handle| unsafe {
            let is_offered = egl.GetPlatformDisplayEXT.is_loaded();
            if is_offered { egl.GetPlatformDisplayEXT(platform, native as *mut c_void, null()) } else { null() }
        };
        let (display, what) = match self {
            Self::Enumerated { handle, .. } => (on_platform(egl::PLATFORM_DEVICE_EXT, handle), "the device"),
            Self::Surfaceless => (
                on_platform(EGL_PLATFORM_SURFACELESS_MESA, null()),
                "EGL lists no device, and its surfaceless platform",
            ),
            // SAFETY: null is `EGL_DEFAULT_DISPLAY`.
            Self::DefaultDisplay => (unsafe { egl.GetDisplay(null()) }, "EGL lists no device, and its default display"),
        };
        // SAFETY: EGL checks the display, and the version is not asked for.
        match unsafe { (egl.Initialize(display, null_mut(), null_mut()), egl.GetError()) } {
            (0, error) => Err(format!("{what} does not open (EGL error {error:#x})")),
            _ => Ok(display),
        }
    }
}
