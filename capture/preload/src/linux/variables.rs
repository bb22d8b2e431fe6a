//! Gives a library back its variables that are named like GL functions.
//!
//! Some loaders keep each entry point in a global of the function's own name. We are preloaded, so the dynamic linker
//! binds those names to our hooks, and the first store would crash. So each new object's relocations are put right.
//! That must come before its constructors, and the one thing that the C runtime calls by then is `__gmon_start__`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice::from_raw_parts;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glreel_os::memory::page_size;
use libc::dl_phdr_info;
use object::{LittleEndian, elf::*};

use super::dl::{self, is_variable};
use super::dlerror;
use super::elf::{ABI, Dyn, ProgramHeader, Sym};
use super::lookup::hook_of;
use crate::guard::shielded;

/// The byte order of every processor that we run on.
const LE: LittleEndian = LittleEndian;

/// A relocation that was bound to a hook, and may have meant a variable.
struct Relocation {
    object: *const c_char,
    name: &'static CStr,
    slot: *mut usize,
    is_read_only: bool,
    /// The bytes that the program holds a copy of, for a copy relocation.
    copied: Option<usize>,
    /// Where the object itself defines the name.
    own: Option<*mut c_void>,
    is_typed: bool,
}

/// # Safety
/// The object is loaded, and stays so while the relocations are used.
unsafe fn find_bound_to_hooks(object: &dl_phdr_info, found: &mut Vec<Relocation>) -> Option<()> {
    let (base, page) = (object.dlpi_addr as usize, page_size() as usize);
    // SAFETY: these are the tables that the dynamic linker has just used, at the addresses that it gave them.
    unsafe {
        let segments = from_raw_parts(object.dlpi_phdr.cast::<ProgramHeader<_>>(), object.dlpi_phnum.into());
        let segment = |kind| {
            let segment = segments.iter().find(|segment| segment.p_type.get(LE) == kind)?;
            let start = segment.p_vaddr.get(LE) as usize;
            Some(start..start + segment.p_memsz.get(LE) as usize)
        };
        let dynamic = (base + segment(PT_DYNAMIC)?.start) as *const Dyn<_>;
        let value = |tag: u32| {
            let entries =
                (0..).map(|at| &*dynamic.add(at)).map(|it| [it.d_tag, it.d_val].map(|word| word.get(LE) as usize));
            entries
                .take_while(|entry| entry[0] != DT_NULL as usize)
                .find(|entry| entry[0] == tag as usize)
                .map(|it| it[1])
        };
        // The dynamic linker adds the base only where the table can be written.
        let address = |tag| value(tag).map(|address| if address < base { address + base } else { address });
        let [start, size, relative] = ABI.relocations;
        let relocations = from_raw_parts(address(start)? as *const usize, value(size)? / size_of::<usize>());
        let (symbols, names) = (address(DT_SYMTAB)? as *const Sym<_>, address(DT_STRTAB)? as *const c_char);
        // Only whole pages are protected.
        let read_only = segment(PT_GNU_RELRO).map_or(0..0, |range| range.start..range.end / page * page);
        for relocation in relocations.chunks_exact(ABI.relocation_words).skip(value(relative).unwrap_or(0)) {
            let (offset, kind) = (relocation[0], (relocation[1] % (1 << ABI.type_bits)) as u32);
            let symbol = &*symbols.add(relocation[1] >> ABI.type_bits);
            if !ABI.address_types.contains(&kind) && kind != ABI.copy_type || symbol.st_type() == STT_FUNC {
                continue;
            }
            let name = names.add(symbol.st_name.get(LE) as usize);
            if !matches!(*name.cast::<u8>(), b'g' | b'e') {
                continue;
            }
            let (name, slot) = (CStr::from_ptr(name), (base + offset) as *mut usize);
            let Some(hook) = hook_of(name) else { continue };
            let copied = (kind == ABI.copy_type).then_some(symbol.st_size.get(LE) as usize);
            let is_bound = match copied {
                Some(size) => {
                    size == size_of::<usize>() && slot.read_unaligned() == hook.cast::<usize>().read_unaligned()
                }
                None => slot.read_unaligned() == hook as usize,
            };
            let is_own = symbol.st_shndx.get(LE) != SHN_UNDEF && copied.is_none();
            found.extend(is_bound.then(|| Relocation {
                object: object.dlpi_name,
                name,
                slot,
                is_read_only: read_only.contains(&offset),
                copied,
                own: is_own.then_some((base + symbol.st_value.get(LE) as usize) as *mut c_void),
                is_typed: symbol.st_type() == STT_OBJECT,
            }));
        }
    }
    Some(())
}

