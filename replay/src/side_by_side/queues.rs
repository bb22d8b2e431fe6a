//! Keeps each context's deferred calls until something needs them made, and chooses the thread that makes them.
//!
//! The work in any two queues is independent, so the queues can be run in any order or at once. Nothing starts until the
//! replay's own thread has something else to do. That thread takes the work that it would otherwise wait for.
//!
//! A context changes threads only where the one order has a `glFinish` for it. A change flushes, and a flush of our own
//! could hide a driver's fault: Mesa lets a copy between buffers overtake an earlier `glEnd`.

use std::{sync::Arc, time::Duration};

use glreel_gl_api::caps::Caps;
use glreel_stream::event::ContextId;

use super::batch::{Batch, Outcome, Turn};
use super::claims::{Claim, Claims};
use super::driver_thread::{Answer, DriverThread};
use crate::execute::deferred::{DeferredCall, Failure};
use crate::window_system::{Binding, WindowSystem};
use crate::{backend::LivePbuffer, error::Error, position::Marker};

/// A worker publishes the positions of two replayers with this many threads each.
const MAX_THREADS: usize = 15;
/// A batch of this size is run even if nothing needs it yet.
const FULL: usize = 1 << 20;
/// Handing a context to another thread and back takes a fraction of this.
const WORTH_A_THREAD: Duration = Duration::from_micros(400);

/// Calls that no thread has started on.
struct Waiting {
    binding: Binding,
    batch: Batch,
    claims: Claims,
    /// Whether `claims` has what a draw would reach now.
    covers_draw: bool,
}

struct Running {
    thread: DriverThread,
    binding: Binding,
    claims: Claims,
}

/// The work of one context.
struct Queue {
    context: ContextId,
    /// This is declared before the placeholder, which its thread may have current.
    running: Option<Running>,
    waiting: Option<Waiting>,
    placeholder: Option<LivePbuffer>,
    caps: Arc<Caps>,
    /// As in the latest batch that drew.
    time_per_draw: Option<Duration>,
}

#[derive(Default)]
pub struct Queues {
    queues: Vec<Queue>,
    idle_threads: Vec<DriverThread>,
    /// Whether the system or the driver has refused another thread.
    is_refused: bool,
    failures: Vec<(Turn, ContextId, Failure)>,
}

/// What has to be done before a record.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    /// The context that the record belongs to, whose own work is in order anyway.
    pub context: ContextId,
    pub claims: &'a [Claim],
    /// Whether the record is executed at once, and so after all the work of its context.
    pub is_immediate: bool,
}

/// What a deferred call does to its batch.
pub struct Entry {
    pub draws: bool,
    /// Whether the batch has then claimed what a draw would reach.
    pub covers_draw: bool,
}

impl Queue {
    /// Whether the record has to wait for the running batch, and for the waiting one.
    fn blocks(&self, need: Option<Need>) -> [bool; 2] {
        let blocks = |claims: &Claims| match need {
            Some(need) if need.context == self.context => need.is_immediate,
            Some(need) => claims.conflict_with(need.claims),
            None => true,
        };
        let waiting = self.waiting.as_ref().is_some_and(|waiting| blocks(&waiting.claims));
        [self.running.as_ref().is_some_and(|running| waiting || blocks(&running.claims)), waiting]
    }

    /// Whether it has a batch that can be run now.
    fn is_ready(&self) -> bool {
        self.running.is_none() && self.waiting.is_some()
    }

    /// Whether another thread can take its batch. One that ends within a primitive is never finished.
    fn can_start(&self) -> bool {
        self.is_ready() && self.waiting.as_ref().is_some_and(|waiting| waiting.batch.is_finished)
    }

    fn is_worth_a_thread(&self) -> bool {
        let draws = self.waiting.as_ref().map_or(0, |waiting| waiting.batch.draws);
        draws > 0 && self.time_per_draw.is_none_or(|time| time.saturating_mul(draws) >= WORTH_A_THREAD)
    }
}

