//! The bindings and pixel-store state of a context, which say what an address in the trace means.

use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::{Direction, Store};
use glreel_gl_api::{Args, Cmd, buffers};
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
    pub draw_framebuffer: u32,
    /// By position in [`buffers::TARGETS`].
    buffers: [u32; buffers::TARGETS.len()],
    vertex_array: u32,
    /// By vertex array.
    element_buffers: FxHashMap<u32, u32>,
    /// Each with its mask.
    stack: Vec<(u32, Saved)>,
}

impl Bindings {
    pub fn buffer(&self, target: u32) -> u32 {
        match target {
            GL_ELEMENT_ARRAY_BUFFER => self.element_buffers.get(&self.vertex_array).copied().unwrap_or(0),
            _ => buffers::target_index(target).map_or(0, |at| self.buffers[at]),
        }
    }

    fn bind_buffer(&mut self, target: u32, name: u32) {
        if target == GL_ELEMENT_ARRAY_BUFFER {
            self.element_buffers.insert(self.vertex_array, name);
        } else if let Some(at) = buffers::target_index(target) {
            self.buffers[at] = name;
        }
    }

    fn push(&mut self, mask: u32) {
        let buffers = [PIXEL_TARGETS, VERTEX_TARGETS].map(|targets| targets.map(|target| self.buffer(target)));
        if self.stack.len() < STACK_DEPTH {
            self.stack.push((mask, Saved { unpacking: self.unpacking, vertex_array: self.vertex_array, buffers }));
        }
    }

    fn restore(&mut self, mask: u32, saved: Saved) {
        if mask & GL_CLIENT_PIXEL_STORE_BIT != 0 {
            self.unpacking = saved.unpacking;
            PIXEL_TARGETS.into_iter().zip(saved.buffers[0]).for_each(|(target, name)| self.bind_buffer(target, name));
        }
        if mask & GL_CLIENT_VERTEX_ARRAY_BIT != 0 {
            self.vertex_array = saved.vertex_array;
            VERTEX_TARGETS.into_iter().zip(saved.buffers[1]).for_each(|(target, name)| self.bind_buffer(target, name));
        }
    }
}

fn of<'a>(translator: &'a mut Translator) -> &'a mut Bindings {
    &mut state(translator).bindings
}

pub fn step(cmd: Cmd) -> Option<Step> {
    Some(match cmd.canonical() {
        Cmd::glBindBuffer => |translator, _, args| of(translator).bind_buffer(args.at(0u8), args.at(1u8)),
        Cmd::glBindBufferBase | Cmd::glBindBufferRange | Cmd::glBindBufferOffsetEXT => {
            |translator, _, args| of(translator).bind_buffer(args.at(0u8), args.at(2u8))
        }
        Cmd::glBindVertexArray | Cmd::glBindVertexArrayAPPLE => {
            |translator, _, args| of(translator).vertex_array = args.at(0u8)
        }
        Cmd::glVertexArrayElementBuffer => {
            |translator, _, args| _ = of(translator).element_buffers.insert(args.at(0u8), args.at(1u8))
        }
        Cmd::glBindFramebuffer => |translator, _, args| {
            if args.at::<u32>(0u8) != GL_READ_FRAMEBUFFER {
                of(translator).draw_framebuffer = args.at(1u8);
            }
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
    for name in call.arg(1).integers().map(|name| name as u32).filter(|&name| name != 0) {
        let unbind = |binding: &mut u32| *binding = if *binding == name { 0 } else { *binding };
        let bindings = of(translator);
        match args.cmd.canonical() {
            Cmd::glDeleteBuffers => {
                let elements = bindings.element_buffers.get_mut(&bindings.vertex_array);
                bindings.buffers.iter_mut().chain(elements).for_each(unbind);
                super::maps::end(translator, name);
            }
            Cmd::glDeleteVertexArrays => {
                bindings.element_buffers.remove(&name);
                unbind(&mut bindings.vertex_array);
            }
            _ => unbind(&mut bindings.draw_framebuffer),
        }
    }
}
