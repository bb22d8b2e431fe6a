//! Decides whether the images and buffers of two sides differ by more than is tolerated.

use std::path::Path;

use anyhow::Result;
use glreel_compare::Tolerance;

use super::messages::{Contents, Resource};
use super::pair::Pair;
use super::stepper::Read;
use crate::comparison::{Entry, Status};
use crate::text::counted;

pub struct Tolerances {
    pub tolerance: Tolerance,
    pub buffer_floats: f32,
}

#[derive(Default)]
pub struct Findings {
    pub differing: Vec<Entry>,
    /// Whether something differs within the tolerance.
    pub tolerated: bool,
    /// What could not be read, and why.
    pub unreadable: Vec<String>,
}

impl Tolerances {
    /// Small integers read as subnormal floats, and so stay exact.
    fn words_agree(&self, a: &[u8], b: &[u8]) -> bool {
        let float = |word: &[u8]| word.try_into().ok().map(f32::from_le_bytes).filter(|float| float.is_normal());
        a == b
            || float(a).zip(float(b)).is_some_and(|(a, b)| (a - b).abs() <= self.buffer_floats * a.abs().max(b.abs()))
    }

    fn buffers(&self, name: &str, a: &[u8], b: &[u8]) -> Entry {
        if a.len() != b.len() {
            return Entry::plain(name, Status::Differs, format!("A has {} bytes, and B {}", a.len(), b.len()));
        }
        let mut differing = a.chunks(4).zip(b.chunks(4)).enumerate().filter(|(_, (a, b))| !self.words_agree(a, b));
        let Some((first, (a, b))) = differing.next() else { return Entry::plain(name, Status::Passed, "") };
        let [a, b] = [a, b].map(|word| word.iter().rev().fold(0u32, |value, &byte| value << 8 | u32::from(byte)));
        let (count, offset) = (counted(differing.count() as u64 + 1, "word"), first * 4);
        let [float_a, float_b] = [a, b].map(f32::from_bits);
        let floats = match float_a.is_normal() || float_b.is_normal() {
            true => format!(" (as floats, {float_a:?} -> {float_b:?})"),
            false => String::new(),
        };
        Entry::plain(
            name,
            Status::Differs,
            format!("in {count}, first at byte {offset}: {a:#010x} -> {b:#010x}{floats}"),
        )
    }

    fn contents(&self, name: &str, [a, b]: [Contents; 2], out: Option<&Path>) -> Result<Entry> {
        let (a, b) = match (a, b) {
            (Contents::Image(a), Contents::Image(b)) => (a, b),
            (a, b) => return Ok(self.buffers(name, a.bytes(), b.bytes())),
        };
        let entry = Entry::pair(None, name, &a, &b, &self.tolerance)?;
        if entry.status.is_fine() || out.is_none() {
            Ok(entry)
        } else {
            Entry::pair(out, name, &a, &b, &self.tolerance)
        }
    }

    /// Fetches only what has another digest. `role` begins the name of each entry.
    pub fn compare(
        &self,
        pair: &mut Pair,
        role: &str,
        [a, b]: [&[Resource]; 2],
        out: Option<&Path>,
    ) -> Result<Findings> {
        let mut findings = Findings::default();
        let name = |resource: &Resource| format!("{role} {} ({})", resource.slot, resource.object);
        for ours in a {
            let Some(theirs) = b.iter().find(|theirs| theirs.slot == ours.slot) else {
                findings.differing.push(Entry::plain(&name(ours), Status::Missing, "only A has it"));
                continue;
            };
            match (&ours.digest, &theirs.digest) {
                (Err(reason), _) => findings.unreadable.push(format!("A cannot read {}: {reason}", name(ours))),
                (_, Err(reason)) => findings.unreadable.push(format!("B cannot read {}: {reason}", name(theirs))),
                (a, b) if a == b => {}
                _ => {
                    let contents = pair.ask(&Read(ours.slot.clone()))?;
                    match self.contents(&name(ours), contents, out)? {
                        entry if entry.status.is_fine() => findings.tolerated = true,
                        entry => findings.differing.push(entry),
                    }
                }
            }
        }
        let extra = b.iter().filter(|theirs| a.iter().all(|ours| ours.slot != theirs.slot));
        findings.differing.extend(extra.map(|theirs| Entry::plain(&name(theirs), Status::Extra, "only B has it")));
        Ok(findings)
    }
}
