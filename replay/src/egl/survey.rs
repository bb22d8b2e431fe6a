//! Opens each device to tell what it offers.

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use glreel_stream::event::{ContextRequest, DriverSettings, Profile};
use serde::Serialize;

use super::devices::{self, Device};
use super::{Display, GL, Library, is_software, versions};
use crate::Error;
use crate::position::Marker;

/// What one EGL device offers.
#[derive(Debug, Default, Serialize, serde::Deserialize)]
pub struct DeviceReport {
    pub number: usize,
    pub software: bool,
    /// Why it cannot be used.
    pub error: Option<String>,
    pub renderer: Option<String>,
    /// The `GL_VERSION` of each kind of context that it makes.
    pub core: Option<String>,
    pub compatibility: Option<String>,
    pub es: Option<String>,
    pub es1: Option<String>,
    pub extensions: Vec<String>,
}

pub fn survey_devices() -> Result<Vec<DeviceReport>, Error> {
    let _marker = Marker::new();
    let library = Library::load(&DriverSettings::default())?;
    let survey = |(number, device): (usize, Device)| {
        let report = DeviceReport { number, software: device.is_known_software(), ..DeviceReport::default() };
        let display = match Display::on(library, device) {
            Ok(display) => display,
            Err(error) => return DeviceReport { error: Some(error.to_string()), ..report },
        };
        let version = |requests: &mut dyn Iterator<Item = ContextRequest>| {
            let context = requests.filter_map(|request| display.context(&request, None)).next()?;
            display.make_current(Some(&context), [None; 2]).then(|| GL.string(Cmd::glGetString, &[GL_VERSION]))
        };
        let [core, compatibility, es] = [(Profile::Core, 32), (Profile::Compatibility, 0), (Profile::Es, 0)]
            .map(|(profile, least)| version(&mut versions(profile, least)));
        let es1 = version(&mut [ContextRequest { profile: Profile::Es, major: 1, ..Default::default() }].into_iter());
        let (renderer, software) = (Some(display.renderer.clone()), report.software || is_software(&display.renderer));
        let mut extensions: Vec<_> = display.helper_caps.extensions.iter().cloned().collect();
        extensions.sort();
        DeviceReport { renderer, software, core, compatibility, es, es1, extensions, ..report }
    };
    let devices = devices::numbered(library);
    let reports: Vec<_> = devices.iter().copied().enumerate().map(survey).collect();
    match devices[0] {
        Device::Enumerated { .. } => Ok(reports),
        _ if reports.iter().any(|report| report.error.is_none()) => Ok(reports),
        _ => Err(Error::NoDriver("EGL lists no device, and opens no display without one".to_owned())),
    }
}
