//! Compares a replay with the digests of what the program showed and read back.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, frame};
use glreel_stream::event::{ContextId, DigestKind, Driver};
use glreel_stream::wire;

use crate::egl::GL;
use crate::{Kind, Replayer};

#[derive(Default)]
pub struct Digests {
    /// Whether each context so far has had the renderer and version that it had in the capture.
    is_same_driver: Option<bool>,
    compared: u64,
}

impl Replayer {
    /// After a context's first make-current.
    pub(crate) fn compare_driver(&mut self, context: ContextId, captured: &Driver) {
        if self.windows.current.as_ref().is_some_and(|current| current.id == context) {
            let is_same = |name, captured: &str| GL.string(Cmd::glGetString, &[name]) == captured;
            let is_same = is_same(GL_RENDERER, &captured.renderer) && is_same(GL_VERSION, &captured.version);
            *self.digests.is_same_driver.get_or_insert(true) &= is_same;
        }
    }

    /// Compares with the digest that came before this call, if there was one. Two drivers seldom round alike, so by
    /// default that is done only on the one that made the capture.
    pub(crate) fn verify(&mut self, function: &str, digest: impl FnOnce(&mut Self) -> Option<u64>) {
        let is_wanted = self.options.verify || self.is_on_captured_driver() && !self.options.skip_digests;
        let Some((of, expected)) = self.notes.digest.take().filter(|_| is_wanted) else { return };
        self.digests.compared += 1;
        if digest(self) != Some(expected) {
            let what = if of == DigestKind::Frame { "the frame differs" } else { "the data that it read back differs" };
            self.report(Kind::Differs, function, format_args!("{what} from what the program got"));
        }
    }

    /// After a swap. Of a region that is copied to the front, the digest covers no more.
    pub(crate) fn verify_frame(&mut self, function: &str, region: Option<[i32; 4]>) {
        let region = region.filter(|&region| region != [0; 4]);
        self.verify(function, |replayer| {
            let picture = replayer.picture().ok()?;
            Some(wire::digest(&frame::crop(picture.rgb, [picture.width, picture.height], region)))
        });
    }

    /// Whether the driver has the renderer and version of the one that made the capture.
    pub fn is_on_captured_driver(&self) -> bool {
        self.digests.is_same_driver == Some(true)
    }

    /// How many digests have been compared.
    pub fn verified(&self) -> u64 {
        self.digests.compared
    }
}
