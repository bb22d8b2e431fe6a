//! The state of a context that is not a binding. [`table`] lists the values.

pub mod groups;
pub mod matrices;
pub mod row;
pub mod table;

use std::ops::Range;

use glreel_gl_api::enums::*;

use self::row::{Cell, Of, Row};
use crate::Surface;

/// GL has these in attribute groups, but Mesa does not restore them.
pub const DISPUTED: [u32; 4] = [GL_COLOR_SUM, GL_PROVOKING_VERTEX, GL_SAMPLE_SHADING, GL_MIN_SAMPLE_SHADING_VALUE];

/// What has been set of one row.
#[derive(Clone, Default, PartialEq)]
pub struct Cells {
    pub all: Option<Cell>,
    pub indexed: Vec<Option<Cell>>,
}

#[derive(Clone, Default)]
pub struct Settings {
    /// By position in the table, and only as long as it has to be.
    pub rows: Vec<Cells>,
    pub matrices: matrices::Stacks,
    /// The size of the first surface, which gives the viewport and the scissor box their initial size.
    pub first_size: Option<[u32; 2]>,
    /// The stencil bits of the present surface.
    pub stencil_bits: u32,
}

/// Attribute groups: a `glPushAttrib` mask in the low half, and a `glPushClientAttrib` mask in the high half.
#[derive(Clone, Copy)]
pub struct Groups(u64);

impl Groups {
    pub fn server(mask: u32) -> Self {
        Self(mask.into())
    }

    pub fn client(mask: u32) -> Self {
        Self(u64::from(mask) << 32)
    }

    pub fn contain(self, row: &Row) -> bool {
        self.0 & row.groups != 0
    }
}

/// The values of some attribute groups.
#[derive(Clone)]
pub struct Saved {
    pub groups: Groups,
    pub rows: Vec<(usize, Cells)>,
}

impl Settings {
    /// The context was made current, to draw to this surface.
    pub fn attach(&mut self, surface: Option<&Surface>) {
        self.stencil_bits = surface.map_or(0, |surface| surface.format.stencil);
        if let (None, Some(surface)) = (self.first_size, surface) {
            self.first_size = Some([surface.width, surface.height]);
            for row in [GL_VIEWPORT, GL_SCISSOR_BOX].into_iter().filter_map(Row::plain) {
                *self.cells(row) = Cells::default();
            }
        }
    }

    pub fn save(&mut self, groups: Groups) -> Saved {
        self.track_color();
        let is_saved = |&(cells, row): &(&Cells, &Row)| groups.contain(row) && *cells != Cells::default();
        let rows = self.rows.iter().zip(row::all()).filter(is_saved);
        Saved { groups, rows: rows.map(|(cells, row)| (row.position, cells.clone())).collect() }
    }

    pub fn restore(&mut self, saved: Saved) {
        self.track_color();
        let disputed = DISPUTED.map(|pname| Row::plain(pname).map(|row| (row, self.get(row, 0))));
        self.overlay(saved);
        for (row, before) in disputed.into_iter().flatten() {
            if self.get(row, 0) != before {
                self.put(row, None, Cell::Unknown("drivers differ on whether a pop restores it"));
            }
        }
    }

    pub fn overlay(&mut self, saved: Saved) {
        for (cells, _) in self.rows.iter_mut().zip(row::all()).filter(|(_, row)| saved.groups.contain(row)) {
            *cells = Cells::default();
        }
        for (position, cells) in saved.rows {
            *self.cells(&row::all()[position]) = cells;
        }
    }

    #[inline]
    pub fn cells(&mut self, row: &Row) -> &mut Cells {
        if self.rows.len() <= row.position {
            self.rows.resize_with(row.position + 1, Cells::default);
        }
        &mut self.rows[row.position]
    }

