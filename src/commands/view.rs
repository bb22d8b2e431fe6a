//! `glreel view`: opens the window on a capture.

use anyhow::Result;

use crate::input::{Device, Input, Point};
use crate::outcome::Outcome;

#[derive(clap::Args)]
#[command(after_help = "With no point given, it opens at the end of the last frame.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    point: Point,
    #[command(flatten)]
    device: Device,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let stop = args.point.resolve(capture.process()?)?;
        glreel_viewer::run(capture, stop, args.device.options())
    })?;
    Ok(Outcome::Fine)
}
