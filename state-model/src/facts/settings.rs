//! The settings of a context as facts, leaving out what its API and version lack.

use std::ops::Range;

use glreel_gl_api::{Cmd, caps::Caps, enums::*};

use crate::fact::{Argument, Fact, Item, Key, Knowledge, Property, Question, Section, Selector, Shape, Subject, Value};
use crate::settings::matrices::{self, IDENTITY};
use crate::settings::row::{self, Cell, Kind, Of, Row, UNRECORDED};
use crate::settings::{Settings, table};
use crate::{Context, Point, key::named};

/// These are shown under names that follow the pattern of the other stacks, and that GL does not have.
const PROGRAM_MATRIX: [(u32, Property); 2] = [
    (GL_CURRENT_MATRIX_ARB, Property::Gl(GL_CURRENT_MATRIX_ARB, "GL_CURRENT_MATRIX")),
    (GL_CURRENT_MATRIX_STACK_DEPTH_ARB, Property::Gl(GL_CURRENT_MATRIX_STACK_DEPTH_ARB, "GL_CURRENT_STACK_DEPTH")),
];

pub fn of_context(context: &Context, out: &mut Vec<Fact>) {
    let mut settings = context.settings.clone();
    settings.track_color();
    let listing = Listing { subject: Subject::Context(context.id), context, settings, caps: context.caps() };
    for row in row::all().iter().filter(|row| row.api.is_in(&listing.caps)) {
        out.extend(listing.instances(row).map(|index| listing.fact(row, index)));
    }
    if table::FIXED.is_in(&listing.caps) {
        (0..matrices::END).for_each(|position| listing.matrix_stack(position, out));
    }
    if table::LEGACY.is_in(&listing.caps) {
        listing.lists_and_stacks(out);
    }
}

pub fn question(getter: Cmd, arguments: &[u32], unit: Option<u32>, shape: Shape, count: usize) -> Question {
    let arguments = arguments.iter().copied().map(Argument::Number).collect();
    Question { getter, arguments, selectors: unit.map(Selector::ActiveUnit).into_iter().collect(), shape, count }
}

fn shape(row: &Row, cell: Cell) -> Shape {
    match (row.kind, cell) {
        (_, Cell::Typed(Cmd::glGetVertexAttribIiv | Cmd::glGetVertexAttribIuiv, _)) => Shape::Integers,
        (Kind::Switch | Kind::Boolean, _) => Shape::Booleans,
        (Kind::Integer | Kind::Reference, _) => Shape::Integers,
        (Kind::Enum, _) => Shape::Enums,
        _ => Shape::Floats,
    }
}

fn knowledge(row: &Row, cell: Cell) -> Knowledge {
    let values = match cell {
        Cell::Known(values) | Cell::Typed(_, values) => values.into_iter().take(row.count()),
        Cell::Unknown(reason) => return Knowledge::Unknown(reason),
    };
    Knowledge::Recorded(match shape(row, cell) {
        Shape::Booleans => Value::Booleans(values.map(|value| value != 0.0).collect()),
        Shape::Integers => Value::Integers(values.map(|value| value as i64).collect()),
        Shape::Enums => Value::Enums(values.map(|value| value as u32).collect()),
        _ if matches!(cell, Cell::Typed(..)) => Value::Floats(values.collect()),
        _ => Value::Floats(values.map(|value| single(value as f32)).collect()),
    })
}

/// Adding 0 drops the sign that arithmetic may leave on a zero.
fn single(value: f32) -> f64 {
    f64::from(value) + 0.0
}

struct Listing<'a> {
    subject: Subject,
    context: &'a Context,
    settings: Settings,
    caps: Caps,
}

