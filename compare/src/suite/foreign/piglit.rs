//! The `traces.yml` of piglit's replayer, whose `traces` was once a list and is now a mapping.

use std::{collections::BTreeMap, fmt};

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Expectation, Trace};

/// Any other label, such as `broken`, `slow` or `flakes`, is only a remark.
const SKIPPING_LABELS: [&str; 5] = ["skip", "unsupported", "fail", "crash", "hang"];
const NO_MERGES: &str = "merge keys (<<) are not supported; write the keys out, or use a plain alias";

#[derive(Deserialize)]
#[serde(expecting = "a mapping with `traces`, as piglit's replayer reads")]
struct File {
    #[serde(deserialize_with = "either_layout")]
    traces: Vec<Trace>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping with `path` and `expectations`")]
struct Listed {
    path: String,
    expectations: Option<Vec<Entry>>,
    #[serde(default, rename = "<<", deserialize_with = "refuse_merge")]
    _merge: (),
}

/// Unknown keys are passed over, as piglit does.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mapping with `checksum` or `label`")]
struct Entry {
    /// Only the list layout has this key.
    device: Option<String>,
    checksum: Option<String>,
    label: Vec<String>,
    text: Option<String>,
    #[serde(rename = "<<", deserialize_with = "refuse_merge")]
    _merge: (),
}

fn refuse_merge<'de, D: Deserializer<'de>>(input: D) -> Result<(), D::Error> {
    IgnoredAny::deserialize(input).and(Err(Error::custom(NO_MERGES)))
}

impl From<Entry> for Expectation {
    fn from(Entry { checksum, label, text, .. }: Entry) -> Self {
        let remark = text.as_deref().and_then(|text| text.lines().next()).map(|line| format!(": {line}"));
        let is_skipped = label.iter().any(|label| SKIPPING_LABELS.contains(&label.as_str()));
        let skip = is_skipped.then(|| format!("it is labelled {}{}", label.join(", "), remark.unwrap_or_default()));
        Self { checksum, skip, ..Self::default() }
    }
}

/// An untagged enum would lose the lines of errors, and read a checksum that has only digits as a number.
struct Layouts;

fn either_layout<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Trace>, D::Error> {
    input.deserialize_any(Layouts)
}

impl<'de> Visitor<'de> for Layouts {
    type Value = Vec<Trace>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list or a mapping of traces")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut traces = Vec::new();
        while let Some(Listed { path, expectations, .. }) = list.next_element()? {
            let mut devices = BTreeMap::new();
            for mut entry in expectations.unwrap_or_default() {
                let unnamed = || Error::custom(format!("an expectation of {path:?} has no `device`"));
                // piglit takes the first entry of a device.
                devices.entry(entry.device.take().ok_or_else(unnamed)?).or_insert(entry.into());
            }
            traces.push(Trace { path, devices });
        }
        Ok(traces)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Self::Value, A::Error> {
        let mut traces = Vec::new();
        while let Some((path, devices)) = mapping.next_entry::<String, BTreeMap<String, Entry>>()? {
            if path == "<<" || devices.contains_key("<<") {
                return Err(Error::custom(NO_MERGES));
            }
            let devices = devices.into_iter().map(|(device, entry)| (device, entry.into())).collect();
            traces.push(Trace { path, devices });
        }
        Ok(traces)
    }
}

pub fn traces(text: &str) -> Result<Vec<Trace>, yaml_serde::Error> {
    yaml_serde::from_str(text.trim_start_matches('\u{feff}')).map(|File { traces }| traces)
}
