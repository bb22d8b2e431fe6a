//! Encodes a call with what its pointers point at, reading only what GL read.

use glreel_gl_api::{Args, Cmd, Family, Len, Meaning, Param, Pass, Scalar, TextLen, Traits, buffers, len, vertices};
use glreel_gl_api::{dispatch::GL, enums::*, pixels::Direction};
use glreel_stream::{encode::Encoder, wire};

use super::pixels;
use crate::{context::Context, frames, memory, mode};

/// So many bytes are kept of a uniform that GL has ignored.
const MAX_IGNORED: u64 = 64 << 10;

/// What is recorded for one pointer.
pub enum Payload<'a> {
    Address,
    Data(&'a [u8]),
    /// Data that was gathered into the context's scratch buffer.
    Gathered,
    Offsets(&'a [u8]),
    /// An output that is of no use to a replay, or contents that a snapshot can read.
    Unwanted,
    /// An input that cannot be read, so GL did not read it either.
    Unread,
}

fn pairs(args: Args<'_>) -> impl Iterator<Item = (&'static Param, u64)> {
    args.cmd.info().params.iter().zip(args.slots.iter().copied())
}

/// Encodes a call whose pointers cannot be trusted.
pub fn encode_failed(call: &mut Encoder, args: Args, result: u64, error: u32) {
    call.clear();
    call.begin_call(args.cmd, error, false);
    for (param, slot) in pairs(args) {
        match param.pass {
            Pass::Value => call.value(param, slot),
            _ if slot == 0 => call.address(0),
            _ => call.omitted(),
        }
    }
    call.value(&args.cmd.info().result, result);
    call.end();
}

/// Whether a command looks up a name or sets a uniform. What it is given is kept even if the call fails, as it does for a
/// program that did not link, since an edit that mends the program needs that.
fn is_kept_if_failed(cmd: Cmd) -> bool {
    let takes_only_text = || cmd.info().params.iter().all(|param| matches!(param.pass, Pass::Value | Pass::Text(_)));
    cmd.family() == Family::Uniform || cmd.is(Traits::QUERY) && takes_only_text()
}

/// Replaces `context.call` with this call. False if an input could not be read.
pub fn encode(context: &mut Context, args: Args, result: u64, error: u32) -> bool {
    let partly_done = args.cmd.is(Traits::PARTIAL) && !context.primitives.inside;
    if error != 0 {
        frames::failed(context.process);
    }
    if error != 0 && !partly_done && !is_kept_if_failed(args.cmd) {
        encode_failed(&mut context.call, args, result, error);
        return false;
    }
    let (mut output, mut complete, mut too_large) = (&context.process.output, true, false);
    context.call.clear();
    context.call.begin_call(args.cmd, error, false);
    for (param, slot) in pairs(args) {
        if !param.is_pointer() {
            context.call.value(param, slot);
            continue;
        }
        let payload = if slot == 0 { Payload::Address } else { payload(context, args, param, slot) };
        complete &= !matches!(payload, Payload::Unread);
        match payload {
            Payload::Data(bytes) if bytes.len() as u64 > wire::MAX_DATA => too_large = true,
            Payload::Address => context.call.address(if param.pass == Pass::TextLengths { 0 } else { slot }),
            Payload::Data(bytes) => context.call.data(bytes, &mut output),
            Payload::Gathered => {
                if args.cmd.is(Traits::ANNOTATION) {
                    frames::marked(context.process, context.scratch.strip_suffix(b"\0").unwrap_or_default());
                }
                context.call.data(&context.scratch, &mut output)
            }
            Payload::Offsets(bytes) => context.call.offsets(bytes),
            Payload::Unwanted | Payload::Unread => context.call.omitted(),
        }
    }
    context.scratch.clear();
    context.scratch.shrink_to(8 << 20);
    context.call.value(&args.cmd.info().result, result);
    if !context.call.end() || too_large {
        context.process.gap(args.cmd.name(), "its data is larger than the format allows", "split the call in two");
        encode_failed(&mut context.call, args, result, error);
        return false;
    }
    complete
}

fn whole<'a>(args: Args<'a>, address: u64, len: Option<u64>) -> Payload<'a> {
    len.and_then(|len| memory::checked(args.slots, address, len)).map_or(Payload::Unread, Payload::Data)
}

/// Data in client memory, unless a buffer is bound to `target`.
fn unless_bound<'a>(target: u32, data: impl FnOnce() -> Payload<'a>) -> Payload<'a> {
    if buffers::bound(&GL, target) == 0 { data() } else { Payload::Address }
}

fn payload<'a>(context: &mut Context, args: Args<'a>, param: &Param, address: u64) -> Payload<'a> {
    let caps = &context.caps;
    match param.pass {
        _ if context.skips(mode::get()) && mode::is_contents(args, param) => Payload::Unwanted,
        Pass::In(len) => array(context, args, param, len, address),
        Pass::Out(len) => output(args, param, len, address),
        Pass::Text(len) => {
            text(&mut context.scratch, args, len, address).map_or(Payload::Unread, |()| Payload::Gathered)
        }
        Pass::Texts(count) => {
            texts(&mut context.scratch, args, count, address).map_or(Payload::Unread, |()| Payload::Gathered)
        }
        Pass::Unpack(image) => pixels::unpacked(context, args, param, image, address),
        Pass::Pack(_) if Direction::Pack.buffer(&GL, caps) != 0 => Payload::Address,
        Pass::QueryResult if buffers::query_buffer(&GL, caps) != 0 => Payload::Address,
        Pass::QueryResult => output(args, param, Len::Fixed(1), address),
        Pass::Indices => unless_bound(GL_ELEMENT_ARRAY_BUFFER, || {
            let count = args.named::<i32>("count").and_then(|count| u64::try_from(count).ok());
            whole(args, address, count.zip(vertices::index_size(args)).map(|(count, size)| count * size))
        }),
        Pass::IndexLists => index_lists(&mut context.scratch, args, address).unwrap_or(Payload::Unread),
        Pass::Indirect => {
            unless_bound(GL_DRAW_INDIRECT_BUFFER, || whole(args, address, Some(vertices::indirect_bytes(args))))
        }
        Pass::Vertices | Pass::Retained(_) | Pass::TextLengths | Pass::Value => Payload::Address,
        Pass::Pack(_) | Pass::Dropped | Pass::Unknown => Payload::Unwanted,
    }
}

