//! What a draw reads, typed and by name. `docs/explain.md` describes it.

mod attributes;
mod blocks;
mod fetch;
mod formats;
mod immediate;
pub mod tables;
mod uniforms;

use anyhow::Result;
use glreel_gl_api::enums::{self, *};
use glreel_replay::{Diagnostic, Options};
use glreel_state_model::ObjectId;
use glreel_stream::{CallNumber, FrameNumber};
use serde::{Deserialize, Serialize};

pub use crate::redraw::Positions;
use crate::redraw::{Redraw, textures::Sampled};
use crate::{Session, description::identity, real::Real, worker::Host, worker::Request};
use fetch::Fetch;

/// No list here has more vertices, indices or numbers than this.
pub const MAX_VALUES: u64 = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Inputs {
    pub call: CallNumber,
    pub frame: FrameNumber,
    pub function: String,
    /// Such as `GL_TRIANGLES`.
    pub mode: Option<String>,
    pub programs: Vec<String>,
    /// The number of each vertex in the order drawn, with any base vertex added. A primitive restart is `None`.
    pub indices: Vec<Option<i64>>,
    /// The type of the indices and where they lie, unless the draw has none.
    pub index_source: Option<String>,
    pub attributes: Vec<Attribute>,
    pub uniforms: Vec<Member>,
    pub blocks: Vec<Block>,
    pub textures: Vec<Texture>,
    pub positions: Option<Positions>,
    /// What is missing, each with the reason.
    pub unavailable: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Attribute {
    /// A column of a matrix has its index, as in `model[2]`.
    pub name: String,
    pub location: Option<u32>,
    /// The format of its array and where that lies, or that it has none.
    pub source: String,
    /// If it is not 0, the values go by instance and not by vertex.
    pub divisor: u32,
    /// The number of the vertex or instance that the first value is for. It is 0 unless the draw starts very far in.
    pub first: u64,
    /// As the shader gets them. One that the draw does not reach, or that lies outside its buffer, is empty.
    pub values: Vec<Vec<Real>>,
}

impl Attribute {
    pub fn at(&self, vertex: i64) -> &[Real] {
        let at = u64::try_from(vertex).ok().and_then(|vertex| vertex.checked_sub(self.first));
        at.and_then(|at| self.values.get(at as usize)).map_or(&[], Vec::as_slice)
    }
}

/// A uniform, or a member of a block.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    #[serde(rename = "type")]
    pub glsl_type: String,
    /// How many numbers one element has.
    pub components: usize,
    /// The rows of a matrix, or else the same as `components`.
    pub rows: usize,
    /// In bytes from the start of the block.
    pub offset: Option<u64>,
    /// The numbers of every element in turn. Matrices are by column.
    pub value: Vec<Real>,
    /// Whether no call has set a uniform that is in no block.
    pub is_unset: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    pub name: String,
    /// `uniform` or `buffer`, as GLSL declares it.
    pub storage: String,
    pub binding: u32,
    /// The buffer and the range that are bound there.
    pub source: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Texture {
    /// The sampler uniform, or `None` for the fixed function.
    pub name: Option<String>,
    pub unit: u32,
    pub target: String,
    /// Its name and label.
    pub texture: String,
    /// Its size, format and levels.
    pub storage: String,
    pub sampler: Option<String>,
    /// The sampling parameters that apply, whether the texture's or the sampler's.
    pub parameters: Vec<(String, String)>,
    /// Why it gives black, if it is incomplete.
    pub incomplete: Option<String>,
}

/// A read past the end of a buffer.
pub(crate) struct Overrun {
    pub message: String,
    pub buffer: Option<ObjectId>,
}

pub(crate) fn overruns(redraw: &mut Redraw) -> Vec<Overrun> {
    let mut all = match Fetch::of(redraw) {
        Ok(fetch) => fetch.overrun.into_iter().chain(attributes::overruns(redraw, fetch.reach.as_ref())).collect(),
        Err(_) => Vec::new(),
    };
    all.extend(blocks::overruns(redraw));
    all
}

fn texture(redraw: &Redraw, sampled: &Sampled) -> Texture {
    let (model, texture) = (redraw.model(), sampled.texture.and_then(|id| redraw.model().object(id)));
    let storage = texture.and_then(|texture| texture.texture()).and_then(|storage| {
        let (image, levels) = (storage.images.first()?, crate::text::counted(storage.levels().into(), "level"));
        let size = &image.size[..if image.size[2] > 1 { 3 } else { 2 }];
        let size = Vec::from_iter(size.iter().map(u32::to_string)).join("x");
        Some(format!("{size} {}, {levels}", enums::label(image.internal_format)))
    });
    let names = [GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER, GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T];
    let names = names.into_iter().chain((sampled.target == GL_TEXTURE_3D).then_some(GL_TEXTURE_WRAP_R));
    let names =
        names.chain([GL_TEXTURE_COMPARE_MODE, GL_TEXTURE_COMPARE_FUNC].into_iter().filter(|_| sampled.is_shadow));
    let parameter = |pname| Some((enums::label(pname), enums::label(sampled.parameter(model, pname)? as u32)));
    Texture {
        name: sampled.uniform.clone(),
        unit: sampled.unit,
        target: enums::label(sampled.target),
        texture: texture.map_or("no texture".to_owned(), identity::labelled),
        storage: storage.unwrap_or_else(|| "no storage".to_owned()),
        sampler: sampled.sampler.and_then(|id| model.object(id)).map(identity::labelled),
        parameters: names.filter_map(parameter).collect(),
        incomplete: sampled.why_incomplete(model, redraw.caps),
    }
}

fn read(redraw: &mut Redraw) -> Inputs {
    let (first, last, mut unavailable) = (redraw.first_call(), redraw.last_call(), Vec::new());
    let (indices, index_source, attributes) = if first.cmd == glreel_gl_api::Cmd::glBegin {
        let attributes = immediate::attributes(redraw, &mut unavailable);
        let count = attributes.first().map_or(0, |attribute| attribute.values.len() as i64);
        ((0..count).map(Some).collect(), None, attributes)
    } else {
        match Fetch::of(redraw) {
            Ok(fetch) => {
                unavailable.extend(fetch.overrun.iter().map(|overrun| format!("the vertices: {}", overrun.message)));
                let attributes = attributes::read(redraw, fetch.reach.as_ref(), &mut unavailable);
                (fetch.indices(redraw, &mut unavailable), fetch.index_source, attributes)
            }
            Err(reason) => {
                unavailable.push(format!("the vertices: {reason}"));
                Default::default()
            }
        }
    };
    let blocks = blocks::read(redraw, &mut unavailable);
    let positions = redraw.prepare().and_then(|_prepared| redraw.positions());
    let positions = positions.map_err(|reason| unavailable.push(format!("the positions: {reason}"))).ok();
    let model = redraw.model();
    Inputs {
        call: last.place.call,
        frame: last.place.frame,
        function: last.cmd.name().to_owned(),
        mode: first
            .args()
            .named("mode")
            .filter(|_| !first.cmd.is(glreel_gl_api::Traits::MULTI_DRAW) || !first.cmd.info().params[0].is_pointer())
            .map(formats::mode_name),
        programs: redraw.programs().iter().filter_map(|it| model.object(it.id)).map(identity::labelled).collect(),
        indices,
        index_source,
        attributes,
        uniforms: uniforms::read(redraw),
        blocks,
        textures: redraw.sampled().iter().map(|sampled| texture(redraw, sampled)).collect(),
        positions,
        unavailable,
    }
}

/// The inputs of the draw that a call is, or is a part of. The session replays from its start.
pub fn of_call(session: &mut Session, call: CallNumber) -> Result<Inputs> {
    session.at_draw(call, &mut read)
}

#[derive(Serialize, Deserialize)]
pub struct ReadInputs {
    pub call: CallNumber,
    pub options: Options,
}

impl Request for ReadInputs {
    type Event = ();
    type Answer = (Inputs, Vec<Diagnostic>);

    fn serve(self, host: &mut Host) -> Result<Self::Answer> {
        let mut session = Session::for_redraws(host.capture()?.process()?, self.options)?;
        Ok((of_call(&mut session, self.call)?, session.diagnostics().to_vec()))
    }
}
