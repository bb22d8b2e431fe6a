//! Adds text to the code of one shader object, so that it records its values. The code itself stays as it is.

mod declarations;
mod expressions;

use std::ops::Range;

use glsl_lang::ast::{self, *};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::{Scopes, Shape, span, storage};
use super::sites::{Site, Sites};
use super::{Kind, Stage, parse::parse};
use crate::redraw::Attempt;

/// How deep statements and expressions may nest. Each term of a sum is one level.
const MAX_DEPTH: usize = 2000;

/// A variable that has a value before `main` starts, or that the shader hands on.
pub struct Global {
    pub site: Site,
    pub shape: Shape,
}

pub struct Rewritten {
    pub code: String,
    /// Only those that a function mentions. A mention of any other could keep the program from linking.
    pub globals: Vec<Global>,
    /// The line of `main`, which is now `glreel_main`.
    pub main: Option<u32>,
}

struct Overload {
    result: Shape,
    /// For each parameter, whether it is `out` or `inout`.
    writes: Vec<bool>,
}

struct Function<'a> {
    name: &'a str,
    result_type: &'a str,
    result: Shape,
}

struct Rewriter<'a> {
    code: &'a str,
    line_ends: Vec<usize>,
    object: usize,
    stage: Stage,
    sites: &'a mut Sites,
    scopes: Scopes<'a>,
    /// Those that start at the same place apply in this order.
    edits: Vec<(Range<usize>, String)>,
    overloads: FxHashMap<&'a str, Vec<Overload>>,
    function: Option<Function<'a>>,
    globals: Vec<Global>,
    mentioned: FxHashSet<String>,
    /// How many statements and calls so far may discard.
    discards: usize,
    /// Whether each function that has been defined may discard.
    may_discard: FxHashMap<&'a str, bool>,
    main: Option<u32>,
    depth: usize,
}

pub fn statements(logs: Vec<String>) -> String {
    logs.into_iter().map(|log| format!(" {log};")).collect()
}

