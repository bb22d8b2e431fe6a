//! Which objects a dump writes.

use anyhow::{Result, bail};
use glreel_inspect::{Identity, ObjectKind};
use glreel_state_model::{Model, Object, ObjectId, Owner, Point};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::text::Inert;

/// Each rule adds to the selection. With none, everything is selected.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rules {
    pub textures: Vec<u64>,
    pub renderbuffers: Vec<u64>,
    /// Globs of labels.
    pub labels: Vec<String>,
    pub bound: bool,
}

enum Rule {
    Name(ObjectKind, u64),
    Label(WildMatch),
    Bound,
}

/// Each rule with whether it has matched anything.
pub struct Selection(Vec<(Rule, bool)>);

#[derive(Default)]
struct Bound {
    objects: FxHashSet<ObjectId>,
    surfaces: FxHashSet<u64>,
}

/// A selection at one point of a capture.
pub struct Filter<'a> {
    rules: &'a mut [(Rule, bool)],
    bound: Bound,
}

impl Bound {
    fn of(model: &Model) -> Self {
        let mut bound = Self::default();
        let mut pending = Vec::new();
        for context in model.contexts().filter(|context| context.is_alive()) {
            let surfaces = [context.draw_surface(), context.read_surface()];
            bound.surfaces.extend(surfaces.into_iter().flatten().map(|surface| u64::from(surface.0)));
            pending.extend(context.bindings().map(|(_, binding)| binding.object));
            // A default object is bound wherever no other is. Idle texture units would make that always so.
            let in_use = |object: &&Object| {
                let point = match (object.target(), object.feedback()) {
                    (Some(target), _) if object.texture().is_some() => {
                        Point::Texture { unit: context.active_unit(), target }
                    }
                    (Some(target), _) => Point::AssemblyProgram { target },
                    (None, Some(_)) => Point::TransformFeedback,
                    (None, None) => Point::VertexArray,
                };
                object.name() == 0 && context.bound(point).is_none()
            };
            pending.extend(model.objects(Owner::Context(context.id())).filter(in_use).map(Object::id));
        }
        while let Some(id) = pending.pop() {
            if bound.objects.insert(id) {
                pending
                    .extend(model.object(id).into_iter().flat_map(Object::bindings).map(|(_, binding)| binding.object));
            }
        }
        bound
    }
}

impl Selection {
    pub fn new(rules: &Rules) -> Self {
        let textures = rules.textures.iter().map(|&name| Rule::Name(ObjectKind::Texture, name));
        let renderbuffers = rules.renderbuffers.iter().map(|&name| Rule::Name(ObjectKind::Renderbuffer, name));
        let labels = rules.labels.iter().map(|glob| Rule::Label(WildMatch::new(glob)));
        let rules = textures.chain(renderbuffers).chain(labels).chain(rules.bound.then_some(Rule::Bound));
        Self(rules.map(|rule| (rule, false)).collect())
    }

    pub fn at(&mut self, model: &Model) -> Filter<'_> {
        let wanted = self.0.iter().any(|(rule, _)| matches!(rule, Rule::Bound));
        Filter { bound: if wanted { Bound::of(model) } else { Bound::default() }, rules: &mut self.0 }
    }

    /// Fails if a rule has matched nothing. `among` says where it was looked for.
    pub fn check(&self, among: &str) -> Result<()> {
        let option = match self.0.iter().find(|(_, matched)| !matched) {
            None => return Ok(()),
            Some((Rule::Name(kind, name), _)) => format!("--{} {name}", <&str>::from(*kind)),
            Some((Rule::Label(glob), _)) => format!("--label `{}`", Inert(glob)),
            Some((Rule::Bound, _)) => "--bound".to_owned(),
        };
        bail!("{option} matches nothing {among}; a dump without it lists what there is")
    }
}

impl Filter<'_> {
    fn matches(&mut self, name: Option<(ObjectKind, u64)>, label: Option<&str>, bound: bool) -> bool {
        let mut any = false;
        for (rule, matched) in self.rules.iter_mut() {
            let matches = match rule {
                Rule::Name(kind, wanted) => name == Some((*kind, *wanted)),
                Rule::Label(glob) => label.is_some_and(|label| glob.matches(label)),
                Rule::Bound => bound,
            };
            (any, *matched) = (any | matches, *matched | matches);
        }
        any
    }

    pub fn takes_image(&mut self, object: &Identity) -> bool {
        let bound = object.id.map_or(self.bound.surfaces.contains(&object.name), |id| self.bound.objects.contains(&id));
        self.rules.is_empty() || self.matches(Some((object.kind, object.name)), object.label.as_deref(), bound)
    }

    /// Whether a buffer, shader or program is selected. The names of images do not narrow those.
    pub fn takes_extra(&mut self, object: &Object) -> bool {
        self.rules.iter().all(|(rule, _)| matches!(rule, Rule::Name(..)))
            || self.matches(None, object.label(), self.bound.objects.contains(&object.id()))
    }
}
