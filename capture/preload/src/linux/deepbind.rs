//! Plug-ins opened with `RTLD_DEEPBIND` look in their own dependencies first, and would go straight to libGL.
//!
//! So we open, with the same flag, an empty library that depends on the plug-in and then on us. The plug-in's scope
//! is then what it would have been, with our hooks just after the plug-in itself, and before its constructors run.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{io::Write, os::fd::AsRawFd};

use glreel_os::files;
use object::{LittleEndian as Le, U16, U32, bytes_of, bytes_of_slice, elf::*};

use super::dl::{self, LinkMap};
use super::elf::{ABI, Dyn, FileHeader, ProgramHeader, Sym, Word};

/// An ELF library with no code and no symbols, that needs these two.
fn library_needing(first: &CStr, second: &CStr) -> Vec<u8> {
    const fn size<T>() -> u64 {
        size_of::<T>() as u64
    }
    const SEGMENTS: u64 = size::<FileHeader<Le>>();
    const DYNAMIC: u64 = SEGMENTS + size::<[ProgramHeader<Le>; 3]>();
    const SYMBOLS: u64 = DYNAMIC + size::<[Dyn<Le>; 8]>();
    const HASH: u64 = SYMBOLS + size::<Sym<Le>>();
    const STRINGS: u64 = HASH + size::<[u32; 4]>();
    let (half, word, long) =
        (|value| U16::new(Le, value), |value| U32::new(Le, value), |value: u64| Word::new(Le, value as _));
    let strings = [&[0], first.to_bytes_with_nul(), second.to_bytes_with_nul()].concat();
    let segments = [
        (PT_LOAD, 0, STRINGS + strings.len() as u64, glreel_os::memory::page_size()),
        (PT_DYNAMIC, DYNAMIC, SYMBOLS - DYNAMIC, 8),
        (PT_GNU_STACK, 0, 0, 16),
    ];
    #[rustfmt::skip]
    let segments = segments.map(|(kind, at, len, align)| ProgramHeader {
        p_type: word(kind), p_flags: word(PF_R | PF_W), p_offset: long(at), p_vaddr: long(at), p_paddr: long(at),
        p_filesz: long(len), p_memsz: long(len), p_align: long(align),
    });
    #[rustfmt::skip]
    let header = FileHeader {
        e_ident: Ident {
            magic: ELFMAG, class: ABI.class, data: ELFDATA2LSB, version: EV_CURRENT, os_abi: ELFOSABI_NONE,
            abi_version: 0, padding: [0; 7],
        },
        e_type: half(ET_DYN), e_machine: half(ABI.machine), e_version: word(EV_CURRENT.into()), e_entry: long(0),
        e_flags: word(0), e_ehsize: half(SEGMENTS as u16),
        e_phoff: long(SEGMENTS), e_phentsize: half(size_of_val(&segments[0]) as u16), e_phnum: half(3),
        e_shoff: long(0), e_shentsize: half(0), e_shnum: half(0), e_shstrndx: half(0),
    };
    #[rustfmt::skip]
    let dynamic = [
        (DT_NEEDED, 1), (DT_NEEDED, first.count_bytes() as u64 + 2), (DT_HASH, HASH), (DT_STRTAB, STRINGS),
        (DT_SYMTAB, SYMBOLS), (DT_STRSZ, strings.len() as u64), (DT_SYMENT, HASH - SYMBOLS), (DT_NULL, 0),
    ];
    let dynamic = dynamic.map(|(tag, value)| Dyn { d_tag: long(tag.into()), d_val: long(value) });
    // The only symbol is the null one, and the hash table has one empty bucket.
    let (symbol, hash) = (Sym::<Le>::default(), [1, 1, 0, 0].map(word));
    let (tables, symbols) =
        ([bytes_of_slice(&segments), bytes_of_slice(&dynamic)], [bytes_of(&symbol), bytes_of_slice(&hash)]);
    [bytes_of(&header), &tables.concat(), &symbols.concat(), &strings].concat()
}

/// glibc's `Dl_serinfo` and `Dl_serpath`.
#[repr(C)]
struct SearchInfo {
    size: usize,
    count: c_uint,
    paths: [(*const c_char, c_uint); 0],
}

fn path_of(text: *const c_char) -> PathBuf {
    // SAFETY: callers pass terminated strings from the loader.
    OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()).into()
}

/// The folders that a `dlopen` by this object searches, with its `RUNPATH`.
fn search_path(caller: &LinkMap) -> Vec<PathBuf> {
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
fn resolve(name: &CStr, caller: &LinkMap) -> Option<CString> {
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
pub fn open(name: &CStr, flags: c_int, caller: &LinkMap) -> Option<*mut c_void> {
    let path = resolve(name, caller)?;
    if let Some(loaded) = dl::open(&path, flags | libc::RTLD_NOLOAD) {
        return Some(loaded);
    }
    // SAFETY: the loader keeps a terminated name for each object.
    let library = library_needing(&path, unsafe { CStr::from_ptr(LinkMap::ours()?.name) });
    files::size_limit_allows(library.len()).then_some(())?;
    let mut file = files::in_memory("glreel-deepbind").ok()?;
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
