//! Large fleets: taken over, at rest, fixing drift, and restarted.

use std::time::{Duration, Instant};

use futures::future::join_all;
use sandbox::aws::{Calls, Endpoint};
use sandbox::fleet::{Member, Shape};
use sandbox::{Cluster, Sandbox};
use serde_json::json;
use tokio::time::sleep;

use crate::creation::time_to_publish;
use crate::figures::{Column, Figure};
use crate::rig::{PATIENCE, Run, seconds_until};
use crate::usage::Usage;

const PENDING: Duration = Duration::from_secs(3);
/// A fleet has settled once nothing has been written for this long.
const SETTLED: Duration = Duration::from_secs(30);
/// A pause this long in an operator's calls ends its first pass.
const LULL: Duration = Duration::from_secs(3);
const CHANGE_INTERVAL: Duration = Duration::from_secs(10);
/// Records are deleted at intervals across a sync period, so that one has about the longest wait.
const DELETIONS: u32 = 6;
const DELETION_INTERVAL: Duration = Duration::from_secs(10);
const REPAIR_PATIENCE: Duration = Duration::from_secs(120);

struct Fleet<'a> {
    run: &'a Run<'a>,
    sandbox: Sandbox,
    cluster: Cluster,
    members: Vec<Member>,
}

pub async fn thousand(run: &Run<'_>) {
    let mut fleet = Fleet::empty(run).await;
    fleet.cluster.operator.start().await;
    let alone = time_to_publish(&fleet.sandbox, &fleet.cluster, "first").await;
    fleet.cluster.operator.terminate().await;
    fleet.seed(Shape::OneZone, 999).await;
    run.wait_for_the_others().await;

    fleet.take_over().await;
    fleet.rest().await;
    fleet.delete_records().await;
    run.record(Figure::PeakMemory, fleet.usage().peak_mebibytes);
    fleet.restart().await;
    let amid_restart = fleet.create_amid_restart().await;
    run.record(Figure::NewWorkDelay, amid_restart.zip(alone).map(|(amid, alone)| (amid - alone).max(0.0)));
}

pub async fn five_thousand(run: &Run<'_>) {
    let fleet = Fleet::settled(run, Shape::OneZone, 5000).await;
    fleet.cluster.operator.start().await;
    fleet.passes_end().await;
    fleet.rest().await;
    fleet.rest_beside_changes().await;
    run.record(Figure::PeakMemory, fleet.usage().peak_mebibytes);
    // Last, as for the 1,000: by now the other scenarios leave the cores to it.
    fleet.restart().await;
}

pub async fn hypershift(run: &Run<'_>) {
    let fleet = Fleet::settled(run, Shape::ZoneEach, 500).await;
    fleet.cluster.operator.start().await;
    sleep(Duration::from_secs(60)).await;
    fleet.rest().await;
    let reads = fleet.sandbox.aws.count(Calls::to("route53")) as f64;
    run.record(Figure::Route53Rate, reads / run.contender.rest.as_secs_f64());
    run.record(Figure::DriftPeriod, fleet.cluster.operator.metrics().await.value("route53_drift_period_seconds", &[]));
    fleet.delete_records().await;
    run.record(Figure::PeakMemory, fleet.usage().peak_mebibytes);
}

impl<'a> Fleet<'a> {
    async fn empty(run: &'a Run<'a>) -> Self {
        let (sandbox, cluster) = run.set_up(PENDING, json!({})).await;
        Self { run, sandbox, cluster, members: Vec::new() }
    }

    async fn seed(&mut self, shape: Shape, size: usize) {
        self.run.say(&format!("seeding {size} endpoints"));
        self.members = self.sandbox.seed_fleet(&self.cluster, shape, size).await;
    }

    /// Taken over with every rate limit lifted, which is not measured. The operator is then stopped.
    async fn settled(run: &'a Run<'a>, shape: Shape, size: usize) -> Self {
        let mut fleet = Self::empty(run).await;
        fleet.seed(shape, size).await;
        let Self { sandbox, cluster, .. } = &fleet;
        run.say("taking over with no rate limits");
        sandbox.aws.configure(|aws| aws.rate_limits = false);
        cluster.operator.configure(json!({"rateLimits": {"scale": 50}})).await;
        cluster.operator.start().await;
        sandbox.fleet_settles(cluster, SETTLED).await;
        let ready = cluster.operator.metrics().await.value("vpce_info", &[("ready", "true")]);
        assert_eq!(ready, Some(size as f64), "not every object is Ready after the takeover");
        cluster.operator.terminate().await;
        cluster.operator.configure(json!({"rateLimits": null})).await;
        sandbox.aws.configure(|aws| aws.rate_limits = true);
        run.wait_for_the_others().await;
        fleet
    }

    fn usage(&self) -> Usage {
        Usage::of_operator(&self.cluster)
    }