impl Queues {
    fn position(&self, context: ContextId) -> Option<usize> {
        self.queues.iter().position(|queue| queue.context == context)
    }

    fn waiting(&self, context: ContextId) -> Option<&Waiting> {
        self.queues[self.position(context)?].waiting.as_ref()
    }

    /// Whether a context has a batch that more calls can join.
    pub fn is_open(&self, context: ContextId) -> bool {
        self.waiting(context).is_some()
    }

    /// Whether the open batch of a context has claimed what a draw would reach now.
    pub fn covers_draw(&self, context: ContextId) -> bool {
        self.waiting(context).is_some_and(|waiting| waiting.covers_draw)
    }

    /// Defers a call of the replayed context, for which [`Self::make_way`] has been called.
    pub fn push(&mut self, system: &WindowSystem, (turn, call): (Turn, DeferredCall), claims: &[Claim], entry: Entry) {
        let (Some(binding), Some(context)) = (system.bound(), &system.current) else { return };
        let at = self.position(context.id).unwrap_or_else(|| {
            let (caps, (running, waiting, placeholder, time_per_draw)) =
                (Arc::new(context.state.caps.clone()), Default::default());
            self.queues.push(Queue { context: context.id, running, waiting, placeholder, caps, time_per_draw });
            self.queues.len() - 1
        });
        let Queue { waiting, caps, .. } = &mut self.queues[at];
        let waiting = waiting.get_or_insert_with(|| Waiting {
            binding,
            batch: Batch::new(caps.clone()),
            claims: Claims::default(),
            covers_draw: false,
        });
        waiting.batch.push(turn, call, entry.draws);
        waiting.claims.add(claims);
        waiting.covers_draw = entry.covers_draw;
    }

    /// Finishes the work of the replayed context, now or in its turn, as a replay on one thread does at each switch.
    pub fn leave(&mut self, system: &WindowSystem) {
        system.leave();
        if let Some(context) = system.current.as_ref().filter(|context| !context.state.primitives.inside)
            && let Some(at) = self.position(context.id)
            && let Some(waiting) = &mut self.queues[at].waiting
        {
            waiting.batch.finish();
        }
    }

    /// Makes the calls that a record has to follow, or with no `need` all of them.
    pub fn make_way(&mut self, system: &WindowSystem, marker: &Marker, need: Option<Need>) -> Result<(), Error> {
        let is_immediate = need.is_none_or(|need| need.is_immediate);
        if !is_immediate && self.queues.iter().all(|queue| queue.blocks(need) == [false; 2]) {
            return Ok(());
        }
        let own = need.map(|need| need.context).or(system.bound().map(|bound| bound.context));
        let is_needed = |queue: &Queue| queue.is_ready() && queue.blocks(need)[1];
        loop {
            self.collect(system, marker)?;
            // This thread can visit other contexts only until it comes back to the replayed one.
            let can_visit = system.is_left();
            let own_batch = self.queues.iter().position(|queue| Some(queue.context) == own && is_needed(queue));
            let kept = own_batch.or_else(|| self.queues.iter().position(is_needed).filter(|_| can_visit));
            for at in (0..self.queues.len()).filter(|&at| Some(at) != kept) {
                let queue = &self.queues[at];
                if queue.can_start() && (queue.is_worth_a_thread() || !can_visit && is_needed(queue)) {
                    self.start(system, at);
                }
            }
            let is_due = |queue: &Queue| is_needed(queue) || queue.is_ready() && can_visit && is_immediate;
            let other_batch = self.queues.iter().position(|queue| Some(queue.context) != own && is_due(queue));
            if let Some(at) = other_batch.or(own_batch) {
                self.run_here(system, marker, at, Some(at) == own_batch)?;
            } else if let Some(at) = self.queues.iter().position(|queue| queue.blocks(need)[0]) {
                self.wait_for(system, marker, at)?;
            } else {
                return Ok(());
            }
        }
    }

