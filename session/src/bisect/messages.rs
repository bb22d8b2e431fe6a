//! What a side tells of the step at which it stands.

use std::collections::BTreeMap;

use glreel_pixels::Image;
use serde::{Deserialize, Serialize};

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
    /// The error tells why it cannot be read.
    pub digest: Result<u64, String>,
}

#[derive(Serialize, Deserialize)]
pub enum Contents {
    Image(Image),
    Buffer(#[serde(with = "serde_bytes")] Vec<u8>),
}

impl Contents {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Image(image) => &image.bytes,
            Self::Buffer(bytes) => bytes,
        }
    }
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

#[derive(Clone, Serialize, Deserialize)]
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
    /// By title, what is attached to each framebuffer object of the draw's context, bound or not.
    pub framebuffers: BTreeMap<String, Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct DriverReport {
    pub driver: String,
    pub warnings: Vec<String>,
}
