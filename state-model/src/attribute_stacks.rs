//! What `glPushAttrib` and `glPushClientAttrib` have saved. A stack keeps no object alive.

use glreel_gl_api::enums::*;

use crate::{ObjectId, Point, binding::Bindings, object::State, parameters::Parameters, settings::Saved};

pub const PIXEL_BUFFERS: [Point; 2] =
    [Point::Buffer { target: GL_PIXEL_PACK_BUFFER }, Point::Buffer { target: GL_PIXEL_UNPACK_BUFFER }];

#[derive(Clone, Default)]
pub struct AttributeStacks {
    pub server: Vec<ServerEntry>,
    pub client: Vec<ClientEntry>,
}

#[derive(Clone)]
pub struct ServerEntry {
    pub mask: u32,
    /// Whether a display list pushed the entry.
    pub is_listed: bool,
    pub settings: Saved,
    pub textures: Option<SavedTextures>,
    pub list_base: Option<u32>,
    pub draw_buffers: Option<Selection<Vec<u32>>>,
    pub read_buffer: Option<Selection<u32>>,
}

/// A framebuffer and the buffers selected in it. They come back only if it is still bound, as no other may have them.
pub type Selection<T> = (Option<ObjectId>, Option<T>);

#[derive(Clone)]
pub struct SavedTextures {
    pub active_unit: u32,
    pub names: Vec<(Point, u64)>,
    pub parameters: Vec<(ObjectId, Parameters)>,
}

#[derive(Clone)]
pub struct ClientEntry {
    pub mask: u32,
    pub settings: Saved,
    pub pixel_buffers: Option<[Option<ObjectId>; 2]>,
    pub arrays: Option<SavedArrays>,
}

#[derive(Clone)]
pub struct SavedArrays {
    pub client_active_unit: u32,
    pub array_buffer: Option<ObjectId>,
    pub vertex_array: ObjectId,
    pub state: State,
    pub buffers: Bindings,
}
