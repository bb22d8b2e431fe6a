//! Textures and their views.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Image, Object, ObjectId, Part, Texture, View};
use glreel_stream::compose::Arg;
use glreel_stream::emit;
use glreel_stream::owned::OwnedCall;

use super::journal::{Journal, Original, is_paletted};
use super::paint::{Canvas, Painter};
use super::upload::Level;
use super::{by_layer, generate, note_failure};
use crate::StoredImage;
use crate::inspection::cut::snapshot::Snapshot;

/// Enters where the texture is made, and binds it. A default texture is bound already.
pub fn bind(snapshot: &mut Snapshot, object: &Object, target: u32) {
    snapshot.enter_owner(object);
    if object.name() != 0 {
        emit!(snapshot.out, glBindTexture(target, snapshot.name(object.id())));
    }
}

/// Uploads one level or face, and first allocates it unless it is immutable.
fn fill_level(snapshot: &mut Snapshot, level: Level, images: &[StoredImage], is_immutable: bool) -> Result<(), String> {
    let blocks = images.first().ok_or_else(|| "its share group is gone".to_owned());
    let mut is_allocated = is_immutable;
    let filled = blocks.and_then(|first| snapshot.replayer.read_blocks(first)).and_then(|blocks| {
        if let Some(blocks) = blocks {
            level.write_blocks(snapshot.out, &blocks, std::mem::replace(&mut is_allocated, true));
            return Ok(());
        }
        for (layer, aspects) in (0..).zip(by_layer(images)) {
            let texels = snapshot.replayer.read_texels(aspects)?;
            if !std::mem::replace(&mut is_allocated, true) {
                level.allocate(snapshot.out, Some(&texels));
            }
            // A replay zeroes new storage, but reaches it by name.
            if aspects[0].object.name == 0 || texels.bytes.iter().any(|&byte| byte != 0) {
                level.write_layer(snapshot.out, layer, &texels);
            }
        }
        Ok(())
    });
    if !is_allocated {
        level.allocate(snapshot.out, None);
    }
    filled
}

/// Gives the bound texture its contents, and any storage that is not immutable.
pub fn fill(snapshot: &mut Snapshot, painter: &mut Painter, object: &Object, target: u32, texture: &Texture) {
    let stored = snapshot.replayer.images_of(snapshot.model, object);
    if target == GL_TEXTURE_2D_MULTISAMPLE || target == GL_TEXTURE_2D_MULTISAMPLE_ARRAY {
        let name = snapshot.name(object.id());
        for (layer, aspects) in (0..).zip(by_layer(&stored)) {
            let canvas = Canvas::Texture(name, (target == GL_TEXTURE_2D_MULTISAMPLE_ARRAY).then_some(layer));
            let painted = painter.restore(snapshot, object, canvas, aspects);
            note_failure(snapshot, object, painted);
        }
        return bind(snapshot, object, target);
    }
    let mut rest = &stored[..];
    for &image in texture.images.iter() {
        let is_of_image = |stored: &StoredImage| {
            stored.level == image.level && (target != GL_TEXTURE_CUBE_MAP || stored.layer == Some(image.face))
        };
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|stored| is_of_image(stored)).count());
        if !is_paletted(image.internal_format) {
            let filled = fill_level(snapshot, Level { target, image }, own, texture.immutable);
            note_failure(snapshot, object, filled);
        }
    }
}

/// Whether a multisample texture was made with fixed sample locations.
fn has_fixed_samples(snapshot: &Snapshot, object: &Object) -> bool {
    let images = snapshot.replayer.images_of(snapshot.model, object);
    // Where the driver cannot be asked, its contents cannot be read either, and that is reported.
    images.first().is_none_or(|image| snapshot.replayer.has_fixed_samples(image).unwrap_or(true))
}

/// Storage that is made in one call. `like` has the same samples.
fn allocate_whole(snapshot: &mut Snapshot, base: Level, levels: u32, is_immutable: bool, like: &Object) {
    if base.image.samples > 0 {
        let has_fixed_samples = has_fixed_samples(snapshot, like);
        base.allocate_samples(snapshot.out, is_immutable, has_fixed_samples);
    } else if is_immutable {
        base.allocate_levels(snapshot.out, levels);
    }
}

fn levels(images: &[Image]) -> u32 {
    images.last().map_or(0, |image| image.level + 1)
}

fn attach_buffer(snapshot: &mut Snapshot, object: &Object, format: u32) {
    for (_, binding) in object.bindings() {
        let buffer = snapshot.name(binding.object);
        match binding.part {
            Part::Range { offset, size } => {
                emit!(snapshot.out, glTexBufferRange(GL_TEXTURE_BUFFER, format, buffer, offset, size))
            }
            _ => emit!(snapshot.out, glTexBuffer(GL_TEXTURE_BUFFER, format, buffer)),
        }
    }
}

