//! Follows the queries and transform feedbacks that are under way. A snapshot can only begin them again from nothing,
//! which is exact unless they have counted something and a later call depends on that.

use glreel_gl_api::{Class, Cmd, Traits};
use glreel_inspect::lookup::{count_used_by, find};
use glreel_inspect::snapshot::under_way::{active_queries, is_feeding};
use glreel_state_model::{Feedback, Model, Object, ObjectId};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use crate::cut::reader::Mark;

/// The records from the beginning of one query or transform feedback. Each mark is the last for a snapshot before its event.
#[derive(Default)]
struct Span {
    begun: Mark,
    first_counted: Option<Mark>,
    /// Just before the last record that may have added to it.
    last_open: Mark,
    is_feedback: bool,
    is_paused: bool,
    /// Which of [`Counts::needed`] is its own.
    needed: Option<usize>,
}

#[derive(Default)]
pub struct Counts {
    open: FxHashMap<ObjectId, Span>,
    /// The latest span of each object, until its count is used.
    ended: FxHashMap<ObjectId, Span>,
    /// No snapshot after the first mark and up to the second is exact.
    needed: Vec<(Mark, Mark)>,
    /// The size of `ended` at which the spans of dead objects are next dropped.
    sweep_at: usize,
    lists_may_switch: bool,
    lists_may_use: bool,
}

/// The class of object that a command begins, pauses, resumes or ends.
fn switched_by(cmd: Cmd) -> Option<Class> {
    match cmd.canonical() {
        Cmd::glBeginQuery | Cmd::glBeginQueryIndexed | Cmd::glEndQuery | Cmd::glEndQueryIndexed => Some(Class::Query),
        Cmd::glBeginTransformFeedback
        | Cmd::glPauseTransformFeedback
        | Cmd::glResumeTransformFeedback
        | Cmd::glEndTransformFeedback => Some(Class::TransformFeedback),
        _ => None,
    }
}

impl Span {
    fn need(&mut self, from: Mark, until: Mark, needed: &mut Vec<(Mark, Mark)>) {
        let at = *self.needed.get_or_insert(needed.len());
        match needed.get_mut(at) {
            Some(known) => *known = (from.min(known.0), until),
            None => needed.push((from, until)),
        }
    }

    fn need_whole(mut self, needed: &mut Vec<(Mark, Mark)>) {
        if let Some(from) = self.first_counted {
            self.need(from, self.last_open, needed);
        }
    }
}

impl Counts {
    pub fn is_counting(&self) -> bool {
        !self.open.is_empty()
    }

    /// Finds what has begun and ended with the record at `here`. `before` is the last mark for a snapshot.
    pub fn look(&mut self, model: &Model, before: Mark, here: Mark) {
        self.look_among(model.all_objects().filter(is_feeding).collect(), model, before, here);
    }

    /// `objects` has every transform feedback that may be under way.
    fn look_among(&mut self, objects: Vec<&Object>, model: &Model, before: Mark, here: Mark) {
        let mut was_open = std::mem::take(&mut self.open);
        for object in active_queries(model).chain(objects.into_iter().filter(is_feeding)) {
            let is_feedback = object.class() == Class::TransformFeedback;
            let new = Span { begun: before, last_open: here, is_feedback, ..Span::default() };
            let span = was_open.remove(&object.id()).unwrap_or(new);
            self.open.insert(object.id(), Span { is_paused: object.feedback() == Some(Feedback::Paused), ..span });
        }
        self.ended.extend(was_open.into_iter().map(|(id, span)| (id, Span { last_open: here, ..span })));
        if self.ended.len() > self.sweep_at {
            self.ended.retain(|&id, _| model.object(id).is_some());
            self.sweep_at = 2 * self.ended.len();
        }
    }

    /// A transform feedback writes each vertex after those that it has.
    fn count(&mut self, even_paused: bool, before: Mark, here: Mark) {
        for span in self.open.values_mut().filter(|span| even_paused || !span.is_paused) {
            let from = *span.first_counted.get_or_insert(before);
            if span.is_feedback {
                span.need(from, here, &mut self.needed);
            }
        }
    }

    fn use_count(&mut self, id: ObjectId, here: Mark) {
        self.ended.remove(&id).into_iter().for_each(|span| span.need_whole(&mut self.needed));
        // A transform feedback that is under way draws what it had when it last ended, which beginning it anew loses.
        if let Some(span) = self.open.get_mut(&id) {
            span.need(span.begun, here, &mut self.needed);
        }
    }

    /// What a list does is seen only by its effects, so it may have done all that any list was given.
    fn call_lists(&mut self, model: &Model, before: Mark, here: Mark) {
        self.count(self.lists_may_switch, before, here);
        if self.lists_may_switch {
            self.look(model, before, here);
            self.count(true, before, here);
        }
        if self.lists_may_use {
            self.ended.drain().for_each(|(_, span)| span.need_whole(&mut self.needed));
        }
    }

    /// Takes a call that the model has just taken.
    pub fn follow(&mut self, call: &Call, model: &Model, before: Mark, here: Mark) {
        let Some(context) = model.current_context(call.place.thread).filter(|_| !call.had_no_effect()) else { return };
        let is_listed = context.open_list().is_some() && !call.cmd.is(Traits::NEVER_LISTED);
        if let Some((class, name)) = count_used_by(call) {
            self.lists_may_use |= is_listed;
            find(model, context, class, name).into_iter().for_each(|id| self.use_count(id, here));
        }
        match call.cmd {
            Cmd::glCallList | Cmd::glCallLists => self.call_lists(model, before, here),
            cmd if cmd == Cmd::glBegin || cmd.is(Traits::RENDER | Traits::DISPATCH) => self.count(false, before, here),
            cmd => {
                let Some(class) = switched_by(cmd) else { return };
                self.lists_may_switch |= is_listed;
                if class == Class::Query {
                    // A frame may have thousands of queries, and none of them begins a transform feedback.
                    let open = Vec::from_iter(self.open.keys().filter_map(|&id| model.object(id)));
                    self.look_among(open, model, before, here);
                } else {
                    self.look(model, before, here);
                }
            }
        }
    }

    /// The last mark up to this one that loses nothing on which the calls so far depend.
    pub fn back_up(&self, mut snapshot: Mark) -> Mark {
        let mut needed = Vec::from_iter(self.needed.iter().copied().filter(|&(from, _)| from < snapshot));
        needed.sort_unstable();
        for &(from, until) in needed.iter().rev() {
            if from < snapshot && snapshot <= until {
                snapshot = from;
            }
        }
        snapshot
    }
}
