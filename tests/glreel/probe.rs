//! `probe` gives the values that were worked out by hand for small shaders.

use serde_json::{Value, json};

use crate::explain::{captured, last_draw};
use crate::support::command::{Finished, run};
use crate::support::{Capture, glreel};

/// Two triangles that each cover the 8x8 window, the first at a z of 0 and the second at 1.
const VERTEX: &str = "out float z;
void main() {
    int corner = gl_VertexID % 3;
    z = float(gl_VertexID / 3 + gl_InstanceID * 10);
    gl_Position = vec4(corner == 1 ? 3.0 : -1.0, corner == 2 ? 3.0 : -1.0, z / 2.0, 1.0);
}";

const LEGACY_VERTEX: &str = "void main() { vec4 moved = gl_Vertex * 2.0; gl_Position = moved; }";
const TRIANGLE: &str = "glDrawArrays(GL_TRIANGLES, 0, 3)";
const IMMEDIATE: &str = "glBegin(GL_TRIANGLES)\nglVertex2f(-1, -1)\nglVertex2f(3, -1)\nglVertex2f(-1, 3)\nglEnd()";

/// A capture whose last call is a draw.
struct Scene {
    capture: Capture,
    draw: usize,
}

impl Scene {
    fn new(context: &str, vertex: &str, fragments: &[&str], drawing: &str) -> Self {
        let mut lines = format!("context 1 {context}\nwindow 1 8x8\ncurrent 1 on 1\nglCreateProgram() = 9\n");
        let fragments = fragments.iter().map(|&source| ("FRAGMENT", source));
        for ((stage, source), name) in [("VERTEX", vertex)].into_iter().chain(fragments).zip(1..) {
            lines += &format!("glCreateShader(GL_{stage}_SHADER) = {name}\n");
            lines += &format!("glShaderSource({name}, 1, [{}], NULL)\n", json!(source));
            lines += &format!("glCompileShader({name})\nglAttachShader(9, {name})\n");
        }
        lines += &format!("glLinkProgram(9)\nglUseProgram(9)\nglClear(GL_DEPTH_BUFFER_BIT)\n{drawing}");
        Self { capture: Capture::scripted(&format!("{lines}\nswap 1")), draw: lines.lines().count() - 1 }
    }

    fn of_version(version: &str, fragment: &str, drawing: &str) -> Self {
        let (context, precision) =
            if version.ends_with("es") { ("es", "precision highp float; precision highp int;") } else { ("", "") };
        let [vertex, fragment] = [VERTEX, fragment].map(|code| format!("#version {version}\n{precision}{code}"));
        Self::new(context, &vertex, &[&fragment], drawing)
    }

    fn probe(&self, options: &str) -> Finished {
        run(glreel("probe").arg(self.capture.path()).args(["--call", &self.draw.to_string()]).args(options.split(' ')))
    }

    fn report(&self, options: &str) -> Value {
        serde_json::from_str(&self.probe(&format!("{options} --json")).expect_status(0).stdout).unwrap()
    }

    fn refusal(&self, options: &str) -> String {
        self.probe(options).expect_status(2).stderr.split_once("cannot be probed: ").unwrap().1.trim().to_owned()
    }
}

/// The values of each line in turn, such as `3: a=1 b=2`.
fn values(report: &Value) -> String {
    let line = |values: &[Value]| {
        let pair = |it: &Value| format!(" {}={}", it["name"].as_str().unwrap(), it["text"].as_str().unwrap());
        format!("{}:{}\n", values[0]["line"], String::from_iter(values.iter().map(pair)))
    };
    report["values"].as_array().unwrap().chunk_by(|a, b| a["line"] == b["line"]).map(line).collect()
}

