//! The numbers that this driver's linker chose differently from the captured one.

use rustc_hash::FxHashMap;

use crate::names::Live;

/// Leads from an interface and a captured number to the live one, which is -1 where this linker removed the resource.
pub type Numbers = FxHashMap<(u32, i32), i32>;

/// The programs of a share group in which some number has moved.
#[derive(Default)]
pub struct Programs(pub FxHashMap<Live, Numbers>);

impl Programs {
    #[inline(always)]
    pub fn any_moved(&self) -> bool {
        !self.0.is_empty()
    }

    /// Translates one number, or gives `None` where this linker removed the resource.
    pub fn live_number(&self, program: Live, interface: u32, captured: u32) -> Option<u32> {
        let Some(numbers) = self.0.get(&program) else { return Some(captured) };
        (*numbers.get(&(interface, captured as i32))?).try_into().ok()
    }
}
