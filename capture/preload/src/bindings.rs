//! Notices calls that escaped the hooks, by comparing the driver's bindings with those that the recorded calls made.
//!
//! Capture looks before each of a context's first calls, at each draw of its first frames, and then at each swap and a
//! sample of the calls that draw or upload. The first escape that it finds turns on reconciliation, as `--reconcile`
//! does: it looks before every call that could depend on a binding, and records the missing bind.

mod points;

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Args, Cmd, Scalar, Traits, buffers, textures};
use glreel_stream::event::Event;

use crate::context::Context;
use crate::memory;
use points::{Limits, Point};

/// Left so by a call whose effect is not followed here. The driver is then believed.
const UNKNOWN: u32 = u32::MAX;
/// How many points are compared, in all, before a context's calls are no longer looked at one by one. That takes a
/// few milliseconds.
const FIRST_POINTS: u32 = 100_000;
/// Every draw is looked at in so many frames, but in no more than so many draws.
const FIRST_FRAMES: u32 = 3;
const FIRST_DRAWS: u32 = 10_000;
/// Later, one call in so many is. It is prime, so as not to fall in step with a loop.
const SAMPLE_PERIOD: u32 = 127;
/// A look at everything covers this many texture units, even if no recorded call has used them.
const RECONCILED_UNITS: u32 = 32;
/// A program with one escaping function trips on it in every frame.
const MAX_REPORTS: u32 = 1000;

#[derive(Default)]
pub struct Bindings {
    /// By [`Point::slot`].
    recorded: Vec<u32>,
    limits: Option<Limits>,
    /// One more than the highest texture unit that was seen in use.
    units: u32,
    compared: u32,
    swaps: u32,
    samples: u32,
    reports: u32,
}

/// How many texture units and indexed points a comparison covers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    ActiveUnit,
    InUse,
    Everything,
}

/// Whether a command can change a binding.
pub const fn changes(cmd: Cmd) -> bool {
    cmd.is(Traits::DELETES)
        || unsettles(cmd)
        || matches!(
            cmd.canonical(),
            Cmd::glActiveTexture
                | Cmd::glBindTexture
                | Cmd::glBindMultiTextureEXT
                | Cmd::glBindTextureUnit
                | Cmd::glBindSampler
                | Cmd::glBindBuffer
                | Cmd::glBindBufferBase
                | Cmd::glBindBufferRange
                | Cmd::glBindBufferOffsetEXT
                | Cmd::glVertexArrayElementBuffer
                | Cmd::glUseProgram
                | Cmd::glBindProgramPipeline
                | Cmd::glBindVertexArray
                | Cmd::glBindFramebuffer
                | Cmd::glBindRenderbuffer
                | Cmd::glBindTransformFeedback
                | Cmd::glCallList
                | Cmd::glCallLists
        )
}

/// Whether a command can change many bindings in ways that are not worth following.
const fn unsettles(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glPopAttrib
            | Cmd::glPopClientAttrib
            | Cmd::glClientAttribDefaultEXT
            | Cmd::glPushClientAttribDefaultEXT
            | Cmd::glBindTextures
            | Cmd::glBindSamplers
            | Cmd::glBindBuffersBase
            | Cmd::glBindBuffersRange
            | Cmd::glActiveProgramEXT
            | Cmd::glUseShaderProgramEXT
    )
}

impl Bindings {
    pub fn units_in_use(&self) -> u32 {
        self.units.clamp(1, points::MAX_UNITS)
    }

    pub fn may_have_texture(&self, name: u32) -> bool {
        let mut on_units = self.recorded.iter().skip(Point::Texture { unit: 0, target: 0 }.slot());
        self.beyond() == UNKNOWN || on_units.any(|&recorded| recorded == name || recorded == UNKNOWN)
    }

    #[inline(always)]
    fn set(&mut self, point: Point, name: u32) {
        match self.recorded.get_mut(point.slot()) {
            Some(recorded) => *recorded = name,
            None => self.grow(point, name),
        }
    }

    /// Whatever unsettled the known points may have set the new ones.
    #[cold]
    fn grow(&mut self, point: Point, name: u32) {
        self.recorded.resize(point.slot() + 1, self.beyond());
        self.recorded[point.slot()] = name;
    }

