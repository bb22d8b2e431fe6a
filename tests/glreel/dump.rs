//! `dump` writes every texture and renderbuffer, and a manifest that describes them.

use std::collections::BTreeSet;
use std::path::Path;

use glreel_stream::script::Script;
use image::ColorType;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::command::run;
use crate::support::{Capture, Program, file_names, glreel, new_folder, pictures};

/// The manifest's images, once it is known that none is unavailable.
fn images(folder: &Path) -> Vec<Value> {
    let manifest: Value = serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
    assert_eq!(manifest["unavailable"], json!([]));
    manifest["images"].as_array().unwrap().clone()
}

fn text<'a>(image: &'a Value, key: &str) -> &'a str {
    image[key].as_str().unwrap_or_else(|| panic!("{key} is not a string in {image}"))
}

#[test]
fn unbound_objects_of_other_threads_match_what_the_program_read() {
    let program = Program::scene("shared_contexts");
    let ((truth, _), (capture, _)) = (program.run_natively(), program.capture());
    let dump = capture.dump(&["--frame", "2"]);

    let mut images = images(dump.path());
    // The scene saves no truth for these.
    images.retain(|image| image["kind"] != "surface" && image["aspect"] != "depth");
    let truth_name = |image: &Value| format!("{}-{}-{}.ppm", text(image, "kind"), image["name"], text(image, "aspect"));
    let mut dumped: Vec<_> = images.iter().map(truth_name).collect();
    dumped.sort();
    let expected = [file_names(truth.path(), "renderbuffer-"), file_names(truth.path(), "texture-")].concat();
    assert_eq!(expected.len(), 18);
    assert_eq!(dumped, expected);

    for image in &images {
        assert_eq!(image["share_group"], images[0]["share_group"]);
        pictures::assert_same_picture(&truth.path().join(truth_name(image)), &dump.path().join(text(image, "file")));
    }
}

#[test]
fn manifest_describes_every_image_of_the_demo() {
    let (capture, _) = Program::rust("headless-scene").args(["demo", "gl", "1"]).capture();
    let dump = capture.dump(&["--frame", "0"]);
    let images = images(dump.path());
    let gallery = std::fs::read_to_string(dump.path().join("index.html")).unwrap();

    for image in &images {
        for key in ["kind", "share_group", "name", "level", "layer", "aspect", "format", "width", "height", "file"] {
            assert!(image.get(key).is_some(), "no {key} in {image}");
        }
        let file = text(image, "file");
        assert!(Path::new(file).is_relative() && gallery.contains(file), "{file}");
        let (width, height) = image::image_dimensions(dump.path().join(file)).unwrap();
        assert_eq!(json!([width, height]), json!([image["width"], image["height"]]), "{file}");
    }

    let of_kind = |kind: &'static str| images.iter().filter(move |image| image["kind"] == kind);
    let textures: BTreeSet<_> = of_kind("texture").map(|image| image["name"].as_u64().unwrap()).collect();
    assert_eq!(textures.len(), 4);
    let aspects: BTreeSet<_> = of_kind("renderbuffer").map(|image| text(image, "aspect")).collect();
    assert_eq!(aspects, ["depth", "stencil"].into());
}

fn scripted(calls: &str) -> Capture {
    let capture = Capture::empty();
    std::fs::write(capture.path(), Script::default().lines(calls).write(Vec::new())).unwrap();
    capture
}

/// A line for each image with its values, top row first, and then one for each that is unavailable.
fn describe_dump(capture: &Capture, options: &[&str], status: i32) -> String {
    let out = new_folder();
    let finished = run(glreel("dump").arg(capture.path()).args(options).args(["--json", "--out"]).arg(out.path()));
    let manifest: Value = serde_json::from_str(&finished.expect_status(status).stdout).unwrap();
    let values = |image: &Value| {
        let png = image::open(out.path().join(text(image, "file"))).unwrap();
        let values: Vec<u16> = match png.color() {
            ColorType::L16 | ColorType::Rgba16 => {
                png.as_bytes().as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect()
            }
            _ => png.as_bytes().iter().map(|&byte| byte.into()).collect(),
        };
        format!("{:?} {values:?}{}", png.color(), if image["exact"] == true { "" } else { " inexact" })
    };
    let line = |image: &Value| {
        let contents = image["reason"].as_str().map_or_else(|| values(image), str::to_owned);
        format!("{} {}/{} {}: {contents}\n", text(image, "kind"), image["name"], image["level"], text(image, "aspect"))
    };
    ["images", "unavailable"].iter().flat_map(|key| manifest[key].as_array().unwrap()).map(line).collect()
}

/// Three calls.
const START: &str = "context 1\nwindow 1 4x4\ncurrent 1 on 1\n";

