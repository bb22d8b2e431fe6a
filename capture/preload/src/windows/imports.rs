//! Leads every route to a function through our hook: the import table of each module as it loads, and `GetProcAddress`,
//! which delayed imports go through too.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr::null_mut, sync::Mutex};

use glreel_gl_api::Cmd;
use windows_sys::Win32::Foundation::{ERROR_PROC_NOT_FOUND, SetLastError};
use windows_sys::{Win32::System::LibraryLoader::*, Win32::System::Memory::*};
use windows_sys::{Win32::System::ProcessStatus::K32EnumProcessModules, Win32::System::Threading::GetCurrentProcess};

use super::image::{Image, Import};
use super::{children, journal, real, wgl};
use crate::{guard::shielded, hooks, sync::lock, thread};

const LOADED: u32 = 1;
/// A module that exports one of these is what we stand in front of, or a driver, and its imports stay as they are.
const BEHIND_US: [&CStr; 5] =
    [c"GetProcAddress", c"CreateProcessAsUserW", c"SwapBuffers", c"wglGetProcAddress", c"DrvValidateVersion"];

/// The modules that were patched once their loading had ended.
static PATCHED: Mutex<Vec<Image>> = Mutex::new(Vec::new());

/// Declares a hook for each way of loading a library.
macro_rules! loaders {
    ($($name:ident($($param:ident: $type:ty),*);)*) => {
        fn loader_hook(name: &str) -> Option<*mut c_void> {
            $(if name == stringify!($name) {
                unsafe extern "system" fn hook($($param: $type),*) -> *mut c_void {
                    // SAFETY: these are the program's own arguments.
                    let module = unsafe { $name($($param),*) };
                    shielded(patch_new_modules);
                    module
                }
                return Some(hook as *mut c_void);
            })*
            (name == "GetProcAddress").then_some(get_proc_address as *mut c_void)
        }
    };
}

loaders! {
    LoadLibraryA(name: *const u8);
    LoadLibraryW(name: *const u16);
    LoadLibraryExA(name: *const u8, file: *mut c_void, flags: u32);
    LoadLibraryExW(name: *const u16, file: *mut c_void, flags: u32);
}

pub fn gl_hook(name: &str) -> Option<*mut c_void> {
    Cmd::by_name(name).map(hooks::hook).or_else(|| wgl::hook(name))
}

/// Our hook for the function at an address, which is looked for by that address if it has no name.
fn hook_for(name: Option<&CStr>, address: usize) -> Option<*mut c_void> {
    let by_address = || Image::at(address)?.exports().find(|export| export.1 == address).map(|export| export.0);
    let name = name.or_else(by_address)?.to_str().ok()?;
    let is_from = |modules: &[&str]| Image::at(address).and_then(Image::name).is_some_and(|it| modules.contains(&&*it));
    match name {
        "SwapBuffers" => wgl::hook(name).filter(|_| is_from(&["gdi32.dll", "gdi32full.dll"])),
        _ if name.starts_with("gl") || name.starts_with("wgl") => {
            gl_hook(name).filter(|_| Image::at(address).is_some_and(real::adopt))
        }
        _ => (loader_hook(name).or_else(|| children::hook(name)))
            .filter(|_| is_from(&["kernel32.dll", "kernelbase.dll", "advapi32.dll"])),
    }
}

unsafe extern "system" fn get_proc_address(module: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: these are the program's own arguments, and a name that was found is an ordinal or a string.
    unsafe {
        let Some(found) = GetProcAddress(module, name.cast()).map(|found| found as *mut c_void) else {
            return null_mut();
        };
        let name = (name as usize > 0xFFFF).then(|| CStr::from_ptr(name));
        if thread::this().is_in_hook() {
            return found;
        }
        // As a drop-in we export all of GL, and a program must not take that for what the driver has.
        let gl_name = name.filter(|name| module == Image::ours().handle() && name.to_bytes().starts_with(b"gl"));
        if gl_name.is_some_and(|name| shielded(|| real::exported(name)) == Some(None)) {
            SetLastError(ERROR_PROC_NOT_FOUND);
            return null_mut();
        }
        shielded(|| hook_for(name, found as usize)).flatten().unwrap_or(found)
    }
}

fn patch(image: Image) {
    /// Two threads must not change the protection of one page at once. Nothing waits for the loader under this.
    static WRITING: Mutex<()> = Mutex::new(());
    journal::loaded(image);
    for Import { slot, name } in (!image.exports_any(&BEHIND_US)).then(|| image.imports()).into_iter().flatten() {
        // SAFETY: the slot is the loader's to write. One that it has not filled leads to no module, and gets no hook.
        unsafe {
            let Some(hook) = hook_for(name, slot.read_unaligned()) else { continue };
            let (_writing, mut region, mut old) = (lock(&WRITING), MEMORY_BASIC_INFORMATION::default(), 0);
            VirtualQuery(slot.cast(), &mut region, size_of_val(&region));
            // Some linkers put the table among the code, which other threads may be running.
            let is_code = region.Protect & (PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY) != 0;
            let writable = if is_code { PAGE_EXECUTE_READWRITE } else { PAGE_READWRITE };
            if VirtualProtect(slot.cast(), size_of::<usize>(), writable, &mut old) != 0 {
                slot.write_unaligned(hook as usize);
                VirtualProtect(slot.cast(), size_of::<usize>(), old, &mut old);
            }
        }
    }
}

fn patch_new_modules() {
    let (mut modules, mut needed) = (vec![null_mut(); 4096], 0);
    // SAFETY: the size is the array's.
    unsafe {
        K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), size_of_val(&*modules) as u32, &mut needed)
    };
    modules.truncate(needed as usize / size_of::<usize>());
    modules.retain(|&module| !lock(&PATCHED).contains(&Image(module as usize)));
    for module in modules {
        let mut held = null_mut();
        // SAFETY: the count that we take keeps another thread from unloading the module meanwhile.
        unsafe {
            if GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, module.cast(), &mut held) != 0 {
                patch(Image(held as usize));
                lock(&PATCHED).push(Image(held as usize));
                windows_sys::Win32::Foundation::FreeLibrary(held);
            }
        }
    }
}

/// `LDR_DLL_NOTIFICATION_DATA`.
#[repr(C)]
struct Notification {
    flags: u32,
    names: [*const c_void; 2],
    base: usize,
}

/// This comes before a module's `DllMain`, which may use GL. Windows does not promise that the imports are filled by
/// then, so the hooks on `LoadLibrary` look again.
extern "system" fn notified(reason: u32, module: &Notification, _: usize) {
    let image = Image(module.base);
    shielded(|| match reason {
        LOADED => patch(image),
        _ => {
            lock(&PATCHED).retain(|&other| other != image);
            real::unloaded(image);
        }
    });
}

/// Patches the modules that are loaded, and each later one.
pub fn watch_modules() {
    type Notify = extern "system" fn(u32, &Notification, usize);
    real_functions! {
        |name| real::from_library(c"ntdll.dll", name);
        fn LdrRegisterDllNotification(flags: u32, notify: Notify, data: usize, cookie: *mut usize) -> i32;
    }
    // SAFETY: the library is never unloaded.
    unsafe { LdrRegisterDllNotification(0, notified, 0, &mut 0) };
    patch_new_modules();
}
