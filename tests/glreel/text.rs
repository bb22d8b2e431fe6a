//! Labels, shader text, program names and file names stay text in every report, and never shape a file's name.

use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs};

use glreel_gl_api::enums::{GL_FLOAT_VEC4, GL_UNIFORM};
use glreel_stream::{CaptureInfo, Ending, ProcessInfo, Writer, script::Script};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::command::run;
use crate::support::{glreel, new_folder};

/// A formula, markup, a terminal's escapes, a reordering mark, a path and a line of its own.
const NASTY: &str = "=1+MARK\"'><script>]]>&\u{1b}[2J\u{9b}\u{202e}\r\nforged line\n/../../escaped";
/// The part of [`NASTY`] that a file's name can hold.
const NAME: &str = "=MARK\"'><script>&\u{1b}[2J\u{202e}\nforged line";

/// Every string of the capture is [`NASTY`]. `shade` is the red of its one draw, which its source also holds.
fn capture(shade: u8, has_gaps: bool) -> Vec<u8> {
    let nasty = json!(NASTY);
    let source = json!(format!(
        "uniform vec4 tint; void main() {{ gl_FragColor = tint + vec4({shade}, 0, 0, 1); }} /* {NASTY} */"
    ));
    let uniform = json!({"interface": GL_UNIFORM, "name": "tint", "kind": GL_FLOAT_VEC4, "numbers": [0]});
    let absent = json!({"interface": GL_UNIFORM, "name": NASTY, "kind": GL_FLOAT_VEC4, "numbers": [1]});
    let driver = json!({"vendor": NASTY, "renderer": NASTY, "version": NASTY, "extensions": NASTY});
    let gaps = [
        json!({"event": "gap", "command": NASTY, "reason": NASTY, "advice": NASTY}),
        json!({"event": "escaped", "command": NASTY, "binding": NASTY, "recorded": 1, "actual": 2, "repaired": false}),
        json!({"event": "other", "function": NASTY}),
    ];
    let (gaps, resources) = match has_gaps {
        true => (gaps.map(|event| event.to_string()).join("\n"), json!([uniform, absent])),
        false => (String::new(), json!([uniform])),
    };
    let mut script = Script::default();
    script.lines(&format!(
        r#"context 1
        window 1 2x2
        current 1 on 1
        {{"event": "context-described", "context": 1, "driver": {driver}}}
        glGenTextures(1, [1])
        glBindTexture(GL_TEXTURE_2D, 1)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [{shade}, 2, 3, 4])
        glObjectLabel(GL_TEXTURE, 1, -1, {nasty})
        glGenBuffers(1, [1])
        glBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferData(GL_ARRAY_BUFFER, 2, [1, 2], GL_STATIC_DRAW)
        glObjectLabel(GL_BUFFER, 1, -1, {nasty})
        glCreateShader(GL_FRAGMENT_SHADER) = 1
        glShaderSource(1, 1, [{source}], NULL)
        glCompileShader(1)
        glObjectLabel(GL_SHADER, 1, -1, {nasty})
        glCreateProgram() = 2
        glAttachShader(2, 1)
        {{"event": "linked", "program": 2, "linked": true, "resources": {resources}}}
        glLinkProgram(2)
        glObjectLabel(GL_PROGRAM, 2, -1, {nasty})
        glUseProgram(2)
        {gaps}
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, {nasty})
        glRectf(-1, -1, 1, 1)
        glPopDebugGroup()
        swap 1"#
    ));
    let (mut info, mut process) = (CaptureInfo::default(), ProcessInfo::default());
    (info.glreel, info.command, process.executable) = (NASTY.into(), vec![NASTY.into()], NASTY.into());
    let mut writer = Writer::new(Vec::new(), info).unwrap();
    let number = writer.add_process(process.clone()).unwrap();
    writer.append(number, script.encoder.bytes()).unwrap();
    // A second process makes each command name the one that it chose.
    writer.add_process(process).unwrap();
    writer.finish(Ending::default()).unwrap()
}

fn files_under(folder: &Path) -> BTreeSet<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { [path].into() }).collect()
}

#[track_caller]
fn assert_inert(text: &str, origin: &str) {
    let is_active = |character: char| character != '\n' && character.is_control() || character == '\u{202e}';
    assert!(!text.contains(is_active), "{origin} is not inert:\n{text:?}");
}