fn array<'a>(context: &mut Context, args: Args<'a>, param: &Param, len: Len, address: u64) -> Payload<'a> {
    let byte_at = |at| memory::checked(args.slots, address + at, 1).map(|byte| byte[0]);
    let ignored = pairs(args).any(|(param, slot)| param.meaning == Meaning::Location && slot as i32 == -1);
    let Some(len) = len::bytes(len, param, args, byte_at) else { return Payload::Unread };
    // GL has not read the values for location -1, but a changed shader may have that uniform.
    if ignored {
        return whole(args, address, Some(len).filter(|&len| len <= MAX_IGNORED));
    }
    // A driver that refuses a program binary need not have read it.
    if param.scalar == Scalar::Byte && args.cmd.is(Traits::NEVER_LISTED) && args.cmd.canonical() != Cmd::glProgramBinary
    {
        // SAFETY: a buffer upload that succeeded has read all of its data.
        return Payload::Data(unsafe { memory::slice(address, len) });
    }
    match memory::readable(address, len) {
        // SAFETY: so much is readable.
        readable if readable == len => Payload::Data(unsafe { memory::slice(address, len) }),
        // GL ignores the values that go past the end of a uniform array, so the program need not have them.
        readable if readable > 0 && len <= 64 << 20 => {
            context.scratch.clear();
            // SAFETY: so much is readable.
            context.scratch.extend_from_slice(unsafe { memory::slice(address, readable) });
            context.scratch.resize(len as usize, 0);
            Payload::Gathered
        }
        _ => Payload::Unread,
    }
}

/// New names are needed for replay, and small answers help the reader of a capture.
fn output<'a>(args: Args<'a>, param: &Param, len: Len, address: u64) -> Payload<'a> {
    let size = len::bytes(len, param, args, |_| None);
    let bytes = match (param.meaning, len) {
        // A record holds eight bytes for each address.
        _ if param.scalar == Scalar::Address && usize::BITS == 32 => None,
        (Meaning::Character, _) => size.and_then(|size| memory::terminated(args.slots, address, size)),
        (_, Len::Fixed(_) | Len::Pname(_)) => size.and_then(|size| memory::checked(args.slots, address, size)),
        _ if args.cmd.is(Traits::CREATES) => size.and_then(|size| memory::checked(args.slots, address, size)),
        _ => None,
    };
    bytes.map_or(Payload::Unwanted, Payload::Data)
}

fn string<'a>(args: Args<'a>, address: u64, len: i64) -> Option<&'a [u8]> {
    if len < 0 {
        memory::terminated(args.slots, address, u64::MAX)
    } else {
        memory::checked(args.slots, address, len as u64)
    }
}

fn text(scratch: &mut Vec<u8>, args: Args, len: TextLen, address: u64) -> Option<()> {
    let len = match len {
        TextLen::Counted(at) => args.at(at),
        TextLen::CountedIfPositive(at) if args.at::<i64>(at) > 0 => args.at(at),
        _ => -1,
    };
    scratch.clear();
    scratch.extend_from_slice(string(args, address, len)?);
    scratch.push(0);
    Some(())
}

fn texts(scratch: &mut Vec<u8>, args: Args, count: u8, address: u64) -> Option<()> {
    let count = u64::try_from(args.at::<i64>(count)).ok()?;
    let lengths = pairs(args).find(|&(param, slot)| param.pass == Pass::TextLengths && slot != 0);
    let lengths = lengths.map_or(Some(&[][..]), |(_, lengths)| memory::checked(args.slots, lengths, count * 4))?;
    let mut lengths = Scalar::I32.elements(lengths);
    scratch.clear();
    for address in Scalar::Address.elements(memory::checked(args.slots, address, count * 8)?) {
        let text = string(args, address, lengths.next().map_or(-1, |len| len as i64))?;
        scratch.extend((text.len() as u32).to_le_bytes());
        scratch.extend_from_slice(text);
        scratch.push(0);
    }
    Some(())
}

fn index_lists<'a>(scratch: &mut Vec<u8>, args: Args<'a>, address: u64) -> Option<Payload<'a>> {
    let draws = vertices::draw_count(args);
    let lists = memory::checked(args.slots, address, draws * 8)?;
    if buffers::bound(&GL, GL_ELEMENT_ARRAY_BUFFER) != 0 {
        return Some(Payload::Offsets(lists));
    }
    let sizes = vertices::index_counts(memory::checked(args.slots, args.named("count")?, draws * 4)?, args)?;
    scratch.clear();
    for (list, size) in Scalar::Address.elements(lists).zip(sizes) {
        scratch.extend_from_slice(memory::checked(args.slots, list, size)?);
    }
    Some(Payload::Gathered)
}
