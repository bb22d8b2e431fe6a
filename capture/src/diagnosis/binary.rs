//! What a program's file tells: which executable really runs, what it links to, and whether our library can get into it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use glreel_os::files::{followed, path_from_bytes};
use glreel_os::process::Width;
use glreel_os::program::gains_privileges;
use object::elf::{DT_NEEDED, FileHeader32, FileHeader64, PT_INTERP};
use object::pe::{IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR, ImageNtHeaders32, ImageNtHeaders64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, LittleEndian as Le, ReadCache};

use super::cause::Cause;
use crate::folder;

type Data<'a> = &'a ReadCache<File>;

/// A script runs as its interpreter.
pub fn interpreter(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start)?;
    let words = start.strip_prefix(b"#!").map(|line| line.split(u8::is_ascii_whitespace));
    Ok(words.and_then(|mut words| words.find(|word| !word.is_empty())).map(path_from_bytes))
}

pub fn executable(program: &Path) -> io::Result<PathBuf> {
    let path = which::which(glreel_os::program::locate(program))
        .map_err(|_| io::Error::new(io::ErrorKind::NotFound, "no such program"))?;
    // A program that cannot be read is no script.
    let path = interpreter(&path).unwrap_or(None).unwrap_or(path);
    path.metadata().map(|_| followed(&path))
}

/// What the headers of an executable say.
struct Headers {
    width: Width,
    /// The loader that an ELF file names.
    loader: Option<PathBuf>,
    is_static: bool,
    libraries: Vec<String>,
}

fn of_elf<Elf: FileHeader<Endian = Le>>(file: Data, width: Width) -> Option<Headers> {
    let header = Elf::parse(file).ok()?;
    let mut segments = header.program_headers(Le, file).unwrap_or_default().iter();
    let loader = segments.find(|segment| segment.p_type(Le) == PT_INTERP);
    let needed = || {
        let sections = header.sections(Le, file).ok()?;
        let (entries, strings) = sections.dynamic(Le, file).ok()??;
        let strings = sections.strings(Le, file, strings).ok()?;
        let names = entries.iter().filter(|entry| entry.tag32(Le) == Some(DT_NEEDED));
        let names = names.filter_map(|entry| strings.get(entry.val32(Le)?).ok());
        Some(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    };
    let (is_static, loader) = (loader.is_none(), loader.and_then(|segment| segment.interpreter(Le, file).ok()?));
    Some(Headers { width, loader: loader.map(path_from_bytes), is_static, libraries: needed().unwrap_or_default() })
}

fn of_pe<Pe: ImageNtHeaders>(data: Data, width: Width) -> Option<Headers> {
    /// `COMIMAGE_FLAGS_ILONLY` without `COMIMAGE_FLAGS_32BITREQUIRED`, in the fifth word of .NET's header.
    fn is_for_any_processor(header: &[u8]) -> bool {
        header.get(16).is_some_and(|flags| flags & 3 == 1)
    }
    let (file, mut libraries) = (PeFile::<Pe, _>::parse(data).ok()?, Vec::new());
    if let Ok(Some(table)) = file.import_table()
        && let Ok(entries) = table.descriptors()
    {
        let names = entries.map_while(|entry| table.name(entry.ok()?.name.get(Le)).ok());
        libraries.extend(names.map(|name| String::from_utf8_lossy(name).to_lowercase()));
    }
    let managed = file.data_directory(IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR);
    let takes_ours = managed.and_then(|it| it.data(data, &file.section_table()).ok()).is_some_and(is_for_any_processor);
    Some(Headers { width: if takes_ours { Width::OWN } else { width }, loader: None, is_static: false, libraries })
}

fn headers(path: &Path) -> Option<Headers> {
    let file = &ReadCache::new(File::open(path).ok()?);
    match FileKind::parse(file).ok()? {
        FileKind::Elf32 => of_elf::<FileHeader32<Le>>(file, Width::Bits32),
        FileKind::Elf64 => of_elf::<FileHeader64<Le>>(file, Width::Bits64),
        FileKind::Pe32 => of_pe::<ImageNtHeaders32>(file, Width::Bits32),
        FileKind::Pe64 => of_pe::<ImageNtHeaders64>(file, Width::Bits64),
        _ => None,
    }
}

/// Our library of an executable's width.
pub fn library_for(path: &Path) -> Result<&'static [u8], Cause> {
    let width = headers(path).map_or(Width::OWN, |headers| headers.width);
    folder::library(width).ok_or_else(|| Cause::OtherWidth { program: path.into(), bits: width.bits() })
}

/// Whether a file is a drop-in library of any version of glreel.
pub fn is_our_library(path: &Path) -> bool {
    let mark = glreel_link::options::FILE.as_bytes();
    std::fs::read(path).is_ok_and(|bytes| bytes.windows(mark.len()).any(|part| part == mark))
}

/// The libraries that an executable names, or what keeps ours out of it.
pub fn inspect(path: &Path) -> Result<Vec<String>, Cause> {
    if gains_privileges(path) {
        return Err(Cause::Setuid(path.into()));
    }
    let Some(Headers { width, loader, is_static, libraries }) = headers(path) else { return Ok(Vec::new()) };
    let is_loader = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ld-"));
    if is_static && !is_loader {
        return Err(Cause::Static { program: path.into(), bits: width.bits() });
    }
    if let Some(loader) = loader.filter(|loader| !loader.exists()) {
        return Err(Cause::NoLoader { program: path.into(), bits: width.bits(), loader });
    }
    library_for(path).map(|_| libraries)
}
