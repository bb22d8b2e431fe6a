//! The calls that give a texture or sampler its parameters.

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use glreel_stream::compose::{Arg, Composer};

use crate::Object;
use crate::object::State;
use crate::parameters::{Border, Parameters};

/// The commands that set one float, one integer, and arrays of floats, signed and unsigned integers.
type Setters = [Cmd; 5];
const OF_TEXTURE: Setters = [
    Cmd::glTexParameterf,
    Cmd::glTexParameteri,
    Cmd::glTexParameterfv,
    Cmd::glTexParameterIiv,
    Cmd::glTexParameterIuiv,
];
const OF_SAMPLER: Setters = [
    Cmd::glSamplerParameterf,
    Cmd::glSamplerParameteri,
    Cmd::glSamplerParameterfv,
    Cmd::glSamplerParameterIiv,
    Cmd::glSamplerParameterIuiv,
];

impl Parameters {
    fn restore(&self, out: &mut Composer, [float, integer, floats, signed, unsigned]: Setters, subject: u64) {
        for &(pname, value) in &self.values {
            // A float cannot hold every level.
            let setter = if value == f64::from(value as i32) { integer } else { float };
            out.call(setter, &[subject.into(), pname.into(), value.into()]);
        }
        let (setter, color) = match self.border {
            None => return,
            Some(Border::Float(color)) => (floats, Arg::array(color)),
            Some(Border::Signed(color)) => (signed, Arg::array(color)),
            Some(Border::Unsigned(color)) => (unsigned, Arg::array(color)),
        };
        out.call(setter, &[subject.into(), GL_TEXTURE_BORDER_COLOR.into(), color]);
    }

    /// Writes the parameters that calls have set, for the texture that is bound to `target`.
    pub(crate) fn restore_texture(&self, out: &mut Composer, target: u32) {
        self.restore(out, OF_TEXTURE, target.into());
    }
}

impl Object {
    /// Writes the parameters that calls have set, for a texture that is bound to its target or a sampler of this name.
    pub fn restore_parameters(&self, out: &mut Composer, name: u64) {
        match (&self.state, self.target) {
            (State::Texture(texture), Some(target)) => texture.parameters.restore_texture(out, target),
            (State::Sampler(parameters), _) => parameters.restore(out, OF_SAMPLER, name),
            _ => {}
        }
    }
}
