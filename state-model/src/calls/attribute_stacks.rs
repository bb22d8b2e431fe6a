//! `glPushAttrib` and `glPushClientAttrib`, for the state that the model has.

use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::{bindings, framebuffers};
use crate::attribute_stacks::{ClientEntry, PIXEL_BUFFERS, SavedArrays, SavedTextures, ServerEntry};
use crate::settings::{Groups, Saved};
use crate::{ObjectId, Part, Point};
use crate::{binding::Bindings, current::Current, object::State, parameters::Parameters, vertex_array::Arrays};

/// Drivers allow 16. A push in a display list overflows with no recorded error, so there that limit is assumed.
const USUAL_DEPTH: usize = 16;
const MAX_DEPTH: usize = 256;

const ARRAY_BUFFER: Point = Point::Buffer { target: GL_ARRAY_BUFFER };

fn is_texture(point: Point) -> bool {
    matches!(point, Point::Texture { .. })
}

pub fn push(gl: &mut Current, call: &Call) {
    let has = |bit| call.arg::<u32>(0) & bit != 0;
    if gl.context.stacks.server.len() >= if gl.list_depth > 0 { USUAL_DEPTH } else { MAX_DEPTH } {
        return;
    }
    let textures = has(GL_TEXTURE_BIT).then(|| {
        let bound = || gl.context.bindings.iter().filter(|&(point, _)| is_texture(point));
        let ids = bound().map(|(_, binding)| binding.object).chain(gl.context.defaults.iter().copied());
        SavedTextures {
            active_unit: gl.context.active_unit,
            names: bound().map(|(point, binding)| (point, gl.store[binding.object].name)).collect(),
            parameters: ids.filter_map(|id| Some((id, gl.store[id].texture()?.parameters.clone()))).collect(),
        }
    });
    let list_base = has(GL_LIST_BIT).then_some(gl.context.list_base);
    let settings = gl.context.settings.save(Groups::server(call.arg(0)));
    let [draw, read] = [Point::DrawFramebuffer, Point::ReadFramebuffer].map(|point| gl.context.bound(point));
    let draw_buffers = has(GL_COLOR_BUFFER_BIT).then(|| (draw, framebuffers::state(gl, draw).draw_buffers.clone()));
    let read_buffer = has(GL_PIXEL_MODE_BIT).then(|| (read, framebuffers::state(gl, read).read_buffer));
    let (mask, is_listed) = (call.arg(0), gl.list_depth > 0);
    let entry = ServerEntry { mask, is_listed, settings, textures, list_base, draw_buffers, read_buffer };
    gl.charge(entry.bytes());
    gl.context.stacks.server.push(entry);
}

pub fn pop(gl: &mut Current) {
    let Some(entry) = gl.context.stacks.server.pop() else { return };
    gl.context.settings.restore(entry.settings);
    gl.context.list_base = entry.list_base.unwrap_or(gl.context.list_base);
    if let Some((id, buffers)) = entry.draw_buffers.filter(|saved| saved.0 == gl.context.bound(Point::DrawFramebuffer))
    {
        framebuffers::state(gl, id).draw_buffers = buffers;
    }
    if let Some((id, buffer)) = entry.read_buffer.filter(|saved| saved.0 == gl.context.bound(Point::ReadFramebuffer)) {
        framebuffers::state(gl, id).read_buffer = buffer;
    }
    let Some(saved) = entry.textures else { return };
    gl.context.active_unit = saved.active_unit;
    let changed = |point, id| is_texture(point) && !saved.names.contains(&(point, gl.store[id].name));
    gl.context.bindings.points_where(changed).into_iter().for_each(|point| gl.bind(point, None));
    // What was saved is the name, so a texture that was deleted meanwhile comes back as a new, empty one.
    for (point, name) in saved.names {
        if gl.context.bound(point).is_none() {
            bindings::bind(gl, point, name, Part::Whole);
        }
    }
    // A default texture that was not saved had never been touched.
    let untouched = gl.context.defaults.iter().map(|&id| (id, Parameters::default()));
    for (id, parameters) in untouched.chain(saved.parameters) {
        if gl.store.get(id).is_some()
            && let Some(texture) = gl.store[id].texture_mut()
        {
            texture.parameters = parameters;
        }
    }
}

