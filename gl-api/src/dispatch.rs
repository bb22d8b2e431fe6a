//! Calls into a driver, through the dispatch table of a context.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{ops::Deref, ptr::null_mut};

use crate::{Args, Cmd, Len, Pass, Scalar, Slot, Traits, pname};

/// A context's functions, each looked up on first use.
///
/// WGL may give each driver and pixel format functions of its own, so every context refers to a table, and its back end
/// [selects](Self::select) that table whenever it makes the context current. Contexts that are sure to get the same
/// functions share one table, as all do under GLX and EGL.
pub struct Gl {
    functions: [AtomicPtr<c_void>; Cmd::COUNT],
    resolve: fn(Cmd) -> *mut c_void,
    /// Takes the calls for which there is no function.
    otherwise: unsafe fn(Cmd, &[u64]) -> u64,
}

/// The type of [`GL`].
pub struct CurrentGl(());

/// The table that the calling thread has selected. Until it selects one, every command does nothing and returns 0.
pub static GL: CurrentGl = CurrentGl(());

static NO_DRIVER: Gl = Gl::new(|_| null_mut());

thread_local! {
    static SELECTED: Cell<&'static Gl> = const { Cell::new(&NO_DRIVER) };
}

impl Deref for CurrentGl {
    type Target = Gl;

    #[inline(always)]
    fn deref(&self) -> &Gl {
        SELECTED.get()
    }
}

macro_rules! invokers {
    ($(($($at:literal: $type:ty),*) -> $result:ty;)*) => {
        /// For each signature, the code that calls a function with arguments from slots.
        #[allow(unused_variables)]
        static INVOKERS: &[unsafe fn(*mut c_void, *const u64) -> u64] = &[$(|function, slots| {
            // SAFETY: `Gl::invoke` passes a function of this signature, and a slot for each parameter.
            unsafe {
                let function = std::mem::transmute::<*mut c_void, unsafe extern "system" fn($($type),*) -> $result>(function);
                function($(<$type>::from_slot(*slots.add($at))),*).to_slot()
            }
        }),*];
    };
}

macro_rules! methods {
    ($($name:ident($($param:ident: $type:ty),*) -> $result:ty;)*) => {
        /// Each needs a current context, and arguments that are valid for the GL command of its name.
        #[allow(missing_docs, non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments, clippy::unused_unit)]
        impl Gl {$(
            #[inline]
            pub unsafe fn $name(&self, $($param: $type),*) -> $result {
                // SAFETY: the generator gave the method the command's parameters, and the caller vouches for them.
                Slot::from_slot(unsafe { self.invoke(Cmd::$name, &[$($param.to_slot()),*]) })
            }
        )*}
    };
}

include!("generated/calls.rs");

/// Whether a getter is known to write no more than [`pname::MAX_COUNT`] values of eight bytes through its last
/// parameter. A `pname` with no count stands for a list whose length only the driver knows.
fn has_small_output(args: Args) -> bool {
    let Some(output) = args.cmd.info().params.last() else { return false };
    let is_counted = |at: usize| pname::count(args.at(at)) != 0;
    let fits = |count: u64| count * output.scalar.size() as u64 <= 8 * pname::MAX_COUNT as u64;
    match output.pass {
        Pass::QueryResult => true,
        Pass::Out(Len::Pname(at)) => is_counted(at.into()),
        // The registry gives no size for these, which write one value, or what their first enum stands for.
        Pass::Out(Len::Unsized) => match args.cmd.canonical() {
            Cmd::glGetIntegeri_v | Cmd::glGetInteger64i_v => is_counted(0),
            Cmd::glGetVertexAttribPointerv
            | Cmd::glGetFirstPerfQueryIdINTEL
            | Cmd::glGetNextPerfQueryIdINTEL
            | Cmd::glCreatePerfQueryINTEL => true,
            _ => false,
        },
        Pass::Out(Len::Fixed(count)) => fits(count.into()),
        Pass::Out(Len::Arg(at, times)) => fits(args.at::<u64>(at) * u64::from(times)),
        _ => false,
    }
}

/// Whether a command takes only numbers, and follows no pointer that an earlier call gave either.
fn touches_no_memory(cmd: Cmd) -> bool {
    !cmd.is(Traits::DRAW)
        && cmd.info().params.iter().all(|param| !param.is_pointer() && param.scalar != Scalar::Address)
}

impl Gl {
    /// `resolve` returns the function of a command's name, or null.
    pub const fn new(resolve: fn(Cmd) -> *mut c_void) -> Self {
        Self { functions: [const { AtomicPtr::new(null_mut()) }; Cmd::COUNT], resolve, otherwise: |_, _| 0 }
    }

    /// A table that has no functions, and gives each call to `forward`, such as for a driver in another process.
    pub const fn forwarding(forward: unsafe fn(Cmd, &[u64]) -> u64) -> Self {
        Self { otherwise: forward, ..Self::new(|_| null_mut()) }
    }

    /// Makes this the table that [`GL`] stands for on the calling thread.
    pub fn select(&'static self) {
        SELECTED.set(self);
    }

    /// The driver's function, or null.
    #[inline(always)]
    pub fn function(&self, cmd: Cmd) -> *mut c_void {
        let function = self.functions[cmd.index()].load(Relaxed);
        if function.is_null() { self.look_up(cmd) } else { function }
    }

