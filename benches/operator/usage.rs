//! What a process has used so far, from Linux's /proc.

use anyhow::{Context, Result};
use sandbox::Cluster;

/// The unit of the times in /proc on every architecture that Kubernetes runs on.
const TICKS_PER_SECOND: f64 = 100.0;

pub struct Usage {
    /// User and system time of all threads.
    pub cpu_seconds: f64,
    /// The resident set's high-water mark, which includes the mapped binary.
    pub peak_mebibytes: f64,
    pub mebibytes: f64,
}

impl Usage {
    pub fn of_operator(cluster: &Cluster) -> Self {
        Self::of(cluster.operator.pid().expect("the operator runs")).expect("cannot read /proc")
    }

    fn of(pid: u32) -> Result<Self> {
        let read = |file: &str| std::fs::read_to_string(format!("/proc/{pid}/{file}"));
        let (stat, status) = (read("stat")?, read("status")?);
        // The program's name, in brackets, may hold spaces. utime and stime are the 12th and 13th fields after it.
        let (_, fields) = stat.rsplit_once(')').context("no name in stat")?;
        let ticks: f64 = fields.split_whitespace().skip(11).take(2).map(str::parse::<f64>).sum::<Result<_, _>>()?;
        let size = |name: &str| -> Result<f64> {
            let line = status
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .with_context(|| format!("no {name} in status"))?;
            Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
        };
        Ok(Self { cpu_seconds: ticks / TICKS_PER_SECOND, peak_mebibytes: size("VmHWM:")?, mebibytes: size("VmRSS:")? })
    }
}
