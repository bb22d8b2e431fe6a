//! Records what declarations initialize, and finds the inputs and outputs of a shader.

use glsl_lang::ast::*;

use super::{Global, Rewriter, statements};
use crate::probe::scopes::{Shape, span, storage};
use crate::probe::{Kind, Stage};
use crate::redraw::Attempt;

/// Gives an array that was declared with no size that of its initializer.
fn sized(shape: Shape, initializer: Option<&Initializer>) -> Shape {
    let Shape::Array(element, None) = &shape else { return shape };
    let size = initializer.and_then(|initializer| match &initializer.content {
        InitializerData::List(elements) => Some(elements.len()),
        InitializerData::Simple(value) => match &value.content {
            ExprData::FunCall(callee, elements) => {
                matches!(callee.content, FunIdentifierData::TypeSpecifier(_)).then_some(elements.len())
            }
            _ => None,
        },
    });
    Shape::Array(element.clone(), size)
}

impl<'a> Rewriter<'a> {
    pub(super) fn initializer(&mut self, initializer: &Initializer) -> Attempt<()> {
        self.descend(span(initializer).start)?;
        match &initializer.content {
            InitializerData::Simple(value) => self.expression(value, true)?,
            InitializerData::List(elements) => elements.iter().try_for_each(|it| self.initializer(it))?,
        }
        self.depth -= 1;
        Ok(())
    }

    /// Whether a global variable with these qualifiers is an input or an output.
    fn direction(&self, storage: &[&str]) -> Option<Kind> {
        storage.iter().find_map(|&word| match word {
            "varying" if self.stage == Stage::Vertex || storage.contains(&"out") => Some(Kind::Output),
            "in" | "attribute" | "varying" => Some(Kind::Input),
            "out" => Some(Kind::Output),
            _ => None,
        })
    }

    fn global(&mut self, at: usize, kind: Option<Kind>, name: &str, shape: &Shape) {
        // Built-in variables are found where they are used, whether or not they are declared again.
        if let Some(kind) = kind.filter(|_| !name.starts_with("gl_")) {
            self.globals.push(Global { site: self.site(at, kind, name), shape: shape.clone() });
        }
    }

    fn interface_block(&mut self, block: &Block) {
        let kind = self.direction(&storage(self.code, Some(&block.qualifier)));
        let members = self.scopes.members(&block.fields);
        let variables = match &block.identifier {
            Some(it) => vec![(it, self.scopes.arrayed(Shape::Struct(members.into()), it.array_spec.as_ref()))],
            None => {
                block.fields.iter().flat_map(|it| &it.identifiers).zip(members.into_iter().map(|it| it.1)).collect()
            }
        };
        for (variable, shape) in variables {
            let name = self.scopes.text(&variable.ident);
            self.global(span(variable).start, kind, name, &shape);
            self.scopes.declare(name, shape, None);
        }
    }

    fn variables(&mut self, whole: std::ops::Range<usize>, list: &InitDeclaratorList) -> Attempt<()> {
        let (head, is_local) = (&list.head, self.function.is_some());
        let (element, storage) = (self.scopes.of_type(&head.ty.ty), storage(self.code, head.ty.qualifier.as_ref()));
        let Some(first) = &head.name else { return Ok(()) };
        let direction = self.direction(&storage);
        if !is_local && storage.contains(&"inout") {
            return Err(format!("line {}: it reads the framebuffer", self.line(whole.start)));
        }
        // A fragment shader's outputs become ordinary variables, which leaves the first draw buffer for the record.
        if (self.stage, direction) == (Stage::Fragment, Some(Kind::Output))
            && !self.scopes.text(first).starts_with("gl_")
        {
            let precision = storage.iter().find(|it| it.ends_with('p')).copied().unwrap_or_default();
            self.edits.push((whole.start..span(&head.ty.ty).start, format!("{precision} ")));
        }
        let tail = list.tail.iter().map(|it| (&it.ident.ident, &it.ident.array_spec, &it.initializer));
        let mut variables = [(first, &head.array_specifier, &head.initializer)].into_iter().chain(tail).peekable();
        let (full_type, mut logs) = (&self.code[whole.start..span(first).start], Vec::new());
        while let Some((variable, array, initializer)) = variables.next() {
            let (name, at) = (self.scopes.text(variable), span(variable).start);
            let shape = sized(self.scopes.arrayed(element.clone(), array.as_ref()), initializer.as_ref());
            initializer.iter().try_for_each(|it| self.initializer(it))?;
            let constant = match initializer.as_ref().map(|it| &it.content) {
                Some(InitializerData::Simple(value)) if storage.contains(&"const") => self.scopes.constant(value),
                _ => None,
            };
            if !is_local {
                let is_initialized = initializer.is_some() && !storage.contains(&"uniform");
                self.global(at, direction.or(is_initialized.then_some(Kind::Declaration)), name, &shape);
            } else if initializer.is_some() {
                logs.extend(self.sites.logs(self.site(at, Kind::Declaration, name), name, &shape));
            }
            self.scopes.declare(name, shape, constant);
            // Each variable gets a declaration of its own, since the next initializer may change it or record more.
            if let Some((next, ..)) = variables.peek().filter(|_| !logs.is_empty() && !full_type.contains('{'))
                && let Some(comma) = self.code[..span(next).start].rfind(',')
            {
                self.edits.push((comma..comma + 1, format!(";{} {full_type}", statements(std::mem::take(&mut logs)))));
            }
        }
        self.insert(whole.end, statements(logs));
        Ok(())
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration) -> Attempt<()> {
        match &declaration.content {
            DeclarationData::FunctionPrototype(prototype) => _ = self.prototype(prototype),
            DeclarationData::InitDeclaratorList(list) => self.variables(span(declaration), list)?,
            DeclarationData::Block(block) => self.interface_block(block),
            // An output that has become an ordinary variable cannot be invariant.
            DeclarationData::Invariant(_) if self.stage == Stage::Fragment => {
                let name = self.scopes.text(declaration).split_whitespace().nth(1);
                if self.globals.iter().any(|it| it.site.kind == Kind::Output && Some(&*it.site.name) == name) {
                    self.edits.push((span(declaration), String::new()));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