impl Listing<'_> {
    /// The texture units that every such context has.
    fn units(&self) -> u32 {
        if self.caps.version >= 30 { 8 } else { 2 }
    }

    /// The instances of a row that every such context has, and any more that were set.
    fn instances(&self, row: &Row) -> Range<u32> {
        let set = self.settings.rows.get(row.position).map_or(0, |cells| cells.indexed.len() as u32);
        let least = match row.of {
            Of::StencilFace => {
                let face = (self.settings.word(GL_ACTIVE_STENCIL_FACE_EXT) == GL_BACK).into();
                return face..face + 1;
            }
            // All draw buffers or viewports are the same until one is set apart.
            Of::DrawBuffer | Of::Viewport if set == 0 => 1,
            Of::DrawBuffer if self.caps.es => 4,
            Of::DrawBuffer | Of::Viewport | Of::Light | Of::Material => row.of.capacity(),
            Of::Context | Of::Pattern | Of::MaskWord => 1,
            Of::Plane if self.caps.es => 1,
            Of::Plane => 6,
            Of::Attribute if self.caps.since(20, 30, &[]) => 16,
            Of::Attribute => 8,
            Of::Unit | Of::Environment(_) => self.units(),
            Of::Coordinate => 4 * self.units(),
        };
        // Attribute 0 is the vertex itself there, and has no current value.
        (row.of == Of::Attribute && self.caps.fixed_function).into()..least.max(set)
    }

    fn fact(&self, row: &Row, index: u32) -> Fact {
        let cell = self.settings.get(row, index);
        let (seen, can_ask) = self.as_seen(row, cell);
        let is_initial = knowledge(row, cell) == knowledge(row, self.settings.initial(row, index));
        let question = question_for(&self.caps, row, index, cell).filter(|_| can_ask);
        Fact { subject: self.subject, key: key(row, index), knowledge: knowledge(row, seen), is_initial, question }
    }

    /// A value after the clamps that depend on other state, and whether a getter gives it so.
    fn as_seen(&self, row: &Row, cell: Cell) -> (Cell, bool) {
        let Cell::Known(values) = cell else { return (cell, true) };
        let clamped = |largest: f64| Cell::Known(values.map(|value| value.clamp(0.0, largest)));
        let on_surface = self.context.bound(Point::DrawFramebuffer).is_none() && self.context.draw_surface().is_some();
        let is_beyond = |limit: f64| values.iter().any(|value| value.abs() > limit);
        let seen = match row.kind {
            Kind::FragmentColor if clamped(1.0) != cell => match self.settings.word(GL_CLAMP_FRAGMENT_COLOR) {
                // GLES 2 clamps and GLES 3 does not, but one driver serves both.
                _ if self.caps.es => return (if self.caps.version < 30 { clamped(1.0) } else { cell }, false),
                _ if !self.caps.fixed_function => cell,
                GL_FALSE => cell,
                GL_FIXED_ONLY if !on_surface && table::COLOR_CLAMP.is_in(&self.caps) => {
                    Cell::Unknown("it is clamped if the framebuffer is fixed-point")
                }
                _ => clamped(1.0),
            },
            Kind::Reference if on_surface => clamped(2f64.powi(self.settings.stencil_bits.min(31) as i32) - 1.0),
            Kind::Reference => return (cell, values[0] == 0.0),
            // Drivers differ on whether a mask that does not fit is cut or clamped.
            Kind::Integer => return (cell, values[0] <= i32::MAX.into()),
            _ if row.pname == GL_VIEWPORT && is_beyond(16384.0) => Cell::Unknown("the driver may have clamped it"),
            _ => cell,
        };
        (seen, true)
    }

    /// GL can be asked only for the top of a stack, and for a program matrix only in its mode.
    fn matrix_stack(&self, position: u32, out: &mut Vec<Fact>) {
        let stack = self.settings.matrices.stack(position);
        let (item, [top, depth]) = match position {
            matrices::MODELVIEW => (Item::Whole, named![GL_MODELVIEW_MATRIX, GL_MODELVIEW_STACK_DEPTH]),
            matrices::PROJECTION => (Item::Whole, named![GL_PROJECTION_MATRIX, GL_PROJECTION_STACK_DEPTH]),
            _ if stack == [Some(IDENTITY)] && position >= matrices::TEXTURE + self.units() => return,
            matrices::TEXTURE..matrices::PROGRAM => {
                (Item::TextureUnit(position - matrices::TEXTURE), named![GL_TEXTURE_MATRIX, GL_TEXTURE_STACK_DEPTH])
            }
            _ => (Item::ProgramMatrix(position - matrices::PROGRAM), PROGRAM_MATRIX),
        };
        let unit = if let Item::TextureUnit(unit) = item { Some(unit) } else { None };
        let ask = |getter, pname, shape, count| {
            (position < matrices::PROGRAM).then(|| question(getter, &[pname], unit, shape, count))
        };
        let mut add = |property, knowledge, is_initial, question| {
            let key = Key { section: Section::Matrices, item: item.clone(), property };
            out.push(Fact { subject: self.subject, key, knowledge, is_initial, question });
        };
        for (below, matrix) in stack.iter().rev().enumerate() {
            let (property, question) = match (below, top.1) {
                (1.., Property::Gl(_, name)) => (Property::Pushed(name, (stack.len() - below) as u32), None),
                _ => (top.1, ask(Cmd::glGetFloatv, top.0, Shape::Floats, 16)),
            };
            let value = matrix.map(|matrix| Value::Floats(matrix.map(single).to_vec()));
            let knowledge = value.map_or(Knowledge::Unknown(UNRECORDED), Knowledge::Recorded);
            add(property, knowledge, *matrix == Some(IDENTITY), question);
        }
        let question = ask(Cmd::glGetIntegerv, depth.0, Shape::Integers, 1);
        add(depth.1, Knowledge::Recorded(Value::Integers(vec![stack.len() as i64])), stack.len() == 1, question);
    }

    fn lists_and_stacks(&self, out: &mut Vec<Fact>) {
        let context = self.context;
        for (section, pname, number) in [
            (Section::AttributeStacks, GL_ATTRIB_STACK_DEPTH, context.stacks.server.len() as i64),
            (Section::AttributeStacks, GL_CLIENT_ATTRIB_STACK_DEPTH, context.stacks.client.len() as i64),
            (Section::DisplayLists, GL_LIST_BASE, (context.list_base as i32).into()),
            (Section::DisplayLists, GL_LIST_INDEX, context.open_list().unwrap_or(0).into()),
            (Section::DisplayLists, GL_LIST_MODE, context.compilation.as_ref().map_or(0, |list| list.mode.into())),
        ] {
            let (value, shape) = match pname {
                GL_LIST_MODE => (Value::Enums(vec![number as u32]), Shape::Enums),
                _ => (Value::Integers(vec![number]), Shape::Integers),
            };
            let key = Key { section, item: Item::Whole, property: Property::of(pname) };
            let question = Some(question(Cmd::glGetIntegerv, &[pname], None, shape, 1));
            let knowledge = Knowledge::Recorded(value);
            out.push(Fact { subject: self.subject, key, knowledge, is_initial: number == 0, question });
        }
    }
}

