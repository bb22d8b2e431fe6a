//! Contexts and share groups.

use glreel_gl_api::Class;
use glreel_stream::event::{ContextRequest, Driver, SurfaceId};

use crate::binding::Bindings;
use crate::calls::attribute_stacks::Stacks;
use crate::calls::framebuffers::Framebuffer;
use crate::calls::lists::Compilation;
use crate::program::Outcome;
use crate::settings::Settings;
use crate::store::Store;
use crate::{Binding, ContextId, ObjectId, Owner, Point};

/// Share groups are numbered from 1 within a process, in order of creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShareGroupId(pub u32);

impl ShareGroupId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize - 1
    }
}

/// The contexts that share objects. The objects live while any of the contexts does.
#[derive(Clone)]
pub struct ShareGroup {
    pub(crate) id: ShareGroupId,
    pub(crate) contexts: Vec<ContextId>,
    pub(crate) is_known: bool,
}

impl ShareGroup {
    /// Its number.
    pub fn id(&self) -> ShareGroupId {
        self.id
    }

    /// Those that are alive, oldest first.
    pub fn contexts(&self) -> impl Iterator<Item = ContextId> {
        self.contexts.iter().copied()
    }

    /// Whether any of its contexts is.
    pub fn is_alive(&self) -> bool {
        !self.contexts.is_empty()
    }

    /// The object that a name means in one of its contexts.
    #[inline]
    pub(crate) fn find(&self, store: &Store, context: ContextId, class: Class, name: u64) -> Option<ObjectId> {
        let found = store.named(self.owner(context, class), class, name);
        if found.is_some() || class != Class::Framebuffer {
            return found;
        }
        // Mesa shares framebuffers within a group, as `GL_EXT_framebuffer_object` did.
        let owners = self.contexts().map(Owner::Context);
        owners.chain([Owner::ShareGroup(self.id)]).find_map(|owner| store.named(owner, class, name))
    }

    #[inline]
    pub(crate) fn owner(&self, context: ContextId, class: Class) -> Owner {
        match class {
            Class::EglImage => Owner::Process,
            _ if class.belongs_to_context() => Owner::Context(context),
            _ => Owner::ShareGroup(self.id),
        }
    }
}

/// A context that the program created, whether or not it still exists.
#[derive(Clone)]
pub struct Context {
    pub(crate) id: ContextId,
    pub(crate) group: ShareGroupId,
    pub(crate) request: ContextRequest,
    pub(crate) driver: Option<Driver>,
    pub(crate) deleted: bool,
    pub(crate) ever_current: bool,
    pub(crate) thread: Option<u32>,
    /// To draw to, and to read from.
    pub(crate) surfaces: [Option<SurfaceId>; 2],
    pub(crate) bindings: Bindings,
    /// The objects named 0, each added when a call first acts on it.
    pub(crate) defaults: Vec<ObjectId>,
    pub(crate) active_unit: u32,
    pub(crate) client_active_unit: u32,
    pub(crate) between_begin_and_end: bool,
    pub(crate) next_link: Option<Outcome>,
    pub(crate) default_framebuffer: Framebuffer,
    pub(crate) list_base: u32,
    pub(crate) compilation: Option<Compilation>,
    pub(crate) stacks: Stacks,
    pub(crate) settings: Settings,
}

impl Context {
    pub(crate) fn new(id: ContextId, group: ShareGroupId, request: ContextRequest) -> Self {
        Self {
            id,
            group,
            request,
            driver: None,
            deleted: false,
            ever_current: false,
            thread: None,
            surfaces: [None; 2],
            bindings: Bindings::default(),
            defaults: Vec::new(),
            active_unit: 0,
            client_active_unit: 0,
            between_begin_and_end: false,
            next_link: None,
            default_framebuffer: Framebuffer::default(),
            list_base: 0,
            compilation: None,
            stacks: Stacks::default(),
            settings: Settings::default(),
        }
    }

    /// Its number.
    pub fn id(&self) -> ContextId {
        self.id
    }

    /// The group whose objects it uses, even if it is alone there.
    pub fn share_group(&self) -> ShareGroupId {
        self.group
    }

    /// Whether the program has destroyed it.
    pub fn is_deleted(&self) -> bool {
        self.deleted
    }

    /// A deleted context stays alive for as long as it is current.
    pub fn is_alive(&self) -> bool {
        !self.deleted || self.thread.is_some()
    }

    #[doc(hidden)]
    pub fn was_ever_current(&self) -> bool {
        self.ever_current
    }

    /// The thread that has it current.
    pub fn thread(&self) -> Option<u32> {
        self.thread
    }

    /// The active texture unit, from 0.
    pub fn active_unit(&self) -> u32 {
        self.active_unit
    }

    /// The points that hold anything but name 0, in order.
    pub fn bindings(&self) -> impl Iterator<Item = (Point, Binding)> + use<> {
        self.bindings.sorted()
    }

    /// `None` for name 0.
    pub fn bound(&self, point: Point) -> Option<ObjectId> {
        self.bindings.get(point)
    }
}

#[doc(hidden)]
impl Context {
    pub fn request(&self) -> ContextRequest {
        self.request
    }

    /// Known once it has been current. The extensions are dropped when it ends.
    pub fn driver(&self) -> Option<&Driver> {
        self.driver.as_ref()
    }

    pub fn caps(&self) -> glreel_gl_api::caps::Caps {
        crate::settings::caps(self)
    }

    pub fn draw_surface(&self) -> Option<SurfaceId> {
        self.surfaces[0]
    }

    pub fn read_surface(&self) -> Option<SurfaceId> {
        self.surfaces[1]
    }

    pub fn client_active_unit(&self) -> u32 {
        self.client_active_unit
    }

    pub fn default_framebuffer(&self) -> &Framebuffer {
        &self.default_framebuffer
    }

    /// Whether a capability that has no index is known to be on.
    pub fn is_enabled(&self, capability: u32) -> bool {
        self.settings.word(capability) != 0
    }

    /// The facts that are no bindings.
    pub fn settings_facts(&self) -> Vec<crate::fact::Fact> {
        let mut facts = Vec::new();
        crate::settings::facts(self, &mut facts);
        facts
    }

    /// If so, the driver answers no questions.
    pub fn is_between_begin_and_end(&self) -> bool {
        self.between_begin_and_end
    }

    /// The name of the display list that is being compiled.
    pub fn open_list(&self) -> Option<u32> {
        self.compilation.as_ref().map(|compilation| compilation.name)
    }

    /// Whether calls go into a display list, and are not executed.
    pub fn only_compiles(&self) -> bool {
        self.compilation.as_ref().is_some_and(|list| list.mode != glreel_gl_api::enums::GL_COMPILE_AND_EXECUTE)
    }
}
