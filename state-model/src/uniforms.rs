//! The values of a linked program's default-block uniforms, in storage that is laid out once, at the link.
//! Where the link is only partly known, each uniform takes its type and its place from the calls that set it.

mod unlisted;

use std::collections::BTreeMap;

use glreel_gl_api::{Cmd, Len, Pass, Scalar, enums::*};
use glreel_stream::{Call, event::Resource};

use crate::budget::{Budget, SMALL, of_tree, of_vec};
use unlisted::Unlisted;

/// Above any driver's `GL_MAX_UNIFORM_LOCATIONS`. A uniform beyond it stays unknown.
const MAX_LOCATION: usize = 1 << 17;

/// A GLSL type. Samplers and images are integers.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "they are GLSL's words")]
pub struct Type {
    pub scalar: Scalar,
    pub is_boolean: bool,
    pub columns: u8,
    pub rows: u8,
}

#[allow(missing_docs, reason = "they are GLSL's words")]
impl Type {
    pub fn of(kind: u32) -> Self {
        const OBLONG: [(u8, u8); 6] = [(2, 3), (2, 4), (3, 2), (3, 4), (4, 2), (4, 3)];
        let vector = |first: u32| (1, (kind - first) as u8 + 2);
        let square = |first: u32| (vector(first).1, vector(first).1);
        let (scalar, (columns, rows)) = match kind {
            GL_FLOAT => (Scalar::F32, (1, 1)),
            GL_FLOAT_VEC2..=GL_FLOAT_VEC4 => (Scalar::F32, vector(GL_FLOAT_VEC2)),
            GL_FLOAT_MAT2..=GL_FLOAT_MAT4 => (Scalar::F32, square(GL_FLOAT_MAT2)),
            GL_FLOAT_MAT2x3..=GL_FLOAT_MAT4x3 => (Scalar::F32, OBLONG[(kind - GL_FLOAT_MAT2x3) as usize]),
            GL_DOUBLE => (Scalar::F64, (1, 1)),
            GL_DOUBLE_VEC2..=GL_DOUBLE_VEC4 => (Scalar::F64, vector(GL_DOUBLE_VEC2)),
            GL_DOUBLE_MAT2..=GL_DOUBLE_MAT4 => (Scalar::F64, square(GL_DOUBLE_MAT2)),
            GL_DOUBLE_MAT2x3..=GL_DOUBLE_MAT4x3 => (Scalar::F64, OBLONG[(kind - GL_DOUBLE_MAT2x3) as usize]),
            GL_INT_VEC2..=GL_INT_VEC4 => (Scalar::I32, vector(GL_INT_VEC2)),
            GL_BOOL_VEC2..=GL_BOOL_VEC4 => (Scalar::I32, vector(GL_BOOL_VEC2)),
            GL_UNSIGNED_INT => (Scalar::U32, (1, 1)),
            GL_UNSIGNED_INT_VEC2..=GL_UNSIGNED_INT_VEC4 => (Scalar::U32, vector(GL_UNSIGNED_INT_VEC2)),
            GL_INT64_ARB => (Scalar::I64, (1, 1)),
            GL_INT64_VEC2_ARB..=GL_INT64_VEC4_ARB => (Scalar::I64, vector(GL_INT64_VEC2_ARB)),
            GL_UNSIGNED_INT64_ARB => (Scalar::U64, (1, 1)),
            GL_UNSIGNED_INT64_VEC2_ARB..=GL_UNSIGNED_INT64_VEC4_ARB => {
                (Scalar::U64, vector(GL_UNSIGNED_INT64_VEC2_ARB))
            }
            _ => (Scalar::I32, (1, 1)),
        };
        Self { scalar, is_boolean: (GL_BOOL..=GL_BOOL_VEC4).contains(&kind), columns, rows }
    }

    /// The `glGetUniform*` that reads it unconverted.
    pub fn getter(self) -> Cmd {
        match self.scalar {
            Scalar::F32 => Cmd::glGetUniformfv,
            Scalar::F64 => Cmd::glGetUniformdv,
            Scalar::U32 => Cmd::glGetUniformuiv,
            Scalar::I64 => Cmd::glGetUniformi64vARB,
            Scalar::U64 => Cmd::glGetUniformui64vARB,
            _ => Cmd::glGetUniformiv,
        }
    }

    pub fn components(self) -> usize {
        usize::from(self.columns * self.rows)
    }

    pub fn size(self) -> usize {
        self.components() * self.scalar.size()
    }
}

