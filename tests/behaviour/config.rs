//! Where the config comes from, and what happens when it is wrong.

use sandbox::wait::eventually;
use sandbox::{A_WHILE, Sandbox};
use serde_json::json;

const INVALID: &str = "apiVersion: avo.openshift.io/v1alpha1\nkind: AvoConfig\nenablePrivateDns: [perhaps]\n";

#[tokio::test]
async fn an_invalid_edit_is_reported_and_the_last_good_config_stays() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;

    let config_map = cluster.operator.write_config_map(INVALID).await;
    eventually("an Event names the key", async || {
        config_map.events().await.into_iter().flat_map(|event| event.message).any(|m| m.contains("enablePrivateDns"))
    })
    .await;
    let (_, status) = cluster.create_ready("api", &sandbox.spec().private_dns().route53()).await;
    assert_eq!(status.dns_path, "PrivateDns");

    cluster.operator.configure(json!({"syncPeriot": "5s"})).await;
    eventually("the log offers the nearest key", async || {
        cluster.operator.log().lines().any(|line| line.contains("syncPeriot") && line.contains("syncPeriod"))
    })
    .await;
}

#[tokio::test]
async fn with_an_invalid_config_at_start_nothing_is_created_until_it_is_mended() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().config_file_only().prepare().await;
    let operator = &cluster.operator;
    // The file is good, and gives the bind addresses; but it may be stale, and the ConfigMap wins.
    operator.write_config_map(INVALID).await;
    let object = cluster.create("api", &sandbox.spec().private_dns().route53()).await;

    operator.start().await;
    sandbox.assert_no_writes_for(A_WHILE).await;

    operator.write_config_map(&operator.config_text()).await;
    assert_eq!(object.ready().await.dns_path, "PrivateDns");
}

#[tokio::test]
async fn the_file_is_followed_until_a_config_map_wins() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").config_file_only().start().await;
    let flag_off = cluster.operator.config_text();
    let spec = sandbox.spec().private_dns().route53();

    cluster.set_private_dns_flag(true).await;
    tokio::time::sleep(A_WHILE).await;
    assert_eq!(cluster.create_ready("by-file", &spec).await.1.dns_path, "PrivateDns");

    cluster.operator.write_config_map(&flag_off).await;
    tokio::time::sleep(A_WHILE).await;
    assert_eq!(cluster.create_ready("by-map", &spec.hostname("other")).await.1.dns_path, "Route53");
}

#[tokio::test]
async fn the_endpoint_controller_can_be_switched_on_live() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").config(json!({"enableVpcEndpointController": false})).start().await;

    let object = cluster.create("api", &sandbox.spec()).await;
    sandbox.assert_no_writes_for(A_WHILE).await;

    cluster.operator.configure(json!({"enableVpcEndpointController": true})).await;
    object.ready().await;
}
