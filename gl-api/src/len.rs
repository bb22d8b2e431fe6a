//! How many bytes GL reads or writes through a pointer.

use crate::{Args, Len, Param, enums::*, pixels, pname};

/// The size of one value of a GL data type.
pub fn type_size(kind: u32) -> Option<u64> {
    Some(match kind {
        GL_BYTE | GL_UNSIGNED_BYTE => 1,
        GL_SHORT | GL_UNSIGNED_SHORT | GL_HALF_FLOAT | GL_HALF_FLOAT_OES | GL_2_BYTES => 2,
        GL_3_BYTES => 3,
        GL_INT | GL_UNSIGNED_INT | GL_FLOAT | GL_FIXED | GL_4_BYTES => 4,
        GL_DOUBLE | GL_INT64_ARB | GL_UNSIGNED_INT64_ARB => 8,
        _ => return None,
    })
}

/// The size of an array, or `None` if its arguments are invalid. `byte_at` reads the array, for text that only
/// tells its own length.
#[inline]
pub fn bytes(len: Len, param: &Param, args: Args, byte_at: impl Fn(u64) -> Option<u8>) -> Option<u64> {
    let elements = match len {
        Len::Fixed(count) => count.into(),
        Len::Arg(at, times) => count(args, at)?.checked_mul(times.into())?,
        Len::PathNames(names, kind) => path_names(count(args, names)?, args.at(kind), byte_at)?,
        _ => computed(len, args)?,
    };
    elements.checked_mul(param.scalar.size() as u64)
}

#[inline]
fn count(args: Args, at: u8) -> Option<u64> {
    args.at::<i64>(at).try_into().ok()
}

fn computed(len: Len, args: Args) -> Option<u64> {
    Some(match len {
        Len::Pname(at) => pname::count(args.at(at)) as u64,
        Len::ClearValue(buffer) if args.at::<u32>(buffer) == GL_COLOR => 4,
        Len::ClearValue(_) => 1,
        Len::Texel(format, kind) => pixels::bits_per_pixel(args.at(format), args.at(kind))?.div_ceil(8),
        Len::Typed(values, kind) => count(args, values)? * type_size(args.at(kind))?,
        Len::Evaluator => evaluator(args)?,
        Len::Modes => match u64::try_from(args.named::<i64>("primcount")?).ok()? {
            0 => 0,
            draws => ((draws - 1) * u64::try_from(args.named::<i64>("modestride")?).ok()?).div_ceil(4) + 1,
        },
        Len::PathTransform(kind) => path_transform(args.at(kind))?,
        Len::PathTransforms(paths, kind) => count(args, paths)? * path_transform(args.at(kind))?,
        Len::PathCoefficients(mode, components) => path_coefficients(args.at(mode))? * count(args, components)?,
        Len::PathColorCoefficients(mode, format) => match path_coefficients(args.at(mode))? {
            0 => 0,
            each => each * pixels::components(args.at(format))?,
        },
        Len::Unsized | Len::Fixed(_) | Len::Arg(..) | Len::PathNames(..) => return None,
    })
}

/// Up to the last value of the last control point: GL 4.6 compatibility, section 11.1.
fn evaluator(args: Args) -> Option<u64> {
    let components = match args.at::<u32>(0u8) {
        GL_MAP1_INDEX | GL_MAP2_INDEX | GL_MAP1_TEXTURE_COORD_1 | GL_MAP2_TEXTURE_COORD_1 => 1,
        GL_MAP1_TEXTURE_COORD_2 | GL_MAP2_TEXTURE_COORD_2 => 2,
        GL_MAP1_NORMAL | GL_MAP1_TEXTURE_COORD_3 | GL_MAP1_VERTEX_3 => 3,
        GL_MAP2_NORMAL | GL_MAP2_TEXTURE_COORD_3 | GL_MAP2_VERTEX_3 => 3,
        GL_MAP1_COLOR_4 | GL_MAP1_TEXTURE_COORD_4 | GL_MAP1_VERTEX_4 => 4,
        GL_MAP2_COLOR_4 | GL_MAP2_TEXTURE_COORD_4 | GL_MAP2_VERTEX_4 => 4,
        GL_MAP1_VERTEX_ATTRIB0_4_NV..=GL_MAP2_VERTEX_ATTRIB15_4_NV => 4,
        _ => return None,
    };
    let reach = |stride, order| count(args, stride)?.checked_mul(count(args, order)?.checked_sub(1)?);
    let second = if args.cmd.info().params.len() > 6 { reach(7, 8)? } else { 0 };
    Some(reach(3, 4)? + second + components)
}

