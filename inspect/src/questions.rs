//! Answers the model's questions from the driver, and leaves the program able to go on.

mod captured;
mod context;
mod getter;
mod selection;

use glreel_gl_api::dispatch::GL;
use glreel_state_model::Model;
use glreel_state_model::fact::{Fact, Question, Subject, Value};
use rustc_hash::FxHashMap;

use crate::{Asked, LiveContexts};
use context::{AnsweringContext, Asking};

type Answer = Result<Value, String>;

/// The answers to the questions for one context. Each question comes with its place among all of them.
fn answer_in(
    live: &dyn LiveContexts,
    model: &Model,
    context: AnsweringContext,
    questions: &[(usize, &Fact, &Question)],
) -> Vec<Answer> {
    let answers = context.run(live, model, |caps| {
        let mut output = getter::Output::default();
        let answer = |&(_, fact, question): &(usize, &Fact, &Question)| {
            GL.error();
            let object = if let Subject::Object(id) = fact.subject { model.object(id) } else { None };
            let asked = Asked { context: context.id, caps, fact, question, object };
            let asking = Asking { live, model, is_private: context.is_private, asked };
            let _selection = asking.select()?;
            asking.as_captured(asking.invoke(&mut output)?)
        };
        let answers = questions.iter().map(answer).collect();
        // An error of ours must not be taken for that of the program's next call.
        GL.error();
        answers
    });
    answers.unwrap_or_else(|reason| vec![Err(reason.to_owned()); questions.len()])
}

pub fn answer(live: &dyn LiveContexts, model: &Model, facts: &[&Fact]) -> Vec<Answer> {
    let mut answers = vec![Err("GL has no query for it".to_owned()); facts.len()];
    // Changing contexts is slow, so each is visited once.
    let mut by_context = FxHashMap::<_, Vec<_>>::default();
    for (at, &fact) in facts.iter().enumerate() {
        let Some(question) = &fact.question else { continue };
        match AnsweringContext::of(model, fact.subject, question) {
            Ok(context) => by_context.entry(context).or_default().push((at, fact, question)),
            Err(reason) => answers[at] = Err(reason.to_owned()),
        }
    }
    for (context, questions) in by_context {
        for (&(at, ..), answer) in questions.iter().zip(answer_in(live, model, context, &questions)) {
            answers[at] = answer;
        }
    }
    answers
}
