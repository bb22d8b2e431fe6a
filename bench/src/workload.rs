//! The programs in fixtures/c/workloads, and the pictures that they draw.

use std::{path::Path, path::PathBuf, process::Command};

use anyhow::Result;
use clap::ValueEnum;
use image::RgbImage;

use crate::{process::run, tools::command_for, tools::is_for_wine};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Kind {
    Calls,
    Uploads,
    Mapped,
    Client,
    Textures,
    Threads,
    Objects,
    Churn,
    Video,
}

impl Kind {
    /// The workloads that show what capture and replay cost.
    pub const USUAL: [Self; 6] =
        [Self::Calls, Self::Uploads, Self::Mapped, Self::Client, Self::Textures, Self::Threads];
    /// The workloads that each make one thing large.
    pub const LARGE: [Self; 4] = [Self::Calls, Self::Objects, Self::Churn, Self::Video];
}

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub executable: &'a Path,
    pub kind: Kind,
    pub frames: u32,
}

/// Builds them for the system that `glreel` is for.
pub fn build(folder: &Path, glreel: &Path) -> Result<PathBuf> {
    let (name, rules) = if is_for_wine(glreel) { ("workloads.exe", "windows.mk") } else { ("workloads", "Makefile") };
    let executable = folder.join(name);
    let sources = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/c");
    run(Command::new("make")
        .args(["-C", sources, "-f", rules, &format!("OUT={}", folder.display())])
        .arg(&executable))?;
    Ok(executable)
}

impl Workload<'_> {
    /// The workload as it is, and at ten times its frames.
    pub fn and_tenfold(self) -> [Self; 2] {
        [self, Self { frames: self.frames * 10, ..self }]
    }

    pub fn name(&self) -> String {
        format!("{:?}", self.kind).to_lowercase()
    }

    pub fn command(&self) -> Command {
        let mut command = command_for(self.executable);
        command.arg(self.name()).env("FRAMES", self.frames.to_string());
        command
    }

    /// Runs the program untraced, and gives its last frame, which is the only one that it saves.
    pub fn truth(&self) -> Result<RgbImage> {
        let folder = tempfile::tempdir()?;
        run(self.command().env("FIXTURE_TRUTH", folder.path()))?;
        picture(&folder.path().join("frame-000000.ppm"))
    }
}

pub fn picture(path: &Path) -> Result<RgbImage> {
    Ok(image::open(path)?.into_rgb8())
}
