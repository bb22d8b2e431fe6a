//! The console's control events, and the key that triggers a frame.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Once, RwLock};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{HWND, LPARAM};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

/// The console has told the program too, if that has one. So the program is first given this long to end.
const PATIENCE: Duration = Duration::from_millis(500);
/// Windows ends a process this long after its console is closed, or as soon as its handler returns.
const TIME_AFTER_CLOSING: Duration = Duration::from_secs(5);

static IS_CAUGHT: AtomicBool = AtomicBool::new(false);
static RECEIVED: AtomicU32 = AtomicU32::new(0);
static UNDER_WAY: RwLock<()> = RwLock::new(());

/// Windows runs this on a thread of its own, and ends the process if it returns 0.
unsafe extern "system" fn handle(event: u32) -> i32 {
    if !IS_CAUGHT.load(SeqCst) {
        std::mem::forget(UNDER_WAY.write());
        return 0;
    }
    RECEIVED.fetch_add(1, SeqCst);
    if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        std::thread::sleep(TIME_AFTER_CLOSING);
    }
    1
}

fn install() {
    static INSTALLED: Once = Once::new();
    // SAFETY: the handler has the signature that it needs. Unlike ignoring Ctrl-C, it is not inherited.
    INSTALLED.call_once(|| _ = unsafe { SetConsoleCtrlHandler(Some(handle), 1) });
}

/// A request to end.
#[derive(Clone, Copy)]
pub struct Interrupt(());

impl Interrupt {
    pub(super) fn pass_to(self, process_id: u32) {
        unsafe extern "system" fn close(window: HWND, process_id: LPARAM) -> i32 {
            let mut owner = 0;
            // SAFETY: Windows checks the window.
            unsafe {
                GetWindowThreadProcessId(window, &mut owner);
                if owner == process_id as u32 && IsWindowVisible(window) != 0 {
                    PostMessageW(window, WM_CLOSE, 0, 0);
                }
            }
            1
        }
        // SAFETY: the callback has the signature that it needs.
        unsafe { EnumWindows(Some(close), process_id as LPARAM) };
    }
}

/// Keeps requests to end from ending this process, so that it can pass them on to a program and finish its own work.
pub struct Interrupts {
    seen: u32,
    due: Option<Instant>,
}

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        install();
        IS_CAUGHT.store(true, SeqCst);
        Ok(Self { seen: 0, due: None })
    }

    /// The next request that the program may not have had by itself.
    pub fn next_to_pass_on(&mut self) -> Option<Interrupt> {
        if std::mem::replace(&mut self.seen, RECEIVED.load(SeqCst)) != self.seen {
            self.due.get_or_insert(Instant::now() + PATIENCE);
        }
        self.due.take_if(|due| *due <= Instant::now()).map(|_| Interrupt(()))
    }

    /// Whether [`Self::next_to_pass_on`] has seen any request, even one that it kept back.
    pub fn any_seen(&self) -> bool {
        self.seen > 0
    }

    /// Lets such requests end this process again.
    pub fn release(self) {
        IS_CAUGHT.store(false, SeqCst);
    }
}

/// Makes Ctrl-C and its like wait for a few system calls that belong together, on whichever thread those are.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    install();
    let _under_way = UNDER_WAY.read();
    work()
}

static ENTER_WAS_PRESSED: AtomicBool = AtomicBool::new(false);

/// The user's requests for a frame: here, Enter in the console.
pub struct Triggers {
    has_terminal: bool,
}

impl Triggers {
    pub fn install() -> io::Result<Self> {
        let has_terminal = io::stdin().is_terminal();
        if has_terminal {
            let read = || io::stdin().lines().map_while(Result::ok).for_each(|_| ENTER_WAS_PRESSED.store(true, SeqCst));
            std::thread::Builder::new().spawn(read)?;
        }
        Ok(Self { has_terminal })
    }

    pub fn reads_terminal(&self) -> bool {
        self.has_terminal
    }

    /// Whether the user has asked since this was last called.
    pub fn fired(&mut self) -> bool {
        ENTER_WAS_PRESSED.swap(false, SeqCst)
    }
}
