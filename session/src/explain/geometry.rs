//! Why a draw makes no fragments at all, from where its vertices end up.

use glreel_gl_api::{dispatch::GL, enums::*};
use glreel_state_model::Point;

use super::ranking::{Found, Rank};
use super::{Examination, Kind, blame::since, losses::all_were, stages::Pipeline};
use crate::{real::Real, redraw::Positions};

/// Where a vertex can be out of sight, in the order in which they are told.
const PLACES: [&str; 7] = [
    "behind the camera",
    "beyond the far plane",
    "in front of the near plane",
    "left of the view",
    "right of the view",
    "below the view",
    "above the view",
];

/// Whether a position is in each of [`PLACES`].
fn places([x, y, z, w]: [f32; 4], is_zero_to_one: bool) -> [bool; 7] {
    [w <= 0.0, z > w, z < if is_zero_to_one { 0.0 } else { -w }, x < -w, x > w, y < -w, y > w]
}

fn has_no_area(primitive: &[[f32; 4]]) -> bool {
    let at = |corner: usize| [0, 1].map(|axis| primitive[corner][axis] / primitive[corner][3]);
    match primitive.len() {
        3 => (at(1)[0] - at(0)[0]) * (at(2)[1] - at(0)[1]) == (at(2)[0] - at(0)[0]) * (at(1)[1] - at(0)[1]),
        2 => at(0) == at(1),
        _ => false,
    }
}

fn from_positions(positions: &Positions, is_zero_to_one: bool) -> Found {
    let Positions { corners, clip, .. } = positions;
    let count = Some((clip.len() / corners) as u64).filter(|_| !positions.is_cut);
    let all = all_were(count, ["point", "line", "triangle"][corners - 1]);
    let first = format!("the first gl_Position is {}", Real::list(&clip[0].map(|value| Real(value.into()))));
    let every = |test: &dyn Fn(&[[f32; 4]]) -> bool| clip.chunks_exact(*corners).all(test);
    let is_in = |vertices: &[[f32; 4]], place: usize| vertices.iter().all(|&it| places(it, is_zero_to_one)[place]);
    let found = |kind, rank, words: &str| Found::new(kind, rank, None, format!("{all} {words}; {first}"));
    if every(&|primitive| primitive.as_flattened().iter().any(|value| !value.is_finite())) {
        found(Kind::NonFinite, Rank::Mistake, "lost, as a position is a NaN or an infinity")
    } else if clip.iter().all(|position| position[3] == 0.0) {
        found(Kind::Clipped, Rank::Mistake, "clipped, as w is 0 in every vertex, which a matrix of zeros would give")
    } else if let Some(place) = (0..PLACES.len()).find(|&place| is_in(clip, place)) {
        let rank = if place < 3 { Rank::UnlessCommon } else { Rank::OutOfSight };
        found(Kind::Clipped, rank, &format!("clipped, being {}", PLACES[place]))
    } else if every(&|primitive| (0..PLACES.len()).any(|place| is_in(primitive, place))) {
        found(Kind::Clipped, Rank::OutOfSight, "clipped, being outside the view")
    } else if every(&has_no_area) {
        found(Kind::Degenerate, Rank::UnlessCommon, "of no size on the screen")
    } else {
        found(Kind::NoFragments, Rank::OutOfSight, "outside the view, or too small to cover a sample")
    }
}

fn from_viewport(draw: &Examination) -> Option<Found> {
    let ([x, y, width, height], size) = (GL.integers::<4>(GL_VIEWPORT), draw.target.size);
    let misses =
        |at: i32, len: i32, side: u32| len == 0 || at.saturating_add(len) <= 0 || side > 0 && at >= side as i32;
    (misses(x, width, size[0]) || misses(y, height, size[1])).then(|| {
        let set_by = draw.blame.setting(draw.redraw.context(), &[GL_VIEWPORT]);
        let viewport = format!("{width}x{height} at {x},{y}{}", since(set_by));
        let message =
            format!("the viewport is {viewport}, which has no pixel of the {}x{} framebuffer", size[0], size[1]);
        Found::new(Kind::Clipped, Rank::Mistake, set_by, message)
    })
}

fn from_clip_planes(draw: &mut Examination, pipeline: &Pipeline) -> Option<Found> {
    let planes =
        Vec::from_iter((GL_CLIP_DISTANCE0..=GL_CLIP_DISTANCE7).filter(|&it| draw.redraw.context().is_enabled(it)));
    let mut changes = draw.redraw.changes();
    planes.iter().for_each(|&plane| changes.switch(plane, false));
    (!planes.is_empty() && pipeline.count(draw.redraw, 0, None).ok()?.get() > 0).then(|| {
        let set_by = draw.blame.setting(draw.redraw.context(), &planes);
        let numbers = Vec::from_iter(planes.iter().map(|plane| (plane - GL_CLIP_DISTANCE0).to_string())).join(", ");
        let all = all_were(draw.report.primitives, "primitive");
        let message = format!("{all} clipped by a clip plane of the program's: {numbers} is on{}", since(set_by));
        Found::new(Kind::Clipped, Rank::UnlessCommon, set_by, message)
    })
}

pub fn why_no_fragments(draw: &mut Examination, pipeline: &Pipeline) -> Found {
    let (context, call) = (draw.redraw.context(), draw.redraw.first_call());
    if context.bound(Point::ConditionalRender).is_some() && draw.report.primitives.is_none_or(|count| count == 0) {
        let message = "it is skipped, as the query of its conditional rendering says so".to_owned();
        return Found::new(Kind::ConditionalRender, Rank::Ordinary, None, message);
    }
    let is_zero_to_one = context.setting(GL_CLIP_DEPTH_MODE, 0).is_some_and(|[mode, ..]| mode as u32 == GL_ZERO_TO_ONE);
    if let Some(found) = from_viewport(draw).or_else(|| from_clip_planes(draw, pipeline)) {
        return found;
    }
    let positions = if draw.report.primitives == Some(0) { Ok(Positions::default()) } else { draw.redraw.positions() };
    match (draw.attempt("where its vertices go", positions), &pipeline.inseparable) {
        (Some(positions), _) if positions.clip.is_empty() => {
            let zero = ["count", "instancecount", "primcount"]
                .into_iter()
                .find(|&name| call.args().named::<u64>(name) == Some(0));
            let reason = zero
                .map_or("it has too few vertices, or a shader drops them".to_owned(), |it| format!("its {it} is 0"));
            Found::new(Kind::NoPrimitives, Rank::OutOfSight, None, format!("it makes no primitives: {reason}"))
        }
        (Some(positions), None) => from_positions(&positions, is_zero_to_one),
        (_, Some(reason)) => {
            let message = format!("it is either out of view or discarded, which cannot be told apart as {reason}");
            Found::new(Kind::NoFragments, Rank::OutOfSight, None, message)
        }
        (None, None) => Found::new(Kind::Clipped, Rank::OutOfSight, None, "no primitive covers a sample".to_owned()),
    }
}
