//! JUnit XML, in the dialect that GitLab, Jenkins and GitHub's actions all read.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failure,
    Error,
    Skipped,
}

pub struct TestCase<'a> {
    pub name: &'a str,
    pub seconds: f64,
    pub verdict: Verdict,
    /// A word for what happened.
    pub kind: &'a str,
    /// The first line is the message.
    pub lines: Vec<String>,
}

/// Text for an attribute or an element. XML cannot hold most controls even as references, so they are spelled out,
/// as are the marks that would reorder the text around them.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '"' => write!(out, "&#{};", u32::from(character)),
            _ if character.is_control()
                || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}') =>
            {
                character.escape_default().fmt(out)
            }
            _ => out.write_char(character),
        })
    }
}

pub fn write(out: &mut dyn Write, suite: &str, cases: &[TestCase]) -> io::Result<()> {
    let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
    let [failures, errors, skipped] = [Verdict::Failure, Verdict::Error, Verdict::Skipped].map(count);
    let (suite, tests, time) = (Escaped(suite), cases.len(), cases.iter().fold(0.0, |sum, case| sum + case.seconds));
    let totals = format!(r#"name="{suite}" tests="{tests}" failures="{failures}" errors="{errors}" time="{time:.3}""#);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {totals}>\n  <testsuite {totals} skipped=\"{skipped}\">")?;
    for TestCase { name, seconds, verdict, kind, lines } in cases {
        write!(out, r#"    <testcase classname="{suite}" name="{}" time="{seconds:.3}">"#, Escaped(name))?;
        let (message, kind) = (Escaped(lines.first().map_or(kind, String::as_str)), Escaped(kind));
        let text = lines.iter().map(|line| Escaped(line).to_string()).collect::<Vec<_>>().join("\n");
        match verdict {
            Verdict::Passed if lines.is_empty() => {}
            Verdict::Passed => write!(out, "<system-out>{text}</system-out>")?,
            Verdict::Failure => write!(out, r#"<failure type="{kind}" message="{message}">{text}</failure>"#)?,
            Verdict::Error => write!(out, r#"<error type="{kind}" message="{message}">{text}</error>"#)?,
            Verdict::Skipped => write!(out, r#"<skipped message="{message}">{text}</skipped>"#)?,
        }
        writeln!(out, "</testcase>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}
