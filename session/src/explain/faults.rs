//! Finds a draw's faulty inputs. Programs leave unused ones faulty all the time, so each is named only if to put
//! something else in its place changes the picture.

use glreel_gl_api::pixels::{Direction, while_plain};
use glreel_gl_api::{Cmd, Scalar, dispatch::GL, enums, enums::*, textures::TARGETS};
use glreel_pixels::{Aspect, Format, Number};
use glreel_state_model::{ObjectId, Point};
use rustc_hash::FxHashMap;

use super::blame::{Deed, since};
use super::ranking::{Found, Rank};
use super::{Examination, Kind, outputs};
use crate::redraw::programs::{Program, Uniform, Words};
use crate::redraw::{Attempt, Changes, Scratch, textures::Sampled};
use crate::{description::identity, inputs};

/// An input that has made no difference to so many draws of a program is taken to be unused in the rest of the frame.
const TRIES: u32 = 8;

/// For each program and input, in how many draws it has made no difference.
pub type Verdicts = FxHashMap<(Option<ObjectId>, String), u32>;

/// What the draw's shader gives, with no test in the way.
#[derive(PartialEq)]
struct Picture {
    words: Vec<Vec<u32>>,
    /// Whether it has no pixel but black ones.
    is_blank: bool,
}

fn picture(draw: &mut Examination) -> Attempt<Picture> {
    // Without a colour, only where the fragments fall can tell.
    let has_color = !outputs::has_none(draw.redraw);
    let scratch = if has_color { Scratch::like } else { Scratch::plain }(draw.redraw, draw.target, false)?;
    let mut changes = draw.redraw.changes();
    scratch.clear(scratch.whole(), Scratch::UNTOUCHED);
    if !has_color {
        changes.blend_by(0.5);
    }
    changes.switch(GL_CULL_FACE, false);
    let (untouched, _) = scratch.read(scratch.draw_buffers().next().unwrap_or(0), [0, 0, 1, 1]);
    draw.redraw.run()?;
    let words = Vec::from_iter(scratch.draw_buffers().map(|index| scratch.read(index, scratch.whole()).0));
    let is_black =
        |pixel: &[u32]| if pixel.len() == 1 { pixel[0] << 8 == 0 } else { pixel[..3].iter().all(|it| it << 1 == 0) };
    let is_blank = words[0].chunks(untouched.len()).all(|pixel| pixel == untouched || is_black(pixel));
    Ok(Picture { words, is_blank })
}

/// Binds a new texture in the place of a sampled one: one of a single colour, or else one with no storage.
fn replace<'a>(draw: &Examination<'_, 'a>, sampled: &Sampled, has_color: bool) -> Attempt<Changes<'a>> {
    let (target, mut changes) = (sampled.target, draw.redraw.changes());
    let (upload, faces, size): (_, _, &[u64]) = match target {
        _ if sampled.number != Number::Float || sampled.is_shadow => return Err(String::new()),
        GL_TEXTURE_1D => (Cmd::glTexImage1D, target..=target, &[1]),
        GL_TEXTURE_2D | GL_TEXTURE_RECTANGLE | GL_TEXTURE_1D_ARRAY => (Cmd::glTexImage2D, target..=target, &[1; 2]),
        GL_TEXTURE_CUBE_MAP => {
            (Cmd::glTexImage2D, GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z, &[1; 2])
        }
        GL_TEXTURE_3D | GL_TEXTURE_2D_ARRAY => (Cmd::glTexImage3D, target..=target, &[1; 3]),
        _ => return Err(String::new()),
    };
    let (_, binding) = TARGETS.into_iter().find(|row| row.0 == target).unwrap_or_default();
    let texture = changes.generate(Cmd::glGenTextures, Cmd::glDeleteTextures);
    let active = GL.integer(GL_ACTIVE_TEXTURE) as u32;
    changes.set(Cmd::glActiveTexture, GL_ACTIVE_TEXTURE, GL_TEXTURE0 + sampled.unit);
    changes.bind(Cmd::glBindTexture, target, binding, texture);
    let color = [200u8, 100, 50, 150];
    for face in faces.filter(|_| has_color) {
        let pixels = [0, GL_RGBA.into(), GL_UNSIGNED_BYTE.into(), color.as_ptr() as u64];
        let slots = [&[face.into(), 0, GL_RGBA.into()], size, &pixels].concat();
        // SAFETY: the image has one pixel, which is packed tightly.
        while_plain(&GL, draw.redraw.caps, Direction::Unpack, || unsafe { GL.invoke(upload, &slots) });
    }
    changes.set(Cmd::glActiveTexture, GL_ACTIVE_TEXTURE, active);
    Ok(changes)
}

