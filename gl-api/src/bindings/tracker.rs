//! The names bound in one context, for those who cannot afford the whole model.

use std::ops::Range;

use super::{Change, MultiBind, Point, binds, changes, delete_unbinds, deleted_class};
use crate::{Args, Class, Cmd, buffers, enums::*, textures};

/// The points that have no target, unit or index. The table of names starts with these.
const SINGLE: [Point; 7] = [
    Point::Program,
    Point::Pipeline,
    Point::VertexArray,
    Point::DrawFramebuffer,
    Point::ReadFramebuffer,
    Point::Renderbuffer,
    Point::TransformFeedback,
];
/// Drivers differ on whether the transform feedback buffers belong to their object, so those are left out.
const INDEXED_TARGETS: [u32; 3] = [GL_UNIFORM_BUFFER, GL_SHADER_STORAGE_BUFFER, GL_ATOMIC_COUNTER_BUFFER];

const FIRST_BUFFER: usize = SINGLE.len();
const FIRST_INDEXED: usize = FIRST_BUFFER + buffers::TARGETS.len();
const FIRST_UNIT: usize = FIRST_INDEXED + INDEXED_TARGETS.len() * Tracker::MAX_INDICES as usize;
/// A unit has each texture target, and then its sampler.
const UNIT_LEN: usize = textures::TARGETS.len() + 1;

/// Where a point stands in the table, if it is tracked.
#[inline(always)]
fn slot(point: Point) -> Option<usize> {
    let in_unit = |unit: u32, at| (unit < Tracker::MAX_UNITS).then(|| FIRST_UNIT + unit as usize * UNIT_LEN + at);
    match point {
        Point::Texture { unit, target } => in_unit(unit, textures::target_index(target)?),
        Point::Sampler { unit } => in_unit(unit, UNIT_LEN - 1),
        Point::Buffer { target } => Some(FIRST_BUFFER + buffers::target_index(target)?),
        Point::IndexedBuffer { target, index: index @ ..Tracker::MAX_INDICES } => {
            let row = INDEXED_TARGETS.iter().position(|&other| other == target)?;
            Some(FIRST_INDEXED + row * Tracker::MAX_INDICES as usize + index as usize)
        }
        _ => SINGLE.iter().position(|&other| other == point),
    }
}

fn class_at(slot: usize) -> Class {
    match slot {
        ..FIRST_BUFFER => SINGLE[slot].class(),
        FIRST_BUFFER..FIRST_UNIT => Class::Buffer,
        _ if (slot - FIRST_UNIT) % UNIT_LEN == UNIT_LEN - 1 => Class::Sampler,
        _ => Class::Texture,
    }
}

/// The name at each point that decides what a call acts on: buffers, textures, samplers, framebuffers, the
/// renderbuffer, the vertex array, the transform feedback, the program and the pipeline.
///
/// A tracker knows no objects. Where only they could tell, as for the element buffer of a vertex array that has just
/// been bound, the point becomes unknown until [`Tracker::set`] is told. It allocates only when a higher unit is used.
#[derive(Clone)]
pub struct Tracker {
    names: Vec<Option<u32>>,
    /// The name at every point past the end of `names`.
    rest: Option<u32>,
    active_unit: Option<u32>,
    units: u32,
}

/// A new context, which has name 0 everywhere.
impl Default for Tracker {
    fn default() -> Self {
        Self { names: Vec::new(), rest: Some(0), active_unit: Some(0), units: 0 }
    }
}

impl Tracker {
    /// Texture units from here on are not tracked.
    pub const MAX_UNITS: u32 = 256;
    /// Indexed buffer points from here on are not tracked.
    pub const MAX_INDICES: u32 = 96;

    /// Whether a command or its aliases can change a tracked point. Such a call goes to [`Self::follow`] or, if it has
    /// a [`deleted_class`], to [`Self::delete`] or [`Self::forget_name`].
    pub const fn follows(cmd: Cmd) -> bool {
        match cmd.canonical() {
            Cmd::glBindImageTexture | Cmd::glBindImageTextures => false,
            Cmd::glTransformFeedbackBufferBase | Cmd::glTransformFeedbackBufferRange => false,
            Cmd::glBindProgramARB | Cmd::glBindFragmentShaderATI => false,
            Cmd::glBeginQuery | Cmd::glBeginQueryIndexed | Cmd::glEndQuery | Cmd::glEndQueryIndexed => false,
            Cmd::glBeginConditionalRender | Cmd::glBeginConditionalRenderNVX | Cmd::glEndConditionalRender => false,
            canonical => binds(cmd) || Self::loses_track(canonical) || deleted_class(cmd).is_some(),
        }
    }

    /// Whether a canonical command sets points from attribute stacks or display lists, which a tracker does not keep.
    #[inline(always)]
    pub const fn loses_track(canonical: Cmd) -> bool {
        matches!(
            canonical,
            Cmd::glPopAttrib
                | Cmd::glPopClientAttrib
                | Cmd::glClientAttribDefaultEXT
                | Cmd::glPushClientAttribDefaultEXT
                | Cmd::glCallList
                | Cmd::glCallLists
        )
    }

    /// The name at a point, unless that is unknown or not tracked.
    #[inline(always)]
    pub fn get(&self, point: Point) -> Option<u32> {
        self.names.get(slot(point)?).copied().unwrap_or(self.rest)
    }

