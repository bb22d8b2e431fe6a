//! Where a draw finds its vertices, for a display list that has to keep them.

use crate::vertex_array::packed_size;
use crate::{Array, Context, Model, ObjectId, Point};

/// An enabled array.
pub struct Feed {
    /// Absent for a client array.
    pub buffer: Option<ObjectId>,
    /// The offset of element 0. With no buffer, a client address.
    pub offset: u64,
    /// The bytes from one element to the next.
    pub step: u64,
    /// The bytes of one element.
    pub element_size: u64,
    point: Point,
    format: Array,
}

impl Feed {
    /// An array of the same format whose elements lie side by side in client memory.
    pub fn packed_at(&self, address: u64) -> (Point, Array) {
        let Array { size, kind, numbers, .. } = self.format;
        let initial = Array::initial(self.point);
        let array = Array { enabled: true, size, kind, numbers, offset: address, was_pointed: true, ..initial };
        (self.point, Array { step: array.pointer_step(), ..array })
    }
}

/// The enabled arrays of a context's bound vertex array.
pub fn feeds(context: &Context, model: &Model) -> Vec<Feed> {
    let Some(object) = model.container(context, Point::VertexArray) else { return Vec::new() };
    let arrays = object.arrays();
    let feed = |&(point, format): &(Point, Array)| {
        let element_size = packed_size(format.size, format.kind);
        let (source, offset, step) = match point {
            Point::VertexBuffer { .. } => {
                let source = Point::VertexBuffer { index: format.source };
                let layout =
                    arrays.iter().find(|other| other.0 == source).map_or(Array::initial(source), |other| other.1);
                (source, layout.offset.saturating_add(format.relative_offset.into()), layout.step)
            }
            _ => (point, format.offset, if format.stride == 0 { element_size } else { format.stride }),
        };
        Feed {
            buffer: object.bound(source),
            offset,
            step: step.into(),
            element_size: element_size.into(),
            point,
            format,
        }
    };
    arrays.iter().filter(|(_, array)| array.enabled).map(feed).collect()
}
