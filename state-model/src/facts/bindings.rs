//! What a context has bound: to its targets, its texture and image units, its indexed points and its queries.

use std::collections::BTreeSet;

use glreel_gl_api::{Class, Cmd, caps::NEVER, enums::*, textures};

use super::buffers;
use super::list::{FactList, get, through};
use crate::key::{Item, Property, Section, gl};
use crate::{Context, Part, Point, fact::Selector, since::Since};

pub const FRAMEBUFFERS: Since =
    Since(30, 20, &["GL_ARB_framebuffer_object", "GL_EXT_framebuffer_object", "GL_OES_framebuffer_object"]);
pub const READ_FRAMEBUFFER: Since = Since(30, 30, &["GL_ARB_framebuffer_object", "GL_EXT_framebuffer_blit"]);
pub const FEEDBACK: Since = Since(30, 30, &["GL_EXT_transform_feedback"]);
pub const FEEDBACK_OBJECTS: Since = Since(40, 30, &["GL_ARB_transform_feedback2"]);
pub const PIPELINES: Since = Since(41, 31, &["GL_ARB_separate_shader_objects"]);
pub const COMPUTE: Since = Since(43, 31, &["GL_ARB_compute_shader"]);
pub const TEXTURE_BUFFERS: Since = Since(31, 32, &["GL_ARB_texture_buffer_object", "GL_OES_texture_buffer"]);
const UNIFORM_BUFFERS: Since = Since(31, 30, &["GL_ARB_uniform_buffer_object"]);
const STORAGE_BUFFERS: Since = Since(43, 31, &["GL_ARB_shader_storage_buffer_object"]);
const COUNTER_BUFFERS: Since = Since(42, 31, &["GL_ARB_shader_atomic_counters"]);
const PIXEL_BUFFERS: Since = Since(21, 30, &["GL_ARB_pixel_buffer_object", "GL_NV_pixel_buffer_object"]);
const COPY_BUFFERS: Since = Since(31, 30, &["GL_ARB_copy_buffer"]);
const BUFFERS: Since = Since(15, 11, &["GL_ARB_vertex_buffer_object"]);
const UNITS: Since = Since(13, 10, &["GL_ARB_multitexture"]);

/// Units that are listed though nothing is bound to them. Every context with shaders has as many.
const USUAL_UNITS: u32 = 8;

macro_rules! points {
    ($($pname:ident: $point:expr, $since:expr;)*) => {
        &[$(($pname, gl!($pname), $point, $since)),*]
    };
}

const fn buffer(target: u32) -> Point {
    Point::Buffer { target }
}

const POINTS: &[(u32, Property, Point, Since)] = points! {
    GL_CURRENT_PROGRAM: Point::Program, Since(20, 20, &[]);
    GL_PROGRAM_PIPELINE_BINDING: Point::Pipeline, PIPELINES;
    GL_VERTEX_ARRAY_BINDING: Point::VertexArray,
        Since(30, 30, &["GL_ARB_vertex_array_object", "GL_OES_vertex_array_object"]);
    GL_DRAW_FRAMEBUFFER_BINDING: Point::DrawFramebuffer, FRAMEBUFFERS;
    GL_READ_FRAMEBUFFER_BINDING: Point::ReadFramebuffer, READ_FRAMEBUFFER;
    GL_RENDERBUFFER_BINDING: Point::Renderbuffer, FRAMEBUFFERS;
    GL_TRANSFORM_FEEDBACK_BINDING: Point::TransformFeedback, FEEDBACK_OBJECTS;
    GL_ARRAY_BUFFER_BINDING: buffer(GL_ARRAY_BUFFER), BUFFERS;
    GL_PIXEL_PACK_BUFFER_BINDING: buffer(GL_PIXEL_PACK_BUFFER), PIXEL_BUFFERS;
    GL_PIXEL_UNPACK_BUFFER_BINDING: buffer(GL_PIXEL_UNPACK_BUFFER), PIXEL_BUFFERS;
    GL_COPY_READ_BUFFER_BINDING: buffer(GL_COPY_READ_BUFFER), COPY_BUFFERS;
    GL_COPY_WRITE_BUFFER_BINDING: buffer(GL_COPY_WRITE_BUFFER), COPY_BUFFERS;
    GL_UNIFORM_BUFFER_BINDING: buffer(GL_UNIFORM_BUFFER), UNIFORM_BUFFERS;
    GL_SHADER_STORAGE_BUFFER_BINDING: buffer(GL_SHADER_STORAGE_BUFFER), STORAGE_BUFFERS;
    GL_ATOMIC_COUNTER_BUFFER_BINDING: buffer(GL_ATOMIC_COUNTER_BUFFER), COUNTER_BUFFERS;
    GL_TRANSFORM_FEEDBACK_BUFFER_BINDING: buffer(GL_TRANSFORM_FEEDBACK_BUFFER), FEEDBACK;
    GL_TEXTURE_BUFFER_BINDING: buffer(GL_TEXTURE_BUFFER), TEXTURE_BUFFERS;
    GL_DRAW_INDIRECT_BUFFER_BINDING: buffer(GL_DRAW_INDIRECT_BUFFER), Since(40, 31, &["GL_ARB_draw_indirect"]);
    GL_DISPATCH_INDIRECT_BUFFER_BINDING: buffer(GL_DISPATCH_INDIRECT_BUFFER), COMPUTE;
    GL_QUERY_BUFFER_BINDING: buffer(GL_QUERY_BUFFER), Since(44, NEVER, &["GL_ARB_query_buffer_object"]);
    GL_PARAMETER_BUFFER_BINDING: buffer(GL_PARAMETER_BUFFER), Since(46, NEVER, &["GL_ARB_indirect_parameters"]);
};

