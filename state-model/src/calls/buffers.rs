//! The storage and mappings of buffers, and whether transform feedback writes to them.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_stream::Call;

use crate::current::{Current, name};
use crate::object::State;
use crate::{Buffer, Feedback, MappedRange, Point};

/// How the first parameter of a command picks its buffer, framebuffer or renderbuffer.
#[derive(Clone, Copy)]
pub enum By {
    Target,
    Name,
}

fn subject<'a>(gl: &'a mut Current, call: &Call, by: By) -> Option<&'a mut Buffer> {
    let id = match (by, call.arg(0)) {
        (By::Name, _) => gl.obtain(Class::Buffer, name(call, 0)),
        (By::Target, target @ GL_ELEMENT_ARRAY_BUFFER) => {
            let array = gl.container(Point::VertexArray);
            gl.store[array].bound(Point::Buffer { target })
        }
        (By::Target, target) => gl.context.bound(Point::Buffer { target }),
    };
    gl.store[id?].buffer_mut()
}

/// The usage or flags stand at position `usage_at`, if the command has any. New storage ends any mapping.
pub fn allocate(gl: &mut Current, call: &Call, by: By, usage_at: Option<usize>, immutable: bool) {
    if let Some(buffer) = subject(gl, call, by) {
        let (usage, target) = (usage_at.map_or(0, |at| call.arg(at)), matches!(by, By::Target).then(|| call.arg(0)));
        *buffer = Buffer { size: call.arg(1), usage, immutable, target, mapped: None };
    }
}

pub fn map(gl: &mut Current, call: &Call, by: By) {
    let Some(buffer) = subject(gl, call, by) else { return };
    let whole = |access| MappedRange { offset: 0, len: buffer.size, access };
    buffer.mapped = Some(match call.args().slots[1..] {
        [offset, len, access] => MappedRange { offset, len, access: access as u32 },
        _ => match call.arg(1) {
            GL_READ_ONLY => whole(GL_MAP_READ_BIT),
            GL_WRITE_ONLY => whole(GL_MAP_WRITE_BIT),
            _ => whole(GL_MAP_READ_BIT | GL_MAP_WRITE_BIT),
        },
    });
}

pub fn unmap(gl: &mut Current, call: &Call, by: By) {
    if let Some(buffer) = subject(gl, call, by) {
        buffer.mapped = None;
    }
}

pub fn set_feedback(gl: &mut Current, state: Feedback) {
    let feedback = gl.container(Point::TransformFeedback);
    gl.store[feedback].state = State::Feedback(state);
}
