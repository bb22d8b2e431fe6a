//! A child of this executable, with a pipe as its stdin and another that it is given as the first message.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use windows_sys::Win32::Foundation::{DUPLICATE_SAME_ACCESS, DuplicateHandle, STATUS_CONTROL_C_EXIT};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, GetCurrentProcess};
use windows_sys::{Win32::System::JobObjects::*, Win32::System::Pipes::CreatePipe};

use super::{check, own, program::new_job};
use crate::child::{Child, Launch};

type Message = (Vec<u8>, Option<File>);

/// A picture should not take a thousand turns to cross.
const PIPE_BYTES: u32 = 1 << 20;

/// Carries messages between a child and its parent. A message is some bytes and, from the parent, perhaps an open file.
pub struct Channel {
    out: Mutex<Option<File>>,
    /// A pipe cannot be waited for, so a thread reads it. The second is a message that [`Self::wait`] has taken.
    incoming: Mutex<(Receiver<Message>, Option<Message>)>,
    child: Option<OwnedHandle>,
}

/// The end that is read, and the end that is written.
fn pipe() -> io::Result<[File; 2]> {
    let (mut reader, mut writer) = (null_mut(), null_mut());
    // SAFETY: the call opens both handles.
    unsafe {
        check(CreatePipe(&mut reader, &mut writer, null(), PIPE_BYTES))?;
        Ok([own(reader)?.into(), own(writer)?.into()])
    }
}

/// A message starts with its length and a handle, which the sender has already given to this process.
fn read_message(from: &mut File) -> io::Result<Message> {
    let mut head = [[0; 8]; 2];
    from.read_exact(head.as_flattened_mut())?;
    let [len, handle] = head.map(|number| u64::from_le_bytes(number) as usize);
    // SAFETY: the handle was duplicated for this message alone.
    let (mut bytes, file) = (vec![0; len], (handle != 0).then(|| unsafe { File::from_raw_handle(handle as _) }));
    from.read_exact(&mut bytes).map(|()| (bytes, file))
}

fn duplicate_into(process: &OwnedHandle, handle: BorrowedHandle) -> io::Result<u64> {
    let (mut theirs, to) = (null_mut(), process.as_raw_handle());
    // SAFETY: both handles are open.
    check(unsafe {
        DuplicateHandle(GetCurrentProcess(), handle.as_raw_handle(), to, &mut theirs, 0, 0, DUPLICATE_SAME_ACCESS)
    })?;
    Ok(theirs as u64)
}

impl Channel {
    fn new(mut from: File, to: File, child: Option<OwnedHandle>) -> io::Result<Self> {
        let (queue, incoming) = sync_channel(0);
        std::thread::Builder::new()
            .spawn(move || while read_message(&mut from).is_ok_and(|it| queue.send(it).is_ok()) {})?;
        Ok(Self { out: Mutex::new(Some(to)), incoming: Mutex::new((incoming, None)), child })
    }

    /// In a child, this gives the channel to the parent.
    pub fn to_parent() -> io::Result<Self> {
        let mut from = File::from(io::stdin().as_handle().try_clone_to_owned()?);
        let to = read_message(&mut from)?.1.ok_or(io::ErrorKind::InvalidData)?;
        Self::new(from, to, None)
    }

    /// Tells whether a message, or the end of the channel, came in time.
    pub fn wait(&self, timeout: Option<Duration>) -> bool {
        let (incoming, taken) = &mut *self.incoming.lock().expect("no holder panics");
        let next = taken.take().map_or_else(|| incoming.recv_timeout(timeout.unwrap_or(Duration::MAX)), Ok);
        next.map(|message| *taken = Some(message)) != Err(RecvTimeoutError::Timeout)
    }

    pub fn send(&self, bytes: &[u8], file: Option<&File>) -> io::Result<()> {
        let handle = file.map_or(Ok(0), |file| {
            duplicate_into(self.child.as_ref().ok_or(io::ErrorKind::Unsupported)?, file.as_handle())
        })?;
        let out = self.out.lock().expect("no holder panics");
        let mut out = out.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        out.write_all([bytes.len() as u64, handle].map(u64::to_le_bytes).as_flattened())?;
        out.write_all(bytes)
    }

    /// Fails once the other end has closed.
    pub fn receive(&self) -> io::Result<Message> {
        self.wait(None);
        self.incoming.lock().expect("no holder panics").1.take().ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    /// Tells the other end that no more will be sent.
    pub fn close(&self) {
        *self.out.lock().expect("no holder panics") = None;
    }
}

/// A job, whose last handle ends the child as it is closed.
pub type Tie = OwnedHandle;

pub fn own_command() -> io::Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

pub fn spawn(mut command: Command, launch: &Launch, log: Option<File>) -> io::Result<(Child, Channel)> {
    let ([their_input, to], [from, their_output]) = (pipe()?, pipe()?);
    let job = new_job(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
    // A new process group does not get the console's Ctrl-C.
    command.stdin(their_input).creation_flags(if launch.is_detached { CREATE_NEW_PROCESS_GROUP } else { 0 });
    let child = Child { process: command.spawn()?, log, tie: job };
    // SAFETY: both handles are open. Until this, the child has no work, and ends with its input.
    check(unsafe { AssignProcessToJobObject(child.tie.as_raw_handle(), child.process.as_raw_handle()) })?;
    let channel = Channel::new(from, to, Some(child.process.as_handle().try_clone_to_owned()?))?;
    channel.send(&[], Some(&their_output))?;
    Ok((child, channel))
}

pub fn was_interrupted(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}
