//! `spec.probe`, with real packets to a VPC that lies in 127.0.0.0/8.

use std::collections::BTreeSet;
use std::net::{IpAddr, TcpListener};
use std::time::Duration;

use sandbox::aws::{Calls, Endpoint, Service};
use sandbox::fleet::Shape;
use sandbox::kubernetes::Object;
use sandbox::loopback::{Authority, Listener, Network};
use sandbox::spec::{Spec, tcp};
use sandbox::status::Status;
use sandbox::wait::{consistently, eventually};
use sandbox::{API_VERSION, Cluster, ClusterBuilder, NAME, Sandbox};
use serde_json::json;

use crate::commands::assert_says;

pub struct Scene {
    pub sandbox: Sandbox,
    pub network: Network,
}

impl Scene {
    pub async fn new() -> Self {
        let sandbox = Sandbox::on_loopback();
        Self { network: Network::start(&sandbox).await, sandbox }
    }

    pub fn cluster(&self, id: &str) -> ClusterBuilder {
        self.sandbox.cluster(id).config(json!({"probeResolver": self.network.name_server()}))
    }

    /// The port is left to default to the first TCP one.
    pub fn spec(&self) -> Spec {
        let rules = json!([{"protocol": "udp", "fromPort": 53, "toPort": 53}, tcp(self.network.port()), tcp(443)]);
        self.sandbox.spec().security_group(json!({"ingressRules": rules})).with(json!({"probe": {"periodSeconds": 1}}))
    }
}

pub async fn reachable(object: &Object) -> Status {
    object.condition("Reachable", true, "ProbeSucceeded").await
}

async fn fails(object: &Object, reason: &str, parts: &[&str]) {
    let mentions = |status: &Status| {
        status.condition("Reachable").is_some_and(|it| parts.iter().all(|part| it.message.contains(part)))
    };
    let status = object.wait_until(reason, |status| status.has("Reachable", false, reason) && mentions(status)).await;
    assert!(status.is_ready(), "a probe does not change Ready");
}

fn address_in(endpoint: &Endpoint, zone: char) -> IpAddr {
    endpoint.interfaces.iter().find(|it| it.availability_zone.ends_with(zone)).unwrap().addresses[0]
}

fn addresses(endpoint: &Endpoint) -> BTreeSet<IpAddr> {
    endpoint.interfaces.iter().flat_map(|it| it.addresses.clone()).collect()
}

async fn zone_metric(cluster: &Cluster, metric: &str, zone: char) -> Option<f64> {
    cluster.operator.metrics().await.value(metric, &[("zone", &format!("us-gov-east-1{zone}"))])
}

#[tokio::test]
async fn each_zone_is_dialled_and_a_failure_names_its_zone_and_address() {
    let scene = Scene::new().await;
    let (Scene { sandbox, network }, cluster) = (&scene, scene.cluster("alpha").private_dns().start().await);
    let object = cluster.create("api", &scene.spec().private_dns()).await;
    let endpoint = sandbox.endpoint(&reachable(&object).await);
    eventually("each zone to count", async || network.connections().into_keys().eq(addresses(&endpoint))).await;
    assert!(zone_metric(&cluster, "vpce_probe_duration_seconds", 'a').await.unwrap() > 0.0);

    let at = |zone| format!("{}:{} in us-gov-east-1{zone}", address_in(&endpoint, zone), network.port());
    network.set_listener('b', Listener::Refuses);
    fails(&object, "Refused", &["1 of 3", &at('b')]).await;
    object.event("Refused").await;
    let success = |zone| zone_metric(&cluster, "vpce_probe_success", zone);
    assert_eq!((success('a').await, success('b').await), (Some(1.0), Some(0.0)));
    assert_eq!(cluster.operator.metrics().await.value("vpce_reachable", &[("reason", "Refused")]), Some(0.0));
    assert!(cluster.operator.cli(&["status"]).await.success().contains(&at('b')));

    network.set_listener('b', Listener::Accepts);
    network.set_listener('c', Listener::Drops);
    fails(&object, "TimedOut", &["1 of 3", &at('c')]).await;
    network.set_listener('c', Listener::Accepts);
    reachable(&object).await;

    object.patch_spec(json!({"probe": null})).await;
    object.wait_until("Reachable to go", |status| status.condition("Reachable").is_none()).await;
    assert!(
        cluster
            .operator
            .metrics()
            .await
            .names()
            .iter()
            .all(|name| !name.contains("probe") && !name.contains("reachable"))
    );
    assert_eq!(sandbox.aws.count(Calls::to("route53")), 0);
}