/// Little-endian bytes, as a script writes them.
fn bytes(values: &[u16]) -> String {
    format!("{:?}", values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
}

#[test]
fn values_reach_the_files() {
    let (wide, packed) = (bytes(&[1, 258, 40000, 65535]), bytes(&[0x0007, 0x8080]));
    let capture = scripted(&format!(
        "{START}
        glPixelStorei(GL_UNPACK_ALIGNMENT, 1)
        glPixelStorei(GL_PACK_SKIP_PIXELS, 5)
        glBindTexture(GL_TEXTURE_2D, 11)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 1, 2, 0, GL_RGB, GL_UNSIGNED_BYTE, [1, 2, 3, 4, 5, 6])
        glTexImage2D(GL_TEXTURE_2D, 1, GL_RGB8, 1, 1, 0, GL_RGB, GL_UNSIGNED_BYTE, [7, 8, 9])
        glBindTexture(GL_TEXTURE_2D, 12)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA16, 1, 1, 0, GL_RGBA, GL_UNSIGNED_SHORT, {wide})
        glBindTexture(GL_TEXTURE_2D, 13)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [10, 100, 200, 50])
        glBindTexture(GL_TEXTURE_2D, 14)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH24_STENCIL8, 1, 1, 0, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, {packed})
        glBindRenderbuffer(GL_RENDERBUFFER, 21)
        glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 1, 1)
        glBindRenderbuffer(GL_RENDERBUFFER, 22)
        glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_DEPTH24_STENCIL8, 1, 1)
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 21)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER, 22)
        glClearBufferfv(GL_COLOR, 0, [0.2, 0.4, 0.6, 1.0])
        glClearBufferfi(GL_DEPTH_STENCIL, 0, 0.2, 77)
        context 2 es
        current 2 on 1
        glBindTexture(GL_TEXTURE_2D, 31)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_LUMINANCE_ALPHA, 1, 1, 0, GL_LUMINANCE_ALPHA, GL_UNSIGNED_BYTE, [30, 40])
        glBindTexture(GL_TEXTURE_2D, 32)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_LUMINANCE, 1, 1, 0, GL_LUMINANCE, GL_UNSIGNED_BYTE, [60])
        glBindTexture(GL_TEXTURE_2D, 33)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_ALPHA, 1, 1, 0, GL_ALPHA, GL_UNSIGNED_BYTE, [70])
        swap 1"
    ));
    assert_snapshot!(describe_dump(&capture, &[], 0), @r"
    texture 11/0 color: Rgb8 [4, 5, 6, 1, 2, 3]
    texture 11/1 color: Rgb8 [7, 8, 9]
    texture 12/0 color: Rgba16 [1, 258, 40000, 65535]
    texture 13/0 color: Rgba8 [10, 100, 200, 50]
    texture 14/0 depth: L16 [32896] inexact
    texture 14/0 stencil: L8 [7]
    renderbuffer 21/0 color: Rgba8 [51, 102, 153, 255] inexact
    renderbuffer 22/0 depth: L16 [13107] inexact
    renderbuffer 22/0 stencil: L8 [77] inexact
    texture 31/0 color: La8 [30, 40]
    texture 32/0 color: L8 [60]
    texture 33/0 color: Rgba8 [0, 0, 0, 70]
    ");
}

#[test]
fn what_is_not_read_is_listed_with_its_reason() {
    let capture = scripted(&format!(
        "{START}
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
        glBindTexture(GL_TEXTURE_3D, 1)
        glTexStorage3D(GL_TEXTURE_3D, 1, GL_RGBA8, 2, 2, 2)
        glBindTexture(GL_TEXTURE_2D, 2)
        glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA16F, 1, 1)
        glBindTexture(GL_TEXTURE_2D, 3)
        glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 1, 1)
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 3, 0)
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glDeleteTextures(1, [3])
        glBindRenderbuffer(GL_RENDERBUFFER, 4)
        glRenderbufferStorage(GL_RENDERBUFFER, GL_R32UI, 1, 1)
        glBindRenderbuffer(GL_RENDERBUFFER, 5)
        glEGLImageTargetRenderbufferStorageOES(GL_RENDERBUFFER, 4096)
        swap 1"
    ));
    assert_snapshot!(describe_dump(&capture, &[], 1), @r"
    texture 1/0 color: this release does not read GL_TEXTURE_3D textures
    texture 2/0 color: it holds floating-point values, which this release cannot write exactly
    texture 3/0 color: it is deleted but still in use, and this release reads only objects that have a name
    renderbuffer 4/0 color: it holds integer values, which this release cannot write exactly
    renderbuffer 5/0 color: its EGL image comes from outside GL, and the capture lacks its contents
    texture 0/0 color: it is a context's default texture, which this release does not read
    ");
}

#[test]
fn the_point_is_a_call_or_the_end_of_a_frame() {
    let upload = |value| format!("glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 1, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [{value}])");
    let [first, second, third] = [1, 2, 3].map(upload);
    let capture =
        scripted(&format!("{START}glBindTexture(GL_TEXTURE_2D, 9)\n{first}\nswap 1\n{second}\nswap 1\n{third}"));
    for (options, value) in [(&[][..], 2), (&["--frame", "last"], 2), (&["--frame", "0"], 1), (&["--call", "8"], 3)] {
        assert_eq!(describe_dump(&capture, options, 0), format!("texture 9/0 color: Rgb8 [{value}, 0, 0]\n"));
    }
    assert_eq!(describe_dump(&capture, &["--call", "3"], 0), "");

    let beyond = run(glreel("dump").arg(capture.path()).args(["--call", "9", "--out"]).arg(new_folder().path()));
    assert!(beyond.expect_status(2).stderr.ends_with(": call 9 is out of range: the capture has calls 0 to 8\n"));
}

#[test]
fn the_gallery_escapes_labels() {
    let calls = r#"glBindTexture(GL_TEXTURE_2D, 1)
        glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 1, 1)
        glObjectLabel(GL_TEXTURE, 1, 8, "<script>")
        swap 1"#;
    let dump = scripted(&format!("{START}{calls}")).dump(&[]);
    let gallery = std::fs::read_to_string(dump.path().join("index.html")).unwrap();
    assert!(gallery.contains("&lt;script&gt;") && !gallery.contains("<script"), "{gallery}");
}
