//! Joins the results of a suite's shards. With one missing, the report would pass for a whole one.

use std::path::{Path, PathBuf};
use std::{collections::BTreeMap, collections::BTreeSet, fs, fs::File, io};

use anyhow::{Context, Result, bail, ensure};
use glreel_compare::suite::Shard;
use glreel_os::files::Claim;
use glreel_os::files::whole::{self, create_folder};

use super::{report, results::FILE, results::Results, settings::Settings};
use crate::comparison::PICTURES;

fn read(folder: &Path) -> Result<Results> {
    let path = folder.join(FILE);
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
    read().with_context(|| format!("cannot read {}, which a shard writes with --out", path.display()))
}

fn copy_pictures(results: &Results, from: &Path, out: &Path) -> Result<()> {
    let pictures = results.cases.iter().flat_map(|case| &case.entries).filter_map(|entry| entry.pictures.as_ref());
    for file in pictures.flat_map(|pictures| [&pictures.a, &pictures.b, &pictures.heat_map]).flatten() {
        let is_picture = Path::new(file).parent() == Some(Path::new(PICTURES));
        ensure!(is_picture, "{} names {file:?}, which is outside its images", from.join(FILE).display());
        let path = from.join(file);
        let mut picture = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        create_folder(&out.join(PICTURES))?;
        whole::write(&out.join(file), &path, |copy| Ok(io::copy(&mut picture, copy).map(drop)?))?;
    }
    Ok(())
}

/// What the cases of a shard ran on, and whose goldens they used. A shard in which none ran has nothing to tell.
fn drivers(results: &Results) -> BTreeSet<String> {
    let ran = results.cases.iter().filter_map(|case| case.driver.as_ref().zip(case.device.as_ref()));
    ran.map(|(driver, device)| format!("{driver} (goldens of {device})")).collect()
}

/// Otherwise a part of the suite would pass for tested on a driver that it never met.
fn check_drivers<'a>(shards: impl Iterator<Item = &'a (&'a Path, Results)>) -> Result<()> {
    let ran = Vec::from_iter(shards.map(|(folder, results)| (folder.display(), drivers(results))));
    for (at, (name, ours)) in ran.iter().enumerate() {
        for (other_name, theirs) in &ran[..at] {
            // A machine with several GPUs replays each capture on its own, so one shard may have more than another.
            if let Some((one, other)) = theirs.first().zip(ours.first()).filter(|_| ours.is_disjoint(theirs)) {
                bail!("{other_name} ran on {one}, and {name} on {other}; merge the shards of one driver");
            }
        }
    }
    Ok(())
}

/// The claim keeps other runs out of the report's folder.
pub fn merge(settings: &Settings, folders: &[PathBuf]) -> Result<(Results, Option<Claim>)> {
    let mut shards = BTreeMap::<u32, (&Path, Results)>::new();
    for folder in folders {
        let (results, name) = (read(folder)?, folder.display());
        let shard = results.shard;
        if let Some((other_folder, other)) = shards.values().next() {
            let (other_name, other_shard) = (other_folder.display(), other.shard);
            ensure!(
                shard.count == other_shard.count,
                "{name} is shard {shard} and {other_name} is shard {other_shard}; merge the shards of one run"
            );
            ensure!(
                (&results.suite, &results.fingerprint) == (&other.suite, &other.fingerprint),
                "{name} and {other_name} are shards of different cases; run all with one suite and --filter"
            );
        }
        if let Some((other, _)) = shards.insert(shard.index, (folder, results)) {
            bail!("shard {shard} is in both {} and {name}; give each once", other.display());
        }
    }
    let (_, first) = shards.values().next().context("there is nothing to merge")?;
    let (count, suite, fingerprint) = (first.shard.count, first.suite.clone(), first.fingerprint.clone());
    if let Some(index) = (1..=count).find(|index| !shards.contains_key(index)) {
        bail!("shard {} is missing; run it, and add its --out folder", Shard { index, count });
    }
    check_drivers(shards.values())?;
    let inputs: Vec<_> = folders.iter().map(|folder| folder.join(FILE)).collect();
    let claim = report::prepare_outputs(settings, &Vec::from_iter(inputs.iter().map(AsRef::as_ref)))?;
    let mut cases = Vec::new();
    for (folder, results) in shards.into_values() {
        settings.out.iter().try_for_each(|out| copy_pictures(&results, folder, out))?;
        cases.extend(results.cases);
    }
    Ok((Results { suite, fingerprint, shard: Shard::WHOLE, cases }, claim))
}
