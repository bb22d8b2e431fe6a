//! Sends this thread's GL calls to a program that has paused. So `inspect` reads the program's driver with the code
//! that reads a replay's, and all that the program has to hold is the memory of one call.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString};
use std::io::{self, Read, Write};

use glreel_gl_api::dispatch::{GL, Gl};
use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Args, Cmd, Image, Param, Pass, Scalar, Traits, caps::Caps, enums::*, len};
use glreel_link::channel::Channel;
use glreel_link::pause::{Argument, Request, Returned};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

/// More than any getter writes, but for one that is told its length.
const ANSWER_BYTES: u64 = 512;
/// The largest pixel map that any driver has.
const PIXEL_MAP_BYTES: u64 = 256 << 10;

static TABLE: Gl = Gl::forwarding(forward);

thread_local! {
    static REMOTE: Cell<*const Remote<'static>> = const { Cell::new(std::ptr::null()) };
}

/// # Safety
/// The arguments are valid for the command.
unsafe fn forward(cmd: Cmd, slots: &[u64]) -> u64 {
    // SAFETY: the pointer is set only while `Remote::with_gl` borrows what it leads to.
    unsafe { REMOTE.get().as_ref().map_or(0, |remote| remote.call(Args { cmd, slots })) }
}

pub struct Remote<'a> {
    channel: Channel<'a>,
    /// Once the program has died or hung, every call does nothing.
    is_broken: Cell<bool>,
    /// An error for the next `glGetError`, of a call that never reached the driver.
    error: Cell<u32>,
    /// What the current context has said of itself.
    strings: RefCell<FxHashMap<(Cmd, u64, u64), CString>>,
    /// A copy of the latest mapping.
    mapped: RefCell<Vec<u8>>,
}

/// The bytes from a pointer to the end of the pixels that it stands for.
fn pixel_bytes(image: Image, param: &Param, args: Args, direction: Direction) -> Option<u64> {
    if let Some(len) = args.named::<i32>("bufSize") {
        return len.try_into().ok();
    }
    let extent = Extent::of(image, param, args, Some(&GL))?;
    let caps = Caps::from_version(&GL.string(Cmd::glGetString, &[GL_VERSION]));
    let layout = extent.layout(&Store::query(&GL, &caps, direction));
    Some(layout.row_offsets().last().map_or(0, |last| last + layout.row_bytes))
}

impl<'a> Remote<'a> {
    pub fn new(channel: Channel<'a>) -> Self {
        let (is_broken, error, strings, mapped) = Default::default();
        Self { channel, is_broken, error, strings, mapped }
    }

    pub fn is_broken(&self) -> bool {
        self.is_broken.get()
    }

    /// Runs `work` with [`GL`] standing for the context that is current in the program.
    pub fn with_gl<T>(&self, work: impl FnOnce() -> T) -> T {
        TABLE.select();
        let outer = REMOTE.replace(std::ptr::from_ref(self).cast());
        let result = work();
        REMOTE.set(outer);
        result
    }

    fn talk<T>(&self, talk: impl FnOnce(&mut Channel) -> io::Result<T>) -> Option<T> {
        let result = if self.is_broken() { None } else { talk(&mut { self.channel }).ok() };
        self.is_broken.set(result.is_none());
        result
    }

    pub fn send(&self, request: &Request) {
        if matches!(request, Request::Enter(_) | Request::HandOver(_)) {
            self.strings.borrow_mut().clear();
        }
        self.talk(|channel| channel.send(request));
    }

