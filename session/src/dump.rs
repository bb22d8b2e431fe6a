//! Writes the images, buffers and shaders at one point of a capture, with a manifest and a gallery.

mod earlier;
mod encode;
mod extras;
mod gallery;
mod manifest;
mod select;

use anyhow::{Result, ensure};
use glreel_inspect::{Inventory, StoredImage};
use glreel_os::files::whole;
use glreel_replay::Options;
use glreel_state_model::Class;
use glreel_stream::{CallNumber, FrameNumber, Record};
use serde::{Deserialize, Serialize};

use crate::worker::{Host, OsPath, Request};
use crate::{Capture, Session, Stop, console::Progress, text, warnings};
use encode::{Output, Sink};
use manifest::Manifest;
pub use select::Rules;
use select::Selection;

#[derive(Serialize, Deserialize)]
pub struct Dump {
    pub stop: Stop,
    pub out: OsPath,
    pub rules: Rules,
    /// Whether to write what each draw of the stop's frame drew to, in place of all the images at its end.
    pub each_draw: bool,
    pub samples: bool,
    pub normalize: bool,
    pub buffers: bool,
    pub shaders: bool,
    /// Whether the answer is to have the manifest.
    pub json: bool,
    pub options: Options,
}

/// Where a dump was made, and how many things it holds.
#[derive(Serialize, Deserialize)]
pub struct Dumped {
    pub frame: FrameNumber,
    pub call: CallNumber,
    pub images: u64,
    pub buffers: u64,
    pub shaders: u64,
    pub unavailable: u64,
    /// Whether nothing is missing or in doubt.
    pub is_whole: bool,
    pub json: Option<String>,
}

impl Request for Dump {
    type Event = ();
    type Answer = Dumped;

    fn serve(self, host: &mut Host) -> Result<Dumped> {
        let capture = host.capture()?;
        let manifest = self.write(&capture)?;
        let Manifest { frame, call, images, buffers, shaders, unavailable, diagnostics, doubts, .. } = &manifest;
        warnings::tell_diagnostics(capture.process()?, diagnostics);
        warnings::tell_doubts(doubts);
        manifest.tell_unavailable();
        let is_whole = unavailable.is_empty() && diagnostics.is_empty() && doubts.is_empty();
        let counts = [images.len(), buffers.len(), shaders.len(), unavailable.len()];
        let [images, buffers, shaders, unavailable] = counts.map(|count| count as u64);
        let json = self.json.then(|| text::json(&manifest)).transpose()?;
        Ok(Dumped { frame: *frame, call: *call, images, buffers, shaders, unavailable, is_whole, json })
    }
}

impl Dump {
    fn write_image(&self, session: &Session, sink: &mut Sink, image: StoredImage) -> Result<()> {
        for image in if self.samples { session.each_sample(image) } else { vec![image] } {
            let pixels = session.read_image(&image);
            sink.add(image, pixels)?;
        }
        Ok(())
    }

    /// With a sink, it also writes what each draw of the last frame drew to.
    fn replay(&self, session: &mut Session, selection: &mut Selection, mut each_draw: Option<&mut Sink>) -> Result<()> {
        session.approach(&self.stop)?;
        session.seek_visiting(&self.stop, &mut |session, record| {
            if let (Some(sink), Record::Call(call), Stop::EndOf(frame)) = (&mut each_draw, record, &self.stop)
                && call.place.frame == *frame
                && !call.place.set_up
                && let targets = session.render_targets(call)
                && !targets.is_empty()
            {
                let mut filter = selection.at(session.model());
                for image in targets.into_iter().filter(|image| filter.takes_image(&image.object)) {
                    self.write_image(session, sink, image)?;
                }
            }
            Ok(())
        })?;
        ensure!(
            !session.is_between_begin_and_end(),
            "call {} leaves a glBegin open, and OpenGL reads nothing back until its glEnd; stop at that call",
            session.place().call
        );
        Ok(())
    }

    fn write(&self, capture: &Capture) -> Result<Manifest> {
        let mut session = Session::new(capture.process()?, self.options.clone())?;
        let selection = &mut Selection::new(&self.rules);
        let output = &Output { out: &self.out, input: capture.path(), normalize: self.normalize };
        whole::create_folder(&self.out)?;
        let _claim = whole::claim(&self.out.join("group-*"))?;
        // Opening a sink retires an earlier dump in the folder, so that waits for as long as it can.
        let drawn = match self.each_draw {
            true => Some(encode::with_sink(output, &mut |sink| self.replay(&mut session, selection, Some(sink)))?),
            false => self.replay(&mut session, selection, None).map(|()| None)?,
        };

        let (session, model) = (&session, session.model());
        let Inventory { mut images, mut without_storage } =
            if self.each_draw { Inventory::default() } else { session.images() };
        let mut filter = selection.at(model);
        images.retain(|image| filter.takes_image(&image.object));
        without_storage.retain(|object| filter.takes_image(object));
        let mut choose =
            |wanted, classes| if wanted { extras::choose(model, &mut filter, classes) } else { Vec::new() };
        let buffers = choose(self.buffers, &[Class::Buffer]);
        let shaders = choose(self.shaders, &[Class::Shader, Class::Program, Class::AssemblyProgram]);
        selection.check(if self.each_draw { "that the frame draws to" } else { "at this point" })?;

        let mut write_all = |sink: &mut Sink| {
            let progress = Progress::new("writing", images.len() as u64);
            (0..).zip(images.drain(..)).try_for_each(|(done, image)| {
                progress.set(done);
                self.write_image(session, sink, image)
            })
        };
        let (images, mut unavailable) = drawn.map_or_else(|| encode::with_sink(output, &mut write_all), Ok)?;
        let mut writer = extras::Writer { output, session, unavailable: &mut unavailable };
        let manifest = Manifest {
            program: session.process().executable().to_owned(),
            driver: session.replayer().driver(),
            frame: session.place().frame,
            call: session.place().call,
            images,
            buffers: writer.buffers(&buffers)?,
            shaders: writer.shaders(&shaders)?,
            unavailable,
            without_storage,
            diagnostics: session.diagnostics().to_vec(),
            doubts: warnings::doubts(model),
        };
        manifest.write(&self.out.join("manifest.json"), capture.path())?;
        gallery::write(&manifest, &self.out.join("index.html"), capture.path())?;
        Ok(manifest)
    }
}