    /// The driver's function, if it has been looked up and found.
    #[inline(always)]
    pub fn known_function(&self, cmd: Cmd) -> Option<*mut c_void> {
        Some(self.functions[cmd.index()].load(Relaxed)).filter(|function| !function.is_null())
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
            // SAFETY: passed on from the caller.
            return unsafe { (self.otherwise)(cmd, slots) };
        }
        // SAFETY: the generator numbered the signatures, and the caller vouches for the arguments.
        unsafe { INVOKERS.get_unchecked(usize::from(cmd.info().signature))(function, slots.as_ptr()) }
    }

    /// Takes the pending error. With no current context, this and the other queries here do nothing.
    #[inline(always)]
    pub fn error(&self) -> u32 {
        let function = self.function(Cmd::glGetError);
        // SAFETY: glGetError has this signature, and so takes no arguments.
        unsafe {
            std::mem::transmute::<*mut c_void, Option<extern "system" fn() -> u32>>(function)
                .map_or_else(|| (self.otherwise)(Cmd::glGetError, &[]) as u32, |get| get())
        }
    }

    /// The first value of `glGetIntegerv`.
    pub fn integer(&self, pname: u32) -> i32 {
        self.integers::<1>(pname)[0]
    }

    /// The first values of `glGetIntegerv`.
    ///
    /// # Panics
    /// If `pname` stands for a list.
    #[inline]
    pub fn integers<const N: usize>(&self, pname: u32) -> [i32; N] {
        assert!(pname::count(pname) != 0, "{pname:#X} is a list");
        let mut values = [0; pname::MAX_COUNT];
        // SAFETY: there is room for the largest fixed-size state, a matrix.
        unsafe { self.glGetIntegerv(pname, values.as_mut_ptr()) };
        std::array::from_fn(|index| values[index])
    }

    /// The first value that a getter writes through its last parameter.
    ///
    /// # Panics
    /// If the getter has another pointer, or may write more than 16 values.
    pub fn get<T: Slot + Default>(&self, getter: Cmd, args: &[u32]) -> T {
        let params = getter.info().params;
        assert!(params.len() == args.len() + 1 && !params[..args.len()].iter().any(|param| param.is_pointer()));
        let (mut values, mut slots) = ([0u64; pname::MAX_COUNT], [0; 8]);
        slots.iter_mut().zip(args).for_each(|(slot, &arg)| *slot = arg.into());
        slots[args.len()] = values.as_mut_ptr().to_slot();
        assert!(has_small_output(Args { cmd: getter, slots: &slots }), "{getter:?}{args:?} has no small output");
        // SAFETY: the only pointer is to `values`, which has room for all that is written.
        unsafe { self.invoke(getter, &slots) };
        T::from_slot(values[0])
    }

    /// Calls a command that takes only 32-bit values.
    ///
    /// # Panics
    /// If it takes a pointer or a handle, or is a draw, which may read client arrays.
    pub fn call(&self, cmd: Cmd, args: &[u32]) -> u64 {
        assert!(cmd.info().params.len() == args.len() && touches_no_memory(cmd), "{cmd:?}");
        let mut slots = [0; crate::MAX_PARAMS];
        slots.iter_mut().zip(args).for_each(|(slot, &arg)| *slot = arg.into());
        // SAFETY: the driver is given no address.
        unsafe { self.invoke(cmd, &slots) }
    }

    /// Runs `work` between two calls of a command that sets one value, which follows the `target` if it has one.
    pub fn while_set<T>(
        &self,
        cmd: Cmd,
        target: Option<u32>,
        [during, after]: [u32; 2],
        work: impl FnOnce() -> T,
    ) -> T {
        let set =
            |value| if let Some(target) = target { self.call(cmd, &[target, value]) } else { self.call(cmd, &[value]) };
        set(during);
        let result = work();
        set(after);
        result
    }

    /// Deletes one object.
    ///
    /// # Panics
    /// Unless the command deletes a count of names.
    pub fn delete(&self, cmd: Cmd, name: u32) {
        assert!(cmd.is(Traits::DELETES) && cmd.info().params.len() == 2, "{cmd:?}");
        // SAFETY: the command takes a count and that many names.
        unsafe { self.invoke(cmd, &[1, &raw const name as u64]) };
    }

    /// The result of `glIsEnabled`.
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

#[test]
fn the_safe_calls_refuse_whatever_could_pass_their_buffers() {
    use crate::enums::*;
    let is_refused = |call: fn()| std::panic::catch_unwind(call).is_err();
    assert!(!is_refused(|| _ = (GL.integer(GL_MODELVIEW_MATRIX), GL.get::<u32>(Cmd::glGenBuffers, &[32]))));
    assert!(is_refused(|| _ = GL.integer(GL_COMPRESSED_TEXTURE_FORMATS)));
    assert!(is_refused(|| _ = GL.get::<u32>(Cmd::glGenBuffers, &[33])));
    assert!(is_refused(|| _ = GL.get::<u32>(Cmd::glGetIntegerv, &[GL_PROGRAM_BINARY_FORMATS])));
    assert!(is_refused(|| _ = GL.get::<u32>(Cmd::glGetMapfv, &[GL_MAP1_VERTEX_3, GL_COEFF])));
    assert!(is_refused(|| _ = GL.call(Cmd::glDrawArrays, &[GL_POINTS, 0, 1])));
    assert!(is_refused(|| _ = GL.call(Cmd::glDeleteSync, &[1])));
}

#[test]
fn each_thread_calls_through_the_table_that_it_selected() {
    extern "system" fn get_error() -> u32 {
        7
    }
    static TABLE: Gl = Gl::new(|_| get_error as *mut c_void);
    assert_eq!(GL.error(), 0);
    TABLE.select();
    assert_eq!(GL.error(), 7);
    assert_eq!(std::thread::spawn(|| GL.error()).join().unwrap(), 0);
}
