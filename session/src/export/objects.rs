//! Gives each captured object a variable, which holds the name that the driver gives it when the program runs.

use glreel_gl_api::{Class, Cmd, Len, Meaning, Pass, Scalar, Traits};
use glreel_inspect::lookup::names_in;
use glreel_state_model::{Context, Owner, ShareGroupId};
use glreel_stream::{Call, event::ContextId};
use rustc_hash::FxHashMap;

use super::{Exporter, c_text, problems::Skip, source::Variable};

/// A captured name in its namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub owner: Owner,
    pub class: Class,
    pub name: u64,
}

impl Key {
    pub fn new(context: &Context, class: Class, name: u64) -> Self {
        // Shaders and programs draw their names from one pool.
        let class = if class == Class::Shader { Class::Program } else { class };
        // The registry declares a few 32-bit names as signed.
        let name = if is_address(class) { name } else { name & u64::from(u32::MAX) };
        Self { owner: Owner::of(class, context.id(), context.share_group()), class, name }
    }

    pub fn of_image(image: u64) -> Self {
        Self { owner: Owner::Process, class: Class::EglImage, name: image }
    }

    /// Mesa shares framebuffers within a group, as `GL_EXT_framebuffer_object` asks, so the group knows them too.
    fn in_group(self, context: &Context) -> Option<Self> {
        (self.class == Class::Framebuffer).then(|| Self { owner: Owner::ShareGroup(context.share_group()), ..self })
    }
}

fn is_address(class: Class) -> bool {
    matches!(class, Class::Sync | Class::EglImage)
}

/// Whether programs choose these names themselves. The driver is never asked for one, so each can keep its number.
pub fn keeps_its_number(class: Class) -> bool {
    matches!(class, Class::DisplayList | Class::AssemblyProgram | Class::FragmentShader | Class::Path | Class::Fence)
}

/// The position of the array that a command fills with new names, their class, and the position of their count.
fn new_name_array(cmd: Cmd) -> Option<(usize, Class, usize)> {
    cmd.info().params.iter().enumerate().find_map(|(at, param)| match (param.meaning, param.pass) {
        (Meaning::Name(class), Pass::Out(Len::Arg(count, _))) if cmd.is(Traits::CREATES) => {
            Some((at, class, count.into()))
        }
        _ => None,
    })
}

/// The objects that a call hands out.
pub fn created_names(call: &Call) -> Vec<(Class, u64)> {
    let mut names = match (call.cmd.info().result.meaning, new_name_array(call.cmd)) {
        (_, Some((at, class, _))) => call.elements(at).map(|name| (class, name)).collect(),
        (Meaning::Name(class), _) if call.cmd.is(Traits::CREATES) => vec![(class, call.result)],
        _ => Vec::new(),
    };
    names.retain(|&(_, name)| name != 0);
    names
}

#[derive(Default)]
pub struct Objects {
    /// The variable of each name that is in use, and whether that name was used with no call to make it.
    live: FxHashMap<Key, (Variable, bool)>,
}

impl Objects {
    pub fn get(&self, key: Key) -> Option<&Variable> {
        self.live.get(&key).map(|(variable, _)| variable)
    }

    pub fn find(&self, context: &Context, class: Class, name: u64) -> Option<&Variable> {
        let key = Key::new(context, class, name);
        self.get(key).or_else(|| self.get(key.in_group(context)?))
    }

    pub fn forget(&mut self, key: Key) {
        self.live.remove(&key);
    }
}

