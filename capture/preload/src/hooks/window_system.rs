//! Declares window-system functions: those that we only call, and those that we hook.

/// Declares functions that call the real ones. One that is missing returns 0.
macro_rules! real_functions {
    ($find:expr; $(fn $name:ident($($param:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[allow(non_snake_case, clippy::unused_unit, clippy::too_many_arguments)]
        pub unsafe fn $name($($param: $type),*) -> $result {
            use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
            static REAL: AtomicPtr<std::ffi::c_void> = AtomicPtr::new(std::ptr::null_mut());
            if REAL.load(Relaxed).is_null() || !crate::platform::REAL_FUNCTIONS_STAY {
                let name = std::ffi::CStr::from_bytes_until_nul(concat!(stringify!($name), "\0").as_bytes());
                REAL.store($find(name.unwrap_or_default()), Relaxed);
            }
            type Signature = Option<unsafe extern "system-unwind" fn($($type),*) -> $result>;
            // SAFETY: that is the function's signature, and the caller vouches for the arguments.
            match unsafe { std::mem::transmute::<*mut std::ffi::c_void, Signature>(REAL.load(Relaxed)) } {
                Some(function) => unsafe { function($($param),*) },
                None => glreel_gl_api::Slot::from_slot(0),
            }
        }
    )*};
}

/// Declares hooks, and a `hook` function that finds them by name. Functions that are alike share a declaration.
macro_rules! hooks {
    ($(fn [$($name:ident),+] $params:tt -> $result:tt $steps:tt)*) => {
        $($(hook!($name $params -> $result $steps);)+)*

        pub fn hook(name: &str) -> Option<*mut std::ffi::c_void> {
            match name {
                $($(stringify!($name) => Some($name as *mut std::ffi::c_void),)+)*
                _ => None,
            }
        }
    };
}

/// `before` gets the function's name, and `after` gets the result too. `replace` gives another result.
macro_rules! hook {
    ($name:ident($($param:ident: $type:ty),*) -> $result:ty
     { $(before: $before:expr,)? $(after: $after:expr,)? $(replace: $replace:expr,)? }) => {
        #[unsafe(no_mangle)]
        #[allow(non_snake_case, clippy::unused_unit, clippy::redundant_closure_call)]
        unsafe extern "system-unwind" fn $name($($param: $type),*) -> $result {
            // Within this body, the name stands for the real function.
            real_functions! { crate::platform::find_real; fn $name($($param: $type),*) -> $result; }
            let thread = crate::thread::this();
            // SAFETY: these are the program's own arguments.
            let call = || unsafe { $name($($param),*) };
            if thread.is_in_hook() {
                return call();
            }
            let result = thread.enter_marked(|| {
                crate::guard::shielded(crate::pause::enter_window_system);
                $(crate::guard::shielded(|| crate::pause::ending_frames(|| $before(stringify!($name))));)?
                let result = call();
                $(crate::guard::shielded(|| $after(stringify!($name), result));)?
                $(let result = crate::guard::shielded(|| $replace(result)).unwrap_or(result);)?
                crate::guard::shielded(crate::pause::leave_window_system);
                result
            });
            crate::record::debug_output::leave(thread);
            result
        }
    };
}

/// The value of a key in an attribute list that the real function has accepted.
pub fn attribute<T: glreel_gl_api::Slot>(mut list: *const T, end: u32, key: u32) -> Option<u32> {
    let mut found = None;
    // SAFETY: the list is null, or pairs up to its end mark.
    unsafe {
        while !list.is_null() && (*list).to_slot() != u64::from(end) {
            found = if (*list).to_slot() == u64::from(key) { Some((*list.add(1)).to_slot() as u32) } else { found };
            list = list.add(2);
        }
    }
    found
}
