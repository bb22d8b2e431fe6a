//! Reads a `GL_TEXTURE_EXTERNAL_OES` texture. Only a GLES shader can see one, so that makes a copy for our own context.

use std::ptr::null;

use glreel_gl_api::Cmd;
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::{self, *};
use glreel_pixels::{Aspect, Format, Image, Layout, Number};
use glreel_stream::event::{ContextRequest, Profile};

use super::access::with_object;
use super::fetch::Fetch;
use super::level::Level;
use super::scratch::{Attached, Temporary};
use super::transfer;
use crate::image::ObjectRef;
use crate::{LiveContexts, LiveName, StoredImage, WhichContext};

/// An external texture answers no questions, so this asks about another of the same format.
fn layout(format: u32) -> Result<Layout, String> {
    let refusal =
        || format!("an external texture is read by a shader, which cannot give {} exactly", enums::label(format));
    if Format::of(format).srgb {
        return Err(refusal());
    }
    let _example = Temporary::texture(GL_TEXTURE_2D);
    let allocate = |(channels, kind)| {
        // SAFETY: there are no pixels, and this context has no unpack buffer.
        unsafe { GL.glTexImage2D(GL_TEXTURE_2D, 0, format as i32, 1, 1, 0, channels, kind, null()) };
        GL.error() == 0
    };
    // GLES takes only the format's own channels and type. All fail for integers, depth and stencil.
    let kinds = [GL_UNSIGNED_BYTE, GL_FLOAT, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT_2_10_10_10_REV];
    let transfers = [GL_RGBA, GL_RGB, GL_RG, GL_RED, GL_BGRA].map(|channels| kinds.map(|kind| (channels, kind)));
    if !transfers.into_iter().flatten().any(allocate) {
        return Err(refusal());
    }
    Level { target: GL_TEXTURE_2D, level: 0 }.layout(Aspect::Color)
}

/// Draws the texture to `target`, in a GLES context that ends afterwards and takes its bindings with it.
fn copy(texture: LiveName, target: &Temporary, size: [u32; 2]) -> Result<(), String> {
    GL.call(Cmd::glBindTexture, &[GL_TEXTURE_EXTERNAL_OES, texture.name()]);
    let preamble = "#version 300 es\n#extension GL_OES_EGL_image_external_essl3 : require";
    let fetch = Fetch { preamble, sampler: "samplerExternalOES", arguments: "at, given", given: 0 };
    let _framebuffer = Temporary::framebuffer(Attached::Renderbuffer(target.name), Aspect::Color)?;
    fetch.draw(Number::Float, size)
}

pub fn read(live: &dyn LiveContexts, texture: ObjectRef, image: &StoredImage) -> Result<Image, String> {
    let size: [u32; 2] = image.width.zip(image.height).ok_or("the capture does not tell its size")?.into();
    let (layout, name, target) = with_object(live, texture, |name| {
        Ok((layout(image.internal_format)?, name, Temporary::renderbuffer(GL_RGBA32F, size)))
    })?;
    let request = ContextRequest { profile: Profile::Es, major: 3, minor: 0, ..Default::default() };
    let gles = WhichContext::Temporary { request, share: Some(texture.context) };
    let copied = live.in_context(gles, || copy(name, &target, size));
    with_object(live, texture, move |_| {
        // The renderbuffer is moved in, so that it is deleted while our context is current.
        let target = target;
        copied.ok_or("the driver makes no GLES 3 context in its share group")??;
        let _framebuffer = Temporary::framebuffer(Attached::Renderbuffer(target.name), Aspect::Color)?;
        transfer::read_fetched(layout, size)
    })
}
