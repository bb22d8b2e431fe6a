//! The captured program, by way of an injection and a job.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::time::Duration;
use std::{ffi::OsString, io};

use windows_sys::{Win32::Foundation::WAIT_TIMEOUT, Win32::System::Diagnostics::ToolHelp::*};
use windows_sys::{Win32::System::JobObjects::*, Win32::System::Threading::*};

use super::handover::Listener;
use super::injection::{inject, library_in};
use super::{check, own, signals::Interrupt};
use crate::process::Width;

/// The name under which a program loads the library by itself, if that lies beside it.
pub const DROP_IN: Option<&str> = Some("opengl32.dll");

/// Any process of the user's, whether or not it is our child. There is no handle if it had ended already.
pub struct Process(Option<OwnedHandle>);

impl Process {
    pub fn open(id: u32) -> io::Result<Self> {
        // SAFETY: Windows checks the id.
        Ok(Self(unsafe { own(OpenProcess(PROCESS_SYNCHRONIZE, 0, id)) }.ok()))
    }

    pub fn has_ended(&self) -> bool {
        // SAFETY: the handle is open.
        self.0.as_ref().is_none_or(|handle| unsafe { WaitForSingleObject(handle.as_raw_handle(), 0) } != WAIT_TIMEOUT)
    }

    /// Asks the process's windows to close, as a program with no console gets no Ctrl-C.
    pub fn interrupt(&self, interrupt: Interrupt) {
        // SAFETY: the handle is open.
        self.0.iter().for_each(|handle| interrupt.pass_to(unsafe { GetProcessId(handle.as_raw_handle()) }));
    }
}

pub(super) fn new_job(flags: u32) -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    // SAFETY: the job has no name, and the struct is that of the class.
    unsafe {
        let (job, len) = (own(CreateJobObjectW(null(), null()))?, size_of_val(&limits) as u32);
        let class = JobObjectExtendedLimitInformation;
        check(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), len)).map(|()| job)
    }
}

/// The process that we started, and those that come of it.
pub struct Program {
    child: Child,
    process: Process,
    job: OwnedHandle,
    status: Option<ExitStatus>,
}

/// Rust's library does not give the thread of a process that it has started.
fn only_thread(process: u32) -> io::Result<OwnedHandle> {
    let empty = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut threads = super::process::snapshot(TH32CS_SNAPTHREAD, 0, empty, [Thread32First, Thread32Next]);
    let thread = threads.find(|thread| thread.th32OwnerProcessID == process).ok_or(io::ErrorKind::NotFound)?;
    let access = THREAD_SET_CONTEXT | THREAD_SUSPEND_RESUME | THREAD_QUERY_LIMITED_INFORMATION;
    // SAFETY: Windows checks the id.
    unsafe { own(OpenThread(access, 0, thread.th32ThreadID)) }
}

impl Program {
    /// Starts the command with the folder's library loaded into it. The library itself follows children. If it is
    /// kept out, the program runs all the same.
    pub fn start(command: &mut Command, folder: &Path) -> io::Result<Self> {
        let job = new_job(JOB_OBJECT_LIMIT_BREAKAWAY_OK)?;
        let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        let thread = only_thread(child.id()).inspect_err(|_| _ = child.kill())?;
        // SAFETY: the process is new and suspended. Outside the job, only children that outlive it would be missed.
        unsafe {
            AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle());
            let _ = inject(child.as_raw_handle(), thread.as_raw_handle(), folder);
            ResumeThread(thread.as_raw_handle());
        }
        Ok(Self { process: Process::open(child.id())?, child, job, status: None })
    }

    /// How the program ended, as of the latest [`Self::reap`].
    pub fn status(&self) -> Option<ExitStatus> {
        self.status
    }

    pub fn if_running(&self) -> Option<&Process> {
        self.status.is_none().then_some(&self.process)
    }

    /// Whether a process has come of the program.
    pub fn has_process(&self, id: u32) -> bool {
        let mut answer = 0;
        // SAFETY: Windows checks the id, and the job is open.
        unsafe {
            let process = own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, id));
            process.is_ok_and(|it| IsProcessInJob(it.as_raw_handle(), self.job.as_raw_handle(), &mut answer) != 0)
                && answer != 0
        }
    }

    /// Takes note of what has ended, and tells whether the program or any process that came of it still runs.
    pub fn reap(&mut self) -> bool {
        self.status = self.child.try_wait().unwrap_or(self.status);
        if self.status.is_none() {
            return true;
        }
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, class, len) = (self.job.as_raw_handle(), JobObjectBasicAccountingInformation, size_of_val(&counts));
        // SAFETY: the struct is that of the class.
        unsafe { QueryInformationJobObject(job, class, (&raw mut counts).cast(), len as u32, null_mut()) };
        counts.ActiveProcesses > 0
    }

    /// Sleeps for at most `time`. The program's end, or a sender at `listener`, cuts the sleep short.
    pub fn sleep(&self, listener: Option<&Listener>, time: Duration) {
        let process = self.if_running().and_then(|process| process.0.as_ref());
        let wakers = [listener.map(|listener| &*listener.arrival), process].into_iter().flatten();
        match &Vec::from_iter(wakers.map(AsRawHandle::as_raw_handle))[..] {
            [] => std::thread::sleep(time),
            // SAFETY: the count is the array's.
            all => _ = unsafe { WaitForMultipleObjects(all.len() as u32, all.as_ptr(), 0, time.as_millis() as u32) },
        }
    }
}

/// A temporary folder that can hold a folder with the library in it.
pub fn library_folder() -> io::Result<PathBuf> {
    Ok(std::env::temp_dir())
}

/// Writes the library for a width where [`Program::start`] looks for it.
pub fn place_library(folder: &Path, width: Width, library: &[u8]) -> io::Result<()> {
    std::fs::write(library_in(folder, width), library)
}

/// A program's name in the form in which the user's shell would find it. Unlike Rust's library, that looks in the current
/// folder first.
pub fn locate(program: &Path) -> PathBuf {
    let here = ["", ".exe", ".bat", ".cmd"].map(|ending| [Path::new(".").join(program).into(), ending.into()]);
    let mut here = here.into_iter().map(|parts: [OsString; 2]| PathBuf::from(OsString::from_iter(parts)));
    here.find(|path| path.is_file()).unwrap_or_else(|| program.to_owned())
}

/// A program that needs an administrator does not start at all, and Windows says why.
pub fn gains_privileges(_path: &Path) -> bool {
    false
}
