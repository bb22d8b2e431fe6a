//! Combines the registry with the rules into one row per command.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use crate::registry::{Command, Param, Registry, is_version};
use crate::rules::{Rules, split_vendor};

pub struct Table {
    /// Sorted by name; a command's id is its position.
    pub rows: Vec<Row>,
    /// The enum groups that parameters refer to, sorted.
    pub groups: Vec<String>,
}

pub struct Row {
    pub name: String,
    pub params: Vec<Column>,
    pub result: Column,
    pub canonical: String,
    pub traits: BTreeSet<String>,
    pub providers: Vec<String>,
    /// The fields of gl-api's `Kind` that differ from their defaults, as Rust text.
    pub kind: Vec<String>,
    pub has_method: bool,
    pub has_inlined_hook: bool,
}

/// A parameter, with each field as the Rust text that the table holds.
pub struct Column {
    pub name: String,
    /// In a typed method, where pointer-sized integers are 64 bits wide on every machine.
    pub rust_type: String,
    /// As the machine passes it.
    pub abi_type: &'static str,
    pub scalar: &'static str,
    pub meaning: String,
    pub pass: String,
}

/// The Rust type and the `Scalar` of a C type.
fn scalar(base: &str) -> Result<(&'static str, &'static str)> {
    Ok(match base {
        "void" | "struct _cl_context" | "struct _cl_event" => ("u8", "Byte"),
        "GLchar" | "GLcharARB" | "GLubyte" | "GLboolean" => ("u8", "U8"),
        "GLbyte" => ("i8", "I8"),
        "GLshort" => ("i16", "I16"),
        "GLushort" | "GLhalfNV" => ("u16", "U16"),
        "GLint" | "GLsizei" | "GLfixed" | "GLclampx" => ("i32", "I32"),
        "GLuint" | "GLenum" | "GLbitfield" | "GLhandleARB" => ("u32", "U32"),
        "GLint64" | "GLint64EXT" | "GLintptr" | "GLintptrARB" | "GLsizeiptr" | "GLsizeiptrARB" | "GLvdpauSurfaceNV" => {
            ("i64", "I64")
        }
        "GLuint64" | "GLuint64EXT" => ("u64", "U64"),
        "GLfloat" | "GLclampf" => ("f32", "F32"),
        "GLdouble" | "GLclampd" => ("f64", "F64"),
        "GLsync" | "GLeglImageOES" | "GLeglClientBufferEXT" | "GLVULKANPROCNV" => ("u64", "Address"),
        _ if base.starts_with("GLDEBUGPROC") => ("u64", "Address"),
        _ => bail!("unknown type {base}"),
    })
}

/// The type that carries a parameter to a driver. Its width follows the machine's where C's does.
fn abi_type(param: &Param) -> Result<&'static str> {
    Ok(match (param.base.as_str(), scalar(&param.base)?) {
        _ if param.stars > 0 => "usize",
        ("void", _) => "()",
        (_, (_, "Address")) => "usize",
        ("GLintptr" | "GLintptrARB" | "GLsizeiptr" | "GLsizeiptrARB" | "GLvdpauSurfaceNV", _) => "isize",
        (_, (rust_type, _)) => rust_type,
    })
}

/// Whether a command's parameters and traits leave it nothing to do but set state of the context.
fn can_only_set_state(traits: &BTreeSet<String>, params: &[Column], result: &Column) -> bool {
    const ACTIONS: [&str; 9] =
        ["QUERY", "UNRECORDED", "DRAW", "RENDER", "DISPATCH", "CREATES", "DELETES", "PARTIAL", "IN_BEGIN"];
    let is_among = |text: &str, variants: [&str; 4]| variants.contains(&text.split('(').next().unwrap_or(text));
    let is_state = |param: &Column| {
        is_among(&param.pass, ["Value", "In", "Unpack", "Retained"])
            && is_among(&param.meaning, ["Number", "Boolean", "Enum", "Bits"])
    };
    result.scalar == "Void" && params.iter().all(is_state) && !ACTIONS.iter().any(|&action| traits.contains(action))
}

