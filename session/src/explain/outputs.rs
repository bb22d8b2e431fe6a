//! Looks at what the fragment shader writes, by counting the fragments of a copy that keeps only some of them.

use glreel_gl_api::resources::property;
use glreel_gl_api::{Cmd, Scalar, dispatch::GL, enums, enums::*};
use glreel_inspect::StoredImage;
use glreel_pixels::{Format, Number};
use glreel_state_model::{ObjectId, UniformType};
use rustc_hash::FxHashSet;

use super::ranking::{Found, Rank};
use super::{Examination, Kind, blame::since, losses::all_were};
use crate::redraw::{Attempt, Redraw, Target, textures::Sampled};
use crate::{text::counted, view::ImageKey};

/// A float output of the fragment shader that leads to an image.
struct Output<'a> {
    /// The GLSL for each of its components.
    components: Vec<String>,
    image: &'a StoredImage,
}

/// Whether the fragment shader is known to give no colour, so that what reaches a colour buffer is undefined.
pub fn has_none(redraw: &Redraw) -> bool {
    let program = redraw.programs().into_iter().find(|program| program.stages.contains(&GL_FRAGMENT_SHADER));
    program.filter(|_| redraw.caps.program_interfaces() && redraw.has_shader(GL_FRAGMENT_SHADER)).is_some_and(|it| {
        let mut names =
            (0..it.live.count(GL_PROGRAM_OUTPUT)).map(|index| it.live.active(GL_PROGRAM_OUTPUT, index).name);
        names.all(|name| matches!(&name[..], "gl_FragDepth" | "gl_SampleMask"))
    })
}

fn outputs<'a>(redraw: &Redraw, target: &'a Target) -> Attempt<Vec<Output<'a>>> {
    let program = redraw.programs().into_iter().find(|program| program.stages.contains(&GL_FRAGMENT_SHADER));
    let Some(live) = program.map(|program| program.live).filter(|_| redraw.has_shader(GL_FRAGMENT_SHADER)) else {
        return Ok(Vec::new());
    };
    if !redraw.caps.program_interfaces() {
        return Err("the context cannot list a shader's outputs".to_owned());
    }
    let mut outputs = Vec::new();
    for index in 0..live.count(GL_PROGRAM_OUTPUT) {
        let ask = |pname| property(live.program, GL_PROGRAM_OUTPUT, index, pname);
        let (name, kind) = (live.active(GL_PROGRAM_OUTPUT, index).name, UniformType::of(ask(GL_TYPE) as u32));
        let (name, location) = match name.as_str() {
            "gl_FragColor" => (name, 0),
            "gl_FragData" => (name + "[0]", 0),
            _ if ask(GL_ARRAY_SIZE) > 1 => (name + "[0]", ask(GL_LOCATION)),
            _ => (name, ask(GL_LOCATION)),
        };
        let is_written =
            |&location: &usize| redraw.context().setting(GL_COLOR_WRITEMASK, location as u32) != Some([0.0; 4]);
        let image = usize::try_from(location).ok().filter(is_written).and_then(|it| target.colors.get(it)?.as_ref());
        let component = |letter| if kind.rows == 1 { name.clone() } else { format!("{name}.{letter}") };
        let components = "xyzw".chars().take(kind.rows.into()).map(component).collect();
        outputs.extend(image.filter(|_| kind.scalar == Scalar::F32).map(|image| Output { components, image }));
    }
    Ok(outputs)
}

/// How many of the samples that pass would be left if the shader ended by discarding under a condition.
fn count_unless(redraw: &mut Redraw, condition: &str) -> Attempt<u64> {
    let (variant, mut changes) = (redraw.variant()?, redraw.changes());
    redraw.use_variant(&variant.ending_fragments_with(&format!("if ({condition}) discard;"))?, &mut changes)?;
    changes.mask_writes();
    Ok(redraw.count_samples()?.get())
}

fn is_float(output: &Output) -> bool {
    Format::of(output.image.internal_format).layout.number == Number::Float
}

/// The condition under which every output is stored as a number.
///
/// Compilers assume that there are no NaNs. They turn `!(a < c)` into `a >= c`, and `a < c && b < c` into a `max`, which
/// drops a NaN. A sum keeps it, and then fails every comparison.
fn are_finite(outputs: &[Output]) -> String {
    let (mut sizes, mut tests) = (Vec::new(), Vec::new());
    for output in outputs {
        let layout = Format::of(output.image.internal_format).layout;
        let limit = if layout.bits[0] <= 16 { "65520.0" } else { "3.4e38" };
        for size in output.components.iter().take(layout.channels.count()).map(|it| format!("abs({it})")) {
            // Any other format clamps an infinity as it does any large number.
            tests.extend(is_float(output).then(|| format!(" && {size} < {limit}")));
            sizes.push(size);
        }
    }
    format!("({sum} < 2.0 || {sum} > 1.0){}", tests.concat(), sum = sizes.join(" + "))
}

