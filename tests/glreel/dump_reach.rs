//! `dump` reaches every object, selects among them, and leaves the replay as it was.

use insta::assert_snapshot;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::command::{Finished, run};
use crate::support::{Capture, glreel, new_folder};

const WINDOW: &str = "context 1\nwindow 1 1x1\ncurrent 1 on 1\n";

struct Dumped {
    folder: TempDir,
    manifest: Value,
}

fn attempt(calls: &str, options: &[&str]) -> (TempDir, Finished) {
    let (capture, folder) = (Capture::scripted(&format!("{WINDOW}{calls}\nswap 1")), new_folder());
    let finished = run(glreel("dump").arg(capture.path()).args(options).args(["--json", "--out"]).arg(folder.path()));
    (folder, finished)
}

/// Dumps these calls, made in a window of one pixel and followed by a swap.
#[track_caller]
fn dump(calls: &str, options: &[&str]) -> Dumped {
    let (folder, finished) = attempt(calls, options);
    Dumped { folder, manifest: serde_json::from_str(&finished.expect_status(0).stdout).unwrap() }
}

impl Dumped {
    fn entries(&self, list: &str) -> &[Value] {
        self.manifest[list].as_array().unwrap()
    }

    fn bytes(&self, entry: &Value) -> Vec<u8> {
        std::fs::read(self.folder.path().join(entry["file"].as_str().unwrap())).unwrap()
    }

    /// A line for each image of these kinds, with what sets it apart, and its values at 8 bits.
    fn images(&self, kinds: &[&str]) -> String {
        let line = |image: &Value| {
            let mut line = format!("{} {} {}", image["kind"], image["name"], image["aspect"]);
            for key in ["target", "generation", "level", "layer", "sample", "after_call", "used_by"] {
                let value = image[key].to_string();
                if !["null", "0", "[]", "\"GL_TEXTURE_2D\"", "\"back\""].contains(&value.as_str()) {
                    line += &format!(" {key}={value}");
                }
            }
            let png = image::load_from_memory(&self.bytes(image)).unwrap();
            let values = if image["aspect"] == "depth" { png.to_luma8().into_raw() } else { png.into_bytes() };
            format!("{line}: {values:?}\n").replace('"', "")
        };
        self.entries("images")
            .iter()
            .filter(|image| kinds.iter().any(|&kind| image["kind"] == kind))
            .map(line)
            .collect()
    }

    fn objects(&self) -> String {
        self.images(&["texture", "renderbuffer"])
    }

    fn buffers(&self) -> String {
        let line = |buffer: &Value| format!("{} {}: {:?}\n", buffer["name"], buffer["detail"], self.bytes(buffer));
        self.entries("buffers").iter().map(line).collect()
    }
}

/// Leaves bound a texture of one texel.
fn texture(name: u32, value: u8) -> String {
    format!(
        "glBindTexture(GL_TEXTURE_2D, {name})
        glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 1, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [{value}])\n"
    )
}

