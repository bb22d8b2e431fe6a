//! The uniforms that are in no block.

use glreel_gl_api::{dispatch::GL, enums::*};
use glreel_state_model::UniformType;

use super::{Member, formats::type_name};
use crate::{real::Real, redraw::Redraw};

impl Member {
    pub(super) fn new(name: String, glsl_type: u32, value: Vec<Real>) -> Self {
        let kind = UniformType::of(glsl_type);
        let (components, rows) = (kind.components(), kind.rows.into());
        Self { name, glsl_type: type_name(glsl_type), components, rows, offset: None, value, is_unset: false }
    }
}

fn matrix(name: &str, pname: u32) -> Member {
    let mut values = [0f32; 16];
    // SAFETY: there is room for a matrix.
    unsafe { GL.glGetFloatv(pname, values.as_mut_ptr()) };
    Member::new(name.to_owned(), GL_FLOAT_MAT4, values.map(|value| Real(value.into())).into())
}

pub fn read(redraw: &Redraw) -> Vec<Member> {
    let mut members = Vec::new();
    let uses =
        |word: &str| redraw.sources().is_some_and(|sources| sources.iter().any(|source| source.1.contains(word)));
    if redraw.caps.fixed_function
        && (!redraw.has_shader(GL_VERTEX_SHADER) || uses("gl_ModelView") || uses("ftransform"))
    {
        members.push(matrix("gl_ModelViewMatrix", GL_MODELVIEW_MATRIX));
        members.push(matrix("gl_ProjectionMatrix", GL_PROJECTION_MATRIX));
    }
    for program in redraw.programs() {
        let unset = redraw.model().object(program.id).map(|object| object.unset_uniforms()).unwrap_or_default();
        for uniform in program.uniforms() {
            let (kind, is_unset) = (uniform.kind(), unset.contains(&uniform.name.as_str()));
            let value =
                uniform.locations.iter().flat_map(|&location| program.numbers(kind, location)).map(Real).collect();
            members.push(Member { is_unset, ..Member::new(uniform.name, uniform.glsl_type, value) });
        }
    }
    members
}
