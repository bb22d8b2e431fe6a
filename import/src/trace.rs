//! Parses apitrace's format, versions 0 to 6, as a stream of calls in the order in which they returned.

mod call;
mod container;
mod reader;
mod values;

use std::{collections::VecDeque, fs::File, io::Seek};

use crate::Error;
use reader::{MAX_FUNCTIONS, MAX_OPEN_CALLS, MAX_PARAMS, Reader, Stop, damaged};
use values::{Definitions, Values};

pub use call::{Call, Node, Value};

const NEWEST_VERSION: u64 = 6;
/// How much is kept of a name, and of a property.
const MAX_NAME: usize = 256;
const MAX_PROPERTY: usize = 64 << 10;

#[derive(Default)]
pub struct Header {
    pub container: &'static str,
    pub version: u32,
    pub executable: String,
    pub command: Vec<String>,
}

pub struct Function {
    pub name: String,
    pub params: usize,
}

pub struct Trace<'a> {
    reader: Reader<'a>,
    header: Header,
    values: Values,
    ids: Definitions,
    functions: Vec<Function>,
    entered: u64,
    /// The calls that have yet to return, by number. Each is boxed, as it is moved twice.
    open: VecDeque<Box<Call>>,
    latest: Option<Box<Call>>,
    whole_calls: u64,
    stop: Option<Stop>,
    /// The first call that the stream left open.
    unreturned: Option<(u64, usize)>,
}

fn read_header(reader: &mut Reader, header: &mut Header) -> reader::Result<u64> {
    let version = reader.integer()?;
    if version != NEWEST_VERSION {
        return Ok(version);
    }
    let semantic_version = reader.integer()?;
    while let name = reader.string(MAX_NAME)?
        && !name.is_empty()
    {
        match (name.as_str(), reader.string(MAX_PROPERTY)?) {
            ("process.name", path) => header.executable = path,
            ("process.commandLine", line) => header.command = line.split_whitespace().map(str::to_owned).collect(),
            _ => {}
        }
    }
    if header.command.is_empty() && !header.executable.is_empty() {
        header.command.push(header.executable.clone());
    }
    Ok(semantic_version.max(version))
}

impl<'a> Trace<'a> {
    pub fn open(mut file: &'a File) -> Result<Self, Error> {
        file.rewind()?;
        let (container, contents) = container::open(file)?;
        let (mut reader, mut header) = (Reader::new(contents), Header { container, ..Header::default() });
        header.version = match read_header(&mut reader, &mut header).map_err(|stop| *stop) {
            Ok(version @ ..=NEWEST_VERSION) => version as u32,
            // Any compressed text starts with a larger number.
            Ok(version @ ..9) => return Err(Error::Newer(version)),
            Err(Stop::Failed(error)) => return Err(error.into()),
            _ => return Err(Error::Foreign),
        };
        let mut values = Values::default();
        values.version = header.version;
        let (ids, functions, entered, open, latest, whole_calls, stop, unreturned) = Default::default();
        Ok(Self { reader, header, values, ids, functions, entered, open, latest, whole_calls, stop, unreturned })
    }

    /// Gives every blob as empty, which is much faster.
    pub fn without_blobs(mut self) -> Self {
        self.values.skips_blobs = true;
        self
    }

    #[inline(always)]
    fn enter(&mut self) -> reader::Result<()> {
        let mut call = self.latest.take().unwrap_or_default();
        call.thread = if self.header.version >= 4 { self.reader.integer()? as u32 } else { 0 };
        call.function = self.ids.get(&mut self.reader, |reader| {
            let name = reader.string(MAX_NAME)?;
            let params = MAX_PARAMS.check(values::skip_names(reader, |_| Ok(0))?)?;
            MAX_FUNCTIONS.check(self.functions.len() as u64 + 1)?;
            self.functions.push(Function { name, params: params as usize });
            Ok(self.functions.len() as u64 - 1)
        })? as usize;
        call.reset(self.functions[call.function].params);
        self.values.details(&mut self.reader, &mut call)?;
        MAX_OPEN_CALLS.check(self.open.len() as u64 + 1)?;
        let (values, bytes) = self.values.held;
        self.values.held = (values + call.nodes.len() as u64, bytes + call.data_len);
        if let Some(waiting) = self.open.back_mut() {
            waiting.shrink();
        }
        (call.number, self.entered) = (self.entered, self.entered + 1);
        self.open.push_back(call);
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self) -> reader::Result<()> {
        let number = self.reader.integer()?;
        let Ok(position) = self.open.binary_search_by_key(&number, |call| call.number) else {
            return damaged("a call returns that never began");
        };
        let (call, (values, bytes)) = (&mut self.open[position], self.values.held);
        self.values.held = (values - call.nodes.len() as u64, bytes - call.data_len);
        self.values.details(&mut self.reader, call)?;
        call.has_returned = true;
        self.latest = self.open.remove(position);
        self.whole_calls += 1;
        Ok(())
    }

    #[inline(always)]
    fn read_until_return(&mut self) -> reader::Result<()> {
        let within_event = |stop: Box<Stop>| if matches!(*stop, Stop::End) { Stop::Truncated.into() } else { stop };
        loop {
            match self.reader.byte()? {
                0 => self.enter().map_err(within_event)?,
                1 => return self.leave().map_err(within_event),
                _ => return damaged("an event has an unknown type"),
            }
        }
    }

    /// The next call, and the functions so far. Calls that never returned come last, so that no number is missing.
    #[inline]
    pub fn next_call(&mut self) -> Option<(&Call, &[Function])> {
        if self.stop.is_none() {
            self.stop = self.read_until_return().err().map(|stop| *stop);
        }
        if self.stop.is_some() {
            self.latest = self.open.pop_front();
            self.unreturned = self.unreturned.or(self.latest.as_ref().map(|call| (call.number, call.function)));
        }
        Some((self.latest.as_ref()?, &self.functions))
    }

    /// Ends the reading after the last call, and gives the header and the reason why the trace is not whole, if any.
    pub fn finish(self) -> Result<(Header, Option<String>), Error> {
        let calls = self.whole_calls;
        let cut_short = match self.stop {
            Some(Stop::Failed(error)) => return Err(error.into()),
            Some(Stop::Truncated) => Some(format!("the trace is cut off after {calls} whole calls")),
            Some(Stop::Damaged(reason)) => Some(format!("the trace is damaged after {calls} whole calls: {reason}")),
            Some(Stop::End) | None => self.unreturned.map(|(number, function)| {
                format!("the trace ends within call {number}, {}, which never returned", self.functions[function].name)
            }),
        };
        match calls {
            0 if self.header.container == container::UNSIGNED => Err(Error::Foreign),
            0 => Err(Error::Empty(cut_short.unwrap_or("the program made none, or apitrace saw none".to_owned()))),
            _ => Ok((self.header, cut_short)),
        }
    }
}
