//! Uniform and storage blocks, laid out as the driver says.

use std::ops::Range;

use glreel_gl_api::resources::{Linked, property};
use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_state_model::{Object, Part, Point, UniformType};

use super::{Block, MAX_VALUES, Member, Overrun, fetch::size_of};
use crate::{description::identity, real::Real, redraw::Redraw};

/// Of an array of structures that ends a storage block, no more elements than this are listed.
const MAX_STRUCTURES: u64 = 1024;

#[derive(Clone)]
struct Variable {
    name: String,
    glsl_type: u32,
    offset: u64,
    /// 0 for an array that lasts to the end of the buffer.
    count: u64,
    array_stride: u64,
    matrix_stride: u64,
    is_row_major: bool,
    /// The same two for the outermost array of a storage block, of which the driver lists only the first element.
    outer: (u64, u64),
}

impl Variable {
    /// Where each number of the first element lies, by column.
    fn offsets(&self) -> impl Iterator<Item = u64> {
        let kind = UniformType::of(self.glsl_type);
        let (size, rows) = (kind.scalar.size() as u64, u64::from(kind.rows));
        let steps = if self.is_row_major { [size, self.matrix_stride] } else { [self.matrix_stride, size] };
        (0..kind.components() as u64).map(move |at| self.offset + at / rows * steps[0] + at % rows * steps[1])
    }

    fn read(&self, bytes: &[u8]) -> Member {
        let scalar = UniformType::of(self.glsl_type).scalar;
        let count = if self.count == 0 && self.array_stride > 0 { MAX_VALUES } else { self.count.max(1) };
        let offsets = (0..count).flat_map(|element| self.offsets().map(move |at| at + element * self.array_stride));
        let number = |at: u64| Some(Real(scalar.to_f64(scalar.elements(bytes.get(at as usize..)?).next()?)));
        let value = offsets.map_while(number).take(MAX_VALUES as usize).collect();
        Member { offset: Some(self.offset), ..Member::new(self.name.clone(), self.glsl_type, value) }
    }
}

struct Layout<'a> {
    name: String,
    interface: u32,
    binding: u32,
    variables: Vec<Variable>,
    bound: Option<(&'a Object, Range<u64>)>,
}

fn of_uniform(live: Linked, index: u32, pname: u32) -> i32 {
    let mut value = 0;
    let slots = [live.program.into(), 1, &raw const index as u64, pname.into(), &raw mut value as u64];
    // SAFETY: one uniform is asked about, with room for one value.
    unsafe { GL.invoke(Cmd::glGetActiveUniformsiv, &slots) };
    value
}

/// Each variable that is in a block, after the index of that block.
fn variables(live: Linked, interface: u32) -> Vec<(u32, Variable)> {
    let is_uniform = interface == GL_UNIFORM_BLOCK;
    let interface = if is_uniform { GL_UNIFORM } else { GL_BUFFER_VARIABLE };
    let variable = |index| {
        let ask = |[uniform, resource]: [u32; 2]| match is_uniform {
            true if uniform == GL_NONE => 1,
            true => of_uniform(live, index, uniform),
            false => property(live.program, interface, index, resource),
        };
        let (block, number) = (ask([GL_UNIFORM_BLOCK_INDEX, GL_BLOCK_INDEX]), |names| ask(names).max(0) as u64);
        Some((
            u32::try_from(block).ok()?,
            Variable {
                name: live.active(interface, index).name,
                glsl_type: number([GL_UNIFORM_TYPE, GL_TYPE]) as u32,
                offset: number([GL_UNIFORM_OFFSET, GL_OFFSET]),
                count: number([GL_UNIFORM_SIZE, GL_ARRAY_SIZE]),
                array_stride: number([GL_UNIFORM_ARRAY_STRIDE, GL_ARRAY_STRIDE]),
                matrix_stride: number([GL_UNIFORM_MATRIX_STRIDE, GL_MATRIX_STRIDE]),
                is_row_major: number([GL_UNIFORM_IS_ROW_MAJOR, GL_IS_ROW_MAJOR]) != 0,
                outer: (number([GL_NONE, GL_TOP_LEVEL_ARRAY_SIZE]), number([GL_NONE, GL_TOP_LEVEL_ARRAY_STRIDE])),
            },
        ))
    };
    (0..live.count(interface)).filter_map(variable).collect()
}