impl<'a> Rewriter<'a> {
    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.edits.push((at..at, text.into()));
    }

    fn line(&self, at: usize) -> u32 {
        self.line_ends.partition_point(|&end| end < at) as u32 + 1
    }

    fn site(&self, at: usize, kind: Kind, name: &str) -> Site {
        let function = self.function.as_ref().map(|it| it.name.to_owned());
        Site { object: self.object, line: self.line(at), function, kind, name: name.split_whitespace().collect() }
    }

    fn descend(&mut self, at: usize) -> Attempt<()> {
        self.depth += 1;
        match self.depth > MAX_DEPTH {
            true => Err(format!("line {}: it is nested more than {MAX_DEPTH} deep", self.line(at))),
            false => Ok(()),
        }
    }

    fn block(&mut self, statements: &[Statement]) -> Attempt<()> {
        self.scopes.open();
        statements.iter().try_for_each(|it| self.statement(it))?;
        self.scopes.close();
        Ok(())
    }

    /// The body of an `if` or a loop, which may become several statements.
    fn body(&mut self, body: &Statement) -> Attempt<()> {
        self.insert(span(body).start, "{ ");
        self.block(std::slice::from_ref(body))?;
        self.insert(span(body).end, " }");
        Ok(())
    }

    /// A discarded fragment runs on, so a loop that only its `discard` would end needs another way out.
    fn loop_body(&mut self, body: &Statement, discards_before: usize) -> Attempt<()> {
        let guard = self.edits.len();
        self.body(body)?;
        if self.discards > discards_before && self.stage == Stage::Fragment {
            self.edits[guard].1 += "if (glreel_discarded) break; ";
        }
        Ok(())
    }

    fn condition(&mut self, condition: &Condition) -> Attempt<()> {
        match &condition.content {
            ConditionData::Expr(expression) => self.expression(expression, true),
            ConditionData::Assignment(_, name, value) => {
                let site = self.site(span(name).start, Kind::Declaration, self.scopes.text(name));
                let log = self.sites.open_log(site);
                self.insert(span(value).start, log);
                self.initializer(value)?;
                self.insert(span(value).end, ")");
                self.scopes.declare(self.scopes.text(name), Shape::Plain, None);
                Ok(())
            }
        }
    }

    fn iteration(&mut self, whole: Range<usize>, iteration: &IterationStatement) -> Attempt<()> {
        let discards = self.discards;
        match &iteration.content {
            IterationStatementData::While(condition, body) => {
                self.condition(condition)?;
                self.loop_body(body, discards)
            }
            IterationStatementData::DoWhile(body, condition) => {
                self.expression(condition, true)?;
                self.loop_body(body, discards)
            }
            IterationStatementData::For(start, rest, body) => {
                match &start.content {
                    ForInitStatementData::Expression(it) => it.iter().try_for_each(|it| self.expression(it, false))?,
                    // The declaration moves in front of the loop, where statements can follow it.
                    ForInitStatementData::Declaration(declaration) => {
                        self.edits.push((whole.start..span(declaration).start, "{ ".to_owned()));
                        self.declaration(declaration)?;
                        self.insert(span(declaration).end, " for (;");
                    }
                }
                rest.condition.iter().try_for_each(|it| self.condition(it))?;
                rest.post_expr.iter().try_for_each(|it| self.expression(it, false))?;
                self.loop_body(body, discards)?;
                if matches!(start.content, ForInitStatementData::Declaration(_)) {
                    self.insert(whole.end, " }");
                }
                Ok(())
            }
        }
    }

    fn jump(&mut self, whole: Range<usize>, jump: &JumpStatement) -> Attempt<()> {
        match (&jump.content, &self.function) {
            // The fragment has to live to the end, to write its record.
            (JumpStatementData::Discard, _) => {
                let log = self.sites.open_log(self.site(whole.start, Kind::Discard, "discard"));
                let end = "glreel_end = glreel_discarded ? glreel_end : glreel_count; glreel_discarded = true;";
                self.edits.push((whole, format!("{{ {log}true); {end} }}")));
                self.discards += 1;
            }
            (JumpStatementData::Return(Some(value)), Some(function)) if function.result_type != "void" => {
                let (start, shape) = (format!("{{ {} glreel_value =", function.result_type), function.result.clone());
                self.edits.push((whole.start..whole.start + "return".len(), start));
                self.expression(value, true)?;
                let logs = self.sites.logs(self.site(whole.start, Kind::Return, "return"), "glreel_value", &shape);
                self.insert(whole.end, format!("{} return glreel_value; }}", statements(logs)));
            }
            (JumpStatementData::Return(Some(value)), _) => self.expression(value, true)?,
            _ => {}
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Attempt<()> {
        self.descend(span(statement).start)?;
        match &statement.content {
            StatementData::Declaration(declaration) => self.declaration(declaration)?,
            StatementData::Expression(it) => it.0.iter().try_for_each(|it| self.expression(it, false))?,
            StatementData::Selection(selection) => {
                self.expression(&selection.cond, true)?;
                match &selection.rest.content {
                    SelectionRestStatementData::Statement(then) => self.body(then)?,
                    SelectionRestStatementData::Else(then, other) => self.body(then).and_then(|()| self.body(other))?,
                }
            }
            StatementData::Switch(switch) => {
                self.expression(&switch.head, true).and_then(|()| self.block(&switch.body))?
            }
            StatementData::CaseLabel(_) => {}
            StatementData::Iteration(iteration) => {
                self.scopes.open();
                self.iteration(span(statement), iteration)?;
                self.scopes.close();
            }
            StatementData::Jump(jump) => self.jump(span(statement), jump)?,
            StatementData::Compound(block) => self.block(&block.statement_list)?,
        }
        self.depth -= 1;
        Ok(())
    }

    fn prototype(&mut self, prototype: &FunctionPrototype) -> Shape {
        let writes = prototype.parameters.iter().filter(|it| self.scopes.text(it) != "void").map(|it| {
            let (FunctionParameterDeclarationData::Named(qualifier, _)
            | FunctionParameterDeclarationData::Unnamed(qualifier, _)) = &it.content;
            storage(self.code, qualifier.as_ref()).iter().any(|it| matches!(*it, "out" | "inout"))
        });
        let (writes, result) = (writes.collect(), self.scopes.of_type(&prototype.ty.ty));
        let overloads = self.overloads.entry(self.scopes.text(&prototype.name)).or_default();
        overloads.push(Overload { result: result.clone(), writes });
        result
    }

    fn function(&mut self, definition: &ast::FunctionDefinition) -> Attempt<()> {
        let (prototype, discards) = (&definition.prototype, self.discards);
        let (name, at) = (self.scopes.text(&prototype.name), span(&prototype.name).start);
        let (result_type, result) = (self.code[span(prototype).start..at].trim(), self.prototype(prototype));
        self.function = Some(Function { name, result_type, result });
        if name == "main" {
            self.insert(at, "glreel_");
            self.main = Some(self.line(at));
        }
        self.scopes.open();
        for parameter in &prototype.parameters {
            let FunctionParameterDeclarationData::Named(qualifier, it) = &parameter.content else { continue };
            let (name, shape) = (self.scopes.text(&it.ident.ident), self.scopes.of_type(&it.ty));
            let shape = self.scopes.arrayed(shape, it.ident.array_spec.as_ref());
            if !storage(self.code, qualifier.as_ref()).contains(&"out") {
                let logs = self.sites.logs(self.site(span(&it.ident).start, Kind::Parameter, name), name, &shape);
                self.insert(span(&definition.statement).start + 1, statements(logs));
            }
            self.scopes.declare(name, shape, None);
        }
        self.block(&definition.statement.statement_list)?;
        self.scopes.close();
        *self.may_discard.entry(name).or_default() |= self.discards > discards;
        self.function = None;
        Ok(())
    }

    fn finish(mut self) -> Rewritten {
        self.edits.sort_by_key(|edit| edit.0.start);
        let (mut code, mut copied) = (String::new(), 0);
        for (range, text) in &self.edits {
            code.extend([&self.code[copied..range.start.max(copied)], text]);
            copied = range.end.max(copied);
        }
        code += &self.code[copied..];
        self.globals.retain(|global| self.mentioned.contains(&global.site.name));
        Rewritten { code, globals: self.globals, main: self.main }
    }
}

/// This recurses as deep as the code nests, so it needs a large stack.
pub fn rewrite(code: &str, object: usize, stage: Stage, sites: &mut Sites) -> Attempt<Rewritten> {
    let line_ends = code.match_indices('\n').map(|it| it.0).collect();
    let (edits, overloads, function, globals, mentioned, discards, may_discard, main, depth) = Default::default();
    let mut rewriter = Rewriter {
        code,
        line_ends,
        object,
        stage,
        sites,
        scopes: Scopes::new(code),
        edits,
        overloads,
        function,
        globals,
        mentioned,
        discards,
        may_discard,
        main,
        depth,
    };
    for item in if code.trim().is_empty() { Vec::new() } else { parse(code)?.0 } {
        match &item.content {
            ExternalDeclarationData::FunctionDefinition(definition) => rewriter.function(definition)?,
            ExternalDeclarationData::Declaration(declaration) => rewriter.declaration(declaration)?,
            ExternalDeclarationData::Preprocessor(_) => {}
        }
    }
    Ok(rewriter.finish())
}
