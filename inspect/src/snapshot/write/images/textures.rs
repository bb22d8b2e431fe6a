//! Textures and their views.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::{Image, Object, ObjectId, Part, Texture, View};
use glreel_stream::{compose::Arg, emit};

use super::{copier, draws::RenderTarget, upload::Level};
use crate::snapshot::journal::images::{Images, ViewOriginal, is_paletted};
use crate::snapshot::writer::{Writer, repeat};
use crate::{StoredImage, readback::texels};

/// Enters where the texture is made, and binds it. A default texture is bound already.
pub fn bind(writer: &mut Writer, object: &Object, target: u32) {
    writer.enter_owner(object);
    if object.name() != 0 {
        emit!(writer.out, glBindTexture(target, writer.name(object.id())));
    }
}

/// The aspects of each layer in turn.
fn by_layer(images: &[StoredImage]) -> impl Iterator<Item = &[StoredImage]> {
    images.chunk_by(|one, next| one.layer == next.layer)
}

/// Uploads one level or face, and first allocates it unless it is immutable.
fn fill_level(writer: &mut Writer, level: Level, images: &[StoredImage], is_immutable: bool) -> Result<(), String> {
    let blocks = images.first().ok_or_else(|| "its share group is gone".to_owned());
    let mut is_allocated = is_immutable;
    let filled = blocks.and_then(|first| texels::read_blocks(writer.inspector.live, first)).and_then(|blocks| {
        if let Some(blocks) = blocks {
            level.write_blocks(writer.out, &blocks, std::mem::replace(&mut is_allocated, true));
            return Ok(());
        }
        for (layer, aspects) in (0..).zip(by_layer(images)) {
            let texels = writer.inspector.read_texels(aspects)?;
            if !std::mem::replace(&mut is_allocated, true) {
                level.allocate(writer.out, Some(&texels));
            }
            // A replay zeroes new storage, but reaches it by name.
            if aspects[0].object.name == 0 || texels.bytes.iter().any(|&byte| byte != 0) {
                level.write_layer(writer.out, layer, &texels);
            }
        }
        Ok(())
    });
    if !is_allocated {
        level.allocate(writer.out, None);
    }
    filled
}

/// Gives the bound texture its contents, and any storage that is not immutable.
pub fn fill(writer: &mut Writer, object: &Object, target: u32, texture: &Texture) {
    let stored = writer.inspector.images_of(object);
    if target == GL_TEXTURE_2D_MULTISAMPLE || target == GL_TEXTURE_2D_MULTISAMPLE_ARRAY {
        let name = writer.name(object.id());
        for (layer, aspects) in (0..).zip(by_layer(&stored)) {
            let layer = (target == GL_TEXTURE_2D_MULTISAMPLE_ARRAY).then_some(layer);
            copier::restore(writer, object, RenderTarget::Texture(name, layer), aspects);
        }
        return bind(writer, object, target);
    }
    let mut rest = &stored[..];
    for &image in texture.images.iter() {
        let is_of_image = |stored: &StoredImage| {
            stored.level == image.level && (target != GL_TEXTURE_CUBE_MAP || stored.layer == Some(image.face))
        };
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|stored| is_of_image(stored)).count());
        if !is_paletted(image.internal_format) {
            let filled = fill_level(writer, Level { target, image }, own, texture.immutable);
            writer.note_unread(object, filled);
        }
    }
}

/// Gives the bound texture any storage that is made in one call. `like` has the same samples.
fn allocate_whole(writer: &mut Writer, base: Level, levels: u32, is_immutable: bool, like: &Object) {
    if base.image.samples > 0 {
        // Where the driver cannot be asked, the contents cannot be read either, and that is reported.
        let is_fixed = |image| texels::has_fixed_samples(writer.inspector.live, image).unwrap_or(true);
        let images = writer.inspector.images_of(like);
        let has_fixed_samples = images.first().is_none_or(is_fixed);
        base.allocate_samples(writer.out, is_immutable, has_fixed_samples);
    } else if is_immutable {
        base.allocate_levels(writer.out, levels);
    }
}

fn attach_buffer(writer: &mut Writer, object: &Object, format: u32) {
    for (_, binding) in object.bindings() {
        let buffer = writer.name(binding.object);
        match binding.part {
            Part::Range { offset, size } => {
                emit!(writer.out, glTexBufferRange(GL_TEXTURE_BUFFER, format, buffer, offset, size))
            }
            _ => emit!(writer.out, glTexBuffer(GL_TEXTURE_BUFFER, format, buffer)),
        }
    }
}

