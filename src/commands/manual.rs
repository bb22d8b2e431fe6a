//! `glreel manual` and `glreel completions`: the command line's own help, as man pages, Markdown and shell scripts.

use std::{collections::BTreeSet, io, io::Write, path::Path, path::PathBuf};

use anyhow::Result;
use clap::{Arg, Command, CommandFactory, builder::PossibleValue};
use clap_complete::Shell;
use clap_mangen::Man;
use glreel_os::files::whole;

use crate::{Cli, outcome::Outcome, print};

/// The reference lists an argument once if so many commands take it.
const COMMON: usize = 4;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// Writes glreel.1, and a page for each command, to DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Prints the reference of every command as Markdown
    #[arg(long)]
    markdown: bool,
}

#[derive(clap::Args)]
pub struct CompletionArgs {
    /// The shell to print a script for
    shell: Shell,
}

fn described() -> Command {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    command
}

fn write_man_pages(glreel: &Command, folder: &Path) -> Result<()> {
    whole::create_folder(folder)?;
    for command in glreel.get_subcommands().chain([glreel]) {
        let page = Man::new(command.clone()).source(concat!("glreel ", env!("CARGO_PKG_VERSION")));
        whole::write(&folder.join(page.get_filename()), Path::new(""), |out| Ok(page.render(out)?))?;
    }
    Ok(())
}

/// An argument's row in a table.
fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let defaults = argument.get_default_values().iter().filter(|_| argument.get_action().takes_values());
    let defaults = defaults.map(|value| format!(" [default: {}]", value.display()));
    let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    let choices = argument.get_possible_values();
    if !choices.is_empty() && argument.get_action().takes_values() {
        help += &format!(" [one of: {}]", Vec::from_iter(choices.iter().map(PossibleValue::get_name)).join(", "));
    }
    help.extend(defaults);
    format!("| `{short}{argument}` | {} |", help.replace('|', r"\|").replace('*', r"\*"))
}

fn listed(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|argument| !argument.is_hide_set() && argument.get_id() != "help")
}

fn write_table(out: &mut impl Write, rows: impl IntoIterator<Item = String>) -> io::Result<()> {
    let rows = Vec::from_iter(rows);
    if rows.is_empty() { Ok(()) } else { writeln!(out, "\n| Argument | Meaning |\n|---|---|\n{}", rows.join("\n")) }
}

fn write_markdown(out: &mut impl Write, glreel: &Command) -> io::Result<()> {
    // An option that a command cannot do without is listed with that command.
    let may_be_common = |argument: &&Arg| argument.is_positional() || !argument.is_required_set();
    let rows = Vec::from_iter(glreel.get_subcommands().flat_map(listed).filter(may_be_common).map(row));
    let is_common = |row: &String| rows.iter().filter(|&other| other == row).count() >= COMMON;
    writeln!(out, "# Commands\n\n<!-- Generated from the binary's help by `make docs`. -->\n")?;
    writeln!(out, "{}", glreel.get_after_help().cloned().unwrap_or_default())?;
    writeln!(out, "Results go to stdout, and progress and notes to stderr. Frames and calls count from 0.")?;
    writeln!(out, "\n## Common arguments")?;
    write_table(out, BTreeSet::from_iter(rows.iter().cloned()).into_iter().filter(is_common))?;
    for command in glreel.get_subcommands() {
        let (about, usage) = (command.get_about().cloned().unwrap_or_default(), command.clone().render_usage());
        let usage = usage.to_string().replace("Usage: ", "");
        writeln!(out, "\n## `glreel {}`\n\n{about}.\n\n```text\n{usage}\n```", command.get_name())?;
        write_table(out, listed(command).map(row).filter(|row| !is_common(row)))?;
        let common = listed(command).filter(|argument| is_common(&row(argument))).filter_map(Arg::get_long);
        if let common = Vec::from_iter(common)
            && !common.is_empty()
        {
            writeln!(out, "\nIt also takes `--{}`.", common.join("`, `--"))?;
        }
        command.get_after_help().iter().try_for_each(|text| writeln!(out, "\n{text}"))?;
    }
    Ok(())
}

pub fn run(args: &Args) -> Result<Outcome> {
    match &args.out {
        Some(folder) => write_man_pages(&described(), folder),
        None => print::results(|out| write_markdown(out, &described())),
    }
    .map(|()| Outcome::Fine)
}

pub fn complete(args: &CompletionArgs) -> Result<Outcome> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut described(), "glreel", &mut script);
    print::results(|out| out.write_all(&script)).map(|()| Outcome::Fine)
}
