//! The bindings, pixel-store state and buffer maps, which say what an address in the trace means.

use std::collections::BTreeMap;

use glreel_gl_api::bindings::{Change, Part, Point, Tracker, changes};
use glreel_gl_api::pixels::{Direction, Store};
use glreel_gl_api::{Args, Class, enums::*};
use glreel_stream::event::ContextId;
use rustc_hash::FxHashMap;

/// The depth that drivers give the client attribute stack. A push beyond it fails.
const STACK_DEPTH: usize = 16;

#[derive(Clone, Copy)]
pub struct Unpacking {
    pub store: Store,
    pub low_bit_first: bool,
}

impl Default for Unpacking {
    fn default() -> Self {
        Self { store: Store::initial(Direction::Unpack), low_bit_first: false }
    }
}

/// What `glPushClientAttrib` saves.
#[derive(Clone, Copy, Default)]
struct Saved {
    unpacking: Unpacking,
    vertex_array: u32,
    /// The buffers of [`PIXEL_TARGETS`], and then those of [`VERTEX_TARGETS`].
    buffers: [[u32; 2]; 2],
}

const PIXEL_TARGETS: [u32; 2] = [GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER];
const VERTEX_TARGETS: [u32; 2] = [GL_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER];

#[derive(Default)]
pub struct Bindings {
    pub unpacking: Unpacking,
    tracker: Tracker,
    /// By vertex array. The tracker knows no objects, and so cannot keep these.
    element_buffers: FxHashMap<u32, u32>,
    /// Each with its mask.
    stack: Vec<(u32, Saved)>,
}

impl Bindings {
    pub fn bound(&self, point: Point) -> u32 {
        match point {
            Point::ELEMENTS => self.element_buffers.get(&self.bound(Point::VertexArray)).copied(),
            _ => self.tracker.get(point),
        }
        .unwrap_or(0)
    }

    pub fn buffer(&self, target: u32) -> u32 {
        self.bound(Point::Buffer { target })
    }

    fn apply(&mut self, change: Change) {
        let (vertex_array, name) = match change {
            Change::Bind { point: Point::ELEMENTS, name, .. } => (self.bound(Point::VertexArray), name),
            Change::Attach { container, point: Point::ELEMENTS, name, .. } => (container, name),
            // The tracker would forget the generic point, which the specification says stays as it is.
            Change::MultiBind { .. } => return,
            _ => return self.tracker.apply(change),
        };
        self.element_buffers.insert(vertex_array, name);
    }

    fn bind_buffer(&mut self, target: u32, name: u32) {
        self.apply(Change::Bind { point: Point::Buffer { target }, name, part: Part::Whole });
    }

    pub fn push(&mut self, mask: u32) {
        let buffers = [PIXEL_TARGETS, VERTEX_TARGETS].map(|targets| targets.map(|target| self.buffer(target)));
        let saved = Saved { unpacking: self.unpacking, vertex_array: self.bound(Point::VertexArray), buffers };
        if self.stack.len() < STACK_DEPTH {
            self.stack.push((mask, saved));
        }
    }

    fn restore(&mut self, mask: u32, saved: Saved) {
        if mask & GL_CLIENT_PIXEL_STORE_BIT != 0 {
            self.unpacking = saved.unpacking;
            PIXEL_TARGETS.into_iter().zip(saved.buffers[0]).for_each(|(target, name)| self.bind_buffer(target, name));
        }
        if mask & GL_CLIENT_VERTEX_ARRAY_BIT != 0 {
            self.tracker.set(Point::VertexArray, Some(saved.vertex_array));
            VERTEX_TARGETS.into_iter().zip(saved.buffers[1]).for_each(|(target, name)| self.bind_buffer(target, name));
        }
    }

    pub fn reset(&mut self, mask: u32) {
        self.restore(mask, Saved::default());
    }

    pub fn pop(&mut self) {
        if let Some((mask, saved)) = self.stack.pop() {
            self.restore(mask, saved);
        }
    }

    pub fn bind(&mut self, args: Args) {
        changes(Args { cmd: args.cmd.canonical(), ..args }, 0, |change| self.apply(change));
    }

    pub fn delete(&mut self, class: Class, name: u32) {
        self.tracker.delete(class, name);
        match class {
            Class::VertexArray => _ = self.element_buffers.remove(&name),
            Class::Buffer if self.bound(Point::ELEMENTS) == name => self.bind_buffer(GL_ELEMENT_ARRAY_BUFFER, 0),
            _ => {}
        }
    }
}

/// A share group, and a name in it.
type Buffer = (ContextId, u32);

struct Map {
    buffer: Buffer,
    offset: u64,
    /// A replay checks the size of a whole buffer, which the map call does not give.
    len: Option<u64>,
}

/// apitrace records a write to a mapped buffer as a `memcpy` to an address. This finds its buffer and offset.
#[derive(Default)]
pub struct Maps {
    by_address: BTreeMap<u64, Map>,
    addresses: FxHashMap<Buffer, u64>,
}

impl Maps {
    pub fn begin(&mut self, buffer: Buffer, address: u64, offset: u64, len: Option<u64>) {
        self.end(buffer);
        self.addresses.insert(buffer, address);
        self.by_address.insert(address, Map { buffer, offset, len });
    }

    pub fn end(&mut self, buffer: Buffer) {
        if let Some(address) = self.addresses.remove(&buffer)
            && self.by_address.get(&address).is_some_and(|map| map.buffer == buffer)
        {
            self.by_address.remove(&address);
        }
    }

    /// The name of the buffer that holds `len` bytes at an address, and their offset in it.
    pub fn find(&self, group: ContextId, address: u64, len: u64) -> Option<(u32, u64)> {
        let (start, map) = self.by_address.range(..=address).next_back()?;
        let fits = map.len.is_none_or(|mapped| (address - start).saturating_add(len) <= mapped);
        (map.buffer.0 == group && fits).then(|| (map.buffer.1, map.offset.wrapping_add(address - start)))
    }
}
