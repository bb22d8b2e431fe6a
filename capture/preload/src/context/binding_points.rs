//! The binding points that are compared: how each is asked for, named and bound.

use glreel_gl_api::bindings::{Point, Tracker};
use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::{Cmd, buffers, dispatch::GL, enums::*, textures};
use glreel_stream::encode::Encoder;

/// An indexed buffer target, with the names of its limit and of a binding's state.
pub struct IndexedTarget {
    pub target: u32,
    limit: u32,
    pub binding: u32,
    start: u32,
    size: u32,
}

#[rustfmt::skip]
pub const INDEXED_TARGETS: [IndexedTarget; 4] = [
    IndexedTarget { target: GL_UNIFORM_BUFFER, limit: GL_MAX_UNIFORM_BUFFER_BINDINGS,
        binding: GL_UNIFORM_BUFFER_BINDING, start: GL_UNIFORM_BUFFER_START, size: GL_UNIFORM_BUFFER_SIZE },
    IndexedTarget { target: GL_SHADER_STORAGE_BUFFER, limit: GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS,
        binding: GL_SHADER_STORAGE_BUFFER_BINDING, start: GL_SHADER_STORAGE_BUFFER_START,
        size: GL_SHADER_STORAGE_BUFFER_SIZE },
    IndexedTarget { target: GL_ATOMIC_COUNTER_BUFFER, limit: GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS,
        binding: GL_ATOMIC_COUNTER_BUFFER_BINDING, start: GL_ATOMIC_COUNTER_BUFFER_START,
        size: GL_ATOMIC_COUNTER_BUFFER_SIZE },
    IndexedTarget { target: GL_TRANSFORM_FEEDBACK_BUFFER, limit: GL_MAX_TRANSFORM_FEEDBACK_BUFFERS,
        binding: GL_TRANSFORM_FEEDBACK_BUFFER_BINDING, start: GL_TRANSFORM_FEEDBACK_BUFFER_START,
        size: GL_TRANSFORM_FEEDBACK_BUFFER_SIZE },
];

impl IndexedTarget {
    fn of(target: u32) -> &'static Self {
        INDEXED_TARGETS.iter().find(|row| row.target == target).expect("only these are compared")
    }

    /// The start and the size of the range that is bound at an index.
    pub fn range(&self, index: u32) -> [u64; 2] {
        [self.start, self.size].map(|pname| GL.get(Cmd::glGetInteger64i_v, &[pname, index]))
    }
}

fn pname(point: Point) -> u32 {
    let pname = match point {
        Point::Program => Some(GL_CURRENT_PROGRAM),
        Point::Pipeline => Some(GL_PROGRAM_PIPELINE_BINDING),
        Point::VertexArray => Some(GL_VERTEX_ARRAY_BINDING),
        Point::DrawFramebuffer => Some(GL_DRAW_FRAMEBUFFER_BINDING),
        Point::ReadFramebuffer => Some(GL_READ_FRAMEBUFFER_BINDING),
        Point::Renderbuffer => Some(GL_RENDERBUFFER_BINDING),
        Point::TransformFeedback => Some(GL_TRANSFORM_FEEDBACK_BINDING),
        Point::Buffer { target } => buffers::target_index(target).map(|at| buffers::TARGETS[at].1),
        Point::IndexedBuffer { target, .. } => Some(IndexedTarget::of(target).binding),
        Point::Texture { target, .. } => textures::target_index(target).map(|at| textures::TARGETS[at].1),
        Point::Sampler { .. } => Some(GL_SAMPLER_BINDING),
        _ => None,
    };
    pname.expect("only these are compared")
}

/// What the driver has bound. The unit of a texture or sampler must be the active one.
pub fn query(point: Point) -> u32 {
    match point {
        Point::IndexedBuffer { index, .. } => GL.get(Cmd::glGetIntegeri_v, &[pname(point), index]),
        _ => GL.integer(pname(point)) as u32,
    }
}

pub fn describe(point: Point) -> String {
    match point {
        Point::Texture { unit, .. } | Point::Sampler { unit } => format!("{} of unit {unit}", label(pname(point))),
        Point::IndexedBuffer { index, .. } => format!("{}[{index}]", label(pname(point))),
        Point::Buffer { target } => format!("{}_BINDING", label(target)),
        Point::DrawFramebuffer => "GL_DRAW_FRAMEBUFFER_BINDING".to_owned(),
        _ => label(pname(point)),
    }
}

