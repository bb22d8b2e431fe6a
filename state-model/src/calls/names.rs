//! Generating, creating, labelling and deleting objects, which works alike for every class.

use glreel_gl_api::{Class, Meaning, bindings::delete_unbinds};
use glreel_stream::Call;

use crate::current::{Current, count, last, name};
use crate::{Doubt, ObjectId, Point};

/// One small call can ask for billions of names, so ranges are listed only up to this many objects in all.
const MAX_OBJECTS_WITH_RANGES: usize = 1 << 17;

/// The class of the names in a call's last parameter.
fn class(call: &Call) -> Option<Class> {
    if let Meaning::Name(class) = call.cmd.info().params.last()?.meaning { Some(class) } else { None }
}

/// An array that alone passes the limit is cut as a range is.
fn new_names<'a>(gl: &mut Current, call: &Call<'a>) -> impl Iterator<Item = u64> + use<'a> {
    let len = call.data(last(call)).len() / 4;
    let kept = if len > MAX_OBJECTS_WITH_RANGES { room(gl, call, len as u32) as usize } else { usize::MAX };
    call.elements(last(call)).filter(|&name| name != 0).take(kept)
}

pub fn generate(gl: &mut Current, call: &Call) {
    let Some(class) = class(call) else { return };
    for name in new_names(gl, call) {
        gl.store.generate(gl.owner(class), class, name);
    }
}

pub fn create_one(gl: &mut Current, class: Class, name: u64, target: Option<u32>) -> Option<ObjectId> {
    let id = (name != 0).then(|| gl.store.generate(gl.owner(class), class, name))?;
    (gl.store[id].created, gl.store[id].target) = (true, target);
    Some(id)
}

/// A command with three parameters takes a target first.
pub fn create(gl: &mut Current, call: &Call) {
    let (Some(class), target) = (class(call), (last(call) == 2).then(|| call.arg(0))) else { return };
    for name in new_names(gl, call) {
        create_one(gl, class, name, target);
    }
}

/// How many of so many new names are listed.
fn room(gl: &mut Current, call: &Call, len: u32) -> u32 {
    let room = MAX_OBJECTS_WITH_RANGES.saturating_sub(gl.store.len()) as u32;
    if len > room {
        gl.doubts.raise(Doubt::HugeRange, call.place.call);
    }
    len.min(room)
}

fn range(gl: &mut Current, call: &Call, first: u64, len: u32) -> std::ops::Range<u64> {
    first..first + u64::from(room(gl, call, len))
}

pub fn generate_range(gl: &mut Current, call: &Call, class: Class) {
    let (Some(len), first @ 1..) = (count(call, 0), call.result as u32) else { return };
    for name in range(gl, call, first.into(), len) {
        let id = gl.store.generate(gl.owner(class), class, name);
        // `glGenLists` makes empty lists, not only names (GL 2.1 §5.4).
        gl.store[id].created = class == Class::DisplayList;
    }
}

/// The glyph commands of `GL_NV_path_rendering`, which make as many paths as the argument at `len` says.
pub fn create_glyphs(gl: &mut Current, call: &Call, len: usize) {
    for name in range(gl, call, name(call, 0), count(call, len).unwrap_or(0)) {
        gl.obtain(Class::Path, name);
    }
}

/// Mirrors a call whose only effect here is to create the object that it names first.
pub fn create_by_use(gl: &mut Current, call: &Call) {
    if let Meaning::Name(class) = call.cmd.info().params[0].meaning {
        gl.obtain(class, name(call, 0));
    }
}

pub fn delete(gl: &mut Current, call: &Call) {
    // `glDeleteObjectARB` takes a shader or a program, and those draw their names from one pool.
    let class = class(call).unwrap_or(Class::Program);
    for name in call.elements(last(call)).filter(|&name| name != 0) {
        if let Some(id) = gl.find(class, name) {
            unbind(gl, id);
            gl.store.delete(id);
        }
    }
}

pub fn delete_range(gl: &mut Current, call: &Call, class: Class) {
    let (first, len) = (name(call, 0), count(call, 1).unwrap_or(0));
    for id in gl.store.named_within(gl.owner(class), class, first..first + u64::from(len)) {
        gl.store.delete(id);
    }
}

/// Deletion reaches the current context's bindings and the containers bound there, and no others (GL 4.6 §5.1.2).
fn unbind(gl: &mut Current, id: ObjectId) {
    let object = &mut gl.store[id];
    if let Some(buffer) = object.buffer_mut() {
        buffer.mapped = None;
    }
    if object.references == 1 || !delete_unbinds(object.class) {
        return;
    }
    let containers = match object.class {
        Class::Buffer => [Point::VertexArray, Point::TransformFeedback].map(|point| Some(gl.container(point))),
        _ => [Point::DrawFramebuffer, Point::ReadFramebuffer].map(|point| gl.context.bound(point)),
    };
    for container in containers.into_iter().flatten() {
        for point in gl.store[container].bindings.points_where(|_, bound| bound == id) {
            gl.store.attach(container, point, None);
        }
    }
    for point in gl.context.bindings.points_where(|_, bound| bound == id) {
        gl.bind(point, None);
    }
}

/// The text is the call's last parameter. Null removes the label.
pub fn label(gl: &mut Current, call: &Call, class: Class, name: u64) {
    let text = call.text(last(call));
    if let Some(id) = gl.find(class, name) {
        gl.charge(text.len());
        gl.store[id].label = (!text.is_empty()).then(|| String::from_utf8_lossy(text).into());
    }
}
