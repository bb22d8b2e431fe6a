//! The bindless handles of a share group, and the buffers in which live ones stand in for the captured ones.
//!
//! Data is written as it was captured, however it gets there. Before a draw, the handles that its program can read are
//! replaced by live ones, and they are put back before their buffer is used in any other way.

mod buffers;
mod layout;

use std::{collections::BTreeMap, ops::Range, rc::Rc};

use glreel_gl_api::vertices::{ArraySet, Reach};
use glreel_gl_api::{Args, Cmd, Traits, caps::Caps, dispatch::GL, enums::*, resources::property};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::shaders::{attached_shaders, is_linked, shader_source};
use crate::{client_memory::ClientMemory, names::Live};
use buffers::{Reader, Translated};
use layout::{Layout, Member};

struct Handle {
    live: u64,
    was_resident: bool,
}

#[derive(Default)]
pub struct Handles {
    /// Whether the capture makes any handle. If not, nothing is followed.
    are_made: bool,
    by_captured: FxHashMap<u64, Handle>,
    /// Whether any handle has another value than in the capture.
    pub any_moved: bool,
    /// The programs whose sources show that they use no handle.
    bound_only: FxHashSet<Live>,
    layouts: FxHashMap<Live, Rc<Layout>>,
    buffers: FxHashMap<Live, Translated>,
}

/// The captured handles in client arrays, by their addresses in the mirror, while a draw has live ones there.
#[derive(Default)]
pub struct ClientHandles(BTreeMap<u64, u64>);

impl ClientHandles {
    fn replace(&mut self, memory: &mut ClientMemory, address: u64, live: impl Fn(u64) -> u64) {
        if let Some(word) = memory.word_mut(address) {
            *word = live(*self.0.entry(address).or_insert(u64::from_le_bytes(*word))).to_le_bytes();
        }
    }

    pub fn put_back(self, memory: &mut ClientMemory) {
        for (address, captured) in self.0 {
            memory.word_mut(address).into_iter().for_each(|word| *word = captured.to_le_bytes());
        }
    }
}

/// Whether a shader's source rules out handles. Every extension that has them must be named in the source.
fn rules_out_handles(source: &[u8]) -> bool {
    let source = String::from_utf8_lossy(source);
    let signs = ["_bindless_texture", "GL_NV_gpu_shader5", "_shading_language_include"];
    !source.is_empty() && !signs.iter().any(|sign| source.contains(sign))
}

/// Whether a program certainly has no use for a bindless handle. A separable one may pass it on to another.
fn is_bound_only(program: Live) -> bool {
    let shaders = attached_shaders(program);
    let is_separable = GL.get::<u32>(Cmd::glGetProgramiv, &[program.name(), GL_PROGRAM_SEPARABLE]) != 0;
    // A driver with no separable programs refuses that question.
    GL.error();
    !is_separable && !shaders.is_empty() && shaders.into_iter().all(|shader| rules_out_handles(&shader_source(shader)))
}

impl Handles {
    pub fn new(are_made: bool) -> Self {
        Self { are_made, ..Self::default() }
    }

    /// The live value of a captured handle.
    pub fn live(&self, captured: u64) -> Option<u64> {
        self.by_captured.get(&captured).map(|handle| handle.live)
    }

    /// Whether a program's sources show that it uses no handle.
    pub fn is_bound_only(&self, program: Live) -> bool {
        self.bound_only.contains(&program)
    }

    /// Follows a call that gave a handle.
    pub fn made(&mut self, captured: u64, live: u64) {
        if self.live(captured) != Some(live) {
            self.by_captured.insert(captured, Handle { live, was_resident: false });
            self.any_moved |= live != captured;
            self.search_again();
        }
    }

    pub fn made_resident(&mut self, captured: u64) {
        if self.by_captured.get_mut(&captured).is_some_and(|handle| !std::mem::replace(&mut handle.was_resident, true))
        {
            self.search_again();
        }
    }

    /// Follows a link, whether or not it succeeded.
    pub fn linked(&mut self, program: Live) {
        if !self.are_made || !is_linked(program) {
            return;
        }
        self.bound_only.remove(&program);
        self.bound_only.extend(is_bound_only(program).then_some(program));
        if self.layouts.remove(&program).is_some() {
            self.search_again();
        }
    }

    /// Forgets the searches, after a change to what counts as a handle or to where a program has them.
    fn search_again(&mut self) {
        self.buffers.values_mut().for_each(|translated| translated.searched.clear());
    }

    pub fn buffer_deleted(&mut self, buffer: Live) {
        self.buffers.remove(&buffer);
    }

