//! Finds the pieces of a shader that can be left out. It need not be right, as every result is tested.

use std::ops::Range;

/// Blocks within blocks count only to this depth.
const MAX_DEPTH: usize = 16;

/// The declarations, functions, directives and comments at depth 0, and the statements within them at each later one.
pub fn by_depth(text: &[u8]) -> Vec<Vec<Range<usize>>> {
    let (mut depths, mut starts) = (vec![Vec::new(); MAX_DEPTH], vec![None]);
    let (mut at, mut parentheses) = (0, 0usize);
    let until = |from: usize, end: &[u8]| {
        text[from..].windows(end.len()).position(|it| it == end).map_or(text.len(), |len| from + len + end.len())
    };
    while let Some(&byte) = text.get(at) {
        let (rest, from) = (&text[at..], at);
        let mut piece = None;
        at += 1;
        if byte == b'#' || rest.starts_with(b"//") || rest.starts_with(b"/*") {
            at = until(from, if rest.starts_with(b"/*") { b"*/" } else { b"\n" });
            piece = (!rest.starts_with(b"#version")).then_some(from..at);
        } else if !byte.is_ascii_whitespace() {
            if byte == b'}' && starts.len() > 1 {
                starts.pop();
            }
            let start = starts.last_mut().expect("depth 0 stays");
            start.get_or_insert(from);
            let goes_on = || {
                let next = text[at..].trim_ascii_start();
                let name = next.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count();
                next.starts_with(b"else")
                    || matches!(next[name..].trim_ascii_start().first(), Some(b';' | b'['))
                        && !next.starts_with(b"return")
                        && !next.starts_with(b"discard")
            };
            match byte {
                b'(' => parentheses += 1,
                b')' => parentheses = parentheses.saturating_sub(1),
                b'{' => starts.push(None),
                b';' if parentheses == 0 && !text[at..].trim_ascii_start().starts_with(b"else") => {
                    piece = start.take().map(|start| start..at)
                }
                b'}' if !goes_on() => piece = start.take().map(|start| start..at),
                _ => {}
            }
        }
        depths.get_mut(starts.len() - 1).into_iter().for_each(|pieces| pieces.extend(piece.clone()));
    }
    depths.retain(|pieces| !pieces.is_empty());
    depths
}

/// A text in which zeros stand for what is left out, without those and the lines that they leave blank.
pub fn without_gaps(text: &[u8]) -> Vec<u8> {
    let text = Vec::from_iter(text.iter().copied().filter(|&byte| byte != 0));
    text.split_inclusive(|&byte| byte == b'\n')
        .filter(|line| !line.trim_ascii().is_empty())
        .flatten()
        .copied()
        .collect()
}

#[test]
fn a_statement_has_its_else_and_a_block_its_name() {
    let text = "#version 330\nuniform B { int a; } b;\n// {\nvoid f() { for (;;) { if (a) x(); else y(); } return; }";
    let pieces = by_depth(text.as_bytes())
        .into_iter()
        .map(|depth| Vec::from_iter(depth.into_iter().map(|it| &text[it])).join(" ~ "));
    assert_eq!(
        Vec::from_iter(pieces),
        [
            "uniform B { int a; } b; ~ // {\n ~ void f() { for (;;) { if (a) x(); else y(); } return; }",
            "int a; ~ for (;;) { if (a) x(); else y(); } ~ return;",
            "if (a) x(); else y();",
        ]
    );
}
