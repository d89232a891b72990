//! Objects that come, change and go, for long enough to show memory that is never given back.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use sandbox::ZONE;
use sandbox::aws::Service;
use sandbox::spec::tcp;
use serde_json::json;

use crate::figures::Figure;
use crate::rig::{PATIENCE, Run, seconds_until};
use crate::usage::Usage;

const AT_ONCE: usize = 100;
const REPORTS: usize = 10;
const EDITED_PORT: u16 = 8443;

/// Looks at the simulator, since the API server is what limits the pace.
async fn until(check: impl Fn() -> bool) {
    seconds_until(Instant::now(), PATIENCE, async || check()).await.expect("a cycle does not end");
    tokio::time::sleep(Duration::from_millis(500)).await;
}

/// With no rate limits, under which it would take ten hours.
pub async fn cycles(run: &Run<'_>, count: usize) {
    let (sandbox, cluster) = run.set_up(Duration::ZERO, json!({"rateLimits": {"scale": 500}})).await;
    sandbox.aws.configure(|aws| aws.rate_limits = false);
    sandbox.aws.edit_vpc(&sandbox.vpc.id, |vpc| vpc.endpoint_quota += 2 * AT_ONCE);
    let services: Vec<Service> = (0..AT_ONCE).map(|_| sandbox.aws.add_service(Service::default())).collect();
    cluster.operator.start().await;
    // It keeps the zone in being.
    cluster.create_ready("lasting", &sandbox.member_spec("lasting", ZONE)).await;

    let (aws, zone_id) = (&sandbox.aws, sandbox.aws.zone_named(ZONE).expect("the operator made the zone").id);
    let (done, halfway) = (Cell::new(0), Cell::new(0.0));
    let cycle = async |index: usize| {
        let name = format!("cycle-{index}");
        let spec = sandbox.member_spec(&name, ZONE).with(json!({"serviceName": services[index % AT_ONCE].name}));
        let object = cluster.create(&name, &spec).await;
        let is_published = || aws.record(&zone_id, &format!("{name}.{ZONE}"), "CNAME").is_some();
        until(is_published).await;
        let group_id = object.ready().await.security_group_id;
        object.patch_spec(json!({"securityGroup": {"ingressRules": [tcp(EDITED_PORT)]}})).await;
        until(|| aws.rules_of(&group_id).iter().any(|rule| !rule.egress && rule.covers_tcp(EDITED_PORT))).await;
        object.start_deleting().await;
        until(|| aws.group(&group_id).is_none()).await;
        object.gone().await;

        done.set(done.get() + 1);
        if done.get() == count / 2 {
            halfway.set(Usage::of_operator(&cluster).mebibytes);
        }
        if done.get().is_multiple_of(count.div_ceil(REPORTS)) {
            run.say(&format!("{} cycles: {:.1} MiB", done.get(), Usage::of_operator(&cluster).mebibytes));
            sandbox.aws.clear_calls();
            cluster.operator.metrics().await;
        }
    };
    stream::iter(0..count).for_each_concurrent(AT_ONCE, cycle).await;
    let usage = Usage::of_operator(&cluster);
    run.record(Figure::Cycles, count as f64);
    run.record(Figure::SecondHalfGrowth, usage.mebibytes - halfway.get());
    run.record(Figure::PeakMemory, usage.peak_mebibytes);
}