    /// Gives a point a name, or makes it unknown.
    #[inline(always)]
    pub fn set(&mut self, point: Point, name: Option<u32>) {
        let Some(slot) = slot(point) else { return };
        match self.names.get_mut(slot) {
            Some(entry) => *entry = name,
            None => self.grow(slot, name),
        }
    }

    #[cold]
    fn grow(&mut self, slot: usize, name: Option<u32>) {
        self.names.resize(slot, self.rest);
        self.names.push(name);
    }

    /// The active texture unit, from 0, unless it is unknown.
    #[inline(always)]
    pub fn active_unit(&self) -> Option<u32> {
        self.active_unit
    }

    /// Takes the driver's word for the active texture unit.
    pub fn set_active_unit(&mut self, unit: u32) {
        self.active_unit = Some(unit);
    }

    /// One more than the highest texture unit that a call has activated or given a texture.
    pub fn units_in_use(&self) -> u32 {
        self.units
    }

    /// Whether a texture of this name is bound to a unit, or could be.
    pub fn may_have_texture(&self, name: u32) -> bool {
        let could_be = |(slot, bound): (usize, &Option<u32>)| {
            bound.is_none_or(|bound| bound == name) && class_at(slot) == Class::Texture
        };
        self.rest.is_none() || self.names.iter().enumerate().skip(FIRST_UNIT).any(could_be)
    }

    /// Follows a call that had an effect. Its command must be the canonical one.
    #[inline(always)]
    pub fn follow(&mut self, args: Args) {
        if Self::loses_track(args.cmd) {
            return self.forget_all();
        }
        changes(
            args,
            self.active_unit.unwrap_or(u32::MAX),
            #[inline(always)]
            |change| self.apply(change),
        );
    }

    /// Follows one of a call's [`changes`].
    #[inline(always)]
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::ActiveUnit(unit) => {
                (self.active_unit, self.units) = (Some(unit), self.units.max(unit.wrapping_add(1)))
            }
            Change::Bind { point: point @ Point::Texture { unit, .. }, name, .. } => {
                self.units = self.units.max(unit.wrapping_add(1));
                match unit {
                    // The active unit is unknown, so any unit may have the texture now.
                    u32::MAX => self.names.iter_mut().skip(FIRST_UNIT).for_each(|name| *name = None),
                    _ => self.set(point, Some(name)),
                }
            }
            // Drivers differ on what `GL_EXT_separate_shader_objects` does to the program and the pipeline in use.
            Change::Bind { point: Point::Stage { .. } | Point::ActiveProgram, .. } => self.forget_all(),
            Change::Bind { point, name, .. } => {
                self.set(point, Some(name));
                if point == Point::VertexArray {
                    self.set(Point::ELEMENTS, None);
                }
            }
            Change::Attach { point, .. } => self.set(point, None),
            Change::TextureUnit { unit, .. } => self.forget_row(MultiBind::Textures, unit..unit.saturating_add(1)),
            Change::MultiBind { row, first, count, .. } => self.forget_row(row, first..first.saturating_add(count)),
        }
    }

    /// A tracker cannot tell which target a texture has, nor which entries of a multi-bind were bad.
    fn forget_row(&mut self, row: MultiBind, indices: Range<u32>) {
        let tracked = indices.start..indices.end.min(Self::MAX_UNITS);
        match row {
            MultiBind::Textures => {
                self.units = self.units.max(indices.end);
                for unit in tracked {
                    textures::TARGETS.iter().for_each(|&(target, _)| self.set(Point::Texture { unit, target }, None));
                }
            }
            MultiBind::Samplers => tracked.for_each(|unit| self.set(Point::Sampler { unit }, None)),
            MultiBind::Images => {}
            MultiBind::Buffers(target) => {
                tracked.for_each(|index| self.set(Point::IndexedBuffer { target, index }, None));
                // Some drivers set the generic point, against the specification.
                self.set(Point::Buffer { target }, None);
            }
        }
    }

    /// Makes every point unknown, and the active unit too.
    pub fn forget_all(&mut self) {
        self.names.fill(None);
        (self.rest, self.active_unit) = (None, None);
    }

    /// Follows the deletion of an object, as the specification has it.
    pub fn delete(&mut self, class: Class, name: u32) {
        self.unbind(class, name, Some(0));
    }

    /// Makes unknown each point that a deletion may have changed in a real driver. A point can hold an older object of
    /// the same name, which another context deleted, and then keeps it.
    pub fn forget_name(&mut self, class: Class, name: u32) {
        self.unbind(class, name, None);
        // Mesa empties an indexed point as `glBindBufferBase` would, and so empties the generic point too.
        if class == Class::Buffer {
            INDEXED_TARGETS.into_iter().for_each(|target| self.set(Point::Buffer { target }, None));
        }
    }

    fn unbind(&mut self, class: Class, name: u32, replacement: Option<u32>) {
        if name == 0 || !delete_unbinds(class) {
            return;
        }
        if class == Class::VertexArray && self.get(Point::VertexArray).is_none_or(|bound| bound == name) {
            self.set(Point::ELEMENTS, None);
        }
        for (slot, bound) in self.names.iter_mut().enumerate() {
            if *bound == Some(name) && class_at(slot) == class {
                *bound = replacement;
            }
        }
    }
}
