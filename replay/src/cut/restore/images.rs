//! Textures, samplers, renderbuffers, EGL images and surfaces.

use super::Restorer;

#[derive(Default)]
pub struct Images {}

impl Restorer for Images {}