pub fn texture_target(target: u32) -> Since {
    match target {
        GL_TEXTURE_1D => Since(11, NEVER, &[]),
        GL_TEXTURE_2D => Since::ALWAYS,
        GL_TEXTURE_3D => Since(12, 30, &["GL_OES_texture_3D"]),
        GL_TEXTURE_CUBE_MAP => Since(13, 20, &["GL_OES_texture_cube_map"]),
        GL_TEXTURE_1D_ARRAY => Since(30, NEVER, &["GL_EXT_texture_array"]),
        GL_TEXTURE_2D_ARRAY => Since(30, 30, &["GL_EXT_texture_array"]),
        GL_TEXTURE_RECTANGLE => Since(31, NEVER, &["GL_ARB_texture_rectangle"]),
        GL_TEXTURE_CUBE_MAP_ARRAY => Since(40, 32, &["GL_ARB_texture_cube_map_array", "GL_OES_texture_cube_map_array"]),
        GL_TEXTURE_BUFFER => TEXTURE_BUFFERS,
        GL_TEXTURE_2D_MULTISAMPLE => Since(32, 31, &["GL_ARB_texture_multisample"]),
        GL_TEXTURE_2D_MULTISAMPLE_ARRAY => Since(32, 32, &["GL_ARB_texture_multisample"]),
        GL_TEXTURE_EXTERNAL_OES => Since::only(&["GL_OES_EGL_image_external"]),
        _ => Since::only(&[]),
    }
}

pub fn has_layers(target: u32) -> bool {
    matches!(
        target,
        GL_TEXTURE_3D
            | GL_TEXTURE_CUBE_MAP
            | GL_TEXTURE_1D_ARRAY
            | GL_TEXTURE_2D_ARRAY
            | GL_TEXTURE_CUBE_MAP_ARRAY
            | GL_TEXTURE_2D_MULTISAMPLE_ARRAY
    )
}

pub fn of_context(out: &mut FactList, context: &Context) {
    out.section = Section::Bindings;
    for &(pname, name, point, since) in POINTS {
        out.binding(name, point.class(), context.bound(point), out.given(since, get(Cmd::glGetIntegerv, &[pname])));
    }
    element_buffer(out, context);
    texture_units(out, context);
    for (target, since) in [
        (GL_UNIFORM_BUFFER, UNIFORM_BUFFERS),
        (GL_SHADER_STORAGE_BUFFER, STORAGE_BUFFERS),
        (GL_ATOMIC_COUNTER_BUFFER, COUNTER_BUFFERS),
    ] {
        buffers::indexed(out, &context.bindings, target, out.has(since).then_some(&[]));
    }
    for (point, binding) in context.bindings() {
        rare_point(out, point, binding);
    }
}

/// The element buffer is the vertex array's, but programs think of it as the context's.
fn element_buffer(out: &mut FactList, context: &Context) {
    let bound = out.model.container(context, Point::VertexArray).and_then(|array| array.bound(Point::ELEMENTS));
    let question = out.given(BUFFERS, get(Cmd::glGetIntegerv, &[GL_ELEMENT_ARRAY_BUFFER_BINDING]));
    out.binding(gl!(GL_ELEMENT_ARRAY_BUFFER_BINDING), Class::Buffer, bound, question);
}

