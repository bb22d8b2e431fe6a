//! Handles in buffers and vertex arrays. Data is written as it was captured, however it gets there. Before a draw, the
//! handles that its program can read are replaced by live ones, and they are put back before their buffer is used
//! in any other way.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use glreel_gl_api::buffers::{self, MapRole};
use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::resources::SUBROUTINE_STAGES;
use glreel_gl_api::vertices::{self, ArraySet, Reach};
use glreel_gl_api::{Args, Cmd, Meaning, Pass, Traits};
use rustc_hash::FxHashSet;

use super::Handles;
use super::layout::{Layout, Member};
use crate::Kind;
use crate::context::{Context, State};
use crate::egl::GL;
use crate::execute::pointers::Prepared;
use crate::execute::programs::{in_use, property};
use crate::execute::{ClientMemory, Skip};
use crate::names::Live;

/// A program, and one of its blocks or inputs as an interface and an index.
type Reader = (Live, u32, u32);

/// What has been done to a buffer since it was last used in another way.
#[derive(Default)]
pub struct Translated {
    /// By offset: the captured handle, and the live one that is there now.
    replaced: BTreeMap<u64, (u64, u64)>,
    searched: FxHashSet<(Reader, Range<u64>)>,
}

/// The positions of the arguments that give the buffers whose contents a command uses. No position means any.
fn touched(cmd: Cmd) -> Option<&'static [usize]> {
    Some(match cmd.canonical() {
        Cmd::glCopyBufferSubData | Cmd::glCopyNamedBufferSubData | Cmd::glNamedCopyBufferSubDataEXT => &[0, 1],
        Cmd::glBufferSubData
        | Cmd::glNamedBufferSubData
        | Cmd::glGetBufferSubData
        | Cmd::glGetNamedBufferSubData
        | Cmd::glClearBufferData
        | Cmd::glClearBufferSubData
        | Cmd::glClearNamedBufferData
        | Cmd::glClearNamedBufferSubData => &[0],
        _ if MapRole::of(cmd).is_some() => &[0],
        // What shaders write can be read after these.
        Cmd::glMemoryBarrier
        | Cmd::glMemoryBarrierByRegion
        | Cmd::glEndTransformFeedback
        | Cmd::glPauseTransformFeedback => &[],
        _ if cmd.info().params.iter().any(|param| matches!(param.pass, Pass::Pack(_))) => &[],
        _ => return None,
    })
}

pub fn touches(cmd: Cmd) -> bool {
    touched(cmd).is_some()
}

fn while_bound<T>(target: u32, buffer: u32, work: impl FnOnce() -> T) -> T {
    let previous = buffers::bound(&GL, target);
    GL.call(Cmd::glBindBuffer, &[target, buffer]);
    let result = work();
    GL.call(Cmd::glBindBuffer, &[target, previous]);
    result
}

/// As much of a range as the buffer has.
fn read(caps: &Caps, buffer: Live, range: &Range<u64>) -> Vec<u8> {
    let read = || buffers::read(&GL, caps, GL_COPY_READ_BUFFER, range.start, range.end - range.start);
    while_bound(GL_COPY_READ_BUFFER, buffer.name(), read).unwrap_or_default()
}

fn word_at(bytes: &[u8], offset: u64) -> Option<u64> {
    bytes.get(offset as usize..)?.first_chunk().copied().map(u64::from_le_bytes)
}

