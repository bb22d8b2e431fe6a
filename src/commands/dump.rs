//! `glreel dump`: writes the images, buffers and shaders at one point of a capture, with a manifest and a gallery.

use std::{io::Write, path::PathBuf};

use anyhow::Result;
use glreel_session::dump::{Dump, Dumped, Rules};
use glreel_session::{Stop, text::Inert, text::counted, worker};

use crate::input::{Device, Input, Point};
use crate::{outcome::Outcome, print};

#[derive(clap::Args)]
#[command(after_help = "With no point given, it stops at the end of the last frame.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    point: Point,
    /// Writes the images, manifest.json and index.html to DIR
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Writes the render targets after every draw, clear and blit of the frame, in place of all images at its end
    #[arg(long, conflicts_with = "call")]
    each_draw: bool,
    /// Writes each sample of a multisample image, in place of their resolve
    #[arg(long)]
    samples: bool,
    /// Stretches depth, stencil and float ranges in the PNGs, and writes the exact values beside them
    #[arg(long)]
    normalize: bool,
    /// Also writes the contents of buffers
    #[arg(long)]
    buffers: bool,
    /// Also writes the source of each shader, and the sources that each program was linked from
    #[arg(long)]
    shaders: bool,
    #[command(flatten)]
    device: Device,
    /// Prints the manifest as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection (each adds to it; with none, everything is written)")]
struct Selection {
    /// The textures of these names, in any share group
    #[arg(long, value_name = "N", value_delimiter = ',')]
    texture: Vec<u64>,
    /// The renderbuffers of these names, in any share group
    #[arg(long, value_name = "N", value_delimiter = ',')]
    renderbuffer: Vec<u64>,
    /// The objects whose label matches, where * is any text and ? any character
    #[arg(long, value_name = "GLOB")]
    label: Vec<String>,
    /// What any context has bound or current, and what is attached to that
    #[arg(long)]
    bound: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let Args { each_draw, samples, normalize, buffers, shaders, json, .. } = *args;
        let Selection { texture, renderbuffer, label, bound } = &args.selection;
        let (textures, renderbuffers, labels) = (texture.clone(), renderbuffer.clone(), label.clone());
        let rules = Rules { textures, renderbuffers, labels, bound: *bound };
        // The default is not the end of the capture, as a program's objects are gone after a clean exit.
        let process = capture.process()?;
        let stop = args.point.resolve(process)?.map_or_else(|| Stop::last_frame(process), Ok)?;
        let (out, options) = ((&args.out).into(), args.device.options());
        let dump = Dump { stop, out, rules, each_draw, samples, normalize, buffers, shaders, json, options };
        let dumped = worker::ask("dump", capture, &dump)?;
        dumped.json.as_deref().map_or_else(|| tell(args, &dumped), print::text)?;
        Ok(Outcome::finding_if(!dumped.is_whole || capture.damage().is_some()))
    })
}

fn tell(args: &Args, Dumped { frame, call, images, buffers, shaders, unavailable, .. }: &Dumped) -> Result<()> {
    print::results(|out| {
        write!(out, "Wrote {}", counted(*images, "image"))?;
        for (count, noun) in [(*buffers, "buffer"), (*shaders, "shader source")] {
            if count > 0 {
                write!(out, ", {}", counted(count, noun))?;
            }
        }
        write!(out, " to {}, as of call {call} in frame {frame}", Inert(args.out.display()))?;
        if *unavailable > 0 {
            write!(out, "; {unavailable} unavailable")?;
        }
        writeln!(out, "\nGallery: {}", Inert(args.out.join("index.html").display()))
    })
}
