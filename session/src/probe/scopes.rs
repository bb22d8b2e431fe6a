//! What each name of a shader stands for, as far as that decides how its value is recorded.
//!
//! GLSL's overloading tells scalars, vectors and matrices apart, so only structs and arrays have to be known here.

use std::{ops::Range, rc::Rc};

use glsl_lang::ast::{self, ExprData, Node, NodeContent, TypeSpecifierNonArrayData};
use rustc_hash::FxHashMap;

use super::{records::Type, tokens};

#[derive(Clone)]
pub enum Shape {
    /// A scalar, vector or matrix.
    Plain,
    /// A sampler, `void`, or a type from an extension.
    Opaque,
    Struct(Rc<[(String, Shape)]>),
    Array(Rc<Shape>, Option<usize>),
}

#[derive(Clone)]
pub struct Name {
    pub shape: Shape,
    /// The value of an integer constant, which may be the size of an array.
    pub constant: Option<i64>,
}

pub fn span<T: NodeContent>(node: &Node<T>) -> Range<usize> {
    node.span.map_or(0..0, |span| span.range().into())
}

/// The words of a qualifier, without what is within `layout(…)`.
pub fn storage<'a>(code: &'a str, qualifier: Option<&ast::TypeQualifier>) -> Vec<&'a str> {
    qualifier.iter().flat_map(|it| &it.qualifiers).map(|it| code[span(it)].trim()).collect()
}

pub struct Scopes<'a> {
    code: &'a str,
    /// Variables and structs. The first is the global scope.
    stack: Vec<FxHashMap<&'a str, Name>>,
}

impl<'a> Scopes<'a> {
    pub fn new(code: &'a str) -> Self {
        Self { code, stack: vec![FxHashMap::default()] }
    }

    pub fn text<T: NodeContent>(&self, node: &Node<T>) -> &'a str {
        self.code[span(node)].trim()
    }

    pub fn open(&mut self) {
        self.stack.push(FxHashMap::default());
    }

    pub fn close(&mut self) {
        self.stack.pop();
    }

    pub fn declare(&mut self, name: &'a str, shape: Shape, constant: Option<i64>) {
        self.stack.last_mut().expect("the global scope stays").insert(name, Name { shape, constant });
    }

    fn find(&self, name: &str) -> Option<&Name> {
        self.stack.iter().rev().find_map(|scope| scope.get(name))
    }

    pub fn is_global(&self, name: &str) -> bool {
        !self.stack[1..].iter().any(|scope| scope.contains_key(name))
    }

    pub fn constant(&self, expression: &ast::Expr) -> Option<i64> {
        let words = Vec::from_iter(self.text(expression).split_whitespace().take(1000));
        tokens::evaluate(&words, &|name| self.find(name)?.constant)
    }

    pub fn arrayed(&self, element: Shape, array: Option<&ast::ArraySpecifier>) -> Shape {
        array.iter().flat_map(|it| it.dimensions.iter().rev()).fold(element, |element, dimension| {
            let size = match &dimension.content {
                ast::ArraySpecifierDimensionData::ExplicitlySized(size) => self.constant(size),
                ast::ArraySpecifierDimensionData::Unsized => None,
            };
            Shape::Array(element.into(), size.and_then(|size| size.try_into().ok()))
        })
    }

    pub fn members(&mut self, fields: &[ast::StructFieldSpecifier]) -> Vec<(String, Shape)> {
        let mut members = Vec::new();
        for field in fields {
            let shape = self.of_type(&field.ty);
            for it in &field.identifiers {
                members.push((self.text(&it.ident).to_owned(), self.arrayed(shape.clone(), it.array_spec.as_ref())));
            }
        }
        members
    }

    /// This also declares a struct that the type defines.
    pub fn of_type(&mut self, specifier: &ast::TypeSpecifier) -> Shape {
        let name = self.text(&specifier.ty);
        let element = match &specifier.ty.content {
            TypeSpecifierNonArrayData::Struct(definition) => {
                let shape = Shape::Struct(self.members(&definition.fields).into());
                if let Some(name) = name.split_whitespace().nth(1).filter(|&name| name != "{") {
                    self.declare(name, shape.clone(), None);
                }
                shape
            }
            TypeSpecifierNonArrayData::TypeName(_) => self.find(name).map_or(Shape::Opaque, |it| it.shape.clone()),
            _ if Type::is_name(name) => Shape::Plain,
            _ => Shape::Opaque,
        };
        self.arrayed(element, specifier.array_specifier.as_ref())
    }

    /// The shape of what can be assigned to, or `None` for any other expression.
    pub fn of_place(&self, place: &ast::Expr) -> Option<Shape> {
        Some(match &place.content {
            // The built-in variables are plain, or arrays and structs that are used by element and member.
            ExprData::Variable(name) => self.find(self.text(name)).map_or(Shape::Plain, |it| it.shape.clone()),
            ExprData::Bracket(array, _) => match self.of_place(array)? {
                Shape::Array(element, _) => (*element).clone(),
                other => other,
            },
            ExprData::Dot(whole, member) => match self.of_place(whole)? {
                Shape::Struct(members) => members.iter().find(|it| it.0 == self.text(member))?.1.clone(),
                other => other,
            },
            _ => return None,
        })
    }
}
