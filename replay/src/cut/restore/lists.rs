//! Display lists.

use super::Restorer;

#[derive(Default)]
pub struct Lists {}

impl Restorer for Lists {}
