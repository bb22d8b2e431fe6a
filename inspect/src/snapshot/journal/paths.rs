//! The paths of `GL_NV_path_rendering`, as the calls since each was last specified.

use glreel_gl_api::{Class, Cmd, Family, Meaning, Traits};
use glreel_state_model::{Model, ObjectId};
use glreel_stream::Call;
use glreel_stream::owned::OwnedCall;

use super::by_object::ByObject;

/// A path that is edited more often is given up, so that memory does not follow the length of the run.
const MAX_CALLS: usize = 256;

#[derive(Default)]
pub struct Paths(ByObject<Vec<OwnedCall>>);

fn changes_path(cmd: Cmd) -> bool {
    cmd.info().params.first().is_some_and(|param| param.meaning == Meaning::Name(Class::Path))
        && !cmd.is(Traits::QUERY | Traits::RENDER)
}

impl Paths {
    pub fn after(&mut self, call: &Call, model: &Model) -> Option<()> {
        (changes_path(call.cmd) && call.error == 0).then_some(())?;
        let context = model.current_context(call.place.thread).filter(|context| !context.only_compiles())?;
        let id = |at| model.find(context.id(), Class::Path, call.arg::<u32>(at).into()).map(|path| path.id());
        let path = id(0)?;
        let earlier = self.0.remove(path);
        let calls = match call.cmd {
            Cmd::glPathCommandsNV | Cmd::glPathStringNV => Some(vec![OwnedCall::new(call)]),
            Cmd::glCopyPathNV => id(1).and_then(|source| self.0.get(source).cloned()),
            Cmd::glInterpolatePathsNV | Cmd::glTransformPathNV | Cmd::glWeightPathsNV => None,
            // These leave a path that exists as it is.
            _ if call.cmd.family() == Family::PathGlyphs => earlier,
            _ => earlier
                .filter(|calls| calls.len() < MAX_CALLS)
                .map(|calls| [calls, vec![OwnedCall::new(call)]].concat()),
        };
        calls.map(|calls| self.0.insert(path, calls, model))
    }

    /// The calls that define a path, unless it came from a font, from other paths or from too many edits.
    pub fn get(&self, path: ObjectId) -> Option<&Vec<OwnedCall>> {
        self.0.get(path)
    }
}
