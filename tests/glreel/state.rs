//! `state`, on captures that are written from text.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::command::{Finished, run};
use crate::support::{Capture, glreel};

const PROGRAM: &str = r#"
    context 1
    destroy 1
    context 2
    window 1 64x48
    current 2 on 1
    glGenTextures(1, [1])
    glBindTexture(GL_TEXTURE_2D, 1)
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
    swap 1
    glBlendFunc(GL_ZERO, GL_ONE)
    glBindTexture(GL_TEXTURE_3D, 1) ! GL_INVALID_OPERATION
    glClear(GL_COLOR_BUFFER_BIT)
    swap 1
    glDeleteTextures(1, [1])
    current none
    destroy 2"#;

/// Runs a command on a capture of these lines. Only `--live`, `--audit` and `replay` get a driver.
pub fn on_script(command: &str, script: &str, options: &[&str]) -> Finished {
    let capture = Capture::scripted(script);
    let mut glreel = glreel(command);
    if command != "replay" && !options.contains(&"--live") && !options.contains(&"--audit") {
        glreel.env("__EGL_VENDOR_LIBRARY_FILENAMES", "/dev/null");
    }
    run(glreel.current_dir(capture.path().parent().unwrap()).arg("scene.reel").args(options))
}

fn text(script: &str, options: &[&str]) -> String {
    on_script("state", script, options).expect_status(0).stdout
}

fn report(script: &str, options: &[&str]) -> Value {
    serde_json::from_str(&text(script, &[options, &["--json"]].concat())).unwrap()
}

fn value<'a>(subject: &'a Value, name: &str) -> &'a Value {
    subject["values"].as_array().unwrap().iter().find(|value| value["name"] == name).expect(name)
}