/// `program pipeline` is `Pipeline`, and `vertex array` is `VertexArray`.
fn class_name(class: &str) -> String {
    let words = class.strip_prefix("program ").unwrap_or(class).split(' ');
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// The `Len` that a `len` attribute states outright.
fn stated_len(len: &str, params: &[Param]) -> Option<String> {
    let position = |name: &str| params.iter().position(|param| param.name == name && param.stars == 0);
    if len == "COMPSIZE(pname)" {
        return Some(format!("Pname({})", position("pname")?));
    }
    if let Ok(count) = len.parse::<u8>() {
        return Some(format!("Fixed({count})"));
    }
    let (name, times) = len.split_once('*').unwrap_or((len, "1"));
    Some(format!("Arg({}, {})", position(name)?, times.parse::<u8>().ok()?))
}

struct Builder<'a> {
    registry: &'a Registry,
    rules: &'a Rules,
    groups: Vec<String>,
}

impl Builder<'_> {
    fn meaning(&self, name: &str, command: &Command, param: &Param) -> String {
        let group = param.group.as_ref().and_then(|group| self.groups.binary_search(group).ok());
        let by_rule = !matches!(param.base.as_str(), "GLenum" | "GLfloat" | "GLsizei" | "GLboolean");
        let rule = by_rule.then(|| self.rules.for_param("meaning", name, param, &command.params)).flatten();
        match (rule, &param.class, param.base.as_str(), group) {
            (Some(rule), ..) => rule,
            (_, Some(class), ..) => format!("Name({})", class_name(class)),
            (_, _, "GLsync", _) => "Name(Sync)".to_owned(),
            (_, _, "GLboolean", _) => "Boolean".to_owned(),
            (_, _, "GLchar" | "GLcharARB", _) => "Character".to_owned(),
            (_, _, "GLbitfield", _) => format!("Bits({})", group.unwrap_or(0)),
            (_, _, "GLenum", _) | (_, _, "GLint" | "GLuint", Some(_)) => format!("Enum({})", group.unwrap_or(0)),
            _ => "Number".to_owned(),
        }
    }

    fn pass(&self, name: &str, command: &Command, param: &Param) -> String {
        if param.name == "return" || param.stars == 0 && !param.base.starts_with("GLDEBUGPROC") {
            return "Value".to_owned();
        }
        let direction = if param.constant { "In" } else { "Out" };
        let rule = self.rules.for_param("pass", name, param, &command.params);
        // The text rules go by parameter name, which outputs share.
        if let Some(rule) = rule.filter(|rule| param.constant || !rule.starts_with("Text")) {
            return rule.replace("InOrOut", direction);
        }
        // A `void *` counted in vertices is an array that GL reads later, whatever `len` says.
        let deferred = param.name == "pointer" && param.constant || param.stars > 1;
        match param.len.as_deref().filter(|_| !deferred).and_then(|len| stated_len(len, &command.params)) {
            Some(len) => format!("{direction}({len})"),
            None if param.constant => "Unknown".to_owned(),
            None => "Out(Unsized)".to_owned(),
        }
    }

    fn column(&self, name: &str, command: &Command, param: &Param) -> Result<Column> {
        let (element, element_scalar) = scalar(&param.base)?;
        let pointer = if param.constant { "*const " } else { "*mut " };
        let pass = self.pass(name, command, param);
        let (rust_type, scalar) = match param.stars {
            0 if param.base == "void" => ("()".to_owned(), "Void"),
            stars => {
                let is_address = stars > 1 || stars == 1 && pass == "Value";
                (pointer.repeat(stars) + element, if is_address { "Address" } else { element_scalar })
            }
        };
        let (abi_type, meaning) = (abi_type(param)?, self.meaning(name, command, param));
        Ok(Column { name: param.name.clone(), rust_type, abi_type, scalar, meaning, pass })
    }

    /// The command that does the same with the same arguments, preferring a core one.
    fn canonical<'a>(&'a self, name: &'a str) -> &'a str {
        let command = &self.registry.commands[name];
        if self.rules.for_command("distinct", name).count() > 0 {
            return name;
        }
        let shape = |command: &Command| -> Vec<_> {
            command.params.iter().map(|param| (scalar(&param.base).ok().map(|(_, s)| &s[1..]), param.stars)).collect()
        };
        let stem = split_vendor(name).0;
        let ruled = self.rules.last("alias", name).map(|vendor| stem.to_owned() + &vendor);
        let other = ruled.as_deref().or(command.alias.as_deref()).unwrap_or(stem);
        match self.registry.commands.get_key_value(other) {
            Some((other, alias)) if other != name && shape(alias) == shape(command) => self.canonical(other),
            _ => name,
        }
    }

    fn row(&self, name: &str, command: &Command) -> Result<Row> {
        let column = |param| self.column(name, command, param);
        let (params, result) =
            (command.params.iter().map(column).collect::<Result<Vec<_>>>()?, column(&command.result)?);
        let canonical = self.canonical(name);
        let mut traits = BTreeSet::new();
        for rule in self.rules.for_command("trait", name) {
            match rule.strip_prefix('-') {
                Some(cleared) => traits.remove(cleared),
                None => traits.insert(rule.to_owned()),
            };
        }
        let query = traits.contains("QUERY");
        let is_name = |column: &Column| column.meaning.starts_with("Name(");
        let unsized_pointer = params.iter().any(|param| param.pass == "Unknown" || param.pass == "Out(Unsized)");
        let creates = is_name(&result) || params.iter().any(|param| is_name(param) && param.pass.starts_with("Out"));
        let derived = [
            ("LEGACY", self.registry.commands[canonical].removed_from_core),
            ("CREATES", creates && !query),
            ("DELETES", name.starts_with("glDelete") && params.iter().any(is_name)),
            ("UNRECORDED", unsized_pointer && !query),
        ];
        traits.extend(derived.iter().filter(|(_, holds)| *holds).map(|(name, _)| (*name).to_owned()));
        let is_core = command.providers.iter().any(|provider| is_version(provider));
        ensure!(!(traits.contains("UNRECORDED") && is_core), "{name} needs a rule for its pointers");
        if !traits.contains("SETS_STATE") || !can_only_set_state(&traits, &params, &result) {
            traits.retain(|name| !["SETS_STATE", "NEVER_POPPED", "PER_TEXTURE_UNIT"].contains(&name.as_str()));
        }
        Ok(Row {
            name: name.to_owned(),
            params,
            result,
            canonical: canonical.to_owned(),
            kind: self.kind(name, canonical, &traits)?,
            traits,
            providers: command.providers.clone(),
            has_inlined_hook: self.rules.last("inline", name).is_some(),
            has_method: self.rules.last("method", name).is_some(),
        })
    }

    fn kind(&self, name: &str, canonical: &str, traits: &BTreeSet<String>) -> Result<Vec<String>> {
        let legacy = traits.contains("LEGACY").then(|| self.rules.last("legacy", name));
        ensure!(legacy != Some(None), "{name} needs a `legacy` rule");
        let subject = self.rules.last("subject", canonical).filter(|_| !traits.contains("GETS"));
        let is_offsets = |param: &Param| param.stars > 0 && ["GLintptr", "GLsizeiptr"].contains(&param.base.as_str());
        let fields = [
            self.registry.commands[name].params.iter().any(is_offsets).then(|| "takes_offset_arrays: true".to_owned()),
            self.rules.last("family", name).map(|family| format!("family: Family::{family}")),
            self.rules.last("encoding", name).map(|encoding| format!("encoding: Encoding::{encoding}")),
            self.rules.last("shape", name).map(|shape| format!("shape: ({shape})")),
            self.rules.last("effect", canonical).map(|effect| format!("effect: Effect::{effect}")),
            subject.map(|class| format!("bound_subject: Some({class})")),
            legacy.flatten().map(|feature| format!("legacy: Some(Legacy::{feature})")),
        ];
        Ok(fields.into_iter().flatten().collect())
    }
}

impl Table {
    pub fn build(registry: &Registry, rules: &Rules) -> Result<Self> {
        let defined: BTreeSet<&String> = registry.enums.values().flat_map(|entry| &entry.groups).collect();
        let params = registry.commands.values().flat_map(|command| command.params.iter().chain([&command.result]));
        let used: BTreeSet<&String> = params.filter_map(|param| param.group.as_ref()).collect();
        // Group 0, the empty name, stands for any enum.
        let groups = [String::new()].into_iter().chain(defined.intersection(&used).map(|&group| group.clone()));
        let builder = Builder { registry, rules, groups: groups.collect() };
        let rows = registry.commands.iter().map(|(name, command)| builder.row(name, command)).collect::<Result<_>>()?;
        rules.check_all_applied()?;
        Ok(Self { rows, groups: builder.groups })
    }
}
