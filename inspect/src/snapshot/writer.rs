//! A snapshot while it is written: where it reads from, where it writes to, and which context takes its calls.

use std::collections::BTreeSet;

use glreel_gl_api::{Class, Cmd, Vendor, caps::Caps};
use glreel_state_model::{Context, Model, Object, ObjectId, Owner, ShareGroupId};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::{emit, event::*, owned::OwnedCall};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{probe, usage::Usage};
use crate::{Inspector, lookup};

/// No driver counts this far, so these names are free in every class.
const FIRST_SPARE_NAME: u32 = 0x7000_0000;

/// Something that a snapshot does not restore as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Shortfall {
    /// Such as "the contents of texture 7".
    pub what: String,
    pub reason: String,
}

pub struct Writer<'a> {
    /// The contexts stand at the point of the snapshot, and must be able to go on as if nothing had been read.
    pub inspector: Inspector<'a>,
    pub model: &'a Model,
    pub out: &'a mut Composer,
    pub usage: &'a Usage,
    pub shortfalls: Vec<Shortfall>,
    pub uncounted: Vec<Shortfall>,
    /// The deleted objects whose names are another's by now.
    pub renamed: FxHashMap<ObjectId, u32>,
    /// What each of the program's contexts draws to and reads from during the set-up.
    pub surfaces: FxHashMap<ContextId, [Option<SurfaceId>; 2]>,
    /// The programs that draw contents, by share group, whether each is in its desktop context, and fragment shader.
    pub copy_programs: Vec<((ShareGroupId, bool, String), u32)>,
    /// The set-up's own contexts: the share group of each, and whether it is desktop GL whatever the program uses.
    own_contexts: Vec<(ShareGroupId, bool)>,
    described: BTreeSet<ContextId>,
    entered: Option<(ContextId, [Option<SurfaceId>; 2])>,
    caps: Caps,
    desktop_caps: Option<Caps>,
    next_spare: u32,
}

impl<'a> Writer<'a> {
    pub fn new(inspector: Inspector<'a>, usage: &'a Usage, out: &'a mut Composer) -> Self {
        Self {
            inspector,
            model: inspector.model,
            out,
            usage,
            shortfalls: Vec::new(),
            uncounted: Vec::new(),
            renamed: FxHashMap::default(),
            surfaces: FxHashMap::default(),
            copy_programs: Vec::new(),
            own_contexts: Vec::new(),
            described: BTreeSet::new(),
            entered: None,
            caps: Caps::default(),
            desktop_caps: None,
            next_spare: FIRST_SPARE_NAME,
        }
    }

