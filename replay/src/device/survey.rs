//! Opens each device to tell what it offers.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_stream::event::{ContextRequest, DriverSettings, Profile};
use serde::{Deserialize, Serialize};

use super::{Device, choice, is_software, settings};
use crate::backend::{API, DeviceHandle};
use crate::{error::Error, position::Marker};
use glreel_inspect::own_contexts::versions;

/// What one device offers.
#[derive(Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The number that [`Options::device`](crate::Options::device) takes.
    pub number: usize,
    /// Whether the device renders on the CPU.
    pub software: bool,
    /// Why the device cannot be used.
    pub error: Option<String>,
    /// The device's `GL_RENDERER`.
    pub renderer: Option<String>,
    /// The `GL_VERSION` of the latest core-profile context that the device makes.
    pub core: Option<String>,
    /// The same for the compatibility profile.
    pub compatibility: Option<String>,
    /// The same for OpenGL ES 2 and later.
    pub es: Option<String>,
    /// The same for OpenGL ES 1.
    pub es1: Option<String>,
    /// The extensions of the device's most capable context, in order.
    pub extensions: Vec<String>,
}

/// Opens each device in turn, and reports what it offers.
pub fn survey_devices() -> Result<Vec<DeviceReport>, Error> {
    let _marker = Marker::new();
    settings::apply(&DriverSettings::default());
    let survey = |(number, handle): (usize, DeviceHandle)| {
        let report = DeviceReport { number, software: handle.is_known_software(), ..DeviceReport::default() };
        let device = match Device::open(handle) {
            Ok(device) => device,
            Err(error) => return DeviceReport { error: Some(error.to_string()), ..report },
        };
        let version = |requests: &mut dyn Iterator<Item = ContextRequest>| {
            let context = requests.filter_map(|request| device.display.context(&request, None)).next()?;
            device.make_current(Some(&context), [None; 2]).then(|| GL.string(Cmd::glGetString, &[GL_VERSION]))
        };
        let [core, compatibility, es] = [(Profile::Core, 32), (Profile::Compatibility, 0), (Profile::Es, 0)]
            .map(|(profile, least)| version(&mut versions(profile, least)));
        let es1 = version(&mut [ContextRequest { profile: Profile::Es, major: 1, ..Default::default() }].into_iter());
        let (renderer, software) = (Some(device.renderer.clone()), report.software || is_software(&device.renderer));
        let mut extensions: Vec<_> = device.private_caps.extensions.iter().cloned().collect();
        extensions.sort();
        DeviceReport { renderer, software, core, compatibility, es, es1, extensions, ..report }
    };
    let (devices, are_listed) = choice::numbered()?;
    let reports: Vec<_> = devices.into_iter().enumerate().map(survey).collect();
    match are_listed || reports.iter().any(|report| report.error.is_none()) {
        true => Ok(reports),
        false => Err(Error::NoDriver(format!("{API} lists no device, and opens no display without one"))),
    }
}
