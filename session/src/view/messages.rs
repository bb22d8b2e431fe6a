//! What passes between the window and the engine. All text in here is already inert.

use std::sync::Arc;

use glreel_pixels::{Image, Thumbnail};
use glreel_stream::{CallNumber, FrameNumber};
use serde::{Deserialize, Serialize};

use super::buffers::{BufferContents, BufferNode, BufferRange};
use super::{editor::EditUpdate, images::ImageKey, lister::CallList, programs::Program};
use crate::explain::{Explanation, pixel::Touch};
use crate::{inputs::Inputs, overlay::Mask, overlay::Overlay, probe::Invocation, probe::Probed};

#[derive(Clone, Default, PartialEq)]
pub struct Selection {
    pub frame: FrameNumber,
    /// `None` for the frame's last call.
    pub call: Option<CallNumber>,
    /// `None` for the render target.
    pub image: Option<ImageKey>,
    pub picked: Option<PickedPixel>,
    pub buffer: Option<BufferRange>,
    /// This and the inputs are of the selected call, if that is a draw.
    pub overlay: Option<Overlay>,
    /// The run of a shader of the selected draw whose values are wanted.
    pub probe: Option<Invocation>,
    pub with_inputs: bool,
    /// Whether the frame is to be explained.
    pub with_explanation: bool,
}

/// A pixel whose history is wanted.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PickedPixel {
    pub frame: FrameNumber,
    pub image: ImageKey,
    /// The column and row, from the top left.
    pub pixel: [u32; 2],
}

#[derive(Serialize, Deserialize)]
pub enum Update {
    /// What the replay is busy with, or how it came by what is shown.
    Status(String),
    /// Why nothing can be shown of the selected call.
    Failure(String),
    /// Why the worker has died. The next selection starts another.
    Crash(String),
    /// The client makes the list, so it never crosses to or from the worker.
    #[serde(skip)]
    Calls(Arc<CallList>),
    #[serde(skip)]
    Edit(EditUpdate),
    /// Everything that follows is of another version of the capture, and all that came before is out of date.
    Switched,
    /// The frame of a call that was looked for, or why there is none.
    Found(CallNumber, Result<FrameNumber, String>),
    Image(ShownImage),
    Buffer(BufferContents),
    Details(CallDetails),
    Thumbnail(CallNumber, ImageKey, Result<Thumbnail, String>),
    History(PickedPixel, HistoryUpdate),
    Explanation(FrameNumber, Result<Explanation, String>),
    Inputs(CallNumber, Result<Box<Inputs>, String>),
    Overlay(CallNumber, Overlay, Result<Mask, String>),
    Probed(CallNumber, Invocation, Result<Box<Probed>, String>),
}

/// An image as of a call.
#[derive(Serialize, Deserialize)]
pub struct ShownImage {
    pub call: CallNumber,
    /// `None` if the call has no render target.
    pub key: Option<ImageKey>,
    /// The label of its object.
    pub label: Option<String>,
    pub description: String,
    /// The levels, layers and aspects of its object.
    pub siblings: Vec<ImageKey>,
    /// 0 unless the image is multisampled.
    pub samples: u32,
    pub contents: Result<(Image, glreel_pixels::Range), String>,
}

/// The bindings, resources and state as of a call.
#[derive(Serialize, Deserialize)]
pub struct CallDetails {
    pub call: CallNumber,
    /// The call that was shown before, with which `objects` are compared.
    pub since: Option<CallNumber>,
    pub targets: Vec<ImageLink>,
    /// The textures that are bound.
    pub inputs: Vec<ImageLink>,
    pub groups: Vec<GroupNode>,
    pub buffers: Vec<BufferNode>,
    pub objects: StateTable,
    pub programs: Vec<Program>,
    /// How the replay or the model may differ from the captured run.
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ImageLink {
    /// Where the image is attached or bound.
    pub slot: String,
    /// The image with its label.
    pub title: String,
    pub image: ImageKey,
}

/// A share group, or the surfaces.
#[derive(Serialize, Deserialize)]
pub struct GroupNode {
    pub title: String,
    pub contexts: Vec<ContextNode>,
    pub images: Vec<ImageNode>,
}

#[derive(Serialize, Deserialize)]
pub struct ContextNode {
    pub title: String,
    pub summary: String,
    pub framebuffers: Vec<FramebufferNode>,
}

#[derive(Serialize, Deserialize)]
pub struct FramebufferNode {
    pub title: String,
    pub attachments: Vec<ImageLink>,
}

/// A texture, a renderbuffer, or one side of a surface.
#[derive(Serialize, Deserialize)]
pub struct ImageNode {
    pub title: String,
    pub detail: String,
    /// `None` if the object has no storage.
    pub image: Option<ImageKey>,
}

/// The state of everything. Most objects agree in most values, so each value is held once.
#[derive(Default, Serialize, Deserialize)]
pub struct StateTable {
    /// The current context comes first, and then those that have changed.
    pub objects: Vec<ObjectState>,
    pub(super) values: Vec<StateValue>,
}

impl StateTable {
    pub fn value(&self, object: &ObjectState, position: usize) -> &StateValue {
        &self.values[object.values[position] as usize]
    }

    pub fn values(&self, object: &ObjectState) -> impl Iterator<Item = &StateValue> {
        object.values.iter().map(|&at| &self.values[at as usize])
    }
}

/// A context, surface or object, with its state.
#[derive(Serialize, Deserialize)]
pub struct ObjectState {
    pub title: String,
    pub summary: String,
    pub is_new: bool,
    /// Positions in the values of its [`StateTable`].
    pub(super) values: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct StateValue {
    pub section: String,
    pub name: String,
    pub text: String,
    pub is_initial: bool,
    /// Whether the text is that of a square matrix, by column.
    pub is_matrix: bool,
    /// The earlier text, if the value has changed.
    pub was: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum HistoryUpdate {
    /// A search that starts afresh tells every touch again.
    Start,
    Touch(Box<Touch>),
    End(Result<(), String>),
}
