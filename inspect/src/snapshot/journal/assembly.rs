//! How far the calls on assembly programs have reached. The values come from the driver, as display lists may set them.

use glreel_gl_api::{Cmd, Family, Traits};
use glreel_stream::Call;

#[derive(Default)]
pub struct Assembly {
    /// No call has named a parameter from this index on.
    pub reach: u32,
    /// The first command that was used of the `GL_NV_*_program` extensions, whose state is not followed.
    pub unfollowed: Option<Cmd>,
}

impl Assembly {
    pub fn after(&mut self, call: &Call) {
        if matches!(call.cmd, Cmd::glLoadProgramNV | Cmd::glTrackMatrixNV) {
            self.unfollowed.get_or_insert(call.cmd);
        } else if call.cmd.is(Traits::LEGACY) && call.cmd.family() == Family::AssemblyParameter {
            let (index, count) = (call.args().named::<u32>("index"), call.args().named("count"));
            self.reach = self.reach.max(index.unwrap_or(0).saturating_add(count.unwrap_or(1)));
        }
    }
}
