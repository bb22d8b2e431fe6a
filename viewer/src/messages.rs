//! What passes between the window and the replay behind it. Text in here is already inert.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use glreel_replay::{Pixels, values};
use glreel_stream::{CallNumber, FrameNumber};

use crate::{ImageKey, Listing, Texel, Thumbnail};

/// Neither method may wait for the replay.
pub trait Backend {
    /// Replaces any wish that is not yet fulfilled.
    fn wish(&self, wish: Wish);
    /// Writes a PNG. `rgba` has the top row first.
    fn save(&self, path: &Path, size: [u32; 2], rgba: &[u8]) -> anyhow::Result<()>;
}

/// What is known before anything is replayed.
pub struct Outline {
    pub file: String,
    /// Not empty. The last frame may be one that never ended.
    pub frames: Vec<Range<u64>>,
    pub start: Wish,
}

/// All that is selected.
#[derive(Clone, Default, PartialEq)]
pub struct Wish {
    pub frame: FrameNumber,
    /// `None` for the frame's last.
    pub call: Option<CallNumber>,
    /// `None` for the render target.
    pub image: Option<ImageKey>,
    pub probe: Option<Probe>,
}

/// A pixel whose history is wanted.
#[derive(Clone, PartialEq)]
pub struct Probe {
    pub frame: FrameNumber,
    pub image: ImageKey,
    /// From the top left.
    pub pixel: [u32; 2],
}

pub enum Update {
    /// What the replay is busy with, or how it came by what is shown.
    Status(String),
    /// Why nothing can be shown of the selected call.
    Failure(String),
    Listing(Arc<Listing>),
    Picture(Picture),
    Moment(Moment),
    Thumbnail(CallNumber, ImageKey, Result<Thumbnail, String>),
    History(Probe, History),
}

/// An image as of a call.
pub struct Picture {
    pub call: CallNumber,
    /// `None` if the call has no render target.
    pub key: Option<ImageKey>,
    pub description: String,
    /// The levels, layers and aspects of its object.
    pub siblings: Vec<ImageKey>,
    /// 0 unless it is multisampled.
    pub samples: u32,
    pub contents: Result<(Pixels, values::range::Range), String>,
}

/// All but the pixels, as of a call.
pub struct Moment {
    pub call: CallNumber,
    /// The call that was shown before, with which `subjects` are compared.
    pub since: Option<CallNumber>,
    pub targets: Vec<Link>,
    /// The textures that are bound.
    pub inputs: Vec<Link>,
    pub groups: Vec<Group>,
    /// The current context comes first, and then those that have changed.
    pub subjects: Vec<Subject>,
    pub programs: Vec<Program>,
    /// How the replay or the model may differ from the captured run.
    pub warnings: Vec<String>,
}

pub struct Link {
    /// Where it is attached or bound.
    pub slot: String,
    pub image: ImageKey,
}

/// A share group, or the surfaces.
pub struct Group {
    pub title: String,
    pub contexts: Vec<Context>,
    pub images: Vec<Entry>,
}

pub struct Context {
    pub title: String,
    pub summary: String,
    pub framebuffers: Vec<Framebuffer>,
}

pub struct Framebuffer {
    pub title: String,
    pub attachments: Vec<Link>,
}

/// A texture, a renderbuffer, or one side of a surface.
pub struct Entry {
    pub title: String,
    pub detail: String,
    /// `None` if it has no storage.
    pub image: Option<ImageKey>,
}

/// A context, surface or object, with its state.
pub struct Subject {
    pub title: String,
    pub summary: String,
    pub is_new: bool,
    pub values: Vec<Value>,
}

#[derive(Clone)]
pub struct Value {
    pub section: &'static str,
    pub name: String,
    pub text: String,
    pub is_initial: bool,
    /// What it was, if it has changed.
    pub was: Option<String>,
}

pub struct Program {
    pub title: String,
    pub uniforms: Vec<Value>,
    /// Each stage, with its lines.
    pub sources: Vec<(String, Vec<String>)>,
}

pub enum History {
    /// The call that has been reached, counted within the frame.
    Progress(usize),
    /// With no call, the value at the frame's start. With no texel, the image lacks the pixel.
    Change(Option<CallNumber>, Option<Texel>),
    End(Result<(), String>),
}
