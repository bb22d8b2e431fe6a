//! Works out whether a draw changes more than its framebuffer, and so how it can be rehearsed.

use glreel_gl_api::{Cmd, Family, Traits, enums::*};
use glreel_state_model::{Context, ContextId, Model, Point, ShareGroupId};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use crate::{profile::meters::counts::counts_samples, profile::rehearsal::Rehearsal, reach::Draw};

/// The capabilities that lists commonly switch, all of which `glPopAttrib` restores.
const PUT_BACK: [u32; 6] = [GL_LIGHTING, GL_CULL_FACE, GL_BLEND, GL_TEXTURE_2D, GL_NORMALIZE, GL_DEPTH_TEST];

/// What the calls of a display list leave behind.
#[derive(Default)]
struct List {
    /// Whether the calls set state that a rehearsal does not put back.
    sets_state: bool,
    pushed_matrices: u32,
    is_in_primitive: bool,
}

#[derive(Default)]
pub struct Effects {
    lists: FxHashMap<(ShareGroupId, u32), List>,
    /// How many transform feedbacks each context has begun and not ended.
    feedbacks: FxHashMap<ContextId, u32>,
    /// The position of the latest record that called a list.
    list_call: Option<u64>,
}

impl List {
    fn add(&mut self, call: &Call) {
        match call.cmd {
            Cmd::glBegin | Cmd::glEnd => self.is_in_primitive = call.cmd == Cmd::glBegin,
            Cmd::glPushMatrix => self.pushed_matrices += 1,
            Cmd::glPopMatrix if self.pushed_matrices > 0 => self.pushed_matrices -= 1,
            Cmd::glEnable | Cmd::glDisable => self.sets_state |= !PUT_BACK.contains(&call.arg(0)),
            Cmd::glShadeModel | Cmd::glFrontFace | Cmd::glCullFace | Cmd::glPolygonMode => {}
            cmd if cmd.calls_lists() => self.sets_state = true,
            cmd if cmd.is(Traits::IN_BEGIN | Traits::DRAW | Traits::NEVER_LISTED) || cmd.family() == Family::Rect => {}
            cmd => self.sets_state |= cmd.family() != Family::Transform || self.pushed_matrices == 0,
        }
    }

    fn is_harmless(&self) -> bool {
        !self.sets_state && self.pushed_matrices == 0 && !self.is_in_primitive
    }
}

/// Whether the draw can feed a query or write to memory, even when it covers no pixel.
fn has_side_effects(draw: Draw, context: &Context, model: &Model) -> bool {
    let mut may_store = false;
    for (point, _) in context.bindings() {
        match point {
            Point::Query { target, .. } if !counts_samples(target) && target != GL_TIME_ELAPSED => return true,
            Point::IndexedBuffer { target, .. } => may_store |= target != GL_UNIFORM_BUFFER,
            Point::Image { .. } => may_store = true,
            _ => {}
        }
    }
    let reached = if may_store { draw.reach(model, context) } else { Vec::new() };
    reached.iter().any(|object| object.is_stored_to(&reached))
}

impl Effects {
    /// Follows a call, after the model has taken it.
    pub fn follow(&mut self, position: u64, call: &Call, context: &Context) {
        match (call.cmd.canonical(), context.open_list().map(|list| (context.share_group(), list))) {
            (Cmd::glNewList, Some(list)) => drop(self.lists.insert(list, List::default())),
            (_, Some(list)) => self.lists.entry(list).or_default().add(call),
            (Cmd::glBeginTransformFeedback, _) => *self.feedbacks.entry(context.id()).or_default() += 1,
            (Cmd::glEndTransformFeedback, _) => {
                self.feedbacks.entry(context.id()).and_modify(|begun| *begun = begun.saturating_sub(1));
            }
            _ => {}
        }
        if call.cmd.calls_lists() {
            self.list_call = Some(position);
        }
    }

    pub fn has_called_list_since(&self, position: u64) -> bool {
        self.list_call >= Some(position)
    }

    /// How to rehearse the draw that `call` ends, and that began at record `first`.
    pub fn rehearsal(
        &self,
        draw: Draw,
        call: &Call,
        first: u64,
        context: &Context,
        model: &Model,
    ) -> Option<Rehearsal> {
        let is_harmless = |list| self.lists.get(&(context.share_group(), list)).is_some_and(List::is_harmless);
        let feeds_back = self.feedbacks.get(&context.id()).is_some_and(|&begun| begun > 0);
        match call.cmd {
            _ if context.open_list().is_some() => None,
            cmd if cmd.is(Traits::DISPATCH) => Some(Rehearsal::NoWorkGroups),
            _ if !draw.shades() => Some(Rehearsal::Repeat),
            _ if feeds_back || has_side_effects(draw, context, model) => None,
            Cmd::glCallList => is_harmless(call.arg(0)).then_some(Rehearsal::ScissoredLegacy),
            _ if self.has_called_list_since(first) => None,
            // The replay of an accumulation may not heed the scissor.
            Cmd::glAccum => None,
            Cmd::glEnd | Cmd::glBitmap => Some(Rehearsal::ScissoredLegacy),
            _ => Some(Rehearsal::Scissored),
        }
    }
}
