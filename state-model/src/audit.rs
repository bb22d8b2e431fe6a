//! Puts facts to a live driver: to fill in what the stream does not tell, and to check what it does.
//! This module serves only glreel itself.

use glreel_gl_api::enums::{GL_EYE_PLANE, GL_POSITION, GL_SPOT_DIRECTION};

use crate::Model;
use crate::fact::{Driver, Fact, Item, Knowledge, Value};

#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// How many recorded values the driver gave an answer for, mismatches included.
    pub compared: usize,
    pub mismatches: Vec<Mismatch>,
    pub unasked: Vec<Unasked>,
}

/// A recorded fact, and the other value that the driver gave.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub fact: Fact,
    pub driver: Value,
}

/// A fact that has a question, and got no answer.
#[derive(Clone, Debug)]
pub struct Unasked {
    pub fact: Fact,
    pub reason: String,
}

/// Turns each unknown fact that has a question into a queried one.
pub fn fill(model: &Model, facts: &mut [Fact], driver: &mut impl Driver) -> Vec<Unasked> {
    let is_open = |fact: &Fact| fact.question.is_some() && matches!(fact.knowledge, Knowledge::Unknown(_));
    let answers = driver.answer(model, &facts.iter().filter(|fact| is_open(fact)).collect::<Vec<_>>());
    let mut unasked = Vec::new();
    for (fact, answer) in facts.iter_mut().filter(|fact| is_open(fact)).zip(answers) {
        match answer {
            Ok(value) => fact.knowledge = Knowledge::Queried(value),
            Err(reason) => unasked.push(Unasked { fact: fact.clone(), reason }),
        }
    }
    unasked
}

/// Compares each recorded fact that has a question with the driver's answer.
pub fn audit(model: &Model, facts: &[Fact], driver: &mut impl Driver) -> Audit {
    let (asked, values): (Vec<_>, Vec<_>) = facts
        .iter()
        .filter_map(|fact| match &fact.knowledge {
            Knowledge::Recorded(value) if fact.question.is_some() => Some((fact, value)),
            _ => None,
        })
        .unzip();
    let mut audit = Audit::default();
    for ((&fact, recorded), answer) in asked.iter().zip(values).zip(driver.answer(model, &asked)) {
        audit.compared += usize::from(answer.is_ok());
        match answer {
            Ok(driver) if agrees(fact, recorded, &driver) => {}
            Ok(driver) => audit.mismatches.push(Mismatch { fact: fact.clone(), driver }),
            Err(reason) => audit.unasked.push(Unasked { fact: fact.clone(), reason }),
        }
    }
    audit
}

/// A few steps of single precision, as a driver may convert a value on its way in and out.
const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;
/// Each product of matrices adds its own rounding, and drivers differ in the order of the sums.
const MATRIX_ROUNDING: f64 = 256.0 * f32::EPSILON as f64;

/// Whether a matrix took the value to eye space.
fn is_transformed(fact: &Fact) -> bool {
    matches!(fact.key.item, Item::ClipPlane(_))
        || matches!(fact.key.pname(), Some(GL_EYE_PLANE | GL_POSITION | GL_SPOT_DIRECTION))
}

/// Whether two values of a fact are the same, but for a driver's rounding.
pub fn agrees(fact: &Fact, recorded: &Value, other: &Value) -> bool {
    agree(recorded, other, is_transformed(fact))
}

fn agree(recorded: &Value, driver: &Value, is_transformed: bool) -> bool {
    let (Value::Floats(recorded), Value::Floats(driver)) = (recorded, driver) else { return recorded == driver };
    let largest = recorded.iter().filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most));
    let close = |(&ours, &theirs): (&f64, &f64)| {
        let allowed =
            if is_transformed || recorded.len() == 16 { MATRIX_ROUNDING * largest } else { ROUNDING * ours.abs() };
        ours as f32 == theirs as f32
            || ours.is_nan() && theirs.is_nan()
            || ours.is_finite() && (ours - theirs).abs() <= allowed
    };
    recorded.len() == driver.len() && recorded.iter().zip(driver).all(close)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats_agree(recorded: &[f64], driver: &[f64]) -> bool {
        agree(&Value::Floats(recorded.to_vec()), &Value::Floats(driver.to_vec()), false)
    }

    #[test]
    fn floats_agree_within_single_precision() {
        assert!(floats_agree(&[0.1, f64::NAN, f64::INFINITY], &[0.1f32.into(), f64::NAN, f64::INFINITY]));
        assert!(!floats_agree(&[0.1], &[0.1001]));
        assert!(!floats_agree(&[f64::INFINITY], &[1.0]));
        assert!(!floats_agree(&[1.0], &[1.0, 1.0]));
    }

    #[test]
    fn only_a_matrix_is_measured_by_its_largest_element() {
        let with = |small| [[100.0, small, 0.0, 0.0]; 4].concat();
        assert!(floats_agree(&with(0.0), &with(1e-5)));
        assert!(!floats_agree(&with(0.0), &with(0.1)));
        assert!(!floats_agree(&with(0.0)[..4], &with(1e-5)[..4]));
    }
}
