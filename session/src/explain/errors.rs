//! Gives GL errors and failed builds to the draw that they spoil.

use glreel_gl_api::{Class, Cmd, Traits, enums};
use glreel_state_model::{ContextId, Point};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::ranking::{Found, Rank};
use super::{GlError, Kind};
use crate::{Session, description::identity, redraw::Redraw};

/// A draw is given no more of the errors before it than this.
const MAX_PER_DRAW: usize = 3;
const MAX_DISTINCT: usize = 1000;

#[derive(Default)]
pub struct Errors {
    list: Vec<GlError>,
    /// The position of each in the list, by its function and message.
    positions: FxHashMap<(Cmd, String), usize>,
    /// Those of the explained frame since the context's last draw.
    pending: FxHashMap<ContextId, Vec<Found>>,
    /// Why a context lacks the program that it was last told to use.
    refused: FxHashMap<ContextId, Found>,
}

fn failed_build(session: &Session, program: &glreel_state_model::Object, call: Option<&Call>) -> Option<Found> {
    let (name, log) = (identity::labelled(program), session.build_log(program)?);
    let refusal = if call.is_some() { ", so glUseProgram refused it" } else { "" };
    let set_by = call.map(|call| call.place).filter(|place| !place.set_up).map(|place| place.call);
    Some(Found::new(Kind::ShaderError, Rank::Mistake, set_by, format!("{name} did not build{refusal}:\n{log}")))
}

impl Errors {
    /// Takes a call that has just been replayed. `own` has the causes of the draw that it is a part of.
    pub fn follow(&mut self, session: &Session, call: &Call, is_in_frame: bool, own: Option<&mut Vec<Found>>) {
        let words = session.driver_message();
        let (has_failed, uses_program) =
            (call.error != 0 || words.is_some(), call.cmd.canonical() == Cmd::glUseProgram);
        let context = session.model().current_context(call.place.thread).filter(|_| has_failed || uses_program);
        let Some(context) = context.map(|context| context.id()) else { return };
        if uses_program {
            let program = session.model().find(context, Class::Program, call.arg(0)).filter(|_| has_failed);
            self.refused.remove(&context);
            self.refused.extend(program.and_then(|it| failed_build(session, it, Some(call))).map(|it| (context, it)));
        }
        if !has_failed || call.place.set_up {
            return;
        }
        let (function, place, is_query) = (call.cmd.name(), call.place, call.cmd.is(Traits::QUERY | Traits::GETS));
        let message =
            words.map_or_else(|| format!("{}; the driver gives no reason", enums::label(call.error)), str::to_owned);
        let found = Found::new(Kind::GlError, Rank::Mistake, Some(place.call), format!("{function} failed: {message}"));
        let list = own.unwrap_or_else(|| self.pending.entry(context).or_default());
        let is_new = list.len() < MAX_PER_DRAW && list.iter().all(|other| other.message != found.message);
        list.extend((is_in_frame && is_new && !is_query).then_some(found));
        let new = GlError {
            call: place.call,
            frame: place.frame,
            function: function.to_owned(),
            message,
            count: 1,
            is_query,
        };
        match self.positions.get(&(call.cmd, new.message.clone())).map(|&at| &mut self.list[at]) {
            Some(old) if is_in_frame && old.frame != place.frame => *old = GlError { count: old.count + 1, ..new },
            Some(old) => old.count += 1,
            None if self.list.len() < MAX_DISTINCT => {
                self.positions.insert((call.cmd, new.message.clone()), self.list.len());
                self.list.push(new);
            }
            None => {}
        }
    }

    /// Adds what has gone wrong before a draw, and tells whether there is nothing to learn from making it again.
    pub fn before_draw(&mut self, redraw: &Redraw, found: &mut Vec<Found>) -> bool {
        let (context, pending) = (redraw.context(), self.pending.remove(&redraw.context().id()));
        let in_use = context.bound(Point::Program).and_then(|id| redraw.model().object(id));
        let failure =
            self.refused.get(&context.id()).cloned().or_else(|| failed_build(redraw.session(), in_use?, None));
        if let Some(failure) = failure {
            // The errors since then follow from this one.
            found.push(failure);
            return true;
        }
        found.extend(pending.into_iter().flatten());
        let lacks_program = !redraw.context().caps().fixed_function && redraw.programs().is_empty();
        let message = "no program is in use, and the context has no fixed function".to_owned();
        found.extend(lacks_program.then(|| Found::new(Kind::NoProgram, Rank::Mistake, None, message)));
        lacks_program || redraw.calls().next().is_some_and(|call| call.had_no_effect())
    }

    pub fn into_list(mut self) -> Vec<GlError> {
        self.list.sort_by_key(|error| error.call);
        self.list
    }
}
