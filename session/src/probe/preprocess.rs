//! Expands macros and follows `#if`, while every token keeps its line.
//!
//! The preprocessor of `glsl-lang` leaves the inner macro of `MAX(MAX(a, b), c)` as it is, has no limit on what it
//! expands, and knows its own extensions and not the driver's. So the parser gets text with no directives.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tokens::{self, Token, is_word};
use crate::redraw::Attempt;

/// How many bytes of tokens may be looked at, those within macros included.
const MAX_WORK: usize = 2 << 20;
const MAX_NESTING: u32 = 100;

#[derive(Clone, Copy)]
pub struct Version {
    pub number: u32,
    pub es: bool,
}

impl Version {
    pub fn since(self, desktop: u32, es: u32) -> bool {
        self.number >= if self.es { es } else { desktop }
    }
}

pub struct Preprocessed {
    pub version: Version,
    /// The `#version`, `#extension` and `#pragma` lines.
    pub directives: String,
    /// Tokens, each on its line of the source, with a space on both sides.
    pub code: String,
}

struct Macro {
    parameters: Option<FxHashMap<Rc<str>, usize>>,
    body: Vec<Token>,
}

enum Pending {
    Token(Token),
    EndOf(Rc<str>),
}

struct Branch {
    is_active: bool,
    /// Whether no later branch of the same `#if` can be active.
    is_decided: bool,
}

struct Preprocessor<'a> {
    result: Preprocessed,
    is_predefined: &'a dyn Fn(&str, &str) -> bool,
    asked: FxHashSet<Rc<str>>,
    macros: FxHashMap<Rc<str>, Rc<Macro>>,
    expanding: FxHashSet<Rc<str>>,
    branches: Vec<Branch>,
    /// Code that waits to be expanded, since the arguments of a macro may span lines.
    waiting: Vec<Token>,
    line: u32,
    /// What `#line` has added to `__LINE__`, and has made `__FILE__`.
    line_shift: i64,
    file: i64,
    work: usize,
}