#[test]
fn every_level_layer_and_face_is_listed_with_its_users() {
    let calls = "glBindTexture(GL_TEXTURE_2D_ARRAY, 1)
        glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_R8, 2, 1, 2)
        glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0, 2, 1, 2, GL_RED, GL_UNSIGNED_BYTE, [1, 2, 3, 4])
        glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 1, 0, 0, 0, 1, 1, 2, GL_RED, GL_UNSIGNED_BYTE, [5, 6])
        glGenTextures(1, [2])
        glTextureView(2, GL_TEXTURE_2D, 1, GL_R8, 1, 1, 1, 1)
        glBindTexture(GL_TEXTURE_1D_ARRAY, 3)
        glTexImage2D(GL_TEXTURE_1D_ARRAY, 0, GL_R8, 1, 2, 0, GL_RED, GL_UNSIGNED_BYTE, [7, 8])
        glBindTexture(GL_TEXTURE_CUBE_MAP, 4)
        glTexImage2D(GL_TEXTURE_CUBE_MAP_NEGATIVE_Y, 0, GL_R8, 1, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [9])
        glBindBuffer(GL_TEXTURE_BUFFER, 1)
        glBufferData(GL_TEXTURE_BUFFER, 5, [10, 11, 12, 13, 14], GL_STATIC_DRAW)
        glBindTexture(GL_TEXTURE_BUFFER, 5)
        glTexBuffer(GL_TEXTURE_BUFFER, GL_RG8, 1)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 1, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [15])
        glBindFramebuffer(GL_FRAMEBUFFER, 3)
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, 1, 0, 1)";
    assert_snapshot!(dump(calls, &[]).objects(), @r"
    texture 1 color target=GL_TEXTURE_2D_ARRAY: [1, 2]
    texture 1 color target=GL_TEXTURE_2D_ARRAY layer=1 used_by=[framebuffer 3 GL_COLOR_ATTACHMENT1]: [3, 4]
    texture 1 color target=GL_TEXTURE_2D_ARRAY level=1: [5]
    texture 1 color target=GL_TEXTURE_2D_ARRAY level=1 layer=1: [6]
    texture 2 color: [6]
    texture 3 color target=GL_TEXTURE_1D_ARRAY: [7]
    texture 3 color target=GL_TEXTURE_1D_ARRAY layer=1: [8]
    texture 4 color target=GL_TEXTURE_CUBE_MAP layer=3: [9]
    texture 5 color target=GL_TEXTURE_BUFFER: [10, 11, 0, 12, 13, 0]
    texture 0 color: [15]
    ");
}

#[test]
fn a_surface_has_both_sides_and_the_group_that_last_drew_to_it() {
    let format = glreel_stream::event::SurfaceFormat {
        red: 8,
        green: 8,
        blue: 8,
        alpha: 8,
        depth: 24,
        stencil: 8,
        double_buffered: true,
        ..Default::default()
    };
    let format = serde_json::to_string(&format).unwrap();
    let calls = format!(
        r#"{{"event": "surface-created", "surface": 2, "kind": "window", "width": 1, "height": 1, "format": {format}}}
        {{"event": "front-buffer-used"}}
        context 2
        current 2 on 2
        glClearColor(1, 0, 0, 1)
        glClear(GL_COLOR_BUFFER_BIT)
        glDrawBuffer(GL_FRONT)
        glClearColor(0, 1, 0, 1)
        glClearDepth(0.2)
        glClearStencil(7)
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)
        current 1 on 1"#
    );
    let dumped = dump(&calls, &[]);
    assert_snapshot!(dumped.images(&["surface"]), @r"
    surface 1 color: [0, 0, 0, 0]
    surface 1 depth: [0]
    surface 1 stencil: [0]
    surface 2 color: [255, 0, 0, 255]
    surface 2 depth: [51]
    surface 2 stencil: [7]
    surface 2 color target=front: [0, 255, 0, 255]
    ");
    assert!(dumped.entries("images").iter().all(|image| image["share_group"] == image["name"]));
}

#[test]
fn deleted_objects_are_read_for_as_long_as_they_are_attached() {
    let calls = format!(
        "glBindFramebuffer(GL_FRAMEBUFFER, 1)
        {}
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0)
        glBindRenderbuffer(GL_RENDERBUFFER, 1)
        glRenderbufferStorage(GL_RENDERBUFFER, GL_R8, 1, 1)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, GL_RENDERBUFFER, 1)
        glDrawBuffer(GL_COLOR_ATTACHMENT1)
        glClearBufferfv(GL_COLOR, 0, [0.2, 0, 0, 0])
        glBindFramebuffer(GL_FRAMEBUFFER, 2)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0)
        {}
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, GL_TEXTURE_2D, 2, 0)
        glBindTexture(GL_TEXTURE_2D, 1)
        glActiveTexture(GL_TEXTURE1)
        glDeleteTextures(2, [1, 1])
        glDeleteRenderbuffers(1, [1])
        # These reach the deleted texture unless it has been detached and unbound.
        glClear(GL_COLOR_BUFFER_BIT)
        {}
        glActiveTexture(GL_TEXTURE0)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 1, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [40])
        swap 1
        glDeleteFramebuffers(1, [1])
        glDeleteTextures(1, [2])",
        texture(1, 10),
        texture(2, 20),
        texture(1, 30),
    );
    assert_snapshot!(dump(&calls, &["--frame", "0"]).objects(), @r"
    texture 1 color: [30]
    texture 1 color generation=1 used_by=[framebuffer 1 GL_COLOR_ATTACHMENT0]: [10]
    texture 2 color used_by=[framebuffer 2 GL_COLOR_ATTACHMENT1]: [20]
    renderbuffer 1 color generation=1 used_by=[framebuffer 1 GL_COLOR_ATTACHMENT1]: [51]
    texture 0 color: [40]
    ");
    assert_eq!(dump(&calls, &[]).objects(), "texture 1 color: [30]\ntexture 0 color: [40]\n");
}

