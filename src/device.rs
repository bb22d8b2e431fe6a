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
    /// The same choice, for another `glreel` process.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.device.iter().map(|device| format!("--device={device}")).chain(self.core.then(|| "--core".to_owned()))
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        (options.device, options.core) = (self.device.clone(), self.core);
        options
    }
}
