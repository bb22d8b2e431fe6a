//! The handover through a named pipe. The sender names its handle, and the listener duplicates that.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX};
use windows_sys::{Win32::System::Pipes::*, Win32::System::Threading::*};

use super::{check, own, shared_memory::SharedMemory, wide};

/// A message holds a handle and a path, which has at most 32,767 characters.
const MAX_MESSAGE: usize = 128 << 10;
const WAIT_FOR_TURN_MS: u32 = 5000;

/// The folder's own name is random.
fn pipe_of(folder: &Path) -> PathBuf {
    Path::new(r"\\.\pipe\").join(folder.file_name().unwrap_or_default())
}

fn connect(pipe: &Path) -> io::Result<File> {
    loop {
        match File::options().read(true).write(true).open(pipe) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => {
                // SAFETY: the name is terminated.
                check(unsafe { WaitNamedPipeW(wide(pipe).as_ptr(), WAIT_FOR_TURN_MS) })?
            }
            connection => return connection,
        }
    }
}

/// Sends memory, with the path of the sender's executable. Waits until the listener has dropped the [`Offer`], or has
/// died; only the memory's contents can tell which.
pub fn send(folder: &Path, memory: SharedMemory, executable: &Path) -> io::Result<()> {
    // Only 32 bits of a handle count, whatever the width of the process.
    let handle = (memory.0.as_raw_handle() as usize as u32).to_le_bytes();
    let mut connection = connect(&pipe_of(folder))?;
    connection.write_all(&[&handle, executable.as_os_str().as_encoded_bytes()].concat())?;
    let _ = connection.read(&mut [0]);
    Ok(())
}

/// What a process has sent. That process waits until this is dropped.
pub struct Offer {
    pub memory: SharedMemory,
    pub executable: String,
    pub process_id: u32,
    _connection: File,
}

/// Takes offers from the user's own processes, as only its creator may write to a pipe. Once this is dropped, senders are
/// refused.
pub struct Listener {
    offers: Option<Receiver<Option<Offer>>>,
    /// An event that is set with each offer.
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    pub(super) arrival: Arc<OwnedHandle>,
    pipe: PathBuf,
}

fn new_instance(pipe: &Path, flags: u32) -> io::Result<File> {
    let mode = PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS;
    let (name, access) = (wide(pipe), PIPE_ACCESS_DUPLEX | flags);
    // SAFETY: the name is terminated.
    unsafe { own(CreateNamedPipeW(name.as_ptr(), access, mode, PIPE_UNLIMITED_INSTANCES, 0, 4096, 0, null())) }
        .map(File::from)
}

/// `None` from a process that died first.
fn receive(mut connection: File) -> Option<Offer> {
    let (mut message, mut process_id, mut memory) = (vec![0; MAX_MESSAGE], 0, null_mut());
    let len = connection.read(&mut message).ok()?;
    let (&handle, path) = message[..len].split_first_chunk()?;
    // SAFETY: Windows checks the sender's handle, and the duplicate is ours.
    unsafe {
        check(GetNamedPipeClientProcessId(connection.as_raw_handle(), &mut process_id)).ok()?;
        let (sender, handle) = (own(OpenProcess(PROCESS_DUP_HANDLE, 0, process_id)).ok()?, u32::from_le_bytes(handle));
        let (from, to) = (sender.as_raw_handle(), GetCurrentProcess());
        check(DuplicateHandle(from, handle as usize as HANDLE, to, &mut memory, 0, 0, DUPLICATE_SAME_ACCESS)).ok()?;
        let (memory, executable) = (SharedMemory(own(memory).ok()?), String::from_utf8_lossy(path).into_owned());
        Some(Offer { memory, executable, process_id, _connection: connection })
    }
}

impl Listener {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let ((queue, offers), pipe) = (channel(), pipe_of(folder));
        let mut waiting = new_instance(&pipe, FILE_FLAG_FIRST_PIPE_INSTANCE)?;
        // SAFETY: the event has no name.
        let arrival = Arc::new(unsafe { own(CreateEventW(null(), 0, 0, null())) }?);
        let listener = Self { offers: Some(offers), arrival: arrival.clone(), pipe: pipe.clone() };
        std::thread::Builder::new().spawn(move || {
            loop {
                // SAFETY: the pipe is open. The call fails if a sender came first, and the read then tells the rest.
                unsafe { ConnectNamedPipe(waiting.as_raw_handle(), null_mut()) };
                // The pipe must not cease to exist between two senders.
                let Ok(next) = new_instance(&pipe, 0) else { return };
                if queue.send(receive(std::mem::replace(&mut waiting, next))).is_err() {
                    return;
                }
                // SAFETY: the event is open.
                unsafe { SetEvent(arrival.as_raw_handle()) };
            }
        })?;
        Ok(listener)
    }

    /// The next offer, if a sender is waiting.
    pub fn accept(&self) -> io::Result<Option<Offer>> {
        Ok(self.offers.iter().flat_map(Receiver::try_iter).flatten().next())
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // This connection wakes the thread, which then finds that nobody takes its offers.
        self.offers = None;
        let _ = connect(&self.pipe);
    }
}
