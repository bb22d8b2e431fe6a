//! Translates the handles of `GL_ARB_bindless_texture` and its NV and IMG forms.
//!
//! A handle is any 64-bit number, and Mesa's count from 1, so no value shows by itself that it is one. A value is only
//! translated where a shader can take it for a handle. Where the driver gives the captured handles, nothing is done.

use glreel_gl_api::buffers::{self, MapRole};
use glreel_gl_api::{Args, Class, Cmd, Encoding, Family, Meaning, Pass, Scalar, Traits};
use glreel_gl_api::{dispatch::GL, enums::*, resources::SUBROUTINE_STAGES};
use glreel_stream::Call;

use super::live_call::LiveCall;
use crate::{client_memory::ClientMemory, context::Context, context::handles::ClientHandles, diagnostics::Kind};
use crate::{names::Live, shaders::program_in_use, skip::Skip};

fn sets_sampler(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glUniformHandleui64ARB
            | Cmd::glUniformHandleui64vARB
            | Cmd::glProgramUniformHandleui64ARB
            | Cmd::glProgramUniformHandleui64vARB
    )
}

/// Whether a command sets a uniform or current attribute to values that a shader can make a sampler or image of.
pub fn sets_wide_values(cmd: Cmd) -> bool {
    let params = cmd.info().params;
    let is_input = cmd.is(Traits::IN_BEGIN) || params.iter().any(|param| param.meaning == Meaning::Location);
    let keeps_integers = cmd.family() == Family::Uniform || cmd.encoding() == Encoding::Integer;
    match params.last().map(|param| param.scalar) {
        Some(Scalar::U64 | Scalar::I64) => is_input && !cmd.is(Traits::QUERY),
        // A `uvec2` holds one handle, and a `uvec4` two.
        Some(Scalar::U32) => keeps_integers && matches!(cmd.shape(), (1, 2 | 4)),
        _ => false,
    }
}

pub fn may_be_in_arguments(cmd: Cmd) -> bool {
    cmd.is(Traits::SETS_RESIDENCY) || sets_wide_values(cmd)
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

/// Whether a capture that makes handles needs steps for a command.
pub fn has_steps(cmd: Cmd) -> bool {
    cmd.is(Traits::MAKES_HANDLE) || may_be_in_arguments(cmd) || cmd.is(Traits::DISPATCH) || touched(cmd).is_some()
}

/// Follows a call that succeeded.
pub fn follow(context: &Context, call: &Call, result: u64) {
    if call.cmd.is(Traits::MAKES_HANDLE) && call.result != 0 {
        context.group.borrow_mut().handles.made(call.result, result);
    } else if let Cmd::glMakeTextureHandleResidentARB | Cmd::glMakeImageHandleResidentARB = call.cmd.canonical() {
        context.group.borrow_mut().handles.made_resident(call.arg(0));
    }
}

/// The program that reads the values of a call, unless that cannot be asked.
fn reader(context: &Context, call: &Call, prepared: &LiveCall) -> Option<Live> {
    if call.cmd.info().params[0].meaning == Meaning::Name(Class::Program) {
        return Some(Live::from_driver(prepared.slots[0]));
    }
    (!context.state.primitives.inside).then(|| program_in_use(&context.state.caps, None))
}

pub fn translate_arguments(context: &Context, call: &Call, prepared: &mut LiveCall) -> Result<(), Skip> {
    let (handles, params) = (&context.group.borrow().handles, call.cmd.info().params);
    if call.cmd.is(Traits::SETS_RESIDENCY) {
        let unknown = || Skip::because(Kind::UnknownObject, "it names a handle that no recorded call made");
        prepared.slots[0] = handles.live(call.arg(0)).ok_or_else(unknown)?;
    }
    if !handles.any_moved || !sets_wide_values(call.cmd) {
        return Ok(());
    }
    let (last, scalar) = (params.len() - 1, params[params.len() - 1].scalar);
    // A current attribute outlasts the program in use, and little but a handle needs 64 bits there.
    let is_certain = sets_sampler(call.cmd) || call.cmd.is(Traits::IN_BEGIN) && scalar.size() == 8;
    if !is_certain && reader(context, call, prepared).is_some_and(|program| handles.is_bound_only(program)) {
        return Ok(());
    }
    let translate = |value| handles.live(value).unwrap_or(value);
    if params[last].is_pointer() {
        let live = Scalar::U64.elements(call.data(last)).map(translate);
        if !call.data(last).is_empty() {
            prepared.slots[last] = prepared.array_of(Scalar::U64, live)?;
        }
        return Ok(());
    }
    let first = params.iter().position(|param| param.meaning == Meaning::Location).unwrap_or(0) + 1;
    for values in prepared.slots[first..=last].chunks_exact_mut(8 / scalar.size()) {
        match values {
            [low, high] => {
                let live = translate(*low | *high << 32);
                (*low, *high) = (live & u64::from(u32::MAX), live >> 32);
            }
            _ => values[0] = translate(values[0]),
        }
    }
    Ok(())
}

/// Puts live handles into the inputs of a call that may run shaders, where some handle has moved.
pub fn translate_inputs(
    context: &Context,
    memory: &mut ClientMemory,
    prepared: &LiveCall,
) -> Result<ClientHandles, Skip> {
    let (handles, caps) = (&mut context.group.borrow_mut().handles, &context.state.caps);
    if !caps.program_interfaces() {
        let reason = "without GL_ARB_program_interface_query, the handles that it reads from buffers cannot be found";
        return Err(Skip::because(Kind::Unsupported, reason));
    }
    let (dispatches, mut replaced) = (prepared.cmd.is(Traits::DISPATCH), ClientHandles::default());
    let stages = SUBROUTINE_STAGES.iter().map(|row| row.0).filter(|&stage| (stage == GL_COMPUTE_SHADER) == dispatches);
    let mut programs: Vec<_> = stages.map(|stage| program_in_use(caps, Some(stage))).collect();
    programs.retain(|&program| program != Live::NONE);
    programs.dedup();
    for program in programs {
        if !handles.is_bound_only(program) {
            // SAFETY: the call's pointers have been checked.
            unsafe { handles.translate_inputs(caps, program, prepared.args(), (memory, &mut replaced)) };
        } else if dispatches {
            // The program may copy handles as plain numbers, which then have to be captured ones.
            handles.put_all_back(caps);
        }
    }
    Ok(replaced)
}

/// Puts the captured handles back into the buffers that a call with these live arguments reads or writes.
pub fn before_call(context: &Context, args: Args) {
    let (handles, caps) = (&mut context.group.borrow_mut().handles, &context.state.caps);
    let Some(positions) = touched(args.cmd).filter(|_| handles.any_in_buffers()) else { return };
    if positions.is_empty() {
        handles.put_all_back(caps);
    }
    for &at in positions {
        let is_target = matches!(args.cmd.info().params[at].meaning, Meaning::Enum(_));
        let buffer =
            Live::from_driver(if is_target { buffers::bound(&GL, args.at(at)).into() } else { args.slots[at] });
        handles.put_back(caps, buffer);
    }
}
