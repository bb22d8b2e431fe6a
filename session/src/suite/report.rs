//! Tells the results: as JUnit XML, as JSON and as a page.

use std::{collections::BTreeSet, fs, fs::File, io::Read, path::Path, path::PathBuf};

use anyhow::{Result, ensure};
use glreel_compare::junit;
use glreel_os::files::{Claim, whole};

use super::results::{CaseResult, FILE, Results, Status};
use super::settings::Settings;
use crate::comparison::{self, Entry, Page};
use crate::{console::note, text::Inert};

/// This stands for the input where the inputs have been checked already.
const NO_INPUT: &str = "";

fn check_not_inputs(outputs: &[PathBuf], inputs: &[&Path]) -> Result<()> {
    let inputs: BTreeSet<_> = inputs.iter().filter_map(|input| fs::canonicalize(input).ok()).collect();
    for output in outputs {
        let is_input = fs::canonicalize(output).is_ok_and(|output| inputs.contains(&output));
        ensure!(!is_input, "cannot write {}: it is an input", output.display());
    }
    Ok(())
}

fn is_xml(path: &Path) -> bool {
    let mut start = [0; 5];
    let read = path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    read && &start == b"<?xml" || path.extension().is_some_and(|extension| extension == "xml")
}

/// Removes the last run's reports before anything can fail, as they would pass for this run's.
pub fn withdraw(settings: &Settings, suite: Option<&Path>, shards: &[PathBuf]) -> Result<()> {
    let shards = Vec::from_iter(shards.iter().map(|folder| folder.join(FILE)));
    let inputs = Vec::from_iter(suite.into_iter().chain(shards.iter().map(PathBuf::as_path)));
    // The captures are not known yet, and --junit may name one by mistake.
    if let Some(junit) = settings.junit.filter(|path| is_xml(path)) {
        check_not_inputs(&[junit.into()], &inputs)?;
        whole::remove(junit, NO_INPUT.as_ref())?;
    }
    if let Some(out) = settings.out {
        check_not_inputs(&[out.join(FILE), out.join("index.html")], &inputs)?;
        whole::remove(&out.join(FILE), NO_INPUT.as_ref())?;
        comparison::retire(out, &inputs)?;
    }
    Ok(())
}

/// Refuses a bad output before a long run, and keeps other runs out of the folder.
pub fn prepare_outputs(settings: &Settings, inputs: &[&Path]) -> Result<Option<Claim>> {
    if let Some(junit) = settings.junit {
        check_not_inputs(&[junit.into()], inputs)?;
        junit.parent().map_or(Ok(()), whole::create_folder)?;
        whole::remove(junit, NO_INPUT.as_ref())?;
    }
    settings.out.map(|out| comparison::reserve(out, &[])).transpose()
}

/// A row for each frame that is not exactly its golden, and one for whatever else there is to say of the case.
fn entries(case: &CaseResult) -> Vec<Entry> {
    use comparison::Status as Shown;
    let status = match case.status {
        Status::Passed | Status::Blessed | Status::Removed => Shown::Passed,
        Status::ExpectedFailure => Shown::ExpectedFailure,
        Status::Skipped => Shown::Skipped,
        Status::UnexpectedPass => Shown::UnexpectedPass,
        Status::Failed => Shown::Differs,
        Status::Orphaned => Shown::Missing,
        Status::Flaky => Shown::Flaky,
        Status::Crashed => Shown::Crashed,
        Status::TimedOut => Shown::TimedOut,
        Status::NoGolden | Status::Error => Shown::Error,
    };
    let mut entries = case.entries.clone();
    let details: Vec<_> = entries.iter().map(Entry::detail).collect();
    let unsaid = case.messages.iter().filter(|message| !details.iter().any(|detail| message.ends_with(detail)));
    let mut notes: Vec<_> = unsaid.map(|message| Inert(message).to_string()).collect();
    let allowed =
        case.diagnostics.iter().filter(|found| !case.messages.iter().any(|said| said.contains(&found.message)));
    notes.extend(allowed.map(|found| format!("note: {}", Inert(&found.message))));
    notes.extend((case.status == Status::Blessed).then(|| "blessed".to_owned()));
    entries.iter_mut().filter(|entry| !entry.status.is_fine()).for_each(|entry| entry.status = status);
    match entries.iter_mut().find(|entry| entry.status == status) {
        Some(entry) => {
            notes.extend(Some(entry.message.clone()).filter(|message| !message.is_empty()));
            entry.message = notes.join("; ");
        }
        None => entries.push(Entry::plain(&case.name, status, notes.join("; "))),
    }
    entries
}

fn write_page(out: &Path, results: &Results) -> Result<()> {
    let drivers: BTreeSet<_> = results.cases.iter().filter_map(|case| case.driver.as_ref()).collect();
    let drivers = drivers.iter().map(|driver| format!("Replayed on {}", Inert(driver)));
    let facts: Vec<_> = [results.summary()].into_iter().chain(drivers).collect();
    let page = Page { title: &results.suite, sides: ["golden", "actual"], facts: &facts, warnings: &[] };
    comparison::write_index(out, &page, &results.cases.iter().flat_map(entries).collect::<Vec<_>>())
}

pub fn write_reports(settings: &Settings, results: &Results) -> Result<()> {
    if let Some(path) = settings.junit {
        let cases: Vec<_> = results.cases.iter().map(CaseResult::for_junit).collect();
        whole::write(path, NO_INPUT.as_ref(), |out| Ok(junit::write(out, &results.suite, &cases)?))?;
    }
    if let Some(out) = settings.out {
        whole::write(&out.join(FILE), NO_INPUT.as_ref(), |out| Ok(serde_json::to_writer_pretty(out, results)?))?;
        write_page(out, results)?;
        note(format_args!("open {}", out.join("index.html").display()));
    }
    Ok(())
}
