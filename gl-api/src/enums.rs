//! Every GL constant that fits a `GLenum`, and the names of values.

struct Entry {
    value: u32,
    name: &'static str,
    groups: &'static [u16],
}

macro_rules! enums {
    ($($name:ident = $value:literal $groups:tt)*) => {
        $(#[allow(non_upper_case_globals, missing_docs)] pub const $name: u32 = $value;)*
        /// Sorted by value, and then with the best name first.
        static ENTRIES: &[Entry] = &[$(Entry { value: $value, name: stringify!($name), groups: &$groups }),*];
    };
}

include!("generated/enums.rs");

fn entries(value: u32) -> impl Iterator<Item = &'static Entry> {
    ENTRIES[ENTRIES.partition_point(|entry| entry.value < value)..].iter().take_while(move |entry| entry.value == value)
}

/// The usual name of a value. Small values have too many names to have a usual one.
pub fn name(value: u32) -> Option<&'static str> {
    match value {
        0 => Some("GL_NONE"),
        1..0x100 => None,
        _ => entries(value).map(|entry| entry.name).find(|name| !name.contains("_BIT") || name.contains("_BITS")),
    }
}

/// The name of a value within a parameter's group only.
pub fn name_in(value: u32, group: u16) -> Option<&'static str> {
    entries(value).find(|entry| entry.groups.contains(&group)).map(|entry| entry.name)
}

/// The usual name of a value, or its number in hexadecimal.
pub fn label(value: u32) -> String {
    name(value).map_or_else(|| format!("{value:#06x}"), str::to_owned)
}

/// The value of a name such as `GL_TEXTURE_2D`.
pub fn by_name(name: &str) -> Option<u32> {
    ENTRIES.iter().find(|entry| entry.name == name).map(|entry| entry.value)
}
