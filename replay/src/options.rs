//! The choices that a caller makes for a replay.

/// How to replay. Start from the default.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// A device's number, or part of its renderer's name. By default a capture made in software replays in software,
    /// and any other, or a trace of apitrace, on the GPU that is most like its own.
    pub device: Option<String>,
    /// Whether to use core-profile contexts, and skip legacy calls, even where there is a compatibility profile.
    pub core: bool,
    /// Whether to compare frames and readbacks with the capture's digests on any driver. By default they are compared
    /// only on the driver that made the capture.
    pub verify: bool,
    /// Whether to leave out that default comparison, for a replay that is timed, or that repeats or skips calls.
    pub skip_digests: bool,
    /// Whether to follow what is drawn to framebuffer objects, for [`offscreen_picture`](crate::Replayer::offscreen_picture).
    pub offscreen: bool,
    /// Whether to ask the driver why a call failed in the capture, and to keep the logs of failed compiles and links,
    /// for [`notes`](crate::Replayer::notes) and [`driver_message`](crate::Replayer::driver_message).
    pub explain_failures: bool,
    /// Whether to zero new storage even on llvmpipe, which does so itself. Every other driver always has it zeroed.
    pub always_zero_storage: bool,
    /// Whether to replay GLES 1 on desktop GL, which has queries and feedback, if that has all the capture's commands.
    pub desktop_for_gles1: bool,
    /// Whether a `Session` is always to replay from the start, and to leave the cache of checkpoints alone.
    pub skip_checkpoints: bool,
    /// Whether contexts that the program used on several threads may draw at the same time, where that changes nothing
    /// but the time. [`apply`](crate::Replayer::apply) then has to be given every record from the first, and may return
    /// before the driver has the call.
    pub side_by_side: bool,
}