fn non_finite(draw: &mut Examination, outputs: &[Output], passed: u64) -> Option<Found> {
    let count = count_unless(draw.redraw, &are_finite(outputs));
    let count = draw.attempt("whether it makes a NaN", count).filter(|&count| count > 0)?;
    let how_many = match draw.report.counts_are_exact {
        true if count == passed => format!("all {}", counted(passed, "fragment")),
        true => format!("{count} of {passed} fragments"),
        false => "some fragments".to_owned(),
    };
    let (what, fate, rank) = match outputs.iter().find(|output| is_float(output)) {
        Some(output) => {
            ("a NaN or an infinity", format!("which {} keeps", ImageKey::from(output.image)), Rank::Mistake)
        }
        None if 2 * count >= passed => ("a NaN", "which most drivers store as black".to_owned(), Rank::Mistake),
        None => ("a NaN", "which most drivers store as black".to_owned(), Rank::Ordinary),
    };
    Some(Found::new(Kind::NonFinite, rank, None, format!("the fragment shader writes {what} in {how_many}, {fate}")))
}

fn blended_away(draw: &mut Examination, outputs: &[Output], passed: u64) -> Option<Found> {
    let context = draw.redraw.context();
    let setting = |pname| context.setting(pname, 0).map_or(GL_NONE, |[value, ..]| value as u32);
    let (source, destination) = (setting(GL_BLEND_SRC_RGB), setting(GL_BLEND_DST_RGB));
    let set_by = draw.blame.setting(context, &[GL_BLEND, GL_BLEND_SRC_RGB, GL_BLEND_DST_RGB]);
    let is_simple = setting(GL_BLEND_EQUATION_RGB) == GL_FUNC_ADD && draw.target.colors.iter().flatten().count() == 1;
    if !context.is_enabled(GL_BLEND) || !is_simple || draw.redraw.is_counted() || context.is_enabled(GL_STENCIL_TEST) {
        return None;
    }
    let components = outputs.first().map(|output| &output.components[..]).filter(|components| components.len() == 4);
    let (left, why) = match (source, destination, components) {
        (GL_ZERO, GL_ONE, _) if setting(GL_BLEND_SRC_ALPHA) == GL_ZERO => (Ok(0), "whatever its colour"),
        (GL_SRC_ALPHA, GL_ONE | GL_ONE_MINUS_SRC_ALPHA, Some(it)) => {
            (count_unless(draw.redraw, &format!("{} <= 0.0", it[3])), "as its alpha is 0")
        }
        (GL_ONE, GL_ONE_MINUS_SRC_ALPHA, Some(it)) => (
            count_unless(draw.redraw, &format!("vec4({}) == vec4(0.0)", it.join(", "))),
            "as its colour and alpha are 0",
        ),
        (GL_SRC_ALPHA, GL_ONE | GL_ONE_MINUS_SRC_ALPHA, None)
            if draw.redraw.has_legacy() && !context.is_enabled(GL_ALPHA_TEST) =>
        {
            let mut changes = draw.redraw.changes();
            GL.call(Cmd::glPushAttrib, &[GL_COLOR_BUFFER_BIT]);
            changes.later(Cmd::glPopAttrib, &[]);
            GL.call(Cmd::glAlphaFunc, &[GL_GREATER, 0]);
            changes.switch(GL_ALPHA_TEST, true);
            changes.mask_writes();
            (draw.redraw.count_samples().map(|count| count.get()), "as its alpha is 0")
        }
        _ => return None,
    };
    draw.attempt("whether blending hides it", left).filter(|&left| left == 0)?;
    let factor =
        |factor| ["GL_ZERO", "GL_ONE"].get(factor as usize).map_or_else(|| enums::label(factor), |&it| it.to_owned());
    let all = all_were(draw.report.counts_are_exact.then_some(passed), "fragment");
    let function = format!("{}, {}{}", factor(source), factor(destination), since(set_by));
    let message = format!("{all} blended away, {why}: the blend function is {function}");
    Some(Found::new(Kind::Blended, Rank::UnlessOthersPass, set_by, message))
}

/// The draw has to be prepared, and its stages counted.
pub fn check(draw: &mut Examination, sampled: &[Sampled], tainted: &mut FxHashSet<ObjectId>) {
    let Some(passed @ 1..) = draw.report.passed().filter(|_| draw.found.iter().all(|it| it.kind != Kind::ColorMask))
    else {
        return;
    };
    let outputs = outputs(draw.redraw, draw.target);
    let outputs = draw.attempt("what its shader writes", outputs).unwrap_or_default();
    if let Some(found) = (!outputs.is_empty()).then(|| non_finite(draw, &outputs, passed)).flatten() {
        // Only the draw that first makes one is to blame.
        let passes_on = sampled.iter().filter_map(|it| it.texture).any(|texture| tainted.contains(&texture));
        tainted.extend(outputs.iter().filter(|output| is_float(output)).filter_map(|output| output.image.object.id));
        return draw.found.extend((!passes_on).then_some(found));
    }
    let found = blended_away(draw, &outputs, passed);
    draw.found.extend(found);
}
