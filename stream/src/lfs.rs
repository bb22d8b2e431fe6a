//! Recognises the text that stands in a checkout in place of a file which Git LFS has not fetched.

/// The first line of every pointer, by the specification of Git LFS.
const VERSION: &[u8] = b"version https://git-lfs.github.com/spec/";

/// A file that is only a pointer.
#[derive(Debug, thiserror::Error)]
#[error("it is a Git LFS pointer, and not the file itself; run `git lfs pull`")]
pub struct Pointer;

/// Takes at least the first 64 bytes of a file, or all of a shorter one.
pub fn check(start: &[u8]) -> Result<(), Pointer> {
    if start.starts_with(VERSION) { Err(Pointer) } else { Ok(()) }
}
