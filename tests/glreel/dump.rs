//! `dump` writes every texture and renderbuffer, and a manifest that describes them.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Program, file_names, pictures};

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
