//! Which handler each command reaches. Aliases never appear here: only canonical commands do.

use glreel_gl_api::bindings::binds;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};

use super::buffers::By;
use super::{Handler, attribute_stacks, bindings, buffers, lists, names, programs, uniforms};
use crate::Feedback;
use crate::current::name;

pub fn route(canonical: Cmd) -> Option<Handler> {
    let families: [fn(Cmd) -> Option<Handler>; 9] = [
        lifetimes,
        |cmd| binds(cmd).then_some(bindings::apply as Handler),
        texture_images,
        buffers_and_feedback,
        framebuffers_and_renderbuffers,
        arrays,
        programs_and_queries,
        uniforms::route,
        lists_and_stacks,
    ];
    families.into_iter().find_map(|family| family(canonical))
}

fn lifetimes(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glGenBuffers => |gl, call| names::generate(gl, call, Class::Buffer),
        Cmd::glCreateBuffers => |gl, call| names::create(gl, call, Class::Buffer, None),
        Cmd::glDeleteBuffers => |gl, call| names::delete(gl, call, Class::Buffer),
        Cmd::glGenTextures => |gl, call| names::generate(gl, call, Class::Texture),
        Cmd::glCreateTextures => |gl, call| names::create(gl, call, Class::Texture, Some(call.arg(0))),
        Cmd::glDeleteTextures => |gl, call| names::delete(gl, call, Class::Texture),
        Cmd::glGenRenderbuffers => |gl, call| names::generate(gl, call, Class::Renderbuffer),
        Cmd::glCreateRenderbuffers => |gl, call| names::create(gl, call, Class::Renderbuffer, None),
        Cmd::glDeleteRenderbuffers => |gl, call| names::delete(gl, call, Class::Renderbuffer),
        Cmd::glGenFramebuffers => |gl, call| names::generate(gl, call, Class::Framebuffer),
        Cmd::glCreateFramebuffers => |gl, call| names::create(gl, call, Class::Framebuffer, None),
        Cmd::glDeleteFramebuffers => |gl, call| names::delete(gl, call, Class::Framebuffer),
        Cmd::glGenVertexArrays => |gl, call| names::generate(gl, call, Class::VertexArray),
        Cmd::glCreateVertexArrays => |gl, call| names::create(gl, call, Class::VertexArray, None),
        Cmd::glDeleteVertexArrays => |gl, call| names::delete(gl, call, Class::VertexArray),
        Cmd::glGenQueries => |gl, call| names::generate(gl, call, Class::Query),
        Cmd::glCreateQueries => |gl, call| names::create(gl, call, Class::Query, Some(call.arg(0))),
        Cmd::glDeleteQueries => |gl, call| names::delete(gl, call, Class::Query),
        Cmd::glGenProgramPipelines => |gl, call| names::generate(gl, call, Class::Pipeline),
        Cmd::glCreateProgramPipelines => |gl, call| names::create(gl, call, Class::Pipeline, None),
        Cmd::glDeleteProgramPipelines => |gl, call| names::delete(gl, call, Class::Pipeline),
        Cmd::glGenTransformFeedbacks => |gl, call| names::generate(gl, call, Class::TransformFeedback),
        Cmd::glCreateTransformFeedbacks => |gl, call| names::create(gl, call, Class::TransformFeedback, None),
        Cmd::glDeleteTransformFeedbacks => |gl, call| names::delete(gl, call, Class::TransformFeedback),
        // A generated name is a sampler to every command, `glIsSampler` included (GL 4.6 §8.2).
        Cmd::glGenSamplers | Cmd::glCreateSamplers => |gl, call| names::create(gl, call, Class::Sampler, None),
        Cmd::glDeleteSamplers => |gl, call| names::delete(gl, call, Class::Sampler),
        Cmd::glCreateShader => |gl, call| names::create_returned(gl, call, Class::Shader, Some(call.arg(0))),
        Cmd::glCreateProgram => |gl, call| names::create_returned(gl, call, Class::Program, None),
        Cmd::glDeleteShader | Cmd::glDeleteProgram | Cmd::glDeleteObjectARB => {
            |gl, call| names::delete(gl, call, Class::Program)
        }
        Cmd::glFenceSync => |gl, call| names::create_returned(gl, call, Class::Sync, None),
        Cmd::glDeleteSync => |gl, call| names::delete(gl, call, Class::Sync),
        Cmd::glGenProgramsARB => |gl, call| names::generate(gl, call, Class::AssemblyProgram),
        Cmd::glDeleteProgramsARB => |gl, call| names::delete(gl, call, Class::AssemblyProgram),
        Cmd::glGenFencesNV | Cmd::glGenFencesAPPLE => |gl, call| names::generate(gl, call, Class::Fence),
        Cmd::glDeleteFencesNV | Cmd::glDeleteFencesAPPLE => |gl, call| names::delete(gl, call, Class::Fence),
        Cmd::glGenFragmentShadersATI => |gl, call| names::generate_range(gl, call, Class::FragmentShader),
        Cmd::glDeleteFragmentShaderATI => |gl, call| names::delete(gl, call, Class::FragmentShader),
        Cmd::glGenLists => |gl, call| names::generate_range(gl, call, Class::DisplayList),
        Cmd::glDeleteLists => |gl, call| names::delete_range(gl, call, Class::DisplayList),
        Cmd::glGenPathsNV => |gl, call| names::generate_range(gl, call, Class::Path),
        Cmd::glDeletePathsNV => |gl, call| names::delete_range(gl, call, Class::Path),
        Cmd::glPathGlyphsNV => |gl, call| names::create_glyphs(gl, call, 4),
        Cmd::glPathGlyphRangeNV | Cmd::glPathGlyphIndexArrayNV => |gl, call| names::create_glyphs(gl, call, 5),
        Cmd::glPathCommandsNV
        | Cmd::glPathStringNV
        | Cmd::glCopyPathNV
        | Cmd::glInterpolatePathsNV
        | Cmd::glTransformPathNV
        | Cmd::glWeightPathsNV
        | Cmd::glSetFenceNV
        | Cmd::glSetFenceAPPLE => names::create_by_use,
        Cmd::glObjectLabel | Cmd::glLabelObjectEXT => {
            |gl, call| names::label(gl, call, Class::of_kind(call.arg(0)), name(call, 1))
        }
        Cmd::glObjectPtrLabel => |gl, call| names::label(gl, call, Class::Sync, call.arg(0)),
        _ => return None,
    })
}

