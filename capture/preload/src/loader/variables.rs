//! Gives a library back its variables that are named like GL functions.
//!
//! Some loaders keep each entry point in a global of the function's own name. We are preloaded, so the dynamic linker
//! binds those names to our hooks, and the first store would crash. So each new object's relocations are put right.
//! That must come before its constructors, and the one thing that the C runtime calls by then is `__gmon_start__`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

use super::{dl, dlerror, hook};
use crate::guard::shielded;
use crate::memory::PAGE;

// From elf.h.
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_RELACOUNT: u64 = 0x6FFF_FFF9;
const R_X86_64_64: u32 = 1;
const R_X86_64_COPY: u32 = 5;
const R_X86_64_GLOB_DAT: u32 = 6;
const STT_OBJECT: u8 = 1;
const STT_FUNC: u8 = 2;

/// Whether an address that a look-up gave is that of a variable.
pub fn is_variable(address: *mut c_void) -> bool {
    const RTLD_DL_SYMENT: c_int = 1;
    let (mut info, mut symbol) = (std::mem::MaybeUninit::uninit(), null_mut());
    // SAFETY: with this flag, `symbol` receives an entry of a loaded object's symbol table, or stays null.
    unsafe {
        libc::dladdr1(address, info.as_mut_ptr(), &mut symbol, RTLD_DL_SYMENT);
        symbol.cast::<Elf64_Sym>().as_ref().is_some_and(|symbol| symbol.st_info & 0xF == STT_OBJECT)
    }
}

/// A relocation that was bound to a hook, and may have meant a variable.
struct Suspect {
    object: *const c_char,
    name: &'static CStr,
    slot: *mut u64,
    is_read_only: bool,
    /// The bytes that the program holds a copy of, if it is that kind.
    copied: Option<usize>,
    /// Where the object itself defines the name.
    own: Option<*mut c_void>,
    is_typed: bool,
}

/// # Safety
/// The object is loaded, and stays so while the suspects are used.
unsafe fn find_suspects(object: &dl_phdr_info, suspects: &mut Vec<Suspect>) -> Option<()> {
    let base = object.dlpi_addr;
    // SAFETY: these are the tables that the dynamic linker has just used, at the addresses that it gave them.
    unsafe {
        let segments = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
        let segment = |kind| segments.iter().find(|segment| segment.p_type == kind);
        let dynamic = (base + segment(libc::PT_DYNAMIC)?.p_vaddr) as *const [u64; 2];
        let entry = |tag| (0..).map(|at| *dynamic.add(at)).take_while(|it| it[0] != 0).find(|it| it[0] == tag);
        // The dynamic linker adds the base only where the table can be written.
        let address = |tag| entry(tag).map(|[_, address]| if address < base { address + base } else { address });
        let all = std::slice::from_raw_parts(address(DT_RELA)? as *const [u64; 3], entry(DT_RELASZ)?[1] as usize / 24);
        let (symbols, names) = (address(DT_SYMTAB)? as *const Elf64_Sym, address(DT_STRTAB)? as *const c_char);
        for &[offset, info, _] in all.iter().skip(entry(DT_RELACOUNT).map_or(0, |[_, relative]| relative as usize)) {
            let (kind, symbol) = (info as u32, &*symbols.add((info >> 32) as usize));
            if !matches!(kind, R_X86_64_64 | R_X86_64_GLOB_DAT | R_X86_64_COPY) || symbol.st_info & 0xF == STT_FUNC {
                continue;
            }
            let name = names.add(symbol.st_name as usize);
            if !matches!(*name as u8, b'g' | b'e') {
                continue;
            }
            let (name, slot) = (CStr::from_ptr(name), (base + offset) as *mut u64);
            let Some(hook) = hook(name) else { continue };
            let copied = (kind == R_X86_64_COPY).then_some(symbol.st_size as usize);
            let is_bound = match copied {
                Some(size) => size == 8 && slot.read_unaligned() == hook.cast::<u64>().read_unaligned(),
                None => slot.read_unaligned() == hook as u64,
            };
            // Only whole pages are protected.
            let protects = |it: &Elf64_Phdr| (it.p_vaddr..(it.p_vaddr + it.p_memsz) / PAGE * PAGE).contains(&offset);
            suspects.extend(is_bound.then(|| Suspect {
                object: object.dlpi_name,
                name,
                slot,
                is_read_only: segment(libc::PT_GNU_RELRO).is_some_and(protects),
                copied,
                own: (symbol.st_shndx != 0 && copied.is_none()).then_some((base + symbol.st_value) as *mut c_void),
                is_typed: symbol.st_info & 0xF == STT_OBJECT,
            }));
        }
    }
    Some(())
}

impl Suspect {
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
        let (variable, page) = (self.variable()?, (self.slot as u64 / PAGE * PAGE) as *mut c_void);
        // SAFETY: the slot is the dynamic linker's to write, and a copied variable is as large as its copy.
        unsafe {
            let protect = |access| !self.is_read_only || libc::mprotect(page, PAGE as usize, access) == 0;
            protect(libc::PROT_READ | libc::PROT_WRITE).then_some(())?;
            self.slot.write_unaligned(self.copied.map_or(variable as u64, |_| variable.cast::<u64>().read_unaligned()));
            protect(libc::PROT_READ).then_some(())
        }
    }
}

/// Looks at the objects that were loaded since it last did. All of them are relocated before any is initialised.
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
    let (mut objects, mut suspects) = (Vec::<dl_phdr_info>::new(), Vec::new());
    // SAFETY: the callback has the signature that it needs.
    unsafe { libc::dl_iterate_phdr(Some(list), (&raw mut objects).cast()) };
    let Some(loaded) = objects.first().map(|object| object.dlpi_adds) else { return };
    // New objects are added at the end.
    for object in objects.iter().rev().take(loaded.saturating_sub(SEEN.swap(loaded, Relaxed)) as usize) {
        // SAFETY: this runs within the loader, which lets no other thread load or unload meanwhile.
        unsafe { find_suspects(object, &mut suspects) };
    }
    if !suspects.is_empty() {
        dlerror::preserving(|| suspects.iter().for_each(|suspect| _ = suspect.rebind()));
    }
}

/// Each object's `_init` calls this if it exists. A program that is built for gprof has its own.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    shielded(rebind_new);
}