impl Relocation {
    /// The variable that the name would have been bound to without us.
    fn variable(&self) -> Option<*mut c_void> {
        let among_dependencies = || {
            // SAFETY: the loader keeps a terminated name for each object.
            let path = Some(unsafe { CStr::from_ptr(self.object) }).filter(|path| self.is_typed && !path.is_empty())?;
            let handle = dl::open(path, libc::RTLD_LAZY | libc::RTLD_NOLOAD)?;
            let found = dl::symbol(handle, self.name);
            // SAFETY: the handle is ours, and whoever is loading the object holds another.
            unsafe { libc::dlclose(handle) };
            found.filter(|&found| is_variable(found))
        };
        let global = dl::symbol(libc::RTLD_NEXT, self.name).filter(|&found| is_variable(found));
        global.or(self.own.filter(|_| self.is_typed)).or_else(among_dependencies)
    }

    fn rebind(&self) -> Option<()> {
        let (variable, page) = (self.variable()?, (self.slot as u64 / page_size() * page_size()) as *mut c_void);
        // SAFETY: the slot is the dynamic linker's to write, and a copied variable is as large as its copy.
        unsafe {
            let protect = |access| !self.is_read_only || libc::mprotect(page, 1, access) == 0;
            protect(libc::PROT_READ | libc::PROT_WRITE).then_some(())?;
            self.slot
                .write_unaligned(self.copied.map_or(variable as usize, |_| variable.cast::<usize>().read_unaligned()));
            protect(libc::PROT_READ).then_some(())
        }
    }
}

/// Looks at the objects that were loaded since the last look. All of them are relocated before any is initialised.
pub fn rebind_new() {
    /// How many objects had ever been loaded.
    static SEEN: AtomicU64 = AtomicU64::new(0);
    unsafe extern "C" fn list(object: *mut dl_phdr_info, _: usize, objects: *mut c_void) -> c_int {
        // SAFETY: the loader passes a description, and the data is the list below.
        let (object, objects) = unsafe { (*object, &mut *objects.cast::<Vec<dl_phdr_info>>()) };
        let is_new = object.dlpi_adds != SEEN.load(Relaxed);
        objects.extend(is_new.then_some(object));
        c_int::from(!is_new)
    }
    let (mut objects, mut found) = (Vec::<dl_phdr_info>::new(), Vec::new());
    // SAFETY: the callback has the signature that it needs.
    unsafe { libc::dl_iterate_phdr(Some(list), (&raw mut objects).cast()) };
    let Some(loaded) = objects.first().map(|object| object.dlpi_adds) else { return };
    // New objects are added at the end.
    for object in objects.iter().rev().take(loaded.saturating_sub(SEEN.swap(loaded, Relaxed)) as usize) {
        // SAFETY: this runs within the loader, which lets no other thread load or unload meanwhile.
        unsafe { find_bound_to_hooks(object, &mut found) };
    }
    if !found.is_empty() {
        dlerror::preserving(|| found.iter().for_each(|relocation| _ = relocation.rebind()));
    }
}

/// Each object's `_init` calls this if it exists. A program that is built for gprof has its own.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    shielded(rebind_new);
}
