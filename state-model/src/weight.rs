//! How much memory each part of the model holds.

use glreel_stream::{event::Driver, owned::OwnedCall};

use crate::attribute_stacks::{AttributeStacks, ClientEntry, ServerEntry};
use crate::budget::{Holding, Scale, block, of_resources, of_tree, of_vec};
use crate::program::{Code, Link, Program, Shader, Varyings};
use crate::settings::{Cells, Saved, Settings};
use crate::{Context, Framebuffer, Image, Object, Renderbuffer, Texture, budget};
use crate::{object::State, parameters::Parameters};

impl Object {
    pub(crate) fn weigh(&self, scale: &mut Scale) {
        if let Some(label) = &self.label {
            scale.add(Holding::Labels, block::<u8>(label.len()));
        }
        scale.add(Holding::Objects, self.bindings.bytes() + self.state.bytes());
        match &self.state {
            State::Shader(shader) => {
                shader.source.iter().for_each(|text| weigh_source(text, scale));
                weigh_code(&shader.compiled, scale);
            }
            State::Program(program) => {
                scale.add(Holding::Programs, program.varyings.as_ref().map_or(0, Varyings::bytes));
                program.link.iter().for_each(|link| link.weigh(scale));
            }
            State::Assembly(text) => weigh_source(text, scale),
            State::List(Some(calls)) => scale.add(Holding::DisplayLists, calls.iter().map(OwnedCall::bytes).sum()),
            _ => {}
        }
    }
}

impl State {
    /// Sources, links and listed calls are left out.
    fn bytes(&self) -> usize {
        match self {
            Self::Texture(texture) => {
                block::<Texture>(1) + of_vec(&texture.images) + of_vec(&texture.parameters.values)
            }
            Self::Renderbuffer(_) => block::<Renderbuffer>(1),
            Self::VertexArray(arrays) => budget::of_map(arrays),
            Self::Sampler(parameters) => block::<Parameters>(1) + of_vec(&parameters.values),
            Self::Framebuffer(state) => block::<Framebuffer>(1) + state.draw_buffers.as_ref().map_or(0, of_vec),
            Self::Shader(_) => block::<Shader>(1),
            Self::Program(_) => block::<Program>(1),
            Self::EglImage(_) => block::<Image>(1),
            Self::Plain | Self::Buffer(_) | Self::Feedback(_) | Self::Assembly(_) | Self::List(_) => 0,
        }
    }
}

/// A shader and the programs that have linked it share its text.
fn weigh_source(text: &str, scale: &mut Scale) {
    if scale.is_new(text) {
        scale.add(Holding::Shaders, block::<u8>(text.len()));
    }
}

fn weigh_code(code: &Option<Code>, scale: &mut Scale) {
    if let Some(Code::Source(text)) = code {
        weigh_source(text, scale);
    }
}

impl Varyings {
    pub(crate) fn bytes(&self) -> usize {
        of_vec(&self.names) + self.names.iter().map(|name| block::<u8>(name.len())).sum::<usize>()
    }
}

impl Link {
    /// The sources are left out.
    pub(crate) fn bytes(&self) -> usize {
        let lists = self.shaders.as_ref().map_or(0, of_vec) + self.varyings.as_ref().map_or(0, Varyings::bytes);
        lists + of_resources(&self.resources) + self.uniforms.bytes() + of_tree(&self.block_bindings)
    }

    fn weigh(&self, scale: &mut Scale) {
        scale.add(Holding::Programs, self.bytes());
        self.shaders.iter().flatten().for_each(|shader| weigh_code(&shader.code, scale));
    }
}

impl Context {
    pub(crate) fn weigh(&self, scale: &mut Scale) {
        let own = self.bindings.bytes() + of_vec(&self.defaults) + self.driver.as_ref().map_or(0, of_driver);
        scale.add(Holding::Contexts, own + self.settings.bytes() + self.stacks.bytes());
        self.next_link.iter().for_each(|(_, link)| link.weigh(scale));
        if let Some(list) = &self.compilation {
            scale.add(Holding::DisplayLists, list.calls.iter().map(OwnedCall::bytes).sum());
        }
    }
}

pub(crate) fn of_driver(Driver { vendor, renderer, version, extensions, settings }: &Driver) -> usize {
    let texts = [vendor, renderer, version, extensions].into_iter().chain(settings.0.keys()).chain(settings.0.values());
    of_tree(&settings.0) + texts.map(|text| block::<u8>(text.len())).sum::<usize>()
}

impl Settings {
    fn bytes(&self) -> usize {
        of_vec(&self.rows) + self.rows.iter().map(Cells::bytes).sum::<usize>() + self.matrices.bytes()
    }
}

impl Cells {
    fn bytes(&self) -> usize {
        of_vec(&self.indexed)
    }
}

impl Saved {
    fn bytes(&self) -> usize {
        of_vec(&self.rows) + self.rows.iter().map(|(_, cells)| cells.bytes()).sum::<usize>()
    }
}

impl AttributeStacks {
    fn bytes(&self) -> usize {
        self.server.iter().map(ServerEntry::bytes).chain(self.client.iter().map(ClientEntry::bytes)).sum()
    }
}

impl ServerEntry {
    pub(crate) fn bytes(&self) -> usize {
        let textures = self.textures.as_ref().map_or(0, |saved| {
            let values = saved.parameters.iter().map(|(_, parameters)| of_vec(&parameters.values));
            of_vec(&saved.names) + of_vec(&saved.parameters) + values.sum::<usize>()
        });
        size_of::<Self>() + self.settings.bytes() + textures
    }
}

impl ClientEntry {
    pub(crate) fn bytes(&self) -> usize {
        let arrays = self.arrays.as_ref().map_or(0, |saved| saved.state.bytes() + saved.buffers.bytes());
        size_of::<Self>() + self.settings.bytes() + arrays
    }
}