/// Tries inputs one at a time against the draw as it is.
struct Trials<'a> {
    can_redraw: bool,
    original: Option<Attempt<Picture>>,
    verdicts: &'a mut Verdicts,
}

impl Trials<'_> {
    fn original(&mut self, draw: &mut Examination) -> Option<&Picture> {
        self.can_redraw.then(|| self.original.get_or_insert_with(|| picture(draw)))?.as_ref().ok()
    }

    fn is_blank(&self) -> bool {
        matches!(self.original, Some(Ok(Picture { is_blank: true, .. })))
    }

    /// Whether the picture changes under `changed`, which takes it. `None` if that cannot be tried.
    fn matters(
        &mut self,
        draw: &mut Examination,
        input: &str,
        changed: &mut dyn FnMut(&mut Examination) -> Attempt<Picture>,
    ) -> Option<bool> {
        let key = (draw.redraw.context().bound(Point::Program), input.to_owned());
        if self.verdicts.get(&key) >= Some(&TRIES) {
            return Some(false);
        }
        self.original(draw)?;
        let matters = changed(draw).ok()? != *self.original(draw)?;
        *self.verdicts.entry(key).or_default() += u32::from(!matters);
        Some(matters)
    }

    fn is_read(&mut self, draw: &mut Examination, sampled: &Sampled, has_color: bool) -> Option<bool> {
        let input = format!("{} {:?} {has_color}", sampled.unit, sampled.texture);
        self.matters(draw, &input, &mut |draw| replace(draw, sampled, has_color).and_then(|_replaced| picture(draw)))
    }
}

fn reader(sampled: &Sampled) -> String {
    let unit = format!("unit {}", sampled.unit);
    sampled
        .uniform
        .as_ref()
        .map_or(format!("{} of {unit}", enums::label(sampled.target)), |it| format!("`{it}`, on {unit},"))
}

fn incomplete(draw: &mut Examination, sampled: &Sampled, trials: &mut Trials) -> Option<Found> {
    let why = sampled.why_incomplete(draw.redraw.model(), draw.redraw.caps)?;
    let texture = sampled.texture.and_then(|id| draw.redraw.model().object(id));
    let name = texture
        .filter(|it| it.name() != 0 || it.texture().is_some_and(|it| !it.images.is_empty()))
        .map(identity::labelled);
    // To bind texture 0 is a common way to switch the fixed function's texturing off.
    (name.is_some() || sampled.uniform.is_some()).then_some(())?;
    let is_read = trials.is_read(draw, sampled, true);
    // Unless it draws as a texture with no storage does, the driver takes it to be complete.
    if is_read == Some(false) || name.is_some() && trials.is_read(draw, sampled, false) == Some(true) {
        return None;
    }
    let deed = |deed| draw.blame.deed(sampled.sampler.or(sampled.texture), deed).filter(|_| name.is_some());
    let set_by = deed(Deed::Filtered).filter(|_| why.contains("FILTER")).or(deed(Deed::Sized)).or(deed(Deed::Bound));
    let effect = if sampled.uniform.is_some() { "so it reads as black" } else { "so texturing is off" };
    let (rank, message) = match name {
        Some(name) => (Rank::Mistake, format!("samples {name}, which is incomplete, {effect}: {why}")),
        None => {
            let rank = if trials.is_blank() && is_read.is_some() { Rank::Mistake } else { Rank::Ordinary };
            (rank, format!("has no texture bound to {}, {effect}", enums::label(sampled.target)))
        }
    };
    Some(Found::new(Kind::IncompleteTexture, rank, set_by, format!("{} {message}", reader(sampled))))
}

