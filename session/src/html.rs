//! Fills in the templates of the reports, so that text from a capture stays text.

use anyhow::Result;
use minijinja::{AutoEscape, Environment, Value, escape_formatter};

use crate::text::Inert;

/// Beyond escaping markup, it spells out the controls and the marks that would reorder the text around them.
pub fn render(template: &str, values: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => {
            let lines = Vec::from_iter(text.split('\n').map(|line| Inert(line).to_string()));
            escape_formatter(out, state, &lines.join("\n").into())
        }
        None => escape_formatter(out, state, value),
    });
    Ok(environment.render_str(template, values)?)
}
