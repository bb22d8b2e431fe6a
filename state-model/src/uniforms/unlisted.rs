//! The uniforms of a link that is only known by what the program asked. An array is taken to have consecutive
//! locations, up to the next one that has another name.

use std::collections::BTreeMap;

use glreel_gl_api::enums::GL_UNIFORM;
use glreel_stream::event::Resource;

use super::{MAX_LOCATION, Type, Uniform, Upload};
use crate::budget::{Budget, SMALL, block, of_tree, of_vec};

#[derive(Clone)]
struct Element {
    kind: Type,
    bytes: Vec<u8>,
    /// Whether a call has set it together with the one before.
    continues: bool,
}

#[derive(Clone)]
pub struct Unlisted {
    /// By location: a position among the resources, and whether that is a later element of an array.
    named: BTreeMap<i32, (u32, bool)>,
    elements: BTreeMap<i32, Element>,
}

impl Unlisted {
    pub fn new(resources: &[Resource]) -> Self {
        let uniforms = (0..).zip(resources).filter(|(_, resource)| resource.interface == GL_UNIFORM);
        let named = uniforms.filter_map(|(position, uniform)| {
            Some((*uniform.numbers.first()?, (position, uniform.name.ends_with(']'))))
        });
        Self { named: named.collect(), elements: BTreeMap::new() }
    }

    pub fn bytes(&self) -> usize {
        let values = self.elements.values().map(|element| of_vec(&element.bytes)).sum::<usize>();
        block::<Self>(1) + of_tree(&self.named) + of_tree(&self.elements) + values
    }

    pub(super) fn set(&mut self, first: i32, kind: Type, upload: &Upload, budget: &mut Budget) -> Option<()> {
        let values = upload.data.chunks_exact(kind.size()).take(upload.count.min(MAX_LOCATION));
        for (location, value) in (Some(first).filter(|&first| first >= 0)?..i32::MAX).zip(values) {
            if location != first && self.named.get(&location).is_some_and(|&(_, is_later)| !is_later) {
                break;
            }
            let element =
                self.elements.entry(location).or_insert(Element { kind, bytes: Vec::new(), continues: false });
            (element.kind, element.continues) = (kind, element.continues || location != first);
            if element.bytes.len() != value.len() {
                budget.charge(SMALL);
                element.bytes.resize(value.len(), 0);
            }
            upload.store(kind, value, &mut element.bytes);
        }
        Some(())
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Uniform<'_>> {
        self.elements.iter().scan(None, |before: &mut Option<(Type, Option<(u32, u32)>)>, (&location, element)| {
            let array = before.filter(|before| element.continues && before.0 == element.kind);
            let next_of_array = || array?.1.map(|(position, index)| (position, index + 1));
            let origin = self.named.get(&location).map(|&(position, _)| (position, 0)).or_else(next_of_array);
            *before = Some((element.kind, origin));
            let (kind, bytes) = (element.kind, Some(&element.bytes[..]));
            Some(Uniform { kind, location, bytes, continues: array.is_some(), origin })
        })
    }
}
