//! Reads `rules.txt`, whose header describes its form.

use std::cell::Cell;

use anyhow::{Result, bail};
use regex_lite::Regex;

use crate::registry::Param;

/// The kinds of rule that give a whole command a value.
const COMMAND_KINDS: [&str; 8] = ["trait", "alias", "family", "encoding", "effect", "legacy", "subject", "shape"];

pub struct Rules(Vec<Rule>);

struct Rule {
    line: usize,
    kind: String,
    command: Regex,
    param: Option<Regex>,
    value: String,
    applied: Cell<bool>,
}

/// Splits `glDrawBuffersARB` into `glDrawBuffers` and `ARB`.
pub fn split_vendor(name: &str) -> (&str, &str) {
    const VENDORS: [&str; 24] = [
        "3DFX", "AMD", "ANGLE", "APPLE", "ARB", "ARM", "ATI", "EXT", "GREMEDY", "HP", "IBM", "IMG", "INGR", "INTEL",
        "KHR", "MESA", "NVX", "NV", "OES", "OVR", "QCOM", "SGIS", "SGIX", "SUN",
    ];
    VENDORS.iter().find_map(|&vendor| Some((name.strip_suffix(vendor)?, vendor))).unwrap_or((name, ""))
}

impl Rule {
    fn matches(&self, kind: &str, command: &str) -> bool {
        let is_match = |name: &str| self.command.is_match(&name[2..]);
        match kind {
            _ if self.kind != kind => false,
            "method" | "inline" => self.command.is_match(command),
            _ => {
                is_match(command)
                    || matches!(split_vendor(command), (stem, vendor) if !vendor.is_empty() && is_match(stem))
            }
        }
    }

    /// The rule's text with each `$name` replaced by a position, if all of them exist.
    fn instantiate(&self, params: &[Param]) -> Option<String> {
        let mut pieces = self.value.split('$');
        let mut text = pieces.next()?.to_owned();
        for piece in pieces {
            let (names, rest) = piece.split_at(piece.find([',', ')'])?);
            let position = names.split('|').find_map(|name| params.iter().position(|param| param.name == name))?;
            text += &format!("{position}{rest}");
        }
        Some(text.replace(',', ", "))
    }
}

impl Rules {
    pub fn parse(text: &str) -> Result<Self> {
        let whole = |pattern: &str| Regex::new(&format!("^(?:{pattern})$"));
        let mut rules = Vec::new();
        for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.is_empty() && !text.starts_with('#')) {
            let (kind, command, param, value) = match text.split_whitespace().collect::<Vec<_>>()[..] {
                [kind @ ("pass" | "meaning"), command, param, value] => (kind, command, Some(whole(param)?), value),
                [kind, command, value] if COMMAND_KINDS.contains(&kind) => (kind, command, None, value),
                [kind @ ("distinct" | "method" | "inline"), command] => (kind, command, None, ""),
                _ => bail!("rules.txt:{line}: not a rule"),
            };
            let (kind, value) = (kind.to_owned(), value.to_owned());
            rules.push(Rule { line, kind, command: whole(command)?, param, value, applied: Cell::new(false) });
        }
        Ok(Self(rules))
    }

    /// The last `pass` or `meaning` rule that applies to a parameter.
    pub fn for_param(&self, kind: &str, command: &str, param: &Param, params: &[Param]) -> Option<String> {
        self.0.iter().rev().find_map(|rule| {
            let applies = rule.param.as_ref()?.is_match(&param.name) && rule.matches(kind, command);
            let text = applies.then(|| rule.instantiate(params))??;
            rule.applied.set(true);
            Some(text)
        })
    }

    /// The rules of a kind that apply to a command, in order.
    pub fn for_command<'a>(&'a self, kind: &'a str, command: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |rule| rule.matches(kind, command)).map(|rule| {
            rule.applied.set(true);
            rule.value.as_str()
        })
    }

    /// The value of the last rule of a kind that applies to a command, with the pattern's groups filled in.
    pub fn last(&self, kind: &str, command: &str) -> Option<String> {
        let rule = self.0.iter().rfind(|rule| rule.matches(kind, command))?;
        rule.applied.set(true);
        let has_groups = rule.value.contains('$');
        Some(if has_groups { rule.command.replace(&command[2..], &rule.value).into() } else { rule.value.clone() })
    }

    pub fn check_all_applied(&self) -> Result<()> {
        match self.0.iter().find(|rule| !rule.applied.get()) {
            Some(rule) => bail!("rules.txt:{}: the rule applies to nothing", rule.line),
            None => Ok(()),
        }
    }
}
