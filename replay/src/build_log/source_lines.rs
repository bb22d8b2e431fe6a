//! Finds the source line that a compiler's message names.

/// One mistake can set off thousands of messages, and a generated shader can be one line.
const MAX_MESSAGES: usize = 100;
const MAX_WIDTH: usize = 240;

/// `#line` can give one number to several lines, and so many of them are shown.
const MAX_CANDIDATES: usize = 3;

/// A line as the compiler numbers it.
struct Line<'a> {
    /// The number of the source string, or the name of a file.
    file: &'a str,
    number: u64,
    text: &'a str,
}

/// The file and line in Mesa's `0:12(5):`, NVIDIA's `0(12) :`, or AMD's and Intel's `ERROR: 0:12:`.
fn location(message: &str) -> Option<(&str, u64)> {
    let message = message.trim_start();
    let message = ["ERROR: ", "WARNING: "].iter().find_map(|word| message.strip_prefix(word)).unwrap_or(message);
    let (file, rest) = message.split_once([':', '('])?;
    let (number, _) = rest.split_once([':', '(', ')'])?;
    Some((file.trim_matches('"'), number.parse().ok()?))
}

fn ends_in_comment(mut text: &str, mut is_comment: bool) -> bool {
    loop {
        let Some((before, after)) = text.split_once(if is_comment { "*/" } else { "/*" }) else { return is_comment };
        if !is_comment && before.contains("//") {
            return false;
        }
        (text, is_comment) = (after, !is_comment);
    }
}

fn numbered(source: &str) -> Vec<Line<'_>> {
    let (mut lines, mut file, mut number, mut is_comment) = (Vec::new(), "0", 1u64, false);
    // Before GLSL 3.30, `#line` gives the number of its own line and not of the next.
    let mut numbers_itself = true;
    for text in source.lines() {
        lines.push(Line { file, number, text });
        number = number.saturating_add(1);
        let directive = text.trim_start().strip_prefix('#').filter(|_| !is_comment).unwrap_or_default();
        let mut words = directive.split_whitespace().take_while(|word| !word.starts_with('/'));
        match (words.next(), words.next().and_then(|word| word.parse::<u64>().ok()), words.next()) {
            (Some("version"), Some(version), _) => numbers_itself = (110..300).contains(&version),
            (Some("line"), Some(given), named) => {
                number = given.saturating_add(numbers_itself.into());
                file = named.map_or(file, |name| name.trim_matches('"'));
            }
            _ => {}
        }
        is_comment = ends_in_comment(text, is_comment);
    }
    lines
}

fn narrow<'a>(lines: Vec<&'a Line<'a>>, fits: impl Fn(&Line) -> bool) -> Vec<&'a Line<'a>> {
    if lines.iter().any(|line| fits(line)) { lines.into_iter().filter(|line| fits(line)).collect() } else { lines }
}

/// The lines that a message may mean.
fn named<'a>(message: &str, lines: &'a [Line<'a>]) -> Vec<&'a Line<'a>> {
    let Some((file, number)) = location(message) else { return Vec::new() };
    // Some of Mesa's messages have 0 for the file, whatever `#line` said.
    let found = lines.iter().filter(|line| line.number == number && (line.file == file || file == "0")).collect();
    let quoted = message.split(['`', '\'', '"']).nth(1).filter(|word| !word.is_empty());
    narrow(narrow(found, |line| quoted.is_some_and(|word| line.text.contains(word))), |line| line.file == file)
}

/// The log, with each message followed by the line that it names.
pub fn annotate(log: &str, source: &str) -> String {
    let (lines, mut out) = (numbered(source), Vec::new());
    let mut messages = log.lines().map(str::trim_end).filter(|message| !message.is_empty());
    for message in messages.by_ref().take(MAX_MESSAGES) {
        out.push(message.to_owned());
        for (at, Line { number, text, .. }) in named(message, &lines).into_iter().take(MAX_CANDIDATES).enumerate() {
            let text = text.trim().replace('\t', " ");
            let more = if text.chars().nth(MAX_WIDTH).is_some() { "…" } else { "" };
            out.push(format!("{:>2} {number:>3} | {text:.MAX_WIDTH$}{more}", if at == 0 { "" } else { "or" }));
        }
    }
    out.extend(Some(messages.count()).filter(|&left| left > 0).map(|left| format!("… and {left} more")));
    out.join("\n")
}

#[cfg(test)]
mod tests {
    use super::annotate;

    #[test]
    fn each_vendors_form_names_its_line() {
        for message in ["0:2(5): error: no", "0(2) : error C1008: no", "ERROR: 0:2: no", "WARNING: 0:2: no"] {
            assert_eq!(annotate(message, "one\n\ttwo\nthree"), format!("{message}\n     2 | two"));
        }
        for message in ["ERROR: 2 compilation errors.", "error: f(2) is undefined", "0:9(1): error", "3:1(1): error"] {
            assert_eq!(annotate(message, "one\ntwo"), message);
        }
    }

    #[test]
    fn line_directives_renumber() {
        let source = "#version 330\nprelude\n#line 1\nfirst\nsecond\n/*\n#line 70\n*/\n#line 2 7\nincluded";
        let quoted = |message: &str| annotate(message, source)[message.len() + 1..].to_owned();
        assert_eq!(quoted("7:2(1): error"), "     2 | included");
        assert_eq!(quoted("0:2(1): error: `second' undeclared"), "     2 | second");
        assert_eq!(quoted("0:2(1): error"), "     2 | prelude\nor   2 | second");
        assert_eq!(quoted("0:5(1): error"), "     5 | */");
    }
}
