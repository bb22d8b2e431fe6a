//! What `bisect` and each of its sides say to one another: lines of JSON, and raw bytes after a [`Contents`].

use std::io::{self, BufRead, Write};
use std::ops::Range;

use glreel_compare::Layout;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The first message to a side.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub process: usize,
    pub frame_end: String,
    pub like_apitrace: bool,
    pub device: Option<String>,
    pub core: bool,
    /// The frames to stop in.
    pub frames: Vec<Range<u64>>,
    /// If not, it stops only where a frame ends, with all that the frame wrote.
    pub each_draw: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Answered by an `Option<Step>`.
    Next,
    /// Answered by an [`Explanation`].
    Explain,
    /// The [`Contents`] of a [`Resource`] of this step, by its slot.
    Read(String),
    /// Answered by an [`Account`].
    Account,
}

/// A draw, or the end of a frame.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub call: u64,
    pub frame: u64,
    /// What must be equal for two steps to correspond: the command without its vendor's suffix, or none for an end.
    pub command: Option<String>,
    pub outputs: Vec<Resource>,
}

/// An image or a buffer.
#[derive(Serialize, Deserialize)]
pub struct Resource {
    /// Where it is bound. This pairs it with the other side's, whose name may differ.
    pub slot: String,
    /// Such as "texture 4".
    pub object: String,
    /// Or why it cannot be read.
    pub digest: Result<u64, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Contents {
    /// The size and layout; none for a buffer.
    pub image: Option<([u32; 2], Layout)>,
    pub len: usize,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

/// Where a side stands, in the program's terms.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub call: u64,
    pub frame: u64,
    pub text: String,
    pub debug_groups: Vec<String>,
    pub marker: Option<String>,
    pub programs: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct StateValue {
    /// How the draw reaches the value's owner, which pairs it with the other side's.
    pub slot: String,
    pub object: String,
    pub section: String,
    pub name: String,
    pub text: String,
    pub is_initial: bool,
    pub is_queried: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Explanation {
    pub location: Location,
    pub state: Vec<StateValue>,
    pub inputs: Vec<Resource>,
}

#[derive(Serialize, Deserialize)]
pub struct Account {
    pub driver: String,
    pub warnings: Vec<String>,
}

pub fn send(mut out: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    out.write_all(&line)
}

/// `None` once the other end has closed.
pub fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<Option<T>> {
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line)?;
    Ok(if line.ends_with(b"\n") { Some(serde_json::from_slice(&line)?) } else { None })
}
