//! `suspend` and `deletionPolicy: Retain`.

use sandbox::{A_WHILE, NAME, Sandbox};
use serde_json::json;

use super::{CONSENT, assert_at_rest, assert_never_replaced, assert_rests_and_leaves_nothing, becomes};

#[tokio::test]
async fn a_suspended_object_changes_nothing_in_aws_until_it_is_resumed_or_deleted() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let object = cluster.create("api", &sandbox.spec().route53().with(json!({"suspend": true}))).await;
    object.condition("Ready", false, "Suspended").await.assert_mentions("Ready", "spec.suspend");
    sandbox.assert_unchanged_since(&before);

    object.patch_spec(json!({"suspend": false})).await;
    assert_at_rest(&sandbox, &object).await;
    object.patch_spec(json!({"suspend": true})).await;
    let status = object.ready().await;

    sandbox.aws.delete_record(status.zone_id(), NAME, "CNAME");
    object.patch_spec(json!({"tags": {"team": "payments"}})).await;
    tokio::join!(sandbox.assert_no_writes_for(A_WHILE), object.condition("Ready", false, "Suspended"));

    object.patch_spec(json!({"suspend": null})).await;
    cluster.reaches(NAME, &status).await;
    becomes(true, async || sandbox.endpoint(&status).tag("team") == Some("payments")).await;

    object.patch_spec(json!({"suspend": true})).await;
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn what_is_retained_goes_on_working_and_can_be_adopted_under_another_name() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().route53().external_name_service("api");
    let (object, status) = cluster.create_ready("old", &spec.clone().with(json!({"deletionPolicy": "Retain"}))).await;
    object.condition("AWSRoute53TagsReady", true, "TagsVerified").await;
    let (probe, complete) = (cluster.watch(NAME), sandbox.aws.inventory().without_tags());

    object.delete().await;
    assert_eq!(sandbox.aws.inventory().without_tags(), complete);
    assert!(!cluster.service("api").exists().await);
    let zone = sandbox.aws.zone(status.zone_id()).unwrap();
    for tags in [sandbox.endpoint(&status).tags, sandbox.group(&status).tags, zone.tags] {
        assert_eq!([&tags["kubernetes.io/cluster/alpha"], &tags[CONSENT]], ["shared", "true"]);
    }
    sandbox.assert_no_writes_for(A_WHILE).await;

    let spec = spec.with(json!({"adoptVpcEndpointId": status.vpc_endpoint_id}));
    let (object, adopted) = cluster.create_ready("new", &spec).await;
    assert_eq!(adopted.security_group_id, status.security_group_id);
    assert_eq!(sandbox.endpoint(&status).tag("kubernetes.io/cluster/alpha"), Some("owned"));
    assert_eq!(probe.outages(), [""; 0]);
    assert_never_replaced(&sandbox);
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn a_retained_endpoint_moves_to_another_cluster() {
    let sandbox = Sandbox::new();
    let (alpha, beta) = tokio::join!(sandbox.cluster("alpha").start(), sandbox.cluster("beta").start());
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().route53();
    let (object, status) = alpha.create_ready("api", &spec.clone().with(json!({"deletionPolicy": "Retain"}))).await;
    let probe = alpha.watch(NAME);
    object.delete().await;

    let (object, _) = beta.create_ready("api", &spec.with(json!({"adoptVpcEndpointId": status.vpc_endpoint_id}))).await;
    beta.assert_reaches(NAME, &status);
    assert_at_rest(&sandbox, &object).await;
    assert_eq!(probe.outages(), [""; 0]);
    assert_never_replaced(&sandbox);
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}
