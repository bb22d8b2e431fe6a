//! The settings of a context as facts, leaving out what its API and version lack.

use std::ops::Range;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Cmd, pname};
use glreel_stream::event::Profile;

use super::arguments::UNRECORDED;
use super::matrices::{self, IDENTITY};
use super::row::{self, Kind, Of, Row};
use super::{Cell, Settings, lighting, table};
use crate::fact::{Argument, Fact, Knowledge, Question, Selector, Shape, Subject, Value};
use crate::{Context, Point};

pub(crate) fn facts(context: &Context, out: &mut Vec<Fact>) {
    let mut settings = context.settings.clone();
    lighting::track_color(&mut settings);
    let listing = Listing { context, settings, caps: caps(context) };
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

/// Until a context has been current, it has only what was asked for.
pub fn caps(context: &Context) -> Caps {
    let request = context.request;
    let (mut caps, is_core) = match &context.driver {
        Some(driver) => {
            let extensions = driver.extensions.split_whitespace().map(str::to_owned).collect();
            // The program of an imported trace may never have asked, and may then have used any version.
            let version = match (driver.version.as_str(), request.profile) {
                ("", Profile::Es) if request.major < 2 => "OpenGL ES 1.1",
                ("", Profile::Es) => "OpenGL ES 3.2",
                ("", _) => "4.5",
                (version, _) => version,
            };
            (Caps { extensions, ..Caps::from_version(version) }, driver.version.contains("Core Profile"))
        }
        None => {
            let version = request.major.saturating_mul(10).saturating_add(request.minor);
            let es = request.profile == Profile::Es;
            (Caps { es, version: if es && version > 0 { version } else { version.max(21) }, ..Caps::default() }, false)
        }
    };
    caps.fixed_function = match caps.has("GL_ARB_compatibility") {
        _ if caps.es => caps.version < 20,
        true => true,
        false => !is_core && request.profile != Profile::Core && !(request.forward_compatible && request.major >= 3),
    };
    caps
}

pub(super) fn question(getter: Cmd, arguments: &[u32], unit: Option<u32>, shape: Shape, count: usize) -> Question {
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

pub(super) fn count(row: &Row) -> usize {
    if row.initial.is_empty() { pname::count(row.pname) } else { row.initial.len() }
}

fn knowledge(row: &Row, cell: Cell) -> Knowledge {
    let values = match cell {
        Cell::Known(values) | Cell::Typed(_, values) => values.into_iter().take(count(row)),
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
    context: &'a Context,
    settings: Settings,
    caps: Caps,
}

impl Listing<'_> {
    /// The texture units that every such context has.
    fn units(&self) -> u32 {
        if self.caps.version >= 30 { 8 } else { 2 }
    }

    /// Those that every such context has, and any more that were set.
    fn instances(&self, row: &Row) -> Range<u32> {
        let set = self.settings.rows.get(row.position).map_or(0, |cells| cells.indexed.len() as u32);
        let least = match row.of {
            Of::StencilFace => {
                let face = (self.settings.word(GL_ACTIVE_STENCIL_FACE_EXT) == GL_BACK).into();
                return face..face + 1;
            }
            // They are all the same until one is set apart.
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
        Fact {
            subject: Subject::Context(self.context.id),
            section: row.section,
            name: name(row, index),
            knowledge: knowledge(row, seen),
            is_initial: knowledge(row, cell) == knowledge(row, self.settings.initial(row, index)),
            question: question_for(&self.caps, row, index, cell).filter(|_| can_ask),
        }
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

    fn integer(&self, section: &'static str, name: String, value: i64, initial: i64, ask: Option<Question>) -> Fact {
        let (subject, knowledge) =
            (Subject::Context(self.context.id), Knowledge::Recorded(Value::Integers(vec![value])));
        Fact { subject, section, name, knowledge, is_initial: value == initial, question: ask }
    }

    /// GL can be asked only for the top of a stack, and for a program matrix only in its mode.
    fn matrix_stack(&self, position: u32, out: &mut Vec<Fact>) {
        let stack = self.settings.matrices.stack(position);
        let is_untouched = stack == [Some(IDENTITY)];
        let (stem, pnames, unit) = match position {
            matrices::MODELVIEW => ("GL_MODELVIEW".into(), Some([GL_MODELVIEW_MATRIX, GL_MODELVIEW_STACK_DEPTH]), None),
            matrices::PROJECTION => {
                ("GL_PROJECTION".into(), Some([GL_PROJECTION_MATRIX, GL_PROJECTION_STACK_DEPTH]), None)
            }
            _ if is_untouched && position >= matrices::TEXTURE + self.units() => return,
            matrices::TEXTURE..matrices::PROGRAM => {
                let unit = position - matrices::TEXTURE;
                (format!("unit {unit} GL_TEXTURE"), Some([GL_TEXTURE_MATRIX, GL_TEXTURE_STACK_DEPTH]), Some(unit))
            }
            _ => (format!("GL_MATRIX{}_ARB GL_CURRENT", position - matrices::PROGRAM), None, None),
        };
        for (level, matrix) in stack.iter().rev().enumerate() {
            let value = matrix.map(|matrix| Value::Floats(matrix.map(single).to_vec()));
            let pname = pnames.filter(|_| level == 0).map(|[matrix, _]| matrix);
            out.push(Fact {
                subject: Subject::Context(self.context.id),
                section: "matrices",
                name: match level {
                    0 => format!("{stem}_MATRIX"),
                    _ => format!("{stem}_MATRIX at depth {}", stack.len() - level),
                },
                knowledge: value.map_or(Knowledge::Unknown(UNRECORDED), Knowledge::Recorded),
                is_initial: *matrix == Some(IDENTITY),
                question: pname.map(|pname| question(Cmd::glGetFloatv, &[pname], unit, Shape::Floats, 16)),
            });
        }
        let ask = pnames.map(|[_, depth]| question(Cmd::glGetIntegerv, &[depth], unit, Shape::Integers, 1));
        out.push(self.integer("matrices", format!("{stem}_STACK_DEPTH"), stack.len() as i64, 1, ask));
    }

    fn lists_and_stacks(&self, out: &mut Vec<Fact>) {
        let context = self.context;
        let [server, client] = context.stacks.depths().map(|depth| depth as i64);
        let ask = |pname, shape| Some(question(Cmd::glGetIntegerv, &[pname], None, shape, 1));
        let integers = [
            ("attribute stacks", GL_ATTRIB_STACK_DEPTH, server),
            ("attribute stacks", GL_CLIENT_ATTRIB_STACK_DEPTH, client),
            ("display lists", GL_LIST_BASE, (context.list_base as i32).into()),
            ("display lists", GL_LIST_INDEX, context.open_list().unwrap_or(0).into()),
        ];
        for (section, pname, value) in integers {
            out.push(self.integer(section, label(pname), value, 0, ask(pname, Shape::Integers)));
        }
        let mode = context.compilation.as_ref().map_or(GL_NONE, |list| list.mode);
        out.push(Fact {
            knowledge: Knowledge::Recorded(Value::Enums(vec![mode])),
            ..self.integer("display lists", label(GL_LIST_MODE), mode.into(), 0, ask(GL_LIST_MODE, Shape::Enums))
        });
    }
}

pub(super) fn question_for(caps: &Caps, row: &Row, index: u32, cell: Cell) -> Option<Question> {
    let (shape, pname) = (shape(row, cell), row.pname);
    let either = |floats, integers| if shape == Shape::Floats { floats } else { integers };
    let (plain, indexed) = match row.kind {
        Kind::Switch => (Cmd::glIsEnabled, Cmd::glIsEnabledi),
        Kind::Boolean => (Cmd::glGetBooleanv, Cmd::glGetBooleani_v),
        _ => (either(Cmd::glGetFloatv, Cmd::glGetIntegerv), either(Cmd::glGetFloati_v, Cmd::glGetIntegeri_v)),
    };
    let ask = |getter, arguments: &[u32], unit| Some(question(getter, arguments, unit, shape, count(row)));
    match (row.of, cell) {
        (Of::Pattern, _) => None,
        // GLES 1 has only the older names for the blend factors.
        (Of::DrawBuffer, _) if caps.es && caps.fixed_function && row.kind == Kind::Enum => {
            ask(plain, &[if row.name.contains("SRC") { GL_BLEND_SRC } else { GL_BLEND_DST }], None)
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

pub(super) fn name(row: &Row, index: u32) -> String {
    let name = row.name;
    match (row.of, index) {
        (Of::Pattern, _) => format!("{name} pattern"),
        (Of::Context, _) | (Of::DrawBuffer | Of::Viewport | Of::StencilFace | Of::MaskWord, 0) => name.to_owned(),
        (Of::DrawBuffer, _) => format!("draw buffer {index} {name}"),
        (Of::Viewport, _) => format!("viewport {index} {name}"),
        (Of::StencilFace, _) => format!("GL_BACK {name}"),
        (Of::MaskWord, _) => format!("word {index} {name}"),
        (Of::Attribute, _) => format!("attribute {index} {name}"),
        (Of::Unit | Of::Environment(_), _) => format!("unit {index} {name}"),
        (Of::Coordinate, _) => format!("unit {} {} {name}", index / 4, label(GL_S + index % 4)),
        (Of::Light, _) => format!("GL_LIGHT{index} {name}"),
        (Of::Material, _) => format!("{} {name}", label(GL_FRONT + index)),
        (Of::Plane, _) => format!("GL_CLIP_PLANE{index}"),
    }
}
