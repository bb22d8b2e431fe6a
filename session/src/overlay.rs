//! Pictures to lay over a draw's target: its wireframe, what passes a test, overdraw, and NaNs.

use std::ops::ControlFlow;

use anyhow::{Error, Result};
use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_stream::{Call, CallNumber, FrameNumber, Record};
use serde::{Deserialize, Serialize};

use crate::redraw::{Attempt, Positions, Redraw, Scratch, Target, Walker, not_a_draw, stop_if};
use crate::{Session, view::ImageKey};

/// Each fragment dims the scratch colour by this much, so eight bits tell up to [`MAX_LAYERS`] apart.
const DIMMING: f32 = 0.8;
pub const MAX_LAYERS: u8 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Overlay {
    /// 1 on the edges of the draw's primitives, culled or not.
    Wireframe,
    /// [`PASSES`] or [`FAILS`] where the draw has fragments.
    DepthTest,
    StencilTest,
    /// How many fragments of the frame's draws to this target, up to this one, reach the depth test.
    Overdraw,
    /// [`NAN`] or [`INFINITY`] where the draw's shader writes one.
    NonFinite,
}

pub const PASSES: u8 = 1;
pub const FAILS: u8 = 2;
pub const NAN: u8 = 1;
pub const INFINITY: u8 = 2;

/// A value for each pixel, from the top row down. 0 is where there is nothing to show.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mask {
    /// The image that the draw goes to, and the part of it that all attachments have.
    pub target: ImageKey,
    pub size: [u32; 2],
    #[serde(with = "serde_bytes")]
    pub values: Vec<u8>,
}

/// How many fragments pass at each pixel, with some capabilities off.
fn layers(redraw: &mut Redraw, target: &Target, tests: bool, off: &[u32]) -> Attempt<Vec<u8>> {
    let (scratch, mut changes) = (Scratch::plain(redraw, target, tests)?, redraw.changes());
    scratch.clear(scratch.whole(), [1.0; 4]);
    changes.blend_by(DIMMING);
    off.iter().for_each(|&capability| changes.switch(capability, false));
    redraw.run()?;
    let count = |pixel: &u32| (f32::from(*pixel as u8) / 255.0).log(DIMMING).round().min(MAX_LAYERS.into()) as u8;
    Ok(scratch.read(0, scratch.whole()).0.iter().map(count).collect())
}

/// GLES has no polygon mode, so there the edges are drawn here. One with an end behind the camera is left out.
fn edges(positions: &Positions, [width, height]: [u32; 2]) -> Vec<u8> {
    let (viewport, mut values) =
        (GL.integers::<4>(GL_VIEWPORT).map(|it| it as f32), vec![0; width as usize * height as usize]);
    let on_screen =
        |at: [f32; 4]| [0, 1].map(|axis| viewport[axis] + (at[axis] / at[3] + 1.0) / 2.0 * viewport[axis + 2]);
    for primitive in positions.clip.chunks_exact(positions.corners) {
        let ends =
            primitive.iter().zip(primitive.iter().cycle().skip(1)).filter(|(from, to)| from[3] > 0.0 && to[3] > 0.0);
        for (from, to) in ends.map(|(from, to)| (on_screen(*from), on_screen(*to))) {
            let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).clamp(1.0, 65536.0);
            for step in 0..=steps as u32 {
                let [x, y] = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step as f32 / steps);
                if (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y) {
                    values[y as usize * width as usize + x as usize] = 1;
                }
            }
        }
    }
    values
}

