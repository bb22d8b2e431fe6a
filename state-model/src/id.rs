//! The identities of objects and of what owns them.

use glreel_gl_api::Class;
use glreel_stream::event::ContextId;

/// The identity of an object. Unlike a name, it does not pass to a later object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId {
    pub(crate) slot: u32,
    pub(crate) generation: u32,
}

/// Whose namespace an object is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Owner {
    /// The owner of the classes that contexts share.
    ShareGroup(ShareGroupId),
    /// The owner of the classes that belong to a context, and of default objects.
    Context(ContextId),
    /// The owner of EGL images.
    Process,
}

impl Owner {
    /// The owner of a class's named objects, for a context of a share group.
    #[inline]
    pub fn of(class: Class, context: ContextId, group: ShareGroupId) -> Self {
        match class {
            Class::EglImage => Self::Process,
            _ if class.belongs_to_context() => Self::Context(context),
            _ => Self::ShareGroup(group),
        }
    }
}

/// Share groups are numbered from 1 within a process, in order of creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShareGroupId(pub u32);

impl ShareGroupId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize - 1
    }
}
