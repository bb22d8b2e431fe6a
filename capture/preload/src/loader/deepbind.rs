//! Plug-ins opened with `RTLD_DEEPBIND` look in their own dependencies first, and would go straight to libGL.
//!
//! So we open, with the same flag, an empty library that depends on the plug-in and then on us. The plug-in's scope
//! is then what it would have been, with our hooks just after the plug-in itself, and before its constructors run.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, memfd_create};

use super::dl::{self, Object};

/// An x86-64 ELF library with no code and no symbols, that needs these two.
fn library_needing(first: &CStr, second: &CStr) -> Vec<u8> {
    const DYNAMIC: u64 = 64 + 3 * 56;
    const DYNAMIC_SIZE: u64 = 8 * 16;
    const SYMBOLS: u64 = DYNAMIC + DYNAMIC_SIZE;
    const HASH: u64 = SYMBOLS + 24;
    const STRINGS: u64 = HASH + 16;
    let strings = [&[0], first.to_bytes_with_nul(), second.to_bytes_with_nul()].concat();
    let (strings_size, second_name) = (strings.len() as u64, first.count_bytes() as u64 + 2);
    let segment = |kind: u32, at: u64, size: u64, align: u64| {
        [u64::from(kind) | u64::from(libc::PF_R | libc::PF_W) << 32, at, at, at, size, size, align]
    };
    let words = [
        // The file header: identity, a shared object for x86-64, and three program headers at 64.
        &[0x0001_0102_464c_457f, 0, 3 | 62 << 16 | 1 << 32, 0, 64, 0, 64 << 32 | 56 << 48, 3][..],
        &segment(libc::PT_LOAD, 0, STRINGS + strings_size, 4096),
        &segment(libc::PT_DYNAMIC, DYNAMIC, DYNAMIC_SIZE, 8),
        &segment(libc::PT_GNU_STACK, 0, 0, 16),
        // DT_NEEDED twice, DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT and DT_NULL.
        &[1, 1, 1, second_name, 4, HASH, 5, STRINGS, 6, SYMBOLS, 10, strings_size, 11, 24, 0, 0],
        // The null symbol, and a hash table of one empty bucket.
        &[0, 0, 0, 1 | 1 << 32, 0],
    ];
    words.concat().into_iter().flat_map(u64::to_le_bytes).chain(strings).collect()
}

/// glibc's `Dl_serinfo` and `Dl_serpath`.
#[repr(C)]
struct SearchInfo {
    size: usize,
    count: c_uint,
    paths: [(*const c_char, u64); 0],
}

fn path_of(text: *const c_char) -> PathBuf {
    // SAFETY: callers pass terminated strings from the loader.
    OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()).into()
}

/// The folders that a `dlopen` by this object searches, with its `RUNPATH`.
fn search_path(caller: &Object) -> Vec<PathBuf> {
    let mut sizes = SearchInfo { size: 0, count: 0, paths: [] };
    // SAFETY: this is the sequence that dlinfo(3) prescribes, on a buffer of the size that it asked for.
    unsafe {
        libc::dlinfo(caller.handle(), libc::RTLD_DI_SERINFOSIZE, (&raw mut sizes).cast());
        let mut buffer = vec![0u64; sizes.size.max(size_of::<SearchInfo>()).div_ceil(8)];
        let (info, count) = (buffer.as_mut_ptr().cast::<SearchInfo>(), sizes.count as usize);
        info.write(sizes);
        libc::dlinfo(caller.handle(), libc::RTLD_DI_SERINFO, info.cast());
        let paths = (&raw const (*info).paths).cast::<[*const c_char; 2]>();
        (0..count).map(|at| path_of((*paths.add(at))[0])).collect()
    }
}

/// The file that the caller means, since the empty library has neither its `RUNPATH` nor its `$ORIGIN`.
fn resolve(name: &CStr, caller: &Object) -> Option<CString> {
    let path = Path::new(OsStr::from_bytes(name.to_bytes()));
    let resolved = if let Ok(rest) = path.strip_prefix("$ORIGIN").or(path.strip_prefix("${ORIGIN}")) {
        let own =
            Some(path_of(caller.name)).filter(|own| own.is_absolute()).or_else(|| std::env::current_exe().ok())?;
        Some(own.with_file_name(rest))
    } else if name.to_bytes().contains(&b'/') {
        None
    } else {
        search_path(caller).into_iter().map(|folder| folder.join(path)).find(|file| file.is_file())
    };
    CString::new(resolved.unwrap_or_else(|| path.into()).into_os_string().into_vec()).ok()
}

/// The plug-in's handle. With `None` the real `dlopen` takes over, and gives the program its own error if it fails.
pub fn open(name: &CStr, flags: c_int, caller: &Object) -> Option<*mut c_void> {
    let path = resolve(name, caller)?;
    if let Some(loaded) = dl::open(&path, flags | libc::RTLD_NOLOAD) {
        return Some(loaded);
    }
    // SAFETY: the loader keeps a terminated name for each object.
    let library = library_needing(&path, unsafe { CStr::from_ptr(Object::ours()?.name) });
    glreel_link::may_write(library.len()).then_some(())?;
    let mut file = std::fs::File::from(memfd_create("glreel-deepbind", MemfdFlags::CLOEXEC).ok()?);
    file.write_all(&library).ok()?;
    let empty = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()?;
    // Once all is bound the empty library can go, and the plug-in can be unloaded as usual.
    let bound = dl::open(&empty, libc::RTLD_NOW | libc::RTLD_DEEPBIND);
    if bound.is_none() && flags & libc::RTLD_LAZY != 0 {
        dl::open(&empty, libc::RTLD_LAZY | libc::RTLD_DEEPBIND)?;
        // The loader knows the library by this descriptor's number, which must not come up again.
        std::mem::forget(file);
    }
    let plugin = dl::open(&path, flags | libc::RTLD_NOLOAD);
    // SAFETY: the handle is ours, and the plug-in is held by its own.
    bound.map(|empty| unsafe { libc::dlclose(empty) });
    plugin
}
