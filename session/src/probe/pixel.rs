//! Probes the fragment that wins a pixel, or else the one that comes nearest to that.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};

use super::copy::{self, Copy};
use super::{Check, Invocation, Probed, Stage, Value, trace};
use crate::explain::Kind;
use crate::redraw::{Attempt, Changes, Redraw, Scratch, Target};

/// What can keep a fragment from its pixel, from the last stage to the first.
const OBSTACLES: [(Kind, &str); 5] = [
    (Kind::DepthTest, "fails the depth test"),
    (Kind::StencilTest, "fails the stencil test"),
    (Kind::Discarded, "is discarded, or fails the alpha test"),
    (Kind::ScissorTest, "is outside the scissor box"),
    (Kind::Culled, "is culled"),
];

/// GLSL that says whether the alpha test rejects an alpha of `{}`. The real test would look at the record.
fn alpha_test(redraw: &Redraw) -> Option<String> {
    if !(redraw.has_legacy() && GL.is_enabled(GL_ALPHA_TEST)) {
        return None;
    }
    let mut reference = 0f32;
    // SAFETY: the state has one value.
    unsafe { GL.glGetFloatv(GL_ALPHA_TEST_REF, &mut reference) };
    match (GL.integer(GL_ALPHA_TEST_FUNC) as u32).wrapping_sub(GL_LESS) as usize {
        at @ ..6 => Some(format!("!(clamp({{}}, 0.0, 1.0) {} {reference:?})", ["<", "==", "<=", ">", "!=", ">="][at])),
        6 => None,
        _ => Some("true".to_owned()),
    }
}

/// The draw buffers that an output of the program in use leads to.
fn draw_buffer(redraw: &Redraw, name: &str) -> Option<usize> {
    let (array, element) = name.strip_suffix(']').and_then(|it| it.split_once('[')).unwrap_or((name, "0"));
    let live = redraw.programs().iter().find(|it| it.stages.contains(&GL_FRAGMENT_SHADER))?.live;
    let location = match array {
        "gl_FragColor" | "gl_FragData" => 0,
        _ if array.starts_with("gl_") => return None,
        _ => usize::try_from(live.number(GL_PROGRAM_OUTPUT, array, 0)).ok()?,
    };
    let terminated = std::ffi::CString::new(array).ok()?;
    // SAFETY: the name is terminated.
    let index = || unsafe { GL.glGetFragDataIndex(live.program, terminated.as_ptr().cast()) };
    // The second colour of dual-source blending reaches no draw buffer.
    let is_second = redraw.caps.supports(Cmd::glGetFragDataIndex) && index() == 1;
    (!is_second).then_some(location + element.parse::<usize>().ok()?)
}

/// The names that the output to draw buffer 0 may have.
fn first_color(redraw: &Redraw) -> Vec<String> {
    let mut names = vec!["gl_FragColor".to_owned(), "gl_FragData[0]".to_owned()];
    for live in redraw.programs().iter().map(|it| it.live).filter(|it| it.interfaces().contains(&GL_PROGRAM_OUTPUT)) {
        let outputs = (0..live.count(GL_PROGRAM_OUTPUT)).map(|index| live.active(GL_PROGRAM_OUTPUT, index).name);
        names.extend(outputs.filter(|name| !name.starts_with("gl_") && draw_buffer(redraw, name) == Some(0)));
    }
    names
}

struct Pixel<'a> {
    target: &'a Target,
    /// As for `glScissor`.
    area: [u32; 4],
    is_scissored: bool,
}

