//! Records what expressions change: by assignment, by increment, and through `out` parameters.

use glsl_lang::ast::*;

use super::{Global, Rewriter};
use crate::probe::scopes::{Shape, span};
use crate::probe::{Kind, Stage};
use crate::redraw::Attempt;

const BUILT_IN_INPUTS: &str = "gl_FragCoord gl_FrontFacing gl_PointCoord gl_Color gl_SecondaryColor gl_Vertex gl_Normal \
    gl_FogCoord gl_VertexID gl_InstanceID gl_InstanceIDARB gl_BaseInstance gl_SampleID gl_SamplePosition";
/// These are inputs of a fragment shader and outputs of an earlier stage.
const BUILT_IN_VARYINGS: &str = "gl_TexCoord gl_FogFragCoord gl_PrimitiveID gl_Layer gl_ViewportIndex";
const BUILT_IN_OUTPUTS: &str = "gl_FragColor gl_FragData gl_FragDepth gl_Position gl_PointSize";

/// Which arguments a built-in function writes, and whether it returns a value.
fn built_in_writes(function: &str) -> (std::ops::Range<usize>, bool) {
    match function {
        "modf" | "frexp" => (1..2, true),
        "uaddCarry" | "usubBorrow" => (2..3, true),
        "umulExtended" | "imulExtended" => (2..4, false),
        _ => (0..0, true),
    }
}

/// Whether a place is the same, with no side effect, when it is named again. Its index may hold no call or assignment.
fn is_repeatable(place: &str) -> bool {
    let words = Vec::from_iter(place.split_whitespace());
    let is_call =
        |pair: &[&str]| pair[1] == "(" && crate::probe::tokens::is_word(pair[0]) && !matches!(pair[0], "int" | "uint");
    let changes =
        |it: &&str| matches!(*it, "++" | "--") || it.ends_with('=') && !matches!(*it, "==" | "!=" | "<=" | ">=");
    !words.windows(2).any(is_call) && !words.iter().any(changes)
}

