//! `glreel inputs`: what a draw reads, typed and by name.

use std::{io, io::Write, path::PathBuf};

use anyhow::Result;
use glreel_os::files::whole::{self, Pending};
use glreel_session::inputs::{Inputs, Member, ReadInputs, tables::Table};
use glreel_session::{Stop, real::Real, text::Inert, worker};
use glreel_stream::CallNumber;

use crate::{input::Device, input::Input, outcome::Outcome, print};

/// Without `--all`, no table has more rows than this, and no array more elements.
const LISTED: usize = 12;

#[derive(Clone, Copy, clap::ValueEnum)]
enum TableName {
    Vertices,
    Instances,
    Positions,
    Uniforms,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The draw, as `glreel calls` numbers them
    #[arg(long, value_name = "N")]
    call: u64,
    /// Lists every vertex, and every element of an array
    #[arg(long)]
    all: bool,
    /// Writes one table whole
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The table that --csv writes
    #[arg(long, value_name = "NAME", default_value = "vertices", requires = "csv")]
    table: TableName,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON, which always has every value
    #[arg(long)]
    json: bool,
}

fn write_table(out: &mut impl Write, table: &Table) -> io::Result<()> {
    let titles = Vec::from_iter(table.titles.iter().map(|title| Inert(title).to_string()));
    let rows = || [&titles].into_iter().chain(&table.rows);
    let width =
        |column: usize| rows().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..titles.len()).map(width));
    for row in rows().filter(|_| table.len > 0) {
        writeln!(
            out,
            "{}",
            String::from_iter(row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:>width$}")))
        )?;
    }
    more(out, table.len - table.rows.len())
}

fn more(out: &mut impl Write, count: usize) -> io::Result<()> {
    if count > 0 { writeln!(out, "  --all lists {count} more.") } else { Ok(()) }
}

fn write_member(out: &mut impl Write, member: &Member, limit: usize) -> io::Result<()> {
    let Member { name, glsl_type, components, rows, offset, value, is_unset } = member;
    let offset = offset.map(|offset| format!(", at byte {offset}")).unwrap_or_default();
    write!(out, "  {glsl_type} {}{offset}{} =", Inert(name), if *is_unset { ", never set" } else { "" })?;
    let elements = value.chunks(*components).map(|it| Vec::from_iter(it.chunks(*rows).map(Real::list)).join(" "));
    match elements.len() {
        0 => writeln!(out, " nothing, as it is outside the buffer"),
        1 => writeln!(out, " {}", String::from_iter(elements)),
        len => {
            writeln!(out)?;
            elements.take(limit).enumerate().try_for_each(|(at, element)| writeln!(out, "    [{at}] {element}"))?;
            more(out, len.saturating_sub(limit))
        }
    }
}

fn write(out: &mut impl Write, inputs: &Inputs, limit: usize) -> io::Result<()> {
    let Inputs { call, frame, function, .. } = inputs;
    let with = if inputs.programs.is_empty() { "the fixed function".to_owned() } else { inputs.programs.join(" and ") };
    let mode = inputs.mode.as_ref().map(|mode| format!(" of {mode}")).unwrap_or_default();
    writeln!(out, "Call {call}, {function}{mode}, in frame {frame}, with {}\n\nVertices", Inert(with))?;
    inputs.index_source.iter().try_for_each(|source| writeln!(out, "  indices: {}", Inert(source)))?;
    for attribute in &inputs.attributes {
        let divisor = if attribute.divisor > 0 { format!(", divisor {}", attribute.divisor) } else { String::new() };
        writeln!(out, "  {}: {}{divisor}", Inert(&attribute.name), Inert(&attribute.source))?;
    }
    for (heading, table) in [
        ("", inputs.vertices(limit)),
        ("Instances\n", inputs.instances(limit)),
        ("gl_Position, after the vertex stages\n", inputs.clip_positions(limit)),
    ] {
        if table.len > 0 {
            write!(out, "\n{heading}").and_then(|()| write_table(out, &table))?;
        }
    }
    write!(out, "{}", if inputs.uniforms.is_empty() { "" } else { "\nUniforms, with matrices by column\n" })?;
    inputs.uniforms.iter().try_for_each(|uniform| write_member(out, uniform, limit))?;
    for block in &inputs.blocks {
        writeln!(
            out,
            "\n{} {}, at binding {}: {}",
            block.storage,
            Inert(&block.name),
            block.binding,
            Inert(&block.source)
        )?;
        let listed = limit.saturating_mul(8);
        block.members.iter().take(listed).try_for_each(|member| write_member(out, member, limit))?;
        more(out, block.members.len().saturating_sub(listed))?;
    }
    write!(out, "{}", if inputs.textures.is_empty() { "" } else { "\nTextures\n" })?;
    for texture in &inputs.textures {
        let name = texture.name.as_ref().unwrap_or(&texture.target);
        writeln!(out, "  {}, on unit {}: {}, {}", Inert(name), texture.unit, Inert(&texture.texture), texture.storage)?;
        texture.incomplete.iter().try_for_each(|why| writeln!(out, "    incomplete: {why}"))?;
        texture.sampler.iter().try_for_each(|sampler| writeln!(out, "    through {}", Inert(sampler)))?;
        texture.parameters.iter().try_for_each(|(name, value)| writeln!(out, "    {name} = {value}"))?;
    }
    write!(out, "{}", if inputs.unavailable.is_empty() { "" } else { "\nNot known\n" })?;
    inputs.unavailable.iter().try_for_each(|reason| writeln!(out, "  {}", Inert(reason)))
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.input.read(|capture| {
        Stop::after(capture.process()?, args.call)?;
        let claim = args.csv.as_deref().map(whole::claim).transpose()?;
        let csv = claim.as_ref().map(|claim| Pending::new(claim, &args.input.file)).transpose()?;
        let request = ReadInputs { call: CallNumber(args.call), options: args.device.options() };
        let (inputs, diagnostics) = worker::ask("inputs", capture, &request)?;
        let table = || match args.table {
            TableName::Vertices => inputs.vertices(usize::MAX),
            TableName::Instances => inputs.instances(usize::MAX),
            TableName::Positions => inputs.clip_positions(usize::MAX),
            TableName::Uniforms => inputs.members(),
        };
        csv.map(|csv| csv.write(|out| table().write_csv(out))).transpose()?;
        diagnostics.iter().for_each(|diagnostic| print::note(format_args!("warning: {diagnostic}")));
        print::report(&inputs, args.json, |out| write(out, &inputs, if args.all { usize::MAX } else { LISTED }))?;
        Ok(Outcome::finding_if(capture.damage().is_some()))
    })
}
