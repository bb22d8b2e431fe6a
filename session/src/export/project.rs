//! The files around the calls: the declarations of GL, the variables, `main`, the runtime and the Makefile.

use std::fmt::Write;

use anyhow::Result;
use glreel_gl_api::{Cmd, Meaning, Param, Pass, Scalar};
use glreel_stream::{Process, event::DriverSettings};

use super::{c_text, folder::Folder, source::Source, source::Variable, survey::Survey};

macro_rules! runtime {
    ($($file:literal)*) => { [$((concat!("runtime/", $file), include_str!(concat!("../../runtime/", $file)))),*] };
}

const RUNTIME: &[(&str, &str)] = &runtime!(
    "runtime.h" "internal.h" "accumulation.c" "contexts.c" "display.c" "front.c" "memory.c" "pictures.c"
    "pixel_store.c" "programs.c" "run.c" "surfaces.c"
);

fn declared_type(param: &Param) -> &'static str {
    match (param.pass, param.meaning, param.scalar) {
        (Pass::Value, Meaning::Enum(_), Scalar::U32) => "GLenum ",
        (Pass::Value, _, Scalar::Void) => "void ",
        (Pass::Value, ..) => "",
        (Pass::Out(_) | Pass::Pack(_) | Pass::QueryResult | Pass::Retained(_), ..) => "void *",
        _ => "const void *",
    }
}

fn declaration(cmd: Cmd) -> String {
    let typed = |param: &Param, name: &str| match declared_type(param) {
        "" => format!("{} {name}", c_text::type_name(param.scalar)),
        kind => format!("{kind}{name}"),
    };
    let (info, pointer) = (cmd.info(), format!("(*{})", cmd.name()));
    let params: Vec<_> = info.params.iter().map(|param| typed(param, param.name)).collect();
    let head = if info.result.is_pointer() { format!("void *{pointer}") } else { typed(&info.result, &pointer) };
    format!("{head}({});", if params.is_empty() { "void".to_owned() } else { params.join(", ") })
}

/// A machine's own headers may be older than the capture, and those of GL and GLES clash, so the calls use none.
fn header(source: &Source) -> String {
    let mut text = String::from(include_str!("../../runtime/opengl.h"));
    text.push('\n');
    source.enums.iter().for_each(|(name, value)| _ = writeln!(text, "#define {name} {value:#06x}"));
    text.push('\n');
    source.commands.iter().for_each(|&cmd| _ = writeln!(text, "COMMAND {}", declaration(cmd)));
    text
}

fn variables(source: &Source) -> String {
    let mut text = String::from("/* What this driver gave the objects, locations and mappings of the capture. */\n\n");
    text += "#include \"opengl.h\"\n\n";
    source.variables.iter().for_each(|Variable { name, kind }| _ = writeln!(text, "{kind} {name};"));
    text
}

fn table(text: &mut String, kind: &str, rows: impl Iterator<Item = String>) {
    _ = writeln!(text, "\nstatic const struct {kind} {kind}s[] = {{");
    rows.for_each(|row| _ = writeln!(text, "    {{{row}}},"));
    *text += "    {NULL, NULL},\n};\n";
}

fn main(source: &Source, process: &Process, survey: &Survey, data_bytes: u64, problems: usize) -> String {
    let driver = &survey.driver;
    let origin = format!("The calls of {}, captured on {}, {}.", process.executable(), driver.renderer, driver.version);
    let mut text = c_text::comment(&origin);
    text += "\n\n#define COMMAND\n#include \"opengl.h\"\n#include \"runtime/runtime.h\"\n\n";
    source.steps.iter().for_each(|step| _ = writeln!(text, "void {step}(void);"));
    table(&mut text, "step", source.steps.iter().map(|step| format!("\"{step}\", {step}")));
    table(&mut text, "command", source.commands.iter().map(|cmd| format!("\"{0}\", &{0}", cmd.name())));
    let settings = driver.settings.0.iter().filter(|(name, value)| DriverSettings::is_allowed(name, value));
    let quoted = |text: &String| c_text::string(text.as_bytes());
    table(&mut text, "setting", settings.map(|(name, value)| format!("{}, {}", quoted(name), quoted(value))));
    let is_software = ["llvmpipe", "softpipe"].iter().any(|name| driver.renderer.starts_with(name));
    let fields = [
        "steps = steps".to_owned(),
        "commands = commands".to_owned(),
        "settings = settings".to_owned(),
        format!("data_size = {data_bytes}"),
        format!("problems = {problems}"),
        // A trace's driver is only a guess, and its user means to test the GPU.
        format!("on_software = {}", is_software && !process.is_imported()),
        format!("on_mesa = {}", driver.extensions.contains("GL_MESA_window_pos")),
        format!("uses_front_buffer = {}", survey.uses_front_buffer),
    ];
    text += "\nint main(int argc, char **argv) {\n    const struct capture capture = {\n";
    fields.iter().for_each(|field| _ = writeln!(text, "        .{field},"));
    text + "    };\n    return replay(&capture, argc, argv);\n}\n"
}

pub fn write(
    folder: &mut Folder,
    source: &Source,
    process: &Process,
    survey: &Survey,
    data_bytes: u64,
    problems: usize,
) -> Result<()> {
    folder.add("opengl.h", header(source).as_bytes())?;
    folder.add("objects.c", variables(source).as_bytes())?;
    folder.add("main.c", main(source, process, survey, data_bytes, problems).as_bytes())?;
    RUNTIME.iter().try_for_each(|(name, text)| folder.add(name, text.as_bytes()))?;
    folder.add("Makefile", include_bytes!("../../runtime/program.mk"))
}
