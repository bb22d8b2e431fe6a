//! Lists every clear and draw that covered one pixel, rejected or not, and any other call that changed it.

use std::ops::ControlFlow;

use anyhow::{Result, anyhow, ensure};
use glreel_gl_api::{Class, Cmd, Family, Meaning, Pass, Traits, enums::*};
use glreel_inspect::StoredImage;
use glreel_pixels::{Aspect, Grid};
use glreel_state_model::{Context, Point, debug_groups::DebugGroups};
use glreel_stream::{Call, CallNumber, FrameNumber, Record};
use serde::{Deserialize, Serialize};

use super::stages::{Pipeline, is_within};
use super::{Kind, Stage, blame::Blame};
use crate::redraw::{Attempt, Redraw, Scratch, Target, Walker, stop_if};
use crate::view::{ImageKey, Texel, picture};
use crate::{Session, Stop, real::Real};

pub struct Wanted {
    pub frame: FrameNumber,
    /// The history ends with this call, or else with the frame.
    pub last: Option<CallNumber>,
    pub image: ImageKey,
    /// The column and row, from the top left.
    pub pixel: [u32; 2],
}

/// One call's part in the history of a pixel. Normalized values are given from 0 to 1.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Touch {
    pub call: CallNumber,
    pub function: String,
    pub groups: Vec<String>,
    /// What kept every fragment of the call from the pixel.
    pub rejected: Option<Kind>,
    /// The call that made that stage what it is.
    pub set_by: Option<CallNumber>,
    /// What the fragment shader or the fixed function gave, before blending.
    pub output: Option<Vec<Real>>,
    /// Empty while the image lacks the pixel.
    pub before: Vec<Real>,
    pub after: Vec<Real>,
    /// The framebuffer's depth and stencil, each before and after, for a draw or clear.
    pub depth: Option<[Real; 2]>,
    pub stencil: Option<[Real; 2]>,
    /// The value after the call as it is stored, and as it is shown.
    pub stored: String,
    pub color: [u8; 3],
    /// What could not be found out, with the reason.
    pub unavailable: Option<String>,
}

#[derive(Clone, Default)]
struct Value {
    numbers: Vec<Real>,
    stored: String,
    color: [u8; 3],
}

fn read(session: &Session, image: &StoredImage, pixel: [u32; 2]) -> Result<Value> {
    let values =
        session.read_image(image).map_err(|reason| anyhow!("{} cannot be read: {reason}", ImageKey::from(image)))?;
    let (Some(Texel { text: stored, color }), mut numbers) = (Texel::at(&values, pixel), Vec::new()) else {
        return Ok(Value::default());
    };
    Grid::new(&values).decode_columns(pixel[1] as usize, &[pixel[0] as usize], &mut numbers);
    let is_scaled = !values.number.is_integer() && image.aspect != Aspect::Stencil;
    let full = values.natural_span().filter(|_| is_scaled).map_or(1.0, |[_, full]| full);
    let number = |value: f64| Real(if is_scaled { f64::from((value / full) as f32) } else { value });
    Ok(Value { numbers: numbers.into_iter().map(number).collect(), stored, color })
}

/// The image that a draw would go to just after a call.
pub(super) fn target_after(session: &mut Session, call: CallNumber) -> Result<Option<ImageKey>> {
    let thread = session.seek(&Stop::After(call))?.place.thread;
    let context = session.model().current_context(thread);
    Ok(context.and_then(|context| Target::of(session, context).images().next().map(ImageKey::from)))
}

struct Historian<'a> {
    wanted: &'a Wanted,
    tell: &'a mut dyn FnMut(Touch),
    is_wanted: &'a dyn Fn() -> bool,
    groups: DebugGroups,
    blame: Blame,
    /// Whether a draw can write an image that is neither attached nor bound as one.
    has_aliases: bool,
    /// The value as of the last call that was looked at. It is `None` until the frame begins.
    value: Option<Value>,
    has_had_pixel: bool,
    /// The last call of the latest draw or clear, and what is known of that if it covers the pixel.
    draw: Option<(CallNumber, Option<Touch>)>,
}

