//! The textures that a draw samples: through the samplers of its programs, or the units of the fixed function.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_pixels::Number;
use glreel_state_model::{Model, Object, ObjectId, Point};

use super::Redraw;

/// What one sampler uniform, or one enabled unit, leads to.
#[derive(Clone)]
pub struct Sampled {
    /// `None` for the fixed function.
    pub uniform: Option<String>,
    pub unit: u32,
    pub target: u32,
    /// The kind of value that the shader expects: float, signed or unsigned.
    pub number: Number,
    pub is_shadow: bool,
    /// `None` for a default texture that no call has touched.
    pub texture: Option<ObjectId>,
    pub sampler: Option<ObjectId>,
}

/// Each target, with its types of sampler: float, signed, unsigned and shadow.
#[rustfmt::skip]
pub const SAMPLERS: [(u32, [u32; 4]); 12] = [
    (GL_TEXTURE_1D, [GL_SAMPLER_1D, GL_INT_SAMPLER_1D, GL_UNSIGNED_INT_SAMPLER_1D, GL_SAMPLER_1D_SHADOW]),
    (GL_TEXTURE_2D, [GL_SAMPLER_2D, GL_INT_SAMPLER_2D, GL_UNSIGNED_INT_SAMPLER_2D, GL_SAMPLER_2D_SHADOW]),
    (GL_TEXTURE_3D, [GL_SAMPLER_3D, GL_INT_SAMPLER_3D, GL_UNSIGNED_INT_SAMPLER_3D, 0]),
    (GL_TEXTURE_CUBE_MAP, [GL_SAMPLER_CUBE, GL_INT_SAMPLER_CUBE, GL_UNSIGNED_INT_SAMPLER_CUBE, GL_SAMPLER_CUBE_SHADOW]),
    (GL_TEXTURE_RECTANGLE,
        [GL_SAMPLER_2D_RECT, GL_INT_SAMPLER_2D_RECT, GL_UNSIGNED_INT_SAMPLER_2D_RECT, GL_SAMPLER_2D_RECT_SHADOW]),
    (GL_TEXTURE_1D_ARRAY,
        [GL_SAMPLER_1D_ARRAY, GL_INT_SAMPLER_1D_ARRAY, GL_UNSIGNED_INT_SAMPLER_1D_ARRAY, GL_SAMPLER_1D_ARRAY_SHADOW]),
    (GL_TEXTURE_2D_ARRAY,
        [GL_SAMPLER_2D_ARRAY, GL_INT_SAMPLER_2D_ARRAY, GL_UNSIGNED_INT_SAMPLER_2D_ARRAY, GL_SAMPLER_2D_ARRAY_SHADOW]),
    (GL_TEXTURE_CUBE_MAP_ARRAY, [GL_SAMPLER_CUBE_MAP_ARRAY, GL_INT_SAMPLER_CUBE_MAP_ARRAY,
        GL_UNSIGNED_INT_SAMPLER_CUBE_MAP_ARRAY, GL_SAMPLER_CUBE_MAP_ARRAY_SHADOW]),
    (GL_TEXTURE_BUFFER, [GL_SAMPLER_BUFFER, GL_INT_SAMPLER_BUFFER, GL_UNSIGNED_INT_SAMPLER_BUFFER, 0]),
    (GL_TEXTURE_2D_MULTISAMPLE,
        [GL_SAMPLER_2D_MULTISAMPLE, GL_INT_SAMPLER_2D_MULTISAMPLE, GL_UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE, 0]),
    (GL_TEXTURE_2D_MULTISAMPLE_ARRAY, [GL_SAMPLER_2D_MULTISAMPLE_ARRAY, GL_INT_SAMPLER_2D_MULTISAMPLE_ARRAY,
        GL_UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE_ARRAY, 0]),
    (GL_TEXTURE_EXTERNAL_OES, [GL_SAMPLER_EXTERNAL_OES, 0, 0, 0]),
];

/// Of the targets that are enabled on a unit, the first of these is used (GL 2.1 §3.8.16).
const FIXED_TARGETS: [u32; 5] =
    [GL_TEXTURE_CUBE_MAP, GL_TEXTURE_3D, GL_TEXTURE_RECTANGLE, GL_TEXTURE_2D, GL_TEXTURE_1D];

impl Sampled {
    /// A sampling parameter: the sampler object's if one is bound, or else the texture's own.
    pub fn parameter(&self, model: &Model, pname: u32) -> Option<f64> {
        let of = |id: Option<ObjectId>| model.object(id?)?.parameter(pname);
        of(self.sampler).or_else(|| of(self.texture))
    }
}

impl Redraw<'_> {
    fn bound_at(&self, unit: u32, target: u32, uniform: Option<String>, flavour: usize) -> Sampled {
        let context = self.context();
        let default = || self.model().default_objects(context).find(|it| it.target() == Some(target)).map(Object::id);
        let (texture, sampler) =
            (context.bound(Point::Texture { unit, target }), context.bound(Point::Sampler { unit }));
        let number = [Number::Float, Number::Sint, Number::Uint, Number::Float][flavour];
        Sampled { uniform, unit, target, number, is_shadow: flavour == 3, texture: texture.or_else(default), sampler }
    }

    /// A bindless sampler has no unit, and is left out.
    pub fn sampled(&self) -> Vec<Sampled> {
        let mut all = Vec::new();
        for program in self.programs() {
            let object = self.model().object(program.id);
            for uniform in program.uniforms() {
                let flavour = |&(target, types): &(u32, [u32; 4])| {
                    Some((target, types.iter().position(|&glsl_type| glsl_type == uniform.glsl_type)?))
                };
                let Some((target, flavour)) = SAMPLERS.iter().find_map(flavour) else { continue };
                if object.is_some_and(|object| object.has_handle(&uniform.name)) {
                    continue;
                }
                for (index, &location) in uniform.locations.iter().enumerate() {
                    let index = if uniform.locations.len() > 1 { format!("[{index}]") } else { String::new() };
                    let unit = program.read(uniform.kind(), location)[0] as u32;
                    all.push(self.bound_at(unit, target, Some(format!("{}{index}", uniform.name)), flavour));
                }
            }
        }
        if self.caps.fixed_function
            && !self.has_shader(GL_FRAGMENT_SHADER)
            && !self.has_assembly(GL_FRAGMENT_PROGRAM_ARB)
        {
            let units = self.caps.spelling(Cmd::glActiveTexture).map_or(1, |_| GL.integer(GL_MAX_TEXTURE_UNITS) as u32);
            for unit in 0..units {
                let target = FIXED_TARGETS.into_iter().find(|&target| self.context().is_enabled_on_unit(target, unit));
                all.extend(target.map(|target| self.bound_at(unit, target, None, 0)));
            }
        }
        all
    }
}
