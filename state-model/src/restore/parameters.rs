//! The calls that give a texture or sampler its parameters.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_stream::compose::{Arg, Composer};

use crate::{Object, object::State, parameters::Border, parameters::Parameters};

impl Parameters {
    /// Writes the parameters that calls have set. `subject` is the name of a sampler, or the target of a bound texture.
    pub(super) fn restore(&self, out: &mut Composer, class: Class, subject: u64) {
        let either = |of_sampler, of_texture| if class == Class::Sampler { of_sampler } else { of_texture };
        for &(pname, value) in &self.values {
            // A float cannot hold every level.
            let setter = match value == f64::from(value as i32) {
                true => either(Cmd::glSamplerParameteri, Cmd::glTexParameteri),
                false => either(Cmd::glSamplerParameterf, Cmd::glTexParameterf),
            };
            out.call(setter, &[subject.into(), pname.into(), value.into()]);
        }
        let (of_sampler, of_texture, color) = match self.border {
            None => return,
            Some(Border::Float(color)) => (Cmd::glSamplerParameterfv, Cmd::glTexParameterfv, Arg::array(color)),
            Some(Border::Signed(color)) => (Cmd::glSamplerParameterIiv, Cmd::glTexParameterIiv, Arg::array(color)),
            Some(Border::Unsigned(color)) => (Cmd::glSamplerParameterIuiv, Cmd::glTexParameterIuiv, Arg::array(color)),
        };
        out.call(either(of_sampler, of_texture), &[subject.into(), GL_TEXTURE_BORDER_COLOR.into(), color]);
    }
}

impl Object {
    /// Writes the parameters that calls have set, for a texture that is bound to its target or a sampler of this name.
    pub fn restore_parameters(&self, out: &mut Composer, name: u64) {
        match (&self.state, self.target) {
            (State::Texture(texture), Some(target)) => texture.parameters.restore(out, self.class, target.into()),
            (State::Sampler(parameters), _) => parameters.restore(out, self.class, name),
            _ => {}
        }
    }
}
