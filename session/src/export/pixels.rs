//! The pixels that a call uploads or reads back. A capture holds them with no gaps, whatever the pixel-store state was.

use glreel_gl_api::pixels::{Direction, Extent, Store};
use glreel_gl_api::{Image, enums::*, textures};
use glreel_stream::{Call, Pointer};

use super::arguments::{Arguments, at_least};
use super::{Exporter, problems::Skip};

/// The state that moves pixels about. Each row has the names for packing and unpacking.
const STORE: [(u32, u32); 7] = [
    (GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT),
    (GL_PACK_ROW_LENGTH, GL_UNPACK_ROW_LENGTH),
    (GL_PACK_SKIP_PIXELS, GL_UNPACK_SKIP_PIXELS),
    (GL_PACK_SKIP_ROWS, GL_UNPACK_SKIP_ROWS),
    (GL_PACK_IMAGE_HEIGHT, GL_UNPACK_IMAGE_HEIGHT),
    (GL_PACK_SKIP_IMAGES, GL_UNPACK_SKIP_IMAGES),
    (GL_PACK_COMPRESSED_BLOCK_SIZE, GL_UNPACK_COMPRESSED_BLOCK_SIZE),
];

impl Exporter<'_> {
    /// Whether the pixel-store state is known to take a transfer's pixels with no gaps.
    fn is_tight(&self, extent: Extent, direction: Direction) -> Result<bool, Skip> {
        let (context, mut store) = (self.context()?, Store::initial(direction));
        for (pack, unpack) in STORE {
            let pname = if direction == Direction::Pack { pack } else { unpack };
            let Some([value, ..]) = context.setting(pname, 0) else { return Ok(false) };
            store.set(pname, value as i32);
        }
        Ok(store.only_aligns() && extent.layout(&store).is_contiguous())
    }

    pub(super) fn unpacked(
        &mut self,
        call: &Call,
        at: usize,
        image: Image,
        all: &mut Arguments,
    ) -> Result<String, Skip> {
        // Null pixels still leave some commands something to do: to allocate an image, or to move the raster position.
        let needs_none = call.cmd.position("border").or(call.cmd.position("xmove")).is_some();
        match call.pointer(at) {
            Pointer::Address(0) if needs_none => Ok("NULL".to_owned()),
            Pointer::Omitted if call.args().named("target").is_some_and(textures::is_proxy) => Ok("NULL".to_owned()),
            Pointer::Address(offset) => self.offset_into(GL_PIXEL_UNPACK_BUFFER, offset),
            Pointer::Data(bytes) => {
                let extent = Extent::of(image, &call.cmd.info().params[at], call.args(), None);
                let extent = extent.ok_or_else(|| Skip::malformed("its pixels have no valid size"))?;
                at_least(bytes, extent.tight_bytes())?;
                if !self.is_tight(extent, Direction::Unpack)? {
                    all.tightens = Some("UNPACK");
                }
                self.data(bytes)
            }
            _ => Err(Skip::no_effect("GL read none of its pixels")),
        }
    }

    pub(super) fn packed(&mut self, call: &Call, at: usize, image: Image, all: &mut Arguments) -> Result<String, Skip> {
        if let Pointer::Address(offset) = call.pointer(at) {
            return self.offset_into(GL_PIXEL_PACK_BUFFER, offset);
        }
        let extent = Extent::of(image, &call.cmd.info().params[at], call.args(), None);
        let Some((extent, size)) = extent.and_then(|extent| Some((extent, extent.tight_bytes()?))) else {
            // The program may have counted on the readback to wait for the GPU.
            self.runtime("wait_for_gpu();");
            return Err(Skip::no_effect("it only reads back, and the wait above stands for it"));
        };
        if !self.is_tight(extent, Direction::Pack)? {
            all.tightens = Some("PACK");
        }
        Ok(format!("scratch({size})"))
    }
}
