//! Gathers the vertices that a draw reads from client arrays.
//!
//! A capture records only the client memory that changed, so the records themselves depend on where the program's arrays
//! happened to lie. What a draw reads does not.

use std::ops::RangeInclusive;

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits, enums, enums::*, len};
use glreel_state_model::{Array, Context, Model, Object, Point};
use glreel_stream::{Call, Pointer, event::Profile};
use rustc_hash::FxHashMap;

use super::arguments::bound_subject;
use super::entry::{Argument, Source, Value};
use super::names::{Id, Names};

const PAGE: usize = 4096;

#[derive(Default)]
pub struct ClientArrays {
    pages: FxHashMap<u64, Box<[u8; PAGE]>>,
    /// What was recorded since the last draw.
    fresh: Vec<u8>,
    /// The contents of buffers, since indices in one tell which vertices a draw reads.
    buffers: FxHashMap<Id, Vec<u8>>,
}

impl ClientArrays {
    pub fn write(&mut self, mut address: u64, mut bytes: &[u8]) {
        self.fresh.extend_from_slice(bytes);
        while !bytes.is_empty() {
            let at = address as usize % PAGE;
            let (part, rest) = bytes.split_at(bytes.len().min(PAGE - at));
            let page = self.pages.entry(address / PAGE as u64).or_insert_with(|| Box::new([0; PAGE]));
            page[at..][..part.len()].copy_from_slice(part);
            (address, bytes) = (address.wrapping_add(part.len() as u64), rest);
        }
    }

    /// Memory that capture could not read counts as zeros.
    fn read(&self, mut address: u64, mut len: usize, out: &mut Vec<u8>) {
        while len > 0 {
            let at = address as usize % PAGE;
            let part = len.min(PAGE - at);
            let page = self.pages.get(&(address / PAGE as u64)).map_or(&[0; PAGE], |page| page);
            out.extend_from_slice(&page[at..][..part]);
            (address, len) = (address.wrapping_add(part as u64), len - part);
        }
    }

    /// A write past what is known of a buffer makes all of it unknown.
    pub fn write_buffer(&mut self, buffer: Id, offset: u64, bytes: &[u8]) {
        match self.buffers.get_mut(&buffer).filter(|contents| offset <= contents.len() as u64) {
            Some(contents) => {
                let end = offset as usize + bytes.len();
                contents.resize(contents.len().max(end), 0);
                contents[offset as usize..end].copy_from_slice(bytes);
            }
            None => drop(self.buffers.remove(&buffer)),
        }
    }

    /// Follows what a call does to the contents of buffers. `named` are the objects among its arguments.
    pub fn follow(&mut self, call: &Call, model: &Model, context: &Context, names: &mut Names, named: &[Argument]) {
        let mut named = named.iter().flat_map(|argument| argument.value.objects());
        let takes_buffer = call.cmd.info().params.first().is_some_and(|it| it.meaning == Meaning::Name(Class::Buffer));
        if call.had_no_effect() || context.request().profile == Profile::Core {
            return;
        }
        if call.cmd.is(Traits::DELETES) || takes_buffer && call.cmd.is(Traits::COPIES) {
            return named.for_each(|id| drop(self.buffers.remove(id)));
        }
        if call.cmd.canonical() == Cmd::glCopyBufferSubData {
            return self.buffers.clear();
        }
        if call.cmd.bound_subject() != Some(Class::Buffer) || call.cmd.is(Traits::GETS) {
            return;
        }
        let bound = bound_subject(call, model, context).map(|object| names.of_object(object));
        let buffer = if takes_buffer { named.next().copied() } else { bound };
        let Some((buffer, data)) = buffer.zip(call.cmd.position("data")) else { return };
        match call.args().named("offset") {
            // Only a clear has a format.
            _ if call.cmd.position("format").is_some() => drop(self.buffers.remove(&buffer)),
            Some(offset) => self.write_buffer(buffer, offset, call.data(data)),
            None => drop(self.buffers.insert(buffer, call.data(data).to_vec())),
        }
    }

    /// An argument for each client array of a draw. Where the draw's reach is not known, the memory that was recorded for
    /// it stands in for them.
    pub fn of_draw(&mut self, call: &Call, model: &Model, context: &Context, names: &mut Names) -> Vec<Argument> {
        if self.pages.is_empty() || call.had_no_effect() {
            return Vec::new();
        }
        let fresh = std::mem::take(&mut self.fresh);
        let gathered = model.container(context, Point::VertexArray).and_then(|vertex_array| {
            let mut arrays = vertex_array.arrays();
            arrays.retain(|&(point, array)| {
                array.enabled && array.offset != 0 && is_in_client_memory(vertex_array, point, array)
            });
            if arrays.is_empty() {
                return fresh.is_empty().then(Vec::new);
            }
            let elements = vertex_array.bound(Point::ELEMENTS).and_then(|buffer| model.object(buffer));
            let elements = elements.and_then(|buffer| self.buffers.get(&names.of_object(buffer)));
            let vertices = vertices(call, context, elements.map(Vec::as_slice))?;
            arrays.iter().map(|&(point, array)| self.gather(call, point, array, vertices.clone())).collect()
        });
        match gathered {
            Some(arguments) => arguments,
            None if fresh.is_empty() => Vec::new(),
            None => vec![Argument::new("client memory", Source::Value, Value::Vertices(0, 1, fresh))],
        }
    }

