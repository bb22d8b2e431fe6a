//! The arguments of every command that replays.

use glreel_replay::Options;

#[derive(clap::Args)]
pub struct Device {
    /// The EGL device: its number in `glreel doctor`, or part of its renderer's name
    /// [default: software for a .reel captured in software, or else the GPU most like its own]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// Uses core-profile contexts, skipping and flagging legacy calls
    #[arg(long)]
    core: bool,
}

impl Device {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        (options.device, options.core) = (self.device.clone(), self.core);
        options
    }
}
