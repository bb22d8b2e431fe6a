//! Vertex arrays: the attributes, vertex buffers and fixed-function arrays that any call has touched.

use glreel_gl_api::{Class, Cmd, caps::NEVER, enums::*, vertices::fixed_array_pnames};

use super::list::{FactList, Name, get, integer, through};
use crate::key::{Item, Property, Section};
use crate::{Array, Numbers, Object, Point, fact::Question, fact::Selector, since::Since};

const BINDINGS: Since = Since(43, 31, &["GL_ARB_vertex_attrib_binding"]);

pub fn of_vertex_array(out: &mut FactList, object: &Object) {
    let Some(context) = out.context_of(object) else { return };
    let is_bound = context.bound(Point::VertexArray).map_or(object.name == 0, |id| id == object.id);
    let bound = (!is_bound).then_some(Selector::Bound);
    out.section = Section::Arrays;
    let elements = object.bound(Point::Buffer { target: GL_ELEMENT_ARRAY_BUFFER });
    let question = through(bound.as_slice(), get(Cmd::glGetIntegerv, &[GL_ELEMENT_ARRAY_BUFFER_BINDING]));
    out.binding(Property::ElementBuffer, Class::Buffer, elements, out.given(Since(15, 11, &[]), question));
    let arrays = object.arrays();
    for &(point, array) in &arrays {
        match point {
            Point::VertexBuffer { index } => {
                let source = Point::VertexBuffer { index: array.source };
                let divisor = arrays.iter().find(|other| other.0 == source).map_or(0, |other| other.1.divisor);
                attribute(out, object, index, array, divisor, bound.as_slice());
                vertex_buffer(out, object, index, array, bound.as_slice());
            }
            Point::FixedArray { array: which, unit } => {
                let on_unit = (which == GL_TEXTURE_COORD_ARRAY).then_some(Selector::ClientActiveUnit(unit));
                fixed(out, object, (which, unit), array, &bound.into_iter().chain(on_unit).collect::<Vec<_>>());
            }
            _ => {}
        }
    }
}

fn size(out: &mut FactList, name: Name, size: u32, question: Option<Question>) {
    match size {
        GL_BGRA => out.choice(name, size, GL_NONE, question),
        _ => out.changed(name, integer(size), question),
    }
}

fn attribute(out: &mut FactList, object: &Object, index: u32, array: Array, divisor: u32, selectors: &[Selector]) {
    let name = |property| Item::Attribute(index).with(property);
    let ask = |pname| through(selectors, get(Cmd::glGetVertexAttribiv, &[index, pname]));
    out.flag(name(Property::Enabled), array.enabled, ask(GL_VERTEX_ATTRIB_ARRAY_ENABLED));
    size(out, name(Property::Size), array.size, ask(GL_VERTEX_ATTRIB_ARRAY_SIZE));
    out.choice(name(Property::Type), array.kind, GL_NONE, ask(GL_VERTEX_ATTRIB_ARRAY_TYPE));
    out.flag(name(Property::Normalized), array.numbers == Numbers::Normalized, ask(GL_VERTEX_ATTRIB_ARRAY_NORMALIZED));
    let question = out.given(Since(30, 30, &[]), ask(GL_VERTEX_ATTRIB_ARRAY_INTEGER));
    out.flag(name(Property::Integer), array.numbers == Numbers::Integer, question);
    let question = out.given(Since(43, NEVER, &[]), ask(GL_VERTEX_ATTRIB_ARRAY_LONG));
    out.flag(name(Property::Long), array.numbers == Numbers::Double, question);
    out.number(name(Property::Stride), array.pointer_stride.into(), ask(GL_VERTEX_ATTRIB_ARRAY_STRIDE));
    let question = out.given(BINDINGS, ask(GL_VERTEX_ATTRIB_RELATIVE_OFFSET));
    out.number(name(Property::RelativeOffset), array.relative_offset.into(), question);
    let question = out.given(BINDINGS, ask(GL_VERTEX_ATTRIB_BINDING));
    out.known(name(Property::Binding), integer(array.source), array.source == index, question);
    let buffer = object.bound(Point::VertexBuffer { index: array.source });
    out.binding(name(Property::Buffer), Class::Buffer, buffer, ask(GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING));
    let question = out.given(Since(33, 30, &["GL_ARB_instanced_arrays"]), ask(GL_VERTEX_ATTRIB_ARRAY_DIVISOR));
    out.number(name(Property::Divisor), divisor.into(), question);
}

fn vertex_buffer(out: &mut FactList, object: &Object, index: u32, array: Array, selectors: &[Selector]) {
    let name = |property| Item::VertexBuffer(index).with(property);
    let exists = out.has(BINDINGS);
    let ask = |getter, pname| through(selectors, get(getter, &[pname, index])).filter(|_| exists);
    let buffer = object.bound(Point::VertexBuffer { index });
    out.binding(name(Property::Buffer), Class::Buffer, buffer, ask(Cmd::glGetIntegeri_v, GL_VERTEX_BINDING_BUFFER));
    // With no buffer the offset is a client address, and a replay has those arrays elsewhere.
    let pointer = || through(selectors, get(Cmd::glGetVertexAttribPointerv, &[index, GL_VERTEX_ATTRIB_ARRAY_POINTER]));
    let question = ask(Cmd::glGetInteger64i_v, GL_VERTEX_BINDING_OFFSET).or_else(pointer);
    out.number(name(Property::Offset), array.offset, question.filter(|_| buffer.is_some()));
    let question = ask(Cmd::glGetIntegeri_v, GL_VERTEX_BINDING_STRIDE);
    out.known(name(Property::Stride), integer(array.step), array.step == 16, question);
    out.number(name(Property::Divisor), array.divisor.into(), ask(Cmd::glGetIntegeri_v, GL_VERTEX_BINDING_DIVISOR));
}

fn fixed(out: &mut FactList, object: &Object, (which, unit): (u32, u32), array: Array, selectors: &[Selector]) {
    let name = |property| Item::FixedArray { array: which, unit }.with(property);
    let [size_pname, kind, stride, buffer] = fixed_array_pnames(which);
    let exists = out.has_fixed_function() && stride != 0;
    let ask = |getter, pname| through(selectors, get(getter, &[pname])).filter(|_| exists);
    out.flag(name(Property::Enabled), array.enabled, ask(Cmd::glIsEnabled, which));
    if size_pname != 0 {
        // Mesa tells a `GL_BGRA` array's size as 4 here.
        let question = ask(Cmd::glGetIntegerv, size_pname).filter(|_| array.size != GL_BGRA);
        size(out, name(Property::Size), array.size, question);
    }
    if kind != 0 {
        out.choice(name(Property::Type), array.kind, GL_NONE, ask(Cmd::glGetIntegerv, kind));
    }
    out.number(name(Property::Stride), array.stride.into(), ask(Cmd::glGetIntegerv, stride));
    let bound = object.bound(Point::FixedArray { array: which, unit });
    let question = out.given(Since(15, 11, &[]), ask(Cmd::glGetIntegerv, buffer));
    out.binding(name(Property::Buffer), Class::Buffer, bound, question);
    out.number(name(Property::Offset), array.offset, None);
}
