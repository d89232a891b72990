//! The metrics of calls, waits and passes.

use std::time::Duration;

use sandbox::aws::{Calls, Fault};
use sandbox::wait::eventually;
use sandbox::{NAME, Sandbox};

#[tokio::test]
async fn calls_errors_throttles_and_passes_are_counted_as_they_happened() {
    let sandbox = Sandbox::new();
    let action = "ec2:CreateSecurityGroup";
    sandbox.aws.inject(Calls::to(action).nth(1), Fault::Throttle);
    sandbox.aws.inject(Calls::to(action).nth(2), Fault::ServerError);
    sandbox.aws.inject(Calls::to(action).nth(3), Fault::Delay(Duration::from_millis(500)));
    let cluster = sandbox.cluster("alpha").start().await;
    let (_, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    cluster.assert_reaches(NAME, &status);

    let passes = |outcome| [("controller", "endpoint"), ("outcome", outcome)];
    let succeeded = async || cluster.operator.metrics().await.value("reconciles_total", &passes("success")).is_some();
    eventually("the last pass to be counted", succeeded).await;
    let metrics = cluster.operator.metrics().await;
    let of_action = |name| metrics.value(name, &[("action", action)]);
    assert_eq!(sandbox.aws.count(Calls::to(action)), 3);
    for name in ["aws_calls_total", "aws_call_duration_seconds_count", "aws_limiter_wait_seconds_count"] {
        assert_eq!(of_action(name), Some(3.0), "{name}");
    }
    assert_eq!((of_action("aws_errors_total"), of_action("aws_throttles_total")), (Some(2.0), Some(1.0)));
    assert!(of_action("aws_call_duration_seconds_sum") >= Some(0.5));
    assert!(metrics.value("reconciles_total", &passes("retry")) >= Some(1.0));
    assert_eq!(metrics.value("reconcile_duration_seconds_count", &[]), metrics.value("reconciles_total", &[]));
}

#[tokio::test]
async fn a_snapshot_ages_while_it_cannot_be_read() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    cluster.create_ready("api", &sandbox.spec()).await;
    let age = async || cluster.operator.metrics().await.value("snapshot_age_seconds", &[("resource", "endpoints")]);

    let outage = sandbox.aws.inject(Calls::to("DescribeVpcEndpoints"), Fault::ServerError);
    eventually("the snapshot to age", async || age().await > Some(6.0)).await;
    outage.lift();
    eventually("a fresh snapshot", async || age().await.is_some_and(|age| age < 3.0)).await;
}
