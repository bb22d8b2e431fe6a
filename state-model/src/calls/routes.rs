//! Which handler each command reaches. The tables hold only canonical commands.

use std::sync::LazyLock;

use glreel_gl_api::{Class, Cmd, Meaning, bindings::binds, enums::*};

use super::{
    attribute_stacks, bindings, buffers, current_values, lists, matrices, names, programs, settings, textures,
};
use crate::current::{Handler, name, routes};
use crate::{Feedback, Numbers};

/// The handler of a command, unless the command changes nothing that the model has.
#[inline]
pub fn handler(cmd: Cmd) -> Option<Handler> {
    static HANDLERS: LazyLock<Box<[Option<Handler>]>> = LazyLock::new(|| {
        let route = |cmd: Cmd| FAMILIES.iter().find_map(|family| family(cmd.canonical())).or_else(|| creating(cmd));
        Cmd::all().map(route).collect()
    });
    HANDLERS[cmd.index()]
}

const FAMILIES: [fn(Cmd) -> Option<Handler>; 13] = [
    lifetimes,
    |cmd| binds(cmd).then_some(bindings::apply),
    texture_images,
    buffers_and_feedback,
    framebuffers_and_renderbuffers,
    arrays,
    programs_and_queries,
    programs::route_uniform,
    lists_and_stacks,
    settings::route,
    matrices::route,
    current_values::route,
    settings::route_group,
];

/// Any command of `GL_EXT_direct_state_access`, even a query, creates the object that it names.
fn creating(cmd: Cmd) -> Option<Handler> {
    if !cmd.info().providers().any(|provider| provider == "GL_EXT_direct_state_access") {
        return None;
    }
    let has_target = cmd.position("target") == Some(1);
    Some(match cmd.info().params.first()?.meaning {
        Meaning::Name(Class::Texture) if has_target => |gl, call| _ = textures::subject(gl, call),
        Meaning::Name(Class::AssemblyProgram) if has_target => {
            |gl, call| _ = gl.obtain_for(Class::AssemblyProgram, name(call, 0), call.arg(1))
        }
        Meaning::Name(Class::Buffer | Class::Framebuffer | Class::Renderbuffer | Class::VertexArray) => {
            names::create_by_use
        }
        _ => return None,
    })
}

fn lifetimes(cmd: Cmd) -> Option<Handler> {
    routes! { cmd;
        glGenBuffers glGenTextures glGenRenderbuffers glGenFramebuffers glGenVertexArrays glGenQueries
            glGenProgramPipelines glGenTransformFeedbacks glGenProgramsARB glGenFencesNV glGenFencesAPPLE
            => names::generate,
        // `glGenSamplers` creates, as its names are samplers to every command, `glIsSampler` included (GL 4.6 §8.2).
        glCreateBuffers glCreateTextures glCreateRenderbuffers glCreateFramebuffers glCreateVertexArrays glCreateQueries
            glCreateProgramPipelines glCreateTransformFeedbacks glGenSamplers glCreateSamplers => names::create,
        glDeleteBuffers glDeleteTextures glDeleteRenderbuffers glDeleteFramebuffers glDeleteVertexArrays glDeleteQueries
            glDeleteProgramPipelines glDeleteTransformFeedbacks glDeleteSamplers glDeleteShader glDeleteProgram
            glDeleteObjectARB glDeleteSync glDeleteProgramsARB glDeleteFencesNV glDeleteFencesAPPLE
            glDeleteFragmentShaderATI => names::delete,
        glCreateShader => |gl, call| _ = names::create_one(gl, Class::Shader, call.result, Some(call.arg(0))),
        glCreateProgram => |gl, call| _ = names::create_one(gl, Class::Program, call.result, None),
        glFenceSync => |gl, call| _ = names::create_one(gl, Class::Sync, call.result, None),
        glGenFragmentShadersATI => |gl, call| names::generate_range(gl, call, Class::FragmentShader),
        glGenLists => |gl, call| names::generate_range(gl, call, Class::DisplayList),
        glDeleteLists => |gl, call| names::delete_range(gl, call, Class::DisplayList),
        glGenPathsNV => |gl, call| names::generate_range(gl, call, Class::Path),
        glDeletePathsNV => |gl, call| names::delete_range(gl, call, Class::Path),
        glPathGlyphsNV => |gl, call| names::create_glyphs(gl, call, 4),
        glPathGlyphRangeNV glPathGlyphIndexArrayNV => |gl, call| names::create_glyphs(gl, call, 5),
        glPathCommandsNV glPathStringNV glCopyPathNV glInterpolatePathsNV glTransformPathNV glWeightPathsNV glSetFenceNV
            glSetFenceAPPLE => names::create_by_use,
        glObjectLabel glLabelObjectEXT => |gl, call| names::label(gl, call, Class::of_kind(call.arg(0)), name(call, 1)),
        glObjectPtrLabel => |gl, call| names::label(gl, call, Class::Sync, call.arg(0)),
    }
}

