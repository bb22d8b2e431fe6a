//! Splits lines of GLSL into the kinds of word that are coloured differently.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Plain,
    Keyword,
    Type,
    /// A `gl_` variable.
    BuiltIn,
    /// A name that is followed by a parenthesis.
    Function,
    Number,
    Directive,
    Comment,
}

const KEYWORDS: &str = "attribute break buffer case centroid coherent const continue default discard do else false flat \
    for highp if in inout invariant layout lowp mediump noperspective out patch precise precision readonly restrict \
    return sample shared smooth struct subroutine switch true uniform varying volatile while writeonly";

fn is_type(word: &str) -> bool {
    let starts = |stems: &[&str], next: fn(&str) -> bool| {
        let prefixed = ["", "b", "d", "i", "u"].into_iter().filter_map(|prefix| word.strip_prefix(prefix));
        prefixed.flat_map(|rest| stems.iter().filter_map(|stem| rest.strip_prefix(stem))).any(next)
    };
    let is_size = |rest: &str| rest.split('x').all(|side| matches!(side, "2" | "3" | "4"));
    let is_shape = |rest: &str| ["1D", "2D", "3D", "Cube", "Buffer", "External"].iter().any(|it| rest.starts_with(it));
    matches!(word, "void" | "bool" | "int" | "uint" | "float" | "double" | "atomic_uint")
        || starts(&["vec", "mat"], is_size)
        || starts(&["sampler", "image"], is_shape)
}

fn length_of(text: &str, goes_on: impl Fn(char) -> bool) -> usize {
    text.find(|character| !goes_on(character)).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let digits = length_of(text, |it| it.is_ascii_alphanumeric() || it == '.');
    let has_exponent = text[..digits].ends_with(['e', 'E']) && !text.starts_with("0x");
    match text[digits..].strip_prefix(['+', '-']).filter(|_| has_exponent) {
        Some(exponent) => digits + 1 + length_of(exponent, |it| it.is_ascii_alphanumeric()),
        None => digits,
    }
}

/// The pieces make up the whole line. `in_comment` carries a `/*` from one line to the next.
pub fn tokens<'a>(mut line: &'a str, in_comment: &mut bool) -> Vec<(Token, &'a str)> {
    let (mut pieces, is_name) = (Vec::new(), |it: char| it.is_ascii_alphanumeric() || it == '_');
    while let Some(first) = line.chars().next() {
        let (token, length) = match first {
            _ if *in_comment || line.starts_with("/*") => {
                let start = if *in_comment { 0 } else { 2 };
                let end = line[start..].find("*/").map(|end| start + end + 2);
                *in_comment = end.is_none();
                (Token::Comment, end.unwrap_or(line.len()))
            }
            '/' if line.starts_with("//") => (Token::Comment, line.len()),
            '#' => (Token::Directive, 1 + length_of(&line[1..], is_name)),
            _ if line.strip_prefix('.').unwrap_or(line).starts_with(|it: char| it.is_ascii_digit()) => {
                (Token::Number, number_length(line))
            }
            _ if is_name(first) => {
                let (word, rest) = line.split_at(length_of(line, is_name));
                let token = match word {
                    _ if KEYWORDS.split(' ').any(|keyword| keyword == word) => Token::Keyword,
                    _ if is_type(word) => Token::Type,
                    _ if word.starts_with("gl_") => Token::BuiltIn,
                    _ if rest.trim_start().starts_with('(') => Token::Function,
                    _ => Token::Plain,
                };
                (token, word.len())
            }
            _ => (Token::Plain, first.len_utf8()),
        };
        pieces.push((token, &line[..length]));
        line = &line[length..];
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::{Token::*, *};

    #[test]
    fn words_are_told_apart_and_a_comment_spans_lines() {
        let mut in_comment = false;
        let mut colored = |line| {
            let pieces = tokens(line, &mut in_comment);
            assert_eq!(String::from_iter(pieces.iter().map(|piece| piece.1)), line);
            Vec::from_iter(pieces.into_iter().filter(|piece| piece.0 != Plain))
        };
        assert_eq!(colored("#version 330 // é"), [(Directive, "#version"), (Number, "330"), (Comment, "// é")]);
        assert_eq!(
            colored("in usampler2D matte, image; /*/"),
            [(Keyword, "in"), (Type, "usampler2D"), (Comment, "/*/")]
        );
        assert_eq!(colored("int */ mat2x3 é"), [(Comment, "int */"), (Type, "mat2x3")]);
        let expected =
            [(BuiltIn, "gl_FragDepth"), (Function, "min"), (Number, ".5e-3"), (Number, "0x1e"), (Number, "1.")];
        assert_eq!(colored("gl_FragDepth = min(a2.x * .5e-3, 0x1e-1.);"), expected);
    }
}