#[test]
fn loops_calls_structs_and_arrays() {
    let fragment = "#define TWICE(x) ((x) + (x))
out vec4 color; in float z;
struct Light { vec2 at; bool on; }; const int N = 1 + 1;
Light lit(float x, out int sign, inout float sum) {
    sign = x < 0.0 ? -1 : 1; sum += x;
    return Light(vec2(x, 1.0), x > 0.0);
}
void main() {
    float a[N] = float[](TWICE(TWICE(0.5)), -3.0), sum = z; int sign;
    for (int i = 0; i < N; i++)
        if (lit(a[i], sign, sum).on) a[i] *= 2.0; else continue;
    int k = 0, j = k++ + 5; a[--k] = modf(1.25, sum);
    switch (j) { case 5: mat2 m = mat2(2.0); m[1].x = 7.0; break; default: j = 0; }
    do k += 2; while (k < 3);
#line 500
    color = vec4(dFdx(gl_FragCoord.x * 3.0), a[0], sum, k);
}";
    let [desktop, es] = ["330", "300 es"]
        .map(|version| Scene::of_version(version, &format!("\n{fragment}"), TRIANGLE).report("--pixel 2,1"));
    assert_eq!(values(&desktop), values(&es));
    assert_eq!([&desktop["check"], &es["check"]], ["same"; 2]);
    insta::assert_snapshot!(values(&desktop), @r"
    4: z=0
    18: gl_FragCoord=(2.5, 6.5, 0.5, 1)
    5: N=2
    11: a[0]=2 a[1]=-3 sum=0
    12: i=0
    6: x=2 sum=0
    7: sign=1 sum=2
    8: return.at=(2, 1) return.on=true
    13: sign=1 sum=2 a[i]=4
    12: i=1
    6: x=-3 sum=2
    7: sign=-1 sum=-1
    8: return.at=(-3, 1) return.on=false
    13: sign=-1 sum=-1
    12: i=2
    14: k=0 k=1 j=5 k=0 sum=1 a[--k]=0.25
    15: m=(2, 0) (0, 2) m[1].x=7
    16: k=2 k=4
    18: color=(3, 0.25, 1, 4)
    ");
}

#[test]
fn every_bit_of_every_type_arrives() {
    let fragment = "layout(location = 0) out ivec2 color; in float z;
void main() {
    ivec3 i = ivec3(-2147483647 - 1, 2147483647, -65537) + int(z); uint u = 0xFFFFFFFFu - uint(z);
    vec4 f = vec4(uintBitsToFloat(0x3F800001u + uint(z)), -1.0 / z, uintBitsToFloat(0x7FC00000u), -3.0e38);
    dvec2 d = dvec2(0.1lf, -2.0lf) + z; bvec2 b = bvec2(true, z > 1.0); mat2x3 m = {vec3(1), vec3(2)};
}";
    insta::assert_snapshot!(values(&Scene::of_version("450", fragment, TRIANGLE).report("--pixel 0,7")), @r"
    2: z=0
    3: gl_FragCoord=(0.5, 0.5, 0.5, 1)
    4: i=(-2147483648, 2147483647, -65537) u=4294967295
    5: f=(1.0000001, -inf, NaN, -3e38)
    6: d=(0.1, -2) b=(true, false) m=(1, 1, 1) (2, 2, 2)
    ");
}

#[test]
fn the_fragment_that_wins_is_taken() {
    let (plain, both) =
        ("in float z; out vec4 color; void main() { color = vec4(z); }", "glDrawArrays(GL_TRIANGLES, 0, 6)");
    let discarding = plain.replace("color = ", "if (z > 0.5) discard; color = ");
    for (version, fragment, state, z, rejected) in [
        ("300 es", plain, "glDepthMask(GL_TRUE)", 1.0, None),
        ("330", plain, "glEnable(GL_DEPTH_TEST)", 0.0, None),
        ("330", &discarding, "glDepthMask(GL_TRUE)", 0.0, None),
        ("330", plain, "glEnable(GL_ALPHA_TEST)\nglAlphaFunc(GL_LESS, 0.5)", 0.0, None),
        ("330", plain, "glEnable(GL_DEPTH_TEST)\nglDepthFunc(GL_NEVER)", 1.0, Some("depth-test")),
        ("330", plain, "glEnable(GL_CULL_FACE)\nglCullFace(GL_FRONT)", 1.0, Some("culled")),
    ] {
        let report = Scene::of_version(version, fragment, &format!("{state}\n{both}")).report("--pixel 3,3");
        let found = json!([report["values"][0]["value"], report["fragments"], report["rejected"]]);
        assert_eq!(found, json!([[z], 2, rejected]), "{state}");
        assert_ne!(report["check"].as_object().map(|it| it.contains_key("differs")), Some(true), "{state}");
    }
}

#[test]
fn a_discard_ends_the_values_even_in_an_endless_loop() {
    let fragment = "void test(int n) { if (n == 1) discard; } // \u{1b}[2J
void main() {
    for (int n = 0; ; n++) test(n);
}";
    let scene = Scene::new("", LEGACY_VERTEX, &[fragment], IMMEDIATE);
    insta::assert_snapshot!(scene.probe("--pixel 0,0").expect_status(0).stdout, @r"
    Call 19, glEnd, in frame 0: the fragment shader at pixel 0,0

         2  void main() {
                gl_FragCoord = (0.5, 7.5, 0.5, 0.5)
         3  for (int n = 0; ; n++) test(n);
                n = 0
         1  void test(int n) { if (n == 1) discard; } // \u{1b}[2J
                n = 0
         3  for (int n = 0; ; n++) test(n);
                n = 1
         1  void test(int n) { if (n == 1) discard; } // \u{1b}[2J
                n = 1
                discards the fragment

    There is no check against the unchanged shader: the fragment is discarded.
    The draw leaves this pixel as it is: this fragment is discarded, or fails the alpha test.
    ");
}

#[test]
fn old_glsl_in_two_objects_with_a_limit() {
    let main = "float sum(int to);\nvoid main() { float sample = sum(100); gl_FragData[0] = vec4(sample); }";
    let sum = "#ifdef GL_ARB_texture_rectangle\n#define STEP 2.0\n#endif\n#ifdef GL_ARB_made_up\n#error\n#endif
float sum(int to) { float buffer = 0.0; while (to-- > 0) buffer += STEP; return buffer; }";
    let report = Scene::new("", LEGACY_VERTEX, &[main, sum], IMMEDIATE).report("--pixel 0,0 --limit 5");
    assert!(values(&report).ends_with("\n7: to=100 buffer=0 to=99 buffer=2\n"), "{report}");
    let found = json!([report["values"][1]["source"], report["is_cut"], report["outputs"][0]["text"], report["check"]]);
    assert_eq!(found, json!([1, true, "(200, 200, 200, 200)", "same"]));
}

#[test]
fn a_vertex_of_an_instance_and_one_between_begin_and_end() {
    let scene = Scene::of_version("300 es", "void main() {}", "glDrawArraysInstanced(GL_TRIANGLES, 3, 3, 3)");
    let report = scene.report("--vertex 4 --instance 2");
    assert_eq!(report["check"], "same");
    insta::assert_snapshot!(values(&report), @r"
    4: gl_VertexID=4
    5: gl_InstanceID=2
    4: corner=1
    5: z=21
    6: gl_Position=(3, -1, 10.5, 1)
    ");
    assert_eq!(scene.refusal("--vertex 2"), "it has no vertex 2; `glreel inputs` lists those that it has");
    assert_eq!(scene.refusal("--vertex 3 --instance 3"), "it has no instance 3, as it draws 3 and they count from 0");
    assert_eq!(scene.refusal("--pixel 8,0"), "its target is 8x8, and has no pixel 8,0");

    let scene = Scene::new("", LEGACY_VERTEX, &[], IMMEDIATE);
    let moved = "1: gl_Vertex=(3, -1, 0, 1) moved=(6, -2, 0, 2) gl_Position=(6, -2, 0, 2)\n";
    assert_eq!(values(&scene.report("--vertex 1")), moved);
    assert!(scene.refusal("--pixel 0,0").starts_with("it has no GLSL fragment shader"));
}

#[test]
fn a_real_program_with_textures_and_a_block() {
    let capture = captured("gles", "mip");
    let scene = Scene { draw: last_draw(&capture).parse().unwrap(), capture };
    let report = scene.report("--vertex 1");
    assert!(values(&report).contains("gl_Position=(0, 1.5, 1.5, 3)"), "{report}");
    assert_eq!(scene.refusal("--pixel 0,0"), "it does not cover the centre of pixel 0,0");
}
