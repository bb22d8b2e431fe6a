//! Encodes the values of a trace as the arguments of a command. Data that is shorter than GL reads is left out.

use glreel_gl_api::{Args, Cmd, Image, MAX_PARAMS, Param, Pass, Scalar, Slot, Traits, enums::*, len, textures};
use glreel_gl_api::{pixels::Extent, vertices::MAX_CLIENT_REACH};
use glreel_stream::encode::{Blocks, Encoder};
use glreel_stream::limits;

use crate::trace::{Call, Node, Value};
use crate::windows::GlState;

const UNRECORDED: &str = "apitrace did not record its data";
const TOO_SHORT: &str = "apitrace recorded less data than GL reads";

/// Client arrays get made-up addresses, apart for each of this many threads.
const ARRAY_SPACES: u32 = 64;
/// Where selection and feedback buffers are said to be. A replay never reads them.
const RETAINED: u64 = 1 << 31;

/// What is written for one pointer.
enum Payload<'a> {
    Address(u64),
    Data(&'a [u8]),
    /// Data that was gathered into the scratch buffer.
    Gathered,
    GatheredOffsets,
    Omitted,
    Lacking(&'static str),
}

#[inline(always)]
fn slot(scalar: Scalar, value: Value) -> u64 {
    match (scalar, value.node()) {
        (Scalar::F32, Node::F32(number)) => number.to_slot(),
        (Scalar::F32, _) => (value.real() as f32).to_slot(),
        (Scalar::F64, _) => value.real().to_slot(),
        (Scalar::I8 | Scalar::I16 | Scalar::I32, _) => value.integer() as i32 as u64,
        _ => value.integer(),
    }
}

#[inline(always)]
pub fn slots<'a>(cmd: Cmd, call: &Call, slots: &'a mut [u64; MAX_PARAMS]) -> Args<'a> {
    let params = cmd.info().params;
    for (at, (param, out)) in params.iter().zip(&mut *slots).enumerate() {
        *out = if param.is_pointer() { 0 } else { slot(param.scalar, call.arg(at)) };
    }
    Args { cmd, slots: &slots[..params.len()] }
}

pub struct Arguments<'a> {
    pub call: &'a Call,
    pub args: Args<'a>,
    /// There is none with no context.
    pub state: Option<&'a mut GlState>,
    pub scratch: &'a mut Vec<u8>,
    /// The address that a client array was given, and its contents.
    pub client_array: Option<(u64, &'a [u8])>,
    /// Why a replay cannot make the call.
    pub lack: Option<&'static str>,
}

impl<'a> Arguments<'a> {
    /// All but the end of the record.
    #[inline(always)]
    pub fn encode(&mut self, encoder: &mut Encoder, mut blocks: &mut dyn Blocks, error: u32) {
        let (cmd, call) = (self.args.cmd, self.call);
        encoder.begin_call(cmd, error, call.is_fake);
        for (at, (param, &slot)) in cmd.info().params.iter().zip(self.args.slots).enumerate() {
            if !param.is_pointer() {
                encoder.value(param, slot);
                continue;
            }
            self.scratch.clear();
            match self.payload(param, call.arg(at)) {
                Payload::Address(address) => encoder.address(address),
                Payload::Data(bytes) => encoder.data(bytes, &mut blocks),
                Payload::Gathered => encoder.data(self.scratch, &mut blocks),
                Payload::GatheredOffsets => encoder.offsets(self.scratch),
                Payload::Omitted => encoder.omitted(),
                Payload::Lacking(reason) => {
                    self.lack = Some(reason);
                    encoder.omitted();
                }
            }
        }
        let result = &cmd.info().result;
        encoder.value(result, slot(result.scalar, call.result()));
    }

    fn buffer(&self, target: u32) -> u32 {
        self.state.as_ref().map_or(0, |state| state.bindings.buffer(target))
    }

