//! The keys of `[defaults]` and `[[case]]`. Each is checked while it is read, so that an error has its line.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use glreel_stream::{FrameEnd, FrameSet};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::{Spanned, Value};

use crate::Tolerance;
use crate::suite::{Case, GoldenKind};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub capture: Option<Spanned<String>>,
    pub name: Option<Spanned<String>>,
    #[serde(deserialize_with = "frames")]
    frames: Option<String>,
    golden: Option<GoldenKind>,
    tolerance: Option<Tolerance>,
    #[serde(deserialize_with = "timeout")]
    timeout: Option<Duration>,
    allow: Option<Vec<String>>,
    #[serde(deserialize_with = "expected_failures")]
    expect_failure: Option<Vec<(String, String)>>,
    process: Option<usize>,
    #[serde(deserialize_with = "frame_end")]
    frame_end: Option<FrameEnd>,
    like_apitrace: Option<bool>,
}

fn checked<T, E: Error>(result: Result<T, impl Display>) -> Result<Option<T>, E> {
    result.map(Some).map_err(E::custom)
}

fn frames<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let text = match Value::deserialize(input)? {
        Value::String(text) => text,
        Value::Integer(frame) => frame.to_string(),
        _ => return Err(Error::custom("`frames` is a number, or a string such as \"0-9,last\"")),
    };
    checked(text.parse::<FrameSet>().map(|_| text))
}

fn frame_end<'de, D: Deserializer<'de>>(input: D) -> Result<Option<FrameEnd>, D::Error> {
    checked(String::deserialize(input)?.parse())
}

fn timeout<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    let timeout = f64::deserialize(input).ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    checked(timeout.filter(|timeout| !timeout.is_zero()).ok_or("`timeout` is a number of seconds above 0"))
}

fn expected_failures<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<(String, String)>>, D::Error> {
    checked(match Value::deserialize(input)? {
        Value::String(reason) => Ok(vec![("*".to_owned(), reason)]),
        table => table.try_into::<BTreeMap<String, String>>().map(Vec::from_iter).map_err(
            |_| "`expect-failure` is a reason in quotes, or one for each device: { \"llvmpipe\" = \"the reason\" }",
        ),
    })
}

impl Settings {
    /// A key that is set here replaces the whole of its default.
    pub fn case(&self, defaults: &Self, name: String, capture: PathBuf, folder: &Path) -> Result<Case, String> {
        let golden = self.golden.or(defaults.golden).unwrap_or_default();
        // The suite's tolerance is for its images, so one case may still choose a checksum.
        let inherited = defaults.tolerance.as_ref().filter(|_| self.golden != Some(GoldenKind::Checksum));
        let tolerance = self.tolerance.as_ref().or(inherited);
        if golden == GoldenKind::Checksum && tolerance.is_some() {
            return Err("a checksum is exact; remove `tolerance`, or set `golden = \"image\"`".to_owned());
        }
        let mut tolerance = tolerance.cloned().unwrap_or_default();
        tolerance.prepare(folder).map_err(|error| error.to_string())?;
        Ok(Case {
            name,
            capture,
            process: self.process.or(defaults.process),
            frame_end: self.frame_end.or(defaults.frame_end),
            like_apitrace: self.like_apitrace.or(defaults.like_apitrace).unwrap_or_default(),
            frames: self.frames.as_ref().or(defaults.frames.as_ref()).cloned(),
            golden,
            tolerance,
            timeout: self.timeout.or(defaults.timeout).unwrap_or(TIMEOUT),
            allowed_diagnostics: self.allow.as_ref().or(defaults.allow.as_ref()).cloned().unwrap_or_default(),
            expected_failures: (self.expect_failure.as_ref().or(defaults.expect_failure.as_ref()).cloned())
                .unwrap_or_default(),
            foreign: None,
        })
    }
}
