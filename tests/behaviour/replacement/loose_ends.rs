//! Takeovers that find the Go operator's work interrupted, overwritten, or mixed with ours by a rollback.

use sandbox::aws::{Calls, Endpoint, EndpointState, Record, Service};
use sandbox::{A_WHILE, NAME, PORT, Sandbox, ZONE};
use serde_json::{Map, Value, json};

use super::leftovers::{Leftover, assert_only_tags_and_markers_added, made_zone, start_in_its_place};
use super::referents::hosted_spec;
use super::schema::existing_schemas;

#[tokio::test]
async fn objects_that_it_never_recorded_or_was_deleting_are_neither_doubled_nor_leaked() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").prepare().await);
    let empty = aws.inventory();
    let mut unrecorded = Leftover::bare(aws, &cluster.nodes, "unrecorded", &sandbox.service, EndpointState::Available);
    (unrecorded.status["vpcEndpointId"], unrecorded.status["status"]) = (json!(null), json!(null));
    let object = unrecorded.store(&cluster, sandbox.spec()).await;
    let zone = made_zone(aws, ZONE, &sandbox.vpc.id);
    let leaving = Leftover::complete(aws, &cluster.nodes, "leaving", &sandbox.service).with_zone_by_name(&zone, "api");
    let leaving = leaving.store(&cluster, sandbox.spec().route53()).await;
    leaving.start_deleting().await;

    let _operator = start_in_its_place(aws, &cluster).await;
    cluster.assert_reaches(&unrecorded.endpoint.regional_name, &object.ready().await);
    tokio::join!(object.delete(), leaving.gone());
    sandbox.assert_unchanged_since(&empty);
}

#[tokio::test]
async fn a_record_that_still_points_at_a_replaced_endpoint_is_repointed_or_removed() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").prepare().await);
    let guarded = aws.add_service(Service::default().requiring_acceptance());
    let empty = aws.inventory();
    let zone = made_zone(aws, ZONE, &sandbox.vpc.id);
    // After a rejection it makes a new endpoint, and rewrites the record only once that is available.
    let replacing = async |name| {
        let leftover = Leftover::bare(aws, &cluster.nodes, name, &guarded, EndpointState::PendingAcceptance);
        let mut leftover = leftover.with_zone_by_name(&zone, name);
        leftover.note("AWSRoute53RecordReady", "False", "VpcEndpointChanged");
        let rejected = Endpoint::new(&sandbox.vpc.id, &guarded);
        aws.put_record(&zone.id, Record::cname(&format!("{name}.{ZONE}"), &rejected.regional_name));
        let spec = sandbox.spec().with(json!({"serviceName": guarded.name})).zone(json!({"domainName": ZONE}));
        (leftover.store(&cluster, spec.hostname(name)).await, leftover.endpoint.id)
    };
    let ((accepted, id), (abandoned, _)) = tokio::join!(replacing("api"), replacing("abandoned"));

    let _operator = start_in_its_place(aws, &cluster).await;
    accepted.condition("AWSVpcEndpointReady", false, "pendingAcceptance").await;
    aws.accept(&id);
    cluster.assert_reaches(NAME, &accepted.ready().await);
    tokio::join!(accepted.delete(), abandoned.delete());
    sandbox.assert_unchanged_since(&empty);
}

#[tokio::test]
async fn a_record_that_a_neighbour_overwrote_stays_theirs_though_status_names_it() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").prepare().await);
    let (neighbour, zone) = (aws.add_cluster(&sandbox.vpc.id, "beta"), made_zone(aws, ZONE, &sandbox.vpc.id));
    let ours = Leftover::complete(aws, &cluster.nodes, "api", &sandbox.service).with_zone_by_name(&zone, "api");
    let theirs = Leftover::complete(aws, &neighbour, "api", &sandbox.service).with_zone_by_name(&zone, "api");
    theirs.add_rule(PORT, "10.0.0.0/16");
    let object = ours.store(&cluster, sandbox.spec().zone(json!({"domainName": ZONE})).hostname("api")).await;
    let (before, probe) = (aws.inventory(), aws.watch(&neighbour, NAME, PORT));

    let _operator = start_in_its_place(aws, &cluster).await;
    assert!(object.condition("AWSRoute53RecordReady", true, "Standby").await.is_ready());
    sandbox.settles_for(A_WHILE).await;
    assert_only_tags_and_markers_added(aws, &before);

    object.delete().await;
    assert_eq!(aws.count(Calls::to("ChangeResourceRecordSets")), 0);
    assert_eq!(aws.destroy_cluster(&cluster.nodes), Ok(()));
    assert_eq!((probe.history().len(), aws.resolve(&sandbox.vpc.id, NAME)), (1, Ok(theirs.endpoint.id)));
}

#[tokio::test]
async fn an_object_that_outlived_its_control_plane_under_the_go_operator_is_cleaned_up() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").prepare().await);
    let empty = aws.inventory();
    let hosted = sandbox::aws::Cluster { id: "hosted-id".into(), ..cluster.nodes.clone() };
    let zone = made_zone(aws, ZONE, &sandbox.vpc.id);
    let leftover = Leftover::complete(aws, &hosted, "links", &sandbox.service).with_zone_by_name(&zone, "api");
    let object = leftover.store(&cluster, hosted_spec(&sandbox.vpc.id)).await;
    object.start_deleting().await;

    let _operator = start_in_its_place(aws, &cluster).await;
    object.gone().await;
    sandbox.assert_unchanged_since(&empty);
}

/// The Go operator writes back only the status fields that it knows. Conditions stay, ours included.
fn forgotten_in_a_rollback(status: &Value) -> Value {
    let known = &existing_schemas()["VpcEndpoint"]["v1alpha2"]["properties"]["status"]["properties"];
    let new = status.as_object().unwrap().keys().filter(|field| known.get(field).is_none());
    new.map(|field| (field.clone(), Value::Null)).collect::<Map<_, _>>().into()
}

#[tokio::test]
async fn going_forward_again_after_a_rollback_changes_nothing() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    let empty = sandbox.aws.inventory();
    let (private, named) = (sandbox.spec().private_dns(), sandbox.spec().route53().hostname("db"));
    let (private, named) = tokio::join!(cluster.create_ready("private", &private), cluster.create_ready("db", &named));
    sandbox.settles_for(A_WHILE).await;
    cluster.operator.terminate().await;
    for (object, _) in [&private, &named] {
        object.patch_status(forgotten_in_a_rollback(&object.get().await["status"])).await;
    }
    let before = sandbox.aws.inventory();
    sandbox.aws.clear_calls();

    cluster.operator.start().await;
    for (object, earlier) in [&private, &named] {
        let status = object.ready().await;
        assert_eq!((&status.vpc_endpoint_id, &status.dns_path), (&earlier.vpc_endpoint_id, &earlier.dns_path));
    }
    sandbox.settles_for(A_WHILE).await;
    assert_only_tags_and_markers_added(&sandbox.aws, &before);
    tokio::join!(private.0.delete(), named.0.delete());
    sandbox.assert_unchanged_since(&empty);
}
