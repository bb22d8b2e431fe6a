//! The vertex arrays that a draw reads, as the model has them.

use glreel_gl_api::vertices::Reach;
use glreel_gl_api::{Cmd, Scalar, dispatch::GL, enums::*};
use glreel_inspect::LiveContexts;
use glreel_state_model::{Array, Numbers, Object, Point, UniformType};

use super::{Attribute, MAX_VALUES, Overrun, fetch::size_of, formats::Format};
use crate::{description::identity, real::Real, redraw::Redraw, text::counted};

/// Each array of the fixed function, with the name that GLSL has for it, and the state that holds its current value.
pub const FIXED: [(u32, &str, u32); 6] = [
    (GL_VERTEX_ARRAY, "gl_Vertex", GL_NONE),
    (GL_NORMAL_ARRAY, "gl_Normal", GL_CURRENT_NORMAL),
    (GL_COLOR_ARRAY, "gl_Color", GL_CURRENT_COLOR),
    (GL_SECONDARY_COLOR_ARRAY, "gl_SecondaryColor", GL_CURRENT_SECONDARY_COLOR),
    (GL_FOG_COORD_ARRAY, "gl_FogCoord", GL_CURRENT_FOG_COORD),
    (GL_TEXTURE_COORD_ARRAY, "gl_MultiTexCoord", GL_CURRENT_TEXTURE_COORDS),
];

/// One input of the vertex stage.
pub struct Input {
    pub name: String,
    pub point: Point,
    /// `None` for the fixed function, which takes what the array has.
    kind: Option<UniformType>,
}

impl Input {
    pub fn at(point: Point) -> Option<Self> {
        let name = match point {
            Point::FixedArray { array: GL_TEXTURE_COORD_ARRAY, unit } => format!("gl_MultiTexCoord{unit}"),
            Point::FixedArray { array, .. } => FIXED.iter().find(|fixed| fixed.0 == array)?.1.to_owned(),
            Point::VertexBuffer { index } => format!("attribute {index}"),
            _ => return None,
        };
        Some(Self { name, point, kind: None })
    }

    pub fn location(&self) -> Option<u32> {
        if let Point::VertexBuffer { index } = self.point { Some(index) } else { None }
    }

    /// The value that it has where no array gives one.
    pub fn current(&self, redraw: &Redraw) -> Vec<f64> {
        let (mut words, mut changes) = ([0u32; 16], redraw.changes());
        let (scalar, output) = (self.kind.map_or(Scalar::F32, |kind| kind.scalar), words.as_mut_ptr() as u64);
        let (getter, scalar) = match scalar {
            Scalar::I32 => (Cmd::glGetVertexAttribIiv, scalar),
            Scalar::U32 => (Cmd::glGetVertexAttribIuiv, scalar),
            _ => (Cmd::glGetVertexAttribfv, Scalar::F32),
        };
        let count = match self.point {
            Point::FixedArray { array, unit } => {
                let Some(&(.., pname @ 1..)) = FIXED.iter().find(|fixed| fixed.0 == array) else { return Vec::new() };
                changes.set(Cmd::glActiveTexture, GL_ACTIVE_TEXTURE, GL_TEXTURE0 + unit);
                // SAFETY: there is room for any current value.
                unsafe { GL.invoke(Cmd::glGetFloatv, &[pname.into(), output]) };
                glreel_gl_api::pname::count(pname)
            }
            _ => {
                let slots = [self.location().unwrap_or(0).into(), GL_CURRENT_VERTEX_ATTRIB.into(), output];
                // SAFETY: as above.
                unsafe { GL.invoke(getter, &slots) };
                4
            }
        };
        scalar.elements(bytemuck::cast_slice(&words[..count])).map(|slot| scalar.to_f64(slot)).collect()
    }

