//! Translates the handles of `GL_ARB_bindless_texture` and its NV and IMG forms.
//!
//! A handle is any 64-bit number, and Mesa's count from 1, so no value shows by itself that it is one. A value is only
//! translated where a shader can take it for a handle. Where the driver gives the captured handles, nothing is done.

mod buffers;
mod layout;

use std::rc::Rc;

use glreel_gl_api::{Class, Cmd, Meaning, Scalar, Traits};
use glreel_stream::Call;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pointers::Prepared;
use super::{Skip, programs};
use crate::Kind;
use crate::context::Context;
use crate::names::Live;
pub(super) use buffers::{ClientHandles, before_call, before_write, translate_inputs};

struct Handle {
    live: u64,
    was_resident: bool,
}

/// Those of one share group.
#[derive(Default)]
pub struct Handles {
    by_captured: FxHashMap<u64, Handle>,
    any_moved: bool,
    /// The programs whose sources show that they use none.
    bound_only: FxHashSet<Live>,
    layouts: FxHashMap<Live, Rc<layout::Layout>>,
    buffers: FxHashMap<Live, buffers::Translated>,
}

pub fn makes(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glGetTextureHandleARB | Cmd::glGetTextureSamplerHandleARB | Cmd::glGetImageHandleARB)
}

pub fn makes_resident(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glMakeTextureHandleResidentARB | Cmd::glMakeImageHandleResidentARB)
}

pub fn sets_residency(cmd: Cmd) -> bool {
    makes_resident(cmd)
        || matches!(cmd.canonical(), Cmd::glMakeTextureHandleNonResidentARB | Cmd::glMakeImageHandleNonResidentARB)
}

fn sets_sampler(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glUniformHandleui64ARB
            | Cmd::glUniformHandleui64vARB
            | Cmd::glProgramUniformHandleui64ARB
            | Cmd::glProgramUniformHandleui64vARB
    )
}

/// Whether it sets a uniform or a current attribute to values that a shader can make a sampler or an image of.
pub fn sets_wide_values(cmd: Cmd) -> bool {
    let params = cmd.info().params;
    let is_input = cmd.is(Traits::IN_BEGIN) || params.iter().any(|param| param.meaning == Meaning::Location);
    let is_wide = params.last().is_some_and(|param| matches!(param.scalar, Scalar::U64 | Scalar::I64));
    is_input && is_wide && !cmd.is(Traits::QUERY)
        || matches!(
            cmd.canonical(),
            Cmd::glUniform2ui
                | Cmd::glUniform2uiv
                | Cmd::glUniform4ui
                | Cmd::glUniform4uiv
                | Cmd::glProgramUniform2ui
                | Cmd::glProgramUniform2uiv
                | Cmd::glProgramUniform4ui
                | Cmd::glProgramUniform4uiv
                | Cmd::glVertexAttribI2ui
                | Cmd::glVertexAttribI2uiv
                | Cmd::glVertexAttribI4ui
                | Cmd::glVertexAttribI4uiv
        )
}

pub fn may_be_in_arguments(cmd: Cmd) -> bool {
    sets_residency(cmd) || sets_wide_values(cmd)
}

/// Whether a capture that makes handles needs steps for a command.
pub fn has_steps(cmd: Cmd) -> bool {
    makes(cmd) || may_be_in_arguments(cmd) || cmd.is(Traits::DISPATCH) || buffers::touches(cmd)
}

impl Handles {
    #[inline]
    pub fn any_moved(&self) -> bool {
        self.any_moved
    }

    fn live(&self, captured: u64) -> u64 {
        self.by_captured.get(&captured).map_or(captured, |handle| handle.live)
    }

    /// After a link. `is_bound_only` if the program cannot use a handle.
    pub fn linked(&mut self, program: Live, is_bound_only: bool) {
        if is_bound_only {
            self.bound_only.insert(program);
        } else {
            self.bound_only.remove(&program);
        }
        if self.layouts.remove(&program).is_some() {
            self.search_again();
        }
    }
}

/// Whether a shader's source rules out handles. Every extension that has them must be named in it.
pub fn is_bound_only(source: &[u8]) -> bool {
    let source = String::from_utf8_lossy(source);
    let signs = ["_bindless_texture", "GL_NV_gpu_shader5", "_shading_language_include"];
    !source.is_empty() && !signs.iter().any(|sign| source.contains(sign))
}

/// After a call that succeeded.
pub fn follow(context: &Context, call: &Call, result: u64) {
    let handles = &mut context.group.borrow_mut().handles;
    if makes(call.cmd) && call.result != 0 {
        if handles.by_captured.get(&call.result).is_none_or(|handle| handle.live != result) {
            handles.by_captured.insert(call.result, Handle { live: result, was_resident: false });
            handles.any_moved |= result != call.result;
            handles.search_again();
        }
    } else if makes_resident(call.cmd)
        && let Some(handle) = handles.by_captured.get_mut(&call.arg(0))
        && !std::mem::replace(&mut handle.was_resident, true)
    {
        handles.search_again();
    }
}

/// The program that reads the values of a call, unless that cannot be asked.
fn reader(context: &Context, call: &Call, prepared: &Prepared) -> Option<Live> {
    if call.cmd.info().params[0].meaning == Meaning::Name(Class::Program) {
        return Some(Live::from_driver(prepared.slots[0]));
    }
    (!context.state.primitives.inside).then(|| programs::in_use(&context.state, None))
}

pub(super) fn translate_arguments(context: &Context, call: &Call, prepared: &mut Prepared) -> Result<(), Skip> {
    let (handles, params) = (&context.group.borrow().handles, call.cmd.info().params);
    if sets_residency(call.cmd) {
        let unknown = || Skip::because(Kind::UnknownObject, "it names a handle that no recorded call made");
        prepared.slots[0] = handles.by_captured.get(&call.arg(0)).ok_or_else(unknown)?.live;
    }
    if !handles.any_moved || !sets_wide_values(call.cmd) {
        return Ok(());
    }
    let (last, scalar) = (params.len() - 1, params[params.len() - 1].scalar);
    // A current attribute outlasts the program in use, and little but a handle needs 64 bits there.
    let is_certain = sets_sampler(call.cmd) || call.cmd.is(Traits::IN_BEGIN) && scalar.size() == 8;
    if !is_certain && reader(context, call, prepared).is_some_and(|program| handles.bound_only.contains(&program)) {
        return Ok(());
    }
    if params[last].is_pointer() {
        let live = Scalar::U64.elements(call.data(last)).map(|value| handles.live(value));
        if !call.data(last).is_empty() {
            prepared.slots[last] = prepared.array_of(Scalar::U64, live)?;
        }
        return Ok(());
    }
    let first = params.iter().position(|param| param.meaning == Meaning::Location).unwrap_or(0) + 1;
    for values in prepared.slots[first..=last].chunks_exact_mut(8 / scalar.size()) {
        match values {
            [low, high] => {
                let live = handles.live(*low | *high << 32);
                (*low, *high) = (live & u64::from(u32::MAX), live >> 32);
            }
            _ => values[0] = handles.live(values[0]),
        }
    }
    Ok(())
}
