//! The signals that end a process.

pub const ENDING: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

pub fn has_disposition(signal: i32, disposition: libc::sighandler_t) -> bool {
    // SAFETY: this only reads the disposition, into a struct for which zeros are valid.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == disposition
    }
}