fn path_transform(kind: u32) -> Option<u64> {
    Some(match kind {
        GL_NONE => 0,
        GL_TRANSLATE_X_NV | GL_TRANSLATE_Y_NV => 1,
        GL_TRANSLATE_2D_NV => 2,
        GL_TRANSLATE_3D_NV => 3,
        GL_AFFINE_2D_NV | GL_TRANSPOSE_AFFINE_2D_NV => 6,
        GL_AFFINE_3D_NV | GL_TRANSPOSE_AFFINE_3D_NV => 12,
        _ => return None,
    })
}

fn path_coefficients(mode: u32) -> Option<u64> {
    Some(match mode {
        GL_NONE => 0,
        GL_CONSTANT => 1,
        GL_OBJECT_LINEAR | GL_PATH_OBJECT_BOUNDING_BOX_NV => 3,
        GL_EYE_LINEAR => 4,
        _ => return None,
    })
}

/// The bytes that hold so many path names. Unicode names vary in size, and a malformed one ends the list.
fn path_names(names: u64, kind: u32, byte_at: impl Fn(u64) -> Option<u8>) -> Option<u64> {
    if !matches!(kind, GL_UTF8_NV | GL_UTF16_NV) {
        return Some(names * type_size(kind)?);
    }
    let mut size = 0;
    for _ in 0..names {
        size += match (kind, byte_at(size + u64::from(kind == GL_UTF16_NV))?) {
            (GL_UTF16_NV, 0xD8..=0xDB) | (GL_UTF8_NV, 0xF0..=0xF7) => 4,
            (GL_UTF16_NV, _) | (_, 0xC0..=0xDF) => 2,
            (_, 0xE0..=0xEF) => 3,
            (_, 0..=0x7F) => 1,
            _ => return Some(size + 1),
        };
    }
    Some(size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cmd, Pass};

    fn size(cmd: Cmd, param: &str, args: &[i64], data: &[u8]) -> Option<u64> {
        let param = &cmd.info().params[cmd.position(param).unwrap()];
        let Pass::In(len) = param.pass else { panic!("{param:?} is not an input") };
        let slots: Vec<u64> = args.iter().map(|&arg| arg as u64).collect();
        bytes(len, param, Args { cmd, slots: &slots }, |at| data.get(at as usize).copied())
    }

    #[test]
    fn counts_scale_and_negative_ones_are_refused() {
        assert_eq!(size(Cmd::glUniformMatrix4x3dv, "value", &[0, 2, 0], &[]), Some(2 * 12 * 8));
        assert_eq!(size(Cmd::glUniform4fv, "value", &[0, -1], &[]), None);
        assert_eq!(size(Cmd::glLightfv, "params", &[0, GL_SPOT_DIRECTION.into()], &[]), Some(12));
        assert_eq!(size(Cmd::glCallLists, "lists", &[5, GL_3_BYTES.into()], &[]), Some(15));
    }

    #[test]
    fn an_evaluator_ends_with_its_last_point_not_its_last_stride() {
        let args = [GL_MAP2_VERTEX_3.into(), 0, 0, 5, 4, 0, 0, 20, 2];
        assert_eq!(size(Cmd::glMap2f, "points", &args, &[]), Some((3 * 5 + 20 + 3) * 4));
    }

    #[test]
    fn path_names_and_transforms() {
        let cmd = Cmd::glStencilThenCoverFillPathInstancedNV;
        let args = |kind: u32| [3, kind.into(), 0, 0, 0, 0, 0, GL_AFFINE_2D_NV.into()];
        assert_eq!(size(cmd, "paths", &args(GL_UTF8_NV), "aé€ and more".as_bytes()), Some(6));
        let wide: Vec<u8> = "a😀bcd".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(size(cmd, "paths", &args(GL_UTF16_NV), &wide), Some(8));
        assert_eq!(size(cmd, "transformValues", &args(GL_UNSIGNED_INT), &[]), Some(3 * 6 * 4));
        let color = [0, GL_EYE_LINEAR.into(), GL_RGB.into()];
        assert_eq!(size(Cmd::glPathColorGenNV, "coeffs", &color, &[]), Some(4 * 3 * 4));
    }
}
