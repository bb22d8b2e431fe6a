//! Makes the shaders of one stage record their values, and gives them a `main` that writes out the wanted record.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::preprocess::Preprocessed;
use super::rewrite::{Global, rewrite, statements};
use super::scopes::Shape;
use super::sites::{MAX_SITES, Site, Sites};
use super::{Kind, Stage, records};
use crate::redraw::Attempt;

/// The output of a vertex shader that holds the record.
pub const VARYING: &str = "glreel_record";

/// It is enough to walk and to free the deepest tree that the preprocessor's limit lets through.
const STACK_SIZE: usize = 1 << 30;

pub struct Instrumented {
    pub sources: Vec<String>,
    pub sites: Sites,
}

pub struct Options<'a> {
    pub stage: Stage,
    /// Whether an input of this name has a value that is worth showing.
    pub is_active: &'a (dyn Fn(&str) -> bool + Sync),
    /// A condition that rejects a fragment by its alpha, in which `{}` stands for that.
    pub alpha_test: Option<String>,
    /// The names that the output to draw buffer 0 may have.
    pub first_color: Vec<String>,
}

/// The `main` that takes the place of the shader's own.
fn main(shaders: &[Preprocessed], object: usize, color: Option<&String>, options: &Options) -> String {
    let (version, each) = (shaders[object].version, |text: &str| {
        String::from_iter((0..shaders.len()).map(|object| text.replace('#', &object.to_string())))
    });
    let mentions = |word| shaders.iter().any(|shader| shader.code.contains(word));
    let high = if version.es { "highp" } else { "" };
    let (declaration, output) = match options.stage {
        Stage::Vertex if !version.since(130, 300) => (format!("varying {high} vec4 {VARYING};"), VARYING),
        Stage::Fragment if mentions(" gl_FragData ") => (String::new(), "gl_FragData[0]"),
        Stage::Fragment if mentions(" gl_FragColor ") || !version.since(130, 300) => (String::new(), "gl_FragColor"),
        _ => (format!("out {high} vec4 {VARYING};"), VARYING),
    };
    let alpha_test = options.alpha_test.as_ref().zip(color);
    let alpha_test = alpha_test.map(|(test, color)| format!(" || {}", test.replace("{}", &format!("{color}.a"))));
    let discard = match options.stage {
        Stage::Fragment => {
            format!("if ((glreel_discarded{}) && !glreel_keeps_discarded) discard;", alpha_test.unwrap_or_default())
        }
        Stage::Vertex => String::new(),
    };
    format!(
        "{declaration}\nvoid main() {{\n{} glreel_main();\n{}\n{}\n{discard}\n{output} = glreel_result;\n}}\n",
        each("glreel_inputs#(); "),
        records::summary(object),
        each("glreel_outputs#(); "),
    )
}

fn instrument_here(shaders: &[Preprocessed], options: &Options) -> Attempt<Instrumented> {
    let (mut sites, mut sources, mut seen, mut entry) = (Sites::default(), Vec::new(), FxHashSet::default(), None);
    for (object, shader) in shaders.iter().enumerate() {
        if shader.code.contains(" glreel_") {
            return Err("it has a name that starts with glreel_".to_owned());
        }
        let mut rewritten = rewrite(&shader.code, object, options.stage, &mut sites)?;
        if let Some(line) = rewritten.main {
            entry = Some(object);
            if options.stage == Stage::Fragment && !rewritten.globals.iter().any(|it| it.site.name == "gl_FragCoord") {
                let site = Site { object, line, function: None, kind: Kind::Input, name: "gl_FragCoord".to_owned() };
                rewritten.globals.push(Global { site, shape: Shape::Plain });
            }
        }
        let globals = &mut rewritten.globals;
        globals.retain(|it| it.site.kind != Kind::Input || (options.is_active)(&it.site.name));
        globals.retain(|it| seen.insert(it.site.name.clone()));
        globals.sort_by_key(|it| it.site.kind != Kind::Input);
        let [inputs, outputs] = [false, true].map(|is_output| {
            let globals = globals.iter().filter(|it| (it.site.kind == Kind::Output) == is_output);
            statements(globals.flat_map(|it| sites.logs(it.site.clone(), &it.site.name, &it.shape)).collect())
        });
        let has_doubles = [" double ", " dvec", " dmat"].iter().any(|word| shader.code.contains(word))
            && (shader.version.number >= 400 || shader.directives.contains("fp64"));
        let prelude = records::prelude(object, shader.version, has_doubles);
        sources.push(format!(
            "{}{prelude}#line 1\n{}\nvoid glreel_inputs{object}() {{{inputs} }}\nvoid glreel_outputs{object}() {{{outputs} }}\n",
            shader.directives, rewritten.code
        ));
    }
    if sites.all.len() > MAX_SITES {
        return Err(format!("it has more than {MAX_SITES} places with a value to record"));
    }
    let entry = entry.ok_or("it has no main function")?;
    for other in (0..shaders.len()).filter(|&other| other != entry) {
        _ = writeln!(sources[entry], "void glreel_inputs{other}(); void glreel_outputs{other}();");
    }
    let color = options.first_color.iter().find(|&name| seen.contains(name));
    sources[entry] += &main(shaders, entry, color, options);
    Ok(Instrumented { sources, sites })
}

pub fn instrument(shaders: &[Preprocessed], options: &Options) -> Attempt<Instrumented> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        let thread = thread.spawn_scoped(scope, || instrument_here(shaders, options));
        let thread = thread.map_err(|error| format!("there is no thread to parse it in: {error}"))?;
        thread.join().unwrap_or_else(|_| Err("the GLSL parser failed on it".to_owned()))
    })
}