#[test]
fn a_texture_that_another_context_deletes_lives_on_where_it_is_bound() {
    let calls = texture(1, 10) + "context 2 shares 1 es\ncurrent 2\nglDeleteTextures(1, [1])\ncurrent 1 on 1";
    assert_eq!(dump(&calls, &[]).objects(), "texture 1 color generation=1: [10]\n");
}

#[test]
fn samples_are_as_many_as_the_driver_gave() {
    let calls = "glBindRenderbuffer(GL_RENDERBUFFER, 1)
        glRenderbufferStorageMultisample(GL_RENDERBUFFER, 3, GL_R8, 1, 1)
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1)
        glClear(GL_COLOR_BUFFER_BIT)
        glEnable(GL_SAMPLE_MASK)
        glSampleMaski(0, 4)
        glRectf(-1, -1, 1, 1)
        glDeleteFramebuffers(1, [1])";
    assert_eq!(dump(calls, &[]).objects(), "renderbuffer 1 color: [64]\n");
    assert_snapshot!(dump(calls, &["--samples"]).objects(), @r"
    renderbuffer 1 color: [0]
    renderbuffer 1 color sample=1: [0]
    renderbuffer 1 color sample=2: [255]
    renderbuffer 1 color sample=3: [0]
    ");
}

#[test]
fn buffers_are_read_while_mapped_or_deleted() {
    let calls = "glBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferData(GL_ARRAY_BUFFER, 4, [1, 2, 3, 4], GL_STATIC_DRAW)
        glMapBufferRange(GL_ARRAY_BUFFER, 1, 2, GL_MAP_WRITE_BIT) = 4096
        glBindBuffer(GL_ARRAY_BUFFER, 2)
        glBufferStorage(GL_ARRAY_BUFFER, 2, [5, 6], GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT)
        glMapBufferRange(GL_ARRAY_BUFFER, 0, 2, GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT) = 8192
        glGenVertexArrays(1, [1])
        glBindVertexArray(1)
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 3)
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, 2, [7, 8], GL_STREAM_DRAW)
        glBindVertexArray(0)
        glDeleteBuffers(1, [3])";
    assert_snapshot!(dump(calls, &["--buffers"]).buffers(), @r#"
    1 "GL_STATIC_DRAW, mapped": [1, 2, 3, 4]
    2 "immutable, mapped": [5, 6]
    3 "GL_STREAM_DRAW, deleted": [7, 8]
    "#);
    assert_eq!(dump(calls, &[]).buffers(), "");
}

#[test]
fn a_buffer_of_several_pieces_comes_out_whole() {
    let calls = "glBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferData(GL_ARRAY_BUFFER, 0x1000002, NULL, GL_STATIC_DRAW)
        glBufferSubData(GL_ARRAY_BUFFER, 0xfffffe, 4, [1, 2, 3, 4])";
    let dumped = dump(calls, &["--buffers"]);
    assert_eq!(dumped.bytes(&dumped.entries("buffers")[0])[0xfffffe..], [1, 2, 3, 4]);
}

const PROGRAM: &str = r#"glCreateShader(GL_VERTEX_SHADER) = 1
    glShaderSource(1, 1, ["void main() { gl_Position = gl_Vertex; gl_FrontColor = gl_Color; }"], NULL)
    glCompileShader(1)
    glCreateProgram() = 2
    glAttachShader(2, 1)
    glTransformFeedbackVaryings(2, 1, ["gl_Position"], GL_INTERLEAVED_ATTRIBS)
    glLinkProgram(2)
