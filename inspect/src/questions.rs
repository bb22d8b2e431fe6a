//! Answers the model's questions from the driver, and leaves the program able to go on.

mod context;
mod getter;
mod selection;

use glreel_gl_api::dispatch::GL;
use glreel_state_model::Model;
use glreel_state_model::fact::{Driver, Fact, Subject, Value};
use rustc_hash::FxHashMap;

use crate::{Asked, Inspector};
use context::{AnsweringContext, Asking};

impl Driver for Inspector<'_> {
    fn answer(&mut self, model: &Model, facts: &[&Fact]) -> Vec<Result<Value, String>> {
        let (live, mut answers) = (self.live, vec![Err("GL has no query for it".to_owned()); facts.len()]);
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
            let ran = context.run(Inspector { live, model }, |caps| {
                let mut output = vec![0; getter::ROOM];
                for &(at, fact, question) in &questions {
                    GL.error();
                    let object = if let Subject::Object(id) = fact.subject { model.object(id) } else { None };
                    let asked = Asked { context: context.id, caps, fact, question, object };
                    let mut asking = Asking { live, model, is_private: context.is_private, asked, undo: Vec::new() };
                    answers[at] = asking.select().and_then(|()| asking.invoke(&mut output));
                }
                // An error of ours must not be taken for that of the program's next call.
                GL.error();
            });
            if let Err(reason) = ran {
                questions.iter().for_each(|&(at, ..)| answers[at] = Err(reason.to_owned()));
            }
        }
        answers
    }
}
