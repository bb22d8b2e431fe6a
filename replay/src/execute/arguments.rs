//! Turns each recorded argument into a live one. No recorded address, and no short buffer, reaches the driver.

use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Class, Cmd, Image, Len, MAX_PARAMS, Meaning, Param, Pass, Scalar, Slot, TextLen, Traits, Vendor};
use glreel_gl_api::{buffers, len, pname, textures, vertices};
use glreel_gl_api::{caps::Caps, dispatch::GL, enums::*};
use glreel_stream::{Call, Pointer};

use super::{failures, live_call::LiveCall};
use crate::names::{Captured, Live};
use crate::skip::{Skip, malformed, too_large};
use crate::{client_memory::ClientMemory, context::Context, diagnostics::Kind, limits};

/// Fills the slots of a call whose pointers are only arrays of numbers. False if the call needs more than that.
#[inline(always)]
pub fn translate_plain(call: &Call, context: &Context, slots: &mut [u64; MAX_PARAMS]) -> bool {
    let args = call.args();
    for (at, (param, &slot)) in call.cmd.info().params.iter().zip(args.slots).enumerate().take(MAX_PARAMS) {
        let elements = match (param.pass, param.meaning) {
            (Pass::In(Len::Fixed(count)), _) => count.into(),
            (Pass::In(Len::Arg(count, times)), _) => args.at::<u64>(count).saturating_mul(times.into()),
            (_, Meaning::Name(class)) => {
                let Some(live) = context.find(class, Captured(slot)) else { return false };
                slots[at] = live.slot();
                continue;
            }
            // No query gives the binding of pinned memory, so the steps have to follow it.
            (_, Meaning::Enum(_)) if slot == u64::from(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD) => {
                return false;
            }
            (_, Meaning::Location) if context.group.borrow().programs.any_moved() => return false,
            _ => {
                slots[at] = slot;
                continue;
            }
        };
        match call.pointer(at) {
            Pointer::Data(bytes) if bytes.len() as u64 >= elements.saturating_mul(param.scalar.size() as u64) => {
                slots[at] = bytes.as_ptr().to_slot();
            }
            _ => return false,
        }
    }
    true
}

/// Gives `prepared` a live name for each captured one, and a checked pointer for each recorded one.
pub fn translate(
    prepared: &mut LiveCall,
    call: &Call,
    context: &mut Context,
    memory: &mut ClientMemory,
) -> Result<(), Skip> {
    if let Some([first, count]) = indexed_range(call.cmd)
        && call.arg::<u32>(first).checked_add(call.arg(count)).is_none()
    {
        return Err(malformed("its range of indices wraps around"));
    }
    for (at, param) in call.cmd.info().params.iter().enumerate() {
        prepared.slots[at] = match (param.pass, param.meaning) {
            (Pass::Value, Meaning::Name(Class::EglImage)) => continue,
            // The strings come first, and have set their lengths if there are any.
            (Pass::TextLengths, _) if prepared.slots[at - 1] != 0 => continue,
            (Pass::TextLengths, _) => 0,
            (Pass::Value, Meaning::Name(class)) if prepared.is_repeat => name_or_invalid(context, class, call.arg(at)),
            (Pass::Value, Meaning::Name(class)) => name(context, call, class, call.arg(at))?.slot(),
            (Pass::Value, Meaning::NameOf(kind)) => {
                name(context, call, Class::of_kind(call.arg(kind.into())), call.arg(at))?.slot()
            }
            (Pass::Value, _) => continue,
            _ => pointer(prepared, call, at, param, context, memory)?,
        };
    }
    Ok(())
}

