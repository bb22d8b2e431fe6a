//! Vertex arrays: the attributes, vertex buffers and fixed-function arrays that any call has touched.

use glreel_gl_api::caps::NEVER;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};

use super::sheet::{Sheet, Since, get, integer, through};
use crate::fact::{Question, Selector};
use crate::{Array, Numbers, Object, Point};

const BINDINGS: Since = Since(43, 31, &["GL_ARB_vertex_attrib_binding"]);

pub fn of_vertex_array(sheet: &mut Sheet, object: &Object) {
    let Some(context) = sheet.context_of(object) else { return };
    let is_bound = context.bound(Point::VertexArray).map_or(object.name == 0, |id| id == object.id);
    let bound = (!is_bound).then_some(Selector::Bound);
    sheet.section = "arrays";
    let elements = object.bound(Point::Buffer { target: GL_ELEMENT_ARRAY_BUFFER });
    let question = through(bound.as_slice(), get(Cmd::glGetIntegerv, &[GL_ELEMENT_ARRAY_BUFFER_BINDING]));
    sheet.binding("element buffer", Class::Buffer, elements, sheet.given(Since(15, 11, &[]), question));
    let arrays = object.arrays();
    for &(point, array) in &arrays {
        match point {
            Point::VertexBuffer { index } => {
                let source = Point::VertexBuffer { index: array.source };
                let divisor = arrays.iter().find(|other| other.0 == source).map_or(0, |other| other.1.divisor);
                attribute(sheet, object, index, array, divisor, bound.as_slice());
                vertex_buffer(sheet, object, index, array, bound.as_slice());
            }
            Point::FixedArray { array: which, unit } => {
                let on_unit = (which == GL_TEXTURE_COORD_ARRAY).then_some(Selector::ClientActiveUnit(unit));
                fixed(sheet, object, (which, unit), array, &bound.into_iter().chain(on_unit).collect::<Vec<_>>());
            }
            _ => {}
        }
    }
}

fn size(sheet: &mut Sheet, name: String, size: u32, question: Option<Question>) {
    match size {
        GL_BGRA => sheet.choice(name, size, GL_NONE, question),
        _ => sheet.changed(name, integer(size), question),
    }
}

fn attribute(sheet: &mut Sheet, object: &Object, index: u32, array: Array, divisor: u32, selectors: &[Selector]) {
    let name = |what: &str| format!("attribute {index} {what}");
    let ask = |pname| through(selectors, get(Cmd::glGetVertexAttribiv, &[index, pname]));
    sheet.flag(name("enabled"), array.enabled, ask(GL_VERTEX_ATTRIB_ARRAY_ENABLED));
    size(sheet, name("size"), array.size, ask(GL_VERTEX_ATTRIB_ARRAY_SIZE));
    sheet.choice(name("type"), array.kind, GL_NONE, ask(GL_VERTEX_ATTRIB_ARRAY_TYPE));
    sheet.flag(name("normalized"), array.numbers == Numbers::Normalized, ask(GL_VERTEX_ATTRIB_ARRAY_NORMALIZED));
    let question = sheet.given(Since(30, 30, &[]), ask(GL_VERTEX_ATTRIB_ARRAY_INTEGER));
    sheet.flag(name("integer"), array.numbers == Numbers::Integer, question);
    let question = sheet.given(Since(43, NEVER, &[]), ask(GL_VERTEX_ATTRIB_ARRAY_LONG));
    sheet.flag(name("long"), array.numbers == Numbers::Double, question);
    sheet.number(name("stride"), array.pointer_stride.into(), ask(GL_VERTEX_ATTRIB_ARRAY_STRIDE));
    let question = sheet.given(BINDINGS, ask(GL_VERTEX_ATTRIB_RELATIVE_OFFSET));
    sheet.number(name("relative offset"), array.relative_offset.into(), question);
    let question = sheet.given(BINDINGS, ask(GL_VERTEX_ATTRIB_BINDING));
    sheet.known(name("binding"), integer(array.source), array.source == index, question);
    let buffer = object.bound(Point::VertexBuffer { index: array.source });
    sheet.binding(name("buffer"), Class::Buffer, buffer, ask(GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING));
    let question = sheet.given(Since(33, 30, &["GL_ARB_instanced_arrays"]), ask(GL_VERTEX_ATTRIB_ARRAY_DIVISOR));
    sheet.number(name("divisor"), divisor.into(), question);
}

