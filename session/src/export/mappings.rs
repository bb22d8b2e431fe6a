//! The writes that a program made with no call: to its client arrays, and to mapped buffers.

use glreel_gl_api::{Class, Cmd, Scalar, buffers, enums::*};
use glreel_stream::{Call, Memory, MemoryKind, Pointer, event::ContextId};
use rustc_hash::FxHashMap;

use super::{Exporter, c_text, objects::Key, problems::Skip};

/// The buffers of `GL_AMD_pinned_memory`, which are always mapped.
#[derive(Default)]
pub struct Pinned {
    bound: FxHashMap<ContextId, u64>,
    sizes: FxHashMap<Key, u64>,
}

impl Pinned {
    pub fn forget(&mut self, key: Key) {
        self.sizes.remove(&key);
    }
}

impl Exporter<'_> {
    /// The variable that holds the address at which a buffer is mapped.
    fn mapping(&mut self, buffer: u64) -> Option<String> {
        let buffer = self.objects.find(self.context().ok()?, Class::Buffer, buffer)?.name.clone();
        let variable =
            self.source.variable(c_text::type_name(Scalar::Address), format!("{buffer}_mapping"), buffer.to_string());
        Some(self.source.mention(&variable))
    }

    /// The variable for the result of a call that maps a buffer.
    pub(super) fn mapped_by(&mut self, call: &Call) -> Option<String> {
        let is_bound = call.cmd.info().params[0].name == "target";
        self.mapping(if is_bound { self.bound_buffer(call.arg(0))?.name() } else { call.arg(0) })
    }

    /// Follows the target of pinned memory, and gives the data argument of a call that pins some.
    pub(super) fn pin(&mut self, call: &Call) -> Result<Option<String>, Skip> {
        if call.args().named("target") != Some(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD) {
            return Ok(None);
        }
        let context = self.context()?.id();
        if call.cmd.canonical() == Cmd::glBindBuffer {
            self.pinned.bound.insert(context, call.arg(1));
            return Ok(None);
        }
        if !buffers::pins_memory(call.args()) {
            return Err(Skip::because("only glBufferData is exported on the target of pinned memory"));
        }
        let (buffer, bytes) = (self.pinned.bound.get(&context).copied().unwrap_or(0), call.data(2));
        let mapping = self.mapping(buffer).filter(|_| !bytes.is_empty());
        let mapping = mapping.ok_or_else(|| Skip::malformed("it pins no memory"))?;
        self.pinned.sizes.insert(Key::new(self.context()?, Class::Buffer, buffer), bytes.len() as u64);
        Ok(Some(format!("{mapping} = pinned_copy({}, {})", self.data(bytes)?, bytes.len())))
    }

    pub(super) fn memory(&mut self, memory: &Memory) -> Result<(), Skip> {
        let Pointer::Data(bytes) = memory.data else { return Err(Skip::malformed("it has no data")) };
        let size = bytes.len() as u64;
        let end = memory.at.checked_add(size).ok_or_else(|| Skip::malformed("it is past the end of memory"))?;
        let start = match memory.kind {
            MemoryKind::Buffer(name) => {
                let (context, name) = (self.context()?, name.into());
                let mapped = self.model.find(context.id(), Class::Buffer, name).and_then(|it| it.buffer()?.mapped);
                let mapped = mapped.filter(|it| it.access & GL_MAP_WRITE_BIT != 0).map(|it| (it.offset, it.len));
                let pinned = self.pinned.sizes.get(&Key::new(context, Class::Buffer, name)).map(|&size| (0, size));
                let found = mapped.or(pinned).zip(self.mapping(name));
                let ((offset, len), mapping) =
                    found.ok_or_else(|| Skip::because("its buffer is not mapped for writing"))?;
                if memory.at < offset || end - offset > len {
                    return Err(Skip::malformed("it lies outside its buffer's mapping"));
                }
                format!("write_mapping({mapping}, {}", memory.at - offset)
            }
            _ => format!("write_client_memory({:#x}", memory.at),
        };
        let data = self.data(bytes)?;
        self.source.line(format!("{start}, {data}, {size});"));
        Ok(())
    }
}
