//! Reads the export and import tables of a loaded module. This takes no lock of the loader's.

use std::ffi::{CStr, c_void};
use std::{io, path::PathBuf, ptr::null_mut};

use object::{LittleEndian as Le, pe::*};
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::Memory::{MEM_IMAGE, MEMORY_BASIC_INFORMATION, VirtualQuery};

#[cfg(target_pointer_width = "32")]
type Headers = ImageNtHeaders32;
#[cfg(target_pointer_width = "64")]
type Headers = ImageNtHeaders64;

const BY_ORDINAL: usize = 1 << (usize::BITS - 1);

/// A module, by its base address. It has to stay loaded while it is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Image(pub usize);

/// An entry of an import address table.
pub struct Import {
    pub slot: *mut usize,
    /// `None` for an import by ordinal, and where the linker kept no names, as Borland's does.
    pub name: Option<&'static CStr>,
}

impl Image {
    /// The module that an address lies in.
    pub fn at(address: usize) -> Option<Self> {
        let mut region = MEMORY_BASIC_INFORMATION::default();
        // SAFETY: the call writes only to `region`.
        unsafe { VirtualQuery(address as _, &mut region, size_of_val(&region)) };
        (region.Type == MEM_IMAGE).then_some(Self(region.AllocationBase as usize))
    }

    pub fn ours() -> Self {
        unsafe extern "C" {
            /// Both Microsoft's linker and GNU's define it.
            static __ImageBase: u8;
        }
        Self(&raw const __ImageBase as usize)
    }

    pub fn handle(self) -> *mut c_void {
        self.0 as _
    }

    pub fn path(self) -> io::Result<PathBuf> {
        // SAFETY: the length is the buffer's.
        glreel_os::path_from(|buffer, len| unsafe { GetModuleFileNameW(self.handle(), buffer, len) })
    }

    /// Keeps the module loaded for good. False if it is gone.
    pub fn pin(self) -> bool {
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        // SAFETY: with that flag, the name is only an address.
        unsafe { GetModuleHandleExW(flags, self.0 as _, &mut null_mut()) != 0 }
    }

    fn pointer<T>(self, offset: u32) -> *mut T {
        (self.0 + offset as usize) as _
    }

    /// # Safety
    /// The module holds a string there.
    unsafe fn text(self, offset: u32) -> &'static CStr {
        // SAFETY: passed on from the caller.
        unsafe { CStr::from_ptr(self.pointer(offset)) }
    }

    /// `None` too for a module of the other width, as an assembly of .NET may be.
    fn directory<T>(self, index: usize) -> Option<*const T> {
        let magic = if usize::BITS == 32 { IMAGE_NT_OPTIONAL_HDR32_MAGIC } else { IMAGE_NT_OPTIONAL_HDR64_MAGIC };
        // SAFETY: the loader has checked the headers, which the directories follow.
        unsafe {
            let headers = self.pointer::<Headers>((*self.pointer::<ImageDosHeader>(0)).e_lfanew.get(Le));
            let optional = &(*headers).optional_header;
            (optional.magic.get(Le) == magic && index < optional.number_of_rva_and_sizes.get(Le) as usize)
                .then_some(())?;
            let offset = (*headers.add(1).cast::<ImageDataDirectory>().add(index)).virtual_address.get(Le);
            (offset != 0).then(|| self.pointer::<T>(offset).cast_const())
        }
    }

    /// The name that the module gives itself, in lower case.
    pub fn name(self) -> Option<String> {
        let table = self.directory::<ImageExportDirectory>(IMAGE_DIRECTORY_ENTRY_EXPORT)?;
        // SAFETY: the table is the module's.
        Some(unsafe { self.text(table.read_unaligned().name.get(Le)) }.to_string_lossy().to_lowercase())
    }

    /// Each name that the module exports, with its address.
    pub fn exports(self) -> impl Iterator<Item = (&'static CStr, usize)> {
        // SAFETY: the table is the module's, and its arrays have the length that it states.
        unsafe {
            let table =
                self.directory::<ImageExportDirectory>(IMAGE_DIRECTORY_ENTRY_EXPORT).map(|it| it.read_unaligned());
            table.into_iter().flat_map(move |table| {
                (0..table.number_of_names.get(Le) as usize).map(move |at| {
                    let name = self.pointer::<u32>(table.address_of_names.get(Le)).add(at).read_unaligned();
                    let index = self.pointer::<u16>(table.address_of_name_ordinals.get(Le)).add(at).read_unaligned();
                    let function = self.pointer::<u32>(table.address_of_functions.get(Le)).add(index.into());
                    (self.text(name), self.0 + function.read_unaligned() as usize)
                })
            })
        }
    }

    pub fn exports_any(self, names: &[&CStr]) -> bool {
        self.exports().any(|(name, _)| names.contains(&name))
    }

    /// The offsets of the names and of the addresses that are imported from each module, at once or with a delay.
    fn import_tables(self) -> impl Iterator<Item = [u32; 2]> {
        fn until_empty<T>(first: Option<*const T>, read: fn(T) -> [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
            // SAFETY: each list ends with an entry of zeros.
            let entries =
                first.into_iter().flat_map(|first| (0..).map(move |at| unsafe { first.add(at).read_unaligned() }));
            entries.map(read).take_while(|&[_, addresses]| addresses != 0)
        }
        let at_once = |entry: ImageImportDescriptor| [entry.original_first_thunk.get(Le), entry.first_thunk.get(Le)];
        // The first form of these held addresses. Its helper asks `GetProcAddress`, as every other does.
        let delayed = |entry: ImageDelayloadDescriptor| match entry.attributes.get(Le) & 1 {
            0 => [0; 2],
            _ => [entry.import_name_table_rva.get(Le), entry.import_address_table_rva.get(Le)],
        };
        until_empty(self.directory(IMAGE_DIRECTORY_ENTRY_IMPORT), at_once)
            .chain(until_empty(self.directory(IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT), delayed))
    }

    pub fn imports(self) -> impl Iterator<Item = Import> {
        // SAFETY: both tables end with a zero, and a name follows its two-byte hint.
        self.import_tables().flat_map(move |[names, addresses]| unsafe {
            (0..).map_while(move |at| {
                let slot = self.pointer::<usize>(addresses).add(at);
                let entry = if names == 0 { BY_ORDINAL } else { self.pointer::<usize>(names).add(at).read_unaligned() };
                (entry != 0 && slot.read_unaligned() != 0)
                    .then(|| Import { slot, name: (entry & BY_ORDINAL == 0).then(|| self.text(entry as u32 + 2)) })
            })
        })
    }
}