    #[inline(always)]
    fn payload(&mut self, param: &Param, value: Value<'a>) -> Payload<'a> {
        match (param.pass, value.node()) {
            (_, Node::Null | Node::Pointer(0)) | (Pass::TextLengths, _) => Payload::Address(0),
            (Pass::In(len), Node::List { .. } | Node::Blob { .. } | Node::Text { .. }) => {
                let payload = self.data(param, value);
                let bytes = if let Payload::Data(bytes) = payload { bytes } else { &self.scratch[..] };
                match len::bytes(len, param, self.args, |at| bytes.get(at as usize).copied()) {
                    // A replay links the sources instead.
                    _ if self.args.cmd.canonical() == Cmd::glProgramBinary => Payload::Omitted,
                    Some(needed) if needed <= bytes.len() as u64 => payload,
                    Some(_) => Payload::Lacking(TOO_SHORT),
                    // Its size is invalid, so it failed.
                    None => Payload::Omitted,
                }
            }
            _ => self.rarer_payload(param, value),
        }
    }

    #[inline(never)]
    fn rarer_payload(&mut self, param: &Param, value: Value<'a>) -> Payload<'a> {
        use Node::{Blob, Integer, List, Pointer, Text};
        match (param.pass, value.node()) {
            (Pass::Out(_) | Pass::QueryResult, List { .. } | Text { .. }) => self.data(param, value),
            (Pass::QueryResult, Pointer(offset)) if self.buffer(GL_QUERY_BUFFER) != 0 => Payload::Address(offset),
            (Pass::Pack(_), Pointer(offset)) if self.buffer(GL_PIXEL_PACK_BUFFER) != 0 => Payload::Address(offset),
            (Pass::Pack(_), List { .. } | Blob { .. }) if self.buffer(GL_PIXEL_PACK_BUFFER) != 0 => {
                Payload::Lacking("apitrace did not record its offset")
            }
            (Pass::Out(_) | Pass::QueryResult | Pass::Pack(_) | Pass::Dropped | Pass::Unknown, _) => Payload::Omitted,
            (Pass::Retained(_), _) => Payload::Address(RETAINED),
            (Pass::Text(_) | Pass::Texts(_), _) if self.call.data_len > limits::TEXT_OR_ARRAY.bytes => {
                Payload::Lacking(limits::TEXT_OR_ARRAY.refusal)
            }
            (Pass::Text(_), Text { .. } | Blob { .. }) => {
                self.scratch.extend_from_slice(value.bytes().unwrap_or_default());
                self.scratch.push(0);
                Payload::Gathered
            }
            (Pass::Texts(_), List { .. }) => {
                for text in value.items().map(|text| text.bytes().unwrap_or_default()) {
                    self.scratch.extend([&(text.len() as u32).to_le_bytes(), text, &[0]].concat());
                }
                Payload::Gathered
            }
            (Pass::Unpack(_), _) if self.args.named("target").is_some_and(textures::is_proxy) => Payload::Omitted,
            (Pass::Unpack(Image::Bitmap), _) if self.call.is_fake => self.glyph(param, value),
            (Pass::Unpack(image), Blob { .. } | List { .. }) => self.pixels(image, param, value),
            (Pass::Vertices, Blob { .. }) => self.client_array(value.bytes().unwrap_or_default()),
            (Pass::Indices | Pass::Indirect, Blob { .. }) => self.data(param, value),
            (Pass::IndexLists, List { .. }) => self.index_lists(value),
            (pass, Pointer(offset) | Integer(offset)) if offset_target(pass).is_some_and(|at| self.buffer(at) != 0) => {
                Payload::Address(offset)
            }
            _ => Payload::Lacking(UNRECORDED),
        }
    }

    /// A blob as it is, or an array in the parameter's type.
    #[inline(always)]
    fn data(&mut self, param: &Param, value: Value<'a>) -> Payload<'a> {
        if let Some(bytes) = value.bytes() {
            return Payload::Data(bytes);
        }
        let (scalar, slots) = (param.scalar, value.items().map(|item| slot(param.scalar, item).to_le_bytes()));
        match scalar.size() {
            4 => slots.for_each(|slot| self.scratch.extend_from_slice(&slot[..4])),
            size => slots.for_each(|slot| self.scratch.extend_from_slice(&slot[..size])),
        }
        Payload::Gathered
    }

    /// The trace has them as they lay in memory, and a capture has them tightly.
    fn pixels(&mut self, image: Image, param: &Param, value: Value<'a>) -> Payload<'a> {
        let (Some(extent), Some(state)) = (Extent::of(image, param, self.args, None), &self.state) else {
            // A list keeps such a call, and it fails there too.
            return if self.args.cmd.is(Traits::UNRECORDED) { Payload::Omitted } else { Payload::Lacking(UNRECORDED) };
        };
        let unpacking = state.bindings.unpacking;
        let (layout, listed) = (extent.layout(&unpacking.store), self.data(param, value));
        let gathered = std::mem::take(self.scratch);
        let bytes = if let Payload::Data(bytes) = listed { bytes } else { &gathered };
        let read = |offset: u64, len: u64| bytes.get(offset as usize..)?.get(..len as usize);
        match (extent.tight_bytes().filter(|&len| len <= bytes.len() as u64), listed) {
            (Some(0), _) => Payload::Data(&[]),
            (Some(len), Payload::Data(bytes)) if layout.is_contiguous() => {
                let tight = bytes.get(layout.start as usize..).and_then(|rest| rest.get(..len as usize));
                tight.map_or(Payload::Lacking(TOO_SHORT), Payload::Data)
            }
            (Some(_), _) if extent.gather(&layout, || unpacking.low_bit_first, read, self.scratch).is_some() => {
                Payload::Gathered
            }
            _ => Payload::Lacking(TOO_SHORT),
        }
    }

    /// apitrace records each glyph of `wglUseFontBitmapsA` as a `glBitmap` of its own making. The rows are tight and have
    /// the high bit first, whatever pixel-store state the program has set.
    fn glyph(&mut self, param: &Param, value: Value<'a>) -> Payload<'a> {
        // While an unpack buffer is bound, apitrace writes the glyph's address as if it were an offset.
        let Some(bytes) = value.bytes() else { return Payload::Lacking(UNRECORDED) };
        let len = Extent::of(Image::Bitmap, param, self.args, None).and_then(|extent| extent.tight_bytes());
        let Some(rows) = len.and_then(|len| bytes.get(..len as usize)) else { return Payload::Lacking(TOO_SHORT) };
        // A replay leaves the program's bit order in force.
        let is_reversed = self.state.as_ref().is_some_and(|state| state.bindings.unpacking.low_bit_first);
        self.scratch.extend(rows.iter().map(|&byte| if is_reversed { byte.reverse_bits() } else { byte }));
        Payload::Gathered
    }

    fn client_array(&mut self, bytes: &'a [u8]) -> Payload<'a> {
        let Some(state) = self.state.as_mut().filter(|_| bytes.len() as u64 <= MAX_CLIENT_REACH) else {
            return Payload::Lacking("its array is larger than 768 MiB");
        };
        let address = (u64::from(self.call.thread % ARRAY_SPACES + 1) << 40) + state.next_array;
        state.next_array += (bytes.len() as u64).next_multiple_of(64);
        self.client_array = Some((address, bytes));
        Payload::Address(address)
    }

    fn index_lists(&mut self, lists: Value<'a>) -> Payload<'a> {
        if self.buffer(GL_ELEMENT_ARRAY_BUFFER) != 0 {
            self.scratch.extend(lists.integers().flat_map(u64::to_le_bytes));
            return Payload::GatheredOffsets;
        }
        for list in lists.items().filter(|list| !matches!(list.node(), Node::Null)) {
            let Some(indices) = list.bytes() else { return Payload::Lacking(UNRECORDED) };
            self.scratch.extend_from_slice(indices);
        }
        Payload::Gathered
    }
}

/// The binding that makes an input an offset.
fn offset_target(pass: Pass) -> Option<u32> {
    match pass {
        Pass::Unpack(_) => Some(GL_PIXEL_UNPACK_BUFFER),
        Pass::Vertices => Some(GL_ARRAY_BUFFER),
        Pass::Indices => Some(GL_ELEMENT_ARRAY_BUFFER),
        Pass::Indirect => Some(GL_DRAW_INDIRECT_BUFFER),
        _ => None,
    }
}
