//! How much memory the journal holds for shaders and programs. A shared value is counted where it is first met.

use glreel_state_model::budget::{Holding, Scale, block, of_resources, of_tree, of_vec};
use glreel_state_model::{Model, ShareGroup};
use glreel_stream::owned::OwnedCall;

use super::{Code, Includes, Link, LinkOption, Options, Origin, Programs};

/// The bytes of a table of includes, without their texts.
pub fn of_names(includes: &Includes) -> usize {
    of_tree(includes) + includes.keys().map(of_vec).sum::<usize>()
}

fn weigh_call(call: &OwnedCall, holding: Holding, scale: &mut Scale) {
    if scale.is_new(call) {
        scale.add(holding, call.bytes());
    }
}

fn weigh_includes(includes: &Includes, scale: &mut Scale) {
    if scale.is_new(&**includes) {
        scale.add(Holding::Shaders, of_names(includes));
        includes.values().for_each(|text| weigh_call(text, Holding::Shaders, scale));
    }
}

impl Code {
    fn weigh(&self, scale: &mut Scale) {
        if scale.is_new(self) {
            scale.add(Holding::Shaders, self.compilation.as_ref().map_or(size_of::<Self>(), OwnedCall::bytes));
            weigh_call(&self.text, Holding::Shaders, scale);
            weigh_includes(&self.includes, scale);
        }
    }
}

impl Options {
    fn own_bytes(&self) -> usize {
        let of_name = |option: &LinkOption| match option {
            LinkOption::Attribute(name) | LinkOption::Output(name) | LinkOption::ActiveVarying(name) => of_vec(name),
            LinkOption::Varyings | LinkOption::Parameter(_) => 0,
        };
        of_tree(&self.calls) + self.calls.keys().map(of_name).sum::<usize>()
    }

    fn weigh_calls(&self, scale: &mut Scale) {
        self.calls.values().for_each(|call| weigh_call(call, Holding::Programs, scale));
    }
}

impl Link {
    /// What it shares with nothing else.
    pub(super) fn own_bytes(&self) -> usize {
        let origin = match &self.origin {
            Origin::Shaders(stages) => of_vec(stages),
            Origin::OneStage(call, _) | Origin::Binary(call, _) => call.bytes(),
        };
        block::<Self>(1) + origin + self.options.own_bytes() + of_resources(self.resources())
    }

    fn weigh(&self, scale: &mut Scale) {
        if !scale.is_new(self) {
            return;
        }
        scale.add(Holding::Programs, self.own_bytes());
        self.options.weigh_calls(scale);
        match &self.origin {
            Origin::Shaders(stages) => stages.iter().flat_map(|stage| &stage.code).for_each(|code| code.weigh(scale)),
            Origin::OneStage(_, includes) => weigh_includes(includes, scale),
            Origin::Binary(_, source) => source.iter().for_each(|(_, link)| link.weigh(scale)),
        }
    }
}

impl Programs {
    pub fn weigh(&mut self, model: &Model, scale: &mut Scale) {
        self.includes.retain(|&group, _| model.share_group(group).is_some_and(ShareGroup::is_alive));
        self.includes.values().for_each(|includes| weigh_includes(includes, scale));
        self.binaries.values().for_each(|link| link.weigh(scale));
        let shaders = self.shaders.bytes(model, |shader| {
            shader.text.iter().for_each(|text| weigh_call(text, Holding::Shaders, scale));
            shader.code.iter().for_each(|code| code.weigh(scale));
            0
        });
        let programs = self.programs.bytes(model, |program| {
            program.options.weigh_calls(scale);
            program.link.iter().chain(program.earlier.iter().map(|(link, _)| link)).for_each(|link| link.weigh(scale));
            program.options.own_bytes() + program.earlier.as_ref().map_or(0, |(_, values)| values.known.bytes())
        });
        scale.add(Holding::Programs, shaders + programs + of_tree(&self.binaries));
    }
}
