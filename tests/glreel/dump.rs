//! `dump` writes every texture and renderbuffer, and a manifest that describes them.

use std::{collections::BTreeSet, path::Path};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::command::run;
use crate::support::{Capture, Program, file_names, glreel, new_folder, pictures, text};

/// The manifest's images, once it is known that none is unavailable.
fn images(folder: &Path) -> Vec<Value> {
    let manifest: Value = serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
    assert_eq!(manifest["unavailable"], json!([]));
    manifest["images"].as_array().unwrap().clone()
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

/// Three calls.
const START: &str = "context 1\nwindow 1 4x4\ncurrent 1 on 1\n";

/// Calls that make a 2D texture. `format` is the internal format, the format and the type.
fn texture<const N: usize>(name: u32, [width, height]: [u32; 2], format: &str, data: &[[u8; N]]) -> String {
    let (internal, transfer) = format.split_once(", ").unwrap();
    let data = data.as_flattened();
    format!(
        "glPixelStorei(GL_UNPACK_ALIGNMENT, 1)
        glBindTexture(GL_TEXTURE_2D, {name})
        glTexImage2D(GL_TEXTURE_2D, 0, {internal}, {width}, {height}, 0, {transfer}, {data:?})\n"
    )
}

fn frame(calls: &[String]) -> Capture {
    Capture::scripted(&format!("{START}{}\nswap 1", calls.concat()))
}

fn objects(folder: &Path) -> Vec<Value> {
    images(folder).into_iter().filter(|image| image["kind"] != "surface").collect()
}

/// The colour type, and the values with the top row first.
fn png_values(path: &Path) -> String {
    let png = image::open(path).unwrap();
    let values: Vec<u16> = if png.color().bytes_per_pixel() > png.color().channel_count() {
        png.as_bytes().as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect()
    } else {
        png.as_bytes().iter().map(|&byte| byte.into()).collect()
    };
    format!("{:?} {values:?}", png.color())
}

/// A line for each image of an object: its PNG, and what the manifest says of it.
fn describe_dump(capture: &Capture, options: &[&str]) -> String {
    let dump = capture.dump(options);
    let line = |image: &Value| {
        let meaning = match &image["lossless"] {
            Value::Null => format!("bias {}", image["bias"]),
            lossless => format!("shows {}, {}", image["shown"], text(lossless, "encoding")),
        };
        assert_eq!(image["exact"], image["lossless"].is_null());
        let values = png_values(&dump.path().join(text(image, "file")));
        format!("{} {}: {values}, {meaning}, range {}\n", image["name"], text(image, "aspect"), image["range"])
    };
    objects(dump.path()).iter().map(line).collect()
}

fn assorted_formats() -> Capture {
    frame(&[
        texture(1, [1, 2], "GL_RGB8, GL_RGB, GL_UNSIGNED_BYTE", &[[1, 2, 3], [4, 5, 6]]),
        texture(2, [1, 1], "GL_RG16, GL_RG, GL_UNSIGNED_SHORT", &[258, 40000].map(u16::to_le_bytes)),
        texture(3, [2, 1], "GL_R8I, GL_RED_INTEGER, GL_BYTE", &[-128, 127].map(i8::to_le_bytes)),
        texture(4, [2, 1], "GL_R32I, GL_RED_INTEGER, GL_INT", &[-32768, 32767].map(i32::to_le_bytes)),
        texture(5, [1, 2], "GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT", &[7, 65536].map(u32::to_le_bytes)),
        texture(6, [4, 1], "GL_R32F, GL_RED, GL_FLOAT", &[-1.0, 0.5, 3.0, f32::INFINITY].map(f32::to_le_bytes)),
        texture(
            7,
            [3, 1],
            "GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT",
            &[100, 101, 105].map(u16::to_le_bytes),
        ),
        texture(8, [2, 1], "GL_STENCIL_INDEX8, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE", &[[0, 3]]),
    ])
}

#[test]
fn a_png_is_exact_wherever_the_values_fit() {
    assert_snapshot!(describe_dump(&assorted_formats(), &[]), @r"
    1 color: Rgb8 [4, 5, 6, 1, 2, 3], bias 0, range [[1,4],[2,5],[3,6]]
    2 color: Rgb16 [258, 40000, 0], bias 0, range [[258,258],[40000,40000]]
    3 color: L8 [0, 255], bias 128, range [[-128,127]]
    4 color: L16 [0, 65535], bias 32768, range [[-32768,32767]]
    5 color: L8 [255, 0], shows [7.0,65536.0], raw, range [[7,65536]]
    6 color: L8 [0, 128, 255, 255], shows [0.0,1.0], exr, range [[-1.0,3.0]]
    7 depth: L16 [100, 101, 105], bias 0, range [[100,105]]
    8 stencil: L8 [0, 3], bias 0, range [[0,3]]
    ");
}

#[test]
fn normalize_stretches_finite_values_and_keeps_the_exact_ones() {
    let capture = assorted_formats();
    assert_snapshot!(describe_dump(&capture, &["--normalize"]), @r"
    1 color: Rgb8 [4, 5, 6, 1, 2, 3], bias 0, range [[1,4],[2,5],[3,6]]
    2 color: Rgb16 [258, 40000, 0], bias 0, range [[258,258],[40000,40000]]
    3 color: L8 [0, 255], shows [-128.0,127.0], raw, range [[-128,127]]
    4 color: L8 [0, 255], shows [-32768.0,32767.0], raw, range [[-32768,32767]]
    5 color: L8 [255, 0], shows [7.0,65536.0], raw, range [[7,65536]]
    6 color: L8 [0, 96, 255, 255], shows [-1.0,3.0], exr, range [[-1.0,3.0]]
    7 depth: L16 [0, 13107, 65535], shows [100.0,105.0], raw, range [[100,105]]
    8 stencil: L8 [0, 255], shows [0.0,3.0], raw, range [[0,3]]
    ");
    let dump = capture.dump(&["--normalize"]);
    let images = objects(dump.path());
    let raw = |at: usize| std::fs::read(dump.path().join(text(&images[at]["lossless"], "file"))).unwrap();
    assert_eq!(raw(4), [65536, 7].map(u32::to_le_bytes).as_flattened());
    assert_eq!(raw(6), [100, 101, 105].map(u16::to_le_bytes).as_flattened());
}

#[test]
fn an_exr_keeps_every_bit() {
    let bottom = [f32::from_bits(0x7fc0_1234), f32::INFINITY, f32::from_bits(1), -0.0];
    let top = [f32::NAN, f32::NEG_INFINITY, f32::MAX, 0.1];
    let data: Vec<_> = [bottom, top].as_flattened().iter().map(|value| value.to_le_bytes()).collect();
    let dump = frame(&[texture(1, [1, 2], "GL_RGBA32F, GL_RGBA, GL_FLOAT", &data)]).dump(&[]);
    let image = &objects(dump.path())[0];
    assert_eq!(json!([image["non_finite"], image["range"][0], image["range"][1]]), json!([4, null, null]));
    assert_eq!(image["lossless"]["channel_names"], json!(["R", "G", "B", "A"]));

    let exr = exr::prelude::read_first_flat_layer_from_file(dump.path().join(text(&image["lossless"], "file")));
    let channels = exr.unwrap().layer_data.channel_data.list;
    for (at, name) in ["R", "G", "B", "A"].into_iter().enumerate() {
        let channel = channels.iter().find(|channel| channel.name.to_string() == name).unwrap();
        let bits: Vec<_> = channel.sample_data.values_as_f32().map(f32::to_bits).collect();
        assert_eq!(bits, [top[at].to_bits(), bottom[at].to_bits()], "{name}");
    }
}

#[test]
fn a_long_buffer_texture_is_folded() {
    let data: Vec<_> = (0..40000).map(|at| (at % 251) as u8).collect();
    let calls = format!(
        "glBindBuffer(GL_TEXTURE_BUFFER, 1)
        glBufferData(GL_TEXTURE_BUFFER, 40000, {data:?}, GL_STATIC_DRAW)
        glBindTexture(GL_TEXTURE_BUFFER, 1)
        glTexBuffer(GL_TEXTURE_BUFFER, GL_R8, 1)"
    );
    let dump = frame(&[calls]).dump(&[]);
    let image = &objects(dump.path())[0];
    assert_eq!(json!([image["width"], image["folded_width"]]), json!([40000, 4096]));
    let png = image::open(dump.path().join(text(image, "file"))).unwrap();
    assert_eq!((png.width(), png.height()), (4096, 10));
    assert_eq!(png.as_bytes(), [data, vec![0; 960]].concat());
}

#[test]
fn thumbnails_stretch_stencil_and_part_colour_from_alpha() {
    let capture = frame(&[
        texture(1, [2, 1], "GL_STENCIL_INDEX8, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE", &[[0, 1]]),
        texture(2, [1, 1], "GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE", &[[10, 20, 30, 40]]),
    ]);
    let dump = capture.dump(&[]);
    let thumbnail = |image: &Value| png_values(&dump.path().join("thumbnails").join(text(image, "file")));
    assert_eq!(
        objects(dump.path()).iter().map(thumbnail).collect::<Vec<_>>(),
        ["Rgba8 [0, 0, 0, 255, 255, 255, 255, 255]", "Rgba8 [10, 20, 30, 40, 10, 20, 30, 255, 40, 40, 40, 255]"]
    );
}

#[test]
fn what_is_not_read_is_listed_with_its_reason() {
    let calls = "glBindRenderbuffer(GL_RENDERBUFFER, 5)
        glEGLImageTargetRenderbufferStorageOES(GL_RENDERBUFFER, 4096)";
    let (capture, out) = (frame(&[calls.to_owned()]), new_folder());
    let finished = run(glreel("dump").arg(capture.path()).args(["--json", "--out"]).arg(out.path()));
    let manifest: Value = serde_json::from_str(&finished.expect_status(1).stdout).unwrap();
    let [entry] = &manifest["unavailable"].as_array().unwrap()[..] else { panic!("{manifest}") };
    assert_eq!(json!([entry["kind"], entry["name"], entry["aspect"]]), json!(["renderbuffer", 5, "color"]));
    assert!(text(entry, "reason").contains("EGL image"), "{entry}");
    assert!(std::fs::read_to_string(out.path().join("index.html")).unwrap().contains("EGL image"));
}

#[test]
fn the_point_is_a_call_or_the_end_of_a_frame() {
    let upload = |value| format!("glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 1, 1, 0, GL_RED, GL_UNSIGNED_BYTE, [{value}])");
    let [first, second, third] = [1, 2, 3].map(upload);
    let capture = Capture::scripted(&format!(
        "{START}glBindTexture(GL_TEXTURE_2D, 9)\n{first}\nswap 1\n{second}\nswap 1\n{third}"
    ));
    for (options, value) in [(&[][..], 2), (&["--frame", "last"], 2), (&["--frame", "0"], 1), (&["--call", "8"], 3)] {
        let described = describe_dump(&capture, options);
        assert_eq!(described, format!("9 color: L8 [{value}], bias 0, range [[{value},{value}]]\n"));
    }
    assert_eq!(describe_dump(&capture, &["--call", "3"]), "");

    let beyond = run(glreel("dump").arg(capture.path()).args(["--call", "9", "--out"]).arg(new_folder().path()));
    assert!(beyond.expect_status(2).stderr.ends_with(": call 9 is out of range: the capture has calls 0 to 8\n"));
}

#[test]
fn a_label_stays_text_in_the_gallery_and_in_file_names() {
    let label = r#"glObjectLabel(GL_TEXTURE, 1, 12, "../<marquee>")"#.to_owned();
    let dump = frame(&[texture(1, [1, 1], "GL_R8, GL_RED, GL_UNSIGNED_BYTE", &[[1]]), label]).dump(&[]);
    let gallery = std::fs::read_to_string(dump.path().join("index.html")).unwrap();
    assert!(gallery.contains("&lt;marquee&gt;") && !gallery.contains("<marquee"), "{gallery}");
    assert_eq!(objects(dump.path())[0]["file"], "group-1-texture-000001-marquee-level-0-color.png");
}

#[test]
fn a_dump_that_fails_leaves_no_earlier_manifest() {
    let capture = assorted_formats();
    let dump = capture.dump(&[]);
    let blocked = dump.path().join(text(&objects(dump.path())[3], "file"));
    std::fs::remove_file(&blocked).unwrap();
    std::fs::create_dir(&blocked).unwrap();
    let failed = run(glreel("dump").arg(capture.path()).args(["--normalize", "--out"]).arg(dump.path()));
    assert!(failed.expect_status(2).stderr.contains("it is not a regular file"));
    for left in ["manifest.json", "index.html", ".glreel-"] {
        assert_eq!(file_names(dump.path(), left), [""; 0]);
    }
}