fn layouts<'a>(redraw: &'a Redraw) -> Vec<Layout<'a>> {
    let has_storage = redraw.caps.since(43, 31, &[]);
    let interfaces = [
        (GL_UNIFORM_BLOCK, GL_UNIFORM_BUFFER, redraw.caps.since(31, 30, &["GL_ARB_uniform_buffer_object"])),
        (GL_SHADER_STORAGE_BLOCK, GL_SHADER_STORAGE_BUFFER, has_storage),
    ];
    let mut layouts = Vec::new();
    for program in redraw.programs() {
        for (interface, target, _) in interfaces.into_iter().filter(|it| it.2 && program.live.count(it.0) > 0) {
            let (live, all) = (program.live, variables(program.live, interface));
            let names = Vec::from_iter((0..live.count(interface)).map(|index| live.active(interface, index).name));
            for (index, name) in (0..).zip(&names) {
                // The elements of an array of blocks all have the variables of the first.
                let stem = name.split('[').next();
                let first = names.iter().position(|other| other.split('[').next() == stem).unwrap_or(0) as u32;
                let mut variables = Vec::from_iter(all.iter().filter(|it| it.0 == first).map(|it| it.1.clone()));
                variables.sort_by_key(|variable| variable.offset);
                let binding = program.block_binding(interface, index);
                let point = Point::IndexedBuffer { target, index: binding };
                let bound = redraw.context().bindings().find(|bound| bound.0 == point).and_then(|(_, bound)| {
                    let buffer = redraw.model().object(bound.object)?;
                    let (offset, size) =
                        if let Part::Range { offset, size } = bound.part { (offset, size) } else { (0, u64::MAX) };
                    Some((buffer, offset.min(size_of(buffer))..offset.saturating_add(size).min(size_of(buffer))))
                });
                layouts.push(Layout { name: name.clone(), interface, binding, variables, bound });
            }
        }
    }
    layouts
}

fn members(variables: &[Variable], bytes: &[u8], unavailable: &mut Vec<String>) -> Vec<Member> {
    let mut members = Vec::new();
    for variable in variables {
        let (count, stride) = variable.outer;
        let Some((outer, inner)) = variable.name.split_once("[0]").filter(|_| count != 1 && stride > 0) else {
            members.push(variable.read(bytes));
            continue;
        };
        let held = (bytes.len() as u64).saturating_sub(variable.offset).div_ceil(stride);
        let count = if count == 0 { held } else { count.min(held) };
        if count > MAX_STRUCTURES {
            unavailable.push(format!("{outer}[{MAX_STRUCTURES}]{inner} and later ones: that is the limit"));
        }
        members.extend((0..count.min(MAX_STRUCTURES)).map(|at| {
            let (name, offset) = (format!("{outer}[{at}]{inner}"), variable.offset + at * stride);
            Variable { name, offset, ..variable.clone() }.read(bytes)
        }));
    }
    members.sort_by_key(|member| member.offset);
    members
}

pub fn read(redraw: &Redraw, unavailable: &mut Vec<String>) -> Vec<Block> {
    let block = |Layout { name, interface, binding, variables, bound }| {
        let (source, bytes) =
            bound.map_or(("no buffer".to_owned(), Ok(Vec::new())), |(buffer, range): (_, Range<u64>)| {
                let source = format!("{}, bytes {} to {}", identity::labelled(buffer), range.start, range.end);
                (
                    source,
                    redraw.session().read_buffer(buffer, range.start..range.end.min(range.start + 16 * MAX_VALUES)),
                )
            });
        let bytes = bytes.map_err(|reason| unavailable.push(format!("block {name}: {reason}"))).unwrap_or_default();
        let storage = if interface == GL_UNIFORM_BLOCK { "uniform" } else { "buffer" }.to_owned();
        Block { name, storage, binding, source, members: members(&variables, &bytes, unavailable) }
    };
    layouts(redraw).into_iter().map(block).collect()
}

/// Programs bind only as much of a last array as they use, so only its first element has to be there.
pub fn overruns(redraw: &Redraw) -> Vec<Overrun> {
    let overrun = |Layout { name, binding, variables, bound, .. }| {
        let Some((buffer, range)): Option<(&Object, Range<u64>)> = bound else {
            let message = format!("block `{name}` reads binding {binding}, where no buffer is bound");
            return Some(Overrun { message, buffer: None });
        };
        let (len, size) = (range.end - range.start, |it: &Variable| UniformType::of(it.glsl_type).scalar.size() as u64);
        let is_needed = |it: &&Variable| {
            it.count != 0 && it.outer.0 != 0 && it.name.matches('[').count() == it.name.matches("[0]").count()
        };
        let variables: &[Variable] = &variables;
        let past = variables.iter().filter(is_needed).find(|it| it.offsets().any(|at| at + size(it) > len))?;
        let (member, offset, source) = (&past.name, past.offset, identity::labelled(buffer));
        let message =
            format!("`{member}` is at byte {offset} of block `{name}`, but only {len} bytes of {source} are bound");
        Some(Overrun { message, buffer: Some(buffer.id()) })
    };
    layouts(redraw).into_iter().filter_map(overrun).collect()
}
