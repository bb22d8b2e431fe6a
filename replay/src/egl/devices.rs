//! Finds the ways into EGL that need no window, and chooses the one that is most like a capture's driver.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use glreel_stream::event::Driver;
use glutin_egl_sys::egl;

use super::library::{Library, lists};
use super::{Display, Handle};
use crate::Error;

const EGL_PLATFORM_SURFACELESS_MESA: u32 = 0x31DD;
const MAX_DEVICES: usize = 64;

#[derive(Clone, Copy)]
pub enum Device {
    Enumerated { handle: Handle, software: bool },
    Surfaceless,
    DefaultDisplay,
}

pub fn is_software(renderer: &str) -> bool {
    renderer.starts_with("llvmpipe") || renderer.starts_with("softpipe")
}

fn enumerated(library: &Library) -> Vec<Device> {
    let (egl, mut handles, mut count) = (&library.egl, [null(); MAX_DEVICES], 0);
    let offered = ["EGL_EXT_device_base", "EGL_EXT_device_enumeration"].iter().any(|name| library.has(null(), name));
    if offered && egl.QueryDevicesEXT.is_loaded() && egl.QueryDeviceStringEXT.is_loaded() {
        // SAFETY: the length is the array's.
        unsafe { egl.QueryDevicesEXT(MAX_DEVICES as i32, handles.as_mut_ptr(), &mut count) };
    }
    // SAFETY: the device is one that EGL listed, and it returns null or a terminated string.
    let is_software =
        |handle| unsafe { lists(egl.QueryDeviceStringEXT(handle, egl::EXTENSIONS as i32), "EGL_MESA_device_software") };
    let device = |handle| Device::Enumerated { handle, software: is_software(handle) };
    handles.into_iter().take(count as usize).map(device).collect()
}

/// The devices, and then the displays that stand in for them where none is listed or none opens.
fn candidates(library: &Library) -> (Vec<Device>, Vec<Device>) {
    let surfaceless = library.has(null(), "EGL_MESA_platform_surfaceless").then_some(Device::Surfaceless);
    (enumerated(library), surfaceless.into_iter().chain([Device::DefaultDisplay]).collect())
}

/// As `glreel doctor` numbers them.
pub fn numbered(library: &Library) -> Vec<Device> {
    let (devices, stand_ins) = candidates(library);
    if devices.is_empty() { stand_ins } else { devices }
}

impl Device {
    pub fn is_known_software(self) -> bool {
        matches!(self, Self::Enumerated { software: true, .. })
    }

    /// Its initialised display. That is never terminated, as every replayer of the process has the same one.
    pub fn initialize(self, library: &Library) -> Result<Handle, Error> {
        let egl = &library.egl;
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
            (0, error) => Err(Error::NoDriver(format!("{what} does not open (EGL error {error:#x})"))),
            _ => Ok(display),
        }
    }
}

const SAME_RENDERER: u8 = 3;

/// A renderer's name goes on with the versions of its driver, in brackets or after a slash.
fn likeness(display: &Display, captured: &Driver) -> u8 {
    let model = |renderer: &str| {
        [" (", "/"].iter().fold(renderer, |text, end| text.split(end).next().unwrap_or(text)).to_lowercase()
    };
    let maker = |vendor: &str| vendor.split_whitespace().next().map(str::to_lowercase);
    if display.renderer == captured.renderer {
        SAME_RENDERER
    } else if model(&display.renderer) == model(&captured.renderer) {
        2
    } else {
        u8::from(maker(&display.vendor) == maker(&captured.vendor))
    }
}

/// The first of the devices that are most like the captured driver. Each that is tried has to be opened.
fn likest(library: &'static Library, devices: &[Device], captured: Option<&Driver>) -> Option<Result<Display, Error>> {
    let (mut best, mut failure) = (None, None);
    let captured = captured.filter(|captured| devices.len() > 1 && !captured.renderer.is_empty());
    for &device in devices {
        match Display::on(library, device) {
            Ok(display) => match captured.map_or(SAME_RENDERER, |captured| likeness(&display, captured)) {
                SAME_RENDERER => return Some(Ok(display)),
                likeness if best.is_none_or(|(most, _)| likeness > most) => best = Some((likeness, device)),
                _ => {}
            },
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    best.map(|(_, device)| Display::on(library, device)).or(failure.map(Err))
}

impl Display {
    /// The device with this number, or with this in its renderer's name.
    pub fn named(library: &'static Library, wanted: &str) -> Result<Self, Error> {
        let devices = numbered(library);
        let named = |display: &Self| display.driver.to_lowercase().contains(&wanted.to_lowercase());
        let found = match wanted.parse::<usize>() {
            Ok(number) => devices.get(number).map(|&device| Self::on(library, device)).transpose()?,
            Err(_) => devices.iter().filter_map(|&device| Self::on(library, device).ok()).find(named),
        };
        found.ok_or_else(|| Error::NoSuchDevice(wanted.to_owned()))
    }

    pub fn like(library: &'static Library, captured: Option<&Driver>, prefer_software: bool) -> Result<Self, Error> {
        let (devices, stand_ins) = candidates(library);
        let (preferred, others): (Vec<_>, Vec<_>) =
            devices.into_iter().partition(|device| device.is_known_software() == prefer_software);
        let mut failure = None;
        for (devices, captured) in [(preferred, captured), (others, captured), (stand_ins, None)] {
            match likest(library, &devices, captured) {
                Some(Ok(display)) => return Ok(display),
                result => failure = failure.or(result),
            }
        }
        failure.expect("the default display was tried")
    }
}
