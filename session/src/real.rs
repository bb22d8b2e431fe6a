//! A number that a shader reads or writes.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize, Serializer};

/// It is written with no more digits than a `float` needs. JSON has no NaN or infinity, so those are strings there.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Real(pub f64);

impl Real {
    fn as_float(self) -> Option<f32> {
        Some(self.0 as f32).filter(|&narrow| f64::from(narrow) == self.0 && self.0.fract() != 0.0)
    }

    /// Such as `(1, 0.5, 0)`, or a number alone.
    pub fn list(values: &[Self]) -> String {
        let text = Vec::from_iter(values.iter().map(Self::to_string)).join(", ");
        if values.len() == 1 { text } else { format!("({text})") }
    }
}

impl Display for Real {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_long = self.0 != 0.0 && !(1e-5..1e15).contains(&self.0.abs());
        match self.as_float() {
            _ if is_long && self.0.is_finite() => write!(out, "{:e}", self.0 as f32),
            Some(narrow) => narrow.fmt(out),
            None => self.0.fmt(out),
        }
    }
}

impl Serialize for Real {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.as_float() {
            _ if !out.is_human_readable() => out.serialize_f64(self.0),
            _ if !self.0.is_finite() => out.collect_str(self),
            Some(narrow) => out.serialize_f32(narrow),
            None => out.serialize_f64(self.0),
        }
    }
}

#[test]
fn it_is_short_and_survives_json() {
    let values = [f64::from(0.1f32), 0.1 + 0.2, 4294967295.0, f64::NAN, f64::NEG_INFINITY, 1e-30].map(Real);
    assert_eq!(Real::list(&values), "(0.1, 0.30000000000000004, 4294967295, NaN, -inf, 1e-30)");
    assert_eq!(serde_json::to_string(&values).unwrap(), r#"[0.1,0.30000000000000004,4294967295.0,"NaN","-inf",1e-30]"#);
}
