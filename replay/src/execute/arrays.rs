//! Keeps a draw from reading a vertex array that lies neither in a buffer nor in the mirror of client memory.
//!
//! With no buffer, GL takes an array's offset for an address. Only the driver knows for sure where an array lies, so
//! it is asked, and its answer is kept until a call may have changed it. A plain draw from buffers asks nothing.

use glreel_gl_api::enums::*;
use glreel_gl_api::resources::Linked;
use glreel_gl_api::vertices::{ArraySet, ArrayState, ClientArray, Reach};
use glreel_gl_api::{Args, Cmd, Traits};
use rustc_hash::FxHashMap;

use super::pointers::Prepared;
use super::{ClientMemory, Skip, programs};
use crate::Kind;
use crate::context::State;
use crate::egl::GL;
use crate::names::Live;

/// What is certain of the arrays of one vertex array object.
#[derive(Clone, Copy, Default)]
struct Known {
    in_buffers: ArraySet,
    disabled: ArraySet,
}

/// The arrays of one context.
#[derive(Default)]
pub struct Arrays {
    ever_enabled: ArraySet,
    /// `None` where it is not certain which is bound. `known` is of the bound one all the same.
    bound: Option<Live>,
    known: Known,
    others: FxHashMap<Live, Known>,
    /// Whether an attribute may be apart from the binding of its own number.
    shares_bindings: bool,
    /// Whether a binding or format was ever set without a pointer call.
    sets_bindings: bool,
    /// Whether running a display list may change an array.
    is_listed: bool,
    /// `None` after any change. It cannot be asked for between `glBegin` and `glEnd`.
    latest: Option<Survey>,
}

/// The enabled arrays that are in no buffer.
#[derive(Default)]
struct Survey {
    mirrored: Vec<ClientArray>,
    dangling: ArraySet,
}

/// How a call with no pointer to check can enable an array, or take its buffer away.
#[derive(Clone, Copy)]
pub enum Change {
    Bind,
    EnableGeneric,
    EnableConventional,
    /// Mesa takes arrays here too, even in a display list.
    EnableAnything,
    /// In the vertex array that the first argument names.
    EnableNamedGeneric,
    EnableElsewhere,
    /// It puts an attribute back on the binding of its own number.
    Divisor,
    Format,
    AttributeBinding,
    /// Of the buffer that is the argument at this position.
    Buffer(u8),
    Anything,
}

impl Change {
    pub fn of(cmd: Cmd) -> Option<Self> {
        let name = cmd.canonical().name();
        let is_of_arrays = name.starts_with("glVertexAttrib") || name.starts_with("glVertexArray");
        Some(match name {
            _ if name.starts_with("glBindVertexArray") => Self::Bind,
            "glEnableVertexAttribArray" => Self::EnableGeneric,
            "glEnableClientState" => Self::EnableConventional,
            "glEnable" => Self::EnableAnything,
            _ if name.starts_with("glEnableVertexArrayAttrib") => Self::EnableNamedGeneric,
            _ if name.starts_with("glEnableVertexArray") || name.starts_with("glEnableClientState") => {
                Self::EnableElsewhere
            }
            "glPopClientAttrib" | "glClientAttribDefaultEXT" | "glPushClientAttribDefaultEXT" => Self::Anything,
            "glBindVertexBuffer" => Self::Buffer(1),
            _ if !is_of_arrays => return None,
            _ if name.contains("AttribBinding") => Self::AttributeBinding,
            _ if name.contains("Divisor") => Self::Divisor,
            _ if name.contains("Format") => Self::Format,
            _ if name.contains("ElementBuffer") || name.ends_with("Buffers") => return None,
            _ => Self::Buffer(cmd.position("buffer")? as u8),
        })
    }
}

impl Arrays {
    /// Where to keep what is known of the vertex array that a call acts on.
    fn known_of(&mut self, args: Args) -> &mut Known {
        if args.cmd.info().params[0].name == "vaobj" {
            let named = Live::from_driver(args.slots[0]);
            if named != Live::NONE && self.bound.is_some_and(|bound| bound != named) {
                return self.others.entry(named).or_default();
            }
            // It may or may not be the bound one.
            self.others.remove(&named);
        }
        &mut self.known
    }

    fn enable(&mut self, args: Args, arrays: ArraySet) {
        self.ever_enabled = self.ever_enabled.with(arrays);
        let known = self.known_of(args);
        known.disabled = known.disabled.without(arrays);
    }

    fn doubt_bound(&mut self) {
        (self.known, self.latest) = Default::default();
    }

