//! What `calls` shows of data, typed values, and uniforms that were not found.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{check_mistakes::PROGRAM, state::on_script};

fn calls(lines: &str, options: &[&str]) -> String {
    on_script("calls", &format!("{PROGRAM}\nwindow 1 1x1\n{lines}"), options).expect_status(0).stdout
}

#[test]
fn an_ignored_uniform_keeps_its_name() {
    let lines = r#"
        glGetUniformLocation(2, "a\u001b") = -1
        glUniform1f(-1, 1)
        glGetUniformLocation(2, "b") = -1
        glUniform1f(-1, 2)
        swap 1
        glProgramUniform1f(2, -1, 3)
        glLinkProgram(2)
        glUniform1f(-1, 4)
        swap 1"#;
    assert_snapshot!(calls(lines, &["--function", "*Uniform1f"]), @r#"
    // frame 0
    11 glUniform1f(location = -1, v0 = 1.0) // not found: "a\u{1b}"
    13 glUniform1f(location = -1, v0 = 2.0) // not found: "b"
    // frame 1
    15 glProgramUniform1f(program = 2, location = -1, v0 = 3.0) // not found: "a\u{1b}" or "b"
    17 glUniform1f(location = -1, v0 = 4.0)
    "#);
    assert!(calls(lines, &["--frames", "1", "--json"]).contains(r#""not_found":["a\u001b","b"]"#));
}

#[test]
fn verbose_shows_the_start_of_data() {
    let lines = format!(
        "glBufferData(GL_ARRAY_BUFFER, 8, [0, 0, 128, 63, 0, 0, 0, 191], GL_STATIC_DRAW)
        glBufferData(GL_ARRAY_BUFFER, 9000, {:?}, GL_STATIC_DRAW)
        glDrawElements(GL_LINES, 2, GL_UNSIGNED_SHORT, [1, 0, 0, 1])",
        [255; 9000]
    );
    assert_snapshot!(calls(&lines, &["-v", "--function", "glBufferData", "--function", "glDraw*"]), @r#"
    // frame 0 (never ended)
    10 glBufferData(target = GL_ARRAY_BUFFER, size = 8, data = <8 bytes, if floats: 1.0, -0.5>, usage = GL_STATIC_DRAW)
    11 glBufferData(target = GL_ARRAY_BUFFER, size = 9000, data = <9000 bytes: ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff …>, usage = GL_STATIC_DRAW)
    12 glDrawElements(mode = GL_LINES, count = 2, type = GL_UNSIGNED_SHORT, indices = <4 bytes: 1, 256>)
    "#);
}

#[test]
fn json_has_typed_values() {
    let lines = "glUniformMatrix2fv(-1, 1, GL_TRUE, [0.1, 2, inf, -4])
        glDrawElements(GL_LINES, 2, GL_UNSIGNED_SHORT, [1, 0, 0, 1])
        glGetAttribLocation(2, \"a\") = -1";
    let report: Value = serde_json::from_str(&calls(lines, &["--json", "-v"])).unwrap();
    let [.., matrix, draw, lookup] = &report["calls"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        matrix["values"],
        json!({"location": -1, "count": 1, "transpose": true, "value": [0.1, 2.0, "inf", -4.0]})
    );
    assert_eq!(draw["values"]["indices"], json!({"bytes": 4, "start": [1, 256]}));
    assert_eq!(json!([draw["values"]["mode"], draw["arguments"]["mode"]]), json!([1, "GL_LINES"]));
    assert_eq!(json!([lookup["values"]["name"], lookup["result_value"]]), json!(["a", -1]));
}
