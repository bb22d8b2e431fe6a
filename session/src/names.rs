//! The object names that a call is given.

use glreel_gl_api::Class;
use glreel_inspect::lookup::names_in;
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
