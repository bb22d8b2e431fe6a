//! Buffer targets, and the calls that begin and end a mapping.
//! This module serves only glreel itself.

use crate::caps::{Caps, NEVER};
use crate::{Args, Cmd, dispatch::Gl, enums::*};

/// Every target that a buffer can be bound to, with the name of that binding.
pub const TARGETS: [(u32, u32); 15] = [
    (GL_ARRAY_BUFFER, GL_ARRAY_BUFFER_BINDING),
    (GL_ELEMENT_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER_BINDING),
    (GL_UNIFORM_BUFFER, GL_UNIFORM_BUFFER_BINDING),
    (GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING),
    (GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING),
    (GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING),
    (GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING),
    (GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING),
    (GL_DRAW_INDIRECT_BUFFER, GL_DRAW_INDIRECT_BUFFER_BINDING),
    (GL_DISPATCH_INDIRECT_BUFFER, GL_DISPATCH_INDIRECT_BUFFER_BINDING),
    (GL_TEXTURE_BUFFER, GL_TEXTURE_BUFFER_BINDING),
    (GL_TRANSFORM_FEEDBACK_BUFFER, GL_TRANSFORM_FEEDBACK_BUFFER_BINDING),
    (GL_ATOMIC_COUNTER_BUFFER, GL_ATOMIC_COUNTER_BUFFER_BINDING),
    (GL_QUERY_BUFFER, GL_QUERY_BUFFER_BINDING),
    (GL_PARAMETER_BUFFER, GL_PARAMETER_BUFFER_BINDING),
];

#[inline]
pub fn target_index(target: u32) -> Option<usize> {
    TARGETS.iter().position(|&(other, _)| other == target)
}

/// The buffer bound to a target that the context has.
pub fn bound(gl: &Gl, target: u32) -> u32 {
    target_index(target).map_or(0, |at| gl.integer(TARGETS[at].1) as u32)
}

/// Runs `work` with a buffer bound to a target, and then binds the earlier one again.
pub fn while_bound<T>(gl: &Gl, target: u32, buffer: u32, work: impl FnOnce() -> T) -> T {
    gl.while_set(Cmd::glBindBuffer, Some(target), [buffer, bound(gl, target)], work)
}

/// The buffer bound to `GL_QUERY_BUFFER`, or 0 if the context has no such target.
pub fn query_buffer(gl: &Gl, caps: &Caps) -> u32 {
    let exists = caps.since(44, NEVER, &["GL_ARB_query_buffer_object", "GL_AMD_query_buffer_object"]);
    if exists { bound(gl, GL_QUERY_BUFFER) } else { 0 }
}

/// Waits for a query's result. A bound query buffer would turn our pointer into an offset, so it is set aside.
pub fn query_result(gl: &Gl, caps: &Caps, getter: Cmd, query: u32) -> u64 {
    let result = || gl.get(getter, &[query, GL_QUERY_RESULT]);
    if query_buffer(gl, caps) == 0 { result() } else { while_bound(gl, GL_QUERY_BUFFER, 0, result) }
}

/// The buffer that a call acts on, by name or through a target.
pub fn subject(gl: &Gl, args: Args) -> u32 {
    if args.cmd.info().params[0].name == "target" { bound(gl, args.at(0u8)) } else { args.at(0u8) }
}

/// With `GL_AMD_pinned_memory`, a call's data is not copied into the buffer, but becomes it.
pub fn pins_memory(args: Args) -> bool {
    args.cmd.canonical() == Cmd::glBufferData && args.at::<u32>(0u8) == GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD
}

/// The part that a call plays in the life of a mapping. Deleting a buffer ends its mapping too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MapRole {
    Map,
    Flush,
    Unmap,
    /// New storage, which ends any mapping.
    Respecify,
}

impl MapRole {
    pub const fn of(cmd: Cmd) -> Option<Self> {
        Some(match cmd.canonical() {
            Cmd::glMapBuffer | Cmd::glMapBufferRange | Cmd::glMapNamedBuffer | Cmd::glMapNamedBufferRange => Self::Map,
            Cmd::glFlushMappedBufferRange | Cmd::glFlushMappedNamedBufferRange => Self::Flush,
            Cmd::glUnmapBuffer | Cmd::glUnmapNamedBuffer => Self::Unmap,
            Cmd::glBufferData | Cmd::glNamedBufferData | Cmd::glBufferStorage | Cmd::glNamedBufferStorage => {
                Self::Respecify
            }
            _ => return None,
        })
    }
}