/// A uniform that is no array, or one element of an array.
#[derive(Clone, Copy)]
struct Element {
    kind: Type,
    location: i32,
    is_set: bool,
    /// How many there are from here to the end of the array.
    left: usize,
    offset: usize,
    /// Its position among the link's resources, if it is listed, and its index in that array.
    origin: Option<(u32, u32)>,
}

/// An element, with its bytes if a call has set them.
pub(crate) struct Uniform<'a> {
    pub kind: Type,
    pub location: i32,
    pub bytes: Option<&'a [u8]>,
    /// Whether it is the next element of the array of the one before.
    pub continues: bool,
    origin: Option<(u32, u32)>,
}

impl Uniform<'_> {
    /// The name of the uniform and, if that is an array, the index of this element.
    pub fn name<'a>(&self, resources: &'a [Resource]) -> Option<(&'a str, Option<u32>)> {
        let (position, index) = self.origin?;
        let Resource { name, numbers, .. } = &resources[position as usize];
        Some((name, (numbers.len() != 1 || index != 0).then_some(index)))
    }
}

/// The values that a call gives.
struct Upload<'a> {
    scalar: Scalar,
    components: usize,
    count: usize,
    is_matrix: bool,
    is_by_row: bool,
    data: &'a [u8],
}

#[derive(Clone, Default)]
pub(crate) struct Uniforms {
    /// Positions in `elements`, by location.
    positions: Vec<u32>,
    /// In the order of the resources.
    elements: Vec<Element>,
    /// Matrices are by column.
    bytes: Vec<u8>,
    unlisted: Option<Box<Unlisted>>,
    /// By location: the samplers and images that have a bindless handle, and not a unit.
    pub handles: BTreeMap<i32, u64>,
    /// Whether the link has more elements than any driver has locations, so that some are left out.
    pub is_cut: bool,
}

impl Uniforms {
    pub fn new(resources: &[Resource], is_partial: bool) -> Self {
        if is_partial {
            return Self { unlisted: Some(Box::new(Unlisted::new(resources))), ..Self::default() };
        }
        let (mut uniforms, mut offset) = (Self::default(), 0);
        for (position, resource) in (0..).zip(resources).filter(|(_, resource)| resource.interface == GL_UNIFORM) {
            let kind = Type::of(resource.kind);
            if uniforms.elements.len() + resource.numbers.len() > MAX_LOCATION {
                uniforms.is_cut = true;
                break;
            }
            for (index, &location) in resource.numbers.iter().enumerate() {
                if let Ok(location @ ..MAX_LOCATION) = usize::try_from(location) {
                    uniforms.positions.resize(uniforms.positions.len().max(location + 1), u32::MAX);
                    uniforms.positions[location] = uniforms.elements.len() as u32;
                }
                let (left, origin) = (resource.numbers.len() - index, Some((position, index as u32)));
                uniforms.elements.push(Element { kind, location, is_set: false, left, offset, origin });
                offset += kind.size();
            }
        }
        uniforms.bytes = vec![0; offset];
        uniforms
    }

    pub fn bytes(&self) -> usize {
        let listed = of_vec(&self.positions) + of_vec(&self.elements) + of_vec(&self.bytes);
        listed + of_tree(&self.handles) + self.unlisted.as_deref().map_or(0, Unlisted::bytes)
    }

