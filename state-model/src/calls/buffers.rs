//! Buffers: their generic and indexed bindings, storage and mappings. Also transform feedback, which holds some.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::multi_bind;
use crate::current::{Current, name};
use crate::object::State;
use crate::{Binding, Buffer, Feedback, MappedRange, Part, Point};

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
            let array = gl.vertex_array();
            gl.store[array].bound(Point::Buffer { target })
        }
        (By::Target, target) => gl.context.bound(Point::Buffer { target }),
    };
    gl.store[id?].buffer_mut()
}

pub fn bind(gl: &mut Current, call: &Call) {
    let (target, buffer) = (call.arg(0), gl.obtain(Class::Buffer, name(call, 1)));
    if target == GL_ELEMENT_ARRAY_BUFFER {
        let array = gl.vertex_array();
        gl.store.attach(array, Point::Buffer { target }, Part::Whole.of(buffer));
    } else {
        gl.bind(Point::Buffer { target }, buffer);
    }
}

fn set_indexed(gl: &mut Current, target: u32, index: u32, binding: Option<Binding>) {
    let point = Point::IndexedBuffer { target, index };
    if target == GL_TRANSFORM_FEEDBACK_BUFFER {
        let feedback = gl.transform_feedback();
        gl.store.attach(feedback, point, binding);
    } else {
        gl.bind_part(point, binding);
    }
}

/// The buffer at position 2, with whichever of an offset and a size follow it.
fn indexed_binding(gl: &mut Current, call: &Call) -> Option<Binding> {
    let buffer = gl.obtain(Class::Buffer, name(call, 2));
    let part = match call.args().slots[3..] {
        [offset, size] => Part::Range { offset, size },
        // As for a whole buffer, a size that was not given is 0 (`GL_EXT_transform_feedback`).
        [offset] => Part::Range { offset, size: 0 },
        _ => Part::Whole,
    };
    part.of(buffer)
}

/// Sets the generic binding too, which the multi-bind and direct forms do not (GL 4.6 §6.1.1).
pub fn bind_indexed(gl: &mut Current, call: &Call) {
    let (target, binding) = (call.arg(0), indexed_binding(gl, call));
    gl.bind(Point::Buffer { target }, binding.map(|binding| binding.object));
    set_indexed(gl, target, call.arg(1), binding);
}

pub fn bind_many(gl: &mut Current, call: &Call) {
    multi_bind::each(gl, call, 1, Class::Buffer, |gl, index, buffer, range| match range {
        Some((_, 0)) if buffer.is_some() => {}
        Some((offset, size)) => set_indexed(gl, call.arg(0), index, Part::Range { offset, size }.of(buffer)),
        None => set_indexed(gl, call.arg(0), index, Part::Whole.of(buffer)),
    });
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

pub fn attach_to_feedback(gl: &mut Current, call: &Call) {
    let feedback = gl.obtain_or_default(Class::TransformFeedback, name(call, 0));
    let point = Point::IndexedBuffer { target: GL_TRANSFORM_FEEDBACK_BUFFER, index: call.arg(1) };
    let binding = indexed_binding(gl, call);
    gl.store.attach(feedback, point, binding);
}

pub fn set_feedback(gl: &mut Current, state: Feedback) {
    let feedback = gl.transform_feedback();
    gl.store[feedback].state = State::Feedback(state);
}
