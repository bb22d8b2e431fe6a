//! `glreel dump`: writes the images, buffers and shaders at one point of a capture, with a manifest and a gallery.

mod earlier;
mod encode;
mod extras;
mod gallery;
mod manifest;
mod select;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use glreel_replay::{Identity, Inventory, Replayer, StoredImage};
use glreel_state_model::{Class, Model};
use glreel_stream::{Place, Process, Record, Records};

use crate::device::Device;
use crate::inert::Inert;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::point::{Point, Stop};
use crate::print::{self, counted};
use crate::progress::Progress;
use crate::{caveats, json, whole_file};
use encode::{Options, Sink};
use manifest::Manifest;
use select::Selection;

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
    selection: select::Rules,
}

/// A replay that is being dumped.
struct Dump<'a> {
    args: &'a Args,
    replayer: Replayer,
    model: Model,
    selection: Selection,
}

/// What is left to write where the replay has stopped.
struct Plan<'a> {
    images: Vec<StoredImage>,
    without_storage: Vec<Identity>,
    buffers: Vec<extras::Chosen<'a>>,
    shaders: Vec<extras::Chosen<'a>>,
}

fn write_image(args: &Args, replayer: &Replayer, sink: &mut Sink, image: StoredImage) -> Result<()> {
    for image in if args.samples { replayer.each_sample(image) } else { vec![image] } {
        let pixels = replayer.read_image(&image);
        sink.add(image, pixels)?;
    }
    Ok(())
}

impl Dump<'_> {
    /// With a sink, it also writes what each draw of the last frame drew to.
    fn replay(
        &mut self,
        process: &Process,
        records: Records,
        stop: &Stop,
        mut each_draw: Option<&mut Sink>,
    ) -> Result<Place> {
        let Self { args, replayer, model, selection } = self;
        let reached = stop.feed(process, records, |record| {
            replayer.apply_holding(record, model)?;
            if let (Some(sink), Record::Call(call), Stop::EndOf(frame)) = (&mut each_draw, record, stop)
                && call.place.frame == *frame
                && !call.place.set_up
                && let targets = replayer.render_targets(model, call)
                && !targets.is_empty()
            {
                let mut filter = selection.at(model);
                for image in targets.into_iter().filter(|image| filter.takes_image(&image.object)) {
                    write_image(args, replayer, sink, image)?;
                }
            }
            Ok(())
        })?;
        ensure!(
            !replayer.is_between_begin_and_end(),
            "call {} leaves a glBegin open, and OpenGL reads nothing back until its glEnd; stop at that call",
            reached.place.call
        );
        Ok(reached.place)
    }
}

/// Fails if some part of the selection has matched nothing.
fn plan<'a>(args: &Args, replayer: &Replayer, model: &'a Model, selection: &mut Selection) -> Result<Plan<'a>> {
    let Inventory { mut images, mut without_storage } =
        if args.each_draw { Inventory::default() } else { replayer.inventory(model) };
    let mut filter = selection.at(model);
    images.retain(|image| filter.takes_image(&image.object));
    without_storage.retain(|object| filter.takes_image(object));
    let mut choose = |wanted, classes| if wanted { extras::choose(model, &mut filter, classes) } else { Vec::new() };
    let buffers = choose(args.buffers, &[Class::Buffer]);
    let shaders = choose(args.shaders, &[Class::Shader, Class::Program, Class::AssemblyProgram]);
    selection.check(if args.each_draw { "that the frame draws to" } else { "at this point" })?;
    Ok(Plan { images, without_storage, buffers, shaders })
}

fn dump(args: &Args, process: &Process) -> Result<Manifest> {
    // Not the end of the capture, as a program's objects are gone after a clean exit.
    let stop = args.point.resolve(process)?.map_or_else(|| Stop::last_frame(process), Ok)?;
    let records = process.records().started();
    let replayer = Replayer::new(process, args.device.options())?;
    let mut dump = Dump { args, replayer, model: Model::new(), selection: Selection::new(&args.selection) };
    let options = Options { out: args.out.clone(), input: args.input.file.clone(), normalize: args.normalize };
    whole_file::create_folder(&args.out)?;
    let _claim = whole_file::claim(&args.out.join("group-*"))?;
    // Opening a sink retires an earlier dump in the folder, so that waits for as long as it can.
    let (place, drawn) = if args.each_draw {
        let (place, images, unavailable) =
            encode::with_sink(&options, |sink| dump.replay(process, records, &stop, Some(sink)))?;
        (place, Some((images, unavailable)))
    } else {
        (dump.replay(process, records, &stop, None)?, None)
    };
    let Dump { replayer, model, selection, .. } = &mut dump;
    let Plan { images, without_storage, buffers, shaders } = plan(args, replayer, model, selection)?;
    let write_all = |sink: &mut Sink| {
        let progress = Progress::new("writing", images.len() as u64);
        (0..).zip(images).try_for_each(|(done, image)| {
            progress.set(done);
            write_image(args, replayer, sink, image)
        })
    };
    let (images, mut unavailable) = match drawn {
        Some(drawn) => drawn,
        None => encode::with_sink(&options, write_all).map(|((), images, unavailable)| (images, unavailable))?,
    };
    let mut writer = extras::Writer { options: &options, model, unavailable: &mut unavailable };
    let (buffers, shaders) = (writer.buffers(replayer, &buffers)?, writer.shaders(&shaders)?);
    let manifest = Manifest {
        program: process.executable().to_owned(),
        driver: replayer.driver(),
        frame: place.frame,
        call: place.call,
        images,
        buffers,
        shaders,
        unavailable,
        without_storage,
        diagnostics: replayer.diagnostics().to_vec(),
        doubts: caveats::doubts(model),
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
        write!(out, "Wrote {count}")?;
        for (extras, noun) in [(&manifest.buffers, "buffer"), (&manifest.shaders, "shader source")] {
            if !extras.is_empty() {
                write!(out, ", {}", counted(extras.len() as u64, noun))?;
            }
        }
        write!(out, " to {folder}, as of call {call} in frame {frame}")?;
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
        Ok(Outcome::finding_if(!whole || !opened.is_whole()))
    })
}
