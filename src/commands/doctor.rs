//! `glreel doctor`: what this machine can capture and replay, and why not.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use glreel_os::pages::Tracker;
use glreel_replay::DeviceReport;
use glreel_session::text::Inert;
use serde::Serialize;

use crate::{outcome::Outcome, print};

/// Each kind of counter, and the extension that brings it.
const COUNTERS: [(&str, &str); 6] = [
    ("GPU time", "GL_ARB_timer_query"),
    ("samples passed", "GL_ARB_occlusion_query"),
    ("primitives", "GL_EXT_transform_feedback"),
    ("pipeline statistics", "GL_ARB_pipeline_statistics_query"),
    ("AMD counters", "GL_AMD_performance_monitor"),
    ("Intel counters", "GL_INTEL_performance_query"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A program to check, without running it, for what would keep it from being captured
    program: Option<PathBuf>,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    devices: Vec<Device>,
    /// Why there are none.
    replay_error: Option<String>,
    map_tracking: &'static str,
    map_tracking_reason: String,
    program: Option<Program>,
}

#[derive(Serialize)]
struct Device {
    #[serde(flatten)]
    report: DeviceReport,
    counters: Vec<Counter>,
}

#[derive(Serialize)]
struct Counter {
    name: &'static str,
    extension: &'static str,
    available: bool,
}

#[derive(Serialize)]
struct Program {
    path: String,
    obstacle: Option<String>,
    /// The GL libraries that it is linked to.
    libraries: Vec<String>,
}

fn device(report: DeviceReport) -> Device {
    let counter = |(name, extension)| Counter {
        name,
        extension,
        available: report.extensions.iter().any(|had| had == extension),
    };
    Device { counters: COUNTERS.map(counter).into(), report }
}

fn write_device(out: &mut impl Write, Device { report, counters }: &Device) -> io::Result<()> {
    let (number, kind) = (report.number, if report.software { "software" } else { "GPU" });
    let Some(renderer) = &report.renderer else {
        return writeln!(
            out,
            "Device {number} ({kind}): unusable, {}",
            Inert(report.error.as_deref().unwrap_or_default())
        );
    };
    writeln!(out, "Device {number} ({kind}): {}", Inert(renderer))?;
    for (profile, version) in [
        ("core", &report.core),
        ("compatibility", &report.compatibility),
        ("GLES", &report.es),
        ("GLES 1", &report.es1),
    ] {
        writeln!(out, "  {profile:21}{}", Inert(version.as_deref().unwrap_or("not offered")))?;
    }
    for Counter { name, extension, available } in counters {
        writeln!(
            out,
            "  {name:21}{}",
            if *available { "yes".to_owned() } else { format!("no, as the driver lacks {extension}") }
        )?;
    }
    Ok(())
}

fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    report.devices.iter().try_for_each(|device| write_device(out, device))?;
    if let Some(error) = &report.replay_error {
        writeln!(out, "Replay is not possible: {}", Inert(error))?;
    }
    writeln!(out, "Mapped memory: {}", report.map_tracking_reason)?;
    let Some(Program { path, obstacle, libraries }) = &report.program else { return Ok(()) };
    let path = Inert(path);
    match obstacle {
        Some(obstacle) => writeln!(out, "{path} cannot be captured as it is: {}", Inert(obstacle)),
        None if libraries.is_empty() => {
            writeln!(
                out,
                "{path} links no GL library itself, so its capture is empty unless it, a library or a child loads one"
            )
        }
        None => {
            writeln!(out, "{path} can be captured, if it makes a context: it links {}", Inert(libraries.join(", ")))
        }
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let program = args.program.as_ref().map(|path| {
        let prediction = glreel_capture::predict(path).with_context(|| path.display().to_string())?;
        let obstacle = prediction.obstacle.map(|cause| cause.to_string());
        anyhow::Ok(Program { path: path.display().to_string(), obstacle, libraries: prediction.gl_libraries })
    });
    let program = program.transpose()?;
    let (devices, replay_error) = match glreel_session::devices::survey()? {
        Ok(devices) => (devices.into_iter().map(device).collect(), None),
        Err(error) => (Vec::new(), Some(error)),
    };
    let (map_tracking, map_tracking_reason) = match glreel_os::sandbox::check_page_tracking() {
        Ok(()) => ("kernel", format!("the kernel tracks writes to persistent maps ({})", Tracker::MECHANISM)),
        Err(error) => ("compare", format!("what each call reads of a persistent map is compared with a copy: {error}")),
    };
    let report = Report { devices, replay_error, map_tracking, map_tracking_reason, program };
    print::report(&report, args.json, |out| write(out, &report))?;
    let replays = report.devices.iter().any(|device| device.report.error.is_none());
    Ok(Outcome::finding_if(!replays || report.program.is_some_and(|program| program.obstacle.is_some())))
}
