//! Answers the model's questions from the replayed driver, and leaves the replay able to go on.

mod captured;
mod getter;
mod selection;
mod venue;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::{self, GL_NO_ERROR};
use glreel_state_model::fact::{Driver, Fact, Question, Subject, Value};
use glreel_state_model::{Model, Object};
use rustc_hash::FxHashMap;

use crate::Replayer;
use crate::context::Context;
use crate::egl::GL;
use venue::Venue;

type Answer = Result<Value, String>;

/// One question, while the context that is to answer it is current.
struct Asking<'a> {
    replayer: &'a Replayer,
    model: &'a Model,
    venue: Venue,
    /// Whose names apply.
    context: &'a Context,
    /// Of the context that is current, which at a private venue is not `context`.
    caps: &'a Caps,
    fact: &'a Fact,
    question: &'a Question,
    object: Option<&'a Object>,
}

/// Fails if the driver has raised an error since it was last asked.
fn check(step: &str) -> Result<(), String> {
    match GL.error() {
        GL_NO_ERROR => Ok(()),
        error => Err(format!("the driver refuses {step} ({})", enums::label(error))),
    }
}

impl Asking<'_> {
    fn answer(&self, output: &mut getter::Output) -> Answer {
        if matches!(&*self.fact.name, "GL_LIST_INDEX" | "GL_LIST_MODE") && self.context.state.lists.is_split() {
            return Err("the driver compiles this display list in pieces".to_owned());
        }
        let _selection = self.select()?;
        let reply = self.invoke(output)?;
        self.as_captured(reply)
    }
}

impl Replayer {
    /// The answers to questions that have one venue.
    fn answer_at(&self, model: &Model, venue: Venue, questions: &[(usize, &Fact, &Question)]) -> Vec<Answer> {
        let answers = self.visit(model, venue, |context, caps| {
            let mut output = getter::Output::default();
            let answer = |&(_, fact, question): &(usize, &Fact, &Question)| {
                GL.error();
                let object = if let Subject::Object(id) = fact.subject { model.object(id) } else { None };
                Asking { replayer: self, model, venue, context, caps, fact, question, object }.answer(&mut output)
            };
            let answers = questions.iter().map(answer).collect();
            // An error of ours is not the next replayed call's.
            GL.error();
            answers
        });
        answers.unwrap_or_else(|reason| vec![Err(reason.to_owned()); questions.len()])
    }
}

#[doc(hidden)]
impl Driver for Replayer {
    fn answer(&mut self, model: &Model, facts: &[&Fact]) -> Vec<Answer> {
        let mut answers = vec![Err("GL has no query for it".to_owned()); facts.len()];
        // Changing contexts is slow, so each is visited once.
        let mut by_venue = FxHashMap::<_, Vec<_>>::default();
        for (at, &fact) in facts.iter().enumerate() {
            let Some(question) = &fact.question else { continue };
            match Venue::of(model, fact.subject, question) {
                Ok(venue) => by_venue.entry(venue).or_default().push((at, fact, question)),
                Err(reason) => answers[at] = Err(reason.to_owned()),
            }
        }
        for (venue, questions) in by_venue {
            for (&(at, ..), answer) in questions.iter().zip(self.answer_at(model, venue, &questions)) {
                answers[at] = answer;
            }
        }
        answers
    }
}
