//! What a record does to one object, whether it names the object or reaches it through a binding.

use glreel_gl_api::{Class, Effect, Family, Pass, Traits, enums::*};
use glreel_inspect::lookup;
use glreel_state_model::{Binding, Context, Model, Object, Part, Point};
use glreel_stream::{Call, MemoryKind, Record, event::Event};
use serde::Serialize;

use crate::names;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Generated,
    Created,
    Bound,
    Attached,
    Detached,
    Written,
    Configured,
    Mapped,
    Unmapped,
    DrawnInto,
    /// Bound where a shader can write.
    MayWrite,
    Read,
    /// Compiled into a display list.
    Listed,
    Failed,
    Deleted,
    /// Deleted earlier, and now no longer in use.
    Freed,
}

/// `model` has taken the record already. The start and end of a life are not told here.
pub fn of(model: &Model, context: &Context, object: &Object, record: &Record) -> Option<Role> {
    let means_it = |class, name| {
        name == object.name()
            && lookup::find_either(model, context.id(), class, name).is_some_and(|found| found.id() == object.id())
    };
    let call = match record {
        Record::Call(call) if !call.cmd.is(Traits::CREATES | Traits::DELETES) => call,
        Record::Memory(memory) => {
            let is_it = matches!(memory.kind, MemoryKind::Buffer(name) if means_it(Class::Buffer, name.into()));
            return is_it.then_some(Role::Written);
        }
        Record::Event(record) if matches!(record.event, Event::SurfaceBound { .. }) => {
            let point = Point::Texture { unit: context.active_unit(), target: GL_TEXTURE_2D };
            return (context.bound(point) == Some(object.id())).then_some(Role::Written);
        }
        _ => return None,
    };
    let named = names::of(call).filter(|named| means_it(named.class, named.name));
    let role = named.filter_map(|named| by_name(call, named.position)).min_by_key(|&role| role == Role::Read);
    let role =
        role.or_else(|| by_binding(model, context, call, object)).or_else(|| by_work(model, context, call, object))?;
    Some(match context.open_list() {
        _ if call.had_no_effect() => Role::Failed,
        Some(_) if !call.cmd.is(Traits::NEVER_LISTED) => Role::Listed,
        _ => role,
    })
}

fn verb(call: &Call) -> Role {
    match call.cmd.effect() {
        Effect::Reads => Role::Read,
        Effect::Binds => Role::Bound,
        Effect::Configures => Role::Configured,
        Effect::Maps => Role::Mapped,
        Effect::Unmaps => Role::Unmapped,
        _ if call.cmd.is(Traits::RENDER) => Role::DrawnInto,
        _ => Role::Written,
    }
}

fn by_name(call: &Call, position: usize) -> Option<Role> {
    let param = call.cmd.info().params[position].name;
    Some(match () {
        _ if call.cmd.is(Traits::QUERY | Traits::GETS) => return None,
        _ if ["src", "read", "orig"].iter().any(|start| param.starts_with(start)) => Role::Read,
        _ if position > 0 && call.cmd.is(Traits::DETACHES) => Role::Detached,
        _ if position > 0 && call.cmd.is(Traits::ATTACHES) => Role::Attached,
        _ => verb(call),
    })
}

fn by_binding(model: &Model, context: &Context, call: &Call, object: &Object) -> Option<Role> {
    let class = object.class();
    let holds_it = |point| context.bound(point) == Some(object.id());
    let passes = |wanted: fn(Pass) -> bool| call.cmd.info().params.iter().any(|param| wanted(param.pass));
    if holds_it(Point::Buffer { target: GL_PIXEL_PACK_BUFFER }) && passes(|pass| matches!(pass, Pass::Pack(_))) {
        return Some(Role::Written);
    }
    if holds_it(Point::Buffer { target: GL_ARRAY_BUFFER }) && passes(|pass| pass == Pass::Vertices) {
        return Some(Role::Attached);
    }
    if call.cmd.bound_subject() != Some(class) || names::of(call).any(|named| named.class == class) {
        return None;
    }
    (names::bound_subject(model, context, call) == Some(object.id())).then(|| verb(call))
}

/// Whether a clear or a blit covers an attachment. A draw can reach any.
fn covers(call: &Call, attachment: u32) -> bool {
    let (bit, buffers) = match attachment {
        GL_DEPTH_ATTACHMENT => (GL_DEPTH_BUFFER_BIT, [GL_DEPTH, GL_DEPTH_STENCIL]),
        GL_STENCIL_ATTACHMENT => (GL_STENCIL_BUFFER_BIT, [GL_STENCIL, GL_DEPTH_STENCIL]),
        _ => (GL_COLOR_BUFFER_BIT, [GL_COLOR; 2]),
    };
    !matches!(call.cmd.family(), Family::Clear | Family::Blit)
        || call.args().named::<u32>("mask").is_none_or(|mask| mask & bit != 0)
            && call.args().named::<u32>("buffer").is_none_or(|buffer| buffers.contains(&buffer))
}

/// What a draw, clear, blit or dispatch writes.
fn by_work(model: &Model, context: &Context, call: &Call, object: &Object) -> Option<Role> {
    let drawn_to = || lookup::draw_framebuffer(model, context, lookup::named_framebuffer(call));
    let is_target = |framebuffer: &Object| {
        let mut points = framebuffer.bindings().filter(|(_, binding)| binding.object == object.id());
        framebuffer.id() == object.id()
            || points.any(|(point, _)| matches!(point, Point::Attachment { attachment } if covers(call, attachment)))
    };
    if call.cmd.is(Traits::RENDER) && drawn_to().is_some_and(is_target) {
        return Some(Role::DrawnInto);
    }
    let is_writable = |(point, binding): (Point, Binding)| match (point, binding.part) {
        _ if binding.object != object.id() => false,
        (_, Part::ImageUnit { access, .. }) => access != GL_READ_ONLY,
        (Point::IndexedBuffer { target, .. }, _) => target != GL_UNIFORM_BUFFER,
        _ => false,
    };
    (call.cmd.is(Traits::DRAW | Traits::DISPATCH) && context.bindings().any(is_writable)).then_some(Role::MayWrite)
}
