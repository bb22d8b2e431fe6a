//! What a draw reads, as typed tables: its vertices, its positions, its uniforms and each block.

use egui::Ui;
use glreel_session::inputs::{Attribute, Inputs, Member};
use glreel_session::real::Real;

use super::table::Table;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Source {
    #[default]
    Vertices,
    Instances,
    Positions,
    Uniforms,
    Block(usize),
}

/// The headings, the number of rows, and the cells of any row.
type Contents<'a> = (Vec<String>, usize, Box<dyn Fn(usize) -> Vec<String> + 'a>);

impl Source {
    /// Those that the draw has, with their titles.
    pub fn all(inputs: &Inputs) -> Vec<(Self, String)> {
        let plain = [
            (Self::Vertices, "Vertices", !inputs.indices.is_empty()),
            (Self::Instances, "Instances", inputs.attributes.iter().any(|attribute| attribute.divisor != 0)),
            (Self::Positions, "gl_Position", inputs.positions.is_some()),
            (Self::Uniforms, "Uniforms", !inputs.uniforms.is_empty()),
        ];
        let plain = plain.into_iter().filter(|it| it.2).map(|(source, title, _)| (source, title.to_owned()));
        plain.chain(inputs.blocks.iter().enumerate().map(|(at, block)| (Self::Block(at), block.name.clone()))).collect()
    }

    fn contents(self, inputs: &Inputs) -> Contents<'_> {
        let having =
            |by_instance| Vec::from_iter(inputs.attributes.iter().filter(|it| (it.divisor != 0) == by_instance));
        match self {
            Self::Vertices => attributes(having(false), "vertex", inputs.indices.len(), |row| inputs.indices[row]),
            Self::Instances => {
                let first = having(true).iter().map(|it| it.first).min().unwrap_or(0);
                let end = having(true).iter().map(|it| it.first + it.values.len() as u64).max().unwrap_or(0);
                attributes(having(true), "element", (end - first) as usize, move |row| Some(first as i64 + row as i64))
            }
            Self::Positions => {
                let (corners, clip) = inputs.positions.as_ref().map_or((1, &[][..]), |it| (it.corners, &it.clip[..]));
                let cells = move |row: usize| {
                    let [x, y, z, w] = clip[row];
                    let numbers = [x, y, z, w, x / w, y / w, z / w].map(|number| Real(number.into()).to_string());
                    [row, row / corners].map(|number| number.to_string()).into_iter().chain(numbers).collect()
                };
                let headings = ["row", "primitive", "x", "y", "z", "w", "x / w", "y / w", "z / w"];
                (headings.map(str::to_owned).into(), clip.len(), Box::new(cells))
            }
            Self::Uniforms => members(&inputs.uniforms),
            Self::Block(at) => members(inputs.blocks.get(at).map_or(&[], |block| &block.members)),
        }
    }
}

fn attributes<'a>(
    attributes: Vec<&'a Attribute>,
    noun: &str,
    count: usize,
    number: impl Fn(usize) -> Option<i64> + 'a,
) -> Contents<'a> {
    // The last value is one that the draw reaches, unless it lies outside its buffer.
    let width = |it: &Attribute| it.values.iter().rev().map(Vec::len).find(|&width| width > 0).unwrap_or(1).min(4);
    let columns = Vec::from_iter(attributes.into_iter().flat_map(|it| (0..width(it)).map(move |at| (it, at))));
    let names = columns.iter().map(|&(it, at)| format!("{}.{}", it.name, ['x', 'y', 'z', 'w'][at]));
    let headings = ["row", noun].map(str::to_owned).into_iter().chain(names).collect();
    let cells = move |row: usize| {
        let Some(number) = number(row) else { return vec![row.to_string(), "restart".to_owned()] };
        let values = columns.iter().map(|&(it, at)| it.at(number).get(at).map(Real::to_string).unwrap_or_default());
        [row.to_string(), number.to_string()].into_iter().chain(values).collect()
    };
    (headings, count, Box::new(cells))
}

/// A row for each element of each member.
fn members(members: &[Member]) -> Contents<'_> {
    let ends = Vec::from_iter(members.iter().scan(0, |end, member| {
        *end += member.value.len().div_ceil(member.components).max(1);
        Some(*end)
    }));
    let count = ends.last().copied().unwrap_or(0);
    let cells = move |row: usize| {
        let at = ends.partition_point(|&end| end <= row);
        let (member, element) = (&members[at], row - at.checked_sub(1).map_or(0, |before| ends[before]));
        let index = if member.value.len() > member.components { format!("[{element}]") } else { String::new() };
        let offset = member.offset.filter(|_| element == 0).map(|offset| offset.to_string()).unwrap_or_default();
        let value =
            member.value.chunks(member.components).nth(element).map_or("outside the buffer".to_owned(), Real::list);
        vec![offset, member.glsl_type.clone(), format!("{}{index}", member.name), value]
    };
    (["offset", "type", "name", "value"].map(str::to_owned).into(), count, Box::new(cells))
}

#[derive(Default)]
pub struct InputTable {
    pub source: Source,
    pub table: Table,
}

impl InputTable {
    /// Offers the sources that pass, and tells whether one was clicked. `is_shown` is whether to mark the chosen one.
    pub fn choose(&mut self, ui: &mut Ui, inputs: &Inputs, is_shown: bool, passes: fn(Source) -> bool) -> bool {
        let sources = Vec::from_iter(Source::all(inputs).into_iter().filter(|(source, _)| passes(*source)));
        let clicked =
            sources.iter().filter(|(it, title)| ui.selectable_label(is_shown && *it == self.source, title).clicked());
        let clicked = clicked.last().map(|(source, _)| *source);
        let kept = Some(self.source).filter(|kept| sources.iter().any(|(source, _)| source == kept));
        self.source = clicked.or(kept).or(sources.first().map(|(source, _)| *source)).unwrap_or_default();
        clicked.is_some()
    }

    /// The number of the vertex whose row is selected.
    pub fn vertex(&self, inputs: &Inputs) -> Option<i64> {
        *inputs.indices.get(self.table.selected.filter(|_| self.source == Source::Vertices)?)?
    }

    pub fn show(&mut self, ui: &mut Ui, inputs: &Inputs) {
        let (headings, count, cells) = self.source.contents(inputs);
        self.table.show(ui, headings, count, &*cells);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_has_a_row_for_each_element() {
        let member = |name: &str, offset, components, value: &[f64]| {
            let (name, glsl_type, value) = (name.to_owned(), "t".to_owned(), value.iter().copied().map(Real).collect());
            Member { name, glsl_type, components, rows: components, offset: Some(offset), value, is_unset: false }
        };
        let block = [member("a", 0, 1, &[0.5]), member("b", 16, 2, &[1.0, 2.0, 3.0, 4.0]), member("c", 48, 1, &[])];
        let (_, count, cells) = members(&block);
        let rows = Vec::from_iter((0..count).map(|row| cells(row).join(" ")));
        assert_eq!(rows, ["0 t a 0.5", "16 t b[0] (1, 2)", " t b[1] (3, 4)", "48 t c outside the buffer"]);
    }
}