impl Exporter<'_> {
    /// Gives an object its variable, and gives the name of that. `made_at` is the record that makes the object.
    pub(super) fn declare(&mut self, key: Key, class: Class, made_at: Option<u64>) -> String {
        let own_name = match (self.survey.labels.get(&(key, made_at)), key.owner) {
            (Some(label), _) => label.clone(),
            _ if is_address(class) => "object".to_owned(),
            (_, Owner::ShareGroup(ShareGroupId(group @ 2..))) => format!("{}_of_group_{group}", key.name),
            (_, Owner::Context(ContextId(context @ 2..))) => format!("{}_of_context_{context}", key.name),
            _ => key.name.to_string(),
        };
        let kind = c_text::type_name(if is_address(class) { Scalar::Address } else { Scalar::U32 });
        let variable =
            self.source.variable(kind, format!("{}_{own_name}", c_text::words(class.noun())), format!("{key:?}"));
        let in_group = self.context().ok().and_then(|context| key.in_group(context));
        for key in in_group.into_iter().chain([key]) {
            self.objects.live.insert(key, (variable.clone(), made_at.is_none()));
        }
        self.pinned.forget(key);
        if self.survey.reused_after_listing.contains(&key) && !self.keeps_name(class) {
            let reason = "a display list holds a name that passes to a later object, but here it keeps the earlier one";
            self.report(&format!("{} {}", class.noun(), key.name), reason);
        }
        self.source.mention(&variable)
    }

    fn keeps_name(&self, class: Class) -> bool {
        class == Class::Texture && self.survey.keeps_texture_names
    }

    /// The expression for a name that a call takes.
    pub(super) fn object(&mut self, call: &Call, class: Class, name: u64) -> Result<String, Skip> {
        if name == 0 || keeps_its_number(class) {
            return Ok(if is_address(class) { "NULL".to_owned() } else { (name as u32).to_string() });
        }
        let context = self.context()?;
        if let Some(variable) = self.objects.find(context, class, name).cloned() {
            return Ok(self.source.mention(&variable));
        }
        let is_array = call.cmd.info().params.iter().any(|param| param.is_pointer());
        let generator = class.generator().map(|cmd| context.caps().spelling(cmd).unwrap_or(cmd));
        let key = Key::new(context, class, name);
        match generator {
            _ if class == Class::EglImage && call.cmd == Cmd::glEGLImageTargetTexture2DOES => {
                Err(Skip::no_effect("its image comes from outside GL, and an upload stands for it"))
            }
            _ if class == Class::EglImage => Err(Skip::because("its EGL image comes from outside GL")),
            // A name that meant nothing to the captured driver must mean nothing to this one.
            _ if call.cmd.is(Traits::DELETES) || call.error != 0 => match is_array && !is_address(class) {
                true => Ok(format!("{:#x}", u32::MAX)),
                false => Err(Skip::no_effect("it names no object")),
            },
            // Outside the core profile, a program may use a name that it never generated.
            Some(generator) => {
                let variable = self.declare(key, class, None);
                self.generate(generator, vec!["1".to_owned(), format!("&{variable}")], key, &variable);
                Ok(variable)
            }
            None => Err(Skip::because(format!("it names a {} that no recorded call made", class.noun()))),
        }
    }

    fn generate(&mut self, cmd: Cmd, arguments: Vec<String>, key: Key, variable: &str) {
        let statement = match self.keeps_name(key.class) {
            true => format!("{variable} = {};", key.name),
            false => self.source.call(cmd, &arguments) + ";",
        };
        self.source.line(statement);
    }

    /// Writes a call that fills an array with names as one call for each variable. False for any other call.
    pub(super) fn generate_each(&mut self, call: &Call) -> Result<bool, Skip> {
        let Some((at, class, count)) = new_name_array(call.cmd) else { return Ok(false) };
        for (_, name) in created_names(call) {
            let key = Key::new(self.context()?, class, name);
            // A display list may have named the object before it was generated.
            let is_generator = class.generator() == Some(call.cmd.canonical());
            if is_generator && self.objects.live.get(&key).is_some_and(|&(_, is_adopted)| is_adopted) {
                continue;
            }
            let variable = self.declare(key, class, Some(self.record));
            let argument = |position| match position {
                _ if position == at => format!("&{variable}"),
                _ if position == count => "1".to_owned(),
                _ => self.value(call, position),
            };
            let arguments = (0..call.args().slots.len()).map(argument).collect();
            self.generate(call.cmd, arguments, key, &variable);
        }
        Ok(true)
    }

    /// The name of a shader or program stays valid for as long as it is in use, and is never chosen by a program.
    pub(super) fn forget_deleted(&mut self, call: &Call) -> Result<(), Skip> {
        for (_, class, name) in names_in(*call).filter(|name| !matches!(name.1, Class::Shader | Class::Program)) {
            let context = self.context()?;
            let key = Key::new(context, class, name);
            key.in_group(context).into_iter().chain([key]).for_each(|key| self.objects.forget(key));
        }
        Ok(())
    }
}