    fn doubt_all(&mut self) {
        self.doubt_bound();
        self.others.clear();
        self.bound = None;
    }

    fn bind(&mut self, array: Live) {
        if let Some(previous) = self.bound.replace(array) {
            self.others.insert(previous, self.known);
        }
        self.known = self.others.get(&array).copied().unwrap_or_default();
    }

    /// After a call with these live arguments, which has certainly `succeeded` or else may have failed.
    pub fn follow(&mut self, change: Change, args: Args, succeeded: bool) {
        match change {
            Change::Bind if succeeded => self.bind(Live::from_driver(args.slots[0])),
            Change::Bind | Change::Anything => self.doubt_all(),
            Change::EnableGeneric => self.enable(args, ArraySet::generic(args.at(0u8))),
            Change::EnableNamedGeneric => self.enable(args, ArraySet::generic(args.at(1u8))),
            Change::EnableConventional => self.enable(args, ArraySet::of_capability(&GL, args.at(0u8))),
            Change::EnableAnything => match ArraySet::of_capability(&GL, args.at(0u8)) {
                arrays if arrays.is_empty() => return,
                arrays => {
                    self.is_listed = true;
                    self.enable(args, arrays.with(ArraySet::all_coordinates(&GL)));
                    // A context with no such arrays refuses those questions.
                    GL.error();
                }
            },
            Change::EnableElsewhere => {
                let capability = ArraySet::of_capability(&GL, args.named("array").unwrap_or(GL_NONE));
                self.enable(args, capability.with(ArraySet::all_coordinates(&GL)));
                GL.error();
            }
            Change::Divisor if self.shares_bindings => self.known_of(args).in_buffers = ArraySet::default(),
            Change::Divisor => {}
            Change::Format => self.sets_bindings = true,
            Change::AttributeBinding => {
                (self.sets_bindings, self.shares_bindings) = (true, true);
                self.known_of(args).in_buffers = ArraySet::default();
            }
            Change::Buffer(at) => self.binds_buffers(args, args.at::<u32>(at) == 0),
        }
        self.latest = None;
    }

    /// After a call that sets bindings, and that `unbinds` if it may leave one with no buffer.
    pub fn binds_buffers(&mut self, args: Args, unbinds: bool) {
        (self.sets_bindings, self.latest) = (true, None);
        if unbinds {
            self.known_of(args).in_buffers = ArraySet::default();
        }
    }

    /// Before a pointer call.
    pub fn points(&mut self, args: Args, into_buffer: bool) {
        self.latest = None;
        if args.cmd == Cmd::glInterleavedArrays {
            let mut arrays = ArraySet::default();
            arrays.add(&GL, args);
            self.enable(args, arrays);
        }
        if !into_buffer && !self.known.in_buffers.is_empty() {
            let mut arrays = if self.shares_bindings { self.known.in_buffers } else { ArraySet::default() };
            arrays.add(&GL, args);
            self.known.in_buffers = self.known.in_buffers.without(arrays);
        }
    }

    /// Deleting a buffer takes it out of the bound vertex array only.
    pub fn buffer_deleted(&mut self) {
        self.doubt_bound();
    }

    pub fn vertex_array_deleted(&mut self, array: Live) {
        self.others.remove(&array);
        if self.bound.is_none_or(|bound| bound == array) {
            self.doubt_bound();
            self.others.remove(&Live::NONE);
            self.bound = None;
        }
    }

    /// After a display list has run.
    pub fn list_called(&mut self) {
        if self.is_listed || self.shares_bindings {
            self.doubt_bound();
        }
    }

    #[inline]
    fn suspects(&self) -> ArraySet {
        self.ever_enabled.without(self.known.in_buffers).without(self.known.disabled)
    }
}

/// Asks the driver about each array that may be enabled and in no buffer.
fn survey(state: &mut State, memory: &ClientMemory) {
    let State { arrays, caps, primitives, .. } = state;
    let mut survey = arrays.latest.take().unwrap_or_default();
    survey.mirrored.clear();
    survey.dangling = ArraySet::default();
    // A file can hide an open primitive, in which every answer is 0.
    if GL.integer(GL_MAX_TEXTURE_SIZE) == 0 {
        return;
    }
    let (has_bindings, known) = (arrays.sets_bindings, arrays.known);
    let is_whole = |one: ArraySet, array: &ClientArray| {
        one.generic_index().filter(|_| has_bindings).is_none_or(|index| array.matches_binding(&GL, index))
    };
    let Known { mut in_buffers, mut disabled } = known;
    arrays.suspects().survey(&GL, caps, |one, found| match found {
        ArrayState::Disabled => disabled = disabled.with(one),
        ArrayState::InBuffer => in_buffers = in_buffers.with(one),
        ArrayState::Client(array) if memory.captured_address(array.address()).is_some() && is_whole(one, &array) => {
            survey.mirrored.push(array)
        }
        ArrayState::Client(_) => survey.dangling = survey.dangling.with(one),
    });
    // An array that failed to be enabled may not exist, and asking about it is not the draw's error.
    if disabled != known.disabled && primitives.allows_asking() {
        GL.error();
    }
    (arrays.known, arrays.latest) = (Known { in_buffers, disabled }, Some(survey));
}

