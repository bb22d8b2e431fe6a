//! The copy of a draw's program that records its values, and the uniforms that steer it.

use glreel_gl_api::resources::Linked;
use glreel_gl_api::{Cmd, dispatch::GL, enums::*};

use super::instrument::{Options, VARYING, instrument};
use super::{Stage, preprocess::preprocess, sites::Site};
use crate::redraw::{Attempt, Changes, Redraw, Variant, programs::Program};

pub struct Copy {
    /// The program's own.
    pub sources: Vec<String>,
    pub sites: Vec<Site>,
    pub notes: Vec<String>,
    variant: Variant,
}

/// The draw's vertex shaders alone, with transform feedback of one output.
pub fn vertex_stage(mut variant: Variant, varying: &'static str) -> Variant {
    variant.shaders.retain(|shader| shader.0 == GL_VERTEX_SHADER);
    variant.varyings.push(varying);
    variant.with_empty_fragment_shader()
}

fn names(live: Linked, interface: u32) -> Vec<String> {
    let count = if live.interfaces().contains(&interface) { live.count(interface) } else { 0 };
    (0..count).map(|index| live.active(interface, index).name).collect()
}

/// Sets one of the copy's own uniforms while that is in use.
pub fn set(name: &std::ffi::CStr, values: &[f32]) {
    // SAFETY: the name is terminated.
    let location = unsafe { GL.glGetUniformLocation(GL.integer(GL_CURRENT_PROGRAM) as u32, name.as_ptr().cast()) };
    let setter = if values.len() == 1 { Cmd::glUniform1f } else { Cmd::glUniform4f };
    GL.call(setter, &Vec::from_iter([location as u32].into_iter().chain(values.iter().map(|it| it.to_bits()))));
}

impl Copy {
    /// The last two arguments are those of [`Options`].
    pub fn new(redraw: &Redraw, stage: Stage, alpha_test: Option<String>, first_color: Vec<String>) -> Attempt<Self> {
        let (mut variant, shader_type) = (redraw.variant()?, stage.shader_type());
        let own = variant.shaders.extract_if(.., |shader| shader.0 == shader_type);
        let sources = Vec::from_iter(own.map(|shader| shader.1));
        if sources.is_empty() {
            return Err(format!("it has no GLSL {}, and uses the fixed function or an assembly program", stage.name()));
        }
        let is_predefined = |directives: &str, name: &str| {
            redraw.compiles(shader_type, &format!("{directives}#ifndef {name}\n#error\n#endif\nvoid main() {{}}\n"))
        };
        let attributes = Vec::from_iter(redraw.programs().iter().flat_map(|it| names(it.live, GL_PROGRAM_INPUT)));
        let is_active = |name: &str| {
            stage == Stage::Fragment || name.starts_with("gl_") || attributes.iter().any(|active| active == name)
        };
        let shaders = sources.iter().map(|source| preprocess(source, redraw.context().caps().es, &is_predefined));
        let options = Options { stage, is_active: &is_active, alpha_test, first_color };
        let instrumented = shaders.collect::<Attempt<Vec<_>>>().and_then(|shaders| instrument(&shaders, &options));
        let instrumented = instrumented.map_err(|reason| format!("its {}: {reason}", stage.name()))?;
        variant.shaders.extend(instrumented.sources.into_iter().map(|source| (shader_type, source)));
        let note = |(object, line, omission): (usize, u32, String)| match sources.len() {
            1 => format!("On line {line}, {omission}."),
            _ => format!("On line {line} of source {object}, {omission}."),
        };
        let notes = instrumented.sites.omissions.into_iter().map(note).collect();
        let variant = if stage == Stage::Vertex { vertex_stage(variant, VARYING) } else { variant };
        Ok(Self { sources, sites: instrumented.sites.all, notes, variant })
    }

    /// Puts the copy to use until `changes` are undone.
    pub fn apply(&mut self, redraw: &mut Redraw, changes: &mut Changes) -> Attempt<()> {
        let programs = redraw.programs();
        redraw.use_variant(&self.variant, changes)?;
        let own = programs.first().ok_or("it has no program")?;
        let copy =
            Program { live: Linked { program: GL.integer(GL_CURRENT_PROGRAM) as u32, ..own.live }, ..own.clone() };
        // Recording a value keeps the driver from dropping what only that value depends on.
        let mut revived = Vec::new();
        for interface in [GL_PROGRAM_INPUT, GL_UNIFORM, GL_UNIFORM_BLOCK] {
            let known = Vec::from_iter(programs.iter().flat_map(|it| names(it.live, interface)));
            let is_new =
                |name: &String| !["gl_", "glreel_"].iter().any(|it| name.starts_with(it)) && !known.contains(name);
            revived.extend(names(copy.live, interface).into_iter().filter(is_new));
        }
        // GL refuses a draw whose samplers of different types share a unit, and these would all be on unit 0.
        let samplers = copy.uniforms().into_iter().filter(|it| it.is_opaque() && revived.contains(&it.name));
        for (sampler, unit) in samplers.zip((0..GL.integer(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS) as u32).rev()) {
            if copy.read(sampler.kind(), sampler.locations[0])[0] == 0 {
                sampler.locations.iter().for_each(|&at| _ = GL.call(Cmd::glUniform1i, &[at as u32, unit]));
            }
        }
        if !revived.is_empty() {
            self.notes.push(format!(
                "The program could not set {}, which no output depends on, so values that follow from there mean little.",
                revived.join(", ")
            ));
        }
        Ok(())
    }
}
