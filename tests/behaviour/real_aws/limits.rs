//! What AWS refuses for its size or its alphabet, and what it accepts and does not do.

use sandbox::aws::{Calls, Endpoint, EndpointState, Fault, Service};
use sandbox::kubernetes::Object;
use sandbox::wait::{consistently, eventually};
use sandbox::{A_WHILE, Cluster, NAME, Sandbox, ZONE};
use serde_json::json;

/// An acceptance for a service of the cluster's own account, to which this many connections wait.
async fn accept_waiting(sandbox: &Sandbox, cluster: &Cluster, count: usize) -> Object {
    let service = sandbox.aws.add_service(Service::default().requiring_acceptance().owned_by(sandbox.aws.account()));
    for _ in 0..count {
        sandbox.aws.add_endpoint(Endpoint::new(&sandbox.vpc.id, &service).in_state(EndpointState::PendingAcceptance));
    }
    cluster.operator.configure(json!({"enableVpcEndpointAcceptanceController": true})).await;
    let spec = json!({"id": service.id, "region": sandbox.aws.region(), "acceptanceCriteria": {"alwaysAccept": true}});
    let (api_version, metadata) = ("avo.openshift.io/v1alpha1", json!({"name": "all"}));
    cluster
        .apply(json!({"apiVersion": api_version, "kind": "VpcEndpointAcceptance", "metadata": metadata, "spec": spec}))
        .await
}

#[tokio::test]
async fn forty_waiting_connections_are_all_accepted() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    accept_waiting(&sandbox, &cluster, 40).await;
    let all_accepted = async || sandbox.aws.endpoints().iter().all(|it| it.state == EndpointState::Available);
    eventually("all are accepted", all_accepted).await;
    assert_eq!(sandbox.aws.count(Calls::to("AcceptVpcEndpointConnections")), 2);
}

#[tokio::test]
async fn a_tag_that_route53_cannot_take_and_a_cluster_id_like_a_groups_both_work() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("sg-prod").start().await;
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().route53().with(json!({"tags": {"team": "R&D, north", "cost": "42"}}));
    let (object, status) = cluster.create_ready("api", &spec).await;
    cluster.assert_reaches(NAME, &status);
    object.condition("AWSRoute53TagsReady", true, "TagsVerified").await.assert_mentions("AWSRoute53TagsReady", "team");
    object.event("TagSkipped").await;
    let zone = sandbox.aws.zone_named(ZONE).unwrap();
    let tags = [cluster.nodes.tag_key().as_str(), "cost", "team"].map(|key| zone.tag(key));
    assert_eq!(tags, [Some("owned"), Some("42"), None]);
    assert_eq!(sandbox.endpoint(&status).tag("team"), Some("R&D, north"));
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_write_that_has_no_effect_backs_off_and_is_reported() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (modified, _) = cluster.create_ready("modified", &sandbox.spec()).await;
    let (tagged, tagged_status) = cluster.create_ready("tagged", &sandbox.spec()).await;
    let ineffective = [
        Calls::to("ModifyVpcEndpoint"),
        Calls::to("CreateTags").mentioning(&tagged_status.vpc_endpoint_id),
        Calls::to("AcceptVpcEndpointConnections"),
    ];
    let injections = ineffective.map(|calls| sandbox.aws.inject(calls, Fault::NoEffect));
    modified
        .patch_spec(json!({"vpc": {"autoDiscoverSubnets": false, "subnetIds": cluster.nodes.subnet_ids[..1]}}))
        .await;
    tagged.patch_spec(json!({"tags": {"team": "a"}})).await;
    let acceptance = accept_waiting(&sandbox, &cluster, 1).await;

    for object in [&modified, &tagged] {
        assert!(object.condition("Degraded", true, "WriteHadNoEffect").await.is_ready());
    }
    acceptance.condition("Degraded", true, "WriteHadNoEffect").await;
    consistently(A_WHILE, "each was tried twice", async || injections.iter().all(|it| it.hits() == 2)).await;

    injections.iter().for_each(|injection| injection.lift());
    modified.patch_spec(json!({"tags": {"edited": "yes"}})).await;
    modified.wait_until("all is well", |now| now.subnet_ids.len() == 1 && now.condition("Degraded").is_none()).await;
}
