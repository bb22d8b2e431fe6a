//! Executes GL calls: names are translated, and each pointer is checked against the size that GL will use.

mod arrays;
mod client_memory;
mod color_buffers;
mod commands_used;
mod gles;
pub mod handles;
mod lists;
mod maps;
mod pointers;
mod programs;
mod recipes;
mod routes;
mod steps;
mod waits;
mod window_buffers;
mod zeroing;

use glreel_gl_api::{Args, Class, Len, MAX_PARAMS, Meaning, Pass, Slot, enums};
use glreel_stream::event::DigestKind;
use glreel_stream::{Call, Memory, MemoryKind, Pointer, wire};

use crate::context::Context;
use crate::egl::GL;
use crate::names::{Captured, Live};
use crate::{Kind, Replayer};
pub use arrays::Arrays;
pub use client_memory::ClientMemory;
pub use commands_used::CommandsUsed;
pub use lists::{Listing, SplitLists};
pub use programs::{LinkOutcome, Programs};
pub use recipes::{Includes, Recipes};
pub use routes::Route;

type Slots = [u64; MAX_PARAMS];

/// Why a call is not made.
enum Skip {
    /// It would have no effect.
    Quietly,
    Because(Kind, String),
}

impl Skip {
    fn because(kind: Kind, reason: impl std::fmt::Display) -> Self {
        Self::Because(kind, format!("{reason}, so it was skipped"))
    }
}

fn malformed(reason: &str) -> Skip {
    Skip::because(Kind::Malformed, reason)
}

fn too_large(reason: String) -> Skip {
    Skip::because(Kind::TooLarge, reason)
}

impl Context {
    #[inline(always)]
    fn translate(&mut self, class: Class, name: u64) -> Result<Live, Skip> {
        let live = self.find(class, Captured(name)).or_else(|| self.adopt(class, Captured(name)));
        live.ok_or_else(|| {
            Skip::because(Kind::UnknownObject, format_args!("it names a {} that no recorded call made", class.noun()))
        })
    }

    /// Fills the slots of a call whose pointers are only arrays of numbers. False if it needs more than that.
    #[inline(always)]
    fn prepare_plain(&self, call: &Call, slots: &mut Slots) -> bool {
        let args = call.args();
        for (at, (param, &slot)) in call.cmd.info().params.iter().zip(args.slots).enumerate().take(MAX_PARAMS) {
            let elements = match (param.pass, param.meaning) {
                (Pass::In(Len::Fixed(count)), _) => count.into(),
                (Pass::In(Len::Arg(count, times)), _) => args.at::<u64>(count).saturating_mul(times.into()),
                (_, Meaning::Name(class)) => {
                    let Some(live) = self.find(class, Captured(slot)) else { return false };
                    slots[at] = live.slot();
                    continue;
                }
                // That binding cannot be asked for, so it has to be followed.
                (_, Meaning::Enum(_)) if slot == u64::from(enums::GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD) => {
                    return false;
                }
                (_, Meaning::Location) if self.group.borrow().programs.any_moved() => return false,
                _ => {
                    slots[at] = slot;
                    continue;
                }
            };
            match call.pointer(at) {
                Pointer::Data(bytes) if bytes.len() as u64 >= elements.saturating_mul(param.scalar.size() as u64) => {
                    slots[at] = bytes.as_ptr().to_slot();
                }
                _ => return false,
            }
        }
        true
    }
}

impl Replayer {
    #[inline(always)]
    pub(crate) fn call(&mut self, call: &Call) {
        if let Some(context) = &mut self.windows.current
            && let Some(&Some(Route::Plain(cmd, change, until))) = context.state.routes.get(call.cmd.index())
            && context.state.lists.phase < until
            && call.error == 0
            && let mut slots = [0; MAX_PARAMS]
            && context.prepare_plain(call, &mut slots)
        {
            // SAFETY: each pointer is to as much data as the command reads.
            unsafe { GL.invoke(cmd, &slots) };
            let error = context.state.primitives.allows_asking().then(|| GL.error());
            if let Some(change) = change {
                context.state.arrays.follow(change, Args { cmd, slots: &slots }, error == Some(0));
            }
            if let Some(error @ 1..) = error {
                self.report_error(call, error);
            }
        } else {
            self.call_with_steps(call);
        }
    }

    #[inline(never)]
    fn call_with_steps(&mut self, call: &Call) {
        if call.place.ends_frame {
            let read = call.cmd.position("format").is_some();
            self.shown =
                if read { crate::picture::Source::ReadFramebuffer } else { crate::picture::Source::DrawFramebuffer };
        }
        if let Err(Skip::Because(kind, reason)) = self.run(call) {
            self.report(kind, call.cmd.name(), reason);
        }
        if let Some((DigestKind::Readback, _)) = self.notes.digest {
            // It was skipped or it failed, so it did not read what the program got.
            self.verify(call.cmd.name(), |_| None);
        }
        if self.notes.digest.is_some() || self.notes.link.is_some() {
            self.notes = Default::default();
        }
    }

    #[cold]
    fn report_error(&mut self, call: &Call, error: u32) {
        if self.windows.current.as_ref().is_some_and(|context| context.state.lists.may_fail) {
            return;
        }
        if !self.has_errors {
            let reason = format!("it raised {}, and apitrace does not record whether it did", enums::label(error));
            let advice = "if the program ran with no errors, replay on the driver that made the trace";
            return self.diagnostics.add(self.place, Kind::PossibleGlError, call.cmd.name(), &reason, advice);
        }
        let (mut kind, mut reason) =
            (Kind::GlError, format!("it raised {}, which it did not in the capture", enums::label(error)));
        if error == enums::GL_INVALID_FRAMEBUFFER_OPERATION {
            (kind, reason) = (
                Kind::IncompleteFramebuffer,
                "its framebuffer is incomplete, which it was not in the capture".to_owned(),
            );
        }
        let lacking =
            self.windows.current.as_ref().map(|context| routes::lacking_extensions(&context.state)).unwrap_or_default();
        self.report(kind, call.cmd.name(), format_args!("{reason}{lacking}"));
    }

    pub(crate) fn memory(&mut self, memory: &Memory) {
        let written = match (memory.data, memory.kind, &self.windows.current) {
            (Pointer::Data(bytes), MemoryKind::Client, _) => self.client_memory.write(memory.at, bytes),
            (Pointer::Data(bytes), MemoryKind::Buffer(name), Some(context)) => {
                maps::write(context, name, memory.at, bytes)
            }
            _ => Err(malformed("it has no data or no context")),
        };
        if let Err(Skip::Because(kind, reason)) = written {
            self.report(kind, "a write to memory", reason);
        }
    }
}

/// Whether a call did nothing when it was captured, and so should do nothing on any driver.
fn is_void(call: &Call, context: &Context) -> bool {
    // A list keeps a call that failed as it was compiled, and it may succeed when the list is run.
    let listed = context.state.primitives.is_compiling() && !call.cmd.is(glreel_gl_api::Traits::NEVER_LISTED);
    call.had_no_effect() && (call.error == wire::NO_CONTEXT || !listed)
}
