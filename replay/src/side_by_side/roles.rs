//! Sorts commands by the way in which they reach objects. A command that fits no rule may reach any.

use std::sync::LazyLock;

use glreel_gl_api::{Class, Cmd, Family, Legacy, Meaning, Pass, Traits, Vendor, bindings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It reaches no object.
    Local,
    /// It sets a uniform of the program that it names, or of the one in use.
    Uniform,
    /// It clears or blits, and so reaches only framebuffers.
    Clear,
    /// It runs the shaders, and so reaches whatever is bound.
    Draw,
    /// It reaches the objects that it names, the bound one of its target, and those that its pixels are in.
    Objects,
    /// It may reach any object of its share group.
    Unknown,
}

impl Role {
    pub fn of(cmd: Cmd) -> Self {
        static ROLES: LazyLock<Box<[Role]>> = LazyLock::new(|| Cmd::all().map(|cmd| choose(cmd.canonical())).collect());
        ROLES[cmd.index()]
    }
}

/// An attribute stack and a display list act on objects that their calls do not name, and the raster position comes
/// from the vertex shader.
fn has_hidden_subject(cmd: Cmd) -> bool {
    use Legacy::*;
    matches!(cmd.legacy(), Some(AttributeStacks | DisplayLists | Imaging | PixelDrawing | Accumulation | Evaluators))
}

fn choose(cmd: Cmd) -> Role {
    use Cmd as C;
    let params = cmd.info().params;
    let names_object = params.iter().any(|it| matches!(it.meaning, Meaning::Name(_) | Meaning::NameOf(_)));
    match (cmd, cmd.family()) {
        _ if cmd.is(Traits::QUERY) => Role::Local,
        _ if cmd.vendor() != Vendor::Core || has_hidden_subject(cmd) => Role::Unknown,
        (C::glFinish | C::glFlush | C::glMemoryBarrier | C::glTextureBarrier | C::glEnd, _) => Role::Local,
        (C::glPushDebugGroup | C::glPopDebugGroup | C::glDebugMessageInsert, _) => Role::Local,
        (_, Family::Uniform) => Role::Uniform,
        (_, Family::Clear | Family::Blit) => Role::Clear,
        _ if cmd.is(Traits::RENDER | Traits::DRAW | Traits::DISPATCH) => Role::Draw,
        _ if changes_bindings(cmd) || names_object || cmd.is(Traits::CREATES) => Role::Objects,
        (C::glReadPixels | C::glReadnPixels, _) => Role::Objects,
        _ if cmd.bound_subject().is_some_and(|class| class != Class::Program) => Role::Objects,
        _ if cmd.is(Traits::READS_FRAMEBUFFER) || params.iter().any(|it| matches!(it.pass, Pass::Unpack(_))) => {
            Role::Unknown
        }
        _ if cmd.is(Traits::SETS_STATE | Traits::IN_BEGIN) => Role::Local,
        _ => Role::Unknown,
    }
}

/// Whether a call decides which objects later calls reach.
pub fn changes_bindings(cmd: Cmd) -> bool {
    cmd.is(Traits::BINDS | Traits::ATTACHES | Traits::DETACHES)
        || bindings::binds(cmd)
        || cmd.bound_subject() == Some(Class::VertexArray)
        || matches!(cmd.canonical(), Cmd::glClientActiveTexture | Cmd::glActiveShaderProgram)
}
