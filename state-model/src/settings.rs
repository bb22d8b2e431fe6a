//! The state of a context that is not a binding. [`table`] lists the values, and [`setters`] what changes them.

mod arguments;
mod attributes;
mod facts;
pub(crate) mod lacking;
mod lighting;
mod matrices;
pub(crate) mod readings;
pub(crate) mod restore;
mod row;
mod setters;
mod steps;
mod table;

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;

pub(crate) use self::attributes::{is_current_value, replaces};
pub(crate) use self::facts::{caps, facts};
use self::row::{Of, Row};
use crate::Surface;
use crate::calls::Handler;

pub(crate) fn route(canonical: Cmd) -> Option<Handler> {
    setters::route(canonical).or_else(|| matrices::route(canonical)).or_else(|| attributes::route(canonical))
}

/// GL has these in attribute groups, but Mesa does not restore them.
const DISPUTED: [u32; 4] = [GL_COLOR_SUM, GL_PROVOKING_VERTEX, GL_SAMPLE_SHADING, GL_MIN_SAMPLE_SHADING_VALUE];

/// A value has at most four numbers, each exact in an `f64`.
type Vector = [f64; 4];

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Known(Vector),
    /// A generic attribute that only this getter reads back unconverted.
    Typed(Cmd, Vector),
    Unknown(&'static str),
}

/// What has been set of one row.
#[derive(Clone, Default, PartialEq)]
struct Cells {
    all: Option<Cell>,
    indexed: Vec<Option<Cell>>,
}

#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// By position in the table, and only as long as it has to be.
    rows: Vec<Cells>,
    matrices: matrices::Stacks,
    /// Of the first surface, which gives the viewport and the scissor box their initial size.
    first_size: Option<[u32; 2]>,
    /// Of the present surface.
    stencil_bits: u32,
}

/// Attribute groups: a `glPushAttrib` mask in the low half, and a `glPushClientAttrib` mask in the high half.
#[derive(Clone, Copy)]
pub(crate) struct Groups(u64);

impl Groups {
    pub fn server(mask: u32) -> Self {
        Self(mask.into())
    }

    pub fn client(mask: u32) -> Self {
        Self(u64::from(mask) << 32)
    }

    fn contain(self, row: &Row) -> bool {
        self.0 & row.groups != 0
    }
}

/// The values of some attribute groups.
#[derive(Clone)]
pub(crate) struct Saved {
    groups: Groups,
    rows: Vec<(usize, Cells)>,
}

impl Saved {
    pub fn initial(groups: Groups) -> Self {
        Self { groups, rows: Vec::new() }
    }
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
        lighting::track_color(self);
        let is_saved =
            |(cells, row): &(&Cells, &Row)| groups.contain(row) && (cells.all.is_some() || !cells.indexed.is_empty());
        let rows = self.rows.iter().zip(row::all()).filter(is_saved);
        Saved { groups, rows: rows.map(|(cells, row)| (row.position, cells.clone())).collect() }
    }

    pub fn restore(&mut self, saved: Saved) {
        lighting::track_color(self);
        let disputed = DISPUTED.map(|pname| Row::plain(pname).map(|row| (row, self.get(row, 0))));
        self.overlay(saved);
        for (row, before) in disputed.into_iter().flatten() {
            if self.get(row, 0) != before {
                self.put(row, None, Cell::Unknown("drivers differ on whether a pop restores it"));
            }
        }
    }

    fn overlay(&mut self, saved: Saved) {
        for (cells, _) in self.rows.iter_mut().zip(row::all()).filter(|(_, row)| saved.groups.contain(row)) {
            *cells = Cells::default();
        }
        for (position, cells) in saved.rows {
            *self.cells(&row::all()[position]) = cells;
        }
    }

    #[inline]
    fn cells(&mut self, row: &Row) -> &mut Cells {
        if self.rows.len() <= row.position {
            self.rows.resize_with(row.position + 1, Cells::default);
        }
        &mut self.rows[row.position]
    }

    /// With no index, every instance of the row is set.
    #[inline]
    fn put(&mut self, row: &Row, index: Option<u32>, cell: Cell) {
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

    fn forget(&mut self, pnames: &[u32], reason: &'static str) {
        for row in pnames.iter().copied().filter_map(Row::plain) {
            self.put(row, None, Cell::Unknown(reason));
        }
    }

    /// `None` until a call sets it.
    #[inline]
    fn given(&self, row: &Row, index: u32) -> Option<Cell> {
        let cells = self.rows.get(row.position)?;
        cells.indexed.get(index as usize).copied().flatten().or(cells.all)
    }

    #[inline]
    fn get(&self, row: &Row, index: u32) -> Cell {
        self.given(row, index).unwrap_or_else(|| self.initial(row, index))
    }

    /// A value that is one enum, integer or boolean.
    #[inline]
    pub(crate) fn word(&self, pname: u32) -> u32 {
        match Row::plain(pname).map(|row| self.get(row, 0)) {
            Some(Cell::Known([value, ..])) => value as u32,
            _ => 0,
        }
    }

    fn initial(&self, row: &Row, index: u32) -> Cell {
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
