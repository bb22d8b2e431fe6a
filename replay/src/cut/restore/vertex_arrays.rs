//! .

use super::Restorer;

pub struct VertexArrays;

impl Restorer for VertexArrays {}