    /// Turns bytes that were read from an offset in a buffer into what the program had there.
    pub fn as_captured(&self, buffer: Live, start: u64, bytes: &mut [u8]) {
        let words = self.buffers.get(&buffer).map(|translated| translated.remaining(start, bytes));
        for (offset, captured) in words.unwrap_or_default() {
            bytes[(offset - start) as usize..][..8].copy_from_slice(&captured.to_le_bytes());
        }
    }

    /// Whether any buffer has been searched for handles.
    pub fn any_in_buffers(&self) -> bool {
        !self.buffers.is_empty()
    }

    /// Restores the captured handles in a buffer. True if the buffer was written to.
    pub fn put_back(&mut self, caps: &Caps, buffer: Live) -> bool {
        self.buffers.remove(&buffer).is_some_and(|translated| translated.put_back(caps, buffer))
    }

    pub fn put_all_back(&mut self, caps: &Caps) {
        self.buffers.drain().for_each(|(buffer, translated)| _ = translated.put_back(caps, buffer));
    }

    /// A shader may only use a handle that is resident, so any other value is data.
    fn live_if_usable(&self, value: u64) -> u64 {
        self.by_captured.get(&value).filter(|handle| handle.was_resident).map_or(value, |handle| handle.live)
    }

    fn translate_range(&mut self, caps: &Caps, buffer: u32, range: Range<u64>, reader: Reader, members: &[Member]) {
        let buffer = Live::from_driver(buffer.into());
        let mut translated = self.buffers.remove(&buffer).unwrap_or_default();
        if translated.searched.insert((reader, range.clone())) {
            translated.translate(caps, (buffer, range), members, &|value| self.live_if_usable(value));
        }
        self.buffers.insert(buffer, translated);
    }

    fn translate_blocks(&mut self, caps: &Caps, program: Live, layout: &Layout) {
        for block in &layout.blocks {
            let binding = property(program.name(), block.interface, block.index, GL_BUFFER_BINDING) as u32;
            let pnames = match block.interface {
                GL_UNIFORM_BLOCK => [GL_UNIFORM_BUFFER_BINDING, GL_UNIFORM_BUFFER_START, GL_UNIFORM_BUFFER_SIZE],
                _ => [GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START, GL_SHADER_STORAGE_BUFFER_SIZE],
            };
            let [buffer, start, size] = pnames.map(|pname| GL.get::<u64>(Cmd::glGetInteger64i_v, &[pname, binding]));
            let size = match block.interface {
                GL_UNIFORM_BLOCK => property(program.name(), block.interface, block.index, GL_BUFFER_DATA_SIZE) as u64,
                _ if size == 0 => u64::MAX,
                _ => size,
            };
            if buffer != 0 {
                let reader = (program, block.interface, block.index);
                self.translate_range(caps, buffer as u32, start..start.saturating_add(size), reader, &block.members);
            }
        }
    }

    /// Puts live handles wherever a program can read them in a draw or dispatch.
    ///
    /// # Safety
    /// The pointers in `args` have been checked.
    pub unsafe fn translate_inputs(
        &mut self,
        caps: &Caps,
        program: Live,
        args: Args,
        (memory, replaced): (&mut ClientMemory, &mut ClientHandles),
    ) {
        let layout = self.layouts.entry(program).or_insert_with(|| Rc::new(Layout::query(program.name()))).clone();
        self.translate_blocks(caps, program, &layout);
        if !args.cmd.is(Traits::DRAW) || layout.inputs.is_empty() {
            return;
        }
        // SAFETY: the caller vouches for the pointers.
        let reach = unsafe { Reach::of(&GL, caps, args) };
        for &(location, handles) in &layout.inputs {
            let (attribute, reader) = (ArraySet::generic(location), (program, GL_PROGRAM_INPUT, location));
            if let Some((buffer, array)) = attribute.in_buffers(&GL, caps, |name| name != 0).pop() {
                let members = [Member::of_vertices(handles, array.stride())];
                let span = reach.as_ref().map_or(Some(array.address()..u64::MAX), |reach| array.span(reach));
                span.into_iter().for_each(|span| self.translate_range(caps, buffer, span, reader, &members));
                continue;
            }
            let mut arrays = Vec::new();
            attribute.query(&GL, caps, &mut arrays);
            for (array, span) in arrays.iter().filter_map(|array| Some((array, array.span(reach.as_ref()?)?))) {
                for address in Member::of_vertices(handles, array.stride()).offsets(span) {
                    replaced.replace(memory, address, |value| self.live_if_usable(value));
                }
            }
        }
    }
}
