//! The conditions that every scenario is measured under.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use sandbox::aws::Calls;
use sandbox::kubernetes::Kinds;
use sandbox::{Cluster, NAMESPACE, Sandbox};
use serde_json::Value;
use tokio::sync::{Barrier, Mutex};

use crate::Scenario;
use crate::figures::{Column, Figure, Figures};
use crate::usage::Usage;

const LATENCY: Duration = Duration::from_millis(20);
const SCRAPE_INTERVAL: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(50);
/// For the small scenarios to be timed in, since a large one keeps the cores busy as it starts.
const HEAD_START: Duration = Duration::from_secs(90);
/// What takes longer than this is reported as not happening.
pub const PATIENCE: Duration = Duration::from_mins(25);

pub struct Contender {
    pub column: Column,
    pub binary: PathBuf,
    pub kinds: Kinds,
    /// How long it is watched at rest.
    pub rest: Duration,
}

/// What the runs share. They mostly wait, so they run side by side.
pub struct Track {
    pub started: Instant,
    pub figures: Figures,
    /// Setting up keeps the machine busy, so nothing is measured until every run has.
    pub starting_line: Barrier,
    /// Held by the one restart of ours that is being timed.
    pub restarts: Mutex<()>,
}

/// One operator in one scenario.
pub struct Run<'a> {
    pub scenario: Scenario,
    pub contender: &'a Contender,
    pub track: &'a Track,
}

impl Run<'_> {
    pub fn say(&self, text: &str) {
        let (seconds, column) = (self.track.started.elapsed().as_secs(), self.contender.column);
        eprintln!("{:3}:{:02}  {:<5} {:<11}  {text}", seconds / 60, seconds % 60, column.name(), self.scenario.name());
    }

    /// `None` is something that never happened.
    pub fn record(&self, figure: Figure, value: impl Into<Option<f64>>) {
        let value = value.into();
        self.say(&format!("{}: {}", figure.label(), figure.show(value)));
        if let Err(error) = self.track.figures.set(self.contender.column, self.scenario, figure, value) {
            self.say(&format!("{error:#}"));
        }
    }

    /// Shows where the calls went.
    pub fn list_calls(&self, sandbox: &Sandbox) {
        let mut counts = BTreeMap::new();
        for call in sandbox.aws.calls(Calls::all()) {
            *counts.entry(call.action).or_insert(0) += 1;
        }
        self.say(&counts.iter().map(|(action, count)| format!("{count} {action}")).collect::<Vec<_>>().join(", "));
    }

    /// An account and a cluster of its own, with the operator on default config but for `config`, and not started.
    pub async fn set_up(&self, pending: Duration, config: Value) -> (Sandbox, Cluster) {
        self.say("starting an API server");
        let sandbox = Sandbox::new();
        sandbox.aws.configure(|aws| {
            (aws.rate_limits, aws.latency, aws.pending) = (true, LATENCY, pending);
            // The Go operator relies on these.
            (aws.regional_name_first, aws.overlapping_modify, aws.any_signing_region) = (true, true, true);
        });
        let builder = sandbox.cluster("bench").default_config().config(config);
        let builder = builder.launch(|launch| launch.binary.clone_from(&self.contender.binary));
        let cluster = builder.private_control_plane(self.contender.kinds.clone()).prepare().await;
        (sandbox, cluster)
    }

    fn window(&self) -> Duration {
        // A whole number of periods.
        if self.scenario == Scenario::SlowSync { Duration::from_mins(30) } else { self.contender.rest }
    }

    pub async fn rest(&self, sandbox: &Sandbox, cluster: &Cluster) {
        let window = self.window();
        self.say(&format!("at rest for {} minutes", window.as_secs() / 60));
        sandbox.aws.clear_calls();
        let writes = cluster.status_writes().await;
        let (cpu, hourly) = (self.hourly_cpu(cluster).await, 3600.0 / window.as_secs_f64());
        self.record(Figure::Watched, window.as_secs_f64() / 60.0);
        self.record(Figure::HourlyCalls, sandbox.aws.count(Calls::all()) as f64 * hourly);
        self.record(Figure::HourlyCpu, cpu);
        self.record(Figure::HourlyStatusWrites, (cluster.status_writes().await - writes) as f64 * hourly);
        self.list_calls(sandbox);
    }

    /// Watches the operator for the time at rest, with its metrics scraped as they would be.
    pub async fn hourly_cpu(&self, cluster: &Cluster) -> f64 {
        let (window, start, before) = (self.window(), tokio::time::Instant::now(), Usage::of_operator(cluster));
        for scrape in 1..=(window.as_secs() / SCRAPE_INTERVAL.as_secs()) as u32 {
            cluster.operator.metrics().await;
            tokio::time::sleep_until(start + SCRAPE_INTERVAL * scrape).await;
        }
        (Usage::of_operator(cluster).cpu_seconds - before.cpu_seconds) * 3600.0 / window.as_secs_f64()
    }

    pub async fn wait_for_the_others(&self) {
        self.say("set up");
        self.track.starting_line.wait().await;
        if self.scenario.is_large() {
            tokio::time::sleep(HEAD_START).await;
        }
    }
}

/// The seconds from `start` until `check` holds, if it does within `limit`.
pub async fn seconds_until(start: Instant, limit: Duration, mut check: impl AsyncFnMut() -> bool) -> Option<f64> {
    while start.elapsed() < limit {
        if check().await {
            return Some(start.elapsed().as_secs_f64());
        }
        tokio::time::sleep(POLL).await;
    }
    None
}

/// Whether the nodes can connect to `<name>.<ZONE>`, and its Service exists.
pub async fn is_published(cluster: &Cluster, name: &str) -> bool {
    cluster.connection(&format!("{name}.{}", sandbox::ZONE)).is_ok()
        && cluster.object("v1", "Service", NAMESPACE, name).exists().await
}
