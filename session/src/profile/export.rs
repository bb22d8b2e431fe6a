//! A profile for other tools: CSV for a spreadsheet, and Chrome's trace-event JSON for Perfetto.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::report::{Report, group_path};
use super::results::{CPU, GPU, Value};
use crate::text::{inert_json, text_cell};

pub fn csv(out: &mut dyn Write, report: &Report) -> Result<()> {
    let mut out = csv::Writer::from_writer(out);
    let titles =
        ["call", "frame", "function", "context", "debug_group", "program", "target", "may_include_compilation"];
    out.write_record(titles.into_iter().chain(report.metrics.iter().map(String::as_str)).map(text_cell))?;
    for row in &report.draws {
        let described = [
            row.draw.call.to_string(),
            row.draw.frame.to_string(),
            row.draw.function.clone(),
            row.draw.context.0.to_string(),
            text_cell(&group_path(&row.draw.debug_groups)),
            text_cell(row.draw.program.as_deref().unwrap_or_default()),
            text_cell(row.draw.target.as_deref().unwrap_or_default()),
            row.draw.may_include_compilation.to_string(),
        ];
        let values = row.metrics.values.iter().map(|value| match value {
            Some(Value::Whole(value)) => value.to_string(),
            Some(Value::Real(value)) => value.to_string(),
            None => String::new(),
        });
        out.write_record(described.into_iter().chain(values))?;
    }
    Ok(out.flush()?)
}

/// Each time has a track, on which the draws lie end to end within their frames and debug groups.
pub fn trace(out: &mut dyn Write, report: &Report) -> Result<()> {
    let process = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": report.driver}});
    write!(out, "{{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n{process}")?;
    let gpu = if report.software { "GPU time (on the CPU)" } else { "GPU time" };
    for (track, metric, title) in [(1, GPU, gpu), (2, CPU, "CPU time")] {
        let mut emit = |phase: &str, name: &str, nanoseconds: u64, args: serde_json::Value| {
            let time = nanoseconds as f64 / 1000.0;
            let event = json!({"ph": phase, "pid": 1, "tid": track, "name": name, "ts": time, "args": args});
            write!(out, ",\n{}", inert_json(event.to_string()))
        };
        emit("M", "thread_name", 0, json!({"name": title}))?;
        let (mut now, mut open) = (0, Vec::<String>::new());
        // The last round only closes what is open.
        for row in report.draws.iter().map(Some).chain([None]) {
            let slices = row
                .iter()
                .flat_map(|row| [&[format!("frame {}", row.draw.frame)], &row.draw.debug_groups[..]].concat());
            let slices: Vec<_> = slices.collect();
            let shared = open.iter().zip(&slices).take_while(|(old, new)| old == new).count();
            open[shared..].iter().rev().try_for_each(|name| emit("E", name, now, json!({})))?;
            slices[shared..].iter().try_for_each(|name| emit("B", name, now, json!({})))?;
            open = slices;
            let Some(row) = row else { break };
            let time = row.metrics.whole(metric);
            // A draw with no time is an instant, which has no length to be misread.
            emit(if time.is_some() { "B" } else { "i" }, &row.draw.function, now, serde_json::to_value(row)?)?;
            if let Some(time) = time {
                now = now.saturating_add(time);
                emit("E", &row.draw.function, now, json!({}))?;
            }
        }
    }
    Ok(writeln!(out, "\n]}}")?)
}
