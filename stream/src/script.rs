//! Writes a capture from a few lines of text, for tests. It panics on a line that it cannot read.
//! This module serves only glreel itself.
//!
//! ```text
//! context 1                 creates a context; `context 2 shares 1 core` and `context 3 es` work too
//! window 1 64x48            creates an RGBA8 surface with depth and stencil
//! current 1 on 1            makes a context current; `current 1` has no surface, `current none` releases
//! thread 1
//! glGenTextures(2, [4, 5])
//! glCreateShader(GL_VERTEX_SHADER) = 3
//! glShaderSource(3, 1, ["void main() {}"], NULL)
//! glBindTexture(GL_TEXTURE_3D, 4) ! GL_INVALID_OPERATION
//! swap 1
//! destroy 1
//! {"event": "surface-resized", "surface": 1, "width": 8, "height": 8}
//! ```

mod forgery;

use std::{fs::File, io::Write};

use glreel_gl_api::{Cmd, Param, Pass, Scalar, enums};

use crate::encode::{Blocks, Encoder, KnownBlocks, block_prefix, thread_record};
use crate::{CaptureInfo, Ending, Process, ProcessInfo, Reel, Writer, event::*};

pub use forgery::{Forgery, compressed};

/// Records on their way into a file of one process.
#[derive(Default)]
pub struct Script {
    pub encoder: Encoder,
    pub sink: Sink,
}

/// The records so far, with their blocks.
#[derive(Default)]
pub struct Sink {
    known: KnownBlocks,
    records: Vec<u8>,
}

impl Blocks for Sink {
    fn number(&mut self, bytes: &[u8]) -> u32 {
        let (number, new) = self.known.number(KnownBlocks::hash(bytes));
        if new {
            self.records.extend(block_prefix(bytes.len()).iter().chain(bytes));
            self.records.resize(self.records.len().next_multiple_of(4), 0);
        }
        number
    }
}

/// The one process of a capture of these lines.
pub fn process(text: &str) -> Process {
    Script::default().lines(text).open().processes()[0].clone()
}

/// Splits at the commas that are outside brackets and strings.
fn items(text: &str) -> Vec<&str> {
    let (mut depth, mut quoted, mut escaped) = (0, false, false);
    let pieces = text.split(|character| {
        match character {
            '"' if !escaped => quoted = !quoted,
            '[' if !quoted => depth += 1,
            ']' if !quoted => depth -= 1,
            _ => {}
        }
        escaped = character == '\\' && !escaped;
        character == ',' && depth == 0 && !quoted
    });
    pieces.map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

fn slot(text: &str, scalar: Scalar) -> u64 {
    let integer = |text: &str| match text.trim() {
        "NULL" => Some(0),
        name if name.starts_with("GL_") => enums::by_name(name).map(i64::from),
        text => text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i64::from_str_radix(hex, 16)).ok(),
    };
    let integer = text.split('|').try_fold(0, |mask, item| Some(mask | integer(item)?));
    let real = || integer.map_or_else(|| text.parse().unwrap_or_else(|_| panic!("{text}?")), |whole| whole as f64);
    match scalar {
        Scalar::F32 => (real() as f32).to_bits().into(),
        Scalar::F64 => real().to_bits(),
        _ => integer.unwrap_or_else(|| panic!("{text} is not an integer")) as u64,
    }
}

fn terminated(quoted: &str) -> Vec<u8> {
    (serde_json::from_str::<String>(quoted).expect("a quoted string") + "\0").into_bytes()
}

