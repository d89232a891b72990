//! New endpoints: one on each DNS path, and many at once.

use std::time::{Duration, Instant};

use futures::future::join_all;
use sandbox::aws::Calls;
use sandbox::{Cluster, NAME, Sandbox, ZONE};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::figures::Figure;
use crate::rig::{PATIENCE, Run, is_published, seconds_until};

const PENDING: Duration = Duration::from_secs(20);
const BURST: usize = 24;
const BURST_PENDING: Duration = Duration::from_secs(3);
/// AWS allows 4 creations at once, and then 0.3 a second.
const BURST_FLOOR_SECONDS: f64 = (BURST - 4) as f64 / 0.3 + BURST_PENDING.as_secs_f64();
/// For an operator to take its Lease and start its watches, and for the last status to be written.
pub const GRACE: Duration = Duration::from_secs(3);

pub async fn private_dns(run: &Run<'_>) {
    let (sandbox, cluster) = start(run, PENDING, json!({"enablePrivateDns": true})).await;
    let created = Instant::now();
    cluster.create("api", &sandbox.spec().private_dns()).await;
    let seconds = seconds_until(created, PATIENCE, async || cluster.connection(NAME).is_ok()).await;
    record_one(run, &sandbox, &cluster, seconds).await;
}

pub async fn route53(run: &Run<'_>) {
    let (sandbox, cluster) = start(run, PENDING, json!({})).await;
    let seconds = time_to_publish(&sandbox, &cluster, "api").await;
    record_one(run, &sandbox, &cluster, seconds).await;
}

pub async fn burst(run: &Run<'_>) {
    let (sandbox, cluster) = start(run, BURST_PENDING, json!({})).await;
    let names: Vec<String> = (0..BURST).map(|index| format!("api-{index}")).collect();
    let times = join_all(names.iter().map(|name| time_to_publish(&sandbox, &cluster, name))).await;
    let slowest = times.into_iter().try_fold(0.0, |slowest, seconds| Some(seconds?.max(slowest)));
    run.record(Figure::AllConnected, slowest);
    run.record(Figure::OverFloor, slowest.map(|seconds| seconds / BURST_FLOOR_SECONDS));
    sleep(GRACE).await;
    let calls = sandbox.aws.count(Calls::all()) as f64;
    let throttled = sandbox.aws.count(Calls::all().such_that(|call| call.throttled())) as f64;
    run.record(Figure::Calls, calls);
    run.record(Figure::Throttled, 100.0 * throttled / calls);
    run.list_calls(&sandbox);
}

/// Creates a Route53 endpoint with a Service, and gives the seconds until both work.
pub async fn time_to_publish(sandbox: &Sandbox, cluster: &Cluster, name: &str) -> Option<f64> {
    let created = Instant::now();
    cluster.create(name, &sandbox.member_spec(name, ZONE)).await;
    seconds_until(created, PATIENCE, async || is_published(cluster, name).await).await
}

async fn start(run: &Run<'_>, pending: Duration, config: Value) -> (Sandbox, Cluster) {
    let (sandbox, cluster) = run.set_up(pending, config).await;
    run.wait_for_the_others().await;
    cluster.operator.start().await;
    sleep(GRACE).await;
    (sandbox, cluster)
}

async fn record_one(run: &Run<'_>, sandbox: &Sandbox, cluster: &Cluster, seconds: Option<f64>) {
    run.record(Figure::Connect, seconds.map(|seconds| seconds - PENDING.as_secs_f64()));
    sleep(GRACE).await;
    let count = |action| sandbox.aws.count(Calls::to(action));
    run.record(Figure::Calls, sandbox.aws.count(Calls::all()) as f64);
    run.record(Figure::CreateAndModify, (count("CreateVpcEndpoint") + count("ModifyVpcEndpoint")) as f64);
    run.record(Figure::StatusWrites, cluster.status_writes().await as f64);
    run.list_calls(sandbox);
}