#[tokio::test]
async fn a_wrong_answer_is_reported_at_the_third_failure_and_is_never_dialled() {
    let scene = Scene::new().await;
    let (Scene { sandbox, network }, cluster) = (&scene, scene.cluster("alpha").start().await);
    let object = cluster.create("api", &scene.spec().route53()).await;
    let endpoint = sandbox.endpoint(&reachable(&object).await);
    let elsewhere: IpAddr = "127.78.0.1".parse().unwrap();
    let stranger = TcpListener::bind((elsewhere, network.port())).unwrap();
    stranger.set_nonblocking(true).unwrap();

    let before = network.queries();
    network.override_name(NAME, &[address_in(&endpoint, 'a'), elsewhere]);
    fails(&object, "ResolvesElsewhere", &[NAME, "127.78.0.1", &endpoint.id]).await;
    assert!(network.queries() >= before + 3);
    assert!(stranger.accept().is_err(), "the probe dialled what the name resolved to");

    network.restore_names();
    sandbox.aws.edit_vpc(&sandbox.vpc.id, |vpc| vpc.dns_support = false);
    fails(&object, "NameNotResolved", &[NAME]).await;
    sandbox.aws.edit_vpc(&sandbox.vpc.id, |vpc| vpc.dns_support = true);
    reachable(&object).await;
}

#[tokio::test]
async fn failures_that_do_not_come_three_in_a_row_change_nothing() {
    let scene = Scene::new().await;
    let (network, cluster) = (&scene.network, scene.cluster("alpha").proxied().start().await);
    let object = cluster.create("api", &scene.spec().route53().with(json!({"probe": {"periodSeconds": 3}}))).await;
    reachable(&object).await;
    let writes = cluster.operator.proxy().status_writes();

    for addresses in [Some(&[][..]), None, Some(&[]), Some(&[]), None] {
        network.restore_names();
        addresses.inspect(|none| network.override_name(NAME, none));
        let before = network.queries();
        eventually("a round", async || network.queries() > before).await;
    }
    assert_eq!(cluster.operator.proxy().status_writes(), writes);
}

#[tokio::test]
async fn the_examples_handshake_checks_the_issuer_the_name_and_the_date() {
    const MAIN_NAME: &str = "api.billing.example.com";
    let scene = Scene::new().await;
    let (network, authority) = (&scene.network, Authority::generate("trusted"));
    scene.sandbox.aws.add_service(Service::with_id("vpce-svc-22222222222222222"));
    let trust = ("SSL_CERT_FILE".to_owned(), authority.file().display().to_string());
    let cluster = scene.cluster("alpha").launch(|launch| launch.env.extend([trust])).prepare().await;
    let object = cluster.apply_file(crate::examples::PROBE).await.remove(0);
    object.patch_spec(json!({"probe": {"port": network.port(), "periodSeconds": 1}})).await;
    cluster.operator.start().await;
    fails(&object, "TlsFailed", &[MAIN_NAME, "did not complete"]).await;

    network.set_certificate(authority.issue(MAIN_NAME, 2099));
    reachable(&object).await;
    let expiry = zone_metric(&cluster, "vpce_probe_certificate_expiry_timestamp_seconds", 'a').await;
    assert_eq!(expiry, Some(4_102_444_800.0));

    for (certificate, cause) in [
        (authority.issue(MAIN_NAME, 2020), "has expired"),
        (authority.issue("other.example.com", 2099), "is for another name"),
        (Authority::generate("unknown").issue(MAIN_NAME, 2099), "does not trust"),
    ] {
        network.set_certificate(certificate);
        fails(&object, "TlsFailed", &["3 of 3", cause]).await;
    }
}

