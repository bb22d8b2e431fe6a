//! Follows a draw down the pipeline, and puts into words why a stage lost all of it.

use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::{self, *};
use glreel_state_model::Point;

use super::blame::{Deed, since};
use super::ranking::{Found, Rank};
use super::{Examination, Kind, Stage, StageCount, geometry, outputs, stages::Pipeline};
use crate::{redraw::Redraw, text::counted};

fn enumerant(pname: u32) -> String {
    enums::label(GL.integer(pname) as u32)
}

fn can_change_stencil(operations: &[u32]) -> bool {
    GL.is_enabled(GL_STENCIL_TEST) && operations.iter().any(|&pname| GL.integer(pname) as u32 != GL_KEEP)
}

/// Whether the draw is there for the sake of fragments that fail, as a shadow volume is.
fn writes_stencil_on_failure(redraw: &Redraw) -> bool {
    let operations =
        [GL_STENCIL_FAIL, GL_STENCIL_PASS_DEPTH_FAIL, GL_STENCIL_BACK_FAIL, GL_STENCIL_BACK_PASS_DEPTH_FAIL];
    can_change_stencil(&operations[..if redraw.caps.shaders() { 4 } else { 2 }])
}

/// Whether the draw has a use that needs no colour.
fn serves_otherwise(redraw: &Redraw) -> bool {
    let operations = [GL_STENCIL_PASS_DEPTH_PASS, GL_STENCIL_BACK_PASS_DEPTH_PASS];
    redraw.is_counted()
        || redraw.feeds_back()
        || writes_stencil_on_failure(redraw)
        || can_change_stencil(&operations[..if redraw.caps.shaders() { 2 } else { 1 }])
}

/// Such as "all 12 triangles were".
pub fn all_were(count: Option<u64>, noun: &str) -> String {
    match count {
        Some(1) => format!("its one {noun} was"),
        Some(count) => format!("all {} were", counted(count, noun)),
        None => format!("all its {noun}s were"),
    }
}

fn why_culled(draw: &Examination) -> String {
    let blamed = |pname| since(draw.blame.setting(draw.redraw.context(), &[pname]));
    let (mode, front) = (GL.integer(GL_CULL_FACE_MODE) as u32, GL.integer(GL_FRONT_FACE) as u32);
    let winding = if (mode == GL_BACK) == (front == GL_CCW) { "clockwise" } else { "counter-clockwise" };
    let mut parts = Vec::from_iter((mode != GL_FRONT_AND_BACK).then(|| format!("they wind {winding}")));
    for (pname, initial) in [(GL_FRONT_FACE, GL_CCW), (GL_CULL_FACE_MODE, GL_BACK)] {
        let clause = || format!("{} is {}{}", enums::label(pname), enumerant(pname), blamed(pname));
        parts.extend((GL.integer(pname) as u32 != initial).then(clause));
    }
    let all = all_were(draw.report.primitives, "triangle");
    format!("{all} culled: {}, and GL_CULL_FACE is on{}", parts.join(", "), blamed(GL_CULL_FACE))
}