/// Writes each value at its offset. A copy is the only way into storage that is immutable.
fn write(buffer: Live, words: &[(u64, u64)]) {
    if words.is_empty() {
        return;
    }
    let bytes: Vec<u8> = words.iter().flat_map(|(_, value)| value.to_le_bytes()).collect();
    let (from, to, source) = (GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL.get::<u32>(Cmd::glGenBuffers, &[1]));
    // SAFETY: the size is the data's, and no other argument is a pointer.
    let copy = || unsafe {
        GL.glBufferData(from, bytes.len() as i64, bytes.as_ptr(), GL_STREAM_COPY);
        let mut done = 0;
        for run in words.chunk_by(|one, next| one.0 + 8 == next.0) {
            GL.glCopyBufferSubData(from, to, done, run[0].0 as i64, 8 * run.len() as i64);
            done += 8 * run.len() as i64;
        }
    };
    while_bound(from, source, || while_bound(to, buffer.name(), copy));
    // SAFETY: there is one name.
    unsafe { GL.glDeleteBuffers(1, &source) };
}

impl Translated {
    /// The replaced handles that are still in these bytes from an offset, which a shader may have written since.
    fn remaining(&self, start: u64, bytes: &[u8]) -> Vec<(u64, u64)> {
        let within = self.replaced.range(start..start + bytes.len() as u64);
        let remaining = within.filter(|&(offset, &(_, live))| word_at(bytes, offset - start) == Some(live));
        remaining.map(|(&offset, &(captured, _))| (offset, captured)).collect()
    }

    /// True if the buffer was written to.
    fn put_back(self, caps: &Caps, buffer: Live) -> bool {
        let Some((first, last)) = self.replaced.keys().next().zip(self.replaced.keys().next_back()) else {
            return false;
        };
        write(buffer, &self.remaining(*first, &read(caps, buffer, &(*first..last + 8))));
        true
    }
}

impl Handles {
    /// After a change to what counts as a handle, or to where a program has them.
    pub(super) fn search_again(&mut self) {
        self.buffers.values_mut().for_each(|translated| translated.searched.clear());
    }

    pub fn buffer_deleted(&mut self, buffer: Live) {
        self.buffers.remove(&buffer);
    }

    /// Turns bytes that were read from an offset in a buffer into what the program had there.
    pub fn as_captured(&self, buffer: Live, start: u64, bytes: &mut [u8]) {
        for (offset, captured) in
            self.buffers.get(&buffer).map(|words| words.remaining(start, bytes)).unwrap_or_default()
        {
            bytes[(offset - start) as usize..][..8].copy_from_slice(&captured.to_le_bytes());
        }
    }

    fn put_all_back(&mut self, caps: &Caps) {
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
            let (bytes, mut words) = (read(caps, buffer, &range), Vec::new());
            for at in members.iter().flat_map(|member| member.offsets(0..bytes.len() as u64)) {
                let (offset, Some(value)) = (range.start + at, word_at(&bytes, at)) else { continue };
                let earlier = translated.replaced.remove(&offset).filter(|&(_, live)| live == value);
                let captured = earlier.map_or(value, |(captured, _)| captured);
                let live = self.live_if_usable(captured);
                translated.replaced.extend((live != captured).then_some((offset, (captured, live))));
                words.extend((live != value).then_some((offset, live)));
            }
            write(buffer, &words);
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

    fn translate_vertices(
        &mut self,
        caps: &Caps,
        reader: Reader,
        handles: u64,
        reach: Option<&Reach>,
        mirror: &mut Mirror,
    ) {
        if let Some((buffer, array)) =
            vertices::ArraySet::generic(reader.2).in_buffers(&GL, caps, |name| name != 0).pop()
        {
            let members = [Member::of_vertices(handles, array.stride())];
            let span = reach.map_or(Some(array.address()..u64::MAX), |reach| array.span(reach));
            return span.into_iter().for_each(|span| self.translate_range(caps, buffer, span, reader, &members));
        }
        let mut arrays = Vec::new();
        ArraySet::generic(reader.2).query(&GL, caps, &mut arrays);
        for (array, span) in arrays.iter().filter_map(|array| Some((array, array.span(reach?)?))) {
            for address in Member::of_vertices(handles, array.stride()).offsets(span) {
                mirror.replace(address, |value| self.live_if_usable(value));
            }
        }
    }
}

/// The handles in client arrays that are live ones for one draw, by their addresses in the mirror.
#[derive(Default)]
pub struct ClientHandles(BTreeMap<u64, u64>);

struct Mirror<'a>(&'a mut ClientMemory, ClientHandles);