    /// Keeps the open batch of the replayed context from growing without end.
    pub fn limit(&mut self, system: &WindowSystem, marker: &Marker, context: ContextId) -> Result<(), Error> {
        if self.waiting(context).is_none_or(|waiting| waiting.batch.size < FULL) {
            return Ok(());
        }
        self.make_way(system, marker, Some(Need { context, claims: &[], is_immediate: true }))
    }

    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    /// The failures of the calls that have been made, in the recorded order.
    pub fn failures(&mut self) -> &[(Turn, ContextId, Failure)] {
        self.failures.sort_by_key(|failure| failure.0);
        &self.failures
    }

    /// Forgets the contexts that are gone. No queue has work.
    pub fn retain(&mut self, is_kept: impl Fn(ContextId) -> bool) {
        self.queues.retain(|queue| is_kept(queue.context));
    }

    fn free_thread(&mut self) -> Option<DriverThread> {
        if self.is_refused || self.queues.iter().filter(|queue| queue.running.is_some()).count() >= MAX_THREADS {
            return None;
        }
        let thread = self.idle_threads.pop().or_else(DriverThread::spawn);
        self.is_refused = thread.is_none();
        thread
    }

    /// Hands a batch to another thread, if there is one to be had.
    fn start(&mut self, system: &WindowSystem, at: usize) {
        let Some(thread) = self.free_thread() else { return };
        let queue = &mut self.queues[at];
        let Some(Waiting { binding, batch, claims, .. }) = queue.waiting.take() else { return };
        let choices = system.handles_of(binding, &mut queue.placeholder);
        system.end_visit();
        // SAFETY: whatever frees a context or a surface first waits for every queue. The claims have the surfaces, and
        // so whatever would make one current waits for this queue, as does all later work in the context.
        unsafe { thread.start(choices, batch) };
        queue.running = Some(Running { thread, binding, claims });
    }

    /// Takes the answers of the threads that are done.
    fn collect(&mut self, system: &WindowSystem, marker: &Marker) -> Result<(), Error> {
        (0..self.queues.len()).try_for_each(|at| {
            let answer = self.queues[at].running.as_ref().and_then(|running| running.thread.poll());
            answer.map_or(Ok(()), |answer| self.take_answer(system, marker, at, answer))
        })
    }

    fn wait_for(&mut self, system: &WindowSystem, marker: &Marker, at: usize) -> Result<(), Error> {
        let answer = self.queues[at].running.as_ref().map(|running| running.thread.wait(marker));
        answer.map_or(Ok(()), |answer| self.take_answer(system, marker, at, answer))
    }

    fn take_answer(&mut self, system: &WindowSystem, marker: &Marker, at: usize, answer: Answer) -> Result<(), Error> {
        let Some(Running { thread, binding, .. }) = self.queues[at].running.take() else { return Ok(()) };
        self.idle_threads.push(thread);
        let outcome = answer.or_else(|batch| {
            self.is_refused = true;
            batch.run_after(marker, || system.visit(binding))
        })?;
        self.keep(at, outcome);
        Ok(())
    }

    /// With `stays`, the record is about to be executed in the batch's context.
    fn run_here(&mut self, system: &WindowSystem, marker: &Marker, at: usize, stays: bool) -> Result<(), Error> {
        let Some(Waiting { binding, batch, .. }) = self.queues[at].waiting.take() else { return Ok(()) };
        let comes_back = stays && system.bound() == Some(binding);
        let outcome =
            batch.run_after(marker, || if comes_back { system.come_back() } else { system.visit(binding) })?;
        self.keep(at, outcome);
        Ok(())
    }

    fn keep(&mut self, at: usize, Outcome { failures, time_per_draw }: Outcome) {
        let queue = &mut self.queues[at];
        queue.time_per_draw = time_per_draw.or(queue.time_per_draw);
        self.failures.extend(failures.into_iter().map(|(turn, failure)| (turn, queue.context, failure)));
    }
}
