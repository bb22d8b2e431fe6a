//! .

use super::Restorer;

pub struct Bindings;

impl Restorer for Bindings {}
