//! The description of one image: whose it is, and where the driver has it.

use glreel_gl_api::{Class, enums::*};
use glreel_pixels::Aspect;
use glreel_state_model::{ContextId, Model, Object, ObjectId};
use glreel_stream::{CallNumber, event::SurfaceId};
use serde::{Deserialize, Serialize};

use crate::{LiveContexts, LiveName, Side, lookup};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ObjectKind {
    Texture,
    Renderbuffer,
    Surface,
}

impl From<ObjectKind> for &str {
    fn from(kind: ObjectKind) -> Self {
        match kind {
            ObjectKind::Texture => "texture",
            ObjectKind::Renderbuffer => "renderbuffer",
            ObjectKind::Surface => "surface",
        }
    }
}

/// An object as the program knows it.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub kind: ObjectKind,
    /// For a surface, that of the context that last drew to it, or 0 if none has.
    pub share_group: u32,
    /// Only for a default texture, which belongs to one context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<ContextId>,
    pub name: u64,
    pub label: Option<String>,
    pub target: Option<String>,
    /// Whether it lives on only because it is bound or attached.
    pub deleted: bool,
    /// Tells apart the deleted objects of one name; 0 for the one that has it now.
    pub generation: u32,
    /// `None` for a surface.
    #[serde(skip)]
    pub id: Option<ObjectId>,
}

/// One aspect of one layer of one level. What the capture does not tell is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct StoredImage {
    #[serde(flatten)]
    pub object: Identity,
    pub level: u32,
    /// The layer, slice or cube face. A cube map array has six for each cube.
    pub layer: Option<u32>,
    pub aspect: Aspect,
    /// The internal format, as the program asked for it.
    pub format: Option<String>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub samples: u32,
    /// `None` for all of them, resolved.
    pub sample: Option<u32>,
    /// The attachments that it is at.
    pub used_by: Vec<String>,
    /// The draw that it is the result of, where there is an image for each.
    pub after_call: Option<CallNumber>,
    #[serde(skip)]
    pub gl_target: u32,
    #[serde(skip)]
    pub internal_format: u32,
    /// Where it is, or why it cannot be read.
    #[serde(skip)]
    pub(crate) location: Result<Location, String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    /// A texture or renderbuffer, and for a buffer texture, its buffer.
    Object(ObjectRef, Option<ObjectRef>),
    Surface(SurfaceId, Side),
}

/// What leads to an object on the driver.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ObjectRef {
    /// Some context in the object's share group.
    pub context: ContextId,
    class: Class,
    name: u64,
    /// The object's id, if it is deleted.
    pub deleted: Option<ObjectId>,
}

impl ObjectRef {
    pub fn of(model: &Model, object: &Object) -> Result<Self, String> {
        let context = lookup::context_of(model, object).ok_or("its share group is gone")?;
        let deleted = object.is_deleted().then(|| object.id());
        Ok(Self { context, class: object.class(), name: object.name(), deleted })
    }

    /// The object's live name or, for a deleted buffer, that of the vertex array that holds it.
    pub fn live_name(self, live: &dyn LiveContexts) -> Result<LiveName, &'static str> {
        match self.deleted {
            None => live.live_name(self.context, self.class, self.name).ok_or("the call that made it did not replay"),
            Some(id) => live
                .deleted_object(self.context, id)
                .ok_or("it is deleted, and no name for it could be kept, as within a display list"),
        }
    }
}

impl StoredImage {
    pub(crate) fn without_shape(object: Identity, gl_target: u32, location: Result<Location, String>) -> Self {
        Self {
            object,
            level: 0,
            layer: Some(0),
            aspect: Aspect::Color,
            format: None,
            width: None,
            height: None,
            samples: 0,
            sample: None,
            used_by: Vec::new(),
            after_call: None,
            gl_target,
            internal_format: GL_NONE,
            location,
        }
    }
}

pub fn attachment_point(aspect: Aspect) -> u32 {
    match aspect {
        Aspect::Color => GL_COLOR_ATTACHMENT0,
        Aspect::Depth => GL_DEPTH_ATTACHMENT,
        Aspect::Stencil => GL_STENCIL_ATTACHMENT,
    }
}