/// Whether a draw would certainly read a dangling array. Programs leave unused ones enabled, which does no harm.
fn needs_dangling(state: &State, survey: &Survey) -> bool {
    let first = ArraySet::generic(0);
    let program = if state.caps.shaders() { programs::in_use(state, Some(GL_VERTEX_SHADER)) } else { Live::NONE };
    if program == Live::NONE {
        // Attribute 0 takes the place of the positions.
        let has_first = || GL.get::<u32>(Cmd::glGetVertexAttribiv, &[0, GL_VERTEX_ATTRIB_ARRAY_ENABLED]) != 0;
        return survey.dangling.meets(if state.caps.shaders() && has_first() { first } else { ArraySet::POSITIONS });
    }
    let linked = Linked { gl: &GL, caps: &state.caps, program: program.name() };
    (0..linked.count(GL_PROGRAM_INPUT)).any(|index| {
        let location = linked.number(GL_PROGRAM_INPUT, &linked.active(GL_PROGRAM_INPUT, index).name, 0);
        survey.dangling.meets(ArraySet::generic(location as u32))
    })
}

/// A driver may copy the whole range of vertices that a draw states, so that is cut down to what the indices reach.
fn narrow_range(prepared: &mut Prepared, reach: &Reach) {
    let (Some(start), Some(end)) = (prepared.cmd.position("start"), prepared.cmd.position("end")) else { return };
    let base = prepared.args().named::<i32>("basevertex").map_or(0, i64::from);
    let (lowest, highest) = reach.vertices().map_or((0, 0), |(lowest, highest)| (lowest - base, highest - base));
    // A range that ends before it starts is an error, and stays one.
    if prepared.slots[start] <= prepared.slots[end] {
        [start, end]
            .into_iter()
            .for_each(|at| prepared.slots[at] = prepared.slots[at].clamp(lowest as u64, highest as u64));
    }
}

/// Dangling arrays, which are disabled for as long as this lives.
pub struct Hidden(ArraySet);

impl Drop for Hidden {
    fn drop(&mut self) {
        self.0.set_enabled(&GL, true);
    }
}

/// Before any call. Refuses a draw that would read outside the mirror.
pub fn check(state: &mut State, memory: &mut ClientMemory, prepared: &mut Prepared) -> Result<Option<Hidden>, Skip> {
    let (cmd, inside) = (prepared.cmd, state.primitives.inside);
    let draws = cmd.is(Traits::DRAW);
    let may_begin =
        cmd == Cmd::glBegin || matches!(cmd, Cmd::glCallList | Cmd::glCallLists) && state.arrays.latest.is_none();
    if !(draws || may_begin) || state.arrays.suspects().is_empty() {
        return Ok(None);
    }
    if !inside {
        survey(state, memory);
    }
    if !draws {
        return Ok(None);
    }
    let unrecorded = || Skip::because(Kind::Gap, "it reads client memory that was not recorded");
    let survey = state.arrays.latest.as_ref().ok_or_else(unrecorded)?;
    let dangles = !survey.dangling.is_empty();
    if dangles && (cmd.canonical() == Cmd::glArrayElement || needs_dangling(state, survey)) {
        return Err(Skip::because(Kind::UnknownObject, "it reads a vertex array that has no buffer and no memory"));
    }
    if !survey.mirrored.is_empty() {
        // SAFETY: the call's pointers have been checked.
        let reach = unsafe { Reach::of(&GL, &state.caps, prepared.args()) }.ok_or_else(unrecorded)?;
        memory.will_read(survey.mirrored.iter().filter_map(|array| array.span(&reach))).ok_or_else(unrecorded)?;
        narrow_range(prepared, &reach);
    }
    Ok(dangles.then(|| {
        survey.dangling.set_enabled(&GL, false);
        Hidden(survey.dangling)
    }))
}
