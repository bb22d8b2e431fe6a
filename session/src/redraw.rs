//! Runs a draw again with something changed, and then puts everything back.
//!
//! [`Session::walk`] stops just before each draw, and lends out a [`Redraw`]. The caller changes state through
//! [`Changes`], which undo themselves, and counts what the draw does or sends it to a [`Scratch`] framebuffer.

mod changes;
mod completeness;
mod lists;
mod positions;
pub mod programs;
mod scratch;
mod target;
pub mod textures;
mod variants;
mod walk;

use glreel_gl_api::caps::{Caps, NEVER};
use glreel_gl_api::{Args, Cmd, Traits, buffers, dispatch::GL, enums::*};
use glreel_state_model::{Context, ContextId, Feedback, Model, Object, Point};
use glreel_stream::{Call, CallNumber, owned::OwnedRecord};

use crate::{Session, reach::Draw};
pub use changes::Changes;
pub use positions::{Positions, feed_back};
pub use scratch::Scratch;
pub use target::Target;
pub use variants::Variant;
use walk::History;
pub use walk::{Walker, not_a_draw, stop_if};

/// A result that may be unavailable, with the reason as a clause such as "its shaders write to memory".
pub type Attempt<T> = Result<T, String>;

/// A draw that is about to be replayed. Its context is current, and [`GL`] leads to it.
pub struct Redraw<'a> {
    session: &'a mut Session,
    /// One call, or a primitive from its `glBegin` to its `glEnd`.
    records: &'a [OwnedRecord],
    history: &'a mut History,
    context: ContextId,
    pub caps: &'a Caps,
}

/// A query of our own that has ended. The driver works on while its result is not asked for.
pub struct Count<'a>(u32, &'a Caps);

impl Count<'_> {
    pub fn get(&self) -> u64 {
        buffers::query_result(&GL, self.1, spelled(self.1, Cmd::glGetQueryObjectuiv), self.0) & u64::from(u32::MAX)
    }
}

impl Drop for Count<'_> {
    fn drop(&mut self) {
        GL.delete(spelled(self.1, Cmd::glDeleteQueries), self.0);
    }
}

pub fn spelled(caps: &Caps, cmd: Cmd) -> Cmd {
    caps.spelling(cmd).unwrap_or(cmd)
}

const SAMPLE_QUERIES: [u32; 3] = [GL_SAMPLES_PASSED, GL_ANY_SAMPLES_PASSED, GL_ANY_SAMPLES_PASSED_CONSERVATIVE];

impl<'a> Redraw<'a> {
    /// The session, which has replayed everything before the draw.
    pub fn session(&self) -> &Session {
        self.session
    }

    pub fn model(&self) -> &Model {
        self.session.model()
    }

    pub fn context(&self) -> &Context {
        self.model().context(self.context).expect("a draw has a context")
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = Call<'a>> + use<'a> {
        self.records.iter().filter_map(OwnedRecord::as_call)
    }

    /// The call that draws, or the `glBegin`.
    pub fn first_call(&self) -> Call<'a> {
        self.calls().next().expect("a draw starts with a call")
    }

