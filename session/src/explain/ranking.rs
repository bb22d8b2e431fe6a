//! Tells likely mistakes from what correct frames have too, by how the frame's other draws fare.

use std::hash::BuildHasher;

use glreel_gl_api::enums::*;
use glreel_state_model::{ObjectId, Point};
use glreel_stream::CallNumber;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Cause, DrawReport, Kind, Stage};
use crate::redraw::{Redraw, Target, textures::Sampled};
use crate::view::ImageKey;

/// When a cause is a likely mistake.
#[derive(Clone, Copy, PartialEq)]
pub enum Rank {
    Mistake,
    Ordinary,
    /// Only if the frame shows nothing at all.
    OutOfSight,
    /// Unless a draw that is seen has the same test.
    UnlessOthersPass,
    /// Unless the frame loses other objects in that way, as one does that leaves its culling to GL.
    UnlessCommon,
    /// Unless the depth that it writes may be what it is for.
    UnlessForDepth,
}

#[derive(Clone)]
pub struct Found {
    pub kind: Kind,
    rank: Rank,
    set_by: Option<CallNumber>,
    pub message: String,
}

impl Found {
    pub fn new(kind: Kind, rank: Rank, set_by: Option<CallNumber>, message: String) -> Self {
        Self { kind, rank, set_by, message }
    }
}

/// What a draw has in common with others.
pub struct Habits {
    is_seen: bool,
    /// A hash of what it draws, which is the same in each pass.
    geometry: u64,
    /// For each way to be lost that it faces, a hash of the state that decides.
    tests: Vec<(Kind, u64)>,
    /// Its depth buffer if the test is on, with the function.
    depth: Option<(ImageKey, u32)>,
    culled_side: u32,
    depth_texture: Option<ObjectId>,
    sampled: Vec<ObjectId>,
}

impl Habits {
    pub fn of(redraw: &Redraw, target: &Target, sampled: &[Sampled], report: &DrawReport, found: &[Found]) -> Self {
        let (context, call) = (redraw.context(), redraw.first_call());
        let setting = |pname| context.setting(pname, 0).map_or(0, |[value, ..]| value as u32);
        let (depth, function) = (target.depth.as_ref().map(ImageKey::from), setting(GL_DEPTH_FUNC));
        let (program, hasher) = ([Point::Program, Point::Pipeline].map(|point| context.bound(point)), FxBuildHasher);
        let test = |stage: Stage| match stage {
            // The two differ in one bit, as do GL_GREATER and GL_GEQUAL.
            Stage::DepthTest => hasher
                .hash_one((&depth, if function == GL_EQUAL { GL_LEQUAL } else { function | (GL_LESS ^ GL_LEQUAL) })),
            Stage::StencilTest => hasher.hash_one((&report.target, setting(GL_STENCIL_FUNC), setting(GL_STENCIL_REF))),
            Stage::AlphaTest => hasher.hash_one((
                setting(GL_ALPHA_TEST_FUNC),
                context.setting(GL_ALPHA_TEST_REF, 0).map(|it| it[0].to_bits()),
            )),
            Stage::Discard | Stage::AlphaToCoverage => hasher.hash_one(program),
            _ => 0,
        };
        let mut tests = Vec::from_iter(report.stages.iter().map(|it| (it.stage.loss(), test(it.stage))));
        let blending = hasher.hash_one((program, setting(GL_BLEND_SRC_RGB), setting(GL_BLEND_DST_RGB)));
        tests.extend(context.is_enabled(GL_BLEND).then_some((Kind::Blended, blending)));
        let arrays = [Point::VertexArray, Point::Buffer { target: GL_ARRAY_BUFFER }].map(|point| context.bound(point));
        let is_hidden = |found: &Found| matches!(found.kind, Kind::Blended | Kind::ColorMask);
        Self {
            is_seen: report.passed() != Some(0) && !found.iter().any(is_hidden),
            geometry: hasher.hash_one((arrays, call.args().slots, redraw.calls().count())),
            tests,
            depth: depth.filter(|_| context.is_enabled(GL_DEPTH_TEST)).map(|depth| (depth, function)),
            culled_side: if context.is_enabled(GL_CULL_FACE) { setting(GL_CULL_FACE_MODE) } else { GL_NONE },
            depth_texture: target.depth.as_ref().and_then(|image| image.object.id),
            sampled: sampled.iter().filter_map(|sampled| sampled.texture).collect(),
        }
    }
}

