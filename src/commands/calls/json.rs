//! Calls as one JSON document, written a record at a time. GL arguments are in their text form, never shortened.

use std::io::{Result, Write};

use glreel_session::calls::Selection;
use glreel_stream::event::Event;
use glreel_stream::{Call, CallNumber, Error, FrameNumber, MemoryKind, Record};
use serde::{Serialize, Serializer};

use crate::print::json_value;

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

fn by_name<S: Serializer>(call: &Call, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    let params = call.cmd.info().params.iter().enumerate();
    serializer.collect_map(params.map(|(at, param)| (param.name, format!("{:#}", call.argument_text(at)))))
}

fn row<'a>(record: &'a Record) -> Row<'a> {
    let detail = match record {
        Record::Call(call) => Detail::Gl {
            arguments: call,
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

/// `damage` is what opening the file found.
pub fn write(
    out: &mut impl Write,
    selection: &Selection,
    damage: Option<&Error>,
) -> Result<std::result::Result<u64, Error>> {
    out.write_all(b"{\"calls\":[")?;
    let mut separator = "\n";
    let found = selection.for_each(&mut |record| {
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        json_value(out, &row(record))
    })?;
    out.write_all(b"\n],\"damage\":")?;
    json_value(out, &found.as_ref().err().or(damage).map(Error::to_string))?;
    out.write_all(b"}\n").map(|()| found)
}
