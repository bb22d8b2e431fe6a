//! Tells likely mistakes from what correct frames have too, by how the frame's other draws fare.

use std::hash::BuildHasher;

use glreel_gl_api::{Cmd, enums::*};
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
    /// Its depth buffer if the test is on, and whether that passes on an equal depth.
    depth: Option<(ImageKey, bool)>,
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
        let own = (call.cmd == Cmd::glBegin).then_some(call.place.call.0);
        let is_hidden = |found: &Found| matches!(found.kind, Kind::Blended | Kind::ColorMask);
        let passes_equal = matches!(function, GL_EQUAL | GL_LEQUAL | GL_GEQUAL);
        Self {
            is_seen: report.passed() != Some(0) && !found.iter().any(is_hidden),
            geometry: hasher.hash_one((arrays, call.args().slots, own)),
            tests,
            depth: depth.filter(|_| context.is_enabled(GL_DEPTH_TEST)).map(|depth| (depth, passes_equal)),
            depth_texture: target.depth.as_ref().and_then(|image| image.object.id),
            sampled: sampled.iter().filter_map(|sampled| sampled.texture).collect(),
        }
    }
}

/// What the frame does as a whole.
#[derive(Default)]
struct Frame {
    passed_tests: FxHashSet<(Kind, u64)>,
    seen: FxHashSet<u64>,
    /// The geometry that is lost in each way.
    lost: FxHashMap<Kind, FxHashSet<u64>>,
    /// The position of the last draw that is seen: by its depth buffer and test, its geometry, and a texture it samples.
    last_test: FxHashMap<(ImageKey, bool), usize>,
    last_geometry: FxHashMap<u64, usize>,
    last_sample: FxHashMap<ObjectId, usize>,
}

impl Frame {
    /// `None` for a draw that is plainly there for its depth.
    fn is_mistake(&self, found: &Found, position: usize, habits: &Habits) -> Option<bool> {
        let is_later = |other: Option<&usize>| other > Some(&position);
        let tested_later =
            |equal| habits.depth.as_ref().is_some_and(|it| is_later(self.last_test.get(&(it.0.clone(), equal))));
        let others_pass = || habits.tests.iter().any(|test| test.0 == found.kind && self.passed_tests.contains(test));
        Some(match found.rank {
            Rank::Mistake => true,
            Rank::Ordinary => false,
            Rank::OutOfSight => self.seen.is_empty(),
            Rank::UnlessOthersPass => !others_pass(),
            Rank::UnlessCommon => {
                let is_alone = self.lost[&found.kind].len() == 1 && !self.seen.contains(&habits.geometry);
                is_alone || self.seen.is_empty() || found.kind == Kind::Culled && !others_pass()
            }
            Rank::UnlessForDepth => {
                let is_sampled = habits.depth_texture.is_some_and(|texture| is_later(self.last_sample.get(&texture)));
                let is_drawn_again = is_later(self.last_geometry.get(&habits.geometry));
                if habits.depth.is_some() && (tested_later(true) || is_sampled || is_drawn_again) {
                    return None;
                }
                !tested_later(false)
            }
        })
    }
}

pub fn rank(draws: Vec<(DrawReport, Vec<Found>, Habits)>) -> Vec<DrawReport> {
    let mut frame = Frame::default();
    for (position, (_, found, habits)) in draws.iter().enumerate() {
        found.iter().for_each(|it| _ = frame.lost.entry(it.kind).or_default().insert(habits.geometry));
        frame.last_sample.extend(habits.sampled.iter().map(|&texture| (texture, position)));
        if habits.is_seen {
            frame.passed_tests.extend(&habits.tests);
            frame.seen.insert(habits.geometry);
            frame.last_test.extend(habits.depth.clone().map(|depth| (depth, position)));
            frame.last_geometry.insert(habits.geometry, position);
        }
    }
    let ranked = draws.into_iter().enumerate().map(|(position, (mut report, found, habits))| {
        for found in found {
            let Some(is_likely_mistake) = frame.is_mistake(&found, position, &habits) else { continue };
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
