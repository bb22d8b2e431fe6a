//! Queries, fences and transform feedbacks.

use super::Restorer;

#[derive(Default)]
pub struct Counters {}

impl Restorer for Counters {}

#[derive(Default)]
pub struct InFlight {}

impl Restorer for InFlight {}
