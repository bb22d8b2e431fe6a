//! The reasons for which a capture is empty.

use std::path::PathBuf;

/// Each message names the cause, and then the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("{0:?} is a 32-bit program, and glreel's library is 64-bit: capture a 64-bit build")]
    ThirtyTwoBit(PathBuf),
    #[error("{0:?} is a static program, so no library can be preloaded into it: capture a dynamically linked build")]
    Static(PathBuf),
    #[error(
        "{0:?} is setuid, setgid or has file capabilities, so the loader ignores LD_PRELOAD: capture a plain copy of it"
    )]
    Setuid(PathBuf),
    #[error(
        "a launcher cleared the environment before it ran {0:?}, which dropped LD_PRELOAD: capture that program directly"
    )]
    EnvironmentCleared(PathBuf),
    #[error(
        "{0:?} is a launcher that clears the environment, which drops LD_PRELOAD: capture the program that it runs"
    )]
    ClearsEnvironment(PathBuf),
    #[error("{0:?} could not reach glreel from its sandbox: turn the sandbox off, or run glreel inside it")]
    Sandboxed(PathBuf),
    #[error(
        "{program:?} may have handed over to a running instance, process {pid}: close that, or ask for a new instance"
    )]
    RunningInstance { program: PathBuf, pid: u32 },
    #[error(
        "the program uses Vulkan, not OpenGL: choose its OpenGL renderer, or use a Vulkan tool such as GFXReconstruct"
    )]
    Vulkan,
    #[error(
        "the program loaded GL ({0}) and Vulkan, but made no context for GL: choose its OpenGL renderer, and check that it has a display"
    )]
    VulkanOrNoContext(String),
    #[error("the program renders through OSMesa, which is neither GLX nor EGL: choose its EGL or GLX back end")]
    OsMesa,
    #[error(
        "the program loaded GL ({0}) but made no context, or no call in one: check its own messages, and that it has a display"
    )]
    NoContext(String),
    #[error(
        "the program loaded no GL library at all: check that it is the one that draws, and that its OpenGL renderer is on"
    )]
    NoGl,
}
