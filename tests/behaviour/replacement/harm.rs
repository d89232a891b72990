//! Cases in which the Go operator does harm.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use sandbox::aws::{Calls, EndpointState, Record, Service, Subnet, Vpc, Zone};
use sandbox::wait::eventually;
use sandbox::{A_WHILE, NAME, Sandbox, ZONE};
use serde_json::json;

use super::leftovers::{Leftover, made_zone};
use super::referents::{control_plane, endpoint_service, hosted_spec};

#[tokio::test]
async fn the_clusters_zone_and_a_customers_keep_all_but_our_records() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let (own, customers) = (&cluster.nodes.zone_id, aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id)));
    aws.put_record(own, Record::cname("api.alpha.example.com", "balancer.example.org"));
    let before = aws.inventory();

    let choices = [
        ("own-name", json!({"domainName": cluster.nodes.base_domain}), own),
        ("own-ref", json!({"domainNameRef": {"valueFrom": {"dnsRef": {"name": "cluster"}}}}), own),
        ("customers-ref", json!({"domainNameRef": {"name": ZONE}}), &customers.id),
    ];
    let objects = join_all(choices.map(async |(name, choice, zone_id)| {
        let (object, status) = cluster.create_ready(name, &sandbox.spec().zone(choice).hostname(name)).await;
        cluster.assert_reaches(&format!("{name}.{}", aws.zone(zone_id).unwrap().name), &status);
        object
    }));
    join_all(objects.await.iter().map(|object| object.delete())).await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(aws.count(Calls::to("ChangeTagsForResource")) + aws.count(Calls::to("DeleteHostedZone")), 0);
}

#[tokio::test]
async fn a_customers_zone_that_the_go_operator_tagged_as_owned_is_not_deleted() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").prepare().await);
    let zone = aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id));
    let before = aws.inventory().without_tags();
    let leftover = Leftover::complete(aws, &cluster.nodes, "api", &sandbox.service).with_zone_by_name(&zone, "api");
    let object = leftover.store(&cluster, sandbox.spec().route53()).await;

    cluster.operator.start().await;
    object.ready().await;
    object.delete().await;
    assert_eq!(aws.inventory().without_tags(), before);
}

#[tokio::test]
async fn a_zone_of_that_name_on_another_vpc_is_not_taken() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let theirs = made_zone(aws, ZONE, &aws.add_vpc(Vpc::new("10.1.0.0/16")).id);
    aws.add_zone(Zone::public(ZONE));
    let before = aws.inventory();

    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    cluster.assert_reaches(NAME, &status);
    assert_eq!(aws.zone(status.zone_id()).unwrap().vpc_ids, [sandbox.vpc.id.as_str()]);
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(aws.count(Calls::writes().mentioning(&theirs.id)), 0);
}

#[tokio::test]
async fn namesakes_in_two_namespaces_get_separate_endpoints_and_groups() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let create = async |namespace| {
        cluster.create_namespace(namespace).await;
        let object = cluster.apply(sandbox.spec().manifest(namespace, "api")).await;
        (object.ready().await, object)
    };

    let ((one, first), (other, second)) = tokio::join!(create("one"), create("other"));
    assert!(one.vpc_endpoint_id != other.vpc_endpoint_id && one.security_group_id != other.security_group_id);
    first.delete().await;
    cluster.assert_reaches(&sandbox.endpoint(&other).regional_name, &other);
    second.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn namesakes_left_sharing_an_endpoint_are_reported_and_the_last_one_removes_it() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").prepare().await);
    let empty = aws.inventory();
    let zone = made_zone(aws, ZONE, &sandbox.vpc.id);
    tokio::join!(cluster.create_namespace("one"), cluster.create_namespace("other"));
    let mut pairs = Vec::new();
    for name in ["api", "db"] {
        let shared = Leftover::complete(aws, &cluster.nodes, name, &sandbox.service).with_zone_by_name(&zone, name);
        let spec = sandbox.spec().zone(json!({"domainName": ZONE})).hostname(name);
        pairs
            .push(join_all(["one", "other"].map(|namespace| shared.store_in(&cluster, namespace, spec.clone()))).await);
    }
    let probes = [cluster.watch(NAME), cluster.watch(&format!("db.{ZONE}"))];

    cluster.operator.start().await;
    for object in pairs.iter().flatten() {
        object.ready().await.assert_has("Inherited", true, "SharedEndpoint");
    }
    sandbox.settles_for(A_WHILE).await;
    // Either may be the one whose name went into the tags and the marker.
    tokio::join!(pairs[0][0].delete(), pairs[1][1].delete());
    for survivor in [&pairs[0][1], &pairs[1][0]] {
        survivor.wait_until("no sharing", |now| now.is_ready() && !now.is_true("Inherited")).await;
    }
    sandbox.settles_for(A_WHILE).await;
    assert!(probes.iter().all(|probe| probe.history().len() == 1), "{:?}", probes.map(|probe| probe.history()));

    tokio::join!(pairs[0][1].delete(), pairs[1][0].delete());
    sandbox.assert_unchanged_since(&empty);
}

