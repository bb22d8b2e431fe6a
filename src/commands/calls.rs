//! `glreel calls`: the stream of calls, as text or JSON.

use std::io::{self, Write};

use anyhow::Result;
use glreel_session::calls::{Selection, UniformNames, argument_value, result_value, with_data};
use glreel_session::{missing_uniforms::alternatives, text::Inert};
use glreel_stream::{Call, CallNumber, Error, FrameNumber, FrameSet, MemoryKind, Record, event::Event};
use serde::{Serialize, Serializer};
use wildmatch::WildMatch;

use crate::{input::Input, outcome::Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The frames to list: N, A-B, last, or a list with commas
    #[arg(long, value_name = "RANGE")]
    frames: Option<FrameSet>,
    /// Lists only the calls of functions that match, such as 'glDraw*'; may be repeated
    #[arg(long = "function", value_name = "GLOB")]
    functions: Vec<String>,
    /// Shows long arrays whole, the start of uploaded data and, without --function, the memory writes and observations between calls
    #[arg(short, long)]
    verbose: bool,
    /// In a cut, also shows the set-up that restores the state before its frames
    #[arg(long)]
    set_up: bool,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        let process = capture.process()?;
        let selection = Selection {
            process,
            frames: args.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?,
            functions: args.functions.iter().map(|glob| WildMatch::new(glob)).collect(),
            between_calls: args.verbose,
            reads_data: args.verbose,
            set_up: args.set_up,
            // Unless the list goes to a file it may reach the terminal, where a bar would garble it.
            shows_progress: glreel_os::console::stdout_is_a_file(),
        };
        // A closed pipe leaves it unknown.
        let (file, damage, mut found) = (args.input.file.display(), capture.reel().damage(), None);
        print::results(|out| {
            let listed = match args.json {
                true => write_json(out, &selection, damage),
                false => write_text(out, &selection, args.verbose),
            };
            listed.map(|listed| found = Some(listed))
        })?;
        // Calls are on stdout by now, so a bad chunk is a finding, and not an error.
        match &found {
            Some(Err(error)) => print::note(format_args!("{file}: warning: {error}; the list stops there")),
            Some(Ok(0)) => print::note(format_args!("{file}: no call matches")),
            _ => {}
        }
        Ok(Outcome::finding_if(matches!(found, Some(Err(_))) || capture.damage().is_some()))
    })
}

/// Writes lines, under a heading for each frame that has any to show.
fn write_text(out: &mut impl Write, selection: &Selection, verbose: bool) -> io::Result<Result<u64, Error>> {
    let whole_frames = selection.process.frame_numbers();
    let (mut heading, mut threaded) = (None, false);
    let mut uniforms = UniformNames::new(selection.process);
    selection.for_each(&mut |record| {
        let place = record.place();
        if heading.replace((place.frame, place.set_up)) != Some((place.frame, place.set_up)) {
            let ended = place.set_up || whole_frames.iter().any(|frames| frames.contains(&place.frame.0));
            let (set_up, unended) =
                (if place.set_up { "set-up for " } else { "" }, if ended { "" } else { " (never ended)" });
            writeln!(out, "// {set_up}frame {}{unended}", place.frame)?;
        }
        if place.set_up {
            out.write_all(b"set-up ")?;
        } else if matches!(record, Record::Call(_)) || record.function().is_some() {
            write!(out, "{} ", place.call)?;
        }
        // The index does not count threads, so they are shown from the first line that is not thread 0's.
        threaded |= place.thread != 0;
        if threaded {
            write!(out, "[t{}] ", place.thread)?;
        }
        match (record, verbose) {
            (Record::Event(event), true) => write!(out, "{}", Inert(format_args!("{event:#}"))),
            (Record::Event(event), false) => write!(out, "{}", Inert(event)),
            (_, true) => write!(out, "{}", with_data(record)),
            (_, false) => write!(out, "{record}"),
        }?;
        match if let Record::Call(call) = record { uniforms.of(call) } else { Vec::new() } {
            names if names.is_empty() => writeln!(out),
            names => writeln!(out, " // not found: {}", alternatives(names.iter().map(String::as_str))),
        }
    })
}

#[derive(Serialize)]
struct Row<'a> {
    /// For a record that is no call, the call that follows it. Null in a cut's set-up.
    call: Option<CallNumber>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    set_up: bool,
    frame: FrameNumber,
    thread: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<&'a str>,
    #[serde(flatten)]
    detail: Detail<'a>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Detail<'a> {
    Gl {
        #[serde(serialize_with = "by_name")]
        arguments: &'a Call<'a>,
        values: Values<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        result_value: Option<serde_json::Value>,
        /// For a uniform at location -1, the names that it may have been meant for.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        not_found: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        injected: bool,
    },
    WindowSystem {
        arguments: &'a Event,
    },
    Observation {
        observed: &'a Event,
    },
    /// `buffer` is null for a client array.
    Memory {
        buffer: Option<u32>,
        at: u64,
        size: u64,
    },
    Unknown,
}

fn by_name<S: Serializer>(call: &Call, serializer: S) -> Result<S::Ok, S::Error> {
    let params = call.cmd.info().params.iter().enumerate();
    serializer.collect_map(params.map(|(at, param)| (param.name, format!("{:#}", call.argument_text(at)))))
}

struct Values<'a> {
    call: &'a Call<'a>,
    with_data: bool,
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let params = self.call.cmd.info().params.iter().enumerate();
        serializer.collect_map(params.map(|(at, param)| (param.name, argument_value(self.call, at, self.with_data))))
    }
}

fn row<'a>(record: &'a Record, uniforms: &mut UniformNames, with_data: bool) -> Row<'a> {
    let detail = match record {
        Record::Call(call) => Detail::Gl {
            arguments: call,
            values: Values { call, with_data },
            result_value: result_value(call),
            not_found: uniforms.of(call),
            result: call.result_text().map(|result| result.to_string()),
            error: call.error_text(),
            injected: call.injected,
        },
        Record::Event(record) if record.function.is_some() => Detail::WindowSystem { arguments: &record.event },
        Record::Event(record) => Detail::Observation { observed: &record.event },
        Record::Memory(memory) => {
            let buffer = if let MemoryKind::Buffer(name) = memory.kind { Some(name) } else { None };
            Detail::Memory { buffer, at: memory.at, size: memory.data.size() }
        }
        _ => Detail::Unknown,
    };
    let place = record.place();
    let (call, set_up) = (Some(place.call).filter(|_| !place.set_up), place.set_up);
    Row { call, set_up, frame: place.frame, thread: place.thread, function: record.function(), detail }
}

/// Writes one JSON document, a record at a time. GL arguments are both text and values, never shortened.
/// `damage` is what opening the file found.
fn write_json(out: &mut impl Write, selection: &Selection, damage: Option<&Error>) -> io::Result<Result<u64, Error>> {
    out.write_all(b"{\"calls\":[")?;
    let (mut separator, mut uniforms) = ("\n", UniformNames::new(selection.process));
    let found = selection.for_each(&mut |record| {
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        print::json_value(out, &row(record, &mut uniforms, selection.reads_data))
    })?;
    out.write_all(b"\n],\"damage\":")?;
    print::json_value(out, &found.as_ref().err().or(damage).map(Error::to_string))?;
    out.write_all(b"}\n").map(|()| found)
}