/// Holds the captures `A` and `B`, which differ in a draw, and `GAPS`, each under a name that begins with [`NAME`].
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = new_folder();
        for (name, shade, has_gaps) in [("A", 0, false), ("B", 1, false), ("GAPS", 0, true)] {
            fs::write(folder.path().join(format!("{NAME}{name}.reel")), capture(shade, has_gaps)).unwrap();
        }
        Self(folder)
    }

    /// Runs a line with and without `--json`, and gives the JSON. Both must be inert, and hold some of the text.
    #[track_caller]
    fn check(&self, line: &str, status: i32) -> Value {
        let word = |word| if matches!(word, "A" | "B" | "GAPS") { format!("{NAME}{word}.reel") } else { word.into() };
        let (command, arguments) = line.split_once(' ').unwrap();
        let [_, json] = [None, Some("--json")].map(|json| {
            let mut command = glreel(command);
            command.current_dir(self.0.path()).args(arguments.split(' ').map(word)).args(json);
            let finished = run(&mut command).expect_status(status);
            let printed = finished.stderr + &finished.stdout;
            assert_inert(&printed, line);
            assert!(!printed.contains("\nforged"), "{line} lets the text begin a line:\n{printed}");
            assert!(printed.contains("MARK"), "{line} shows none of the text:\n{printed}");
            finished.stdout
        });
        if status == 2 { Value::Null } else { serde_json::from_str(&json).unwrap() }
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    #[track_caller]
    fn assert_no_markup(&self, name: &str) {
        let page = self.read(name);
        assert_inert(&page, name);
        assert!(page.contains("MARK") && !page.contains("'><script>") && !page.contains("]]>"), "{page}");
    }

    /// Apart from the captures, which stay where they were.
    fn assert_plain_names_within(&self, folder: &str) {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
        let written = files_under(self.0.path()).into_iter().filter(|path| path.extension().unwrap() != "reel");
        for path in written {
            let name = path.strip_prefix(self.0.path()).unwrap().to_str().unwrap();
            assert!(name.starts_with(folder) && name.chars().all(is_plain), "{name:?}");
        }
    }
}

#[test]
fn reports_that_need_no_driver_are_inert() {
    let folder = Folder::new();
    let info = folder.check("info GAPS", 0);
    assert_eq!([&info["program"][0], &info["driver"]["vendor"]], [NASTY; 2]);
    for line in
        ["calls GAPS", "calls GAPS -v", "state GAPS --all", "state GAPS --diff 2", "state GAPS --break glObjectLabel"]
    {
        folder.check(line, 0);
    }
    folder.check("state GAPS --history shader:1 --all", 0);
    folder.check("check GAPS", 1);
    folder.check("state GAPS --frame 9", 2);
}

#[test]
fn reports_of_a_replay_are_inert() {
    let folder = Folder::new();
    for line in ["replay GAPS", "state GAPS --live --audit --all", "bisect A B"] {
        folder.check(line, 1);
    }
    folder.check("cut GAPS --frames 0 -o B", 0);
}

#[test]
fn a_dump_keeps_text_out_of_its_markup_and_file_names() {
    let folder = Folder::new();
    let manifest = folder.check("dump GAPS --buffers --shaders --out out", 1);
    assert_eq!([&manifest["program"], &manifest["buffers"][0]["label"]], [NASTY; 2]);
    folder.assert_no_markup("out/index.html");
    folder.assert_plain_names_within("out/");
    assert!(folder.read(&format!("out/{}", manifest["shaders"][0]["file"].as_str().unwrap())).contains(NASTY));
}

#[test]
fn comparisons_keep_text_out_of_their_markup_and_file_names() {
    let folder = Folder::new();
    for line in ["diff GAPS B --resources --out out", "bisect A B --out out"] {
        folder.check(line, 1);
        folder.assert_no_markup("out/index.html");
    }
    folder.assert_plain_names_within("out/");
}

#[test]
fn a_suite_keeps_text_out_of_its_html_and_xml() {
    let folder = Folder::new();
    fs::write(folder.0.path().join("out.toml"), "captures = ['*.reel']").unwrap();
    folder.check("test out.toml --out out --junit out.xml", 1);
    folder.assert_no_markup("out/index.html");
    folder.assert_no_markup("out.xml");
    folder.assert_plain_names_within("out");
}

#[test]
fn a_profile_holds_no_formula() {
    let folder = Folder::new();
    folder.check("profile A --passes 1 --csv out.csv --trace out.json", 0);
    assert_inert(&folder.read("out.csv"), "the CSV");
    assert!(folder.read("out.csv").contains("\"'=1+MARK"));
    let trace: Value = serde_json::from_str(&folder.read("out.json")).unwrap();
    assert!(trace["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == NASTY));
}
