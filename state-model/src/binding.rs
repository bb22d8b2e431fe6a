//! The places where a context or a container object refers to an object. Every such reference keeps its object alive.

use glreel_gl_api::bindings::{Part, Point};
use rustc_hash::FxHashMap;

use crate::ObjectId;

/// Units and indices stay below this. It is far above any driver's limits, and bounds what a damaged file can cost.
pub(crate) const MAX_INDEX: u32 = 1024;

/// Whether the unit or index of a point is below [`MAX_INDEX`].
#[inline]
pub(crate) fn is_possible(point: Point) -> bool {
    use Point::*;
    match point {
        Texture { unit, .. } | Sampler { unit } | Image { unit } | FixedArray { unit, .. } => unit < MAX_INDEX,
        IndexedBuffer { index, .. } | Query { index, .. } | VertexBuffer { index } => index < MAX_INDEX,
        _ => true,
    }
}

/// What is at a [`Point`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The object that is bound or attached.
    pub object: ObjectId,
    /// How much of the object.
    pub part: Part,
}

impl Binding {
    #[inline]
    pub(crate) fn of(object: Option<ObjectId>, part: Part) -> Option<Self> {
        object.map(|object| Self { object, part })
    }

    #[inline]
    pub(crate) fn whole(object: Option<ObjectId>) -> Option<Self> {
        Self::of(object, Part::Whole)
    }
}

/// The points that hold anything but name 0. Whoever changes them settles the counts with the store.
#[derive(Clone, Default)]
pub(crate) struct Bindings(FxHashMap<Point, Binding>);

impl Bindings {
    #[inline]
    pub fn get(&self, point: Point) -> Option<ObjectId> {
        self.0.get(&point).map(|binding| binding.object)
    }

    /// Returns the object that is left without a place: the old one or, at an impossible point, the new one.
    #[inline]
    #[must_use]
    pub fn replace(&mut self, point: Point, binding: Option<Binding>) -> Option<ObjectId> {
        let displaced = match binding {
            Some(binding) if is_possible(point) => self.0.insert(point, binding),
            Some(binding) => Some(binding),
            None => self.0.remove(&point),
        };
        displaced.map(|binding| binding.object)
    }

    pub fn bytes(&self) -> usize {
        crate::budget::of_map(&self.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Point, Binding)> {
        self.0.iter().map(|(&point, &binding)| (point, binding))
    }

    pub fn points_where(&self, wanted: impl Fn(Point, ObjectId) -> bool) -> Vec<Point> {
        self.iter().filter(|&(point, binding)| wanted(point, binding.object)).map(|(point, _)| point).collect()
    }

    pub fn sorted(&self) -> impl Iterator<Item = (Point, Binding)> + use<> {
        let mut all: Vec<_> = self.iter().collect();
        all.sort_unstable_by_key(|&(point, _)| point);
        all.into_iter()
    }
}
