//! Reads a suite. glreel's own format is the one that `docs/suites.md` describes, and every later release must read it.

use std::path::{Component, Path, PathBuf};
use std::{collections::BTreeMap, collections::BTreeSet, fmt::Display, fs, time::Duration};

use glob::{MatchOptions, Pattern};
use glreel_stream::{FrameEnd, FrameSet};
use serde::{Deserialize, Deserializer, de};
use toml::{Spanned, Value};

use super::foreign::{self, gpu_trace_perf, piglit};
use super::{Case, GoldenKind, Selection, Suite};
use crate::Tolerance;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// The byte offset of what is wrong, and why.
type Mistake = (usize, String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    captures: Vec<Spanned<String>>,
    goldens: Option<PathBuf>,
    #[serde(default)]
    defaults: Settings,
    #[serde(default)]
    case: Vec<Spanned<Settings>>,
}

pub fn read(path: &Path, selection: Selection) -> Result<Suite, Error> {
    let bytes = fs::read(path).map_err(|error| Error(error.to_string()))?;
    glreel_stream::lfs::check(&bytes).map_err(|error| Error(error.to_string()))?;
    let at_line = |(offset, cause): Mistake| {
        Error(format!("line {}: {cause}", bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count() + 1))
    };
    let in_toml = |error: toml::de::Error| {
        at_line((error.span().map_or(0, |span| span.start), error.message().trim_end().to_owned()))
    };
    let is_yaml =
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case("yml") || end.eq_ignore_ascii_case("yaml"));
    let not_utf8 = format!("this is not UTF-8{}; save it so", if is_yaml { "" } else { ", which TOML requires" });
    let text = str::from_utf8(&bytes).map_err(|error| at_line((error.valid_up_to(), not_utf8)))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    if is_yaml || gpu_trace_perf::recognises(text) {
        let traces = match is_yaml {
            true => piglit::traces(text).map_err(|error| Error(error.to_string())),
            false => gpu_trace_perf::traces(text).map_err(in_toml),
        };
        let cases = foreign::cases(traces?, folder, selection).map_err(Error)?;
        return Ok(Suite { name, goldens: PathBuf::new(), owns_goldens: false, cases });
    }
    let file: File = toml::from_str(text).map_err(in_toml)?;
    let is_empty = file.captures.is_empty() && file.case.is_empty();
    if selection.traces.is_some() && !is_empty {
        return Err(Error("--traces is for the suites of other runners; paths in this one start at its folder".into()));
    }
    let cases = cases(&file, folder).map_err(at_line)?;
    if cases.is_empty() {
        return Err(Error("the suite has no case; add `captures = [\"*.reel\"]` or a [[case]]".to_owned()));
    }
    let own = folder.join(format!("{name}.goldens"));
    let goldens = file.goldens.map_or_else(|| own.clone(), |goldens| folder.join(goldens));
    Ok(Suite { name, owns_goldens: goldens == own, goldens, cases })
}

fn cases(file: &File, folder: &Path) -> Result<Vec<Case>, Mistake> {
    if let Some(key) = file.defaults.capture.as_ref().or(file.defaults.name.as_ref()) {
        return Err((key.span().start, "`capture` and `name` belong to a [[case]], not to [defaults]".to_owned()));
    }
    let mut cases = BTreeMap::new();
    let mut add = |at: usize, name: String, capture: PathBuf, settings: &Settings| {
        if name.trim().is_empty() {
            return Err((at, "this case's `name` is empty".to_owned()));
        }
        let case = settings.case(&file.defaults, name.clone(), capture, folder).map_err(|cause| (at, cause))?;
        let repeated = || (at, format!("two cases are named {name:?}; list it once, or give each [[case]] a `name`"));
        cases.insert(name.clone(), case).map_or(Ok(()), |_| Err(repeated()))
    };
    let mut singled_out = BTreeSet::new();
    for table in &file.case {
        let (at, settings) = (table.span().start, table.get_ref());
        let pattern = settings.capture.as_ref().ok_or((at, "this [[case]] has no `capture`".to_owned()))?;
        for (name, capture) in matches(pattern, folder)? {
            singled_out.insert(capture.clone());
            add(at, settings.name.as_ref().map_or(name, |name| name.get_ref().clone()), capture, settings)?;
        }
    }
    for pattern in &file.captures {
        for (name, capture) in matches(pattern, folder)? {
            if !singled_out.contains(&capture) {
                add(pattern.span().start, name, capture, &Settings::default())?;
            }
        }
    }
    Ok(cases.into_values().collect())
}

/// The name and path of each capture that a path or glob stands for. There is at least one.
fn matches(pattern: &Spanned<String>, folder: &Path) -> Result<Vec<(String, PathBuf)>, Mistake> {
    let (at, pattern) = (pattern.span().start, pattern.get_ref());
    // With no `.` in it, a path from a glob equals the same path written out.
    let plain = |path: &Path| path.components().filter(|part| *part != Component::CurDir).collect::<PathBuf>();
    let (folder, literal) = (plain(folder), plain(&folder.join(pattern)));
    let mut paths = vec![literal];
    if !paths[0].is_file() {
        let whole = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(pattern);
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let found = glob::glob_with(&whole.to_string_lossy(), options)
            .map_err(|error| (at, format!("{pattern:?} is not a glob: {}", error.msg)))?;
        paths = found.collect::<Result<_, _>>().map_err(|error| (at, error.to_string()))?;
        paths.retain(|path| !path.is_dir());
    }
    if paths.is_empty() {
        return Err((at, format!("no file matches {pattern:?}; paths start at the suite's folder, and use /")));
    }
    let named = |path: PathBuf| {
        let stem = path.strip_prefix(&folder).unwrap_or(&path).with_extension("");
        let parts = stem.components().filter(|part| matches!(part, Component::Normal(_)));
        (super::goldens::with_slashes(&parts.collect::<PathBuf>()), path)
    };
    Ok(paths.iter().map(|path| named(plain(path))).collect())
}

const TIMEOUT: Duration = Duration::from_secs(60);

/// The keys of `[defaults]` and `[[case]]`. Each is checked while it is read, so that an error has its line.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    capture: Option<Spanned<String>>,
    name: Option<Spanned<String>>,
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

fn checked<T, E: de::Error>(result: Result<T, impl Display>) -> Result<Option<T>, E> {
    result.map(Some).map_err(E::custom)
}

fn frames<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let text = match Value::deserialize(input)? {
        Value::String(text) => text,
        Value::Integer(frame) => frame.to_string(),
        _ => return Err(de::Error::custom("`frames` is a number, or a string such as \"0-9,last\"")),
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
    fn case(&self, defaults: &Self, name: String, capture: PathBuf, folder: &Path) -> Result<Case, String> {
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
