//! A call in the form that is compared: no addresses, and identities in place of names.

use std::hash::{Hash, Hasher};
use std::{borrow::Cow, sync::Arc};

use glreel_stream::{Place, Record, owned::OwnedRecord};
use twox_hash::XxHash3_64;

use super::names::Id;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Value {
    Number(u64),
    /// An address, which tells only whether it is null.
    Address {
        is_null: bool,
    },
    /// The hash of data that the record holds.
    Data(u64),
    /// An input that capture did not read, since the call failed.
    Omitted,
    /// An answer that the capture lacks, as a trace may. It differs from nothing.
    Unanswered,
    Object(Id),
    Objects(Vec<Id>),
    /// A location or index that the linker chose, with the name that it stands for if that is known.
    Resource(i32, Option<Arc<str>>),
    /// A field of a window-system call, as JSON.
    Text(String),
    /// What a draw reads from a client array: the type, the components of a vertex, and the values tightly packed.
    Vertices(u32, usize, Vec<u8>),
}

impl Value {
    pub fn data(bytes: &[u8]) -> Self {
        Self::Data(XxHash3_64::oneshot(bytes))
    }

    pub fn objects(&self) -> &[Id] {
        match self {
            Self::Object(id) => std::slice::from_ref(id),
            Self::Objects(ids) => ids,
            _ => &[],
        }
    }

    /// A hash with no numbering in it.
    fn anonymous(&self) -> u64 {
        match self {
            Self::Object(_) | Self::Objects(_) => {
                self.objects().iter().fold(1, |all, id| mix(all, id.is_none().into()))
            }
            Self::Resource(_, Some(name)) => XxHash3_64::oneshot(name.as_bytes()),
            Self::Number(number) | Self::Data(number) => *number,
            other => {
                let mut hasher = std::hash::DefaultHasher::new();
                other.hash(&mut hasher);
                hasher.finish()
            }
        }
    }
}

/// Where the record has the text and the data of an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Parameter(usize),
    Result,
    Error,
    /// The bytes of a write to a mapped buffer.
    Memory,
    /// The value itself says all.
    Value,
}

pub struct Argument {
    pub name: Cow<'static, str>,
    pub source: Source,
    pub value: Value,
}

impl Argument {
    pub fn new(name: impl Into<Cow<'static, str>>, source: Source, value: Value) -> Self {
        Self { name: name.into(), source, value }
    }
}

pub struct Entry {
    pub record: OwnedRecord,
    pub place: Place,
    /// The last of them is the thread.
    pub arguments: Vec<Argument>,
    /// The bound object that the call acts on. It helps to align calls, but only the call that bound it can differ.
    pub subject: Option<Id>,
    /// Whether it hands out the names that it has.
    pub creates: bool,
    /// The hash of the function's name.
    pub function: u64,
    /// The hash of the function and its first argument, which mostly says what is set.
    pub topic: u64,
    /// The hash of all but the identities of objects.
    pub content: u64,
    /// How many bytes of data it holds.
    pub size: u64,
}

impl Entry {
    pub fn new(record: &Record, arguments: Vec<Argument>, subject: Option<Id>, creates: bool) -> Self {
        let function = XxHash3_64::oneshot(function_of(record).as_bytes());
        let hash = |arguments: &[Argument]| arguments.iter().fold(function, |all, it| mix(all, it.value.anonymous()));
        let (topic, content) = (hash(&arguments[..1]), hash(&arguments));
        let recorded = match record {
            Record::Call(call) => {
                let pointers = call.cmd.info().params.iter().enumerate().filter(|(_, param)| param.is_pointer());
                pointers.map(|(at, _)| call.pointer(at).size()).sum()
            }
            Record::Memory(memory) => memory.data.size(),
            _ => 0,
        };
        let gathered = |it: &Argument| if let Value::Vertices(.., bytes) = &it.value { bytes.len() as u64 } else { 0 };
        let size = recorded + arguments.iter().map(gathered).sum::<u64>();
        let (record, place) = (OwnedRecord::new(record), record.place());
        Self { record, place, arguments, subject, creates, function, topic, content, size }
    }

    /// Every object that it involves, and its thread.
    pub fn objects(&self) -> impl Iterator<Item = Id> {
        self.arguments.iter().flat_map(|argument| argument.value.objects()).copied().chain(self.subject)
    }
}

/// What no function did has words in its place.
pub fn function_of<'a>(record: &'a Record) -> &'a str {
    record.function().unwrap_or_else(|| match record {
        Record::Event(record) => super::events::observation(&record.event).unwrap_or_default(),
        _ => "write to a mapped buffer",
    })
}

/// Equal hashes are taken for equal calls, so a weak hash such as the maps' own would not do.
pub fn mix(hash: u64, next: u64) -> u64 {
    XxHash3_64::oneshot(bytemuck::bytes_of(&[hash, next]))
}