    /// With no index, every instance of the row is set.
    #[inline]
    pub fn put(&mut self, row: &Row, index: Option<u32>, cell: Cell) {
        let cells = self.cells(row);
        match index {
            None => {
                cells.all = Some(cell);
                cells.indexed.clear();
            }
            Some(index) if index < row.of.capacity() => {
                if cells.indexed.len() <= index as usize {
                    cells.indexed.resize(index as usize + 1, None);
                }
                cells.indexed[index as usize] = Some(cell);
            }
            Some(_) => {}
        }
    }

    pub fn forget(&mut self, pnames: &[u32], reason: &'static str) {
        for row in pnames.iter().copied().filter_map(Row::plain) {
            self.put(row, None, Cell::Unknown(reason));
        }
    }

    /// A value is `None` until a call sets it.
    #[inline]
    pub fn given(&self, row: &Row, index: u32) -> Option<Cell> {
        let cells = self.rows.get(row.position)?;
        cells.indexed.get(index as usize).copied().flatten().or(cells.all)
    }

    #[inline]
    pub fn get(&self, row: &Row, index: u32) -> Cell {
        self.given(row, index).unwrap_or_else(|| self.initial(row, index))
    }

    /// A value that is one enum, integer or boolean.
    #[inline]
    pub fn word(&self, pname: u32) -> u32 {
        match Row::plain(pname).map(|row| self.get(row, 0)) {
            Some(Cell::Known([value, ..])) => value as u32,
            _ => 0,
        }
    }

    pub fn is_set(&self, namespace: Of, pname: u32) -> bool {
        Row::find(namespace, pname).is_some_and(|row| self.given(row, 0).is_some())
    }

    pub fn has_raster_position(&self) -> bool {
        self.is_set(Of::Context, GL_CURRENT_RASTER_POSITION)
    }

    pub fn has_stipple(&self) -> bool {
        self.is_set(Of::Pattern, GL_POLYGON_STIPPLE)
    }

    /// Copies the current colour to the materials that follow it. To keep `glColor` cheap, this happens only before
    /// they are read or stop following.
    pub fn track_color(&mut self) {
        let Some(color) = Row::plain(GL_CURRENT_COLOR).filter(|_| self.word(GL_COLOR_MATERIAL) != 0) else { return };
        let color = self.get(color, 0);
        for row in material_rows(self.word(GL_COLOR_MATERIAL_PARAMETER)) {
            faces(self.word(GL_COLOR_MATERIAL_FACE)).for_each(|face| self.put(row, Some(face), color));
        }
    }

    pub fn initial(&self, row: &Row, index: u32) -> Cell {
        let [width, height] = self.first_size.unwrap_or_default().map(f64::from);
        Cell::Known(match (row.of, row.pname) {
            _ if row.initial.is_empty() => return Cell::Unknown("the driver chooses it"),
            (_, GL_VIEWPORT | GL_SCISSOR_BOX) => [0.0, 0.0, width, height],
            (Of::Light, GL_DIFFUSE | GL_SPECULAR) if index == 0 => [1.0; 4],
            (Of::Coordinate, GL_OBJECT_PLANE | GL_EYE_PLANE) => {
                [(index.is_multiple_of(4)).into(), (index % 4 == 1).into(), 0.0, 0.0]
            }
            _ => std::array::from_fn(|at| row.initial.get(at).copied().unwrap_or(0.0)),
        })
    }
}

/// The front is 0, and the back is 1.
pub fn faces(face: u32) -> Range<u32> {
    match face {
        GL_FRONT => 0..1,
        GL_BACK => 1..2,
        GL_FRONT_AND_BACK => 0..2,
        _ => 0..0,
    }
}

pub fn material_rows(pname: u32) -> impl Iterator<Item = &'static Row> {
    let pnames = if pname == GL_AMBIENT_AND_DIFFUSE { GL_AMBIENT..=GL_DIFFUSE } else { pname..=pname };
    pnames.filter_map(|pname| Row::find(Of::Material, pname))
}
