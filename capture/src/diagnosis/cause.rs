//! The reasons for which a capture is empty.

use std::path::PathBuf;

fn width_advice() -> String {
    option_env!("OTHER_TARGET").map_or_else(
        || "capture it with a glreel that is built for its processor".to_owned(),
        |target| format!("run `rustup target add {target}`, install a C compiler for that, and build glreel again"),
    )
}

/// Each message names the cause, and then the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error(
        "{program:?} is a {bits}-bit program, and this build of glreel has no library for those: {}",
        width_advice()
    )]
    OtherWidth { program: PathBuf, bits: u32 },
    #[error("{program:?} is a {bits}-bit program whose loader, {loader:?}, is absent: install the C library for it")]
    NoLoader { program: PathBuf, bits: u32, loader: PathBuf },
    #[error(
        "glreel's library was not loaded into {0:?}: unless that failed to start, antivirus or other security software has blocked the injection; allow glreel there, or use --drop-in"
    )]
    InjectionBlocked(PathBuf),
    #[error(
        "nothing loaded the opengl32.dll beside {0:?}: start the program while glreel waits, and check that it is the one that draws; under Wine, set WINEDLLOVERRIDES=opengl32=n,b"
    )]
    NeverLoaded(PathBuf),
    #[error("the program uses Direct3D, not OpenGL, perhaps through ANGLE: choose its desktop OpenGL renderer")]
    Direct3D,
    #[error("the program loaded GL ({0}) and Direct3D, but made no context for GL: choose its desktop OpenGL renderer")]
    Direct3DOrNoContext(String),
    #[error(
        "{program:?} is a static {bits}-bit program, so no library can be preloaded into it: capture a dynamically linked build"
    )]
    Static { program: PathBuf, bits: u32 },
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
