//! The TOML of `gpu-trace-perf replay`.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use super::{Expectation, Hash, Trace};

/// That runner takes five pictures of the last frame.
const LOOPS: u64 = 4;

#[derive(Deserialize)]
struct File {
    traces: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    path: String,
    #[serde(default)]
    nonloopable: bool,
    #[serde(default)]
    replay_args: Vec<String>,
    #[serde(default)]
    devices: BTreeMap<String, Entry>,
    #[serde(default, rename = "vram")]
    _vram: IgnoredAny,
    #[serde(default, rename = "sysmem")]
    _sysmem: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    checksum: Option<String>,
    singlethread: bool,
    skip: bool,
    replay_args: Vec<String>,
}

/// Whether some TOML is of this kind. glreel's own has neither key.
pub fn recognises(text: &str) -> bool {
    let has_key = |table: toml::Table| table.contains_key("traces") || table.contains_key("traces_db");
    text.parse().is_ok_and(has_key)
}

pub fn traces(text: &str) -> Result<Vec<Trace>, toml::de::Error> {
    let trace = |Listed { path, nonloopable, replay_args, devices, .. }| {
        let expectation = |entry: Entry| Expectation {
            checksum: entry.checksum,
            hash: Hash::Sha256,
            skip: entry.skip.then(|| "it has `skip = true`".to_owned()),
            loops: if nonloopable { 0 } else { LOOPS },
            arguments: replay_args.iter().cloned().chain(entry.replay_args).collect(),
            runs_alone: entry.singlethread,
        };
        Trace { path, devices: devices.into_iter().map(|(device, entry)| (device, expectation(entry))).collect() }
    };
    toml::from_str(text).map(|File { traces }| traces.into_iter().map(trace).collect())
}
