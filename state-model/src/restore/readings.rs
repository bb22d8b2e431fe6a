//! What a live driver has to tell before settings can be written back exactly.

use glreel_gl_api::{Cmd, caps::Caps, enums::*};
use glreel_stream::Call;

use crate::fact::{Question, Section, Shape};
use crate::facts::settings::{question, question_for};
use crate::settings::matrices::{self, Matrix};
use crate::settings::row::{self, Cell, Kind, Of, Row, Vector};
use crate::settings::{DISPUTED, Groups, Settings};
use crate::{Context, budget::of_vec, calls::matrices::position_of};

/// Puts a question to the live context. `None` if the driver refuses it.
pub type Ask<'a> = &'a mut dyn FnMut(&Question) -> Option<[f64; 16]>;

/// The values that a live driver gave, where it may hold other bits than the model.
#[derive(Clone, Default)]
pub struct Readings {
    pub(super) cells: Vec<(&'static Row, u32, Vector)>,
    pub(super) raster: Option<Raster>,
    /// By the position of the stack and the level, each after what the model had there.
    matrices: Vec<((u32, usize), Option<Matrix>, Matrix)>,
}

#[derive(Clone)]
pub(super) struct Raster {
    pub position: Vector,
    pub is_valid: bool,
    /// The current values that `glWindowPos` has to find.
    pub sources: Vec<(&'static Row, u32, Vector)>,
}

fn vector(values: [f64; 16]) -> Vector {
    std::array::from_fn(|at| values[at])
}

/// Whether the driver may hold other bits than the model, and a getter gives them.
fn is_inexact(row: &Row, cell: Cell) -> bool {
    let is_converted = matches!(row.kind, Kind::Color) || row.of == Of::Attribute;
    let is_transformed = matches!(row.pname, GL_POSITION | GL_SPOT_DIRECTION | GL_CLIP_PLANE0 | GL_EYE_PLANE);
    match cell {
        _ if (GL_CURRENT_RASTER_COLOR..=GL_CURRENT_RASTER_DISTANCE).contains(&row.pname) => false,
        _ if is_transformed && row.kind == Kind::Float => true,
        Cell::Known(values) => is_converted && values.iter().any(|&value| f64::from(value as f32) != value),
        Cell::Typed(..) => false,
        Cell::Unknown(_) => is_converted || row.section == Section::CurrentValues || DISPUTED.contains(&row.pname),
    }
}

fn floats(pname: u32, unit: Option<u32>, ask: Ask) -> Option<[f64; 16]> {
    ask(&question(Cmd::glGetFloatv, &[pname], unit, Shape::Floats, 16))
}

fn raster(caps: &Caps, ask: Ask) -> Option<Raster> {
    let position = vector(floats(GL_CURRENT_RASTER_POSITION, None, ask)?);
    let is_valid = floats(GL_CURRENT_RASTER_POSITION_VALID, None, ask)?[0] != 0.0;
    let plain = [
        (GL_CURRENT_RASTER_COLOR, GL_CURRENT_COLOR, None),
        (GL_CURRENT_RASTER_SECONDARY_COLOR, GL_CURRENT_SECONDARY_COLOR, None),
        (GL_CURRENT_RASTER_DISTANCE, GL_CURRENT_FOG_COORD, None),
    ];
    let units =
        (0..Of::Unit.capacity()).map(|unit| (GL_CURRENT_RASTER_TEXTURE_COORDS, GL_CURRENT_TEXTURE_COORDS, Some(unit)));
    let source = |(pname, source, unit): (u32, u32, Option<u32>)| {
        let row = Row::plain(source).filter(|row| row.api.is_in(caps))?;
        Some((row, unit.unwrap_or(0), vector(floats(pname, unit, ask)?)))
    };
    Some(Raster { position, is_valid, sources: plain.into_iter().chain(units).filter_map(source).collect() })
}

impl Readings {
    pub fn bytes(&self) -> usize {
        of_vec(&self.cells) + of_vec(&self.matrices) + self.raster.as_ref().map_or(0, |raster| of_vec(&raster.sources))
    }

