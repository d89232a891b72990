//! Who goes first, and how fast, when calls are scarce.

use std::time::{Duration, Instant};

use sandbox::aws::Calls;
use sandbox::fleet::Shape;
use sandbox::wait::eventually;
use sandbox::{Sandbox, ZONE};
use serde_json::json;

use super::settled_fleet;

/// Route53 calls a second over the next `seconds`.
async fn route53_rate(sandbox: &Sandbox, seconds: u64) -> f64 {
    let started = Instant::now();
    sandbox.aws.clear_calls();
    tokio::time::sleep(Duration::from_secs(seconds)).await;
    sandbox.aws.count(Calls::to("route53")) as f64 / started.elapsed().as_secs_f64()
}

#[tokio::test]
async fn new_work_goes_before_a_takeover() {
    let sandbox = Sandbox::new();
    let limits = json!({"scale": 1, "route53": {"perSecond": 1}});
    let cluster = sandbox.cluster("alpha").config(json!({"rateLimits": limits})).prepare().await;
    let members = sandbox.seed_fleet(&cluster, Shape::ZoneEach, 40).await;
    cluster.operator.start().await;
    eventually("the takeover to begin", async || sandbox.aws.count(Calls::to("route53")) > 0).await;

    cluster.create_ready("api", &sandbox.member_spec("api", ZONE)).await;
    let marked = members.iter().filter(|member| sandbox.aws.records(&member.zone.id).len() > 1).count();
    assert!(marked < members.len() / 2, "{marked} were taken over first");
}

#[tokio::test]
async fn new_work_and_repairs_do_not_wait_for_a_restarts_drift_checks() {
    let sandbox = Sandbox::new();
    let (cluster, members) = settled_fleet(&sandbox, Shape::ZoneEach, 20).await;
    cluster.operator.configure(json!({"rateLimits": {"scale": 1, "route53DriftReadsPerSecond": 0.01}})).await;
    cluster.operator.kill();
    sandbox.aws.clear_calls();
    cluster.operator.start().await;

    cluster.create_ready("api", &sandbox.member_spec("api", ZONE)).await;
    let read = members.iter().filter(|member| sandbox.aws.count(Calls::all().mentioning(&member.zone.id)) > 0);
    assert!(read.count() < members.len(), "every zone was checked first");

    let last = &members[members.len() - 1];
    sandbox.aws.rules_of(last.group_id()).iter().for_each(|rule| sandbox.aws.delete_rule(&rule.id));
    eventually("the rules to be back", async || cluster.connection(&last.dns_name()).is_ok()).await;
}

#[tokio::test]
async fn after_a_restart_records_are_not_left_until_every_zone_has_been_described() {
    let sandbox = Sandbox::new();
    let (cluster, members) = settled_fleet(&sandbox, Shape::ZoneEach, 20).await;
    cluster.operator.configure(json!({"rateLimits": {"scale": 1}})).await;
    cluster.operator.kill();
    sandbox.aws.clear_calls();
    cluster.operator.start().await;

    eventually("a zone's records to be read", async || sandbox.aws.count(Calls::to("ListResourceRecordSets")) > 0)
        .await;
    let calls = sandbox.aws.calls(Calls::to("route53"));
    let earlier = calls.iter().take_while(|call| call.action != "ListResourceRecordSets").count();
    assert!(earlier < members.len() / 2, "{earlier} other reads came first");
}

#[tokio::test]
async fn drift_checks_of_many_zones_keep_to_their_budget_and_show_their_period() {
    let sandbox = Sandbox::new();
    let (cluster, members) = settled_fleet(&sandbox, Shape::ZoneEach, 12).await;
    let period = async || cluster.operator.metrics().await.value("route53_drift_period_seconds", &[]);
    assert_eq!(period().await, Some(2.0));

    cluster.operator.configure(json!({"rateLimits": {"scale": 1}})).await;
    eventually("the period to stretch", async || period().await > Some(8.0)).await;
    // The budget's initial burst of ten is still on its way out, at Route53's own rate.
    tokio::time::sleep(Duration::from_secs(3)).await;
    let rate = route53_rate(&sandbox, 10).await;
    assert!(rate <= 1.2, "{rate} calls a second");

    let member = &members[5];
    sandbox.aws.delete_record(&member.zone.id, &member.dns_name(), "CNAME");
    eventually("the record to be back", async || cluster.connection(&member.dns_name()).is_ok()).await;
}

#[tokio::test]
async fn it_slows_down_while_others_use_the_budget_and_then_recovers() {
    let sandbox = Sandbox::new();
    let (cluster, _) = settled_fleet(&sandbox, Shape::ZoneEach, 20).await;
    // The checks now want 10 calls a second, and the operator allows itself 4.5.
    cluster.operator.configure(json!({"rateLimits": {"scale": 1, "route53DriftReadsPerSecond": 100}})).await;
    sandbox.aws.configure(|aws| aws.rate_limits = true);
    sandbox.aws.drain_budget("route53", 0.8);
    let throttled = || sandbox.aws.count(Calls::all().such_that(|call| call.throttled()));
    eventually("AWS to throttle", async || throttled() >= 3).await;

    let rate = route53_rate(&sandbox, 15).await;
    assert!(rate < 2.5, "{rate} calls a second, with 1 to be had");

    sandbox.aws.drain_budget("route53", 0.0);
    eventually("the rate to recover", async || route53_rate(&sandbox, 4).await > 3.0).await;
}
