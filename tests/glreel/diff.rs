//! `diff` finds every difference between PNGs, folders, dumps and captures, and no other.

use std::fs::{self, File};
use std::path::Path;

use glreel_import::script::{snappy, stream};
use glreel_stream::script::Script;
use image::{DynamicImage, Rgb, RgbImage};
use insta::assert_snapshot;

use crate::support::command::run;
use crate::support::{Program, file_names, glreel, new_folder};

#[track_caller]
fn on(folder: &Path, line: &str, status: i32) -> String {
    let (command, options) = line.split_once(' ').unwrap();
    let finished = run(glreel(command).args(options.split(' ')).current_dir(folder)).expect_status(status);
    finished.stdout + &finished.stderr
}

fn greys() -> RgbImage {
    RgbImage::from_fn(10, 10, |x, y| Rgb([(x * 9 + y) as u8; 3]))
}

#[test]
fn the_same_pixels_saved_another_way_are_equal() {
    let (folder, image) = (new_folder(), DynamicImage::from(greys()));
    image.save(folder.path().join("a.png")).unwrap();
    for other in [image.to_luma8().into(), image.to_rgba16().into(), DynamicImage::from(image.to_luma_alpha16())] {
        other.save(folder.path().join("b.PNG")).unwrap();
        on(folder.path(), "diff a.png b.PNG", 0);
    }
}

#[test]
fn every_limit_holds_up_to_its_edge() {
    let (folder, mut changed, mut mask) = (new_folder(), greys(), RgbImage::new(10, 10));
    changed[(2, 1)][2] += 100;
    changed[(4, 6)][0] += 1;
    mask[(2, 1)] = Rgb([255; 3]);
    for (name, image) in [("a.png", greys()), ("b.png", changed), ("mask.png", mask)] {
        image.save(folder.path().join(name)).unwrap();
    }
    let check = |options: &str, status| on(folder.path(), &format!("diff a.png b.png {options}"), status);
    assert!(check("--channel 0", 1).contains("2 of 100 pixels (2%) in RB, largest error 100, within 3x6+2+1"));
    for (enough, too_little) in [
        ("--channel 100", "--channel 99"),
        ("--pixels 2", "--pixels 1"),
        ("--percent 2", "--percent 2 --pixels 1"),
        ("--ssim 0.5", "--ssim 0.99"),
        ("--ignore 3x6+2+1", "--ignore 3x5+2+1"),
        ("--mask mask.png --channel 1", "--mask mask.png"),
        ("--ignore 9x99+0+0", "--ignore 99x99+0+0"),
    ] {
        check(enough, 0);
        check(too_little, 1);
    }
    check("--ssim 2", 2);
}

#[test]
fn folders_tell_what_is_missing_and_are_never_written_to() {
    let folder = new_folder();
    let at = folder.path();
    ["a", "b"].iter().for_each(|side| fs::create_dir(at.join(side)).unwrap());
    assert_snapshot!(on(at, "diff a b", 2), @"glreel: nothing to compare: a holds no images");
    ["a/<i>&.png", "a/size.png", "b/new.png"].iter().for_each(|name| greys().save(at.join(name)).unwrap());
    RgbImage::new(2, 3).save(at.join("b/size.png")).unwrap();
    assert_snapshot!(on(at, "diff a b --out report", 1), @r"
    missing <i>&.png: only in A
    extra   new.png: only in B
    differs size.png: the size differs: 10x10 against 2x3
    3 images: 0 equal, 0 within tolerance, 3 failed
    Report: report/index.html
    ");
    assert!(fs::read_to_string(at.join("report/index.html")).unwrap().contains("&lt;i&gt;&amp;.png"));
    on(at, "diff a b --out b/../a/new", 2);
    assert_eq!(file_names(&at.join("a"), "").len(), 2);
}

#[test]
fn captures_cuts_and_dumps_compare_by_exact_values() {
    let folder = new_folder();
    let at = folder.path();
    // The two floats are neighbours, near 0.5.
    for (name, last_bit) in [("a.reel", 0), ("b.reel", 1)] {
        let mut script = Script::default();
        script.lines("context 1\nwindow 1 2x2\ncurrent 1 on 1\nglGenTextures(1, [7])\nglBindTexture(GL_TEXTURE_2D, 7)");
        script.lines(&format!(
            "glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, 1, 1, 0, GL_RED, GL_FLOAT, [{last_bit}, 0, 0, 63])"
        ));
        script.lines("swap 1\nglClearColor(1, 0, 0, 1)\nglClear(GL_COLOR_BUFFER_BIT)\nswap 1");
        script.write(File::create(at.join(name)).unwrap());
    }
    for line in
        ["dump a.reel --out dump", "cut a.reel --frames 1 -o cut.reel", "diff a.reel b.reel", "diff dump a.reel"]
    {
        on(at, line, 0);
    }
    for line in ["diff a.reel b.reel --resources", "diff dump b.reel"] {
        assert!(on(at, line, 1).contains("texture 7, color: 1 of 1 pixels"));
    }
    assert!(on(at, "diff a.reel cut.reel", 1).starts_with("missing frame-000000.png"));
    on(at, "diff a.reel cut.reel --frames 1", 0);
}

#[test]
fn snapshots_of_apitrace_are_frames() {
    let folder = new_folder();
    let at = folder.path();
    fs::copy(Program::scene("plain").trace().path(), at.join("a.trace")).unwrap();
    on(at, "retrace a.trace -s by-call/a.", 0);
    on(at, "retrace a.trace -s counted/ --call-nos=false", 0);
    on(at, "replay a.trace --like-apitrace --out frames", 0);
    for pair in ["a.trace by-call", "counted a.trace", "by-call counted", "frames by-call"] {
        assert!(on(at, &format!("diff {pair} --like-apitrace"), 0).starts_with("3 images: 3 equal"), "{pair}");
    }
    on(at, "retrace a.trace -s fewer/a.", 0);
    fs::remove_file(at.join("fewer").join(&file_names(&at.join("fewer"), "")[0])).unwrap();
    for pair in ["a.trace fewer", "fewer by-call"] {
        assert!(on(at, &format!("diff {pair} --like-apitrace --frames 1-2"), 0).starts_with("2 images: 2 equal"));
        assert!(on(at, &format!("diff {pair} --like-apitrace"), 1).contains("3 images: 2 equal"), "{pair}");
    }
}

#[test]
fn diff_and_test_can_size_windows_as_apitrace_does() {
    let folder = new_folder();
    let at = folder.path();
    // apitrace makes no window as small as this viewport.
    let calls = "glXCreateNewContext(*1, *2, 0x8014, NULL, 1) = *3\nglXMakeCurrent(*1, 7, *3) = 1
        fake glViewport(0, 0, 8, 8)\nglClear(0x4000)\nglXSwapBuffers(*1, 7)";
    fs::write(at.join("a.trace"), snappy(&stream(6, calls))).unwrap();
    on(at, "retrace a.trace -s theirs/", 0);
    assert!(on(at, "diff a.trace theirs", 1).contains("the size differs"));
    on(at, "diff a.trace theirs --like-apitrace", 0);

    fs::write(at.join("suite.toml"), "captures = ['a.trace']").unwrap();
    on(at, "test suite.toml --like-apitrace --bless", 0);
    on(at, "diff suite.goldens/llvmpipe/a theirs", 0);
    on(at, "test suite.toml", 1);
    fs::write(at.join("suite.toml"), "captures = ['a.trace']\ndefaults.like-apitrace = true").unwrap();
    on(at, "test suite.toml", 0);
}
