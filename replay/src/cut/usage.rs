//! What the frames of a cut touch.

use std::collections::BTreeSet;

use glreel_state_model::{ContextId, ObjectId};
use glreel_stream::event::SurfaceId;
use rustc_hash::FxHashSet;

use crate::Aspect;

#[derive(Default)]
pub struct Usage {
    pub objects: FxHashSet<ObjectId>,
    /// Those whose state is restored. The others of their share groups are only created.
    pub contexts: BTreeSet<ContextId>,
    pub surfaces: BTreeSet<SurfaceId>,
    /// The back buffers that the frames clear whole before anything can see them.
    pub cleared: Vec<(SurfaceId, Aspect)>,
}
