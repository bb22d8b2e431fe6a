//! The state of a context that is not a binding.

use super::Restorer;

#[derive(Default)]
pub struct Settings {}

impl Restorer for Settings {}
