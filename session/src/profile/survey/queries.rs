//! Decides which of the program's own queries can make way for the profiler's, with no change to what is drawn.
//!
//! A replay takes no decision from a result that the program read. So only what uses one on the GPU matters.

use glreel_gl_api::{Class, Cmd, Family, enums::*};
use glreel_state_model::{Context, ContextId, Model, ObjectId};
use glreel_stream::{Call, Pointer, event::Profile};
use rustc_hash::FxHashMap;

use crate::profile::meters::counts::{counts_samples, is_counted};
use crate::profile::plan::Edit;

/// A query, from its beginning to its end.
#[derive(Default)]
struct Run {
    target: u32,
    begin: u64,
    end: Option<u64>,
    /// The draws within the query, as positions in the plan.
    draws: Vec<usize>,
    has_uncounted_draws: bool,
    /// The records that begin conditional rendering on the query.
    conditions: Vec<u64>,
    /// Whether the query's result is used in a way that the profiler's counts cannot stand in for.
    is_needed: bool,
}

#[derive(Default)]
pub struct Queries {
    runs: Vec<Run>,
    /// The context and target of each run that is active.
    active: Vec<(ContextId, u32, usize)>,
    latest: FxHashMap<ObjectId, usize>,
    /// The record that began each context's conditional rendering.
    conditions: FxHashMap<ContextId, u64>,
    edits: FxHashMap<u64, Edit>,
    /// Whether a display list holds query calls, which cannot be left out of it.
    pub are_listed: bool,
}

impl Queries {
    /// Follows a call that had an effect, after the model has taken it.
    pub fn follow(&mut self, position: u64, call: &Call, context: &Context, model: &Model) {
        let (cmd, id) = (call.cmd.canonical(), context.id());
        let query = |at| model.find(id, Class::Query, call.arg::<u32>(at).into()).map(|query| query.id());
        let run = |at| query(at).and_then(|query| self.latest.get(&query).copied());
        let is_indexed = matches!(cmd, Cmd::glBeginQueryIndexed | Cmd::glEndQueryIndexed);
        match cmd {
            // The profiler counts only the first vertex stream.
            _ if is_indexed && call.arg::<u32>(1) != 0 => {}
            Cmd::glBeginQuery | Cmd::glBeginQueryIndexed => {
                let (target, query) = (call.arg(0), query(if is_indexed { 2 } else { 1 }));
                self.latest.extend(query.map(|query| (query, self.runs.len())));
                self.active.retain(|active| (active.0, active.1) != (id, target));
                self.active.push((id, target, self.runs.len()));
                self.runs.push(Run { target, begin: position, ..Run::default() });
            }
            Cmd::glEndQuery | Cmd::glEndQueryIndexed => {
                if let Some(at) = self.active.iter().position(|active| (active.0, active.1) == (id, call.arg(0))) {
                    self.runs[self.active.swap_remove(at).2].end = Some(position);
                }
            }
            Cmd::glBeginConditionalRender | Cmd::glBeginConditionalRenderNVX => {
                if let Some(run) = run(0).map(|at| &mut self.runs[at]) {
                    let is_plain = cmd == Cmd::glBeginConditionalRenderNVX
                        || (GL_QUERY_WAIT..=GL_QUERY_BY_REGION_NO_WAIT).contains(&call.arg(1));
                    // GLES cannot count samples.
                    run.is_needed |= !is_plain || run.has_uncounted_draws || context.request().profile == Profile::Es;
                    run.conditions.push(position);
                    self.conditions.insert(id, position);
                }
            }
            Cmd::glEndConditionalRender => {
                self.edits.extend(self.conditions.remove(&id).map(|begin| (position, Edit::EndCondition { begin })));
            }
            _ => {
                let to_buffer = cmd.family() == Family::GetQueryBufferObject
                    || cmd.family() == Family::GetQueryObject && matches!(call.pointer(2), Pointer::Address(_));
                if let Some(at) = to_buffer.then(|| run(0)).flatten() {
                    self.runs[at].is_needed = true;
                }
                return;
            }
        }
        self.are_listed |= context.open_list().is_some();
    }

    /// `counted` is the draw's position in the plan, if its samples will be counted.
    pub fn drew(&mut self, context: ContextId, counted: Option<usize>) {
        for &(_, _, run) in self.active.iter().filter(|active| active.0 == context && counts_samples(active.1)) {
            self.runs[run].draws.extend(counted);
            self.runs[run].has_uncounted_draws |= counted.is_none();
        }
    }

    /// Forgets the queries that are live, at a cut's set-up.
    pub fn start_again(&mut self) {
        (self.active, self.latest, self.conditions) = Default::default();
    }

    pub fn into_edits(mut self) -> FxHashMap<u64, Edit> {
        for run in self.runs.into_iter().filter(|run| is_counted(run.target) && !run.is_needed && !self.are_listed) {
            self.edits.insert(run.begin, Edit::EndAtOnce { target: run.target });
            self.edits.extend(run.end.map(|end| (end, Edit::Skip)));
            self.edits.extend(run.conditions.iter().map(|&at| (at, Edit::BeginCondition { draws: run.draws.clone() })));
        }
        self.edits
    }
}