#[test]
fn the_tree_shows_what_is_not_initial() {
    assert_snapshot!(text(PROGRAM, &["--frame", "last"]), @r#"
    As of the end of frame 1, after call 13

    context 1: compatibility profile, share group 1, never current, deleted

    context 2: compatibility profile, share group 2, current on thread 0, draws to surface 1
      bindings
        unit 0 GL_TEXTURE_BINDING_2D  recorded  texture 1
      blending
        GL_BLEND_SRC_RGB    recorded  GL_ZERO
        GL_BLEND_DST_RGB    recorded  GL_ONE
        GL_BLEND_SRC_ALPHA  recorded  GL_ZERO
        GL_BLEND_DST_ALPHA  recorded  GL_ONE

    share group 1: gone with its last context

    share group 2: context 2
      texture 1: GL_TEXTURE_2D
        parameters
          GL_TEXTURE_MIN_FILTER  recorded  GL_NEAREST
        storage
          level 0  recorded  GL_TEXTURE_WIDTH 4, GL_TEXTURE_HEIGHT 2, GL_TEXTURE_INTERNAL_FORMAT GL_RGBA8

    surface 1: 64x48 window, RGBA 8/8/8/8, depth 24, stencil 8
    "#);
    assert!(text(PROGRAM, &["--frame", "last", "--all"]).contains("GL_DEPTH_FUNC"));
}

#[test]
fn json_lists_deleted_contexts_empty_classes_and_marks() {
    let state = report(PROGRAM, &["--frame", "0"]);
    let identity = |context: &Value| json!([context["id"], context["deleted"], context["share_group"]]);
    let contexts: Vec<_> = state["contexts"].as_array().unwrap().iter().map(identity).collect();
    assert_eq!(contexts, [json!([1, true, 1]), json!([2, false, 2])]);
    let group = &state["share_groups"][1];
    assert_eq!(json!([group["id"], group["textures"][0]["name"], group["renderbuffers"]]), json!([2, 1, []]));
    let depth = value(&state["contexts"][1], "GL_DEPTH_FUNC");
    assert_eq!(json!([depth["mark"], depth["value"], depth["initial"]]), json!(["recorded", "GL_LESS", true]));
}

#[test]
fn each_way_to_name_a_point_stops_there() {
    let points: [&[&str]; 6] = [
        &[],
        &["--frame", "0"],
        &["--call", "6"],
        &["--break", "glTex*"],
        &["--break", "egl*Buffers"],
        &["--break-on-error"],
    ];
    assert_snapshot!(points.map(|point| text(PROGRAM, point).lines().next().unwrap().to_owned()).join("\n"), @r#"
    As of the end of the capture, after call 16
    As of the end of frame 0, after call 9
    As of just after call 6 in frame 0
    As of just before call 7 in frame 0: glTexImage2D(target = GL_TEXTURE_2D, level = 0, internalformat = GL_RGBA8, width = 4, height = 2, border = 0, format = GL_RGBA, type = GL_UNSIGNED_BYTE, pixels = NULL)
    As of just before call 9 in frame 0: eglSwapBuffers(surface = 1)
    As of just before call 11 in frame 1: glBindTexture(target = GL_TEXTURE_3D, texture = 1) ! GL_INVALID_OPERATION
    "#);
    assert_eq!(report(PROGRAM, &["--break", "glGenTextures"])["share_groups"][1]["textures"], json!([]));
}

#[test]
fn a_point_that_never_comes_is_an_error() {
    let cases: [&[&str]; 6] = [
        &["--break", "glDraw*"],
        &["--call", "99"],
        &["--frame", "0", "--break-on-error"],
        &["--history", "texture:9"],
        &["--history", "picture:1"],
        &["--audit", "--call", "16"],
    ];
    assert_snapshot!(cases.map(|options| on_script("state", PROGRAM, options).expect_status(2).stderr).concat(), @r#"
    glreel: scene.reel: no call matches `glDraw*`, so there is nowhere to break
    glreel: scene.reel: call 99 is out of range: the capture has calls 0 to 16
    glreel: scene.reel: no call of frame 0 raised an error, so there is nowhere to break
    glreel: scene.reel: there had been no texture 9 as of the end of the capture, after call 16
    glreel: invalid value 'picture:1' for '--history <CLASS:NAME>': the classes are texture, renderbuffer, buffer, sampler, shader, program, sync, display-list, assembly-program, fragment-shader, path, framebuffer, vertex-array, query, pipeline, transform-feedback, fence, egl-image; see --help
    glreel: scene.reel: nothing could be compared as of just after call 16 in frame 2: no context is alive; choose another --frame or --call
    "#);
}

#[test]
fn a_diff_shows_what_came_changed_and_went() {
    let diffs = [["--diff", "5", "--call", "6"], ["--diff", "7", "--frame", "1"], ["--diff", "14", "--call", "13"]];
    assert_snapshot!(diffs.map(|options| text(PROGRAM, &options)).join("\n"), @r#"
    As of just after call 6 in frame 0
    Changes since just after call 5 in frame 0
    ~ context 2
        unit 0 GL_TEXTURE_BINDING_2D: (unset) -> texture 1
    ~ texture 1 in share group 2: (only a generated name) -> (GL_TEXTURE_2D)

    As of the end of frame 1, after call 13
    Changes since just after call 7 in frame 0
    ~ context 2
        GL_BLEND_SRC_RGB: GL_ONE -> GL_ZERO
        GL_BLEND_DST_RGB: GL_ZERO -> GL_ONE
        GL_BLEND_SRC_ALPHA: GL_ONE -> GL_ZERO
        GL_BLEND_DST_ALPHA: GL_ZERO -> GL_ONE
    ~ texture 1 in share group 2
        GL_TEXTURE_MIN_FILTER: (unset) -> GL_NEAREST

    As of just after call 14 in frame 2
    Changes since just after call 13 in frame 1
    - texture 1 in share group 2: GL_TEXTURE_2D
    ~ context 2
        unit 0 GL_TEXTURE_BINDING_2D: texture 1 -> (unset)
    "#);
}

#[test]
fn a_history_keeps_apart_the_objects_that_had_a_name() {
    let script = "
        context 1
        current 1
        glGenTextures(2, [4, 5])
        glBindTexture(GL_TEXTURE_2D, 4)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
        glActiveTexture(GL_TEXTURE1)
        glBindTexture(GL_TEXTURE_2D, 5)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
        glCopyImageSubData(5, GL_TEXTURE_2D, 0, 0, 0, 0, 4, GL_TEXTURE_2D, 0, 0, 0, 0, 4, 4, 1)
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 4, 0)
        glClear(GL_DEPTH_BUFFER_BIT)
        glClear(GL_COLOR_BUFFER_BIT)
        glDrawArrays(GL_TRIANGLES, 0, 3)
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glDrawArrays(GL_TRIANGLES, 0, 3)
        glDeleteTextures(1, [4])
        glCreateTextures(GL_TEXTURE_3D, 1, [4])
        glBindTexture(GL_TEXTURE_2D, 4) ! GL_INVALID_OPERATION
        glDeleteFramebuffers(1, [1])";
    assert_snapshot!(text(script, &["--history", "texture:4"]), @r#"
    As of the end of the capture, after call 20

    texture 4 in share group 1
         call  frame  role
            2      0  generated       glGenTextures(n = 2, textures = [4, 5])
            3      0  created, bound  glBindTexture(target = GL_TEXTURE_2D, texture = 4)
            4      0  written         glTexImage2D(target = GL_TEXTURE_2D, level = 0, internalformat = GL_RGBA8, width = 4, height = 4, border = 0, format = GL_RGBA, type = GL_UNSIGNED_BYTE, pixels = NULL)
            5      0  configured      glTexParameteri(target = GL_TEXTURE_2D, pname = GL_TEXTURE_MIN_FILTER, param = GL_NEAREST)
            9      0  written         glCopyImageSubData(srcName = 5, srcTarget = GL_TEXTURE_2D, srcLevel = 0, srcX = 0, srcY = 0, srcZ = 0, dstName = 4, dstTarget = GL_TEXTURE_2D, dstLevel = 0, dstX = 0, dstY = 0, dstZ = 0, srcWidth = 4, srcHeight = 4, srcDepth = 1)
           11      0  attached        glFramebufferTexture2D(target = GL_FRAMEBUFFER, attachment = GL_COLOR_ATTACHMENT0, textarget = GL_TEXTURE_2D, texture = 4, level = 0)
           13      0  drawn-into      glClear(mask = GL_COLOR_BUFFER_BIT)
           14      0  drawn-into      glDrawArrays(mode = GL_TRIANGLES, first = 0, count = 3)
           17      0  deleted         glDeleteTextures(n = 1, textures = [4])
           20      0  freed           glDeleteFramebuffers(n = 1, framebuffers = [1])

    texture 4 in share group 1
         call  frame  role
           18      0  created         glCreateTextures(target = GL_TEXTURE_3D, n = 1, textures = [4])
           19      0  failed          glBindTexture(target = GL_TEXTURE_2D, texture = 4) ! GL_INVALID_OPERATION
    "#);
    assert_snapshot!(text(script, &["--history", "framebuffer:1"]), @r#"
    As of the end of the capture, after call 20

    framebuffer 1 in context 1
         call  frame  role
           10      0  created, bound  glBindFramebuffer(target = GL_FRAMEBUFFER, framebuffer = 1)
           11      0  written         glFramebufferTexture2D(target = GL_FRAMEBUFFER, attachment = GL_COLOR_ATTACHMENT0, textarget = GL_TEXTURE_2D, texture = 4, level = 0)
           12      0  drawn-into      glClear(mask = GL_DEPTH_BUFFER_BIT)
           13      0  drawn-into      glClear(mask = GL_COLOR_BUFFER_BIT)
           14      0  drawn-into      glDrawArrays(mode = GL_TRIANGLES, first = 0, count = 3)
           20      0  deleted         glDeleteFramebuffers(n = 1, framebuffers = [1])
    "#);
}

#[test]
fn long_text_is_short_and_inert_in_the_tree_but_whole_in_json() {
    let source = format!("\\u001b[2J{}end", "x".repeat(300));
    let script = format!(
        "context 1\ncurrent 1\nglCreateShader(GL_VERTEX_SHADER) = 3\nglShaderSource(3, 1, [\"{source}\"], NULL)"
    );
    let (short, whole) = (text(&script, &[]), text(&script, &["--all"]));
    assert!(short.contains("(307 bytes)") && !short.contains("xend") && whole.contains("xend"), "{short}");
    assert!(!short.contains('\x1b') && !whole.contains('\x1b'));
    assert!(text(&script, &["--json"]).contains(&source));
}

#[test]
fn an_audit_stops_before_the_teardown() {
    let state = report(PROGRAM, &["--audit"]);
    assert_eq!(json!([state["point"]["kind"], state["point"]["call"]]), json!(["before-teardown", 14]));
    assert!(state["audit"]["compared"].as_u64() > Some(0) && state["audit"]["mismatched"] == 0, "{state}");
}

#[test]
fn an_audit_lists_a_mismatch() {
    // The script leaves out the error, so the model takes a call that the driver refuses.
    let script = "context 1\nwindow 1 8x8\ncurrent 1 on 1\nglDepthFunc(GL_TEXTURE_2D)";
    let stdout = on_script("state", script, &["--audit"]).expect_status(1).stdout;
    assert!(
        stdout.contains("context 1, GL_DEPTH_FUNC: recorded GL_TEXTURE_2D, but the driver has GL_LESS"),
        "{stdout}"
    );
}