fn texture_images(cmd: Cmd) -> Option<Handler> {
    use super::textures::*;
    routes! { cmd;
        glTexImage1D glTexImage2D glTexImage3D glMultiTexImage1DEXT glMultiTexImage2DEXT glMultiTexImage3DEXT
            glTextureImage1DEXT glTextureImage2DEXT glTextureImage3DEXT glCompressedTexImage1D glCompressedTexImage3D
            glCompressedMultiTexImage1DEXT glCompressedMultiTexImage2DEXT glCompressedMultiTexImage3DEXT
            glCompressedTextureImage1DEXT glCompressedTextureImage2DEXT glCompressedTextureImage3DEXT
            glCopyTexImage1D glCopyTexImage2D glCopyMultiTexImage1DEXT glCopyMultiTexImage2DEXT glCopyTextureImage1DEXT
            glCopyTextureImage2DEXT => image,
        glCompressedTexImage2D => compressed_2d,
        glTexSubImage1D glTexSubImage2D glTexSubImage3D glCompressedTexSubImage1D glCompressedTexSubImage2D
            glCompressedTexSubImage3D glCopyTexSubImage1D glCopyTexSubImage2D glCopyTexSubImage3D
            glMultiTexSubImage1DEXT glMultiTexSubImage2DEXT glMultiTexSubImage3DEXT glCompressedMultiTexSubImage1DEXT
            glCompressedMultiTexSubImage2DEXT glCompressedMultiTexSubImage3DEXT glCopyMultiTexSubImage1DEXT
            glCopyMultiTexSubImage2DEXT glCopyMultiTexSubImage3DEXT glTextureSubImage1DEXT glTextureSubImage2DEXT
            glTextureSubImage3DEXT glCompressedTextureSubImage1DEXT glCompressedTextureSubImage2DEXT
            glCompressedTextureSubImage3DEXT glCopyTextureSubImage1DEXT glCopyTextureSubImage2DEXT
            glCopyTextureSubImage3DEXT glTextureSubImage1D glTextureSubImage2D glTextureSubImage3D
            glCompressedTextureSubImage1D glCompressedTextureSubImage2D glCompressedTextureSubImage3D
            glCopyTextureSubImage1D glCopyTextureSubImage2D glCopyTextureSubImage3D => sub_image,
        glTexStorage1D glTexStorageMem1DEXT glTexStorage2D glTexStorageMem2DEXT glTexStorageAttribs2DEXT glTexStorage3D
            glTexStorageMem3DEXT glTexStorageAttribs3DEXT glTextureStorage1DEXT glTextureStorage2DEXT
            glTextureStorage3DEXT glTextureStorage1D glTextureStorageMem1DEXT glTextureStorage2D
            glTextureStorageMem2DEXT glTextureStorage3D glTextureStorageMem3DEXT => storage,
        glTexStorage2DMultisample glTexStorageMem2DMultisampleEXT glTexStorage3DMultisample
            glTexStorageMem3DMultisampleEXT glTextureStorage2DMultisampleEXT glTextureStorage3DMultisampleEXT
            glTextureStorage2DMultisample glTextureStorageMem2DMultisampleEXT glTextureStorage3DMultisample
            glTextureStorageMem3DMultisampleEXT => multisample_storage,
        glTexImage2DMultisample glTextureImage2DMultisampleNV glTexImage3DMultisample glTextureImage3DMultisampleNV
            => |gl, call| multisample_image(gl, call, false),
        glTexImage2DMultisampleCoverageNV glTextureImage2DMultisampleCoverageNV glTexImage3DMultisampleCoverageNV
            glTextureImage3DMultisampleCoverageNV => |gl, call| multisample_image(gl, call, true),
        glGenerateMipmap glGenerateMultiTexMipmapEXT glGenerateTextureMipmapEXT glGenerateTextureMipmap
            => generate_mipmaps,
        glTexParameteri glTexParameteriv glTexParameterf glTexParameterfv glTexParameterIiv glTexParameterIuiv
            glTexParameterx glTexParameterxv glMultiTexParameteriEXT glMultiTexParameterivEXT glMultiTexParameterfEXT
            glMultiTexParameterfvEXT glMultiTexParameterIivEXT glMultiTexParameterIuivEXT glTextureParameteriEXT
            glTextureParameterivEXT glTextureParameterfEXT glTextureParameterfvEXT glTextureParameterIivEXT
            glTextureParameterIuivEXT glTextureParameteri glTextureParameteriv glTextureParameterf glTextureParameterfv
            glTextureParameterIiv glTextureParameterIuiv => parameter,
        glPrioritizeTextures => prioritize,
        glSamplerParameteri glSamplerParameteriv glSamplerParameterf glSamplerParameterfv glSamplerParameterIiv
            glSamplerParameterIuiv => sampler_parameter,
        glTexBuffer glTexBufferRange glMultiTexBufferEXT glTextureBufferEXT glTextureBufferRangeEXT glTextureBuffer
            glTextureBufferRange => buffer,
        glTextureView => view,
        glEGLImageTargetTexture2DOES => |gl, call| egl_image(gl, call, false),
        glEGLImageTargetTexStorageEXT glEGLImageTargetTextureStorageEXT => |gl, call| egl_image(gl, call, true),
    }
}

