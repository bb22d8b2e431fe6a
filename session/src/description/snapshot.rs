//! The model's flat list of facts, arranged under their contexts, share groups and objects. This is the JSON.

use std::collections::HashMap;

use glreel_gl_api::{Class, enums};
use glreel_state_model::{ContextId, Model, Object, ObjectId, Owner, Surface, fact::Fact, fact::Subject};
use glreel_stream::event::{ContextRequest, Profile, SurfaceFormat, SurfaceId};
use serde::{Serialize, Serializer};

use super::{shared_facts::SharedFacts, shared_facts::marked, value::Marked};
use crate::text::{Inert, word};

#[derive(Serialize)]
pub struct Snapshot<'a> {
    pub contexts: Vec<ContextNode<'a>>,
    pub share_groups: Vec<GroupNode<'a>>,
    pub surfaces: Vec<SurfaceNode>,
    /// Those of the whole process.
    #[serde(flatten)]
    pub objects: Objects<'a>,
}

#[derive(Serialize)]
pub struct ContextNode<'a> {
    pub id: ContextId,
    pub deleted: bool,
    pub share_group: u32,
    pub request: ContextRequest,
    pub version: Option<&'a str>,
    pub ever_current: bool,
    pub thread: Option<u32>,
    pub draw_surface: Option<SurfaceId>,
    pub read_surface: Option<SurfaceId>,
    pub values: Vec<Marked<'a>>,
    #[serde(flatten)]
    pub objects: Objects<'a>,
}

#[derive(Serialize)]
pub struct GroupNode<'a> {
    pub id: u32,
    /// Those that are alive.
    pub contexts: Vec<ContextId>,
    #[serde(flatten)]
    pub objects: Objects<'a>,
}

#[derive(Serialize)]
pub struct SurfaceNode {
    pub id: SurfaceId,
    #[serde(flatten)]
    pub surface: Surface,
}

#[derive(Serialize)]
pub struct ObjectNode<'a> {
    #[serde(skip)]
    pub object: &'a Object,
    name: u64,
    created: bool,
    deleted: bool,
    pub target: Option<String>,
    label: Option<&'a str>,
    pub values: Vec<Marked<'a>>,
}

/// A list for each class that the owner can have, even if it is empty, under its key.
pub struct Objects<'a>(Vec<(&'static str, Vec<ObjectNode<'a>>)>);

impl<'a> Objects<'a> {
    fn of(owner: Owner, model: &'a Model, values: &mut HashMap<Subject, Vec<Marked<'a>>>) -> Self {
        let is_usual = |class: Class| match owner {
            Owner::Context(_) => class.belongs_to_context(),
            Owner::ShareGroup(_) => !class.belongs_to_context() && class != Class::EglImage,
            _ => class == Class::EglImage,
        };
        let objects: Vec<_> = model.objects(owner).collect();
        let mut node = |object: &'a Object| ObjectNode {
            object,
            name: object.name(),
            created: object.is_created(),
            deleted: object.is_deleted(),
            target: object.target().map(enums::label),
            label: object.label(),
            values: values.remove(&Subject::Object(object.id())).unwrap_or_default(),
        };
        let lists = Class::ALL.iter().filter_map(|&(class, key)| {
            let nodes: Vec<_> =
                objects.iter().copied().filter(|object| object.class() == class).map(&mut node).collect();
            (is_usual(class) || !nodes.is_empty()).then_some((key, nodes))
        });
        Self(lists.collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &ObjectNode<'a>> {
        self.0.iter().flat_map(|(_, nodes)| nodes)
    }
}

impl Serialize for Objects<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, nodes)| (key, nodes)))
    }
}

impl<'a> Snapshot<'a> {
    pub fn new(model: &'a Model, facts: &'a [Fact]) -> Self {
        let mut values = HashMap::<_, Vec<_>>::new();
        facts.iter().for_each(|fact| values.entry(fact.subject).or_default().push(Marked(fact)));
        Self::of_values(model, values)
    }

    pub fn of_shared(model: &'a Model, facts: &'a [(Subject, SharedFacts)]) -> Self {
        Self::of_values(model, facts.iter().map(|(subject, facts)| (*subject, marked(facts))).collect())
    }

