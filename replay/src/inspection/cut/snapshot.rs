//! A snapshot while it is written: where it reads from, where it writes to, and which context takes its calls.

use std::collections::BTreeSet;

use glreel_gl_api::Class;
use glreel_gl_api::caps::Caps;
use glreel_state_model::{Context, Model, Object, ObjectId, Owner, ShareGroupId};
use glreel_stream::compose::Composer;
use glreel_stream::event::*;
use rustc_hash::FxHashMap;

use super::Shortfall;
use super::usage::Usage;
use crate::Replayer;

/// No driver counts this far, so these names are free in every class.
const FIRST_SPARE_NAME: u32 = 0x7000_0000;

pub struct Snapshot<'a> {
    /// It stands at the point of the snapshot, and must be able to go on from there as if nothing had been read.
    pub replayer: &'a mut Replayer,
    pub model: &'a Model,
    pub out: &'a mut Composer,
    pub usage: &'a Usage,
    pub shortfalls: Vec<Shortfall>,
    /// The deleted objects whose names are another's by now.
    pub renamed: FxHashMap<ObjectId, u32>,
    /// What each of the program's contexts draws to and reads from during the set-up.
    pub surfaces: FxHashMap<ContextId, [Option<SurfaceId>; 2]>,
    /// By share group, and whether it is for desktop GL whatever the program uses.
    own_contexts: Vec<(ShareGroupId, bool)>,
    described: BTreeSet<ContextId>,
    entered: Option<(ContextId, [Option<SurfaceId>; 2])>,
    caps: Caps,
    next_spare: u32,
}

impl<'a> Snapshot<'a> {
    pub fn new(replayer: &'a mut Replayer, model: &'a Model, out: &'a mut Composer, usage: &'a Usage) -> Self {
        let (shortfalls, renamed, surfaces, own_contexts, described, entered, caps) = Default::default();
        let next_spare = FIRST_SPARE_NAME;
        Self {
            replayer,
            model,
            out,
            usage,
            shortfalls,
            renamed,
            surfaces,
            own_contexts,
            described,
            entered,
            caps,
            next_spare,
        }
    }

    /// Those that are kept, by owner and name. Some may be only generated names, default objects, or deleted.
    pub fn objects(&self, class: Class) -> Vec<&'a Object> {
        let is_kept = |object: &&Object| object.class() == class && self.usage.objects.contains(&object.id());
        let mut objects: Vec<_> = self.model.all_objects().filter(is_kept).collect();
        objects.sort_by_key(|object| (self.group_of(object), object.owner(), object.name(), object.target()));
        objects
    }

    /// `None` for an EGL image.
    pub fn group_of(&self, object: &Object) -> Option<ShareGroupId> {
        super::usage::group_of(self.model, object)
    }

    /// The name of an object in the set-up. A deleted object is deleted again only once everything refers to it.
    pub fn name(&self, id: ObjectId) -> u64 {
        self.renamed.get(&id).map_or_else(|| self.model.object(id).map_or(0, Object::name), |&spare| spare.into())
    }

    /// A name for an object of the set-up's own, which has to be deleted again.
    pub fn spare_name(&mut self) -> u32 {
        self.next_spare += 1;
        self.next_spare
    }

    /// Names something that is not restored as it was, such as "texture 7", and why.
    pub fn fall_short(&mut self, what: impl Into<String>, reason: impl Into<String>) {
        self.shortfalls.push(Shortfall { what: what.into(), reason: reason.into() });
    }

    /// Of the context that was entered last, as the capture had them.
    pub fn caps(&self) -> &Caps {
        &self.caps
    }

    pub fn entered(&self) -> Option<ContextId> {
        self.entered.map(|(context, _)| context)
    }

    fn make_current(&mut self, context: ContextId, surfaces: [Option<SurfaceId>; 2], caps: impl FnOnce() -> Caps) {
        if self.entered.replace((context, surfaces)) != Some((context, surfaces)) {
            self.out.event(&Event::MakeCurrent { context: Some(context), draw: surfaces[0], read: surfaces[1] });
            self.caps = caps();
        }
    }

    fn describe(&mut self, context: ContextId, like: &Context) {
        if let Some(driver) = like.driver().filter(|_| self.described.insert(context)) {
            self.out.event(&Event::ContextDescribed { context, driver: driver.clone() });
        }
    }

    /// Sends the calls that follow to one of the program's contexts.
    pub fn enter(&mut self, context: &Context) {
        let surfaces = self.surfaces.get(&context.id()).copied().unwrap_or_default();
        self.make_current(context.id(), surfaces, || context.caps());
        self.describe(context.id(), context);
    }

    /// Sends the calls that follow to where an object can be made: its own context, or that of [`Self::enter_group`].
    pub fn enter_owner(&mut self, object: &Object) {
        match object.owner() {
            Owner::Context(id) => self.model.context(id).into_iter().for_each(|context| self.enter(context)),
            Owner::ShareGroup(group) => self.enter_group(group),
            _ => {}
        }
    }

    /// The context of a group that takes the most kinds of call.
    fn ablest(&self, group: ShareGroupId) -> Option<&'a Context> {
        let members =
            self.model.contexts().filter(|context| context.share_group() == group && context.was_ever_current());
        members.max_by_key(|context| {
            let request = context.request();
            (
                request.profile == Profile::Compatibility,
                self.usage.contexts.contains(&context.id()),
                request.major,
                request.minor,
            )
        })
    }

    fn own_context(&mut self, group: ShareGroupId, is_desktop: bool, request: ContextRequest) -> ContextId {
        let known = self.own_contexts.iter().position(|&own| own == (group, is_desktop));
        let context = ContextId(FIRST_OWN + known.unwrap_or(self.own_contexts.len()) as u32);
        if known.is_none() {
            self.own_contexts.push((group, is_desktop));
            let share =
                self.model.share_groups().find(|other| other.id() == group).and_then(|group| group.contexts().next());
            self.out.event(&Event::ContextCreated { context, share, request });
        }
        context
    }

    /// Sends the calls that follow to a context of the set-up's own, with no surface, that is of the program's kind.
    /// Its bindings may be left as they fall, but any other state has to be put back.
    pub fn enter_group(&mut self, group: ShareGroupId) {
        let Some(like) = self.ablest(group) else { return self.enter_desktop(group, None) };
        let context = self.own_context(group, false, like.request());
        self.make_current(context, [None; 2], || like.caps());
        self.describe(context, like);
    }

    /// The same with desktop GL 3.2 core or later, for what the program's kind of context cannot do. A cut that uses
    /// it needs a driver with desktop GL.
    pub fn enter_desktop(&mut self, group: ShareGroupId, surface: Option<SurfaceId>) {
        let request = ContextRequest { profile: Profile::Core, major: 3, minor: 2, ..ContextRequest::default() };
        let context = self.own_context(group, true, request);
        let caps = Caps { fixed_function: false, ..self.replayer.windows.display.helper_caps.clone() };
        self.make_current(context, [surface; 2], || caps);
    }

    /// Releases the set-up's thread, and destroys its contexts.
    pub fn leave(&mut self) {
        if self.entered.take().is_some() {
            self.out.event(&Event::MakeCurrent { context: None, draw: None, read: None });
        }
        for own in 0..std::mem::take(&mut self.own_contexts).len() {
            self.out.event(&Event::ContextDestroyed { context: ContextId(FIRST_OWN + own as u32) });
        }
    }
}

/// Such as "texture 7", for a shortfall.
pub fn describe(object: &Object) -> String {
    format!("{}{} {}", if object.is_deleted() { "deleted " } else { "" }, object.class().noun(), object.name())
}