    /// The contexts whose state is restored, in the order in which that is done.
    pub fn used_contexts(&self) -> Vec<&'a Context> {
        self.usage.contexts.iter().filter_map(|&id| self.model.context(id)).collect()
    }

    /// The objects of a class that are kept, by owner and name. Some may be only generated names, default objects, or deleted.
    pub fn objects(&self, class: Class) -> Vec<&'a Object> {
        let is_kept = |object: &&Object| object.class() == class && self.usage.objects.contains(&object.id());
        let mut objects: Vec<_> = self.model.all_objects().filter(is_kept).collect();
        objects.sort_by_key(|object| (self.group_of(object), object.owner(), object.name(), object.target()));
        objects
    }

    pub fn objects_in(&self, class: Class, group: ShareGroupId) -> Vec<&'a Object> {
        self.objects(class).into_iter().filter(|object| self.group_of(object) == Some(group)).collect()
    }

    pub fn group_of(&self, object: &Object) -> Option<ShareGroupId> {
        lookup::group_of(self.model, object)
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

    /// Names a query or transform feedback that cannot be given its count again, and why.
    pub fn leave_uncounted(&mut self, object: &Object, reason: &str) {
        self.uncounted.push(Shortfall { what: describe(object), reason: reason.to_owned() });
    }

    /// Names the contents of an object if they could not be read, once for each object.
    pub fn note_unread(&mut self, object: &Object, result: Result<(), String>) {
        let Err(reason) = result else { return };
        let what = format!("the contents of {}", describe(object));
        if self.shortfalls.last().is_none_or(|last| last.what != what) {
            self.fall_short(what, reason);
        }
    }

    /// What the context that was entered last could do in the capture.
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
    fn most_capable(&self, group: ShareGroupId) -> Option<&'a Context> {
        let members =
            self.model.contexts().filter(|context| context.share_group() == group && context.was_ever_current());
        members.max_by_key(|context| {
            let ContextRequest { profile, major, minor, .. } = context.request();
            (profile == Profile::Compatibility, self.usage.contexts.contains(&context.id()), major, minor)
        })
    }

    fn own_context(&mut self, group: ShareGroupId, is_desktop: bool, request: ContextRequest) -> ContextId {
        let known = self.own_contexts.iter().position(|&own| own == (group, is_desktop));
        let context = ContextId(FIRST_OWN + known.unwrap_or(self.own_contexts.len()) as u32);
        if known.is_none() {
            self.own_contexts.push((group, is_desktop));
            let share = self.model.share_group(group).and_then(|group| group.contexts().next());
            self.out.event(&Event::ContextCreated { context, share, request });
        }
        context
    }

    /// Sends the calls that follow to a context of the set-up's own, with no surface, that is of the program's kind.
    /// Its bindings may be left as they fall, but any other state has to be put back.
    pub fn enter_group(&mut self, group: ShareGroupId) {
        let Some(like) = self.most_capable(group) else { return self.enter_desktop(group, None) };
        let context = self.own_context(group, false, like.request());
        self.make_current(context, [None; 2], || like.caps());
        self.describe(context, like);
    }

    /// Like [`Self::enter_group`] with desktop GL 3.2 core or later, for what the program's kind of context cannot do.
    /// A set-up that uses this needs a driver with desktop GL.
    pub fn enter_desktop(&mut self, group: ShareGroupId, surface: Option<SurfaceId>) {
        let request = ContextRequest { profile: Profile::Core, major: 3, minor: 2, ..ContextRequest::default() };
        let context = self.own_context(group, true, request);
        let caps = self.desktop_caps.get_or_insert_with(|| probe::desktop_caps(self.inspector.live)).clone();
        self.make_current(context, [surface; 2], || caps);
    }

    /// Calls a command under the name that the entered context has for it. The registry does not make aliases of the
    /// commands that older contexts have for renderbuffers.
    pub fn call_spelled(&mut self, cmd: Cmd, args: &[Arg]) {
        let names = [Vendor::Core, Vendor::OES, Vendor::EXT].into_iter().filter_map(|vendor| cmd.with_vendor(vendor));
        let spelling = names.into_iter().find(|&name| self.caps.supports(name)).unwrap_or(cmd);
        self.out.call(spelling, args);
    }

    /// Enters where an object is made, generates its name, and returns that.
    pub fn generate(&mut self, object: &Object, generator: Cmd) -> u64 {
        self.enter_owner(object);
        let name = self.name(object.id());
        self.out.call(generator, &[1.into(), Arg::array([name as u32])]);
        name
    }

    /// Creates a program of the set-up's own with these shaders attached, and returns its name. It is not linked yet.
    pub fn create_program(&mut self, shaders: &[(u32, String)]) -> u32 {
        let program = self.spare_name();
        self.out.call_returning(Cmd::glCreateProgram, &[], program.into());
        for (shader_type, source) in shaders {
            let shader = self.spare_name();
            emit!(self.out, glCreateShader(*shader_type) = shader);
            emit!(self.out, glShaderSource(shader, 1, Arg::texts([source]), 0));
            emit!(self.out, glCompileShader(shader));
            emit!(self.out, glAttachShader(program, shader));
            emit!(self.out, glDeleteShader(shader));
        }
        program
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

/// Writes one of the program's calls as the set-up's own, with some arguments replaced.
pub fn repeat(out: &mut Composer, call: &OwnedCall, replaced: &[(usize, Arg)]) {
    let mut call = call.as_call();
    call.injected = true;
    out.copy_call(&call, replaced);
}