fn texture_images(cmd: Cmd) -> Option<Handler> {
    use super::texture_storage::*;
    use super::textures::Via::*;
    Some(match cmd {
        Cmd::glTexImage1D => |gl, call| image(gl, call, Target, 1, Source::Pixels),
        Cmd::glTexImage2D => |gl, call| image(gl, call, Target, 2, Source::Pixels),
        Cmd::glTexImage3D => |gl, call| image(gl, call, Target, 3, Source::Pixels),
        Cmd::glMultiTexImage1DEXT => |gl, call| image(gl, call, Unit, 1, Source::Pixels),
        Cmd::glMultiTexImage2DEXT => |gl, call| image(gl, call, Unit, 2, Source::Pixels),
        Cmd::glMultiTexImage3DEXT => |gl, call| image(gl, call, Unit, 3, Source::Pixels),
        Cmd::glTextureImage1DEXT => |gl, call| image(gl, call, NameAndTarget, 1, Source::Pixels),
        Cmd::glTextureImage2DEXT => |gl, call| image(gl, call, NameAndTarget, 2, Source::Pixels),
        Cmd::glTextureImage3DEXT => |gl, call| image(gl, call, NameAndTarget, 3, Source::Pixels),
        Cmd::glCompressedTexImage1D => |gl, call| image(gl, call, Target, 1, Source::Compressed),
        Cmd::glCompressedTexImage2D => compressed_2d,
        Cmd::glCompressedTexImage3D => |gl, call| image(gl, call, Target, 3, Source::Compressed),
        Cmd::glCompressedMultiTexImage1DEXT => |gl, call| image(gl, call, Unit, 1, Source::Compressed),
        Cmd::glCompressedMultiTexImage2DEXT => |gl, call| image(gl, call, Unit, 2, Source::Compressed),
        Cmd::glCompressedMultiTexImage3DEXT => |gl, call| image(gl, call, Unit, 3, Source::Compressed),
        Cmd::glCompressedTextureImage1DEXT => |gl, call| image(gl, call, NameAndTarget, 1, Source::Compressed),
        Cmd::glCompressedTextureImage2DEXT => |gl, call| image(gl, call, NameAndTarget, 2, Source::Compressed),
        Cmd::glCompressedTextureImage3DEXT => |gl, call| image(gl, call, NameAndTarget, 3, Source::Compressed),
        Cmd::glCopyTexImage1D => |gl, call| image(gl, call, Target, 1, Source::Framebuffer),
        Cmd::glCopyTexImage2D => |gl, call| image(gl, call, Target, 2, Source::Framebuffer),
        Cmd::glCopyMultiTexImage1DEXT => |gl, call| image(gl, call, Unit, 1, Source::Framebuffer),
        Cmd::glCopyMultiTexImage2DEXT => |gl, call| image(gl, call, Unit, 2, Source::Framebuffer),
        Cmd::glCopyTextureImage1DEXT => |gl, call| image(gl, call, NameAndTarget, 1, Source::Framebuffer),
        Cmd::glCopyTextureImage2DEXT => |gl, call| image(gl, call, NameAndTarget, 2, Source::Framebuffer),
        Cmd::glTexSubImage1D
        | Cmd::glTexSubImage2D
        | Cmd::glTexSubImage3D
        | Cmd::glCompressedTexSubImage1D
        | Cmd::glCompressedTexSubImage2D
        | Cmd::glCompressedTexSubImage3D
        | Cmd::glCopyTexSubImage1D
        | Cmd::glCopyTexSubImage2D
        | Cmd::glCopyTexSubImage3D => |gl, call| sub_image(gl, call, Target),
        Cmd::glMultiTexSubImage1DEXT
        | Cmd::glMultiTexSubImage2DEXT
        | Cmd::glMultiTexSubImage3DEXT
        | Cmd::glCompressedMultiTexSubImage1DEXT
        | Cmd::glCompressedMultiTexSubImage2DEXT
        | Cmd::glCompressedMultiTexSubImage3DEXT
        | Cmd::glCopyMultiTexSubImage1DEXT
        | Cmd::glCopyMultiTexSubImage2DEXT
        | Cmd::glCopyMultiTexSubImage3DEXT => |gl, call| sub_image(gl, call, Unit),
        Cmd::glTextureSubImage1DEXT
        | Cmd::glTextureSubImage2DEXT
        | Cmd::glTextureSubImage3DEXT
        | Cmd::glCompressedTextureSubImage1DEXT
        | Cmd::glCompressedTextureSubImage2DEXT
        | Cmd::glCompressedTextureSubImage3DEXT
        | Cmd::glCopyTextureSubImage1DEXT
        | Cmd::glCopyTextureSubImage2DEXT
        | Cmd::glCopyTextureSubImage3DEXT => |gl, call| sub_image(gl, call, NameAndTarget),
        Cmd::glTextureSubImage1D
        | Cmd::glTextureSubImage2D
        | Cmd::glTextureSubImage3D
        | Cmd::glCompressedTextureSubImage1D
        | Cmd::glCompressedTextureSubImage2D
        | Cmd::glCompressedTextureSubImage3D
        | Cmd::glCopyTextureSubImage1D
        | Cmd::glCopyTextureSubImage2D
        | Cmd::glCopyTextureSubImage3D => |gl, call| sub_image(gl, call, Name),
        Cmd::glTexStorage1D | Cmd::glTexStorageMem1DEXT => |gl, call| storage(gl, call, Target, 1),
        Cmd::glTexStorage2D | Cmd::glTexStorageMem2DEXT | Cmd::glTexStorageAttribs2DEXT => {
            |gl, call| storage(gl, call, Target, 2)
        }
        Cmd::glTexStorage3D | Cmd::glTexStorageMem3DEXT | Cmd::glTexStorageAttribs3DEXT => {
            |gl, call| storage(gl, call, Target, 3)
        }
        Cmd::glTexStorage2DMultisample | Cmd::glTexStorageMem2DMultisampleEXT => {
            |gl, call| multisample_storage(gl, call, Target, 2)
        }
        Cmd::glTexStorage3DMultisample | Cmd::glTexStorageMem3DMultisampleEXT => {
            |gl, call| multisample_storage(gl, call, Target, 3)
        }
        Cmd::glTextureStorage1DEXT => |gl, call| storage(gl, call, NameAndTarget, 1),
        Cmd::glTextureStorage2DEXT => |gl, call| storage(gl, call, NameAndTarget, 2),
        Cmd::glTextureStorage3DEXT => |gl, call| storage(gl, call, NameAndTarget, 3),
        Cmd::glTextureStorage2DMultisampleEXT => |gl, call| multisample_storage(gl, call, NameAndTarget, 2),
        Cmd::glTextureStorage3DMultisampleEXT => |gl, call| multisample_storage(gl, call, NameAndTarget, 3),
        Cmd::glTextureStorage1D | Cmd::glTextureStorageMem1DEXT => |gl, call| storage(gl, call, Name, 1),
        Cmd::glTextureStorage2D | Cmd::glTextureStorageMem2DEXT => |gl, call| storage(gl, call, Name, 2),
        Cmd::glTextureStorage3D | Cmd::glTextureStorageMem3DEXT => |gl, call| storage(gl, call, Name, 3),
        Cmd::glTextureStorage2DMultisample | Cmd::glTextureStorageMem2DMultisampleEXT => {
            |gl, call| multisample_storage(gl, call, Name, 2)
        }
        Cmd::glTextureStorage3DMultisample | Cmd::glTextureStorageMem3DMultisampleEXT => {
            |gl, call| multisample_storage(gl, call, Name, 3)
        }
        Cmd::glTexImage2DMultisample => |gl, call| multisample_image(gl, call, Target, 2, 1),
        Cmd::glTexImage2DMultisampleCoverageNV => |gl, call| multisample_image(gl, call, Target, 2, 2),
        Cmd::glTextureImage2DMultisampleNV => |gl, call| multisample_image(gl, call, NameAndTarget, 2, 2),
        Cmd::glTextureImage2DMultisampleCoverageNV => |gl, call| multisample_image(gl, call, NameAndTarget, 2, 3),
        Cmd::glTexImage3DMultisample => |gl, call| multisample_image(gl, call, Target, 3, 1),
        Cmd::glTexImage3DMultisampleCoverageNV => |gl, call| multisample_image(gl, call, Target, 3, 2),
        Cmd::glTextureImage3DMultisampleNV => |gl, call| multisample_image(gl, call, NameAndTarget, 3, 2),
        Cmd::glTextureImage3DMultisampleCoverageNV => |gl, call| multisample_image(gl, call, NameAndTarget, 3, 3),
        Cmd::glGenerateMipmap => |gl, call| generate_mipmaps(gl, call, Target),
        Cmd::glGenerateMultiTexMipmapEXT => |gl, call| generate_mipmaps(gl, call, Unit),
        Cmd::glGenerateTextureMipmapEXT => |gl, call| generate_mipmaps(gl, call, NameAndTarget),
        Cmd::glGenerateTextureMipmap => |gl, call| generate_mipmaps(gl, call, Name),
        Cmd::glTexParameteri
        | Cmd::glTexParameteriv
        | Cmd::glTexParameterf
        | Cmd::glTexParameterfv
        | Cmd::glTexParameterIiv
        | Cmd::glTexParameterIuiv
        | Cmd::glTexParameterx
        | Cmd::glTexParameterxv => |gl, call| parameter(gl, call, Target),
        Cmd::glMultiTexParameteriEXT
        | Cmd::glMultiTexParameterivEXT
        | Cmd::glMultiTexParameterfEXT
        | Cmd::glMultiTexParameterfvEXT
        | Cmd::glMultiTexParameterIivEXT
        | Cmd::glMultiTexParameterIuivEXT => |gl, call| parameter(gl, call, Unit),
        Cmd::glTextureParameteriEXT
        | Cmd::glTextureParameterivEXT
        | Cmd::glTextureParameterfEXT
        | Cmd::glTextureParameterfvEXT
        | Cmd::glTextureParameterIivEXT
        | Cmd::glTextureParameterIuivEXT => |gl, call| parameter(gl, call, NameAndTarget),
        Cmd::glTextureParameteri
        | Cmd::glTextureParameteriv
        | Cmd::glTextureParameterf
        | Cmd::glTextureParameterfv
        | Cmd::glTextureParameterIiv
        | Cmd::glTextureParameterIuiv => |gl, call| parameter(gl, call, Name),
        Cmd::glPrioritizeTextures => prioritize,
        Cmd::glSamplerParameteri
        | Cmd::glSamplerParameteriv
        | Cmd::glSamplerParameterf
        | Cmd::glSamplerParameterfv
        | Cmd::glSamplerParameterIiv
        | Cmd::glSamplerParameterIuiv => sampler_parameter,
        Cmd::glTexBuffer | Cmd::glTexBufferRange => |gl, call| buffer(gl, call, Target),
        Cmd::glMultiTexBufferEXT => |gl, call| buffer(gl, call, Unit),
        Cmd::glTextureBufferEXT | Cmd::glTextureBufferRangeEXT => |gl, call| buffer(gl, call, NameAndTarget),
        Cmd::glTextureBuffer | Cmd::glTextureBufferRange => |gl, call| buffer(gl, call, Name),
        Cmd::glTextureView => view,
        Cmd::glEGLImageTargetTexture2DOES => |gl, call| egl_image(gl, call, Target, false),
        Cmd::glEGLImageTargetTexStorageEXT => |gl, call| egl_image(gl, call, Target, true),
        Cmd::glEGLImageTargetTextureStorageEXT => |gl, call| egl_image(gl, call, Name, true),
        _ => return None,
    })
}

