//! What is changed behind the operator's back, or in the spec, converges.

use sandbox::aws::{Record, Zone};
use sandbox::wait::eventually;
use sandbox::{NAME, Sandbox, ZONE};
use serde_json::json;

#[tokio::test]
async fn whatever_is_deleted_or_edited_by_hand_returns() {
    let sandbox = Sandbox::new();
    let aws = &sandbox.aws;
    let cluster = sandbox.cluster("alpha").start().await;
    let before = aws.inventory();
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53().external_name_service("api")).await;
    let (zone, marker) = (status.zone_id(), format!("cname-{NAME}"));
    let record = aws.record(zone, NAME, "CNAME").unwrap();

    aws.delete_record(zone, NAME, "CNAME");
    cluster.reaches(NAME, &status).await;

    aws.delete_record(zone, &marker, "TXT");
    eventually("the marker is back", async || aws.record(zone, &marker, "TXT").is_some()).await;

    aws.put_record(zone, Record { ttl: Some(86400), ..record.clone() });
    eventually("the TTL is back", async || aws.record(zone, NAME, "CNAME").as_ref() == Some(&record)).await;

    aws.delete_rule(&aws.rules_of(&status.security_group_id).iter().find(|rule| !rule.egress).unwrap().id);
    cluster.reaches(NAME, &status).await;

    aws.edit_endpoint(&status.vpc_endpoint_id, |endpoint| {
        endpoint.group_ids = vec![sandbox.vpc.default_group_id.clone()];
        endpoint.subnet_ids.truncate(1);
    });
    cluster.reaches(NAME, &status).await;
    eventually("the subnets are back", async || sandbox.endpoint(&status).subnet_ids.len() == 3).await;

    let service = cluster.service("api");
    service.patch_spec(json!({"externalName": "elsewhere.example.org"})).await;
    eventually("the Service is fixed", async || service.get().await["spec"]["externalName"] == NAME).await;
    service.start_deleting().await;
    eventually("the Service is back", async || service.exists().await).await;

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_renamed_host_zone_or_service_leaves_nothing_old() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let customers = sandbox.aws.add_zone(Zone::private("customer.example.net", &sandbox.vpc.id));
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().route53().external_name_service("api");
    let (object, first) = cluster.create_ready("api", &spec).await;
    let names_in = |zone| sandbox.aws.records(zone).into_iter().map(|record| record.name).collect::<Vec<_>>();

    let spec = spec.hostname("renamed").external_name_service("renamed");
    let (_, status) = cluster.create_ready("api", &spec).await;
    let renamed = format!("renamed.{ZONE}");
    assert_eq!(status.resource_record_set, renamed);
    cluster.assert_reaches(&renamed, &first);
    assert_eq!(cluster.service("renamed").get().await["spec"]["externalName"], renamed);
    cluster.service("api").gone().await;
    eventually("only the new record and its marker are left", async || {
        names_in(first.zone_id()) == [format!("cname-{renamed}"), renamed.clone()]
    })
    .await;

    let (_, moved) = cluster.create_ready("api", &spec.zone(json!({"domainName": customers.name}))).await;
    assert_eq!(moved.zone_id(), customers.id);
    cluster.assert_reaches("renamed.customer.example.net", &first);
    eventually("the zone that we made has gone", async || sandbox.aws.zone_named(ZONE).is_none()).await;

    object.patch_spec(json!({"customDns": null})).await;
    eventually("no record is left", async || names_in(&customers.id).is_empty()).await;
    cluster.service("renamed").gone().await;

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_lost_endpoint_group_and_zone_are_replaced_and_dns_follows() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let (object, first) = cluster.create_ready("api", &sandbox.spec().route53()).await;

    sandbox.aws.delete_endpoint(&first.vpc_endpoint_id);
    let second = object.wait_until("a new endpoint", |now| now.is_ready() && now.replaces(&first)).await;
    cluster.assert_reaches(NAME, &second);
    assert_eq!(second.security_group_id, first.security_group_id);

    sandbox.aws.set_endpoint_state(&second.vpc_endpoint_id, sandbox::aws::EndpointState::Deleted);
    sandbox.aws.delete_group(&second.security_group_id).unwrap();
    sandbox.aws.delete_zone(second.zone_id());
    let third = object.wait_until("all three anew", |now| now.is_ready() && now.replaces(&second)).await;
    cluster.reaches(NAME, &third).await;
    assert_eq!(sandbox.aws.endpoints().len(), 1);

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn private_dns_that_is_turned_off_by_hand_comes_back_on() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    let (_, status) = cluster.create_ready("api", &sandbox.spec().private_dns()).await;

    sandbox.aws.edit_endpoint(&status.vpc_endpoint_id, |endpoint| endpoint.private_dns_name = None);
    cluster.reaches(NAME, &status).await;
}
