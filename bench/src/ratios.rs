//! Capture and replay times, over the time of the untraced program.

use std::path::PathBuf;

use anyhow::Result;

use crate::report::{Table, median, size};
use crate::workload::{Kind, Workload, picture};
use crate::{process::run, tools::Tool};

#[derive(Default)]
struct Times {
    capture: Vec<f64>,
    replay: Vec<f64>,
    dump: Vec<f64>,
}

pub fn measure(tools: &[Tool], workloads: &[Workload], runs: usize) -> Result<Table> {
    let mut table = Table::default();
    for workload in workloads {
        eprintln!("measuring {}", workload.name());
        add_rows(&mut table, tools, workload, runs)?;
    }
    Ok(table)
}

fn add_rows(table: &mut Table, tools: &[Tool], workload: &Workload, runs: usize) -> Result<()> {
    // The runs that check the pictures are also the warm-up.
    let truth = workload.truth()?;
    let mut checked: Vec<(&Tool, Option<PathBuf>, Times)> = Vec::new();
    for tool in tools {
        run(&mut tool.capture(&workload.command())?)?;
        let last_frame = tool.last_frame().and_then(|path| {
            anyhow::ensure!(picture(&path)? == truth, "its last frame differs from the program's");
            Ok(path)
        });
        if let Err(reason) = &last_frame {
            table.notes.push(format!("{}'s replay of `{}` does not count: {reason:#}", tool.name, workload.name()));
            table.glreel_drew_wrongly |= tool.is_glreel();
        }
        checked.push((tool, last_frame.ok(), Times::default()));
    }

    let mut untraced = Vec::new();
    for _ in 0..runs {
        untraced.push(run(&mut workload.command())?.seconds);
        for (tool, last_frame, times) in &mut checked {
            times.capture.push(run(&mut tool.capture(&workload.command())?)?.seconds);
            let Some(last_frame) = last_frame else { continue };
            times.replay.push(run(&mut tool.replay())?.seconds);
            if workload.kind == Kind::Textures {
                times.dump.push(run(&mut tool.dump(last_frame)?)?.seconds);
            }
        }
    }

    let floor = median(&untraced);
    let ratio = |times: &[f64]| format!("{:.2}x", median(times) / floor);
    for (tool, last_frame, times) in &checked {
        table.rows.push(vec![
            ("Workload", workload.name()),
            ("Untraced", format!("{floor:.3} s")),
            ("Tool", tool.name.into()),
            ("Capture", ratio(&times.capture)),
            ("Replay", if last_frame.is_some() { ratio(&times.replay) } else { "does not count".into() }),
            ("File", size(tool.file_bytes()?)),
            ("Dump", if times.dump.is_empty() { "-".into() } else { format!("{:.3} s", median(&times.dump)) }),
        ]);
    }
    Ok(())
}
