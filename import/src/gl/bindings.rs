//! The bindings and pixel-store state of a context, which say what an address in the trace means.

use glreel_gl_api::bindings::{Change, Part, Point, Tracker, binds, changes, deleted_class};
use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::{Direction, Store};
use glreel_gl_api::{Args, Class, Cmd, Meaning, Param};
use rustc_hash::FxHashMap;

use super::{Step, state};
use crate::trace::Call;
use crate::translator::Translator;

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
    /// For [`PIXEL_TARGETS`] and then [`VERTEX_TARGETS`].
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

    fn push(&mut self, mask: u32) {
        let buffers = [PIXEL_TARGETS, VERTEX_TARGETS].map(|targets| targets.map(|target| self.buffer(target)));
        if self.stack.len() < STACK_DEPTH {
            self.stack.push((
                mask,
                Saved { unpacking: self.unpacking, vertex_array: self.bound(Point::VertexArray), buffers },
            ));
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
}

fn of<'a>(translator: &'a mut Translator) -> &'a mut Bindings {
    &mut state(translator).bindings
}

/// Textures, programs and the like have no bearing on the meaning of an address, or on the size of a window.
fn names_what_matters(param: &Param) -> bool {
    matches!(param.meaning, Meaning::Name(Class::Buffer | Class::VertexArray | Class::Framebuffer))
}

pub fn step(cmd: Cmd) -> Option<Step> {
    Some(match cmd.canonical() {
        _ if binds(cmd) && cmd.info().params.iter().any(names_what_matters) => |translator, _, args| {
            changes(Args { cmd: args.cmd.canonical(), ..args }, 0, |change| of(translator).apply(change));
        },
        Cmd::glDeleteBuffers | Cmd::glDeleteVertexArrays | Cmd::glDeleteFramebuffers => delete,
        Cmd::glPixelStorei | Cmd::glPixelStoref | Cmd::glPixelStorex => set_pixel_store,
        Cmd::glPushClientAttrib => |translator, _, args| of(translator).push(args.at(0u8)),
        Cmd::glClientAttribDefaultEXT => |translator, _, args| of(translator).restore(args.at(0u8), Saved::default()),
        Cmd::glPushClientAttribDefaultEXT => |translator, _, args| {
            of(translator).push(args.at(0u8));
            of(translator).restore(args.at(0u8), Saved::default());
        },
        Cmd::glPopClientAttrib => |translator, _, _| {
            if let Some((mask, saved)) = of(translator).stack.pop() {
                of(translator).restore(mask, saved);
            }
        },
        _ => return None,
    })
}

fn set_pixel_store(translator: &mut Translator, call: &Call, args: Args) {
    let (unpacking, value) = (&mut of(translator).unpacking, call.arg(1).real());
    match args.at(0u8) {
        GL_UNPACK_LSB_FIRST => unpacking.low_bit_first = value != 0.0,
        pname => unpacking.store.set(pname, value.round() as i32),
    }
}

fn delete(translator: &mut Translator, call: &Call, args: Args) {
    let Some(class) = deleted_class(args.cmd) else { return };
    for name in call.arg(1).integers().map(|name| name as u32).filter(|&name| name != 0) {
        let bindings = of(translator);
        bindings.tracker.delete(class, name);
        match class {
            Class::VertexArray => _ = bindings.element_buffers.remove(&name),
            Class::Buffer => {
                if bindings.bound(Point::ELEMENTS) == name {
                    bindings.bind_buffer(GL_ELEMENT_ARRAY_BUFFER, 0);
                }
                super::maps::end(translator, name);
            }
            _ => {}
        }
    }
}
