//! Replays a suite of captures, and compares their frames with goldens.

mod attempt;
mod bless;
pub(crate) mod case;
mod judge;
mod merge;
mod orphans;
mod report;
mod results;
mod settings;

use std::{
    path::Path, sync::RwLock, sync::atomic::AtomicUsize, sync::atomic::Ordering::Relaxed, thread, time::Duration,
};

use anyhow::{Context, Result, ensure};
use glreel_compare::suite::{self, Case, Selection, Suite};
use glreel_os::files::{Claim, Scratch, TEMPORARY_VARIABLE};
use wildmatch::WildMatch;

use crate::{console::Progress, encoders::result_of};
pub use merge::merge;
pub use report::{withdraw, write_reports};
use results::CaseResult;
pub use results::{Results, Status};
pub use settings::Settings;

fn run_cases(settings: &Settings, suite: &Suite, cases: &[&Case], scratch: &Path) -> Vec<CaseResult> {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let progress = Progress::new("testing", cases.len() as u64);
    let machine = RwLock::new(());
    let run = |case: &Case| {
        let runs_alone = case.foreign.as_ref().is_some_and(|expectation| expectation.runs_alone);
        let _held = if runs_alone { (Some(machine.write()), None) } else { (None, Some(machine.read())) };
        judge::run(settings, suite, case, scratch)
    };
    let work = || {
        let results = std::iter::from_fn(|| cases.get(next.fetch_add(1, Relaxed)));
        let results = results.map(|case| run(case));
        results.inspect(|_| progress.set(done.fetch_add(1, Relaxed) as u64 + 1)).collect::<Vec<_>>()
    };
    let jobs = settings.jobs.or(thread::available_parallelism().ok()).map_or(1, usize::from).min(cases.len());
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(result_of).collect()
    })
}

/// The claim keeps other runs out of the report's folder.
pub fn run(settings: &Settings, path: &Path) -> Result<(Results, Option<Claim>)> {
    let selection = Selection { device: settings.device_key.as_deref(), traces: settings.traces };
    let mut suite = suite::read(path, selection).with_context(|| path.display().to_string())?;
    ensure!(
        !settings.bless || suite.cases.iter().all(|case| case.foreign.is_none()),
        "--bless does not write to the suite of another runner; run without it, and copy in the checksums it prints"
    );
    if let Some(seconds) = settings.timeout {
        suite.cases.iter_mut().for_each(|case| case.timeout = Duration::from_secs(seconds.get().into()));
    }
    let matches = |filter: &str, case: &Case| WildMatch::new(filter).matches(&case.name);
    for filter in settings.filter {
        let (found, example) = (suite.cases.iter().any(|case| matches(filter, case)), &suite.cases[0].name);
        ensure!(found, "no case matches --filter {filter:?}; it is a glob of whole names, such as {example:?}");
    }
    let inputs = Vec::from_iter(suite.cases.iter().map(|case| &*case.capture).chain([path]));
    let claim = report::prepare_outputs(settings, &inputs)?;
    let selected = Vec::from_iter(suite.cases.iter().filter(|case| settings.selects(&case.name)));
    let shard = settings.shard;
    let cases: Vec<_> = selected.iter().copied().filter(|case| shard.holds(&case.name)).collect();
    let temporary = std::env::temp_dir();
    let scratch = Scratch::new_in(&temporary)
        .with_context(|| format!("cannot write in {}; set {TEMPORARY_VARIABLE}", temporary.display()))?;
    let mut cases = run_cases(settings, &suite, &cases, scratch.path());
    // One shard looks for them all, and it has to have run a case to know its device.
    if selected.first().is_some_and(|first| first.foreign.is_none() && shard.holds(&first.name)) {
        cases.extend(orphans::judge(settings, path, &suite, &cases)?);
    }
    Ok((Results { fingerprint: suite::fingerprint(&selected), suite: suite.name.clone(), shard, cases }, claim))
}