    /// Reads the groups of a `glPushAttrib` mask. `caps` are those of the live context.
    pub fn read(context: &Context, mask: u32, caps: &Caps, ask: Ask) -> Self {
        let mut settings = Settings { rows: context.settings.rows.clone(), ..Settings::default() };
        settings.track_color();
        let is_set = |row: &&Row| settings.rows.get(row.position).is_some_and(|cells| *cells != Default::default());
        let mut cells = Vec::new();
        for row in row::all().iter().filter(is_set).filter(|row| Groups::server(mask).contain(row)) {
            for index in 0..row.of.capacity() {
                let cell = settings.given(row, index).filter(|&cell| is_inexact(row, cell) && row.api.is_in(caps));
                let answer = cell.and_then(|cell| ask(&question_for(caps, row, index, cell)?));
                cells.extend(answer.map(|values| (row, index, vector(values))));
            }
        }
        let has_raster = mask & GL_CURRENT_BIT != 0 && settings.has_raster_position();
        Self { cells, raster: has_raster.then(|| raster(caps, ask)).flatten(), matrices: Vec::new() }
    }

    /// Whether the context has any setting that only a driver can tell exactly.
    pub fn are_needed(context: &Context) -> bool {
        let mut is_asked = false;
        let mut ask = |_: &Question| (is_asked = true, None).1;
        Self::read(context, GL_ALL_ATTRIB_BITS, &context.caps(), &mut ask).read_matrices(context, None, &mut ask);
        is_asked || Self::needs_stipple(context) || Self::needed_pixel_maps(context).next().is_some()
    }

    /// Whether a call has set the polygon stipple, which the model does not keep.
    pub fn needs_stipple(context: &Context) -> bool {
        context.settings.has_stipple()
    }

    /// The pixel maps that calls have set. The model does not keep their entries.
    pub fn needed_pixel_maps(context: &Context) -> impl Iterator<Item = u32> {
        let sizes = GL_PIXEL_MAP_I_TO_I_SIZE - GL_PIXEL_MAP_I_TO_I;
        (GL_PIXEL_MAP_I_TO_I..=GL_PIXEL_MAP_A_TO_A).filter(move |map| context.settings.is_set(Of::Context, map + sizes))
    }

    /// Reads the top of each matrix stack whose steps were too many to keep or, given a call that is about to push
    /// one, of that stack alone. No getter reaches below the top.
    pub fn read_matrices(&mut self, context: &Context, push: Option<&Call>, ask: Ask) {
        let stacks = &context.settings.matrices;
        for (position, _) in stacks.steps().filter(|(_, steps)| steps.is_top_lost()) {
            if push.is_some_and(|call| position_of(call, context) != Some(position)) {
                continue;
            }
            let live = match matrices::mode(position) {
                (GL_MODELVIEW, _) => floats(GL_MODELVIEW_MATRIX, None, ask),
                (GL_PROJECTION, _) => floats(GL_PROJECTION_MATRIX, None, ask),
                (GL_TEXTURE, unit) => floats(GL_TEXTURE_MATRIX, Some(unit), ask),
                _ => None,
            };
            let levels = stacks.stack(position);
            let place = (position, levels.len() - 1);
            self.matrices.retain(|known| known.0 != place);
            self.matrices.extend(live.map(|live| (place, levels[place.1], live.map(|value| value as f32))));
        }
    }

    /// The driver's matrix, if it was read while the model had this one there.
    pub(super) fn matrix(&self, place: (u32, usize), modelled: Option<Matrix>) -> Option<Matrix> {
        let bits = |matrix: Option<Matrix>| matrix.map(|matrix| matrix.map(f32::to_bits));
        self.matrices.iter().find(|known| known.0 == place && bits(known.1) == bits(modelled)).map(|known| known.2)
    }
}

/// A value that is as it began counts as never set, so that it takes no call.
pub(super) fn put_all(settings: &mut Settings, cells: &[(&'static Row, u32, Vector)]) {
    for &(row, index, values) in cells {
        let cell = Cell::Known(values);
        if matches!(settings.given(row, index), Some(Cell::Known(_) | Cell::Typed(..)))
            || cell != settings.initial(row, index)
        {
            settings.put(row, Some(index), cell);
        } else if settings.given(row, index).is_some() {
            settings.put(row, Some(index), Cell::Unknown(INITIAL));
        }
    }
}

/// Marks a value that the model did not know, and that the driver gave as the initial one.
pub(super) const INITIAL: &str = "it is as it began";
