//! The source of each shader of a capture, under a file name that an edit can find it by again.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_os::files::whole;
use glreel_state_model::{Model, Object, ObjectId};
use glreel_stream::{Call, CallNumber, Process, Record, compose::Arg};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Stop, description::identity, names};

/// A file of a shader may be no larger than this.
const MAX_BYTES: u64 = 16 << 20;

/// The names that glslang has for the stages.
const EXTENSIONS: [(u32, &str); 10] = [
    (GL_VERTEX_SHADER, "vert"),
    (GL_TESS_CONTROL_SHADER, "tesc"),
    (GL_TESS_EVALUATION_SHADER, "tese"),
    (GL_GEOMETRY_SHADER, "geom"),
    (GL_FRAGMENT_SHADER, "frag"),
    (GL_COMPUTE_SHADER, "comp"),
    (GL_TASK_SHADER_NV, "task"),
    (GL_MESH_SHADER_NV, "mesh"),
    (GL_VERTEX_PROGRAM_ARB, "vp"),
    (GL_FRAGMENT_PROGRAM_ARB, "fp"),
];

/// One text that one name was given. A shader that is made again and again with the same text is one source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// `shader`, `program` for one that is made straight from text, or `assembly`.
    noun: String,
    name: u64,
    pub stage: u32,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
}

impl Source {
    /// The source that a call gives, if it gives one. The model may or may not have taken the call.
    pub(crate) fn of(model: &Model, call: &Call) -> Option<Self> {
        let joined = || call.texts(2).flatten().copied().take_while(|&byte| byte != 0).collect();
        let (noun, name, stage, text) = match call.cmd.canonical() {
            _ if call.had_no_effect() => return None,
            Cmd::glShaderSource => {
                let shader = model.find(model.current_context(call.place.thread)?.id(), Class::Shader, call.arg(0))?;
                ("shader", shader.name(), shader.target()?, joined())
            }
            Cmd::glCreateShaderProgramv => ("program", call.result, call.arg(0), joined()),
            Cmd::glProgramStringARB => {
                let name = names::subject(model, call, Class::AssemblyProgram).map_or(0, Object::name);
                ("assembly", name, call.arg(0), call.text(3).to_vec())
            }
            _ => return None,
        };
        Some(Self { noun: noun.to_owned(), name, stage, text })
    }

    /// The arguments that give a call of [`Self::of`] another text.
    pub(crate) fn arguments<'a>(call: &Call, text: &'a [u8]) -> Vec<(usize, Arg<'a>)> {
        match call.cmd.canonical() {
            Cmd::glProgramStringARB => vec![(2, text.len().into()), (3, Arg::text(text))],
            Cmd::glShaderSource => vec![(1, 1.into()), (2, Arg::texts([text])), (3, 0.into())],
            _ => vec![(1, 1.into()), (2, Arg::texts([text]))],
        }
    }
}

#[derive(Clone, Serialize)]
pub struct ShaderFile {
    pub file: String,
    /// The first call that gives the text. There is none within a cut's set-up.
    pub call: Option<CallNumber>,
    /// The programs that it is linked into, with their labels.
    pub programs: Vec<String>,
    #[serde(skip)]
    pub source: Source,
}