    /// The call that stands for the draw. A primitive is drawn by the call that ends it.
    pub fn last_call(&self) -> Call<'a> {
        self.calls().next_back().expect("a draw starts with a call")
    }

    pub fn includes(&self, call: CallNumber) -> bool {
        (self.first_call().place.call..=self.last_call().place.call).contains(&call)
    }

    /// Gives `work` the arguments of the first call as the driver would get them.
    pub fn with_live_args<T>(&mut self, work: impl FnOnce(Args) -> T) -> Attempt<T> {
        let call = self.first_call();
        self.session.replayer_mut().with_live_args(&call, work).ok_or_else(|| "the call cannot be replayed".to_owned())
    }

    pub fn changes(&self) -> Changes<'a> {
        Changes::new(self.caps)
    }

    pub fn has_legacy(&self) -> bool {
        self.caps.fixed_function && !self.caps.es
    }

    fn is_active(&self, target: u32) -> bool {
        self.context().bound(Point::Query { target, index: 0 }).is_some()
    }

    /// Whether the program counts the draw's samples or primitives with a query.
    pub fn is_counted(&self) -> bool {
        SAMPLE_QUERIES.into_iter().chain([GL_PRIMITIVES_GENERATED]).any(|target| self.is_active(target))
    }

    pub fn feeds_back(&self) -> bool {
        let feedback = self.model().container(self.context(), Point::TransformFeedback);
        feedback.and_then(Object::feedback) == Some(Feedback::Active)
    }

    /// Why the draw cannot be made twice, if it cannot.
    fn obstacle(&self) -> Option<String> {
        let (call, context) = (self.first_call(), self.context());
        let Some(draw) = Draw::of(&call, context) else { return Some("it raised a GL error".to_owned()) };
        let may_store = context.bindings().any(|(point, _)| match point {
            Point::IndexedBuffer { target, .. } => target != GL_UNIFORM_BUFFER,
            other => matches!(other, Point::Image { .. }),
        });
        let reached = if may_store { draw.reach(self.model(), context) } else { Vec::new() };
        let is_feedback = |point| matches!(point, Point::IndexedBuffer { target: GL_TRANSFORM_FEEDBACK_BUFFER, .. });
        let stack_is_full = || GL.integer(GL_ATTRIB_STACK_DEPTH) >= GL.integer(GL_MAX_ATTRIB_STACK_DEPTH);
        let reason = match () {
            () if context.open_list().is_some() => "it is drawn while a display list is compiled",
            () if self.has_legacy() && GL.integer(GL_RENDER_MODE) as u32 != GL_RENDER => {
                "it is drawn for selection or feedback"
            }
            () if reached.iter().any(|it| !is_feedback(it.point) && it.is_stored_to(&reached)) => {
                "its shaders may write to a buffer or an image, which a second run would repeat"
            }
            () if self.feeds_back() && self.caps.spelling(Cmd::glPauseTransformFeedback).is_none() => {
                "the context cannot pause its transform feedback"
            }
            () if self.history.would_lose_count() && SAMPLE_QUERIES.into_iter().any(|it| self.is_active(it)) => {
                "it is within an occlusion query whose count later draws may depend on"
            }
            () if context.is_enabled(GL_STENCIL_TEST_TWO_SIDE_EXT) => "it uses GL_EXT_stencil_two_side",
            () if self.attribute_groups() != 0 && stack_is_full() => "the attribute stack is full",
            () => return self.history.lists.obstacle(context, self.calls()),
        };
        Some(reason.to_owned())
    }

    /// Readies the context for [`Self::run`], until the result is dropped. It fails if the draw cannot be repeated.
    pub fn prepare(&self) -> Attempt<Changes<'a>> {
        if let Some(obstacle) = self.obstacle() {
            return Err(obstacle);
        }
        let mut changes = self.changes();
        if self.feeds_back() {
            GL.call(spelled(self.caps, Cmd::glPauseTransformFeedback), &[]);
            changes.later(Cmd::glResumeTransformFeedback, &[]);
        }
        // Queries do not nest, so the program's own starts again afterwards.
        for target in SAMPLE_QUERIES.into_iter().filter(|&target| self.is_active(target)) {
            let query = GL.get(spelled(self.caps, Cmd::glGetQueryiv), &[target, GL_CURRENT_QUERY]);
            GL.call(spelled(self.caps, Cmd::glEndQuery), &[target]);
            changes.later(Cmd::glBeginQuery, &[target, query]);
        }
        Ok(changes)
    }

    /// The legacy state that the draw itself may set.
    fn attribute_groups(&self) -> u32 {
        match self.first_call().cmd {
            _ if !self.has_legacy() => 0,
            _ if self.calls().any(|call| call.cmd.calls_lists()) => GL_ALL_ATTRIB_BITS,
            cmd if cmd.is(Traits::DRAW) => 0,
            _ => GL_CURRENT_BIT | GL_LIGHTING_BIT,
        }
    }

    /// Makes the draw once, after [`Self::prepare`]. It writes wherever the masks let it.
    pub fn run(&mut self) -> Attempt<()> {
        self.run_as(None)
    }

    /// Makes a primitive that starts with `glBegin` once, with another mode if one is given.
    pub fn run_as(&mut self, mode: Option<u32>) -> Attempt<()> {
        let mut changes = self.changes();
        // An error of our own must not be taken for the draw's.
        GL.error();
        if let groups @ 1.. = self.attribute_groups() {
            GL.call(Cmd::glPushAttrib, &[groups]);
            changes.later(Cmd::glPopAttrib, &[]);
        }
        if self.history.lists.moves_matrix(self.context(), self.calls()) {
            GL.call(Cmd::glPushMatrix, &[]);
            changes.later(Cmd::glPopMatrix, &[]);
        }
        if let Some(mode) = mode {
            GL.call(Cmd::glBegin, &[mode]);
        }
        let (replayer, records) = (self.session.replayer_mut(), &self.records[usize::from(mode.is_some())..]);
        let problems = Vec::from_iter(records.iter().filter_map(|it| replayer.repeat(&it.as_record()).err()));
        problems.into_iter().next().map_or(Ok(()), |problem| Err(format!("it fails when it is made again: {problem}")))
    }

    fn count(&mut self, target: u32) -> Attempt<Count<'a>> {
        let query = Count(GL.get(spelled(self.caps, Cmd::glGenQueries), &[1]), self.caps);
        GL.call(spelled(self.caps, Cmd::glBeginQuery), &[target, query.0]);
        let ran = self.run();
        GL.call(spelled(self.caps, Cmd::glEndQuery), &[target]);
        ran.map(|()| query)
    }

    /// Whether [`Self::count_samples`] gives a number. GLES tells only whether there are any, as 0 or 1.
    pub fn counts_exactly(&self) -> bool {
        self.caps.since(15, NEVER, &[])
    }

    /// Makes the draw, and counts the samples that pass every test.
    pub fn count_samples(&mut self) -> Attempt<Count<'a>> {
        match self.caps.since(15, 30, &["GL_EXT_occlusion_query_boolean"]) {
            true => self.count(if self.counts_exactly() { GL_SAMPLES_PASSED } else { GL_ANY_SAMPLES_PASSED }),
            false => Err("the context has no occlusion queries".to_owned()),
        }
    }

    /// How many primitives leave the vertex stages, where the context can count them.
    pub fn count_primitives(&mut self) -> Option<u64> {
        if !self.caps.since(30, 32, &["GL_OES_geometry_shader"]) || self.is_active(GL_PRIMITIVES_GENERATED) {
            return None;
        }
        let mut changes = self.changes();
        changes.switch(GL_RASTERIZER_DISCARD, true);
        self.count(GL_PRIMITIVES_GENERATED).ok().map(|count| count.get())
    }
}
