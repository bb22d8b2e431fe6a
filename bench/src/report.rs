//! Medians, units and the table that holds them.

use serde_json::{Map, Value, json};

#[derive(Default)]
pub struct Table {
    /// Each cell comes with its column's heading, and every row has the same columns.
    pub rows: Vec<Vec<(&'static str, String)>>,
    pub notes: Vec<String>,
    pub glreel_drew_wrongly: bool,
}

impl Table {
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<&str>| format!("| {} |", cells.join(" | "));
        let mut lines = Vec::new();
        if let Some(first) = self.rows.first() {
            lines.push(line(first.iter().map(|cell| cell.0).collect()));
            lines.push(line(vec!["---"; first.len()]));
        }
        lines.extend(self.rows.iter().map(|row| line(row.iter().map(|cell| cell.1.as_str()).collect())));
        lines.extend(self.notes.iter().map(|note| format!("\n{note}")));
        lines.join("\n")
    }

    pub fn json(&self) -> String {
        let rows: Vec<Map<String, Value>> = (self.rows.iter())
            .map(|row| row.iter().map(|(heading, cell)| (heading.to_string(), json!(cell))).collect())
            .collect();
        format!("{:#}", json!({ "rows": rows, "notes": self.notes }))
    }
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

pub fn size(bytes: f64) -> String {
    if bytes < 1e6 { format!("{:.2} kB", bytes / 1e3) } else { format!("{:.1} MB", bytes / 1e6) }
}

#[test]
fn a_median_is_the_middle_value_or_the_mean_of_the_middle_two() {
    assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
    assert_eq!(median(&[9.0, 1.0, 4.0, 2.0]), 3.0);
}
