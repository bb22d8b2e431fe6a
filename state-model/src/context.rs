//! Contexts and share groups.

use glreel_gl_api::{Class, caps::Caps};
use glreel_stream::event::{ContextRequest, Driver, Profile, SurfaceId};
use glreel_stream::owned::OwnedCall;

use crate::settings::row::{Cell, Row};
use crate::{Binding, ContextId, Framebuffer, ObjectId, Owner, Point, ShareGroupId};
use crate::{attribute_stacks::AttributeStacks, binding::Bindings, program::Link, settings::Settings, store::Store};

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

    /// Its contexts that are alive, oldest first.
    pub fn contexts(&self) -> impl Iterator<Item = ContextId> {
        self.contexts.iter().copied()
    }

    /// Whether any of its contexts is alive.
    pub fn is_alive(&self) -> bool {
        !self.contexts.is_empty()
    }

    /// The object that a name means in one of its contexts.
    #[inline]
    pub(crate) fn find(&self, store: &Store, context: ContextId, class: Class, name: u64) -> Option<ObjectId> {
        let found = store.named(Owner::of(class, context, self.id), class, name);
        if found.is_some() || class != Class::Framebuffer {
            return found;
        }
        // Mesa shares framebuffers within a group, as `GL_EXT_framebuffer_object` did.
        let owners = self.contexts().map(Owner::Context);
        owners.chain([Owner::ShareGroup(self.id)]).find_map(|owner| store.named(owner, class, name))
    }
}

/// A list between `glNewList` and `glEndList`.
#[derive(Clone)]
pub(crate) struct Compilation {
    pub name: u32,
    pub mode: u32,
    pub calls: Vec<OwnedCall>,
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
    /// The program that the next link is of, and what capture saw of that link.
    pub(crate) next_link: Option<(u32, Link)>,
    pub(crate) default_framebuffer: Framebuffer,
    pub(crate) list_base: u32,
    pub(crate) compilation: Option<Compilation>,
    pub(crate) stacks: AttributeStacks,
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
            stacks: AttributeStacks::default(),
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

    /// Whether any thread has made it current.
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

    /// The API, version and flags that the program asked for.
    pub fn request(&self) -> ContextRequest {
        self.request
    }

    /// The driver is known once the context has been current. Its extensions are dropped when the context ends.
    pub fn driver(&self) -> Option<&Driver> {
        self.driver.as_ref()
    }

    /// Its version and extensions. Until a context has been current, it has only what the program asked for.
    pub fn caps(&self) -> Caps {
        let (request, es) = (self.request, self.request.profile == Profile::Es);
        let asked = request.major.saturating_mul(10).saturating_add(request.minor);
        let mut caps = Caps { es, version: if es && asked > 0 { asked } else { asked.max(21) }, ..Caps::default() };
        let mut is_core = request.profile == Profile::Core || request.forward_compatible && request.major >= 3;
        if let Some(driver) = &self.driver {
            // The program of an imported trace may never have asked, and may then have used any version.
            caps = Caps::from_version(match driver.version.as_str() {
                "" if es && request.major < 2 => "OpenGL ES 1.1",
                "" if es => "OpenGL ES 3.2",
                "" => "4.5",
                version => version,
            });
            caps.extensions = driver.extensions.split_whitespace().map(str::to_owned).collect();
            is_core |= driver.version.contains("Core Profile");
        }
        caps.fixed_function = if caps.es { caps.version < 20 } else { !is_core || caps.has("GL_ARB_compatibility") };
        caps
    }

    /// The surface that it draws to while it is current.
    pub fn draw_surface(&self) -> Option<SurfaceId> {
        self.surfaces[0]
    }

    /// The surface that it reads from while it is current.
    pub fn read_surface(&self) -> Option<SurfaceId> {
        self.surfaces[1]
    }

    /// The unit of `glClientActiveTexture`, from 0.
    pub fn client_active_unit(&self) -> u32 {
        self.client_active_unit
    }

    /// The buffers that are selected in framebuffer 0.
    pub fn default_framebuffer(&self) -> &Framebuffer {
        &self.default_framebuffer
    }

    /// Whether a capability that has no index is known to be on.
    pub fn is_enabled(&self, capability: u32) -> bool {
        self.settings.word(capability) != 0
    }

    /// The same for a capability of a texture unit, such as `GL_TEXTURE_2D`.
    pub fn is_enabled_on_unit(&self, capability: u32, unit: u32) -> bool {
        self.setting(capability, unit).is_some_and(|[on, ..]| on != 0.0)
    }

    /// The numbers of a setting, for one draw buffer, viewport or unit. `None` if the calls do not tell.
    pub fn setting(&self, pname: u32, index: u32) -> Option<[f64; 4]> {
        if let Cell::Known(value) = self.settings.get(Row::plain(pname)?, index) { Some(value) } else { None }
    }

    /// Whether a `glBegin` is open. The driver answers no questions then.
    pub fn is_between_begin_and_end(&self) -> bool {
        self.between_begin_and_end
    }

    /// The value of `glListBase`.
    pub fn list_base(&self) -> u32 {
        self.list_base
    }

    /// The depth of the server's attribute stack.
    pub fn attribute_depth(&self) -> usize {
        self.stacks.server.len()
    }

    /// Whether a display list pushed that level of the server's stack, from 0.
    pub fn was_pushed_by_list(&self, level: usize) -> bool {
        self.stacks.server[level].is_listed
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
