//! `glreel state`: the contexts, objects and values that the state model has at one point of a capture.

use anyhow::Result;
use glreel_session::state::{Form, Live, ObjectName};
use glreel_session::{Stop, warnings, worker};

use crate::input::{Device, Input, Point};
use crate::{outcome::Outcome, print};

#[derive(clap::Args)]
#[command(after_help = "With no point given, it stops at the end. --live and --audit stop before the teardown.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    point: Point,
    /// Stops just before the first call of a function that matches, such as 'glDraw*'; with --frame, the first in that frame
    #[arg(long = "break", value_name = "GLOB", conflicts_with_all = ["call", "break_on_error"])]
    break_at: Option<String>,
    /// Stops just before the first call that raised a GL error or had no context; with --frame, the first in that frame
    #[arg(long, conflicts_with = "call")]
    break_on_error: bool,
    /// Shows only the context and objects that the draw at the point uses
    #[arg(long, conflicts_with_all = ["diff", "history"])]
    used: bool,
    /// Shows what changed between the moment after this call and the point
    #[arg(long, value_name = "CALL", conflicts_with_all = ["history", "live", "audit"])]
    diff: Option<u64>,
    /// Lists the calls that created, wrote, bound, attached and deleted an object, such as texture:42
    #[arg(long, value_name = "CLASS:NAME", conflicts_with_all = ["live", "audit"])]
    history: Option<ObjectName>,
    /// Replays to the point, and asks the driver for the values that are unknown
    #[arg(long)]
    live: bool,
    /// Replays to the point, and compares every known value with the driver's
    #[arg(long)]
    audit: bool,
    #[command(flatten)]
    device: Device,
    /// Also shows values that are still initial, and long text whole
    #[arg(long)]
    all: bool,
    /// Prints the report as JSON, which always has every value
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let (process, Args { live, audit, all, json, .. }) = (capture.process()?, args);
        let on_error = args.break_on_error.then_some(Stop::BeforeError);
        let stop = match (args.break_at.clone().map(Stop::BeforeMatch).or(on_error), args.point.resolve(process)?) {
            (Some(stop), Some(Stop::EndOf(frame))) => Some(stop.within(process, frame)?),
            (stop, point) => stop.or(point),
        };
        let form = Form { all: *all, json: *json, used: args.used };
        let report = match (args.diff, args.history) {
            _ if *live || *audit => {
                let request = Live { stop, fills: *live, audits: *audit, form, options: args.device.options() };
                worker::ask("state", capture, &request)
            }
            (Some(call), _) => form.diff(process, &stop.unwrap_or(Stop::End), call),
            (_, Some(object)) => form.history(process, &stop.unwrap_or(Stop::End), object),
            (None, None) => form.recorded(process, &stop.unwrap_or(Stop::End)),
        }?;
        print::text(&report.text)?;
        warnings::tell_if_imported(process);
        Ok(Outcome::finding_if(!report.is_fine || capture.damage().is_some()))
    })
}
