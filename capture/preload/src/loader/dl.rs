//! The hooks on `dlsym` and `dlopen`, and our own way past them.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::redirect::{Frame, redirect};
use super::{MAY_SEARCH, deepbind, dlerror, exported, exports, hook, journal};
use crate::guard::shielded;
use crate::thread;

/// `dlvsym` is not hooked, and every x86-64 glibc has this version.
pub fn original(cache: &AtomicPtr<c_void>, name: &CStr) -> *mut c_void {
    if cache.load(Relaxed).is_null() {
        // SAFETY: both strings are terminated.
        cache.store(unsafe { libc::dlvsym(libc::RTLD_NEXT, name.as_ptr(), c"GLIBC_2.2.5".as_ptr()) }, Relaxed);
    }
    cache.load(Relaxed)
}

fn real_dlsym() -> *mut c_void {
    static CACHE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    original(&CACHE, c"dlsym")
}

fn real_dlopen() -> *mut c_void {
    static CACHE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    original(&CACHE, c"dlopen")
}

/// A result of our own look-up, whose failure the program's `dlerror` must not report.
fn own(result: *mut c_void) -> Option<*mut c_void> {
    if result.is_null() {
        dlerror::take();
    }
    (!result.is_null()).then_some(result)
}

pub fn symbol(handle: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
    // SAFETY: that is its signature; the handle is the program's, one from `open`, or a pseudo-handle.
    own(unsafe { std::mem::transmute::<*mut c_void, Dlsym>(real_dlsym())(handle, name.as_ptr()) })
}

pub fn open(path: &CStr, flags: c_int) -> Option<*mut c_void> {
    type Dlopen = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
    // SAFETY: that is its signature.
    own(unsafe { std::mem::transmute::<*mut c_void, Dlopen>(real_dlopen())(path.as_ptr(), flags) })
}

/// The start of glibc's `link_map`, whose address is also the object's handle.
#[repr(C)]
pub struct Object {
    base: usize,
    pub name: *const c_char,
    dynamic: *const c_void,
    next: *const Object,
}

impl Object {
    pub fn at(address: *const c_void) -> Option<&'static Self> {
        const RTLD_DL_LINKMAP: c_int = 2;
        let (mut info, mut object) = (std::mem::MaybeUninit::uninit(), null_mut());
        // SAFETY: with this flag, `object` receives a `link_map`, which lives while code at `address` can run.
        unsafe {
            libc::dladdr1(address, info.as_mut_ptr(), &mut object, RTLD_DL_LINKMAP);
            object.cast::<Self>().as_ref()
        }
    }

    pub fn ours() -> Option<&'static Self> {
        Self::at(real_dlsym as *const c_void)
    }

    pub fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    fn is_before(&self, other: &Self) -> bool {
        // SAFETY: the loader keeps the list linked.
        std::iter::successors(Some(self), |object| unsafe { object.next.as_ref() })
            .any(|later| std::ptr::eq(later, other))
    }
}

/// What `dlsym` gives for a function that we hook. `None` leaves the answer to the real one.
fn gl_symbol(frame: &mut Frame, name: &CStr, hook: *mut c_void) -> Option<*mut c_void> {
    let handle = frame.arguments[0] as *mut c_void;
    let found = if handle == libc::RTLD_NEXT {
        let caller = Object::at(frame.caller)?;
        // A wrapper that comes after us is what our hook calls, so it needs the function that comes after itself.
        let wraps = || {
            symbol(libc::RTLD_NEXT, name)
                .and_then(|next| Object::at(next))
                .is_some_and(|next| std::ptr::eq(next, caller))
        };
        let leaves_it = if caller.is_before(Object::ours()?) { exported(name).is_some() } else { wraps() };
        if leaves_it {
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
    (found == hook || exports(name).any(|export| export == found)).then(|| frame.answer(hook))
}

extern "C" fn choose_dlsym(frame: &mut Frame) -> *mut c_void {
    dlerror::supersede();
    // SAFETY: the real `dlsym` would read the same string.
    let name = unsafe { CStr::from_ptr(frame.arguments[1] as *const c_char) };
    let hook = hook(name).filter(|_| !thread::this().is_in_hook());
    hook.and_then(|hook| shielded(|| gl_symbol(frame, name, hook))?).unwrap_or_else(real_dlsym)
}

extern "C" fn choose_dlopen(frame: &mut Frame) -> *mut c_void {
    dlerror::supersede();
    if frame.arguments[0] != 0 {
        // SAFETY: the real `dlopen` would read the same string.
        let (path, flags) =
            (unsafe { CStr::from_ptr(frame.arguments[0] as *const c_char) }, frame.arguments[1] as c_int);
        MAY_SEARCH.store(true, Relaxed);
        journal::loading(path);
        if flags & (libc::RTLD_DEEPBIND | libc::RTLD_NOLOAD) == libc::RTLD_DEEPBIND
            && let Some(Some(handle)) = shielded(|| deepbind::open(path, flags, Object::at(frame.caller)?))
        {
            return frame.answer(handle);
        }
    }
    real_dlopen()
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn dlsym() {
    redirect!(choose_dlsym)
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn dlopen() {
    redirect!(choose_dlopen)
}