fn buffers_and_feedback(cmd: Cmd) -> Option<Handler> {
    routes! { cmd;
        glBufferData glNamedBufferData => |gl, call| buffers::allocate(gl, call, Some(3), false),
        glBufferStorage glNamedBufferStorage => |gl, call| buffers::allocate(gl, call, Some(3), true),
        glBufferStorageMemEXT glNamedBufferStorageMemEXT => |gl, call| buffers::allocate(gl, call, None, true),
        glMapBuffer glMapBufferRange glMapNamedBuffer glMapNamedBufferRange => buffers::map,
        glUnmapBuffer glUnmapNamedBuffer => buffers::unmap,
        glBeginTransformFeedback glResumeTransformFeedback => |gl, _| buffers::set_feedback(gl, Feedback::Active),
        glPauseTransformFeedback => |gl, _| buffers::set_feedback(gl, Feedback::Paused),
        glEndTransformFeedback => |gl, _| buffers::set_feedback(gl, Feedback::Inactive),
    }
}

fn framebuffers_and_renderbuffers(cmd: Cmd) -> Option<Handler> {
    use super::framebuffers::*;
    routes! { cmd;
        glDrawBuffer glDrawBuffers glNamedFramebufferDrawBuffer glNamedFramebufferDrawBuffers glFramebufferDrawBufferEXT
            glFramebufferDrawBuffersEXT => draw_buffers,
        glReadBuffer glNamedFramebufferReadBuffer glFramebufferReadBufferEXT => read_buffer,
        glFramebufferParameteri glNamedFramebufferParameteri => parameter,
        glFramebufferRenderbuffer glNamedFramebufferRenderbuffer => attach_renderbuffer,
        glFramebufferTexture glNamedFramebufferTexture glFramebufferTexture1D glFramebufferTexture2D
            glFramebufferTexture3D glNamedFramebufferTexture1DEXT glNamedFramebufferTexture2DEXT
            glNamedFramebufferTexture3DEXT glFramebufferTextureLayer glNamedFramebufferTextureLayer
            glFramebufferTextureFaceARB glNamedFramebufferTextureFaceEXT glFramebufferTexture2DDownsampleIMG
            glFramebufferTextureLayerDownsampleIMG glFramebufferTexture2DMultisampleEXT
            glFramebufferTexture2DMultisampleIMG glFramebufferTextureMultiviewOVR
            glFramebufferTextureMultisampleMultiviewOVR => attach_texture,
        glRenderbufferStorage glNamedRenderbufferStorage => |gl, call| renderbuffer_storage(gl, call, 0),
        glRenderbufferStorageMultisample glRenderbufferStorageMultisampleAdvancedAMD
            glNamedRenderbufferStorageMultisample glNamedRenderbufferStorageMultisampleAdvancedAMD
            => |gl, call| renderbuffer_storage(gl, call, call.arg(1)),
        glRenderbufferStorageMultisampleCoverageNV glNamedRenderbufferStorageMultisampleCoverageEXT
            => |gl, call| renderbuffer_storage(gl, call, call.arg(2)),
        glEGLImageTargetRenderbufferStorageOES => renderbuffer_from_egl_image,
    }
}

