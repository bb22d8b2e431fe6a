//! The shaders and constants of `GL_ATI_fragment_shader`, which has no way to read any of them back.

use std::collections::BTreeMap;

use glreel_gl_api::Cmd;
use glreel_state_model::{ContextId, Model, ObjectId, Point, ShareGroupId};
use glreel_stream::Call;
use glreel_stream::owned::OwnedCall;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shader {
    Named(ObjectId),
    Default(ShareGroupId),
}

#[derive(Default)]
pub struct ContextShaders {
    /// The shader that the context is defining.
    open: Option<Shader>,
    pub constants: BTreeMap<u32, OwnedCall>,
    pub has_listed_constants: bool,
}

#[derive(Default)]
pub struct FragmentShaders {
    /// The calls from `glBeginFragmentShaderATI` to its end.
    pub definitions: FxHashMap<Shader, Vec<OwnedCall>>,
    pub contexts: FxHashMap<ContextId, ContextShaders>,
}

fn is_followed(cmd: Cmd) -> bool {
    matches!(
        cmd,
        Cmd::glBeginFragmentShaderATI
            | Cmd::glEndFragmentShaderATI
            | Cmd::glSetFragmentShaderConstantATI
            | Cmd::glPassTexCoordATI
            | Cmd::glSampleMapATI
            | Cmd::glColorFragmentOp1ATI
            | Cmd::glColorFragmentOp2ATI
            | Cmd::glColorFragmentOp3ATI
            | Cmd::glAlphaFragmentOp1ATI
            | Cmd::glAlphaFragmentOp2ATI
            | Cmd::glAlphaFragmentOp3ATI
    )
}

impl FragmentShaders {
    pub fn after(&mut self, call: &Call, model: &Model) {
        let Some(context) = is_followed(call.cmd).then(|| model.current_context(call.place.thread)).flatten() else {
            return;
        };
        let own = self.contexts.entry(context.id()).or_default();
        if call.cmd == Cmd::glBeginFragmentShaderATI {
            let bound =
                context.bound(Point::FragmentShader).map_or(Shader::Default(context.share_group()), Shader::Named);
            self.definitions.retain(|shader, _| !matches!(*shader, Shader::Named(id) if model.object(id).is_none()));
            self.definitions.insert(*own.open.insert(bound), Vec::new());
        }
        match own.open {
            Some(shader) => self.definitions.entry(shader).or_default().push(OwnedCall::new(call)),
            None if call.cmd != Cmd::glSetFragmentShaderConstantATI => {}
            None if context.open_list().is_some() => own.has_listed_constants = true,
            None => drop(own.constants.insert(call.arg(0), OwnedCall::new(call))),
        }
        if call.cmd == Cmd::glEndFragmentShaderATI {
            own.open = None;
        }
    }
}