    fn beyond(&self) -> u32 {
        self.recorded.get(Point::Unseen.slot()).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn get(&self, point: Point) -> u32 {
        self.recorded.get(point.slot()).copied().unwrap_or_else(|| self.beyond())
    }

    fn unsettle(&mut self) {
        self.set(Point::Unseen, UNKNOWN);
        self.recorded.fill(UNKNOWN);
    }

    #[inline(always)]
    fn bind_texture(&mut self, unit: u32, target: u32, name: u32) {
        self.units = self.units.max(unit.wrapping_add(1));
        match textures::target_index(target) {
            Some(target) if unit < points::MAX_UNITS => self.set(Point::Texture { unit, target }, name),
            // The active unit is unknown, and so is every texture now.
            _ => self
                .recorded
                .iter_mut()
                .skip(Point::Texture { unit: 0, target: 0 }.slot())
                .for_each(|name| *name = UNKNOWN),
        }
    }

    /// A name of any class is enough to doubt a point, which is simpler than being right about sharing.
    fn deleted(&mut self, args: Args) {
        let names = match args.slots {
            &[count, names] if args.cmd.info().params[1].is_pointer() => {
                memory::checked(args.slots, names, count * 4).unwrap_or_default()
            }
            _ => return,
        };
        for name in Scalar::U32.elements(names).filter(|&name| name != 0) {
            self.recorded
                .iter_mut()
                .filter(|recorded| u64::from(**recorded) == name)
                .for_each(|recorded| *recorded = UNKNOWN);
        }
        let doubted: &[u32] = match args.cmd.canonical() {
            Cmd::glDeleteVertexArrays => &[GL_ELEMENT_ARRAY_BUFFER],
            // Mesa empties an indexed point as glBindBufferBase would, and so empties its general one too.
            Cmd::glDeleteBuffers => &[GL_UNIFORM_BUFFER, GL_SHADER_STORAGE_BUFFER, GL_ATOMIC_COUNTER_BUFFER],
            _ => &[],
        };
        doubted
            .iter()
            .filter_map(|&target| buffers::target_index(target))
            .for_each(|target| self.set(Point::Buffer(target), UNKNOWN));
    }

    #[inline(always)]
    fn apply(&mut self, args: Args) {
        let [first, second] = [0, 1].map(|at| args.slots.get(at).copied().unwrap_or(0) as u32);
        match args.cmd {
            Cmd::glActiveTexture => {
                self.set(Point::ActiveUnit, first.wrapping_sub(GL_TEXTURE0));
                self.units = self.units.max(first.wrapping_sub(GL_TEXTURE0 - 1));
            }
            Cmd::glBindTexture => self.bind_texture(self.get(Point::ActiveUnit), first, second),
            Cmd::glBindMultiTextureEXT => self.bind_texture(first.wrapping_sub(GL_TEXTURE0), second, args.at(2u8)),
            Cmd::glBindTextureUnit => {
                textures::TARGETS.iter().for_each(|&(target, _)| self.bind_texture(first, target, UNKNOWN))
            }
            Cmd::glBindSampler if first < points::MAX_UNITS => self.set(Point::Sampler { unit: first }, second),
            Cmd::glBindBuffer => {
                buffers::target_index(first).into_iter().for_each(|target| self.set(Point::Buffer(target), second))
            }
            Cmd::glBindBufferBase | Cmd::glBindBufferRange | Cmd::glBindBufferOffsetEXT => {
                let points = [buffers::target_index(first).map(Point::Buffer), Point::indexed(first, second)];
                points.into_iter().flatten().for_each(|point| self.set(point, args.at(2u8)));
            }
            Cmd::glVertexArrayElementBuffer => self.set(Point::ELEMENTS, UNKNOWN),
            Cmd::glBindVertexArray => [(Point::VertexArray, first), (Point::ELEMENTS, UNKNOWN)]
                .into_iter()
                .for_each(|(point, name)| self.set(point, name)),
            Cmd::glUseProgram => self.set(Point::Program, first),
            Cmd::glBindProgramPipeline => self.set(Point::Pipeline, first),
            Cmd::glBindRenderbuffer => self.set(Point::Renderbuffer, second),
            Cmd::glBindTransformFeedback => self.set(Point::TransformFeedback, second),
            Cmd::glBindFramebuffer => {
                let sides =
                    [(Point::DrawFramebuffer, GL_READ_FRAMEBUFFER), (Point::ReadFramebuffer, GL_DRAW_FRAMEBUFFER)];
                sides.into_iter().filter(|&(_, other)| first != other).for_each(|(point, _)| self.set(point, second));
            }
            Cmd::glBindTextures => {
                self.units = self.units.max(first.saturating_add(second));
                self.unsettle();
            }
            cmd if cmd.is(Traits::DELETES) => self.deleted(args),
            _ => self.unsettle(),
        }
    }
}

/// After a call that [`changes`] bindings, and that had an effect. Its command is the canonical one, which in a hook
/// is a constant.
#[inline(always)]
pub fn follow(context: &mut Context, args: Args) {
    if args.cmd == Cmd::glBindBuffer && args.at::<u32>(0u8) == GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD {
        context.maps.pinned_buffer = args.at(1u8);
    }
    let runs_lists = matches!(args.cmd, Cmd::glCallList | Cmd::glCallLists);
    if context.primitives.is_compiling() && !args.cmd.is(Traits::NEVER_LISTED) && !runs_lists {
        context.group.lists_bind.store(true, Relaxed);
        // Drivers differ on which of the newer binds they run at once.
        context.bindings.unsettle();
    } else if !runs_lists || context.group.lists_bind.load(Relaxed) {
        context.bindings.apply(args);
    }
}

/// Compares the bindings, and records the binds that escaped. True if it found any.
fn look(context: &mut Context, function: &str, scope: Scope) -> bool {
    // Only then can no recorded call have acted on the wrong object.
    let repaired = context.checks_bindings;
    let found = context.quietly(|Context { bindings, caps, notes, .. }| {
        let limits = bindings.limits.take().unwrap_or_else(|| Limits::query(caps));
        let active = Point::ActiveUnit.query();
        let units = match scope {
            Scope::ActiveUnit => 0,
            Scope::InUse => bindings.units,
            Scope::Everything => bindings.units.max(RECONCILED_UNITS),
        };
        let (mut found, mut has_new_elements) = (false, false);
        limits.visit(active, units, scope == Scope::Everything, |point| {
            let (recorded, actual) = (bindings.get(point), point.query());
            bindings.compared = bindings.compared.saturating_add(1);
            if recorded == actual {
                return;
            }
            bindings.set(point, actual);
            if recorded == UNKNOWN {
                return;
            }
            if bindings.reports < MAX_REPORTS {
                bindings.reports += 1;
                let (function, binding) = (function.to_owned(), point.to_string());
                notes.event(None, &Event::Escaped { function, binding, recorded, actual, repaired });
            }
            point.record_bind(notes, caps, actual, active);
            (found, has_new_elements) = (true, has_new_elements || point == Point::VertexArray);
        });
        if has_new_elements {
            Point::ELEMENTS.record_bind(notes, caps, Point::ELEMENTS.query(), active);
        }
        bindings.limits = Some(limits);
        found
    });
    context.publish_notes();
    found
}

fn compare(context: &mut Context, function: &str, scope: Scope) {
    if context.primitives.inside || context.primitives.is_compiling() {
        return;
    }
    let process = context.process;
    // A function that escapes in one context escapes in all.
    if look(context, function, scope) {
        process.reconciles.store(true, Relaxed);
    }
    let reconciles = process.reconciles.load(Relaxed);
    if reconciles && !context.checks_bindings {
        look(context, function, Scope::Everything);
    }
    context.checks_bindings = reconciles || context.checks_bindings && context.bindings.compared < FIRST_POINTS;
}

/// Before a call that is not between `glBegin` and `glEnd`.
pub fn before(context: &mut Context, cmd: Cmd) {
    let draws = cmd.is(Traits::RENDER | Traits::DISPATCH);
    if context.checks_bindings || context.process.reconciles.load(Relaxed) {
        if !cmd.is(Traits::QUERY | Traits::IN_BEGIN) || draws {
            let is_wide = draws || changes(cmd) && is_coarse(cmd);
            compare(context, cmd.name(), if is_wide { Scope::Everything } else { Scope::ActiveUnit });
        }
    } else if draws || cmd.is(Traits::READS_BUFFERS) {
        let Bindings { samples, swaps, .. } = &mut context.bindings;
        *samples = samples.wrapping_add(1);
        if *swaps < FIRST_FRAMES && *samples < FIRST_DRAWS || samples.is_multiple_of(SAMPLE_PERIOD) {
            let scope = if samples.is_multiple_of(8 * SAMPLE_PERIOD) { Scope::Everything } else { Scope::InUse };
            compare(context, cmd.name(), scope);
        }
    }
}

/// Whether a call can leave points unknown on units other than the active one.
fn is_coarse(cmd: Cmd) -> bool {
    unsettles(cmd) || cmd.is(Traits::DELETES | Traits::RENDER) || cmd == Cmd::glBindTextureUnit
}

/// After a recorded call. To be exact, we learn what became unknown before anything else can change it.
pub fn after(context: &mut Context, cmd: Cmd) {
    if context.checks_bindings && (changes(cmd) || cmd == Cmd::glEndList) {
        let is_wide = is_coarse(cmd) || cmd == Cmd::glEndList;
        compare(context, cmd.name(), if is_wide { Scope::Everything } else { Scope::ActiveUnit });
    }
}

pub fn before_swap(context: &mut Context, function: &str) {
    let is_early = context.bindings.swaps < FIRST_FRAMES;
    context.bindings.swaps = context.bindings.swaps.saturating_add(1);
    compare(context, function, if is_early || context.checks_bindings { Scope::Everything } else { Scope::InUse });
}
