//! Lets the contexts of a paused program be inspected.
//!
//! A context that is current nowhere, or is ours, is entered on the thread that paused. One that another thread has is
//! reached through that thread, if it has stopped in a hook. Otherwise the model has to do.

use std::cell::{Cell, RefCell};

use glreel_gl_api::{Cmd, buffers::Mapping, buffers::while_bound, caps::Caps, dispatch::GL, enums::*};
use glreel_inspect::{ContextStatus, LiveContexts, LiveName, LiveSurface, Side, WhichContext, own_contexts};
use glreel_link::pause::{Request, Target};
use glreel_state_model::{Context, ContextId, Model, ObjectId, ShareGroupId};
use glreel_stream::event::{ContextRequest, SurfaceId, SurfaceKind};
use rustc_hash::FxHashMap;

use super::remote::Remote;

/// What the records have told of contexts and surfaces, beyond the model.
#[derive(Default)]
pub struct Notes {
    pub caps: FxHashMap<ContextId, Caps>,
    /// The context that last had each surface.
    pub drawn_by: FxHashMap<SurfaceId, ContextId>,
    pub uses_front: bool,
    /// The request that last gave us a context, which spares the driver those that it refuses.
    pub granted: Cell<Option<ContextRequest>>,
}

/// A context on a thread, which is the one that paused unless it is that of a parked context.
type Place = (Option<ContextId>, Target);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Group(ShareGroupId),
    Unshared(Option<SurfaceId>),
}

/// The way to the program's driver during one pause.
pub struct Access<'a> {
    pub remote: Remote<'a>,
    /// The context of the thread that paused.
    home: Option<ContextId>,
    /// The contexts of the other threads that can serve. `None` while those run on, and so only `home` can be asked.
    pub parked: Option<Vec<ContextId>>,
    /// What [`LiveContexts::deleted_object`] gives.
    pub stand_ins: RefCell<FxHashMap<ObjectId, u32>>,
    server: Cell<Option<ContextId>>,
    entered: Cell<Option<Target>>,
    /// The place of the work that is running. We stay in the last place after that, as the next work is often there too.
    wanted: Cell<Option<Place>>,
    own: RefCell<FxHashMap<Purpose, Option<u32>>>,
    copies: RefCell<Vec<Vec<u8>>>,
}

impl<'a> Access<'a> {
    pub fn new(remote: Remote<'a>, home: Option<ContextId>) -> Self {
        let (stand_ins, server, wanted, own, copies) = Default::default();
        let entered = Cell::new(home.map(Target::Program));
        Self { remote, home, parked: None, stand_ins, server, entered, wanted, own, copies }
    }

    fn go(&self, (server, target): Place) -> bool {
        if self.server.replace(server) != server {
            self.remote.send(&Request::HandOver(server));
            self.entered.set(server.or(self.home).map(Target::Program));
        }
        if self.entered.get() != Some(target) {
            self.entered.set(Some(target).filter(|_| self.remote.ask(&Request::Enter(target)) == Some(true)));
        }
        self.entered.get().is_some() && !self.remote.is_broken()
    }
}

pub struct ProgramContexts<'a> {
    pub model: &'a Model,
    pub notes: &'a Notes,
    /// `None` while the program runs.
    pub access: Option<&'a Access<'a>>,
}

