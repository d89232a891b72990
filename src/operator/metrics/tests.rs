use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::api::DnsPath;

fn lines(metrics: &Metrics) -> Vec<String> {
    metrics.encode().lines().map(|line| line.replace("aws_vpce_operator_", "")).collect()
}

fn waiting_for_an_hour() -> EndpointSeries {
    EndpointSeries {
        vpce_id: "vpce-1".into(),
        pending_acceptance: true,
        dns_path: Some(DnsPath::Route53),
        not_ready_since: Some(Timestamp::now() - SignedDuration::from_hours(1)),
        reason: "pendingAcceptance".into(),
        ..EndpointSeries::default()
    }
}

#[test]
fn existing_metrics_keep_their_exact_names_and_types() {
    let metrics = Metrics::default();
    metrics.set_endpoint("team", "db", waiting_for_an_hour());
    metrics.set_acceptance_queue("team", "all", 2);
    metrics.unauthorized("ec2:CreateTags");
    metrics.security_group_became_ready(Duration::from_secs(7));
    let lines = lines(&metrics);
    for expected in [
        "# TYPE vpce_pendingAcceptance_total gauge",
        r#"vpce_pendingAcceptance_total{name="db",namespace="team",vpce_id="vpce-1"} 1"#,
        "# TYPE unauthorized_operation_total gauge",
        r#"unauthorized_operation_total{action="ec2:CreateTags"} 1"#,
        "# TYPE vpce_cleanup_failure_total counter",
        r#"vpce_cleanup_failure_total{error_type="AWSClientNotEstablished"} 0"#,
        r#"vpcendpointacceptance_queue{name="all",namespace="team"} 2"#,
        r#"vpce_info{dns_path="Route53",name="db",namespace="team",ready="false",reason="pendingAcceptance"} 1"#,
        "vpce_security_group_ready_duration_seconds_count 1",
        "# TYPE vpce_route53_ready_duration_seconds histogram",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected} is not in {lines:#?}");
    }
}

#[test]
fn not_ready_seconds_counts_from_the_loss_and_series_go_with_their_object() {
    let metrics = Metrics::default();
    let not_ready = || {
        let prefix = r#"vpce_not_ready_seconds{name="db",namespace="team"} "#;
        lines(&metrics).iter().find_map(|line| line.strip_prefix(prefix)?.parse::<u64>().ok())
    };
    metrics.set_endpoint("team", "db", waiting_for_an_hour());
    assert!((3600..3700).contains(&not_ready().unwrap()));
    metrics.set_endpoint("team", "db", EndpointSeries::default());
    assert_eq!(not_ready(), None);
    metrics.forget_endpoint("team", "db");
    assert!(!metrics.encode().contains("team"));
}
