//! Spells values in C. Text from a capture reaches the source only through these, so it can never become code.

use std::fmt::Write;

use glreel_gl_api::Scalar;

const MAX_WORD: usize = 48;
const MAX_COMMENT: usize = 400;

/// A comment of one line, in printable ASCII with no comment mark, trigraph or line splice inside it.
pub fn comment(text: &str) -> String {
    let mut safe = String::from("/* ");
    for letter in text.chars().take(MAX_COMMENT) {
        if matches!((safe.as_bytes().last(), letter), (Some(b'*'), '/') | (Some(b'/'), '*') | (Some(b'?'), '?')) {
            safe.push(' ');
        }
        match letter {
            ' '..='~' => safe.push(letter),
            _ => safe.extend(letter.escape_default()),
        }
    }
    safe + " */"
}

/// A string literal of exactly these bytes.
pub fn string(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'"' | b'\\' => literal.extend(['\\', byte.into()]),
            b'?' if at > 0 && bytes[at - 1] == b'?' => literal.push_str("\\?"),
            b'\n' => literal.push_str("\\n"),
            b' '..=b'~' => literal.push(byte.into()),
            // An octal escape ends after three digits, where a hexadecimal one would take in the next letter.
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

/// The letters and digits of some text, in lower case and joined by underscores. It may be empty or start with a digit.
pub fn words(text: &str) -> String {
    let words: Vec<_> =
        text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut joined = words.join("_").to_ascii_lowercase();
    joined.truncate(MAX_WORD);
    joined.trim_end_matches('_').to_owned()
}

/// An expression with exactly the bits of a slot.
pub fn number(scalar: Scalar, slot: u64) -> String {
    let (single, double) = (f32::from_bits(slot as u32), f64::from_bits(slot));
    match scalar {
        Scalar::F32 if single.is_finite() => format!("{single:?}f"),
        Scalar::F32 => format!("float_of_bits({:#x})", slot as u32),
        Scalar::F64 if double.is_finite() => format!("{double:?}"),
        Scalar::F64 => format!("double_of_bits({slot:#x})"),
        Scalar::Address | Scalar::Byte | Scalar::Void => offset(slot),
        Scalar::I64 if slot as i64 == i64::MIN => "INT64_MIN".to_owned(),
        _ if scalar.is_signed() => (slot as i64).to_string(),
        _ if slot >= 1 << 24 => format!("{slot:#x}"),
        _ => slot.to_string(),
    }
}

/// An offset into a buffer, which GL takes as a pointer.
pub fn offset(offset: u64) -> String {
    if offset == 0 { "NULL".to_owned() } else { format!("(void *){}", number(Scalar::U64, offset)) }
}

pub fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Void => "void",
        Scalar::U8 => "GLubyte",
        Scalar::I8 => "GLbyte",
        Scalar::U16 => "GLushort",
        Scalar::I16 => "GLshort",
        Scalar::U32 => "GLuint",
        Scalar::I32 => "GLint",
        Scalar::U64 => "GLuint64",
        Scalar::I64 => "GLint64",
        Scalar::F32 => "GLfloat",
        Scalar::F64 => "GLdouble",
        _ => "GLpointer",
    }
}

/// A compound literal. C has no empty array, and GL reads nothing of one.
pub fn array(kind: &str, elements: &[String]) -> String {
    if elements.is_empty() { "data".to_owned() } else { format!("({kind}[]){{{}}}", elements.join(", ")) }
}
