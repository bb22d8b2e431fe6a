//! Tells which frame each of apitrace's snapshots shows. Their names hold the number of a call, or else a count.

use std::{collections::BTreeMap, collections::BTreeSet, path::Path, path::PathBuf};

use anyhow::Result;
use glreel_stream::Process;

const DIGITS: usize = 10;

/// The files of a folder, by the numbers in their names.
pub struct Snapshots(pub BTreeMap<u64, PathBuf>);

/// The prefix and the number of a name such as `game.0000000030.png`.
fn parts(file: &Path) -> Option<(&str, u64)> {
    let stem = file.to_str()?.strip_suffix(".png").filter(|stem| !stem.contains(std::path::is_separator))?;
    let (prefix, digits) = stem.split_at_checked(stem.len().checked_sub(DIGITS)?)?;
    // With no zero before it, the number is more likely a time.
    Some((prefix, digits.parse().ok()?)).filter(|_| digits.starts_with('0') && prefix != "frame-")
}

impl Snapshots {
    /// `None` unless all the files are named so, with one prefix.
    pub fn among<'a>(files: impl Iterator<Item = &'a PathBuf>) -> Option<Self> {
        let named: Vec<_> = files.map(|file| Some((parts(file)?, file))).collect::<Option<_>>()?;
        let prefixes = BTreeSet::from_iter(named.iter().map(|((prefix, _), _)| prefix));
        (prefixes.len() == 1).then(|| Self(named.iter().map(|&((_, number), file)| (number, file.clone())).collect()))
    }

    /// The frame of each number, where every frame has a snapshot.
    pub fn frames_in_order(&self) -> BTreeMap<u64, u64> {
        self.0.keys().copied().zip(0..).collect()
    }

    /// Where one folder only lacks some of the other's calls, those leave a hole and do not shift the rest.
    pub fn frames_beside(&self, other: &Self) -> BTreeMap<u64, u64> {
        if self.0.keys().all(|number| other.0.contains_key(number)) { other } else { self }.frames_in_order()
    }

    /// A snapshot of a call that ends no frame has none.
    pub fn frames_of(&self, process: &Process) -> Result<BTreeMap<u64, u64>> {
        let frames = process.frame_numbers().into_iter().flatten();
        if self.0.keys().copied().eq(0..self.0.len() as u64) {
            return Ok((0..).zip(frames).take(self.0.len()).collect());
        }
        let (mut records, mut frames) = (process.records().skip_bulk_data(), BTreeMap::new());
        while let Some(record) = records.next_record()? {
            let place = record.place();
            if place.ends_frame && self.0.contains_key(&place.call.0) {
                frames.insert(place.call.0, place.frame.0);
            }
        }
        Ok(frames)
    }
}
