//! The calls that give a linked program its uniform values and block bindings.

use glreel_gl_api::{Cmd, enums::*};
use glreel_stream::{compose::Arg, compose::Composer, emit};

use crate::budget::of_vec;
use crate::{Model, Object, ObjectId, object::State, uniforms::Type, uniforms::Uniform, uniforms::Uniforms};

/// Consecutive elements of one uniform.
struct Run {
    kind: Type,
    location: i32,
    bytes: Vec<u8>,
}

/// What calls have set in a program since its link.
#[derive(Default)]
pub struct ProgramValues {
    runs: Vec<Run>,
    /// Each is a location and a bindless handle.
    handles: Vec<(i32, u64)>,
    /// Each is an interface, an index and a binding.
    pub blocks: Vec<(u32, u32, u32)>,
}

impl ProgramValues {
    pub fn bytes(&self) -> usize {
        let values = self.runs.iter().map(|run| of_vec(&run.bytes)).sum::<usize>();
        of_vec(&self.runs) + values + of_vec(&self.handles) + of_vec(&self.blocks)
    }

    /// Any object but a program has no values.
    pub fn of(program: &Object) -> Self {
        let mut values = Self::default();
        let State::Program(program) = &program.state else { return values };
        let Some(link) = &program.link else { return values };
        let mut is_open = false;
        for Uniform { kind, location, bytes, continues, .. } in link.uniforms.values() {
            let bytes = bytes.filter(|_| location >= 0);
            match (bytes, values.runs.last_mut()) {
                (Some(bytes), Some(run)) if is_open && continues => run.bytes.extend_from_slice(bytes),
                (Some(bytes), _) => values.runs.push(Run { kind, location, bytes: bytes.to_vec() }),
                (None, _) => {}
            }
            is_open = bytes.is_some();
        }
        values.handles.extend(link.uniforms.handles.iter().map(|(&location, &handle)| (location, handle)));
        values.blocks.extend(link.block_bindings.iter().map(|(&(interface, index), &to)| (interface, index, to)));
        values
    }

    /// Adds an element that the model lacks. `read` is given its `glGetUniform*`, and room for the largest matrix.
    pub fn add(&mut self, glsl_type: u32, location: i32, read: impl FnOnce(Cmd, &mut [u64; 16])) {
        let (kind, mut words) = (Type::of(glsl_type), [0; 16]);
        read(kind.getter(), &mut words);
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take(kind.size()).collect();
        self.runs.push(Run { kind, location, bytes });
    }

    /// Writes the calls that set the values in the program of this name, and then leaves no program in use.
    pub fn restore(&self, out: &mut Composer, program: u64) {
        for &(interface, index, binding) in &self.blocks {
            match interface {
                GL_UNIFORM_BLOCK => emit!(out, glUniformBlockBinding(program, index, binding)),
                _ => emit!(out, glShaderStorageBlockBinding(program, index, binding)),
            }
        }
        if self.runs.is_empty() && self.handles.is_empty() {
            return;
        }
        emit!(out, glUseProgram(program));
        for &Run { kind, location, ref bytes } in &self.runs {
            let mut args = vec![Arg::from(location), (bytes.len() / kind.size()).into(), bytes[..].into()];
            if kind.columns > 1 {
                args.insert(2, false.into());
            }
            let setter = Cmd::uniform_setter(kind.scalar, (kind.columns, kind.rows));
            out.call(setter.expect("each GLSL type has its setter"), &args);
        }
        self.handles.iter().for_each(|&(location, handle)| emit!(out, glUniformHandleui64ARB(location, handle)));
        emit!(out, glUseProgram(0));
    }
}

/// A program's uniforms as a driver has them, for a model that has not been given the calls that set them.
pub struct UniformReading(ObjectId, Option<Uniforms>);

impl UniformReading {
    /// `read` is given each element's `glGetUniform*`, its location, and room for the largest matrix.
    pub fn of(program: &Object, is_gles: bool, read: impl FnMut(Cmd, i32, &mut [u64; 16])) -> Self {
        let link = if let State::Program(state) = &program.state { state.link.as_ref() } else { None };
        let uniforms = link.map(|link| {
            // In GLES, only the shader can say which unit an image uniform has.
            let (mut uniforms, images) =
                (link.uniforms.clone(), GL_IMAGE_1D..=GL_UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY);
            uniforms.read_all(|position| is_gles && images.contains(&link.resources[position as usize].kind), read);
            uniforms
        });
        Self(program.id(), uniforms)
    }

    /// The model must not have changed since the reading.
    pub fn store(self, model: &mut Model) {
        if let State::Program(program) = &mut model.store[self.0].state
            && let Some((link, uniforms)) = program.link.as_mut().zip(self.1)
        {
            link.uniforms = uniforms;
        }
    }
}
