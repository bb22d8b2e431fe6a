//! Builds the library for each width of program. The binary carries them inside it, because `cargo install` installs only
//! binaries.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn variable(name: &str) -> String {
    env::var(name).expect("Cargo sets it")
}

/// The target of the 32-bit programs that run beside this target's own, if its standard library is installed.
fn other_target(own: &str) -> Option<String> {
    let other = own.starts_with("x86_64-").then(|| own.replacen("x86_64", "i686", 1))?;
    println!("cargo::rustc-env=OTHER_TARGET={other}");
    let asked = Command::new(variable("RUSTC")).args(["--print", "target-libdir", "--target", &other]).output().ok()?;
    let folder = PathBuf::from(String::from_utf8(asked.stdout).ok()?.trim());
    // `rustup target add` lists the target in this file.
    let components = folder.ancestors().nth(2)?.join("components");
    if components.exists() {
        println!("cargo::rerun-if-changed={}", components.display());
    }
    folder.exists().then_some(other)
}

/// Gives each target's library, or `None` if any does not build.
fn build(targets: &[&String], root: &Path, out: &Path) -> Option<Vec<Vec<u8>>> {
    // This lies beside the profiles' folders, so that debug and check builds share one library.
    let folder = out.ancestors().nth(4).unwrap_or(out).join("library");
    // Optimising its thousands of hooks takes minutes.
    let profile = if variable("OPT_LEVEL") == "0" { "preload-dev" } else { "preload" };
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["build", "--package", "glreel-preload", "--profile", profile, "--target-dir"]).arg(&folder);
    cargo.args(targets.iter().flat_map(|target| ["--target", target]));
    let name = if variable("CARGO_CFG_TARGET_OS") == "windows" {
        // Microsoft's C runtime may be missing beside a program, or be another version.
        let flags = env::var("CARGO_ENCODED_RUSTFLAGS").into_iter().filter(|flags| !flags.is_empty());
        let flags = Vec::from_iter(flags.chain(["-Ctarget-feature=+crt-static".to_owned()]));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1F"));
        "glreel_preload.dll"
    } else {
        "libglreel_preload.so"
    };
    cargo.current_dir(root).env("CARGO_BUILD_BUILD_DIR", &folder).status().ok()?.success().then_some(())?;
    targets.iter().map(|target| fs::read(folder.join(target).join(profile).join(name)).ok()).collect()
}

fn main() {
    let (root, out) = (Path::new(&variable("CARGO_MANIFEST_DIR")).join(".."), PathBuf::from(variable("OUT_DIR")));
    let own = variable("TARGET");
    let both = other_target(&own).filter(|_| !cfg!(clippy)).and_then(|other| {
        build(&[&own, &other], &root, &out).or_else(|| {
            println!("cargo::warning=the library for {other} did not build, so 32-bit programs cannot be captured");
            None
        })
    });
    // Clippy has an `OUT_DIR` of its own, and links nothing.
    let libraries = both.or_else(|| if cfg!(clippy) { Some(Vec::new()) } else { build(&[&own], &root, &out) });
    let mut libraries = libraries.expect("the library builds").into_iter();
    for name in ["own-width", "other-width"] {
        fs::write(out.join(name), libraries.next().unwrap_or_default()).expect("`OUT_DIR` can be written");
    }
    for source in ["capture/preload", "capture/link", "os/src", "stream/src", "gl-api/src", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
}