impl Script {
    fn argument(&mut self, param: &Param, text: &str) {
        let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).map(items);
        let bytes: Vec<u8> = match (list, param.pass) {
            (_, Pass::Value) => return self.encoder.value(param, slot(text, param.scalar)),
            (Some(texts), Pass::Texts(_)) => {
                let counted = |text: Vec<u8>| [&(text.len() as u32 - 1).to_le_bytes()[..], &text].concat();
                texts.into_iter().map(terminated).flat_map(counted).collect()
            }
            (Some(values), _) => {
                let element = |value| slot(value, param.scalar).to_le_bytes().into_iter().take(param.scalar.size());
                values.into_iter().flat_map(element).collect()
            }
            _ if text == "?" => return self.encoder.omitted(),
            _ if text.starts_with('"') => terminated(text),
            _ => return self.encoder.address(slot(text, Scalar::U64)),
        };
        self.encoder.data(&bytes, &mut self.sink);
    }

    fn call(&mut self, line: &str) {
        let (name, rest) = line.split_once('(').unwrap_or_else(|| panic!("{line}?"));
        let (arguments, rest) = rest.rsplit_once(')').expect("a closing bracket");
        let (result, error) = rest.split_once('!').unwrap_or((rest, "0"));
        let cmd = Cmd::by_name(name).unwrap_or_else(|| panic!("no command {name}"));
        assert_eq!(items(arguments).len(), cmd.info().params.len(), "{line}");
        self.encoder.begin_call(cmd, slot(error, Scalar::U32) as u32, false);
        cmd.info().params.iter().zip(items(arguments)).for_each(|(param, text)| self.argument(param, text));
        let returned = &cmd.info().result;
        self.encoder.value(returned, slot(result.trim().strip_prefix("= ").unwrap_or("0"), returned.scalar));
        assert!(self.encoder.end());
    }

    fn line(&mut self, line: &str) {
        let words: Vec<_> = line.split([' ', 'x']).collect();
        let numbers: Vec<u32> = words.iter().filter_map(|word| word.parse().ok()).collect();
        let (context, surface) =
            (|at: usize| numbers.get(at).copied().map(ContextId), |at: usize| numbers.get(at).copied().map(SurfaceId));
        let (function, event) = match line.split(' ').next().unwrap_or_default() {
            "thread" => return self.thread(numbers[0]),
            "context" => {
                let (profile, major, minor) = match words.last() {
                    Some(&"core") => (Profile::Core, 3, 2),
                    Some(&"es") => (Profile::Es, 3, 0),
                    _ => (Profile::Compatibility, 1, 0),
                };
                let request = ContextRequest { profile, major, minor, ..ContextRequest::default() };
                (
                    "eglCreateContext",
                    Event::ContextCreated { context: ContextId(numbers[0]), share: context(1), request },
                )
            }
            "window" => {
                let format = SurfaceFormat {
                    red: 8,
                    green: 8,
                    blue: 8,
                    alpha: 8,
                    depth: 24,
                    stencil: 8,
                    ..SurfaceFormat::default()
                };
                let (surface, kind, width, height) =
                    (SurfaceId(numbers[0]), SurfaceKind::Window, numbers[1], numbers[2]);
                ("eglCreateWindowSurface", Event::SurfaceCreated { surface, kind, width, height, format })
            }
            "current" => {
                ("eglMakeCurrent", Event::MakeCurrent { context: context(0), draw: surface(1), read: surface(1) })
            }
            "swap" => ("eglSwapBuffers", Event::Swap { surface: SurfaceId(numbers[0]), region: None }),
            "destroy" => ("eglDestroyContext", Event::ContextDestroyed { context: ContextId(numbers[0]) }),
            _ if line.starts_with('{') => {
                let Framed::<String, Event> { function, event } = serde_json::from_str(line).expect("an event");
                return assert!(self.encoder.event(function.as_deref(), &event));
            }
            _ => return self.call(line),
        };
        self.encoder.event(Some(function), &event);
    }

    fn drain(&mut self) {
        self.sink.records.extend_from_slice(self.encoder.bytes());
        self.encoder.clear();
    }

    pub fn thread(&mut self, thread: u32) {
        self.drain();
        self.sink.records.extend(thread_record(thread));
    }

    pub fn lines(&mut self, text: &str) -> &mut Self {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .for_each(|line| self.line(line));
        self
    }

    pub fn write<W: Write>(&mut self, out: W) -> W {
        self.drain();
        let mut writer = Writer::new(out, CaptureInfo::default()).expect("a header");
        let process = writer.add_process(ProcessInfo::default()).expect("a process");
        writer.append(process, &self.sink.records).expect("records");
        writer.finish(Ending::default()).expect("an index")
    }

    pub fn open(&mut self) -> Reel {
        Reel::from_file(self.write::<File>(tempfile::tempfile().expect("a temporary file"))).expect("a capture")
    }
}
