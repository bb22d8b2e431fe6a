//! The settings of a context as the calls that would set them again.

mod commands;

use glreel_gl_api::{caps::Caps, enums::*};
use glreel_stream::{compose::Composer, emit};

use super::readings::{self, INITIAL, Raster, Readings};
use crate::settings::row::{self, Cell, Row};
use crate::settings::{Cells, Saved, Settings};
use crate::{Context, settings::matrices, settings::matrices::IDENTITY};

/// Takes a new context, through the states that its attribute stacks have saved, to the state of a modelled one.
/// Between two of its steps, unit 0 is active and the matrices are untouched.
pub struct SettingsWriter<'a> {
    pub(crate) context: &'a Context,
    caps: Caps,
    /// What the new context has so far.
    written: Settings,
    unit: u32,
    /// Each is what could not be restored, and why.
    pub shortfalls: Vec<(String, &'static str)>,
}

fn put_word(settings: &mut Settings, pname: u32, value: u32) {
    if let Some(row) = Row::plain(pname).filter(|_| settings.word(pname) != value) {
        settings.put(row, None, Cell::Known([value.into(), 0.0, 0.0, 0.0]));
    }
}

impl<'a> SettingsWriter<'a> {
    /// `caps` are those of the new context.
    pub fn new(context: &'a Context, caps: &Caps) -> Self {
        let written = Settings { first_size: context.settings.first_size, ..Settings::default() };
        Self { context, caps: caps.clone(), written, unit: 0, shortfalls: Vec::new() }
    }

    fn select_unit(&mut self, out: &mut Composer, unit: u32) {
        if std::mem::replace(&mut self.unit, unit) != unit {
            emit!(out, glActiveTexture(GL_TEXTURE0 + unit));
        }
    }

    /// Gives the groups that a push saved their saved values.
    pub(crate) fn saved(&mut self, out: &mut Composer, saved: &Saved, readings: Option<&Readings>) {
        let mut alone = Settings::default();
        alone.overlay(saved.clone());
        if readings.is_none() && (alone.has_raster_position() || alone.has_stipple()) {
            let what = "the raster position or polygon stipple on the attribute stack";
            self.shortfalls.push((what.to_owned(), "a display list pushed it, and no query reaches it there"));
        }
        let mut wanted = self.written.clone();
        wanted.overlay(saved.clone());
        self.reach(out, wanted, readings);
    }

    fn reach(&mut self, out: &mut Composer, mut wanted: Settings, readings: Option<&Readings>) {
        // The surface may have had another size when it gave them their first values.
        let has_size = wanted.first_size.is_some();
        for row in [GL_VIEWPORT, GL_SCISSOR_BOX].into_iter().filter_map(Row::plain).filter(|_| has_size) {
            let initial = wanted.initial(row, 0);
            wanted.cells(row).all.get_or_insert(initial);
        }
        if let Some(readings) = readings {
            readings::put_all(&mut wanted, &readings.cells);
            readings.raster.iter().for_each(|raster| self.raster(out, raster));
        }
        for row in row::all() {
            for index in 0..row.of.capacity() {
                if wanted.given(row, index) == Some(Cell::Unknown(INITIAL))
                    && self.written.get(row, index) != wanted.initial(row, index)
                {
                    wanted.put(row, Some(index), wanted.initial(row, index));
                }
            }
        }
        self.change(out, wanted);
    }

    /// `glWindowPos` takes the position as it is, and the rest from the current values.
    fn raster(&mut self, out: &mut Composer, raster: &Raster) {
        let mut neutral = self.written.clone();
        readings::put_all(&mut neutral, &raster.sources);
        Row::plain(GL_DEPTH_RANGE).into_iter().for_each(|row| *neutral.cells(row) = Cells::default());
        put_word(&mut neutral, GL_VERTEX_PROGRAM_ARB, 0);
        if raster.sources.iter().any(|(row, _, values)| row.pname == GL_CURRENT_FOG_COORD && values[0] != 0.0) {
            put_word(&mut neutral, GL_FOG_COORD_SRC, GL_FOG_COORD);
        }
        self.reach(out, neutral, None);
        let [x, y, z, _] = raster.position;
        emit!(out, glWindowPos3f(x, y, z));
        if !raster.is_valid {
            emit!(out, glRasterPos2f(2, 2));
        }
    }