fn pointer(
    prepared: &mut LiveCall,
    call: &Call,
    at: usize,
    param: &Param,
    context: &mut Context,
    memory: &mut ClientMemory,
) -> Result<u64, Skip> {
    let (args, caps) = (call.args(), &context.state.caps);
    let recorded = match (param.pass, call.pointer(at)) {
        // Of an array's address, GL checks only whether it is null.
        (Pass::Vertices, Pointer::Omitted) if prepared.is_repeat => Pointer::Address(16),
        (_, recorded) => recorded,
    };
    match (param.pass, recorded) {
        (Pass::Dropped | Pass::Unknown, _) => Ok(0),
        (_, Pointer::Omitted) | (Pass::Indices | Pass::Out(_), _) if prepared.is_repeat => {
            failures::stand_in(prepared, call, at, context)
        }
        (Pass::Out(len), _) => {
            let size = len::bytes(len, param, args, |_| None);
            if let (Meaning::Name(_), Some(size)) = (param.meaning, size) {
                check_new_names(size / param.scalar.size() as u64, call.elements(at).count())?;
            }
            prepared.allocate_output(size)
        }
        (Pass::Pack(_), Pointer::Address(offset)) => offset_into(Direction::Pack.buffer(&GL, caps), offset),
        (Pass::Pack(image), _) => packed(prepared, image, param, context),
        (Pass::QueryResult, Pointer::Address(offset)) if buffers::query_buffer(&GL, caps) != 0 => Ok(offset),
        (Pass::QueryResult, _) => prepared.allocate_output(Some(8)),
        (Pass::Vertices, Pointer::Address(address)) => {
            let into_buffer = buffers::bound(&GL, GL_ARRAY_BUFFER) != 0;
            context.state.arrays.points(args, into_buffer);
            if into_buffer || address == 0 { Ok(address) } else { memory.mirror(address, 0) }
        }
        (Pass::Retained(count), Pointer::Address(address @ 1..)) => {
            memory.mirror(address, args.at::<u32>(count) as u64 * 4)
        }
        (Pass::Unpack(_), Pointer::Address(0)) if takes_no_pixels(call.cmd) => Ok(0),
        (Pass::Unpack(Image::Compressed(_) | Image::Array(_)), Pointer::Address(_))
            if context.state.primitives.is_compiling() && Direction::Unpack.buffer(&GL, caps) != 0 =>
        {
            Err(Skip::because(Kind::Unsupported, "a driver may take its offset for an address in a display list"))
        }
        (Pass::Unpack(_), Pointer::Address(offset)) => offset_into(Direction::Unpack.buffer(&GL, caps), offset),
        (Pass::Unpack(_), Pointer::Omitted) if args.named("target").is_some_and(textures::is_proxy) => Ok(0),
        (Pass::Indices, Pointer::Address(offset)) => offset_into(element_buffer(), offset),
        (Pass::Indices | Pass::IndexLists, Pointer::Data(_)) if element_buffer() != 0 => {
            Err(malformed("it has indices of its own, and an element buffer is bound"))
        }
        (Pass::Indirect, _) if args.named::<i32>("stride").is_some_and(|stride| stride < 0) => {
            Err(malformed("its stride is negative"))
        }
        (Pass::Indirect, _) if call.cmd.position("type").is_some() && element_buffer() == 0 => Err(no_buffer()),
        (Pass::Indirect, Pointer::Address(offset)) => offset_into(buffers::bound(&GL, GL_DRAW_INDIRECT_BUFFER), offset),
        (Pass::IndexLists, Pointer::Offsets(_)) if element_buffer() == 0 => Err(no_buffer()),
        (Pass::IndexLists, Pointer::Offsets(offsets)) => {
            at_least(offsets, Some(vertices::draw_count(args) * 8)).and_then(|_| prepared.allocate(offsets, 1))
        }
        (_, Pointer::Address(0)) => null(call, param),
        // GL did not read the data, so the call did nothing.
        (_, Pointer::Omitted) => Err(Skip::Quietly),
        (_, Pointer::Data(bytes)) => data(prepared, call, at, param, bytes, context),
        _ => Err(malformed("it has an address where it needs data")),
    }
}

