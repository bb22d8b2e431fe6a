//! Splits GLSL into the lines and tokens that the preprocessor sees, and works out integer expressions.

use std::rc::Rc;

#[derive(Clone)]
pub struct Token {
    pub text: Rc<str>,
    /// In the source as it was given, counted from 1. `#line` has no effect on it.
    pub line: u32,
    pub follows_space: bool,
    /// Whether it names a macro within that macro's own expansion, and so is never expanded.
    pub is_final: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn with_text(&self, text: impl ToString) -> Self {
        Self { text: text.to_string().into(), is_final: false, ..*self }
    }
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
}

pub fn is_number(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).starts_with(|it: char| it.is_ascii_digit())
}

const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "##",
];

/// The length of the token that `text` starts with.
fn token_length(text: &str) -> usize {
    let (bytes, is_number) = (text.as_bytes(), is_number(text));
    if !is_number && !is_word(text) {
        return OPERATORS.iter().find(|&it| text.starts_with(it)).map_or(1, |it| it.len());
    }
    let is_decimal = is_number && !text.starts_with("0x") && !text.starts_with("0X");
    let continues = |&at: &usize| match bytes[at] {
        b'.' => is_number,
        b'+' | b'-' => is_decimal && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    1 + (1..bytes.len()).take_while(continues).count()
}

/// The tokens of each line that has any. A backslash or a comment may join several lines of the source into one.
pub fn lines(source: &str) -> Vec<Vec<Token>> {
    let (mut text, mut starts) = (String::new(), Vec::new());
    for line in source.split('\0').next().unwrap_or_default().split_inclusive('\n') {
        starts.push(text.len());
        let line = line.strip_suffix("\\\n").or(line.strip_suffix("\\\r\n")).unwrap_or(line);
        // Only comments can hold other characters than ASCII.
        text.extend(line.chars().map(|it| if it.is_ascii() { it } else { ' ' }));
    }
    let (mut lines, mut tokens, mut at, mut follows_space) = (Vec::new(), Vec::new(), 0, false);
    while at < text.len() {
        let rest = &text[at..];
        let space = match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [first, ..] => usize::from(*first <= b' '),
            [] => 0,
        };
        if rest.starts_with(['\n', '\r']) && !tokens.is_empty() {
            lines.push(std::mem::take(&mut tokens));
        }
        let length = if space > 0 { space } else { token_length(rest) };
        if space == 0 {
            let line = starts.partition_point(|&start| start <= at) as u32;
            tokens.push(Token { text: rest[..length].into(), line, follows_space, is_final: false });
        }
        (at, follows_space) = (at + length, space > 0);
    }
    lines.extend((!tokens.is_empty()).then_some(tokens));
    lines
}

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

fn literal(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

struct Evaluator<'a> {
    words: &'a [&'a str],
    value_of: &'a dyn Fn(&str) -> Option<i64>,
}

impl Evaluator<'_> {
    fn operand(&mut self, depth: u32) -> Option<i64> {
        let (&word, depth) = (self.words.split_off_first()?, depth.checked_sub(1)?);
        Some(match word {
            "(" => self.expression(0, depth).filter(|_| self.words.split_off_first() == Some(&")"))?,
            "+" => self.operand(depth)?,
            "-" => self.operand(depth)?.wrapping_neg(),
            "~" => !self.operand(depth)?,
            "!" => (self.operand(depth)? == 0).into(),
            _ if is_word(word) => (self.value_of)(word)?,
            _ => literal(word)?,
        })
    }

    fn expression(&mut self, loosest: usize, depth: u32) -> Option<i64> {
        let mut left = self.operand(depth)?;
        while let Some(&operator) = self.words.first()
            && let Some(level) = PRECEDENCE.iter().position(|it| it.contains(&operator)).filter(|&it| it >= loosest)
        {
            self.words = &self.words[1..];
            let right = self.expression(level + 1, depth)?;
            left = match operator {
                "||" => (left != 0 || right != 0).into(),
                "&&" => (left != 0 && right != 0).into(),
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "==" => (left == right).into(),
                "!=" => (left != right).into(),
                "<" => (left < right).into(),
                ">" => (left > right).into(),
                "<=" => (left <= right).into(),
                ">=" => (left >= right).into(),
                "<<" => left.wrapping_shl(right as u32),
                ">>" => left.wrapping_shr(right as u32),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                // The driver took the shader, so a division by zero is on a side of && or || that does not count.
                "/" => left.checked_div(right).unwrap_or(0),
                _ => left.checked_rem(right).unwrap_or(0),
            };
        }
        Some(left)
    }
}

/// The value of the condition of an `#if`, or of the size of an array.
pub fn evaluate(words: &[&str], value_of: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    let mut evaluator = Evaluator { words, value_of };
    evaluator.expression(0, 100).filter(|_| evaluator.words.is_empty())
}