    fn gather(&self, call: &Call, point: Point, array: Array, vertices: RangeInclusive<i64>) -> Option<Argument> {
        let components = if array.size == GL_BGRA { 4 } else { array.size.min(4) as usize };
        // The types with no size of their own pack a whole vertex into four bytes.
        let size = len::type_size(array.kind).map_or(4, |each| each as usize * components);
        let step = if array.stride == 0 { size as i64 } else { array.stride.into() };
        let elements = match i64::from(array.divisor) {
            0 => vertices,
            divisor => {
                let base = call.args().named::<u32>("baseinstance").map_or(0, i64::from);
                let instances = call
                    .args()
                    .any::<i32>(&["instancecount", "primcount"])
                    .filter(|_| !call.cmd.is(Traits::MULTI_DRAW));
                base..=base + (instances.map_or(1, i64::from) - 1).div_euclid(divisor)
            }
        };
        // A draw cannot have read more than was recorded.
        let count = if elements.is_empty() { 0 } else { (elements.end() - elements.start() + 1) as usize };
        if count > self.pages.len() * PAGE {
            return None;
        }
        let mut bytes = Vec::with_capacity(count * size);
        for element in elements {
            self.read(array.offset.wrapping_add_signed(element.wrapping_mul(step)), size, &mut bytes);
        }
        let name = match point {
            Point::FixedArray { array, unit: 0 } => format!("client array {}", enums::label(array)),
            Point::FixedArray { array, unit } => format!("client array {} of unit {unit}", enums::label(array)),
            _ => format!("client array of attribute {}", array.source),
        };
        Some(Argument::new(name, Source::Value, Value::Vertices(array.kind, components, bytes)))
    }
}

fn is_in_client_memory(vertex_array: &Object, point: Point, array: Array) -> bool {
    let is_generic = matches!(point, Point::VertexBuffer { .. });
    vertex_array.bound(if is_generic { Point::VertexBuffer { index: array.source } } else { point }).is_none()
}

/// The lowest and the highest vertex of a draw, unless only a buffer that is not known could tell.
fn vertices(call: &Call, context: &Context, elements: Option<&[u8]>) -> Option<RangeInclusive<i64>> {
    let values = |name| Some(call.elements(call.cmd.position(name)?).map(|slot| i64::from(slot as i32)));
    let hull = |bounds: &mut dyn Iterator<Item = (i64, i64)>| {
        let (low, high) = bounds.fold((i64::MAX, i64::MIN), |all, next| (all.0.min(next.0), all.1.max(next.1)));
        Some(low..=high)
    };
    if let Some(elements) = values("i") {
        return hull(&mut elements.map(|vertex| (vertex, vertex)));
    }
    let Some(at) = call.cmd.info().params.iter().position(|param| param.pass == Pass::Indices) else {
        let draws = values("first")?.zip(values("count")?).filter(|&(_, count)| count > 0);
        return hull(&mut draws.map(|(first, count)| (first, first + count - 1)));
    };
    let scalar = glreel_gl_api::Scalar::of_type(call.args().named("type")?)?;
    let indices = match call.pointer(at) {
        Pointer::Data(bytes) => bytes,
        Pointer::Address(offset) => elements?.get(offset as usize..)?,
        _ => return None,
    };
    let indices = indices.get(..usize::try_from(values("count")?.next()?).ok()? * scalar.size())?;
    let restart = match context.setting(GL_PRIMITIVE_RESTART_INDEX, 0) {
        _ if context.is_enabled(GL_PRIMITIVE_RESTART_FIXED_INDEX) => Some(u64::MAX >> (64 - 8 * scalar.size())),
        index => index.filter(|_| context.is_enabled(GL_PRIMITIVE_RESTART)).map(|index| index[0] as u64),
    };
    let base = call.args().named::<i32>("basevertex").map_or(0, i64::from);
    let used = scalar.elements(indices).filter(|&index| Some(index) != restart);
    hull(&mut used.map(|index| i64::from(index as u32) + base).map(|vertex| (vertex, vertex)))
}
