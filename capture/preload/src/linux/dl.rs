//! Our own calls to the dynamic loader, which go past our hooks on it.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use object::{NativeEndian, elf::STT_OBJECT};

use super::dlerror;
use super::elf::{ABI, Sym};

/// The C library's function of a name. `dlvsym` is not hooked, but needs a version.
pub fn original(cache: &AtomicPtr<c_void>, name: &CStr) -> *mut c_void {
    if cache.load(Relaxed).is_null() {
        let version = ABI.versions[usize::from(name == c"dlopen")];
        // SAFETY: both strings are terminated.
        cache.store(unsafe { libc::dlvsym(libc::RTLD_NEXT, name.as_ptr(), version.as_ptr()) }, Relaxed);
    }
    cache.load(Relaxed)
}

pub fn real_dlsym() -> *mut c_void {
    static CACHE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    original(&CACHE, c"dlsym")
}

pub fn real_dlopen() -> *mut c_void {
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
pub struct LinkMap {
    base: usize,
    pub name: *const c_char,
    dynamic: *const c_void,
    next: *const LinkMap,
}

impl LinkMap {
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

    pub fn is_before(&self, other: &Self) -> bool {
        // SAFETY: the loader keeps the list linked.
        std::iter::successors(Some(self), |object| unsafe { object.next.as_ref() })
            .any(|later| std::ptr::eq(later, other))
    }
}

/// Whether an address that a look-up gave is that of a variable.
pub fn is_variable(address: *mut c_void) -> bool {
    const RTLD_DL_SYMENT: c_int = 1;
    let (mut info, mut symbol) = (std::mem::MaybeUninit::uninit(), null_mut());
    // SAFETY: with this flag, `symbol` receives an entry of a loaded object's symbol table, or stays null.
    unsafe {
        libc::dladdr1(address, info.as_mut_ptr(), &mut symbol, RTLD_DL_SYMENT);
        symbol.cast::<Sym<NativeEndian>>().as_ref().is_some_and(|symbol| symbol.st_type() == STT_OBJECT)
    }
}
