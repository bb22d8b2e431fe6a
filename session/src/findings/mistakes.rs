//! Finds the mistakes that raise no GL error of their own: failed builds, draws with the wrong program or none,
//! uniforms that do not exist, and incomplete framebuffers.

use glreel_gl_api::enums::{self, *};
use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{Context, ContextId, Model, Object, Point};
use glreel_stream::{Call, event::Profile};
use rustc_hash::FxHashMap;

use super::finding::{Findings, Key, Kind};
use crate::missing_uniforms::{self, MissingUniforms, alternatives};

const SEE_LOG: &str = "`glreel replay` shows the log, with the source lines that it names";

#[derive(Clone, Default)]
pub struct Mistakes {
    /// Whether the capture says that the link which comes next fails.
    pub next_link_fails: bool,
    /// By context, the program that did not link and that the last `glUseProgram` asked for.
    refused: FxHashMap<ContextId, u32>,
    uniforms: MissingUniforms,
}

/// The core profile and GLES 2 have no fixed-function pipeline. Before 3.2, a request for a profile is ignored.
fn needs_program(context: &Context) -> bool {
    let request = context.request();
    match request.profile {
        Profile::Core => (request.major, request.minor) >= (3, 2),
        Profile::Es => request.major >= 2,
        Profile::Compatibility => false,
    }
}

impl Mistakes {
    /// `model` has yet to take the call.
    pub fn check(&mut self, model: &Model, context: &Context, call: &Call, findings: &mut Findings) {
        let link_fails = std::mem::take(&mut self.next_link_fails);
        self.uniforms.follow(model, call);
        match call.cmd.canonical() {
            Cmd::glUseProgram => self.use_program(model, context, call),
            _ if call.cmd.is(Traits::DRAW) => self.draw(context, call, findings),
            _ if call.error != 0 => {}
            Cmd::glGetShaderiv => compile_status(call, findings),
            // A driver that refuses a binary only makes the program compile its sources.
            Cmd::glLinkProgram if link_fails => failed_link(call, call.arg(0), findings),
            Cmd::glCreateShaderProgramv if link_fails => failed_link(call, call.result as u32, findings),
            Cmd::glCheckFramebufferStatus | Cmd::glCheckNamedFramebufferStatus => framebuffer_status(call, findings),
            _ if missing_uniforms::is_ignored(call) => _ = self.ignored_uniform(model, call, findings),
            _ => {}
        }
    }

    fn use_program(&mut self, model: &Model, context: &Context, call: &Call) {
        let has_failed = || model.find(context.id(), Class::Program, call.arg(0)).is_some_and(Object::has_failed_link);
        match call.error != 0 && has_failed() {
            true => self.refused.insert(context.id(), call.arg(0)),
            false => self.refused.remove(&context.id()),
        };
    }

    fn draw(&self, context: &Context, call: &Call, findings: &mut Findings) {
        if let Some(&program) = self.refused.get(&context.id()) {
            findings.add(Kind::NoProgram, Key::Command(call.cmd, program), call.place, || {
                (format!("the draw was meant to use program {program}, which did not link"), SEE_LOG)
            });
        } else if needs_program(context) && context.bound(Point::Program).or(context.bound(Point::Pipeline)).is_none() {
            findings.add(Kind::NoProgram, Key::Command(call.cmd, 0), call.place, || {
                ("no program was in use, so what the draw gives is undefined", "call glUseProgram before the draw")
            });
        }
    }

    /// A lookup alone is no mistake, as an engine may try each of its uniforms on every program.
    fn ignored_uniform(&self, model: &Model, call: &Call, findings: &mut Findings) -> Option<()> {
        let (program, lookups) = self.uniforms.meant_by(model, call)?;
        let mut undeclared = lookups.iter().filter(|lookup| lookup.is_undeclared).peekable();
        undeclared.peek()?;
        let names = alternatives(undeclared.map(|lookup| &*lookup.name));
        let reason =
            format!("no shader of program {} declares a uniform {names}, and GL ignores location -1", program.name());
        findings.add(Kind::UnknownUniform, Key::Text(call.cmd.name().into(), reason.clone()), call.place, || {
            (reason, "spell the name in glGetUniformLocation as the shader does, or skip the call when it gives -1")
        });
        Some(())
    }
}

fn compile_status(call: &Call, findings: &mut Findings) {
    if call.arg::<u32>(1) == GL_COMPILE_STATUS && call.elements(2).next() == Some(0) {
        let shader = call.arg(0);
        findings.add(Kind::CompileFailed, Key::Command(call.cmd, shader), call.place, || {
            (format!("shader {shader} did not compile"), SEE_LOG)
        });
    }
}

fn failed_link(call: &Call, program: u32, findings: &mut Findings) {
    findings.add(Kind::LinkFailed, Key::Command(call.cmd, program), call.place, || {
        (format!("program {program} did not link"), SEE_LOG)
    });
}

fn framebuffer_status(call: &Call, findings: &mut Findings) {
    let status = call.result as u32;
    let advice = match status {
        // A context with no window has no default framebuffer, and may well ask.
        GL_NONE | GL_FRAMEBUFFER_COMPLETE | GL_FRAMEBUFFER_UNDEFINED => return,
        GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT => "attach a texture or renderbuffer",
        GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT => "give each attachment storage, in a format that can be drawn to there",
        GL_FRAMEBUFFER_INCOMPLETE_MULTISAMPLE => "give all attachments the same number of samples",
        _ => "`glreel state --call N` shows the attachments at that call",
    };
    findings.add(Kind::IncompleteFramebuffer, Key::Command(call.cmd, status), call.place, || {
        (format!("the framebuffer was not complete: {}", enums::label(status)), advice)
    });
}
