//! Gives GL errors and failed builds to the draw that they spoil.

use glreel_gl_api::{Class, Cmd, Traits, dispatch::GL, enums, enums::*};
use glreel_state_model::{ContextId, Point};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::ranking::{Found, Rank};
use super::{GlError, Kind};
use crate::{Session, description::identity, redraw::Redraw, redraw::textures::Sampled};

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
    /// Why GL refuses the draw that is about to be made.
    reason: Option<String>,
}

fn failed_build(session: &Session, program: &glreel_state_model::Object, call: Option<&Call>) -> Option<Found> {
    let (name, log) = (identity::labelled(program), session.build_log(program)?);
    let refusal = if call.is_some() { ", so glUseProgram refused it" } else { "" };
    let set_by = call.map(|call| call.place).filter(|place| !place.set_up).map(|place| place.call);
    Some(Found::new(Kind::ShaderError, Rank::Mistake, set_by, format!("{name} did not build{refusal}:\n{log}")))
}

/// What makes GL refuse a draw, where the state tells. Drivers seldom say more than the name of the error.
fn why_refused(redraw: &Redraw) -> Option<String> {
    let context = redraw.context();
    if let Some(framebuffer) = context.bound(Point::DrawFramebuffer).and_then(|id| redraw.model().object(id)) {
        let target = if redraw.caps.read_framebuffer() { GL_DRAW_FRAMEBUFFER } else { GL_FRAMEBUFFER };
        let status = GL.call(redraw.caps.spelling(Cmd::glCheckFramebufferStatus)?, &[target]) as u32;
        if status != GL_FRAMEBUFFER_COMPLETE {
            return Some(format!("{} is {}", identity::labelled(framebuffer), enums::label(status)));
        }
    }
    let caps = context.caps();
    if !caps.es && !caps.fixed_function && context.bound(Point::VertexArray).is_none() {
        return Some("no vertex array is bound, and a core profile needs one".to_owned());
    }
    let sampled = redraw.sampled();
    let clash = |one: &Sampled| {
        let other = sampled.iter().find(|other| other.unit == one.unit && other.target != one.target)?;
        let (names, unit) = (one.uniform.as_ref().zip(other.uniform.as_ref())?, one.unit);
        Some(format!("`{}` and `{}` are different types of sampler, and both read unit {unit}", names.0, names.1))
    };
    sampled.iter().find_map(clash)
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
        let reason = self.reason.take().filter(|_| own.is_some()).map(|it| format!(": {it}")).unwrap_or_default();
        let told = format!("{function} failed with {message}{reason}");
        let found = Found::new(Kind::GlError, Rank::Mistake, Some(place.call), told);
        let list = own.unwrap_or(self.pending.entry(context).or_default());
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
        let has_room = self.list.len() < MAX_DISTINCT;
        match self.positions.get(&(call.cmd, new.message.clone())).map(|&at| &mut self.list[at]) {
            Some(old) if is_in_frame && old.frame != place.frame => *old = GlError { count: old.count + 1, ..new },
            Some(old) => old.count += 1,
            None if has_room => {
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
        let is_refused = redraw.first_call().had_no_effect();
        self.reason = (is_refused || redraw.session().process().is_imported()).then(|| why_refused(redraw)).flatten();
        lacks_program || is_refused
    }

    pub fn into_list(mut self) -> Vec<GlError> {
        self.list.sort_by_key(|error| error.call);
        self.list
    }
}