impl ProgramContexts<'_> {
    /// Makes a context like the first of some that lets us. WGL may refuse to share with one that another thread has.
    fn create(&self, mut likes: Vec<&Context>, shares: bool, only: Option<ContextRequest>) -> Option<u32> {
        let access = self.access?;
        likes.retain(|context| !context.is_deleted());
        likes.sort_by_key(|context| (Some(context.id()) != access.home, context.thread().is_some()));
        likes.iter().take(2).find_map(|like| {
            let choices = self.notes.granted.get().into_iter().chain(own_contexts::most_capable());
            only.into_iter().chain(choices.filter(|_| only.is_none())).find_map(|request| {
                let number =
                    access.remote.ask::<Option<u32>>(&Request::Create { like: like.id(), shares, request })??;
                let is_best = only.is_none() && request.profile != glreel_stream::event::Profile::Es;
                self.notes.granted.set(Some(request).filter(|_| is_best).or(self.notes.granted.get()));
                Some(number)
            })
        })
    }

    fn members(&self, group: ShareGroupId) -> Vec<&Context> {
        self.model.contexts().filter(|context| context.share_group() == group).collect()
    }

    fn own(&self, purpose: Purpose) -> Option<u32> {
        let own = &self.access?.own;
        let is_unshared = |purpose: &Purpose| matches!(purpose, Purpose::Unshared(_));
        let suits = |other: &Purpose| *other == purpose || purpose == Purpose::Unshared(None) && is_unshared(other);
        if let Some((_, &known)) = own.borrow().iter().find(|(other, _)| suits(other)) {
            return known;
        }
        let made = match purpose {
            Purpose::Group(group) => self.create(self.members(group), true, None),
            Purpose::Unshared(surface) => {
                let drawer = surface.and_then(|surface| self.model.context(*self.notes.drawn_by.get(&surface)?));
                let of_drawer = self.create(Vec::from_iter(drawer), false, None);
                of_drawer.or_else(|| self.create(self.model.contexts().collect(), false, None))
            }
        };
        *own.borrow_mut().entry(purpose).or_insert(made)
    }

    fn place(&self, which: WhichContext) -> Option<Place> {
        let access = self.access?;
        if let WhichContext::Program(id) = which
            && Some(id) == access.home
        {
            return Some((None, Target::Program(id)));
        }
        let (parked, group) = (access.parked.as_ref()?, |id| Some(self.model.context(id)?.share_group()));
        let own = |number: Option<u32>, surface| Some(Target::Own { number: number?, surface });
        Some(match which {
            WhichContext::Program(id) if parked.contains(&id) => (Some(id), Target::Program(id)),
            WhichContext::Program(id) => {
                self.model.context(id)?.thread().is_none().then_some((None, Target::Program(id)))?
            }
            WhichContext::Private(id) => (None, own(self.own(Purpose::Group(group(id)?)), None)?),
            WhichContext::Temporary { request, share } => {
                let likes =
                    if let Some(id) = share { self.members(group(id)?) } else { self.model.contexts().collect() };
                (None, own(self.create(likes, share.is_some(), Some(request)), None)?)
            }
            WhichContext::Unshared(surface) => {
                // EGL lets only one thread have a surface.
                let surface = surface.map(|(surface, _)| surface);
                let has_it = |id: &ContextId| {
                    surface.is_some() && self.model.context(*id).and_then(Context::draw_surface) == surface
                };
                (parked.iter().copied().find(has_it), own(self.own(Purpose::Unshared(surface)), surface)?)
            }
        })
    }
}

impl LiveContexts for ProgramContexts<'_> {
    fn run(&self, which: WhichContext, work: &mut dyn FnMut()) {
        let Some((access, place)) = self.access.zip(self.place(which)) else { return };
        let outer = access.wanted.replace(Some(place));
        if access.go(place) {
            access.remote.with_gl(|| match which {
                WhichContext::Unshared(Some((_, Side::Front))) => {
                    GL.while_set(Cmd::glReadBuffer, None, [GL_FRONT, GL_BACK], work)
                }
                _ => work(),
            });
        }
        access.wanted.set(outer);
        outer.map(|outer| access.go(outer));
    }

    fn context(&self, id: ContextId) -> Option<ContextStatus<'_>> {
        let context = self.model.context(id).filter(|context| context.is_alive())?;
        let (is_between_begin_and_end, is_compiling) =
            (context.is_between_begin_and_end(), context.open_list().is_some());
        Some(ContextStatus { caps: self.notes.caps.get(&id), is_between_begin_and_end, is_compiling })
    }

    fn surface(&self, id: SurfaceId) -> Option<LiveSurface<'_>> {
        let (_, surface) = self.model.surfaces().find(|&(other, surface)| other == id && !surface.deleted)?;
        let has_front = self.notes.uses_front && surface.format.double_buffered && surface.kind == SurfaceKind::Window;
        Some(LiveSurface {
            format: surface.format,
            size: [surface.width, surface.height],
            drawn_by: self.notes.drawn_by.get(&id).copied(),
            depth_side: Side::Back,
            front: has_front.then_some(Ok(())),
            accumulation: &[],
        })
    }

    fn egl_image(&self, image: u64) -> Option<u64> {
        Some(image)
    }

    fn deleted_object(&self, _: ContextId, object: ObjectId) -> Option<LiveName> {
        self.access?.stand_ins.borrow().get(&object).map(|&name| LiveName(name.into()))
    }

    /// No map may be ended, as it could not be made again at the same address.
    fn mapping(&self, _: ContextId, _: LiveName) -> Option<Mapping> {
        None
    }

    fn remapped(&self, _: ContextId, _: LiveName, _: Option<Mapping>) {}

    fn fixed_mapping(&self, buffer: LiveName) -> Option<u64> {
        let mut address = 0u64;
        let slots = [GL_ARRAY_BUFFER.into(), GL_BUFFER_MAP_POINTER.into(), &raw mut address as u64];
        // SAFETY: there is room for a pointer of either width.
        while_bound(&GL, GL_ARRAY_BUFFER, buffer.name(), || unsafe { GL.invoke(Cmd::glGetBufferPointerv, &slots) });
        Some(address).filter(|&address| address != 0)
    }

    fn client_memory(&self, array: u64, offset: u64, len: u64) -> Option<&[u8]> {
        let access = self.access?;
        let bytes = access.remote.read(array.checked_add(offset)?, len)?;
        // SAFETY: the bytes stay where they are for as long as `access` lives, and nothing writes to them.
        let slice = unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
        access.copies.borrow_mut().push(bytes);
        Some(slice)
    }
}
