//! Notices calls that escaped the hooks, by comparing the driver's bindings with those that the recorded calls made.
//!
//! Capture looks before each of a context's first calls, at each draw of its first frames, and then at each swap and a
//! sample of the calls that draw or upload. The first escape that it finds turns on reconciliation, as `--reconcile`
//! does: it looks before every call that could depend on a binding, and records the missing bind.

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::bindings::{Point, Tracker, deleted_class};
use glreel_gl_api::{Args, Cmd, Traits, dispatch::GL, enums::*};
use glreel_stream::{encode::Encoder, event::Event};

use crate::context::binding_points::{self as points, BindingPoints};
use crate::context::{Bindings, Context};
use crate::memory;

/// How many points are compared, in all, before a context's calls are no longer looked at one by one. That takes a
/// few milliseconds.
const FIRST_POINTS: u32 = 100_000;
/// Every draw is looked at in so many frames, but in no more than so many draws.
const FIRST_FRAMES: u32 = 3;
const FIRST_DRAWS: u32 = 10_000;
/// Later, one call in so many is looked at. The number is prime, so as not to fall in step with a loop.
const SAMPLE_PERIOD: u32 = 127;
/// A look at everything covers this many texture units, even if no recorded call has used them.
const RECONCILED_UNITS: u32 = 32;
/// A program with one escaping function trips on it in every frame.
const MAX_REPORTS: u32 = 1000;

/// How many texture units and indexed points a comparison covers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    ActiveUnit,
    InUse,
    Everything,
}

/// Follows a call that had an effect, and that [`Tracker::follows`].
pub fn follow_any(context: &mut Context, args: Args) {
    match deleted_class(args.cmd) {
        Some(class) => memory::names_in(args, class)
            .into_iter()
            .for_each(|name| context.bindings.recorded.forget_name(class, name)),
        None => follow(context, Args { cmd: args.cmd.canonical(), ..args }),
    }
}

/// [`follow_any`] for a call that deletes nothing. Its command is the canonical one, which in a hook is a constant.
#[inline(always)]
pub fn follow(context: &mut Context, args: Args) {
    if args.cmd == Cmd::glBindBuffer && args.at::<u32>(0u8) == GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD {
        context.maps.pinned_buffer = args.at(1u8);
    }
    let runs_lists = matches!(args.cmd, Cmd::glCallList | Cmd::glCallLists);
    if context.primitives.is_compiling() && !args.cmd.is(Traits::NEVER_LISTED) && !runs_lists {
        context.group.lists_bind.store(true, Relaxed);
        // Drivers differ on which of the newer binds they run at once.
        context.bindings.recorded.forget_all();
    } else if !runs_lists || context.group.lists_bind.load(Relaxed) {
        context.bindings.recorded.follow(args);
    }
}

/// Compares the bindings, and records the binds that escaped. True if it found any.
fn look(context: &mut Context, function: &str, scope: Scope) -> bool {
    // Only if every call is checked can no recorded call have acted on the wrong object.
    let repaired = context.checks_bindings;
    let found = context.quietly(|Context { bindings, caps, notes, .. }| {
        let Bindings { recorded: tracker, points: known_points, compared, reports, .. } = bindings;
        let (records, mut found, mut has_new_elements) = (&mut notes.records, false, false);
        let mut report = |records: &mut Encoder, binding, recorded, actual| {
            found = true;
            if *reports < MAX_REPORTS {
                *reports += 1;
                records.event(
                    None,
                    &Event::Escaped { function: function.to_owned(), binding, recorded, actual, repaired },
                );
            }
        };
        let active = (GL.integer(GL_ACTIVE_TEXTURE) as u32).wrapping_sub(GL_TEXTURE0);
        if let Some(recorded) = tracker.active_unit().filter(|&recorded| recorded != active) {
            report(records, label(GL_ACTIVE_TEXTURE), recorded, active);
            points::record_active_unit(records, caps, active);
        }
        tracker.set_active_unit(active);
        *compared = compared.saturating_add(1);
        let units = match scope {
            Scope::ActiveUnit => 0,
            Scope::InUse => tracker.units_in_use(),
            Scope::Everything => tracker.units_in_use().max(RECONCILED_UNITS),
        };
        let known_points = known_points.get_or_insert_with(|| BindingPoints::query(caps));
        known_points.visit(active, units, scope == Scope::Everything, |point| {
            let (recorded, actual) = (tracker.get(point), points::query(point));
            *compared = compared.saturating_add(1);
            if recorded == Some(actual) {
                return;
            }
            tracker.set(point, Some(actual));
            // Where the tracker has lost track, the driver is believed.
            if let Some(recorded) = recorded {
                report(records, points::describe(point), recorded, actual);
                points::record_bind(records, caps, point, actual, active);
                has_new_elements |= point == Point::VertexArray;
            }
        });
        if has_new_elements {
            points::record_bind(records, caps, Point::ELEMENTS, points::query(Point::ELEMENTS), active);
        }
        found
    });
    context.notes.publish();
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

/// Compares the bindings, if that is due, before a call that is not between `glBegin` and `glEnd`.
pub fn before(context: &mut Context, cmd: Cmd) {
    let draws = cmd.is(Traits::RENDER | Traits::DISPATCH);
    if context.checks_bindings || context.process.reconciles.load(Relaxed) {
        if !cmd.is(Traits::QUERY | Traits::IN_BEGIN) || draws {
            let is_wide = draws || Tracker::follows(cmd) && is_coarse(cmd);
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
    Tracker::loses_track(cmd.canonical())
        || cmd.is(Traits::DELETES)
        || matches!(
            cmd.canonical(),
            Cmd::glBindTextureUnit
                | Cmd::glBindTextures
                | Cmd::glBindSamplers
                | Cmd::glBindBuffersBase
                | Cmd::glBindBuffersRange
                | Cmd::glActiveProgramEXT
                | Cmd::glUseShaderProgramEXT
        )
}

/// While every call is checked, learns what a recorded call left unknown before anything else can change it.
pub fn after(context: &mut Context, cmd: Cmd) {
    if context.checks_bindings && (Tracker::follows(cmd) || cmd == Cmd::glEndList) {
        let is_wide = is_coarse(cmd) || cmd == Cmd::glEndList;
        compare(context, cmd.name(), if is_wide { Scope::Everything } else { Scope::ActiveUnit });
    }
}

pub fn before_swap(context: &mut Context, function: &str) {
    let is_early = context.bindings.swaps < FIRST_FRAMES;
    context.bindings.swaps = context.bindings.swaps.saturating_add(1);
    compare(context, function, if is_early || context.checks_bindings { Scope::Everything } else { Scope::InUse });
}

pub fn before_snapshot(context: &mut Context) {
    compare(context, "a snapshot", Scope::Everything);
}
