//! Builds the preloaded library, which the binary carries inside it because `cargo install` installs only binaries.

use std::{env, path::PathBuf, process::Command};

fn main() {
    let variable = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let (root, out, triple) = (variable("CARGO_MANIFEST_DIR").join(".."), variable("OUT_DIR"), variable("TARGET"));
    // Clippy has an `OUT_DIR` of its own, and links nothing.
    if cfg!(clippy) {
        return std::fs::write(out.join("library.so"), []).expect("`OUT_DIR` can be written");
    }
    // This lies beside the profiles' folders, so that debug and check builds share one library.
    let target = out.ancestors().nth(4).unwrap_or(&out).join("library");
    // Optimising its thousands of hooks takes minutes.
    let profile = if variable("OPT_LEVEL").as_os_str() == "0" { "preload-dev" } else { "preload" };
    let status = Command::new(variable("CARGO"))
        .args(["build", "--package", "glreel-preload", "--profile", profile, "--target"])
        .arg(&triple)
        .arg("--target-dir")
        .arg(&target)
        .current_dir(&root)
        .env("CARGO_BUILD_BUILD_DIR", &target)
        .status()
        .expect("Cargo can be run");
    assert!(status.success(), "the preloaded library did not build");
    std::fs::copy(target.join(triple).join(profile).join("libglreel_preload.so"), out.join("library.so"))
        .expect("the library was built");
    for source in ["capture/preload", "capture/link", "os/src", "stream/src", "gl-api/src", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
}