pub fn push_client(gl: &mut Current, call: &Call) {
    let has = |bit| call.arg::<u32>(0) & bit != 0;
    if gl.context.stacks.client.len() >= MAX_DEPTH {
        return;
    }
    let pixel_buffers = has(GL_CLIENT_PIXEL_STORE_BIT).then(|| PIXEL_BUFFERS.map(|point| gl.context.bound(point)));
    let arrays = has(GL_CLIENT_VERTEX_ARRAY_BIT).then(|| {
        let vertex_array = gl.container(Point::VertexArray);
        SavedArrays {
            client_active_unit: gl.context.client_active_unit,
            array_buffer: gl.context.bound(ARRAY_BUFFER),
            vertex_array,
            state: gl.store[vertex_array].state.clone(),
            buffers: gl.store[vertex_array].bindings.clone(),
        }
    });
    let settings = gl.context.settings.save(Groups::client(call.arg(0)));
    let entry = ClientEntry { mask: call.arg(0), settings, pixel_buffers, arrays };
    gl.charge(entry.bytes());
    gl.context.stacks.client.push(entry);
}

fn undeleted(gl: &Current, id: Option<ObjectId>) -> Option<ObjectId> {
    id.filter(|&id| gl.store.get(id).is_some_and(|object| !object.deleted))
}

pub fn pop_client(gl: &mut Current) {
    let Some(entry) = gl.context.stacks.client.pop() else { return };
    gl.context.settings.restore(entry.settings);
    for (point, buffer) in PIXEL_BUFFERS.into_iter().zip(entry.pixel_buffers.into_iter().flatten()) {
        gl.bind(point, undeleted(gl, buffer));
    }
    let Some(saved) = entry.arrays else { return };
    // Popping cannot bring back a deleted vertex array, and Mesa then restores nothing of this group.
    let Some(id) = undeleted(gl, Some(saved.vertex_array)) else { return };
    gl.context.client_active_unit = saved.client_active_unit;
    gl.bind(Point::VertexArray, Some(id).filter(|&id| gl.store[id].name != 0));
    gl.bind(ARRAY_BUFFER, undeleted(gl, saved.array_buffer));
    restore_arrays(gl, id, saved.state, &saved.buffers);
}

fn restore_arrays(gl: &mut Current, id: ObjectId, state: State, buffers: &Bindings) {
    // The old bindings go last, since they may be all that keeps a saved buffer alive.
    let old = std::mem::take(&mut gl.store[id].bindings);
    for (point, binding) in buffers.iter() {
        gl.store.attach(id, point, gl.store.get(binding.object).map(|_| binding));
    }
    gl.store.release_all(old);
    gl.store[id].state = state;
}

/// `glClientAttribDefaultEXT`.
pub fn reset_client(gl: &mut Current, call: &Call) {
    let has = |bit| call.arg::<u32>(0) & bit != 0;
    gl.context.settings.restore(Saved { groups: Groups::client(call.arg(0)), rows: Vec::new() });
    if has(GL_CLIENT_PIXEL_STORE_BIT) {
        PIXEL_BUFFERS.into_iter().for_each(|point| gl.bind(point, None));
    }
    if has(GL_CLIENT_VERTEX_ARRAY_BIT) {
        gl.context.client_active_unit = 0;
        gl.bind(ARRAY_BUFFER, None);
        let id = gl.container(Point::VertexArray);
        restore_arrays(gl, id, State::VertexArray(Arrays::default()), &Bindings::default());
    }
}

pub fn push_and_reset_client(gl: &mut Current, call: &Call) {
    push_client(gl, call);
    reset_client(gl, call);
}
