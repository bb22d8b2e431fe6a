//! The shaders and constants of `GL_ATI_fragment_shader`, which has no way to read any of them back.

use std::collections::BTreeMap;

use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, ContextId, Model, ObjectId, Point, ShareGroupId};
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, emit};
use rustc_hash::FxHashMap;

use super::repeat;
use crate::inspection::cut::snapshot::Snapshot;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shader {
    Named(ObjectId),
    Default(ShareGroupId),
}

#[derive(Default)]
struct OfContext {
    /// The shader that it is defining.
    open: Option<Shader>,
    constants: BTreeMap<u32, OwnedCall>,
    has_listed_constants: bool,
}

#[derive(Default)]
pub struct FragmentShaders {
    /// The calls from `glBeginFragmentShaderATI` to its end.
    definitions: FxHashMap<Shader, Vec<OwnedCall>>,
    contexts: FxHashMap<ContextId, OfContext>,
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

    fn define(&self, snapshot: &mut Snapshot, shader: Shader, name: u64) {
        emit!(snapshot.out, glBindFragmentShaderATI(name));
        self.definitions.get(&shader).into_iter().flatten().for_each(|call| repeat(snapshot.out, call, &[]));
    }

    pub fn create(&self, snapshot: &mut Snapshot) {
        for shader in snapshot.objects(Class::FragmentShader) {
            snapshot.enter_owner(shader);
            let name = snapshot.name(shader.id());
            emit!(snapshot.out, glGenFragmentShadersATI(1) = name);
            if shader.is_created() {
                self.define(snapshot, Shader::Named(shader.id()), name);
                emit!(snapshot.out, glBindFragmentShaderATI(0));
            }
        }
    }

    pub fn set(&self, context: &Context, snapshot: &mut Snapshot) {
        let default = Shader::Default(context.share_group());
        if self.definitions.contains_key(&default) && snapshot.caps().fixed_function && !snapshot.caps().es {
            self.define(snapshot, default, 0);
            let bound = context.bound(Point::FragmentShader).map_or(0, |id| snapshot.name(id));
            emit!(snapshot.out, glBindFragmentShaderATI(bound));
        }
        let Some(own) = self.contexts.get(&context.id()) else { return };
        own.constants.values().for_each(|call| repeat(snapshot.out, call, &[]));
        if own.has_listed_constants {
            let what = format!("the ATI fragment shader constants of context {}", context.id().0);
            snapshot.fall_short(what, "a display list may have set them, and they cannot be read back");
        }
    }
}
