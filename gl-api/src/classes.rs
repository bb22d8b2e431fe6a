//! The words, enums and commands that go with each class of object.

use crate::{Class, Cmd, enums::*};

/// A row has a class, its noun and its plural, and then whichever of the other columns it has.
macro_rules! classes {
    ($($class:ident $noun:literal $plural:literal
        $(label $label:ident)? $(generate $generate:ident)? $(test $test:ident)? $(delete $delete:ident)?;)*) => {
        impl Class {
            /// Each class in the order of a listing, with its plural as a key of JSON, such as "vertex_arrays".
            pub const ALL: &[(Self, &str)] = &[$((Self::$class, $plural)),*];

            /// The class in lower-case words, such as "vertex array".
            pub const fn noun(self) -> &'static str {
                match self { $(Self::$class => $noun,)* }
            }

            /// The identifier under which `glObjectLabel` takes such an object.
            pub const fn identifier(self) -> Option<u32> {
                match self { $($(Self::$class => Some($label),)?)* _ => None }
            }

            /// The command of the core profile that makes an array of names with no objects yet.
            pub const fn generator(self) -> Option<Cmd> {
                match self { $($(Self::$class => Some(Cmd::$generate),)?)* _ => None }
            }

            /// The command that tells whether a name is of this class.
            pub const fn tester(self) -> Option<Cmd> {
                match self { $($(Self::$class => Some(Cmd::$test),)?)* _ => None }
            }

            /// The command that deletes such objects, if they can be bound or attached.
            pub const fn deleter(self) -> Option<Cmd> {
                match self { $($(Self::$class => Some(Cmd::$delete),)?)* _ => None }
            }
        }
    };
}

classes! {
    Texture "texture" "textures" label GL_TEXTURE generate glGenTextures test glIsTexture delete glDeleteTextures;
    Renderbuffer "renderbuffer" "renderbuffers" label GL_RENDERBUFFER
        generate glGenRenderbuffers test glIsRenderbuffer delete glDeleteRenderbuffers;
    Buffer "buffer" "buffers" label GL_BUFFER generate glGenBuffers test glIsBuffer delete glDeleteBuffers;
    Sampler "sampler" "samplers" label GL_SAMPLER generate glGenSamplers test glIsSampler delete glDeleteSamplers;
    Shader "shader" "shaders" label GL_SHADER test glIsShader delete glDeleteShader;
    Program "program" "programs" label GL_PROGRAM test glIsProgram delete glDeleteProgram;
    Sync "sync" "syncs" test glIsSync;
    DisplayList "display list" "display_lists" label GL_DISPLAY_LIST test glIsList;
    AssemblyProgram "assembly program" "assembly_programs" test glIsProgramARB delete glDeleteProgramsARB;
    FragmentShader "fragment shader" "fragment_shaders" delete glDeleteFragmentShaderATI;
    Path "path" "paths" test glIsPathNV;
    Framebuffer "framebuffer" "framebuffers" label GL_FRAMEBUFFER
        generate glGenFramebuffers test glIsFramebuffer delete glDeleteFramebuffers;
    VertexArray "vertex array" "vertex_arrays" label GL_VERTEX_ARRAY
        generate glGenVertexArrays test glIsVertexArray delete glDeleteVertexArrays;
    Query "query" "queries" label GL_QUERY generate glGenQueries test glIsQuery delete glDeleteQueries;
    Pipeline "pipeline" "pipelines" label GL_PROGRAM_PIPELINE
        generate glGenProgramPipelines test glIsProgramPipeline delete glDeleteProgramPipelines;
    TransformFeedback "transform feedback" "transform_feedbacks" label GL_TRANSFORM_FEEDBACK
        generate glGenTransformFeedbacks test glIsTransformFeedback delete glDeleteTransformFeedbacks;
    Fence "fence" "fences";
    EglImage "EGL image" "egl_images";
}