fn arrays(cmd: Cmd) -> Option<Handler> {
    use super::vertex_arrays::*;
    routes! { cmd;
        glClientActiveTexture => activate_client_unit,
        glEnableVertexAttribArray glEnableVertexArrayAttrib
            => |gl, call| edit_generic(gl, call, |array, _| array.enabled = true),
        glEnableClientState glEnableClientStateiEXT glEnableClientStateIndexedEXT glEnableVertexArrayEXT
            => |gl, call| enable_fixed(gl, call, true),
        glDisableVertexAttribArray glDisableVertexArrayAttrib
            => |gl, call| edit_generic(gl, call, |array, _| array.enabled = false),
        glDisableClientState glDisableClientStateiEXT glDisableClientStateIndexedEXT glDisableVertexArrayEXT
            => |gl, call| enable_fixed(gl, call, false),
        glVertexAttribPointer glVertexArrayVertexAttribOffsetEXT => |gl, call| pointer(gl, call, Numbers::Float),
        glVertexAttribFormat glVertexArrayAttribFormat glVertexArrayVertexAttribFormatEXT
            => |gl, call| attribute_format(gl, call, Numbers::Float),
        glVertexAttribIPointer glVertexArrayVertexAttribIOffsetEXT => |gl, call| pointer(gl, call, Numbers::Integer),
        glVertexAttribIFormat glVertexArrayAttribIFormat glVertexArrayVertexAttribIFormatEXT
            => |gl, call| attribute_format(gl, call, Numbers::Integer),
        glVertexAttribLPointer glVertexArrayVertexAttribLOffsetEXT => |gl, call| pointer(gl, call, Numbers::Double),
        glVertexAttribLFormat glVertexArrayAttribLFormat glVertexArrayVertexAttribLFormatEXT
            => |gl, call| attribute_format(gl, call, Numbers::Double),
        glVertexAttribBinding glVertexArrayAttribBinding glVertexArrayVertexAttribBindingEXT
            => |gl, call| edit_generic(gl, call, |array, at| array.source = call.arg(at + 1)),
        glVertexAttribDivisor glVertexAttribDivisorNV glVertexArrayVertexAttribDivisorEXT => attribute_divisor,
        glVertexBindingDivisor glVertexArrayBindingDivisor glVertexArrayVertexBindingDivisorEXT
            => |gl, call| edit_generic(gl, call, |array, at| array.divisor = call.arg(at + 1)),
        glBindVertexBuffer glVertexArrayVertexBuffer glVertexArrayBindVertexBufferEXT => bind_buffer,
        glBindVertexBuffers glVertexArrayVertexBuffers => bind_buffers,
        glMultiTexCoordPointerEXT glVertexArrayMultiTexCoordOffsetEXT => unit_pointer,
        glVertexPointer glVertexPointerEXT glVertexArrayVertexOffsetEXT
            => |gl, call| fixed_pointer(gl, call, GL_VERTEX_ARRAY),
        glNormalPointer glNormalPointerEXT glVertexArrayNormalOffsetEXT
            => |gl, call| fixed_pointer(gl, call, GL_NORMAL_ARRAY),
        glColorPointer glColorPointerEXT glVertexArrayColorOffsetEXT
            => |gl, call| fixed_pointer(gl, call, GL_COLOR_ARRAY),
        glIndexPointer glIndexPointerEXT glVertexArrayIndexOffsetEXT
            => |gl, call| fixed_pointer(gl, call, GL_INDEX_ARRAY),
        glEdgeFlagPointer glEdgeFlagPointerEXT glVertexArrayEdgeFlagOffsetEXT
            => |gl, call| fixed_pointer(gl, call, GL_EDGE_FLAG_ARRAY),
        glTexCoordPointer glTexCoordPointerEXT glVertexArrayTexCoordOffsetEXT
            => |gl, call| fixed_pointer(gl, call, GL_TEXTURE_COORD_ARRAY),
        glSecondaryColorPointer glVertexArraySecondaryColorOffsetEXT
            => |gl, call| fixed_pointer(gl, call, GL_SECONDARY_COLOR_ARRAY),
        glFogCoordPointer glVertexArrayFogCoordOffsetEXT => |gl, call| fixed_pointer(gl, call, GL_FOG_COORD_ARRAY),
        glPointSizePointerOES => |gl, call| fixed_pointer(gl, call, GL_POINT_SIZE_ARRAY_OES),
        glInterleavedArrays => interleaved,
    }
}

