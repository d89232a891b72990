//! Whose a record or a zone is.

use sandbox::aws::{Calls, Endpoint, EndpointState, REGION, Record, Rule, Vpc, Zone};
use sandbox::wait::eventually;
use sandbox::{A_WHILE, NAME, PORT, Sandbox, ZONE};
use serde_json::json;

use super::admission::go_operators_endpoint;
use super::{A_FEW_LISTINGS, clusters};

fn marker(name: &str, owner: &str, more: &str) -> Record {
    Record::txt(&format!("cname-{name}"), &format!("heritage=external-dns,external-dns/owner={owner}{more}"))
}

#[tokio::test]
async fn when_the_go_operator_overwrites_our_record_we_stand_by() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (object, ours) = cluster.create_ready("api", &sandbox.spec().route53()).await;

    let neighbour = sandbox.aws.add_cluster(&sandbox.vpc.id, "legacy");
    let theirs = go_operators_endpoint(&sandbox, &neighbour, &sandbox.service, EndpointState::Available);
    let overwritten = Record::cname(NAME, &theirs.regional_name);
    sandbox.aws.put_record(ours.zone_id(), overwritten.clone());
    let probe = sandbox.aws.watch(&neighbour, NAME, PORT);
    let shut_out = object.condition("AWSRoute53RecordReady", false, "PeerUnreachable").await;
    assert_eq!((shut_out.is_ready(), &shut_out.name_holder.vpc_endpoint_id), (false, &theirs.id));

    sandbox.aws.add_rule(Rule::ingress(&theirs.group_ids[0], PORT, "10.0.0.0/16"));
    let admitted = object.condition("AWSRoute53RecordReady", true, "Standby").await;
    assert!(admitted.is_ready() && admitted.resource_record_set.is_empty());
    assert_eq!(cluster.connection(NAME), Ok(theirs.id));
    sandbox.settles_for(A_WHILE).await;

    object.delete().await;
    assert_eq!(sandbox.aws.record(ours.zone_id(), NAME, "CNAME"), Some(overwritten));
    assert_eq!(probe.history().len(), 1, "the neighbour's name moved: {:?}", probe.history());
}

#[tokio::test]
async fn someone_elses_record_is_a_conflict_until_it_is_removed() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let zone = sandbox.aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id)).id;
    let managed_name = format!("managed.{ZONE}");
    sandbox.aws.put_record(&zone, Record::cname(NAME, "by-hand.example.org"));
    sandbox.aws.put_record(&zone, Record::cname(&managed_name, "ingress.example.org"));
    sandbox.aws.put_record(&zone, marker(&managed_name, "platform-team", ""));
    let records = sandbox.aws.records(&zone);

    let by_hand = cluster.create("by-hand", &sandbox.spec().route53()).await;
    let managed = cluster.create("managed", &sandbox.spec().route53().hostname("managed")).await;
    by_hand.condition("Ready", false, "Conflict").await.assert_mentions("Ready", "by-hand.example.org");
    let conflict = managed.condition("AWSRoute53RecordReady", false, "Conflict").await;
    conflict.assert_mentions("AWSRoute53RecordReady", "platform-team");

    managed.delete().await;
    assert_eq!(sandbox.aws.records(&zone), records);

    sandbox.aws.delete_record(&zone, NAME, "CNAME");
    cluster.assert_reaches(NAME, &by_hand.ready().await);
}

