//! `glreel probe`: the values of a shader beside its source, for one pixel or vertex.

use std::{io, io::Write};

use anyhow::Result;
use glreel_session::probe::{Check, DEFAULT_LIMIT, Invocation, Kind, Probe, Probed, Value};
use glreel_session::text::{Inert, Shortened, counted};
use glreel_session::{Stop, worker};
use glreel_stream::CallNumber;

use crate::{input, input::Device, input::Input, outcome::Outcome, print};

/// A longer line of source is cut short. Some programs have a whole shader on one line.
const LINE_WIDTH: usize = 160;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("invocation").required(true))]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The draw, as `glreel calls` numbers them
    #[arg(long, value_name = "N")]
    call: u64,
    /// Probes the fragment shader at this pixel, from the top left of the draw's target
    #[arg(long, value_name = "X,Y", value_parser = input::pixel, group = "invocation")]
    pixel: Option<[u32; 2]>,
    /// Probes the vertex shader for this vertex, as `glreel inputs` numbers them
    #[arg(long, value_name = "N", group = "invocation")]
    vertex: Option<u32>,
    /// The instance of that vertex
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "pixel")]
    instance: u32,
    /// Stops after so many values
    #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT)]
    limit: usize,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

fn write_values(out: &mut impl Write, probed: &Probed) -> io::Result<()> {
    let sources = Vec::from_iter(probed.sources.iter().map(|source| Vec::from_iter(source.lines())));
    for values in probed.values.chunk_by(|a, b| (a.source, a.line) == (b.source, b.line)) {
        let Value { source, line, .. } = values[0];
        let text = sources[source].get(line as usize - 1).unwrap_or(&"").trim().replace('\t', " ");
        let place = if sources.len() > 1 { format!("{source}:{line}") } else { line.to_string() };
        writeln!(out, "{place:>6}  {}", Shortened { text: &text, limit: Some(LINE_WIDTH) })?;
        for Value { kind, name, text, .. } in values {
            match kind {
                Kind::Discard => writeln!(out, "            discards the fragment")?,
                Kind::Return => writeln!(out, "            {} {text}", Inert(name.replacen("return", "returns", 1)))?,
                _ => writeln!(out, "            {} = {text}", Inert(name))?,
            }
        }
    }
    Ok(())
}

fn write(out: &mut impl Write, probed: &Probed) -> io::Result<()> {
    let Probed { call, frame, function, .. } = probed;
    let which = match probed.invocation {
        Invocation::Pixel([x, y]) => format!("the fragment shader at pixel {x},{y}"),
        Invocation::Vertex { number, instance } => {
            format!("the vertex shader for vertex {number} of instance {instance}")
        }
    };
    writeln!(out, "Call {call}, {function}, in frame {frame}: {which}")?;
    if let Some(count @ 2..) = probed.fragments {
        let which = if probed.rejected.is_none() { "last to be written" } else { "last of those that get furthest" };
        writeln!(out, "{} of the draw cover the pixel. This is the {which}.", counted(count, "fragment"))?;
    }
    writeln!(out).and_then(|()| write_values(out, probed))?;
    write!(out, "{}", if probed.outputs.is_empty() { "" } else { "\nOutputs\n" })?;
    probed.outputs.iter().try_for_each(|output| writeln!(out, "  {} = {}", Inert(&output.name), output.text))?;
    match &probed.check {
        Check::Same if matches!(probed.invocation, Invocation::Pixel(_)) => {
            writeln!(out, "\nThe unchanged shader gives the same colour.")
        }
        Check::Same => writeln!(out, "\nThe unchanged shader gives the same position."),
        Check::Differs(how) => writeln!(out, "\nRecording the values has changed the result: {}.", Inert(how)),
        Check::NotMade(why) => writeln!(out, "\nThere is no check against the unchanged shader: {}.", Inert(why)),
    }?;
    probed.notes.iter().try_for_each(|note| writeln!(out, "{}", Inert(note)))
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        Stop::after(capture.process()?, args.call)?;
        let vertex = Invocation::Vertex { number: args.vertex.unwrap_or(0), instance: args.instance };
        let (call, invocation) = (CallNumber(args.call), args.pixel.map_or(vertex, Invocation::Pixel));
        let request = Probe { call, invocation, limit: args.limit, options: args.device.options() };
        let (probed, diagnostics) = worker::ask("probe", capture, &request)?;
        diagnostics.iter().for_each(|diagnostic| print::note(format_args!("warning: {diagnostic}")));
        print::report(&probed, args.json, |out| write(out, &probed))?;
        Ok(Outcome::finding_if(matches!(probed.check, Check::Differs(_)) || capture.damage().is_some()))
    })
}