fn buffers_and_feedback(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glBufferData => |gl, call| buffers::allocate(gl, call, By::Target, Some(3), false),
        Cmd::glBufferStorage => |gl, call| buffers::allocate(gl, call, By::Target, Some(3), true),
        Cmd::glBufferStorageMemEXT => |gl, call| buffers::allocate(gl, call, By::Target, None, true),
        Cmd::glMapBuffer | Cmd::glMapBufferRange => |gl, call| buffers::map(gl, call, By::Target),
        Cmd::glUnmapBuffer => |gl, call| buffers::unmap(gl, call, By::Target),
        Cmd::glNamedBufferData => |gl, call| buffers::allocate(gl, call, By::Name, Some(3), false),
        Cmd::glNamedBufferStorage => |gl, call| buffers::allocate(gl, call, By::Name, Some(3), true),
        Cmd::glNamedBufferStorageMemEXT => |gl, call| buffers::allocate(gl, call, By::Name, None, true),
        Cmd::glMapNamedBuffer | Cmd::glMapNamedBufferRange => |gl, call| buffers::map(gl, call, By::Name),
        Cmd::glUnmapNamedBuffer => |gl, call| buffers::unmap(gl, call, By::Name),
        Cmd::glBeginTransformFeedback | Cmd::glResumeTransformFeedback => {
            |gl, _| buffers::set_feedback(gl, Feedback::Active)
        }
        Cmd::glPauseTransformFeedback => |gl, _| buffers::set_feedback(gl, Feedback::Paused),
        Cmd::glEndTransformFeedback => |gl, _| buffers::set_feedback(gl, Feedback::Inactive),
        _ => return None,
    })
}

