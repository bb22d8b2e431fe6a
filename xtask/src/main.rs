//! `cargo xtask` regenerates gl-api's table, and the counts in the docs, from the Khronos registry and `rules.txt`.

mod coverage;
mod emit;
mod registry;
mod rules;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Where Debian's `khronos-api` package puts the registry.
const GL_XML: &str = "/usr/share/khronos-api/gl.xml";

fn generate() -> Result<Vec<(PathBuf, String)>> {
    let xml = std::fs::read_to_string(GL_XML).with_context(|| format!("cannot read {GL_XML}: install khronos-api"))?;
    let registry = registry::Registry::parse(&[&xml, include_str!("../supplement.xml")])?;
    let table = table::Table::build(&registry, &rules::Rules::parse(include_str!("../rules.txt"))?)?;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let page = root.join("docs/coverage.md");
    Ok(vec![
        (page.clone(), coverage::update(&std::fs::read_to_string(page)?, &table)?),
        (root.join("gl-api/src/generated/commands.rs"), emit::commands(&table)),
        (root.join("gl-api/src/generated/calls.rs"), emit::calls(&table)),
        (root.join("capture/preload/src/generated/hooks.rs"), emit::hooks(&table)),
        (root.join("gl-api/src/generated/enums.rs"), emit::enums(&registry, &table)),
    ])
}

fn main() -> Result<()> {
    for (path, text) in generate()? {
        // Touching an unchanged table would rebuild everything.
        if std::fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}

#[test]
fn the_committed_files_are_fresh() {
    for (path, text) in generate().unwrap() {
        assert!(std::fs::read_to_string(&path).unwrap() == text, "{} is stale: run `cargo xtask`", path.display());
    }
}
