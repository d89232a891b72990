//! The options of Route53 records, and the config that bounds them.

use sandbox::aws::{Calls, Record, Zone};
use sandbox::{NAME, Sandbox, ZONE};
use serde_json::json;

use super::{assert_at_rest, assert_rests_and_leaves_nothing, becomes, dual_stack_sandbox, edit_record, records_in};

#[tokio::test]
async fn the_ttl_and_additional_hostnames_follow_edits() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();

    let record = json!({"ttl": 60, "additionalHostnames": ["DB", "*.apps", "api"]});
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53().zone(json!({"record": record}))).await;
    let records = async || records_in(&sandbox, &status);
    let ttl = async || sandbox.aws.record(status.zone_id(), NAME, "CNAME").unwrap().ttl;
    let all = ["*.apps CNAME", "api CNAME", "cname-api TXT", "cname-db TXT", "cname-wildcard.apps TXT", "db CNAME"];
    assert_eq!(records().await, all);
    assert_eq!(ttl().await, Some(60));
    assert_eq!(status.dns_names, [NAME.to_owned(), format!("db.{ZONE}"), format!("*.apps.{ZONE}")]);
    cluster.assert_reaches(&format!("anything.apps.{ZONE}"), &status);
    assert_at_rest(&sandbox, &object).await;

    let probe = cluster.watch(NAME);
    edit_record(&object, json!({"ttl": 0, "additionalHostnames": ["cache"]})).await;
    becomes(["api CNAME", "cache CNAME", "cname-api TXT", "cname-cache TXT"], records).await;
    becomes(Some(0), ttl).await;

    edit_record(&object, json!({"ttl": null, "additionalHostnames": null})).await;
    becomes(["api CNAME", "cname-api TXT"], records).await;
    becomes(Some(300), ttl).await;
    assert_eq!(probe.outages(), [""; 0]);
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn changing_between_cname_and_alias_leaves_no_gap_and_aaaa_follows_the_endpoint() {
    let sandbox = dual_stack_sandbox();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    let records = async || records_in(&sandbox, &status);
    let probe = cluster.watch(NAME);

    edit_record(&object, json!({"type": "Alias"})).await;
    becomes(["a-api TXT", "api A"], records).await;
    object.patch_spec(json!({"ipAddressType": "dualstack"})).await;
    becomes(["a-api TXT", "aaaa-api TXT", "api A", "api AAAA"], records).await;
    for kind in ["A", "AAAA"] {
        let record = sandbox.aws.record(status.zone_id(), NAME, kind).unwrap();
        assert_eq!((record.target(), record.ttl), (Some(sandbox.endpoint(&status).regional_name), None));
    }
    assert_at_rest(&sandbox, &object).await;

    object.patch_spec(json!({"ipAddressType": null})).await;
    becomes(["a-api TXT", "api A"], records).await;
    edit_record(&object, json!({"type": null})).await;
    becomes(["api CNAME", "cname-api TXT"], records).await;
    assert_eq!(probe.outages(), [""; 0]);
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn an_alias_works_at_the_apex_beside_other_records() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let zone = sandbox.aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id));
    sandbox.aws.put_record(&zone.id, Record::txt(ZONE, "v=spf1 -all"));
    let before = sandbox.aws.inventory();

    let record = json!({"hostname": "@", "type": "Alias", "additionalHostnames": ["*"]});
    let spec = sandbox.spec().route53().zone(json!({"record": record})).external_name_service("api");
    let (object, status) = cluster.create_ready("api", &spec).await;
    assert_eq!(records_in(&sandbox, &status), ["* A", "@ A", "@ TXT", "a-apex TXT", "a-wildcard TXT"]);
    assert_eq!(status.resource_record_set, ZONE);
    assert_eq!(cluster.service("api").get().await["spec"]["externalName"], ZONE);
    cluster.assert_reaches(ZONE, &status);
    cluster.assert_reaches(NAME, &status);
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn upsert_only_never_deletes_a_record() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let spec = sandbox.spec().route53().zone(json!({"record": {"policy": "upsert-only"}}));
    let (object, status) = cluster.create_ready("api", &spec).await;

    edit_record(&object, json!({"hostname": "db"})).await;
    assert_at_rest(&sandbox, &object).await;
    let both = ["api CNAME", "cname-api TXT", "cname-db TXT", "db CNAME"];
    assert_eq!(records_in(&sandbox, &status), both);

    object.delete().await;
    assert_eq!(sandbox.aws.endpoints(), []);
    assert_eq!(records_in(&sandbox, &status), both);
    let zone = sandbox.aws.zone(status.zone_id()).unwrap();
    assert_ne!(zone.tag("kubernetes.io/cluster/alpha"), Some("owned"), "an uninstaller would delete the records");

    // The markers still say whose the records are, so the same object under `sync` takes one and clears the other.
    let (object, successor) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    cluster.assert_reaches(NAME, &successor);
    becomes(["api CNAME", "cname-api TXT"], async || records_in(&sandbox, &status)).await;
    object.delete().await;
    assert_eq!(sandbox.aws.zone_named(ZONE), None);
}