    /// Fills up or cuts down a value to what the shader declares.
    pub fn as_declared(&self, mut value: Vec<f64>) -> Vec<Real> {
        if let Some(kind) = self.kind {
            value.extend([0.0, 0.0, 0.0, 1.0].into_iter().skip(value.len()));
            value.truncate(kind.rows.into());
        }
        value.into_iter().map(Real).collect()
    }
}

fn vertex_array<'a>(redraw: &'a Redraw) -> Option<&'a Object> {
    redraw.model().container(redraw.context(), Point::VertexArray)
}

/// The active attributes of the vertex shader, or `None` if there is none.
pub fn declared(redraw: &Redraw) -> Option<Vec<Input>> {
    let program = redraw.programs().into_iter().find(|program| program.stages.contains(&GL_VERTEX_SHADER))?;
    let (live, mut inputs) = (redraw.has_shader(GL_VERTEX_SHADER).then_some(program.live)?, Vec::new());
    for active in (0..live.count(GL_PROGRAM_INPUT)).map(|index| live.active(GL_PROGRAM_INPUT, index)) {
        let kind = UniformType::of(active.kind);
        if let Some(&(array, name, _)) = FIXED.iter().find(|fixed| active.name.starts_with(fixed.1)) {
            let unit = match &active.name[name.len()..] {
                "" => Some(0),
                unit => unit.parse().ok(),
            };
            let point = unit.map(|unit| Point::FixedArray { array, unit });
            inputs.extend(point.map(|point| Input { name: active.name, point, kind: Some(kind) }));
        } else if let Ok(first) = u32::try_from(live.number(GL_PROGRAM_INPUT, &active.name, 0)) {
            let count = active.size * u32::from(kind.columns);
            inputs.extend((0..count).map(|at| Input {
                name: if count > 1 { format!("{}[{at}]", active.name) } else { active.name.clone() },
                point: Point::VertexBuffer { index: first + at },
                kind: Some(kind),
            }));
        }
    }
    inputs.sort_by_key(|input| input.point);
    Some(inputs)
}

fn inputs(redraw: &Redraw) -> Vec<Input> {
    declared(redraw).unwrap_or_else(|| {
        let arrays = vertex_array(redraw).map(Object::arrays).unwrap_or_default();
        arrays.into_iter().filter(|(_, array)| array.enabled).filter_map(|(point, _)| Input::at(point)).collect()
    })
}

/// An array that is enabled.
struct Layout<'a> {
    format: Format,
    /// `None` for client memory.
    buffer: Option<&'a Object>,
    offset: u64,
    step: u64,
    divisor: u32,
}

impl<'a> Layout<'a> {
    fn of(redraw: &'a Redraw, point: Point) -> Option<Self> {
        let (object, arrays) = vertex_array(redraw).map(|object| (object, object.arrays()))?;
        let at = |point| arrays.iter().find(|array| array.0 == point).map(|array| array.1);
        let array = at(point).filter(|array| array.enabled)?;
        let (is_normalized, source) = match point {
            Point::FixedArray { array, .. } => {
                (matches!(array, GL_NORMAL_ARRAY | GL_COLOR_ARRAY | GL_SECONDARY_COLOR_ARRAY), point)
            }
            _ => (array.numbers == Numbers::Normalized, Point::VertexBuffer { index: array.source }),
        };
        let (format, Array { offset, stride, step, divisor, .. }) =
            (Format { size: array.size, kind: array.kind, is_normalized }, at(source)?);
        let step = match point {
            Point::FixedArray { .. } if stride == 0 => format.bytes(),
            Point::FixedArray { .. } => stride.into(),
            _ => step.into(),
        };
        let buffer = object.bound(source).and_then(|id| redraw.model().object(id));
        Some(Self { format, buffer, offset: offset.saturating_add(array.relative_offset.into()), step, divisor })
    }

    /// The byte after an element, from the start of the array.
    fn end_of(&self, element: u64) -> u64 {
        element.saturating_mul(self.step).saturating_add(self.format.bytes())
    }

