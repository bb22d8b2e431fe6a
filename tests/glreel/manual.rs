//! The manual tells the truth: its walkthroughs run, its reference is the binary's own help, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wildmatch::WildMatch;

use crate::support::command::{GLREEL, guarded, run};
use crate::support::{c_fixture, file_names, glreel, new_folder, rust_fixture};

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// Runs each command of a page, with `app` as `./app`, and gives the folder that they ran in.
fn follow(name: &str, app: &Path) -> TempDir {
    let (folder, text) = (new_folder(), fs::read_to_string(page(name)).unwrap());
    std::os::unix::fs::symlink(app, folder.path().join("app")).unwrap();
    let path = format!("{}:{}", Path::new(GLREEL).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let blocks = text.split("```console").skip(1).map(|block| block.split("```").next().unwrap());
    let steps = Vec::from_iter(blocks.flat_map(|block| block.split("\n$ ").skip(1)));
    assert_eq!(steps.len(), text.matches("\n$ ").count());
    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = guarded("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path).current_dir(folder.path());
        let printed = run(&mut shell).expect_status(i32::from(command.ends_with("# exits 1"))).stdout;
        let is_as_shown = WildMatch::new(&shown.trim_end().replace('…', "*")).matches(printed.trim_end());
        assert!(is_as_shown, "$ {command}\n{printed}");
    }
    folder
}

#[test]
fn the_walkthroughs_print_what_they_show() {
    follow("docs/walkthroughs.md", &rust_fixture("headless-scene"));
}

#[test]
fn the_missing_object_is_found_as_shown() {
    let folder = follow("docs/missing-object.md", &c_fixture("mistakes"));
    for name in ["wrong", "right"] {
        let [shown, made] = [page(&format!("docs/kite-{name}.png")), folder.path().join(name).join("frame-000002.png")];
        assert!(image::open(shown).unwrap().into_rgb8() == image::open(made).unwrap().into_rgb8(), "{name}");
    }
}

#[test]
#[cfg(feature = "viewer")]
fn the_command_reference_is_fresh() {
    let fresh = run(glreel("manual").arg("--markdown")).expect_status(0).stdout;
    assert!(fresh.contains("## `glreel replay`") && !fresh.contains("test-case"));
    assert!(fs::read_to_string(page("docs/commands.md")).unwrap() == fresh, "it is stale: run `make docs`");
}

#[test]
fn every_command_has_a_man_page_and_completions() {
    let folder = new_folder();
    run(glreel("manual").arg("--out").arg(folder.path())).expect_status(0);
    let pages = file_names(folder.path(), "");
    let help = run(&mut glreel("--help")).stdout;
    let commands =
        help.lines().skip_while(|&line| line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let mut wanted = Vec::from_iter(commands.filter(|&name| name != "help").map(|name| format!("glreel-{name}.1")));
    wanted.push("glreel.1".to_owned());
    wanted.sort();
    assert_eq!(pages, wanted);
    assert!(fs::read_to_string(folder.path().join("glreel-dump.1")).unwrap().contains(r"each\-draw"));

    let script = run(glreel("completions").arg("bash")).expect_status(0).stdout;
    let complete = |words: &str, last: usize| {
        let ask = format!(
            "COMP_WORDS=({words}) COMP_CWORD={last}; _glreel glreel ${{COMP_WORDS[-1]}}; echo ${{COMPREPLY[*]}}"
        );
        run(guarded("bash").args(["-c", &format!("{script}\n{ask}")])).expect_status(0).stdout
    };
    assert_eq!(complete("glreel bis", 1), "bisect\n");
    assert_eq!(complete("glreel dump --each", 2), "--each-draw\n");
}

#[test]
fn every_link_leads_to_a_file_and_heading() {
    let docs = file_names(&page("docs"), "").into_iter().filter(|name| name.ends_with(".md"));
    let names = ["README.md", "ARCHITECTURE.md", "fixtures/README.md"].map(str::to_owned);
    for source in docs.map(|name| format!("docs/{name}")).chain(names).map(|name| page(&name)) {
        let text = fs::read_to_string(&source).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { source.clone() } else { source.with_file_name(file) };
            assert!(target.exists() || link.contains("://"), "{}: {link}", source.display());
            let slug = |line: &str| {
                let heading = line.strip_prefix('#')?.trim_start_matches(['#', ' ']).to_lowercase();
                Some(heading.replace(' ', "-").replace(|it: char| !it.is_alphanumeric() && it != '-', ""))
            };
            let has_heading = || fs::read_to_string(&target).unwrap().lines().filter_map(slug).any(|it| it == anchor);
            assert!(anchor.is_empty() || has_heading(), "{}: {link}", source.display());
        }
    }
}
