//! The state of shaders and programs. Sources are shared, so a link keeps them as they were at no cost.

use std::collections::BTreeMap;
use std::sync::Arc;

use glreel_stream::event::Resource;

use crate::uniforms::Uniforms;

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

/// What capture saw of the link that comes next.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub program: u32,
    pub linked: bool,
    pub resources: Arc<[Resource]>,
    pub partial: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Program {
    /// The `GL_*_SHADER_BIT`s of the last good link.
    pub stages: u32,
    pub separable: bool,
    pub binary_retrievable: bool,
    /// For the next link.
    pub varyings: Option<Varyings>,
    /// The last one, whether or not it succeeded.
    pub link: Option<Link>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Varyings {
    pub names: Vec<String>,
    pub buffer_mode: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Link {
    /// Absent if capture did not see it.
    pub succeeded: Option<bool>,
    /// Absent for a program binary.
    pub shaders: Option<Vec<LinkedShader>>,
    pub varyings: Option<Varyings>,
    pub resources: Arc<[Resource]>,
    /// Whether it may have resources that are not listed.
    pub is_partial: bool,
    pub uniforms: Uniforms,
    /// By interface and block index. Only those that a call has set.
    pub block_bindings: BTreeMap<(u32, u32), u32>,
}

#[derive(Clone)]
pub(crate) struct LinkedShader {
    /// 0 for the one that `glCreateShaderProgramv` makes.
    pub name: u64,
    pub shader_type: u32,
    pub code: Option<Code>,
}