"#;

#[test]
fn a_program_has_its_sources_as_they_were_at_the_link() {
    let calls = PROGRAM.to_owned()
        + r#"glShaderSource(1, 1, ["later"], NULL)
        glBindProgramARB(GL_FRAGMENT_PROGRAM_ARB, 4)
        glProgramStringARB(GL_FRAGMENT_PROGRAM_ARB, GL_PROGRAM_FORMAT_ASCII_ARB, 14, "!!ARBfp1.0 END")"#;
    let dumped = dump(&calls, &["--shaders"]);
    let line = |entry: &Value| format!("{}: {}", entry["file"], String::from_utf8(dumped.bytes(entry)).unwrap());
    let mut lines: Vec<_> = dumped.entries("shaders").iter().map(line).collect();
    lines.sort();
    assert_snapshot!(lines.join("\n"), @r#"
    "group-1-assembly-program-000004.txt": !!ARBfp1.0 END
    "group-1-program-000002-0.vert": void main() { gl_Position = gl_Vertex; gl_FrontColor = gl_Color; }
    "group-1-shader-000001.vert": later
    "#);
}

#[test]
fn selections_add_up_and_each_must_match() {
    let calls = (1..=4).map(|name| texture(name, 0)).collect::<String>()
        + r#"glObjectLabel(GL_TEXTURE, 2, -1, "shadow map")
        glBindRenderbuffer(GL_RENDERBUFFER, 7)
        glRenderbufferStorage(GL_RENDERBUFFER, GL_R8, 1, 1)
        glBindRenderbuffer(GL_RENDERBUFFER, 0)
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 3, 0)"#;
    let names = |options: &[&str]| {
        let dumped = dump(&calls, options);
        let name = |image: &Value| format!("{}{}", &image["kind"].as_str().unwrap()[..1], image["name"]);
        dumped.entries("images").iter().map(name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(&["--texture", "1,3", "--texture", "4", "--renderbuffer", "7"]), "t1 t3 t4 r7");
    assert_eq!(names(&["--label", "shadow*"]), "t2");
    assert_eq!(names(&["--bound"]), "t3 t4 s1 s1 s1");
    for (options, named) in [(["--texture", "1,7"], "--texture 7"), (["--label", "sun*"], "--label `sun*`")] {
        let stderr = attempt(&calls, &options).1.expect_status(2).stderr;
        assert!(stderr.contains(&format!("{named} matches nothing")), "{stderr}");
    }
}

const TRIANGLE: &str = "glBegin(GL_TRIANGLES)\nglVertex2f(-1, -1)\nglVertex2f(3, -1)\nglVertex2f(-1, 3)\nglEnd()\n";

#[test]
fn each_draw_follows_the_targets_through_one_frame() {
    let calls = format!(
        "glClear(GL_COLOR_BUFFER_BIT)
        swap 1
        {}
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0)
        glClear(GL_COLOR_BUFFER_BIT)
        glNewList(1, GL_COMPILE)
        glRectf(-1, -1, 1, 1)
        glEndList()
        glColor3ub(51, 0, 0)
        {TRIANGLE}
        glBlitNamedFramebuffer(1, 0, 0, 0, 1, 1, 0, 0, 1, 1, GL_COLOR_BUFFER_BIT, GL_NEAREST)",
        texture(1, 10)
    );
    assert_snapshot!(dump(&calls, &["--each-draw"]).images(&["texture", "surface"]), @r"
    texture 1 color after_call=9 used_by=[framebuffer 1 GL_COLOR_ATTACHMENT0]: [0]
    texture 1 color after_call=18 used_by=[framebuffer 1 GL_COLOR_ATTACHMENT0]: [51]
    surface 1 color after_call=19: [51, 0, 0, 255]
    surface 1 depth after_call=19: [0]
    surface 1 stencil after_call=19: [0]
    ");
}

#[test]
fn a_point_may_be_within_a_list_but_not_within_a_primitive() {
    let calls = texture(1, 10) + "glNewList(1, GL_COMPILE)\n" + TRIANGLE + "glEndList()\n" + TRIANGLE;
    assert_eq!(dump(&calls, &["--call", "7"]).objects(), "texture 1 color: [10]\n");
    let stderr = attempt(&calls, &["--call", "14"]).1.expect_status(2).stderr;
    assert!(stderr.contains("call 14 leaves a glBegin open"), "{stderr}");
}

#[test]
fn reading_between_draws_changes_nothing_that_follows() {
    let calls = format!(
        "{PROGRAM}
        glUseProgram(2)
        glGenQueries(3, [1, 2, 3])
        glBeginQuery(GL_SAMPLES_PASSED, 3)
        glEndQuery(GL_SAMPLES_PASSED)
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 1)
        glBufferData(GL_PIXEL_PACK_BUFFER, 8, [9, 9, 9, 9, 9, 9, 9, 9], GL_STREAM_READ)
        glPixelStorei(GL_PACK_SKIP_PIXELS, 1)
        glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 2)
        glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, 96, NULL, GL_STREAM_READ)
        glBindBuffer(GL_QUERY_BUFFER, 3)
        glBufferData(GL_QUERY_BUFFER, 8, NULL, GL_STREAM_READ)
        glBeginQuery(GL_SAMPLES_PASSED, 1)
        glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, 2)
        glBeginTransformFeedback(GL_TRIANGLES)
        glEnable(GL_BLEND)
        glBlendFunc(GL_ONE, GL_ONE)
        glColor4ub(10, 20, 30, 40)
        {TRIANGLE}{TRIANGLE}
        glEndTransformFeedback()
        glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN)
        glEndQuery(GL_SAMPLES_PASSED)
        glBeginConditionalRender(3, GL_QUERY_WAIT)
        {TRIANGLE}{TRIANGLE}
        glEndConditionalRender()
        glGetQueryObjectuiv(1, GL_QUERY_RESULT, 0)
        glGetQueryObjectuiv(2, GL_QUERY_RESULT, 4)
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, 0)"
    );
    let (plain, read) = (dump(&calls, &["--buffers"]), dump(&calls, &["--buffers", "--each-draw"]));
    assert_eq!(read.buffers(), plain.buffers());
    let [packed, _, counts] = [0, 1, 2].map(|at| read.bytes(&read.entries("buffers")[at]));
    assert_eq!(packed, [9, 9, 9, 9, 20, 40, 60, 80]);
    assert_eq!(counts, [2, 0, 0, 0, 2, 0, 0, 0]);
    let colors = read.entries("images").iter().filter(|image| image["aspect"] == "color");
    let reds: Vec<_> = colors.map(|image| image::load_from_memory(&read.bytes(image)).unwrap().as_bytes()[0]).collect();
    assert_eq!(reds, [10, 20, 20, 20]);
}

