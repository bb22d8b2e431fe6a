//! `inputs` shows what a draw reads as its shader gets it.

use std::fs;

use serde_json::{Value, json};

use crate::explain::{captured, last_draw};
use crate::support::command::run;
use crate::support::{Capture, glreel, new_folder};

fn inputs(capture: &Capture, options: &[&str]) -> String {
    run(glreel("inputs").arg(capture.path()).args(["--call", &last_draw(capture)]).args(options))
        .expect_status(0)
        .stdout
}

fn report(capture: &Capture) -> Value {
    serde_json::from_str(&inputs(capture, &["--json"])).unwrap()
}

#[test]
fn a_draw_with_shaders() {
    let shown = inputs(&captured("core", "mip"), &[]);
    assert_eq!(shown, inputs(&captured("gles", "mip"), &[]));
    insta::assert_snapshot!(shown, @r"
    Call 183, glDrawElements of GL_TRIANGLES, in frame 2, with program 4

    Vertices
      indices: GL_UNSIGNED_SHORT in buffer 2
      position: 3 x GL_FLOAT in buffer 1, offset 0, stride 32
      normal: 3 x GL_FLOAT in buffer 1, offset 12, stride 32
      uv: 2 x GL_FLOAT in buffer 1, offset 24, stride 32

      vertex  position.x  position.y  position.z  normal.x  normal.y  normal.z  uv.x  uv.y
           0        0.75           0           0         0         0         1     1     0
           1           0           1           0         0         0         1     1     1
           2       -0.75           0           0         0         0         1     0     1
           0        0.75           0           0         0         0         1     1     0
           2       -0.75           0           0         0         0         1     0     1
           3           0          -1           0         0         0         1     0     0

    gl_Position, after the vertex stages
      primitive      x     y    z  w
              0   0.75     0  1.5  3
              0      0   1.5  1.5  3
              0  -0.75     0  1.5  3
              1   0.75     0  1.5  3
              1  -0.75     0  1.5  3
              1      0  -1.5  1.5  3

    Uniforms, with matrices by column
      mat4 projection = (1, 0, 0, 0) (0, 1.5, 0, 0) (0, 0, -1.25, -1) (0, 0, -2.25, 0)
      vec3 offset = (0, 0, -3)
      sampler2D pattern, never set = 0
      sampler2D detail = 1
      bool has_detail = 0
      float cutoff = 0.5
      float light = 1
      float fog, never set = 0

    uniform Paint, at binding 0: buffer 3, bytes 0 to 32
      float gloss, at byte 0 = 1
      vec4 tint, at byte 16 = (1, 0.25, 0, 1)

    Textures
      pattern, on unit 0: texture 2, 4x4 GL_RGBA, 1 level
        incomplete: its GL_TEXTURE_MIN_FILTER is GL_LINEAR_MIPMAP_LINEAR, which needs mipmaps, and level 1 is missing
        GL_TEXTURE_MIN_FILTER = GL_LINEAR_MIPMAP_LINEAR
        GL_TEXTURE_MAG_FILTER = GL_NEAREST
        GL_TEXTURE_WRAP_S = GL_REPEAT
        GL_TEXTURE_WRAP_T = GL_REPEAT
      detail, on unit 1: no texture, no storage
        incomplete: it has no storage
    ");
}

#[test]
fn every_way_of_the_fixed_function_gives_the_same_positions() {
    let expected = report(&captured("core", "none"))["positions"]["clip"].clone();
    for way in ["legacy", "lists", "gles1"] {
        let report = report(&captured(way, "none"));
        assert_eq!(report["positions"]["clip"], expected, "{way}");
        if way != "lists" {
            let attributes = report["attributes"].as_array().unwrap();
            let second = |name| &attributes.iter().find(|it| it["name"] == name).unwrap()["values"][1];
            assert_eq!(
                (second("gl_Vertex"), second("gl_MultiTexCoord0")),
                (&json!([0.0, 1.0, 0.0]), &json!([1.0, 1.0]))
            );
        }
    }
}

/// The shader passes its attribute on, so transform feedback tells what the driver made of the bytes.
#[test]
fn each_format_is_decoded_as_the_driver_decodes_it() {
    let formats = [
        "4, GL_BYTE, GL_TRUE",
        "3, GL_UNSIGNED_SHORT, GL_TRUE",
        "2, GL_SHORT, GL_FALSE",
        "4, GL_HALF_FLOAT, GL_FALSE",
        "2, GL_FIXED, GL_FALSE",
        "32993, GL_UNSIGNED_BYTE, GL_TRUE",
        "4, GL_INT_2_10_10_10_REV, GL_TRUE",
        "4, GL_UNSIGNED_INT_2_10_10_10_REV, GL_FALSE",
        "3, GL_UNSIGNED_INT_10F_11F_11F_REV, GL_FALSE",
    ];
    let bytes = Vec::from_iter((0..32).map(|at| ((at * 37 + 131) % 251).to_string())).join(", ");
    for format in formats {
        let report = report(&Capture::scripted(&format!(
            r##"context 1
            window 1 8x8
            current 1 on 1
            glCreateShader(GL_VERTEX_SHADER) = 1
            glShaderSource(1, 1, ["#version 330\nlayout(location = 0) in vec4 a; void main() {{ gl_Position = a; }}"], NULL)
            glCompileShader(1)
            glCreateProgram() = 2
            glAttachShader(2, 1)
            glLinkProgram(2)
            glUseProgram(2)
            glGenBuffers(1, [1])
            glBindBuffer(GL_ARRAY_BUFFER, 1)
            glBufferData(GL_ARRAY_BUFFER, 32, [{bytes}], GL_STATIC_DRAW)
            glVertexAttribPointer(0, {format}, 8, 4)
            glEnableVertexAttribArray(0)
            glDrawArrays(GL_POINTS, 1, 2)
            swap 1"##
        )));
        assert_eq!(report["unavailable"], json!([]));
        let numbers = |rows: &[Value]| {
            Vec::from_iter(
                rows.iter()
                    .flat_map(|it| it.as_array().unwrap())
                    .map(|it| it.as_f64().unwrap_or_else(|| it.as_str().unwrap().parse().unwrap())),
            )
        };
        let (ours, drivers) =
            (report["attributes"][0]["values"].as_array().unwrap(), report["positions"]["clip"].as_array());
        let (ours, drivers) = (numbers(&ours[1..]), numbers(drivers.unwrap()));
        // Mesa divides a fixed-point number by 65535.
        let is_close = |(ours, drivers): (&f64, &f64)| {
            ours.is_nan() && drivers.is_nan() || ours == drivers || (ours - drivers).abs() <= 2e-5 * ours.abs().max(1.0)
        };
        assert!(ours.len() == 8 && ours.iter().zip(&drivers).all(is_close), "{format}: {ours:?} {drivers:?}");
    }
}

#[test]
fn a_table_is_written_as_csv() {
    let (capture, folder) = (captured("core", "index"), new_folder());
    let table = |name| {
        let path = folder.path().join("table.csv");
        inputs(&capture, &["--csv", path.to_str().unwrap(), "--table", name]);
        fs::read_to_string(path).unwrap()
    };
    insta::assert_snapshot!(table("vertices") + &table("uniforms"), @r"
    vertex,position.x,position.y,position.z,normal.x,normal.y,normal.z,uv.x,uv.y
    0,0.75,0,0,0,0,1,1,0
    1,0,1,0,0,0,1,1,1
    2,-0.75,0,0,0,0,1,0,1
    0,0.75,0,0,0,0,1,1,0
    2,-0.75,0,0,0,0,1,0,1
    9,,,,,,,,
    block,name,element,type,offset,value
    ,projection,0,mat4,,1,0,0,0,0,1.5,0,0,0,0,-1.25,-1,0,0,-2.25,0
    ,offset,0,vec3,,0,0,-3
    ,pattern,0,sampler2D,,0
    ,detail,0,sampler2D,,1
    ,has_detail,0,bool,,0
    ,cutoff,0,float,,0.5
    ,light,0,float,,1
    ,fog,0,float,,0
    Paint,gloss,0,float,0,1
    Paint,tint,0,vec4,16,1,0.25,0,1
    ");
    let onto_itself = ["--call", &last_draw(&capture), "--csv"];
    run(glreel("inputs").arg(capture.path()).args(onto_itself).arg(capture.path())).expect_status(2);
}
