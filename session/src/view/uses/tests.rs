use glreel_stream::{FrameNumber, script};

use crate::view::lister::{CallList, CallLister};

const OPENING: &str = r#"context 1
    window 1 8x8
    current 1 on 1
    glGenTextures(3, [1, 2, 3])
    glBindTexture(GL_TEXTURE_2D, 3)
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH_COMPONENT24, 4, 4)
    glBindTexture(GL_TEXTURE_2D, 1)
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    glObjectLabel(GL_TEXTURE, 1, -1, "crate")
    glActiveTexture(GL_TEXTURE1)
    glBindTexture(GL_TEXTURE_2D, 2)
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    glGenFramebuffers(1, [5])
    glBindFramebuffer(GL_FRAMEBUFFER, 5)
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0)
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, 3, 0)
    swap 1"#;

fn listed(frame: &str) -> CallList {
    let process = script::process(&format!("{OPENING}\n{frame}\nswap 1"));
    CallLister::new(&process).list(FrameNumber(1), &|| true).unwrap().unwrap()
}

/// Each use is the position of its call within the frame, and what that does.
fn uses(frame: &str) -> Vec<String> {
    let list = listed(frame);
    let line = |(object, uses): (_, &Vec<(_, super::Access)>)| {
        let each =
            uses.iter().map(|&(call, access)| format!("{} {}", list.position(Some(call)).unwrap(), access.words()));
        format!("{}: {}", format!("{object}").trim(), Vec::from_iter(each).join(", "))
    };
    let mut lines = Vec::from_iter(list.uses.by_image.iter().map(line));
    lines.sort();
    lines
}

fn program(fragment: &str) -> String {
    format!(
        r#"glCreateShader(GL_FRAGMENT_SHADER) = 8
        glShaderSource(8, 1, ["{fragment}"], NULL)
        glCompileShader(8)
        glCreateProgram() = 9
        glAttachShader(9, 8)
        {{"event": "linked", "program": 9, "linked": true, "resources": [{{"interface": 37601, "name": "s", "kind": 35678, "numbers": [4]}}]}}
        glLinkProgram(9)
        glUseProgram(9)
        glBindFramebuffer(GL_FRAMEBUFFER, 0)"#
    )
}

#[test]
fn attachments_uploads_and_copies_are_told_apart() {
    let frame = "glClear(GL_DEPTH_BUFFER_BIT)
        glRecti(0, 0, 1, 1)
        glEnable(GL_DEPTH_TEST)
        glEnable(GL_TEXTURE_2D)
        glRecti(0, 0, 1, 1)
        glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 0, 0, 1, 1)
        glCopyImageSubData(2, GL_TEXTURE_2D, 0, 0, 0, 0, 1, GL_TEXTURE_2D, 0, 0, 0, 0, 1, 1, 1)
        glGenerateMipmap(GL_TEXTURE_2D) ! GL_INVALID_OPERATION
        glBlitNamedFramebuffer(5, 0, 0, 0, 1, 1, 0, 0, 1, 1, GL_COLOR_BUFFER_BIT, GL_NEAREST)
        glDeleteTextures(1, [2])";
    let expected = [
        "surface 1: 8 draws to, 10 presents",
        "texture 1: 1 draws to, 4 draws to, 5 reads, 6 writes, 8 reads",
        "texture 2: 4 samples, 5 writes, 6 reads, 9 deletes",
        "texture 3: 0 clears, 4 tests",
    ];
    assert_eq!(uses(frame), expected);
}

#[test]
fn a_draw_samples_only_the_units_that_its_samplers_name() {
    let draws = "glDrawArrays(GL_POINTS, 0, 1)\nglUniform1i(4, 1)\nglDrawArrays(GL_POINTS, 0, 1)";
    let plain = uses(&format!("{}\n{draws}", program("uniform sampler2D s;")));
    assert_eq!(plain[1..], ["texture 1: 8 samples", "texture 2: 10 samples"]);
    // A macro keeps the binding from anyone but the driver.
    let bound = uses(&format!("{}\n{draws}", program("layout(binding = UNIT) uniform sampler2D s;")));
    assert_eq!(bound[1..], ["texture 1: 8 may read", "texture 2: 8 may read, 10 samples"]);
}

#[test]
fn a_call_is_listed_with_the_labels_of_the_objects_that_it_names() {
    let list = listed("glBindTexture(GL_TEXTURE_2D, 1)\nglBindTexture(GL_TEXTURE_2D, 2)");
    assert!(list.line(0).ends_with(r#"1)  "crate""#) && list.line(1).ends_with("2)"), "{}", list.line(0));
}
