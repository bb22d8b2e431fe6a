//! Decides, once per context and command, how its calls are replayed.

use glreel_gl_api::{Class, Cmd, Len, Meaning, Pass, Traits};
use glreel_stream::event::Profile;

use super::arrays::Change;
use super::lists::{self, Phase};
use super::{CommandsUsed, Skip, handles, pointers, steps};
use crate::Kind;
use crate::context::{Context, State};
use crate::names::keeps_its_number;

#[derive(Clone, Copy)]
pub enum Route {
    /// It changes nothing that a replay shows.
    Ignored,
    Unrecorded,
    Unsupported,
    Legacy,
    /// To this command, which may be an alias, with only names to translate and arrays of numbers to check.
    /// From that phase of compiling a display list on, the call may have to be held back.
    Plain(Cmd, Option<Change>, Phase),
    Stepped(Cmd),
}

fn is_ignored(cmd: Cmd) -> bool {
    let info = cmd.info();
    let own_numbers = |meaning| matches!(meaning, Meaning::Name(class) if keeps_its_number(class));
    cmd.is(Traits::QUERY)
        || cmd.is(Traits::CREATES) && info.params.iter().chain([&info.result]).any(|param| own_numbers(param.meaning))
        || matches!(cmd.canonical(), Cmd::glDebugMessageCallback | Cmd::glDebugMessageCallbackAMD)
}

/// Labels and markers are for a debugger's eyes, so a driver that lacks them loses nothing.
fn is_annotation(cmd: Cmd) -> bool {
    ["Marker", "Label", "Debug", "FrameTerminator", "MaxShaderCompilerThreads"]
        .iter()
        .any(|word| cmd.name().contains(word))
}

fn is_plain(cmd: Cmd) -> bool {
    let plain = |param: &glreel_gl_api::Param| match (param.pass, param.meaning) {
        (_, Meaning::NameOf(_) | Meaning::Name(Class::EglImage)) => false,
        (_, Meaning::UniformBlock | Meaning::StorageBlock | Meaning::Subroutine) => false,
        (Pass::In(Len::Fixed(_) | Len::Arg(..)), meaning) => !matches!(meaning, Meaning::Name(_)),
        (pass, _) => pass == Pass::Value,
    };
    cmd.info().params.iter().all(plain) && !steps::has_steps(cmd) && pointers::indexed_range(cmd).is_none()
}

impl Route {
    pub(super) fn of(cmd: Cmd, context: &Context, used: &CommandsUsed) -> Self {
        let State { caps, captured_caps, .. } = &context.state;
        // A driver that took a command without advertising it will take it again. Markers may be a tool's own.
        let is_described = captured_caps.version != 0 && !captured_caps.extensions.is_empty();
        let unadvertised = || is_described && captured_caps.spelling(cmd).is_none() && !is_annotation(cmd);
        match caps.spelling(cmd).or_else(|| unadvertised().then_some(cmd)) {
            _ if is_ignored(cmd) => Self::Ignored,
            _ if cmd.is(Traits::UNRECORDED) => Self::Unrecorded,
            _ if cmd.is(Traits::LEGACY) && context.stands_in_for == Some(Profile::Compatibility) => Self::Legacy,
            // These are replayed by linking from source.
            None if cmd.canonical() == Cmd::glProgramBinary => Self::Stepped(cmd),
            None if is_annotation(cmd) => Self::Ignored,
            None => Self::Unsupported,
            Some(spelling) if used.makes_handles && handles::has_steps(cmd) => Self::Stepped(spelling),
            Some(spelling) if is_plain(cmd) => {
                let until = if lists::may_hold(cmd) { Phase::Compiling } else { Phase::BetweenPieces };
                Self::Plain(spelling, Change::of(cmd), until)
            }
            Some(spelling) => Self::Stepped(spelling),
        }
    }

    /// The command to call.
    pub(super) fn command(self, cmd: Cmd, state: &State) -> Result<Cmd, Skip> {
        let skipped = |kind, why: &str| Err(Skip::because(kind, why));
        match self {
            Self::Plain(cmd, ..) | Self::Stepped(cmd) => Ok(cmd),
            Self::Ignored => Err(Skip::Quietly),
            Self::Unrecorded => skipped(Kind::Unrecorded, "glreel cannot record what it does"),
            Self::Legacy => skipped(Kind::Legacy, "it is unsupported in the core profile"),
            Self::Unsupported => {
                let had: Vec<_> =
                    cmd.info().providers().filter(|provider| state.captured_caps.provides(provider)).collect();
                let providers = if had.is_empty() { cmd.info().providers().collect() } else { had };
                skipped(Kind::Unsupported, &format!("the driver lacks {}", providers.join(" and ")))
            }
        }
    }
}

/// A clause on the extensions that the captured driver had and this one lacks, as they may explain an error.
pub fn lacking_extensions(state: &State) -> String {
    const NAMED: usize = 6;
    let mut lacking: Vec<_> =
        state.captured_caps.extensions.difference(&state.caps.extensions).map(String::as_str).collect();
    lacking.sort_unstable();
    match lacking.len() {
        0 => String::new(),
        1..=NAMED => format!(" (this driver lacks {})", lacking.join(", ")),
        count => format!(" (this driver lacks {count} of the captured one's extensions, which `replay --json` lists)"),
    }
}