impl Preprocessor<'_> {
    fn spend(&mut self, token: &Token) -> Attempt<()> {
        self.work += token.text.len();
        match self.work > MAX_WORK {
            true => Err(format!("line {}: it is over {} MiB with its macros expanded", token.line, MAX_WORK >> 20)),
            false => Ok(()),
        }
    }

    fn next(&mut self, stack: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match stack.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::EndOf(name) => _ = self.expanding.remove(&name),
            }
        }
    }

    /// Takes the arguments of a macro from the stack, if a parenthesis comes next.
    fn arguments(&mut self, name: &Token, stack: &mut Vec<Pending>) -> Attempt<Option<Vec<Vec<Token>>>> {
        let next = self.next(stack);
        if !next.as_ref().is_some_and(|it| it.is("(")) {
            stack.extend(next.map(Pending::Token));
            return Ok(None);
        }
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        while let Some(token) = self.next(stack) {
            self.spend(&token)?;
            match &*token.text {
                "," | ")" if depth == 0 => arguments.push(std::mem::take(&mut argument)),
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    argument.push(token);
                    continue;
                }
            }
            if token.is(")") {
                return Ok(Some(arguments));
            }
        }
        Err(format!("line {}: the arguments of {} have no end", name.line, name.text))
    }

    fn substitute(&mut self, line: u32, of: &Macro, arguments: &[Vec<Token>], depth: u32) -> Attempt<Vec<Token>> {
        let (mut result, mut can_paste) = (Vec::<Token>::new(), false);
        for (at, token) in of.body.iter().enumerate().filter(|(_, token)| !token.is("##")) {
            let [is_right, is_left] =
                [at.wrapping_sub(1), at + 1].map(|at| of.body.get(at).is_some_and(|token| token.is("##")));
            let mut tokens = match of.parameters.as_ref().and_then(|it| arguments.get(*it.get(&token.text)?)) {
                Some(argument) if is_left || is_right => argument.clone(),
                Some(argument) => self.expand(argument.clone(), depth + 1)?,
                None => vec![Token { line, ..token.clone() }],
            };
            let pastes = is_right && can_paste;
            can_paste = pastes || !tokens.is_empty();
            if let Some(left) = result.pop_if(|_| pastes && !tokens.is_empty()) {
                tokens[0] = left.with_text(format!("{}{}", left.text, tokens[0].text));
            }
            tokens.iter().chain([token]).try_for_each(|token| self.spend(token))?;
            result.extend(tokens);
        }
        Ok(result)
    }

    fn expand(&mut self, tokens: Vec<Token>, depth: u32) -> Attempt<Vec<Token>> {
        let (mut stack, mut result) = (Vec::from_iter(tokens.into_iter().rev().map(Pending::Token)), Vec::new());
        while let Some(mut token) = self.next(&mut stack) {
            self.spend(&token)?;
            if depth > MAX_NESTING {
                return Err(format!("line {}: macros are nested more than {MAX_NESTING} deep", token.line));
            }
            token.is_final |= self.expanding.contains(&token.text);
            let Some(definition) = self.macros.get(&token.text).filter(|_| !token.is_final).cloned() else {
                result.push(match &*token.text {
                    "__LINE__" => token.with_text(i64::from(token.line).wrapping_add(self.line_shift)),
                    "__FILE__" => token.with_text(self.file),
                    "__VERSION__" => token.with_text(self.result.version.number),
                    _ => token,
                });
                continue;
            };
            let arguments = match definition.parameters {
                Some(_) => self.arguments(&token, &mut stack)?,
                None => Some(Vec::new()),
            };
            let Some(arguments) = arguments else {
                result.push(token);
                continue;
            };
            let body = self.substitute(token.line, &definition, &arguments, depth)?;
            self.expanding.insert(token.text.clone());
            stack.push(Pending::EndOf(token.text));
            stack.extend(body.into_iter().rev().map(Pending::Token));
        }
        Ok(result)
    }

    fn flush(&mut self) -> Attempt<()> {
        let waiting = std::mem::take(&mut self.waiting);
        for token in self.expand(waiting, 0)? {
            self.result.code.extend((self.line..token.line).map(|_| "\n "));
            self.line = self.line.max(token.line);
            self.result.code.extend([&token.text, " "]);
        }
        Ok(())
    }

    /// Only the driver knows which of the reserved names it defines for this version and stage.
    fn is_defined(&mut self, token: &Token) -> bool {
        let name = &token.text;
        let is_built_in = matches!(&**name, "__LINE__" | "__FILE__" | "__VERSION__");
        let is_reserved = !is_built_in && (name.starts_with("GL_") || name.starts_with("__"));
        if is_reserved && !self.macros.contains_key(name) && self.asked.insert(name.clone()) {
            // Each question costs a compilation.
            self.work += 2000;
            if self.work < MAX_WORK && (self.is_predefined)(&self.result.directives, name) {
                self.macros.insert(name.clone(), Rc::new(Macro { parameters: None, body: vec![token.with_text(1)] }));
            }
        }
        is_built_in || self.macros.contains_key(name)
    }

    fn holds(&mut self, directive: &Token, mut rest: &[Token]) -> Attempt<bool> {
        if let ("ifdef" | "ifndef", Some(name)) = (&*directive.text, rest.first()) {
            return Ok(self.is_defined(name) == directive.is("ifdef"));
        }
        let mut tokens = Vec::new();
        while let Some(token) = rest.split_off_first() {
            let (name, length) = match rest {
                [open, name, _, ..] if token.is("defined") && open.is("(") => (name, 3),
                [name, ..] if token.is("defined") => (name, 1),
                _ => (token, 0),
            };
            let is_defined = u8::from(self.is_defined(name));
            tokens.push(if length > 0 { token.with_text(is_defined) } else { token.clone() });
            rest = &rest[length..];
        }
        let tokens = self.expand(tokens, 0)?;
        let known = Vec::from_iter(tokens.iter().map(|it| is_word(&it.text) && self.is_defined(it)));
        let words = Vec::from_iter(tokens.iter().zip(known).map(|(it, known)| if known { "1" } else { &*it.text }));
        let value = tokens::evaluate(&words, &|_| Some(0));
        value.map(|it| it != 0).ok_or_else(|| format!("line {}: glreel cannot work out the condition", directive.line))
    }

    fn define(&mut self, name: &Token, rest: &[Token]) {
        let has_parameters = rest.first().is_some_and(|it| it.is("(") && !it.follows_space);
        let end = rest.iter().position(|it| it.is(")")).filter(|_| has_parameters);
        let names = |end| rest[..end].iter().filter(|it: &&Token| is_word(&it.text)).map(|it| it.text.clone());
        let (parameters, body) = (end.map(|end| names(end).zip(0..).collect()), &rest[end.map_or(0, |end| end + 1)..]);
        self.macros.insert(name.text.clone(), Rc::new(Macro { parameters, body: body.to_vec() }));
    }

    fn set_line(&mut self, directive: &Token, rest: &[Token]) -> Attempt<()> {
        let tokens = self.expand(rest.to_vec(), 0)?;
        let number = |at: usize| tokens::evaluate(&[&tokens.get(at)?.text], &|_| None);
        // Before GLSL 3.30, the number is that of the directive's own line.
        let line = i64::from(directive.line) + i64::from(self.result.version.since(330, 100));
        (self.line_shift, self.file) = (number(0).map_or(0, |it| it - line), number(1).unwrap_or(self.file));
        Ok(())
    }

    fn take(&mut self, line: Vec<Token>) -> Attempt<()> {
        let is_active = self.branches.last().is_none_or(|branch| branch.is_active);
        if !line[0].is("#") {
            self.waiting.extend(line.into_iter().filter(|_| is_active));
            return Ok(());
        }
        let [_, directive, rest @ ..] = &line[..] else { return Ok(()) };
        match (&*directive.text, rest) {
            ("if" | "ifdef" | "ifndef", _) => {
                let holds = is_active && self.holds(directive, rest)?;
                self.branches.push(Branch { is_active: holds, is_decided: holds || !is_active });
            }
            ("elif" | "else", _) => {
                let was_decided = self.branches.pop().is_none_or(|branch| branch.is_decided);
                let holds = !was_decided && (directive.is("else") || self.holds(directive, rest)?);
                self.branches.push(Branch { is_active: holds, is_decided: holds || was_decided });
            }
            ("endif", _) => _ = self.branches.pop(),
            _ if !is_active => {}
            ("define", [name, rest @ ..]) => self.flush().map(|()| self.define(name, rest))?,
            ("undef", [name, ..]) => self.flush().map(|()| _ = self.macros.remove(&name.text))?,
            ("line", _) => self.flush().and_then(|()| self.set_line(directive, rest))?,
            ("version" | "extension" | "pragma", _) => {
                if let ("version", [number, profile @ ..]) = (&*directive.text, rest) {
                    let es = number.is("100") || profile.iter().any(|it| it.is("es"));
                    self.result.version = Version { number: number.text.parse().unwrap_or(110), es };
                }
                let words = line[1..].iter().flat_map(|it| [if it.follows_space { " " } else { "" }, &it.text]);
                self.result.directives += &format!("#{}\n", String::from_iter(words).trim_start());
            }
            (other, _) => return Err(format!("line {}: glreel cannot follow #{other}", directive.line)),
        }
        Ok(())
    }
}

