//! Lists the buffers, and reads the part of one that is in sight.

use std::ops::Range;

use glreel_gl_api::{Class, enums};
use glreel_inspect::lookup;
use glreel_state_model::{Model, Object};
use glreel_stream::CallNumber;
use serde::{Deserialize, Serialize};

use super::resources::labelled;
use crate::{Session, description::identity, text::Inert, text::counted};

/// Names a buffer in a way that holds from one replay to the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BufferKey {
    share_group: u32,
    pub name: u64,
    generation: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BufferRange {
    pub buffer: BufferKey,
    /// It may reach past the buffer's end.
    pub bytes: Range<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct BufferNode {
    pub key: BufferKey,
    pub title: String,
    pub detail: String,
    pub size: u64,
}

/// Part of a buffer as of a call.
#[derive(Serialize, Deserialize)]
pub struct BufferContents {
    pub call: CallNumber,
    pub range: BufferRange,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Why there are no bytes.
    pub failure: Option<String>,
}

impl BufferKey {
    pub fn of(model: &Model, buffer: &Object) -> Option<Self> {
        let share_group = lookup::group_of(model, buffer).filter(|_| buffer.class() == Class::Buffer)?.0;
        Some(Self { share_group, name: buffer.name(), generation: model.generation(buffer) })
    }
}

pub fn list(model: &Model) -> Vec<BufferNode> {
    let has_groups = model.share_groups().filter(|group| group.is_alive()).count() > 1;
    let node = |object: &Object| {
        let (buffer, key) = (object.buffer()?, BufferKey::of(model, object)?);
        let name = if has_groups { identity::with_owner(object) } else { identity::object(object) };
        let title = labelled(if object.is_deleted() { format!("deleted {name}") } else { name }, object.label());
        let target = buffer.target.map(|target| format!(", made as {}", enums::label(target))).unwrap_or_default();
        Some(BufferNode { key, title, detail: counted(buffer.size, "byte") + &target, size: buffer.size })
    };
    let mut nodes = Vec::from_iter(model.all_objects().filter_map(node));
    nodes.sort_by_key(|node| node.key);
    nodes
}

pub fn read(session: &Session, range: &BufferRange, call: CallNumber) -> BufferContents {
    let model = session.model();
    let object = model.all_objects().find(|object| BufferKey::of(model, object) == Some(range.buffer));
    let bytes = match object.and_then(|object| Some((object, object.buffer()?.size))) {
        None => Err(format!("There is no buffer {} at this call.", range.buffer.name)),
        Some((_, size)) if range.bytes.start >= size => Ok(Vec::new()),
        Some((object, size)) => session
            .read_buffer(object, range.bytes.start..range.bytes.end.min(size))
            .map_err(|reason| format!("It cannot be read: {}.", Inert(reason))),
    };
    let failure = bytes.as_ref().err().cloned();
    BufferContents { call, range: range.clone(), bytes: bytes.unwrap_or_default(), failure }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stop;

    #[test]
    fn a_range_is_read_as_far_as_the_buffer_goes() {
        let process = glreel_stream::script::process(
            r#"context 1
            current 1
            glGenBuffers(1, [4])
            glBindBuffer(GL_ARRAY_BUFFER, 4)
            glBufferData(GL_ARRAY_BUFFER, 6, [1, 2, 3, 4, 5, 6], GL_STATIC_DRAW)
            glObjectLabel(GL_BUFFER, 4, -1, "ramp")"#,
        );
        let mut session = Session::new(&process, Default::default()).unwrap();
        session.seek(&Stop::End).unwrap();
        let [node] = &list(session.model())[..] else { panic!("there is one buffer") };
        assert_eq!((&*node.title, node.size), ("buffer 4 \"ramp\"", 6));
        let part = |buffer, bytes| read(&session, &BufferRange { buffer, bytes }, CallNumber(0));
        assert_eq!(part(node.key, 4..100).bytes, [5, 6]);
        assert_eq!((part(node.key, 6..100).bytes, part(node.key, 6..100).failure), (vec![], None));
        assert!(part(BufferKey { name: 5, ..node.key }, 0..1).failure.unwrap().contains("no buffer 5"));
    }
}
