//! Shaders, programs and pipelines.

use super::Restorer;

#[derive(Default)]
pub struct Programs {}

impl Restorer for Programs {}

#[derive(Default)]
pub struct InUse {}

impl Restorer for InUse {}