fn why_lost(draw: &Examination, stage: Stage, before: u64) -> Option<Found> {
    let (context, all) = (draw.redraw.context(), all_were(draw.report.counts_are_exact.then_some(before), "fragment"));
    let blamed = |pnames: &[u32]| since(draw.blame.setting(context, pnames));
    let mut set_by = draw.blame.setting(context, stage.settings());
    let (rank, message) = match stage {
        Stage::Rasterization => return None,
        Stage::Culling => (Rank::UnlessCommon, why_culled(draw)),
        Stage::ScissorTest => {
            let [x, y, width, height] = GL.integers(GL_SCISSOR_BOX);
            let area = format!("{width}x{height} at {x},{y} from the bottom left{}", blamed(&[GL_SCISSOR_BOX]));
            let on = blamed(&[GL_SCISSOR_TEST]);
            (
                Rank::UnlessOthersPass,
                format!("{all} outside the scissor box, which is {area}; GL_SCISSOR_TEST is on{on}"),
            )
        }
        Stage::Discard => {
            let sources = draw.redraw.sources().unwrap_or_default();
            let lines = sources.iter().filter(|it| it.0 == GL_FRAGMENT_SHADER).flat_map(|it| (1..).zip(it.1.lines()));
            let place = match Vec::from_iter(lines.filter(|(_, line)| line.contains("discard")))[..] {
                [(number, line)] if line.len() < 120 => format!(", at line {number}: {}", line.trim()),
                _ => String::new(),
            };
            (Rank::UnlessOthersPass, format!("{all} discarded by the fragment shader{place}"))
        }
        Stage::AlphaToCoverage => (
            Rank::UnlessOthersPass,
            format!("{all} too transparent to cover a sample, and GL_SAMPLE_ALPHA_TO_COVERAGE is on{}", since(set_by)),
        ),
        Stage::AlphaTest => {
            let [reference, ..] = context.setting(GL_ALPHA_TEST_REF, 0).unwrap_or_default();
            let test = format!("{} {}{}", enumerant(GL_ALPHA_TEST_FUNC), reference as f32, since(set_by));
            (Rank::UnlessOthersPass, format!("{all} rejected by the alpha test, which is {test}"))
        }
        Stage::StencilTest | Stage::DepthTest if writes_stencil_on_failure(draw.redraw) => return None,
        Stage::StencilTest => {
            let [reference, mask] = [GL_STENCIL_REF, GL_STENCIL_VALUE_MASK].map(|pname| GL.integer(pname) & 0xff);
            let test = format!(
                "{} {reference} under the mask {mask:#x}{}",
                enumerant(GL_STENCIL_FUNC),
                blamed(&stage.settings()[1..])
            );
            let on = blamed(&[GL_STENCIL_TEST]);
            (
                Rank::UnlessOthersPass,
                format!("{all} rejected by the stencil test, which is {test}; GL_STENCIL_TEST is on{on}"),
            )
        }
        Stage::DepthTest => {
            let function = format!("GL_DEPTH_FUNC is {}{}", enumerant(GL_DEPTH_FUNC), blamed(&[GL_DEPTH_FUNC]));
            let cleared = draw.blame.deed(context.bound(Point::DrawFramebuffer), Deed::Cleared);
            let mut history =
                cleared.map_or(String::new(), |call| format!(", and call {call} last cleared the depth buffer"));
            let is_usual = matches!(GL.integer(GL_DEPTH_FUNC) as u32, GL_LESS | GL_LEQUAL);
            if is_usual && context.setting(GL_DEPTH_CLEAR_VALUE, 0).is_some_and(|[depth, ..]| depth == 0.0) {
                history += &format!("; GL_DEPTH_CLEAR_VALUE is 0{}", blamed(&[GL_DEPTH_CLEAR_VALUE]));
                set_by = draw.blame.setting(context, &[GL_DEPTH_CLEAR_VALUE]);
            } else if !is_usual {
                set_by = draw.blame.setting(context, &[GL_DEPTH_FUNC]);
            }
            (Rank::UnlessOthersPass, format!("{all} rejected by the depth test: {function}{history}"))
        }
    };
    Some(Found::new(stage.loss(), rank, set_by, message))
}

fn masked(draw: &Examination) -> Option<Found> {
    let (context, target) = (draw.redraw.context(), draw.target);
    let is_written = |(index, color): (u32, &Option<_>)| {
        color.is_some() && context.setting(GL_COLOR_WRITEMASK, index).is_none_or(|mask| mask != [0.0; 4])
    };
    if !target.has_color
        || (0..).zip(&target.colors).any(is_written)
        || serves_otherwise(draw.redraw)
        || outputs::has_none(draw.redraw)
    {
        return None;
    }
    let set_by =
        draw.blame.setting(context, &[GL_COLOR_WRITEMASK]).filter(|_| target.colors.iter().any(Option::is_some));
    let reason = match target.colors.iter().any(Option::is_some) {
        true => format!("the colour mask is all off{}", since(set_by)),
        false => "no draw buffer leads to a colour attachment".to_owned(),
    };
    Some(Found::new(Kind::ColorMask, Rank::UnlessForDepth, set_by, format!("its fragments write no colour: {reason}")))
}

/// The draw has to be prepared.
pub fn follow(draw: &mut Examination) {
    draw.report.primitives = draw.redraw.count_primitives();
    let context = draw.redraw.context();
    if context.is_enabled(GL_RASTERIZER_DISCARD) {
        let set_by = draw.blame.setting(context, &[GL_RASTERIZER_DISCARD]);
        let message = format!("nothing is rasterized: GL_RASTERIZER_DISCARD is on{}", since(set_by));
        let found = Found::new(Kind::RasterizerDiscard, Rank::Mistake, set_by, message);
        return draw.found.extend((!serves_otherwise(draw.redraw)).then_some(found));
    }
    let pipeline = Pipeline::of(draw.redraw, draw.target);
    let counts = pipeline.counts(draw.redraw, None);
    let Some(counts) = draw.attempt("where its fragments go", counts) else { return };
    draw.report.stages =
        pipeline.stages.iter().zip(&counts).map(|(&stage, &samples)| StageCount { stage, samples }).collect();
    let found = match counts.iter().position(|&count| count == 0) {
        // A query is made in order to learn that something is hidden.
        Some(_) if draw.redraw.is_counted() || draw.redraw.feeds_back() => None,
        Some(0) => Some(geometry::why_no_fragments(draw, &pipeline)),
        Some(at) => why_lost(draw, pipeline.stages[at], counts[at - 1]),
        None => masked(draw),
    };
    draw.found.extend(found);
}