impl Rewriter<'_> {
    /// Notes a use of a variable, or of one element of a built-in array.
    fn mention(&mut self, variable: &Identifier, element: Option<i64>) -> Attempt<()> {
        let (name, at) = (self.scopes.text(variable), span(variable).start);
        if name.starts_with("gl_LastFrag") || name.starts_with("gl_SecondaryFrag") || name == "demote" {
            return Err(format!("line {}: glreel cannot probe a shader that uses {name}", self.line(at)));
        }
        let has = |list: &str| name.starts_with("gl_") && list.split(' ').any(|it| it == name);
        let kind = match name {
            "gl_FragData" | "gl_TexCoord" if element.is_none() => None,
            _ if has(BUILT_IN_INPUTS) || name.starts_with("gl_MultiTexCoord") => Some(Kind::Input),
            _ if has(BUILT_IN_VARYINGS) && self.stage == Stage::Fragment => Some(Kind::Input),
            _ => (has(BUILT_IN_VARYINGS) || has(BUILT_IN_OUTPUTS)).then_some(Kind::Output),
        };
        let full_name = element.map_or(name.to_owned(), |element| format!("{name}[{element}]"));
        if self.scopes.is_global(name)
            && self.mentioned.insert(full_name.clone())
            && let Some(kind) = kind
        {
            let site = crate::probe::sites::Site { function: None, ..self.site(at, kind, &full_name) };
            self.globals.push(Global { site, shape: Shape::Plain });
        }
        Ok(())
    }

    /// Has some places recorded once `whole` has been evaluated. `edit` is an empty edit at its start.
    fn log_after(&mut self, whole: &Expr, edit: usize, places: &[&Expr], kind: Kind, result: Option<&Shape>) {
        let mut logs = Vec::new();
        for place in places {
            let (Some(shape), text) = (self.scopes.of_place(place), self.scopes.text(place)) else { continue };
            let site = self.site(span(place).start, kind, text);
            match result {
                _ if !is_repeatable(text) => self.sites.omit(&site, "is not recorded, as its index has side effects"),
                None | Some(Shape::Plain) => logs.extend(self.sites.logs(site, text, &shape)),
                Some(_) => self.sites.omit(&site, "is not recorded within a struct or array expression"),
            }
        }
        if !logs.is_empty() {
            let keep = if result.is_some() { format!("glreel_keep{}", self.object) } else { String::new() };
            self.edits[edit].1 = format!("{keep}((");
            self.insert(span(whole).end, format!("), ({}, true))", logs.join(", ")));
        }
    }

    /// `gives_new_value` is false for `i++` and `i--`.
    fn change(&mut self, whole: &Expr, edit: usize, place: &Expr, is_used: bool, gives_new_value: bool) {
        let (shape, text) = (self.scopes.of_place(place).unwrap_or(Shape::Opaque), self.scopes.text(place));
        // The value of the expression is right even if it has changed the index.
        if gives_new_value && matches!(shape, Shape::Plain) && (is_used || text.contains('[')) {
            self.edits[edit].1 = self.sites.open_log(self.site(span(place).start, Kind::Assignment, text));
            return self.insert(span(whole).end, ")");
        }
        self.log_after(whole, edit, &[place], Kind::Assignment, is_used.then_some(&shape));
    }

    fn call(&mut self, whole: &Expr, edit: usize, name: &str, arguments: &[Expr], is_used: bool) {
        let overloads = self.overloads.get(name).into_iter().flatten();
        let overloads = Vec::from_iter(overloads.filter(|it| it.writes.len() == arguments.len()));
        let (built_in, has_result) = built_in_writes(name);
        let is_written = |at: &usize| match overloads.is_empty() {
            true => built_in.contains(at),
            false => overloads.iter().any(|it| it.writes[*at]),
        };
        let places = Vec::from_iter((0..arguments.len()).filter(is_written).map(|at| &arguments[at]));
        let is_plain = has_result && overloads.iter().all(|it| matches!(it.result, Shape::Plain));
        self.discards += usize::from(!overloads.is_empty() && self.may_discard.get(name) != Some(&false));
        let result = if is_plain { Shape::Plain } else { Shape::Opaque };
        self.log_after(whole, edit, &places, Kind::Argument, is_used.then_some(&result));
    }

    /// `is_used` is false where the value of the expression is thrown away.
    pub(super) fn expression(&mut self, whole: &Expr, is_used: bool) -> Attempt<()> {
        self.descend(span(whole).start)?;
        let edit = self.edits.len();
        self.insert(span(whole).start, "");
        match &whole.content {
            ExprData::Variable(name) => self.mention(name, None)?,
            ExprData::Unary(operator, operand) => {
                self.expression(operand, true)?;
                if matches!(operator.content, UnaryOpData::Inc | UnaryOpData::Dec) {
                    self.change(whole, edit, operand, is_used, true);
                }
            }
            ExprData::PostInc(place) | ExprData::PostDec(place) => {
                self.expression(place, true)?;
                self.change(whole, edit, place, is_used, false);
            }
            ExprData::Assignment(place, _, value) => {
                [place, value].into_iter().try_for_each(|it| self.expression(it, true))?;
                self.change(whole, edit, place, is_used, true);
            }
            ExprData::Bracket(array, index) => {
                if let ExprData::Variable(name) = &array.content
                    && matches!(self.scopes.text(name), "gl_FragData" | "gl_TexCoord")
                {
                    self.mention(name, self.scopes.constant(index))?;
                }
                [array, index].into_iter().try_for_each(|it| self.expression(it, true))?;
            }
            ExprData::Binary(_, left, right) => {
                [left, right].into_iter().try_for_each(|it| self.expression(it, true))?
            }
            ExprData::Ternary(condition, then, other) => {
                [condition, then, other].into_iter().try_for_each(|it| self.expression(it, true))?
            }
            ExprData::Comma(left, right) => {
                self.expression(left, false).and_then(|()| self.expression(right, is_used))?
            }
            ExprData::Dot(whole, _) => self.expression(whole, true)?,
            ExprData::FunCall(callee, arguments) => {
                arguments.iter().try_for_each(|it| self.expression(it, true))?;
                self.call(whole, edit, self.scopes.text(callee), arguments, is_used);
            }
            _ => {}
        }
        self.depth -= 1;
        Ok(())
    }
}
