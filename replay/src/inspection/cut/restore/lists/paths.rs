//! The paths of `GL_NV_path_rendering`, as the calls since each was last specified.

use glreel_gl_api::{Class, Cmd, Meaning, Traits};
use glreel_state_model::{Context, Model, ObjectId};
use glreel_stream::owned::OwnedCall;
use glreel_stream::{Call, emit};
use rustc_hash::FxHashMap;

use crate::inspection::cut::snapshot::{Snapshot, describe};

/// A path that is edited more often is given up, so that memory does not follow the length of the run.
const MAX_CALLS: usize = 256;

#[derive(Default)]
pub struct Paths(FxHashMap<ObjectId, Vec<OwnedCall>>);

pub fn changes_path(cmd: Cmd) -> bool {
    cmd.info().params.first().is_some_and(|param| param.meaning == Meaning::Name(Class::Path))
        && !cmd.is(Traits::QUERY | Traits::RENDER)
}

impl Paths {
    pub fn follow(&mut self, call: &Call, context: &Context, model: &Model) {
        let id = |at| model.find(context.id(), Class::Path, call.arg::<u32>(at).into()).map(|path| path.id());
        let Some(path) = id(0) else { return self.0.retain(|&id, _| model.object(id).is_some()) };
        let earlier = self.0.remove(&path);
        let calls = match call.cmd {
            Cmd::glPathCommandsNV | Cmd::glPathStringNV => Some(vec![OwnedCall::new(call)]),
            Cmd::glCopyPathNV => id(1).and_then(|source| self.0.get(&source).cloned()),
            Cmd::glInterpolatePathsNV | Cmd::glTransformPathNV | Cmd::glWeightPathsNV => None,
            _ if call.cmd.name().contains("Glyph") => earlier,
            _ => earlier
                .filter(|calls| calls.len() < MAX_CALLS)
                .map(|calls| [calls, vec![OwnedCall::new(call)]].concat()),
        };
        self.0.extend(calls.map(|calls| (path, calls)));
    }

    pub fn create(&self, snapshot: &mut Snapshot) {
        for path in snapshot.objects(Class::Path) {
            snapshot.enter_owner(path);
            let name = snapshot.name(path.id());
            match self.0.get(&path.id()) {
                Some(calls) => {
                    calls.iter().for_each(|call| snapshot.out.copy_call(&call.as_call(), &[(0, name.into())]))
                }
                None if !path.is_created() => emit!(snapshot.out, glGenPathsNV(1) = name),
                None => snapshot.fall_short(describe(path), "it came from a font, from other paths or from many edits"),
            }
        }
    }
}
