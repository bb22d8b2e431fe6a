//! Parses preprocessed code of any version of GLSL, so that the spans of the tree lead back to that code.

use glsl_lang::{ast::TranslationUnit, parse::DefaultParse};

use super::tokens::{is_number, is_word};
use crate::redraw::Attempt;

/// These are keywords in GLSL 4.60, and may be names in earlier versions.
const LATER_QUALIFIERS: &str = "sample patch buffer shared coherent volatile restrict readonly writeonly precise \
    subroutine smooth flat noperspective centroid invariant";

/// The parser refuses these, but the driver has taken them, so they are names.
const RESERVED: &str = "common partition active asm class union enum typedef template this resource goto inline \
    noinline public static extern external interface long short half fixed unsigned superp input output filter sizeof \
    cast namespace using packed row_major";

/// Extensions add these types, whose values are not recorded.
const FOREIGN_TYPES: &str = "samplerExternalOES __samplerExternal2DY2YEXT int64_t uint64_t i64vec2 i64vec3 i64vec4 \
    u64vec2 u64vec3 u64vec4";

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

/// Rewrites what the parser would refuse, and moves nothing.
fn as_latest_version(code: &str) -> String {
    let words = Vec::from_iter(code.split(' '));
    let rewrite = |(at, &word): (usize, &&str)| {
        let next = || words[at + 1..].iter().find(|&&it| it != "\n").copied().unwrap_or_default();
        match word {
            _ if is_number(word) => "0".repeat(word.len()),
            _ if !is_word(word) => word.to_owned(),
            "noncoherent" => format!("{:11}", "coherent"),
            _ if has(FOREIGN_TYPES, word) => format!("{:1$}", "void", word.len()),
            _ if has(RESERVED, word) || has(LATER_QUALIFIERS, word) && !is_word(next()) => format!("_{}", &word[1..]),
            "layout" if next() != "(" => "_ayout".to_owned(),
            _ => word.to_owned(),
        }
    };
    Vec::from_iter(words.iter().enumerate().map(rewrite)).join(" ")
}

/// Names and numbers are to be taken from the code by their spans, and not from the tree.
pub fn parse(code: &str) -> Attempt<TranslationUnit> {
    let code = as_latest_version(code);
    TranslationUnit::parse(code.as_str()).map_err(|error| {
        let reason = error.inner().to_string();
        let reason = reason.split(", expected").next().unwrap_or_default();
        format!("line {}: glreel cannot parse it: {reason}", error.line() + 1)
    })
}
