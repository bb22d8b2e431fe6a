//! Texture targets, and the level that a `glGetTexImage` or one of its relatives reads.

use crate::{Args, Cmd, dispatch::Gl, enums::*};

/// Every target that a texture can be bound to, with the name of that binding.
pub const TARGETS: [(u32, u32); 12] = [
    (GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D),
    (GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP),
    (GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D),
    (GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY),
    (GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D),
    (GL_TEXTURE_1D_ARRAY, GL_TEXTURE_BINDING_1D_ARRAY),
    (GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE),
    (GL_TEXTURE_CUBE_MAP_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP_ARRAY),
    (GL_TEXTURE_BUFFER, GL_TEXTURE_BINDING_BUFFER),
    (GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_BINDING_2D_MULTISAMPLE),
    (GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY),
    (GL_TEXTURE_EXTERNAL_OES, GL_TEXTURE_BINDING_EXTERNAL_OES),
];

/// The target that is bound in order to reach an image: the cube map for a face.
#[inline]
pub fn bind_target(target: u32) -> u32 {
    if (GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z).contains(&target) {
        GL_TEXTURE_CUBE_MAP
    } else {
        target
    }
}

/// A target's position in [`TARGETS`].
#[inline]
pub fn target_index(target: u32) -> Option<usize> {
    TARGETS.iter().position(|&(other, _)| other == target)
}

/// A proxy target only asks whether a texture would fit, and no pixels are read for it.
pub fn is_proxy(target: u32) -> bool {
    matches!(
        target,
        GL_PROXY_TEXTURE_1D
            | GL_PROXY_TEXTURE_2D
            | GL_PROXY_TEXTURE_3D
            | GL_PROXY_TEXTURE_1D_ARRAY
            | GL_PROXY_TEXTURE_2D_ARRAY
            | GL_PROXY_TEXTURE_RECTANGLE
            | GL_PROXY_TEXTURE_CUBE_MAP
            | GL_PROXY_TEXTURE_CUBE_MAP_ARRAY
            | GL_PROXY_TEXTURE_2D_MULTISAMPLE
            | GL_PROXY_TEXTURE_2D_MULTISAMPLE_ARRAY
            | GL_PROXY_COLOR_TABLE
            | GL_PROXY_POST_CONVOLUTION_COLOR_TABLE
            | GL_PROXY_POST_COLOR_MATRIX_COLOR_TABLE
    )
}

/// A target whose images are laid out as this texture's are. Mesa 22 does not tell a texture's own target outside the
/// core profile, so a cube map is told by having a sixth layer at a depth of one. Any error is taken.
fn shape(gl: &Gl, texture: u32, level: u32) -> u32 {
    let get = |pname| gl.get::<u32>(Cmd::glGetTextureLevelParameteriv, &[texture, level, pname]);
    let (side, level) = (get(GL_TEXTURE_WIDTH) as i32, level as i32);
    let has_sixth_layer = || {
        let (format, kind, mut none) = (GL_RGBA, GL_UNSIGNED_BYTE, [0]);
        // SAFETY: nothing is written to a buffer of no size.
        unsafe { gl.glGetTextureSubImage(texture, level, 0, 0, 5, side, side, 1, format, kind, 0, none.as_mut_ptr()) };
        gl.error() != GL_INVALID_VALUE
    };
    match get(GL_TEXTURE_DEPTH) {
        2.. => GL_TEXTURE_3D,
        1 if side as u32 == get(GL_TEXTURE_HEIGHT) && has_sixth_layer() => GL_TEXTURE_CUBE_MAP,
        _ => GL_TEXTURE_2D,
    }
}

/// The level that a call reads: its size, how many dimensions that has, and a query for its size in compressed bytes.
pub(crate) fn level(gl: &Gl, args: Args) -> Option<([u32; 3], u8, impl Fn() -> Option<u64>)> {
    let level = args.any(&["level", "lod"])?;
    let (getter, which, target) = match (args.named("texture"), args.named("texunit"), args.named("target")) {
        (Some(texture), _, Some(target)) => {
            (Cmd::glGetTextureLevelParameterivEXT, vec![texture, target, level], target)
        }
        (Some(texture), _, None) => {
            (Cmd::glGetTextureLevelParameteriv, vec![texture, level], shape(gl, texture, level))
        }
        (None, Some(unit), target) => (Cmd::glGetMultiTexLevelParameterivEXT, vec![unit, target?, level], target?),
        (None, None, target) => (Cmd::glGetTexLevelParameteriv, vec![target?, level], target?),
    };
    let get = move |pname| gl.get::<u32>(getter, &[&which[..], &[pname]].concat());
    // `glGetTextureImage` reads all six faces of a cube map.
    let faces = if target == GL_TEXTURE_CUBE_MAP { 6 } else { 1 };
    let size = [get(GL_TEXTURE_WIDTH), get(GL_TEXTURE_HEIGHT), get(GL_TEXTURE_DEPTH) * faces];
    let is_deep =
        matches!(target, GL_TEXTURE_3D | GL_TEXTURE_2D_ARRAY | GL_TEXTURE_CUBE_MAP | GL_TEXTURE_CUBE_MAP_ARRAY);
    let compressed_size = move || {
        (get(GL_TEXTURE_COMPRESSED) != 0).then(|| u64::from(get(GL_TEXTURE_COMPRESSED_IMAGE_SIZE)) * u64::from(faces))
    };
    Some((size, if is_deep { 3 } else { 2 }, compressed_size))
}
