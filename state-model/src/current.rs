//! What a call acts on: the current context, and the objects that its names reach.

use glreel_gl_api::{Class, Meaning, Traits};
use glreel_stream::Call;

use crate::budget::SMALL;
use crate::{Binding, Context, ObjectId, Owner, Point, ShareGroup, doubt::Doubts, store::Store};

/// Mirrors a call of some command.
pub(crate) type Handler = fn(&mut Current, &Call);

/// The handler of a canonical command, from a table whose rows are some commands and their handler.
macro_rules! routes {
    ($cmd:expr; $($($name:ident)+ => $handler:expr,)*) => {
        match $cmd {
            $($(Cmd::$name)|+ => Some::<Handler>($handler),)*
            _ => None,
        }
    };
}
pub(crate) use routes;

pub(crate) struct Current<'a> {
    pub context: &'a mut Context,
    pub group: &'a ShareGroup,
    pub store: &'a mut Store,
    pub doubts: &'a mut Doubts,
    /// How many display lists are running. A call in one has no recorded error, so handlers check what they can.
    pub list_depth: u32,
    /// How much of display lists this record has run.
    pub listed_calls: u32,
}

impl Current<'_> {
    #[inline]
    pub fn execute(&mut self, call: &Call, handler: Handler) {
        self.charge(SMALL);
        // Any other call fails there, though its error is recorded on `glEnd`.
        if !self.context.between_begin_and_end || call.cmd.is(Traits::IN_BEGIN) {
            handler(self, call);
        }
    }

    /// Notes that up to so many bytes may have been allocated.
    #[inline]
    pub fn charge(&mut self, bytes: usize) {
        self.store.budget.charge(bytes);
    }

    #[inline]
    pub fn owner(&self, class: Class) -> Owner {
        Owner::of(class, self.context.id, self.group.id)
    }

    /// The object or generated name, if there is one. Shaders and programs are not told apart.
    #[inline]
    pub fn find(&self, class: Class, name: u64) -> Option<ObjectId> {
        self.group.find(self.store, self.context.id, class, name)
    }

    /// The object, if it has been created.
    #[inline]
    pub fn existing(&self, class: Class, name: u64) -> Option<ObjectId> {
        self.find(class, name).filter(|&id| self.store[id].created && self.store[id].class == class)
    }

    /// The object of a name that a call used, created if need be; `None` for name 0.
    ///
    /// Whether the name had to be generated first is not checked: where it had to, the call failed.
    #[inline]
    pub fn obtain(&mut self, class: Class, name: u64) -> Option<ObjectId> {
        if name == 0 {
            return None;
        }
        let id = self.find(class, name).unwrap_or_else(|| self.store.generate(self.owner(class), class, name));
        let object = &mut self.store[id];
        object.created = true;
        (object.class == class).then_some(id)
    }

    /// As [`Self::obtain`], where the first use fixes a target; `None` if it is a different one.
    #[inline]
    pub fn obtain_for(&mut self, class: Class, name: u64, target: u32) -> Option<ObjectId> {
        self.obtain(class, name).filter(|&id| *self.store[id].target.get_or_insert(target) == target)
    }

    /// Whether a listed call fails for want of an object that it cannot create.
    #[inline]
    pub fn is_missing_in_list(&self, class: Class, name: u64) -> bool {
        self.list_depth > 0 && name != 0 && self.find(class, name).is_none_or(|id| self.store[id].class != class)
    }

    /// The object named 0, which is never shared (GL 4.6 §5.1).
    pub fn default_object(&mut self, class: Class, target: Option<u32>) -> ObjectId {
        let matches = |id: &ObjectId| (self.store[*id].class, self.store[*id].target) == (class, target);
        self.context.defaults.iter().copied().find(matches).unwrap_or_else(|| {
            let id = self.store.add_default(Owner::Context(self.context.id), class, target);
            self.context.defaults.push(id);
            id
        })
    }

    pub fn obtain_or_default(&mut self, class: Class, name: u64) -> ObjectId {
        self.obtain(class, name).unwrap_or_else(|| self.default_object(class, None))
    }

    /// The vertex array or the transform feedback that is bound at a point, or else the default one.
    #[inline]
    pub fn container(&mut self, point: Point) -> ObjectId {
        self.context.bound(point).unwrap_or_else(|| self.default_object(point.class(), None))
    }

    /// Sets a point of the context, or of the bound container that has the point.
    #[inline]
    pub fn bind_part(&mut self, point: Point, binding: Option<Binding>) {
        match point.container().map(|container| self.container(container)) {
            Some(container) => self.store.attach(container, point, binding),
            None => self.store.bind(&mut self.context.bindings, point, binding),
        }
    }

    #[inline]
    pub fn bind(&mut self, point: Point, object: Option<ObjectId>) {
        self.bind_part(point, Binding::whole(object));
    }
}

/// The 32-bit name at a position. The registry declares a few as signed.
#[inline]
pub(crate) fn name(call: &Call, position: usize) -> u64 {
    call.arg::<u32>(position).into()
}

/// The size or count at a position, unless it is negative.
#[inline]
pub(crate) fn count(call: &Call, position: usize) -> Option<u32> {
    call.arg::<i32>(position).try_into().ok()
}

/// Whether the first argument names the object that a call acts on, where other commands take the bound one.
#[inline]
pub(crate) fn names_subject(call: &Call, class: Class) -> bool {
    call.cmd.info().params[0].meaning == Meaning::Name(class)
}

/// The position of a call's last parameter.
#[inline]
pub(crate) fn last(call: &Call) -> usize {
    call.args().slots.len() - 1
}
