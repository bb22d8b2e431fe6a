//! The storage and mappings of buffers, and whether transform feedback writes to them.

use glreel_gl_api::{Class, buffers::access_bits};
use glreel_stream::Call;

use crate::current::{Current, name, names_subject};
use crate::{Buffer, Feedback, MappedRange, Point, object::State};

/// The buffer that a call names, or that is bound to its target.
fn subject<'a>(gl: &'a mut Current, call: &Call) -> Option<&'a mut Buffer> {
    let id = match (Point::Buffer { target: call.arg(0) }) {
        _ if names_subject(call, Class::Buffer) => gl.obtain(Class::Buffer, name(call, 0)),
        Point::ELEMENTS => {
            let array = gl.container(Point::VertexArray);
            gl.store[array].bound(Point::ELEMENTS)
        }
        point => gl.context.bound(point),
    };
    gl.store[id?].buffer_mut()
}

/// The usage or flags stand at position `usage_at`, if the command has any. New storage ends any mapping.
pub fn allocate(gl: &mut Current, call: &Call, usage_at: Option<usize>, immutable: bool) {
    if let Some(buffer) = subject(gl, call) {
        let (usage, target) =
            (usage_at.map_or(0, |at| call.arg(at)), (!names_subject(call, Class::Buffer)).then(|| call.arg(0)));
        *buffer = Buffer { size: call.arg(1), usage, immutable, target, mapped: None };
    }
}

pub fn map(gl: &mut Current, call: &Call) {
    let Some(buffer) = subject(gl, call) else { return };
    buffer.mapped = Some(match call.args().slots[1..] {
        [offset, len, access] => MappedRange { offset, len, access: access as u32 },
        _ => MappedRange { offset: 0, len: buffer.size, access: access_bits(call.arg(1)) },
    });
}

pub fn unmap(gl: &mut Current, call: &Call) {
    if let Some(buffer) = subject(gl, call) {
        buffer.mapped = None;
    }
}

pub fn set_feedback(gl: &mut Current, state: Feedback) {
    let feedback = gl.container(Point::TransformFeedback);
    gl.store[feedback].state = State::Feedback(state);
}