pub fn record_active_unit(calls: &mut Encoder, caps: &Caps, unit: u32) {
    record_call(calls, caps, Cmd::glActiveTexture, &[(GL_TEXTURE0 + unit).into()]);
}

fn record_call(calls: &mut Encoder, caps: &Caps, cmd: Cmd, args: &[u64]) {
    calls.plain_call(caps.spelling(cmd).unwrap_or(cmd), args, true);
}

/// Records the calls that bind a name to a point and change nothing else, given the program's active unit.
pub fn record_bind(calls: &mut Encoder, caps: &Caps, point: Point, name: u32, active: u32) {
    let (mut call, name) = (|cmd, args: &[u64]| record_call(calls, caps, cmd, args), u64::from(name));
    match point {
        Point::Program => call(Cmd::glUseProgram, &[name]),
        Point::Pipeline => call(Cmd::glBindProgramPipeline, &[name]),
        Point::VertexArray => call(Cmd::glBindVertexArray, &[name]),
        Point::DrawFramebuffer if !caps.read_framebuffer() => {
            call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER.into(), name])
        }
        Point::DrawFramebuffer => call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER.into(), name]),
        Point::ReadFramebuffer => call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER.into(), name]),
        Point::Renderbuffer => call(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER.into(), name]),
        Point::TransformFeedback => call(Cmd::glBindTransformFeedback, &[GL_TRANSFORM_FEEDBACK.into(), name]),
        Point::Buffer { target } => call(Cmd::glBindBuffer, &[target.into(), name]),
        Point::Sampler { unit } => call(Cmd::glBindSampler, &[unit.into(), name]),
        Point::IndexedBuffer { target, index } => {
            match IndexedTarget::of(target).range(index) {
                [_, 0] => call(Cmd::glBindBufferBase, &[target.into(), index.into(), name]),
                [start, size] => call(Cmd::glBindBufferRange, &[target.into(), index.into(), name, start, size]),
            }
            call(Cmd::glBindBuffer, &[target.into(), buffers::bound(&GL, target).into()]);
        }
        Point::Texture { unit, target } if unit == active => call(Cmd::glBindTexture, &[target.into(), name]),
        Point::Texture { unit, .. } => {
            record_active_unit(calls, caps, unit);
            record_bind(calls, caps, point, name as u32, unit);
            record_active_unit(calls, caps, active);
        }
        _ => unreachable!("only these are compared"),
    }
}

/// The points that a context has.
pub struct BindingPoints {
    single: Vec<Point>,
    indexed: Vec<Point>,
    texture_targets: Vec<u32>,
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

impl BindingPoints {
    pub fn query(caps: &Caps) -> Self {
        let offered = [
            (Point::Program, caps.shaders()),
            (Point::Pipeline, caps.since(41, 31, &[])),
            (Point::VertexArray, caps.since(30, 30, &[])),
            (Point::DrawFramebuffer, caps.framebuffers()),
            (Point::ReadFramebuffer, caps.read_framebuffer()),
            (Point::Renderbuffer, caps.framebuffers()),
            (Point::TransformFeedback, caps.since(40, 30, &[])),
        ];
        let buffers = buffers::TARGETS.map(|(target, _)| (Point::Buffer { target }, has_buffer_target(caps, target)));
        let indices = |&IndexedTarget { target, limit, .. }| {
            (0..Tracker::MAX_INDICES.min(GL.integer(limit) as u32))
                .map(move |index| Point::IndexedBuffer { target, index })
        };
        let units = if caps.shaders() { GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS } else { GL_MAX_TEXTURE_UNITS };
        Self {
            single: offered
                .into_iter()
                .chain(buffers)
                .filter_map(|(point, offered)| offered.then_some(point))
                .collect(),
            indexed: INDEXED_TARGETS
                .iter()
                .filter(|row| has_buffer_target(caps, row.target))
                .flat_map(indices)
                .collect(),
            texture_targets: textures::TARGETS
                .iter()
                .map(|row| row.0)
                .filter(|&it| has_texture_target(caps, it))
                .collect(),
            samplers: caps.since(33, 30, &[]),
            units: (GL.integer(units) as u32).min(Tracker::MAX_UNITS),
        }
    }

    /// Visits the single points, the first few indexed ones or all, and those of the active and the first `units`
    /// texture units, each while it is active.
    pub fn visit(&self, active: u32, units: u32, every_index: bool, mut visit: impl FnMut(Point)) {
        self.single.iter().copied().for_each(&mut visit);
        let wanted = |point: &Point| every_index || matches!(point, Point::IndexedBuffer { index: ..4, .. });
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