/// The values from the bottom row up.
fn values(redraw: &mut Redraw, target: &Target, overlay: Overlay) -> Attempt<Vec<u8>> {
    let _prepared = redraw.prepare()?;
    let other_test = match overlay {
        Overlay::Wireframe if redraw.caps.es => return Ok(edges(&redraw.positions()?, target.size)),
        Overlay::Wireframe => {
            let ([front, back], mut changes) =
                (GL.integers::<2>(GL_POLYGON_MODE).map(|mode| mode as u32), redraw.changes());
            if redraw.has_legacy() {
                changes.later(Cmd::glPolygonMode, &[GL_BACK, back]);
            }
            changes.call(Cmd::glPolygonMode, &[GL_FRONT_AND_BACK, GL_LINE], &[GL_FRONT_AND_BACK, front]);
            // A program that cannot be copied still shows the edges that it does not discard.
            let _ = crate::explain::Stage::Discard.switch_off(redraw, &mut changes);
            return Ok(layers(redraw, target, false, &[GL_CULL_FACE, GL_SCISSOR_TEST])?
                .iter()
                .map(|&it| it.min(1))
                .collect());
        }
        Overlay::Overdraw => return layers(redraw, target, false, &[]),
        Overlay::NonFinite => {
            let scratch = Scratch::like(redraw, target, true).or_else(|_| Scratch::like(redraw, target, false))?;
            scratch.clear(scratch.whole(), Scratch::UNTOUCHED);
            redraw.run()?;
            let any = |pixel: &[f64; 4], test: fn(f64) -> bool| pixel.iter().copied().any(test);
            let mark =
                |pixel| if any(&pixel, f64::is_nan) { NAN } else { INFINITY * u8::from(any(&pixel, f64::is_infinite)) };
            return Ok(scratch
                .values(scratch.draw_buffers().next().unwrap_or(0), scratch.whole())
                .into_iter()
                .map(mark)
                .collect());
        }
        Overlay::DepthTest => GL_STENCIL_TEST,
        Overlay::StencilTest => GL_DEPTH_TEST,
    };
    let (covered, passing) = (layers(redraw, target, false, &[])?, layers(redraw, target, true, &[other_test])?);
    Ok(covered
        .iter()
        .zip(passing)
        .map(|(&covered, passing)| if passing > 0 { PASSES } else { FAILS * covered.min(1) })
        .collect())
}

fn mask(redraw: &mut Redraw, overlay: Overlay) -> Attempt<Mask> {
    let target = Target::of(redraw.session(), redraw.context());
    let key = target.images().next().filter(|_| target.size[0] > 0).ok_or("the draw has no image to draw to")?.into();
    let values = values(redraw, &target, overlay)?.rchunks(target.size[0] as usize).flatten().copied().collect();
    Ok(Mask { target: key, size: target.size, values })
}

struct Overdraw {
    frame: FrameNumber,
    last: CallNumber,
    sum: Mask,
}

impl Walker for Overdraw {
    fn wants(&self, call: &Call) -> bool {
        call.place.frame == self.frame
    }

    fn draw(&mut self, redraw: &mut Redraw) -> Result<ControlFlow<()>> {
        let target = Target::of(redraw.session(), redraw.context());
        if target.images().next().map(ImageKey::from).as_ref() == Some(&self.sum.target) && target.size == self.sum.size
        {
            let call = redraw.last_call().place.call;
            let own = mask(redraw, Overlay::Overdraw).map_err(|reason| Error::msg(format!("call {call}: {reason}")))?;
            self.sum.values.iter_mut().zip(own.values).for_each(|(sum, own)| *sum = sum.saturating_add(own));
        }
        Ok(stop_if(redraw.includes(self.last)))
    }

    fn record(&mut self, _: &Session, record: &Record) -> Result<ControlFlow<()>> {
        let place = record.place();
        if place.call > self.last && !place.set_up {
            Err(not_a_draw(self.last, "missing"))
        } else {
            Ok(ControlFlow::Continue(()))
        }
    }
}

/// An overlay for the draw that a call is, or is a part of. The session replays anew.
pub fn of_call(session: &mut Session, call: CallNumber, overlay: Overlay) -> Result<Mask> {
    let (frame, own) = session.at_draw(call, &mut |redraw| (redraw.first_call().place.frame, mask(redraw, overlay)))?;
    let mut own = own.map_err(Error::msg)?;
    if overlay != Overlay::Overdraw {
        return Ok(own);
    }
    own.values.fill(0);
    let mut overdraw = Overdraw { frame, last: call, sum: own };
    session.walk(frame, &mut overdraw).map(|()| overdraw.sum)
}
