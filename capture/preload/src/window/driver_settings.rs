//! The driver's settings, which a program may set for itself before it uses GL.

use std::sync::OnceLock;

use glreel_stream::event::DriverSettings;

/// As they were at the first call. A driver reads them once, by the time that it has made its first context.
pub fn in_force() -> &'static DriverSettings {
    static SETTINGS: OnceLock<DriverSettings> = OnceLock::new();
    SETTINGS.get_or_init(DriverSettings::from_environment)
}
