//! `glreel dump`: writes the textures and renderbuffers at one point of a capture, with a manifest and a gallery.

mod gallery;
mod manifest;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use glreel_replay::{Channels, Inventory, Pixels, Replayer, StoredImage};
use glreel_state_model::Model;
use glreel_stream::Process;
use image::ColorType;

use crate::device::Device;
use crate::inert::Inert;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::point::{Point, Stop};
use crate::print::{self, counted};
use crate::progress::Progress;
use crate::{caveats, json, png, workers};
use manifest::{Manifest, Unavailable, Written};

#[derive(clap::Args)]
#[command(after_help = "With no point given, it stops at the end of the last frame.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    point: Point,
    /// Writes the PNGs, manifest.json and index.html to DIR
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    device: Device,
    /// Prints the manifest
    #[arg(long)]
    json: bool,
}

fn color_type(pixels: &Pixels) -> ColorType {
    let [narrow, wide] = match pixels.channels {
        Channels::Grey => [ColorType::L8, ColorType::L16],
        Channels::GreyAlpha => [ColorType::La8, ColorType::La16],
        Channels::Rgb => [ColorType::Rgb8, ColorType::Rgb16],
        Channels::Rgba => [ColorType::Rgba8, ColorType::Rgba16],
    };
    if pixels.wide { wide } else { narrow }
}

fn write_images(
    args: &Args,
    replayer: &Replayer,
    images: Vec<StoredImage>,
) -> Result<(Vec<Written>, Vec<Unavailable>)> {
    let (mut written, mut unavailable) = (Vec::new(), Vec::new());
    let progress = Progress::new("writing", images.len() as u64);
    workers::with(|workers| {
        for (done, image) in (0..).zip(images) {
            progress.set(done);
            match replayer.read_image(&image) {
                Ok(pixels) => {
                    let entry = Written::new(image, pixels.exact);
                    let (path, color) = (args.out.join(&entry.file), color_type(&pixels));
                    workers.run(move || png::write(&path, &args.input.file, &pixels.bytes, pixels.size, color))?;
                    written.push(entry);
                }
                Err(reason) => unavailable.push(Unavailable { image, reason }),
            }
        }
        Ok((written, unavailable))
    })
}

fn dump(args: &Args, process: &Process) -> Result<Manifest> {
    // Not the end of the capture, as a program's objects are gone after a clean exit.
    let stop = args.point.resolve(process)?.map_or_else(|| Stop::last_frame(process), Ok)?;
    let (mut replayer, mut model) = (Replayer::new(process, args.device.options())?, Model::new());
    std::fs::create_dir_all(&args.out).with_context(|| format!("cannot create {}", args.out.display()))?;
    let place = stop.replay(process, &mut replayer, &mut model)?.place;
    let Inventory { images, without_storage } = Inventory::of(&model);
    let (images, unavailable) = write_images(args, &replayer, images)?;
    let manifest = Manifest {
        program: process.executable().to_owned(),
        driver: replayer.driver(),
        frame: place.frame,
        call: place.call,
        images,
        unavailable,
        without_storage,
        diagnostics: replayer.diagnostics().to_vec(),
        doubts: caveats::doubts(&model),
    };
    manifest.write(&args.out.join("manifest.json"), &args.input.file)?;
    gallery::write(&manifest, &args.out.join("index.html"), &args.input.file)?;
    Ok(manifest)
}

fn tell(args: &Args, process: &Process, manifest: &Manifest) -> Result<()> {
    caveats::tell_diagnostics(process, &manifest.diagnostics);
    caveats::tell_doubts(&manifest.doubts);
    manifest.tell_unavailable();
    if args.json {
        return json::print(manifest);
    }
    let Manifest { frame, call, images, unavailable, .. } = manifest;
    print::results(|out| {
        let (count, folder) = (counted(images.len() as u64, "image"), Inert(args.out.display()));
        write!(out, "Wrote {count} to {folder}, as of call {call} in frame {frame}")?;
        if !unavailable.is_empty() {
            write!(out, "; {} unavailable", unavailable.len())?;
        }
        writeln!(out, "\nGallery: {}", Inert(args.out.join("index.html").display()))
    })
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|opened| {
        let manifest = dump(args, opened.process()?)?;
        tell(args, opened.process()?, &manifest)?;
        let whole = manifest.unavailable.is_empty() && manifest.diagnostics.is_empty() && manifest.doubts.is_empty();
        Ok(Outcome::finding_if(!whole || opened.reel.damage().is_some()))
    })
}