#[test]
fn a_buffer_texture_is_read_while_its_buffer_is_mapped() {
    let calls = "glBindBuffer(GL_TEXTURE_BUFFER, 1)
        glBufferData(GL_TEXTURE_BUFFER, 20, NULL, GL_STATIC_DRAW)
        glBufferSubData(GL_TEXTURE_BUFFER, 16, 4, [1, 2, 3, 4])
        glBindTexture(GL_TEXTURE_BUFFER, 1)
        glTexBufferRange(GL_TEXTURE_BUFFER, GL_R8, 1, 16, 3)
        glMapBuffer(GL_TEXTURE_BUFFER, GL_WRITE_ONLY) = 4096";
    let dumped = dump(calls, &["--buffers"]);
    assert_eq!(dumped.objects(), "texture 1 color target=GL_TEXTURE_BUFFER: [1, 2, 3]\n");
    assert_eq!(dumped.bytes(&dumped.entries("buffers")[0])[16..], [1, 2, 3, 4]);
}

#[test]
fn a_texture_with_a_border_is_written_without_it() {
    let calls = "glBindTexture(GL_TEXTURE_1D, 1)
        glTexImage1D(GL_TEXTURE_1D, 0, GL_LUMINANCE8, 4, 1, GL_LUMINANCE, GL_UNSIGNED_BYTE, [1, 2, 3, 4])";
    assert_eq!(dump(calls, &[]).objects(), "texture 1 color target=GL_TEXTURE_1D: [2, 3]\n");
}