/// Every source, in the order of the calls. It needs no driver.
pub fn list(process: &Process) -> Result<Vec<ShaderFile>> {
    let (mut model, mut files) = (Model::new(), Vec::<(ShaderFile, Vec<(ObjectId, String)>)>::new());
    let (mut positions, mut uses, mut latest) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut labels = FxHashMap::default();
    // A large source is bulk data, so none of that can be skipped.
    Stop::End.run(process, &mut process.records(), "reading", &mut |record| {
        model.apply(record)?;
        let Record::Call(call) = record else { return Ok(()) };
        if let Some(source) = Source::of(&model, call) {
            let position = *positions.entry(source.clone()).or_insert_with(|| {
                let extension = EXTENSIONS.iter().find(|it| it.0 == source.stage).map_or("glsl", |it| it.1);
                let stem = format!("{}-{:06}", source.noun, source.name);
                let count = *uses.entry((stem.clone(), extension)).and_modify(|count| *count += 1).or_insert(1);
                let file =
                    if count > 1 { format!("{stem}-{count}.{extension}") } else { format!("{stem}.{extension}") };
                let call = (!call.place.set_up).then_some(call.place.call);
                files.push((ShaderFile { file, call, programs: Vec::new(), source }, Vec::new()));
                files.len() - 1
            });
            latest.extend(names::subject(&model, call, Class::Shader).map(|shader| (shader.id(), position)));
        } else if call.cmd.canonical() == Cmd::glLinkProgram
            && let Some(program) = names::subject(&model, call, Class::Program)
        {
            for &position in program.bindings().filter_map(|(_, shader)| latest.get(&shader.object)) {
                files[position].1.push((program.id(), identity::object(program)));
            }
        } else if call.cmd.canonical() == Cmd::glObjectLabel
            && let Some(program) = names::subject(&model, call, Class::Program)
        {
            labels.insert(program.id(), identity::labelled(program));
        }
        Ok(())
    })?;
    let named = files.into_iter().map(|(file, programs)| {
        let mut programs =
            Vec::from_iter(programs.into_iter().map(|(id, name)| labels.get(&id).cloned().unwrap_or(name)));
        programs.dedup();
        ShaderFile { programs, ..file }
    });
    Ok(named.collect())
}

/// A text without what editors add to it: a byte-order mark, carriage returns, and space at the end.
fn plain(text: &[u8]) -> Vec<u8> {
    text.strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(text)
        .trim_ascii_end()
        .iter()
        .copied()
        .filter(|&it| it != b'\r')
        .collect()
}

/// A file that is there with another text may be the user's work, so then nothing is written.
pub fn write(files: &[ShaderFile], folder: &Path, input: &Path) -> Result<()> {
    whole::create_folder(folder)?;
    for ShaderFile { file, source, .. } in files {
        let (path, advice) = (folder.join(file), "move it away, or choose another --out");
        let differs = fs::read(&path).is_ok_and(|text| plain(&text) != plain(&source.text));
        ensure!(!differs, "{} has been changed, or is from another capture; {advice}", path.display());
    }
    files.iter().try_for_each(|it| {
        whole::write(&folder.join(&it.file), input, |out| Ok(std::io::Write::write_all(out, &it.source.text)?))
    })
}

/// The sources whose files differ from them, each with the file's name and text. A missing file is no change.
pub fn changed(files: &[ShaderFile], folder: &Path) -> Result<Vec<(String, Source, Vec<u8>)>> {
    ensure!(folder.is_dir(), "{} is not a folder; `glreel shaders` writes one", folder.display());
    let (by_name, mut changed) = (FxHashMap::from_iter(files.iter().map(|it| (&it.file[..], it))), Vec::new());
    for path in whole::files_in(folder)? {
        let (name, shown) = (path.file_name().unwrap_or_default().to_string_lossy(), path.display());
        let Some(ShaderFile { file, source, .. }) = by_name.get(&*name) else {
            let is_shader = path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|it| extension == it.1));
            if is_shader && !name.starts_with('.') {
                bail!("{shown} is no shader of this capture; keep the names that `glreel shaders` gives");
            }
            continue;
        };
        let cannot_read = || format!("cannot read {shown}");
        ensure!(path.metadata().with_context(cannot_read)?.len() <= MAX_BYTES, "{shown} is past the limit of 16 MiB");
        let text = plain(&fs::read(&path).with_context(cannot_read)?);
        ensure!(!text.contains(&0), "{shown} has zero bytes in it, as UTF-16 does; save it as UTF-8");
        if text != plain(&source.text) {
            changed.push((file.clone(), source.clone(), [&text[..], b"\n"].concat()));
        }
    }
    Ok(changed)
}
