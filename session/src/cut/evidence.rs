//! What a replay gave, as hashes, so that a cut's replay in another process can be compared with the full one.

use std::collections::BTreeMap;

use glreel_gl_api::enums;
use glreel_inspect::{Inspector, StoredImage, snapshot::Usage};
use glreel_replay::{Diagnostic, Kind, Options, Replayer};
use glreel_state_model::{Context, ContextId, Model, Object, ObjectId, Owner};
use glreel_stream::{FrameNumber, Process, wire};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::error::Error;

/// A buffer is read in pieces of this size.
const PIECE: u64 = 16 << 20;

/// The part of a full replay that a cut is compared with. By default, all of it.
#[derive(Clone, Default)]
pub struct Scope {
    objects_left_out: FxHashSet<ObjectId>,
    contexts_left_out: FxHashSet<ContextId>,
    surfaces_left_out: FxHashSet<u64>,
    pub renamed: FxHashMap<ObjectId, u32>,
}

impl Scope {
    pub fn new(model: &Model, usage: &Usage, renamed: FxHashMap<ObjectId, u32>) -> Self {
        let is_compared = |it: &&Context| it.was_ever_current() || !usage.groups.contains(&it.share_group());
        let (contexts, surfaces) = (model.contexts().filter(is_compared), model.surfaces().map(|(id, _)| id));
        Self {
            objects_left_out: model.all_objects().map(Object::id).filter(|id| !usage.objects.contains(id)).collect(),
            contexts_left_out: contexts.map(Context::id).filter(|id| !usage.contexts.contains(id)).collect(),
            surfaces_left_out: surfaces.filter(|id| !usage.surfaces.contains(id)).map(|id| id.0.into()).collect(),
            renamed,
        }
    }

    pub fn has_context(&self, id: ContextId) -> bool {
        !self.contexts_left_out.contains(&id)
    }

    /// What an object is called in the cut and in the full replay alike; `None` if it was left out.
    pub fn title(&self, object: &Object) -> Option<String> {
        let name = self.renamed.get(&object.id()).map_or(object.name(), |&spare| spare.into());
        let owner = match object.owner() {
            Owner::ShareGroup(group) => format!(" of share group {}", group.0),
            Owner::Context(context) => format!(" of context {}", context.0),
            _ => String::new(),
        };
        let target = object.target().filter(|_| name == 0).map(|target| format!(" ({})", enums::label(target)));
        let (deleted, noun) = (if object.is_deleted() { "deleted " } else { "" }, object.class().noun());
        (!self.objects_left_out.contains(&object.id()))
            .then(|| format!("{deleted}{noun} {name}{}{owner}", target.unwrap_or_default()))
    }
}

/// The pictures, contents and warnings of a replay.
#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The size and hash of each frame's picture, if it has one.
    pictures: BTreeMap<FrameNumber, Option<([u32; 2], u64)>>,
    /// The hash of each image and buffer that can be read, by the last frame of a segment.
    contents: BTreeMap<FrameNumber, BTreeMap<String, u64>>,
    /// Each is a function, a reason, and the whole message.
    diagnostics: Vec<[String; 3]>,
}

fn title(image: &StoredImage, model: &Model, scope: &Scope) -> Option<String> {
    let object = match image.object.id {
        Some(id) => scope.title(model.object(id)?)?,
        None if !scope.surfaces_left_out.contains(&image.object.name) => {
            format!("the {} of surface {}", image.object.target.as_deref()?, image.object.name)
        }
        None => return None,
    };
    let part =
        |noun, number: Option<u32>| number.filter(|&number| number > 0).map(|number| format!(", {noun} {number}"));
    let parts = [part("level", Some(image.level)), part("layer", image.layer), part("sample", image.sample)];
    Some(format!("the {} of {object}{}", <&str>::from(image.aspect), parts.into_iter().flatten().collect::<String>()))
}

