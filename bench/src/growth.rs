//! How glreel's time and memory grow with the length of a capture.

use anyhow::{Context, Result};

use crate::process::{Finished, run, run_watched};
use crate::usage::{Counted, peak_mib};
use crate::{report::Table, report::median, tools::Tool, workload::Workload, workload::picture};

/// One run of everything, in seconds and MiB.
struct Sample {
    untraced: f64,
    capture: f64,
    replay: f64,
    info: f64,
    last_calls: f64,
    untraced_peak: f64,
    captured_peak: f64,
    collector_peak: f64,
    replayer_peak: f64,
}

fn sample(glreel: &Tool, workload: &Workload) -> Result<Sample> {
    let own_peak = |program: &Finished| peak_mib(&program.stdout).context("the workload did not print its memory");
    let untraced = run(&mut workload.command())?;
    let (capture, collector) = run_watched(&mut glreel.capture(&workload.command())?, Counted::ProcessAlone, &[0])?;
    let (replay, replayer) = run_watched(&mut glreel.replay(), Counted::WithDescendants, &[0])?;
    Ok(Sample {
        untraced: untraced.seconds,
        capture: capture.seconds,
        replay: replay.seconds,
        info: run(&mut glreel.read(&["info"]))?.seconds,
        last_calls: run(&mut glreel.read(&["calls", "--frames", "last"]))?.seconds,
        untraced_peak: own_peak(&untraced)?,
        captured_peak: own_peak(&capture)?,
        collector_peak: collector.peak_mib,
        replayer_peak: replayer.peak_mib,
    })
}

type Field = fn(&Sample) -> f64;

fn typical(samples: &[Sample], field: Field) -> f64 {
    median(&samples.iter().map(field).collect::<Vec<_>>())
}

pub fn measure(glreel: &Tool, workloads: &[Workload], runs: usize) -> Result<Table> {
    let mut table = Table::default();
    for short in workloads {
        eprintln!("measuring {}", short.name());
        let lengths = short.and_tenfold();
        for workload in &lengths {
            run(&mut glreel.capture(&workload.command())?)?;
            if picture(&glreel.last_frame()?)? != workload.truth()? {
                let (name, frames) = (workload.name(), workload.frames);
                table.notes.push(format!("The replay of `{name}` at {frames} frames drew wrongly, so does not count."));
                table.glreel_drew_wrongly = true;
            }
        }
        let mut samples = [Vec::new(), Vec::new()];
        for _ in 0..runs {
            for (workload, samples) in lengths.iter().zip(&mut samples) {
                samples.push(sample(glreel, workload)?);
            }
        }
        for (workload, these) in lengths.iter().zip(&samples) {
            table.rows.push(row(workload, these, &samples[0]));
        }
    }
    Ok(table)
}

fn row(workload: &Workload, samples: &[Sample], shortest: &[Sample]) -> Vec<(&'static str, String)> {
    let time = |field: Field| {
        let seconds = typical(samples, field);
        format!("{seconds:.2} s ({:.1}x)", seconds / typical(shortest, field))
    };
    let memory = |field: Field| format!("{:.0} MiB", typical(samples, field));
    let against_replay = |field: Field| {
        let seconds = typical(samples, field);
        format!("{:.0} ms ({:.1}%)", seconds * 1e3, 100.0 * seconds / typical(samples, |sample| sample.replay))
    };
    vec![
        ("Workload", workload.name()),
        ("Frames", workload.frames.to_string()),
        ("Untraced", time(|sample| sample.untraced)),
        ("Capture", time(|sample| sample.capture)),
        ("Replay", time(|sample| sample.replay)),
        ("Untraced peak", memory(|sample| sample.untraced_peak)),
        ("Captured peak", memory(|sample| sample.captured_peak)),
        ("Collector peak", memory(|sample| sample.collector_peak)),
        ("Replayer peak", memory(|sample| sample.replayer_peak)),
        ("info", against_replay(|sample| sample.info)),
        ("calls --frames last", against_replay(|sample| sample.last_calls)),
    ]
}