/// Of the bound texture. They come after its uploads, which `GL_GENERATE_MIPMAP` would act on.
pub fn set_parameters(snapshot: &mut Snapshot, journal: &Journal, object: &Object) {
    let name = snapshot.name(object.id());
    object.restore_parameters(snapshot.out, name);
    journal.get(object.id()).into_iter().for_each(|notes| repeat(snapshot, &notes.parameters));
}

fn repeat(snapshot: &mut Snapshot, calls: &[OwnedCall]) {
    for mut call in calls.iter().map(OwnedCall::as_call) {
        call.injected = true;
        snapshot.out.copy_call(&call, &[]);
    }
}

fn create(snapshot: &mut Snapshot, journal: &Journal, painter: &mut Painter, object: &Object) {
    let (Some(target), Some(texture)) = (object.target(), object.texture()) else { return };
    // Views and the siblings of EGL images come once their storage exists.
    if texture.view.is_some() || texture.egl_image.is_some() {
        return;
    }
    bind(snapshot, object, target);
    if let Some(format) = texture.buffer_format {
        attach_buffer(snapshot, object, format);
    } else if let Some(&image) = texture.images.first() {
        allocate_whole(snapshot, Level { target, image }, levels(&texture.images), texture.immutable, object);
        if texture.images.iter().any(|image| is_paletted(image.internal_format)) {
            journal.get(object.id()).into_iter().for_each(|notes| repeat(snapshot, &notes.paletted_uploads));
        }
        fill(snapshot, painter, object, target, texture);
    }
    set_parameters(snapshot, journal, object);
}

fn create_view(snapshot: &mut Snapshot, object: &Object, target: u32, images: &[Image], view: View, original: u64) {
    let Some(&Image { internal_format, size, .. }) = images.first() else { return };
    let layers = match target {
        GL_TEXTURE_CUBE_MAP => 6,
        GL_TEXTURE_1D_ARRAY => size[1],
        GL_TEXTURE_3D => 1,
        _ => size[2],
    };
    let (name, View { min_level, min_layer, .. }) = (snapshot.name(object.id()), view);
    snapshot.enter_owner(object);
    emit!(
        snapshot.out,
        glTextureView(name, target, original, internal_format, min_level, levels(images), min_layer, layers)
    );
}

/// A texture that takes the place of a view's original, which is gone.
fn create_stand_in(snapshot: &mut Snapshot, view: &Object, original: &Original) -> u32 {
    let (name, base) = (snapshot.spare_name(), Level { target: original.target, image: original.base });
    snapshot.enter_owner(view);
    emit!(snapshot.out, glGenTextures(1, Arg::array([name])));
    emit!(snapshot.out, glBindTexture(original.target, name));
    allocate_whole(snapshot, base, original.levels, true, view);
    name
}

/// Those that are not views.
pub fn create_all(snapshot: &mut Snapshot, journal: &Journal, painter: &mut Painter) {
    for object in snapshot.objects(Class::Texture) {
        if object.name() != 0 {
            generate(snapshot, object, Cmd::glGenTextures);
        }
        create(snapshot, journal, painter, object);
    }
}

pub fn create_views(snapshot: &mut Snapshot, journal: &Journal, painter: &mut Painter) {
    let mut stand_ins: Vec<(ObjectId, u32, &Object)> = Vec::new();
    for object in snapshot.objects(Class::Texture) {
        let (Some(target), Some(texture @ &Texture { view: Some(view), .. })) = (object.target(), object.texture())
        else {
            continue;
        };
        let is_orphan = snapshot.model.object(view.original).is_none();
        let known = stand_ins.iter().find(|stand_in| stand_in.0 == view.original);
        let original = match (known, journal.get(object.id()).and_then(|notes| notes.original.as_ref())) {
            (Some(&(_, name, _)), _) => name.into(),
            (None, Some(original)) if is_orphan => {
                let name = create_stand_in(snapshot, object, original);
                stand_ins.push((view.original, name, object));
                name.into()
            }
            _ => snapshot.name(view.original),
        };
        create_view(snapshot, object, target, &texture.images, view, original);
        bind(snapshot, object, target);
        if is_orphan {
            fill(snapshot, painter, object, target, texture);
        }
        set_parameters(snapshot, journal, object);
    }
    for (_, name, view) in stand_ins {
        snapshot.enter_owner(view);
        emit!(snapshot.out, glDeleteTextures(1, Arg::array([name])));
    }
}
