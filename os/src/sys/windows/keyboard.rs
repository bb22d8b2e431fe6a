//! Key presses as changes of the key's state, which is looked at every few milliseconds. A hook on the keyboard would
//! alarm security software.

use windows_sys::Win32::UI::Input::KeyboardAndMouse::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{GetForegroundWindow, GetWindowThreadProcessId};

use crate::keyboard::Key;

pub struct Keyboard {
    key: VIRTUAL_KEY,
    was_down: bool,
}

impl Keyboard {
    pub fn watch(key: Key) -> Option<Self> {
        let key = match key {
            Key::Function(number) => VK_F1 + u16::from(number) - 1,
            Key::Pause => VK_PAUSE,
            Key::ScrollLock => VK_SCROLL,
            Key::Insert => VK_INSERT,
        };
        Some(Self { key, was_down: true })
    }

    /// If the key was pressed since this was last called, the process whose window takes the keys.
    pub fn pressed_in(&mut self) -> Option<u32> {
        let mut owner = 0;
        // SAFETY: only the last call takes a pointer, which is to `owner`.
        unsafe {
            // The low bit tells of a press that is already over, unless another program has asked since.
            let state = GetAsyncKeyState(self.key.into());
            (!std::mem::replace(&mut self.was_down, state < 0) && state != 0).then_some(())?;
            GetWindowThreadProcessId(GetForegroundWindow(), &mut owner);
        }
        Some(owner)
    }
}
