//! What a replay keeps per context and per share group.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use glreel_gl_api::buffers::Mapping;
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::primitives::{Primitives, UnbalancedLists};
use glreel_gl_api::{Args, Class, Cmd};
use glreel_state_model::ObjectId;
use glreel_stream::event::{ContextId, Profile};
use rustc_hash::FxHashMap;

use crate::egl::{GL, LiveContext};
use crate::execute::handles::Handles;
use crate::execute::{Arrays, Includes, Listing, Programs, Route, SplitLists};
use crate::names::{Captured, Live, Names};

#[derive(Default)]
pub struct Group {
    pub names: Names,
    pub maps: FxHashMap<Live, Mapping>,
    pub programs: Programs,
    /// The named strings, in a capture that loads program binaries.
    pub includes: Includes,
    pub lists: UnbalancedLists,
    pub split_lists: SplitLists,
    pub handles: Handles,
    /// Deleted objects that live on, each with the name that still leads to it. Only a dump keeps them.
    pub held: FxHashMap<ObjectId, (Class, Live)>,
    /// A context of our own in this group, whose state the program does not see.
    pub inspector: Option<Rc<LiveContext>>,
    /// The contexts of a cut's set-up. Mesa crashes when it frees some kinds of shader code whose maker is gone.
    pub retired: Vec<Rc<LiveContext>>,
    /// The memory of `GL_AMD_pinned_memory` buffers. It is declared last, to outlive the inspector.
    pub pinned: FxHashMap<Live, memmap2::MmapMut>,
}

pub struct Context {
    pub id: ContextId,
    pub live: Rc<LiveContext>,
    pub group: Rc<RefCell<Group>>,
    /// The program has destroyed it, and it only lives until it is released.
    pub destroyed: bool,
    /// The captured profile, where this context has another: core for compatibility, or compatibility for GLES.
    pub stands_in_for: Option<Profile>,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    /// Known from the first time that it is current.
    pub caps: Caps,
    pub captured_caps: Caps,
    pub names: Names,
    /// By command, each worked out on first use.
    pub routes: Vec<Option<Route>>,
    pub primitives: Primitives,
    pub arrays: Arrays,
    pub lists: Listing,
    /// The buffer bound for `GL_AMD_pinned_memory`, which no query gives.
    pub pinned_buffer: Option<Live>,
    /// Whether it has been current on a surface.
    pub has_drawn: bool,
}

/// The command that makes a name of this class with no object yet.
fn generator(class: Class) -> Option<Cmd> {
    Some(match class {
        Class::Buffer => Cmd::glGenBuffers,
        Class::Texture => Cmd::glGenTextures,
        Class::Renderbuffer => Cmd::glGenRenderbuffers,
        Class::Sampler => Cmd::glGenSamplers,
        Class::Framebuffer => Cmd::glGenFramebuffers,
        Class::VertexArray => Cmd::glGenVertexArrays,
        Class::Query => Cmd::glGenQueries,
        Class::Pipeline => Cmd::glGenProgramPipelines,
        Class::TransformFeedback => Cmd::glGenTransformFeedbacks,
        _ => return None,
    })
}

impl Context {
    /// Makes a stand-in start as the captured kind of context does.
    pub fn take_on_captured_defaults(&mut self) {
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
            _ => {}
        }
    }

    /// After a call that [`Primitives::follows`]. `lists` is the array of a `glCallLists`.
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
        own.or_else(|| self.group.borrow().names.get(class, name))
    }

    /// Outside the core profile a program may use a name that it never generated, which then gets a new live one.
    #[cold]
    pub fn adopt(&mut self, class: Class, name: Captured) -> Option<Live> {
        let live = Live::from_driver(GL.get::<u32>(self.state.caps.spelling(generator(class)?)?, &[1]).into());
        self.remember(class, name, live);
        Some(live)
    }

    pub fn remember(&mut self, class: Class, name: Captured, live: Live) {
        if class == Class::Buffer {
            // A deleted buffer of this name may have been mapped through a binding that kept it alive.
            self.group.borrow_mut().maps.remove(&live);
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
            self.state.arrays.buffer_deleted();
        } else if class == Class::VertexArray {
            self.state.arrays.vertex_array_deleted(live);
        }
    }
}
