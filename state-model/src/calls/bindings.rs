//! Puts objects at the binding points that [`changes`] finds in a call, and creates those that a bind creates.

use glreel_gl_api::bindings::{Change, MultiBind, Part, Point, changes};
use glreel_gl_api::{Args, Class, enums::*, textures::TARGETS, textures::target_index};
use glreel_stream::{Call, Pointer};

use crate::budget::SMALL;
use crate::{Binding, Doubt, ObjectId, binding::MAX_INDEX, binding::is_possible, current::Current, current::count};

pub fn apply(gl: &mut Current, call: &Call) {
    let args = Args { cmd: call.cmd.canonical(), ..call.args() };
    changes(args, gl.context.active_unit, |change| match change {
        Change::ActiveUnit(unit @ ..MAX_INDEX) => gl.context.active_unit = unit,
        Change::ActiveUnit(_) => {}
        Change::Bind { point, name, part } => bind(gl, point, name.into(), part),
        Change::Attach { container, point, name, part } => {
            let Some(class) = point.container().map(Point::class) else { return };
            let container = gl.obtain_or_default(class, container.into());
            let buffer = gl.obtain(Class::Buffer, name.into());
            gl.store.attach(container, point, Binding::of(buffer, part));
        }
        Change::TextureUnit { unit, name } => {
            let texture = gl.existing(Class::Texture, name.into());
            if texture.is_some() || name == 0 {
                bind_at_own_target(gl, unit, texture);
            }
        }
        Change::MultiBind { row, names_at, .. } => bind_row(gl, call, row, names_at - 2),
    });
}

/// Leaves the point as it is where GL rejects the name, since a call in a display list has no recorded error.
#[inline]
pub fn bind(gl: &mut Current, point: Point, name: u64, part: Part) {
    let class = point.class();
    let object = match point {
        Point::Texture { target, .. } if target_index(target).is_none() || !is_possible(point) => return,
        Point::Texture { target, .. } | Point::AssemblyProgram { target } => match gl.obtain_for(class, name, target) {
            None if name != 0 => return,
            object => object,
        },
        Point::Query { target, .. } => gl.obtain(class, name).inspect(|&id| gl.store[id].target = Some(target)),
        _ if matches!(class, Class::Buffer | Class::Framebuffer | Class::FragmentShader) => gl.obtain(class, name),
        _ if gl.is_missing_in_list(class, name) => return,
        // Mesa takes a name that was only generated, and does not create its texture.
        Point::Image { .. } => gl.find(class, name).or_else(|| gl.obtain(class, name)),
        _ => gl.obtain(class, name),
    };
    gl.bind_part(point, Binding::of(object, part));
}

fn bind_at_own_target(gl: &mut Current, unit: u32, texture: Option<ObjectId>) {
    match texture.map(|id| gl.store[id].target) {
        Some(Some(target)) => gl.bind(Point::Texture { unit, target }, texture),
        Some(None) => {}
        None => TARGETS.iter().for_each(|&(target, _)| gl.bind(Point::Texture { unit, target }, None)),
    }
}

fn bind_row(gl: &mut Current, call: &Call, row: MultiBind, first_at: usize) {
    let class = match row {
        MultiBind::Textures | MultiBind::Images => Class::Texture,
        MultiBind::Samplers => Class::Sampler,
        MultiBind::Buffers(_) => Class::Buffer,
    };
    multi_bind(gl, call, first_at, class, &mut |gl, index, object, range| match (row, range) {
        (MultiBind::Textures, _) => bind_at_own_target(gl, index, object),
        (MultiBind::Samplers, _) => gl.bind(Point::Sampler { unit: index }, object),
        (MultiBind::Images, _) => bind_whole_image(gl, index, object),
        (MultiBind::Buffers(_), Some((_, 0))) if object.is_some() => {}
        (MultiBind::Buffers(target), _) => {
            let part = range.map_or(Part::Whole, |(offset, size)| Part::Range { offset, size });
            gl.bind_part(Point::IndexedBuffer { target, index }, Binding::of(object, part));
        }
    });
}

/// The image takes the format of its level 0, and a texture with no such level is an error (GL 4.6 §8.26).
fn bind_whole_image(gl: &mut Current, unit: u32, id: Option<ObjectId>) {
    let Some(texture) = id.and_then(|id| gl.store[id].texture()) else { return gl.bind(Point::Image { unit }, None) };
    if let Some(format) = texture.image(0, 0).map(|image| image.internal_format).or(texture.buffer_format) {
        let part = Part::ImageUnit { level: 0, layer: None, access: GL_READ_WRITE, format };
        gl.bind_part(Point::Image { unit }, Binding::of(id, part));
    }
}

/// Takes the index and the object of an entry. Where the command has two more arrays, it also takes the entry's offset
/// and its size or stride.
type Bind<'a> = &'a mut dyn FnMut(&mut Current, u32, Option<ObjectId>, Option<(u64, u64)>);

/// Binds each good entry of a `GL_ARB_multi_bind` call, since GL skips only the bad ones. The parameters `first` and
/// `count` and the names stand from position `at`.
pub fn multi_bind(gl: &mut Current, call: &Call, at: usize, class: Class, bind: Bind) {
    let (first, Some(len)) = (call.arg::<u32>(at), count(call, at + 1)) else { return };
    let indices = first..first.saturating_add(len);
    let is_good = |name| name == 0 || gl.existing(class, name).is_some();
    let rejected_whole = match call.error {
        0 | GL_INVALID_VALUE => false,
        // With no bad name to blame, the indices passed the driver's limit.
        GL_INVALID_OPERATION => call.elements(at + 2).all(is_good),
        _ => true,
    };
    if rejected_whole || indices.end > MAX_INDEX {
        return;
    }
    gl.charge(indices.len() * SMALL);
    if call.pointer(at + 2) == Pointer::Address(0) {
        return indices.for_each(|index| bind(gl, index, None, None));
    }
    let has_ranges = call.cmd.info().params.len() > at + 3;
    let mut ranges = has_ranges.then(|| call.elements(at + 3).zip(call.elements(at + 4)));
    if call.error == GL_INVALID_VALUE {
        gl.doubts.raise(Doubt::RejectedRange, call.place.call);
    }
    for (index, name) in indices.zip(call.elements(at + 2)) {
        let range = ranges.as_mut().and_then(Iterator::next);
        let is_negative = range.is_some_and(|(offset, extent)| (offset as i64) < 0 || (extent as i64) < 0);
        match gl.existing(class, name) {
            None if name == 0 => bind(gl, index, None, range),
            Some(id) if !is_negative => bind(gl, index, Some(id), range),
            _ => {}
        }
    }
}
