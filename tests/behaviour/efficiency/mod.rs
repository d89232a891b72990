//! What the operator costs in calls, and who waits for whom. Times and memory are in the benchmark.

mod calls;
mod isolation;
mod metrics;
mod pacing;
mod scope;

use std::time::Duration;

use sandbox::fleet::{Member, Shape};
use sandbox::wait::eventually;
use sandbox::{Cluster, Sandbox};

/// A cluster whose operator has taken over a fleet, and has nothing left to do.
async fn settled_fleet(sandbox: &Sandbox, shape: Shape, size: usize) -> (Cluster, Vec<Member>) {
    let cluster = sandbox.cluster("alpha").prepare().await;
    let members = sandbox.seed_fleet(&cluster, shape, size).await;
    cluster.operator.start().await;
    all_checked(&cluster, size).await;
    sandbox.fleet_settles(&cluster, Duration::from_secs(5)).await;
    (cluster, members)
}

async fn all_checked(cluster: &Cluster, size: usize) {
    eventually("every object to be Ready", async || {
        cluster.operator.metrics().await.value("vpce_info", &[("ready", "true")]) == Some(size as f64)
    })
    .await;
}
