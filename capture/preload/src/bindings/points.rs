//! The binding points that are compared: how each is asked for, named and bound.

use std::fmt;

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, buffers, textures};
use glreel_stream::encode::Encoder;

use crate::loader::GL;

pub const MAX_UNITS: u32 = 256;
const MAX_INDICES: u32 = 96;

/// Each indexed target, with the names of its limit and of a binding's buffer, start and size.
#[rustfmt::skip]
const INDEXED: [(u32, u32, [u32; 3]); 3] = [
    (GL_UNIFORM_BUFFER, GL_MAX_UNIFORM_BUFFER_BINDINGS,
        [GL_UNIFORM_BUFFER_BINDING, GL_UNIFORM_BUFFER_START, GL_UNIFORM_BUFFER_SIZE]),
    (GL_SHADER_STORAGE_BUFFER, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS,
        [GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START, GL_SHADER_STORAGE_BUFFER_SIZE]),
    (GL_ATOMIC_COUNTER_BUFFER, GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS,
        [GL_ATOMIC_COUNTER_BUFFER_BINDING, GL_ATOMIC_COUNTER_BUFFER_START, GL_ATOMIC_COUNTER_BUFFER_SIZE]),
];

/// A `target` is a position in that kind's table of targets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Point {
    /// Stands for all the points that have no slot yet.
    Unseen,
    ActiveUnit,
    Program,
    Pipeline,
    VertexArray,
    DrawFramebuffer,
    ReadFramebuffer,
    Renderbuffer,
    TransformFeedback,
    Buffer(usize),
    Indexed {
        target: usize,
        index: u32,
    },
    Texture {
        unit: u32,
        target: usize,
    },
    Sampler {
        unit: u32,
    },
}

impl Point {
    pub const ELEMENTS: Self = Self::Buffer(1);

    pub fn indexed(target: u32, index: u32) -> Option<Self> {
        let target = INDEXED.iter().position(|row| row.0 == target).filter(|_| index < MAX_INDICES)?;
        Some(Self::Indexed { target, index })
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        const INDICES: usize = 32;
        const UNITS: usize = INDICES + INDEXED.len() * MAX_INDICES as usize;
        match self {
            Self::Unseen => 0,
            Self::ActiveUnit => 1,
            Self::Program => 2,
            Self::Pipeline => 3,
            Self::VertexArray => 4,
            Self::DrawFramebuffer => 5,
            Self::ReadFramebuffer => 6,
            Self::Renderbuffer => 7,
            Self::TransformFeedback => 8,
            Self::Buffer(target) => 9 + target,
            Self::Indexed { target, index } => INDICES + target * MAX_INDICES as usize + index as usize,
            Self::Texture { unit, target } => UNITS + unit as usize * 16 + target,
            Self::Sampler { unit } => UNITS + unit as usize * 16 + 15,
        }
    }

    fn pname(self) -> u32 {
        match self {
            Self::Unseen | Self::ActiveUnit => GL_ACTIVE_TEXTURE,
            Self::Program => GL_CURRENT_PROGRAM,
            Self::Pipeline => GL_PROGRAM_PIPELINE_BINDING,
            Self::VertexArray => GL_VERTEX_ARRAY_BINDING,
            Self::DrawFramebuffer => GL_DRAW_FRAMEBUFFER_BINDING,
            Self::ReadFramebuffer => GL_READ_FRAMEBUFFER_BINDING,
            Self::Renderbuffer => GL_RENDERBUFFER_BINDING,
            Self::TransformFeedback => GL_TRANSFORM_FEEDBACK_BINDING,
            Self::Buffer(target) => buffers::TARGETS[target].1,
            Self::Indexed { target, .. } => INDEXED[target].2[0],
            Self::Texture { target, .. } => textures::TARGETS[target].1,
            Self::Sampler { .. } => GL_SAMPLER_BINDING,
        }
    }

    /// What the driver has bound. The unit of a texture or sampler is the active one.
    pub fn query(self) -> u32 {
        match self {
            Self::ActiveUnit => (GL.integer(GL_ACTIVE_TEXTURE) as u32).wrapping_sub(GL_TEXTURE0),
            Self::Indexed { index, .. } => GL.get(Cmd::glGetIntegeri_v, &[self.pname(), index]),
            _ => GL.integer(self.pname()) as u32,
        }
    }