impl Historian<'_> {
    fn read(&mut self, session: &Session) -> Result<Value> {
        let Wanted { image, pixel, .. } = self.wanted;
        let found = picture::find(session, &picture::images_of(session, &image.object), image);
        let value = found.map_or(Ok(Value::default()), |image| read(session, &image, *pixel))?;
        self.has_had_pixel |= !value.numbers.is_empty();
        Ok(value)
    }

    /// The pixel as GL counts, and the draw buffer of the wanted image if it has one. `None` unless that is drawn to.
    fn within(&self, target: &Target) -> Option<([u32; 2], Option<usize>)> {
        let Wanted { image, pixel: [x, y], .. } = self.wanted;
        let is_wanted = |other: &StoredImage| ImageKey { sample: image.sample, ..other.into() } == *image;
        let row = target.images().find(|&other| is_wanted(other))?.height?.checked_sub(y + 1)?;
        Some(([*x, row], target.colors.iter().position(|color| color.as_ref().is_some_and(is_wanted))))
    }

    /// The depth and the stencil at the pixel, which counts from the bottom.
    fn tests(session: &Session, target: &Target, [x, row]: [u32; 2]) -> [Option<Real>; 2] {
        [&target.depth, &target.stencil].map(|image| {
            let image = image.as_ref()?;
            read(session, image, [x, image.height?.checked_sub(row + 1)?]).ok()?.numbers.first().copied()
        })
    }

    fn examine(&self, redraw: &mut Redraw, target: &Target) -> Attempt<Option<Touch>> {
        let Some((pixel, draw_buffer)) = self.within(target) else { return Ok(None) };
        let (_prepared, pipeline) = (redraw.prepare()?, Pipeline::of(redraw, target));
        if pipeline.count(redraw, 0, Some(pixel))?.get() == 0 {
            return Ok(None);
        }
        let failed =
            pipeline.counts(redraw, Some(pixel))?.iter().position(|&count| count == 0).map(|at| pipeline.stages[at]);
        let is_masked =
            draw_buffer.is_some_and(|it| redraw.context().setting(GL_COLOR_WRITEMASK, it as u32) == Some([0.0; 4]));
        let (rejected, settings) = match failed {
            Some(stage) => (Some(stage.loss()), stage.settings()),
            None if is_masked => (Some(Kind::ColorMask), &[GL_COLOR_WRITEMASK][..]),
            None => (None, &[][..]),
        };
        let mut touch = Touch { rejected, set_by: self.blame.setting(redraw.context(), settings), ..Touch::default() };
        [touch.depth, touch.stencil] =
            Self::tests(redraw.session(), target, pixel).map(|it| it.map(|before| [before; 2]));
        if let Some(draw_buffer) = draw_buffer.filter(|_| failed != Some(Stage::Discard)) {
            // Against the real depth, the output is that of the fragment that wins.
            let mut output = || {
                let tested = failed.is_none().then(|| Scratch::like(redraw, target, true).ok()).flatten();
                let (scratch, mut changes) =
                    (tested.map_or_else(|| Scratch::like(redraw, target, false), Ok)?, redraw.changes());
                let area = [pixel[0], pixel[1], 1, 1];
                let in_the_way = pipeline.stages.iter().filter(|&&stage| stage != Stage::Discard && failed.is_some());
                in_the_way
                    .skip_while(|&&stage| Some(stage) != failed)
                    .try_for_each(|it| it.switch_off(redraw, &mut changes))?;
                scratch.clear(area, Scratch::UNTOUCHED);
                changes.scissor(area);
                let untouched = scratch.read(draw_buffer, area);
                redraw.run()?;
                let is_written = scratch.read(draw_buffer, area) != untouched;
                Attempt::Ok(is_written.then(|| scratch.values(draw_buffer, area)[0].map(Real).into()))
            };
            (touch.output, touch.unavailable) = match output() {
                Ok(output) => (output, None),
                Err(reason) => (None, Some(format!("its output: {reason}"))),
            };
        }
        Ok(Some(touch))
    }

    /// A clear covers the pixel if it is of that aspect, or of one that decides what reaches it.
    fn clear(&self, session: &Session, call: &Call, context: &Context) -> Option<Touch> {
        let target = Target::of(session, context);
        let (pixel, draw_buffer) = self.within(&target).filter(|_| !call.cmd.is(Traits::DIRECT))?;
        let clears_color = match call.cmd {
            Cmd::glClear => call.arg::<u32>(0) & GL_COLOR_BUFFER_BIT != 0,
            _ if call.arg::<u32>(0) == GL_COLOR => {
                (Some(call.arg::<u32>(1) as usize) == draw_buffer).then_some(true)?
            }
            _ => false,
        };
        let is_outside = context.is_enabled(GL_SCISSOR_TEST) && !is_within(context.setting(GL_SCISSOR_BOX, 0)?, pixel);
        let is_masked = draw_buffer.is_some_and(|it| context.setting(GL_COLOR_WRITEMASK, it as u32) == Some([0.0; 4]));
        let (rejected, settings) = match () {
            () if is_outside => (Some(Kind::ScissorTest), Stage::ScissorTest.settings()),
            () if is_masked && clears_color => (Some(Kind::ColorMask), &[GL_COLOR_WRITEMASK][..]),
            () => (None, &[][..]),
        };
        let [depth, stencil] = Self::tests(session, &target, pixel).map(|it| it.map(|before| [before; 2]));
        Some(Touch { rejected, set_by: self.blame.setting(context, settings), depth, stencil, ..Touch::default() })
    }

    /// Whether a call that is neither a clear nor a draw to the image may have written it.
    fn may_write(&self, call: &Call, context: &Context, is_draw: bool) -> bool {
        if is_draw {
            return self.has_aliases || context.bindings().any(|(point, _)| matches!(point, Point::Image { .. }));
        }
        let params = call.cmd.info().params;
        let uses_buffer = call.cmd.bound_subject() == Some(Class::Buffer)
            || params.iter().any(|param| param.meaning == Meaning::Name(Class::Buffer));
        call.cmd.is(Traits::RENDER | Traits::DISPATCH | Traits::DELETES | Traits::MAY_WRITE_IMAGE)
            || self.has_aliases && uses_buffer
            || params.iter().any(|param| matches!(param.pass, Pass::Unpack(_)))
    }

    fn follow(&mut self, session: &Session, call: &Call, context: &Context) -> Result<()> {
        let draw = self.draw.take_if(|draw| draw.0 == call.place.call).map(|draw| draw.1);
        let (is_draw, covering) = (draw.is_some() && !call.cmd.is(Traits::DIRECT), draw.flatten());
        if covering.is_none() && !self.may_write(call, context, is_draw) {
            return Ok(());
        }
        let after = self.read(session)?;
        let before = self.value.replace(after.clone()).unwrap_or_default();
        // A draw that could not be examined is known to cover the pixel only if it changed that.
        let is_listed =
            covering.as_ref().is_some_and(|it| it.unavailable.is_none() || it.depth.is_some() || it.rejected.is_some());
        if !is_listed && before.stored == after.stored {
            return Ok(());
        }
        let (mut touch, target) = (covering.unwrap_or_default(), Target::of(session, context));
        if let Some((pixel, _)) = self.within(&target) {
            let [depth, stencil] = Self::tests(session, &target, pixel);
            let pair = |before: Option<[Real; 2]>, after: Option<Real>| Some([before?[0], after?]);
            (touch.depth, touch.stencil) = (pair(touch.depth, depth), pair(touch.stencil, stencil));
        }
        let (function, groups) = (call.cmd.name().to_owned(), self.groups.open(context.id()).to_vec());
        let Value { numbers: after, stored, color } = after;
        (self.tell)(Touch {
            call: call.place.call,
            function,
            groups,
            before: before.numbers,
            after,
            stored,
            color,
            ..touch
        });
        Ok(())
    }
}

