//! The metrics that existing dashboards and alerts read.

use std::time::Instant;

use sandbox::aws::{EndpointState, Rule, Service};
use sandbox::metrics::Metrics;
use sandbox::wait::eventually_ok;
use sandbox::{A_WHILE, Cluster, NAMESPACE, Sandbox};
use serde_json::json;

const OBJECT: [(&str, &str); 2] = [("name", "api"), ("namespace", NAMESPACE)];
const SLOW_BUCKETS: [u32; 10] = [30, 60, 120, 300, 600, 900, 1800, 3600, 5400, 7200];
const HISTOGRAMS: [(&str, [u32; 10]); 3] = [
    ("vpce_security_group_ready_duration_seconds", [5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600]),
    ("vpce_endpoint_ready_duration_seconds", SLOW_BUCKETS),
    ("vpce_route53_ready_duration_seconds", SLOW_BUCKETS),
];

async fn scrape_until(cluster: &Cluster, what: &str, check: impl Fn(&Metrics) -> bool) -> Metrics {
    eventually_ok(what, async || {
        let metrics = cluster.operator.metrics().await;
        anyhow::ensure!(check(&metrics), "the metrics are\n{}", metrics.text);
        Ok(metrics)
    })
    .await
}

fn bounds(metrics: &Metrics, histogram: &str) -> Vec<f64> {
    let start = format!("aws_vpce_operator_{histogram}_bucket{{le=\"");
    let bounds = metrics.text.lines().filter_map(|line| line.strip_prefix(&start)?.split('"').next()?.parse().ok());
    bounds.filter(|bound: &f64| bound.is_finite()).collect()
}

#[tokio::test]
async fn an_objects_series_follow_its_life_and_go_with_it() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let service = aws.add_service(Service::default().requiring_acceptance());
    let object = cluster.create("api", &sandbox.spec().route53().with(json!({"serviceName": service.name}))).await;
    let status = object.condition("Ready", false, "pendingAcceptance").await;
    let id = status.vpc_endpoint_id.as_str();
    let pending = |now: &Metrics| now.value("vpce_pendingAcceptance_total", &[OBJECT[0], OBJECT[1], ("vpce_id", id)]);
    let not_ready = |now: &Metrics| now.value("vpce_not_ready_seconds", &OBJECT);
    let waiting = scrape_until(&cluster, "a wait", |now| pending(now) == Some(1.0) && not_ready(now) > Some(4.0)).await;
    assert_eq!(waiting.value("vpce_info", &[("ready", "false"), ("reason", "pendingAcceptance")]), Some(1.0));

    aws.accept(id);
    let ready = scrape_until(&cluster, "readiness", |now| not_ready(now).is_none()).await;
    assert_eq!((pending(&ready), ready.value("vpce_info", &OBJECT)), (Some(0.0), Some(1.0)));
    assert_eq!(ready.value("vpce_info", &[("ready", "true"), ("dns_path", "Route53")]), Some(1.0));
    for (histogram, buckets) in HISTOGRAMS {
        assert_eq!(ready.value(&format!("{histogram}_count"), &[]), Some(1.0), "{histogram}");
        assert_eq!(bounds(&ready, histogram), buckets.map(f64::from));
    }

    let lost = Instant::now();
    aws.set_endpoint_state(id, EndpointState::PendingAcceptance);
    scrape_until(&cluster, "the loss of readiness", |now| not_ready(now).is_some()).await;
    tokio::time::sleep(A_WHILE).await;
    cluster.operator.restart().await;
    let seconds = not_ready(&scrape_until(&cluster, "the series", |now| not_ready(now).is_some()).await).unwrap();
    assert!((4.0..lost.elapsed().as_secs_f64() + 1.0).contains(&seconds), "{seconds} s, of {:?}", lost.elapsed());

    object.delete().await;
    scrape_until(&cluster, "no series of the object", |now| !now.text.contains("name=\"api\"")).await;
}

#[tokio::test]
async fn denials_and_blocked_cleanups_are_counted() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    aws.deny(&cluster.user.arn, "ec2:CreateVpcEndpoint");
    let object = cluster.create("api", &sandbox.spec()).await;
    let denials = |now: &Metrics| now.value("unauthorized_operation_total", &[("action", "ec2:CreateVpcEndpoint")]);
    let denied = scrape_until(&cluster, "a denial", |now| denials(now) >= Some(1.0)).await;
    assert!(denied.text.contains("# TYPE aws_vpce_operator_unauthorized_operation_total gauge"));
    aws.allow(&cluster.user.arn, "ec2:CreateVpcEndpoint");
    let status = object.ready().await;

    let dependant = aws.add_rule(Rule::ingress(&cluster.nodes.node_group_ids[0], 22, &status.security_group_id));
    object.start_deleting().await;
    let blocks = |now: &Metrics| now.value("vpce_cleanup_failure_total", &[("error_type", "DependencyViolation")]);
    scrape_until(&cluster, "a blocked cleanup", |now| blocks(now) >= Some(1.0)).await;
    object.event("CleanupBlocked").await;
    aws.delete_rule(&dependant.id);
    object.gone().await;
    object.event("CleanupComplete").await;
}
