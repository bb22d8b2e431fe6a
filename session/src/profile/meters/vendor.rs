//! The counters of a GPU's vendor, in batches that the driver can take in one pass.

mod amd;
mod counter;
mod intel;

use super::driver::{Driver, Stop, failed};
use crate::profile::results::Value;
pub use counter::Batch;
use counter::Extension;

/// The vendor counters that a driver offers.
pub struct Counters {
    groups: Vec<Batch>,
    /// Why there are no others.
    shortfall: Option<String>,
}

impl Counters {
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
        let extension = if let Extension::Amd { .. } = self.extension { amd::EXTENSION } else { intel::EXTENSION };
        let started = match self.extension {
            _ if !driver.caps.has(extension) => Err(driver.lacks(extension)),
            Extension::Amd { group } => amd::start(driver, group, &self.counters),
            Extension::Intel { query, result_size } => intel::start(driver, query, result_size, &self.counters),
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