    fn describe(&self) -> String {
        let place = match self.buffer {
            Some(buffer) => format!("{}, offset {}", identity::labelled(buffer), self.offset),
            None => "client memory".to_owned(),
        };
        format!("{} in {place}, stride {}", self.format.describe(), self.step)
    }

    /// The bytes of some elements, as far as there are any.
    fn read(&self, redraw: &Redraw, first: u64, last: u64) -> Result<Vec<u8>, String> {
        let (start, end) = (first.saturating_mul(self.step), self.end_of(last));
        match self.buffer {
            Some(buffer) => {
                let [start, end] = [start, end].map(|at| at.saturating_add(self.offset).min(size_of(buffer)));
                redraw.session().read_buffer(buffer, start..end).map_err(|error| error.to_string())
            }
            None => (redraw.session().replayer().client_memory(self.offset, start, end - start).map(<[u8]>::to_vec))
                .ok_or_else(|| "it has no buffer, and the capture has no memory for it".to_owned()),
        }
    }
}

pub fn read(redraw: &Redraw, reach: Option<&Reach>, unavailable: &mut Vec<String>) -> Vec<Attribute> {
    let attribute = |input: Input| {
        let layout = Layout::of(redraw, input.point);
        let divisor = layout.as_ref().map_or(0, |layout| layout.divisor);
        let elements = reach.and_then(|reach| reach.elements(divisor.into())).filter(|&(_, highest)| highest >= 0);
        let (mut first, mut values) = (0, Vec::new());
        if let Some([lowest, highest]) = elements.map(|(lowest, highest)| [lowest.max(0) as u64, highest as u64]) {
            first = if highest < MAX_VALUES { 0 } else { lowest };
            let last = highest.min(first + MAX_VALUES - 1);
            unavailable
                .extend((last < highest).then(|| format!("{} past vertex {last}: that is the limit", input.name)));
            values.resize((lowest - first) as usize, Vec::new());
            if let Some(layout) = &layout {
                let bytes = layout.read(redraw, lowest, last);
                let bytes = bytes.map_err(|why| unavailable.push(format!("{}: {why}", input.name))).unwrap_or_default();
                let element = |at: u64| bytes.get((at * layout.step) as usize..layout.end_of(at) as usize);
                let value = |bytes| input.as_declared(layout.format.decode(bytes));
                values.extend((0..=last - lowest).map(|at| element(at).map(value).unwrap_or_default()));
            } else {
                values.resize((last + 1 - first) as usize, input.as_declared(input.current(redraw)));
            }
        }
        let source = layout.map_or("its array is disabled, so it has the current value".to_owned(), |it| it.describe());
        Attribute { location: input.location(), name: input.name, source, divisor, first, values }
    };
    inputs(redraw).into_iter().map(attribute).collect()
}

pub fn overruns(redraw: &Redraw, reach: Option<&Reach>) -> Vec<Overrun> {
    let overrun = |input: Input| {
        let layout = Layout::of(redraw, input.point)?;
        let (buffer, (lowest, highest)) = (layout.buffer?, reach?.elements(layout.divisor.into())?);
        let (name, size, noun) = (&input.name, size_of(buffer), if layout.divisor == 0 { "vertex" } else { "element" });
        let end = layout.offset.saturating_add(layout.end_of(highest.max(0) as u64));
        let (buffer, id) = (identity::labelled(buffer), buffer.id());
        let message = match () {
            () if end > size => format!(
                "`{name}` is read up to {noun} {highest}, which ends at byte {end}, but {buffer} has only {}",
                counted(size, "byte")
            ),
            () if lowest.saturating_mul(layout.step as i64).saturating_add_unsigned(layout.offset) < 0 => {
                format!("`{name}` is read at {noun} {lowest}, which is before the start of {buffer}")
            }
            () => return None,
        };
        Some(Overrun { message, buffer: Some(id) })
    };
    inputs(redraw).into_iter().filter_map(overrun).collect()
}
