//! The hooks on `dlsym` and `dlopen`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

use super::dl::{LinkMap, real_dlopen, real_dlsym, symbol};
use super::interpose::redirected_hook;
use super::lookup::hook_of;
use super::real::{MAY_SEARCH, exported, exports};
use super::{deepbind, dlerror, journal};
use crate::platform::redirect::SavedCall;
use crate::{guard::shielded, thread};

/// What `dlsym` gives for a function that we hook. `None` leaves the answer to the real one.
fn gl_symbol(call: &mut SavedCall, name: &CStr, hook: *mut c_void) -> Option<*mut c_void> {
    let handle = call.arguments[0] as *mut c_void;
    let found = if handle == libc::RTLD_NEXT {
        let caller = LinkMap::at(call.caller)?;
        // A wrapper that comes after us is what our hook calls, so it needs the function that comes after itself.
        let wraps = || {
            symbol(libc::RTLD_NEXT, name)
                .and_then(|next| LinkMap::at(next))
                .is_some_and(|next| std::ptr::eq(next, caller))
        };
        let is_left_to_loader = if caller.is_before(LinkMap::ours()?) { exported(name).is_some() } else { wraps() };
        if is_left_to_loader {
            return None;
        }
        hook
    } else {
        symbol(handle, name)?
    };
    if found == hook && exported(name).is_none() {
        // Only we define it. Asked from here for what comes next, the real `dlsym` fails and sets `dlerror`.
        extern "C" fn fail(_: *mut c_void, name: *const c_char) -> *mut c_void {
            // SAFETY: the name is the program's own argument.
            std::hint::black_box(unsafe { libc::dlvsym(libc::RTLD_NEXT, name, c"".as_ptr()) })
        }
        return Some(fail as *mut c_void);
    }
    (found == hook || exports(name).any(|export| export == found)).then(|| call.answer(hook))
}

extern "C" fn choose_dlsym(call: &mut SavedCall) -> *mut c_void {
    dlerror::supersede();
    // SAFETY: the real `dlsym` would read the same string.
    let name = unsafe { CStr::from_ptr(call.arguments[1] as *const c_char) };
    let hook = hook_of(name).filter(|_| !thread::this().is_in_hook());
    hook.and_then(|hook| shielded(|| gl_symbol(call, name, hook))?).unwrap_or_else(real_dlsym)
}

extern "C" fn choose_dlopen(call: &mut SavedCall) -> *mut c_void {
    dlerror::supersede();
    if call.arguments[0] != 0 {
        // SAFETY: the real `dlopen` would read the same string.
        let (path, flags) = (unsafe { CStr::from_ptr(call.arguments[0] as *const c_char) }, call.arguments[1] as c_int);
        MAY_SEARCH.store(true, Relaxed);
        journal::loading(path);
        if flags & (libc::RTLD_DEEPBIND | libc::RTLD_NOLOAD) == libc::RTLD_DEEPBIND
            && let Some(Some(handle)) = shielded(|| deepbind::open(path, flags, LinkMap::at(call.caller)?))
        {
            return call.answer(handle);
        }
    }
    real_dlopen()
}

redirected_hook!(dlsym => choose_dlsym);
redirected_hook!(dlopen => choose_dlopen);