/// The `GL_MAP_*_BIT`s that the access of a `glMapBuffer` stands for.
pub fn access_bits(access: u32) -> u32 {
    match access {
        GL_READ_ONLY => GL_MAP_READ_BIT,
        GL_WRITE_ONLY => GL_MAP_WRITE_BIT,
        _ => GL_MAP_READ_BIT | GL_MAP_WRITE_BIT,
    }
}

/// The part of a buffer that is mapped.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// What the map call returned.
    pub address: u64,
    /// Where the mapping starts in the buffer.
    pub offset: u64,
    pub len: u64,
    /// `GL_MAP_*_BIT`s.
    pub access: u32,
}

impl Mapping {
    /// What a successful map call, which returned `address`, mapped.
    pub fn of(gl: &Gl, args: Args, address: u64) -> Self {
        if args.cmd.info().params.len() == 4 {
            return Self { address, offset: args.at(1u8), len: args.at(2u8), access: args.at(3u8) };
        }
        let getter = match args.cmd {
            Cmd::glMapNamedBuffer => Cmd::glGetNamedBufferParameteriv,
            Cmd::glMapNamedBufferEXT => Cmd::glGetNamedBufferParameterivEXT,
            _ => Cmd::glGetBufferParameteriv,
        };
        let len = gl.get::<u32>(getter, &[args.at(0u8), GL_BUFFER_SIZE]).into();
        Self { address, offset: 0, len, access: access_bits(args.at(1u8)) }
    }

    pub fn has(&self, bit: u32) -> bool {
        self.access & bit != 0
    }
}

/// Copies a range out of the buffer bound to `target`, raising no error. `None` if the context offers no way to.
pub fn read(gl: &Gl, caps: &Caps, target: u32, offset: u64, len: u64) -> Option<Vec<u8>> {
    let get = |pname| gl.get::<u32>(Cmd::glGetBufferParameteriv, &[target, pname]);
    let len = len.min(u64::from(get(GL_BUFFER_SIZE)).saturating_sub(offset));
    let mut bytes = vec![0; len as usize];
    if len == 0 {
        return Some(bytes);
    }
    if !caps.es {
        // SAFETY: `bytes` is as long as the range.
        unsafe { gl.glGetBufferSubData(target, offset as i64, len as i64, bytes.as_mut_ptr()) };
        return Some(bytes);
    }
    let immutable = caps.has("GL_EXT_buffer_storage") && get(GL_BUFFER_IMMUTABLE_STORAGE) != 0;
    if immutable {
        return read_through_copy(gl, caps, target, offset, len);
    }
    let (map, unmap) = (caps.spelling(Cmd::glMapBufferRange)?, caps.spelling(Cmd::glUnmapBuffer)?);
    // SAFETY: the range lies within the buffer, and is read only while it is mapped.
    unsafe {
        let mapped = gl.invoke(map, &[target.into(), offset, len, GL_MAP_READ_BIT.into()]) as *const u8;
        bytes.copy_from_slice(std::slice::from_raw_parts(mapped.as_ref().map(|_| mapped)?, len as usize));
    }
    gl.call(unmap, &[target]);
    Some(bytes)
}

/// GLES cannot map immutable storage that was not made readable, nor map a buffer twice, but it can copy from both.
fn read_through_copy(gl: &Gl, caps: &Caps, source: u32, offset: u64, len: u64) -> Option<Vec<u8>> {
    let target = if source == GL_COPY_WRITE_BUFFER { GL_COPY_READ_BUFFER } else { GL_COPY_WRITE_BUFFER };
    let copy = gl.get(Cmd::glGenBuffers, &[1]);
    // SAFETY: the only pointer is null, for storage with no data.
    let bytes = while_bound(gl, target, copy, || unsafe {
        gl.glBufferData(target, len as i64, std::ptr::null(), GL_STREAM_READ);
        gl.glCopyBufferSubData(source, target, offset as i64, 0, len as i64);
        read(gl, caps, target, 0, len)
    });
    gl.delete(Cmd::glDeleteBuffers, copy);
    bytes
}
