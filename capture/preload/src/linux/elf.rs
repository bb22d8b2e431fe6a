//! ELF as this processor has it.

#[cfg(target_pointer_width = "32")]
pub use object::{
    U32 as Word,
    elf::{Dyn32 as Dyn, FileHeader32 as FileHeader, ProgramHeader32 as ProgramHeader, Sym32 as Sym},
};
#[cfg(target_pointer_width = "64")]
pub use object::{
    U64 as Word,
    elf::{Dyn64 as Dyn, FileHeader64 as FileHeader, ProgramHeader64 as ProgramHeader, Sym64 as Sym},
};

use std::ffi::CStr;

use object::elf::*;

pub struct Abi {
    pub machine: u16,
    pub class: u8,
    /// The tags for the address, the size, and the number of relative ones among the relocations.
    pub relocations: [u32; 3],
    /// The words in a relocation. The first is its offset, and the second holds its symbol above its type.
    pub relocation_words: usize,
    pub type_bits: u32,
    /// The types that store a symbol's address.
    pub address_types: [u32; 2],
    pub copy_type: u32,
    /// The versions under which every glibc for the processor has the functions that we hook, and has today's `dlopen`.
    pub versions: [&'static CStr; 2],
}

const X86_64: Abi = Abi {
    machine: EM_X86_64,
    class: ELFCLASS64,
    relocations: [DT_RELA, DT_RELASZ, DT_RELACOUNT],
    relocation_words: 3,
    type_bits: 32,
    address_types: [R_X86_64_64, R_X86_64_GLOB_DAT],
    copy_type: R_X86_64_COPY,
    versions: [c"GLIBC_2.2.5"; 2],
};

const AARCH64: Abi = Abi {
    machine: EM_AARCH64,
    address_types: [R_AARCH64_ABS64, R_AARCH64_GLOB_DAT],
    copy_type: R_AARCH64_COPY,
    versions: [c"GLIBC_2.17"; 2],
    ..X86_64
};

const X86: Abi = Abi {
    machine: EM_386,
    class: ELFCLASS32,
    relocations: [DT_REL, DT_RELSZ, DT_RELCOUNT],
    relocation_words: 2,
    type_bits: 8,
    address_types: [R_386_32, R_386_GLOB_DAT],
    copy_type: R_386_COPY,
    versions: [c"GLIBC_2.0", c"GLIBC_2.1"],
};

pub const ABI: Abi = if cfg!(target_arch = "x86") {
    X86
} else if cfg!(target_arch = "aarch64") {
    AARCH64
} else {
    X86_64
};