fn framebuffers_and_renderbuffers(cmd: Cmd) -> Option<Handler> {
    use super::framebuffers::*;
    Some(match cmd {
        Cmd::glDrawBuffer | Cmd::glDrawBuffers => |gl, call| draw_buffers(gl, call, By::Target),
        Cmd::glNamedFramebufferDrawBuffer
        | Cmd::glNamedFramebufferDrawBuffers
        | Cmd::glFramebufferDrawBufferEXT
        | Cmd::glFramebufferDrawBuffersEXT => |gl, call| draw_buffers(gl, call, By::Name),
        Cmd::glReadBuffer => |gl, call| read_buffer(gl, call, By::Target),
        Cmd::glNamedFramebufferReadBuffer | Cmd::glFramebufferReadBufferEXT => {
            |gl, call| read_buffer(gl, call, By::Name)
        }
        Cmd::glFramebufferParameteri => |gl, call| parameter(gl, call, By::Target),
        Cmd::glNamedFramebufferParameteri => |gl, call| parameter(gl, call, By::Name),
        Cmd::glFramebufferRenderbuffer => |gl, call| attach_renderbuffer(gl, call, By::Target),
        Cmd::glFramebufferTexture => |gl, call| attach_texture(gl, call, By::Target, Layers::All),
        Cmd::glFramebufferTexture1D | Cmd::glFramebufferTexture2D | Cmd::glFramebufferTexture2DDownsampleIMG => {
            |gl, call| attach_texture(gl, call, By::Target, Layers::Target)
        }
        Cmd::glFramebufferTexture3D => |gl, call| attach_texture(gl, call, By::Target, Layers::TargetAndLayer),
        Cmd::glFramebufferTextureLayer | Cmd::glFramebufferTextureLayerDownsampleIMG => {
            |gl, call| attach_texture(gl, call, By::Target, Layers::Layer)
        }
        Cmd::glFramebufferTextureFaceARB => |gl, call| attach_texture(gl, call, By::Target, Layers::Face),
        Cmd::glFramebufferTexture2DMultisampleEXT | Cmd::glFramebufferTexture2DMultisampleIMG => {
            |gl, call| attach_texture(gl, call, By::Target, Layers::TargetAndSamples)
        }
        Cmd::glFramebufferTextureMultiviewOVR => |gl, call| attach_texture(gl, call, By::Target, Layers::Views),
        Cmd::glFramebufferTextureMultisampleMultiviewOVR => {
            |gl, call| attach_texture(gl, call, By::Target, Layers::SamplesAndViews)
        }
        Cmd::glRenderbufferStorage => |gl, call| renderbuffer_storage(gl, call, By::Target, 0),
        Cmd::glRenderbufferStorageMultisample | Cmd::glRenderbufferStorageMultisampleAdvancedAMD => {
            |gl, call| renderbuffer_storage(gl, call, By::Target, call.arg(1))
        }
        Cmd::glRenderbufferStorageMultisampleCoverageNV => {
            |gl, call| renderbuffer_storage(gl, call, By::Target, call.arg(2))
        }
        Cmd::glNamedFramebufferRenderbuffer => |gl, call| attach_renderbuffer(gl, call, By::Name),
        Cmd::glNamedFramebufferTexture => |gl, call| attach_texture(gl, call, By::Name, Layers::All),
        Cmd::glNamedFramebufferTexture1DEXT | Cmd::glNamedFramebufferTexture2DEXT => {
            |gl, call| attach_texture(gl, call, By::Name, Layers::Target)
        }
        Cmd::glNamedFramebufferTexture3DEXT => |gl, call| attach_texture(gl, call, By::Name, Layers::TargetAndLayer),
        Cmd::glNamedFramebufferTextureLayer => |gl, call| attach_texture(gl, call, By::Name, Layers::Layer),
        Cmd::glNamedFramebufferTextureFaceEXT => |gl, call| attach_texture(gl, call, By::Name, Layers::Face),
        Cmd::glNamedRenderbufferStorage => |gl, call| renderbuffer_storage(gl, call, By::Name, 0),
        Cmd::glNamedRenderbufferStorageMultisample | Cmd::glNamedRenderbufferStorageMultisampleAdvancedAMD => {
            |gl, call| renderbuffer_storage(gl, call, By::Name, call.arg(1))
        }
        Cmd::glNamedRenderbufferStorageMultisampleCoverageEXT => {
            |gl, call| renderbuffer_storage(gl, call, By::Name, call.arg(2))
        }
        Cmd::glEGLImageTargetRenderbufferStorageOES => renderbuffer_from_egl_image,
        _ => return None,
    })
}