    fn change(&mut self, out: &mut Composer, mut wanted: Settings) {
        // While materials follow the colour, they cannot be set.
        let follows_color = wanted.word(GL_COLOR_MATERIAL) != 0;
        if self.written.word(GL_COLOR_MATERIAL) != 0 {
            emit!(out, glDisable(GL_COLOR_MATERIAL));
        }
        self.stencil(out, &wanted);
        self.grouped(out, &wanted);
        for row in row::all().iter().filter(|row| row.pname != GL_COLOR_MATERIAL) {
            self.single(out, row, &wanted);
        }
        self.select_unit(out, 0);
        if follows_color {
            emit!(out, glEnable(GL_COLOR_MATERIAL));
            wanted.track_color();
        }
        // What is unknown took no call.
        for row in row::all() {
            for index in 0..row.of.capacity() {
                if let (Some(Cell::Unknown(_)), Some(kept)) = (wanted.given(row, index), self.written.given(row, index))
                {
                    wanted.put(row, Some(index), kept);
                }
            }
        }
        self.written = wanted;
    }

    /// Sets the present values and the matrices, once the attribute stacks are built. `matrices` holds what
    /// [`Readings::read_matrices`] has read.
    pub fn finish(&mut self, out: &mut Composer, readings: &Readings, matrices: &Readings) {
        let mut wanted = self.context.settings.clone();
        wanted.track_color();
        self.reach(out, wanted, Some(readings));
        self.settle_current_values(out);
        self.matrices(out, matrices);
        let mut saved_bases = self.context.stacks.server.iter().filter_map(|entry| entry.list_base);
        if self.context.list_base != 0 || saved_bases.any(|base| base != 0) {
            emit!(out, glListBase(self.context.list_base));
        }
        if let mode @ (GL_SELECT | GL_FEEDBACK) = self.written.word(GL_RENDER_MODE) {
            emit!(out, glRenderMode(mode));
            let what = "the selection or feedback in progress";
            self.shortfalls.push((what.to_owned(), "its records so far and its name stack cannot be read"));
        }
    }

    /// In Mesa, a colour that is set after a raster position outlives `glPopAttrib`, unless a primitive comes between.
    fn settle_current_values(&self, out: &mut Composer) {
        let is_at_risk = self.context.attribute_depth() > 0 && self.context.settings.has_raster_position();
        let needs_programs = [GL_VERTEX_PROGRAM_ARB, GL_FRAGMENT_PROGRAM_ARB].map(|pname| self.written.word(pname));
        if is_at_risk && needs_programs == [0; 2] && self.context.draw_surface().is_some() {
            emit!(out, glBegin(GL_POINTS));
            emit!(out, glEnd());
        }
    }

    /// Matrices come last, so that lights and planes are given in eye space.
    fn matrices(&mut self, out: &mut Composer, readings: &Readings) {
        let (stacks, wanted_mode) = (&self.context.settings.matrices, self.written.word(GL_MATRIX_MODE));
        let mut selected = wanted_mode;
        for (position, steps) in stacks.steps() {
            let (mode, unit) = matrices::mode(position);
            self.select_unit(out, unit);
            if std::mem::replace(&mut selected, mode) != mode {
                emit!(out, glMatrixMode(mode));
            }
            steps.restore(out, self.caps.es, |level| {
                let modelled = stacks.stack(position)[level];
                readings.matrix((position, level), modelled).unwrap_or_else(|| {
                    let what = format!("the last bits of a matrix of the {} stack", label(mode));
                    self.shortfalls.push((what, "it has a long history, and no query reaches it"));
                    modelled.unwrap_or(IDENTITY)
                })
            });
        }
        self.select_unit(out, 0);
        if selected != wanted_mode {
            emit!(out, glMatrixMode(wanted_mode));
        }
    }
}
