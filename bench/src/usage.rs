//! The processor time and peak memory of a tree of processes, read from /proc while they run.
//!
//! This polls, since `wait4` gives only the largest peak of a whole tree, and nothing of a process that was killed
//! with its parent.

use std::{collections::HashMap, fs};

use anyhow::Result;

/// The unit of the times in /proc, on every kernel.
const TICKS_A_SECOND: f64 = 100.0;

/// Whose usage counts as a command's.
#[derive(Clone, Copy, PartialEq)]
pub enum Counted {
    /// The children are a captured program, which is measured apart.
    ProcessAlone,
    WithDescendants,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cpu_seconds: f64,
    /// For several processes, the sum of their peaks.
    pub peak_mib: f64,
}

pub struct Watch {
    root: u32,
    counted: Counted,
    /// The parent of every process there is.
    parents: HashMap<u32, Option<u32>>,
    latest: HashMap<u32, Usage>,
}

impl Watch {
    pub fn new(root: u32, counted: Counted) -> Self {
        Self { root, counted, parents: HashMap::new(), latest: HashMap::new() }
    }

    pub fn look(&mut self) -> Result<()> {
        if self.counted == Counted::WithDescendants {
            self.update_parents()?;
        }
        let mut waiting = vec![self.root];
        while let Some(id) = waiting.pop() {
            self.latest.extend(usage_of(id).map(|usage| (id, usage)));
            waiting.extend(self.parents.iter().filter(|&(_, &parent)| parent == Some(id)).map(|(&child, _)| child));
        }
        Ok(())
    }

    pub fn usage(&self) -> Usage {
        let sum = |part: fn(&Usage) -> f64| self.latest.values().map(part).fold(0.0, |sum, part| sum + part);
        Usage { cpu_seconds: sum(|usage| usage.cpu_seconds), peak_mib: sum(|usage| usage.peak_mib) }
    }

    /// Only new processes are read, so as not to slow what is timed.
    fn update_parents(&mut self) -> Result<()> {
        let ids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let parent = |id| self.parents.get(&id).copied().unwrap_or_else(|| field(&read(id, "status"), "PPid:"));
        self.parents = ids.map(|id| (id, parent(id))).collect();
        Ok(())
    }
}

fn usage_of(id: u32) -> Option<Usage> {
    let stat = read(id, "stat");
    // The user and system times are the 12th and 13th fields after the name, which may have spaces in it.
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    let ticks: Option<f64> = times.map(|ticks| ticks.parse::<f64>().ok()).sum();
    Some(Usage { cpu_seconds: ticks? / TICKS_A_SECOND, peak_mib: peak_mib(&read(id, "status"))? })
}

fn read(id: u32, file: &str) -> String {
    fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default()
}

fn field(status: &str, name: &str) -> Option<u32> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// Reads the peak resident memory from text in the form of /proc/PID/status.
pub fn peak_mib(status: &str) -> Option<f64> {
    field(status, "VmHWM:").map(|kib| f64::from(kib) / 1024.0)
}