#[tokio::test]
async fn markers_follow_the_configured_prefix_and_wildcard_replacement() {
    let sandbox = Sandbox::new();
    let config = json!({"txtPrefix": "own.", "txtWildcardReplacement": "any"});
    let cluster = sandbox.cluster("alpha").config(config).start().await;
    let before = sandbox.aws.inventory();

    let spec = sandbox.spec().route53().zone(json!({"record": {"additionalHostnames": ["*.apps"]}}));
    let (object, status) = cluster.create_ready("api", &spec).await;
    let records = async || records_in(&sandbox, &status);
    assert_eq!(records().await, ["*.apps CNAME", "api CNAME", "own.cname-any.apps TXT", "own.cname-api TXT"]);
    let probe = cluster.watch(&format!("anything.apps.{ZONE}"));

    cluster.operator.configure(json!({"txtPrefix": "txt-", "txtWildcardReplacement": null})).await;
    becomes(["*.apps CNAME", "api CNAME", "txt-cname-api TXT", "txt-cname-wildcard.apps TXT"], records).await;
    cluster.operator.configure(json!({"txtPrefix": null})).await;
    becomes(["*.apps CNAME", "api CNAME", "cname-api TXT", "cname-wildcard.apps TXT"], records).await;
    assert_eq!(probe.outages(), [""; 0]);
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn nothing_is_written_outside_the_domain_filters() {
    let sandbox = Sandbox::new();
    // A suffix of the zone's name, but not by whole labels.
    let cluster = sandbox.cluster("alpha").config(json!({"domainFilters": ["ice.example.net"]})).start().await;
    let before = sandbox.aws.inventory();

    let object = cluster.create("api", &sandbox.spec().route53().external_name_service("api")).await;
    let outputs = json!({"outputs": [{"name": "out", "hostnames": ["db.example.org"]}]});
    let handed = cluster.create("db", &sandbox.spec().with(json!({"customDns": {"externalDns": outputs}}))).await;
    for (object, name) in [(&object, NAME), (&handed, "db.example.org")] {
        let status = object.condition("Stalled", true, "DomainNotAllowed").await;
        status.assert_mentions("Ready", "domainFilters");
        status.assert_mentions("Ready", name);
        object.condition("AWSVpcEndpointReady", true, "available").await;
    }
    assert_eq!(sandbox.aws.count(Calls::to("route53").such_that(|call| call.is_write)), 0);
    assert!(!cluster.service("api").exists().await && !cluster.service("db-out").exists().await);

    cluster.operator.configure(json!({"domainFilters": ["Example.NET.", "db.example.org"]})).await;
    cluster.assert_reaches(NAME, &object.ready().await);
    handed.ready().await;
    handed.delete().await;
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn upsert_only_records_stay_when_the_object_leaves_route53() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let spec = sandbox.spec().route53().zone(json!({"record": {"policy": "upsert-only"}}));
    let (object, status) = cluster.create_ready("api", &spec).await;

    object.patch_spec(json!({"customDns": null})).await;
    assert_eq!(object.ready().await.dns_path, "None");
    object.delete().await;
    assert_eq!(records_in(&sandbox, &status), ["api CNAME", "cname-api TXT"]);
}