fn arrays(cmd: Cmd) -> Option<Handler> {
    use super::vertex_arrays::*;
    Some(match cmd {
        Cmd::glClientActiveTexture => activate_client_unit,
        Cmd::glEnableVertexAttribArray => |gl, call| enable(gl, call, Of::Bound, true),
        Cmd::glEnableVertexArrayAttrib => |gl, call| enable(gl, call, Of::Named, true),
        Cmd::glEnableClientState | Cmd::glEnableClientStateiEXT | Cmd::glEnableClientStateIndexedEXT => {
            |gl, call| enable_fixed(gl, call, Of::Bound, true)
        }
        Cmd::glEnableVertexArrayEXT => |gl, call| enable_fixed(gl, call, Of::Named, true),
        Cmd::glDisableVertexAttribArray => |gl, call| enable(gl, call, Of::Bound, false),
        Cmd::glDisableVertexArrayAttrib => |gl, call| enable(gl, call, Of::Named, false),
        Cmd::glDisableClientState | Cmd::glDisableClientStateiEXT | Cmd::glDisableClientStateIndexedEXT => {
            |gl, call| enable_fixed(gl, call, Of::Bound, false)
        }
        Cmd::glDisableVertexArrayEXT => |gl, call| enable_fixed(gl, call, Of::Named, false),
        Cmd::glVertexAttribPointer => |gl, call| pointer(gl, call, Of::Bound, Numbers::Float),
        Cmd::glVertexArrayVertexAttribOffsetEXT => |gl, call| pointer(gl, call, Of::Named, Numbers::Float),
        Cmd::glVertexAttribFormat => |gl, call| attribute_format(gl, call, Of::Bound, Numbers::Float),
        Cmd::glVertexArrayAttribFormat | Cmd::glVertexArrayVertexAttribFormatEXT => {
            |gl, call| attribute_format(gl, call, Of::Named, Numbers::Float)
        }
        Cmd::glVertexAttribIPointer => |gl, call| pointer(gl, call, Of::Bound, Numbers::Integer),
        Cmd::glVertexArrayVertexAttribIOffsetEXT => |gl, call| pointer(gl, call, Of::Named, Numbers::Integer),
        Cmd::glVertexAttribIFormat => |gl, call| attribute_format(gl, call, Of::Bound, Numbers::Integer),
        Cmd::glVertexArrayAttribIFormat | Cmd::glVertexArrayVertexAttribIFormatEXT => {
            |gl, call| attribute_format(gl, call, Of::Named, Numbers::Integer)
        }
        Cmd::glVertexAttribLPointer => |gl, call| pointer(gl, call, Of::Bound, Numbers::Double),
        Cmd::glVertexArrayVertexAttribLOffsetEXT => |gl, call| pointer(gl, call, Of::Named, Numbers::Double),
        Cmd::glVertexAttribLFormat => |gl, call| attribute_format(gl, call, Of::Bound, Numbers::Double),
        Cmd::glVertexArrayAttribLFormat | Cmd::glVertexArrayVertexAttribLFormatEXT => {
            |gl, call| attribute_format(gl, call, Of::Named, Numbers::Double)
        }
        Cmd::glVertexAttribBinding => |gl, call| attribute_source(gl, call, Of::Bound),
        Cmd::glVertexArrayAttribBinding | Cmd::glVertexArrayVertexAttribBindingEXT => {
            |gl, call| attribute_source(gl, call, Of::Named)
        }
        Cmd::glVertexAttribDivisor | Cmd::glVertexAttribDivisorNV => |gl, call| attribute_divisor(gl, call, Of::Bound),
        Cmd::glVertexArrayVertexAttribDivisorEXT => |gl, call| attribute_divisor(gl, call, Of::Named),
        Cmd::glVertexBindingDivisor => |gl, call| buffer_divisor(gl, call, Of::Bound),
        Cmd::glVertexArrayBindingDivisor | Cmd::glVertexArrayVertexBindingDivisorEXT => {
            |gl, call| buffer_divisor(gl, call, Of::Named)
        }
        Cmd::glBindVertexBuffer => |gl, call| bind_buffer(gl, call, Of::Bound),
        Cmd::glVertexArrayVertexBuffer | Cmd::glVertexArrayBindVertexBufferEXT => {
            |gl, call| bind_buffer(gl, call, Of::Named)
        }
        Cmd::glBindVertexBuffers => |gl, call| bind_buffers(gl, call, Of::Bound),
        Cmd::glVertexArrayVertexBuffers => |gl, call| bind_buffers(gl, call, Of::Named),
        Cmd::glMultiTexCoordPointerEXT => |gl, call| unit_pointer(gl, call, Of::Bound),
        Cmd::glVertexArrayMultiTexCoordOffsetEXT => |gl, call| unit_pointer(gl, call, Of::Named),
        Cmd::glVertexPointer | Cmd::glVertexPointerEXT => {
            |gl, call| fixed_pointer(gl, call, Of::Bound, GL_VERTEX_ARRAY)
        }
        Cmd::glVertexArrayVertexOffsetEXT => |gl, call| fixed_pointer(gl, call, Of::Named, GL_VERTEX_ARRAY),
        Cmd::glNormalPointer | Cmd::glNormalPointerEXT => {
            |gl, call| fixed_pointer(gl, call, Of::Bound, GL_NORMAL_ARRAY)
        }
        Cmd::glVertexArrayNormalOffsetEXT => |gl, call| fixed_pointer(gl, call, Of::Named, GL_NORMAL_ARRAY),
        Cmd::glColorPointer | Cmd::glColorPointerEXT => |gl, call| fixed_pointer(gl, call, Of::Bound, GL_COLOR_ARRAY),
        Cmd::glVertexArrayColorOffsetEXT => |gl, call| fixed_pointer(gl, call, Of::Named, GL_COLOR_ARRAY),
        Cmd::glIndexPointer | Cmd::glIndexPointerEXT => |gl, call| fixed_pointer(gl, call, Of::Bound, GL_INDEX_ARRAY),
        Cmd::glVertexArrayIndexOffsetEXT => |gl, call| fixed_pointer(gl, call, Of::Named, GL_INDEX_ARRAY),
        Cmd::glEdgeFlagPointer | Cmd::glEdgeFlagPointerEXT => {
            |gl, call| fixed_pointer(gl, call, Of::Bound, GL_EDGE_FLAG_ARRAY)
        }
        Cmd::glVertexArrayEdgeFlagOffsetEXT => |gl, call| fixed_pointer(gl, call, Of::Named, GL_EDGE_FLAG_ARRAY),
        Cmd::glTexCoordPointer | Cmd::glTexCoordPointerEXT => {
            |gl, call| fixed_pointer(gl, call, Of::Bound, GL_TEXTURE_COORD_ARRAY)
        }
        Cmd::glVertexArrayTexCoordOffsetEXT => |gl, call| fixed_pointer(gl, call, Of::Named, GL_TEXTURE_COORD_ARRAY),
        Cmd::glSecondaryColorPointer => |gl, call| fixed_pointer(gl, call, Of::Bound, GL_SECONDARY_COLOR_ARRAY),
        Cmd::glVertexArraySecondaryColorOffsetEXT => {
            |gl, call| fixed_pointer(gl, call, Of::Named, GL_SECONDARY_COLOR_ARRAY)
        }
        Cmd::glFogCoordPointer => |gl, call| fixed_pointer(gl, call, Of::Bound, GL_FOG_COORD_ARRAY),
        Cmd::glVertexArrayFogCoordOffsetEXT => |gl, call| fixed_pointer(gl, call, Of::Named, GL_FOG_COORD_ARRAY),
        Cmd::glPointSizePointerOES => |gl, call| fixed_pointer(gl, call, Of::Bound, GL_POINT_SIZE_ARRAY_OES),
        Cmd::glInterleavedArrays => interleaved,
        _ => return None,
    })
}