fn vertex_buffer(sheet: &mut Sheet, object: &Object, index: u32, array: Array, selectors: &[Selector]) {
    let name = |what: &str| format!("binding {index} {what}");
    let exists = sheet.has(BINDINGS);
    let ask = |getter, pname| through(selectors, get(getter, &[pname, index])).filter(|_| exists);
    let buffer = object.bound(Point::VertexBuffer { index });
    sheet.binding(name("buffer"), Class::Buffer, buffer, ask(Cmd::glGetIntegeri_v, GL_VERTEX_BINDING_BUFFER));
    // With no buffer it is a client address, and a replay has those arrays elsewhere.
    let pointer = || through(selectors, get(Cmd::glGetVertexAttribPointerv, &[index, GL_VERTEX_ATTRIB_ARRAY_POINTER]));
    let question = ask(Cmd::glGetInteger64i_v, GL_VERTEX_BINDING_OFFSET).or_else(pointer);
    sheet.number(name("offset"), array.offset, question.filter(|_| buffer.is_some()));
    let question = ask(Cmd::glGetIntegeri_v, GL_VERTEX_BINDING_STRIDE);
    sheet.known(name("stride"), integer(array.step), array.step == 16, question);
    sheet.number(name("divisor"), array.divisor.into(), ask(Cmd::glGetIntegeri_v, GL_VERTEX_BINDING_DIVISOR));
}

/// The `pname`s of an array's size, type, stride and buffer; 0 where it has no choice.
fn pnames(array: u32) -> [u32; 4] {
    match array {
        GL_VERTEX_ARRAY => {
            [GL_VERTEX_ARRAY_SIZE, GL_VERTEX_ARRAY_TYPE, GL_VERTEX_ARRAY_STRIDE, GL_VERTEX_ARRAY_BUFFER_BINDING]
        }
        GL_COLOR_ARRAY => {
            [GL_COLOR_ARRAY_SIZE, GL_COLOR_ARRAY_TYPE, GL_COLOR_ARRAY_STRIDE, GL_COLOR_ARRAY_BUFFER_BINDING]
        }
        GL_SECONDARY_COLOR_ARRAY => [
            GL_SECONDARY_COLOR_ARRAY_SIZE,
            GL_SECONDARY_COLOR_ARRAY_TYPE,
            GL_SECONDARY_COLOR_ARRAY_STRIDE,
            GL_SECONDARY_COLOR_ARRAY_BUFFER_BINDING,
        ],
        GL_TEXTURE_COORD_ARRAY => [
            GL_TEXTURE_COORD_ARRAY_SIZE,
            GL_TEXTURE_COORD_ARRAY_TYPE,
            GL_TEXTURE_COORD_ARRAY_STRIDE,
            GL_TEXTURE_COORD_ARRAY_BUFFER_BINDING,
        ],
        GL_NORMAL_ARRAY => [0, GL_NORMAL_ARRAY_TYPE, GL_NORMAL_ARRAY_STRIDE, GL_NORMAL_ARRAY_BUFFER_BINDING],
        GL_INDEX_ARRAY => [0, GL_INDEX_ARRAY_TYPE, GL_INDEX_ARRAY_STRIDE, GL_INDEX_ARRAY_BUFFER_BINDING],
        GL_FOG_COORD_ARRAY => {
            [0, GL_FOG_COORD_ARRAY_TYPE, GL_FOG_COORD_ARRAY_STRIDE, GL_FOG_COORD_ARRAY_BUFFER_BINDING]
        }
        GL_EDGE_FLAG_ARRAY => [0, 0, GL_EDGE_FLAG_ARRAY_STRIDE, GL_EDGE_FLAG_ARRAY_BUFFER_BINDING],
        GL_POINT_SIZE_ARRAY_OES => {
            [0, GL_POINT_SIZE_ARRAY_TYPE_OES, GL_POINT_SIZE_ARRAY_STRIDE_OES, GL_POINT_SIZE_ARRAY_BUFFER_BINDING_OES]
        }
        _ => [0; 4],
    }
}

fn fixed(sheet: &mut Sheet, object: &Object, (which, unit): (u32, u32), array: Array, selectors: &[Selector]) {
    let prefix = if which == GL_TEXTURE_COORD_ARRAY { format!("unit {unit} ") } else { String::new() };
    let name = |what: &str| format!("{prefix}{} {what}", label(which));
    let [size_pname, kind, stride, buffer] = pnames(which);
    let exists = sheet.has_fixed_function() && stride != 0;
    let ask = |getter, pname| through(selectors, get(getter, &[pname])).filter(|_| exists);
    sheet.flag(name("enabled"), array.enabled, ask(Cmd::glIsEnabled, which));
    if size_pname != 0 {
        // Mesa tells a `GL_BGRA` array's size as 4 here.
        size(sheet, name("size"), array.size, ask(Cmd::glGetIntegerv, size_pname).filter(|_| array.size != GL_BGRA));
    }
    if kind != 0 {
        sheet.choice(name("type"), array.kind, GL_NONE, ask(Cmd::glGetIntegerv, kind));
    }
    sheet.number(name("stride"), array.stride.into(), ask(Cmd::glGetIntegerv, stride));
    let bound = object.bound(Point::FixedArray { array: which, unit });
    let question = sheet.given(Since(15, 11, &[]), ask(Cmd::glGetIntegerv, buffer));
    sheet.binding(name("buffer"), Class::Buffer, bound, question);
    sheet.number(name("offset"), array.offset, None);
}
