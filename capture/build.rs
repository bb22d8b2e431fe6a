//! Builds the preloaded library, which the binary carries inside it because `cargo install` installs only binaries.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    let variable = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let (root, out, triple) = (variable("CARGO_MANIFEST_DIR").join(".."), variable("OUT_DIR"), variable("TARGET"));
    // Beside the profiles' folders, so that debug, release and check builds share one optimised library.
    let target = out.ancestors().nth(4).unwrap_or(&out).join("library");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--package", "glreel-preload", "--profile", "preload", "--target"])
        .arg(&triple)
        .arg("--target-dir")
        .arg(&target)
        .current_dir(&root)
        .env("CARGO_BUILD_BUILD_DIR", &target)
        // Clippy lints the library as a member of the workspace, and need not be run on it twice.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("Cargo can be run");
    assert!(status.success(), "the preloaded library did not build");
    std::fs::copy(target.join(triple).join("preload/libglreel_preload.so"), out.join("library.so"))
        .expect("it was built");
    for source in ["capture/preload", "capture/link", "stream/src", "gl-api/src", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
}
