//! Compares a replay with the digests of what the program showed and read back.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_stream::event::{DigestKind, Driver};

use crate::{diagnostics::Diagnostics, diagnostics::Kind, options::Options};

pub struct Digests {
    /// The digest that came before the call that is being replayed.
    pub expected: Option<(DigestKind, u64)>,
    /// How many digests have been compared.
    pub compared: u64,
    /// Whether each context so far has had the renderer and version that it had in the capture.
    pub is_same_driver: Option<bool>,
    was_narrow: bool,
    on_any_driver: bool,
    /// Two drivers seldom round alike, so by default digests are compared only on the one that made the capture.
    on_same_driver: bool,
}

impl Digests {
    pub fn new(options: &Options) -> Self {
        let (on_any_driver, on_same_driver) = (options.verify, !options.skip_digests);
        Self { expected: None, compared: 0, is_same_driver: None, was_narrow: false, on_any_driver, on_same_driver }
    }

    pub fn forget(&mut self) {
        (self.expected, self.compared, self.is_same_driver) = (None, 0, None);
    }

    /// Compares the current context's driver with the one that the context had in the capture.
    pub fn compare_driver(&mut self, captured: &Driver) {
        let is_same = |name, captured: &str| GL.string(Cmd::glGetString, &[name]) == captured;
        let is_same = is_same(GL_RENDERER, &captured.renderer) && is_same(GL_VERSION, &captured.version);
        *self.is_same_driver.get_or_insert(true) &= is_same;
        self.was_narrow = captured.version.ends_with(Driver::NARROW);
    }

    pub fn is_on_captured_driver(&self) -> bool {
        self.is_same_driver == Some(true)
    }

    pub fn is_on_another_driver(&self) -> bool {
        self.is_same_driver == Some(false)
    }

    /// Takes the expected digest, if there is one, and reports a result of `digest` that differs.
    pub fn verify(&mut self, diagnostics: &mut Diagnostics, function: &str, digest: impl FnOnce() -> Option<u64>) {
        let is_wanted = self.on_any_driver || self.on_same_driver && self.is_on_captured_driver();
        let Some((of, expected)) = self.expected.take().filter(|_| is_wanted) else { return };
        self.compared += 1;
        if digest() != Some(expected) {
            let what = if of == DigestKind::Frame { "the frame differs" } else { "the data that it read back differs" };
            let cause = if self.was_narrow { ", perhaps only as its 32-bit driver rounds in another way" } else { "" };
            diagnostics.report(Kind::Differs, function, &format!("{what} from what the program got{cause}"));
        }
    }
}
