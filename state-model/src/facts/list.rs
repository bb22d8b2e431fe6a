//! Collects the facts of one subject, and keeps only the questions that its contexts can answer.

use std::cell::RefCell;

use glreel_gl_api::{Class, Cmd, Traits, caps::Caps};
use rustc_hash::FxHashMap;

use crate::fact::{Argument, Fact, Item, Key, Knowledge, Property, Question, Section, Selector, Shape, Subject, Value};
use crate::{Context, Model, Object, ObjectId, Owner, since::Since};

/// What every one of some contexts can do, since any of them may be the one that is asked.
pub struct CommonCaps {
    caps: Vec<Caps>,
    spellings: RefCell<FxHashMap<Cmd, Option<Cmd>>>,
}

impl CommonCaps {
    /// Only the contexts that a driver has described count. Without any, nothing can be asked.
    pub fn of<'a>(contexts: impl IntoIterator<Item = &'a Context>) -> Self {
        let described = contexts.into_iter().filter(|context| context.driver.is_some());
        Self { caps: described.map(Context::caps).collect(), spellings: RefCell::default() }
    }

    fn all(&self, test: impl Fn(&Caps) -> bool) -> bool {
        !self.caps.is_empty() && self.caps.iter().all(test)
    }

    fn spelling(&self, cmd: Cmd) -> Option<Cmd> {
        *self.spellings.borrow_mut().entry(cmd).or_insert_with(|| {
            let usable = |cmd: Cmd| {
                // Assembly programs and display lists are not in the core profile, whatever its version.
                self.all(|caps| caps.supports(cmd) && (caps.fixed_function || !cmd.is(Traits::LEGACY)))
            };
            std::iter::once(cmd).chain(cmd.aliases()).find(|&cmd| usable(cmd))
        })
    }
}

/// The [`Key`] of a fact within the present section.
pub struct Name(Item, Property);

impl From<Property> for Name {
    fn from(property: Property) -> Self {
        Self(Item::Whole, property)
    }
}

impl From<Item> for Name {
    fn from(item: Item) -> Self {
        Self(item, Property::Value)
    }
}

impl Item {
    pub(super) fn with(&self, property: Property) -> Name {
        Name(self.clone(), property)
    }
}

pub struct FactList<'a> {
    pub model: &'a Model,
    pub section: Section,
    caps: &'a CommonCaps,
    subject: Subject,
    facts: &'a mut Vec<Fact>,
}

impl<'a> FactList<'a> {
    pub fn new(model: &'a Model, caps: &'a CommonCaps, subject: Subject, facts: &'a mut Vec<Fact>) -> Self {
        Self { model, section: Section::Identity, caps, subject, facts }
    }

    pub fn has(&self, Since(gl, es, extensions): Since) -> bool {
        self.caps.all(|caps| caps.since(gl, es, extensions))
    }

    pub fn has_fixed_function(&self) -> bool {
        self.caps.all(|caps| caps.fixed_function)
    }

    /// The question, if the state that it asks for exists here.
    pub fn given(&self, since: Since, question: Option<Question>) -> Option<Question> {
        question.filter(|_| self.has(since))
    }

    /// The getter of integers too wide for 32 bits, if there is one, or else the narrow one.
    pub fn widest(&self, wide: Cmd, narrow: Cmd) -> Cmd {
        if self.caps.spelling(wide).is_some() { wide } else { narrow }
    }

    /// The context that has an object to itself.
    pub fn context_of(&self, object: &Object) -> Option<&'a Context> {
        if let Owner::Context(id) = object.owner { self.model.context(id) } else { None }
    }

    fn push(&mut self, name: Name, knowledge: Knowledge, is_initial: bool, question: Option<Question>) {
        let question =
            question.and_then(|question| Some(Question { getter: self.caps.spelling(question.getter)?, ..question }));
        // Untouched state that cannot be asked for is state that the context lacks.
        if question.is_some() || !is_initial {
            self.add(name, knowledge, is_initial, question);
        }
    }

    /// Lists a fact as it is, whatever the context has.
    pub fn add(&mut self, name: Name, knowledge: Knowledge, is_initial: bool, question: Option<Question>) {
        let key = Key { section: self.section, item: name.0, property: name.1 };
        self.facts.push(Fact { subject: self.subject, key, knowledge, is_initial, question });
    }

    pub fn known(&mut self, name: impl Into<Name>, value: Value, is_initial: bool, question: Option<Question>) {
        let count = match &value {
            Value::Booleans(values) => values.len(),
            Value::Integers(values) => values.len(),
            Value::Floats(values) => values.len(),
            Value::Enums(values) => values.len(),
            _ => 1,
        };
        let question = question.map(|question| Question { count, ..question });
        self.push(name.into(), Knowledge::Recorded(value), is_initial, question);
    }

    pub fn changed(&mut self, name: impl Into<Name>, value: Value, question: Option<Question>) {
        self.known(name, value, false, question);
    }

    pub fn unknown(&mut self, name: impl Into<Name>, reason: &'static str, question: Option<Question>) {
        self.push(name.into(), Knowledge::Unknown(reason), false, question);
    }

    /// An integer that begins as 0.
    pub fn number(&mut self, name: impl Into<Name>, value: u64, question: Option<Question>) {
        self.known(name, integer(value as i64), value == 0, question);
    }

    /// A boolean that begins as false.
    pub fn flag(&mut self, name: impl Into<Name>, value: bool, question: Option<Question>) {
        self.known(name, boolean(value), !value, shaped(question, Shape::Booleans));
    }

    pub fn choice(&mut self, name: impl Into<Name>, value: u32, initial: u32, question: Option<Question>) {
        self.known(name, enumerant(value), value == initial, shaped(question, Shape::Enums));
    }

    pub fn binding(&mut self, name: impl Into<Name>, class: Class, id: Option<ObjectId>, question: Option<Question>) {
        let object = id.and_then(|id| self.model.object(id));
        let question = shaped(question, Shape::Name(class));
        self.known(name, Value::Name(class, object.map_or(0, Object::name)), object.is_none(), question);
    }
}

pub fn ask(getter: Cmd, arguments: impl Into<Vec<Argument>>, shape: Shape) -> Option<Question> {
    Some(Question { getter, arguments: arguments.into(), selectors: Vec::new(), shape, count: 1 })
}

/// Asks for an integer, with only numbers as arguments.
pub fn get(getter: Cmd, numbers: &[u32]) -> Option<Question> {
    ask(getter, numbers.iter().copied().map(Argument::Number).collect::<Vec<_>>(), Shape::Integers)
}

/// Asks for an integer of an object, which the first argument picks.
pub fn get_of(getter: Cmd, first: Argument, numbers: &[u32]) -> Option<Question> {
    let mut question = get(getter, numbers)?;
    question.arguments.insert(0, first);
    Some(question)
}

pub fn shaped(question: Option<Question>, shape: Shape) -> Option<Question> {
    question.map(|question| Question { shape, ..question })
}

pub fn through(selectors: &[Selector], question: Option<Question>) -> Option<Question> {
    question.map(|question| Question { selectors: selectors.to_vec(), ..question })
}

pub fn boolean(value: bool) -> Value {
    Value::Booleans(vec![value])
}

pub fn integer(value: impl Into<i64>) -> Value {
    Value::Integers(vec![value.into()])
}

pub fn enumerant(value: u32) -> Value {
    Value::Enums(vec![value])
}
