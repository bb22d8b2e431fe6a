//! A real program, captured for a fixed time. Each tool gets different frames, so figures are per frame.

use std::{ffi::OsString, process::Command, time::Duration};

use anyhow::Result;

use crate::report::{Table, median, size};
use crate::{process::run, process::run_for, tools::Tool};

#[derive(Default)]
struct Samples {
    frames_per_second: Vec<f64>,
    bytes_per_frame: Vec<f64>,
    replay_ms_per_frame: Vec<f64>,
}

pub fn measure(tools: &[Tool], words: &[OsString], seconds: u64, runs: usize) -> Result<Table> {
    let mut program = Command::new(&words[0]);
    program.args(&words[1..]);
    let limit = Duration::from_secs(seconds);
    eprintln!("warming up");
    run_for(&mut tools[0].capture(&program)?, limit)?;

    let mut all: Vec<_> = tools.iter().map(|tool| (tool, Samples::default())).collect();
    for _ in 0..runs {
        for (tool, samples) in &mut all {
            eprintln!("measuring {}", tool.name);
            let seconds = run_for(&mut tool.capture(&program)?, limit)?;
            let replay = run(&mut tool.replay())?;
            let frames = tool.frames(&replay.stdout)?;
            samples.frames_per_second.push(frames / seconds);
            samples.bytes_per_frame.push(tool.file_bytes()? / frames);
            samples.replay_ms_per_frame.push(replay.seconds * 1e3 / frames);
        }
    }
    let rows = all.iter().map(|(tool, samples)| {
        vec![
            ("Tool", tool.name.into()),
            ("Frames a second in capture", format!("{:.1}", median(&samples.frames_per_second))),
            ("File per frame", size(median(&samples.bytes_per_frame))),
            ("Replay per frame", format!("{:.3} ms", median(&samples.replay_ms_per_frame))),
        ]
    });
    Ok(Table { rows: rows.collect(), ..Table::default() })
}