fn data(
    prepared: &mut LiveCall,
    call: &Call,
    at: usize,
    param: &Param,
    bytes: &[u8],
    context: &mut Context,
) -> Result<u64, Skip> {
    let args = call.args();
    match (param.pass, param.meaning) {
        // A driver may know a `pname` with more values than we do.
        (Pass::In(len @ Len::Pname(_)), _) => {
            at_least(bytes, len::bytes(len, param, args, |_| None).or(Some(0)))?;
            prepared.allocate(bytes, 8 * pname::MAX_COUNT as u64)
        }
        (Pass::In(len), meaning) => {
            let address = at_least(bytes, len::bytes(len, param, args, |at| bytes.get(at as usize).copied()))?;
            let Meaning::Name(class) = meaning else { return Ok(address) };
            let names: Result<Vec<_>, _> =
                call.elements(at).map(|captured| name(context, call, class, captured)).collect();
            prepared.array_of(param.scalar, names?.into_iter().map(Live::slot))
        }
        (Pass::Text(len), _) if bytes.last() == Some(&0) => {
            let (TextLen::Counted(count) | TextLen::CountedIfPositive(count)) = len else {
                return at_least(bytes, Some(1));
            };
            // An assembly program has no length that stands for a terminator.
            let is_assembly = param.name == "string" && call.cmd.position("format").is_some();
            at_least(bytes, u64::try_from(args.at::<i64>(count)).ok().or((!is_assembly).then_some(0)))
        }
        (Pass::Texts(count), _) => {
            if call.texts(at).count() as u64 != args.at::<u64>(count) {
                return Err(malformed("it has too few strings"));
            }
            if let Some(lengths) = call.cmd.info().params.iter().position(|param| param.pass == Pass::TextLengths) {
                prepared.slots[lengths] =
                    prepared.array_of(Scalar::I32, call.texts(at).map(|text| text.len() as u64))?;
            }
            prepared.array_of(Scalar::Address, call.texts(at).map(|text| text.as_ptr().to_slot()))
        }
        (Pass::Unpack(image), _) => {
            let extent =
                Extent::of(image, param, args, None).ok_or_else(|| malformed("its pixels have no valid size"))?;
            set_store_aside(prepared, extent, Direction::Unpack, context);
            at_least(bytes, extent.tight_bytes())
        }
        (Pass::Indices, _) => {
            let count = args.named::<i32>("count").and_then(|count| u64::try_from(count).ok());
            at_least(bytes, count.zip(vertices::index_size(args)).map(|(count, size)| count * size))
        }
        (Pass::Indirect, _) => at_least(bytes, Some(vertices::indirect_bytes(args))),
        (Pass::IndexLists, _) => {
            let counts = call.cmd.position("count").map_or(&[][..], |at| call.data(at));
            let sizes: Vec<_> =
                vertices::index_counts(counts, args).ok_or_else(|| malformed("its index type is invalid"))?.collect();
            let start = at_least(
                bytes,
                (sizes.iter().try_fold(0, |sum: u64, &size| sum.checked_add(size)))
                    .filter(|_| sizes.len() as u64 >= vertices::draw_count(args)),
            )?;
            prepared.array_of(
                Scalar::Address,
                sizes.into_iter().scan(start, |next, size| Some(std::mem::replace(next, *next + size))),
            )
        }
        _ => Err(malformed("it has data where it needs none")),
    }
}

/// The pixel-store state of the current context, if it has to be set aside for tight pixels.
pub fn store_to_set_aside(caps: &Caps, extent: &Extent, direction: Direction) -> Option<Store> {
    // The size was checked for tight pixels, and drivers differ in which of this state they heed.
    Some(Store::query(&GL, caps, direction))
        .filter(|store| !store.only_aligns() || !extent.layout(store).is_contiguous())
}

fn set_store_aside(prepared: &mut LiveCall, extent: Extent, direction: Direction, context: &Context) {
    prepared.store = store_to_set_aside(&context.state.caps, &extent, direction).or(prepared.store);
}

/// A readback is made even when nothing checks it, as the program may count on it to wait for the GPU.
fn packed(prepared: &mut LiveCall, image: Image, param: &Param, context: &Context) -> Result<u64, Skip> {
    if let Some(width) = prepared.args().named::<i32>("width").filter(|&width| width > limits::MAX_READ_WIDTH) {
        return Err(too_large(format!("its rows have {width} pixels, and the limit is {}", limits::MAX_READ_WIDTH)));
    }
    let extent = Extent::of(image, param, prepared.args(), Some(&GL)).ok_or(Skip::Quietly)?;
    set_store_aside(prepared, extent, Direction::Pack, context);
    // Given one face of a cube map, Mesa's EXT_direct_state_access commands write all six.
    let is_face = prepared.args().named("target").is_some_and(|target| textures::bind_target(target) != target);
    let faces = if is_face && prepared.cmd.vendor() == Vendor::EXT { 6 } else { 1 };
    let address = prepared.allocate_output(extent.tight_bytes().and_then(|size| size.checked_mul(faces)))?;
    prepared.output.1 /= faces as usize;
    if let Some(limit) = prepared.cmd.position("bufSize") {
        prepared.slots[limit] = prepared.output.1.min(i32::MAX as usize) as u64;
    }
    Ok(address)
}

