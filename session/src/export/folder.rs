//! The files of an export. None has a name until all are whole, and then they take the place of an earlier export.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glreel_os::files::whole::{self, Pending};
use glreel_os::files::{Claim, check_replaceable};
use glreel_stream::encode::KnownBlocks;
use rustc_hash::{FxHashMap, FxHashSet};

const DATA: &str = "data.bin";
const PROGRAM: &str = "replay";
const LISTING: &str = "files.txt";
const LISTING_HEADING: &str = "# The files that glreel export wrote. Another export to this folder removes them.";
/// No type that GL reads needs more.
const ALIGNMENT: u64 = 8;
/// A driver may know a `pname` with more values than were recorded, so the last array is followed by zeros.
const PADDING: usize = 256;

pub struct Folder<'a> {
    path: &'a Path,
    input: &'a Path,
    data: Pending<'a>,
    data_writer: BufWriter<File>,
    data_size: u64,
    offsets: FxHashMap<u128, u64>,
    shaders: FxHashMap<u128, String>,
    /// The other files, one after another in a nameless file.
    spool: File,
    spooled: Vec<(String, u64)>,
}

/// Whether an export could have given this name, which then leads nowhere outside the folder.
fn is_ours(name: &str) -> bool {
    let file = ["runtime/", "shaders/"].iter().find_map(|folder| name.strip_prefix(folder)).unwrap_or(name);
    file.starts_with(|first: char| first.is_ascii_alphanumeric())
        && file.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

impl<'a> Folder<'a> {
    /// Keeps every other export out of the folder.
    pub fn claim(path: &Path) -> Result<Claim> {
        whole::create_folder(path)?;
        whole::claim(&path.join(DATA))
    }

    pub fn new(path: &'a Path, claim: &'a Claim, input: &'a Path) -> Result<Self> {
        let data = Pending::new(claim, input)?;
        let spool = tempfile::tempfile_in(path).with_context(|| format!("cannot write in {}", path.display()))?;
        let (data_writer, (offsets, shaders, spooled)) = (BufWriter::new(data.file()?), Default::default());
        Ok(Self { path, input, data, data_writer, data_size: 0, offsets, shaders, spool, spooled })
    }

    fn cannot_write(&self, name: &str) -> String {
        format!("cannot write {}", self.path.join(name).display())
    }

    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.spooled.push((name.to_owned(), bytes.len() as u64));
        self.spool.write_all(bytes).with_context(|| self.cannot_write(name))
    }

    /// Where these bytes are in the data file, which holds them once.
    pub fn data_offset(&mut self, bytes: &[u8]) -> Result<u64> {
        let hash = KnownBlocks::hash(bytes);
        if let Some(&offset) = self.offsets.get(&hash) {
            return Ok(offset);
        }
        let offset = self.data_size.next_multiple_of(ALIGNMENT);
        self.append_data(&[0; ALIGNMENT as usize][..(offset - self.data_size) as usize])?;
        self.append_data(bytes)?;
        self.offsets.insert(hash, offset);
        Ok(offset)
    }

    fn append_data(&mut self, bytes: &[u8]) -> Result<()> {
        self.data_size += bytes.len() as u64;
        self.data_writer.write_all(bytes).with_context(|| self.cannot_write(DATA))
    }

    /// Gives the size of the data file.
    pub fn end_data(&mut self) -> Result<u64> {
        self.append_data(&[0; PADDING])?;
        self.data_writer.flush().with_context(|| self.cannot_write(DATA))?;
        Ok(self.data_size)
    }

    /// The path of a file that holds this text. `name` has only letters, digits and underscores.
    pub fn shader(&mut self, name: &str, extension: &str, text: &[u8]) -> Result<String> {
        let hash = KnownBlocks::hash(text);
        if let Some(path) = self.shaders.get(&hash) {
            return Ok(path.clone());
        }
        let path = format!("shaders/{:04}-{}.{extension}", self.shaders.len(), name.replace('_', "-"));
        self.add(&path, text)?;
        self.shaders.insert(hash, path.clone());
        Ok(path)
    }

    pub fn shader_count(&self) -> u64 {
        self.shaders.len() as u64
    }

    /// The files of an earlier export, and what `make` built from them.
    fn earlier_files(&self) -> FxHashSet<String> {
        let listing = self.path.join(LISTING);
        let text = listing.is_file().then(|| fs::read_to_string(listing).ok()).flatten().unwrap_or_default();
        let Some(names) = text.strip_prefix(LISTING_HEADING) else { return FxHashSet::default() };
        let names = names.lines().filter(|name| is_ours(name));
        let built = names.clone().filter_map(|name| Some(format!("{}.o", name.strip_suffix(".c")?)));
        names.chain([LISTING, PROGRAM]).map(str::to_owned).chain(built).collect()
    }

    /// The listing comes first and the Makefile last, so a folder that was left half done neither builds nor is in the
    /// way of the next export.
    pub fn publish(mut self) -> Result<()> {
        let earlier = self.earlier_files();
        let names: Vec<_> = self.spooled.iter().map(|(name, _)| name.as_str()).chain([DATA]).collect();
        for name in names.iter().copied().chain([LISTING, PROGRAM]).chain(earlier.iter().map(String::as_str)) {
            let path = self.path.join(name);
            whole::check_not_input(&path, self.input)?;
            let is_free = earlier.contains(name) || path.symlink_metadata().is_err();
            ensure!(is_free, "{}: no export made that file; choose another folder", self.cannot_write(name));
            check_replaceable(&path).with_context(|| self.cannot_write(name))?;
        }
        let mut removed: Vec<_> = earlier.iter().filter(|name| ![DATA, LISTING].contains(&name.as_str())).collect();
        removed.sort_by_key(|name| *name != "Makefile");
        removed.into_iter().try_for_each(|name| whole::remove(&self.path.join(name), self.input))?;
        let listing = format!("{LISTING_HEADING}\n{}\n", names.join("\n"));
        whole::write(&self.path.join(LISTING), self.input, |out| Ok(out.write_all(listing.as_bytes())?))?;
        self.data.keep()?;
        self.spool.rewind()?;
        for (name, size) in &self.spooled {
            let path: PathBuf = self.path.join(name);
            path.parent().map_or(Ok(()), whole::create_folder)?;
            whole::write(&path, self.input, |out| Ok(io::copy(&mut (&self.spool).take(*size), out).map(drop)?))?;
        }
        Ok(())
    }
}
