//! The objects that a call names, or acts on.

use glreel_gl_api::{Class, Cmd, enums::*, textures};
use glreel_inspect::lookup::names_in;
use glreel_state_model::{Context, Model, Object, ObjectId, Point};
use glreel_stream::Call;

#[derive(Clone, Copy)]
pub struct Named {
    /// The position of the parameter.
    pub position: usize,
    pub class: Class,
    pub name: u64,
}

/// Leaves out name 0, and the names that the call hands out.
pub fn of<'a>(call: &'a Call) -> impl Iterator<Item = Named> + 'a {
    names_in(*call).filter(|&(.., name)| name != 0).map(|(position, class, name)| {
        // The registry declares a few 32-bit names as signed.
        let mask = if matches!(class, Class::Sync | Class::EglImage) { u64::MAX } else { u32::MAX.into() };
        Named { position, class, name: name & mask }
    })
}

/// The object that a call acts on through a binding.
pub fn bound_subject(model: &Model, context: &Context, call: &Call) -> Option<ObjectId> {
    let target = call.args().any::<u32>(&["writeTarget", "target"]);
    let unit = call.args().named::<u32>("texunit").map_or(context.active_unit(), |unit| unit.wrapping_sub(GL_TEXTURE0));
    let within = |container, point| model.object(context.bound(container)?)?.bound(point);
    match call.cmd.bound_subject()? {
        Class::Texture if !textures::is_proxy(target?) => {
            context.bound(Point::Texture { unit, target: textures::bind_target(target?) })
        }
        // The element buffer belongs to the vertex array, which may be the default one.
        Class::Buffer if target? == GL_ELEMENT_ARRAY_BUFFER => {
            model.container(context, Point::VertexArray)?.bound(Point::ELEMENTS)
        }
        Class::Buffer => context.bound(Point::Buffer { target: target? }),
        Class::Renderbuffer => context.bound(Point::Renderbuffer),
        Class::Framebuffer if target == Some(GL_READ_FRAMEBUFFER) || call.cmd.canonical() == Cmd::glReadBuffer => {
            context.bound(Point::ReadFramebuffer)
        }
        Class::Framebuffer => context.bound(Point::DrawFramebuffer),
        Class::Program => context.bound(Point::Program).or_else(|| within(Point::Pipeline, Point::ActiveProgram)),
        Class::VertexArray => context.bound(Point::VertexArray),
        Class::AssemblyProgram => context.bound(Point::AssemblyProgram { target: target? }),
        _ => None,
    }
}

/// The object of a class that a call acts on, by its first name of that class or else through a binding.
pub fn subject<'a>(model: &'a Model, call: &Call, class: Class) -> Option<&'a Object> {
    let context = model.current_context(call.place.thread)?;
    match of(call).find(|named| named.class == class) {
        Some(named) => model.find(context.id(), class, named.name),
        None => model.object(bound_subject(model, context, call)?).filter(|object| object.class() == class),
    }
}
