//! The places in a shader where a value is recorded.

use std::collections::BTreeSet;

use super::{Kind, records::TYPES_PER_SITE, scopes::Shape};

/// Only the first so many elements of an array are recorded.
pub const MAX_ELEMENTS: usize = 16;
/// The most scalars, vectors and matrices that are recorded of one struct or array.
const MAX_PARTS: usize = 64;
/// A shader with more sites would take the driver very long to compile.
pub const MAX_SITES: usize = 20_000;

#[derive(Clone)]
pub struct Site {
    pub object: usize,
    pub line: u32,
    pub function: Option<String>,
    pub kind: Kind,
    pub name: String,
}

#[derive(Default)]
pub struct Sites {
    pub all: Vec<Site>,
    /// What is not recorded: the object, the line, and a clause.
    pub omissions: BTreeSet<(usize, u32, String)>,
}

impl Sites {
    pub fn omit(&mut self, site: &Site, reason: &str) {
        self.omissions.insert((site.object, site.line, format!("{} {reason}", site.name)));
    }

    /// The start of a call that records a plain value, up to its last argument.
    pub fn open_log(&mut self, site: Site) -> String {
        let start = format!("glreel_log{}({}.0, ", site.object, (self.all.len() + 1) * TYPES_PER_SITE);
        self.all.push(site);
        start
    }

    /// The calls that record each part of `value`, which is GLSL that can be evaluated more than once.
    pub fn logs(&mut self, site: Site, value: &str, shape: &Shape) -> Vec<String> {
        let (mut logs, mut stack) = (Vec::new(), vec![(String::new(), shape)]);
        // Structs of structs can have a vast number of parts, even if none is plain.
        for _ in 0..4 * MAX_PARTS {
            let Some((path, shape)) = stack.pop_if(|_| logs.len() < MAX_PARTS && self.all.len() <= MAX_SITES) else {
                break;
            };
            let part = Site { name: format!("{}{path}", site.name), ..site.clone() };
            match shape {
                Shape::Plain => logs.push(format!("{}{value}{path})", self.open_log(part))),
                Shape::Opaque if matches!(site.kind, Kind::Parameter) => {}
                Shape::Opaque => self.omit(&part, "has a type that is not recorded"),
                Shape::Struct(members) => {
                    stack.extend(members.iter().take(MAX_PARTS + 1).rev().map(|it| (format!("{path}.{}", it.0), &it.1)))
                }
                Shape::Array(_, None) => self.omit(&part, "is not recorded, as glreel cannot work out its size"),
                Shape::Array(element, Some(size)) => {
                    if *size > MAX_ELEMENTS {
                        self.omit(&part, &format!("is recorded only in its first {MAX_ELEMENTS} elements"));
                    }
                    stack.extend((0..MAX_ELEMENTS.min(*size)).rev().map(|at| (format!("{path}[{at}]"), &**element)));
                }
            }
        }
        if !stack.is_empty() {
            self.omit(&site, &format!("is recorded only in its first {} parts", logs.len()));
        }
        logs
    }
}
