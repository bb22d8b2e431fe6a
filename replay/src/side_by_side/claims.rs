//! What a piece of work may read or write. Two pieces are independent if neither writes what the other reaches.

use glreel_state_model::{ObjectId, ShareGroupId};
use glreel_stream::event::SurfaceId;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Resource {
    /// All work reads its share group, so writing this stands for writing any object in it.
    Group(ShareGroupId),
    Object(ObjectId),
    /// A surface is current on one thread at a time, so all work writes those of its context.
    Surface(SurfaceId),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

pub type Claim = (Resource, Access);

/// The claims of many calls.
#[derive(Default)]
pub struct Claims(FxHashMap<Resource, Access>);

impl Claims {
    pub fn add(&mut self, claims: &[Claim]) {
        for &(resource, access) in claims {
            let held = self.0.entry(resource).or_insert(access);
            *held = access.max(*held);
        }
    }

    pub fn conflict_with(&self, claims: &[Claim]) -> bool {
        claims
            .iter()
            .any(|(resource, access)| self.0.get(resource).is_some_and(|held| held.max(access) == &Access::Write))
    }
}
