//! `glreel trigger`: asks a running capture to keep a frame.

use anyhow::{Context, Result, bail};
use glreel_capture::Waiting;
use glreel_os::files::TEMPORARY_VARIABLE;

use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The process number of the capture, which is needed only if several are waiting
    #[arg(value_name = "PID")]
    capture: Option<u32>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut all = Waiting::all().context("cannot look for captures")?;
    all.retain(|waiting| args.capture.is_none_or(|wanted| wanted == waiting.process_id));
    match &all[..] {
        [] => bail!(
            "no such capture is waiting; start one with --trigger, as this user and with this {TEMPORARY_VARIABLE}"
        ),
        [only] => only.trigger().with_context(|| format!("cannot trigger capture {}", only.process_id))?,
        _ => {
            let numbers = Vec::from_iter(all.iter().map(|waiting| waiting.process_id.to_string()));
            bail!("several captures are waiting; name one of {}", numbers.join(", "))
        }
    }
    Ok(Outcome::Fine)
}
