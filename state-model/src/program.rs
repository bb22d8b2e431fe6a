//! The state of shaders and programs. Sources are shared, so a link keeps them as they were at no cost.

mod declarations;

use std::{collections::BTreeMap, sync::Arc, sync::OnceLock};

use glreel_gl_api::enums::*;
use glreel_stream::event::Resource;

use crate::uniforms::Uniforms;
use declarations::LayoutBindings;

/// Each type of shader, with its bit for `glUseProgramStages`.
pub const STAGES: [(u32, u32); 8] = [
    (GL_VERTEX_SHADER, GL_VERTEX_SHADER_BIT),
    (GL_TESS_CONTROL_SHADER, GL_TESS_CONTROL_SHADER_BIT),
    (GL_TESS_EVALUATION_SHADER, GL_TESS_EVALUATION_SHADER_BIT),
    (GL_GEOMETRY_SHADER, GL_GEOMETRY_SHADER_BIT),
    (GL_FRAGMENT_SHADER, GL_FRAGMENT_SHADER_BIT),
    (GL_COMPUTE_SHADER, GL_COMPUTE_SHADER_BIT),
    (GL_TASK_SHADER_NV, GL_TASK_SHADER_BIT_NV),
    (GL_MESH_SHADER_NV, GL_MESH_SHADER_BIT_NV),
];

#[derive(Clone, Default)]
pub(crate) struct Shader {
    pub source: Option<Arc<str>>,
    /// What a link would take.
    pub compiled: Option<Code>,
}

#[derive(Clone)]
pub(crate) enum Code {
    Source(Arc<str>),
    Binary,
}

#[derive(Clone, Default)]
pub(crate) struct Program {
    /// The `GL_*_SHADER_BIT`s of the last good link.
    pub stages: u32,
    pub separable: bool,
    pub binary_retrievable: bool,
    /// The varyings that the next link will take.
    pub varyings: Option<Varyings>,
    /// The last link, whether or not it succeeded.
    pub link: Option<Link>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Varyings {
    pub names: Vec<String>,
    pub buffer_mode: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Link {
    /// Absent if capture did not see how the link ended.
    pub succeeded: Option<bool>,
    /// Absent for a program binary.
    pub shaders: Option<Vec<LinkedShader>>,
    pub varyings: Option<Varyings>,
    pub resources: Arc<[Resource]>,
    /// Whether the program may have resources that are not listed.
    pub is_partial: bool,
    pub uniforms: Uniforms,
    /// By interface and block index. Only those that a call has set.
    pub block_bindings: BTreeMap<(u32, u32), u32>,
    /// Read from the sources when first asked for.
    pub layout_bindings: OnceLock<Arc<LayoutBindings>>,
}

#[derive(Clone)]
pub(crate) struct LinkedShader {
    /// 0 for the one that `glCreateShaderProgramv` makes.
    pub name: u64,
    pub shader_type: u32,
    pub code: Option<Code>,
}
