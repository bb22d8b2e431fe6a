//! What a replay keeps per context and per share group.

pub mod arrays;
pub mod handles;
pub mod lists;

use std::{cell::RefCell, cell::RefMut, rc::Rc};

use glreel_gl_api::dispatch::{GL, Gl};
use glreel_gl_api::primitives::{Primitives, UnbalancedLists};
use glreel_gl_api::{Args, Class, Cmd, buffers::Mapping, caps::Caps, enums::*};
use glreel_state_model::ObjectId;
use glreel_stream::event::{ContextId, Profile};
use rustc_hash::FxHashMap;

use crate::build_log::BuildLogs;
use crate::names::{Captured, Live, Names, Programs};
use crate::{backend::LiveContext, diagnostics::Kind, skip::Skip, sources::Includes};
use arrays::{ArrayChange, Arrays};
use handles::Handles;
use lists::{ListState, Phase, SplitLists};

#[derive(Default)]
pub struct Group {
    pub names: Names,
    pub maps: FxHashMap<Live, Mapping>,
    pub programs: Programs,
    pub build_logs: BuildLogs,
    /// The named strings, in a capture that loads program binaries.
    pub includes: Includes,
    pub lists: UnbalancedLists,
    pub split_lists: SplitLists,
    pub handles: Handles,
    /// Deleted objects that live on, each with the name that still leads to it. Only a dump keeps them.
    pub held: FxHashMap<ObjectId, (Class, Live)>,
    /// How many deletes have passed since `held` was last searched for dead objects.
    pub deletes_since_sweep: usize,
    /// A context of our own in this group, whose state the program does not see.
    pub inspector: Option<Rc<LiveContext>>,
    /// The contexts of a cut's set-up. Mesa crashes when it frees some kinds of shader code whose maker is gone.
    pub retired: Vec<Rc<LiveContext>>,
    /// The memory of `GL_AMD_pinned_memory` buffers. This is declared last, to outlive the inspector.
    pub pinned: FxHashMap<Live, memmap2::MmapMut>,
}

pub struct Context {
    pub id: ContextId,
    pub live: Rc<LiveContext>,
    /// The dispatch table of `live`.
    pub gl: &'static Gl,
    pub group: Rc<RefCell<Group>>,
    /// Whether the program has destroyed the context, which then only lives until it is released.
    pub destroyed: bool,
    /// The captured profile, where this context has another: core for compatibility, or compatibility for GLES.
    pub stands_in_for: Option<Profile>,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    /// What the context supports, which is known from the first time that it is current.
    pub caps: Caps,
    pub captured_caps: Caps,
    pub names: Names,
    /// The route of each command, worked out on first use.
    pub routes: Vec<Option<Route>>,
    pub primitives: Primitives,
    pub arrays: Arrays,
    pub lists: ListState,
    /// The buffer bound for `GL_AMD_pinned_memory`, which no query gives.
    pub pinned_buffer: Option<Live>,
    /// Whether the context has been current on a surface.
    pub has_drawn: bool,
}

/// How a context replays the calls of one command.
#[derive(Clone, Copy)]
pub enum Route {
    /// The command changes nothing that a replay shows.
    Ignored,
    Unrecorded,
    Unsupported,
    Legacy,
    /// The call goes to this command, perhaps an alias, with only names to translate and arrays of numbers to check.
    /// From this phase of compiling a display list on, the call may have to be held back.
    Plain(Cmd, Option<ArrayChange>, Phase),
    /// The call goes to this command, with steps before and after it.
    Stepped(Cmd),
}

impl State {
    /// Whether calls of our own would execute: no primitive is open, and no display list would take them.
    pub fn takes_own_calls(&self) -> bool {
        !self.primitives.inside && !self.primitives.is_compiling()
    }

    /// The extensions that the captured driver had and this one lacks.
    pub fn missing_extensions(&self) -> impl Iterator<Item = &str> {
        self.captured_caps.extensions.difference(&self.caps.extensions).map(String::as_str)
    }

    /// A clause on the missing extensions, to follow an error that they may explain.
    pub fn missing_extensions_clause(&self) -> String {
        const NAMED: usize = 6;
        let mut missing: Vec<_> = self.missing_extensions().collect();
        missing.sort_unstable();
        match missing.len() {
            0 => String::new(),
            1..=NAMED => format!(" (this driver lacks {})", missing.join(", ")),
            count => {
                format!(" (this driver lacks {count} of the captured one's extensions, which `replay --json` lists)")
            }
        }
    }

    /// Makes a GLES or old desktop context take the calls of the core one in which a cut draws its contents.
    fn pass_for_desktop(&mut self) {
        // A context that has no vertex arrays needs none.
        for cmd in [Cmd::glGenVertexArrays, Cmd::glBindVertexArray, Cmd::glDeleteVertexArrays] {
            self.routes[cmd.index()] = self.caps.spelling(cmd).is_none().then_some(Route::Ignored);
        }
        if !self.caps.es {
            return;
        }
        // A GLES surface has one colour buffer.
        self.routes[Cmd::glDrawBuffer.index()] = Some(Route::Ignored);
        if self.caps.has("GL_EXT_sRGB_write_control") {
            GL.call(Cmd::glDisable, &[GL_FRAMEBUFFER_SRGB]);
        }
    }
}

