//! The choices that a user has in reading a trace.

/// How to read a trace. Start from `Options::default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Gives windows the sizes and the format that apitrace's replayer would, even where the trace tells better, so
    /// that checksums which it made still hold.
    pub like_apitrace: bool,
    /// With `like_apitrace`, keeps the samples that `glretrace` would. `eglretrace` gives every window one.
    pub samples_like_glretrace: bool,
}
