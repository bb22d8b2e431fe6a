//! The counters of a GPU's vendor, in batches that the driver can take in one pass.

mod amd;
mod intel;

use glreel_gl_api::enums::*;

use super::Value;
use super::driver::{Driver, Stop, failed};

/// Longer than any name of a counter or group.
const NAME_ROOM: usize = 1024;

#[derive(Clone)]
struct Counter {
    /// With its group's, as in `Group/Counter`.
    name: String,
    /// AMD's number for it, or its offset in Intel's result.
    place: u32,
    /// Its type, by either extension's name.
    kind: u32,
}

#[derive(Clone, Copy)]
enum Source {
    Amd { group: u32 },
    Intel { query: u32, result_size: u32 },
}

#[derive(Clone)]
pub struct Batch {
    source: Source,
    counters: Vec<Counter>,
    /// How many of them can be active together.
    at_once: usize,
}

/// What a driver has.
pub struct Offer {
    groups: Vec<Batch>,
    /// Why there are no others.
    shortfall: Option<String>,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

impl Counter {
    /// Reads its value from the start of `bytes`, and gives that value's size too.
    fn decode(&self, bytes: &[u8]) -> Result<(Value, usize), String> {
        let (narrow, wide) = (bytes.first_chunk::<4>().copied(), bytes.first_chunk::<8>().copied());
        let decoded = match self.kind {
            GL_UNSIGNED_INT | GL_PERFQUERY_COUNTER_DATA_UINT32_INTEL | GL_PERFQUERY_COUNTER_DATA_BOOL32_INTEL => {
                narrow.map(|bytes| (Value::Whole(u32::from_ne_bytes(bytes).into()), 4))
            }
            GL_UNSIGNED_INT64_AMD | GL_PERFQUERY_COUNTER_DATA_UINT64_INTEL => {
                wide.map(|bytes| (Value::Whole(u64::from_ne_bytes(bytes)), 8))
            }
            GL_FLOAT | GL_PERCENTAGE_AMD | GL_PERFQUERY_COUNTER_DATA_FLOAT_INTEL => {
                narrow.map(|bytes| (Value::Real(f32::from_ne_bytes(bytes).into()), 4))
            }
            GL_PERFQUERY_COUNTER_DATA_DOUBLE_INTEL => wide.map(|bytes| (Value::Real(f64::from_ne_bytes(bytes)), 8)),
            kind => return Err(format!("glreel does not know the counter type {}", label(kind))),
        };
        decoded.ok_or_else(|| "the driver's result does not hold it".to_owned())
    }
}

impl Offer {
    pub fn none(reason: String) -> Self {
        Self { groups: Vec::new(), shortfall: Some(reason) }
    }

    pub fn of(driver: &Driver) -> Self {
        // Mesa's Intel driver has both extensions, with the same counters.
        let (mut groups, denied) = if driver.caps.has(intel::EXTENSION) {
            (intel::groups(driver), intel::denied(driver))
        } else if driver.caps.has(amd::EXTENSION) {
            (amd::groups(driver), None)
        } else {
            let (amd, intel) = (amd::EXTENSION, intel::EXTENSION);
            return Self::none(format!("{amd} and {intel} are both missing from {}", driver.name));
        };
        // Intel's extension raises an error where it has no counters.
        driver.gl.error();
        groups.retain(|group| !group.counters.is_empty() && group.at_once > 0);
        let empty = groups.is_empty().then(|| format!("{} offers none on this GPU", driver.name));
        Self { groups, shortfall: denied.or(empty) }
    }

    pub fn names(&self) -> Vec<String> {
        self.groups.iter().flat_map(Batch::names).collect()
    }

    /// A batch for each pass, and why counters are missing, if any are.
    pub fn choose(&self, wanted: Option<&dyn Fn(&str) -> bool>) -> (Vec<Batch>, Option<String>) {
        let mut batches = Vec::new();
        for group in &self.groups {
            let chosen = group.counters.iter().filter(|counter| wanted.is_none_or(|wanted| wanted(&counter.name)));
            let chosen: Vec<_> = chosen.cloned().collect();
            batches.extend(chosen.chunks(group.at_once).map(|part| Batch { counters: part.to_vec(), ..*group }));
        }
        batches.truncate(if wanted.is_some() { usize::MAX } else { 1 });
        let unmatched = batches.is_empty().then(|| "none has such a name; --json lists them".to_owned());
        (batches, self.shortfall.clone().or(unmatched))
    }
}

impl Batch {
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.counters.iter().map(|counter| counter.name.clone())
    }

    pub fn start(&self, driver: &Driver) -> Stop<'_> {
        let extension = if let Source::Amd { .. } = self.source { amd::EXTENSION } else { intel::EXTENSION };
        let started = match self.source {
            _ if !driver.caps.has(extension) => Err(driver.lacks(extension)),
            Source::Amd { group } => amd::start(driver, group, &self.counters),
            Source::Intel { query, result_size } => intel::start(driver, query, result_size, &self.counters),
        };
        let stop = started.unwrap_or_else(|reason| failed(reason, self.counters.len()));
        Box::new(move |driver| {
            let finite = |value| match value {
                Value::Real(real) if !real.is_finite() => Err(format!("the driver gave {real}")),
                value => Ok(value),
            };
            stop(driver).into_iter().map(|reading| reading.and_then(finite)).collect()
        })
    }
}