impl Walker for Historian<'_> {
    fn wants(&self, call: &Call) -> bool {
        call.place.frame == self.wanted.frame
    }

    fn is_wanted(&self) -> bool {
        (self.is_wanted)()
    }

    fn before(&mut self, session: &Session, record: &Record) -> Result<()> {
        let place = record.place();
        if place.frame != self.wanted.frame || place.set_up || session.is_between_begin_and_end() {
            return Ok(());
        }
        if self.value.is_none() {
            self.value = Some(self.read(session)?);
        }
        if let (Record::Call(call), Some(context)) = (record, session.model().current_context(place.thread))
            && call.cmd.family() == Family::Clear
            && !(call.had_no_effect() || context.only_compiles())
        {
            self.draw = Some((place.call, self.clear(session, call, context)));
        }
        Ok(())
    }

    fn draw(&mut self, redraw: &mut Redraw) -> Result<ControlFlow<()>> {
        let target = Target::of(redraw.session(), redraw.context());
        let unexamined =
            |reason| Some(Touch { unavailable: Some(format!("its fragments: {reason}")), ..Touch::default() });
        self.draw = Some((redraw.last_call().place.call, self.examine(redraw, &target).unwrap_or_else(unexamined)));
        Ok(ControlFlow::Continue(()))
    }

    fn record(&mut self, session: &Session, record: &Record) -> Result<ControlFlow<()>> {
        let (place, model, Wanted { frame, last, .. }) = (record.place(), session.model(), self.wanted);
        self.groups.apply(record, model);
        self.blame.follow(record, model);
        let is_own = place.frame == *frame && !place.set_up;
        if let (Record::Call(call), Some(context)) = (record, model.current_context(place.thread))
            && is_own
            && !session.is_between_begin_and_end()
        {
            self.follow(session, call, context)?;
        }
        let is_last = is_own && record.function().is_some() && last.is_some_and(|last| place.call >= last);
        Ok(stop_if(is_last || place.ends_frame && place.frame >= *frame || !(self.is_wanted)()))
    }
}

/// Gives `tell` each touch in turn. The session replays anew, and gives up early once `is_wanted` says no.
pub fn history(
    session: &mut Session,
    wanted: &Wanted,
    tell: &mut dyn FnMut(Touch),
    is_wanted: &dyn Fn() -> bool,
) -> Result<()> {
    let commands = session.process().command_counts();
    let has_aliases = commands.keys().filter_map(|name| Cmd::by_name(name)).any(|cmd| cmd.is(Traits::ALIASES_IMAGE));
    let (groups, blame, value, has_had_pixel, draw) = Default::default();
    let mut historian = Historian { wanted, tell, is_wanted, groups, blame, has_aliases, value, has_had_pixel, draw };
    session.walk(wanted.frame, &mut historian)?;
    let ([x, y], image) = (wanted.pixel, &wanted.image);
    ensure!(historian.has_had_pixel || !is_wanted(), "{image} has no pixel {x},{y}; they count from 0 at the top left");
    Ok(())
}