impl Context {
    pub fn new(id: ContextId, live: LiveContext, group: Rc<RefCell<Group>>, stands_in_for: Option<Profile>) -> Self {
        Self {
            id,
            gl: live.functions(),
            live: Rc::new(live),
            group,
            destroyed: false,
            stands_in_for,
            state: State::default(),
        }
    }

    /// Prepares a context that has been made current, if that is for the first time. True if it is.
    pub fn initialize(&mut self) -> bool {
        if !self.state.routes.is_empty() {
            return false;
        }
        (self.state.caps, self.state.routes) = (Caps::query(&GL), vec![None; Cmd::COUNT]);
        // A stand-in has to start as the captured kind of context does.
        match self.stands_in_for {
            Some(Profile::Compatibility) => {
                let default_array = self.adopt(Class::VertexArray, Captured(0)).unwrap_or(Live::NONE);
                GL.call(Cmd::glBindVertexArray, &[default_array.name()]);
            }
            Some(Profile::Es) => {
                for always_on in
                    [GL_PROGRAM_POINT_SIZE, GL_POINT_SPRITE, GL_TEXTURE_CUBE_MAP_SEAMLESS, GL_FRAMEBUFFER_SRGB]
                {
                    GL.call(Cmd::glEnable, &[always_on]);
                }
            }
            Some(Profile::Core) => self.state.pass_for_desktop(),
            None => {}
        }
        true
    }

    /// A list cannot end within a primitive that it executes, and drivers are slow on one that is split.
    pub fn can_split_list(&self) -> bool {
        self.state.lists.open.as_ref().is_some_and(|open| open.can_split)
            && !self.state.primitives.is_within_primitive()
    }

    /// Comes before a call goes to the driver, in case the program has a list open.
    pub fn continue_list(&mut self, cmd: Cmd) {
        self.state.lists.continue_piece(cmd, || self.group.borrow_mut().split_lists.new_piece_name());
    }

    /// Follows a call for which [`Primitives::follows`] holds. `lists` is the array of a `glCallLists`.
    pub fn follow_primitives(&mut self, args: Args, lists: &[u8]) {
        let unbalanced = || RefMut::map(self.group.borrow_mut(), |group| &mut group.lists);
        self.state.primitives.executed(args, || lists, unbalanced);
        self.state.primitives.succeeded(args, unbalanced);
    }

    #[inline(always)]
    pub fn find(&self, class: Class, name: Captured) -> Option<Live> {
        // Mesa shares framebuffers within a group, as GL_EXT_framebuffer_object asks, so the group knows them too.
        let own = if class.belongs_to_context() { self.state.names.get(class, name) } else { None };
        // Then another context may also have deleted ours.
        let own =
            own.filter(|&live| class != Class::Framebuffer || !self.group.borrow().names.is_deleted(class, name, live));
        if own.is_some() { own } else { self.group.borrow().names.get(class, name) }
    }

    /// Finds the live name of a captured one, or adopts the name.
    #[inline(always)]
    pub fn translate(&mut self, class: Class, name: u64) -> Result<Live, Skip> {
        let live = self.find(class, Captured(name)).or_else(|| self.adopt(class, Captured(name)));
        live.ok_or_else(|| {
            Skip::because(Kind::UnknownObject, format_args!("it names a {} that no recorded call made", class.noun()))
        })
    }

    /// Outside the core profile a program may use a name that it never generated, which then gets a new live one.
    #[cold]
    pub fn adopt(&mut self, class: Class, name: Captured) -> Option<Live> {
        let live = Live::from_driver(GL.get::<u32>(self.state.caps.spelling(class.generator()?)?, &[1]).into());
        self.remember(class, name, live);
        Some(live)
    }

    pub fn remember(&mut self, class: Class, name: Captured, live: Live) {
        if class == Class::Buffer {
            // A deleted buffer of this name may have been mapped through a binding that kept it alive.
            self.group.borrow_mut().maps.remove(&live);
        }
        if matches!(class, Class::Shader | Class::Program) {
            self.group.borrow_mut().build_logs.forget(live);
        }
        if class.belongs_to_context() {
            self.state.names.insert(class, name, live);
        }
        if !class.belongs_to_context() || class == Class::Framebuffer {
            self.group.borrow_mut().names.insert(class, name, live);
        }
    }

    pub fn forget(&mut self, class: Class, name: Captured) {
        // The name of a shader or program stays valid for as long as it is in use, and is never chosen by a program.
        let Some(live) =
            self.find(class, name).filter(|_| name.0 != 0 && !matches!(class, Class::Shader | Class::Program))
        else {
            return;
        };
        self.state.names.remove(class, name);
        let mut group = self.group.borrow_mut();
        if group.names.get(class, name) == Some(live) {
            group.names.remove(class, name);
        }
        if class == Class::Buffer {
            group.maps.remove(&live);
            group.handles.buffer_deleted(live);
            // Deleting a buffer takes it out of the bound vertex array only.
            self.state.arrays.doubt_bound();
        } else if class == Class::VertexArray {
            self.state.arrays.vertex_array_deleted(live);
        }
    }
}
