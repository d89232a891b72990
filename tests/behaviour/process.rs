//! The operator as a process, and as kubectl shows it.

use std::time::Duration;

use sandbox::aws::EndpointState;
use sandbox::wait::eventually;
use sandbox::{A_WHILE, NAME, Sandbox};
use serde_json::Value;

#[tokio::test]
async fn it_answers_probes_logs_json_and_stops_and_starts_without_a_change() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let operator = &cluster.operator;
    eventually("it is ready", async || operator.probe("/readyz").await).await;
    assert!(operator.probe("/healthz").await);

    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    let labels = [("name", "api"), ("dns_path", "Route53")];
    eventually("it is in the metrics", async || operator.metrics().await.value("vpce_info", &labels) == Some(1.0))
        .await;
    sandbox.settles_for(A_WHILE).await;
    let at_rest = object.status().await;

    assert!(operator.terminate().await.success());
    let log = operator.log();
    assert!(log.contains(&status.vpc_endpoint_id) && !log.contains(&cluster.user.secret_access_key), "{log}");
    for line in log.lines() {
        assert!(serde_json::from_str::<Value>(line).is_ok_and(|entry| entry.is_object()), "not JSON: {line}");
    }

    tokio::join!(operator.start(), sandbox.assert_no_writes_for(2 * A_WHILE));
    assert_eq!(object.status().await, at_rest);
}

#[tokio::test]
async fn kubectl_wait_returns_when_a_pod_can_connect_and_get_shows_the_columns() {
    let sandbox = Sandbox::new();
    sandbox.aws.configure(|settings| settings.pending = Duration::from_secs(4));
    let cluster = sandbox.cluster("alpha").private_dns().start().await;

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    cluster.kubectl(&["wait", "--for=condition=Ready", "--timeout=120s", "vpce/api"]).await.success();
    let status = object.status().await;
    cluster.assert_reaches(NAME, &status);

    let table = cluster.kubectl(&["get", "vpce", "--no-headers"]).await.success();
    let cells: Vec<_> = table.split_whitespace().take(5).collect();
    assert_eq!(cells, ["api", "available", &status.vpc_endpoint_id, "True", "PrivateDns"]);
    assert!(cluster.kubectl(&["get", "vpce", "-o", "wide"]).await.success().contains(NAME));

    sandbox.aws.set_endpoint_state(&status.vpc_endpoint_id, EndpointState::Rejected);
    object.wait_until("not Ready once rejected", |now| !now.is_ready()).await;
}
