//! The object names that a call is given, and the objects that they mean.

use glreel_gl_api::{Class, Meaning, Pass};
use glreel_state_model::{Context, Model, Object};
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
    let inputs = call.cmd.info().params.iter().enumerate().filter_map(|(position, param)| match param.meaning {
        _ if matches!(param.pass, Pass::Out(_)) => None,
        Meaning::Name(class) => Some((position, class)),
        Meaning::NameOf(kind) => Some((position, Class::of_kind(call.arg(kind.into())))),
        _ => None,
    });
    inputs.flat_map(|(position, class)| {
        // The registry declares a few 32-bit names as signed.
        let mask = if matches!(class, Class::Sync | Class::EglImage) { u64::MAX } else { u32::MAX.into() };
        call.elements(position).filter(|&name| name != 0).map(move |name| Named { position, class, name: name & mask })
    })
}

/// Shaders and programs draw their names from one pool, and a `GLhandleARB` may be either.
pub fn find<'a>(model: &'a Model, context: &Context, class: Class, name: u64) -> Option<&'a Object> {
    let find = |class| model.find(context.id(), class, name);
    match class {
        Class::Shader | Class::Program => find(Class::Program).or_else(|| find(Class::Shader)),
        _ => find(class),
    }
}
