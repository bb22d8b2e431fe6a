//! .

use super::Restorer;

pub struct Framebuffers;

impl Restorer for Framebuffers {}
