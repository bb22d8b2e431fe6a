//! The line that heads each node of a snapshot.

use glreel_stream::event::{Profile, SurfaceFormat, SurfaceKind};

use super::snapshot::{ContextNode, GroupNode, ObjectNode, SurfaceNode};
use crate::text::Inert;

impl ContextNode<'_> {
    pub fn summary(&self) -> String {
        let mut parts = vec![
            match (self.version, self.request.profile) {
                (Some(version), _) => Inert(version).to_string(),
                (None, Profile::Compatibility) => "compatibility profile".to_owned(),
                (None, Profile::Core) => "core profile".to_owned(),
                (None, Profile::Es) => "OpenGL ES".to_owned(),
            },
            format!("share group {}", self.share_group),
        ];
        parts.extend((!self.ever_current).then(|| "never current".to_owned()));
        parts.extend(self.thread.map(|thread| format!("current on thread {thread}")));
        parts.extend(self.draw_surface.map(|surface| format!("draws to surface {}", surface.0)));
        let read = self.read_surface.filter(|_| self.read_surface != self.draw_surface);
        parts.extend(read.map(|surface| format!("reads from surface {}", surface.0)));
        parts.extend(self.deleted.then(|| "deleted".to_owned()));
        parts.join(", ")
    }
}

impl GroupNode<'_> {
    pub fn summary(&self) -> String {
        match &Vec::from_iter(self.contexts.iter().map(|context| context.0.to_string()))[..] {
            [] => "gone with its last context".to_owned(),
            [only] => format!("context {only}"),
            many => format!("contexts {}", many.join(", ")),
        }
    }
}

impl SurfaceNode {
    pub fn summary(&self) -> String {
        let SurfaceFormat { red, green, blue, alpha, depth, stencil, accumulation, samples, .. } = self.format;
        let kind = match self.kind {
            SurfaceKind::Window => "window",
            SurfaceKind::Pbuffer => "pbuffer",
            SurfaceKind::Pixmap => "pixmap",
        };
        let mut parts = vec![format!("{}x{} {kind}, RGBA {red}/{green}/{blue}/{alpha}", self.width, self.height)];
        let sizes = [("depth", depth), ("stencil", stencil), ("accumulation", accumulation), ("samples", samples)];
        parts.extend(sizes.iter().filter(|(_, size)| *size > 0).map(|(name, size)| format!("{name} {size}")));
        let SurfaceFormat { float, srgb, double_buffered, .. } = self.format;
        let flags = [("float", float), ("sRGB", srgb), ("double-buffered", double_buffered), ("deleted", self.deleted)];
        parts.extend(flags.iter().filter(|(_, set)| *set).map(|&(name, _)| name.to_owned()));
        parts.join(", ")
    }
}

impl ObjectNode<'_> {
    /// Empty if there is nothing to say.
    pub fn summary(&self) -> String {
        let object = self.object;
        let parts = [
            self.target.clone().filter(|_| object.name() != 0),
            object.label().map(|label| format!("\"{}\"", Inert(label))),
            (!object.is_created()).then(|| "only a generated name".to_owned()),
            object.is_deleted().then(|| "deleted but still in use".to_owned()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}