fn programs_and_queries(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => programs::create_from_source,
        Cmd::glShaderSource => programs::set_source,
        Cmd::glCompileShader | Cmd::glCompileShaderIncludeARB => programs::compile,
        Cmd::glShaderBinary => programs::load_binary,
        Cmd::glProgramParameteri => programs::parameter,
        Cmd::glTransformFeedbackVaryings => programs::set_varyings,
        Cmd::glUniformBlockBinding => |gl, call| uniforms::bind_block(gl, call, GL_UNIFORM_BLOCK),
        Cmd::glShaderStorageBlockBinding => |gl, call| uniforms::bind_block(gl, call, GL_SHADER_STORAGE_BLOCK),
        Cmd::glAttachShader => |gl, call| programs::set_attached(gl, call, true),
        Cmd::glDetachShader => |gl, call| programs::set_attached(gl, call, false),
        Cmd::glLinkProgram => |gl, call| programs::link(gl, call, false),
        Cmd::glProgramBinary => |gl, call| programs::link(gl, call, true),
        Cmd::glUseProgramStages => programs::use_stages,
        Cmd::glActiveShaderProgram => programs::set_active,
        Cmd::glValidateProgramPipeline => names::create_by_use,
        Cmd::glProgramStringARB => |gl, call| programs::set_assembly_text(gl, call, 0),
        Cmd::glNamedProgramStringEXT => |gl, call| programs::set_assembly_text(gl, call, 1),
        Cmd::glLoadProgramNV => |gl, call| programs::load_assembly(gl, call, 1, 0),
        Cmd::glQueryCounter => |gl, call| _ = gl.obtain_for(Class::Query, name(call, 0), GL_TIMESTAMP),
        _ => return None,
    })
}

fn lists_and_stacks(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glBegin => |gl, _| gl.context.between_begin_and_end = true,
        Cmd::glEnd => |gl, _| gl.context.between_begin_and_end = false,
        Cmd::glNewList => lists::open,
        Cmd::glEndList => |gl, _| lists::close(gl),
        Cmd::glListBase => |gl, call| gl.context.list_base = call.arg(0),
        Cmd::glCallList => lists::call_one,
        Cmd::glCallLists => lists::call_many,
        Cmd::glPushAttrib => attribute_stacks::push,
        Cmd::glPopAttrib => |gl, _| attribute_stacks::pop(gl),
        Cmd::glPushClientAttrib => attribute_stacks::push_client,
        Cmd::glPopClientAttrib => |gl, _| attribute_stacks::pop_client(gl),
        Cmd::glClientAttribDefaultEXT => attribute_stacks::reset_client,
        Cmd::glPushClientAttribDefaultEXT => attribute_stacks::push_and_reset_client,
        _ => return None,
    })
}