#[tokio::test]
async fn cleanup_finishes_when_all_that_the_object_refers_to_has_gone_first() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let before = aws.inventory();
    let plane = control_plane(&cluster, "hosted").await;
    let service = endpoint_service(&cluster, "hosted", &sandbox.service.name).await;
    let hosted = cluster.apply(hosted_spec(&sandbox.vpc.id).manifest("hosted", "api")).await;
    let (plain, _) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    hosted.ready().await;

    cluster.operator.kill();
    let infrastructure = cluster.infrastructure();
    tokio::join!(plane.delete(), service.delete(), infrastructure.delete());
    cluster.operator.start().await;
    tokio::join!(hosted.delete(), plain.delete());
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn the_record_goes_with_an_object_whose_endpoint_is_pending_or_rejected() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id));
    let before = aws.inventory();

    let states = [("pending", EndpointState::PendingAcceptance), ("rejected", EndpointState::Rejected)];
    join_all(states.map(async |(name, state)| {
        let (object, status) = cluster.create_ready(name, &sandbox.spec().route53().hostname(name)).await;
        aws.set_endpoint_state(&status.vpc_endpoint_id, state);
        object.wait_until("the loss of Ready", |now| !now.is_ready()).await;
        object.delete().await;
    }))
    .await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn there_is_one_subnet_in_each_zone_that_the_service_supports() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let twin = Subnet::new(&sandbox.vpc.id, 'a').tagged(&cluster.nodes.tag_key(), "shared");
    aws.add_subnet(twin.tagged("kubernetes.io/role/internal-elb", "1"));
    let service = aws.add_service(Service::default().in_zones("ac"));

    let (_, status) = cluster.create_ready("api", &sandbox.spec().with(json!({"serviceName": service.name}))).await;
    let mut zones: Vec<_> =
        sandbox.endpoint(&status).subnet_ids.iter().map(|id| aws.subnet(id).unwrap().zone).collect();
    zones.sort_unstable();
    assert_eq!(zones, ['a', 'c']);
    sandbox.assert_no_writes_for(A_WHILE).await;
}

#[tokio::test]
async fn ten_objects_at_once_are_spread_evenly_and_pass_over_a_full_vpc() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    aws.configure(|settings| settings.read_lag = Duration::from_secs(1));
    let pool = [0, 50, 50].map(|quota| {
        let vpc = aws.add_vpc(Vpc::default().with_endpoint_quota(quota).tagged("pool", "links"));
        aws.add_subnet(Subnet::new(&vpc.id, 'a').tagged("kubernetes.io/role/internal-elb", "1"));
        vpc.id
    });
    let spec = sandbox.spec().with(json!({"vpc": {"tags": [{"key": "pool", "value": "links"}]}}));
    let spec = spec.security_group(json!({"useVpcCidr": true}));

    let created = join_all((0..10).map(async |n| cluster.create_ready(&format!("link-{n}"), &spec).await)).await;
    let mut counts = BTreeMap::new();
    for (_, status) in &created {
        *counts.entry(sandbox.endpoint(status).vpc_id).or_insert(0) += 1;
    }
    assert_eq!(counts, BTreeMap::from([(pool[1].clone(), 5), (pool[2].clone(), 5)]));
    assert_eq!(aws.endpoints().len(), 10);
    let groups_in_full = || aws.groups().iter().filter(|group| group.vpc_id == pool[0]).count();
    eventually("the full VPC has only its default group", async || groups_in_full() == 1).await;
}
