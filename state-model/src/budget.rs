//! The limit on the memory that a capture can make the model, or anything that follows records beside it, hold.
//!
//! Keeping an exact count would slow every call. So a [`Budget`] is only charged with an estimate of what may have been
//! allocated, and is never refunded. Once the charges could have used up the room that was left, its owner weighs what
//! it really holds on a [`Scale`]. That takes one pass over the objects in millions of calls.

use std::collections::{BTreeMap, HashMap};
use std::{fmt, sync::LazyLock};

use glreel_stream::{CallNumber, Place, event::Resource};
use rustc_hash::FxHashSet;

/// The environment variable that gives another limit, in MiB.
pub const VARIABLE: &str = "GLREEL_STATE_MIB";
const USUAL_MIB: usize = 1024;

/// The charge for a call, an object or a binding. Whatever can allocate more than this is charged where it does.
pub const SMALL: usize = 512;
/// What an allocator adds to a block.
const OVERHEAD: usize = 16;

/// What memory is held for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are GL's words")]
pub enum Holding {
    Objects,
    Labels,
    Shaders,
    Programs,
    DisplayLists,
    Contexts,
}

impl fmt::Display for Holding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Objects => "objects",
            Self::Labels => "labels",
            Self::Shaders => "shader sources",
            Self::Programs => "programs and their uniforms",
            Self::DisplayLists => "display lists",
            Self::Contexts => "contexts and their stacks",
        })
    }
}

/// The state has passed the limit, and takes no more records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "by call {call}, the tracked state is past its limit of {} MiB, mostly with {largest}; choose an earlier frame, \
     or set {VARIABLE} to a higher limit",
    limit >> 20
)]
#[non_exhaustive]
pub struct OverBudget {
    /// The first call that was refused.
    pub call: CallNumber,
    /// The limit, in bytes.
    pub limit: usize,
    /// What holds the most.
    pub largest: Holding,
}

/// Tells when its owner has to be weighed.
#[derive(Clone, Copy)]
pub struct Budget {
    limit: usize,
    /// What can be charged before the next weighing.
    credit: i64,
    refusal: Option<OverBudget>,
}

impl Default for Budget {
    /// 1 GiB, or what `GLREEL_STATE_MIB` says.
    fn default() -> Self {
        static MIB: LazyLock<Option<usize>> = LazyLock::new(|| std::env::var(VARIABLE).ok()?.trim().parse().ok());
        Self::new(MIB.unwrap_or(USUAL_MIB).saturating_mul(1 << 20))
    }
}

impl Budget {
    /// The limit is in bytes.
    pub fn new(limit: usize) -> Self {
        Self { limit, credit: limit.try_into().unwrap_or(i64::MAX), refusal: None }
    }

    /// Notes that up to so many bytes may have been allocated.
    #[inline]
    pub fn charge(&mut self, bytes: usize) {
        self.credit -= bytes as i64;
    }

    /// Whether the owner has to [settle](Self::settle) before it takes another record.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.credit < 0
    }

    /// Whether the record under way has been charged so much that it has to stop short.
    pub(crate) fn is_overdrawn(&self) -> bool {
        self.credit < -((USUAL_MIB as i64) << 20)
    }

    /// The budget from here on, given what `weigh` finds. A refusal is final.
    pub fn settle(self, place: Place, weigh: impl FnOnce(&mut Scale)) -> Self {
        if self.refusal.is_some() {
            return self;
        }
        let (mut scale, limit) = (Scale::default(), self.limit);
        weigh(&mut scale);
        match limit.checked_sub(scale.total()) {
            // With no least credit, a state just within the limit would be weighed at every call.
            Some(room) => Self { limit, ..Self::new(room.max(limit / 4)) },
            None => Self {
                limit,
                credit: -1,
                refusal: Some(OverBudget { call: place.call, limit, largest: scale.largest() }),
            },
        }
    }

    /// Fails once a weighing has found the limit passed.
    pub fn check(&self) -> Result<(), OverBudget> {
        self.refusal.map_or(Ok(()), Err)
    }
}

/// Adds up the memory that something holds.
#[derive(Default)]
pub struct Scale {
    bytes: BTreeMap<Holding, usize>,
    /// The address and size of each shared value. A value and its first field have one address.
    shared: FxHashSet<(usize, usize)>,
}

impl Scale {
    /// Adds so many bytes.
    pub fn add(&mut self, holding: Holding, bytes: usize) {
        *self.bytes.entry(holding).or_default() += bytes;
    }

    /// Whether a shared value has yet to be counted.
    pub fn is_new<T: ?Sized>(&mut self, shared: &T) -> bool {
        self.shared.insert((std::ptr::from_ref(shared).addr(), size_of_val(shared)))
    }

    pub(crate) fn total(&self) -> usize {
        self.bytes.values().sum()
    }

    fn largest(&self) -> Holding {
        self.bytes.iter().max_by_key(|&(_, bytes)| bytes).map_or(Holding::Objects, |(&holding, _)| holding)
    }
}

/// The bytes of an allocation for so many values.
pub fn block<T>(count: usize) -> usize {
    if count == 0 { 0 } else { count * size_of::<T>() + OVERHEAD }
}

/// The bytes of a vector, without what its values point to.
pub fn of_vec<T>(values: &Vec<T>) -> usize {
    block::<T>(values.capacity())
}

/// The same for a hash map, which keeps an eighth of its table empty.
pub fn of_map<K, V, S>(map: &HashMap<K, V, S>) -> usize {
    block::<(K, V, u8)>(map.capacity() * 8 / 7)
}

/// The same for a tree, whose nodes are at least half full.
pub fn of_tree<K, V>(tree: &BTreeMap<K, V>) -> usize {
    const NODE: usize = 11;
    block::<(K, V)>(if tree.is_empty() { 0 } else { NODE.max(2 * tree.len()) })
}

/// The bytes of a link's resources.
pub fn of_resources(resources: &[Resource]) -> usize {
    let own = |resource: &Resource| block::<u8>(resource.name.len()) + block::<i32>(resource.numbers.len());
    block::<Resource>(resources.len()) + resources.iter().map(own).sum::<usize>()
}