#[tokio::test]
async fn a_standby_probes_the_holder_and_then_its_own_endpoint() {
    let scene = Scene::new().await;
    let (alpha, beta) = tokio::join!(scene.cluster("alpha").start(), scene.cluster("beta").start());
    let (holder, held) = alpha.create_ready("api", &scene.spec().route53().with(json!({"probe": null}))).await;
    let standby = beta.create("api", &scene.spec().route53()).await;
    let status = reachable(&standby).await;
    status.assert_mentions("Reachable", &held.vpc_endpoint_id);
    assert!(scene.network.connections().into_keys().all(|it| addresses(&scene.sandbox.endpoint(&held)).contains(&it)));

    holder.delete().await;
    let of_own =
        |now: &Status| now.condition("Reachable").is_some_and(|it| it.message.contains(&status.vpc_endpoint_id));
    standby.wait_until("its own endpoint", |now| now.is_true("Reachable") && of_own(now)).await;
    assert!(standby.events().await.iter().all(|event| event.reason.as_deref() != Some("ResolvesElsewhere")));
}

#[tokio::test]
async fn a_probe_that_cannot_run_says_why_and_leaves_the_object_ready() {
    let scene = Scene::new().await;
    let (aws, cluster) = (&scene.sandbox.aws, scene.cluster("alpha").start().await);
    aws.allow_as_existing_installation(&cluster.user.arn);
    let unknown = async |object: &Object, reason: &str| {
        let is_unknown =
            |it: &Status| it.condition("Reachable").is_some_and(|it| it.status == "Unknown" && it.reason == reason);
        object.wait_until(reason, |status| status.is_ready() && is_unknown(status)).await
    };
    let object = cluster.create("api", &scene.spec()).await;
    unknown(&object, "AccessDenied").await.assert_mentions("Reachable", "ec2:DescribeNetworkInterfaces");
    let udp = json!({"ingressRules": [{"protocol": "udp", "fromPort": 53, "toPort": 53}]});
    let portless = cluster.create("udp", &scene.spec().security_group(udp)).await;
    unknown(&portless, "InvalidSpec").await.assert_mentions("Reachable", "spec.probe.port");
    assert!(scene.network.connections().is_empty());

    aws.allow(&cluster.user.arn, "ec2:DescribeNetworkInterfaces");
    reachable(&object).await;
}

#[tokio::test]
async fn a_fleet_of_probes_costs_no_calls_or_writes_and_holds_up_no_new_object() {
    const SIZE: usize = 40;
    let scene = Scene::new().await;
    let (Scene { sandbox, network }, cluster) = (&scene, scene.cluster("alpha").proxied().prepare().await);
    let probe = json!({"probe": {"periodSeconds": 1, "port": network.port()}});
    let mut objects = Vec::new();
    for member in sandbox.seed_fleet(&cluster, Shape::OneZone, SIZE).await {
        objects.push(cluster.object(API_VERSION, "VpcEndpoint", &member.namespace, &member.name));
        objects[objects.len() - 1].patch_spec(probe.clone()).await;
    }
    network.set_listener('a', Listener::Drops);
    cluster.operator.start().await;
    for object in &objects {
        fails(object, "TimedOut", &["1 of 3"]).await;
    }
    sandbox.fleet_settles(&cluster, Duration::from_secs(2)).await;

    let costs =
        || (sandbox.aws.count(Calls::to("DescribeNetworkInterfaces")), cluster.operator.proxy().status_writes());
    let (before, queries) = (costs(), network.queries());
    eventually("two more rounds", async || network.queries() > queries + 2 * SIZE).await;
    consistently(Duration::from_secs(2), "the probes cost nothing", async || costs() == before).await;
    cluster.create_ready("new", &sandbox.spec().route53()).await;
}

#[tokio::test]
async fn an_object_with_a_zone_and_no_hostname_says_that_it_has_nothing_to_probe() {
    let scene = Scene::new().await;
    let cluster = scene.cluster("alpha").start().await;
    let object = cluster.create("api", &scene.spec().zone(json!({"domainName": sandbox::ZONE}))).await;
    let status = object.wait_until("the condition", |status| status.condition("Reachable").is_some()).await;
    status.assert_mentions("Reachable", "no name to probe");
    assert_says(&cluster.operator.cli(&["explain", "api"]).await, 0, &["✓ node egress"]);
}