fn hash_of_buffer(inspector: Inspector, buffer: &Object) -> Option<u64> {
    let size = buffer.buffer()?.size;
    (0..size).step_by(PIECE as usize).try_fold(size, |hash, start| {
        let bytes = inspector.read_buffer(buffer, start..size.min(start + PIECE)).ok()?;
        Some(hash.rotate_left(1) ^ wire::digest(&bytes))
    })
}

impl Evidence {
    /// Replays a cut, and takes down what it gives.
    pub fn gather(cut: &Process, options: Options) -> Result<Self, Error> {
        let (mut replayer, mut model, mut evidence) = (Replayer::new(cut, options)?, Model::new(), Self::default());
        let (mut records, segments) = (cut.records(), cut.frame_numbers());
        while let Some(record) = records.next_record()? {
            replayer.apply_holding(&record, &mut model)?;
            let place = record.place();
            if place.ends_frame {
                evidence.add_picture(&mut replayer, place.frame);
                if segments.iter().any(|frames| frames.end == place.frame.0 + 1) {
                    evidence.add_contents(&replayer, &model, &Scope::default(), place.frame);
                }
            }
        }
        evidence.add_diagnostics(&replayer);
        Ok(evidence)
    }

    pub(crate) fn add_diagnostics(&mut self, replayer: &Replayer) {
        // A gap is one of the full capture's, or one that the cut was given for it.
        let diagnostics = replayer.diagnostics().iter().filter(|found| found.kind != Kind::Gap && !found.is_inherited);
        self.diagnostics =
            diagnostics.map(|found| [found.function.clone(), found.reason.clone(), found.to_string()]).collect();
    }

    pub(crate) fn add_picture(&mut self, replayer: &mut Replayer, frame: FrameNumber) {
        let picture = replayer.picture().ok().map(|it| ([it.width, it.height], wire::digest(&it.rgb)));
        self.pictures.insert(frame, picture);
    }

    pub(crate) fn add_contents(&mut self, replayer: &Replayer, model: &Model, scope: &Scope, frame: FrameNumber) {
        let contents = self.contents.entry(frame).or_default();
        if replayer.is_between_begin_and_end() {
            return;
        }
        let inspector = Inspector::new(replayer, model);
        // Several deleted objects may have had one name.
        let mut add = |title: String, hash: u64| {
            let sum = contents.entry(title).or_default();
            *sum = sum.wrapping_add(hash);
        };
        // A buffer texture has no contents but its buffer's.
        let is_wanted =
            |image: &StoredImage| image.gl_target != enums::GL_TEXTURE_BUFFER && title(image, model, scope).is_some();
        let images = inspector.inventory().images.into_iter().filter(is_wanted);
        for image in images.flat_map(|image| inspector.each_sample(image)) {
            if let Some((title, pixels)) = title(&image, model, scope).zip(inspector.read_image(&image).ok()) {
                add(title, wire::digest(&pixels.bytes));
            }
        }
        for buffer in model.all_objects().filter(|object| object.buffer().is_some()) {
            if let Some(title) = scope.title(buffer)
                && let Some(hash) = hash_of_buffer(inspector, buffer)
            {
                add(title, hash);
            }
        }
    }

    pub(crate) fn differences(&self, expected: &Self, known: &[Diagnostic]) -> Vec<String> {
        let pictures = expected.pictures.iter().filter(|&(frame, picture)| self.pictures.get(frame) != Some(picture));
        let mut differences: Vec<_> =
            pictures.map(|(frame, _)| format!("the picture of frame {frame} differs")).collect();
        let is_new = |[function, reason, _]: &&[String; 3]| {
            !known.iter().any(|old| (&old.function, &old.reason) == (function, reason))
        };
        differences
            .extend(self.diagnostics.iter().filter(is_new).map(|[.., message]| format!("only in the cut, {message}")));
        for (frame, contents) in &expected.contents {
            for (title, hash) in contents {
                let found = self.contents.get(frame).and_then(|contents| contents.get(title));
                let how = if found.is_some() { "has other contents" } else { "is missing" };
                differences.extend((found != Some(hash)).then(|| format!("{title} {how} after frame {frame}")));
            }
        }
        differences
    }
}