fn texture_units(out: &mut FactList, context: &Context) {
    let question = out.given(UNITS, get(Cmd::glGetIntegerv, &[GL_ACTIVE_TEXTURE]));
    out.choice(gl!(GL_ACTIVE_TEXTURE), GL_TEXTURE0 + context.active_unit, GL_TEXTURE0, question);
    let used = context.bindings.iter().filter_map(|(point, _)| match point {
        Point::Texture { unit, .. } | Point::Sampler { unit } => Some(unit),
        _ => None,
    });
    let usual = if out.has(Since(20, 20, &[])) { USUAL_UNITS } else { 1 };
    for unit in used.chain(0..usual).collect::<BTreeSet<_>>() {
        let selector = (unit != context.active_unit).then_some(Selector::ActiveUnit(unit));
        let question = |pname| through(selector.as_slice(), get(Cmd::glGetIntegerv, &[pname]));
        for (target, pname) in textures::TARGETS {
            let name = Item::TextureUnit(unit).with(Property::of(pname));
            let question = out.given(texture_target(target), question(pname));
            out.binding(name, Class::Texture, context.bound(Point::Texture { unit, target }), question);
        }
        let question = out.given(Since(33, 30, &["GL_ARB_sampler_objects"]), question(GL_SAMPLER_BINDING));
        let sampler = context.bound(Point::Sampler { unit });
        out.binding(Item::TextureUnit(unit).with(gl!(GL_SAMPLER_BINDING)), Class::Sampler, sampler, question);
    }
}

/// Points that are listed only while something is bound to them.
fn rare_point(out: &mut FactList, point: Point, binding: crate::Binding) {
    let (name, question) = match point {
        Point::Image { unit } => return image_unit(out, unit, binding),
        Point::Query { target, index } => {
            let question = match index {
                0 => get(Cmd::glGetQueryiv, &[target, GL_CURRENT_QUERY]),
                _ => get(Cmd::glGetQueryIndexediv, &[target, index, GL_CURRENT_QUERY]),
            };
            (Item::Target { target, index }.with(gl!(GL_CURRENT_QUERY)), question)
        }
        Point::AssemblyProgram { target } => (
            Item::Target { target, index: 0 }.with(gl!(GL_PROGRAM_BINDING_ARB)),
            get(Cmd::glGetProgramivARB, &[target, GL_PROGRAM_BINDING_ARB]),
        ),
        Point::ConditionalRender => (Property::ConditionalRender.into(), None),
        Point::FragmentShader => (gl!(GL_FRAGMENT_SHADER_ATI).into(), None),
        Point::Stage { shader_type } => (Item::Stage(shader_type).into(), None),
        Point::ActiveProgram => (gl!(GL_ACTIVE_PROGRAM_EXT).into(), None),
        _ => return,
    };
    out.binding(name, out.model.store[binding.object].class, Some(binding.object), question);
}

fn image_unit(out: &mut FactList, unit: u32, binding: crate::Binding) {
    let Part::ImageUnit { level, layer, access, format } = binding.part else { return };
    let (texture, item) = (&out.model.store[binding.object], Item::ImageUnit(unit));
    let name = |property| item.with(property);
    let ask = |pname| get(Cmd::glGetIntegeri_v, &[pname, unit]);
    out.binding(name(gl!(GL_IMAGE_BINDING_NAME)), Class::Texture, Some(texture.id), ask(GL_IMAGE_BINDING_NAME));
    out.number(name(gl!(GL_IMAGE_BINDING_LEVEL)), level.into(), ask(GL_IMAGE_BINDING_LEVEL));
    // Other textures ignore both (GL 4.6 §8.26).
    if texture.target.is_some_and(has_layers) {
        out.flag(name(gl!(GL_IMAGE_BINDING_LAYERED)), layer.is_none(), ask(GL_IMAGE_BINDING_LAYERED));
        if let Some(layer) = layer {
            out.number(name(gl!(GL_IMAGE_BINDING_LAYER)), layer.into(), ask(GL_IMAGE_BINDING_LAYER));
        }
    }
    out.choice(name(gl!(GL_IMAGE_BINDING_ACCESS)), access, GL_READ_ONLY, ask(GL_IMAGE_BINDING_ACCESS));
    out.choice(name(gl!(GL_IMAGE_BINDING_FORMAT)), format, GL_NONE, ask(GL_IMAGE_BINDING_FORMAT));
}
