//! Finds the goldens that no case has. Under a glob, they are the only sign that a capture has gone missing.

use std::{collections::BTreeMap, collections::BTreeSet, fs, path::Path, path::PathBuf};

use anyhow::{Context, Result};
use glreel_compare::suite::{self, GoldenKind, Selection, Suite, goldens};
use glreel_os::files::whole;

use super::{results::CaseResult, results::Status, settings::Settings};

/// The folders of the cases of each suite beside this one that keeps its goldens in the same place.
fn folders_of_neighbours(path: &Path, suite: &Suite) -> Result<BTreeSet<PathBuf>> {
    let mut files = whole::files_in(&std::path::absolute(path)?.with_file_name(""))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    let suites = files.iter().filter_map(|file| suite::read(file, Selection { device: None, traces: None }).ok());
    let shared = suite.goldens.canonicalize()?;
    let sharing = Vec::from_iter(suites.filter(|other| other.goldens.canonicalize().is_ok_and(|it| it == shared)));
    Ok(sharing.iter().flat_map(|other| &other.cases).map(|case| goldens::path_of(&case.name)).collect())
}

fn remove(device: &Path, case: &Path) -> Result<()> {
    let folder = device.join(case);
    for kind in GoldenKind::ALL {
        for frame in kind.frames(&folder)? {
            whole::remove(&kind.path(&folder, frame), Path::new(""))?;
        }
    }
    // A folder that holds anything else stays.
    let _ = folder.ancestors().take_while(|&above| above != device).try_for_each(fs::remove_dir);
    Ok(())
}

/// Gives a result for each orphan, on the devices that the cases ran on. `--bless` removes those that are surely this suite's.
pub fn judge(settings: &Settings, path: &Path, suite: &Suite, ran: &[CaseResult]) -> Result<Vec<CaseResult>> {
    let known = BTreeSet::from_iter(suite.cases.iter().map(|case| goldens::path_of(&case.name)));
    let mut results = BTreeMap::new();
    for key in BTreeSet::from_iter(ran.iter().filter_map(|case| case.device.as_ref())) {
        let device = suite.goldens.join(key);
        let held = goldens::case_folders(&device).with_context(|| format!("cannot list {}", device.display()))?;
        let mut orphans = &held - &known;
        orphans.retain(|case| settings.selects(&goldens::name_of(case)));
        if !orphans.is_empty() {
            orphans = &orphans - &folders_of_neighbours(path, suite)?;
        }
        for case in orphans {
            let (name, folder) = (goldens::name_of(&case), device.join(&case).display().to_string());
            let (status, message) = if settings.bless && suite.owns_goldens {
                remove(&device, &case)?;
                (Status::Removed, format!("the suite has no such case, so its goldens in {folder} were removed"))
            } else {
                let step = match suite.owns_goldens {
                    true => "run with --bless to remove them",
                    false => "remove them, or give each suite its own `goldens`",
                };
                let cause = format!("{folder} has goldens, and the suite has no such case");
                (Status::Orphaned, format!("{cause}; restore its capture, or {step}"))
            };
            let first = CaseResult { name: name.clone(), status, device: Some(key.clone()), ..Default::default() };
            results.entry(name).or_insert(first).messages.push(message);
        }
    }
    Ok(results.into_values().collect())
}
