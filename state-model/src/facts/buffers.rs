//! Buffers, the indexed points that hold ranges of them, and transform feedbacks.

use glreel_gl_api::{Class, Cmd, caps::NEVER, enums::*};

use super::bindings::{FEEDBACK, FEEDBACK_OBJECTS};
use super::list::{FactList, get, get_of, through};
use crate::fact::{Argument, Selector};
use crate::key::{Item, Section, gl, named};
use crate::{Feedback, MappedRange, Object, Part, Point, binding::Bindings, since::Since};

const STORAGE: Since = Since(44, NEVER, &["GL_ARB_buffer_storage", "GL_EXT_buffer_storage"]);
const RANGES: Since = Since(30, 30, &["GL_ARB_map_buffer_range"]);

pub fn of_buffer(out: &mut FactList, object: &Object) {
    let Some(buffer) = object.buffer() else { return };
    out.section = Section::Storage;
    let getter = out.widest(Cmd::glGetBufferParameteri64v, Cmd::glGetBufferParameteriv);
    let wide = |pname| get_of(getter, Argument::BoundTo(GL_ARRAY_BUFFER), &[pname]);
    let narrow = |pname| get_of(Cmd::glGetBufferParameteriv, Argument::BoundTo(GL_ARRAY_BUFFER), &[pname]);
    // GL 4.6 §6.2, table 6.3.
    let (usage, flags) = match (buffer.immutable, buffer.usage) {
        (true, flags) => (GL_DYNAMIC_DRAW, flags),
        (false, 0) => (GL_STATIC_DRAW, 0),
        (false, usage) => (usage, GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_DYNAMIC_STORAGE_BIT),
    };
    out.number(gl!(GL_BUFFER_SIZE), buffer.size, wide(GL_BUFFER_SIZE));
    out.choice(gl!(GL_BUFFER_USAGE), usage, GL_STATIC_DRAW, narrow(GL_BUFFER_USAGE));
    let question = out.given(STORAGE, narrow(GL_BUFFER_IMMUTABLE_STORAGE));
    out.flag(gl!(GL_BUFFER_IMMUTABLE_STORAGE), buffer.immutable, question);
    if buffer.immutable {
        out.number(gl!(GL_BUFFER_STORAGE_FLAGS), flags.into(), out.given(STORAGE, narrow(GL_BUFFER_STORAGE_FLAGS)));
    }
    let question = out.given(Since(15, 30, &["GL_OES_mapbuffer"]), narrow(GL_BUFFER_MAPPED));
    out.flag(gl!(GL_BUFFER_MAPPED), buffer.mapped.is_some(), question);
    if let Some(MappedRange { offset, len, access }) = buffer.mapped {
        let pnames = named![GL_BUFFER_MAP_OFFSET, GL_BUFFER_MAP_LENGTH, GL_BUFFER_ACCESS_FLAGS];
        for ((pname, name), value) in pnames.into_iter().zip([offset, len, access.into()]) {
            out.number(name, value, out.given(RANGES, wide(pname)));
        }
    }
}

/// The points of one target that are in use, and always the first. With no `selectors`, nothing can be asked.
pub fn indexed(out: &mut FactList, bindings: &Bindings, target: u32, selectors: Option<&[Selector]>) {
    let [name, start, size] = match target {
        GL_UNIFORM_BUFFER => named![GL_UNIFORM_BUFFER_BINDING, GL_UNIFORM_BUFFER_START, GL_UNIFORM_BUFFER_SIZE],
        GL_SHADER_STORAGE_BUFFER => {
            named![GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START, GL_SHADER_STORAGE_BUFFER_SIZE]
        }
        GL_ATOMIC_COUNTER_BUFFER => {
            named![GL_ATOMIC_COUNTER_BUFFER_BINDING, GL_ATOMIC_COUNTER_BUFFER_START, GL_ATOMIC_COUNTER_BUFFER_SIZE]
        }
        _ => named![
            GL_TRANSFORM_FEEDBACK_BUFFER_BINDING,
            GL_TRANSFORM_FEEDBACK_BUFFER_START,
            GL_TRANSFORM_FEEDBACK_BUFFER_SIZE
        ],
    };
    let used = bindings.sorted().filter_map(|(point, binding)| match point {
        Point::IndexedBuffer { target: other, index } if other == target => Some((index, Some(binding))),
        _ => None,
    });
    let empty_first = bindings.get(Point::IndexedBuffer { target, index: 0 }).is_none().then_some((0, None));
    let wide = out.widest(Cmd::glGetInteger64i_v, Cmd::glGetIntegeri_v);
    for (index, binding) in empty_first.into_iter().chain(used) {
        let question = |getter, pname| through(selectors?, get(getter, &[pname, index]));
        let buffer = binding.map(|binding| binding.object);
        out.binding(Item::Index(index).with(name.1), Class::Buffer, buffer, question(Cmd::glGetIntegeri_v, name.0));
        let range = match binding.map(|binding| binding.part) {
            Some(Part::Range { offset, size }) => [offset, size],
            Some(_) => [0, 0],
            None => continue,
        };
        for ((pname, name), value) in [start, size].into_iter().zip(range) {
            out.number(Item::Index(index).with(name), value, question(wide, pname));
        }
    }
}

pub fn of_feedback(out: &mut FactList, object: &Object) {
    let (Some(state), Some(context)) = (object.feedback(), out.context_of(object)) else { return };
    // No other can be bound while one is active (GL 4.6 §13.3.1).
    let selectors: Option<&[Selector]> = match out.model.container(context, Point::TransformFeedback) {
        Some(bound) if bound.id == object.id => Some(&[]),
        Some(bound) if bound.feedback() == Some(Feedback::Active) => None,
        _ if state == Feedback::Active => None,
        _ => Some(&[Selector::Bound]),
    };
    out.section = Section::Feedback;
    let pnames = named![GL_TRANSFORM_FEEDBACK_ACTIVE, GL_TRANSFORM_FEEDBACK_PAUSED];
    for ((pname, name), value) in pnames.into_iter().zip([state != Feedback::Inactive, state == Feedback::Paused]) {
        let question = selectors.and_then(|selectors| through(selectors, get(Cmd::glGetIntegerv, &[pname])));
        out.flag(name, value, out.given(FEEDBACK_OBJECTS, question));
    }
    indexed(out, &object.bindings, GL_TRANSFORM_FEEDBACK_BUFFER, selectors.filter(|_| out.has(FEEDBACK)));
}
