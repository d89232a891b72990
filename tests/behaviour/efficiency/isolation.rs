//! Trouble in one account, region or zone stays there.

use futures::future::join_all;
use sandbox::aws::{Aws, Calls, Fault, Service, Vpc, Zone};
use sandbox::spec::Spec;
use sandbox::wait::eventually;
use sandbox::{Cluster, Sandbox};
use serde_json::json;

const OTHER_ACCOUNT: &str = "222222222222";
const OTHER_REGION: &str = "us-gov-west-1";
const OBJECTS_PER_TROUBLE: usize = 4;

/// A spec for a VPC of its own, where `aws` points.
fn spec_in(aws: &Aws, cluster: &Cluster) -> Spec {
    let nodes = aws.add_cluster(&aws.add_vpc(Vpc::default()).id, cluster.id());
    let vpc = json!({"autoDiscoverSubnets": null, "subnetIds": nodes.subnet_ids});
    Spec::new(&aws.add_service(Service::default()).name).with(json!({"region": aws.region(), "vpc": vpc}))
}

/// Under each kind of trouble with `calls`, new objects made by `troubled` are stuck and a further one becomes Ready.
async fn assert_isolated(sandbox: &Sandbox, cluster: &Cluster, calls: Calls, troubled: impl Fn(&str) -> Spec) {
    let healthy = |name: &str| sandbox.spec().zone(json!({"id": cluster.nodes.zone_id})).hostname(name);
    let mut stuck = Vec::new();
    for (kind, fault) in
        [("denied", Fault::error("AccessDenied")), ("throttled", Fault::Throttle), ("slow", Fault::Hang)]
    {
        let trouble = sandbox.aws.inject(calls.clone(), fault);
        for name in (0..OBJECTS_PER_TROUBLE).map(|index| format!("{kind}-{index}")) {
            stuck.push(cluster.create(&name, &troubled(&name)).await);
        }
        eventually("the trouble to strike", async || trouble.hits() > 0).await;
        let name = format!("beside-{kind}");
        cluster.create_ready(&name, &healthy(&name)).await;
        assert!(!stuck[stuck.len() - 1].status().await.is_ready());
        trouble.lift();
    }
    join_all(stuck.iter().map(|object| object.ready())).await;
}

#[tokio::test]
async fn an_account_does_not_hold_up_another() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").config(json!({"allowedRoleArns": ["*"]})).start().await;
    let other = sandbox.aws.in_account(OTHER_ACCOUNT);
    let spec = spec_in(&other, &cluster).with(json!({"assumeRoleArn": other.add_role("endpoints")}));
    assert_isolated(&sandbox, &cluster, Calls::to("ec2").in_account(OTHER_ACCOUNT), |_| spec.clone()).await;
}

#[tokio::test]
async fn a_region_does_not_hold_up_another() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let spec = spec_in(&sandbox.aws.in_region(OTHER_REGION), &cluster);
    assert_isolated(&sandbox, &cluster, Calls::to("ec2").in_region(OTHER_REGION), |_| spec.clone()).await;
}

#[tokio::test]
async fn a_zone_does_not_hold_up_another() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let zone = sandbox.aws.add_zone(Zone::private("troubled.example.net", &sandbox.vpc.id));
    let spec = |name: &str| sandbox.spec().zone(json!({"id": zone.id})).hostname(name);
    assert_isolated(&sandbox, &cluster, Calls::to("route53").mentioning(&zone.id), spec).await;
}