pub fn question_for(caps: &Caps, row: &Row, index: u32, cell: Cell) -> Option<Question> {
    let (shape, pname) = (shape(row, cell), row.pname);
    let either = |floats, integers| if shape == Shape::Floats { floats } else { integers };
    let (plain, indexed) = match row.kind {
        Kind::Switch => (Cmd::glIsEnabled, Cmd::glIsEnabledi),
        Kind::Boolean => (Cmd::glGetBooleanv, Cmd::glGetBooleani_v),
        _ => (either(Cmd::glGetFloatv, Cmd::glGetIntegerv), either(Cmd::glGetFloati_v, Cmd::glGetIntegeri_v)),
    };
    let ask = |getter, arguments: &[u32], unit| Some(question(getter, arguments, unit, shape, row.count()));
    match (row.of, cell) {
        (Of::Pattern, _) => None,
        // GLES 1 has only the older names for the blend factors.
        (Of::DrawBuffer, _) if caps.es && caps.fixed_function && row.kind == Kind::Enum => {
            let is_source = matches!(pname, GL_BLEND_SRC_RGB | GL_BLEND_SRC_ALPHA);
            ask(plain, &[if is_source { GL_BLEND_SRC } else { GL_BLEND_DST }], None)
        }
        (Of::DrawBuffer | Of::Viewport, _) if index == 0 => ask(plain, &[pname], None),
        (Of::DrawBuffer | Of::Viewport | Of::MaskWord, _) => ask(indexed, &[pname, index], None),
        (Of::Context | Of::StencilFace, _) => ask(plain, &[pname], None),
        (Of::Unit, _) => ask(plain, &[pname], Some(index)),
        (Of::Attribute, Cell::Typed(getter, _)) => ask(getter, &[index, pname], None),
        (Of::Attribute, _) => ask(Cmd::glGetVertexAttribfv, &[index, pname], None),
        (Of::Environment(target), _) => {
            ask(either(Cmd::glGetTexEnvfv, Cmd::glGetTexEnviv), &[target, pname], Some(index))
        }
        (Of::Coordinate, _) => {
            ask(either(Cmd::glGetTexGenfv, Cmd::glGetTexGeniv), &[GL_S + index % 4, pname], Some(index / 4))
        }
        (Of::Light, _) => ask(Cmd::glGetLightfv, &[GL_LIGHT0 + index, pname], None),
        (Of::Material, _) => ask(Cmd::glGetMaterialfv, &[GL_FRONT + index, pname], None),
        (Of::Plane, _) if caps.es => ask(Cmd::glGetClipPlanef, &[pname + index], None),
        (Of::Plane, _) => ask(Cmd::glGetClipPlane, &[pname + index], None),
    }
}

fn key(row: &Row, index: u32) -> Key {
    let item = match (row.of, index) {
        (Of::Context | Of::Pattern, _) | (Of::DrawBuffer | Of::Viewport | Of::StencilFace | Of::MaskWord, 0) => {
            Item::Whole
        }
        (Of::DrawBuffer, _) => Item::DrawBuffer(index),
        (Of::Viewport, _) => Item::Viewport(index),
        (Of::StencilFace | Of::Material, _) => Item::Face(GL_FRONT + index),
        (Of::MaskWord, _) => Item::MaskWord(index),
        (Of::Attribute, _) => Item::Attribute(index),
        (Of::Unit | Of::Environment(_), _) => Item::TextureUnit(index),
        (Of::Coordinate, _) => Item::TexCoord { unit: index / 4, coordinate: GL_S + index % 4 },
        (Of::Light, _) => Item::Light(index),
        (Of::Plane, _) => Item::ClipPlane(index),
    };
    let property = match row.of {
        Of::Pattern => Property::StipplePattern,
        Of::Plane => Property::Value,
        _ => row.name,
    };
    Key { section: row.section, item, property }
}
