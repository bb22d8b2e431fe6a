fn main() {
    // The address of a hook must be our own, even where an earlier preload has a function of the same name.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic-functions");
}
