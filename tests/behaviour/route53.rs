//! The Route53 path: the zone, the record, its marker and the Service.

use sandbox::aws::{ACCOUNT, Calls, REGION, Record, Zone};
use sandbox::{A_WHILE, NAME, NAMESPACE, Sandbox, ZONE};
use serde_json::json;

#[tokio::test]
async fn it_makes_a_zone_a_record_a_marker_and_a_service_and_removes_them() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();

    let spec = sandbox.spec().route53().zone(json!({"record": {"ttl": null}})).external_name_service("api");
    let (object, status) = cluster.create_ready("api", &spec).await;
    cluster.assert_reaches(NAME, &status);
    assert_eq!((status.dns_path.as_str(), status.resource_record_set.as_str()), ("Route53", NAME));
    status.assert_has("AWSRoute53RecordReady", true, "Created");
    assert!(status.is_true("ExternalNameServiceReady") && status.condition("PrivateDnsReady").is_none());
    let create = sandbox.aws.calls(Calls::to("CreateVpcEndpoint")).pop().unwrap();
    assert_eq!(create.param("PrivateDnsEnabled"), Some("false"));

    object.condition("AWSRoute53TagsReady", true, "TagsVerified").await;
    let zone = sandbox.aws.zone(status.zone_id()).unwrap();
    assert_eq!((zone.name.as_str(), zone.comment.as_deref()), (ZONE, Some("Managed by aws-vpce-operator")));
    assert_eq!(zone.tag("kubernetes.io/cluster/alpha"), Some("owned"));

    let record = sandbox.aws.record(&zone.id, NAME, "CNAME").unwrap();
    assert_eq!((record.target(), record.ttl), (Some(sandbox.endpoint(&status).regional_name), Some(300)));
    let marker = sandbox.aws.record(&zone.id, &format!("cname-{NAME}"), "TXT").unwrap();
    let ownership = format!(
        "\"heritage=external-dns,external-dns/owner=avo-alpha,external-dns/resource=vpcendpoint/{NAMESPACE}/api,\
         external-dns/scope={ACCOUNT}/{REGION}\""
    );
    assert_eq!(marker.values, [ownership]);

    let service = cluster.service("api").get().await;
    assert_eq!((&service["spec"]["type"], &service["spec"]["externalName"]), (&json!("ExternalName"), &json!(NAME)));
    assert_eq!(service["metadata"]["ownerReferences"][0]["uid"], object.get().await["metadata"]["uid"]);
    sandbox.assert_no_writes_for(A_WHILE).await;

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    assert!(!cluster.service("api").exists().await);
}

#[tokio::test]
async fn a_zone_that_is_discovered_given_or_found_keeps_all_but_our_records() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let given = sandbox.aws.add_zone(Zone::private("given.example.net", &sandbox.vpc.id));
    let found = sandbox.aws.add_zone(Zone::private("found.example.net", &sandbox.vpc.id));
    sandbox.aws.put_record(&given.id, Record::cname("wiki.given.example.net", "wiki.example.org"));
    let before = sandbox.aws.inventory();

    let choices = [
        ("discovered", json!({"autoDiscoverPrivateHostedZone": true}), &cluster.nodes.zone_id),
        ("given", json!({"id": given.id}), &given.id),
        ("found", json!({"domainName": found.name}), &found.id),
    ];
    let mut objects = Vec::new();
    for (name, choice, _) in &choices {
        objects.push(cluster.create(name, &sandbox.spec().zone(choice.clone()).hostname("db")).await);
    }
    for (object, (_, _, zone_id)) in objects.iter().zip(choices) {
        let status = object.ready().await;
        assert_eq!(status.zone_id(), zone_id);
        cluster.assert_reaches(&format!("db.{}", sandbox.aws.zone(zone_id).unwrap().name), &status);
    }
    assert_eq!(sandbox.aws.zone(&given.id), Some(given));
    assert_eq!(sandbox.aws.zone(&found.id), Some(found));

    futures::future::join_all(objects.iter().map(|object| object.delete())).await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn with_no_custom_dns_there_is_just_the_endpoint() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();

    let (object, status) = cluster.create_ready("api", &sandbox.spec()).await;
    let endpoint = sandbox.endpoint(&status);
    assert_eq!((status.dns_path.as_str(), endpoint.private_dns_enabled()), ("None", false));
    cluster.assert_reaches(&endpoint.regional_name, &status);

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(sandbox.aws.count(Calls::to("route53")), 0);
}

#[tokio::test]
async fn someone_elses_service_is_never_edited_or_deleted() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let spec = json!({"type": "ExternalName", "externalName": "theirs.example.org"});
    let theirs = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "api"}, "spec": spec});
    let theirs = cluster.apply(theirs).await;
    let before = theirs.get().await;

    let object = cluster.create("api", &sandbox.spec().route53().external_name_service("api")).await;
    let status = object.condition("AWSRoute53RecordReady", true, "Created").await;
    assert!(!status.is_true("ExternalNameServiceReady") && !status.is_ready());

    object.delete().await;
    assert_eq!(theirs.get().await, before);
}
