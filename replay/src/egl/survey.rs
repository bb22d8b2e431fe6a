//! Opens each device to tell what it offers.

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use glreel_stream::event::{ContextRequest, Profile};
use glutin::api::egl::device::Device;
use serde::Serialize;

use super::{Display, GL, devices, is_software};
use crate::Error;
use crate::whereabouts::Marker;

/// What one EGL device offers.
#[derive(Debug, Default, Serialize)]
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
    let survey = |(number, device): (usize, &Device)| {
        let report = DeviceReport { number, software: is_software(device), ..DeviceReport::default() };
        let display = match Display::on(device) {
            Ok(display) => display,
            Err(error) => return DeviceReport { error: Some(error.to_string()), ..report },
        };
        let renderer = Some(GL.string(Cmd::glGetString, &[GL_RENDERER]));
        let kinds = [(Profile::Core, 3, 2), (Profile::Compatibility, 1, 0), (Profile::Es, 2, 0), (Profile::Es, 1, 0)];
        let [core, compatibility, es, es1] = kinds.map(|(profile, major, minor)| {
            let context = display.context(&ContextRequest { profile, major, minor, ..Default::default() }, None)?;
            display.make_current(Some(&context), [None; 2]).then(|| GL.string(Cmd::glGetString, &[GL_VERSION]))
        });
        let mut extensions: Vec<_> = display.helper_caps.extensions.iter().cloned().collect();
        extensions.sort();
        DeviceReport { renderer, core, compatibility, es, es1, extensions, ..report }
    };
    Ok(devices()?.iter().enumerate().map(survey).collect())
}
