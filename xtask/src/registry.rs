//! The Khronos registry as written, before any rule corrects it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

#[derive(Default)]
pub struct Registry {
    pub commands: BTreeMap<String, Command>,
    pub enums: BTreeMap<String, Enum>,
}

pub struct Command {
    pub result: Param,
    pub params: Vec<Param>,
    pub alias: Option<String>,
    /// The versions and extensions that bring it.
    pub providers: Vec<String>,
    pub removed_from_core: bool,
}

pub struct Param {
    pub name: String,
    /// The C type with no `const` or `*`.
    pub base: String,
    pub stars: usize,
    pub constant: bool,
    pub len: Option<String>,
    pub group: Option<String>,
    pub class: Option<String>,
}

pub struct Enum {
    pub value: u32,
    pub groups: Vec<String>,
    pub in_core_version: bool,
}

pub fn is_version(provider: &str) -> bool {
    provider.starts_with("GL_VERSION_") || provider.starts_with("GL_ES_VERSION_")
}

fn children<'a, 'input>(node: Node<'a, 'input>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.children().filter(move |child| child.has_tag_name(tag))
}

fn attribute(node: Node, name: &str) -> Option<String> {
    node.attribute(name).map(str::to_owned)
}

fn parse_param(node: Node) -> Result<Param> {
    let name = children(node, "name").next().and_then(|name| name.text()).context("a parameter has no name")?;
    let declaration: String =
        node.children().filter(|child| !child.has_tag_name("name")).filter_map(|child| child.text()).collect();
    Ok(Param {
        name: name.to_owned(),
        base: declaration.replace("const", "").replace('*', "").trim().to_owned(),
        stars: declaration.matches('*').count(),
        constant: declaration.contains("const"),
        len: attribute(node, "len"),
        group: attribute(node, "group"),
        class: attribute(node, "class"),
    })
}

impl Registry {
    pub fn parse(texts: &[&str]) -> Result<Self> {
        let mut registry = Self::default();
        for text in texts {
            let document = Document::parse(text)?;
            let root = document.root_element();
            registry.add_enums(root);
            registry.add_commands(root)?;
            let extensions = children(root, "extensions").flat_map(|list| children(list, "extension"));
            children(root, "feature").chain(extensions).for_each(|provider| registry.add_provider(provider));
        }
        Ok(registry)
    }

    fn add_enums(&mut self, root: Node) {
        for node in children(root, "enums").flat_map(|block| children(block, "enum")) {
            let text = node.attribute("value").unwrap_or_default();
            // Negative and 64-bit constants are never passed as a GLenum.
            let Ok(value) = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16))
            else {
                continue;
            };
            let groups = node.attribute("group").into_iter().flat_map(|list| list.split(',')).map(str::to_owned);
            let entry = Enum { value, groups: groups.collect(), in_core_version: false };
            self.enums.entry(attribute(node, "name").unwrap_or_default()).or_insert(entry);
        }
    }

    fn add_commands(&mut self, root: Node) -> Result<()> {
        for node in children(root, "commands").flat_map(|block| children(block, "command")) {
            let mut result = parse_param(children(node, "proto").next().context("a command has no prototype")?)?;
            let name = std::mem::replace(&mut result.name, "return".to_owned());
            let params = children(node, "param").map(parse_param).collect::<Result<_>>()?;
            let alias = children(node, "alias").next().and_then(|alias| attribute(alias, "name"));
            self.commands.insert(name, Command { result, params, alias, providers: vec![], removed_from_core: false });
        }
        Ok(())
    }

    fn add_provider(&mut self, provider: Node) {
        let name = provider.attribute("name").unwrap_or_default();
        let desktop = provider.attribute("api") == Some("gl");
        let mut seen = BTreeSet::new();
        for block in provider.children() {
            for item in block.children() {
                let item_name = item.attribute("name").unwrap_or_default();
                if let Some(entry) = self.enums.get_mut(item_name) {
                    entry.in_core_version |= is_version(name);
                }
                let Some(command) = self.commands.get_mut(item_name) else { continue };
                if desktop {
                    // Versions are in order, so one that brings a command back (glGetPointerv) has the last word.
                    command.removed_from_core =
                        block.has_tag_name("remove") || block.attribute("profile") == Some("compatibility");
                }
                if block.has_tag_name("require") && seen.insert(item_name) {
                    command.providers.push(name.to_owned());
                }
            }
        }
    }
}
