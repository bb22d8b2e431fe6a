//! How to ask glreel and apitrace for the same things.

use std::process::{Child, Command, Stdio};
use std::{env, ffi::OsStr, fs, io::BufRead, io::BufReader, path::Path, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rustix::process::{Pid, Signal, kill_process};

use crate::process::run;

#[derive(Clone, Copy, ValueEnum)]
pub enum Api {
    Glx,
    Egl,
}

enum Product {
    Glreel(PathBuf),
    Apitrace { api: &'static str, retracer: &'static str },
}

pub struct Tool {
    pub name: &'static str,
    product: Product,
    file: PathBuf,
    out: PathBuf,
    display: Option<String>,
}

impl Tool {
    pub fn glreel(binary: PathBuf, folder: &Path, display: Option<String>) -> Self {
        let (file, out) = (folder.join("capture.reel"), folder.join("out"));
        Self { name: "glreel", product: Product::Glreel(binary), file, out, display }
    }

    pub fn apitrace(api: Api, folder: &Path, display: Option<String>) -> Self {
        let product = match api {
            Api::Glx => Product::Apitrace { api: "gl", retracer: "glretrace" },
            Api::Egl => Product::Apitrace { api: "egl", retracer: "eglretrace" },
        };
        Self { name: "apitrace", product, file: folder.join("capture.trace"), out: folder.join("out"), display }
    }

    pub fn is_glreel(&self) -> bool {
        matches!(self.product, Product::Glreel(_))
    }

    fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = command_for(program.as_ref().as_ref());
        command.args(arguments).envs(self.display.iter().map(|display| ("DISPLAY", display)));
        command
    }

    /// Runs glreel, or apitrace's replayer, on the latest capture.
    pub fn read(&self, arguments: &[&str]) -> Command {
        let mut command = match &self.product {
            Product::Glreel(binary) => self.command(binary, &[]),
            Product::Apitrace { retracer, .. } => self.command(retracer, &["--headless"]),
        };
        command.args(arguments).arg(&self.file);
        command
    }

    /// Removes the last capture now, so that freeing it is not timed.
    pub fn capture(&self, program: &Command) -> Result<Command> {
        if self.file.exists() {
            fs::remove_file(&self.file)?;
        }
        let mut command = match &self.product {
            Product::Glreel(binary) => self.command(binary, &["capture", "-o"]),
            Product::Apitrace { api, .. } => self.command("apitrace", &["trace", "--api", api, "-o"]),
        };
        // A tool under Wine starts the program itself.
        let words = [program.get_program()].into_iter().filter(|&word| word != "wine").chain(program.get_args());
        command.arg(&self.file).arg("--").args(words);
        command.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ok(command)
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn file_bytes(&self) -> Result<f64> {
        Ok(fs::metadata(&self.file).with_context(|| format!("{} wrote no capture", self.name))?.len() as f64)
    }

    pub fn replay(&self) -> Command {
        self.read(if self.is_glreel() { &["replay"] } else { &["-b"] })
    }

    /// Counts the capture's frames, given what its replay printed.
    pub fn frames(&self, replay_output: &str) -> Result<f64> {
        let frames = if self.is_glreel() {
            let info = run(&mut self.read(&["info", "--json"]))?.stdout;
            serde_json::from_str::<serde_json::Value>(&info)?["frames"].as_f64()
        } else {
            replay_output.split_once("Rendered ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok())
        };
        frames.filter(|&frames| frames > 0.0).with_context(|| format!("{} reports no frames", self.name))
    }

    /// Replays the capture, and gives the PNG of its last frame.
    pub fn last_frame(&self) -> Result<PathBuf> {
        let out = self.empty_out()?;
        run(&mut if self.is_glreel() {
            self.read(&["replay", "--frames", "last", "--out", &out])
        } else {
            self.read(&["-b", "-s", &out])
        })?;
        let files = fs::read_dir(&out)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        let pictures = files.into_iter().filter(|path| path.extension().is_some_and(|extension| extension == "png"));
        pictures.max().with_context(|| format!("{} wrote no frame", self.name))
    }

    /// Dumps at the end of the last frame. apitrace needs that call's number, which names the frame's PNG.
    pub fn dump(&self, last_frame: &Path) -> Result<Command> {
        if self.is_glreel() {
            return Ok(self.read(&["dump", "--out", &self.empty_out()?]));
        }
        let call = last_frame.file_stem().and_then(|stem| stem.to_str()?.parse::<u64>().ok());
        Ok(self.read(&["-D", &call.context("apitrace's frame is not named after a call")?.to_string()]))
    }

    /// Whether glreel's window shows a picture, which its title then names.
    pub fn shows_picture(&self) -> bool {
        run(&mut self.command("xdotool", &["search", "--name", "after call"])).is_ok()
    }

    /// Empties the folder for outputs, and gives its path with a final slash.
    pub fn empty_out(&self) -> Result<String> {
        if self.out.exists() {
            fs::remove_dir_all(&self.out)?;
        }
        fs::create_dir(&self.out)?;
        Ok(format!("{}/", self.out.display()))
    }
}

pub fn is_for_wine(program: &Path) -> bool {
    program.extension().is_some_and(|extension| extension == "exe")
}

pub fn command_for(program: &Path) -> Command {
    let mut command = Command::new(if is_for_wine(program) { "wine".as_ref() } else { program });
    command.args(is_for_wine(program).then_some(program));
    command
}

pub fn installed(program: &str) -> bool {
    env::var_os("PATH").is_some_and(|path| env::split_paths(&path).any(|folder| folder.join(program).is_file()))
}

/// An X server for the window, apitrace's replayers and real programs, which ends when this is dropped.
pub struct Xvfb {
    child: Child,
    pub display: String,
}

impl Xvfb {
    pub fn start() -> Result<Self> {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp", "-noreset"]);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let child = child.context("Xvfb cannot run: install xvfb")?;
        let mut server = Self { child, display: String::new() };
        let mut number = String::new();
        BufReader::new(server.child.stdout.as_mut().context("Xvfb has no output")?).read_line(&mut number)?;
        ensure!(!number.is_empty(), "Xvfb ended before it opened a display: start an X server and set DISPLAY");
        server.display = format!(":{}", number.trim());
        Ok(server)
    }
}

impl Drop for Xvfb {
    fn drop(&mut self) {
        // SIGKILL would leave the server's socket behind.
        let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        let _ = self.child.wait();
    }
}