    /// Records the calls that bind a name here and change nothing else, given the program's active unit.
    pub fn record_bind(self, calls: &mut Encoder, caps: &Caps, name: u32, active: u32) {
        let mut call = |cmd, args: &[u64]| calls.plain_call(caps.spelling(cmd).unwrap_or(cmd), args, true);
        let (name, unit_of) = (u64::from(name), |unit: u32| [u64::from(GL_TEXTURE0 + unit)]);
        match self {
            Self::Unseen | Self::ActiveUnit => call(Cmd::glActiveTexture, &unit_of(active)),
            Self::Program => call(Cmd::glUseProgram, &[name]),
            Self::Pipeline => call(Cmd::glBindProgramPipeline, &[name]),
            Self::VertexArray => call(Cmd::glBindVertexArray, &[name]),
            Self::DrawFramebuffer if !caps.read_framebuffer() => {
                call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER.into(), name])
            }
            Self::DrawFramebuffer => call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER.into(), name]),
            Self::ReadFramebuffer => call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER.into(), name]),
            Self::Renderbuffer => call(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER.into(), name]),
            Self::TransformFeedback => call(Cmd::glBindTransformFeedback, &[GL_TRANSFORM_FEEDBACK.into(), name]),
            Self::Buffer(target) => call(Cmd::glBindBuffer, &[buffers::TARGETS[target].0.into(), name]),
            Self::Sampler { unit } => call(Cmd::glBindSampler, &[unit.into(), name]),
            Self::Indexed { target, index } => {
                let (target, _, pnames) = INDEXED[target];
                match pnames.map(|pname| GL.get::<u64>(Cmd::glGetInteger64i_v, &[pname, index])) {
                    [_, _, 0] => call(Cmd::glBindBufferBase, &[target.into(), index.into(), name]),
                    [_, start, size] => call(Cmd::glBindBufferRange, &[target.into(), index.into(), name, start, size]),
                }
                call(Cmd::glBindBuffer, &[target.into(), buffers::bound(&GL, target).into()]);
            }
            Self::Texture { unit, target } => {
                let elsewhere = |unit| (unit != active).then(|| unit_of(unit));
                elsewhere(unit).into_iter().for_each(|unit| call(Cmd::glActiveTexture, &unit));
                call(Cmd::glBindTexture, &[textures::TARGETS[target].0.into(), name]);
                elsewhere(unit).into_iter().for_each(|_| call(Cmd::glActiveTexture, &unit_of(active)));
            }
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Texture { unit, .. } | Self::Sampler { unit } => {
                write!(out, "{} of unit {unit}", label(self.pname()))
            }
            Self::Indexed { index, .. } => write!(out, "{}[{index}]", label(self.pname())),
            Self::Buffer(target) => write!(out, "{}_BINDING", label(buffers::TARGETS[target].0)),
            Self::DrawFramebuffer => out.write_str("GL_DRAW_FRAMEBUFFER_BINDING"),
            _ => out.write_str(&label(self.pname())),
        }
    }
}

/// The points that a context has.
pub struct Limits {
    single: Vec<Point>,
    indexed: Vec<Point>,
    texture_targets: Vec<usize>,
    samplers: bool,
    units: u32,
}

fn has_buffer_target(caps: &Caps, target: u32) -> bool {
    match target {
        GL_ARRAY_BUFFER | GL_ELEMENT_ARRAY_BUFFER => caps.since(15, 11, &[]),
        GL_PIXEL_PACK_BUFFER | GL_PIXEL_UNPACK_BUFFER => caps.pixel_buffers(),
        GL_UNIFORM_BUFFER | GL_COPY_READ_BUFFER | GL_COPY_WRITE_BUFFER => caps.since(31, 30, &[]),
        GL_TEXTURE_BUFFER => caps.since(31, 32, &[]),
        GL_DRAW_INDIRECT_BUFFER => caps.since(40, 31, &[]),
        GL_SHADER_STORAGE_BUFFER | GL_DISPATCH_INDIRECT_BUFFER | GL_ATOMIC_COUNTER_BUFFER => caps.since(43, 31, &[]),
        GL_QUERY_BUFFER => caps.since(44, NEVER, &[]),
        GL_PARAMETER_BUFFER => caps.since(46, NEVER, &["GL_ARB_indirect_parameters"]),
        // Drivers differ on whether the transform feedback buffer belongs to its object.
        _ => false,
    }
}

