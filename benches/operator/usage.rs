//! What a process has used so far, from Linux's /proc.

use anyhow::{Context, Result};

/// The unit of the times in /proc on every architecture that Kubernetes runs on.
const TICKS_PER_SECOND: f64 = 100.0;

pub struct Usage {
    /// User and system time of all threads.
    pub cpu_seconds: f64,
    /// The resident set's high-water mark, which includes the mapped binary.
    pub peak_mebibytes: f64,
}

impl Usage {
    pub fn of(pid: u32) -> Result<Self> {
        let read = |file: &str| std::fs::read_to_string(format!("/proc/{pid}/{file}"));
        let (stat, status) = (read("stat")?, read("status")?);
        // The program's name, in brackets, may hold spaces. utime and stime are the 12th and 13th fields after it.
        let (_, fields) = stat.rsplit_once(')').context("no name in stat")?;
        let ticks: f64 = fields.split_whitespace().skip(11).take(2).map(str::parse::<f64>).sum::<Result<_, _>>()?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM in status")?;
        let kibibytes: f64 = peak.trim_end_matches("kB").trim().parse()?;
        Ok(Self { cpu_seconds: ticks / TICKS_PER_SECOND, peak_mebibytes: kibibytes / 1024.0 })
    }
}