    fn of_values(model: &'a Model, mut values: HashMap<Subject, Vec<Marked<'a>>>) -> Self {
        let contexts = Vec::from_iter(model.contexts().map(|context| ContextNode {
            id: context.id(),
            deleted: context.is_deleted(),
            share_group: context.share_group().0,
            request: context.request(),
            version: context.driver().map(|driver| &*driver.version).filter(|version| !version.is_empty()),
            ever_current: context.was_ever_current(),
            thread: context.thread(),
            draw_surface: context.draw_surface(),
            read_surface: context.read_surface(),
            values: values.remove(&Subject::Context(context.id())).unwrap_or_default(),
            objects: Objects::of(Owner::Context(context.id()), model, &mut values),
        }));
        let share_groups = Vec::from_iter(model.share_groups().map(|group| GroupNode {
            id: group.id().0,
            contexts: group.contexts().collect(),
            objects: Objects::of(Owner::ShareGroup(group.id()), model, &mut values),
        }));
        let surfaces = Vec::from_iter(model.surfaces().map(|(id, surface)| SurfaceNode { id, surface: *surface }));
        Self { contexts, share_groups, surfaces, objects: Objects::of(Owner::Process, model, &mut values) }
    }

    /// Leaves only one context, with its share group and surfaces, and these objects.
    pub fn narrow(&mut self, context: ContextId, objects: &[ObjectId]) {
        self.contexts.retain(|node| node.id == context);
        self.share_groups.retain(|group| group.contexts.contains(&context));
        let surfaces = Vec::from_iter(self.contexts.iter().flat_map(|node| [node.draw_surface, node.read_surface]));
        self.surfaces.retain(|surface| surfaces.contains(&Some(surface.id)));
        let of_contexts = self.contexts.iter_mut().map(|node| &mut node.objects);
        let of_groups = self.share_groups.iter_mut().map(|node| &mut node.objects);
        for (_, nodes) in of_contexts.chain(of_groups).chain([&mut self.objects]).flat_map(|all| &mut all.0) {
            nodes.retain(|node| objects.contains(&node.object.id()));
        }
    }
}

impl ContextNode<'_> {
    pub fn summary(&self) -> String {
        let version = match (self.version, self.request.profile) {
            (Some(version), _) => version,
            (None, Profile::Compatibility) => "compatibility profile",
            (None, Profile::Core) => "core profile",
            (None, Profile::Es) => "OpenGL ES",
        };
        let mut parts = vec![Inert(version).to_string(), format!("share group {}", self.share_group)];
        parts.extend((!self.ever_current).then(|| "never current".to_owned()));
        parts.extend(self.thread.map(|thread| format!("current on thread {thread}")));
        parts.extend(self.draw_surface.map(|surface| format!("draws to surface {}", surface.0)));
        let read = self.read_surface.filter(|_| self.read_surface != self.draw_surface);
        parts.extend(read.map(|surface| format!("reads from surface {}", surface.0)));
        parts.extend(self.deleted.then(|| "deleted".to_owned()));
        parts.join(", ")
    }
}

impl GroupNode<'_> {
    pub fn summary(&self) -> String {
        match &Vec::from_iter(self.contexts.iter().map(|context| context.0.to_string()))[..] {
            [] => "gone with its last context".to_owned(),
            [only] => format!("context {only}"),
            many => format!("contexts {}", many.join(", ")),
        }
    }
}

impl SurfaceNode {
    pub fn summary(&self) -> String {
        let Surface { kind, width, height, format, deleted, .. } = self.surface;
        let SurfaceFormat { red, green, blue, alpha, depth, stencil, accumulation, samples, .. } = format;
        let mut parts = vec![format!("{width}x{height} {}, RGBA {red}/{green}/{blue}/{alpha}", word(&kind))];
        let sizes = [("depth", depth), ("stencil", stencil), ("accumulation", accumulation), ("samples", samples)];
        parts.extend(sizes.iter().filter(|(_, size)| *size > 0).map(|(name, size)| format!("{name} {size}")));
        let SurfaceFormat { float, srgb, double_buffered, .. } = format;
        let flags = [("float", float), ("sRGB", srgb), ("double-buffered", double_buffered), ("deleted", deleted)];
        parts.extend(flags.iter().filter(|(_, set)| *set).map(|&(name, _)| name.to_owned()));
        parts.join(", ")
    }
}

impl ObjectNode<'_> {
    /// Empty if there is nothing to say.
    pub fn summary(&self) -> String {
        let object = self.object;
        let parts = [
            self.target.clone().filter(|_| object.name() != 0),
            object.label().map(|label| format!("\"{}\"", Inert(label))),
            (!object.is_created()).then(|| "only a generated name".to_owned()),
            object.is_deleted().then(|| "deleted but still in use".to_owned()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}
