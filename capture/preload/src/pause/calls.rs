//! Makes a GL call for the collector, with memory of ours behind each pointer.

use std::ffi::CStr;
use std::io::{self, Read, Write};

use glreel_gl_api::{Cmd, MAX_PARAMS, dispatch::GL};
use glreel_link::channel::Channel;
use glreel_link::pause::{Argument, Returned};

/// Keeps its memory from call to call, as faulting it in takes longer than filling it.
#[derive(Default)]
pub struct Caller {
    buffers: [Vec<u64>; MAX_PARAMS],
}

fn bytes_of(words: &mut [u64], len: u64) -> &mut [u8] {
    // SAFETY: any words are bytes too.
    unsafe { &mut words.align_to_mut().1[..len as usize] }
}

fn zeroed(buffer: &mut Vec<u64>, len: u64) -> Option<()> {
    let words = usize::try_from(len.div_ceil(8)).ok()?;
    buffer.clear();
    buffer.try_reserve_exact(words).ok()?;
    buffer.resize(words, 0);
    Some(())
}

impl Caller {
    pub fn call(&mut self, channel: &mut Channel, cmd: u16, arguments: &[Argument], replies: bool) -> io::Result<()> {
        let cmd = Cmd::from_index(cmd.into()).ok_or(io::ErrorKind::InvalidData)?;
        let (mut slots, mut text, mut has_memory) = ([0; MAX_PARAMS], 0usize, true);
        for ((&argument, buffer), slot) in arguments.iter().zip(&mut self.buffers).zip(&mut slots) {
            let (Argument::Input(len) | Argument::Text(len) | Argument::Output(len) | Argument::Answer(len)) = argument
            else {
                *slot = if let Argument::Value(value) = argument { value } else { 0 };
                continue;
            };
            has_memory &= zeroed(buffer, len).is_some();
            *slot = buffer.as_mut_ptr() as u64;
            match argument {
                Argument::Output(_) | Argument::Answer(_) => {}
                _ if has_memory => channel.read_exact(bytes_of(buffer, len))?,
                _ => drop(io::copy(&mut channel.take(len), &mut io::sink())?),
            }
            if let Argument::Text(_) = argument {
                (text, *slot) = (*slot as usize, &raw const text as u64);
            }
        }
        if !has_memory {
            return if replies { channel.send(&Returned::OutOfMemory) } else { Ok(()) };
        }
        std::hint::black_box(&text);
        // SAFETY: the collector has worked out the size of each array from the command table.
        let invoke = || unsafe { GL.invoke(cmd, &slots) };
        let result = invoke();
        if !replies {
            return Ok(());
        }
        let mut lens = Vec::new();
        for (at, &argument) in arguments.iter().enumerate() {
            match argument {
                Argument::Output(len) => lens.push((at, len)),
                // A byte that stays as it was, both among zeros and among ones, has not been written.
                Argument::Answer(len) => {
                    let first = self.buffers[at].clone();
                    self.buffers[at].fill(u64::MAX);
                    invoke();
                    let second = std::mem::take(&mut self.buffers[at]);
                    let pairs = first.iter().zip(&second).map(|(zeros, ones)| zeros | !ones);
                    let last = pairs.enumerate().rfind(|&(_, written)| written != 0);
                    let written = last.map_or(0, |(word, bits)| 8 * word as u64 + u64::from(bits.ilog2() / 8) + 1);
                    self.buffers[at] = second;
                    lens.push((at, written.min(len)));
                }
                _ => {}
            }
        }
        let is_text = matches!(cmd, Cmd::glGetString | Cmd::glGetStringi) && result != 0;
        // SAFETY: these two return a terminated string.
        let text = is_text.then(|| unsafe { CStr::from_ptr(result as *const _) }.to_bytes());
        let outputs = lens.iter().map(|&(_, len)| len).chain(text.map(|text| text.len() as u64)).collect();
        channel.send(&Returned::Done { result, outputs })?;
        lens.into_iter().try_for_each(|(at, len)| channel.write_all(bytes_of(&mut self.buffers[at], len)))?;
        channel.write_all(text.unwrap_or_default())
    }
}
