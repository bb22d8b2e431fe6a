//! Chooses the device that the user names, or else the one that is most like a capture's driver.

use glreel_stream::event::Driver;

use super::Device;
use crate::backend::{self, DeviceHandle};
use crate::error::Error;

const SAME_RENDERER: u8 = 3;

/// A renderer's name goes on with the versions of its driver, in brackets or after a slash.
fn likeness(device: &Device, captured: &Driver) -> u8 {
    let model = |renderer: &str| {
        [" (", "/"].iter().fold(renderer, |text, end| text.split(end).next().unwrap_or(text)).to_lowercase()
    };
    let maker = |vendor: &str| vendor.split_whitespace().next().map(str::to_lowercase);
    if device.renderer == captured.renderer {
        SAME_RENDERER
    } else if model(&device.renderer) == model(&captured.renderer) {
        2
    } else {
        u8::from(maker(&device.vendor) == maker(&captured.vendor))
    }
}

/// The first of the devices that are most like the captured driver. Each that is tried has to be opened.
fn most_alike(devices: &[DeviceHandle], captured: Option<&Driver>) -> Option<Result<Device, Error>> {
    let (mut best, mut failure) = (None, None);
    let captured = captured.filter(|captured| devices.len() > 1 && !captured.renderer.is_empty());
    for &handle in devices {
        match Device::open(handle) {
            Ok(device) => match captured.map_or(SAME_RENDERER, |captured| likeness(&device, captured)) {
                SAME_RENDERER => return Some(Ok(device)),
                likeness if best.is_none_or(|(most, _)| likeness > most) => best = Some((likeness, handle)),
                _ => {}
            },
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    best.map(|(_, handle)| Device::open(handle)).or(failure.map(Err))
}

/// The devices as `glreel doctor` numbers them, and whether the platform listed them.
pub(super) fn numbered() -> Result<(Vec<DeviceHandle>, bool), Error> {
    let listed = backend::listed_devices().map_err(Error::NoDriver)?;
    Ok(if listed.is_empty() { (backend::fallback_devices(), false) } else { (listed, true) })
}

/// Opens the device with this number, or with this in its renderer's name.
pub fn named(wanted: &str) -> Result<Device, Error> {
    let (devices, _) = numbered()?;
    let is_named = |device: &Device| device.driver.to_lowercase().contains(&wanted.to_lowercase());
    let found = match wanted.parse::<usize>() {
        Ok(number) => devices.get(number).copied().map(Device::open).transpose()?,
        Err(_) => devices.into_iter().filter_map(|handle| Device::open(handle).ok()).find(is_named),
    };
    found.ok_or_else(|| Error::NoSuchDevice(wanted.to_owned()))
}

/// Opens the device that is most like the captured driver, from among the preferred kind if any of those opens.
pub fn like(captured: Option<&Driver>, prefer_software: bool) -> Result<Device, Error> {
    let listed = backend::listed_devices().map_err(Error::NoDriver)?;
    let (preferred, others): (Vec<_>, Vec<_>) =
        listed.into_iter().partition(|device| device.is_known_software() == prefer_software);
    let mut failure = None;
    for (devices, captured) in [(preferred, captured), (others, captured), (backend::fallback_devices(), None)] {
        match most_alike(&devices, captured) {
            Some(Ok(device)) => return Ok(device),
            result => failure = failure.or(result),
        }
    }
    failure.expect("a fallback device was tried")
}