fn wrong_type(draw: &Examination, sampled: &Sampled) -> Option<Found> {
    let texture = draw.redraw.model().object(sampled.texture?)?;
    let internal_format = texture.texture()?.images.first()?.internal_format;
    let format = Format::of(internal_format);
    let stored = Some(format.layout.number).filter(|number| number.is_integer()).unwrap_or(Number::Float);
    let is_plain = format.aspects == [Aspect::Color] && sampled.uniform.is_some();
    (is_plain && (stored != sampled.number || sampled.is_shadow)).then(|| {
        let (set_by, name) = (draw.blame.deed(sampled.texture, Deed::Bound), identity::labelled(texture));
        let format = enums::label(internal_format);
        let message = format!("{} is the wrong type of sampler for {name}, which is {format}", reader(sampled));
        Found::new(Kind::WrongSamplerType, Rank::Ordinary, set_by, message)
    })
}

fn feedback_loop(draw: &mut Examination, sampled: &Sampled, trials: &mut Trials) -> Option<Found> {
    let (context, model) = (draw.redraw.context(), draw.redraw.model());
    let is_written = |aspect| match aspect {
        Aspect::Color => context.setting(GL_COLOR_WRITEMASK, 0) != Some([0.0; 4]) && !outputs::has_none(draw.redraw),
        Aspect::Depth => context.is_enabled(GL_DEPTH_TEST) && context.is_enabled(GL_DEPTH_WRITEMASK),
        Aspect::Stencil => false,
    };
    let image = draw.target.images().filter(|image| image.object.id == sampled.texture && is_written(image.aspect));
    let level = image.map(|image| image.level).find(|level| sampled.levels(model).contains(level))?;
    let (name, framebuffer) =
        (identity::labelled(model.object(sampled.texture?)?), context.bound(Point::DrawFramebuffer));
    let [texture_by, framebuffer_by] =
        [sampled.texture, framebuffer].map(|object| draw.blame.deed(object, Deed::Bound));
    let framebuffer = identity::labelled(model.object(framebuffer?)?);
    let commands = draw.redraw.session().process().command_counts();
    let has_barriers = commands
        .keys()
        .filter_map(|it| Cmd::by_name(it))
        .any(|it| matches!(it, Cmd::glTextureBarrier | Cmd::glTextureBarrierNV));
    let message = format!(
        "{} samples {name}, bound{}, while level {level} of it is drawn to through {framebuffer}, bound{}; the result is undefined",
        reader(sampled),
        since(texture_by),
        since(framebuffer_by)
    );
    let rank = if has_barriers { Rank::Ordinary } else { Rank::Mistake };
    (trials.is_read(draw, sampled, true) != Some(false))
        .then(|| Found::new(Kind::FeedbackLoop, rank, texture_by.max(framebuffer_by), message))
}

/// Ones, or the identity matrix.
fn other_value(uniform: &Uniform) -> Words {
    let (kind, mut words) = (uniform.kind(), [0; 16]);
    let one = match kind.scalar {
        Scalar::F32 => 1f32.to_bits().into(),
        Scalar::F64 => 1f64.to_bits(),
        _ => 1u64,
    };
    let (size, bytes) = (kind.scalar.size(), bytemuck::cast_slice_mut::<_, u8>(&mut words));
    for at in (0..kind.components()).filter(|at| kind.columns == 1 || at % (usize::from(kind.rows) + 1) == 0) {
        bytes[at * size..][..size].copy_from_slice(&one.to_le_bytes()[..size]);
    }
    words
}