/// Deleting a name that means nothing does nothing. Any other use of such a name gives it an object.
fn name(context: &mut Context, call: &Call, class: Class, name: u64) -> Result<Live, Skip> {
    match call.cmd.is(Traits::DELETES) || call.error != 0 {
        true if name == 0 => Ok(Live::NONE),
        true if class == Class::Sync || !call.cmd.info().params.iter().any(Param::is_pointer) => {
            context.find(class, Captured(name)).ok_or(Skip::Quietly)
        }
        true => Ok(context.find(class, Captured(name)).unwrap_or(Live::from_driver(u32::MAX.into()))),
        false => context.translate(class, name),
    }
}

/// A name that meant nothing to the captured driver must mean nothing to this one. A sync is a pointer.
fn name_or_invalid(context: &Context, class: Class, name: u64) -> u64 {
    let invalid = if name == 0 || class == Class::Sync { 0 } else { u32::MAX.into() };
    context.find(class, Captured(name)).map_or(invalid, Live::slot)
}

/// Null is passed on only where GL gives it a meaning, or reads nothing. A driver would follow any other.
fn null(call: &Call, param: &Param) -> Result<u64, Skip> {
    let (args, params) = (call.args(), call.cmd.info().params);
    let reads_nothing = match param.pass {
        Pass::In(len) => len::bytes(len, param, args, |_| None) == Some(0),
        Pass::Texts(count) => args.at::<u64>(count) == 0,
        Pass::Text(TextLen::Counted(count)) => args.at::<i64>(count) == 0,
        Pass::IndexLists => vertices::draw_count(args) == 0,
        _ => false,
    };
    let any = |test: &dyn Fn(usize, &Param) -> bool| params.iter().enumerate().any(|(at, param)| test(at, param));
    // A multi-bind with no names unbinds, and ignores its other arrays.
    let unbinds = call.cmd.is(Traits::PARTIAL)
        && any(&|at, names| {
            names.is_pointer() && matches!((names.meaning, call.pointer(at)), (Meaning::Name(_), Pointer::Address(0)))
        });
    let is_upload = matches!(call.cmd.canonical(), Cmd::glBufferSubData | Cmd::glNamedBufferSubData);
    if reads_nothing || unbinds || matches!(param.name, "data" | "label" | "marker") && !is_upload {
        Ok(0)
    } else if is_upload || any(&|at, param| param.meaning == Meaning::Location && call.arg::<i32>(at) == -1) {
        Err(Skip::Quietly)
    } else {
        Err(malformed("it has a null pointer where it needs data"))
    }
}

fn at_least(bytes: &[u8], size: Option<u64>) -> Result<u64, Skip> {
    match size {
        Some(size) if size <= bytes.len() as u64 => Ok(bytes.as_ptr().to_slot()),
        _ => Err(malformed("it has less data than its arguments need")),
    }
}

/// The positions of the first index and the count, in a command that sets several viewports, units or the like.
/// Mesa checks their sum in 32 bits, and then writes where the index leads.
pub fn indexed_range(cmd: Cmd) -> Option<[usize; 2]> {
    let params = cmd.info().params;
    let is_first =
        |param: &Param| matches!((param.scalar, param.pass, param.name), (Scalar::U32, Pass::Value, "first" | "index"));
    let first = params.windows(2).position(|pair| is_first(&pair[0]) && pair[1].name == "count")?;
    Some([first, first + 1])
}

fn check_new_names(count: u64, recorded: usize) -> Result<(), Skip> {
    if count > limits::MAX_NEW_NAMES {
        return Err(too_large(format!("it makes {count} names, and the limit is {}", limits::MAX_NEW_NAMES)));
    }
    if count > recorded as u64 { Err(malformed("it makes more names than were recorded")) } else { Ok(()) }
}

/// Whether null pixels leave the command something to do: to allocate an image, or to move the raster position.
fn takes_no_pixels(cmd: Cmd) -> bool {
    cmd.position("border").is_some() || cmd.position("xmove").is_some()
}

fn element_buffer() -> u32 {
    buffers::bound(&GL, GL_ELEMENT_ARRAY_BUFFER)
}

fn no_buffer() -> Skip {
    Skip::because(Kind::UnknownObject, "it has an offset into a buffer, and none is bound")
}

/// With no buffer bound, a call on null did nothing.
pub fn offset_into(buffer: u32, offset: u64) -> Result<u64, Skip> {
    match (buffer, offset) {
        (0, 0) => Err(Skip::Quietly),
        (0, _) => Err(no_buffer()),
        _ => Ok(offset),
    }
}