/// `is_predefined` says whether the driver has a macro of some name after some directives.
pub fn preprocess(source: &str, es: bool, is_predefined: &dyn Fn(&str, &str) -> bool) -> Attempt<Preprocessed> {
    let version = Version { number: if es { 100 } else { 110 }, es };
    let result = Preprocessed { version, directives: String::new(), code: " ".to_owned() };
    let (asked, macros, expanding, branches, waiting, line_shift, file, work) = Default::default();
    let mut preprocessor = Preprocessor {
        result,
        is_predefined,
        asked,
        macros,
        expanding,
        branches,
        waiting,
        line: 1,
        line_shift,
        file,
        work,
    };
    tokens::lines(source).into_iter().try_for_each(|line| preprocessor.take(line))?;
    preprocessor.flush().map(|()| preprocessor.result)
}

#[cfg(test)]
mod tests {
    fn code(source: &str) -> String {
        let result = super::preprocess(source, false, &|_, name| name == "GL_ARB_real");
        result.map_or_else(|reason| reason, |it| it.code.replace(' ', "").replace('\n', "|"))
    }

    #[test]
    fn macros_expand_as_in_c_and_keep_their_lines() {
        assert_eq!(code("#define M(a, b) (a>b)\nM(M(1, 2),\n3) M"), "|((1>2)>|3)M");
        assert_eq!(code("#define x x+\\\n1\n#define P(a, b) a##b\nx /*\n*/ P(x, 2) P(, y) P(z,)"), "|||x+1|x2yz");
        assert_eq!(
            code("#if GL_ARB_fake\na\n#elif defined(GL_ARB_real) && 1 + 2 * 3 == 7\nb\n#else\nc\n#endif"),
            "|||b"
        );
        assert_eq!(code("#version 330\n#line 40\n__LINE__ __VERSION__"), "||40330");
    }

    #[test]
    fn runaway_macros_are_refused() {
        let doubling = String::from_iter((0..60).map(|it| format!("#define A{it} A{0} A{0}\n", it + 1)));
        assert!(code(&format!("{doubling}A0")).ends_with("over 2 MiB with its macros expanded"));
        let nested = format!("#define F(a) a\n{}1{}", "F(".repeat(200), ")".repeat(200));
        assert_eq!(code(&nested), "line 2: macros are nested more than 100 deep");
        assert_eq!(code(&format!("#if {}1\n#endif", "(".repeat(9999))), "line 1: glreel cannot work out the condition");
    }
}
