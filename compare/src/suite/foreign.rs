//! The suites of other runners, which list traces with a checksum for each device. They are only ever read.

pub(super) mod gpu_trace_perf;
pub(super) mod piglit;

use std::{collections::BTreeMap, collections::BTreeSet, path::Path, time::Duration};

use md5::{Digest, Md5};

use super::{Case, GoldenKind, Selection};

/// These suites set no timeout, and their traces are of whole games.
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Hash {
    #[default]
    Md5,
    Sha256,
}

/// What such a suite says of one trace on one device.
#[derive(Default)]
pub struct Expectation {
    /// The checksum of the last frame.
    pub checksum: Option<String>,
    pub hash: Hash,
    /// Why the trace is not to be run.
    pub skip: Option<String>,
    /// How many more times the last frame is replayed, each time with the same checksum.
    pub loops: u64,
    /// The arguments for apitrace's replayer.
    pub arguments: Vec<String>,
    /// Whether no other case may run meanwhile.
    pub runs_alone: bool,
}

pub(super) struct Trace {
    path: String,
    devices: BTreeMap<String, Expectation>,
}

/// MD5 of the pixels, three bytes each, given with the top row first.
pub fn md5<'a>(rows: impl Iterator<Item = &'a [u8]>) -> String {
    format!("{:x}", rows.fold(Md5::new(), Md5::chain_update).finalize())
}

/// A case for each trace that lists the device.
pub(super) fn cases(traces: Vec<Trace>, folder: &Path, selection: Selection) -> Result<Vec<Case>, String> {
    let devices: BTreeSet<_> = traces.iter().flat_map(|trace| trace.devices.keys().map(String::as_str)).collect();
    let listed = Vec::from_iter(devices.iter().copied()).join(", ");
    let device = match selection.device {
        _ if devices.is_empty() => return Err("the suite lists no trace for any device".to_owned()),
        Some(device) if devices.contains(device) => device,
        Some(device) => return Err(format!("no trace lists the device {device:?}; --device-key takes {listed}")),
        None => return Err(format!("choose whose checksums to use with --device-key, which takes {listed}")),
    };
    let mut cases = BTreeMap::new();
    for Trace { path, mut devices } in traces {
        let Some(expectation) = devices.remove(device) else { continue };
        if path.trim().is_empty() {
            return Err("a trace has an empty path".to_owned());
        }
        let case = Case {
            name: path.clone(),
            capture: selection.traces.unwrap_or(folder).join(&path),
            like_apitrace: true,
            golden: GoldenKind::Checksum,
            timeout: TIMEOUT,
            foreign: Some(expectation),
            ..Case::default()
        };
        if let Some(Case { name, .. }) = cases.insert(path, case) {
            return Err(format!("{name:?} is listed twice for {device}; keep one"));
        }
    }
    Ok(cases.into_values().collect())
}
