//! Buffers: their storage and contents, and the maps that are open.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::{Buffer, Context, MappedRange, Object};
use glreel_stream::{MemoryKind, compose::Arg, emit};

use crate::snapshot::writer::{Writer, describe};

/// Every kind of context has this target.
const TARGET: u32 = GL_ARRAY_BUFFER;

fn contents(writer: &mut Writer, object: &Object, range: std::ops::Range<u64>) -> Option<Vec<u8>> {
    let read = writer.inspector.read_buffer(object, range);
    read.map_err(|reason| writer.fall_short(format!("the contents of {}", describe(object)), reason)).ok()
}

pub fn create(writer: &mut Writer) {
    for object in writer.objects(Class::Buffer) {
        let Some(&Buffer { size, usage, immutable, target, .. }) = object.buffer() else { continue };
        let name = writer.generate(object, Cmd::glGenBuffers);
        if !object.is_created() {
            continue;
        }
        let bytes = (size > 0).then(|| contents(writer, object, 0..size)).flatten();
        let data = bytes.map_or(Arg::from(0), |bytes| Arg::Data(bytes.into()));
        let by_name = target.is_none() && writer.caps().supports(Cmd::glNamedBufferData);
        let target = target.unwrap_or(TARGET);
        emit!(writer.out, glBindBuffer(target, name));
        match (immutable, by_name) {
            (true, true) => emit!(writer.out, glNamedBufferStorage(name, size, data, usage)),
            (true, false) => emit!(writer.out, glBufferStorage(target, size, data, usage)),
            _ if usage == GL_NONE => {}
            (false, true) => emit!(writer.out, glNamedBufferData(name, size, data, usage)),
            (false, false) => emit!(writer.out, glBufferData(target, size, data, usage)),
        }
        emit!(writer.out, glBindBuffer(target, 0));
    }
}

fn map(writer: &mut Writer, object: &Object, MappedRange { offset, len, access }: MappedRange) {
    let name = writer.name(object.id()) as u32;
    emit!(writer.out, glBindBuffer(TARGET, name));
    if writer.caps().spelling(Cmd::glMapBufferRange).is_some() {
        emit!(writer.out, glMapBufferRange(TARGET, offset, len, access));
    } else {
        let choices = [GL_READ_ONLY, GL_READ_ONLY, GL_WRITE_ONLY, GL_READ_WRITE];
        emit!(writer.out, glMapBuffer(TARGET, choices[(access & (GL_MAP_READ_BIT | GL_MAP_WRITE_BIT)) as usize]));
    }
    if access & (GL_MAP_INVALIDATE_BUFFER_BIT | GL_MAP_INVALIDATE_RANGE_BIT) != 0
        && let Some(bytes) = contents(writer, object, offset..offset + len)
    {
        writer.out.memory(MemoryKind::Buffer(name), offset, &bytes);
        if access & GL_MAP_FLUSH_EXPLICIT_BIT != 0 {
            emit!(writer.out, glFlushMappedBufferRange(TARGET, 0, len));
        }
    }
    emit!(writer.out, glBindBuffer(TARGET, 0));
}

/// A map may not outlive the context that made it, so the first of the program's in each share group makes them all.
pub fn open_maps(context: &Context, writer: &mut Writer) {
    let group = context.share_group();
    let first = writer.used_contexts().into_iter().find(|other| other.share_group() == group);
    if first.map(Context::id) != Some(context.id()) {
        return;
    }
    for object in writer.objects_in(Class::Buffer, group) {
        if let Some(range) = object.buffer().and_then(|buffer| buffer.mapped) {
            map(writer, object, range);
        }
    }
}