impl Pixel<'_> {
    /// Narrows the draw to the pixel, with the first so many of [`OBSTACLES`] out of its way.
    fn isolate<'a>(&self, redraw: &Redraw<'a>, removed: usize) -> Changes<'a> {
        let mut changes = redraw.changes();
        let capabilities = [Some(GL_DEPTH_TEST), Some(GL_STENCIL_TEST), None, None, Some(GL_CULL_FACE)];
        capabilities[..removed].iter().flatten().for_each(|&capability| changes.switch(capability, false));
        changes.scissor(if self.is_scissored && !is_removed(Kind::ScissorTest, removed) { [0; 4] } else { self.area });
        // These would change what the shader writes.
        if !redraw.caps.es {
            [GL_LINE_SMOOTH, GL_POLYGON_SMOOTH].into_iter().for_each(|it| changes.switch(it, false));
        }
        if redraw.has_legacy() {
            changes.switch(GL_POINT_SMOOTH, false);
            let clamp = GL.integer(GL_CLAMP_FRAGMENT_COLOR) as u32;
            changes.call(Cmd::glClampColor, &[GL_CLAMP_FRAGMENT_COLOR, 0], &[GL_CLAMP_FRAGMENT_COLOR, clamp]);
        }
        changes
    }

    /// The same, while the copy is in use.
    fn isolate_copy<'a>(&self, redraw: &Redraw<'a>, removed: usize) -> Changes<'a> {
        copy::set(c"glreel_keeps_discarded", &[is_removed(Kind::Discarded, removed).into()]);
        self.isolate(redraw, removed)
    }

    fn run(&self, redraw: &mut Redraw, scratch: &Scratch) -> Attempt<[f32; 4]> {
        scratch.clear(self.area, Scratch::UNTOUCHED);
        scratch.copy_depth(self.area);
        redraw.run()?;
        let (words, _) = scratch.read(scratch.draw_buffers().next().unwrap_or(0), self.area);
        Ok(std::array::from_fn(|at| f32::from_bits(words.get(at).copied().unwrap_or(0))))
    }

    /// How many fragments cover the pixel.
    fn count(&self, redraw: &mut Redraw, scratch: &Scratch) -> Attempt<u64> {
        let mut changes = self.isolate_copy(redraw, OBSTACLES.len());
        if redraw.counts_exactly() {
            return Ok(redraw.count_samples()?.get());
        }
        // GLES has no exact query, so each fragment dims the pixel by the same factor.
        let factor = 0.99f32;
        changes.blend_by(factor);
        let left = self.run(redraw, scratch)?[0] / Scratch::UNTOUCHED[0];
        left.is_normal().then(|| left.log(factor).round() as u64).ok_or_else(|| "there are too many".to_owned())
    }

    /// Makes the draw with its own program, and compares the colours.
    fn check(&self, redraw: &mut Redraw, removed: usize, outputs: &[Value]) -> Attempt<Check> {
        if is_removed(Kind::Discarded, removed) && (outputs.is_empty() || alpha_test(redraw).is_some()) {
            return Err("the fragment is discarded".to_owned());
        }
        let (scratch, _changes) = (Scratch::like(redraw, self.target, true)?, self.isolate(redraw, removed));
        self.run(redraw, &scratch)?;
        let has_image = |&buffer: &usize| self.target.colors.get(buffer).is_some_and(Option::is_some);
        let colors = outputs.iter().filter_map(|it| Some((it, draw_buffer(redraw, &it.name).filter(has_image)?)));
        let compared = Vec::from_iter(colors.map(|(it, at)| trace::difference(it, &scratch.values(at, self.area)[0])));
        match compared.is_empty() {
            true => Err("no output reaches a colour image".to_owned()),
            false => Ok(compared.into_iter().flatten().next().map_or(Check::Same, Check::Differs)),
        }
    }
}

fn is_removed(obstacle: Kind, removed: usize) -> bool {
    OBSTACLES[..removed].iter().any(|it| it.0 == obstacle)
}

pub fn probe(redraw: &mut Redraw, [x, y]: [u32; 2], limit: usize) -> Attempt<Probed> {
    let (_prepared, target) = (redraw.prepare()?, Target::of(redraw.session(), redraw.context()));
    let mut copy = Copy::new(redraw, Stage::Fragment, alpha_test(redraw), first_color(redraw))?;
    let ([width, height], top) = (target.size, target.images().next().and_then(|it| it.height).unwrap_or(0));
    let row = top.checked_sub(y).and_then(|it| it.checked_sub(1)).filter(|&row| row < height && x < width);
    let row = row.ok_or(format!("its target is {width}x{height}, and has no pixel {x},{y}"))?;
    let scissor = GL.integers::<4>(GL_SCISSOR_BOX).map(i64::from);
    let is_within = |axis: usize, at: u32| (scissor[axis]..scissor[axis] + scissor[axis + 2]).contains(&at.into());
    let is_scissored = GL.is_enabled(GL_SCISSOR_TEST) && !(is_within(0, x) && is_within(1, row));
    let pixel = Pixel { target: &target, area: [x, row, 1, 1], is_scissored };

    let (scratch, mut changes) = (Scratch::floats(redraw, &target, true)?, redraw.changes());
    if redraw.has_legacy() {
        changes.switch(GL_ALPHA_TEST, false);
    }
    copy.apply(redraw, &mut changes)?;
    let mut found = None;
    for removed in 0..=OBSTACLES.len() {
        let (_isolated, run) = (pixel.isolate_copy(redraw, removed), &mut || pixel.run(redraw, &scratch));
        if trace::is_written(run)? {
            found = Some((removed, trace::read(run, &copy.sites, limit)?));
            break;
        }
    }
    let (removed, trace) = found.ok_or(format!("it does not cover the centre of pixel {x},{y}"))?;
    let fragments = pixel.count(redraw, &scratch).ok();
    drop((changes, scratch));

    let check = pixel.check(redraw, removed, &trace.outputs).unwrap_or_else(Check::NotMade);
    let mut probed = Probed::new(redraw, Invocation::Pixel([x, y]), copy, trace, check);
    if let Some(&(kind, what)) = OBSTACLES[..removed].last() {
        probed.rejected = Some(kind);
        probed.notes.insert(0, format!("The draw leaves this pixel as it is: this fragment {what}."));
    }
    if GL.integer(GL_SAMPLES) > 1 {
        probed.notes.push("The target is multisampled, and these values are for the centre of the pixel.".to_owned());
    }
    Ok(Probed { fragments, ..probed })
}