/// What the frame does as a whole.
#[derive(Default)]
struct Frame {
    shows_anything: bool,
    passed_tests: FxHashSet<(Kind, u64)>,
    /// The geometry that is seen with culling on, and the side that is culled then.
    culled_sides: FxHashSet<(u64, u32)>,
    /// How many draws to each image are lost in each way.
    lost: FxHashMap<(Kind, Option<ImageKey>), usize>,
    /// By depth buffer, the position of the last draw that is seen and tests that: any, one that passes only on an
    /// equal depth, or one of some geometry that passes on an equal depth too.
    last_test: FxHashMap<(ImageKey, DepthUse), usize>,
    last_sample: FxHashMap<ObjectId, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DepthUse {
    Any,
    OnlyEqual,
    EqualFor(u64),
}

impl Frame {
    fn add(&mut self, position: usize, (report, found, habits): &(DrawReport, Vec<Found>, Habits)) {
        found.iter().for_each(|found| *self.lost.entry((found.kind, report.target.clone())).or_default() += 1);
        self.last_sample.extend(habits.sampled.iter().map(|&texture| (texture, position)));
        if !habits.is_seen {
            return;
        }
        self.shows_anything = true;
        self.passed_tests.extend(&habits.tests);
        self.culled_sides.insert((habits.geometry, habits.culled_side));
        if let Some((depth, function)) = &habits.depth {
            let own = match *function {
                GL_EQUAL => DepthUse::OnlyEqual,
                GL_LEQUAL | GL_GEQUAL => DepthUse::EqualFor(habits.geometry),
                _ => DepthUse::Any,
            };
            self.last_test.extend([DepthUse::Any, own].map(|how| ((depth.clone(), how), position)));
        }
    }

    /// `None` for a draw that is plainly there for its depth.
    fn is_mistake(&self, found: &Found, position: usize, report: &DrawReport, habits: &Habits) -> Option<bool> {
        let is_later = |other: Option<&usize>| other > Some(&position);
        let is_tested =
            |how| habits.depth.as_ref().is_some_and(|it| is_later(self.last_test.get(&(it.0.clone(), how))));
        let others_pass = || habits.tests.iter().any(|test| test.0 == found.kind && self.passed_tests.contains(test));
        Some(match found.rank {
            Rank::Mistake => true,
            Rank::Ordinary => false,
            Rank::OutOfSight => !self.shows_anything,
            Rank::UnlessOthersPass => !others_pass(),
            // Transparent objects are drawn once for each side.
            Rank::UnlessCommon
                if self.culled_sides.contains(&(habits.geometry, habits.culled_side ^ GL_FRONT ^ GL_BACK)) =>
            {
                false
            }
            Rank::UnlessCommon => {
                let is_alone = self.lost[&(found.kind, report.target.clone())] == 1;
                is_alone || !self.shows_anything || found.kind == Kind::Culled && !others_pass()
            }
            Rank::UnlessForDepth => {
                let is_sampled = habits.depth_texture.is_some_and(|texture| is_later(self.last_sample.get(&texture)));
                if is_sampled || is_tested(DepthUse::OnlyEqual) || is_tested(DepthUse::EqualFor(habits.geometry)) {
                    return None;
                }
                !is_tested(DepthUse::Any)
            }
        })
    }
}

pub fn rank(draws: Vec<(DrawReport, Vec<Found>, Habits)>) -> Vec<DrawReport> {
    let mut frame = Frame::default();
    draws.iter().enumerate().for_each(|(position, draw)| frame.add(position, draw));
    let ranked = draws.into_iter().enumerate().map(|(position, (mut report, found, habits))| {
        for found in found {
            let Some(is_likely_mistake) = frame.is_mistake(&found, position, &report, &habits) else { continue };
            report.causes.push(Cause {
                kind: found.kind,
                set_by: found.set_by,
                message: found.message,
                is_likely_mistake,
            });
        }
        // A faulty input comes before the loss that it may have led to.
        report.causes.sort_by_key(|cause| (!cause.is_likely_mistake, cause.kind));
        report
    });
    ranked.collect()
}