#[tokio::test]
async fn a_record_that_points_at_another_accounts_endpoint_is_not_dangling() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let elsewhere = sandbox.aws.in_account("222222222222");
    let their_nodes = elsewhere.add_cluster(&elsewhere.add_vpc(Vpc::new("10.1.0.0/16")).id, "remote");
    let theirs = go_operators_endpoint(&sandbox, &their_nodes, &sandbox.service, EndpointState::Available);

    let zone = sandbox.aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id)).id;
    let scope = format!(",external-dns/resource=vpcendpoint/other/api,external-dns/scope=222222222222/{REGION}");
    sandbox.aws.put_record(&zone, Record::cname(NAME, &theirs.regional_name));
    sandbox.aws.put_record(&zone, marker(NAME, "avo-remote", &scope));
    sandbox.aws.put_record(&zone, Record::cname(&format!("unmarked.{ZONE}"), &theirs.regional_name));

    let marked = cluster.create("marked", &sandbox.spec().route53()).await;
    let unmarked = cluster.create("unmarked", &sandbox.spec().route53().hostname("unmarked")).await;
    marked.condition("Ready", false, "Conflict").await;
    unmarked.condition("Ready", false, "Conflict").await;
    // Past any read lag that could excuse an endpoint's absence from a listing.
    sandbox.settles_for(4 * A_WHILE).await;

    tokio::join!(marked.delete(), unmarked.delete());
    assert_eq!(sandbox.aws.count(Calls::to("ChangeResourceRecordSets")), 0);
}

#[tokio::test]
async fn a_zone_that_we_made_goes_with_its_last_object_but_not_with_a_strangers_record_in_it() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().route53();

    let other = spec.clone().hostname("other");
    let ((first, _), (second, status)) =
        tokio::join!(cluster.create_ready("first", &other), cluster.create_ready("second", &spec));
    first.delete().await;
    cluster.assert_reaches(NAME, &status);
    second.delete().await;
    sandbox.assert_unchanged_since(&before);

    let (third, status) = cluster.create_ready("third", &spec).await;
    let strangers = Record::cname(&format!("wiki.{ZONE}"), "wiki.example.org");
    sandbox.aws.put_record(status.zone_id(), strangers.clone());
    third.delete().await;
    assert_eq!(sandbox.aws.records(status.zone_id()), [strangers]);
}

#[tokio::test]
async fn a_zone_that_two_clusters_use_survives_its_makers_uninstaller() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (makers, made) = alpha.create_ready("api", &sandbox.spec().route53().hostname("alpha")).await;
    let (users, status) = beta.create_ready("api", &sandbox.spec().route53()).await;
    assert_eq!(status.zone_id(), made.zone_id());
    let probe = beta.watch(NAME);

    let zone = || sandbox.aws.zone(made.zone_id());
    eventually("the zone is shared", async || zone().unwrap().tag(&alpha.nodes.tag_key()) == Some("shared")).await;
    sandbox.settles_for(A_FEW_LISTINGS).await;
    makers.delete().await;
    assert_eq!(sandbox.aws.destroy_cluster(&alpha.nodes), Ok(()));
    assert_eq!(probe.outages(), [""; 0]);

    users.delete().await;
    assert_eq!(zone(), None);
}

#[tokio::test]
async fn a_zone_that_two_objects_leave_together_is_deleted() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (spec, other) = (sandbox.spec().route53(), sandbox.spec().route53().hostname("other"));
    let ((first, _), (second, _)) =
        tokio::join!(cluster.create_ready("first", &spec), cluster.create_ready("second", &other));

    tokio::join!(first.patch_spec(json!({"customDns": null})), second.patch_spec(json!({"customDns": null})));
    eventually("the zone is gone", async || sandbox.aws.zone_named(ZONE).is_none()).await;
}

#[tokio::test]
async fn a_record_that_keeps_being_pointed_at_another_account_is_repaired_only_once() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let elsewhere = sandbox.aws.in_account("222222222222");
    let their_nodes = elsewhere.add_cluster(&elsewhere.add_vpc(Vpc::new("10.1.0.0/16")).id, "remote");
    let theirs = elsewhere.add_endpoint(Endpoint::new(&their_nodes.vpc_id, &sandbox.service));
    let overwritten = Record::cname(NAME, &theirs.regional_name);
    let (object, ours) = cluster.create_ready("api", &sandbox.spec().route53()).await;

    sandbox.aws.put_record(ours.zone_id(), overwritten.clone());
    cluster.reaches(NAME, &ours).await;
    sandbox.aws.put_record(ours.zone_id(), overwritten.clone());
    object.condition("Ready", false, "Conflict").await.assert_mentions("Ready", &theirs.id);
    object.delete().await;
    assert_eq!(sandbox.aws.records(ours.zone_id()), [overwritten]);
}
