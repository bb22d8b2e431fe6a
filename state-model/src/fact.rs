//! The model as a flat list of values, each with the GL query that would give it. Printing, comparing two points,
//! filling from a driver and auditing all work on this list, and know nothing of any one piece of state.
//! This module serves only glreel itself.

use glreel_gl_api::{Class, Cmd};

use crate::{ContextId, Model, ObjectId};

pub use crate::key::{Item, Key, Property, Section};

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

/// A value with where it came from, or why there is none.
#[derive(Clone, Debug, PartialEq)]
pub enum Knowledge {
    /// The value follows from the recorded calls, or from the specification's initial state.
    Recorded(Value),
    /// A live driver gave the value.
    Queried(Value),
    /// Why the stream does not tell.
    Unknown(&'static str),
}

/// One value of a context or an object.
#[derive(Clone, Debug)]
pub struct Fact {
    pub subject: Subject,
    pub key: Key,
    pub knowledge: Knowledge,
    /// Whether the value still is as the subject began, so that a short listing can leave it out.
    pub is_initial: bool,
    /// Absent where GL has no query for the value.
    pub question: Option<Question>,
}

/// One argument of a getter.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// An enum or an index.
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
    /// This unit is active, as by `glActiveTexture`.
    ActiveUnit(u32),
    /// This unit is active, as by `glClientActiveTexture`.
    ClientActiveUnit(u32),
    /// The subject, a vertex array, transform feedback or framebuffer, is bound.
    Bound,
}

/// How to ask a driver for a fact.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// The answer is what the getter writes to its last parameter or, if that is no pointer, its result.
    pub getter: Cmd,
    /// The arguments before the output.
    pub arguments: Vec<Argument>,
    pub selectors: Vec<Selector>,
    pub shape: Shape,
    /// How many numbers the answer has.
    pub count: usize,
}

/// A live driver that has executed the same calls as a model.
pub trait Driver {
    /// The answer to each fact's question, in captured names, or why it cannot be asked.
    fn answer(&mut self, model: &Model, facts: &[&Fact]) -> Vec<Result<Value, String>>;
}
