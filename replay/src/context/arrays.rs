//! What is known of a context's vertex arrays, so that the driver need not be asked about them before each draw.
//!
//! Only the driver knows for sure where an array lies. Its answer is kept until a call may have changed it.

use glreel_gl_api::vertices::{ArraySet, ArrayState, ClientArray, fixed_array_pnames};
use glreel_gl_api::{Args, Cmd, Family, caps::Caps, dispatch::GL, enums::*};
use rustc_hash::FxHashMap;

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
    /// The bound vertex array, unless that is uncertain. `known` is of the bound one all the same.
    bound: Option<Live>,
    known: Known,
    others: FxHashMap<Live, Known>,
    /// Whether an attribute may be apart from the binding of its own number.
    shares_bindings: bool,
    /// Whether a binding or format was ever set without a pointer call.
    sets_bindings: bool,
    /// Whether running a display list may change an array.
    is_listed: bool,
    /// The latest answer, until any change. The driver cannot be asked between `glBegin` and `glEnd`.
    pub latest: Option<Unbuffered>,
}

/// The enabled arrays that are in no buffer.
#[derive(Default)]
pub struct Unbuffered {
    pub mirrored: Vec<ClientArray>,
    /// The arrays that are not in the mirror of client memory either.
    pub dangling: ArraySet,
}

/// How a call with no pointer to check can enable an array, or take its buffer away.
#[derive(Clone, Copy)]
pub enum ArrayChange {
    Bind,
    EnableGeneric,
    EnableConventional,
    /// Mesa takes arrays here too, even in a display list.
    EnableAnything,
    /// The call enables an attribute of the vertex array that its first argument names.
    EnableNamedGeneric,
    EnableElsewhere,
    /// A divisor call puts an attribute back on the binding of its own number.
    Divisor,
    Format,
    AttributeBinding,
    /// The call binds the vertex buffer that is its argument at this position.
    Buffer(u8),
    Anything,
}

impl ArrayChange {
    pub fn of(cmd: Cmd) -> Option<Self> {
        Some(match (cmd.canonical(), cmd.canonical().family()) {
            (Cmd::glBindVertexArray, _) => Self::Bind,
            (Cmd::glEnableVertexAttribArray, _) => Self::EnableGeneric,
            (Cmd::glEnableClientState, _) => Self::EnableConventional,
            (Cmd::glEnable, _) => Self::EnableAnything,
            (Cmd::glEnableVertexArrayAttrib | Cmd::glEnableVertexArrayAttribEXT, _) => Self::EnableNamedGeneric,
            (Cmd::glEnableVertexArrayEXT | Cmd::glEnableClientStateiEXT | Cmd::glEnableClientStateIndexedEXT, _) => {
                Self::EnableElsewhere
            }
            (Cmd::glPopClientAttrib | Cmd::glClientAttribDefaultEXT | Cmd::glPushClientAttribDefaultEXT, _) => {
                Self::Anything
            }
            (_, Family::AttribBinding) => Self::AttributeBinding,
            (_, Family::AttribDivisor) => Self::Divisor,
            (_, Family::AttribFormat) => Self::Format,
            (_, Family::VertexBuffer) => Self::Buffer(cmd.position("buffer")? as u8),
            _ => return None,
        })
    }

