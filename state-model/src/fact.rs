//! The model as a flat list of values, each with the GL query that would give it. Printing, comparing two points,
//! filling from a driver and auditing all work on this list, and know nothing of any one piece of state.

use glreel_gl_api::{Class, Cmd};

use crate::{ContextId, Model, ObjectId};

/// What a fact is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Context(ContextId),
    Object(ObjectId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Booleans(Vec<bool>),
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Enums(Vec<u32>),
    /// A captured name; 0 for none or the default object.
    Name(Class, u64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Knowledge {
    /// It follows from the recorded calls, or from the specification's initial state.
    Recorded(Value),
    /// A live driver gave it.
    Queried(Value),
    /// Why the stream does not tell.
    Unknown(&'static str),
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub subject: Subject,
    /// A heading in lower case, such as "bindings", "blending" or "uniforms".
    pub section: &'static str,
    /// Unique within the subject and section, and the same at any point of the capture: `GL_DEPTH_FUNC`,
    /// `GL_LIGHT2 GL_DIFFUSE`, `unit 3 GL_TEXTURE_BINDING_2D`, `tints[1]`.
    pub name: String,
    pub knowledge: Knowledge,
    /// Whether it still is as the subject began, so that a short listing can leave it out.
    pub is_initial: bool,
    /// Absent where GL has no query for it.
    pub question: Option<Question>,
}

/// One argument of a getter.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Number(u32),
    /// The live name of the subject, which is an object.
    Subject,
    /// This target, with the subject bound to it meanwhile. A cube map is bound for one of its faces.
    BoundTo(u32),
    /// The live location of the subject's uniform of this name.
    Uniform(String),
}

/// The kind of [`Value`] that an answer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Booleans,
    Integers,
    Floats,
    Enums,
    Name(Class),
    Text,
}

/// State that a getter goes through, and that is set for the question and then put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    ActiveUnit(u32),
    ClientActiveUnit(u32),
    /// The subject, a vertex array, transform feedback or framebuffer, is bound.
    Bound,
}

/// How to ask a driver for a fact.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// The answer is what it writes to its last parameter or, if that is no pointer, its result.
    pub getter: Cmd,
    /// Those before the output.
    pub arguments: Vec<Argument>,
    pub selectors: Vec<Selector>,
    pub shape: Shape,
    pub count: usize,
}

/// A live driver that has executed the same calls as a model.
pub trait Driver {
    /// The answer to each fact's question, in captured names, or why it cannot be asked.
    fn answer(&mut self, model: &Model, facts: &[&Fact]) -> Vec<Result<Value, String>>;
}

impl Model {
    /// Those of each context that is alive, and then of each object, in a stable order.
    #[doc(hidden)]
    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        for context in self.contexts().filter(|context| context.is_alive()) {
            crate::facts::of_context(self, context, &mut facts);
            crate::settings::facts(context, &mut facts);
        }
        crate::facts::of_objects(self, &mut facts);
        facts
    }
}
