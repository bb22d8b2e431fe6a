//! How the time and memory of each command that reads a capture grow with its calls, objects and uploads.

use std::process::Command;

use anyhow::Result;

use crate::process::{run, run_until_idle, run_watched};
use crate::usage::{Counted, Usage};
use crate::{report::Table, report::size, tools::Tool, workload::Kind, workload::Workload};

/// The name of a command, its wall time in seconds, and what its processes used.
type Sample = (&'static str, f64, Usage);

/// The commands that end by themselves. Some are worth their time only where there are many objects.
fn commands(glreel: &Tool, kind: Kind) -> Result<Vec<(&'static str, Command)>> {
    let out = glreel.empty_out()?;
    let mut commands = vec![
        ("info", glreel.read(&["info"])),
        ("state", glreel.read(&["state", "--frame", "last"])),
        ("check", glreel.read(&["check"])),
        ("replay", glreel.replay()),
        ("cut", glreel.read(&["cut", "--frames", "last", "-o", &format!("{out}cut.reel")])),
        ("profile", glreel.read(&["profile", "--frames", "last", "--passes", "1"])),
    ];
    if kind == Kind::Objects {
        let mut diff = glreel.read(&["diff", "--calls"]);
        diff.arg(glreel.file());
        commands.extend([
            (
                "cut --keep-all",
                glreel.read(&["cut", "--frames", "last", "--keep-all", "-o", &format!("{out}all.reel")]),
            ),
            ("dump", glreel.read(&["dump", "--out", &format!("{out}dump")])),
            ("explain", glreel.read(&["explain"])),
            ("diff --calls", diff),
        ]);
    }
    Ok(commands)
}

fn sample(glreel: &Tool, workload: &Workload) -> Result<Vec<Sample>> {
    run(&mut glreel.capture(&workload.command())?)?;
    let mut samples = Vec::new();
    for (name, mut command) in commands(glreel, workload.kind)? {
        // The workloads leak objects and make legacy calls, and some of their triangles cover no pixel.
        let statuses = if matches!(name, "check" | "explain") { &[0, 1][..] } else { &[0] };
        let (finished, usage) = run_watched(&mut command, Counted::WithDescendants, statuses)?;
        samples.push((name, finished.seconds, usage));
    }
    let (seconds, usage) = run_until_idle(&mut glreel.read(&["view"]), || glreel.shows_picture())?;
    samples.push(("view", seconds, usage));
    Ok(samples)
}

pub fn measure(glreel: &Tool, workloads: &[Workload]) -> Result<Table> {
    let mut table = Table::default();
    for workload in workloads {
        eprintln!("measuring {}", workload.name());
        let [short, long] = workload.and_tenfold();
        let (usual, tenfold) = (sample(glreel, &short)?, sample(glreel, &long)?);
        table.rows.extend(usual.into_iter().zip(tenfold).map(|(usual, tenfold)| row(workload, usual, tenfold)));
        table.notes.push(format!(
            "`{}` at {} frames is a file of {}.",
            long.name(),
            long.frames,
            size(glreel.file_bytes()?)
        ));
    }
    Ok(table)
}

fn row(workload: &Workload, usual: Sample, tenfold: Sample) -> Vec<(&'static str, String)> {
    let seconds = |seconds: f64| format!("{seconds:.2} s");
    let memory = |usage: Usage| format!("{:.0} MiB", usage.peak_mib);
    vec![
        ("Workload", workload.name()),
        ("Command", usual.0.to_owned()),
        ("Time", seconds(usual.1)),
        ("Time at 10x", seconds(tenfold.1)),
        ("CPU", seconds(usual.2.cpu_seconds)),
        ("CPU at 10x", seconds(tenfold.2.cpu_seconds)),
        ("Peak", memory(usual.2)),
        ("Peak at 10x", memory(tenfold.2)),
    ]
}
