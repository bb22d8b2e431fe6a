//! The report of `state --audit`: what was compared with the driver, what differed, and what could not be asked.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use glreel_state_model::Model;
use glreel_state_model::audit::{Audit, Unasked};
use serde::Serialize;

use crate::description::identity;
use crate::description::value::{Marked, Shown};
use crate::text::Inert;
use crate::text::counted;

#[derive(Serialize)]
pub struct AuditReport<'a> {
    compared: usize,
    mismatched: usize,
    unasked: usize,
    mismatches: Vec<Mismatch<'a>>,
    unasked_values: Vec<Skipped<'a>>,
    #[serde(skip)]
    reasons: BTreeMap<&'a str, u64>,
}

#[derive(Serialize)]
struct Mismatch<'a> {
    subject: String,
    #[serde(flatten)]
    model: Marked<'a>,
    driver: Shown<'a>,
}

#[derive(Serialize)]
struct Skipped<'a> {
    subject: String,
    name: String,
    reason: &'a str,
}

/// How many facts went unasked for each reason.
pub fn reasons(unasked: &[Unasked]) -> BTreeMap<&str, u64> {
    let mut counts = BTreeMap::new();
    unasked.iter().for_each(|unasked| *counts.entry(&*unasked.reason).or_default() += 1);
    counts
}

impl<'a> AuditReport<'a> {
    pub fn new(model: &Model, audit: &'a Audit) -> Self {
        let mismatches = audit.mismatches.iter().map(|mismatch| Mismatch {
            subject: identity::subject(model, mismatch.fact.subject),
            model: Marked(&mismatch.fact),
            driver: Shown { key: &mismatch.fact.key, value: &mismatch.driver },
        });
        let unasked = audit.unasked.iter().map(|Unasked { fact, reason, .. }| Skipped {
            subject: identity::subject(model, fact.subject),
            name: fact.key.to_string(),
            reason,
        });
        Self {
            compared: audit.compared,
            mismatched: audit.mismatches.len(),
            unasked: audit.unasked.len(),
            mismatches: mismatches.collect(),
            unasked_values: unasked.collect(),
            reasons: reasons(&audit.unasked),
        }
    }

    pub fn write(&self, out: &mut impl Write, driver: &str, all: bool) -> Result<()> {
        let Self { compared, mismatched, unasked, .. } = self;
        writeln!(out, "Audit on {}: {compared} compared, {mismatched} mismatched, {unasked} unasked", Inert(driver))?;
        for Mismatch { subject, model, driver } in &self.mismatches {
            let (name, recorded, actual) = (Inert(driver.key), model.text(all), driver.text(all));
            writeln!(out, "  mismatch: {subject}, {name}: recorded {recorded}, but the driver has {actual}")?;
        }
        if all {
            return self.unasked_values.iter().try_for_each(|Skipped { subject, name, reason }| {
                writeln!(out, "  unasked: {subject}, {}: {}", Inert(name), Inert(reason))
            });
        }
        let mut reasons = self.reasons.iter();
        reasons
            .try_for_each(|(reason, &count)| writeln!(out, "  unasked: {}: {}", counted(count, "value"), Inert(reason)))
    }
}
