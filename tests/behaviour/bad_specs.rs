//! A bad spec is refused at admission or else stalls, and disturbs no other object.

use sandbox::spec::Spec;
use sandbox::{NAME, NAMESPACE, Sandbox};
use serde_json::json;

#[tokio::test]
async fn contradictions_are_refused_at_admission_with_the_field() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").prepare().await;
    let with = |patch| sandbox.spec().with(patch);
    let (subnets, vpcs) = (&cluster.nodes.subnet_ids, [&sandbox.vpc.id]);

    for (spec, field) in [
        (with(json!({"serviceName": null})), "serviceName"),
        (with(json!({"region": "us-east-1"})), "region"),
        (with(json!({"vpc": {"autoDiscoverSubnets": false, "ids": vpcs}})), "autoDiscoverSubnets"),
        (with(json!({"vpc": {"ids": vpcs, "subnetIds": subnets}})), "subnetIds"),
        (sandbox.spec().route53().zone(json!({"id": cluster.nodes.zone_id})), "domainName"),
        (sandbox.spec().route53().hostname("").external_name_service("api"), "hostname"),
    ] {
        let refusal = cluster.try_apply(spec.manifest(NAMESPACE, "bad")).await.err();
        let refusal = refusal.unwrap_or_else(|| panic!("{} was admitted", spec.0)).to_string();
        assert!(refusal.contains(field), "the refusal should name {field}: {refusal}");
    }
}

#[tokio::test]
async fn what_only_aws_can_refute_stalls_alone_and_recovers_when_mended() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    let before = sandbox.aws.inventory();

    let no_subnet = json!({"vpc": {"autoDiscoverSubnets": false, "subnetIds": ["subnet-0000000000000dead"]}});
    let mut bad = Vec::new();
    for (name, spec, field) in [
        ("service", Spec::new("com.amazonaws.vpce.us-gov-east-1.vpce-svc-0000000000000dead"), "serviceName"),
        ("subnet", sandbox.spec().with(no_subnet), "subnetIds"),
        ("zone", sandbox.spec().zone(json!({"id": "Z0000000000000DEAD"})).hostname("db"), "route53PrivateHostedZone"),
    ] {
        bad.push((cluster.create(name, &spec).await, field));
    }
    let (good, status) = cluster.create_ready("good", &sandbox.spec().private_dns()).await;
    cluster.assert_reaches(NAME, &status);
    for (object, field) in &bad {
        let status = object.stalled().await;
        status.assert_mentions("Stalled", field);
        assert!(!status.is_ready());
    }

    let (_, fixed) = cluster.create_ready("service", &sandbox.spec()).await;
    assert!(fixed.condition("Stalled").is_none());

    futures::future::join_all(bad.iter().map(|(object, _)| object).chain([&good]).map(|object| object.delete())).await;
    sandbox.assert_unchanged_since(&before);
}
