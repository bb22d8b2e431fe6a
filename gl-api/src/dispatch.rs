//! Calls into a driver: by name with C types, or by [`Cmd`] with slots.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::{Cmd, Slot};

/// The driver's functions, each looked up on first use.
pub struct Gl {
    functions: [AtomicPtr<c_void>; Cmd::COUNT],
    resolve: fn(Cmd) -> *mut c_void,
}

type Trampoline = unsafe fn(*mut c_void, *const u64) -> u64;

macro_rules! trampolines {
    ($(($($at:literal: $type:ty),*) -> $result:ty;)*) => {
        #[allow(unused_variables)]
        static TRAMPOLINES: &[Trampoline] = &[$(|function, slots| {
            // SAFETY: `Gl::invoke` passes a function of this signature, and a slot for each parameter.
            unsafe {
                let function = std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> $result>(function);
                function($(<$type>::from_slot(*slots.add($at))),*).to_slot()
            }
        }),*];
    };
}

for_all_signatures!(trampolines);

macro_rules! methods {
    ($($id:literal $name:ident($($param:ident: $type:ty [$($described:tt)*]),*) -> $result:ty [$($returned:tt)*]
       $rest:tt)*) => {
        /// Each needs a current context, and arguments that are valid for the GL command of its name.
        #[allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments, clippy::unused_unit)]
        impl Gl {$(
            #[inline]
            pub unsafe fn $name(&self, $($param: $type),*) -> $result {
                Slot::from_slot(unsafe { self.invoke(Cmd::$name, &[$($param.to_slot()),*]) })
            }
        )*}
    };
}

for_all_commands!(methods);

impl Gl {
    /// `resolve` returns the function of a command's name, or null.
    pub const fn new(resolve: fn(Cmd) -> *mut c_void) -> Self {
        Self { functions: [const { AtomicPtr::new(null_mut()) }; Cmd::COUNT], resolve }
    }

    /// The driver's function, or null.
    #[inline(always)]
    pub fn function(&self, cmd: Cmd) -> *mut c_void {
        let function = self.functions[cmd.index()].load(Relaxed);
        if function.is_null() { self.look_up(cmd) } else { function }
    }

    #[cold]
    fn look_up(&self, cmd: Cmd) -> *mut c_void {
        let function = (self.resolve)(cmd);
        self.functions[cmd.index()].store(function, Relaxed);
        function
    }

    /// Calls a command. One that the driver lacks does nothing and returns 0.
    ///
    /// # Safety
    /// There is a slot for each parameter, and the arguments are valid for the command.
    #[inline(always)]
    pub unsafe fn invoke(&self, cmd: Cmd, slots: &[u64]) -> u64 {
        debug_assert!(slots.len() >= cmd.info().params.len());
        let function = self.function(cmd);
        if function.is_null() {
            return 0;
        }
        // SAFETY: the generator numbered the signatures, and the caller vouches for the arguments.
        unsafe { TRAMPOLINES.get_unchecked(usize::from(cmd.info().signature))(function, slots.as_ptr()) }
    }

    /// Takes the pending error. With no current context, this and the other queries here do nothing.
    #[inline(always)]
    pub fn error(&self) -> u32 {
        let function = self.function(Cmd::glGetError);
        // SAFETY: glGetError has this signature.
        unsafe { std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> u32>>(function) }.map_or(0, |get| get())
    }

    /// The first value of `glGetIntegerv`. `pname` must have at most 16 values.
    pub fn integer(&self, pname: u32) -> i32 {
        self.integers::<1>(pname)[0]
    }

    pub fn integers<const N: usize>(&self, pname: u32) -> [i32; N] {
        let mut values = [0; 16];
        // SAFETY: there is room for the largest fixed-size state, a matrix.
        unsafe { self.glGetIntegerv(pname, values.as_mut_ptr()) };
        std::array::from_fn(|index| values[index])
    }

    /// The first value of a getter whose last parameter receives up to 16 values of at most 8 bytes.
    pub fn get<T: Slot + Default>(&self, getter: Cmd, args: &[u32]) -> T {
        let params = getter.info().params;
        assert!(params.len() == args.len() + 1 && !params[..args.len()].iter().any(|param| param.is_pointer()));
        let (mut values, mut slots) = ([0u64; 16], [0; 8]);
        slots.iter_mut().zip(args).for_each(|(slot, &arg)| *slot = arg.into());
        slots[args.len()] = values.as_mut_ptr().to_slot();
        // SAFETY: the only pointer is to `values`.
        unsafe { self.invoke(getter, &slots) };
        T::from_slot(values[0])
    }

    /// Calls a command that takes only 32-bit integers, which cannot make the driver touch our memory.
    pub fn call(&self, cmd: Cmd, args: &[u32]) -> u64 {
        let params = cmd.info().params;
        assert!(params.len() == args.len() && !params.iter().any(|param| param.is_pointer()), "{cmd:?}");
        let mut slots = [0; crate::MAX_PARAMS];
        slots.iter_mut().zip(args).for_each(|(slot, &arg)| *slot = arg.into());
        // SAFETY: no argument is a pointer.
        unsafe { self.invoke(cmd, &slots) }
    }

    pub fn is_enabled(&self, capability: u32) -> bool {
        self.call(Cmd::glIsEnabled, &[capability]) != 0
    }

    /// The result of `glGetString` or `glGetStringi`.
    pub fn string(&self, getter: Cmd, args: &[u32]) -> String {
        assert!(matches!(getter, Cmd::glGetString | Cmd::glGetStringi));
        let text = self.call(getter, args) as *const std::ffi::c_char;
        // SAFETY: both return null or a terminated string that lives as long as the context.
        if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
    }
}
