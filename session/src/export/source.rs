//! Gathers statements into functions, and functions into files. Both have a bounded size, and a file declares only what
//! it uses, so the compiler's time grows with the number of calls and its memory does not.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt::Write, rc::Rc};

use anyhow::Result;
use glreel_gl_api::{Cmd, enums};
use glreel_stream::{FrameNumber, Place};
use rustc_hash::{FxHashMap, FxHashSet};

use super::folder::Folder;

const FUNCTION_BYTES: usize = 40 << 10;
const FILE_BYTES: usize = 500 << 10;

/// A global variable of the program.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable {
    pub name: Rc<str>,
    pub kind: &'static str,
}

#[derive(Default)]
pub struct Source {
    /// The functions that `main` runs in turn.
    pub steps: Vec<String>,
    pub commands: BTreeSet<Cmd>,
    pub enums: BTreeMap<String, u32>,
    pub variables: Vec<Variable>,
    pub files: u64,
    by_identity: FxHashMap<(String, String), Variable>,
    taken: FxHashSet<String>,
    /// The last number that was put after a name to make it unique.
    suffixes: FxHashMap<String, u64>,
    /// The frame that is being written, and whether this is its set-up.
    step: Option<(FrameNumber, bool)>,
    /// The functions that hold the earlier statements of that step.
    parts: Vec<String>,
    body: String,
    functions: String,
    declarations: BTreeSet<Variable>,
}

impl Source {
    pub fn line(&mut self, statement: impl AsRef<str>) {
        self.body.extend(["    ", statement.as_ref(), "\n"]);
    }

    fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let suffix = self.suffixes.entry(wanted.to_owned()).or_insert(1);
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        name
    }

    /// The variable for one thing, which `identity` tells from others that want the same name. No keyword and no name
    /// of the runtime may start as `wanted` does.
    pub fn variable(&mut self, kind: &'static str, wanted: String, identity: String) -> Variable {
        let key = (wanted, identity);
        if let Some(known) = self.by_identity.get(&key) {
            return known.clone();
        }
        let variable = Variable { name: self.unique(&key.0).into(), kind };
        self.variables.push(variable.clone());
        self.by_identity.insert(key, variable.clone());
        variable
    }

    /// The name of a variable, for a statement that is about to be written.
    pub fn mention(&mut self, variable: &Variable) -> String {
        self.declarations.insert(variable.clone());
        variable.name.to_string()
    }

    /// Has the header define the enums in an expression such as `GL_A | GL_B | 0x4`.
    pub fn name_enums(&mut self, expression: &str) {
        for name in expression.split(" | ") {
            if !self.enums.contains_key(name) {
                self.enums.extend(enums::by_name(name).map(|value| (name.to_owned(), value)));
            }
        }
    }

    /// An enum by its name if it has one.
    pub fn enumerant(&mut self, value: u32) -> String {
        let label = enums::label(value);
        self.name_enums(&label);
        label
    }

    pub fn call(&mut self, cmd: Cmd, arguments: &[String]) -> String {
        self.commands.insert(cmd);
        format!("{}({})", cmd.name(), arguments.join(", "))
    }

    /// Comes before each record, which is the only place where a function or a file ends.
    pub fn reach(&mut self, place: Place, folder: &mut Folder) -> Result<()> {
        let step = Some((place.frame, place.set_up));
        if step != self.step {
            self.end_step();
            self.step = step;
        } else if self.body.len() > FUNCTION_BYTES {
            self.end_part();
        }
        if self.body.is_empty() && self.functions.len() > FILE_BYTES {
            self.end_file(folder)?;
        }
        if self.body.is_empty() && !place.set_up {
            self.line(format!("/* From call {}. */", place.call));
        }
        Ok(())
    }

    fn step_name(&self) -> String {
        let (frame, is_set_up) = self.step.unwrap_or_default();
        format!("{}frame_{frame}", if is_set_up { "set_up_" } else { "" })
    }

    fn end_function(&mut self, wanted: &str) -> String {
        let name = self.unique(wanted);
        _ = write!(self.functions, "\nvoid {name}(void) {{\n{}}}\n", std::mem::take(&mut self.body));
        name
    }

    fn end_part(&mut self) {
        let part = self.end_function(&format!("{}_part_{}", self.step_name(), self.parts.len() + 1));
        self.parts.push(part);
    }

    fn end_step(&mut self) {
        if !self.parts.is_empty() && !self.body.is_empty() {
            self.end_part();
        }
        for part in std::mem::take(&mut self.parts) {
            self.line(format!("{part}();"));
            self.declarations.insert(Variable { name: format!("{part}(void)").into(), kind: "void" });
        }
        if !self.body.is_empty() {
            let step = self.end_function(&self.step_name());
            self.steps.push(step);
        }
    }

    fn end_file(&mut self, folder: &mut Folder) -> Result<()> {
        let mut text = String::from("#include \"opengl.h\"\n#include \"runtime/runtime.h\"\n\n");
        for Variable { name, kind } in std::mem::take(&mut self.declarations) {
            _ = writeln!(text, "extern {kind} {name};");
        }
        text += &std::mem::take(&mut self.functions);
        folder.add(&format!("calls-{:03}.c", self.files), text.as_bytes())?;
        self.files += 1;
        Ok(())
    }

    pub fn finish(&mut self, folder: &mut Folder) -> Result<()> {
        self.end_step();
        self.end_file(folder)
    }
}
