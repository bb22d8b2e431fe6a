//! Parses preprocessed code of any version of GLSL, so that the spans of the tree lead back to that code.

use glsl_lang::{ast::TranslationUnit, parse::DefaultParse};
use rustc_hash::FxHashSet;

use super::records::Type;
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

/// Whether this is a type in some version, and so has to be a name where it is not used as a type.
fn may_be_type(word: &str) -> bool {
    Type::is_name(word) || word.contains("sampler") || word.contains("image")
}

/// Rewrites what the parser would refuse, and moves nothing.
fn as_latest_version(code: &str) -> String {
    let words = Vec::from_iter(code.split_whitespace());
    let word_at = |at: usize| words.get(at).copied().unwrap_or(";");
    let (mut result, mut structs) = (String::with_capacity(code.len()), FxHashSet::default());
    let (mut depth, mut is_in_function, mut is_at_top, mut blank_until) = (0, false, true, 0);
    for (at, &word) in words.iter().enumerate() {
        let (previous, next) = (word_at(at.wrapping_sub(1)), word_at(at + 1));
        let names_no_type = depth > 0 && !is_word(next) && !matches!(next, "(" | "[" | "{");
        // The parser knows neither `precise a;` nor `invariant a, b;`.
        let lists_names = match (previous, word, next) {
            (_, "precise", _) => {
                is_word(next) && matches!(word_at(at + 2), "," | ";") && matches!(previous, ";" | "{" | "}")
            }
            (_, ",", _) => depth == 0 && word_at(at.wrapping_sub(2)) == "invariant" && !may_be_type(previous),
            _ => false,
        };
        if lists_names && at >= blank_until {
            blank_until = (at..).find(|&at| word_at(at) == ";").unwrap_or(at);
        }
        let is_blank = at < blank_until || word == ";" && is_at_top;
        result += &code[result.len()..word.as_ptr() as usize - code.as_ptr() as usize];
        result += &match word {
            _ if is_blank => " ".repeat(word.len()),
            _ if is_number(word) => "0".repeat(word.len()),
            "noncoherent" => format!("{:11}", "coherent"),
            "buffer" if depth == 0 && (previous, next) == (")", ";") => word.to_owned(),
            _ if has(FOREIGN_TYPES, word) => format!("{:1$}", "void", word.len()),
            _ if has(RESERVED, word)
                || has(LATER_QUALIFIERS, word) && !is_word(next)
                || word == "layout" && next != "("
                || names_no_type && (may_be_type(word) || structs.contains(word)) =>
            {
                format!("_{}", &word[1..])
            }
            _ => word.to_owned(),
        };
        structs.extend((previous == "struct" && is_word(word)).then_some(word));
        if (word, depth) == ("{", 0) {
            is_in_function = previous == ")";
        }
        depth += i32::from(word == "{") - i32::from(word == "}");
        is_at_top = if is_blank { is_at_top } else { depth == 0 && (word == ";" || word == "}" && is_in_function) };
    }
    result
}

/// Names and numbers are to be taken from the code by their spans, and not from the tree.
pub fn parse(code: &str) -> Attempt<TranslationUnit> {
    let code = as_latest_version(code);
    if code.trim().is_empty() {
        return Ok(TranslationUnit(Vec::new()));
    }
    TranslationUnit::parse(code.as_str()).map_err(|error| {
        let reason = error.inner().to_string();
        let reason = reason.split(", expected").next().unwrap_or_default();
        format!("line {}: glreel cannot parse it: {reason}", error.line() + 1)
    })
}

#[test]
fn it_takes_what_drivers_take() {
    let source = "; layout(std430) buffer; varying float a, b; invariant a, b; precise a; struct L { int x; };
        void f(samplerExternalOES filter) { float uint = 0xFFFFFFFF, sample = 1., L = uint; precise L; f(L); };";
    let code = super::preprocess::preprocess(source, false, &|_, _| false).unwrap().code;
    assert_eq!(parse(&code).map(|unit| unit.0.len()), Ok(5));
}