    /// Whether [`Arrays::follow`] asks the driver anything about a call with these arguments.
    pub fn asks_driver(self, args: Args) -> bool {
        match self {
            Self::EnableConventional => args.at::<u32>(0u8) == GL_TEXTURE_COORD_ARRAY,
            Self::EnableAnything => fixed_array_pnames(args.at(0u8)) != [0; 4],
            Self::EnableElsewhere => true,
            _ => false,
        }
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
            // The named vertex array may or may not be the bound one.
            self.others.remove(&named);
        }
        &mut self.known
    }

    fn enable(&mut self, args: Args, arrays: ArraySet) {
        self.ever_enabled = self.ever_enabled.with(arrays);
        let known = self.known_of(args);
        known.disabled = known.disabled.without(arrays);
    }

    pub fn doubt_bound(&mut self) {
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

    /// Follows a call with these live arguments, which has certainly `succeeded` or else may have failed.
    pub fn follow(&mut self, change: ArrayChange, args: Args, succeeded: bool) {
        match change {
            ArrayChange::Bind if succeeded => self.bind(Live::from_driver(args.slots[0])),
            ArrayChange::Bind | ArrayChange::Anything => self.doubt_all(),
            ArrayChange::EnableGeneric => self.enable(args, ArraySet::generic(args.at(0u8))),
            ArrayChange::EnableNamedGeneric => self.enable(args, ArraySet::generic(args.at(1u8))),
            ArrayChange::EnableConventional => self.enable(args, ArraySet::of_capability(&GL, args.at(0u8))),
            ArrayChange::EnableAnything => match ArraySet::of_capability(&GL, args.at(0u8)) {
                arrays if arrays.is_empty() => return,
                arrays => {
                    self.is_listed = true;
                    self.enable(args, arrays.with(ArraySet::all_coordinates(&GL)));
                    // A context with no such arrays refuses those questions.
                    GL.error();
                }
            },
            ArrayChange::EnableElsewhere => {
                let capability = ArraySet::of_capability(&GL, args.named("array").unwrap_or(GL_NONE));
                self.enable(args, capability.with(ArraySet::all_coordinates(&GL)));
                GL.error();
            }
            ArrayChange::Divisor if self.shares_bindings => self.known_of(args).in_buffers = ArraySet::default(),
            ArrayChange::Divisor => {}
            ArrayChange::Format => self.sets_bindings = true,
            ArrayChange::AttributeBinding => {
                (self.sets_bindings, self.shares_bindings) = (true, true);
                self.known_of(args).in_buffers = ArraySet::default();
            }
            ArrayChange::Buffer(at) => self.binds_buffers(args, args.at::<u32>(at) == 0),
        }
        self.latest = None;
    }

    /// Follows a call that sets bindings, and that `unbinds` if it may leave one with no buffer.
    pub fn binds_buffers(&mut self, args: Args, unbinds: bool) {
        (self.sets_bindings, self.latest) = (true, None);
        if unbinds {
            self.known_of(args).in_buffers = ArraySet::default();
        }
    }

    /// Follows a pointer call, before the driver has it.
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

    pub fn vertex_array_deleted(&mut self, array: Live) {
        self.others.remove(&array);
        if self.bound.is_none_or(|bound| bound == array) {
            self.doubt_bound();
            self.others.remove(&Live::NONE);
            self.bound = None;
        }
    }

    /// Follows the running of a display list.
    pub fn list_called(&mut self) {
        if self.is_listed || self.shares_bindings {
            self.doubt_bound();
        }
    }

    /// The arrays that may be enabled and in no buffer.
    #[inline]
    pub fn suspects(&self) -> ArraySet {
        self.ever_enabled.without(self.known.in_buffers).without(self.known.disabled)
    }

    /// Asks the driver about each suspect. `is_mirrored` tells the live addresses in the mirror of client memory.
    pub fn ask_driver(&mut self, caps: &Caps, may_take_error: bool, is_mirrored: impl Fn(u64) -> bool) {
        let mut unbuffered = self.latest.take().unwrap_or_default();
        unbuffered.mirrored.clear();
        unbuffered.dangling = ArraySet::default();
        // A file can hide an open primitive, in which every answer is 0.
        if GL.integer(GL_MAX_TEXTURE_SIZE) == 0 {
            return;
        }
        let (has_bindings, known) = (self.sets_bindings, self.known);
        let is_whole = |one: ArraySet, array: &ClientArray| {
            one.generic_index().filter(|_| has_bindings).is_none_or(|index| array.matches_binding(&GL, index))
        };
        let Known { mut in_buffers, mut disabled } = known;
        self.suspects().survey(&GL, caps, |one, found| match found {
            ArrayState::Disabled => disabled = disabled.with(one),
            ArrayState::InBuffer => in_buffers = in_buffers.with(one),
            ArrayState::Client(array) if is_mirrored(array.address()) && is_whole(one, &array) => {
                unbuffered.mirrored.push(array)
            }
            ArrayState::Client(_) => unbuffered.dangling = unbuffered.dangling.with(one),
        });
        // An array that failed to be enabled may not exist, and asking about it is not the draw's error.
        if disabled != known.disabled && may_take_error {
            GL.error();
        }
        (self.known, self.latest) = (Known { in_buffers, disabled }, Some(unbuffered));
    }
}
