//! `state` at a draw: the bindings that shaders declare, `--used`, and `--break` within a frame.

use glreel_gl_api::enums::{GL_SAMPLER_2D, GL_UNIFORM, GL_UNIFORM_BLOCK};
use serde_json::{Value, json};

use crate::state::on_script;
use crate::support::command::Finished;

/// Two frames, which sample units 2 and 3. Texture 1 is on unit 0, and texture 3 is not bound.
fn state(options: &[&str]) -> Finished {
    let source = concat!(
        r"#version 430 compatibility\nlayout(binding=2) uniform sampler2D t[2];",
        "layout(std140, binding=5) uniform B { vec4 k; };",
        "void main() { gl_FragColor = k + texture(t[0], k.xy) + texture(t[1], k.xy); }"
    );
    let resources = json!([
        {"interface": GL_UNIFORM, "name": "t", "kind": GL_SAMPLER_2D, "numbers": [0, 1]},
        {"interface": GL_UNIFORM_BLOCK, "name": "B", "kind": 0, "numbers": [0]},
    ]);
    let script = format!(
        r#"context 1
        window 1 1x1
        current 1 on 1
        glCreateShader(GL_FRAGMENT_SHADER) = 1
        glShaderSource(1, 1, ["{source}"], NULL)
        glCompileShader(1)
        glCreateProgram() = 2
        glAttachShader(2, 1)
        {{"event": "linked", "program": 2, "linked": true, "resources": {resources}}}
        glLinkProgram(2)
        glUseProgram(2)
        glGenTextures(3, [1, 2, 3])
        glBindTexture(GL_TEXTURE_2D, 1)
        glActiveTexture(GL_TEXTURE3)
        glBindTexture(GL_TEXTURE_2D, 2)
        glDrawArrays(GL_POINTS, 0, 0)
        swap 1
        glDrawArrays(GL_LINES, 0, 0)
        swap 1"#
    );
    on_script("state", &script, options)
}

fn report(options: &[&str]) -> Value {
    serde_json::from_str(&state(&[options, &["--json"]].concat()).expect_status(0).stdout).unwrap()
}

#[test]
fn layout_bindings_count_as_set_and_the_driver_agrees() {
    let values = &report(&[])["share_groups"][0]["programs"][0]["values"];
    let named = |name: &str| values.as_array().unwrap().iter().find(|it| it["name"].as_str().unwrap().ends_with(name));
    assert_eq!(json!(["t[0]", "t[1]", "B binding"].map(|name| &named(name).unwrap()["value"])), json!([2, 3, 5]));
    assert_eq!(report(&["--audit", "--call", "14", "--used"])["audit"]["mismatched"], 0);
}

#[test]
fn used_leaves_only_what_the_draw_reaches() {
    for options in [&["--used", "--call", "14"][..], &["--used", "--break", "glDraw*", "--live"]] {
        let group = &report(options)["share_groups"][0];
        let names =
            |class: &str| Value::from_iter(group[class].as_array().unwrap().iter().map(|it| it["name"].clone()));
        assert_eq!(json!(["textures", "programs", "shaders"].map(names)), json!([[2], [2], []]));
    }
    assert!(state(&["--used", "--call", "13"]).expect_status(2).stderr.contains("call 13 is none"));
}

#[test]
fn break_looks_within_the_frame() {
    let point = &report(&["--break", "glDraw*", "--frame", "1"])["point"];
    assert_eq!(json!([point["kind"], point["call"], point["frame"]]), json!(["before-call", 16, 1]));
    assert!(state(&["--break", "glBind*", "--frame", "last"]).expect_status(2).stderr.contains("no call of frame 1"));
}
