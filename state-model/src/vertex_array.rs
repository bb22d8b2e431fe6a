//! The state of a vertex array object: generic attributes, vertex buffers and the fixed-function arrays.

use glreel_gl_api::{bindings::Point, enums::*};
use rustc_hash::FxHashMap;

/// Generic attribute n and vertex buffer n are both at [`Point::VertexBuffer`] n.
pub(crate) type Arrays = FxHashMap<Point, Array>;

/// One attribute's format, and the layout of the vertex buffer with the same index (GL 4.6 §10.3.1).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array {
    /// Whether draws read the array.
    pub enabled: bool,
    /// The number of components, or `GL_BGRA`.
    pub size: u32,
    /// `GL_FLOAT` and the like.
    pub kind: u32,
    /// How the values reach the shader.
    pub numbers: Numbers,
    /// The offset of a generic attribute within a vertex.
    pub relative_offset: u32,
    /// The vertex buffer that a generic attribute reads.
    pub source: u32,
    /// The offset in the buffer or, with no buffer, a client address.
    pub offset: u64,
    /// The stride as given, so 0 from a pointer call means tightly packed.
    pub stride: u32,
    /// How many instances share one element, or 0.
    pub divisor: u32,
    /// The stride of a generic attribute's last pointer call.
    pub(crate) pointer_stride: u32,
    /// The bytes from one vertex to the next in a vertex buffer.
    pub step: u32,
    /// Whether a generic attribute has had a pointer call.
    pub(crate) was_pointed: bool,
}

/// How a generic attribute's values reach the shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is a form of `glVertexAttribPointer`")]
pub enum Numbers {
    #[default]
    Float,
    Normalized,
    Integer,
    Double,
}

impl Array {
    /// The step that a pointer call with the present format would set.
    pub(crate) fn pointer_step(&self) -> u32 {
        if self.pointer_stride == 0 { packed_size(self.size, self.kind) } else { self.pointer_stride }
    }

    pub(crate) fn initial(point: Point) -> Self {
        let (source, (size, kind)) = match point {
            Point::FixedArray { array, .. } => (0, initial_format(array)),
            Point::VertexBuffer { index } => (index, (4, GL_FLOAT)),
            _ => (0, (4, GL_FLOAT)),
        };
        Self { size, kind, source, step: 16, ..Self::default() }
    }
}

/// Drivers let `glEnable` and `glDisable` switch these arrays too, as `GL_EXT_vertex_array` did.
pub(crate) fn is_capability(array: u32) -> bool {
    matches!(array, GL_VERTEX_ARRAY..=GL_EDGE_FLAG_ARRAY | GL_FOG_COORD_ARRAY | GL_SECONDARY_COLOR_ARRAY)
}

pub(crate) fn initial_format(array: u32) -> (u32, u32) {
    match array {
        GL_NORMAL_ARRAY | GL_SECONDARY_COLOR_ARRAY => (3, GL_FLOAT),
        GL_FOG_COORD_ARRAY | GL_INDEX_ARRAY | GL_POINT_SIZE_ARRAY_OES => (1, GL_FLOAT),
        GL_EDGE_FLAG_ARRAY => (1, GL_UNSIGNED_BYTE),
        _ => (4, GL_FLOAT),
    }
}

pub(crate) fn packed_size(size: u32, kind: u32) -> u32 {
    match kind {
        GL_INT_2_10_10_10_REV | GL_UNSIGNED_INT_2_10_10_10_REV | GL_UNSIGNED_INT_10F_11F_11F_REV => 4,
        _ => size.min(4) * glreel_gl_api::len::type_size(kind).unwrap_or(4) as u32,
    }
}
