//! Accepting, rejecting, and deleting without cutting anyone off.

use sandbox::aws::EndpointState::{Available, PendingAcceptance, Rejected};
use sandbox::wait::eventually;
use sandbox::{A_WHILE, Sandbox};
use serde_json::json;

use super::{CUSTOMER, Provider, STRANGER};
use crate::install::iam;

#[tokio::test]
async fn listed_accounts_are_accepted_and_others_are_rejected_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.aws.configure(|settings| settings.page_size = 7);
    let it = Provider::start(&sandbox).await;
    let object = it
        .publish(json!({"allowedPrincipals": ["*"], "acceptanceRequired": true, "acceptedAccountIds": [CUSTOMER]}))
        .await;
    let status = object.ready().await;
    let [waiting, established] = [PendingAcceptance, Available].map(|state| it.connect(&status, STRANGER, state));
    let listed = [(); 30].map(|()| it.connect(&status, CUSTOMER, PendingAcceptance));
    let counts = json!({"pendingAcceptance": 1, "pending": 0, "available": 31, "rejected": 0});
    object.wait_until("the counts", |status| status.connections == counts).await;
    assert_eq!([it.state(&waiting), it.state(&established)], [PendingAcceptance, Available]);
    object.event("Accepted").await;

    object.patch_spec(json!({"rejectUnlisted": true})).await;
    for id in [&waiting, &established] {
        it.reaches(id, Rejected).await;
    }
    assert!(listed.iter().all(|id| it.state(id) == Available));
}

#[tokio::test]
async fn established_connections_hold_a_deletion_until_it_may_cut_them_off() {
    let sandbox = Sandbox::new();
    let it = Provider::start(&sandbox).await;
    let before = sandbox.aws.inventory();
    let object = it.publish(it.with_domain()).await;
    let status = object.condition("DomainVerified", true, "Verified").await;
    let (established, waiting) =
        (it.connect(&status, CUSTOMER, Available), it.connect(&status, STRANGER, PendingAcceptance));
    let published = sandbox.aws.inventory();

    object.start_deleting().await;
    object.condition("Ready", false, "ConnectionsExist").await.assert_mentions("Ready", CUSTOMER);
    it.reaches(&waiting, Rejected).await;
    sandbox.assert_no_writes_for(A_WHILE).await;
    sandbox.assert_unchanged_since(&published);
    assert_eq!(it.state(&established), Available);

    object.patch_spec(json!({"rejectConnectionsOnDelete": true})).await;
    object.gone().await;
    assert_eq!(it.state(&established), Rejected);
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_deleted_service_is_withdrawn_once_its_consumers_leave_and_published_again_when_it_returns() {
    let sandbox = Sandbox::new();
    let it = Provider::start(&sandbox).await;
    let object = it.publish(it.with_domain()).await;
    let first = object.condition("DomainVerified", true, "Verified").await;
    let established = it.connect(&first, CUSTOMER, Available);

    it.exposed.object.start_deleting().await;
    object.condition("Ready", false, "ConnectionsExist").await;
    let unlisted = it.connect(&first, STRANGER, Available);
    object.patch_spec(json!({"allowedPrincipals": null, "acceptanceRequired": true, "acceptedAccountIds": [CUSTOMER], "rejectUnlisted": true})).await;
    it.reaches(&unlisted, Rejected).await;
    eventually("the principal goes", async || it.service(&first).principals == Some([].into())).await;
    assert_eq!(it.state(&established), Available);
    sandbox.aws.delete_endpoint(&established);
    assert_eq!(object.condition("Ready", false, "ServiceDeleted").await.service_name, "");
    it.exposed.finish_deleting().await;
    assert_eq!(sandbox.aws.records(&it.zone.id), []);

    let again = super::expose(&it.cluster, &sandbox.aws, "goalert", |it| it).await;
    let second = object.condition("DomainVerified", true, "Verified").await;
    assert_eq!(it.service(&second).load_balancer_arns, [again.load_balancer.id]);
}

#[tokio::test]
async fn the_record_goes_though_the_service_is_gone_first_and_had_another_type() {
    let sandbox = Sandbox::new();
    let it = Provider::start(&sandbox).await;
    let object = it.publish(it.with_domain()).await;
    object.condition("DomainVerified", true, "Verified").await;
    it.exposed.object.patch_spec(json!({"type": "ClusterIP", "allocateLoadBalancerNodePorts": null})).await;
    object.condition("Ready", false, "ReferenceNotFound").await;

    sandbox.aws.allow_only(&it.cluster.user.arn, &iam::actions(&["endpoint-service"]));
    it.exposed.object.start_deleting().await;
    it.exposed.finish_deleting().await;
    object.condition("Ready", false, "ReferenceNotFound").await;
    it.cluster.operator.kill();
    assert_eq!(sandbox.aws.records(&it.zone.id).len(), 2);

    sandbox.aws.allow_only(&it.cluster.user.arn, &iam::actions(&["endpoint-service", "endpoint-service-domain"]));
    it.cluster.operator.start().await;
    eventually("the record goes", async || sandbox.aws.records(&it.zone.id).is_empty()).await;
}

#[tokio::test]
async fn deleting_a_service_that_was_never_published_withdraws_nothing() {
    let sandbox = Sandbox::new();
    let it = Provider::start(&sandbox).await;
    let object = it.publish(json!({})).await;
    let status = object.ready().await;
    let next = super::expose(&it.cluster, &sandbox.aws, "next", |it| it).await;
    next.object.patch_status(json!({"loadBalancer": {"ingress": null}})).await;
    next.object.start_deleting().await;

    object.patch_spec(json!({"serviceRef": {"name": "next"}, "allowedPrincipals": [CUSTOMER]})).await;
    object.condition("Stalled", true, "ServiceDeleted").await.assert_mentions("Ready", "spec.serviceRef");
    let principals = Some([super::root_of(CUSTOMER)].into());
    eventually("its principals still follow", async || it.service(&status).principals == principals).await;
}
