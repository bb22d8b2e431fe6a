//! .

use super::Restorer;

pub struct Buffers;

impl Restorer for Buffers {}
