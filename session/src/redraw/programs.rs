//! The programs that a draw runs, and their uniforms as the driver has them.

use glreel_gl_api::resources::{Active, Linked, property};
use glreel_gl_api::{Class, Cmd, Scalar, dispatch::GL, enums::*};
use glreel_inspect::{LiveContexts, lookup};
use glreel_state_model::{ObjectId, UniformType};

use super::Redraw;

const STAGES: [u32; 7] = [
    GL_VERTEX_SHADER,
    GL_TESS_CONTROL_SHADER,
    GL_TESS_EVALUATION_SHADER,
    GL_GEOMETRY_SHADER,
    GL_TASK_SHADER_NV,
    GL_MESH_SHADER_NV,
    GL_FRAGMENT_SHADER,
];

/// The program in use, or one of those in the pipeline.
#[derive(Clone)]
pub struct Program<'a> {
    pub id: ObjectId,
    pub live: Linked<'a>,
    /// The types of shader that the draw would take from it, whether or not it has them.
    pub stages: Vec<u32>,
}

/// An active uniform that is in no block.
pub struct Uniform {
    /// That of an array has no `[0]`.
    pub name: String,
    pub glsl_type: u32,
    /// The live location of each element.
    pub locations: Vec<i32>,
}

/// The value of one element. Matrices are by column.
pub type Words = [u64; 16];

impl Uniform {
    pub fn kind(&self) -> UniformType {
        UniformType::of(self.glsl_type)
    }

    /// Whether it holds the unit of a sampler or an image.
    pub fn is_opaque(&self) -> bool {
        let kind = self.kind();
        (kind.scalar, kind.components()) == (Scalar::I32, 1) && !matches!(self.glsl_type, GL_INT | GL_BOOL)
    }
}

impl Program<'_> {
    pub fn uniforms(&self) -> Vec<Uniform> {
        let uniform = |Active { name, kind, size }| {
            let locations = (0..size).map(|at| self.live.number(GL_UNIFORM, &name, at)).take_while(|&at| at >= 0);
            let locations = Vec::from_iter(locations);
            (!locations.is_empty()).then_some(Uniform { name, glsl_type: kind, locations })
        };
        (0..self.live.count(GL_UNIFORM)).filter_map(|index| uniform(self.live.active(GL_UNIFORM, index))).collect()
    }

    pub fn read(&self, kind: UniformType, location: i32) -> Words {
        let mut words = [0; 16];
        // SAFETY: there is room for the largest matrix.
        unsafe { GL.invoke(kind.getter(), &[self.live.program.into(), location as u64, words.as_mut_ptr() as u64]) };
        words
    }

    pub fn numbers(&self, kind: UniformType, location: i32) -> Vec<f64> {
        let words = self.read(kind, location);
        let slots = kind.scalar.elements(&bytemuck::cast_slice(&words)[..kind.size()]);
        slots.map(|slot| kind.scalar.to_f64(slot)).collect()
    }

    /// The binding that a uniform or storage block reads.
    pub fn block_binding(&self, interface: u32, index: u32) -> u32 {
        match interface {
            GL_UNIFORM_BLOCK => {
                GL.get(Cmd::glGetActiveUniformBlockiv, &[self.live.program, index, GL_UNIFORM_BLOCK_BINDING])
            }
            _ => property(self.live.program, interface, index, GL_BUFFER_BINDING) as u32,
        }
    }

    /// Sets one element, in a program that is in use or in the bound pipeline.
    pub fn write(&self, kind: UniformType, location: i32, words: &Words) {
        let setter =
            Cmd::uniform_setter(kind.scalar, (kind.columns, kind.rows)).expect("each GLSL type has its setter");
        let (location, values) = (location as u64, words.as_ptr() as u64);
        let slots: &[u64] = if kind.columns > 1 { &[location, 1, 0, values] } else { &[location, 1, values] };
        // SAFETY: the values are enough for one element of any type.
        let set = || unsafe { GL.invoke(setter, slots) };
        if GL.integer(GL_CURRENT_PROGRAM) != 0 {
            set();
        } else {
            let pipeline = GL.integer(GL_PROGRAM_PIPELINE_BINDING) as u32;
            let active = GL.get(Cmd::glGetProgramPipelineiv, &[pipeline, GL_ACTIVE_PROGRAM]);
            GL.while_set(Cmd::glActiveShaderProgram, Some(pipeline), [self.live.program, active], set);
        }
    }
}

impl<'a> Redraw<'a> {
    /// The programs that have linked. There are none for a fixed-function draw.
    pub fn programs(&self) -> Vec<Program<'a>> {
        let mut programs: Vec<Program> = Vec::new();
        for stage in STAGES {
            let Some(object) = lookup::program_of_stage(self.model(), self.context(), stage) else { continue };
            if let Some(known) = programs.iter_mut().find(|program| program.id == object.id()) {
                known.stages.push(stage);
                continue;
            }
            // A program that is deleted while in use has left the name table.
            let live = match GL.integer(GL_CURRENT_PROGRAM) as u32 {
                0 => self.session.replayer().live_name(self.context, Class::Program, object.name()).map(|it| it.name()),
                program => Some(program),
            };
            let live = live.filter(|&live| GL.get::<u32>(Cmd::glGetProgramiv, &[live, GL_LINK_STATUS]) != 0);
            let linked = |program| Linked { gl: &GL, caps: self.caps, program };
            programs.extend(live.map(|live| Program { id: object.id(), live: linked(live), stages: vec![stage] }));
        }
        programs
    }

    /// The type and source of each shader that the draw runs. `None` if any has only a binary.
    pub fn sources(&self) -> Option<Vec<(u32, &str)>> {
        let mut sources = Vec::new();
        for program in self.programs() {
            let own = self.model().object(program.id)?.sources().into_iter().collect::<Option<Vec<_>>>()?;
            sources.extend(own.into_iter().filter(|source| program.stages.contains(&source.0)));
        }
        Some(sources)
    }

    /// Whether an assembly program takes the place of the fixed function at this target.
    pub fn has_assembly(&self, target: u32) -> bool {
        let extension =
            if target == GL_VERTEX_PROGRAM_ARB { "GL_ARB_vertex_program" } else { "GL_ARB_fragment_program" };
        self.has_legacy() && self.caps.has(extension) && GL.is_enabled(target)
    }

    /// Whether a GLSL shader of this type runs. A program that has only a binary is taken to have one.
    pub fn has_shader(&self, shader_type: u32) -> bool {
        self.sources().is_none_or(|sources| sources.iter().any(|source| source.0 == shader_type))
    }
}