impl Mirror<'_> {
    fn replace(&mut self, address: u64, live: impl Fn(u64) -> u64) {
        if let Some(word) = self.0.word_mut(address) {
            *word = live(*self.1.0.entry(address).or_insert(u64::from_le_bytes(*word))).to_le_bytes();
        }
    }
}

impl ClientHandles {
    pub fn put_back(self, memory: &mut ClientMemory) {
        for (address, captured) in self.0 {
            memory.word_mut(address).into_iter().for_each(|word| *word = captured.to_le_bytes());
        }
    }
}

fn programs_in_use(state: &State, dispatches: bool) -> Vec<Live> {
    let stages = SUBROUTINE_STAGES.iter().map(|row| row.0).filter(|&stage| (stage == GL_COMPUTE_SHADER) == dispatches);
    let mut programs: Vec<_> = stages.map(|stage| in_use(state, Some(stage))).collect();
    programs.retain(|&program| program != Live::NONE);
    programs.dedup();
    programs
}

/// Before a call that may run shaders, where some handle has moved.
pub(in crate::execute) fn translate_inputs(
    context: &Context,
    memory: &mut ClientMemory,
    prepared: &Prepared,
) -> Result<ClientHandles, Skip> {
    let (handles, caps) = (&mut context.group.borrow_mut().handles, &context.state.caps);
    if !caps.program_interfaces() {
        let reason = "without GL_ARB_program_interface_query, the handles that it reads from buffers cannot be found";
        return Err(Skip::because(Kind::Unsupported, reason));
    }
    let (dispatches, mut mirror) = (prepared.cmd.is(Traits::DISPATCH), Mirror(memory, ClientHandles::default()));
    for program in programs_in_use(&context.state, dispatches) {
        if handles.bound_only.contains(&program) {
            // It may copy handles as plain numbers, which then have to be captured ones.
            if dispatches {
                handles.put_all_back(caps);
            }
            continue;
        }
        let layout = handles.layouts.entry(program).or_insert_with(|| Rc::new(Layout::query(program.name()))).clone();
        handles.translate_blocks(caps, program, &layout);
        if prepared.cmd.is(Traits::DRAW) && !layout.inputs.is_empty() {
            // SAFETY: the call's pointers have been checked.
            let reach = unsafe { Reach::of(&GL, caps, prepared.args()) };
            for &(location, count) in &layout.inputs {
                handles.translate_vertices(
                    caps,
                    (program, GL_PROGRAM_INPUT, location),
                    count,
                    reach.as_ref(),
                    &mut mirror,
                );
            }
        }
    }
    Ok(mirror.1)
}

/// Puts the captured handles back into the buffers that a call with these live arguments reads or writes.
pub fn before_call(context: &Context, args: Args) {
    let (handles, caps) = (&mut context.group.borrow_mut().handles, &context.state.caps);
    let Some(positions) = touched(args.cmd).filter(|_| !handles.buffers.is_empty()) else { return };
    if positions.is_empty() {
        handles.put_all_back(caps);
    }
    for &at in positions {
        let is_target = matches!(args.cmd.info().params[at].meaning, Meaning::Enum(_));
        let buffer =
            Live::from_driver(if is_target { buffers::bound(&GL, args.at(at)).into() } else { args.slots[at] });
        handles.buffers.remove(&buffer).map(|translated| translated.put_back(caps, buffer));
    }
}

/// The same before a write through a map, which has to wait for that.
pub fn before_write(context: &Context, buffer: Live) {
    let translated = context.group.borrow_mut().handles.buffers.remove(&buffer);
    if translated.is_some_and(|translated| translated.put_back(&context.state.caps, buffer)) {
        GL.call(Cmd::glFinish, &[]);
    }
}
