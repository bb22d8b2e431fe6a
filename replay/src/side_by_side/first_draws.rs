//! Tells when a draw has to count as writing a texture or program that GL says it only reads.
//!
//! Mesa completes a changed texture or program in place, at the first draw of each context. It also copies built-in
//! uniforms into the program at every draw, with no lock, so two contexts could each get the other's.

use glreel_gl_api::Class;
use glreel_state_model::{ContextId, Object, ObjectId};
use rustc_hash::FxHashMap;

use super::claims::Access;

/// The built-in names that bring no state of the context into a program.
const STATELESS: [&str; 13] = [
    "gl_Color",
    "gl_FragColor",
    "gl_FragData",
    "gl_FragDepth",
    "gl_FrontColor",
    "gl_InstanceID",
    "gl_Normal",
    "gl_PerVertex",
    "gl_Position",
    "gl_TexCoord",
    "gl_Vertex",
    "gl_VertexID",
    "gl_in",
];

/// The starts of the other words that do. Those about y depend on which way up the framebuffer is.
const STATEFUL: [&str; 6] = ["gl_", "ftransform", "dFdy", "interpolateAt", "subroutine", "include"];

#[derive(Default)]
pub struct FirstDraws {
    textures: FxHashMap<ObjectId, Vec<ContextId>>,
    programs: FxHashMap<ObjectId, Program>,
}

#[derive(Default)]
struct Program {
    drawn_by: Vec<ContextId>,
    /// This is worked out only when a second context draws with the program.
    holds_context_state: bool,
}

fn holds_context_state(source: &str) -> bool {
    let is_stateful = |word: &str| STATEFUL.iter().any(|start| word.starts_with(start)) && !STATELESS.contains(&word);
    let mut words = source.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    // The preprocessor can put a word together.
    source.contains("##") || source.contains("\\\n") || words.any(is_stateful)
}

/// Adds a context, and tells whether it is new.
fn add(contexts: &mut Vec<ContextId>, context: ContextId) -> bool {
    let is_new = !contexts.contains(&context);
    contexts.extend(is_new.then_some(context));
    is_new
}

impl FirstDraws {
    /// Follows a draw with a texture or program, and gives what the draw does to it.
    pub fn access(&mut self, object: &Object, context: ContextId) -> Access {
        let writes = if object.class() == Class::Program {
            let program = self.programs.entry(object.id()).or_default();
            let is_first = add(&mut program.drawn_by, context);
            if is_first && program.drawn_by.len() == 2 {
                let mut sources = object.sources().into_iter();
                program.holds_context_state = sources.any(|source| source.is_none_or(|it| holds_context_state(it.1)));
            }
            is_first || program.holds_context_state
        } else {
            add(self.textures.entry(object.id()).or_default(), context)
        };
        if writes { Access::Write } else { Access::Read }
    }

    /// Follows a change to an object, or its deletion.
    pub fn forget(&mut self, object: ObjectId) {
        self.textures.remove(&object);
        self.programs.remove(&object);
    }

    pub fn forget_textures(&mut self) {
        self.textures.clear();
    }
}

#[test]
fn only_a_shader_with_no_built_in_state_can_be_shared() {
    assert!(!holds_context_state("void main() { gl_Position = gl_Vertex * my_gl_scale; }"));
    for stateful in ["gl_ModelViewMatrix * v", "gl_FragCoord.y", "ftransform()", "dFdyFine(v)", "g ## l_Fog"] {
        assert!(holds_context_state(stateful), "{stateful}");
    }
}
