//! `glreel test`: replays a suite of captures, and compares their frames with goldens.

mod attempt;
mod bless;
pub mod child;
mod foreign;
mod judge;
mod merge;
mod orphans;
mod report;
mod results;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use glreel_compare::suite::{self, Case, Selection, Shard, Suite, goldens};
use glreel_os::files::Scratch;
use wildmatch::WildMatch;

use crate::device::Device;
use crate::input::Traces;
use crate::outcome::Outcome;
use crate::progress::Progress;
use results::{CaseResult, Results, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The suite: a .toml file of glreel or gpu-trace-perf, or piglit's traces.yml
    #[arg(required_unless_present = "merge")]
    suite: Option<PathBuf>,
    /// The folder of traces for a suite of piglit or gpu-trace-perf [default: the suite's folder]
    #[arg(long, value_name = "DIR", conflicts_with = "merge")]
    traces: Option<PathBuf>,
    /// Seconds for each run, in place of every case's own timeout
    #[arg(long, value_name = "SECONDS", conflicts_with = "merge")]
    timeout: Option<NonZero<u32>>,
    /// Makes what each case draws its goldens for this device, and removes the goldens of cases that are gone
    #[arg(long)]
    bless: bool,
    /// Runs only the cases whose names match; may be repeated
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,
    /// Runs each case N times, and reports it as flaky if the runs differ
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<u32>,
    /// How many cases run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Runs part I of N, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Runs nothing, and joins the --out folders of all shards into one report
    #[arg(long, value_name = "DIR", num_args = 1..,
        conflicts_with_all = ["suite", "bless", "filter", "repeat", "jobs", "shard", "device", "core", "device_key", "like_apitrace"])]
    merge: Vec<PathBuf>,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    windows: Traces,
    /// Whose goldens and expected failures to use [default: the renderer's name with no version, such as llvmpipe]
    #[arg(long, value_name = "KEY", value_parser = device_key)]
    device_key: Option<String>,
    /// Writes index.html, its images and results.json
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Writes JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    /// Whether `--filter` lets this name through.
    fn selects(&self, name: &str) -> bool {
        self.filter.is_empty() || self.filter.iter().any(|filter| WildMatch::new(filter).matches(name))
    }
}

/// What follows the first of `count` things in a message.
fn and_more(count: usize) -> String {
    if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() }
}

fn device_key(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.contains('/') && goldens::path_of(text) == Path::new(text);
    is_plain.then(|| text.to_owned()).ok_or("it names a folder, so use letters, digits, -, _ and inner dots")
}

fn run_cases(args: &Args, suite: &Suite, cases: &[&Case], scratch: &Path) -> Vec<CaseResult> {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let progress = Progress::new("testing", cases.len() as u64);
    let machine = RwLock::new(());
    let run = |case: &Case| {
        let runs_alone = case.foreign.as_ref().is_some_and(|expectation| expectation.runs_alone);
        let _held = if runs_alone { (Some(machine.write()), None) } else { (None, Some(machine.read())) };
        judge::run(args, suite, case, scratch)
    };
    let work = || {
        let results = std::iter::from_fn(|| cases.get(next.fetch_add(1, Relaxed)));
        let results = results.map(|case| run(case));
        results.inspect(|_| progress.set(done.fetch_add(1, Relaxed) as u64 + 1)).collect::<Vec<_>>()
    };
    let jobs = args.jobs.or(thread::available_parallelism().ok()).map_or(1, usize::from).min(cases.len());
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        let join = |worker: thread::ScopedJoinHandle<_>| -> Vec<_> {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        workers.into_iter().flat_map(join).collect()
    })
}

fn run_suite(args: &Args, path: &Path) -> Result<Outcome> {
    let selection = Selection { device: args.device_key.as_deref(), traces: args.traces.as_deref() };
    let mut suite = suite::read(path, selection).with_context(|| path.display().to_string())?;
    ensure!(
        !args.bless || suite.cases.iter().all(|case| case.foreign.is_none()),
        "--bless does not write to the suite of another runner; run without it, and copy in the checksums it prints"
    );
    if let Some(seconds) = args.timeout {
        suite.cases.iter_mut().for_each(|case| case.timeout = Duration::from_secs(seconds.get().into()));
    }
    let matches = |filter: &str, case: &Case| WildMatch::new(filter).matches(&case.name);
    for filter in &args.filter {
        let (found, example) = (suite.cases.iter().any(|case| matches(filter, case)), &suite.cases[0].name);
        ensure!(found, "no case matches --filter {filter:?}; it is a glob of whole names, such as {example:?}");
    }
    let inputs = Vec::from_iter(suite.cases.iter().map(|case| &*case.capture).chain([path]));
    let _claim = report::prepare_outputs(args, &inputs)?;
    let selected = Vec::from_iter(suite.cases.iter().filter(|case| args.selects(&case.name)));
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let cases: Vec<_> = selected.iter().copied().filter(|case| shard.holds(&case.name)).collect();
    let temporary = std::env::temp_dir();
    let scratch =
        Scratch::new_in(&temporary).with_context(|| format!("cannot write in {}; set TMPDIR", temporary.display()))?;
    let mut cases = run_cases(args, &suite, &cases, scratch.path());
    // One shard looks for them all, and it has to have run a case to know its device.
    if selected.first().is_some_and(|first| first.foreign.is_none() && shard.holds(&first.name)) {
        cases.extend(orphans::judge(args, path, &suite, &cases)?);
    }
    conclude(args, Results { fingerprint: suite::fingerprint(&selected), suite: suite.name.clone(), shard, cases })
}

fn conclude(args: &Args, mut results: Results) -> Result<Outcome> {
    results.cases.sort_by(|one, other| one.name.cmp(&other.name));
    report::write(args, &results)?;
    if let Some(case) = results.cases.iter().find(|case| case.status == Status::Error) {
        anyhow::bail!("{}: {}", case.name, case.messages.first().map_or("", String::as_str));
    }
    Ok(Outcome::finding_if(results.cases.iter().any(|case| !case.status.is_fine())))
}

pub fn run(args: &Args) -> Result<Outcome> {
    report::withdraw(args)?;
    match &args.suite {
        Some(path) => run_suite(args, path),
        None => merge::merge(args),
    }
}
