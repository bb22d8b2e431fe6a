//! The shaders that came before GLSL: assembly programs, and those of `GL_ATI_fragment_shader`.

use std::collections::BTreeMap;

use glreel_gl_api::{Cmd, Family, Traits};
use glreel_state_model::{ContextId, Model, ObjectId, Point, ShareGroupId};
use glreel_stream::{Call, owned::OwnedCall};
use rustc_hash::FxHashMap;

/// How far the calls on assembly programs have reached. The values come from the driver, as display lists may set them.
#[derive(Default)]
pub struct Assembly {
    /// No call has named a parameter from this index on.
    pub reach: u32,
    /// The first command that was used of the `GL_NV_*_program` extensions, whose state is not followed.
    pub unfollowed: Option<Cmd>,
}

impl Assembly {
    pub fn after(&mut self, call: &Call) {
        if matches!(call.cmd, Cmd::glLoadProgramNV | Cmd::glTrackMatrixNV) {
            self.unfollowed.get_or_insert(call.cmd);
        } else if call.cmd.is(Traits::LEGACY) && call.cmd.family() == Family::AssemblyParameter {
            let (index, count) = (call.args().named::<u32>("index"), call.args().named("count"));
            self.reach = self.reach.max(index.unwrap_or(0).saturating_add(count.unwrap_or(1)));
        }
    }
}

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

/// The extension has no way to read its shaders and constants back.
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
    pub fn bytes(&self) -> usize {
        let constants = self.contexts.values().flat_map(|own| own.constants.values());
        super::bytes_of(self.definitions.values().flatten().chain(constants))
    }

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