/// Sets the parameters of the bound texture. They come after its uploads, which `GL_GENERATE_MIPMAP` would act on.
pub fn set_parameters(writer: &mut Writer, journal: &Images, object: &Object) {
    let name = writer.name(object.id());
    object.restore_parameters(writer.out, name);
    let unmodelled = journal.notes.get(object.id()).into_iter().flat_map(|notes| &notes.parameters);
    unmodelled.for_each(|call| repeat(writer.out, call, &[]));
}

fn create(writer: &mut Writer, journal: &Images, object: &Object) {
    let (Some(target), Some(texture)) = (object.target(), object.texture()) else { return };
    // Views and the siblings of EGL images come once their storage exists.
    if texture.view.is_some() || texture.egl_image.is_some() {
        return;
    }
    bind(writer, object, target);
    if let Some(format) = texture.buffer_format {
        attach_buffer(writer, object, format);
    } else if let Some(&image) = texture.images.first() {
        allocate_whole(writer, Level { target, image }, texture.levels(), texture.immutable, object);
        if texture.images.iter().any(|image| is_paletted(image.internal_format)) {
            let uploads = journal.notes.get(object.id()).into_iter().flat_map(|notes| &notes.paletted_uploads);
            uploads.for_each(|call| repeat(writer.out, call, &[]));
        }
        fill(writer, object, target, texture);
    }
    set_parameters(writer, journal, object);
}

fn create_view(writer: &mut Writer, object: &Object, target: u32, texture: &Texture, view: View, original: u64) {
    let Some(&Image { internal_format, size, .. }) = texture.images.first() else { return };
    let layers = match target {
        GL_TEXTURE_CUBE_MAP => 6,
        GL_TEXTURE_1D_ARRAY => size[1],
        GL_TEXTURE_3D => 1,
        _ => size[2],
    };
    let (name, View { min_level, min_layer, .. }) = (writer.name(object.id()), view);
    writer.enter_owner(object);
    let levels = texture.levels();
    emit!(writer.out, glTextureView(name, target, original, internal_format, min_level, levels, min_layer, layers));
}

/// A texture that takes the place of a view's original, which is gone.
fn create_stand_in(writer: &mut Writer, view: &Object, original: &ViewOriginal) -> u32 {
    let (name, base) = (writer.spare_name(), Level { target: original.target, image: original.base });
    writer.enter_owner(view);
    emit!(writer.out, glGenTextures(1, Arg::array([name])));
    emit!(writer.out, glBindTexture(original.target, name));
    allocate_whole(writer, base, original.levels, true, view);
    name
}

/// Generates every texture, and makes those that are not views.
pub fn create_all(writer: &mut Writer, journal: &Images) {
    for object in writer.objects(Class::Texture) {
        if object.name() != 0 {
            writer.generate(object, Cmd::glGenTextures);
        }
        create(writer, journal, object);
    }
}

pub fn create_views(writer: &mut Writer, journal: &Images) {
    let mut stand_ins: Vec<(ObjectId, u32, &Object)> = Vec::new();
    for object in writer.objects(Class::Texture) {
        let (Some(target), Some(texture @ &Texture { view: Some(view), .. })) = (object.target(), object.texture())
        else {
            continue;
        };
        let is_orphan = writer.model.object(view.original).is_none();
        let known = stand_ins.iter().find(|stand_in| stand_in.0 == view.original);
        let original = match (known, journal.notes.get(object.id()).and_then(|notes| notes.original.as_ref())) {
            (Some(&(_, name, _)), _) => name.into(),
            (None, Some(original)) if is_orphan => {
                let name = create_stand_in(writer, object, original);
                stand_ins.push((view.original, name, object));
                name.into()
            }
            _ => writer.name(view.original),
        };
        create_view(writer, object, target, texture, view, original);
        bind(writer, object, target);
        if is_orphan {
            fill(writer, object, target, texture);
        }
        set_parameters(writer, journal, object);
    }
    for (_, name, view) in stand_ins {
        writer.enter_owner(view);
        emit!(writer.out, glDeleteTextures(1, Arg::array([name])));
    }
}
