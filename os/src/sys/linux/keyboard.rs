//! Key presses as the raw events of X11, which need no grab. Wayland shows one client nothing of another's.

use x11rb::connection::Connection;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xinput::{ConnectionExt as _, Device, EventMask, XIEventMask};
use x11rb::protocol::xproto::{ConnectionExt as _, InputFocus, Window};
use x11rb::{protocol::Event, rust_connection::RustConnection};

use crate::keyboard::Key;

pub struct Keyboard {
    connection: RustConnection,
    root: Window,
    keycodes: Vec<u32>,
}

fn keysym(key: Key) -> u32 {
    match key {
        Key::Function(number) => 0xFFBD + u32::from(number),
        Key::Pause => 0xFF13,
        Key::ScrollLock => 0xFF14,
        Key::Insert => 0xFF63,
    }
}

impl Keyboard {
    /// `None` where the key cannot be seen.
    pub fn watch(key: Key) -> Option<Self> {
        let (connection, screen) = x11rb::connect(None).ok()?;
        let setup = connection.setup();
        let (root, first) = (setup.roots[screen].root, setup.min_keycode);
        let map = connection.get_keyboard_mapping(first, setup.max_keycode - first + 1).ok()?.reply().ok()?;
        let keys = (u32::from(first)..).zip(map.keysyms.chunks(map.keysyms_per_keycode.max(1).into()));
        let keycodes =
            Vec::from_iter(keys.filter(|(_, keysyms)| keysyms[0] == keysym(key)).map(|(keycode, _)| keycode));
        // From version 2.1 these events come even while a game has grabbed the keyboard.
        connection.xinput_xi_query_version(2, 2).ok()?.reply().ok()?;
        let presses = EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![XIEventMask::RAW_KEY_PRESS] };
        connection.xinput_xi_select_events(root, &[presses]).ok()?.check().ok()?;
        (!keycodes.is_empty()).then_some(Self { connection, root, keycodes })
    }

    /// If the key was pressed since this was last called, the process whose window takes the keys.
    pub fn pressed_in(&mut self) -> Option<u32> {
        let events = std::iter::from_fn(|| self.connection.poll_for_event().ok()?);
        let is_key =
            |event: &Event| matches!(event, Event::XinputRawKeyPress(press) if self.keycodes.contains(&press.detail));
        events.filter(is_key).last()?;
        let window = match self.connection.get_input_focus().ok()?.reply().ok()?.focus {
            // With no window manager, keys go where the pointer is.
            focus if focus == u32::from(InputFocus::POINTER_ROOT) => {
                self.connection.query_pointer(self.root).ok()?.reply().ok()?.child
            }
            focus => focus,
        };
        // No window would mean every client.
        let owner = ClientIdSpec { client: Some(window).filter(|&it| it != 0)?, mask: ClientIdMask::LOCAL_CLIENT_PID };
        self.connection.res_query_client_ids(&[owner]).ok()?.reply().ok()?.ids.first()?.value.first().copied()
    }
}