    pub fn values(&self) -> impl Iterator<Item = Uniform<'_>> {
        let listed = self.elements.iter().map(|&Element { kind, location, is_set, offset, origin, .. }| {
            let bytes = is_set.then(|| &self.bytes[offset..][..kind.size()]);
            Uniform { kind, location, bytes, continues: origin.is_some_and(|(_, index)| index > 0), origin }
        });
        listed.chain(self.unlisted.iter().flat_map(|unlisted| unlisted.values()))
    }

    /// Takes each listed element from `read`, which is given its `glGetUniform*`, its location, and room for the largest
    /// matrix. An element for which `is_kept`, by its position among the resources, stays as it is.
    pub fn read_all(&mut self, is_kept: impl Fn(u32) -> bool, mut read: impl FnMut(Cmd, i32, &mut [u64; 16])) {
        for element in self.elements.iter_mut().filter(|element| element.location >= 0) {
            let Element { kind, location, offset, origin, .. } = *element;
            if !self.handles.contains_key(&location) && !origin.is_some_and(|(position, _)| is_kept(position)) {
                let mut words = [0; 16];
                read(kind.getter(), location, &mut words);
                let bytes = words.map(u64::to_le_bytes);
                self.bytes[offset..][..kind.size()].copy_from_slice(&bytes.as_flattened()[..kind.size()]);
                element.is_set = true;
            }
        }
    }

    /// The locations of up to `count` elements of an array, from the one at `first` on.
    fn locations(&self, first: i32, count: usize) -> Vec<i32> {
        if self.unlisted.is_some() && first >= 0 {
            return (first..i32::MAX).take(count.min(MAX_LOCATION)).collect();
        }
        let elements = self.positions.get(first as usize).and_then(|&first| self.elements.get(first as usize..));
        let array = elements.and_then(|elements| elements.get(..elements.first()?.left.min(count)));
        array.unwrap_or_default().iter().map(|element| element.location).collect()
    }

    /// Mirrors `glUniformHandle*` or `glProgramUniformHandle*`, whose location stands at position `at`.
    pub fn set_handles(&mut self, call: &Call, at: usize, budget: &mut Budget) {
        let handles: Vec<_> = call.elements(call.cmd.info().params.len() - 1).collect();
        budget.charge(handles.len() * SMALL);
        self.handles.extend(self.locations(call.arg(at), handles.len()).into_iter().zip(handles));
    }

    /// Mirrors any `glUniform*` or `glProgramUniform*`, whose location stands at position `at`.
    ///
    /// A call of the wrong type changes nothing, since in a display list it fails with no recorded error.
    #[inline]
    pub fn set(&mut self, call: &Call, at: usize, budget: &mut Budget) -> Option<()> {
        let mut gathered = [0; 32];
        let upload = Upload::of(call, at, &mut gathered)?;
        if !self.handles.is_empty() && upload.scalar == Scalar::I32 {
            self.locations(call.arg(at), upload.count).iter().for_each(|location| _ = self.handles.remove(location));
        }
        if let Some(unlisted) = &mut self.unlisted {
            return unlisted.set(call.arg(at), upload.kind(call), &upload, budget);
        }
        let first = *self.positions.get(call.arg::<u32>(at) as usize)? as usize;
        let Element { kind, left, offset, .. } = *self.elements.get(first)?;
        let Upload { scalar, components, is_matrix, .. } = upload;
        let fits = scalar == kind.scalar || kind.is_boolean && scalar != Scalar::F64;
        if !fits || components != kind.components() || is_matrix != (kind.columns > 1) {
            return None;
        }
        let count = upload.count.min(left);
        let data = upload.data.get(..count * components * scalar.size());
        self.elements[first..][..count].iter_mut().for_each(|element| element.is_set = data.is_some());
        upload.store(kind, data?, &mut self.bytes[offset..][..count * kind.size()]);
        Some(())
    }
}

impl<'a> Upload<'a> {
    #[inline(always)]
    fn of(call: &Call<'a>, at: usize, gathered: &'a mut [u8; 32]) -> Option<Self> {
        let params = call.cmd.info().params;
        let (last, scalar) = (params.len() - 1, params.last()?.scalar);
        let (data, count, components, is_matrix) = match params[last].pass {
            Pass::In(Len::Arg(_, components)) => {
                (call.data(last), usize::try_from(call.arg::<i32>(at + 1)).ok()?, components as usize, last == at + 3)
            }
            Pass::Value => {
                for (index, slot) in call.args().slots[at + 1..].iter().enumerate() {
                    gathered.get_mut(index * scalar.size()..)?.get_mut(..8)?.copy_from_slice(&slot.to_le_bytes());
                }
                (&gathered[..], 1, last - at, false)
            }
            _ => return None,
        };
        Some(Self { scalar, components, count, is_matrix, is_by_row: is_matrix && call.arg::<u8>(at + 2) != 0, data })
    }

    /// The type that the call suits.
    fn kind(&self, call: &Call) -> Type {
        let (columns, rows) = call.cmd.shape();
        Type { scalar: self.scalar, is_boolean: false, columns, rows }
    }

    #[inline(always)]
    fn store(&self, kind: Type, data: &[u8], out: &mut [u8]) {
        if kind.is_boolean {
            for (out, slot) in out.chunks_exact_mut(4).zip(self.scalar.elements(data)) {
                out.copy_from_slice(&u32::from(self.scalar.to_f64(slot) != 0.0).to_le_bytes());
            }
        } else if self.is_by_row {
            transpose(kind, data, out);
        } else {
            out.copy_from_slice(data);
        }
    }
}

fn transpose(kind: Type, by_row: &[u8], by_column: &mut [u8]) {
    let (size, rows, columns) = (kind.scalar.size(), usize::from(kind.rows), usize::from(kind.columns));
    for (from, to) in by_row.chunks_exact(kind.size()).zip(by_column.chunks_exact_mut(kind.size())) {
        for (index, component) in to.chunks_exact_mut(size).enumerate() {
            component.copy_from_slice(&from[(index % rows * columns + index / rows) * size..][..size]);
        }
    }
}