    async fn take_over(&self) {
        self.run.say("taking over");
        self.sandbox.aws.clear_calls();
        let started = Instant::now();
        self.cluster.operator.start().await;
        let settled = self.sandbox.fleet_settles(&self.cluster, SETTLED).await;
        // For the operator that made the fleet, this is only a start.
        if self.run.contender.column == Column::Ours {
            self.run.record(Figure::Takeover, settled.duration_since(started).as_secs_f64());
            self.run.record(Figure::TakeoverCalls, self.sandbox.aws.count(Calls::all()) as f64);
        }
        self.run.list_calls(&self.sandbox);
        let broken = self.members.iter().find_map(|member| self.cluster.connection(&member.dns_name()).err());
        assert_eq!(broken, None, "the takeover broke a connection");
    }

    /// Waits out the work of a start, which takes as long as the other scenarios let it.
    async fn passes_end(&self) {
        let mut earlier = None;
        loop {
            sleep(SETTLED).await;
            let passes = self.cluster.operator.metrics().await.value("reconciles_total", &[("outcome", "success")]);
            if passes.is_some() && passes == std::mem::replace(&mut earlier, passes) {
                return;
            }
        }
    }

    async fn rest(&self) {
        self.run.rest(&self.sandbox, &self.cluster).await;
    }

    /// A stranger's endpoint in the same VPC and one of the fleet's take turns to change.
    async fn rest_beside_changes(&self) {
        let Sandbox { aws, vpc, service, .. } = &self.sandbox;
        let ids = [aws.add_endpoint(Endpoint::new(&vpc.id, service)).id, self.members[0].endpoint.id.clone()];
        let change = async {
            for (turn, id) in ids.iter().cycle().enumerate() {
                aws.tag(id, "turn", &turn.to_string());
                sleep(CHANGE_INTERVAL).await;
            }
        };
        tokio::select! {
            () = change => {}
            cpu = self.run.hourly_cpu(&self.cluster) => self.run.record(Figure::HourlyCpuBesideChanges, cpu),
        }
    }

    async fn delete_records(&self) {
        let fix = async |turn: u32| {
            sleep(DELETION_INTERVAL * turn).await;
            let member = &self.members[self.members.len() * turn as usize / DELETIONS as usize];
            let (aws, name) = (&self.sandbox.aws, member.dns_name());
            aws.delete_record(&member.zone.id, &name, "CNAME");
            let is_back = async || aws.record(&member.zone.id, &name, "CNAME").is_some();
            seconds_until(Instant::now(), REPAIR_PATIENCE, is_back).await
        };
        let times = join_all((0..DELETIONS).map(fix)).await;
        self.run.record(Figure::RecordBack, times.into_iter().try_fold(0.0, |longest, it| Some(it?.max(longest))));
    }

    /// All is checked once rules removed from the first, middle and last members are back, and the calls pause.
    async fn restart(&self) {
        let Self { run, sandbox: Sandbox { aws, .. }, cluster, members } = self;
        let _turn = if run.contender.column == Column::Ours { Some(run.track.restarts.lock().await) } else { None };
        if cluster.operator.is_running() {
            cluster.operator.terminate().await;
        }
        let ingress = |member: &Member| aws.rules_of(member.group_id()).into_iter().filter(|rule| !rule.egress);
        let damaged = [0, members.len() / 2, members.len() - 1].map(|index| &members[index]);
        damaged.iter().flat_map(|member| ingress(member).next()).for_each(|rule| aws.delete_rule(&rule.id));
        aws.clear_calls();
        let started = Instant::now();
        cluster.operator.start().await;
        let (mut calls, mut last_call) = (0, started);
        // The first listing of endpoints comes before any repair. Later ones are routine, and are not waited for.
        let awaited = Calls::all().such_that(|call| call.action != "DescribeVpcEndpoints");
        let checked = seconds_until(started, PATIENCE, async || {
            if std::mem::replace(&mut calls, aws.count(awaited.clone())) != calls {
                last_call = Instant::now();
            }
            let is_fixed = |member: &&Member| ingress(member).count() == cluster.nodes.node_group_ids.len();
            last_call.elapsed() > LULL && damaged.iter().all(is_fixed)
        });
        let seconds = checked.await.map(|_| last_call.duration_since(started).as_secs_f64());
        run.record(Figure::AllChecked, seconds);
        run.record(Figure::RestartCalls, aws.count(Calls::all()) as f64);
        run.record(Figure::RestartCpu, self.usage().cpu_seconds);
        run.record(Figure::RestartMemory, self.usage().peak_mebibytes);
        run.list_calls(&self.sandbox);
    }

    async fn create_amid_restart(&self) -> Option<f64> {
        self.cluster.operator.terminate().await;
        self.cluster.operator.start().await;
        time_to_publish(&self.sandbox, &self.cluster, "newcomer").await
    }
}
