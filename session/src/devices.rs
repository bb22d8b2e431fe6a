//! What the devices of this machine offer.

use anyhow::Result;
use glreel_replay::DeviceReport;
use serde::{Deserialize, Serialize};

use crate::worker::{Host, Request, Setup};

#[derive(Serialize, Deserialize)]
pub(crate) struct Survey;

impl Request for Survey {
    type Event = ();
    type Answer = Result<Vec<DeviceReport>, String>;

    fn serve(self, _: &mut Host) -> Result<Self::Answer> {
        Ok(glreel_replay::survey_devices().map_err(|error| error.to_string()))
    }
}

/// The inner error tells why there is no device.
pub fn survey() -> Result<Result<Vec<DeviceReport>, String>> {
    Setup::new("doctor").start(None)?.ask(&Survey)
}
