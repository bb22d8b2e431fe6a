//! Buffers: their storage and contents, and the maps that are open.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Buffer, Context, MappedRange, Object};
use glreel_stream::compose::Arg;
use glreel_stream::{MemoryKind, emit};

use super::Restorer;
use crate::inspection::cut::snapshot::{Snapshot, describe};

/// Every kind of context has this target.
const TARGET: u32 = GL_ARRAY_BUFFER;

pub struct Buffers;

fn contents(snapshot: &mut Snapshot, object: &Object, range: std::ops::Range<u64>) -> Option<Vec<u8>> {
    let read = snapshot.replayer.read_buffer(snapshot.model, object, range);
    read.map_err(|reason| snapshot.fall_short(format!("the contents of {}", describe(object)), reason)).ok()
}

fn create(snapshot: &mut Snapshot, object: &Object, &Buffer { size, usage, immutable, target, .. }: &Buffer) {
    let name = snapshot.name(object.id()) as u32;
    emit!(snapshot.out, glGenBuffers(1, Arg::array([name])));
    if !object.is_created() {
        return;
    }
    let bytes = (size > 0).then(|| contents(snapshot, object, 0..size)).flatten();
    let data = bytes.map_or(Arg::from(0), |bytes| Arg::Data(bytes.into()));
    let by_name = target.is_none() && snapshot.caps().supports(Cmd::glNamedBufferData);
    let target = target.unwrap_or(TARGET);
    emit!(snapshot.out, glBindBuffer(target, name));
    match (immutable, by_name) {
        (true, true) => emit!(snapshot.out, glNamedBufferStorage(name, size, data, usage)),
        (true, false) => emit!(snapshot.out, glBufferStorage(target, size, data, usage)),
        _ if usage == GL_NONE => {}
        (false, true) => emit!(snapshot.out, glNamedBufferData(name, size, data, usage)),
        (false, false) => emit!(snapshot.out, glBufferData(target, size, data, usage)),
    }
    emit!(snapshot.out, glBindBuffer(target, 0));
}

fn map(snapshot: &mut Snapshot, object: &Object, MappedRange { offset, len, access }: MappedRange) {
    let name = snapshot.name(object.id()) as u32;
    emit!(snapshot.out, glBindBuffer(TARGET, name));
    if snapshot.caps().spelling(Cmd::glMapBufferRange).is_some() {
        emit!(snapshot.out, glMapBufferRange(TARGET, offset, len, access));
    } else {
        let choices = [GL_READ_ONLY, GL_READ_ONLY, GL_WRITE_ONLY, GL_READ_WRITE];
        emit!(snapshot.out, glMapBuffer(TARGET, choices[(access & (GL_MAP_READ_BIT | GL_MAP_WRITE_BIT)) as usize]));
    }
    if access & (GL_MAP_INVALIDATE_BUFFER_BIT | GL_MAP_INVALIDATE_RANGE_BIT) != 0
        && let Some(bytes) = contents(snapshot, object, offset..offset + len)
    {
        snapshot.out.memory(MemoryKind::Buffer(name), offset, &bytes);
        if access & GL_MAP_FLUSH_EXPLICIT_BIT != 0 {
            emit!(snapshot.out, glFlushMappedBufferRange(TARGET, 0, len));
        }
    }
    emit!(snapshot.out, glBindBuffer(TARGET, 0));
}

impl Restorer for Buffers {
    fn create(&self, snapshot: &mut Snapshot) {
        for object in snapshot.objects(Class::Buffer) {
            snapshot.enter_owner(object);
            object.buffer().into_iter().for_each(|buffer| create(snapshot, object, buffer));
        }
    }

    /// A map may not outlive the context that made it, so it is the first of the program's in each share group.
    fn set(&self, context: &Context, snapshot: &mut Snapshot) {
        let group = Some(context.share_group());
        let mut used = snapshot.usage.contexts.iter().filter_map(|&id| snapshot.model.context(id));
        if used.find(|other| Some(other.share_group()) == group).map(Context::id) != Some(context.id()) {
            return;
        }
        for object in snapshot.objects(Class::Buffer) {
            if let Some(range) =
                object.buffer().and_then(|buffer| buffer.mapped).filter(|_| snapshot.group_of(object) == group)
            {
                map(snapshot, object, range);
            }
        }
    }
}