    pub fn ask<T: DeserializeOwned>(&self, request: &Request) -> Option<T> {
        self.send(request);
        self.receive()
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Option<T> {
        self.talk(|channel| channel.receive())
    }

    /// Some of the program's memory.
    pub fn read(&self, address: u64, len: u64) -> Option<Vec<u8>> {
        let mut bytes = glreel_inspect::limits::zeroed(len).ok()?;
        self.ask::<bool>(&Request::Read { address, len })?.then_some(())?;
        self.talk(|channel| channel.read_exact(&mut bytes)).map(|()| bytes)
    }

    /// `None` where the size of an array cannot be told.
    ///
    /// # Safety
    /// The arguments are valid for the command.
    unsafe fn argument(args: Args, param: &Param, slot: u64) -> Option<(Argument, u64)> {
        let array = |len| len::bytes(len, param, args, |_| None);
        // SAFETY: our callers pass terminated names, and one source with its length.
        let argument = unsafe {
            match param.pass {
                _ if slot == 0 => Argument::Value(0),
                Pass::In(len) => Argument::Input(array(len)?),
                Pass::Text(_) => Argument::Input(CStr::from_ptr(slot as *const _).count_bytes() as u64 + 1),
                Pass::Texts(count) if args.at::<i32>(count) == 1 => {
                    let len = *args.named::<*const i32>("length").filter(|length| !length.is_null())?;
                    return Some((Argument::Text(len.try_into().ok()?), *(slot as *const usize) as u64));
                }
                Pass::TextLengths => Argument::Input(4),
                Pass::Unpack(image) => Argument::Input(pixel_bytes(image, param, args, Direction::Unpack)?),
                Pass::Pack(Image::Unsized) if args.cmd.position("bufSize").is_none() => {
                    Argument::Answer(PIXEL_MAP_BYTES)
                }
                Pass::Pack(image) => Argument::Output(pixel_bytes(image, param, args, Direction::Pack)?),
                Pass::Out(len) => match array(len) {
                    Some(len) if len > ANSWER_BYTES || args.cmd.is(Traits::CREATES) || param.scalar == Scalar::Byte => {
                        Argument::Output(len)
                    }
                    _ => Argument::Answer(ANSWER_BYTES),
                },
                Pass::QueryResult => Argument::Answer(8),
                Pass::Value | Pass::Vertices => Argument::Value(slot),
                _ => return None,
            }
        };
        Some((argument, slot))
    }

    /// # Safety
    /// The arguments are valid for the command.
    unsafe fn call(&self, args @ Args { cmd, slots }: Args) -> u64 {
        let (info, is_string) = (cmd.info(), matches!(cmd, Cmd::glGetString | Cmd::glGetStringi));
        let key = || (cmd, slots[0], if cmd == Cmd::glGetStringi { slots[1] } else { 0 });
        if let Some(known) = is_string.then(|| self.strings.borrow().get(&key()).map(|text| text.as_ptr())).flatten() {
            return known as u64;
        }
        // SAFETY: passed on from the caller.
        let arguments =
            info.params.iter().zip(slots).map(|(param, &slot)| unsafe { Self::argument(args, param, slot) });
        let Some((arguments, addresses)) = arguments.collect::<Option<(Vec<_>, Vec<_>)>>() else {
            self.error.set(GL_INVALID_OPERATION);
            return 0;
        };
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (&argument, address) in arguments.iter().zip(addresses) {
            match argument {
                Argument::Value(_) => {}
                Argument::Input(len) | Argument::Text(len) => inputs.push((address, len)),
                Argument::Output(most) | Argument::Answer(most) => outputs.push((address, most)),
            }
        }
        let replies = !outputs.is_empty() || info.result.scalar != Scalar::Void;
        let result = self.talk(|channel| {
            channel.send(&Request::Call { cmd: cmd.index() as u16, arguments, replies })?;
            for (address, len) in inputs {
                // SAFETY: GL would have read as much.
                channel.write_all(unsafe { std::slice::from_raw_parts(address as *const u8, len as usize) })?;
            }
            let (result, mut lens) = match replies.then(|| channel.receive()).transpose()? {
                Some(Returned::Done { result, outputs }) => (result, outputs.into_iter()),
                Some(Returned::OutOfMemory) => return Ok((self.error.set(GL_OUT_OF_MEMORY), 0).1),
                None => return Ok(0),
            };
            for ((address, most), len) in outputs.into_iter().zip(&mut lens) {
                // SAFETY: the driver has written as much.
                channel.read_exact(unsafe {
                    std::slice::from_raw_parts_mut(address as *mut u8, len.min(most) as usize)
                })?;
            }
            let Some(len) = lens.next().filter(|_| is_string) else { return Ok(result) };
            let mut text = Vec::new();
            channel.take(len).read_to_end(&mut text)?;
            Ok(self.strings.borrow_mut().entry(key()).or_insert(CString::new(text)?).as_ptr() as u64)
        });
        match (cmd.canonical(), result.unwrap_or(0)) {
            (Cmd::glGetError, _) if self.error.get() != 0 => self.error.take().into(),
            // A snapshot maps only to read.
            (Cmd::glMapBufferRange, address @ 1..) => self.read(address, slots[2]).map_or(0, |bytes| {
                self.mapped.replace(bytes);
                self.mapped.borrow().as_ptr() as u64
            }),
            (_, result) => result,
        }
    }
}
