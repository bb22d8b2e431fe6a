//! What a program's GLSL declares. There is no preprocessor here, so whatever one could change is left untold.

use rustc_hash::FxHashMap;

use super::{Code, Link};
use crate::{Object, object::State};

/// Stands for a preprocessor directive among the tokens.
const DIRECTIVE: &str = "#";

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The words and punctuation of a source, without comments. Each comes with whether it is part of a directive.
fn tokens(mut text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut in_directive = false;
    std::iter::from_fn(move || {
        loop {
            let first = text.chars().next()?;
            let skipped = if text.starts_with("//") {
                text.find('\n').unwrap_or(text.len())
            } else if let Some(comment) = text.strip_prefix("/*") {
                comment.find("*/").map_or(text.len(), |end| end + 4)
            } else if first == '\\' {
                text.find('\n').map_or(1, |end| end + 1)
            } else if first.is_whitespace() {
                in_directive &= first != '\n';
                first.len_utf8()
            } else {
                let len = text.find(|character| !is_in_word(character)).unwrap_or(text.len()).max(first.len_utf8());
                let token;
                (token, text) = text.split_at(len);
                in_directive |= token == DIRECTIVE;
                return Some((token, in_directive));
            };
            text = &text[skipped..];
        }
    })
}

fn number(token: &str) -> Option<u32> {
    let digits = token.trim_end_matches(['u', 'U']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

/// By name, the `layout(binding = N)` of each global. It is `None` unless all that mention the name there agree.
#[derive(Clone, Default)]
pub(crate) struct LayoutBindings(FxHashMap<Box<str>, Option<u32>>);

impl LayoutBindings {
    fn add(&mut self, name: &str, binding: Option<u32>) {
        match self.0.get_mut(name) {
            Some(known) => *known = known.filter(|_| *known == binding),
            None => _ = self.0.insert(name.into(), binding),
        }
    }

    /// Takes the tokens of a global declaration, up to its end or its body.
    fn add_declaration(&mut self, tokens: &[&str]) {
        let last = tokens.windows(4).rfind(|tokens| tokens[..2] == ["binding", "="]);
        let binding = last.filter(|tokens| matches!(tokens[3], "," | ")")).and_then(|tokens| number(tokens[2]));
        let binding = binding.filter(|_| tokens.contains(&"layout"));
        let mut depth = 0;
        for &token in tokens {
            match token {
                "(" | "[" => depth += 1,
                ")" | "]" => depth -= 1,
                name => self.add(name, binding.filter(|_| depth == 0)),
            }
        }
    }

    fn add_source(&mut self, source: &str) {
        let (mut declaration, mut depth, mut before) = (Vec::new(), 0u32, "");
        for (token, in_directive) in tokens(source) {
            if token == DIRECTIVE || !in_directive && matches!(token, ";" | "{") {
                self.add_declaration(&std::mem::take(&mut declaration));
            }
            match token {
                // A macro may declare the name, or stand for another.
                _ if in_directive && before == "define" => self.add(&format!("{DIRECTIVE}{token}"), None),
                _ if in_directive => self.add(token, None),
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                _ if depth == 0 && token != ";" => declaration.push(token),
                _ => {}
            }
            before = token;
        }
    }

    /// The binding of a resource such as `Lights[2]`, or of an element of it. An array takes consecutive bindings.
    fn of(&self, resource: &str, element: u32) -> Option<u32> {
        let (name, index) = match resource.strip_suffix(']') {
            Some(indexed) => indexed.split_once('[').and_then(|(name, index)| Some((name, index.parse().ok()?)))?,
            None => (resource, 0),
        };
        let is_macro = |word: &str| self.0.contains_key(&*format!("{DIRECTIVE}{word}"));
        let binding = self.0.get(name).copied().flatten().filter(|_| !["layout", "binding"].into_iter().any(is_macro));
        binding?.checked_add(index)?.checked_add(element)
    }
}

impl Link {
    /// `None` if any shader is a binary, or includes text that is not here.
    fn whole_sources(&self) -> Option<Vec<&str>> {
        let sources = self.shaders.as_ref()?.iter().map(|shader| match &shader.code {
            Some(Code::Source(text)) if !text.contains("#include") => Some(&**text),
            _ => None,
        });
        sources.collect()
    }

    /// The binding that the shaders give a block, or an element of a sampler or image uniform.
    pub(crate) fn layout_binding(&self, resource: &str, element: u32) -> Option<u32> {
        let bindings = self.layout_bindings.get_or_init(|| {
            let mut bindings = LayoutBindings::default();
            let sources = self.whole_sources().filter(|all| all.iter().any(|text| text.contains("binding")));
            sources.into_iter().flatten().for_each(|source| bindings.add_source(source));
            bindings.0.retain(|name, binding| binding.is_some() || name.starts_with(DIRECTIVE));
            bindings.into()
        });
        bindings.of(resource, element)
    }
}

impl Object {
    pub(crate) fn last_link(&self) -> Option<&Link> {
        if let State::Program(program) = &self.state { program.link.as_ref() } else { None }
    }

    /// Whether this is a program whose last link is known to have failed in the capture.
    pub fn has_failed_link(&self) -> bool {
        self.last_link().is_some_and(|link| link.succeeded == Some(false))
    }

    /// Whether the sources of a program's last link are known, and cannot declare a uniform such as `lights[2].color`.
    pub fn lacks_declaration(&self, uniform: &str) -> bool {
        let Some(sources) = self.last_link().and_then(Link::whole_sources) else { return false };
        let is_absent = |word: &str| !sources.iter().any(|text| tokens(text).any(|(token, _)| token == word));
        let is_name = |word: &&str| word.starts_with(|first: char| !first.is_ascii_digit());
        // A macro can paste a name together.
        !uniform.starts_with("gl_")
            && !sources.iter().any(|text| text.contains("##"))
            && uniform.split(|character| !is_in_word(character)).filter(is_name).any(is_absent)
    }
}

#[cfg(test)]
mod tests {
    use super::LayoutBindings;

    fn binding(source: &str, resource: &str) -> Option<u32> {
        let mut bindings = LayoutBindings::default();
        bindings.add_source(source);
        bindings.of(resource, 0)
    }

    #[test]
    fn a_plain_number_is_read() {
        assert_eq!(binding("#version 420\nlayout(binding=3) uniform sampler2D s, t; void f() { t; }", "t"), Some(3));
        assert_eq!(binding("layout(std140, binding = 0x10u) uniform B { float x; } b[4];", "B[2]"), Some(18));
        assert_eq!(binding("layout(binding=1) /* layout(binding=2) */ uniform sampler2D t; // t;", "t"), Some(1));
    }

    #[test]
    fn what_a_preprocessor_decides_is_not() {
        for source in [
            "layout(binding=1 + 1) uniform sampler2D t;",
            "layout(binding=UNIT) uniform sampler2D t;",
            "#if A\nlayout(binding=1)\n#endif\nuniform sampler2D t;",
            "#if A\nlayout(binding=1) uniform sampler2D t;\n#else\nlayout(binding=2) uniform sampler2D t;\n#endif",
            "#if A\nlayout(binding=1) uniform sampler2D t;\n#else\nDECLARE(t);\n#endif",
            "#define layout(x)\nlayout(binding=1) uniform sampler2D t;",
        ] {
            assert_eq!(binding(source, "t"), None, "{source}");
        }
    }
}