/// Whether a declaration such as `uniform float gain = 0.0;` gives the uniform its value.
fn has_initializer(sources: &[(u32, &str)], name: &str) -> bool {
    let declarations =
        sources.iter().flat_map(|source| source.1.split("uniform").skip(1)).filter_map(|it| it.split(';').next());
    let name = name.split(['.', '[']).next().unwrap_or(name);
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    declarations
        .filter_map(|it| it.rsplit_once('='))
        .any(|(names, _)| names.split(|it| !is_word(it)).any(|it| it == name))
}

fn unset_uniforms(draw: &mut Examination, program: &Program, trials: &mut Trials) -> Option<Found> {
    let object = draw.redraw.model().object(program.id)?;
    let (unset, name, sources) =
        (object.unset_uniforms(), identity::labelled(object), draw.redraw.sources().unwrap_or_default());
    let mut uniforms = if unset.is_empty() { Vec::new() } else { program.uniforms() };
    // A sampler that is left alone reads unit 0, which is usually what is meant.
    uniforms.retain(|it| unset.contains(&it.name.as_str()) && !it.is_opaque() && !has_initializer(&sources, &it.name));
    uniforms.retain(|it| it.locations.iter().all(|&location| program.read(it.kind(), location) == [0; 16]));
    let mut is_read = |draw: &mut Examination, uniforms: &[Uniform]| {
        let set = |value: fn(&Uniform) -> Words| {
            uniforms.iter().for_each(|it| it.locations.iter().for_each(|&at| program.write(it.kind(), at, &value(it))));
        };
        let names = Vec::from_iter(uniforms.iter().map(|uniform| &uniform.name[..])).join(" ");
        trials.matters(draw, &names, &mut |draw| {
            set(other_value);
            let picture = picture(draw);
            set(|_| [0; 16]);
            picture
        })
    };
    let together = if uniforms.is_empty() { Some(false) } else { is_read(draw, &uniforms) };
    (together != Some(false)).then_some(())?;
    // Two may matter only together, as two matrices do.
    let alone =
        uniforms.iter().filter(|&it| uniforms.len() > 1 && is_read(draw, std::slice::from_ref(it)) == Some(true));
    let alone = Vec::from_iter(alone);
    let names = Vec::from_iter(if alone.is_empty() { uniforms.iter().collect() } else { alone });
    let (list, verb) =
        (Vec::from_iter(names.iter().map(|it| format!("`{}`", it.name))), if names.len() == 1 { "it" } else { "them" });
    let rank = if together.is_some() && trials.is_blank() { Rank::Mistake } else { Rank::Ordinary };
    let reads = if together.is_some() { "reads" } else { "may read" };
    let message =
        format!("{name} {reads} {}, but no call has set {verb} since the link, so the value is 0", list.join(", "));
    Some(Found::new(Kind::UnsetUniform, rank, None, message))
}

pub fn overruns(draw: &mut Examination) {
    let mut overruns = inputs::overruns(draw.redraw);
    // Interleaved attributes all run past the same end.
    overruns.dedup_by(|later, earlier| later.buffer.is_some() && later.buffer == earlier.buffer);
    for inputs::Overrun { message, buffer } in overruns {
        let set_by = buffer.and_then(|buffer| draw.blame.deed(Some(buffer), Deed::Sized));
        let rank = if buffer.is_some() { Rank::Mistake } else { Rank::Ordinary };
        draw.found.push(Found::new(Kind::OutOfRange, rank, set_by, message));
    }
}

pub fn check(draw: &mut Examination, sampled: &[Sampled], can_redraw: bool, verdicts: &mut Verdicts) {
    let mut trials = Trials { can_redraw, original: None, verdicts };
    for sampled in sampled {
        let found = incomplete(draw, sampled, &mut trials).or_else(|| feedback_loop(draw, sampled, &mut trials));
        draw.found.extend(found.or_else(|| wrong_type(draw, sampled)));
    }
    for program in draw.redraw.programs() {
        let found = unset_uniforms(draw, &program, &mut trials);
        draw.found.extend(found);
    }
}
