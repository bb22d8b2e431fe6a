//! A draw's inputs as tables, for the terminal and for CSV.

use std::io::Write;

use super::{Attribute, Inputs, Member};
use crate::{real::Real, text::text_cell};

pub struct Table {
    pub titles: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many rows there would be with no limit.
    pub len: usize,
}

impl Table {
    pub fn write_csv(&self, out: &mut dyn Write) -> anyhow::Result<()> {
        let mut out = csv::WriterBuilder::new().flexible(true).from_writer(out);
        let cell = |text: &String| if text.parse::<f64>().is_ok() { text.clone() } else { text_cell(text) };
        [&self.titles].into_iter().chain(&self.rows).try_for_each(|row| out.write_record(row.iter().map(cell)))?;
        Ok(out.flush()?)
    }
}

fn width(attribute: &Attribute) -> usize {
    attribute.values.iter().map(Vec::len).max().unwrap_or(0)
}

fn of_attributes(attributes: &[&Attribute], noun: &str, numbers: &[Option<i64>], limit: usize) -> Table {
    let widths = Vec::from_iter(attributes.iter().map(|attribute| width(attribute)));
    let mut titles = vec![noun.to_owned()];
    for (Attribute { name, .. }, &width) in attributes.iter().zip(&widths) {
        titles
            .extend("xyzw".chars().take(width).map(|it| if width > 1 { format!("{name}.{it}") } else { name.clone() }));
    }
    let row = |number: &Option<i64>| {
        let Some(number) = *number else { return vec!["restart".to_owned()] };
        let cells = attributes.iter().zip(&widths).flat_map(|(attribute, &width)| {
            (0..width).map(move |at| attribute.at(number).get(at).map(Real::to_string).unwrap_or_default())
        });
        [number.to_string()].into_iter().chain(cells).collect()
    };
    Table { titles, rows: numbers.iter().take(limit).map(row).collect(), len: numbers.len() }
}

impl Inputs {
    /// A row for each vertex in the order drawn, so a vertex that is used twice is there twice.
    pub fn vertices(&self, limit: usize) -> Table {
        let attributes = Vec::from_iter(self.attributes.iter().filter(|attribute| attribute.divisor == 0));
        of_attributes(&attributes, "vertex", &self.indices, limit)
    }

    /// A row for each element of the arrays that have a divisor.
    pub fn instances(&self, limit: usize) -> Table {
        let attributes = Vec::from_iter(self.attributes.iter().filter(|attribute| attribute.divisor != 0));
        let read = |it: &&Attribute| {
            Vec::from_iter((it.first as i64..).zip(&it.values).filter(|it| !it.1.is_empty()).map(|it| Some(it.0)))
        };
        let mut numbers = Vec::from_iter(attributes.iter().flat_map(read));
        numbers.sort_unstable();
        numbers.dedup();
        of_attributes(&attributes, "element", &numbers, limit)
    }

    /// A row for each vertex of each primitive that leaves the vertex stages.
    pub fn clip_positions(&self, limit: usize) -> Table {
        let (corners, clip) = self.positions.as_ref().map_or((1, &[][..]), |it| (it.corners, &it.clip[..]));
        let row = |(at, position): (usize, &[f32; 4])| {
            [(at / corners).to_string()].into_iter().chain(position.map(|it| Real(it.into()).to_string())).collect()
        };
        let titles = ["primitive", "x", "y", "z", "w"].map(str::to_owned).into();
        Table { titles, rows: clip.iter().enumerate().take(limit).map(row).collect(), len: clip.len() }
    }

    /// A row for each element of each uniform and each member of a block.
    pub fn members(&self) -> Table {
        let in_blocks =
            self.blocks.iter().flat_map(|block| block.members.iter().map(|member| (&block.name[..], member)));
        let mut rows = Vec::new();
        for (block, Member { name, glsl_type, components, offset, value, .. }) in
            self.uniforms.iter().map(|member| ("", member)).chain(in_blocks)
        {
            let offset = offset.map(|offset| offset.to_string()).unwrap_or_default();
            rows.extend(value.chunks(*components).enumerate().map(|(at, element)| {
                let described = [block, name, &at.to_string(), glsl_type, &offset].map(str::to_owned);
                Vec::from_iter(described.into_iter().chain(element.iter().map(Real::to_string)))
            }));
        }
        let titles = ["block", "name", "element", "type", "offset", "value"].map(str::to_owned).into();
        Table { titles, len: rows.len(), rows }
    }
}