fn has_texture_target(caps: &Caps, target: u32) -> bool {
    match target {
        GL_TEXTURE_2D => true,
        GL_TEXTURE_1D => !caps.es,
        GL_TEXTURE_CUBE_MAP => caps.since(13, 20, &[]),
        GL_TEXTURE_3D => caps.since(12, 30, &[]),
        GL_TEXTURE_2D_ARRAY => caps.since(30, 30, &[]),
        GL_TEXTURE_1D_ARRAY | GL_TEXTURE_RECTANGLE => caps.since(31, NEVER, &[]),
        GL_TEXTURE_BUFFER => caps.since(31, 32, &[]),
        GL_TEXTURE_2D_MULTISAMPLE => caps.since(32, 31, &[]),
        GL_TEXTURE_CUBE_MAP_ARRAY | GL_TEXTURE_2D_MULTISAMPLE_ARRAY => caps.since(40, 32, &[]),
        _ => caps.es && caps.has("GL_OES_EGL_image_external"),
    }
}

impl Limits {
    pub fn query(caps: &Caps) -> Self {
        let offered = [
            (Point::ActiveUnit, true),
            (Point::Program, caps.shaders()),
            (Point::Pipeline, caps.since(41, 31, &[])),
            (Point::VertexArray, caps.since(30, 30, &[])),
            (Point::DrawFramebuffer, caps.framebuffers()),
            (Point::ReadFramebuffer, caps.read_framebuffer()),
            (Point::Renderbuffer, caps.framebuffers()),
            (Point::TransformFeedback, caps.since(40, 30, &[])),
        ];
        let buffers =
            buffers::TARGETS.iter().enumerate().map(|(at, row)| (Point::Buffer(at), has_buffer_target(caps, row.0)));
        let indices = |&(target, limit, _): &(u32, u32, _)| {
            (0..GL.integer(limit) as u32).map_while(move |index| Point::indexed(target, index))
        };
        let units = if caps.shaders() { GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS } else { GL_MAX_TEXTURE_UNITS };
        Self {
            single: offered
                .into_iter()
                .chain(buffers)
                .filter_map(|(point, offered)| offered.then_some(point))
                .collect(),
            indexed: INDEXED.iter().filter(|row| has_buffer_target(caps, row.0)).flat_map(indices).collect(),
            texture_targets: (0..textures::TARGETS.len())
                .filter(|&at| has_texture_target(caps, textures::TARGETS[at].0))
                .collect(),
            samplers: caps.since(33, 30, &[]),
            units: (GL.integer(units) as u32).min(MAX_UNITS),
        }
    }

    /// Visits the single points, the first few indexed ones or all, and those of the active and the first `units`
    /// texture units, each while it is active.
    pub fn visit(&self, active: u32, units: u32, every_index: bool, mut visit: impl FnMut(Point)) {
        self.single.iter().copied().for_each(&mut visit);
        let wanted = |point: &Point| every_index || matches!(point, Point::Indexed { index: ..4, .. });
        self.indexed.iter().copied().filter(wanted).for_each(&mut visit);
        let mut selected = active;
        for unit in (0..units.min(self.units)).filter(|&unit| unit != active).chain([active]) {
            if std::mem::replace(&mut selected, unit) != unit {
                GL.call(Cmd::glActiveTexture, &[GL_TEXTURE0 + unit]);
            }
            if unit < self.units {
                self.texture_targets.iter().for_each(|&target| visit(Point::Texture { unit, target }));
                self.samplers.then(|| visit(Point::Sampler { unit }));
            }
        }
    }
}