fn programs_and_queries(cmd: Cmd) -> Option<Handler> {
    routes! { cmd;
        glCreateShaderProgramv glCreateShaderProgramEXT => programs::create_from_source,
        glShaderSource => programs::set_source,
        glCompileShader glCompileShaderIncludeARB => programs::compile,
        glShaderBinary => programs::load_binary,
        glProgramParameteri => programs::parameter,
        glTransformFeedbackVaryings => programs::set_varyings,
        glUniformBlockBinding => |gl, call| programs::bind_block(gl, call, GL_UNIFORM_BLOCK),
        glShaderStorageBlockBinding => |gl, call| programs::bind_block(gl, call, GL_SHADER_STORAGE_BLOCK),
        glAttachShader => |gl, call| programs::set_attached(gl, call, true),
        glDetachShader => |gl, call| programs::set_attached(gl, call, false),
        glLinkProgram => |gl, call| programs::link(gl, call, false),
        glProgramBinary => |gl, call| programs::link(gl, call, true),
        glUseProgramStages => programs::use_stages,
        glActiveShaderProgram => programs::set_active,
        glValidateProgramPipeline => names::create_by_use,
        glProgramStringARB => |gl, call| programs::set_assembly_text(gl, call, 0),
        glNamedProgramStringEXT => |gl, call| programs::set_assembly_text(gl, call, 1),
        glLoadProgramNV => |gl, call| _ = gl.obtain_for(Class::AssemblyProgram, name(call, 1), call.arg(0)),
        glQueryCounter => |gl, call| _ = gl.obtain_for(Class::Query, name(call, 0), GL_TIMESTAMP),
    }
}

fn lists_and_stacks(cmd: Cmd) -> Option<Handler> {
    routes! { cmd;
        glBegin => |gl, _| gl.context.between_begin_and_end = true,
        glEnd => |gl, _| gl.context.between_begin_and_end = false,
        glNewList => lists::open,
        glEndList => |gl, _| lists::close(gl),
        glListBase => |gl, call| gl.context.list_base = call.arg(0),
        glCallList => lists::call_one,
        glCallLists => lists::call_many,
        glPushAttrib => attribute_stacks::push,
        glPopAttrib => |gl, _| attribute_stacks::pop(gl),
        glPushClientAttrib => attribute_stacks::push_client,
        glPopClientAttrib => |gl, _| attribute_stacks::pop_client(gl),
        glClientAttribDefaultEXT => attribute_stacks::reset_client,
        glPushClientAttribDefaultEXT => attribute_stacks::push_and_reset_client,
    }
}

#[test]
fn no_route_is_lost_to_an_alias() {
    // Bindings and current values look up the canonical command themselves.
    for cmd in Cmd::all().filter(|&cmd| !binds(cmd) && current_values::route(cmd).is_none()) {
        assert!(cmd.canonical() == cmd || FAMILIES.iter().all(|family| family(cmd).is_none()), "{cmd:?}");
    }
}
